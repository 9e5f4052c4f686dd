/* The variants of fractional max pooling: see kernels/pool/fractional.h. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/pool/gpu_plan.h"
#include "ops/pool/variants.h"

enum {
    MOST_VECTORS = 64, /* in a block, whose rows then stay in cache for the next channels */
    MAX_UNROLLED_TAPS = 25
};

static int64_t count_taps(const clp_pool_arguments *a) {
    return a->d.size * a->h.size * a->w.size;
}

static void plan_general(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_plan_cells(plan, problem, device, &clp_kernel_reduce_fractional, CLP_NO_LANES, 1,
                   clp_suits_cpu_kernels(device));
    clp_define(plan, "SAMPLE_TYPE", problem->sample_type);
    plan->problem->arguments.tile_width = 1;
    plan->kernels->terms = count_taps(&problem->arguments);
}

/* A lane's code counts from the first lane's window, which may be anywhere in the plane. */
static const char *cpu_unsupported(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    const clp_steps *s = &a->coding.steps;
    if ((double)a->d.input * (double)s->d + (double)a->h.input * (double)s->h +
                (double)a->w.input * (double)s->w >
            1 << 30 ||
        clp_abs(a->views[SLOT_X].steps.c) > (1 << 30) / CLP_CPU_LANES)
        return "positions pass 2^30";
    return clp_axis_unsupported(problem);
}

static void plan_cpu(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_lane_axis along = clp_lane_axis_of(problem);
    clp_start_plan(plan, problem, device, &clp_kernel_reduce_fractional, along, CLP_CPU_LANES,
                   true);
    clp_define_conventions(plan, problem);
    clp_define_nan_rule(plan, problem);
    clp_define(plan, "SAMPLE_TYPE", problem->sample_type);
    clp_grid grid = clp_cell_grid(problem, false, along, CLP_CPU_LANES);
    int64_t width = plan->problem->arguments.tile_width = clp_evenly(grid.w, MOST_VECTORS);
    grid.w = clp_ceil_div(grid.w, width);
    clp_walk_grid(plan, device, grid, along == CLP_ALONG_C);
}

static void plan_gpu(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    const clp_pool_arguments *a = &problem->arguments;
    int64_t group = clp_gpu_group(problem, device, CLP_GPU_GROUP);
    clp_start_gpu_plan(
        plan, problem, device,
        (clp_gpu_shape){&clp_kernel_gpu_reduce_fractional, CLP_NO_LANES, group, 1, 1});
    clp_define(plan, "SAMPLE_TYPE", problem->sample_type);
    if (a->h.size * a->w.size <= MAX_UNROLLED_TAPS)
        clp_define_window(plan, CLP_NO_LANES, 1);
    clp_grid grid = clp_cell_grid(problem, false, CLP_NO_LANES, 1);
    clp_set_gpu_grid(plan, problem, grid, clp_has_channels_inner(problem, SLOT_IN) ? grid.c : 1,
                     group);
    plan->kernels->terms = count_taps(a);
}

const clp_variant *const clp_fractional_variants[] = {
    &(const clp_variant){"cpu_fractional", CLP_FOR_CPU, cpu_unsupported, NULL, plan_cpu},
    &(const clp_variant){"gpu_fractional", CLP_FOR_GPU, NULL, NULL, plan_gpu},
    &(const clp_variant){"general", CLP_FOR_ANY, NULL, NULL, plan_general},
    NULL,
};
