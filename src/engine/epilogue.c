#include "engine/epilogue.h"

#include "core/error.h"
#include "core/tensor.h"
#include "engine/op.h"

#include <math.h>

clpool_status clp_check_epilogue(const clp_call *call, const clpool_launch *launch) {
    int activation = call->epilogue.activation;
    if (activation == ACTIVATION_NONE)
        return CLPOOL_OK;
    if (activation < 0 || activation >= ACTIVATION_COUNT)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "there is no activation number %d", activation);
    if (!call->op->activated || !call->op->family->epilogue.size)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "this operation takes no activation");
    if (launch->accumulate)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "an activation cannot be used with launch.accumulate");
    for (size_t i = 0; i < clp_tensor_count(call); i++)
        if (clp_is_among(call, i, call->op->activated) &&
            !clp_is_float(clp_tensor_at(call, i)->dtype))
            return CLP_FAIL(
                CLPOOL_TYPE_MISMATCH, "%s is %s, but an activation needs floating point",
                clp_arg_name(call->op, i), clpool_dtype_name(clp_tensor_at(call, i)->dtype));
    return CLPOOL_OK;
}

double clp_activate(const clp_epilogue *epilogue, double value) {
    switch (epilogue->activation) {
    case ACTIVATION_RELU:
        return fmax(value, 0);
    case ACTIVATION_CLAMP:
        return fmin(fmax(value, epilogue->alpha), epilogue->beta);
    case ACTIVATION_LEAKY_RELU:
        return value > 0 ? value : value * epilogue->alpha;
    case ACTIVATION_SILU:
        return value / (1 + exp(-value));
    default:
        return value;
    }
}
