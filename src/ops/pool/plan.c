#include "ops/pool/plan.h"

#include <string.h>

#include "core/arithmetic.h"
#include "core/tensor.h"
#include "kernel_sources.h"

enum {
    GROUP_SIZE = 256,
    RUNS_PER_CORE = 16, /* enough to even out cores that are busy with something else */
    MAX_OPEN_LINES = 4,
    BANDS_PER_CORE = 4,
    SHORTEST_BAND = 1 << 15, /* cells that are worth a second launch */
    MAX_UNROLLED_TAPS = 49,
    MAX_UNROLLED_EXTENT = 16,
    MAX_UNROLLED_STRIDE = 4,
    LARGE_TENSOR = 1 << 20,
};

static int64_t length_along(const clp_problem *problem, int slot, clp_lane_axis along) {
    const clp_pool_arguments *a = &problem->arguments;
    if (along == CLP_ALONG_C)
        return a->channels;
    return clp_is_full_size(problem->reduction, slot) ? a->w.input : a->w.output;
}

static const char *lanes_unsupported(const clp_problem *problem, clp_lane_axis along) {
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        const clp_view *view = &problem->arguments.views[slot];
        int64_t stride = along == CLP_ALONG_C ? view->steps.c : view->steps.w;
        if (view->end && stride != 1 && length_along(problem, slot, along) > 1)
            return along == CLP_ALONG_C ? "channels are not adjacent" : "rows are not contiguous";
    }
    return problem->small_coordinates ? NULL : "positions pass 2^30";
}

const char *clp_rows_unsupported(const clp_problem *problem) {
    return lanes_unsupported(problem, CLP_ALONG_W);
}

const char *clp_channels_unsupported(const clp_problem *problem) {
    return problem->arguments.channels > 1 ? lanes_unsupported(problem, CLP_ALONG_C)
                                           : "there is one channel";
}

clp_lane_axis clp_lane_axis_of(const clp_problem *problem) {
    return clp_channels_unsupported(problem) ? CLP_ALONG_W : CLP_ALONG_C;
}

const char *clp_axis_unsupported(const clp_problem *problem) {
    return clp_lane_axis_of(problem) == CLP_ALONG_W ? clp_rows_unsupported(problem) : NULL;
}

const char *clp_window_local_unsupported(const clp_problem *problem) {
    return problem->arguments.coding.window_local ? NULL : "indices may point anywhere";
}

const char *clp_stray_index_unsupported(const clp_problem *problem) {
    return problem->unpools || problem->reduction == REDUCE_PICK
               ? clp_window_local_unsupported(problem)
               : NULL;
}

const char *clp_unrolling_unsupported(const clp_problem *problem) {
    const clp_pool_axis *h = &problem->arguments.h, *w = &problem->arguments.w;
    if (!h->stride || !w->stride)
        return "windows are unevenly spaced";
    if (h->size * w->size > MAX_UNROLLED_TAPS ||
        clp_max(clp_extent(h), clp_extent(w)) > MAX_UNROLLED_EXTENT)
        return "the window is large";
    return clp_max(h->stride, w->stride) > MAX_UNROLLED_STRIDE ? "the stride is over 4" : NULL;
}

const char *clp_unrolling_not_preferred(const clp_problem *problem) {
    return problem->is_adaptive && clp_full_elements(&problem->arguments) < LARGE_TENSOR
               ? "the window follows the size of a small tensor"
               : NULL;
}

static bool slot_is_aligned(const clp_problem *problem, int slot, clp_lane_axis along,
                            int64_t elements) {
    const clp_steps *s = &problem->arguments.views[slot].steps;
    int64_t bits = s->offset | s->n | s->d | s->h | (along == CLP_ALONG_C ? s->w : s->c) |
                   length_along(problem, slot, along);
    return (bits & (elements - 1)) == 0;
}

bool clp_is_aligned(const clp_problem *problem, clp_lane_axis along, int64_t full_size,
                    int64_t pooled) {
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (problem->arguments.views[slot].end &&
            !slot_is_aligned(problem, slot, along,
                             clp_is_full_size(problem->reduction, slot) ? full_size : pooled))
            return false;
    return true;
}

