/* Small float tensors without gaps, written out in a test. */
#ifndef CONV_TENSORS_H
#define CONV_TENSORS_H

#include "support/device.h"

#include <clpool/clpool.h>

#define SHAPE(...)                                                                                 \
    (int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), (int64_t[]) {                       \
        __VA_ARGS__                                                                                \
    }
#define VALUES(...)                                                                                \
    (int)(sizeof((double[]){__VA_ARGS__}) / sizeof(double)), (double[]) {                          \
        __VA_ARGS__                                                                                \
    }

/* In C order. The values repeat to fill it. */
clpool_tensor make_tensor(clpool_runtime *runtime, clpool_dtype dtype, int rank,
                          const int64_t *shape, int count, const double *values);

/* The values repeat likewise. Waits for the runtime's own queue only. */
bool holds(clpool_runtime *runtime, const clpool_tensor *tensor, int count, const double *values);

/* Releases every tensor that was made. */
void release_tensors(void);

#endif
