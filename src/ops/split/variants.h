/* The ways to run a split or concat, in order of preference. */
#ifndef CLP_OPS_SPLIT_VARIANTS_H
#define CLP_OPS_SPLIT_VARIANTS_H

#include "ops/split/problem.h"
#include "runtime/launch.h"

typedef struct clp_split_recipe {
    const char *variant;
    const clp_kernel_source *source;
    char defines[320];
    char passed_over[320]; /* why the earlier variants were */
    clp_split_arguments arguments;
    size_t work_items, group_size;
} clp_split_recipe;

/* NULL past the last. */
const char *clp_split_variant_name(size_t position);

/* Takes the variant named `forced`, or with NULL the first that suits. */
clpool_status clp_prepare_split(const clp_split_problem *problem, const clpool_device *device,
                                const char *forced, clp_split_recipe *recipe);

#endif
