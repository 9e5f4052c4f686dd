#include "ops/pool/gpu_plan.h"

#include "core/tensor.h"

enum {
    ACCESS_BYTES = 16,
    MAX_VECTOR = 8,
    MAX_BLOCK_TAPS = 49,
    MAX_BLOCK_EXTENT = 16,
    ITEMS_PER_UNIT = 1024,
    MAX_LOCAL_BYTES = 32 << 10,
    RESERVED_LOCAL_BYTES = 256 /* some drivers keep a little for themselves */
};

const char *clp_gpu_order_unsupported(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    const clp_steps *s = &a->coding.steps;
    return a->coding.window_local || clp_plane_is_one_run(a, s) ? NULL : "indices are column-major";
}

/* Wider strides would have a backward pass's neighbouring work-items store too far apart. */
const char *clp_gpu_block_unsupported(const clp_problem *problem) {
    const clp_pool_axis *h = &problem->arguments.h, *w = &problem->arguments.w;
    if (!h->stride || !w->stride)
        return "windows are unevenly spaced";
    if (h->size * w->size > MAX_BLOCK_TAPS ||
        clp_max(clp_max(clp_extent(h), clp_extent(w)), w->pad) > MAX_BLOCK_EXTENT)
        return "the window is large";
    return clp_max(h->stride, w->stride) > (clp_is_backward(problem) ? 4 : 7) ? "the stride is wide"
                                                                              : NULL;
}

int64_t clp_gpu_widest_vector(const clp_problem *problem) {
    int64_t elements = ACCESS_BYTES / (int64_t)clpool_dtype_size(problem->dtype);
    return problem->misaligned_buffer ? 1 : clp_min(elements, MAX_VECTOR);
}

int64_t clp_gpu_vector(const clp_problem *problem, clp_lane_axis along, bool full_size,
                       int64_t most) {
    int64_t vector = clp_gpu_widest_vector(problem);
    while (vector > 1 &&
           (most % vector ||
            !clp_is_aligned(problem, along, full_size || along == CLP_ALONG_C ? vector : 1,
                            !full_size || along == CLP_ALONG_C ? vector : 1)))
        vector /= 2;
    return vector;
}

static void make_channels_rows(clp_steps *steps) {
    steps->h = steps->c;
    steps->c = 0;
}

clp_problem clp_gpu_stack_rows(const clp_problem *problem, clp_lane_axis along) {
    clp_problem stacked = *problem;
    clp_pool_arguments *a = &stacked.arguments;
    if (along != CLP_ALONG_W || !clp_is_unit_axis(&a->h) || !problem->small_offsets)
        return stacked;
    a->h.input = a->h.output = a->h.counted_end = a->channels;
    a->channels = 1;
    make_channels_rows(&a->coding.steps);
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        make_channels_rows(&a->views[slot].steps);
    return stacked;
}

int64_t clp_gpu_fill(const clpool_device *device) {
    return (int64_t)device->compute_units * ITEMS_PER_UNIT;
}

int64_t clp_gpu_group(const clp_problem *problem, const clpool_device *device, int64_t usual) {
    int64_t group = clp_min(clp_knob_or(&problem->knobs, CLP_KNOB_GROUP, usual), usual);
    while (group > device->max_work_group_size)
        group /= 2;
    return group;
}

int64_t clp_gpu_local_bytes(const clpool_device *device) {
    return clp_min(device->local_memory_bytes, MAX_LOCAL_BYTES) - RESERVED_LOCAL_BYTES;
}

void clp_start_gpu_plan(clp_plan *plan, const clp_problem *problem, const clpool_device *device,
                        clp_gpu_shape shape) {
    clp_problem sized = *problem;
    sized.knobs.set[CLP_KNOB_GROUP] = true;
    sized.knobs.values[CLP_KNOB_GROUP] = (int32_t)shape.group;
    clp_start_plan(plan, &sized, device, shape.source, shape.along, 1, false);
    clp_define_conventions(plan, problem);
    clp_define_nan_rule(plan, problem);
    clp_define(plan, "IN_VECTOR", shape.in_vector);
    clp_define(plan, "OUT_VECTOR", shape.out_vector);
}

void clp_define_gpu_window(clp_plan *plan) {
    clp_define_window(plan, CLP_ALONG_W, 1);
}

/* The rounded-up reciprocal of Granlund and Montgomery, exact for dividends under 2^31. */
clp_word clp_gpu_divisor(const clp_problem *problem, int64_t number) {
    if (!problem->small_offsets)
        return number;
    uint64_t reciprocal = (uint64_t)clp_ceil_div(clp_power_of_two_from(number) << 31, number);
    return (clp_word)(reciprocal << 32 | (uint64_t)number);
}

int64_t clp_set_gpu_grid(clp_plan *plan, const clp_problem *problem, clp_grid grid, int64_t inner,
                         int64_t per_group) {
    const int64_t counts[] = {grid.c / inner, grid.d, grid.h, grid.w, inner};
    int64_t blocks = plan->problem->arguments.batch;
    for (size_t i = 0; i < CLP_COUNT(counts); i++) {
        plan->problem->arguments.grid[i] = clp_gpu_divisor(problem, counts[i]);
        blocks *= counts[i];
    }
    int64_t groups = clp_ceil_div(blocks, per_group);
    plan->kernels->work_items = groups * plan->kernels->group_size;
    return groups;
}
