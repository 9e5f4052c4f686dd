/* GPU variants that follow each index to its cell, wherever in the plane it is. */
#include "core/arithmetic.h"
#include "kernel_sources.h"
#include "ops/recipe.h"
#include "ops/variant_lists.h"

enum {
    SECTOR_BYTES = 32,
    MAX_BANDS = 16,
    GROUPS_PER_UNIT = 4
};

/* Every band reads all its planes' indices, so there are only as many as fill the device. */
static void prepare_gpu_scatter(const clp_problem *problem, const clpool_device *device,
                                clp_recipe *recipe) {
    clp_start_recipe(recipe, problem, device, &clp_kernel_scatter_groups, CLP_NO_LANES, 1, false);
    clp_define_conventions(recipe, problem);
    int64_t share = clp_has_channels_inner(problem, SLOT_OUT)
                        ? SECTOR_BYTES / (int64_t)clpool_dtype_size(problem->dtype)
                        : 1;
    int64_t owners = clp_share_channels(problem, share, recipe);
    recipe->arguments.bands =
        clp_min(clp_ceil_div((int64_t)GROUPS_PER_UNIT * device->compute_units, owners), MAX_BANDS);
    recipe->work_items = (size_t)(owners * recipe->arguments.bands) * recipe->group_size;
}

const clp_variant clp_gpu_scatter = {"gpu_scatter", CLP_FOR_GPU, NULL, NULL, prepare_gpu_scatter};
