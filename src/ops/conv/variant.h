/* The ways to run a convolution, and the choice among them. */
#ifndef CLP_OPS_CONV_VARIANT_H
#define CLP_OPS_CONV_VARIANT_H

#include "ops/conv/plan.h"

#define CLP_CONV_GATHERS (1u << CLP_CONV_FORWARD | 1u << CLP_CONV_INPUT)
#define CLP_CONV_SUMS (1u << CLP_CONV_WEIGHTS | 1u << CLP_CONV_BIAS)

#define CLP_CONV_NO_ROOM "it does not fit in the workspace"

typedef struct clp_conv_variant {
    const char *name;
    unsigned directions;
    bool for_cpus, for_gpus;
    /* NULL, or why a later variant is faster. May be left out. */
    const char *(*not_preferred)(const clp_conv_problem *problem);
    /* Fills in a plan that has its problem and limit. Returns NULL, or why it cannot. */
    const char *(*prepare)(clp_conv_plan *plan, const clpool_runtime *runtime);
} clp_conv_variant;

extern const clp_conv_variant clp_conv_cpu_depthwise, clp_conv_cpu_dots, clp_conv_cpu_tiles;
extern const clp_conv_variant clp_conv_gpu_depthwise, clp_conv_gpu_products, clp_conv_gpu_split;
extern const clp_conv_variant clp_conv_clblast;

const char *clp_conv_variant_name(clp_conv_direction direction, size_t position);

/* Chooses as clp_choose() does, and makes the plan. */
clpool_status clp_choose_conv_variant(const clpool_runtime *runtime,
                                      const clp_conv_problem *problem, clp_guide guide,
                                      clp_conv_plan *plan, char *details, size_t size);

#endif
