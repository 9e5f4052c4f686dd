/* Ways to go from the full-size side to the pooled one. */

#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/recipe.h"

/* Taller strips share more rows, but give a CPU more streams of memory to follow. */
static int64_t strip_height(const clp_pool_axis *h, clp_lane_axis along) {
    if (clp_is_unit_axis(h))
        return 1;
    return clp_extent(h) > h->stride && (along == CLP_ALONG_W || h->stride == 1) ? 4 : 2;
}

static void prepare_strips(const clp_problem *problem, const clpool_device *device,
                           clp_recipe *recipe, clp_lane_axis along, int lanes, bool serial) {
    int64_t strip = strip_height(&problem->arguments.h, along);
    clp_start_recipe(recipe, problem, device, &clp_kernel_reduce_strips, along, lanes, serial);
    clp_define_conventions(recipe, problem);
    clp_define_window(recipe, along, strip);
    clp_grid grid = clp_cell_grid(problem, false, along, lanes);
    grid.h = clp_ceil_div(grid.h, strip);
    clp_allow_streaming(recipe, problem, device, along, 2 * strip); /* loads need lines too */
    clp_walk_grid(recipe, device, grid, along == CLP_ALONG_C);
}

static void prepare_channels(const clp_problem *problem, const clpool_device *device,
                             clp_recipe *recipe, int lanes, bool serial) {
    if (!clp_unrolling_obstacle(problem)) {
        prepare_strips(problem, device, recipe, CLP_ALONG_C, lanes, serial);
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
    prepare_channels(problem, device, recipe, CLP_CPU_LANES, true);
}

static void prepare_gpu_channels(const clp_problem *problem, const clpool_device *device,
                                 clp_recipe *recipe) {
    prepare_channels(problem, device, recipe, CLP_GPU_LANES, false);
}

static void prepare_cpu_rows(const clp_problem *problem, const clpool_device *device,
                             clp_recipe *recipe) {
    prepare_strips(problem, device, recipe, CLP_ALONG_W, CLP_CPU_LANES, true);
}

static void prepare_gpu_rows(const clp_problem *problem, const clpool_device *device,
                             clp_recipe *recipe) {
    int lanes = CLP_GPU_LANES;
    while (lanes > 1 && !clp_is_aligned(problem, CLP_ALONG_W, lanes, lanes))
        lanes /= 2;
    prepare_strips(problem, device, recipe, CLP_ALONG_W, lanes, false);
}

/* Joining parts of a window needs to know which of two cells comes first. */
static const char *joining_obstacle(const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    const clp_steps *s = &a->coding.steps;
    bool row_major = (a->h.input == 1 || s->h >= s->w * a->w.input) &&
                     (a->d.input == 1 || s->d >= s->h * a->h.input);
    return a->coding.window_local || row_major ? NULL : "indices are column-major";
}

static const char *spans_obstacle(const clp_problem *problem) {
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

/* Where windows overlap much, neighbouring outputs already read neighbouring cells. */
static const char *gpu_spans_drawback(const clp_problem *problem) {
    const clp_pool_axis *w = &problem->arguments.w;
    return w->input < 5 * w->output ? "windows start close together" : NULL;
}

static void prepare_gpu_spans(const clp_problem *problem, const clpool_device *device,
                              clp_recipe *recipe) {
    const clp_pool_arguments *a = &problem->arguments;
    clp_start_recipe(recipe, problem, device, &clp_kernel_reduce_teams, CLP_ALONG_W, 1, false);
    int64_t cells = a->h.size * a->w.size, group = (int64_t)recipe->group_size;
    int64_t team = clp_min(cells < 128 ? 8 : cells < 4096 ? 32 : group, group);
    clp_define_conventions(recipe, problem);
    clp_define_tiling(recipe, problem);
    clp_define(recipe, "TEAM", team);
    clp_walk_grid(recipe, device, clp_cell_grid(problem, false, CLP_NO_LANES, 1), false);
    recipe->work_items = (size_t)clp_round_up(clp_pooled_elements(a) * team, group);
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

const clp_variant *const clp_reduce_variants[] = {
    &clp_cpu_separable,
    &(const clp_variant){"cpu_channels", CLP_FOR_CPU, clp_channels_obstacle, NULL,
                         prepare_cpu_channels},
    &(const clp_variant){"cpu_rows", CLP_FOR_CPU, clp_unrolled_rows_obstacle, NULL,
                         prepare_cpu_rows},
    &(const clp_variant){"cpu_spans", CLP_FOR_CPU, spans_obstacle, cpu_spans_drawback,
                         prepare_cpu_spans},
    &(const clp_variant){"gpu_channels", CLP_FOR_GPU, clp_aligned_channels_obstacle, NULL,
                         prepare_gpu_channels},
    &(const clp_variant){"gpu_rows", CLP_FOR_GPU, clp_unrolled_rows_obstacle, NULL,
                         prepare_gpu_rows},
    &(const clp_variant){"gpu_spans", CLP_FOR_GPU, spans_obstacle, gpu_spans_drawback,
                         prepare_gpu_spans},
    &(const clp_variant){"general", CLP_FOR_ANY, NULL, NULL, prepare_general},
    NULL,
};

const clp_variant *const clp_gather_variants[] = {
    &(const clp_variant){"cpu_channels", CLP_FOR_CPU, picking_channels_obstacle, NULL,
                         prepare_cpu_channels},
    &(const clp_variant){"cpu_rows", CLP_FOR_CPU, picking_rows_obstacle, NULL, prepare_cpu_rows},
    &clp_cpu_gather,
    &clp_general_gather,
    NULL,
};
