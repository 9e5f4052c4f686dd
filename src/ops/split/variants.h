/* The ways to run a split or concat, in order of preference. */
#ifndef CLP_OPS_SPLIT_VARIANTS_H
#define CLP_OPS_SPLIT_VARIANTS_H

#include "ops/split/problem.h"
#include "runtime/launch.h"

typedef struct clp_split_recipe {
    const char *variant;
    const clp_kernel_source *source;
    char defines[320];
    clp_split_arguments arguments;
    size_t work_items, group_size;
} clp_split_recipe;

/* NULL past the last. */
const char *clp_split_variant_name(size_t position);

/* Chooses as clp_choose() does, and makes the recipe. */
clpool_status clp_prepare_split(const clp_split_problem *problem, const clpool_device *device,
                                const clp_guide *guide, clp_split_recipe *recipe, char *details,
                                size_t size);

#endif
