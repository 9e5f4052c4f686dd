/* A text that grows as it is written. */
#ifndef CLP_CORE_STRING_BUILDER_H
#define CLP_CORE_STRING_BUILDER_H

#include "core/attributes.h"

#include <stdbool.h>
#include <stddef.h>

/* Starts as {0}. `bytes` is for free(). */
typedef struct clp_string_builder {
    char *bytes;
    size_t length, capacity;
    bool is_cut_short; /* because memory ran out */
} clp_string_builder;

CLP_PRINTF(2, 3) void clp_append(clp_string_builder *text, const char *format, ...);

#endif
