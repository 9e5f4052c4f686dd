/* The pooling operations, each as the folds that make it. */
#include <clpool/pool.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "ops/catalog.h"
#include "ops/pool/operation.h"

#define X CLP_ROLE(CLP_X)
#define GX CLP_ROLE(CLP_GX)
#define GGX CLP_ROLE(CLP_GGX)
#define Y CLP_ROLE(CLP_Y)
#define GY CLP_ROLE(CLP_GY)
#define GGY CLP_ROLE(CLP_GGY)
#define INDICES CLP_ROLE(CLP_INDICES)

/* A step's slots are in the order: in, out, indices, x, y, ggx, ggy. */
#define STEP(list, what, ...)                                                                      \
    {                                                                                              \
        .variants = clp_##list##_variants, .fold = (what), .slots = { __VA_ARGS__ }                \
    }
#define STEP_FOR(role, list, what, ...)                                                            \
    {                                                                                              \
        .variants = clp_##list##_variants, .fold = (what), .slots = {__VA_ARGS__},                 \
        .only_for = (role)                                                                         \
    }
#define NONE CLP_NO_ROLE

static const clp_operation max_pool = {
    .name = "max_pool",
    .inputs = X,
    .outputs = Y | INDICES,
    .optional = INDICES,
    .takes_integers = true,
    .steps = {STEP(reduce, FOLD_MAX, CLP_X, CLP_Y, CLP_INDICES)}};

static const clp_operation max_backward = {
    .name = "max_pool_backward",
    .inputs = GY | INDICES,
    .outputs = GX,
    .accumulates = true,
    .first_tie_only = true,
    .steps = {STEP(max_backward, SPREAD_ADD, CLP_GY, CLP_GX, CLP_INDICES)}};

static const clp_operation max_double_backward = {
    .name = "max_pool_double_backward",
    .inputs = GGX | INDICES,
    .outputs = GGY,
    .accumulates = true,
    .first_tie_only = true,
    .steps = {STEP(gather, FOLD_PICK, CLP_GGX, CLP_GGY, CLP_INDICES)}};

/* Finding the first maximum again once is cheaper than each cell searching each of its windows. */
static const clp_operation first_tie_backward = {
    .name = "max_pool_backward_from_values",
    .inputs = X | Y | GY,
    .outputs = GX,
    .accumulates = true,
    .steps = {STEP(reduce, FOLD_MAX, CLP_X, NONE, CLP_SCRATCH),
              STEP(max_backward, SPREAD_ADD, CLP_GY, CLP_GX, CLP_SCRATCH)}};

static const clp_operation first_tie_double_backward = {
    .name = "max_pool_double_backward_from_values",
    .inputs = X | Y | GGX,
    .outputs = GGY,
    .accumulates = true,
    .steps = {STEP(reduce, FOLD_MAX, CLP_X, NONE, CLP_SCRATCH),
              STEP(gather, FOLD_PICK, CLP_GGX, CLP_GGY, CLP_SCRATCH)}};

static const clp_operation all_ties_backward = {
    .name = "max_pool_backward_from_values",
    .inputs = X | Y | GY,
    .outputs = GX,
    .accumulates = true,
    .steps = {STEP(weighted_spread, SPREAD_TIES, CLP_GY, CLP_GX, NONE, CLP_X, CLP_Y)}};

static const clp_operation all_ties_double_backward = {
    .name = "max_pool_double_backward_from_values",
    .inputs = X | Y | GGX,
    .outputs = GGY,
    .accumulates = true,
    .steps = {STEP(weighted_reduce, FOLD_TIED_SUM, CLP_GGX, CLP_GGY, NONE, CLP_X, CLP_Y)}};

static const clp_operation avg_pool = {.name = "avg_pool",
                                       .inputs = X,
                                       .outputs = Y,
                                       .takes_integers = true,
                                       .accumulates = true,
                                       .averages = true,
                                       .steps = {STEP(reduce, FOLD_SUM, CLP_X, CLP_Y)}};

