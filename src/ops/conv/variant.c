#include "ops/conv/variant.h"

#include <string.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "kernel_sources.h"

/* Under this many terms a launch costs more than the work, so no new program is worth it. */
enum {
    FEW_TERMS = 1 << 15
};

static const char *plan_general(clp_conv_plan *plan, const clpool_runtime *runtime) {
    int64_t results = clp_conv_result_count(&plan->problem.arguments);
    if (results > 0)
        clp_add_conv_kernel(plan, clpool_runtime_device(runtime), &clp_kernel_conv_general,
                            CLP_CONV_PLAIN, results);
    return NULL;
}

static const clp_conv_variant general = {
    "general", CLP_CONV_GATHERS | CLP_CONV_SUMS, true, true, NULL, plan_general};

/* A name for the usual choice, without CLBlast. */
static const char direct[] = "direct";

static const clp_conv_variant *const variants[] = {
    &clp_conv_cpu_depthwise, &clp_conv_cpu_dots,  &clp_conv_cpu_tiles, &clp_conv_gpu_depthwise,
    &clp_conv_gpu_products,  &clp_conv_gpu_split, &clp_conv_clblast,   &general,
};

static const clp_conv_variant *variant_at(clp_conv_direction direction, size_t position) {
    for (size_t i = 0; i < CLP_COUNT(variants); i++)
        if (variants[i]->directions >> direction & 1 && position-- == 0)
            return variants[i];
    return NULL;
}

const char *clp_conv_variant_name(clp_conv_direction direction, size_t position) {
    if (position == 0)
        return direct;
    const clp_conv_variant *variant = variant_at(direction, position - 1);
    return variant ? variant->name : NULL;
}

static double count_terms(const clp_conv_arguments *a) {
    return (double)clp_conv_pixels(a) * (double)clp_conv_weight_count(a) * (a->h.input > 0) *
           (a->w.input > 0);
}

static const char *prepare(const clp_conv_variant *variant, const clpool_runtime *runtime,
                           const clp_conv_problem *problem, clp_conv_plan *plan) {
    int64_t limit = clp_workspace_limit(runtime) / (int64_t)clpool_dtype_size(problem->sum_type);
    *plan =
        (clp_conv_plan){.problem = *problem, .variant = variant->name, .workspace_limit = limit};
    if (variant != &general && clp_conv_weight_count(&problem->arguments) > (int64_t)1 << 40)
        return "there are more than 2^40 weights";
    const char *reason = variant->prepare(plan, runtime);
    return !reason && plan->workspace_elements > limit ? CLP_CONV_NO_ROOM : reason;
}

typedef struct choosing {
    const clpool_runtime *runtime;
    clp_conv_problem problem;
    bool without_clblast;
    clp_conv_plan *plan;
} choosing;

static const char *name_at(void *context, size_t position, bool *at_home) {
    const choosing *c = context;
    const clp_conv_variant *variant = variant_at(c->problem.direction, position);
    if (!variant)
        return NULL;
    bool on_cpu = clp_suits_cpu_kernels(clpool_runtime_device(c->runtime));
    *at_home = (on_cpu ? variant->for_cpus : variant->for_gpus) &&
               !(c->without_clblast && variant == &clp_conv_clblast);
    return variant->name;
}

static const char *plan_at(void *context, size_t position, const clp_knobs *knobs, bool picky) {
    choosing *c = context;
    const clp_conv_variant *variant = variant_at(c->problem.direction, position);
    double terms = count_terms(&c->problem.arguments);
    c->problem.knobs = *knobs;
    if (picky && variant != &general && terms < FEW_TERMS)
        return "the layer is small";
    const char *reason =
        picky && variant->not_preferred ? variant->not_preferred(&c->problem) : NULL;
    /* With nothing to sum, every variant leaves the result to the general kernel. */
    return reason ? reason
                  : prepare(terms == 0 ? &general : variant, c->runtime, &c->problem, c->plan);
}

clpool_status clp_choose_conv_variant(const clpool_runtime *runtime,
                                      const clp_conv_problem *problem, clp_guide guide,
                                      clp_conv_plan *plan, char *details, size_t size) {
    choosing c = {runtime, *problem, guide.forced && strcmp(guide.forced, direct) == 0, plan};
    if (c.without_clblast)
        guide.forced = NULL;
    CLP_TRY(clp_choose(&(clp_menu){&c, name_at, plan_at}, &guide, details, size));
    return plan->failure;
}
