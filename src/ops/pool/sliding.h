/* What the CPU variants for sliding windows share. */
#ifndef CLP_OPS_POOL_SLIDING_H
#define CLP_OPS_POOL_SLIDING_H

#include "core/tensor.h"
#include "ops/pool/plan.h"

/* Whether windows are evenly spaced runs of cells, and none is all padding. */
static inline bool clp_slides_over_cells(const clp_pool_axis *axis) {
    return axis->stride && axis->dilation == 1 && axis->pad < axis->size &&
           (axis->output - 1) * axis->stride < axis->input + axis->pad;
}

/* Whether, at stride 1, the unrolled kernels along channels beat staging. */
static inline bool clp_slides_in_registers(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    return !clp_channels_unsupported(problem) && a->channels % CLP_CPU_LANES == 0 &&
           a->h.size * a->w.size <= 16;
}

/* Compiles in the window and the conventions. These kernels align their own stores, so they may
 * stream any large output. */
static inline void clp_start_sliding(clp_plan *plan, const clp_problem *problem,
                                     const clpool_device *device, const clp_kernel_source *source,
                                     clp_lane_axis along) {
    clp_start_plan(plan, problem, device, source, along, CLP_CPU_LANES, true);
    clp_define_conventions(plan, problem);
    clp_define_nan_rule(plan, problem);
    clp_define_window(plan, CLP_NO_LANES, 1);
    plan->problem->arguments.streaming = clp_should_stream(problem, device);
}

#endif