bool clp_has_channels_inner(const clp_problem *problem, int slot) {
    const clp_steps *s = &problem->arguments.views[slot].steps;
    int64_t spatial = s->w ? s->w : s->h ? s->h : s->d;
    return s->c != 0 && (spatial == 0 || clp_abs(s->c) < clp_abs(spatial));
}

void clp_use_scratch(clp_plan *plan, int64_t floats) {
    plan->buffers[SLOT_GGX] = CLP_SCRATCH_BUFFER;
    plan->scratch.bytes = floats * (int64_t)sizeof(float);
}

void clp_add_second_level(clp_plan *plan, int64_t work_items) {
    clp_kernel *second = clp_add_kernel(plan, NULL);
    *second = *plan->kernels;
    second->work_items = work_items;
    second->aside = "second level";
}

static int64_t covering_windows(const clp_pool_axis *axis) {
    return clp_min(clp_ceil_div(clp_extent(axis), clp_max(axis->stride, 1)), axis->output);
}

int64_t clp_covering_windows(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    return covering_windows(&a->d) * covering_windows(&a->h) * covering_windows(&a->w);
}

int64_t clp_value_bytes(const clp_problem *problem) {
    bool integer_sum = !clp_is_float(problem->dtype) && problem->reduction == REDUCE_SUM;
    bool is_wide = clpool_dtype_size(problem->dtype) == 8 || problem->dtype == CLPOOL_UINT32;
    return integer_sum || is_wide ? 8 : 4;
}

static bool sums_need_64_bits(const clp_problem *problem, int lanes) {
    const clp_pool_arguments *a = &problem->arguments;
    if (problem->reduction != REDUCE_SUM || clp_is_float(problem->dtype))
        return false;
    if (a->unrounded)
        return problem->output_type == CLPOOL_INT64;
    int64_t bits = 8 * (int64_t)clpool_dtype_size(problem->dtype);
    return lanes == 1 || bits >= 32 || a->d.size * a->h.size * a->w.size > INT32_MAX >> bits ||
           a->divisor < -INT32_MAX || a->divisor > INT32_MAX;
}

bool clp_vectors_overlap(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    return a->channels > CLP_CPU_LANES && a->channels % CLP_CPU_LANES && !a->accumulate;
}

void clp_start_plan(clp_plan *plan, const clp_problem *problem, const clpool_device *device,
                    const clp_kernel_source *source, clp_lane_axis along, int lanes, bool serial) {
    *plan->problem = *problem;
    serial |= device->max_work_group_size == 1;
    clp_add_kernel(plan, source)->group_size =
        serial ? 1
               : clp_fit_group(device, clp_knob_or(&problem->knobs, CLP_KNOB_GROUP, GROUP_SIZE));
    clp_define(plan, "REDUCTION", problem->reduction);
    clp_define(plan, "DTYPE", problem->dtype);
    clp_define(plan, "LANES", lanes);
    clp_define(plan, "ALONG_W", along == CLP_ALONG_W);
    clp_define(plan, "ALONG_C", along == CLP_ALONG_C);
    bool always_ragged = along == CLP_ALONG_W || source == &clp_kernel_slide_separably ||
                         source == &clp_kernel_slide_flat || source == &clp_kernel_scatter_sliding;
    bool backs_up =
        clp_vectors_overlap(problem) &&
        (source == &clp_kernel_reduce_small_window || source == &clp_kernel_backward_small_window ||
         source == &clp_kernel_reduce_any_window || source == &clp_kernel_backward_any_window);
    clp_define(plan, "RAGGED",
               lanes == CLP_CPU_LANES &&
                   (always_ragged || (problem->arguments.channels % lanes && !backs_up)));
    plan->path = along == CLP_ALONG_C && backs_up;
    clp_define(plan, "WIDE_VALUES", sums_need_64_bits(problem, lanes));
    clp_define(plan, "WIDE_OFFSETS", serial || !problem->small_offsets);
    clp_define(plan, "ON_CPU", clp_suits_cpu_kernels(device));
    clp_define(plan, "SERIAL", serial);
    clp_define(plan, "GROUP_SIZE", plan->kernels->group_size);
    if (problem->quantized)
        clp_define(plan, "QUANTIZED", 1);
    if (clp_is_lp(problem->reduction))
        clp_define(plan, "POWER", problem->power_class);
}

