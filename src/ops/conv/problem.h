/* A checked call in the one form that all kernels take: see kernels/conv/arguments.h. */
#ifndef CLP_OPS_CONV_PROBLEM_H
#define CLP_OPS_CONV_PROBLEM_H

#include "conv/arguments.h"
#include "ops/conv/family.h"

/* The kernels' buffers, in the order of their parameters. */
enum {
    CLP_CONV_IN,
    CLP_CONV_OUT,
    CLP_CONV_WEIGHTS_BUFFER,
    CLP_CONV_BIAS_BUFFER,
    CLP_CONV_RESIDUAL_BUFFER,
    CLP_CONV_WORKSPACE,
    CLP_CONV_BUFFERS
};

struct clp_problem {
    clp_conv_direction direction;
    clp_conv_arguments arguments;
    clpool_dtype sum_type;
    bool small_offsets; /* positions, offsets and counts of elements all fit in 30 bits */
    bool misaligned;    /* as in clp_setup */
    bool keeps_packing; /* for later calls */
    clp_knobs knobs;    /* set by tuning */
};

/* The role behind a buffer other than the workspace. */
clp_conv_role clp_conv_role_of(clp_conv_direction direction, int buffer);

clp_problem clp_pose_conv(const clp_call *call, const clpool_axis *axes, clp_setup setup);

/* A window of one cell. */
clp_conv_axis clp_conv_identity(int64_t length);

/* The most input cells that this many neighbouring outputs reach over. */
int64_t clp_conv_reach(const clp_conv_axis *axis, int64_t outputs);

bool clp_conv_has_depth(const clp_conv_arguments *a);

static inline int64_t clp_conv_layer_taps(const clp_conv_arguments *a) {
    return a->h.size * a->w.size;
}

static inline int64_t clp_conv_taps(const clp_conv_arguments *a) {
    return a->d.size * clp_conv_layer_taps(a);
}

/* Of the output, in all images. */
static inline int64_t clp_conv_layers(const clp_conv_arguments *a) {
    return a->batch * a->d.output;
}

static inline int64_t clp_conv_pixels(const clp_conv_arguments *a) {
    return clp_conv_layers(a) * a->h.output * a->w.output;
}

static inline int64_t clp_conv_weight_count(const clp_conv_arguments *a) {
    return a->groups * a->out_channels * a->in_channels * clp_conv_taps(a);
}

static inline int64_t clp_conv_result_count(const clp_conv_arguments *a) {
    return a->writes_weights ? clp_conv_weight_count(a)
                             : clp_conv_pixels(a) * a->groups * a->out_channels;
}

#endif
