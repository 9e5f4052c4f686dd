#include "runtime/disk_cache.h"

#include "platform/clock.h"
#include "platform/files.h"
#include "platform/process.h"
#include "runtime/hash.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_LIMIT_BYTES = 256 << 20
};

/* An entry is this, then the binary. Drivers crash on a short binary and run a damaged one. */
typedef struct entry_header {
    char format[8];
    clp_cache_key key;
    uint64_t size, checksum;
} entry_header;

_Static_assert(sizeof(entry_header) + 1 == CLP_VERDICT_FILE_BYTES,
               "verdicts are told by their size");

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

/* Moves the binary to the start, if the entry is sound. */
static bool unpack(unsigned char *entry, clp_cache_key key, size_t *size) {
    if (*size <= sizeof(entry_header))
        return false;
    *size -= sizeof(entry_header);
    entry_header expected = header_for(key, entry + sizeof expected, *size);
    if (memcmp(entry, &expected, sizeof expected) != 0)
        return false;
    memmove(entry, entry + sizeof expected, *size);
    return true;
}

unsigned char *clp_load_binary(const clp_disk_cache *cache, clp_cache_key key, size_t *size) {
    clp_folder folder;
    if (clp_open_private_folder(cache->path, &folder) != 0)
        return NULL;
    char name[CLP_CACHE_NAME_SIZE], *entry;
    name_file(name, key, CLP_ENTRY_SUFFIX);
    bool sound = clp_read_file(&folder, name, cache->limit_bytes, &entry, size) == 0 &&
                 unpack((unsigned char *)entry, key, size);
    if (sound)
        clp_touch_file(&folder, name); /* the modification time records the latest use */
    else
        free(entry);
    clp_close_folder(&folder);
    return sound ? (unsigned char *)entry : NULL;
}

/* Should two writers still pick the same name, one is turned away. */
static void name_partial(char name[CLP_CACHE_NAME_SIZE], clp_cache_key key) {
    key.low = (uint64_t)clp_process_id() << 32 | (uint32_t)(int64_t)(clp_now_ms() * 1e6);
    name_file(name, key, CLP_PARTIAL_SUFFIX);
}

typedef struct new_entry {
    entry_header header;
    const unsigned char *binary;
} new_entry;

static void write_entry(FILE *file, void *context) {
    const new_entry *entry = context;
    fwrite(&entry->header, sizeof entry->header, 1, file);
    fwrite(entry->binary, 1, (size_t)entry->header.size, file);
}

/* The entry need not reach the disk: the checksum catches what a power cut leaves. */
void clp_store_binary(const clp_disk_cache *cache, clp_cache_key key, const unsigned char *binary,
                      size_t size) {
    clp_folder folder;
    clp_make_folder(cache->path);
    if (clp_open_private_folder(cache->path, &folder) != 0)
        return;
    char partial[CLP_CACHE_NAME_SIZE], name[CLP_CACHE_NAME_SIZE];
    name_partial(partial, key);
    name_file(name, key, CLP_ENTRY_SUFFIX);
    if (sizeof(entry_header) + size <= (uint64_t)cache->limit_bytes)
        clp_replace_file(&folder, name, partial, write_entry,
                         &(new_entry){header_for(key, binary, size), binary});
    clp_close_folder(&folder);
    clp_trim_cache_folder(cache->path, cache->limit_bytes);
}
