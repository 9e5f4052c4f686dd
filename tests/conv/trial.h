/* One convolution call on generated tensors, checked against the reference. */
#ifndef CONV_TRIAL_H
#define CONV_TRIAL_H

#include "support/arrangement.h"
#include "support/suite.h"

#include <clpool/clpool.h>

typedef enum conv_operation {
    FORWARD,
    INPUT_BACKWARD,
    WEIGHTS_BACKWARD,
    BIAS_BACKWARD,
    DOUBLE_BACKWARD,
    OPERATION_COUNT
} conv_operation;

extern const char *const conv_operation_names[OPERATION_COUNT];

/* GGY and GX are the outputs of the double backward. */
typedef enum conv_role {
    X,
    Y,
    W,
    BIAS,
    GGY,
    GX,
    RESIDUAL,
    ROLE_COUNT
} conv_role;

typedef struct conv_trial {
    conv_operation operation;
    const char *variant;
    uint64_t seed;
    clpool_window window;
    int64_t batch, groups, inputs, outputs; /* channels in a group */
    int64_t size[3], taps[3];               /* window.rank entries */
    clpool_dtype dtype, weights_dtype, bias_dtype;
    arrangement arrangements[ROLE_COUNT];
    unsigned left_out; /* roles, of the bias, GGY and GX */
    bool no_batch_axis, accumulate;
    clpool_activation activation;
    bool has_residual, in_place; /* the residual is the result's own view */
    bool reals;                  /* else small integers, whose sums are exact */
    int64_t stride;              /* checks only every so many elements; 0 for all */
} conv_trial;

/* Runs the call on poisoned outputs between guards, and fails the test unless the results are
 * right and nothing else changed. With reals, a second run must give the same bits. A device
 * without float64 must refuse that type. */
void check_trial(clpool_runtime *runtime, const conv_trial *trial);

#endif
