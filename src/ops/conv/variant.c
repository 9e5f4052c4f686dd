#include "ops/conv/variant.h"

#include <stdio.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "kernel_sources.h"
#include "ops/catalog.h"

/* Under this many terms a launch costs more than the work, so no new program is worth it. */
enum {
    FEW_TERMS = 1 << 15
};

static const char *prepare_general(clp_conv_recipe *recipe, const clpool_runtime *runtime) {
    int64_t results = clp_conv_result_count(&recipe->problem.arguments);
    if (results > 0)
        clp_add_conv_kernel(recipe, clpool_runtime_device(runtime), &clp_kernel_conv_general,
                            CLP_CONV_PLAIN, results);
    return NULL;
}

static const clp_conv_variant general = {
    "general", CLP_CONV_GATHERS | CLP_CONV_SUMS, true, true, NULL, prepare_general};

/* A name for the usual choice, without CLBlast. */
static const clp_conv_variant direct = {.name = "direct",
                                        .directions = CLP_CONV_GATHERS | CLP_CONV_SUMS};

static const clp_conv_variant *const variants[] = {
    &direct,
    &clp_conv_cpu_depthwise,
    &clp_conv_cpu_dots,
    &clp_conv_cpu_tiles,
    &clp_conv_gpu_depthwise,
    &clp_conv_gpu_split,
    &clp_conv_clblast,
    &general,
};

static bool serves(const clp_conv_variant *variant, clp_conv_direction direction) {
    return variant->directions >> direction & 1;
}

const char *clp_conv_variant_name(clp_conv_direction direction, size_t position) {
    for (size_t i = 0; i < CLP_COUNT(variants); i++)
        if (serves(variants[i], direction) && position-- == 0)
            return variants[i]->name;
    return NULL;
}

static double count_terms(const clp_conv_arguments *a) {
    return (double)clp_conv_pixels(a) * (double)clp_conv_weight_count(a) * (a->h.input > 0) *
           (a->w.input > 0);
}

static const char *prepare(const clp_conv_variant *variant, const clpool_runtime *runtime,
                           const clp_conv_problem *problem, clp_conv_recipe *recipe) {
    int64_t limit = clp_workspace_limit(runtime) / (int64_t)clpool_dtype_size(problem->sum_type);
    *recipe =
        (clp_conv_recipe){.problem = *problem, .variant = variant->name, .workspace_limit = limit};
    if (variant != &general && clp_conv_weight_count(&problem->arguments) > (int64_t)1 << 40)
        return "there are more than 2^40 weights";
    const char *obstacle = variant->prepare(recipe, runtime);
    return !obstacle && recipe->workspace_elements > limit ? CLP_CONV_NO_ROOM : obstacle;
}

static clpool_status force(const clpool_runtime *runtime, const clp_conv_problem *problem,
                           const char *forced, clp_conv_recipe *recipe) {
    for (size_t i = 0; i < CLP_COUNT(variants); i++) {
        if (!serves(variants[i], problem->direction) || strcmp(variants[i]->name, forced) != 0)
            continue;
        /* With nothing to sum, every variant leaves the result to the general kernel. */
        bool idle = count_terms(&problem->arguments) == 0;
        const char *obstacle = prepare(idle ? &general : variants[i], runtime, problem, recipe);
        if (obstacle)
            return CLP_FAIL(CLPOOL_UNSUPPORTED, "the variant \"%s\" does not apply: %s", forced,
                            obstacle);
        return CLPOOL_OK;
    }
    CLP_TRY(clp_check_variant_name(forced));
    return CLP_FAIL(CLPOOL_UNSUPPORTED, "this call has no variant \"%s\"", forced);
}

clpool_status clp_choose_conv_variant(const clpool_runtime *runtime,
                                      const clp_conv_problem *problem, const char *forced,
                                      clp_conv_recipe *recipe, char *passed_over, size_t size) {
    if (forced && strcmp(forced, direct.name) != 0)
        return force(runtime, problem, forced, recipe);
    bool on_cpu = clpool_runtime_device(runtime)->kind == CLPOOL_DEVICE_CPU;
    bool small = count_terms(&problem->arguments) < FEW_TERMS;
    for (const clp_conv_variant *const *next = variants; *next != &general; next++) {
        const clp_conv_variant *variant = *next;
        if (!serves(variant, problem->direction) ||
            !(on_cpu ? variant->for_cpus : variant->for_gpus) ||
            (forced && variant == &clp_conv_clblast))
            continue;
        const char *reason = small ? "the layer is small" : NULL;
        if (!reason && variant->drawback)
            reason = variant->drawback(problem);
        if (!reason && !(reason = prepare(variant, runtime, problem, recipe)))
            return CLPOOL_OK;
        size_t used = strlen(passed_over);
        snprintf(passed_over + used, size - used, "; not %s: %s", variant->name, reason);
    }
    prepare(&general, runtime, problem, recipe);
    return CLPOOL_OK;
}
