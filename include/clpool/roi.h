/* Pooling over regions of interest, with torchvision's and ONNX's answers.
 *
 * x is N x C x H x W, and y is K x C x output[0] x output[1]: each of K boxes is cut into that many
 * bins. Both are of one floating-point type, and every tensor may have its own strides. Gradients
 * are named as in pool.h, and inputs come before outputs. Boxes get no gradient.
 *
 * `boxes` is K x 5, with rows of (image, x1, y1, x2, y2), and `batch_indices` is NULL. Or it is
 * K x 4, and `batch_indices` has the K images, as int32 or int64. Boxes have x's type or float32,
 * and are read only on the device. Positions are worked out in float32, or in float64 if x is.
 *
 * A box is left out if its image is negative or not below N (a fraction is dropped), or if a scaled
 * coordinate is NaN or beyond 2^24 in size. Its results are then 0, its indices -1, and it gives no
 * gradient.
 *
 * Bits repeat for one device, variant and shape, in gradients too. All but clpool_roi_pool take
 * launch.accumulate. */
#ifndef CLPOOL_ROI_H
#define CLPOOL_ROI_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

/* What ROI align makes of a bin's samples. */
typedef enum clpool_roi_mode {
    CLPOOL_ROI_MEAN = 0,
    /* ONNX's "max": the largest of the samples' weighted cells. It skips NaN, takes no
     * launch.accumulate, and has no gradient. */
    CLPOOL_ROI_ONNX_MAX = 1,
} clpool_roi_mode;

typedef struct clpool_roi {
    int64_t output[2];    /* bins down and across: 1 to 32,768 each */
    double spatial_scale; /* from boxes' coordinates to x's cells; 0: 1. A new one plans nothing */
    /* Only ROI align reads the rest. */
    int64_t sampling_ratio; /* samples along a bin's side, up to 4,096; 0: its length, rounded up */
    clpool_roi_mode mode;
    /* Moves boxes back by half a cell, as ONNX's "half_pixel" does. Without it, a box is at least a
     * cell wide and high. */
    bool aligned;
    bool reserved_flags[3];
    int64_t reserved[8];
} clpool_roi;

/* A bin is the mean of bilinear samples, of which those over a cell outside the plane are 0. An
 * infinite or NaN cell whose weight is 0 may or may not spread. This is also the gradient of
 * clpool_roi_align_backward, so the two serve every order. */
CLPOOL_API clpool_status clpool_roi_align(clpool_runtime *runtime, const clpool_roi *roi,
                                          const clpool_tensor *x, const clpool_tensor *boxes,
                                          const clpool_tensor *batch_indices,
                                          const clpool_tensor *y, const clpool_launch *launch);

CLPOOL_API clpool_status clpool_roi_align_backward(clpool_runtime *runtime, const clpool_roi *roi,
                                                   const clpool_tensor *gy,
                                                   const clpool_tensor *boxes,
                                                   const clpool_tensor *batch_indices,
                                                   const clpool_tensor *gx,
                                                   const clpool_launch *launch);

/* Boxes are rounded to whole cells, ends included, and a bin is the first maximum of its cells. One
 * with no cells gives 0. One with none above -FLT_MAX gives that, rounded to y's type, so NaN is
 * skipped. `indices` may be NULL, or is int32 or int64 and gets row * W + column, or -1 in those
 * two cases. */
CLPOOL_API clpool_status clpool_roi_pool(clpool_runtime *runtime, const clpool_roi *roi,
                                         const clpool_tensor *x, const clpool_tensor *boxes,
                                         const clpool_tensor *batch_indices, const clpool_tensor *y,
                                         const clpool_tensor *indices, const clpool_launch *launch);

/* In these two, an index that names no cell of its own bin counts as -1. */
CLPOOL_API clpool_status clpool_roi_pool_backward(
    clpool_runtime *runtime, const clpool_roi *roi, const clpool_tensor *gy,
    const clpool_tensor *boxes, const clpool_tensor *batch_indices, const clpool_tensor *indices,
    const clpool_tensor *gx, const clpool_launch *launch);

CLPOOL_API clpool_status clpool_roi_pool_double_backward(
    clpool_runtime *runtime, const clpool_roi *roi, const clpool_tensor *ggx,
    const clpool_tensor *boxes, const clpool_tensor *batch_indices, const clpool_tensor *indices,
    const clpool_tensor *ggy, const clpool_launch *launch);

/* Describes y for clpool_allocate(), in x's memory order. It needs no device. */
CLPOOL_API clpool_status clpool_describe_roi(const clpool_roi *roi, const clpool_tensor *x,
                                             const clpool_tensor *boxes, clpool_tensor *y);

CLPOOL_END_DECLS

#endif
