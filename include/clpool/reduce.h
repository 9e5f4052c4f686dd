/* Reductions over any axes.
 *
 * y has x's shape with each reduced axis left out, or with each at length 1. x and y may have any
 * types, and are computed with as in elementwise.h. Means, variances and norms need a
 * floating-point y. Bits repeat for one device, tuning, variant and shape. */
#ifndef CLPOOL_REDUCE_H
#define CLPOOL_REDUCE_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

typedef enum clpool_reduction_kind {
    CLPOOL_REDUCE_SUM = 0,
    CLPOOL_REDUCE_MEAN = 1,
    CLPOOL_REDUCE_VARIANCE = 2,  /* divides by the count less `correction` */
    CLPOOL_REDUCE_DEVIATION = 3, /* its square root */
    CLPOOL_REDUCE_NORM = 4,      /* of order `p`, which may be infinite. 0 counts what is not 0 */
    CLPOOL_REDUCE_MIN = 5,       /* NaN wins. These two refuse to reduce no elements */
    CLPOOL_REDUCE_MAX = 6,
    CLPOOL_REDUCE_ANY = 7,
    CLPOOL_REDUCE_ALL = 8,
} clpool_reduction_kind;

typedef struct clpool_reduction {
    clpool_reduction_kind kind;
    uint32_t axes; /* bit i reduces axis i. Bits past x's rank are ignored, so ~0u is all */
    double p, correction;
    int64_t reserved[8];
} clpool_reduction;

/* `indices` is for MIN and MAX, and may be NULL. It is int32 or int64, has y's shape, and gets the
 * first extreme's position among the reduced elements, in row-major order. y may then be NULL. */
CLPOOL_API clpool_status clpool_reduce(clpool_runtime *runtime, const clpool_reduction *reduction,
                                       const clpool_tensor *x, const clpool_tensor *y,
                                       const clpool_tensor *indices, const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
