/* The pooling operations, each as the reductions that make it. */
#include <clpool/pool.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/tensor.h"
#include "ops/pool/family.h"
#include "ops/pool/variants.h"

#define X CLP_ARG(CLP_X)
#define GX CLP_ARG(CLP_GX)
#define GGX CLP_ARG(CLP_GGX)
#define Y CLP_ARG(CLP_Y)
#define GY CLP_ARG(CLP_GY)
#define GGY CLP_ARG(CLP_GGY)
#define INDICES CLP_ARG(CLP_INDICES)
#define SAMPLES CLP_ARG(CLP_SAMPLES)

/* A step's slots are in the order: in, out, indices, x, y, ggx, ggy. */
#define STEP(list, what, ...)                                                                      \
    {                                                                                              \
        .variants = clp_##list##_variants, .reduction = (what), .slots = { __VA_ARGS__ }           \
    }
#define STEP_FOR(role, list, what, ...)                                                            \
    {                                                                                              \
        .variants = clp_##list##_variants, .reduction = (what), .slots = {__VA_ARGS__},            \
        .only_for = (role)                                                                         \
    }
#define OP(called, from, ...)                                                                      \
    .op = {.name = (called), .family = &clp_pool_family, .inputs = (from), .outputs = __VA_ARGS__}
#define NONE CLP_NO_ROLE

static const clp_pool_op max_pool = {
    OP("max_pool", X, Y | INDICES, .exact = true, .activated = Y), .optional = INDICES,
    .takes_integers = true, .steps = {STEP(reduce, REDUCE_MAX, CLP_X, CLP_Y, CLP_INDICES)}};

static const clp_pool_op max_backward = {
    OP("max_pool_backward", GY | INDICES, GX, .read_back = GX), .accumulates = true,
    .first_tie_only = true,
    .steps = {STEP(max_backward, BACKWARD_ADD, CLP_GY, CLP_GX, CLP_INDICES)}};

static const clp_pool_op max_double_backward = {
    OP("max_pool_double_backward", GGX | INDICES, GGY, .exact = true), .accumulates = true,
    .first_tie_only = true, .steps = {STEP(gather, REDUCE_PICK, CLP_GGX, CLP_GGY, CLP_INDICES)}};

static const clp_pool_op fractional_max_pool = {
    OP("fractional_max_pool", X | SAMPLES, Y | INDICES, .exact = true, .activated = Y),
    .optional = INDICES, .takes_integers = true,
    .steps = {STEP(fractional, REDUCE_MAX, CLP_X, CLP_Y, CLP_INDICES, CLP_SAMPLES)}};

/* Without the samples, a fractional window's index may be anywhere, as unpooling's may. */
static const clp_pool_op fractional_backward = {
    OP("max_pool_backward", GY | INDICES, GX, .read_back = GX), .accumulates = true,
    .unpools = true, .first_tie_only = true,
    .steps = {STEP(unpool, BACKWARD_ADD, CLP_GY, CLP_GX, CLP_INDICES)}};

static const clp_pool_op fractional_double_backward = {
    OP("max_pool_double_backward", GGX | INDICES, GGY, .exact = true), .accumulates = true,
    .unpools = true, .first_tie_only = true,
    .steps = {STEP(gather, REDUCE_PICK, CLP_GGX, CLP_GGY, CLP_INDICES)}};

/* Finding the first maximum again once is cheaper than each cell searching each of its windows. */
static const clp_pool_op first_tie_backward = {
    OP("max_pool_backward_from_values", X | Y | GY, GX, .read_back = GX), .accumulates = true,
    .steps = {STEP(reduce, REDUCE_MAX, CLP_X, NONE, CLP_SCRATCH),
              STEP(max_backward, BACKWARD_ADD, CLP_GY, CLP_GX, CLP_SCRATCH)}};

static const clp_pool_op first_tie_double_backward = {
    OP("max_pool_double_backward_from_values", X | Y | GGX, GGY, .exact = true),
    .accumulates = true,
    .steps = {STEP(reduce, REDUCE_MAX, CLP_X, NONE, CLP_SCRATCH),
              STEP(gather, REDUCE_PICK, CLP_GGX, CLP_GGY, CLP_SCRATCH)}};

