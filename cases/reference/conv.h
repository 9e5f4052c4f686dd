/* Convolution in double precision, one element at a time, straight from its definition. It calls
 * nothing in the library. */
#ifndef REFERENCE_CONV_H
#define REFERENCE_CONV_H

#include "reference/elements.h"

#include <clpool/epilogue.h>

typedef enum conv_result {
    CONV_Y,
    CONV_GX,
    CONV_GW,
    CONV_GB
} conv_result;

/* The arrays have `rank` entries. A gradient takes the place of the
 * tensor that it is for. Tensors that a result does not need, the bias and the residual may have no
 * data. */
typedef struct conv_layer {
    int rank;
    int64_t groups, stride[3], dilation[3], pad_low[3];
    ref_tensor x, y, w, bias, residual;
    clpool_epilogue epilogue; /* for its activation */
} conv_layer;

const ref_tensor *conv_output(const conv_layer *layer, conv_result result);

typedef struct conv_expectation {
    double value, tolerance;
} conv_expectation;

/* What the output's element number `element`, in row-major order, must be after adding to `before`.
 * With `exact_sums`, as small integers give, it must be the true value rounded once. */
conv_expectation conv_expect(const conv_layer *layer, conv_result result, int64_t element,
                             double before, bool exact_sums);

bool conv_meets(conv_expectation expected, double found);

#endif
