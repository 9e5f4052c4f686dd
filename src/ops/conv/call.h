/* A convolution call as its caller made it. */
#ifndef CLP_OPS_CONV_CALL_H
#define CLP_OPS_CONV_CALL_H

#include "engine/choice.h"
#include "runtime/launch.h"

#include <clpool/window.h>

typedef enum clp_conv_direction {
    CLP_CONV_FORWARD,
    CLP_CONV_INPUT,
    CLP_CONV_WEIGHTS,
    CLP_CONV_BIAS,
} clp_conv_direction;

/* A gradient has the role of the tensor that it is for. */
typedef enum clp_conv_role {
    CLP_CONV_X,
    CLP_CONV_Y,
    CLP_CONV_W,
    CLP_CONV_B,
    CLP_CONV_ROLES
} clp_conv_role;

/* One result. A role that the direction does not have has no name. */
typedef struct clp_conv_pass {
    clp_conv_direction direction;
    clp_operand operands[CLP_CONV_ROLES];
} clp_conv_pass;

enum {
    CLP_CONV_MAX_PASSES = 2
};

typedef struct clp_conv_call {
    const char *name;
    const clpool_window *window;
    int64_t groups;
    bool takes_transposed_sizes; /* in a forward pass too */
    size_t pass_count;
    clp_conv_pass passes[CLP_CONV_MAX_PASSES];
    clp_trial *trial; /* in tuning's own calls */
} clp_conv_call;

/* Checks all that does not depend on the buffers, and fills in window->rank axes. */
clpool_status clp_check_conv_pass(const clp_conv_call *call, const clp_conv_pass *pass,
                                  const clpool_device *device, clpool_axis *axes);

typedef struct clp_checked_conv_pass {
    const clp_conv_call *call;
    const clp_conv_pass *pass;
    const clpool_axis *axes;
} clp_checked_conv_pass;

clp_key_writer clp_write_conv_key; /* of a clp_checked_conv_pass */

/* Tunes each pass as the operation that has only that one, and reports the last. */
clpool_status clp_tune_conv(clpool_runtime *runtime, const clp_conv_call *call,
                            const clpool_launch *launch);

/* Checks, plans or recalls the plan, and enqueues. */
clpool_status clp_run_conv(clpool_runtime *runtime, const clp_conv_call *call,
                           const clpool_launch *launch);

/* The same, but `launch` is not NULL, and an error does not name the operation. */
clpool_status clp_enqueue_conv(clpool_runtime *runtime, const clp_conv_call *call,
                               const clpool_launch *launch);

#endif
