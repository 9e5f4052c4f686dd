/* Resizing and padding as data, and in the one form that their kernels take. */
#ifndef CLP_OPS_RESAMPLE_FAMILY_H
#define CLP_OPS_RESAMPLE_FAMILY_H

#include "engine/op.h"
#include "resample/arguments.h"

/* A gradient has the place of the tensor that it is for. */
enum {
    CLP_RESAMPLE_X,
    CLP_RESAMPLE_Y,
    CLP_RESAMPLE_BUFFERS
};

struct clp_attrs {
    int64_t rule, low[3];
    double factors[3];
};

struct clp_geometry {
    int none;
};

struct clp_problem {
    clpool_dtype dtype; /* of the kernels */
    bool small_offsets;
    clp_resample_arguments arguments;
    clp_knobs knobs;
};

extern const clp_family clp_resample_family;
extern const clp_variant *const clp_resample_variants[];

static inline bool clp_resamples_backward(const clp_call *call) {
    return call->op->outputs == CLP_ARG(CLP_RESAMPLE_X);
}

/* The family's hooks that are in other files. */
const clp_op *clp_resample_op_at(size_t position);
clpool_status clp_check_resampling(const clp_call *call, const clpool_device *device,
                                   const clpool_launch *launch, clp_geometry *geometry);

#endif
