/* GPU variants that follow each index to its cell, wherever in the plane it is. */
#include "ops/gpu_recipe.h"
#include "ops/variant_lists.h"

enum {
    TURNS = 4,
    MAX_BANDS = 16,
    GROUPS_PER_UNIT = 4
};

/* Every band reads all its planes' indices, so there are only as many as fill the device. */
static void prepare_gpu_scatter(const clp_problem *problem, const clpool_device *device,
                                clp_recipe *recipe) {
    clp_start_recipe(recipe, problem, device, &clp_kernel_scatter_groups, CLP_NO_LANES, 1, false);
    clp_define_conventions(recipe, problem);
    int64_t share = clp_has_channels_inner(problem, SLOT_OUT)
                        ? CLP_GPU_SECTOR_BYTES / (int64_t)clpool_dtype_size(problem->dtype)
                        : 1;
    int64_t owners = clp_share_channels(problem, share, recipe);
    clp_pool_arguments *a = &recipe->arguments;
    const int64_t counts[] = {a->share, a->w.input, a->h.input, a->w.output, a->h.output};
    for (size_t i = 0; i < CLP_COUNT(counts); i++)
        a->grid[i] = clp_gpu_divisor(problem, counts[i]);
    a->bands =
        clp_min(clp_ceil_div((int64_t)GROUPS_PER_UNIT * device->compute_units, owners), MAX_BANDS);
    recipe->work_items = (size_t)(owners * a->bands) * recipe->group_size;
}

static void prepare_gather(const clp_problem *problem, const clpool_device *device,
                           clp_recipe *recipe) {
    int64_t group = clp_gpu_group(problem, device, CLP_GPU_GROUP);
    clp_start_gpu_recipe(recipe, problem, device,
                         (clp_gpu_shape){&clp_kernel_gpu_gather, CLP_NO_LANES, group, 1, 1});
    clp_define(recipe, "TURNS", TURNS);
    clp_grid grid = clp_cell_grid(problem, false, CLP_NO_LANES, 1);
    clp_set_gpu_grid(recipe, problem, grid, clp_has_channels_inner(problem, SLOT_OUT) ? grid.c : 1,
                     TURNS * group);
}

static void prepare_cells(const clp_problem *problem, const clpool_device *device,
                          clp_recipe *recipe) {
    clp_prepare_cells(recipe, problem, device, &clp_kernel_spread_cells, CLP_NO_LANES, 1, false);
}

const clp_variant clp_gpu_gather = {"gpu_gather", CLP_FOR_GPU, NULL, NULL, prepare_gather};
const clp_variant clp_gpu_cells = {"gpu_cells", CLP_FOR_GPU, clp_window_local_obstacle, NULL,
                                   prepare_cells};
const clp_variant clp_gpu_scatter = {"gpu_scatter", CLP_FOR_GPU, NULL, NULL, prepare_gpu_scatter};
