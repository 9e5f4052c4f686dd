/* Program binaries on disk. Whatever goes wrong here is only a miss, so nothing reports errors. */
#ifndef CLP_RUNTIME_DISK_CACHE_H
#define CLP_RUNTIME_DISK_CACHE_H

#include "runtime/cache_folder.h"

#include <clpool/runtime.h>

/* A hash of everything that a binary depends on. */
typedef struct clp_cache_key {
    uint64_t high, low;
} clp_cache_key;

typedef struct clp_disk_cache {
    char path[CLP_CACHE_PATH_SIZE]; /* empty if there is no cache */
    int64_t limit_bytes;
} clp_disk_cache;

void clp_init_disk_cache(clp_disk_cache *cache, const clpool_options *options);

/* The binary, for the caller to free, if it is whole and was stored under this key; else NULL. */
unsigned char *clp_load_binary(const clp_disk_cache *cache, clp_cache_key key, size_t *size);

void clp_store_binary(const clp_disk_cache *cache, clp_cache_key key, const unsigned char *binary,
                      size_t size);

#endif
