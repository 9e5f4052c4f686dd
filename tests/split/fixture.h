/* A call of split or concat, and its comparison with an element-by-element reference. */
#ifndef SPLIT_FIXTURE_H
#define SPLIT_FIXTURE_H

#include "support/device.h"
#include "support/random.h"

#include <clpool/clpool.h>

enum {
    MOST_PARTS = 40
};

typedef enum operation {
    SPLIT,
    SPLIT_BACKWARD,
    CONCAT,
    CONCAT_BACKWARD
} operation;

typedef struct split_case {
    operation which;
    int axis, count;
    bool dropped[MOST_PARTS];
    clpool_tensor whole, parts[MOST_PARTS];
    clpool_launch launch;
    uint64_t seed;
} split_case;

/* Without gaps or buffers, along axis 1 of N x (the sizes' sum) x H x W. `sizes` ends with -1. */
split_case channel_case(operation which, clpool_dtype dtype, clpool_layout layout,
                        clpool_layout parts_layout, const int64_t *n_h_w, const int64_t *sizes);

bool case_joins(const split_case *test); /* the whole is the output */
clpool_status call_case(clpool_runtime *runtime, const split_case *test);

/* Gives each tensor fenced memory full of random values, runs the case and compares every byte of
 * that memory, gaps and inputs too. Returns false if the forced variant does not apply. */
bool try_split_case(split_case test);

#endif
