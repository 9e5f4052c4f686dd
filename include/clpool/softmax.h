/* Softmax, log-softmax and cross-entropy, and their gradients.
 *
 * Each tensor may have its own floating-point type and strides. y may be the very same view as x,
 * and gx as gy. A line that holds NaN or +inf, or only -inf, gives NaN, as in PyTorch. */
#ifndef CLPOOL_SOFTMAX_H
#define CLPOOL_SOFTMAX_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

/* A negative `axis` counts from the end. */
CLPOOL_API clpool_status clpool_softmax(clpool_runtime *runtime, int axis, const clpool_tensor *x,
                                        const clpool_tensor *y, const clpool_launch *launch);
CLPOOL_API clpool_status clpool_log_softmax(clpool_runtime *runtime, int axis,
                                            const clpool_tensor *x, const clpool_tensor *y,
                                            const clpool_launch *launch);
CLPOOL_API clpool_status clpool_softmax_backward(clpool_runtime *runtime, int axis,
                                                 const clpool_tensor *y, const clpool_tensor *gy,
                                                 const clpool_tensor *gx,
                                                 const clpool_launch *launch);
CLPOOL_API clpool_status clpool_log_softmax_backward(clpool_runtime *runtime, int axis,
                                                     const clpool_tensor *y,
                                                     const clpool_tensor *gy,
                                                     const clpool_tensor *gx,
                                                     const clpool_launch *launch);

typedef enum clpool_loss_reduction {
    CLPOOL_LOSS_MEAN = 0, /* over the labels' weights, or with probabilities over the samples */
    CLPOOL_LOSS_SUM = 1,
    CLPOOL_LOSS_EACH = 2,
} clpool_loss_reduction;

typedef struct clpool_loss {
    clpool_loss_reduction reduction;
    bool has_ignored_label; /* samples with `ignored_label` then have no loss and no gradient */
    bool reserved_flags[3];
    int64_t ignored_label;
    int64_t reserved[8];
} clpool_loss;

/* x holds logits, and is N x C with any more axes; C is at most 2^24. `target` has integer labels,
 * with x's shape less C, or else floating-point probabilities, with x's shape. `weights` has the
 * one axis C, and may be NULL. `loss` has one element, or for CLPOOL_LOSS_EACH x's shape less C.
 *
 * A label that is neither a class nor ignored reaches no memory. It makes its sample's loss and
 * gradient NaN, and so a mean or sum too. `bad_labels` may be NULL; else it has one int32 or int64
 * element, which gets the number of those. */
CLPOOL_API clpool_status clpool_cross_entropy(
    clpool_runtime *runtime, const clpool_loss *loss_settings, const clpool_tensor *x,
    const clpool_tensor *target, const clpool_tensor *weights, const clpool_tensor *loss,
    const clpool_tensor *bad_labels, const clpool_launch *launch);

/* `gloss` has the loss's shape. NULL stands for ones. */
CLPOOL_API clpool_status clpool_cross_entropy_backward(
    clpool_runtime *runtime, const clpool_loss *loss_settings, const clpool_tensor *x,
    const clpool_tensor *target, const clpool_tensor *weights, const clpool_tensor *gloss,
    const clpool_tensor *gx, const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
