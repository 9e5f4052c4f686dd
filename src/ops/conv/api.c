/* The convolution operations. */
#include <clpool/conv.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "ops/conv/family.h"

#define X CLP_ARG(CLP_CONV_X)
#define Y CLP_ARG(CLP_CONV_Y)
#define W CLP_ARG(CLP_CONV_W)
#define B CLP_ARG(CLP_CONV_B)
#define R CLP_ARG(CLP_CONV_RESIDUAL)

#define OP(called, from, to, ...)                                                                  \
    .op.name = (called), .op.family = &clp_conv_family, .op.args = {__VA_ARGS__},                  \
    .op.inputs = (from), .op.outputs = (to)
#define WITH_EPILOGUE(result)                                                                      \
    .op.activated = CLP_ARG(result), .op.residual = CLP_CONV_RESIDUAL, .op.in_place[result] = R

enum {
    SECOND_FORWARD = CLP_CONV_BIAS + 1,
    MATMUL,
    SECOND_INPUT, /* not listed from here on, since they have the same names */
    MATMUL_BY_A
};

static const clp_conv_op operations[] = {
    {OP("conv", X | W | B | R, Y, "x"), WITH_EPILOGUE(CLP_CONV_Y), .direction = CLP_CONV_FORWARD},
    {OP("conv_input_backward", Y | W | B | R, X, "gx", "gy"), WITH_EPILOGUE(CLP_CONV_X),
     .direction = CLP_CONV_INPUT},
    {OP("conv_weights_backward", X | Y, W, "x", "gy", "gw"), .direction = CLP_CONV_WEIGHTS},
    {OP("conv_bias_backward", Y, B, NULL, "gy", NULL, "gb"), .direction = CLP_CONV_BIAS},
    {OP("conv_weights_double_backward", X | W, Y, "x", "ggy", "ggw"), .direction = CLP_CONV_FORWARD,
     .takes_transposed_sizes = true},
    {OP("matmul", X | W | B | R, Y, "a", "c", "b"), WITH_EPILOGUE(CLP_CONV_Y)},
    {OP("conv_weights_double_backward", Y | W, X, "gx", "gy", "ggw"), .direction = CLP_CONV_INPUT},
    {OP("matmul", X | W | R, Y, "b", "c", "a", NULL, "the bias or residual"),
     WITH_EPILOGUE(CLP_CONV_Y)},
};

const clp_op *clp_conv_op_at(size_t position) {
    return position < SECOND_INPUT ? &operations[position].op : NULL;
}

const clp_op *clp_matmul_op(bool weighs_by_a) {
    return &operations[weighs_by_a ? MATMUL_BY_A : MATMUL].op;
}

static clp_attrs attrs_of(const clpool_window *window, int64_t groups) {
    return (clp_attrs){window ? *window : (clpool_window){0}, groups, window != NULL};
}

/* The tensors are in order of role. */
#define CALL(which, ...)                                                                           \
    ((clp_call){.op = &operations[which].op, .attrs = &attrs, .tensors = {__VA_ARGS__}})

clpool_status clpool_conv(clpool_runtime *runtime, const clpool_window *window, int64_t groups,
                          const clpool_tensor *x, const clpool_tensor *w, const clpool_tensor *bias,
                          const clpool_tensor *y, const clpool_launch *launch) {
    clp_attrs attrs = attrs_of(window, groups);
    return clp_execute(runtime, &CALL(CLP_CONV_FORWARD, x, y, w, bias), 1, launch);
}

clpool_status clpool_conv_input_backward(clpool_runtime *runtime, const clpool_window *window,
                                         int64_t groups, const clpool_tensor *gy,
                                         const clpool_tensor *w, const clpool_tensor *bias,
                                         const clpool_tensor *gx, const clpool_launch *launch) {
    clp_attrs attrs = attrs_of(window, groups);
    return clp_execute(runtime, &CALL(CLP_CONV_INPUT, gx, gy, w, bias), 1, launch);
}

clpool_status clpool_conv_weights_backward(clpool_runtime *runtime, const clpool_window *window,
                                           int64_t groups, const clpool_tensor *x,
                                           const clpool_tensor *gy, const clpool_tensor *gw,
                                           const clpool_launch *launch) {
    clp_attrs attrs = attrs_of(window, groups);
    return clp_execute(runtime, &CALL(CLP_CONV_WEIGHTS, x, gy, gw), 1, launch);
}

clpool_status clpool_conv_bias_backward(clpool_runtime *runtime, const clpool_window *window,
                                        const clpool_tensor *gy, const clpool_tensor *gb,
                                        const clpool_launch *launch) {
    clp_attrs attrs = attrs_of(window, 1);
    return clp_execute(runtime, &CALL(CLP_CONV_BIAS, NULL, gy, NULL, gb), 1, launch);
}

clpool_status clpool_conv_weights_double_backward(clpool_runtime *runtime,
                                                  const clpool_window *window, int64_t groups,
                                                  const clpool_tensor *x, const clpool_tensor *gy,
                                                  const clpool_tensor *ggw,
                                                  const clpool_tensor *ggy, const clpool_tensor *gx,
                                                  const clpool_launch *launch) {
    clp_attrs attrs = attrs_of(window, groups);
    const clp_call calls[] = {CALL(SECOND_FORWARD, x, ggy, ggw), CALL(SECOND_INPUT, gx, gy, ggw)};
    if (!ggy && !gx)
        return clp_blame(calls->op->name,
                         CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "ggy and gx are both NULL"));
    return clp_execute(runtime, ggy ? calls : calls + 1, ggy && gx ? 2 : 1, launch);
}
