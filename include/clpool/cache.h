/* The disk cache of compiled programs. It is disposable: a damaged or unusable one is only a miss.
 * Nothing here needs a device. */
#ifndef CLPOOL_CACHE_H
#define CLPOOL_CACHE_H

#include <clpool/base.h>

CLPOOL_BEGIN_DECLS

typedef struct clpool_cache_usage {
    char dir[4096];
    int64_t entries; /* programs */
    int64_t bytes;
    int64_t reserved[8];
} clpool_cache_usage;

/* A NULL `dir` means $CLPOOL_CACHE_DIR, else clpool in $XDG_CACHE_HOME, else in the system's folder
 * for caches: ~/.cache, ~/Library/Caches or %LOCALAPPDATA%. Paths are UTF-8 on Windows.
 * A folder that does not exist is empty. CLPOOL_IO_ERROR says why a folder cannot be used. */
CLPOOL_API clpool_status clpool_cache_info(const char *dir, clpool_cache_usage *usage);

/* Removes the cache's entries, and no other file. */
CLPOOL_API clpool_status clpool_cache_clear(const char *dir);

CLPOOL_END_DECLS

#endif
