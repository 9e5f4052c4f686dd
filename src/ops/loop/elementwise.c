#include <clpool/elementwise.h>

#include "core/arithmetic.h"
#include "loop/functions.h"
#include "ops/loop/loop.h"

#include <math.h>

enum {
    MAX_OPERANDS = 4,
    Y = MAX_OPERANDS,
    OPERANDS = CLP_ARG(Y) - 1
};

typedef enum domain {
    ANY_TYPE,
    REALS,
    INTEGERS
} domain;

#define SAME_NUMBER(number, name, ...) _Static_assert(CLPOOL_FN_##name == (number), #name);
EACH_FUNCTION(SAME_NUMBER, SAME_NUMBER, SAME_NUMBER)

#define OF_ANY_TYPE(number, name, operands, formula) [number] = {#name, operands, ANY_TYPE},
#define OF_REALS(number, name, operands, formula) [number] = {#name, operands, REALS},
#define OF_INTEGERS(number, name, operands, formula) [number] = {#name, operands, INTEGERS},

static const struct {
    const char *name;
    int operands;
    domain takes;
} functions[] = {EACH_FUNCTION(OF_ANY_TYPE, OF_REALS, OF_INTEGERS)};

const char *clpool_function_name(clpool_function function) {
    return (size_t)function < CLP_COUNT(functions) ? functions[function].name : NULL;
}

int clpool_function_operands(clpool_function function) {
    return (size_t)function < CLP_COUNT(functions) ? functions[function].operands : 0;
}

/* The flag says that some number has a fraction. */
static clpool_status describe(const clp_call *call, clp_loops *loops) {
    int function = (int)call->attrs->function;
    const clpool_tensor *y = call->tensors[Y];
    clp_shape shape = clp_shape_of(y);
    unsigned all = clp_all_axes(&shape);
    clp_slot inputs[MAX_OPERANDS], output = clp_tensor_slot(call, Y, all, A_ZERO);
    bool has_reals = call->attrs->flag || clp_is_float(y->dtype);
    for (int i = 0; i < MAX_OPERANDS; i++) {
        CLP_TRY(clp_check_broadcasts(call, (size_t)i, &shape));
        inputs[i] = clp_tensor_slot(call, (size_t)i, all,
                                    i < functions[function].operands ? A_NUMBER : A_ZERO);
        has_reals |= call->tensors[i] && clp_is_float(call->tensors[i]->dtype);
    }
    if (functions[function].takes == INTEGERS && has_reals)
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s takes only integers and bool",
                        functions[function].name);
    if (!clp_is_float(y->dtype) &&
        (functions[function].takes == REALS || (has_reals && function == CLPOOL_FN_POWER)))
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "y is %s, but this %s needs floating point",
                        clpool_dtype_name(y->dtype), functions[function].name);
    if (function == CLPOOL_FN_RANGE)
        inputs[3] = clp_position_slot(&shape, all);
    if (function == CLPOOL_FN_BIT_NOT && y->dtype == CLPOOL_BOOL)
        function = CLPOOL_FN_NOT;
    loops->dtype = has_reals ? loops->dtype : CLPOOL_INT64;
    clp_add_loop(loops, function, shape, 0, inputs, MAX_OPERANDS, &output, 1);
    return CLPOOL_OK;
}

const clp_loop_op clp_elementwise = {
    CLP_LOOP_OP("elementwise", OPERANDS, CLP_ARG(Y), "a", "b", "c", "d", "y"),
    .op.in_place[Y] = OPERANDS, .describe = describe, .optional = OPERANDS};

static clpool_status check_operands(clpool_function function, const clpool_operand *operands,
                                    int count) {
    if (!clpool_function_name(function))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "there is no function number %d", (int)function);
    if (!operands || count != functions[function].operands)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s takes %d operands, but has %d",
                        functions[function].name, functions[function].operands,
                        operands ? count : 0);
    return CLPOOL_OK;
}

clpool_status clpool_elementwise(clpool_runtime *runtime, clpool_function function,
                                 const clpool_operand *operands, int count, const clpool_tensor *y,
                                 const clpool_launch *launch) {
    CLP_TRY(clp_blame(clp_elementwise.op.name, check_operands(function, operands, count)));
    const clpool_tensor *tensors[] = {[Y] = y};
    clp_attrs attrs = {.function = function};
    clp_scalars scalars = {0};
    for (int i = 0; i < count; i++) {
        double number = operands[i].number;
        if ((tensors[i] = operands[i].tensor))
            continue;
        bool is_whole = fabs(number) < 0x1p63 && number == floor(number);
        attrs.flag |= !is_whole;
        scalars.reals[i] =
            clp_real_of(operands[i].integer ? number + (double)operands[i].integer : number);
        scalars.wholes[i] =
            (int64_t)((uint64_t)operands[i].integer + (uint64_t)(is_whole ? (int64_t)number : 0));
    }
    /* Then one plan serves every number. */
    attrs.flag &= !y || !clp_is_float(y->dtype);
    return clp_run_loops(runtime, &clp_elementwise, attrs, scalars, tensors, CLP_COUNT(tensors),
                         launch);
}
