/* Writes each output to a temporary file beside it, and renames them all last. */
#include "files.h"

#include "command.h"
#include "platform/files.h"
#include "platform/process.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

typedef struct replacement {
    char target[CLP_PATH_SIZE];
    char temporary[CLP_PATH_SIZE]; /* "" while there is none */
} replacement;

/* Global for the signal handler. */
static replacement *replacements;
static volatile sig_atomic_t replacement_count;

static bool is_no_error(int error) {
    return error == 0 || FAIL("%s", strerror(error));
}

static const char *file_name(const char *path) {
    for (const char *separator; (separator = strpbrk(path, CLP_SEPARATORS));)
        path = separator + 1;
    return path;
}

bool choose_encoder(const char *path, encoder **encode) {
    const char *ending = strrchr(file_name(path), '.');
    if (strcmp(path, "-") == 0)
        return FAIL_USAGE("for standard output, write /dev/stdout in place of -");
    if (!ending || is_word(ending, ".npy"))
        *encode = encode_npy;
    else if (is_word(ending, ".png"))
        *encode = encode_png;
    else if (is_word(ending, ".jpg") || is_word(ending, ".jpeg"))
        *encode = encode_jpeg;
    else
        return FAIL_USAGE("%s: clpool writes .npy, .png and .jpg files, not %s", path, ending);
    return true;
}

/* The path of `name` in the folder that holds `path`. */
static bool beside(const char *path, const char *name, char sibling[CLP_PATH_SIZE]) {
    int folder_length = (int)(file_name(path) - path);
    return snprintf(sibling, CLP_PATH_SIZE, "%.*s%s", folder_length, path, name) < CLP_PATH_SIZE ||
           is_no_error(ENAMETOOLONG);
}

/* Follows links, so that the file they lead to is replaced and they stay. */
static bool resolve(const char *path, char resolved[CLP_PATH_SIZE]) {
    int error = clp_follow_links(path, resolved);
    if (error != ENOENT || !*path)
        return is_no_error(error);
    char folder[CLP_PATH_SIZE], real_folder[CLP_PATH_SIZE + 1];
    if (!beside(path, ".", folder) || !is_no_error(clp_follow_links(folder, real_folder)))
        return false;
    memcpy(real_folder + strlen(real_folder), "/", 2);
    return beside(real_folder, file_name(path), resolved);
}

bool same_file(const char *one, const char *other) {
    char resolved_one[CLP_PATH_SIZE], resolved_other[CLP_PATH_SIZE];
    return resolve(one, resolved_one) && resolve(other, resolved_other) &&
           clp_is_same_path(resolved_one, resolved_other);
}

static void remove_temporaries(void) {
    for (int i = 0; i < replacement_count; i++)
        if (replacements[i].temporary[0])
            // NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it only unlinks
            clp_remove_file(NULL, replacements[i].temporary);
}

static void on_signal(int number) {
    remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

static void clean_up_on(int number) {
    if (signal(number, on_signal) == SIG_IGN)
        signal(number, SIG_IGN);
}

static void handle_signals(void) {
    clean_up_on(SIGINT);
    clean_up_on(SIGTERM);
#ifndef _WIN32
    clean_up_on(SIGHUP);
    clean_up_on(SIGPIPE);
    signal(SIGXFSZ, SIG_IGN); /* so that a size limit is an error, like a full disk */
#endif
}

static bool open_output(const char *path, replacement *file, FILE **stream) {
    if (clp_is_special_file(path)) /* a pipe or a device cannot be replaced */
        return (*stream = fopen(path, "wb")) || is_no_error(errno);
    if (!resolve(path, file->target))
        return false;
    char name[64], temporary[CLP_PATH_SIZE];
    int error = EEXIST;
    for (int attempt = 0; error == EEXIST; attempt++) {
        snprintf(name, sizeof name, ".clpool-%" PRIu32 "-%d", clp_process_id(), attempt);
        if (!beside(file->target, name, temporary))
            return false;
        error = clp_create_draft(NULL, file->target, temporary, stream);
    }
    if (!error)
        memcpy(file->temporary, temporary, strlen(temporary) + 1);
    return is_no_error(error);
}

static bool write_output(const output *written, replacement *file) {
    FILE *stream = NULL;
    if (!open_output(written->path, file, &stream))
        return false;
    bool encoded = written->encode(&written->values, stream);
    return is_no_error(clp_close_draft(stream, encoded && file->temporary[0])) && encoded;
}

static bool commit(replacement *file) {
    if (file->temporary[0] && !is_no_error(clp_rename_file(NULL, file->temporary, file->target)))
        return false;
    file->temporary[0] = '\0';
    return true;
}

bool save_outputs(const output *outputs, size_t count) {
    replacements = calloc(count, sizeof *replacements);
    if (!replacements)
        return is_no_error(ENOMEM);
    replacement_count = (sig_atomic_t)count;
    handle_signals();
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = write_output(&outputs[i], &replacements[i]) || FAIL_IN(outputs[i].path);
    for (size_t i = 0; ok && i < count; i++)
        ok = commit(&replacements[i]) || FAIL_IN(outputs[i].path);
    remove_temporaries();
    replacement_count = 0;
    free(replacements);
    return ok;
}
