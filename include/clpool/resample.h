/* Resizing and padding, and their gradients.
 *
 * x and y are N x C with one to three more axes, of up to 2^24 cells each, and y's shape sets the
 * new size. They have one type and any strides. Linear resizing and gradients need floating point.
 */
#ifndef CLPOOL_RESAMPLE_H
#define CLPOOL_RESAMPLE_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

typedef enum clpool_interpolation {
    CLPOOL_NEAREST = 0,       /* PyTorch's "nearest": cell floor(i * scale) */
    CLPOOL_NEAREST_EXACT = 1, /* floor((i + 0.5) * scale) */
    CLPOOL_LINEAR = 2,        /* also bilinear and trilinear, without antialiasing */
} clpool_interpolation;

typedef struct clpool_resizing {
    clpool_interpolation mode;
    bool align_corners; /* for CLPOOL_LINEAR: the first and last cells' centres stay in place */
    bool reserved_flags[3];
    /* PyTorch's scale_factor for each axis, of which `scale` is the inverse. 0 is y's length over
     * x's. An axis that keeps its length is copied. */
    double factors[3];
    int64_t reserved[8];
} clpool_resizing;

CLPOOL_API clpool_status clpool_resize(clpool_runtime *runtime, const clpool_resizing *resizing,
                                       const clpool_tensor *x, const clpool_tensor *y,
                                       const clpool_launch *launch);
CLPOOL_API clpool_status clpool_resize_backward(clpool_runtime *runtime,
                                                const clpool_resizing *resizing,
                                                const clpool_tensor *gy, const clpool_tensor *gx,
                                                const clpool_launch *launch);

typedef enum clpool_border_mode {
    CLPOOL_BORDER_CONSTANT = 0,
    CLPOOL_BORDER_REFLECT = 1, /* without the edge cell, so less than the axis's length */
    CLPOOL_BORDER_REPLICATE = 2,
    CLPOOL_BORDER_CIRCULAR = 3, /* from 0 up to the axis's length */
} clpool_border_mode;

typedef struct clpool_border {
    clpool_border_mode mode;
    int32_t reserved_word;
    int64_t low[3]; /* cells before each axis; y's shape sets those after. Negative numbers crop */
    double value;   /* of a constant border */
    int64_t reserved[8];
} clpool_border;

CLPOOL_API clpool_status clpool_pad(clpool_runtime *runtime, const clpool_border *border,
                                    const clpool_tensor *x, const clpool_tensor *y,
                                    const clpool_launch *launch);
CLPOOL_API clpool_status clpool_pad_backward(clpool_runtime *runtime, const clpool_border *border,
                                             const clpool_tensor *gy, const clpool_tensor *gx,
                                             const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
