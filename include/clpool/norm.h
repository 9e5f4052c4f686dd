/* Batch and group normalisation, and their gradients.
 *
 *   y = (x - mean) * rstd * weight + bias,  where rstd = 1 / sqrt(variance + eps)
 *
 * x is N x C, with up to five more axes. weight and bias have the one axis C, and may be NULL. Each
 * tensor may have its own floating-point type and strides. Sums are float64 if any tensor is, and
 * else float32, and the `mean` and `rstd` that a call makes have that type. The forward calls take
 * an epilogue with a residual, and y may be the very same view as x or the residual. gx may be
 * gy's. Any result of a backward call may be NULL. */
#ifndef CLPOOL_NORM_H
#define CLPOOL_NORM_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

typedef struct clpool_norm {
    double eps;      /* 0 is taken as 0; PyTorch's default is 1e-5 */
    double momentum; /* of batch normalisation: the batch's share in the new running statistics */
    int64_t groups;  /* of group normalisation; it divides C, and 0 means 1 */
    bool training;   /* batch normalisation uses the batch's statistics, and not the running ones */
    bool reserved_flags[7];
    int64_t reserved[8];
} clpool_norm;

/* Each channel has its own statistics, so the last four tensors but y have the one axis C. In
 * training, the running ones may both be NULL; else they are updated in place, with the unbiased
 * variance. `mean` and `rstd` may both be NULL; else they get what the backward call needs. */
CLPOOL_API clpool_status clpool_batch_norm(clpool_runtime *runtime, const clpool_norm *norm,
                                           const clpool_tensor *x, const clpool_tensor *weight,
                                           const clpool_tensor *bias,
                                           const clpool_tensor *running_mean,
                                           const clpool_tensor *running_variance,
                                           const clpool_tensor *y, const clpool_tensor *mean,
                                           const clpool_tensor *rstd, const clpool_launch *launch);

CLPOOL_API clpool_status clpool_batch_norm_backward(
    clpool_runtime *runtime, const clpool_norm *norm, const clpool_tensor *x,
    const clpool_tensor *weight, const clpool_tensor *mean, const clpool_tensor *rstd,
    const clpool_tensor *gy, const clpool_tensor *gx, const clpool_tensor *gweight,
    const clpool_tensor *gbias, const clpool_launch *launch);

/* Each group of channels of each sample has its own statistics, so `mean` and `rstd` are N x
 * groups. They may both be NULL. C groups give instance normalisation. For layer normalisation,
 * view x as N x C, where C has all that is normalised, and take one group. */
CLPOOL_API clpool_status clpool_group_norm(clpool_runtime *runtime, const clpool_norm *norm,
                                           const clpool_tensor *x, const clpool_tensor *weight,
                                           const clpool_tensor *bias, const clpool_tensor *y,
                                           const clpool_tensor *mean, const clpool_tensor *rstd,
                                           const clpool_launch *launch);

CLPOOL_API clpool_status clpool_group_norm_backward(
    clpool_runtime *runtime, const clpool_norm *norm, const clpool_tensor *x,
    const clpool_tensor *weight, const clpool_tensor *mean, const clpool_tensor *rstd,
    const clpool_tensor *gy, const clpool_tensor *gx, const clpool_tensor *gweight,
    const clpool_tensor *gbias, const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
