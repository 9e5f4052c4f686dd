/* The layers between the pools, in double precision and straight from their definitions. Each
 * function compares a call's results, and calls nothing in the library. */
#ifndef REFERENCE_LAYERS_H
#define REFERENCE_LAYERS_H

#include "reference/expectation.h"

#include <clpool/clpool.h>

/* The tensors are the library function's, in its order, unless that is given here. */

/* x, y and indices. The kind is a sum, a variance or a maximum. */
void ref_reduce(ref_judge *judge, const clpool_reduction *reduction, const ref_tensor *t);

/* x, weight, bias, y, mean, rstd, residual, and the running statistics of inference. With no
 * groups, this and the next are batch normalisation. */
void ref_norm(ref_judge *judge, const clpool_norm *norm, const clpool_epilogue *epilogue,
              const ref_tensor *t);
void ref_norm_backward(ref_judge *judge, const clpool_norm *norm, const ref_tensor *t);

void ref_softmax(ref_judge *judge, int axis, bool is_log, const ref_tensor *t);
void ref_softmax_backward(ref_judge *judge, int axis, bool is_log, const ref_tensor *t);

/* x, target, weights, and the loss or else gloss and gx. */
void ref_cross_entropy(ref_judge *judge, const clpool_loss *loss, const ref_tensor *t);

/* x, indices and y, or their gradients. */
void ref_indexed(ref_judge *judge, int axis, bool backward, const ref_tensor *t);

/* The value, its gradient and its state; then the new value and state. Neither has AMSGrad's. */
void ref_sgd(ref_judge *judge, const clpool_optimizer *optimizer, const ref_tensor *t);
void ref_adam(ref_judge *judge, const clpool_optimizer *optimizer, const ref_tensor *t);

/* Threefry-2x32-20's first word, and then its second. */
uint64_t ref_random_bits(const clpool_random *stream, int64_t element);

/* x and y, or their gradients. One of the settings is NULL, and a resizing has no factors. */
void ref_resample(ref_judge *judge, const clpool_resizing *resizing, const clpool_border *border,
                  bool backward, const ref_tensor *t);

/* a, b, bias, c and residual. The matrices have three axes. */
void ref_matmul(ref_judge *judge, const clpool_epilogue *epilogue, const ref_tensor *t);

#endif
