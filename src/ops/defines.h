/* Build options, as every family of operations writes them. */
#ifndef CLP_OPS_DEFINES_H
#define CLP_OPS_DEFINES_H

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void clp_append_define(char *defines, size_t size, const char *name, int64_t value) {
    size_t used = strlen(defines);
    snprintf(defines + used, size - used, " -D%s=%" PRId64, name, value);
}

/* Lets small tensors test the kernels that huge ones get. */
static inline bool clp_wide_offsets_are_forced(void) {
    return getenv("CLPOOL_WIDE_OFFSETS") != NULL;
}

#endif
