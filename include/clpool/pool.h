/* Pooling and unpooling in 1-D to 3-D, over sliding, adaptive, global or fractional windows.
 *
 * x is the full-size tensor and y the pooled one. gx and gy are their gradients. A _double_backward
 * is the gradient of a _backward: given ggx, a gradient for gx, it gives ggy, the one for gy.
 * Inputs come before outputs. All tensors of a call but the indices have one type, and each may
 * have its own strides. Only a sum of integers or bool may have a wider y, of int32 or int64.
 * Gradients and Lp pooling need a floating-point type, and bool is for maxima, unpooling and those
 * sums.
 *
 * Maxima, indices and unpooling are exact. Sums repeat bit for bit for one device, tuning,
 * variant and shape. An empty batch succeeds. */
#ifndef CLPOOL_POOL_H
#define CLPOOL_POOL_H

#include <clpool/runtime.h>
#include <clpool/window.h>

CLPOOL_BEGIN_DECLS

/* `indices` has y's shape and may be NULL. A window with no real cell gives -inf, or the lowest
 * integer, and the index "none". */
CLPOOL_API clpool_status clpool_max_pool(clpool_runtime *runtime, const clpool_window *window,
                                         const clpool_tensor *x, const clpool_tensor *y,
                                         const clpool_tensor *indices, const clpool_launch *launch);

/* Max pooling over CLPOOL_FRACTIONAL windows, which are PyTorch's. With s = (n - size) / (o - 1),
 * window i of o over n cells starts at trunc((i + u) * s) - trunc(u * s), and the last at n - size.
 *
 * `samples` is N x C x rank, or without a batch axis 1 x C x rank. It holds each plane's u for each
 * axis, from 0 up to 1, in PyTorch's order: width and height in 2-D; depth, height and width in
 * 3-D. Other values give some window inside the plane. Its type is float32 or x's floating-point
 * one, and each step of that formula is rounded to it.
 *
 * The gradients are clpool_max_pool_backward() and _double_backward(). They, unpooling and
 * indices.h take the same window, for which an index may name any cell of its plane. */
CLPOOL_API clpool_status clpool_fractional_max_pool(
    clpool_runtime *runtime, const clpool_window *window, const clpool_tensor *x,
    const clpool_tensor *samples, const clpool_tensor *y, const clpool_tensor *indices,
    const clpool_launch *launch);

/* Adds each gy to the cell that its index names; other cells get 0. Indices must name cells of
 * their own windows, as clpool_max_pool's do. One that does not may be dropped, and never reaches
 * outside its plane. */
CLPOOL_API clpool_status clpool_max_pool_backward(
    clpool_runtime *runtime, const clpool_window *window, const clpool_tensor *gy,
    const clpool_tensor *indices, const clpool_tensor *gx, const clpool_launch *launch);
CLPOOL_API clpool_status clpool_max_pool_double_backward(
    clpool_runtime *runtime, const clpool_window *window, const clpool_tensor *ggx,
    const clpool_tensor *indices, const clpool_tensor *ggy, const clpool_launch *launch);

/* The same gradients without stored indices, by the window's tie rule. */
CLPOOL_API clpool_status clpool_max_pool_backward_from_values(
    clpool_runtime *runtime, const clpool_window *window, const clpool_tensor *x,
    const clpool_tensor *y, const clpool_tensor *gy, const clpool_tensor *gx,
    const clpool_launch *launch);
CLPOOL_API clpool_status clpool_max_pool_double_backward_from_values(
    clpool_runtime *runtime, const clpool_window *window, const clpool_tensor *x,
    const clpool_tensor *y, const clpool_tensor *ggx, const clpool_tensor *ggy,
    const clpool_launch *launch);

/* Integer averages truncate toward zero. */
CLPOOL_API clpool_status clpool_avg_pool(clpool_runtime *runtime, const clpool_window *window,
                                         const clpool_tensor *x, const clpool_tensor *y,
                                         const clpool_launch *launch);
CLPOOL_API clpool_status clpool_avg_pool_backward(clpool_runtime *runtime,
                                                  const clpool_window *window,
                                                  const clpool_tensor *gy, const clpool_tensor *gx,
                                                  const clpool_launch *launch);
CLPOOL_API clpool_status clpool_avg_pool_double_backward(clpool_runtime *runtime,
                                                         const clpool_window *window,
                                                         const clpool_tensor *ggx,
                                                         const clpool_tensor *ggy,
                                                         const clpool_launch *launch);

