/* GPU variants that go from the full-size side to the pooled one. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/recipe.h"
#include "ops/variant_lists.h"

static void prepare_gpu_channels(const clp_problem *problem, const clpool_device *device,
                                 clp_recipe *recipe) {
    clp_prepare_reducing_channels(problem, device, recipe, CLP_GPU_LANES, false);
}

static void prepare_gpu_rows(const clp_problem *problem, const clpool_device *device,
                             clp_recipe *recipe) {
    int lanes = CLP_GPU_LANES;
    while (lanes > 1 && !clp_is_aligned(problem, CLP_ALONG_W, lanes, lanes))
        lanes /= 2;
    clp_prepare_strips(problem, device, recipe, CLP_ALONG_W, lanes, false);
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

const clp_variant clp_gpu_reduce_channels = {
    "gpu_channels", CLP_FOR_GPU, clp_aligned_channels_obstacle, NULL, prepare_gpu_channels};
const clp_variant clp_gpu_reduce_rows = {"gpu_rows", CLP_FOR_GPU, clp_unrolled_rows_obstacle, NULL,
                                         prepare_gpu_rows};
const clp_variant clp_gpu_reduce_spans = {"gpu_spans", CLP_FOR_GPU, clp_reducing_spans_obstacle,
                                          gpu_spans_drawback, prepare_gpu_spans};