static const clp_pool_op all_ties_backward = {
    OP("max_pool_backward_from_values", X | Y | GY, GX), .accumulates = true,
    .steps = {STEP(weighted_backward, BACKWARD_TIES, CLP_GY, CLP_GX, NONE, CLP_X, CLP_Y)}};

static const clp_pool_op all_ties_double_backward = {
    OP("max_pool_double_backward_from_values", X | Y | GGX, GGY), .accumulates = true,
    .steps = {STEP(weighted_reduce, REDUCE_TIED_SUM, CLP_GGX, CLP_GGY, NONE, CLP_X, CLP_Y)}};

static const clp_pool_op avg_pool = {OP("avg_pool", X, Y, .activated = Y), .takes_integers = true,
                                     .accumulates = true, .averages = true,
                                     .steps = {STEP(reduce, REDUCE_SUM, CLP_X, CLP_Y)}};

static const clp_pool_op avg_backward = {OP("avg_pool_backward", GY, GX), .accumulates = true,
                                         .averages = true,
                                         .steps = {STEP(backward, BACKWARD_SUM, CLP_GY, CLP_GX)}};

static const clp_pool_op avg_double_backward = {
    OP("avg_pool_double_backward", GGX, GGY), .accumulates = true, .averages = true,
    .steps = {STEP(reduce, REDUCE_SUM, CLP_GGX, CLP_GGY)}};

static const clp_pool_op quantized_avg_pool = {
    OP("quantized_avg_pool", X, Y, .exact = true), .takes_integers = true, .averages = true,
    .quantized = true, .steps = {STEP(reduce, REDUCE_SUM, CLP_X, CLP_Y)}};

static const clp_pool_op sum_pool = {OP("sum_pool", X, Y, .activated = Y), .takes_integers = true,
                                     .accumulates = true,
                                     .steps = {STEP(reduce, REDUCE_SUM, CLP_X, CLP_Y)}};

/* The variants that stage their results have no room for wider ones. */
static const clp_pool_op widening_sum = {
    OP("sum_pool", X, Y, .activated = Y), .takes_integers = true, .widens = true,
    .steps = {STEP(weighted_reduce, REDUCE_SUM, CLP_X, CLP_Y)}};

static const clp_pool_op sum_backward = {OP("sum_pool_backward", GY, GX), .accumulates = true,
                                         .steps = {STEP(backward, BACKWARD_SUM, CLP_GY, CLP_GX)}};

static const clp_pool_op sum_double_backward = {
    OP("sum_pool_double_backward", GGX, GGY), .accumulates = true,
    .steps = {STEP(reduce, REDUCE_SUM, CLP_GGX, CLP_GGY)}};

static const clp_pool_op lp_pool = {OP("lp_pool", X, Y, .activated = Y),
                                    .steps = {STEP(reduce, REDUCE_LP, CLP_X, CLP_Y)}};

static const clp_pool_op lp_backward = {
    OP("lp_pool_backward", X | Y | GY, GX), .accumulates = true,
    .steps = {STEP(weighted_backward, BACKWARD_LP, CLP_GY, CLP_GX, NONE, CLP_X, CLP_Y)}};

static const clp_pool_op lp_double_backward = {
    OP("lp_pool_double_backward", X | Y | GY | GGX, GGY | GX), .optional = GGY | GX,
    .accumulates = true,
    .steps = {
        STEP_FOR(CLP_GGY, weighted_reduce, REDUCE_LP_DOT, CLP_GGX, CLP_GGY, NONE, CLP_X, CLP_Y),
        STEP_FOR(CLP_GX, weighted_reduce, REDUCE_LP_DOT, CLP_GGX, CLP_SCRATCH, NONE, CLP_X, CLP_Y),
        STEP_FOR(CLP_GX, weighted_backward, BACKWARD_LP_CURVATURE, CLP_GY, CLP_GX, NONE, CLP_X,
                 CLP_Y, CLP_GGX, CLP_SCRATCH)}};

static const clp_pool_op unpool = {
    OP("max_unpool", Y | INDICES, X, .exact = true), .takes_integers = true, .unpools = true,
    .steps = {STEP(unpool, BACKWARD_ASSIGN, CLP_Y, CLP_X, CLP_INDICES)}};

static const clp_pool_op unpool_backward = {
    OP("max_unpool_backward", GX | INDICES, GY, .exact = true), .accumulates = true,
    .unpools = true, .steps = {STEP(gather, REDUCE_PICK, CLP_GX, CLP_GY, CLP_INDICES)}};