static const clp_operation avg_backward = {.name = "avg_pool_backward",
                                           .inputs = GY,
                                           .outputs = GX,
                                           .accumulates = true,
                                           .averages = true,
                                           .steps = {STEP(spread, SPREAD_SUM, CLP_GY, CLP_GX)}};

static const clp_operation avg_double_backward = {
    .name = "avg_pool_double_backward",
    .inputs = GGX,
    .outputs = GGY,
    .accumulates = true,
    .averages = true,
    .steps = {STEP(reduce, FOLD_SUM, CLP_GGX, CLP_GGY)}};

static const clp_operation sum_pool = {.name = "sum_pool",
                                       .inputs = X,
                                       .outputs = Y,
                                       .takes_integers = true,
                                       .accumulates = true,
                                       .steps = {STEP(reduce, FOLD_SUM, CLP_X, CLP_Y)}};

static const clp_operation sum_backward = {.name = "sum_pool_backward",
                                           .inputs = GY,
                                           .outputs = GX,
                                           .accumulates = true,
                                           .steps = {STEP(spread, SPREAD_SUM, CLP_GY, CLP_GX)}};

static const clp_operation sum_double_backward = {
    .name = "sum_pool_double_backward",
    .inputs = GGX,
    .outputs = GGY,
    .accumulates = true,
    .steps = {STEP(reduce, FOLD_SUM, CLP_GGX, CLP_GGY)}};

static const clp_operation lp_pool = {
    .name = "lp_pool", .inputs = X, .outputs = Y, .steps = {STEP(reduce, FOLD_LP, CLP_X, CLP_Y)}};

static const clp_operation lp_backward = {
    .name = "lp_pool_backward",
    .inputs = X | Y | GY,
    .outputs = GX,
    .accumulates = true,
    .steps = {STEP(weighted_spread, SPREAD_LP, CLP_GY, CLP_GX, NONE, CLP_X, CLP_Y)}};

static const clp_operation lp_double_backward = {
    .name = "lp_pool_double_backward",
    .inputs = X | Y | GY | GGX,
    .outputs = GGY | GX,
    .optional = GGY | GX,
    .accumulates = true,
    .steps = {
        STEP_FOR(CLP_GGY, weighted_reduce, FOLD_LP_DOT, CLP_GGX, CLP_GGY, NONE, CLP_X, CLP_Y),
        STEP_FOR(CLP_GX, weighted_reduce, FOLD_LP_DOT, CLP_GGX, CLP_SCRATCH, NONE, CLP_X, CLP_Y),
        STEP_FOR(CLP_GX, weighted_spread, SPREAD_LP_CURVATURE, CLP_GY, CLP_GX, NONE, CLP_X, CLP_Y,
                 CLP_GGX, CLP_SCRATCH)}};

static const clp_operation unpool = {
    .name = "max_unpool",
    .inputs = Y | INDICES,
    .outputs = X,
    .takes_integers = true,
    .unpools = true,
    .steps = {STEP(unpool, SPREAD_ASSIGN, CLP_Y, CLP_X, CLP_INDICES)}};

static const clp_operation unpool_backward = {
    .name = "max_unpool_backward",
    .inputs = GX | INDICES,
    .outputs = GY,
    .accumulates = true,
    .unpools = true,
    .steps = {STEP(gather, FOLD_PICK, CLP_GX, CLP_GY, CLP_INDICES)}};

static const clp_operation unpool_double_backward = {
    .name = "max_unpool_double_backward",
    .inputs = GGY | INDICES,
    .outputs = GGX,
    .accumulates = true,
    .unpools = true,
    .steps = {STEP(unpool, SPREAD_ADD, CLP_GGY, CLP_GGX, CLP_INDICES)}};

