/* Ways to go from the pooled side to the full-size one, in which each cell gathers. */

#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/recipe.h"
#include "ops/variant_lists.h"

/* Tiles lie on the windows' grid, which padding shifts against the cells. */
static int64_t tiles_along(const clp_pool_axis *axis, int64_t strides_per_tile) {
    return clp_ceil_div(axis->input + axis->pad % axis->stride, axis->stride * strides_per_tile);
}

void clp_prepare_tiles(const clp_problem *problem, const clpool_device *device, clp_recipe *recipe,
                       clp_lane_axis along, int lanes, bool serial) {
    const clp_pool_arguments *a = &problem->arguments;
    /* Sizes that keep a tile in registers, and its stores of narrow types fit for streaming. */
    int64_t cells = along == CLP_ALONG_C && clpool_dtype_size(problem->dtype) < 4 ? 4 : 8;
    int64_t strip =
        clp_is_unit_axis(&a->h) ? 1 : clp_max(clp_min(cells / (a->h.stride * a->w.stride), 4), 1);
    strip = clp_knob_or(&problem->knobs, CLP_KNOB_STRIP, strip);
    clp_start_recipe(recipe, problem, device, &clp_kernel_spread_tiles, along, lanes, serial);
    clp_define_conventions(recipe, problem);
    clp_define_window(recipe, along, strip);
    clp_allow_streaming(recipe, problem, device, along,
                        strip * a->h.stride * (along == CLP_ALONG_C ? a->w.stride : 1));
    clp_grid grid = clp_cell_grid(problem, true, along, lanes);
    grid.h = tiles_along(&a->h, strip);
    grid.w = along == CLP_ALONG_W ? clp_ceil_div(grid.w, a->w.stride) : tiles_along(&a->w, 1);
    clp_walk_grid(recipe, device, grid, along == CLP_ALONG_C);
}

void clp_prepare_spreading_channels(const clp_problem *problem, const clpool_device *device,
                                    clp_recipe *recipe, int lanes, bool serial) {
    if (!clp_unrolling_obstacle(problem)) {
        clp_prepare_tiles(problem, device, recipe, CLP_ALONG_C, lanes, serial);
        return;
    }
    clp_prepare_cells(recipe, problem, device, &clp_kernel_spread_cells, CLP_ALONG_C, lanes,
                      serial);
    clp_define_conventions(recipe, problem);
    clp_define_tiling(recipe, problem);
    clp_allow_streaming(recipe, problem, device, CLP_ALONG_C, 1);
}

static void prepare_cpu_channels(const clp_problem *problem, const clpool_device *device,
                                 clp_recipe *recipe) {
    clp_prepare_spreading_channels(problem, device, recipe, CLP_CPU_LANES, true);
}

static void prepare_cpu_rows(const clp_problem *problem, const clpool_device *device,
                             clp_recipe *recipe) {
    clp_prepare_tiles(problem, device, recipe, CLP_ALONG_W, CLP_CPU_LANES, true);
}

static const char *spans_obstacle(const clp_problem *problem) {
    return problem->arguments.w.dilation > 1 ? "rows are dilated" : clp_rows_obstacle(problem);
}

static void prepare_cpu_spans(const clp_problem *problem, const clpool_device *device,
                              clp_recipe *recipe) {
    if (clp_windows_tile(problem)) {
        clp_start_recipe(recipe, problem, device, &clp_kernel_spread_spans, CLP_ALONG_W,
                         CLP_CPU_LANES, true);
        clp_walk_windows(recipe, problem, device);
        return;
    }
    const clp_kernel_source *source = clp_windows_are_narrow_and_uneven(problem)
                                          ? &clp_kernel_spread_uneven
                                          : &clp_kernel_spread_cells;
    clp_prepare_cells(recipe, problem, device, source, CLP_ALONG_W, CLP_CPU_LANES, true);
    clp_define_conventions(recipe, problem);
}

static void prepare_general(const clp_problem *problem, const clpool_device *device,
                            clp_recipe *recipe) {
    clp_prepare_cells(recipe, problem, device, &clp_kernel_spread_cells, CLP_NO_LANES, 1,
                      device->kind == CLPOOL_DEVICE_CPU);
}

/* By indices, a scatter does one step per window and a gather one per tap. */
static const char *scatter_is_faster(const clp_problem *problem) {
    bool by_index = problem->fold == SPREAD_ADD || problem->fold == SPREAD_ASSIGN;
    return by_index && clp_unrolling_obstacle(problem) && !clp_windows_tile(problem) &&
                   !clp_cpu_scatter.obstacle(problem)
               ? "scattering is faster"
               : NULL;
}

/* A cell can gather only if no index outside its own windows can name it. */
static const char *local_channels_obstacle(const clp_problem *problem) {
    const char *obstacle = clp_window_local_obstacle(problem);
    return obstacle ? obstacle : clp_channels_obstacle(problem);
}

static const char *local_rows_obstacle(const clp_problem *problem) {
    const char *obstacle = clp_window_local_obstacle(problem);
    return obstacle ? obstacle : clp_unrolled_rows_obstacle(problem);
}

const clp_variant clp_cpu_spread_channels = {"cpu_channels", CLP_FOR_CPU, clp_channels_obstacle,
                                             scatter_is_faster, prepare_cpu_channels};
const clp_variant clp_cpu_spread_rows = {"cpu_rows", CLP_FOR_CPU, clp_unrolled_rows_obstacle, NULL,
                                         prepare_cpu_rows};
const clp_variant clp_cpu_spread_spans = {"cpu_spans", CLP_FOR_CPU, spans_obstacle,
                                          scatter_is_faster, prepare_cpu_spans};
const clp_variant clp_general_spread = {"general", CLP_FOR_ANY, NULL, NULL, prepare_general};
const clp_variant clp_cpu_unpool_channels = {"cpu_channels", CLP_FOR_CPU, local_channels_obstacle,
                                             scatter_is_faster, prepare_cpu_channels};
const clp_variant clp_cpu_unpool_rows = {"cpu_rows", CLP_FOR_CPU, local_rows_obstacle, NULL,
                                         prepare_cpu_rows};
