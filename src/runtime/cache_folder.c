#include "runtime/cache_folder.h"

#include "platform/environment.h"
#include "platform/files.h"
#include "runtime/driver.h"

#include <errno.h>
#include <stdlib.h>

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
    clp_folder folder;
    bool is_open;
    cache_file *files;
    size_t count, capacity;
} listing;

const char *clp_locate_cache(const char *dir, char path[CLP_CACHE_PATH_SIZE]) {
    const char *given = dir && *dir ? dir : clp_environment("CLPOOL_CACHE_DIR");
    int error = ENAMETOOLONG;
    if (given ? snprintf(path, CLP_CACHE_PATH_SIZE, "%s", given) < CLP_CACHE_PATH_SIZE
              : !(error = clp_user_path(CLP_USER_CACHE, "clpool", path, CLP_CACHE_PATH_SIZE)))
        return NULL;
    path[0] = '\0';
    return error == ENAMETOOLONG ? "the cache folder's path is too long"
                                 : "none of CLPOOL_CACHE_DIR, " CLP_USER_CACHE_VARIABLES " is set";
}

static bool is_named(const char *name, const char *suffix) {
    return strspn(name, "0123456789abcdef") == CLP_CACHE_NAME_DIGITS &&
           strcmp(name + CLP_CACHE_NAME_DIGITS, suffix) == 0;
}

/* Passes over what is not the cache's. */
static int add_file(const char *name, clp_file_facts facts, void *context) {
    listing *list = context;
    bool partial = is_named(name, CLP_PARTIAL_SUFFIX);
    if (!partial && !is_named(name, CLP_ENTRY_SUFFIX))
        return 0;
    if (list->count == list->capacity) {
        list->capacity = 2 * list->capacity + 64;
        cache_file *files = realloc(list->files, list->capacity * sizeof *files);
        if (!files)
            return ENOMEM;
        list->files = files;
    }
    cache_file *file = &list->files[list->count++];
    *file = (cache_file){.partial = partial, .bytes = facts.bytes, .used = facts.modified};
    memcpy(file->name, name, strlen(name) + 1);
    return 0;
}

/* Returns 0 or an errno. Close the listing in either case. */
static int open_listing(const char *path, listing *list) {
    int error = clp_open_private_folder(path, &list->folder);
    if (error)
        return error == ENOENT ? 0 : error;
    list->is_open = true;
    return clp_list_files(&list->folder, add_file, list);
}

static void close_listing(listing *list) {
    if (list->is_open)
        clp_close_folder(&list->folder);
    free(list->files);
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
                clp_remove_file(&list.folder, file->name);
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
        clp_describe_system_error(error, reason, sizeof reason);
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
        found.entries += !list.files[i].partial && list.files[i].bytes != CLP_VERDICT_FILE_BYTES;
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
        error = clp_remove_file(&list.folder, list.files[i].name);
    close_listing(&list);
    return folder_status(path, error);
}

clpool_status clpool_cache_clear(const char *dir) {
    return clp_blame("cache_clear", clear(dir));
}