static const clp_operation *const listed[] = {
    &max_pool,
    &max_backward,
    &max_double_backward,
    &all_ties_backward,
    &all_ties_double_backward,
    &avg_pool,
    &avg_backward,
    &avg_double_backward,
    &sum_pool,
    &sum_backward,
    &sum_double_backward,
    &lp_pool,
    &lp_backward,
    &lp_double_backward,
    &unpool,
    &unpool_backward,
    &unpool_double_backward,
};

static const char *operation_name(size_t operation) {
    return operation < CLP_COUNT(listed) ? listed[operation]->name : NULL;
}

static const char *variant_name(size_t operation, size_t variant) {
    const clp_variant *found = listed[operation]->steps[0].variants[variant];
    return found ? found->name : NULL;
}

const clp_family clp_pooling_family = {operation_name, variant_name};

#define RUN_LP(which, p, ...)                                                                      \
    clp_run_call(                                                                                  \
        runtime,                                                                                   \
        &(clp_call){                                                                               \
            .operation = (which), .window = window, .power = (p), .tensors = {__VA_ARGS__}},       \
        launch)
#define RUN(which, ...) RUN_LP(which, 0, __VA_ARGS__)

static bool rewards_all_ties(const clpool_window *window) {
    return window && window->tie_rule == CLPOOL_TIE_ALL;
}

clpool_status clpool_max_pool(clpool_runtime *runtime, const clpool_window *window,
                              const clpool_tensor *x, const clpool_tensor *y,
                              const clpool_tensor *indices, const clpool_launch *launch) {
    return RUN(&max_pool, [CLP_X] = x, [CLP_Y] = y, [CLP_INDICES] = indices);
}

clpool_status clpool_max_pool_backward(clpool_runtime *runtime, const clpool_window *window,
                                       const clpool_tensor *gy, const clpool_tensor *indices,
                                       const clpool_tensor *gx, const clpool_launch *launch) {
    return RUN(&max_backward, [CLP_GY] = gy, [CLP_INDICES] = indices, [CLP_GX] = gx);
}

clpool_status clpool_max_pool_double_backward(clpool_runtime *runtime, const clpool_window *window,
                                              const clpool_tensor *ggx,
                                              const clpool_tensor *indices,
                                              const clpool_tensor *ggy,
                                              const clpool_launch *launch) {
    return RUN(&max_double_backward, [CLP_GGX] = ggx, [CLP_INDICES] = indices, [CLP_GGY] = ggy);
}

clpool_status clpool_max_pool_backward_from_values(clpool_runtime *runtime,
                                                   const clpool_window *window,
                                                   const clpool_tensor *x, const clpool_tensor *y,
                                                   const clpool_tensor *gy, const clpool_tensor *gx,
                                                   const clpool_launch *launch) {
    return RUN(rewards_all_ties(window) ? &all_ties_backward : &first_tie_backward, [CLP_X] = x,
               [CLP_Y] = y, [CLP_GY] = gy, [CLP_GX] = gx);
}

clpool_status
clpool_max_pool_double_backward_from_values(clpool_runtime *runtime, const clpool_window *window,
                                            const clpool_tensor *x, const clpool_tensor *y,
                                            const clpool_tensor *ggx, const clpool_tensor *ggy,
                                            const clpool_launch *launch) {
    return RUN(rewards_all_ties(window) ? &all_ties_double_backward : &first_tie_double_backward,
               [CLP_X] = x, [CLP_Y] = y, [CLP_GGX] = ggx, [CLP_GGY] = ggy);
}

clpool_status clpool_avg_pool(clpool_runtime *runtime, const clpool_window *window,
                              const clpool_tensor *x, const clpool_tensor *y,
                              const clpool_launch *launch) {
    return RUN(&avg_pool, [CLP_X] = x, [CLP_Y] = y);
}

clpool_status clpool_avg_pool_backward(clpool_runtime *runtime, const clpool_window *window,
                                       const clpool_tensor *gy, const clpool_tensor *gx,
                                       const clpool_launch *launch) {
    return RUN(&avg_backward, [CLP_GY] = gy, [CLP_GX] = gx);
}

