/* Reads a file and tells its format from its first bytes. */
#include "files.h"
#include "npy_header.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_READ = 1 << 16,
};

typedef struct contents {
    uint8_t *bytes;
    size_t size;
} contents;

static bool read_up_to(FILE *stream, size_t capacity, contents *file) {
    uint8_t *grown = realloc(file->bytes, capacity);
    if (!grown)
        return FAIL("there is not enough memory to read the file");
    file->bytes = grown;
    file->size += fread(grown + file->size, 1, capacity - file->size, stream);
    return !ferror(stream) || FAIL("%s", strerror(errno));
}

static bool starts_with(const contents *file, const char *magic) {
    return file->size >= strlen(magic) && memcmp(file->bytes, magic, strlen(magic)) == 0;
}

static bool choose_decoder(const contents *file, bool indices, decoder **decode) {
    if (file->size == 0)
        return FAIL("the file is empty");
    if (starts_with(file, "PK\3\4"))
        return FAIL("this is a zip archive, such as .npz or .pt; save one array with numpy.save()");
    if (starts_with(file, NPY_MAGIC))
        *decode = indices ? decode_npy_indices : decode_npy;
    else if (indices)
        return FAIL("indices must be a .npy file");
    else if (starts_with(file, "\x89PNG"))
        *decode = decode_png;
    else if (starts_with(file, "\xff\xd8\xff"))
        *decode = decode_jpeg;
    else
        return FAIL("not a .npy, PNG or JPEG file");
    return true;
}

static bool load(const char *path, bool indices, array *loaded) {
    FILE *stream = fopen(path, "rb");
    if (!stream)
        return FAIL("%s: %s", path, strerror(errno));
    contents file = {0};
    decoder *decode = NULL;
    bool ok = read_up_to(stream, FIRST_READ, &file) && choose_decoder(&file, indices, &decode);
    while (ok && !feof(stream))
        ok = read_up_to(stream, 2 * file.size, &file);
    ok = ok && decode(file.bytes, file.size, loaded);
    free(file.bytes);
    fclose(stream);
    return ok || FAIL_IN(path);
}

bool load_array(const char *path, array *loaded) {
    return load(path, false, loaded);
}

bool load_indices(const char *path, array *loaded) {
    return load(path, true, loaded);
}
