/* The order in which each direction tries its variants. */
#include "kernel_sources.h"
#include "ops/conv/plan.h"

static void plan_general(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    const clp_conv_arguments *a = &problem->arguments;
    int64_t results = clp_conv_result_count(a);
    if (results > 0)
        clp_add_conv_kernel(plan, device, &clp_kernel_conv_general, CLP_CONV_PLAIN, results)
            ->terms = a->writes_weights ? clp_conv_pixels(a) : a->in_channels * clp_conv_taps(a);
}

static const clp_variant general = {"general", CLP_FOR_ANY, NULL, NULL, plan_general};
static const clp_variant direct = {.name = "direct"};

#if CLP_WITH_CLBLAST
#define CLBLAST &clp_conv_clblast,
#else
#define CLBLAST
#endif

/* clang-format off */
static const clp_variant *const gathers[] = {
    &direct,
    &clp_conv_cpu_depthwise, &clp_conv_cpu_dots, &clp_conv_cpu_winograd, &clp_conv_cpu_tiles,
    &clp_conv_gpu_depthwise, &clp_conv_gpu_products, CLBLAST
    &general, NULL,
};

static const clp_variant *const products[] = {
    &direct, &clp_conv_cpu_dots, &clp_conv_cpu_tiles, &clp_conv_gpu_products, CLBLAST
    &general, NULL,
};

static const clp_variant *const weight_sums[] = {
    &direct,
    &clp_conv_cpu_depthwise, &clp_conv_cpu_tiles,
    &clp_conv_gpu_depthwise, &clp_conv_gpu_split, CLBLAST
    &general, NULL,
};

static const clp_variant *const bias_sums[] = {
    &direct, &clp_conv_cpu_depthwise, &clp_conv_gpu_depthwise, &general, NULL,
};
/* clang-format on */

const clp_variant *const *clp_conv_variants_of(const clp_op *op) {
    clp_conv_direction direction = clp_direction_of(op);
    return op == clp_matmul_op(false) || op == clp_matmul_op(true) ? products
           : direction == CLP_CONV_BIAS                            ? bias_sums
           : direction == CLP_CONV_WEIGHTS                         ? weight_sums
                                                                   : gathers;
}
