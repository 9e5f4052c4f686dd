#include <clpool/random.h>

#include "ops/loop/loop.h"

#include <float.h>
#include <math.h>

enum {
    X, /* or the chances */
    Y,
    MASK
};

static clpool_status describe(const clp_call *call, clp_loops *loops) {
    static const int64_t precision[] = {
        [CLPOOL_FLOAT32] = 24, [CLPOOL_FLOAT64] = 53, [CLPOOL_FLOAT16] = 11, [CLPOOL_BFLOAT16] = 8};
    const clp_op *op = call->op;
    int function = op == &clp_uniform.op     ? MAP_UNIFORM
                   : op == &clp_normal.op    ? MAP_NORMAL
                   : op == &clp_bernoulli.op ? MAP_BERNOULLI
                                             : MAP_DROPOUT;
    clp_shape shape = clp_shape_of(call->tensors[Y]);
    unsigned all = clp_all_axes(&shape);
    CLP_TRY(function == MAP_DROPOUT ? clp_check_has_shape(call, X, shape)
                                    : clp_check_broadcasts(call, X, &shape));
    CLP_TRY(clp_check_has_shape(call, MASK, shape));
    clp_add_loop(
        loops, function, shape, 0,
        CLP_SLOTS(clp_tensor_slot(call, X, all, A_NUMBER), clp_position_slot(&shape, all)),
        CLP_SLOTS(clp_tensor_slot(call, Y, all, A_ZERO), clp_tensor_slot(call, MASK, all, A_ZERO)))
        ->parameter = function == MAP_UNIFORM ? precision[call->tensors[Y]->dtype] : 0;
    return CLPOOL_OK;
}

#define A(name) CLP_ARG(name)

const clp_loop_op clp_uniform = {CLP_LOOP_OP("uniform", 0, A(Y), NULL, "y"), .describe = describe,
                                 .floats = A(Y)};
const clp_loop_op clp_normal = {CLP_LOOP_OP("normal", 0, A(Y), NULL, "y"), .describe = describe,
                                .floats = A(Y)};
const clp_loop_op clp_bernoulli = {CLP_LOOP_OP("bernoulli", A(X), A(Y), "chances", "y"),
                                   .op.in_place[Y] = A(X),
                                   .describe = describe,
                                   .optional = A(X),
                                   .floats = A(X),
                                   .positive = A(X)};
const clp_loop_op clp_dropout = {CLP_LOOP_OP("dropout", A(X), A(Y) | A(MASK), "x", "y", "mask"),
                                 .op.in_place[Y] = A(X), .describe = describe, .optional = A(MASK),
                                 .floats = A(X) | A(Y)};

static clpool_status draw(clpool_runtime *runtime, const clp_loop_op *op,
                          const clpool_random *stream, double first, double second,
                          const clpool_tensor *const *tensors, const clpool_launch *launch) {
    CLP_TRY(clp_blame(op->op.name, CLP_CHECK_SETTINGS("the stream", stream)));
    clp_scalars scalars = {{clp_real_of(first), clp_real_of(second)},
                           {(int64_t)stream->seed, (int64_t)stream->offset}};
    return clp_run_loops(runtime, op, (clp_attrs){0}, scalars, tensors, MASK + 1, launch);
}

#define DRAW(op, first, second, ...)                                                               \
    draw(runtime, op, stream, first, second, (const clpool_tensor * [MASK + 1]){__VA_ARGS__},      \
         launch)

static clpool_status check_chance(const char *name, double p) {
    return p >= 0 && p <= 1 ? CLPOOL_OK
                            : clp_blame(name, CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                                                       "p is %g; it must be from 0 to 1", p));
}

clpool_status clpool_uniform(clpool_runtime *runtime, const clpool_random *stream, double low,
                             double high, const clpool_tensor *y, const clpool_launch *launch) {
    double most = y && y->dtype == CLPOOL_FLOAT64 ? DBL_MAX : FLT_MAX;
    if (!(low <= high && fmax(high - low, fmax(-low, high)) <= most))
        return clp_blame(
            clp_uniform.op.name,
            CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "there is no finite range from %g to %g", low, high));
    return DRAW(&clp_uniform, low, high, NULL, y);
}

clpool_status clpool_normal(clpool_runtime *runtime, const clpool_random *stream, double mean,
                            double deviation, const clpool_tensor *y, const clpool_launch *launch) {
    if (!(deviation >= 0))
        return clp_blame(clp_normal.op.name,
                         CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                                  "the deviation is %g; it must be 0 or more", deviation));
    return DRAW(&clp_normal, mean, deviation, NULL, y);
}

clpool_status clpool_bernoulli(clpool_runtime *runtime, const clpool_random *stream, double p,
                               const clpool_tensor *chances, const clpool_tensor *y,
                               const clpool_launch *launch) {
    CLP_TRY(check_chance(clp_bernoulli.op.name, chances ? 0 : p));
    return DRAW(&clp_bernoulli, p, 0, chances, y);
}

clpool_status clpool_dropout(clpool_runtime *runtime, const clpool_random *stream, double p,
                             const clpool_tensor *x, const clpool_tensor *y,
                             const clpool_tensor *mask, const clpool_launch *launch) {
    CLP_TRY(check_chance(clp_dropout.op.name, p));
    return DRAW(&clp_dropout, p, p < 1 ? 1 / (1 - p) : 0, x, y, mask);
}
