/* A fuzzer's input as one public call. Its arguments start out fitting, and are rarely damaged. */
#ifndef TESTS_FUZZ_ATTEMPT_H
#define TESTS_FUZZ_ATTEMPT_H

#include "imagined.h"

#include <clpool/clpool.h>

typedef struct attempt {
    source from;
    clpool_runtime *runtime;
    clpool_launch launch;
    clpool_epilogue epilogue;
    bool damaged;
    int count;
    clpool_tensor given[IMAGINED_BUFFERS];
} attempt;

void open_attempt(attempt *t, const uint8_t *bytes, size_t size);

/* Gives it a buffer. Rarely damages it, or lays it over an earlier one. */
void place(attempt *t, clpool_tensor *tensor);

/* A copy that is so placed, or rarely NULL. The second is NULL more often. */
const clpool_tensor *give(attempt *t, clpool_tensor tensor);
const clpool_tensor *maybe_give(attempt *t, clpool_tensor tensor);

/* Often forces one of the operation's variants, or has it tuned. */
const clpool_launch *launch_for(attempt *t, const char *operation);

/* A refusal must blame the caller, and name the operation. Returns the status. */
clpool_status require_fair(const char *operation, clpool_status status);

#define CALL(name, ...)                                                                            \
    require_fair(#name, clpool_##name(t->runtime, __VA_ARGS__, launch_for(t, #name)))

/* A pointer to some settings, which rarely is NULL or has a reserved member set. */
#define SETTINGS(of)                                                                               \
    (!draw_rarely(&t->from) ? &(of) : draw_below(&t->from, 2) ? NULL : ((of).reserved[0]++, &(of)))

typedef void subject(attempt *t);

/* Any operation that the library lists, on a layer from cases/. */
void try_case(attempt *t, const char *operation);

/* These also draw the settings that cases/ fixes. */
subject try_pooling, try_convolution, try_split, try_regions;
subject try_elementwise, try_reduction, try_norm, try_softmax, try_loss, try_gather, try_random,
    try_optimizer, try_resampling, try_product;

#endif
