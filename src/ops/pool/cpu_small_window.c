/* The CPU variants for small windows, which are compiled in: see kernels/pool/cpu/small_window.h.
 */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/pool/variants.h"

enum {
    PATCH_STEPS = 256, /* make the cost of starting a patch small, and of doing one again too */
    MOST_DECODED_TAPS = 16,
    MOST_CELL_LANES = CLP_CPU_LANES / 2
};

/* Cuts a grid of strips, or of tiles, into patches. */
static void walk_small_windows(clp_plan *plan, const clpool_device *device, clp_lane_axis along,
                               clp_grid grid) {
    clp_pool_arguments *a = &plan->problem->arguments;
    int64_t all = a->batch * grid.c * grid.d * grid.h * grid.w;
    int64_t steps = clp_min(PATCH_STEPS, clp_ceil_div(all, (int64_t)4 * device->compute_units));
    steps = clp_max(steps, 2); /* for vectors that overlap */
    a->tile_channels = along == CLP_ALONG_C ? clp_evenly(grid.c, steps) : 1;
    a->tile_width = clp_evenly(grid.w, steps / a->tile_channels);
    a->tile_height = clp_evenly(grid.h, steps / (a->tile_channels * a->tile_width));
    grid.c = clp_ceil_div(grid.c, a->tile_channels);
    grid.h = clp_ceil_div(grid.h, a->tile_height);
    grid.w = clp_ceil_div(grid.w, a->tile_width);
    clp_walk_grid(plan, device, grid, along == CLP_ALONG_C);
}

/* Taller strips share more rows, but give a CPU more streams of memory to follow. */
static int64_t strip_height(const clp_problem *problem, clp_lane_axis along) {
    const clp_pool_axis *h = &problem->arguments.h;
    bool overlaps = clp_extent(h) > h->stride;
    if (overlaps && h->stride == 1)
        return 4;
    if (along == CLP_ALONG_W)
        return clpool_dtype_size(problem->dtype) < 4 ? 4 : 2;
    return overlaps || problem->arguments.channels % CLP_CPU_LANES ? 2 : 1;
}

/* Sizes that keep a tile in registers, and its stores of narrow types fit for streaming. */
static int64_t tile_height(const clp_problem *problem, clp_lane_axis along) {
    const clp_pool_arguments *a = &problem->arguments;
    int64_t cells = along == CLP_ALONG_C && clpool_dtype_size(problem->dtype) < 4 ? 4 : 8;
    return clp_max(clp_min(cells / (a->h.stride * a->w.stride), 4), 1);
}

/* Strides lie on the windows' grid, which padding shifts against the cells. */
static int64_t strides_along(const clp_pool_axis *axis) {
    return clp_ceil_div(axis->input + axis->pad % axis->stride, axis->stride);
}

static void plan_small_window(const clp_problem *problem, const clpool_device *device,
                              clp_plan *plan, clp_lane_axis along, int64_t cell_lanes) {
    const clp_pool_arguments *a = &problem->arguments;
    bool is_backward = clp_is_full_size(problem->reduction, SLOT_OUT);
    clp_start_plan(plan, problem, device,
                   is_backward ? &clp_kernel_backward_small_window
                               : &clp_kernel_reduce_small_window,
                   along, CLP_CPU_LANES, true);
    clp_define_conventions(plan, problem);
    int64_t strip = is_backward ? tile_height(problem, along) : strip_height(problem, along);
    strip = clp_knob_or(&problem->knobs, CLP_KNOB_STRIP, clp_is_unit_axis(&a->h) ? 1 : strip);
    clp_define_window(plan, along, strip);
    clp_define(plan, "CELL_LANES", cell_lanes);

    clp_grid grid = clp_cell_grid(problem, is_backward, along, (int)(CLP_CPU_LANES / cell_lanes));
    grid.c /= cell_lanes;
    int64_t places = 2 * strip; /* loads need lines too */
    if (is_backward) {
        grid.h = strides_along(&a->h);
        grid.w = along == CLP_ALONG_W ? clp_ceil_div(grid.w, a->w.stride) : strides_along(&a->w);
        places = strip * a->h.stride * (along == CLP_ALONG_C ? a->w.stride : 1);
    }
    grid.h = clp_ceil_div(grid.h, strip);
    if (cell_lanes == 1)
        clp_allow_streaming(plan, problem, device, along, places);
    walk_small_windows(plan, device, along, grid);
}

static void plan_rows(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    plan_small_window(problem, device, plan, CLP_ALONG_W, 1);
}

static void plan_channels(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    plan_small_window(problem, device, plan, CLP_ALONG_C, 1);
}

static void plan_pixels(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    plan_small_window(problem, device, plan, CLP_ALONG_W, problem->arguments.channels);
}

static const char *window_unsupported(const clp_problem *problem) {
    const char *reason = clp_stray_index_unsupported(problem);
    return reason ? reason : clp_unrolling_unsupported(problem);
}

/* Windows may reach one vector beyond their strides, on either side. */
static const char *reach_unsupported(const clp_problem *problem, int64_t cell_lanes) {
    const clp_pool_axis *w = &problem->arguments.w;
    if (clp_max(w->pad, clp_extent(w) - w->pad - w->stride) > CLP_CPU_LANES / cell_lanes)
        return "the window or its padding is wide";
    return window_unsupported(problem);
}

static const char *rows_unsupported(const clp_problem *problem) {
    const char *reason = clp_rows_unsupported(problem);
    return reason ? reason : reach_unsupported(problem, 1);
}

static const char *channels_unsupported(const clp_problem *problem) {
    const char *reason = clp_channels_unsupported(problem);
    return reason ? reason : window_unsupported(problem);
}

static const char *pixels_unsupported(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    const char *reason = clp_channels_unsupported(problem);
    if (reason || a->channels > MOST_CELL_LANES)
        return reason ? reason : "there are many channels";
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        int64_t width = clp_is_full_size(problem->reduction, slot) ? a->w.input : a->w.output;
        if (a->views[slot].end && width > 1 && a->views[slot].steps.w != a->channels)
            return "pixels are not adjacent";
    }
    return problem->small_offsets ? reach_unsupported(problem, a->channels) : "offsets pass 2^30";
}

/* A tile decodes an index in the plane again for each of its columns. */
static const char *not_preferred(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    if (clp_unrolling_not_preferred(problem))
        return clp_unrolling_not_preferred(problem);
    return !a->coding.window_local && a->h.size * a->w.size > MOST_DECODED_TAPS
               ? clp_gathering_not_preferred(problem)
               : NULL;
}

const clp_variant clp_cpu_rows = {"cpu_rows", CLP_FOR_CPU, rows_unsupported, not_preferred,
                                  plan_rows};
const clp_variant clp_cpu_channels = {"cpu_channels", CLP_FOR_CPU, channels_unsupported,
                                      not_preferred, plan_channels};
const clp_variant clp_cpu_pixels = {"cpu_pixels", CLP_FOR_CPU, pixels_unsupported,
                                    clp_unrolling_not_preferred, plan_pixels};
