/* GPU variants that go from the pooled side to the full-size one. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/recipe.h"
#include "ops/variant_lists.h"

static void prepare_gpu_channels(const clp_problem *problem, const clpool_device *device,
                                 clp_recipe *recipe) {
    clp_prepare_spreading_channels(problem, device, recipe, CLP_GPU_LANES, false);
}

/* At stride 2, two lanes make four adjacent cells, which the kernel stores as one vector. */
static void prepare_gpu_rows(const clp_problem *problem, const clpool_device *device,
                             clp_recipe *recipe) {
    int lanes = problem->arguments.w.stride == 2 ? 2 : CLP_GPU_LANES;
    if (!clp_is_aligned(problem, CLP_ALONG_W, CLP_GPU_LANES, lanes))
        lanes = 1;
    clp_prepare_tiles(problem, device, recipe, CLP_ALONG_W, lanes, false);
}

static const char *aligned_spans_obstacle(const clp_problem *problem) {
    const char *obstacle =
        problem->arguments.w.dilation > 1 ? "rows are dilated" : clp_rows_obstacle(problem);
    if (!obstacle && !clp_is_aligned(problem, CLP_ALONG_W, CLP_GPU_LANES, 1))
        return "rows are not aligned in fours";
    return obstacle;
}

static void prepare_gpu_spans(const clp_problem *problem, const clpool_device *device,
                              clp_recipe *recipe) {
    clp_prepare_cells(recipe, problem, device, &clp_kernel_spread_cells, CLP_ALONG_W, CLP_GPU_LANES,
                      false);
    clp_define_conventions(recipe, problem);
}

static const char *local_aligned_channels_obstacle(const clp_problem *problem) {
    const char *obstacle = clp_window_local_obstacle(problem);
    return obstacle ? obstacle : clp_aligned_channels_obstacle(problem);
}

static void prepare_gpu_cells(const clp_problem *problem, const clpool_device *device,
                              clp_recipe *recipe) {
    clp_prepare_cells(recipe, problem, device, &clp_kernel_spread_cells, CLP_NO_LANES, 1, false);
}

static const char *local_rows_obstacle(const clp_problem *problem) {
    const char *obstacle = clp_window_local_obstacle(problem);
    return obstacle ? obstacle : clp_unrolled_rows_obstacle(problem);
}

const clp_variant clp_gpu_spread_channels = {
    "gpu_channels", CLP_FOR_GPU, clp_aligned_channels_obstacle, NULL, prepare_gpu_channels};
const clp_variant clp_gpu_spread_rows = {"gpu_rows", CLP_FOR_GPU, clp_unrolled_rows_obstacle, NULL,
                                         prepare_gpu_rows};
const clp_variant clp_gpu_spread_spans = {"gpu_spans", CLP_FOR_GPU, aligned_spans_obstacle, NULL,
                                          prepare_gpu_spans};
const clp_variant clp_gpu_unpool_channels = {
    "gpu_channels", CLP_FOR_GPU, local_aligned_channels_obstacle, NULL, prepare_gpu_channels};
const clp_variant clp_gpu_unpool_rows = {"gpu_rows", CLP_FOR_GPU, local_rows_obstacle, NULL,
                                         prepare_gpu_rows};
const clp_variant clp_gpu_unpool_cells = {"gpu_cells", CLP_FOR_GPU, clp_window_local_obstacle, NULL,
                                          prepare_gpu_cells};
