#include <clpool/elementwise.h>
#include <clpool/gather.h>

#include "ops/loop/loop.h"

/* A gradient has the place of the tensor that it is for. */
enum {
    X,
    Y,
    INDICES
};

static clpool_status check_shapes(const clp_call *call, int axis) {
    const clpool_tensor *x = call->tensors[X], *y = call->tensors[Y];
    const char *x_name = clp_arg_name(call->op, X), *y_name = clp_arg_name(call->op, Y);
    bool fits = x->rank == y->rank;
    for (int i = 0; fits && i < x->rank; i++)
        fits = i == axis || y->shape[i] <= x->shape[i];
    if (!fits)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, which does not fit in %s, of %s", y_name,
                        clp_shape_text(y->rank, y->shape).text, x_name,
                        clp_shape_text(x->rank, x->shape).text);
    if (x->shape[axis] == 0 && clpool_tensor_elements(y) > 0)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "axis %d of %s is empty, so no index is valid", axis,
                        x_name);
    if (x->dtype != y->dtype)
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but %s is %s", y_name,
                        clpool_dtype_name(y->dtype), x_name, clpool_dtype_name(x->dtype));
    return clp_check_index_type(call, INDICES);
}

static clpool_status describe(const clp_call *call, clp_loops *loops) {
    const clpool_tensor *const *t = call->tensors;
    int axis;
    CLP_TRY(clp_find_axis(call, X, call->attrs->axes, &axis));
    CLP_TRY(check_shapes(call, axis));
    clp_shape shape = clp_shape_of(t[Y]);
    unsigned all = clp_all_axes(&shape), indexed = t[INDICES]->rank == 1 ? CLP_AXIS(axis) : all;
    CLP_TRY(clp_check_has_shape(call, INDICES, clp_only(&shape, indexed)));
    clp_slot x = clp_tensor_slot(call, X, all, A_ZERO), y = clp_tensor_slot(call, Y, all, A_ZERO);
    clp_slot indices = clp_tensor_slot(call, INDICES, indexed, A_ZERO);
    clp_shape whole = clp_shape_of(t[X]);
    loops->dtype = clp_is_float(t[X]->dtype) ? loops->dtype : CLPOOL_INT64;
    bool backward = call->op->outputs & CLP_ARG(X);
    bool is_narrow = backward && clpool_dtype_size(t[X]->dtype) < sizeof(float); /* for sums */
    clp_slot sums = is_narrow ? clp_scratch_slot(loops, &whole, all, &x) : x, lines = sums;
    lines.strides[axis] = 0;
    if (backward)
        clp_add_loop(loops, CLPOOL_FN_COPY, whole, 0, NULL, 0, &sums, 1);
    clp_loop *loop =
        backward
            ? clp_add_loop(loops, SCATTER, shape, CLP_AXIS(axis), CLP_SLOTS(y, indices), &lines, 1)
            : clp_add_loop(loops, MAP_GATHER, shape, 0, CLP_SLOTS(lines, indices), &y, 1);
    loop->parameter = loops->index_bound = t[X]->shape[axis];
    loop->index_stride = sums.strides[axis];
    if (backward)
        clp_add_loop(loops, CLPOOL_FN_COPY, whole, 0, &sums, 1, &x, 1)->skipped |= !is_narrow;
    return CLPOOL_OK;
}

const clp_loop_op clp_gather = {
    CLP_LOOP_OP("gather", CLP_ARG(X) | CLP_ARG(INDICES), CLP_ARG(Y), "x", "y", "indices"),
    .op.exact = true, .describe = describe, .indexing = CLP_ARG(INDICES)};
const clp_loop_op clp_gather_backward = {
    CLP_LOOP_OP("gather_backward", CLP_ARG(Y) | CLP_ARG(INDICES), CLP_ARG(X), "gx", "gy",
                "indices"),
    .op.read_back = CLP_ARG(X), .describe = describe, .indexing = CLP_ARG(INDICES)};

clpool_status clpool_gather(clpool_runtime *runtime, int axis, const clpool_tensor *x,
                            const clpool_tensor *indices, const clpool_tensor *y,
                            const clpool_launch *launch) {
    return CLP_RUN_LOOPS(&clp_gather, (clp_attrs){.axes = axis}, (clp_scalars){0}, x, y, indices);
}

clpool_status clpool_gather_backward(clpool_runtime *runtime, int axis, const clpool_tensor *gy,
                                     const clpool_tensor *indices, const clpool_tensor *gx,
                                     const clpool_launch *launch) {
    return CLP_RUN_LOOPS(&clp_gather_backward, (clp_attrs){.axes = axis}, (clp_scalars){0}, gx, gy,
                         indices);
}
