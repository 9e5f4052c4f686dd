/* Test layers. Each is right until its `fault` is set. */
#ifndef CHECK_LAYERS_H
#define CHECK_LAYERS_H

#include "check/host.h"

/* Keeps channels 0 and 2 of batch x 3 x side x side. */
void make_split(host_layer *made, clpool_dtype dtype, int64_t batch, int64_t side);

typedef enum curve_name {
    RELU,
    TANH,
    EXP,
    LOG,
    FAST_SINE,
    NARROW_CLAMP,
    CANCELLING,
    SATURATED,
    CURVE_COUNT
} curve_name;

/* Applies a curve to each element of 3 x width, to second order. */
void make_elementwise(host_layer *made, clpool_dtype dtype, curve_name which, int64_t width);

/* y = x w + bias over a batch of 4, to second order. Inference sums in the opposite order. */
void make_dense(host_layer *made, clpool_dtype dtype, int64_t features);

/* Adds a bias, then subtracts the batch's mean, so the bias's gradient is zero. */
void make_centring(host_layer *made, clpool_dtype dtype, int64_t width);

/* The sum of a ReLU: one number, with a kink for every element. */
void make_loss(host_layer *made, clpool_dtype dtype, int64_t width);

#endif
