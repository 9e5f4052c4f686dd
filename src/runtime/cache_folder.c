#include "runtime/cache_folder.h"

#include "platform/environment.h"
#include "runtime/driver.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    /* A live writer needs milliseconds. */
    ABANDONED_AFTER_SECONDS = 600
};

typedef struct cache_file {
    char name[CLP_CACHE_NAME_SIZE];
    bool partial;
    int64_t bytes;
    struct timespec used;
} cache_file;

typedef struct listing {
    DIR *folder;
    cache_file *files;
    size_t count, capacity;
} listing;

const char *clp_locate_cache(const char *dir, char path[CLP_CACHE_PATH_SIZE]) {
    const char *base = dir && *dir ? dir : clp_environment("CLPOOL_CACHE_DIR");
    const char *below = "";
    if (!base) {
        base = clp_environment("XDG_CACHE_HOME");
        below = "/clpool";
    }
    if (!base) {
        base = clp_environment("HOME");
        below = "/.cache/clpool";
    }
    if (base && snprintf(path, CLP_CACHE_PATH_SIZE, "%s%s", base, below) < CLP_CACHE_PATH_SIZE)
        return NULL;
    path[0] = '\0';
    return base ? "the cache folder's path is too long"
                : "none of CLPOOL_CACHE_DIR, XDG_CACHE_HOME and HOME is set";
}

void clp_make_parent_folders(const char *path) {
    char parent[CLP_CACHE_PATH_SIZE];
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        snprintf(parent, sizeof parent, "%.*s", (int)(slash - path), path);
        mkdir(parent, S_IRWXU);
    }
}

void clp_make_cache_folder(const char *path) {
    clp_make_parent_folders(path);
    mkdir(path, S_IRWXU);
}

static void close_keeping_error(int descriptor, int error) {
    close(descriptor);
    errno = error;
}

int clp_open_cache_folder(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    struct stat info;
    if (fstat(folder, &info) == 0 && info.st_uid == geteuid() &&
        !(info.st_mode & (S_IRWXG | S_IRWXO)))
        return folder;
    close_keeping_error(folder, EPERM);
    return -1;
}

static bool is_named(const char *name, const char *suffix) {
    return strspn(name, "0123456789abcdef") == CLP_CACHE_NAME_DIGITS &&
           strcmp(name + CLP_CACHE_NAME_DIGITS, suffix) == 0;
}

/* Passes over what is not the cache's, or has just gone. False if memory ran out. */
static bool add_file(listing *list, const char *name) {
    bool partial = is_named(name, CLP_PARTIAL_SUFFIX);
    struct stat info;
    if ((!partial && !is_named(name, CLP_ENTRY_SUFFIX)) ||
        fstatat(dirfd(list->folder), name, &info, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(info.st_mode))
        return true;
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 64;
        cache_file *files = realloc(list->files, list->capacity * sizeof *files);
        if (!files)
            return false;
        list->files = files;
    }
    cache_file *file = &list->files[list->count++];
    *file = (cache_file){.partial = partial, .bytes = info.st_size, .used = info.st_mtim};
    memcpy(file->name, name, strlen(name) + 1);
    return true;
}

/* Returns 0 or an errno. Close the listing in either case. */
static int open_listing(const char *path, listing *list) {
    int folder = clp_open_cache_folder(path);
    if (folder < 0)
        return errno == ENOENT ? 0 : errno;
    list->folder = fdopendir(folder);
    if (!list->folder) {
        close_keeping_error(folder, errno);
        return errno;
    }
    for (const struct dirent *entry; (entry = readdir(list->folder));)
        if (!add_file(list, entry->d_name))
            return ENOMEM;
    return 0;
}

static void close_listing(listing *list) {
    if (list->folder)
        closedir(list->folder);
    free(list->files);
}

/* Returns 0 or an errno. Another process may have been quicker. */
static int remove_file(const listing *list, const cache_file *file) {
    return unlinkat(dirfd(list->folder), file->name, 0) == 0 || errno == ENOENT ? 0 : errno;
}

static int most_recent_first(const void *first, const void *second) {
    struct timespec a = ((const cache_file *)first)->used, b = ((const cache_file *)second)->used;
    if (a.tv_sec != b.tv_sec)
        return a.tv_sec > b.tv_sec ? -1 : 1;
    return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

void clp_trim_cache_folder(const char *path, int64_t limit_bytes) {
    listing list = {0};
    if (open_listing(path, &list) == 0 && list.count > 0) {
        qsort(list.files, list.count, sizeof *list.files, most_recent_first);
        time_t abandoned_before = time(NULL) - ABANDONED_AFTER_SECONDS;
        int64_t bytes = 0;
        for (const cache_file *file = list.files; file < list.files + list.count; file++) {
            if (!file->partial && bytes <= limit_bytes)
                bytes += file->bytes;
            if (file->partial ? file->used.tv_sec < abandoned_before : bytes > limit_bytes)
                remove_file(&list, file);
        }
    }
    close_listing(&list);
}

static clpool_status locate(const char *dir, char path[CLP_CACHE_PATH_SIZE]) {
    const char *problem = clp_locate_cache(dir, path);
    return problem ? CLP_FAIL(CLPOOL_IO_ERROR, "%s", problem) : CLPOOL_OK;
}

static clpool_status folder_status(const char *path, int error) {
    if (error == 0)
        return CLPOOL_OK;
    if (error == ENOMEM)
        return CLP_OUT_OF_HOST_MEMORY();
    char reason[256] = "it must belong to you and be closed to others (chmod 700)";
    if (error != EPERM)
        strerror_r(error, reason, sizeof reason);
    return CLP_FAIL(CLPOOL_IO_ERROR, "cannot use the folder %s: %s", path, reason);
}

static clpool_status measure(const char *dir, clpool_cache_usage *usage) {
    if (!usage)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "usage is NULL");
    clpool_cache_usage found = {0};
    listing list = {0};
    clpool_status status = locate(dir, found.dir);
    if (status == CLPOOL_OK)
        status = folder_status(found.dir, open_listing(found.dir, &list));
    for (size_t i = 0; i < list.count; i++) {
        found.entries += !list.files[i].partial;
        found.bytes += list.files[i].bytes;
    }
    close_listing(&list);
    *usage = found;
    return status;
}

clpool_status clpool_cache_info(const char *dir, clpool_cache_usage *usage) {
    return clp_blame("cache_info", measure(dir, usage));
}

static clpool_status clear(const char *dir) {
    char path[CLP_CACHE_PATH_SIZE];
    CLP_TRY(locate(dir, path));
    listing list = {0};
    int error = open_listing(path, &list);
    for (size_t i = 0; i < list.count && error == 0; i++)
        error = remove_file(&list, &list.files[i]);
    close_listing(&list);
    return folder_status(path, error);
}

clpool_status clpool_cache_clear(const char *dir) {
    return clp_blame("cache_clear", clear(dir));
}
