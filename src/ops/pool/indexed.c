/* Ways to scatter and gather that follow each index to its cell, wherever in the plane it is. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/pool/plan.h"
#include "ops/pool/variants.h"

enum {
    INTERLEAVED_PLANES = 4,
    MOST_GATHERED = 4 /* windows over a cell, on average */
};

static bool sums_in_scratch(const clp_problem *problem) {
    return problem->reduction == BACKWARD_ADD && clpool_dtype_size(problem->dtype) == 2;
}

/* Returns how many owners there are, when each has `share` channels of a sample. */
int64_t clp_share_channels(const clp_problem *problem, int64_t share, clp_plan *plan) {
    clp_pool_arguments *a = &plan->problem->arguments;
    a->share = clp_min(share, a->channels);
    if (sums_in_scratch(problem))
        clp_use_scratch(plan, clp_full_elements(a));
    return a->batch * clp_ceil_div(a->channels, a->share);
}

static void plan_general_scatter(const clp_problem *problem, const clpool_device *device,
                                 clp_plan *plan) {
    clp_start_plan(plan, problem, device, &clp_kernel_scatter_serial, CLP_NO_LANES, 1, true);

    plan->kernels->work_items = clp_share_channels(problem, 1, plan);
}

static const char *cpu_scatter_unsupported(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    const clp_steps *out = &a->views[SLOT_OUT].steps;
    if (sums_in_scratch(problem))
        return "sums need more than 16 bits";
    return clp_plane_is_one_run(a, out) && (out->w == 1 || out->c == 1) ? NULL : "planes have gaps";
}

/* By indices, a scatter does one step per window and a gather one per tap. */
const char *clp_gathering_not_preferred(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    double taps = (double)a->d.size * (double)a->h.size * (double)a->w.size;
    bool by_index = problem->reduction == BACKWARD_ADD || problem->reduction == BACKWARD_ASSIGN;
    bool overlaps =
        taps * (double)clp_pooled_elements(a) > MOST_GATHERED * (double)clp_full_elements(a);
    return by_index && overlaps && !cpu_scatter_unsupported(problem) ? "scattering is faster"
                                                                     : NULL;
}

/* `full` are the steps of the full-size tensor. */
static bool decodes_in_lanes(const clp_problem *problem, const clp_steps *full,
                             clp_lane_axis along) {
    const clp_pool_arguments *a = &problem->arguments;
    bool even =
        a->d.stride && a->h.stride && a->w.stride && a->d.size * a->h.size * a->w.size < 1 << 20;
    return (a->coding.window_local ? even : a->flat) && problem->small_offsets &&
           clp_plane_is_one_run(a, full) && full->c >= 0 && full->w > 0 &&
           !(along == CLP_ALONG_W ? clp_rows_unsupported(problem)
                                  : clp_channels_unsupported(problem));
}

/* Channels-last owners take whole cache lines, and as many as still leaves work for every core. */
static void plan_cpu_scatter(const clp_problem *problem, const clpool_device *device,
                             clp_plan *plan) {
    const clp_pool_arguments *a = &problem->arguments;
    clp_lane_axis along = a->views[SLOT_OUT].steps.w == 1 ? CLP_ALONG_W : CLP_ALONG_C;
    int64_t share = 1;
    if (decodes_in_lanes(problem, &a->views[SLOT_OUT].steps, along)) {
        clp_start_plan(plan, problem, device, &clp_kernel_scatter_vectors, along, CLP_CPU_LANES,
                       true);
        share = along == CLP_ALONG_W && problem->reduction == BACKWARD_ADD ? INTERLEAVED_PLANES : 1;
        clp_define(plan, "PLANES", share);
    } else {
        clp_start_plan(plan, problem, device, &clp_kernel_scatter_serial, CLP_NO_LANES, 1, true);
    }
    clp_define_conventions(plan, problem);
    clp_define(plan, "DENSE_RUNS", 1);
    if (along == CLP_ALONG_C) {
        int64_t parts = clp_ceil_div(device->compute_units, a->batch);
        int64_t line =
            clp_max(CLP_LINE_BYTES / (int64_t)clpool_dtype_size(problem->dtype), CLP_CPU_LANES);
        share = clp_round_up(clp_ceil_div(a->channels, parts), line);
    }
    plan->kernels->work_items = clp_share_channels(problem, share, plan);
}

static void plan_general_gather(const clp_problem *problem, const clpool_device *device,
                                clp_plan *plan) {
    clp_plan_cells(plan, problem, device, &clp_kernel_gather_cells, CLP_NO_LANES, 1,
                   clp_suits_cpu_kernels(device));
}

static void plan_cpu_gather(const clp_problem *problem, const clpool_device *device,
                            clp_plan *plan) {
    const clp_steps *full = &problem->arguments.views[SLOT_IN].steps;
    clp_lane_axis along = full->w == 1 ? CLP_ALONG_W : CLP_ALONG_C;
    if (decodes_in_lanes(problem, full, along))
        clp_plan_cells(plan, problem, device, &clp_kernel_gather_vectors, along, CLP_CPU_LANES,
                       true);
    else
        clp_plan_cells(plan, problem, device, &clp_kernel_gather_cells, CLP_NO_LANES, 1, true);
    clp_define_conventions(plan, problem);
}

const clp_variant clp_cpu_scatter = {"cpu_scatter", CLP_FOR_CPU, cpu_scatter_unsupported, NULL,
                                     plan_cpu_scatter};
const clp_variant clp_general_scatter = {"general", CLP_FOR_ANY, NULL, NULL, plan_general_scatter};
const clp_variant clp_cpu_gather = {"cpu_gather", CLP_FOR_CPU, NULL, NULL, plan_cpu_gather};
const clp_variant clp_general_gather = {"general", CLP_FOR_ANY, NULL, NULL, plan_general_gather};