/* A quantised value q stands for (q - zero_point) * scale. */
typedef struct clpool_quantization {
    double scale, output_scale;            /* above 0; an output_scale of 0 is `scale` */
    int32_t zero_point, output_zero_point; /* within the type's range */
    int64_t reserved[8];
} clpool_quantization;

/* The average of int8 or uint8 values, in which padding stands for a real zero:
 *
 *   y = saturate(round(sum(x - zero_point) * ratio / divisor) + output_zero_point)
 *
 * The sum, the ratio scale / output_scale and their product are each rounded to float32. Up to a
 * divisor of 32,768 the division is exact, and ties go to even. All devices and variants give the
 * same bits. New scales and zero points compile and plan nothing. */
CLPOOL_API clpool_status clpool_quantized_avg_pool(clpool_runtime *runtime,
                                                   const clpool_window *window,
                                                   const clpool_quantization *quantization,
                                                   const clpool_tensor *x, const clpool_tensor *y,
                                                   const clpool_launch *launch);

/* Averages with a divisor of 1. Integer results wrap around in their type. So y may be int32 or
 * int64 where x is a narrower integer or bool, but cannot then accumulate. */
CLPOOL_API clpool_status clpool_sum_pool(clpool_runtime *runtime, const clpool_window *window,
                                         const clpool_tensor *x, const clpool_tensor *y,
                                         const clpool_launch *launch);
CLPOOL_API clpool_status clpool_sum_pool_backward(clpool_runtime *runtime,
                                                  const clpool_window *window,
                                                  const clpool_tensor *gy, const clpool_tensor *gx,
                                                  const clpool_launch *launch);
CLPOOL_API clpool_status clpool_sum_pool_double_backward(clpool_runtime *runtime,
                                                         const clpool_window *window,
                                                         const clpool_tensor *ggx,
                                                         const clpool_tensor *ggy,
                                                         const clpool_launch *launch);

/* The power p is finite and above 0; see clpool_lp_rule. Windows whose y is 0 pass no gradient. */
CLPOOL_API clpool_status clpool_lp_pool(clpool_runtime *runtime, const clpool_window *window,
                                        double p, const clpool_tensor *x, const clpool_tensor *y,
                                        const clpool_launch *launch);
CLPOOL_API clpool_status clpool_lp_pool_backward(clpool_runtime *runtime,
                                                 const clpool_window *window, double p,
                                                 const clpool_tensor *x, const clpool_tensor *y,
                                                 const clpool_tensor *gy, const clpool_tensor *gx,
                                                 const clpool_launch *launch);

/* Lp's backward also depends on x, directly and through y, so ggx gives x a gradient too: `gx`.
 * Either output may be NULL. */
CLPOOL_API clpool_status clpool_lp_pool_double_backward(
    clpool_runtime *runtime, const clpool_window *window, double p, const clpool_tensor *x,
    const clpool_tensor *y, const clpool_tensor *gy, const clpool_tensor *ggx,
    const clpool_tensor *ggy, const clpool_tensor *gx, const clpool_launch *launch);

/* Puts each y in the cell of x that its index names, and +0 in the others. x's shape sets the size
 * (see clpool_describe_unpooled) and the meaning of the indices, which may name any cell of their
 * plane. Of duplicates, the last in row-major order wins, on every device. An index outside the
 * plane is skipped; clpool_check_indices() reports it. */
CLPOOL_API clpool_status clpool_max_unpool(clpool_runtime *runtime, const clpool_window *window,
                                           const clpool_tensor *y, const clpool_tensor *indices,
                                           const clpool_tensor *x, const clpool_launch *launch);

/* Each gy is the gx that its index names, for overwritten duplicates too, or 0 if it names none. */
CLPOOL_API clpool_status clpool_max_unpool_backward(
    clpool_runtime *runtime, const clpool_window *window, const clpool_tensor *gx,
    const clpool_tensor *indices, const clpool_tensor *gy, const clpool_launch *launch);

/* The gradient of that gather: like unpooling, but duplicates add up. */
CLPOOL_API clpool_status clpool_max_unpool_double_backward(
    clpool_runtime *runtime, const clpool_window *window, const clpool_tensor *ggy,
    const clpool_tensor *indices, const clpool_tensor *ggx, const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
