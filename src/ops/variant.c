#include "ops/variant.h"

#include <stdio.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "ops/catalog.h"

/* Under this many elements a launch costs more than the work, so no new program is worth it. */
enum {
    SMALL_TENSOR = 4096
};

static void append(char *text, size_t size, const char *name, const char *reason) {
    size_t used = strlen(text);
    snprintf(text + used, size - used, "%s%s%s%s", used ? "; " : "", name, *reason ? ": " : "",
             reason);
}

static const char *obstacle_to(const clp_variant *variant, const clp_problem *problem) {
    if (variant->audience == CLP_FOR_ANY)
        return NULL;
    if (clp_pooled_elements(&problem->arguments) == 0)
        return "there are no windows";
    return variant->obstacle ? variant->obstacle(problem) : NULL;
}

static const char *reason_against(const clp_variant *variant, const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    if (variant->audience != CLP_FOR_ANY &&
        clp_max(clp_full_elements(a), clp_pooled_elements(a)) < SMALL_TENSOR)
        return "the tensor is small";
    const char *obstacle = obstacle_to(variant, problem);
    return obstacle || !variant->drawback ? obstacle : variant->drawback(problem);
}

static clpool_status force(const clp_variant *const *variants, const clp_problem *problem,
                           const char *forced, const clp_variant **chosen) {
    char names[256] = "";
    for (; *variants; variants++) {
        append(names, sizeof names, (*variants)->name, "");
        if (strcmp((*variants)->name, forced) != 0)
            continue;
        const char *obstacle = obstacle_to(*variants, problem);
        if (obstacle)
            return CLP_FAIL(CLPOOL_UNSUPPORTED, "the variant \"%s\" does not apply: %s", forced,
                            obstacle);
        *chosen = *variants;
        return CLPOOL_OK;
    }
    CLP_TRY(clp_check_variant_name(forced));
    return CLP_FAIL(CLPOOL_UNSUPPORTED, "this call has no variant \"%s\", only: %s", forced, names);
}

clpool_status clp_choose_variant(const clp_variant *const *variants, const clp_problem *problem,
                                 const clpool_device *device, const char *forced,
                                 const clp_variant **chosen, char *passed_over, size_t size) {
    if (forced)
        return force(variants, problem, forced, chosen);
    clp_audience other = device->kind == CLPOOL_DEVICE_CPU ? CLP_FOR_GPU : CLP_FOR_CPU;
    for (; variants[1]; variants++) {
        if ((*variants)->audience == other)
            continue;
        const char *reason = reason_against(*variants, problem);
        if (!reason)
            break;
        append(passed_over, size, (*variants)->name, reason);
    }
    *chosen = *variants;
    return CLPOOL_OK;
}
