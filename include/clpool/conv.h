/* Convolution in 1-D to 3-D, with its gradients to second order.
 *
 *   y[n,o,i,j] = bias[o] + sum of w[o,c,u,v] * x[n, g*C/groups + c, i*s - p + u*d, j*s - p + v*d]
 *
 * x is N x C x H x W and y is N x O x H' x W'; both may lack the batch axis. w is
 * O x C/groups x KH x KW and is not flipped, bias has the one axis O, and g is o's group. 1-D drops
 * the heights, and 3-D has depths before them. Gradients are named as in pool.h, and inputs come
 * before outputs.
 *
 * The window is a sliding one, of which only the geometry counts. A size of 0 means the weights',
 * and a stride of 0 means 1. Chainer's cover_all is CLPOOL_ROUND_UP with CLPOOL_CEIL_KEEP. Padding
 * holds zeros; whether an infinite or NaN factor turns them into NaN is left open. `groups` divides
 * C and O; 0 means 1, and C makes the convolution depthwise.
 *
 * Types are floating-point. x, y and their gradients have one; weights and bias may each have
 * another. Sums are float64 if any tensor of the call is, else float32, and are rounded to the
 * output's type once. They repeat bit for bit for one device, tuning, variant, shape and workspace
 * limit. Every tensor may have its own strides, and every call takes launch.accumulate. An empty
 * batch succeeds, with weight and bias gradients of zero.
 *
 * launch.variant may force a route by a permanent name: "clblast", matrix products over unfolded
 * windows, or "direct", the best of clpool's own kernels. */
#ifndef CLPOOL_CONV_H
#define CLPOOL_CONV_H

#include <clpool/runtime.h>
#include <clpool/window.h>

CLPOOL_BEGIN_DECLS

/* `bias` may be NULL. This and the next take an epilogue. */
CLPOOL_API clpool_status clpool_conv(clpool_runtime *runtime, const clpool_window *window,
                                     int64_t groups, const clpool_tensor *x, const clpool_tensor *w,
                                     const clpool_tensor *bias, const clpool_tensor *y,
                                     const clpool_launch *launch);

/* The gradient for x, which is also the transposed convolution of gy. As that, it may add a `bias`
 * with the one axis C; else pass NULL. gx's shape sets the size (see
 * clpool_describe_conv_transposed), and cells that no window reaches get only the bias. */
CLPOOL_API clpool_status clpool_conv_input_backward(clpool_runtime *runtime,
                                                    const clpool_window *window, int64_t groups,
                                                    const clpool_tensor *gy, const clpool_tensor *w,
                                                    const clpool_tensor *bias,
                                                    const clpool_tensor *gx,
                                                    const clpool_launch *launch);

/* The gradient for w, summed over the batch. x may have any size that gx may have above. */
CLPOOL_API clpool_status clpool_conv_weights_backward(
    clpool_runtime *runtime, const clpool_window *window, int64_t groups, const clpool_tensor *x,
    const clpool_tensor *gy, const clpool_tensor *gw, const clpool_launch *launch);

/* Sums gy over all axes but its channels. Only the window's rank is read. */
CLPOOL_API clpool_status clpool_conv_bias_backward(clpool_runtime *runtime,
                                                   const clpool_window *window,
                                                   const clpool_tensor *gy, const clpool_tensor *gb,
                                                   const clpool_launch *launch);

/* The gradient of clpool_conv_weights_backward. Given ggw, a gradient for gw, ggy is the
 * convolution of x with it and gx the transposed convolution of gy. Either output may be NULL, and
 * the input that only it needs is then ignored. */
CLPOOL_API clpool_status clpool_conv_weights_double_backward(
    clpool_runtime *runtime, const clpool_window *window, int64_t groups, const clpool_tensor *x,
    const clpool_tensor *gy, const clpool_tensor *ggw, const clpool_tensor *ggy,
    const clpool_tensor *gx, const clpool_launch *launch);

/* For inference: a layer's weights, in the order that its kernels read them. Start it as {0}, and
 * give it to clpool_conv() or clpool_conv_input_backward() as launch.packed_weights, with w as
 * usual. The first call packs, and later ones reuse that, unless w is another tensor or their
 * kernels want another order. Release it whenever w's values change or w is freed.
 *
 * Calls that share one must be on one context, and must not overlap on the host or on the device.
 * Other operations, and variants that pack nothing, ignore it. */
typedef struct clpool_packed_weights {
    cl_mem buffer; /* all members are the library's */
    int64_t bytes;
    uint64_t key;
    int64_t reserved[5];
} clpool_packed_weights;

/* Leaves it as {0}; NULL is allowed. Work that is already enqueued still completes. */
CLPOOL_API void clpool_release_packed_weights(clpool_packed_weights *packed);

/* The next two describe a result for clpool_allocate(): no gaps, no buffer, and the type and memory
 * order of the first tensor given. They need no device. */

/* What convolving x with w gives. */
CLPOOL_API clpool_status clpool_describe_convolved(const clpool_window *window, int64_t groups,
                                                   const clpool_tensor *x, const clpool_tensor *w,
                                                   clpool_tensor *y);

/* What the transposed convolution of y with w gives. `size` is as for clpool_describe_unpooled, and
 * may also pass the default by less than the dilation, as PyTorch's output_padding may. */
CLPOOL_API clpool_status clpool_describe_conv_transposed(const clpool_window *window,
                                                         int64_t groups, const clpool_tensor *y,
                                                         const clpool_tensor *w,
                                                         const int64_t *size, clpool_tensor *x);

CLPOOL_END_DECLS

#endif
