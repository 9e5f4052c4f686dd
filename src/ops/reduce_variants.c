/* Ways to go from the full-size side to the pooled one. */

#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/recipe.h"
#include "ops/variant_lists.h"

/* Taller strips share more rows, but give a CPU more streams of memory to follow. */
static int64_t strip_height(const clp_pool_axis *h, clp_lane_axis along) {
    if (clp_is_unit_axis(h))
        return 1;
    return clp_extent(h) > h->stride && (along == CLP_ALONG_W || h->stride == 1) ? 4 : 2;
}

void clp_prepare_strips(const clp_problem *problem, const clpool_device *device, clp_recipe *recipe,
                        clp_lane_axis along, int lanes, bool serial) {
    int64_t strip =
        clp_knob_or(&problem->knobs, CLP_KNOB_STRIP, strip_height(&problem->arguments.h, along));
    clp_start_recipe(recipe, problem, device, &clp_kernel_reduce_strips, along, lanes, serial);
    clp_define_conventions(recipe, problem);
    clp_define_window(recipe, along, strip);
    clp_grid grid = clp_cell_grid(problem, false, along, lanes);
    grid.h = clp_ceil_div(grid.h, strip);
    clp_allow_streaming(recipe, problem, device, along, 2 * strip); /* loads need lines too */
    clp_walk_grid(recipe, device, grid, along == CLP_ALONG_C);
}

void clp_prepare_reducing_channels(const clp_problem *problem, const clpool_device *device,
                                   clp_recipe *recipe, int lanes, bool serial) {
    if (!clp_unrolling_obstacle(problem)) {
        clp_prepare_strips(problem, device, recipe, CLP_ALONG_C, lanes, serial);
        return;
    }
    clp_prepare_cells(recipe, problem, device, &clp_kernel_reduce_cells, CLP_ALONG_C, lanes,
                      serial);
    clp_define_conventions(recipe, problem);
    clp_define_nan_rule(recipe, problem);
    clp_define_tiling(recipe, problem);
}

static void prepare_cpu_channels(const clp_problem *problem, const clpool_device *device,
                                 clp_recipe *recipe) {
    clp_prepare_reducing_channels(problem, device, recipe, CLP_CPU_LANES, true);
}

static void prepare_cpu_rows(const clp_problem *problem, const clpool_device *device,
                             clp_recipe *recipe) {
    clp_prepare_strips(problem, device, recipe, CLP_ALONG_W, CLP_CPU_LANES, true);
}

/* Joining parts of a window needs to know which of two cells comes first. */
static const char *joining_obstacle(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    const clp_steps *s = &a->coding.steps;
    bool row_major = (a->h.input == 1 || s->h >= s->w * a->w.input) &&
                     (a->d.input == 1 || s->d >= s->h * a->h.input);
    return a->coding.window_local || row_major ? NULL : "indices are column-major";
}

const char *clp_reducing_spans_obstacle(const clp_problem *problem) {
    const char *obstacle = clp_rows_obstacle(problem);
    if (!obstacle && problem->arguments.w.dilation > 1)
        return "rows are dilated";
    return obstacle ? obstacle : joining_obstacle(problem);
}

static const char *cpu_spans_drawback(const clp_problem *problem) {
    return problem->arguments.w.size < 4 && !clp_windows_are_narrow_and_uneven(problem)
               ? "the window is narrow"
               : NULL;
}

static void prepare_cpu_spans(const clp_problem *problem, const clpool_device *device,
                              clp_recipe *recipe) {
    if (clp_windows_are_narrow_and_uneven(problem)) {
        clp_prepare_cells(recipe, problem, device, &clp_kernel_reduce_uneven, CLP_ALONG_W,
                          CLP_CPU_LANES, true);
        clp_define_conventions(recipe, problem);
    } else {
        clp_start_recipe(recipe, problem, device, &clp_kernel_reduce_spans, CLP_ALONG_W,
                         CLP_CPU_LANES, true);
        clp_walk_windows(recipe, problem, device);
    }
    clp_define_nan_rule(recipe, problem);
}

static void prepare_general(const clp_problem *problem, const clpool_device *device,
                            clp_recipe *recipe) {
    clp_prepare_cells(recipe, problem, device, &clp_kernel_reduce_cells, CLP_NO_LANES, 1,
                      device->kind == CLPOOL_DEVICE_CPU);
}

/* Picking by comparing with every tap finds only cells of the index's own window. */
static const char *picking_obstacle(const clp_problem *problem) {
    const char *obstacle = clp_window_local_obstacle(problem);
    return obstacle ? obstacle : clp_unrolling_obstacle(problem);
}

static const char *picking_rows_obstacle(const clp_problem *problem) {
    const char *obstacle = picking_obstacle(problem);
    return obstacle ? obstacle : clp_unrolled_rows_obstacle(problem);
}

static const char *picking_channels_obstacle(const clp_problem *problem) {
    const char *obstacle = picking_obstacle(problem);
    return obstacle ? obstacle : clp_channels_obstacle(problem);
}

const clp_variant clp_cpu_reduce_channels = {"cpu_channels", CLP_FOR_CPU, clp_channels_obstacle,
                                             NULL, prepare_cpu_channels};
const clp_variant clp_cpu_reduce_rows = {"cpu_rows", CLP_FOR_CPU, clp_unrolled_rows_obstacle, NULL,
                                         prepare_cpu_rows};
const clp_variant clp_cpu_reduce_spans = {"cpu_spans", CLP_FOR_CPU, clp_reducing_spans_obstacle,
                                          cpu_spans_drawback, prepare_cpu_spans};
const clp_variant clp_general_reduce = {"general", CLP_FOR_ANY, NULL, NULL, prepare_general};
const clp_variant clp_cpu_pick_channels = {"cpu_channels", CLP_FOR_CPU, picking_channels_obstacle,
                                           NULL, prepare_cpu_channels};
const clp_variant clp_cpu_pick_rows = {"cpu_rows", CLP_FOR_CPU, picking_rows_obstacle, NULL,
                                       prepare_cpu_rows};
