/* Steps of PyTorch's optimisers, each in one pass over a parameter and its state.
 *
 * A parameter's tensors have one shape, and each its own floating-point type and strides. New
 * settings, such as a learning rate, compile and plan nothing. */
#ifndef CLPOOL_OPTIMIZER_H
#define CLPOOL_OPTIMIZER_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

#define CLPOOL_MAX_PARAMETERS 4096

/* State that the settings do not need may be NULL, and is left alone. */
typedef struct clpool_parameter {
    const clpool_tensor *value, *gradient;
    const clpool_tensor *mean;           /* SGD's momentum, or Adam's first moment */
    const clpool_tensor *square;         /* Adam's second moment */
    const clpool_tensor *largest_square; /* if given, Adam is AMSGrad */
    /* NULL to update in place. Else it has where the new value and state go, and no gradient. */
    const struct clpool_parameter *updated;
    int64_t reserved[4];
} clpool_parameter;

/* Every 0 is taken as 0. */
typedef struct clpool_optimizer {
    double learning_rate, weight_decay;
    int64_t step; /* counts from 1. Adam's state must start as zeros; SGD's is not read at 1 */
    double momentum, dampening;  /* SGD's */
    double beta1, beta2, eps;    /* Adam's */
    bool nesterov;               /* SGD's */
    bool decoupled_weight_decay; /* makes Adam AdamW */
    bool maximize;
    bool reserved_flags[5];
    int64_t reserved[8];
} clpool_optimizer;

CLPOOL_API clpool_status clpool_sgd(clpool_runtime *runtime, const clpool_optimizer *optimizer,
                                    const clpool_parameter *parameters, int count,
                                    const clpool_launch *launch);

CLPOOL_API clpool_status clpool_adam(clpool_runtime *runtime, const clpool_optimizer *optimizer,
                                     const clpool_parameter *parameters, int count,
                                     const clpool_launch *launch);

CLPOOL_END_DECLS

#endif
