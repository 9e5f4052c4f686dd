/* A convolution as data: its tensors by role, and which of them is the result. */
#ifndef CLP_OPS_CONV_FAMILY_H
#define CLP_OPS_CONV_FAMILY_H

#include "engine/op.h"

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
    CLP_CONV_RESIDUAL,
    CLP_CONV_ROLES
} clp_conv_role;

typedef struct clp_conv_op {
    clp_op op;
    clp_conv_direction direction;
    bool takes_transposed_sizes; /* in a forward pass too */
} clp_conv_op;

struct clp_attrs {
    clpool_window window;
    int64_t groups, has_window;
};

struct clp_geometry {
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
};

extern const clp_family clp_conv_family;

static inline clp_conv_direction clp_direction_of(const clp_op *op) {
    return ((const clp_conv_op *)op)->direction;
}

const clp_op *clp_matmul_op(bool weighs_by_a);

/* The family's hooks that are in other files. The first operations are in order of direction. */
const clp_op *clp_conv_op_at(size_t position);
const clp_variant *const *clp_conv_variants_of(const clp_op *op);
clpool_status clp_check_conv(const clp_call *call, const clpool_device *device,
                             const clpool_launch *launch, clp_geometry *geometry);
void clp_shrink_conv(clp_sample *sample, const clp_geometry *geometry, clp_scale scale);
void clp_pose_known_conv(clp_sample *sample);
double clp_known_conv(const clp_call *call, size_t role, int64_t element);

#endif
