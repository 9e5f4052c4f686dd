/* GPU variants for large windows that overlap, which work along one axis at a time. */
#include "ops/pool/gpu_plan.h"
#include "ops/pool/variants.h"

enum {
    MAX_SIZE = 32, /* a work-item keeps a window's height in registers */
    MAX_STRIDE = 8,
    RUN = 8,
    /* Windows to a cell, up to which the other kernels do less work. */
    BLOCK_OVERLAP = 25,
    SPAN_OVERLAP = 4
};

static bool slides(const clp_pool_axis *axis) {
    return axis->stride && axis->stride <= MAX_STRIDE && axis->dilation == 1 &&
           clp_max(axis->size, axis->pad) <= MAX_SIZE;
}

static const char *unsupported(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    if (!clp_is_unit_axis(&a->d) || !slides(&a->h) || !slides(&a->w))
        return "windows are 3-D, dilated, uneven, over 32 long or over 8 apart";
    return clp_axis_unsupported(problem);
}

static const char *not_preferred(const clp_problem *problem) {
    const clp_pool_axis *h = &problem->arguments.h, *w = &problem->arguments.w;
    int64_t most = clp_gpu_block_unsupported(problem) ? SPAN_OVERLAP : BLOCK_OVERLAP;
    return h->size * w->size <= most * h->stride * w->stride ? "windows overlap little" : NULL;
}

/* A backward pass's runs start on the windows' grid. A reduction's read about as much at any
 * stride. */
static int64_t run_length(const clp_problem *problem) {
    int64_t stride = problem->arguments.w.stride;
    if (clp_is_backward(problem))
        return RUN / stride * stride;
    return stride <= 2 ? RUN : stride <= 4 ? RUN / 2 : RUN / 4;
}

/* Every band reads a window's height more than it makes, so there are no more than are needed. */
static int64_t band_height(const clpool_device *device, int64_t items, int64_t rows, int64_t halo) {
    int64_t bands = clp_min(clp_ceil_div(2 * clp_gpu_fill(device), items), rows / (3 * halo + 1));
    return clp_ceil_div(rows, clp_max(bands, 1));
}

static void plan_slide(const clp_problem *given, const clpool_device *device, clp_plan *plan) {
    clp_lane_axis along = clp_lane_axis_of(given);
    clp_problem problem = clp_gpu_stack_rows(given, along);
    const clp_pool_axis *h = &problem.arguments.h, *w = &problem.arguments.w;
    bool is_backward = clp_is_backward(&problem),
         codes = problem.arguments.coding.type != TYPE_NONE;
    int64_t run = run_length(&problem), vector = 1, gap = 0;
    if (along == CLP_ALONG_W) {
        vector = clp_gpu_vector(&problem, along, !is_backward,
                                is_backward ? run / w->stride : run * w->stride);
        gap = 32 / run; /* so that a run's columns are in different banks */
    }
    int64_t staged = clp_is_unit_axis(h) ? 1 : clp_round_up(run, h->size);
    int64_t group = clp_gpu_group(&problem, device, CLP_GPU_GROUP);
    run = clp_min(run, group);
    int64_t slots = group / clp_power_of_two_from(run);
    while (staged * run * (slots + gap) * (clp_value_bytes(&problem) + codes) >
           clp_gpu_local_bytes(device))
        gap = (slots /= 2) < 16 ? 0 : gap;
    clp_start_gpu_plan(plan, &problem, device,
                       (clp_gpu_shape){&clp_kernel_gpu_slide, along, slots * run, vector, 1});
    clp_define_gpu_window(plan);
    clp_define(plan, "RUN", run);
    clp_define(plan, "PITCH", slots + gap);
    clp_define(plan, "STAGED_ROWS", staged);

    clp_grid grid = {problem.arguments.channels, 1, 1,
                     clp_ceil_div(is_backward ? w->input : w->output, run)};
    clp_set_gpu_grid(plan, &problem, grid, along == CLP_ALONG_C ? grid.c : 1, slots);
    int64_t rows = is_backward ? h->input : h->output;
    int64_t height = band_height(device, plan->kernels->work_items, rows,
                                 clp_max(h->size, run) / (is_backward ? 1 : h->stride));
    int64_t bands = clp_ceil_div(rows, height);
    plan->problem->arguments.tile_height = height;
    plan->problem->arguments.bands = clp_gpu_divisor(&problem, bands);
    plan->kernels->work_items *= bands;
}

static const char *scatter_unsupported(const clp_problem *problem) {
    const char *found = unsupported(problem);
    return found ? found : clp_gpu_order_unsupported(problem);
}

/* The size of equal parts that are no larger than `most`. */
static int64_t evenly(int64_t total, int64_t most) {
    return clp_ceil_div(total, clp_ceil_div(total, clp_max(most, 1)));
}

/* A tile has a column of windows for each work-item, in as many channels as leave it two windows
 * wide, or in planes enough if they are narrow. It is as tall as local memory then allows. */
static void plan_scatter(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_lane_axis along = clp_lane_axis_of(problem);
    int64_t group = clp_gpu_group(problem, device, CLP_GPU_GROUP / (along == CLP_ALONG_W ? 2 : 1));
    int64_t cells = clp_gpu_local_bytes(device) / (clp_value_bytes(problem) + 1);
    clp_start_gpu_plan(plan, problem, device,
                       (clp_gpu_shape){&clp_kernel_gpu_scatter_columns, along, group, 1, 1});
    clp_define_window(plan, CLP_NO_LANES, 1);
    clp_define(plan, "SHEET_CELLS", cells);

    clp_pool_arguments *a = &plan->problem->arguments;
    const clp_pool_axis *w = &a->w;
    int64_t halo = (w->size - 1) / w->stride + 1;
    int64_t columns = clp_max(along == CLP_ALONG_W ? group : group / a->channels, 3 * halo);
    a->tile_width =
        evenly(w->input, columns >= w->output ? w->input : (columns - halo + 1) * w->stride);
    columns = clp_min((a->tile_width + w->size - 2) / w->stride + 1, w->output);
    a->share = (columns - 1) * w->stride + w->size;
    int64_t least_rows = clp_min(a->h.input, clp_max(2 * a->h.size, 16));
    int64_t passes = clp_max(16 / a->h.input, 1); /* of work-items, where planes are low */
    a->tile_channels =
        evenly(a->channels, clp_min(passes * group / columns, (cells / least_rows - 1) / a->share));
    a->tile_height = evenly(a->h.input, cells / (a->share * a->tile_channels + 1));
    clp_grid grid = {clp_ceil_div(a->channels, a->tile_channels), 1,
                     clp_ceil_div(a->h.input, a->tile_height),
                     clp_ceil_div(w->input, a->tile_width)};
    clp_set_gpu_grid(plan, problem, grid, along == CLP_ALONG_C ? grid.c : 1, 1);
}

const clp_variant clp_gpu_separable = {"gpu_separable", CLP_FOR_GPU, unsupported, not_preferred,
                                       plan_slide};
const clp_variant clp_gpu_separable_scatter = {"gpu_separable", CLP_FOR_GPU, scatter_unsupported,
                                               not_preferred, plan_scatter};
