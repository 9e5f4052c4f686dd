#include "runtime/tuning/file.h"

#include <errno.h>
#include <stdlib.h>

#include "platform/environment.h"
#include "platform/files.h"
#include "runtime/driver.h"

enum {
    MAX_FILE_BYTES = 64 << 20
};

clpool_status clp_locate_tuning(const clpool_options *options, char path[CLP_TUNING_PATH_SIZE]) {
    const char *given = options->tuning_file;
    path[0] = '\0';
    if (options->no_tuning_file)
        return CLPOOL_OK;
    if ((!given || !*given) && (given = clp_environment("CLPOOL_TUNING_FILE")) &&
        strcmp(given, "off") == 0)
        return CLPOOL_OK;
    if (given ? snprintf(path, CLP_TUNING_PATH_SIZE, "%s", given) < CLP_TUNING_PATH_SIZE
              : !clp_user_path(CLP_USER_CONFIG, "clpool/tuning.txt", path, CLP_TUNING_PATH_SIZE))
        return CLPOOL_OK;
    path[0] = '\0';
    return given ? CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the tuning file's path is too long")
                 : CLPOOL_OK;
}

static clpool_status system_status(int error) {
    if (error == 0)
        return CLPOOL_OK;
    if (error == ENOMEM)
        return CLP_OUT_OF_HOST_MEMORY();
    char reason[256];
    clp_describe_system_error(error, reason, sizeof reason);
    return CLP_FAIL(CLPOOL_IO_ERROR, "%s", reason);
}

static clpool_status about(const char *verb, const char *path, clpool_status status) {
    return status == CLPOOL_OK ? status
                               : CLP_FAIL(status, "cannot %s the tuning file %s: %s", verb, path,
                                          clpool_last_error());
}

static clpool_status read_path(const char *path, clp_tuning_contents *contents) {
    *contents = (clp_tuning_contents){0};
    int error = clp_read_file(NULL, path, MAX_FILE_BYTES, &contents->bytes, &contents->size);
    if (error == EFBIG)
        return CLP_FAIL(CLPOOL_IO_ERROR, "it is not a regular file of at most 64 MiB");
    if (error)
        return error == ENOENT ? CLPOOL_OK : system_status(error);
    clp_parsed_tuning parsed;
    clpool_status status = clp_parse_tuning(contents->bytes, contents->size, &parsed);
    contents->parsed = parsed;
    return status;
}

clpool_status clp_read_tuning(const char *path, clp_tuning_contents *contents) {
    return about("use", path, read_path(path, contents));
}

void clp_free_tuning(clp_tuning_contents *contents) {
    free(contents->bytes);
    free(contents->parsed.entries);
}

typedef struct sibling {
    char path[CLP_PATH_SIZE + 16];
} sibling;

static sibling sibling_of(const char *path, const char *suffix) {
    sibling made;
    snprintf(made.path, sizeof made.path, "%s%s", path, suffix);
    return made;
}

typedef struct revision {
    clp_tuning_contents old;
    clp_tuning_writer *write;
    void *context;
} revision;

static void write_revision(FILE *file, void *context) {
    const revision *made = context;
    made->write(file, &made->old, made->context);
}

/* The lock has a file of its own, since each writer renames another over the tuning file. */
static clpool_status rewrite(const char *path, clp_tuning_writer *write, void *context) {
    clp_file_lock lock;
    CLP_TRY(system_status(clp_lock_file(sibling_of(path, ".lock").path, &lock)));
    revision made = {.write = write, .context = context};
    clpool_status status = read_path(path, &made.old);
    if (status == CLPOOL_OK) {
        sibling draft = sibling_of(path, ".clpool-new");
        clp_remove_file(NULL, draft.path); /* under the lock, only a killed writer's */
        status = system_status(clp_replace_file(NULL, path, draft.path, write_revision, &made));
    }
    clp_free_tuning(&made.old);
    clp_unlock_file(&lock);
    return status;
}

clpool_status clp_rewrite_tuning(const char *path, clp_tuning_writer *write, void *context) {
    char target[CLP_PATH_SIZE]; /* a link stays one */
    bool exists = clp_follow_links(path, target) == 0;
    if (!exists)
        clp_make_parent_folders(path);
    return about("write", path, rewrite(exists ? target : path, write, context));
}
