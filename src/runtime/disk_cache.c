#include "runtime/disk_cache.h"

#include "runtime/hash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum {
    DEFAULT_LIMIT_BYTES = 256 << 20
};

/* An entry is this, then the binary. Drivers crash on a short binary and run a damaged one. */
typedef struct entry_header {
    char format[8];
    clp_cache_key key;
    uint64_t size, checksum;
} entry_header;

static entry_header header_for(clp_cache_key key, const unsigned char *binary, size_t size) {
    return (entry_header){"clpool1", key, size, XXH3_64bits(binary, size)};
}

static void name_file(char name[CLP_CACHE_NAME_SIZE], clp_cache_key key, const char *suffix) {
    snprintf(name, CLP_CACHE_NAME_SIZE, "%016" PRIx64 "%016" PRIx64 "%s", key.high, key.low,
             suffix);
}

void clp_init_disk_cache(clp_disk_cache *cache, const clpool_options *options) {
    *cache = (clp_disk_cache){.limit_bytes = options->cache_limit_bytes ? options->cache_limit_bytes
                                                                        : DEFAULT_LIMIT_BYTES};
    if (!options->no_disk_cache)
        clp_locate_cache(options->cache_dir, cache->path);
}

static unsigned char *read_entry(int file, clp_cache_key key, int64_t limit_bytes, size_t *size) {
    struct stat info;
    if (fstat(file, &info) != 0 || !S_ISREG(info.st_mode) ||
        info.st_size <= (off_t)sizeof(entry_header) || info.st_size > limit_bytes)
        return NULL;
    *size = (size_t)info.st_size - sizeof(entry_header);
    unsigned char *binary = malloc(*size);
    entry_header stored;
    struct iovec parts[] = {{&stored, sizeof stored}, {binary, *size}};
    if (binary && readv(file, parts, 2) == info.st_size) {
        entry_header expected = header_for(key, binary, *size);
        if (memcmp(&stored, &expected, sizeof stored) == 0)
            return binary;
    }
    free(binary);
    return NULL;
}

unsigned char *clp_load_binary(const clp_disk_cache *cache, clp_cache_key key, size_t *size) {
    int folder = clp_open_cache_folder(cache->path);
    if (folder < 0)
        return NULL;
    char name[CLP_CACHE_NAME_SIZE];
    name_file(name, key, CLP_ENTRY_SUFFIX);
    int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    close(folder);
    if (file < 0)
        return NULL;
    unsigned char *binary = read_entry(file, key, cache->limit_bytes, size);
    if (binary)
        futimens(file, NULL); /* the modification time records the latest use */
    close(file);
    return binary;
}

/* Should two writers still pick the same name, O_EXCL turns one away. */
static void name_partial(char name[CLP_CACHE_NAME_SIZE], clp_cache_key key) {
    struct timespec now = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    key.low = (uint64_t)getpid() << 32 | (uint64_t)now.tv_nsec;
    name_file(name, key, CLP_PARTIAL_SUFFIX);
}

/* The rename is atomic. There is no fsync: the checksum catches what a power cut leaves. */
static void write_entry(int folder, clp_cache_key key, const unsigned char *binary, size_t size) {
    char partial[CLP_CACHE_NAME_SIZE], name[CLP_CACHE_NAME_SIZE];
    name_partial(partial, key);
    name_file(name, key, CLP_ENTRY_SUFFIX);
    int file = openat(folder, partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    entry_header header = header_for(key, binary, size);
    struct iovec parts[] = {{&header, sizeof header}, {(void *)binary, size}};
    bool whole = writev(file, parts, 2) == (ssize_t)(sizeof header + size);
    if (close(file) != 0 || !whole || renameat(folder, partial, folder, name) != 0)
        unlinkat(folder, partial, 0);
}

void clp_store_binary(const clp_disk_cache *cache, clp_cache_key key, const unsigned char *binary,
                      size_t size) {
    clp_make_cache_folder(cache->path);
    int folder = clp_open_cache_folder(cache->path);
    if (folder < 0)
        return;
    if (sizeof(entry_header) + size <= (uint64_t)cache->limit_bytes)
        write_entry(folder, key, binary, size);
    close(folder);
    clp_trim_cache_folder(cache->path, cache->limit_bytes);
}
