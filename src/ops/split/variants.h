/* The ways to run a split or concat, in order of preference. */
#ifndef CLP_OPS_SPLIT_VARIANTS_H
#define CLP_OPS_SPLIT_VARIANTS_H

#include "ops/split/problem.h"
#include "runtime/launch.h"

typedef struct clp_split_plan {
    const char *variant;
    const clp_kernel_source *source;
    char defines[320];
    clp_split_arguments arguments;
    size_t work_items, group_size;
} clp_split_plan;

/* NULL past the last. */
const char *clp_split_variant_name(size_t position);

/* Chooses as clp_choose() does, and makes the plan. */
clpool_status clp_plan_split(const clp_split_problem *problem, const clpool_device *device,
                             const clp_guide *guide, clp_split_plan *plan, char *details,
                             size_t size);

#endif
