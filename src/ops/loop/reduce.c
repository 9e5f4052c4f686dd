#include <clpool/reduce.h>

#include "ops/loop/loop.h"

#include <math.h>

enum {
    X,
    Y,
    INDICES
};

/* The tuning file has these numbers. The kinds' own come first. */
enum {
    NORM_0 = 32,
    NORM_1,
    NORM_2,
    NORM_HIGHEST,
    NORM_LOWEST
};

static const int functions[] = {[CLPOOL_REDUCE_SUM] = OF_SUM,
                                [CLPOOL_REDUCE_MEAN] = OF_MEAN,
                                [CLPOOL_REDUCE_VARIANCE] = OF_MOMENTS,
                                [CLPOOL_REDUCE_DEVIATION] = OF_MOMENTS,
                                [CLPOOL_REDUCE_NORM] = OF_NORM_P,
                                [CLPOOL_REDUCE_MIN] = OF_MIN,
                                [CLPOOL_REDUCE_MAX] = OF_MAX,
                                [CLPOOL_REDUCE_ANY] = OF_ANY,
                                [CLPOOL_REDUCE_ALL] = OF_ALL,
                                [NORM_0] = OF_NONZEROS,
                                [NORM_1] = OF_NORM_1,
                                [NORM_2] = OF_NORM_2,
                                [NORM_HIGHEST] = OF_MAX_SIZE,
                                [NORM_LOWEST] = OF_MIN_SIZE};

/* Gives the axes that the result has: all, or only the kept ones. */
static clpool_status check_result(const clp_call *call, size_t number, const clp_shape *shape,
                                  unsigned reduced, unsigned *axes) {
    bool keeps_ones = call->tensors[number] && call->tensors[number]->rank == shape->rank;
    *axes = clp_all_axes(shape) & (keeps_ones ? ~0u : ~reduced);
    return clp_check_has_shape(
        call, number, keeps_ones ? clp_with_ones(*shape, reduced) : clp_only(shape, ~reduced));
}

static clpool_status check_types(const clp_call *call, int function, int64_t terms) {
    const clpool_tensor *y = call->tensors[Y], *indices = call->tensors[INDICES];
    bool has_indices = function == OF_MIN || function == OF_MAX;
    bool is_exact = has_indices || function == OF_SUM || function == OF_ANY || function == OF_ALL;
    if (indices && !has_indices)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "only a minimum or a maximum has indices");
    if (!y && !indices)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "y is NULL");
    if (y && !is_exact && !clp_is_float(y->dtype))
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "y is %s, but this reduction needs floating point",
                        clpool_dtype_name(y->dtype));
    if (indices && indices->dtype == CLPOOL_INT32 && terms > INT32_MAX)
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH,
                        "indices is int32, which does not hold every position");
    if (terms == 0 && function >= OF_MAX && function <= OF_MIN_SIZE)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "a reduced axis is empty, and so has no extreme");
    return clp_check_index_type(call, INDICES);
}

static clpool_status describe(const clp_call *call, clp_loops *loops) {
    const clpool_tensor *const *t = call->tensors;
    clp_shape shape = clp_shape_of(t[X]);
    unsigned all = clp_all_axes(&shape), reduced = (unsigned)call->attrs->axes & all, y_axes,
             index_axes;
    int function = functions[call->attrs->function];
    CLP_TRY(check_types(call, function, clp_count_indices(&shape, reduced)));
    CLP_TRY(check_result(call, Y, &shape, reduced, &y_axes));
    CLP_TRY(check_result(call, INDICES, &shape, reduced, &index_axes));
    if (!clp_is_float(t[X]->dtype) && !(t[Y] && clp_is_float(t[Y]->dtype)))
        loops->dtype = CLPOOL_INT64;
    if (t[INDICES])
        function = function == OF_MAX ? OF_ARGMAX : OF_ARGMIN;
    clp_add_loop(
        loops, function, shape, reduced,
        CLP_SLOTS(clp_tensor_slot(call, X, all, A_ZERO),
                  t[INDICES] ? clp_position_slot(&shape, reduced) : clp_constant_slot(A_ZERO)),
        CLP_SLOTS(clp_tensor_slot(call, Y, y_axes, A_ZERO),
                  clp_tensor_slot(call, INDICES, index_axes, A_ZERO)))
        ->parameter =
        call->attrs->function == CLPOOL_REDUCE_DEVIATION ? SPREAD_DEVIATION : SPREAD_VARIANCE;
    return CLPOOL_OK;
}

const clp_loop_op clp_reduce = {
    CLP_LOOP_OP("reduce", CLP_ARG(X), CLP_ARG(Y) | CLP_ARG(INDICES), "x", "y", "indices"),
    .describe = describe, .optional = CLP_ARG(Y) | CLP_ARG(INDICES)};

static clpool_status check_settings(const clpool_reduction *reduction) {
    CLP_TRY(CLP_CHECK_SETTINGS("the reduction", reduction));
    if ((unsigned)reduction->kind > CLPOOL_REDUCE_ALL)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "there is no kind of reduction number %d",
                        (int)reduction->kind);
    if (isnan(reduction->p) || !isfinite(reduction->correction))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "p is %g and the correction %g", reduction->p,
                        reduction->correction);
    return CLPOOL_OK;
}

clpool_status clpool_reduce(clpool_runtime *runtime, const clpool_reduction *reduction,
                            const clpool_tensor *x, const clpool_tensor *y,
                            const clpool_tensor *indices, const clpool_launch *launch) {
    CLP_TRY(clp_blame(clp_reduce.op.name, check_settings(reduction)));
    double p = reduction->p;
    clp_attrs attrs = {reduction->kind, .axes = reduction->axes & (CLP_AXIS(AXES) - 1)};
    if (reduction->kind == CLPOOL_REDUCE_NORM && (p == 0 || p == 1 || p == 2 || isinf(p)))
        attrs.function = !isinf(p) ? NORM_0 + (int)p : p > 0 ? NORM_HIGHEST : NORM_LOWEST;
    clp_scalars scalars = {.reals = {clp_real_of(p), [2] = clp_real_of(reduction->correction)}};
    return CLP_RUN_LOOPS(&clp_reduce, attrs, scalars, x, y, indices);
}
