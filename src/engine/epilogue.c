#include "engine/epilogue.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/tensor.h"
#include "engine/op.h"

#include <math.h>

const char *clpool_activation_name(clpool_activation activation) {
    static const char *const names[] = {
        [ACTIVATION_NONE] = "none",           [ACTIVATION_RELU] = "relu",
        [ACTIVATION_CLAMP] = "clamp",         [ACTIVATION_LEAKY_RELU] = "leaky_relu",
        [ACTIVATION_SILU] = "silu",           [ACTIVATION_SIGMOID] = "sigmoid",
        [ACTIVATION_TANH] = "tanh",           [ACTIVATION_GELU] = "gelu",
        [ACTIVATION_GELU_TANH] = "gelu_tanh", [ACTIVATION_ELU] = "elu",
        [ACTIVATION_HARDSWISH] = "hardswish", [ACTIVATION_HARDSIGMOID] = "hardsigmoid",
    };
    return (size_t)activation < CLP_COUNT(names) ? names[activation] : NULL;
}

static clpool_status check_numbers(const clpool_epilogue *given) {
    const char *name = clpool_activation_name(given->activation);
    if (!name)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "there is no activation number %d",
                        (int)given->activation);
    if (given->activation == CLPOOL_CLAMP && !(given->alpha <= given->beta))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "there is nothing to clamp to from %g to %g",
                        given->alpha, given->beta);
    if ((given->activation == CLPOOL_LEAKY_RELU || given->activation == CLPOOL_ELU) &&
        !isfinite(given->alpha))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s's alpha is %g; it must be finite", name,
                        given->alpha);
    return CLPOOL_OK;
}

clpool_status clp_add_epilogue(clp_call *call, const clpool_launch *launch) {
    const clpool_epilogue *given = launch->epilogue;
    CLP_TRY(clp_check_reserved("the epilogue", given->reserved, sizeof given->reserved));
    CLP_TRY(
        clp_check_reserved("the epilogue", given->reserved_flags, sizeof given->reserved_flags));
    CLP_TRY(check_numbers(given));
    if (given->activation && !call->op->activated)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "this operation takes no activation");
    if (given->residual && !call->op->residual)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "this operation takes no residual");
    if (launch->accumulate && (given->activation || given->residual))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "an epilogue cannot be used with launch.accumulate");
    call->epilogue = *given;
    if (given->residual)
        call->tensors[call->op->residual] = given->residual;
    return CLPOOL_OK;
}

static clpool_status check_residual(const clpool_tensor *residual, const clpool_tensor *result) {
    CLP_TRY(clp_check_tensor("residual", residual));
    if (residual->dtype != result->dtype)
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "residual is %s, but the result is %s",
                        clpool_dtype_name(residual->dtype), clpool_dtype_name(result->dtype));
    if (!clp_same_shape(residual, result))
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "residual is %s, but the result is %s",
                        clp_shape_text(residual->rank, residual->shape).text,
                        clp_shape_text(result->rank, result->shape).text);
    return CLPOOL_OK;
}

clpool_status clp_check_epilogue(const clp_call *call) {
    const clp_op *op = call->op;
    for (size_t i = 0; i < CLP_LIST; i++) {
        if (!clp_is_among(call, i, op->activated))
            continue;
        if (call->epilogue.activation && !clp_is_float(call->tensors[i]->dtype))
            return CLP_FAIL(CLPOOL_TYPE_MISMATCH,
                            "%s is %s, but an activation needs floating point", clp_arg_name(op, i),
                            clpool_dtype_name(call->tensors[i]->dtype));
        if (op->residual && call->tensors[op->residual])
            CLP_TRY(check_residual(call->tensors[op->residual], call->tensors[i]));
    }
    return CLPOOL_OK;
}

double clp_activate(const clpool_epilogue *epilogue, double x) {
    double sigmoid = 1 / (1 + exp(-x)), hard_sigmoid = fmin(fmax(x / 6 + 0.5, 0), 1);
    const double results[] = {
        [CLPOOL_NO_ACTIVATION] = x,
        [CLPOOL_RELU] = fmax(x, 0),
        [CLPOOL_CLAMP] = fmin(fmax(x, epilogue->alpha), epilogue->beta),
        [CLPOOL_LEAKY_RELU] = x > 0 ? x : x * epilogue->alpha,
        [CLPOOL_SILU] = x * sigmoid,
        [CLPOOL_SIGMOID] = sigmoid,
        [CLPOOL_TANH] = tanh(x),
        [CLPOOL_GELU] = x * erfc(-x / sqrt(2)) / 2,
        [CLPOOL_GELU_TANH] = x * (1 + tanh(sqrt(2 / acos(-1)) * (x + 0.044715 * x * x * x))) / 2,
        [CLPOOL_ELU] = x > 0 ? x : epilogue->alpha * expm1(x),
        [CLPOOL_HARDSWISH] = x * hard_sigmoid,
        [CLPOOL_HARDSIGMOID] = hard_sigmoid,
    };
    return results[epilogue->activation];
}
