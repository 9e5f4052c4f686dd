/* Ways to go from the pooled side to the full-size one, in which each cell gathers. */

#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/pool/plan.h"
#include "ops/pool/variants.h"

static const char *wide_window_unsupported(const clp_problem *problem) {
    return problem->arguments.w.dilation > 1 ? "rows are dilated" : clp_rows_unsupported(problem);
}

static void plan_wide_window(const clp_problem *problem, const clpool_device *device,
                             clp_plan *plan) {
    if (clp_windows_tile(problem)) {
        clp_start_plan(plan, problem, device, &clp_kernel_backward_wide_window, CLP_ALONG_W,
                       CLP_CPU_LANES, true);
        clp_walk_windows(plan, problem, device, 1);
        if (problem->arguments.w.output == 1)
            clp_allow_streaming(plan, problem, device, CLP_ALONG_W, 1);
        return;
    }
    const clp_kernel_source *source = clp_windows_are_narrow_and_uneven(problem)
                                          ? &clp_kernel_backward_uneven
                                          : &clp_kernel_backward_cells;
    clp_plan_cells(plan, problem, device, source, CLP_ALONG_W, CLP_CPU_LANES, true);
    clp_define_conventions(plan, problem);
}

static void plan_general(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_plan_cells(plan, problem, device, &clp_kernel_backward_cells, CLP_NO_LANES, 1,
                   clp_suits_cpu_kernels(device));
    plan->kernels->terms = clp_covering_windows(problem);
}

/* By indices, a scatter does one step per window and a gather one per tap. */
static const char *scatter_is_faster(const clp_problem *problem) {
    bool by_index = problem->reduction == BACKWARD_ADD || problem->reduction == BACKWARD_ASSIGN;
    return by_index && !clp_windows_tile(problem) && !clp_cpu_scatter.unsupported(problem)
               ? "scattering is faster"
               : NULL;
}

const clp_variant clp_cpu_backward_wide_window = {"cpu_spans", CLP_FOR_CPU, wide_window_unsupported,
                                                  scatter_is_faster, plan_wide_window};
const clp_variant clp_general_backward = {"general", CLP_FOR_ANY, NULL, NULL, plan_general};
