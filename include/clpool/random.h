/* Random numbers from a counter.
 *
 * y's element i, in row-major order, is made from the bits that Threefry-2x32-20 gives for the key
 * `seed` and the counter `offset` + i. So one seed gives one stream on every device and in every
 * layout. Add y's number of elements to the offset before the next call. New values compile and
 * plan nothing. */
#ifndef CLPOOL_RANDOM_H
#define CLPOOL_RANDOM_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

typedef struct clpool_random {
    uint64_t seed, offset;
    int64_t reserved[6];
} clpool_random;

/* low + (high - low) * u. u is from 0 up to 1, with as many bits as y's floating-point type has.
 * The sum is rounded, which can give `high`. */
CLPOOL_API clpool_status clpool_uniform(clpool_runtime *runtime, const clpool_random *stream,
                                        double low, double high, const clpool_tensor *y,
                                        const clpool_launch *launch);

/* Within 5.8 deviations of the mean. Devices agree up to the rounding of log() and cos(). */
CLPOOL_API clpool_status clpool_normal(clpool_runtime *runtime, const clpool_random *stream,
                                       double mean, double deviation, const clpool_tensor *y,
                                       const clpool_launch *launch);

/* 1 with the chance `p`, or with that in `chances` if those are given, and else 0. The chances are
 * floating-point, and broadcast to y, which may have any type. They are resolved to 2^-24. */
CLPOOL_API clpool_status clpool_bernoulli(clpool_runtime *runtime, const clpool_random *stream,
                                          double p, const clpool_tensor *chances,
                                          const clpool_tensor *y, const clpool_launch *launch);

/* y is 0 with the chance `p`, and else x / (1 - p). y may be the very same view as x. `mask` may be
 * NULL; else it has any type, and gets 1 where x is kept. The gradient is the same call on gy. */
CLPOOL_API clpool_status clpool_dropout(clpool_runtime *runtime, const clpool_random *stream,
                                        double p, const clpool_tensor *x, const clpool_tensor *y,
                                        const clpool_tensor *mask, const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
