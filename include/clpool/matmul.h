/* Matrix products: c = a * b + bias.
 *
 * a is M x K, b is K x N and c is M x N. All may have one batch axis in front, over which a or b
 * may broadcast by lacking it or having one entry. `bias` has the one axis N, and may be NULL. The
 * tensors have one floating-point type and any strides, so a transposed matrix is a view, and the
 * gradients are products too. Sums are as in conv.h, whose variants these are. The call takes
 * launch.accumulate, or an epilogue with a residual. */
#ifndef CLPOOL_MATMUL_H
#define CLPOOL_MATMUL_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

CLPOOL_API clpool_status clpool_matmul(clpool_runtime *runtime, const clpool_tensor *a,
                                       const clpool_tensor *b, const clpool_tensor *bias,
                                       const clpool_tensor *c, const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
