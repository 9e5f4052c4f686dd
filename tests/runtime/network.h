/* A convolution, a pooling and a split in a row, with a known answer. Any thread may run it. */
#ifndef TESTS_RUNTIME_NETWORK_H
#define TESTS_RUNTIME_NETWORK_H

#include <clpool/clpool.h>

enum {
    NETWORK_CALLS = 3,
    NETWORK_SHAPES = 5000 /* numbers under this all give different ones */
};

/* `tuning` is for the split, and may be NULL. */
bool network_is_right(clpool_runtime *runtime, int number, clpool_tuning *tuning);

#endif