clpool_status clpool_avg_pool_double_backward(clpool_runtime *runtime, const clpool_window *window,
                                              const clpool_tensor *ggx, const clpool_tensor *ggy,
                                              const clpool_launch *launch) {
    return RUN(&avg_double_backward, [CLP_GGX] = ggx, [CLP_GGY] = ggy);
}

clpool_status clpool_sum_pool(clpool_runtime *runtime, const clpool_window *window,
                              const clpool_tensor *x, const clpool_tensor *y,
                              const clpool_launch *launch) {
    return RUN(&sum_pool, [CLP_X] = x, [CLP_Y] = y);
}

clpool_status clpool_sum_pool_backward(clpool_runtime *runtime, const clpool_window *window,
                                       const clpool_tensor *gy, const clpool_tensor *gx,
                                       const clpool_launch *launch) {
    return RUN(&sum_backward, [CLP_GY] = gy, [CLP_GX] = gx);
}

clpool_status clpool_sum_pool_double_backward(clpool_runtime *runtime, const clpool_window *window,
                                              const clpool_tensor *ggx, const clpool_tensor *ggy,
                                              const clpool_launch *launch) {
    return RUN(&sum_double_backward, [CLP_GGX] = ggx, [CLP_GGY] = ggy);
}

clpool_status clpool_lp_pool(clpool_runtime *runtime, const clpool_window *window, double p,
                             const clpool_tensor *x, const clpool_tensor *y,
                             const clpool_launch *launch) {
    return RUN_LP(&lp_pool, p, [CLP_X] = x, [CLP_Y] = y);
}

clpool_status clpool_lp_pool_backward(clpool_runtime *runtime, const clpool_window *window,
                                      double p, const clpool_tensor *x, const clpool_tensor *y,
                                      const clpool_tensor *gy, const clpool_tensor *gx,
                                      const clpool_launch *launch) {
    return RUN_LP(&lp_backward, p, [CLP_X] = x, [CLP_Y] = y, [CLP_GY] = gy, [CLP_GX] = gx);
}

clpool_status clpool_lp_pool_double_backward(clpool_runtime *runtime, const clpool_window *window,
                                             double p, const clpool_tensor *x,
                                             const clpool_tensor *y, const clpool_tensor *gy,
                                             const clpool_tensor *ggx, const clpool_tensor *ggy,
                                             const clpool_tensor *gx, const clpool_launch *launch) {
    if (!ggy && !gx)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s: ggy and gx are both NULL",
                        lp_double_backward.name);
    return RUN_LP(&lp_double_backward, p, [CLP_X] = x, [CLP_Y] = y, [CLP_GY] = gy, [CLP_GGX] = ggx,
                  [CLP_GGY] = ggy, [CLP_GX] = gx);
}

clpool_status clpool_max_unpool(clpool_runtime *runtime, const clpool_window *window,
                                const clpool_tensor *y, const clpool_tensor *indices,
                                const clpool_tensor *x, const clpool_launch *launch) {
    return RUN(&unpool, [CLP_Y] = y, [CLP_INDICES] = indices, [CLP_X] = x);
}

clpool_status clpool_max_unpool_backward(clpool_runtime *runtime, const clpool_window *window,
                                         const clpool_tensor *gx, const clpool_tensor *indices,
                                         const clpool_tensor *gy, const clpool_launch *launch) {
    return RUN(&unpool_backward, [CLP_GX] = gx, [CLP_INDICES] = indices, [CLP_GY] = gy);
}

clpool_status
clpool_max_unpool_double_backward(clpool_runtime *runtime, const clpool_window *window,
                                  const clpool_tensor *ggy, const clpool_tensor *indices,
                                  const clpool_tensor *ggx, const clpool_launch *launch) {
    return RUN(&unpool_double_backward, [CLP_GGY] = ggy, [CLP_INDICES] = indices, [CLP_GGX] = ggx);
}
