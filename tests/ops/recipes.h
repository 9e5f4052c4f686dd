/* The programs that specialised variants are tested with. Each costs a compilation per variant and
 * family of operations, so the list is fixed and only run-time arguments are random. */
#ifndef OPS_RECIPES_H
#define OPS_RECIPES_H

#include "support/case.h"

typedef enum tier {
    QUICK,
    SLOWEST /* more than CI has time for */
} tier;

typedef struct recipe {
    tier tier;
    const char *kinds;    /* the kinds of variant that it is for */
    clpool_window window; /* variants along rows also keep the low padding of its last axis */
    clpool_dtype dtype;
    clpool_nan_rule nan_rule;
    enum {
        NO_INDICES,
        PLANE_INDICES,
        LOCAL_INDICES
    } indices;
    clpool_dtype index_dtype;
    float p;       /* 0: not for Lp pooling, nor for the gradients from values */
    int alignment; /* of rows, for a variant that has a program for each: 1, 2 or 4 elements */
    clpool_activation activation; /* only for the operations that take one */
    bool quantized;               /* only for that operation */
} recipe;

/* Recipe r has the seeds from r * SEEDS_PER_RECIPE on. */
enum {
    SEEDS_PER_RECIPE = 1000
};

/* A variant's name without "cpu_" or "gpu_". */
const char *kind_of(const char *variant);

/* NULL past the last. */
const recipe *recipe_at(int number);

/* Whether the recipe is meant for this variant, and the operation can take its types. */
bool recipe_suits(const recipe *program, ref_operation operation, const char *variant);

/* A case of the recipe, with the sizes and layouts that matter to the variant. */
test_case draw_recipe_case(const recipe *program, ref_operation operation, const char *variant,
                           uint64_t seed);

#endif
