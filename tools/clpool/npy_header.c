/* The header is a Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } */
#include "npy_header.h"

#include <ctype.h>
#include <string.h>

enum {
    MAGIC_SIZE = sizeof NPY_MAGIC - 1,
    MAX_HEADER_SIZE = 1 << 20,
};

typedef struct scanner {
    const uint8_t *at, *end;
} scanner;

/* Skips spaces, then `token` if it is next. */
static bool take(scanner *text, const char *token) {
    while (text->at < text->end && isspace(*text->at))
        text->at++;
    size_t length = strlen(token);
    if ((size_t)(text->end - text->at) < length || memcmp(text->at, token, length) != 0)
        return false;
    text->at += length;
    return true;
}

static bool take_string(scanner *text, char *string, size_t capacity) {
    take(text, "u"); /* Python 2's unicode */
    if (!take(text, "'") && !take(text, "\""))
        return false;
    uint8_t quote = text->at[-1];
    for (size_t length = 0; length < capacity && text->at < text->end && isprint(*text->at);) {
        uint8_t next = *text->at++;
        string[length++] = (char)(next == quote ? 0 : next);
        if (next == quote)
            return true;
    }
    return false;
}

static bool take_length(scanner *text, int64_t *length) {
    take(text, "");
    const uint8_t *start = text->at;
    for (*length = 0; text->at < text->end && isdigit(*text->at); text->at++) {
        int digit = *text->at - '0';
        if (*length > (INT64_MAX - digit) / 10)
            return false;
        *length = *length * 10 + digit;
    }
    bool has_digits = text->at > start;
    take(text, "L"); /* Python 2's long */
    return has_digits;
}

static bool damaged(const char *part) {
    return FAIL("the .npy header is damaged: its %s cannot be read", part);
}

static bool take_shape(scanner *text, npy_header *header) {
    if (!take(text, "("))
        return damaged("shape");
    bool separated = true;
    for (header->rank = 0; !take(text, ")"); separated = take(text, ",")) {
        if (header->rank == CLPOOL_MAX_RANK)
            return FAIL("the array has more than %d axes", CLPOOL_MAX_RANK);
        if (!separated || !take_length(text, &header->shape[header->rank++]))
            return damaged("shape");
    }
    return true;
}

static bool take_descr(scanner *text, npy_header *header) {
    if (take(text, "["))
        return FAIL("the array has a structured type; save one of its fields instead");
    return take_string(text, header->descr, sizeof header->descr) || damaged("descr");
}

static bool take_order(scanner *text, npy_header *header) {
    header->fortran_order = take(text, "True");
    return header->fortran_order || take(text, "False") || damaged("fortran_order");
}

static bool take_dictionary(scanner *text, npy_header *header) {
    static const struct {
        const char *key;
        bool (*take_value)(scanner *, npy_header *);
    } entries[] = {{"descr", take_descr}, {"fortran_order", take_order}, {"shape", take_shape}};
    bool seen[COUNT_OF(entries)] = {false};
    if (!take(text, "{"))
        return damaged("dictionary");
    for (bool separated = true; !take(text, "}"); separated = take(text, ",")) {
        char key[32];
        if (!separated || !take_string(text, key, sizeof key) || !take(text, ":"))
            return damaged("dictionary");
        size_t i = 0;
        while (i < COUNT_OF(entries) && strcmp(key, entries[i].key) != 0)
            i++;
        if (i == COUNT_OF(entries))
            return FAIL("the .npy header has the unknown key '%s'", key);
        if (!entries[i].take_value(text, header))
            return false;
        seen[i] = true;
    }
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (!seen[i])
            return FAIL("the .npy header has no '%s'", entries[i].key);
    return true;
}

bool npy_parse_header(const uint8_t *bytes, size_t size, npy_header *header) {
    *header = (npy_header){0};
    if (size < MAGIC_SIZE || memcmp(bytes, NPY_MAGIC, MAGIC_SIZE) != 0)
        return FAIL("not a .npy file");
    size_t length_at = MAGIC_SIZE + 2;
    if (size < length_at + 4)
        return FAIL("the file is cut short inside its .npy header");
    int version = bytes[MAGIC_SIZE];
    if (version < 1 || version > 3)
        return FAIL("this is .npy version %d, but only versions 1 to 3 are known", version);

    size_t text_at = length_at + (version == 1 ? 2 : 4), length = 0;
    for (size_t i = text_at; i > length_at; i--)
        length = length << 8 | bytes[i - 1];
    if (length > MAX_HEADER_SIZE)
        return FAIL("the .npy header is %zu bytes; the limit is %d", length, MAX_HEADER_SIZE);
    if (length > size - text_at)
        return FAIL("the file is cut short inside its .npy header");
    header->data_offset = text_at + length;
    return take_dictionary(&(scanner){bytes + text_at, bytes + header->data_offset}, header);
}
