/* The variants for overlapping windows that are too large to stage, which take an axis at a time:
 * see kernels/pool/slide_axis.cl. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/pool/variants.h"

enum {
    LEAST_OVERLAP = 512 /* windows over a cell: vectors take fewer quicker, one by one */
};

static bool slides_plainly(const clp_pool_axis *axis) {
    return axis->stride > 0 && axis->dilation == 1;
}

static const char *unsupported(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    if (!slides_plainly(&a->d) || !slides_plainly(&a->h) || !slides_plainly(&a->w))
        return "windows are uneven or dilated";
    return problem->small_coordinates ? NULL : "positions pass 2^30";
}

static const char *not_preferred(const clp_problem *problem) {
    return clp_covering_windows(problem) < LEAST_OVERLAP ? "few windows overlap" : NULL;
}

static void make_plan(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_pool_arguments *a = &plan->problem->arguments;
    clp_problem wide = *problem;
    wide.small_offsets = false;
    clp_start_plan(plan, &wide, device, &clp_kernel_slide_axis, CLP_NO_LANES, 1,
                   clp_suits_cpu_kernels(device));
    clp_define_conventions(plan, problem);
    a->channels_inner = clp_has_channels_inner(problem, SLOT_IN);
    bool is_backward = problem->reduction == BACKWARD_SUM;
    const clp_pool_axis *axes[] = {&a->w, &a->h, &a->d};
    const clp_kernel common = *plan->kernels;
    int passes = clp_is_unit_axis(&a->d) ? 2 : 3;
    int64_t entries = 0;
    for (int pass = 0; pass < passes; pass++) {
        int64_t lines = a->batch * a->channels;
        for (int i = 0; i < 3; i++)
            lines *= i == pass ? 1 : (i < pass) == is_backward ? axes[i]->input : axes[i]->output;
        const clp_pool_axis *axis = axes[pass];
        int64_t results = is_backward ? axis->input : axis->output;
        int64_t block = is_backward ? axis->size : clp_ceil_div(axis->size, axis->stride);
        clp_kernel *kernel = pass ? clp_add_kernel(plan, NULL) : plan->kernels;
        *kernel = common;
        kernel->work_items = clp_round_up(lines * clp_ceil_div(results, block), common.group_size);
        kernel->terms = 8 * clp_min(axis->size, clp_max(axis->input, axis->output));
        kernel->before_epilogue = pass + 1 < passes;
        kernel->aside = kernel->before_epilogue ? "an inner axis" : NULL;
        clp_define(plan, "AXIS", pass);
        entries += lines * results;
    }
    /* They lie after any indices that the call keeps there. */
    int64_t word = clp_value_bytes(problem), words = problem->reduction == REDUCE_MAX ? 2 : 1;
    a->tile_width = clp_ceil_div(plan->scratch.bytes, word);
    clp_use_scratch(plan, (a->tile_width + entries * words) * word / (int64_t)sizeof(float));
}

const clp_variant clp_cpu_axes = {"cpu_axes", CLP_FOR_CPU, unsupported, not_preferred, make_plan};
const clp_variant clp_gpu_axes = {"gpu_axes", CLP_FOR_GPU, unsupported, not_preferred, make_plan};
