/* The disk cache's folder: where it is, and which files in it are clpool's. Entries are machine
 * code, so the folder is used only if it is private. */
#ifndef CLP_RUNTIME_CACHE_FOLDER_H
#define CLP_RUNTIME_CACHE_FOLDER_H

#include <clpool/cache.h>

/* The cache's files are named by 32 hexadecimal digits and one of these. */
#define CLP_ENTRY_SUFFIX ".clpool"
#define CLP_PARTIAL_SUFFIX ".clpool-partial"

enum {
    CLP_CACHE_PATH_SIZE = sizeof((clpool_cache_usage *)0)->dir,
    CLP_VERDICT_FILE_BYTES = 41, /* an entry of one byte is a proof's verdict, and no program */
    CLP_CACHE_NAME_DIGITS = 32,
    CLP_CACHE_NAME_SIZE = CLP_CACHE_NAME_DIGITS + sizeof CLP_PARTIAL_SUFFIX,
};

/* Resolves `dir` as clpool_cache_info() describes. On failure, empties `path` and returns why. */
const char *clp_locate_cache(const char *dir, char path[CLP_CACHE_PATH_SIZE]);

/* Removes what killed writers left, then the least recently used entries until the rest fit. */
void clp_trim_cache_folder(const char *path, int64_t limit_bytes);

#endif
