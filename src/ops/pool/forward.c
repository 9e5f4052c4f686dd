/* Ways to go from the full-size side to the pooled one. */

#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/pool/plan.h"
#include "ops/pool/variants.h"

enum {
    CELLS_IN_BLOCK = 1 << 15,
    FLOATS_IN_BAND = 4 /* room for a value and a code */
};

/* Joining parts of a window needs to know which of two cells comes first. */
static const char *joining_unsupported(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    const clp_steps *s = &a->coding.steps;
    bool row_major = (a->h.input == 1 || s->h >= s->w * a->w.input) &&
                     (a->d.input == 1 || s->d >= s->h * a->h.input);
    return a->coding.window_local || row_major ? NULL : "indices are column-major";
}

static const char *wide_window_unsupported(const clp_problem *problem) {
    const char *reason = clp_rows_unsupported(problem);
    if (!reason && problem->arguments.w.dilation > 1)
        return "rows are dilated";
    return reason ? reason : joining_unsupported(problem);
}

static const char *wide_window_not_preferred(const clp_problem *problem) {
    return problem->arguments.w.size < 4 && !clp_windows_are_narrow_and_uneven(problem)
               ? "the window is narrow"
               : NULL;
}

/* Short planes share the joining of their lanes, if their outputs lie side by side. */
static int64_t planes_in_block(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    for (int slot = SLOT_OUT; slot <= SLOT_INDICES; slot++)
        if (a->views[slot].end && a->views[slot].steps.c != 1)
            return 1;
    return clp_min(clp_ceil_div(CELLS_IN_BLOCK, a->d.input * a->h.input * a->w.input),
                   CLP_CPU_LANES);
}

static void plan_wide_window(const clp_problem *problem, const clpool_device *device,
                             clp_plan *plan) {
    if (clp_windows_are_narrow_and_uneven(problem)) {
        clp_plan_cells(plan, problem, device, &clp_kernel_reduce_uneven, CLP_ALONG_W, CLP_CPU_LANES,
                       true);
        clp_define_conventions(plan, problem);
    } else {
        clp_start_plan(plan, problem, device, &clp_kernel_reduce_wide_window, CLP_ALONG_W,
                       CLP_CPU_LANES, true);
        clp_walk_windows(plan, problem, device, planes_in_block(problem));
    }
    clp_define_nan_rule(plan, problem);
    if (plan->problem->arguments.bands > 1) {
        const clp_pool_arguments *a = &plan->problem->arguments;
        clp_use_scratch(plan, clp_pooled_elements(a) * a->bands * FLOATS_IN_BAND);
        clp_add_second_level(plan, 1);
    }
}

static int64_t real_taps(const clp_pool_axis *axis) {
    return clp_min(axis->size, axis->input);
}

static void plan_general(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_plan_cells(plan, problem, device, &clp_kernel_reduce_cells, CLP_NO_LANES, 1,
                   clp_suits_cpu_kernels(device));
    const clp_pool_arguments *a = &problem->arguments;
    plan->kernels->terms = real_taps(&a->d) * real_taps(&a->h) * real_taps(&a->w);
}

const clp_variant clp_cpu_reduce_wide_window = {"cpu_spans", CLP_FOR_CPU, wide_window_unsupported,
                                                wide_window_not_preferred, plan_wide_window};
const clp_variant clp_general_reduce = {"general", CLP_FOR_ANY, NULL, NULL, plan_general};