void clp_define_conventions(clp_plan *plan, const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    clp_define(plan, "INDEX_TYPE", a->coding.type);
    clp_define(plan, "WINDOW_LOCAL", a->coding.window_local);

    if (clp_is_unit_axis(&a->d))
        clp_define(plan, "TWO_D", 1);
}

void clp_define_nan_rule(clp_plan *plan, const clp_problem *problem) {
    if (problem->reduction == REDUCE_MAX && clp_is_float(problem->dtype))
        clp_define(plan, "NAN_RULE", problem->arguments.nan_rule);
}

static bool is_tiled(const clp_pool_axis *axis) {
    return axis->size == axis->stride && axis->dilation == 1 && axis->pad == 0 &&
           axis->output * axis->size == axis->input;
}

bool clp_windows_tile(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    return is_tiled(&a->d) && is_tiled(&a->h) && is_tiled(&a->w);
}

bool clp_windows_are_narrow_and_uneven(const clp_problem *problem) {
    const clp_pool_axis *w = &problem->arguments.w;
    bool codes_fit = (double)w->input * (double)problem->arguments.coding.steps.w < 1 << 30;
    return !w->stride && w->size <= CLP_CPU_LANES / 2 && w->input * w->output < 1 << 19 &&
           codes_fit;
}

void clp_define_tiling(clp_plan *plan, const clp_problem *problem) {
    if (clp_windows_tile(problem))
        clp_define(plan, "TILED", 1);
}

bool clp_should_stream(const clp_problem *problem, const clpool_device *device) {
    const clp_pool_arguments *a = &problem->arguments;
    int64_t cached = device->cache_bytes / (int64_t)clpool_dtype_size(problem->dtype);
    bool large = cached && clp_full_elements(a) + clp_pooled_elements(a) > cached;
    return clp_suits_cpu_kernels(device) && a->views[SLOT_OUT].end && !a->accumulate &&
           clp_knob_or(&problem->knobs, CLP_KNOB_STREAMING, large);
}

void clp_allow_streaming(clp_plan *plan, const clp_problem *problem, const clpool_device *device,
                         clp_lane_axis along, int64_t places) {
    clp_pool_arguments *a = &plan->problem->arguments;
    int64_t size = (int64_t)clpool_dtype_size(problem->dtype);
    int64_t piece = STREAM_PIECE_OF(problem->reduction, size);
    if (!clp_should_stream(problem, device) ||
        (along == CLP_ALONG_C && clp_vectors_overlap(problem)))
        return;
    if (slot_is_aligned(problem, SLOT_OUT, along, CLP_CPU_LANES))
        a->streaming = (short)(CLP_CPU_LANES * size);
    else if (slot_is_aligned(problem, SLOT_OUT, along, piece / size))
        a->streaming = (short)piece;
    /* A core holds only a few half-written lines, and flushing more early is several times slower.
     */
    if (a->streaming < CLP_LINE_BYTES && places > MAX_OPEN_LINES)
        a->streaming = 0;
}

void clp_define_window(clp_plan *plan, clp_lane_axis along, int64_t strip) {
    const clp_pool_axis *h = &plan->problem->arguments.h, *w = &plan->problem->arguments.w;
    clp_define(plan, "SIZE_H", h->size);
    clp_define(plan, "SIZE_W", w->size);
    clp_define(plan, "STRIDE_H", h->stride);
    clp_define(plan, "STRIDE_W", w->stride);
    clp_define(plan, "DILATION_H", h->dilation);
    clp_define(plan, "DILATION_W", w->dilation);
    clp_define(plan, "STRIP", strip);
    if (along == CLP_ALONG_W)
        clp_define(plan, "PAD_W", w->pad);
}

