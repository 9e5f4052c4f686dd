/* A pooling operation as data: its tensors by role, and the kernels that it chains. */
#ifndef CLP_OPS_POOL_FAMILY_H
#define CLP_OPS_POOL_FAMILY_H

#include "ops/pool/problem.h"

#include <clpool/pool.h>

/* The numbers of a call's tensors: those of x's shape, then those of y's. */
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
    CLP_SAMPLES, /* of neither shape */
    CLP_SCRATCH, /* the library's own, between two steps, and so not in the call */
} clp_role;

enum {
    CLP_MAX_POOL_STEPS = 3
};

typedef struct clp_pool_step {
    const clp_variant *const *variants;
    int reduction;
    clp_role slots[SLOT_COUNT];
    clp_role only_for; /* the step is left out if this tensor is */
} clp_pool_step;

typedef struct clp_pool_op {
    clp_op op;
    unsigned optional, shape_only; /* sets of roles */
    bool takes_integers, accumulates, averages, quantized;
    bool widens;         /* y may be a wider integer than x */
    bool unpools;        /* the full size need only be one that unpooling accepts */
    bool first_tie_only; /* it has only indices to go by */
    clp_pool_step steps[CLP_MAX_POOL_STEPS];
} clp_pool_op;

struct clp_attrs {
    clpool_window window;
    double power;
    clpool_index_format new_format;
    int has_window;
};

extern const clp_family clp_pool_family;

static inline const clp_pool_op *clp_pool_op_of(const clp_call *call) {
    return (const clp_pool_op *)call->op;
}

/* For a call that lacks only its attrs. */
clpool_status clp_run_pooling(clpool_runtime *runtime, clp_call call, const clpool_window *window,
                              double power, clpool_index_format new_format,
                              const clpool_launch *launch);

/* The family's hooks that are in other files. */
const clp_op *clp_pool_op_at(size_t position);
clpool_status clp_check_pooling(const clp_call *call, const clpool_device *device,
                                const clpool_launch *launch, clp_pooling *pooling);
clpool_status clp_check_quantization(const clpool_quantization *given, const clpool_tensor *x,
                                     clp_scalars *scalars);
void clp_shrink_pooling(clp_sample *sample, const clp_pooling *pooling, clp_scale scale);
bool clp_draw_pooling(const clp_call *call, const clp_pooling *pooling, size_t role,
                      double *values);
void clp_pose_known_pooling(clp_sample *sample);
double clp_known_pooling(const clp_call *call, size_t role, int64_t element);
extern const clp_scalars clp_pool_sample_scalars;

#endif
