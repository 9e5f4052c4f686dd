/* The checks. Each records its verdicts, and fails only if the checker cannot go on. */
#ifndef CLP_CHECK_CHECKS_H
#define CLP_CHECK_CHECKS_H

#include "check/findings.h"

clpool_status clp_check_layer_arguments(const clpool_runtime *runtime, const clpool_layer *layer,
                                        const clpool_check_options *options);

/* Shapes, written, bounds, inputs and repeats. It leaves the results of forward, backward and
 * double_backward in `kept`. `erratic` is set if two runs differ by more than rounding. */
clpool_status clp_check_memory(const clp_rig *rig, bool *erratic);

/* Blames this pass for any store outside a tensor since the rig was opened. */
clpool_status clp_check_guards(const clp_rig *rig, clpool_layer_pass pass);

clpool_status clp_check_inference(const clp_rig *rig);
clpool_status clp_check_batch(const clp_rig *rig);

/* CLPOOL_CHECK_GRADIENT or CLPOOL_CHECK_SECOND_ORDER. */
clpool_status clp_check_derivative(const clp_rig *rig, clpool_check check);

/* The first position at which two results differ by more than another order of summing explains, or
 * -1. They are `count` elements of the slot's type; its `kept` says how large a typical one is. */
int64_t clp_first_disagreement(const clp_rig *rig, const clp_slot *slot, const void *one,
                               const void *other, int64_t count);

#endif
