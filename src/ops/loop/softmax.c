/* Softmax and log-softmax. The attrs' function says whether it is the latter. */
#include <clpool/softmax.h>

#include "ops/loop/loop.h"

enum {
    GIVEN, /* x, or gy */
    MADE,
    Y
};

static clpool_status describe(const clp_call *call, clp_loops *loops) {
    clp_shape shape = clp_shape_of(call->tensors[GIVEN]);
    int axis;
    CLP_TRY(clp_find_axis(call, GIVEN, call->attrs->axes, &axis));
    CLP_TRY(clp_check_has_shape(call, MADE, shape));
    CLP_TRY(clp_check_has_shape(call, Y, shape));
    bool is_log = call->attrs->function;
    unsigned all = clp_all_axes(&shape), line = CLP_AXIS(axis);
    clp_slot given = clp_tensor_slot(call, GIVEN, all, A_ZERO),
             made = clp_tensor_slot(call, MADE, all, A_ZERO);
    clp_slot first = clp_scratch_slot(loops, &shape, ~line, &given);
    if (call->tensors[Y]) {
        clp_slot y = clp_tensor_slot(call, Y, all, A_ZERO);
        clp_add_loop(loops, is_log ? OF_SUM : OF_PRODUCTS, shape, line,
                     CLP_SLOTS(given, is_log ? clp_constant_slot(A_ZERO) : y), CLP_SLOTS(first));
        clp_add_loop(loops, is_log ? MAP_LOG_SOFTMAX_BACKWARD : MAP_SOFTMAX_BACKWARD, shape, 0,
                     CLP_SLOTS(given, y, first), CLP_SLOTS(made));
    } else {
        clp_slot second = clp_scratch_slot(loops, &shape, ~line, &given);
        clp_add_loop(loops, OF_EXPONENTIALS, shape, line, CLP_SLOTS(given),
                     CLP_SLOTS(first, second))
            ->parameter = is_log;
        clp_add_loop(loops, is_log ? MAP_LOG_SOFTMAX : MAP_SOFTMAX, shape, 0,
                     CLP_SLOTS(given, first, second), CLP_SLOTS(made));
    }
    loops->each->skipped = loops->each[1].skipped;
    return CLPOOL_OK;
}

#define OP(name, more, ...)                                                                        \
    {                                                                                              \
        CLP_LOOP_OP(name, CLP_ARG(GIVEN) | (more), CLP_ARG(MADE), __VA_ARGS__),                    \
            .op.in_place[MADE] = CLP_ARG(GIVEN), .describe = describe, .floats = ~0u               \
    }

const clp_loop_op clp_softmax = OP("softmax", 0, "x", "y");
const clp_loop_op clp_log_softmax = OP("log_softmax", 0, "x", "y");
const clp_loop_op clp_softmax_backward = OP("softmax_backward", CLP_ARG(Y), "gy", "gx", "y");
const clp_loop_op clp_log_softmax_backward =
    OP("log_softmax_backward", CLP_ARG(Y), "gy", "gx", "y");

#define RUN(op, is_log, ...)                                                                       \
    CLP_RUN_LOOPS(op, ((clp_attrs){is_log, .axes = axis}), (clp_scalars){0}, __VA_ARGS__)

clpool_status clpool_softmax(clpool_runtime *runtime, int axis, const clpool_tensor *x,
                             const clpool_tensor *y, const clpool_launch *launch) {
    return RUN(&clp_softmax, false, x, y);
}

clpool_status clpool_log_softmax(clpool_runtime *runtime, int axis, const clpool_tensor *x,
                                 const clpool_tensor *y, const clpool_launch *launch) {
    return RUN(&clp_log_softmax, true, x, y);
}

clpool_status clpool_softmax_backward(clpool_runtime *runtime, int axis, const clpool_tensor *y,
                                      const clpool_tensor *gy, const clpool_tensor *gx,
                                      const clpool_launch *launch) {
    return RUN(&clp_softmax_backward, false, gy, gx, y);
}

clpool_status clpool_log_softmax_backward(clpool_runtime *runtime, int axis, const clpool_tensor *y,
                                          const clpool_tensor *gy, const clpool_tensor *gx,
                                          const clpool_launch *launch) {
    return RUN(&clp_log_softmax_backward, true, gy, gx, y);
}
