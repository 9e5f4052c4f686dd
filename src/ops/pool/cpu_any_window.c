/* The CPU variant for any window over adjacent channels: see kernels/pool/cpu/any_window.h. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/pool/variants.h"

enum {
    RUN = 128, /* vectors, whose reductions stay in the first-level cache */
    SHORTEST_RUN = 4,
    KEPT_VECTORS = 8 /* at most, for each of those: a reduction and its carries */
};

static const char *unsupported(const clp_problem *problem) {
    const char *stray = clp_stray_index_unsupported(problem);
    return stray ? stray : clp_channels_unsupported(problem);
}

static void make_plan(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_pool_arguments *a = &plan->problem->arguments;
    bool is_backward = clp_is_full_size(problem->reduction, SLOT_OUT);
    clp_start_plan(plan, problem, device,
                   is_backward ? &clp_kernel_backward_any_window : &clp_kernel_reduce_any_window,
                   CLP_ALONG_C, CLP_CPU_LANES, true);
    clp_define_conventions(plan, problem);
    clp_define_tiling(plan, problem);
    int64_t run = clp_suits_cpu_kernels(device) ? RUN : SHORTEST_RUN;
    clp_define(plan, "RUN", run);
    plan->private_bytes = run * KEPT_VECTORS * CLP_CPU_LANES * clp_value_bytes(problem);

    clp_grid grid = clp_cell_grid(problem, is_backward && !clp_windows_tile(problem), CLP_ALONG_C,
                                  CLP_CPU_LANES);
    int64_t parts = clp_ceil_div(device->compute_units, a->batch * grid.d * grid.h * grid.w);
    a->tile_channels =
        clp_evenly(grid.c, clp_min(clp_max(clp_ceil_div(grid.c, parts), SHORTEST_RUN), run));
    grid.c = clp_ceil_div(grid.c, a->tile_channels);
    clp_allow_streaming(plan, problem, device, CLP_ALONG_C, 1);
    clp_walk_grid(plan, device, grid, true);
}

const clp_variant clp_cpu_any_window = {"cpu_boxes", CLP_FOR_CPU, unsupported,
                                        clp_gathering_not_preferred, make_plan};