static const clp_pool_op unpool_double_backward = {
    OP("max_unpool_double_backward", GGY | INDICES, GGX, .read_back = GGX), .accumulates = true,
    .unpools = true, .steps = {STEP(unpool, BACKWARD_ADD, CLP_GGY, CLP_GGX, CLP_INDICES)}};

static const clp_pool_op *const listed[] = {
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
    &fractional_max_pool,
    &quantized_avg_pool,
};

const clp_op *clp_pool_op_at(size_t position) {
    return position < CLP_COUNT(listed) ? &listed[position]->op : NULL;
}

#define RUN_LP(which, p, ...)                                                                      \
    clp_run_pooling(runtime, (clp_call){.op = &(which)->op, .tensors = {__VA_ARGS__}}, window, p,  \
                    0, launch)
#define RUN(which, ...) RUN_LP(which, 0, __VA_ARGS__)

static bool rewards_all_ties(const clpool_window *window) {
    return window && window->tie_rule == CLPOOL_TIE_ALL;
}

static bool is_fractional(const clpool_window *window) {
    return window && window->placement == CLPOOL_FRACTIONAL;
}

static bool is_widened(const clpool_tensor *x, const clpool_tensor *y) {
    return x && y && !clp_is_float(x->dtype) &&
           (y->dtype == CLPOOL_INT32 || y->dtype == CLPOOL_INT64) &&
           clpool_dtype_size(x->dtype) < clpool_dtype_size(y->dtype);
}

clpool_status clpool_max_pool(clpool_runtime *runtime, const clpool_window *window,
                              const clpool_tensor *x, const clpool_tensor *y,
                              const clpool_tensor *indices, const clpool_launch *launch) {
    return RUN(&max_pool, [CLP_X] = x, [CLP_Y] = y, [CLP_INDICES] = indices);
}

clpool_status clpool_fractional_max_pool(clpool_runtime *runtime, const clpool_window *window,
                                         const clpool_tensor *x, const clpool_tensor *samples,
                                         const clpool_tensor *y, const clpool_tensor *indices,
                                         const clpool_launch *launch) {
    return RUN(&fractional_max_pool, [CLP_X] = x, [CLP_SAMPLES] = samples, [CLP_Y] = y,
               [CLP_INDICES] = indices);
}

clpool_status clpool_max_pool_backward(clpool_runtime *runtime, const clpool_window *window,
                                       const clpool_tensor *gy, const clpool_tensor *indices,
                                       const clpool_tensor *gx, const clpool_launch *launch) {
    return RUN(is_fractional(window) ? &fractional_backward : &max_backward, [CLP_GY] = gy,
               [CLP_INDICES] = indices, [CLP_GX] = gx);
}

clpool_status clpool_max_pool_double_backward(clpool_runtime *runtime, const clpool_window *window,
                                              const clpool_tensor *ggx,
                                              const clpool_tensor *indices,
                                              const clpool_tensor *ggy,
                                              const clpool_launch *launch) {
    return RUN(is_fractional(window) ? &fractional_double_backward : &max_double_backward,
               [CLP_GGX] = ggx, [CLP_INDICES] = indices, [CLP_GGY] = ggy);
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

clpool_status clpool_quantized_avg_pool(clpool_runtime *runtime, const clpool_window *window,
                                        const clpool_quantization *quantization,
                                        const clpool_tensor *x, const clpool_tensor *y,
                                        const clpool_launch *launch) {
    clp_scalars scalars;
    clp_call call = {&quantized_avg_pool.op, .tensors = {[CLP_X] = x, [CLP_Y] = y},
                     .scalars = &scalars};
    CLP_TRY(clp_blame(call.op->name, clp_check_quantization(quantization, x, &scalars)));
    return clp_run_pooling(runtime, call, window, 0, 0, launch);
}

clpool_status clpool_sum_pool(clpool_runtime *runtime, const clpool_window *window,
                              const clpool_tensor *x, const clpool_tensor *y,
                              const clpool_launch *launch) {
    return RUN(is_widened(x, y) ? &widening_sum : &sum_pool, [CLP_X] = x, [CLP_Y] = y);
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
                        lp_double_backward.op.name);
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
