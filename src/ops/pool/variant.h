/* Variants: for each kind of problem, an ordered list of ways to run it. */
#ifndef CLP_OPS_POOL_VARIANT_H
#define CLP_OPS_POOL_VARIANT_H

#include "engine/choice.h"
#include "ops/pool/problem.h"
#include "runtime/launch.h"

/* A kernel, how to build it and how to launch it. */
typedef struct clp_plan {
    const clp_kernel_source *source;
    char defines[640];
    clp_pool_arguments arguments;
    size_t work_items, group_size;
    size_t second_work_items; /* if not 0, a second launch; for one-step operations */
    int64_t scratch_floats;   /* for the ggx slot */
    int64_t private_bytes;    /* at least what a work-group keeps in large arrays */
    clp_knobs knobs;          /* the problem's */
} clp_plan;

typedef enum clp_audience {
    CLP_FOR_CPU,
    CLP_FOR_GPU,
    CLP_FOR_ANY
} clp_audience;

/* The two tests return NULL, or the reason against. Either may be left out. */
typedef struct clp_variant {
    const char *name;
    clp_audience audience;
    const char *(*unsupported)(const clp_problem *problem);   /* it would give wrong results */
    const char *(*not_preferred)(const clp_problem *problem); /* a later variant is faster */
    void (*prepare)(const clp_problem *problem, const clpool_device *device, clp_plan *plan);
} clp_variant;

/* Each list ends with "general", which takes any problem, and NULL. */
extern const clp_variant *const clp_reduce_variants[];
extern const clp_variant *const clp_spread_variants[];
#define clp_weighted_reduce_variants (clp_reduce_variants + 4) /* all but the staging ones */
#define clp_weighted_spread_variants (clp_spread_variants + 4)
extern const clp_variant *const clp_max_backward_variants[]; /* indices stay in their windows */
extern const clp_variant *const clp_unpool_variants[];       /* they need not */
extern const clp_variant *const clp_gather_variants[];

/* Those that more than one list has. */
extern const clp_variant clp_cpu_scatter, clp_gpu_scatter, clp_general_scatter;
extern const clp_variant clp_cpu_gather, clp_general_gather, clp_cpu_flat, clp_cpu_separable;

/* Chooses as clp_choose() does, and makes the plan. `chosen` is the variant's name. */
clpool_status clp_choose_variant(const clp_variant *const *variants, const clp_problem *problem,
                                 const clpool_device *device, const clp_guide *guide,
                                 clp_plan *plan, const char **chosen, char *details, size_t size);

#endif
