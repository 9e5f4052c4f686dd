/* Reading along one axis by indices, and the gradient of that.
 *
 *   y[i, j, k] = x[i, indices[i, j, k], k]   for axis 1; a negative axis counts from the end
 *
 * `indices` is int32 or int64. It has y's shape, or for an index-select the one axis that `axis`
 * has in y. On the other axes, y may be shorter than x. x and y have one type, which may be any.
 *
 * An index outside the axis, a negative one too, reaches no memory. It gives NaN, or in an integer
 * type 0, and has no gradient. */
#ifndef CLPOOL_GATHER_H
#define CLPOOL_GATHER_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

CLPOOL_API clpool_status clpool_gather(clpool_runtime *runtime, int axis, const clpool_tensor *x,
                                       const clpool_tensor *indices, const clpool_tensor *y,
                                       const clpool_launch *launch);

/* Adds each gy to the element of gx that its index names, in order; the others get 0. */
CLPOOL_API clpool_status clpool_gather_backward(clpool_runtime *runtime, int axis,
                                                const clpool_tensor *gy,
                                                const clpool_tensor *indices,
                                                const clpool_tensor *gx,
                                                const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
