#include "ops/pool/variant.h"

#include "core/arithmetic.h"
#include "runtime/stack.h"

/* Under this many elements a launch costs more than the work, so no new program is worth it. */
enum {
    SMALL_TENSOR = 4096
};

typedef struct choosing {
    const clp_variant *const *variants;
    clp_problem problem;
    const clpool_device *device;
    clp_plan *plan;
    const char **chosen;
} choosing;

static const char *why_unsupported(const clp_variant *variant, const clp_problem *problem) {
    if (variant->audience == CLP_FOR_ANY)
        return NULL;
    const clp_pool_arguments *a = &problem->arguments;
    if (clp_pooled_elements(a) == 0)
        return "there are no windows";
    /* Plans multiply these freely. */
    if (a->d.size * a->h.size * a->w.size > ((int64_t)1 << 56) / clp_pooled_elements(a))
        return "the windows have more than 2^56 slots in all";
    return variant->unsupported ? variant->unsupported(problem) : NULL;
}

static const char *reason_against(const clp_variant *variant, const clp_problem *problem) {
    const clp_pool_arguments *a = &problem->arguments;
    if (variant->audience != CLP_FOR_ANY &&
        clp_max(clp_full_elements(a), clp_pooled_elements(a)) < SMALL_TENSOR)
        return "the tensor is small";
    const char *reason = why_unsupported(variant, problem);
    return reason || !variant->not_preferred ? reason : variant->not_preferred(problem);
}

static const char *name_at(void *context, size_t position, bool *at_home) {
    const choosing *c = context;
    const clp_variant *variant = c->variants[position];
    clp_audience other = clp_suits_cpu_kernels(c->device) ? CLP_FOR_GPU : CLP_FOR_CPU;
    *at_home = variant && variant->audience != other;
    return variant ? variant->name : NULL;
}

static const char *plan_at(void *context, size_t position, const clp_knobs *knobs, bool picky) {
    choosing *c = context;
    const clp_variant *variant = c->variants[position];
    c->problem.knobs = *knobs;
    const char *reason = (picky ? reason_against : why_unsupported)(variant, &c->problem);
    *c->chosen = variant->name;
    if (reason)
        return reason;
    variant->prepare(&c->problem, c->device, c->plan);
    return clp_stack_obstacle(c->device, c->plan->private_bytes);
}

clpool_status clp_choose_variant(const clp_variant *const *variants, const clp_problem *problem,
                                 const clpool_device *device, const clp_guide *guide,
                                 clp_plan *plan, const char **chosen, char *details, size_t size) {
    choosing c = {variants, *problem, device, plan, chosen};
    return clp_choose(&(clp_menu){&c, name_at, plan_at}, guide, details, size);
}
