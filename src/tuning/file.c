#include "tuning/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "platform/environment.h"
#include "runtime/cache_folder.h"
#include "runtime/driver.h"

enum {
    MAX_FILE_BYTES = 64 << 20,
    NEW_FILE_MODE = 0666,
    PERMISSIONS = 0777,
};

clpool_status clp_locate_tuning(const clpool_options *options, char path[CLP_TUNING_PATH_SIZE]) {
    const char *base = options->tuning_file, *below = "";
    path[0] = '\0';
    if (options->no_tuning_file)
        return CLPOOL_OK;
    if ((!base || !*base) && (base = clp_environment("CLPOOL_TUNING_FILE")) &&
        strcmp(base, "off") == 0)
        return CLPOOL_OK;
    if (!base) {
        base = clp_environment("XDG_CONFIG_HOME");
        below = "/clpool/tuning.txt";
    }
    if (!base) {
        base = clp_environment("HOME");
        below = "/.config/clpool/tuning.txt";
    }
    if (!base || snprintf(path, CLP_TUNING_PATH_SIZE, "%s%s", base, below) < CLP_TUNING_PATH_SIZE)
        return CLPOOL_OK;
    path[0] = '\0';
    return *below ? CLPOOL_OK
                  : CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the tuning file's path is too long");
}

static clpool_status system_failure(void) {
    char reason[256] = "";
    strerror_r(errno, reason, sizeof reason);
    return CLP_FAIL(CLPOOL_IO_ERROR, "%s", reason);
}

static clpool_status about(const char *verb, const char *path, clpool_status status) {
    return status == CLPOOL_OK ? status
                               : CLP_FAIL(status, "cannot %s the tuning file %s: %s", verb, path,
                                          clpool_last_error());
}

static clpool_status read_open(int file, clp_tuning_contents *contents) {
    struct stat info;
    if (fstat(file, &info) != 0)
        return system_failure();
    if (!S_ISREG(info.st_mode) || info.st_size > MAX_FILE_BYTES)
        return CLP_FAIL(CLPOOL_IO_ERROR, "it is not a regular file of at most 64 MiB");
    size_t size = (size_t)info.st_size;
    char *bytes = contents->bytes = malloc(size + 1);
    if (!bytes)
        return CLP_OUT_OF_HOST_MEMORY();
    for (ssize_t got = 1; got > 0 && contents->size < size; contents->size += (size_t)got)
        if ((got = read(file, bytes + contents->size, size - contents->size)) < 0)
            return system_failure();
    clp_parsed_tuning parsed;
    clpool_status status = clp_parse_tuning(bytes, contents->size, &parsed);
    contents->parsed = parsed;
    return status;
}

static clpool_status read_path(const char *path, clp_tuning_contents *contents) {
    *contents = (clp_tuning_contents){0};
    int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return errno == ENOENT ? CLPOOL_OK : system_failure();
    clpool_status status = read_open(file, contents);
    close(file);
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
    char path[PATH_MAX + 16];
} sibling;

static sibling sibling_of(const char *path, const char *suffix) {
    sibling made;
    snprintf(made.path, sizeof made.path, "%s%s", path, suffix);
    return made;
}

/* Needs the lock, which makes the draft's name its own. */
static clpool_status replace(const char *path, const clp_tuning_contents *old,
                             clp_tuning_writer *write, void *context) {
    struct stat info;
    bool exists = stat(path, &info) == 0;
    if (exists && access(path, W_OK) != 0)
        return system_failure();
    sibling draft = sibling_of(path, ".clpool-new");
    unlink(draft.path); /* a killed writer's */
    FILE *file = fopen(draft.path, "wxe");
    if (!file)
        return system_failure();
    if (exists)
        fchmod(fileno(file), info.st_mode & PERMISSIONS);
    write(file, old, context);
    bool written = fflush(file) == 0 && !ferror(file) && fsync(fileno(file)) == 0;
    if (fclose(file) == 0 && written && rename(draft.path, path) == 0)
        return CLPOOL_OK;
    clpool_status status = system_failure();
    unlink(draft.path);
    return status;
}

/* The lock has a file of its own, since each writer renames another over the tuning file. */
static clpool_status rewrite(const char *path, clp_tuning_writer *write, void *context) {
    int lock = open(sibling_of(path, ".lock").path, O_RDWR | O_CREAT | O_CLOEXEC, NEW_FILE_MODE);
    if (lock < 0)
        return system_failure();
    int failed;
    while ((failed = flock(lock, LOCK_EX)) && errno == EINTR)
        ;
    clp_tuning_contents old = {0};
    clpool_status status = failed ? system_failure() : read_path(path, &old);
    if (status == CLPOOL_OK)
        status = replace(path, &old, write, context);
    clp_free_tuning(&old);
    flock(lock, LOCK_UN); /* a child forked meanwhile would keep it */
    close(lock);
    return status;
}

clpool_status clp_rewrite_tuning(const char *path, clp_tuning_writer *write, void *context) {
    char target[PATH_MAX]; /* a link stays one */
    bool exists = realpath(path, target);
    if (!exists)
        clp_make_parent_folders(path);
    return about("write", path, rewrite(exists ? target : path, write, context));
}
