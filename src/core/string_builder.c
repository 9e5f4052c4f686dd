#include "core/string_builder.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    FIRST_CAPACITY = 256
};

static bool make_room(clp_string_builder *text, size_t size) {
    if (size <= text->capacity)
        return true;
    size_t capacity = 2 * size + FIRST_CAPACITY;
    char *grown = realloc(text->bytes, capacity);
    if (grown) {
        text->bytes = grown;
        text->capacity = capacity;
    }
    return grown;
}

void clp_append(clp_string_builder *text, const char *format, ...) {
    va_list values;
    va_start(values, format);
    size_t added = (size_t)vsnprintf(NULL, 0, format, values);
    va_end(values);
    if ((text->is_cut_short |= !make_room(text, text->length + added + 1)))
        return;
    va_start(values, format);
    vsnprintf(text->bytes + text->length, added + 1, format, values);
    va_end(values);
    text->length += added;
}
