/* Writes each output to a temporary file beside it, and renames them all last. */
#include "files.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct replacement {
    char target[PATH_MAX];
    char temporary[PATH_MAX]; /* "" while there is none */
} replacement;

/* Global for the signal handler. */
static replacement *replacements;
static volatile sig_atomic_t replacement_count;

static bool fail_errno(void) {
    return FAIL("%s", strerror(errno));
}

static const char *file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool choose_encoder(const char *path, encoder **encode) {
    const char *ending = strrchr(file_name(path), '.');
    if (strcmp(path, "-") == 0)
        return FAIL_USAGE("for standard output, write /dev/stdout in place of -");
    if (!ending || strcasecmp(ending, ".npy") == 0)
        *encode = encode_npy;
    else if (strcasecmp(ending, ".png") == 0)
        *encode = encode_png;
    else if (strcasecmp(ending, ".jpg") == 0 || strcasecmp(ending, ".jpeg") == 0)
        *encode = encode_jpeg;
    else
        return FAIL_USAGE("%s: clpool writes .npy, .png and .jpg files, not %s", path, ending);
    return true;
}

/* The path of `name` in the folder that holds `path`. */
static bool beside(const char *path, const char *name, char sibling[PATH_MAX]) {
    int folder_length = (int)(file_name(path) - path);
    return snprintf(sibling, PATH_MAX, "%.*s%s", folder_length, path, name) < PATH_MAX ||
           FAIL("%s", strerror(ENAMETOOLONG));
}

/* Follows links, so that the file they lead to is replaced and they stay. */
static bool resolve(const char *path, char resolved[PATH_MAX]) {
    if (realpath(path, resolved))
        return true;
    char folder[PATH_MAX], real_folder[PATH_MAX + 1];
    if (errno != ENOENT || !*path || !beside(path, ".", folder) || !realpath(folder, real_folder))
        return fail_errno();
    memcpy(real_folder + strlen(real_folder), "/", 2);
    return beside(real_folder, file_name(path), resolved);
}

bool same_file(const char *one, const char *other) {
    char resolved_one[PATH_MAX], resolved_other[PATH_MAX];
    return resolve(one, resolved_one) && resolve(other, resolved_other) &&
           strcmp(resolved_one, resolved_other) == 0;
}

static void remove_temporaries(void) {
    for (int i = 0; i < replacement_count; i++)
        if (replacements[i].temporary[0])
            unlink(replacements[i].temporary);
}

static void on_signal(int number) {
    remove_temporaries();
    raise(number);
}

static void handle_signals(void) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGTERM, SIGPIPE};
    struct sigaction clean_up = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND}, before;
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (sigaction(fatal[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(fatal[i], &clean_up, NULL);
    signal(SIGXFSZ, SIG_IGN); /* so that a size limit is an error, like a full disk */
}

static mode_t new_file_mode(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool open_output(const char *path, replacement *file, FILE **stream) {
    struct stat existing;
    bool exists = stat(path, &existing) == 0;
    if (exists && !S_ISREG(existing.st_mode)) { /* a pipe or a device cannot be replaced */
        *stream = fopen(path, "wb");
        return *stream || fail_errno();
    }
    if (exists && access(path, W_OK) != 0)
        return fail_errno();
    char temporary[PATH_MAX];
    if (!resolve(path, file->target) || !beside(file->target, ".clpool-XXXXXX", temporary))
        return false;
    int descriptor = mkstemp(temporary);
    if (descriptor < 0)
        return fail_errno();
    memcpy(file->temporary, temporary, strlen(temporary) + 1);
    /* Not every file system has modes, so this may fail. */
    fchmod(descriptor, exists ? existing.st_mode & 0777 : new_file_mode());
    *stream = fdopen(descriptor, "wb");
    if (*stream)
        return true;
    close(descriptor);
    return fail_errno();
}

static bool write_output(const output *written, replacement *file) {
    FILE *stream = NULL;
    if (!open_output(written->path, file, &stream))
        return false;
    bool ok = written->encode(&written->values, stream);
    if (ferror(stream) ||
        (ok && (fflush(stream) != 0 || (file->temporary[0] && fsync(fileno(stream)) != 0))))
        ok = fail_errno();
    return fclose(stream) == 0 ? ok : ok && fail_errno();
}

static bool commit(replacement *file) {
    if (file->temporary[0] && rename(file->temporary, file->target) != 0)
        return fail_errno();
    file->temporary[0] = '\0';
    return true;
}

bool save_outputs(const output *outputs, size_t count) {
    replacements = calloc(count, sizeof *replacements);
    if (!replacements)
        return fail_errno();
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
