/* A pooling operation as data: its tensors by role, and the kernels that it chains. */
#ifndef CLP_OPS_POOL_OPERATION_H
#define CLP_OPS_POOL_OPERATION_H

#include "ops/pool/variant.h"

typedef enum clp_role {
    CLP_NO_ROLE,
    CLP_X,
    CLP_GX,
    CLP_GGX,
    CLP_Y,
    CLP_GY,
    CLP_GGY,
    CLP_INDICES,
    CLP_CONVERTED,
    CLP_SCRATCH, /* the library's own, between two steps */
    CLP_ROLE_COUNT
} clp_role;

#define CLP_ROLE(role) (1u << (role))

enum {
    CLP_MAX_STEPS = 3,
    CLP_MAX_OPERANDS = 6
};

typedef struct clp_step {
    const clp_variant *const *variants;
    int fold;
    clp_role slots[SLOT_COUNT];
    clp_role only_for; /* the step is left out if this tensor is */
} clp_step;

typedef struct clp_operation {
    const char *name;
    /* Sets of roles. A shape_only tensor has no part in any kernel. */
    unsigned inputs, outputs, optional, shape_only;
    bool takes_integers, accumulates, averages;
    bool unpools;        /* the full size need only be one that unpooling accepts */
    bool first_tie_only; /* it has only indices to go by */
    clp_step steps[CLP_MAX_STEPS];
} clp_operation;

typedef struct clp_call {
    const clp_operation *operation;
    const clpool_window *window;
    const clpool_tensor *tensors[CLP_ROLE_COUNT];
    double power;
    clpool_index_format new_format;
    clp_trial *trial; /* in tuning's own calls */
} clp_call;

const char *clp_role_name(clp_role role);

/* Checks everything that does not depend on the buffers, and works out the geometry. */
clpool_status clp_check_call(const clp_call *call, const clpool_device *device, bool accumulate,
                             clp_pooling *pooling);

/* Checks, plans or recalls the plan, and enqueues. */
clpool_status clp_run_call(clpool_runtime *runtime, const clp_call *call,
                           const clpool_launch *launch);

/* The same, but `launch` is not NULL, and an error does not name the operation. */
clpool_status clp_enqueue_call(clpool_runtime *runtime, const clp_call *call,
                               const clpool_launch *launch);

#endif
