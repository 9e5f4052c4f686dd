/* The programs that specialised variants are tested with. Each costs a compilation per variant and
 * family of operations, so the list is fixed and only run-time arguments are random. */
#ifndef OPS_RECIPES_H
#define OPS_RECIPES_H

#include "support/case.h"

typedef enum tier {
    QUICK,
    SLOW
} tier;

typedef struct recipe {
    tier tier;
    const char *kinds; /* the variants it is for, by their names without "cpu_" or "gpu_" */
    clpool_window window;
    clpool_dtype dtype;
    clpool_nan_rule nan_rule;
    enum {
        NO_INDICES,
        PLANE_INDICES,
        LOCAL_INDICES
    } indices;
    clpool_dtype index_dtype;
    double p; /* 0: not for Lp pooling */
} recipe;

/* NULL past the last. */
const recipe *recipe_at(int number);

/* Whether the recipe is meant for this variant, and the operation can take its types. */
bool recipe_suits(const recipe *program, ref_operation operation, const char *variant);

/* A case of the recipe, with the sizes and layouts that matter to the variant. */
test_case draw_recipe_case(const recipe *program, ref_operation operation, const char *variant,
                           uint64_t seed);

#endif
