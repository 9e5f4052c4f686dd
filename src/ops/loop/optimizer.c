/* Each parameter is a call of its own, so that each has its own plan. */
#include <clpool/optimizer.h>

#include "ops/loop/loop.h"
#include "runtime/driver.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    VALUE,
    GRADIENT,
    MEAN,
    SQUARE,
    LARGEST,
    NEW_VALUE,
    NEW_MEAN,
    NEW_SQUARE,
    NEW_LARGEST,
    TENSORS
};

/* The flag says that SGD has momentum. */
static clpool_status describe(const clp_call *call, clp_loops *loops) {
    clp_shape shape = clp_shape_of(call->tensors[VALUE]);
    clp_slot slots[TENSORS];
    for (size_t i = 0; i < TENSORS; i++) {
        CLP_TRY(clp_check_has_shape(call, i, shape));
        slots[i] = clp_tensor_slot(call, i, clp_all_axes(&shape), A_ZERO);
    }
    if (call->attrs->flag && !(call->tensors[MEAN] && call->tensors[NEW_MEAN]))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "there is momentum, but a mean is NULL");
    if (!call->tensors[LARGEST] != !call->tensors[NEW_LARGEST])
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "largest_square is NULL in only one of the parameter and its update");
    clp_add_loop(loops, call->op == &clp_sgd.op ? MAP_SGD : MAP_ADAM, shape, 0, slots, NEW_VALUE,
                 slots + NEW_VALUE, TENSORS - NEW_VALUE);
    return CLPOOL_OK;
}

#define A(name) CLP_ARG(name)
#define OP(name, left_out)                                                                         \
    {                                                                                              \
        CLP_LOOP_OP(name, A(NEW_VALUE) - 1, A(TENSORS) - A(NEW_VALUE), "value", "gradient",        \
                    "mean", "square", "largest_square", "the new value", "the new mean",           \
                    "the new square", "the new largest_square"),                                   \
            .op.in_place = {[NEW_VALUE] = A(VALUE), A(MEAN), A(SQUARE), A(LARGEST)},               \
            .describe = describe, .floats = ~0u, .positive = A(SQUARE) | A(LARGEST),               \
            .optional = A(LARGEST) | A(NEW_LARGEST) | (left_out)                                   \
    }

const clp_loop_op clp_sgd = OP("sgd", A(MEAN) | A(NEW_MEAN) | A(SQUARE) | A(NEW_SQUARE));
const clp_loop_op clp_adam = OP("adam", 0);

static clpool_status check_settings(const clpool_optimizer *o, const clpool_parameter *parameters,
                                    int count) {
    CLP_TRY(CLP_CHECK_SETTINGS("the optimizer", o));
    CLP_TRY(clp_check_reserved("the optimizer", o->reserved_flags, sizeof o->reserved_flags));
    const struct {
        const char *name;
        double value, end;
    } numbers[] = {{"learning_rate", o->learning_rate, INFINITY},
                   {"weight_decay", o->weight_decay, INFINITY},
                   {"momentum", o->momentum, INFINITY},
                   {"dampening", o->dampening, INFINITY},
                   {"beta1", o->beta1, 1},
                   {"beta2", o->beta2, 1},
                   {"eps", o->eps, INFINITY}};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (!(numbers[i].value >= 0 && numbers[i].value < numbers[i].end))
            return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s is %g; it must be from 0 up to %g",
                            numbers[i].name, numbers[i].value, numbers[i].end);
    if (o->step < 1)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the step is %" PRId64 "; it counts from 1",
                        o->step);
    if (!parameters || count < 1 || count > CLPOOL_MAX_PARAMETERS)
        return CLP_FAIL(count > CLPOOL_MAX_PARAMETERS ? CLPOOL_TOO_LARGE : CLPOOL_INVALID_ARGUMENT,
                        "there are %d parameters; there must be 1 to %d", parameters ? count : 0,
                        CLPOOL_MAX_PARAMETERS);
    for (int i = 0; i < count; i++)
        CLP_TRY(
            clp_check_reserved("a parameter", parameters[i].reserved, sizeof parameters->reserved));
    return CLPOOL_OK;
}

static clpool_status step(clpool_runtime *runtime, const clp_loop_op *op, bool has_momentum,
                          const clp_scalars *scalars, const clpool_parameter *parameters, int count,
                          const clpool_launch *launch) {
    clp_call *calls = malloc((size_t)count * sizeof *calls);
    if (!calls)
        return clp_blame(op->op.name, CLP_OUT_OF_HOST_MEMORY());
    clp_attrs attrs = {.flag = has_momentum};
    int states = op == &clp_adam ? 3 : has_momentum;
    for (int i = 0; i < count; i++) {
        const clpool_parameter *was = &parameters[i], *now = was->updated ? was->updated : was;
        calls[i] =
            (clp_call){&op->op,
                       &attrs,
                       {was->value, was->gradient, was->mean, was->square, was->largest_square,
                        now->value, now->mean, now->square, now->largest_square},
                       .scalars = scalars};
        for (int unused = states; unused < 3; unused++)
            calls[i].tensors[MEAN + unused] = calls[i].tensors[NEW_MEAN + unused] = NULL;
    }
    clpool_status status = clp_execute(runtime, calls, (size_t)count, launch);
    free(calls);
    return status;
}

clpool_status clpool_sgd(clpool_runtime *runtime, const clpool_optimizer *optimizer,
                         const clpool_parameter *parameters, int count,
                         const clpool_launch *launch) {
    CLP_TRY(clp_blame(clp_sgd.op.name, check_settings(optimizer, parameters, count)));
    const clpool_optimizer *o = optimizer;
    bool has_momentum = o->momentum != 0;
    clp_scalars scalars = {
        {clp_real_of(o->learning_rate), clp_real_of(o->momentum), clp_real_of(1 - o->dampening),
         clp_real_of(o->weight_decay)},
        {o->maximize, o->nesterov && has_momentum, o->step == 1 || !has_momentum}};
    return step(runtime, &clp_sgd, has_momentum, &scalars, parameters, count, launch);
}

clpool_status clpool_adam(clpool_runtime *runtime, const clpool_optimizer *optimizer,
                          const clpool_parameter *parameters, int count,
                          const clpool_launch *launch) {
    CLP_TRY(clp_blame(clp_adam.op.name, check_settings(optimizer, parameters, count)));
    const clpool_optimizer *o = optimizer;
    clp_scalars scalars = {
        {clp_real_of(o->learning_rate / (1 - pow(o->beta1, (double)o->step))),
         clp_real_of(1 - o->beta1), clp_real_of(1 - o->beta2),
         clp_real_of(o->weight_decay * (o->decoupled_weight_decay ? o->learning_rate : 1)),
         clp_real_of(o->eps), clp_real_of(1 / sqrt(1 - pow(o->beta2, (double)o->step)))},
        {o->maximize, o->decoupled_weight_decay}};
    return step(runtime, &clp_adam, false, &scalars, parameters, count, launch);
}