clp_grid clp_cell_grid(const clp_problem *problem, bool full_size, clp_lane_axis along, int lanes) {
    const clp_pool_arguments *a = &problem->arguments;
    clp_grid grid = full_size ? (clp_grid){a->channels, a->d.input, a->h.input, a->w.input}
                              : (clp_grid){a->channels, a->d.output, a->h.output, a->w.output};
    int64_t *cut = along == CLP_ALONG_C ? &grid.c : &grid.w;
    *cut = clp_ceil_div(*cut, lanes);
    return grid;
}

void clp_walk_grid(clp_plan *plan, const clpool_device *device, clp_grid grid,
                   bool channels_inner) {
    clp_pool_arguments *a = &plan->problem->arguments;
    const int64_t first[] = {a->batch, grid.c, grid.d, grid.h, grid.w};
    const int64_t last[] = {a->batch, grid.d, grid.h, grid.w, grid.c};
    memcpy(a->grid, channels_inner ? last : first, sizeof a->grid);
    a->channels_inner = channels_inner;
    int64_t blocks = a->batch * grid.c * grid.d * grid.h * grid.w;
    int64_t runs = clp_knob_or(&plan->problem->knobs, CLP_KNOB_RUNS, RUNS_PER_CORE);
    a->share =
        plan->kernels->group_size == 1 ? clp_ceil_div(blocks, runs * device->compute_units) : 1;

    plan->kernels->work_items =
        clp_round_up(clp_ceil_div(blocks, a->share), plan->kernels->group_size);
}

void clp_plan_cells(clp_plan *plan, const clp_problem *problem, const clpool_device *device,
                    const clp_kernel_source *source, clp_lane_axis along, int lanes, bool serial) {
    clp_start_plan(plan, problem, device, source, along, lanes, serial);
    int slot = problem->arguments.views[SLOT_OUT].end ? SLOT_OUT : SLOT_INDICES;
    clp_walk_grid(
        plan, device,
        clp_cell_grid(problem, clp_is_full_size(problem->reduction, SLOT_OUT), along, lanes),
        along == CLP_NO_LANES ? clp_has_channels_inner(problem, slot) : along == CLP_ALONG_C);
}

/* Planes that are too few to keep the cores busy are cut up, if each is one long row. The scratch
 * that joins the parts is free only in operations of one step: the others read x, or keep indices
 * there and have no output. */
static int64_t bands_in_plane(const clp_problem *problem, const clpool_device *device) {
    const clp_pool_arguments *a = &problem->arguments;
    if (a->d.input * a->h.input > 1 || a->views[SLOT_X].end || !a->views[SLOT_OUT].end ||
        device->compute_units == 1)
        return 1;
    int64_t wanted =
        clp_ceil_div(BANDS_PER_CORE * (int64_t)device->compute_units, a->batch * a->channels);
    return clp_max(clp_min(wanted, a->w.input / SHORTEST_BAND), 1);
}

void clp_walk_windows(clp_plan *plan, const clp_problem *problem, const clpool_device *device,
                      int64_t global_planes) {
    clp_pool_arguments *a = &plan->problem->arguments;
    bool global = clp_windows_tile(problem) && a->d.output * a->h.output * a->w.output == 1;
    clp_grid grid = clp_cell_grid(problem, false, CLP_NO_LANES, 1);
    clp_define_conventions(plan, problem);
    clp_define_tiling(plan, problem);
    if (global) {
        clp_define(plan, "GLOBAL", 1);
        a->tile_width =
            clp_round_up(clp_ceil_div(a->w.input, bands_in_plane(problem, device)), CLP_CPU_LANES);
        grid.w = a->bands = clp_ceil_div(a->w.input, a->tile_width);
        a->tile_channels = a->bands > 1 ? 1 : global_planes;
        grid.c = clp_ceil_div(grid.c, a->tile_channels);
    }
    clp_walk_grid(plan, device, grid, global);
}
