/* Bytes are stored as a binary, and then serve as edits to its file. Any change is a miss. */
#include "fuzz.h"
#include "runtime/disk_cache.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    EDIT_SIZE = 4, /* a kind, a position of two bytes, and a value */
    MOST_EDITS = 4,
    MOST_BYTES = 1 << 13,
};

static const clp_cache_key key = {1, 2};
static const char entry_path[] = "cache/00000000000000010000000000000002" CLP_ENTRY_SUFFIX;

static size_t apply_edit(const uint8_t *edit, uint8_t *file, size_t size) {
    size_t position = (size_t)(edit[1] | edit[2] << 8) % MOST_BYTES;
    if (edit[0] % 3 == 0)
        return position;
    if (edit[0] % 3 == 1)
        file[position] ^= edit[3];
    else
        memset(file + position, edit[3], (MOST_BYTES - position) * edit[0] / UINT8_MAX);
    return size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    if (size == 0 || size > MOST_BYTES / 2)
        return 0;
    clp_disk_cache cache;
    clp_init_disk_cache(&cache, &(clpool_options){.cache_dir = "cache"});
    unlink(entry_path);
    clp_store_binary(&cache, key, bytes, size);

    uint8_t stored[MOST_BYTES] = {0}, edited[MOST_BYTES];
    int file = open(entry_path, O_RDWR);
    REQUIRE(file >= 0);
    ssize_t stored_size = read(file, stored, sizeof stored);
    REQUIRE(stored_size > (ssize_t)size);
    memcpy(edited, stored, sizeof edited);
    size_t edited_size = (size_t)stored_size;
    for (size_t i = 0; i < MOST_EDITS && (i + 1) * EDIT_SIZE <= size; i++)
        edited_size = apply_edit(bytes + i * EDIT_SIZE, edited, edited_size);
    REQUIRE(pwrite(file, edited, edited_size, 0) == (ssize_t)edited_size);
    REQUIRE(ftruncate(file, (off_t)edited_size) == 0 && close(file) == 0);

    size_t loaded_size = 0;
    unsigned char *loaded = clp_load_binary(&cache, key, &loaded_size);
    if (edited_size == (size_t)stored_size && memcmp(edited, stored, edited_size) == 0)
        REQUIRE(loaded && loaded_size == size && memcmp(loaded, bytes, size) == 0);
    else
        REQUIRE(!loaded);
    free(loaded);
    return 0;
}
