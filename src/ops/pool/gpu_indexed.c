/* GPU variants that follow each index to its cell, wherever in the plane it is. */
#include "ops/pool/gpu_plan.h"
#include "ops/pool/variants.h"

enum {
    UNROLL_COUNT = 4,
    MAX_BANDS = 16,
    GROUPS_PER_UNIT = 4
};

/* Every band reads all its planes' indices, so there are only as many as fill the device. */
static void plan_gpu_scatter(const clp_problem *problem, const clpool_device *device,
                             clp_plan *plan) {
    clp_start_plan(plan, problem, device, &clp_kernel_scatter_groups, CLP_NO_LANES, 1, false);
    clp_define_conventions(plan, problem);
    int64_t share = clp_has_channels_inner(problem, SLOT_OUT)
                        ? CLP_GPU_SECTOR_BYTES / (int64_t)clpool_dtype_size(problem->dtype)
                        : 1;
    int64_t owners = clp_share_channels(problem, share, plan);
    clp_pool_arguments *a = &plan->problem->arguments;
    const int64_t counts[] = {a->share, a->w.input, a->h.input, a->w.output, a->h.output};
    for (size_t i = 0; i < CLP_COUNT(counts); i++)
        a->grid[i] = clp_gpu_divisor(problem, counts[i]);
    a->bands =
        clp_min(clp_ceil_div((int64_t)GROUPS_PER_UNIT * device->compute_units, owners), MAX_BANDS);
    plan->kernels->work_items = (owners * a->bands) * plan->kernels->group_size;
}

static void plan_gather(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    int64_t group = clp_gpu_group(problem, device, CLP_GPU_GROUP);
    clp_start_gpu_plan(plan, problem, device,
                       (clp_gpu_shape){&clp_kernel_gpu_gather, CLP_NO_LANES, group, 1, 1});
    clp_define(plan, "UNROLL_COUNT", UNROLL_COUNT);
    clp_grid grid = clp_cell_grid(problem, false, CLP_NO_LANES, 1);
    clp_set_gpu_grid(plan, problem, grid, clp_has_channels_inner(problem, SLOT_OUT) ? grid.c : 1,
                     UNROLL_COUNT * group);
}

static void plan_cells(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_plan_cells(plan, problem, device, &clp_kernel_backward_cells, CLP_NO_LANES, 1, false);
    plan->kernels->terms = clp_covering_windows(problem);
}

const clp_variant clp_gpu_gather = {"gpu_gather", CLP_FOR_GPU, NULL, NULL, plan_gather};
const clp_variant clp_gpu_cells = {"gpu_cells", CLP_FOR_GPU, clp_window_local_unsupported, NULL,
                                   plan_cells};
const clp_variant clp_gpu_scatter = {"gpu_scatter", CLP_FOR_GPU, NULL, NULL, plan_gpu_scatter};
