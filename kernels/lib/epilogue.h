/* What a kernel applies to its results before it rounds and stores them. NaN stays NaN. Expects the
 * macros of types.h, and takes from the engine, for a floating-point type:
 *   ACTIVATION  an ACTIVATION_ constant, if the call has one */
#ifndef CLP_KERNELS_EPILOGUE_H
#define CLP_KERNELS_EPILOGUE_H

#include "maths.h"
#include "scalars.h"

#ifndef ACTIVATION
#define ACTIVATION ACTIVATION_NONE
#endif

typedef struct {
    VALUE alpha, beta;
} activation;

INLINE activation open_activation(const clp_epilogue_arguments *epilogue) {
    return (activation){ACTIVATION ? REAL(epilogue->alpha) : 0,
                        ACTIVATION ? REAL(epilogue->beta) : 0};
}

INLINE values activate_as(int kind, values v, values alpha, values beta) {
    switch (kind) {
    case ACTIVATION_RELU:
        return ABOVE(VALUES(0), v) ? VALUES(0) : v;
#if IS_FLOAT
    case ACTIVATION_CLAMP:
        return clamped(v, alpha, beta);
    case ACTIVATION_LEAKY_RELU:
        return v > 0 ? v : v * alpha;
    case ACTIVATION_SILU:
        return v / (1 + exponential(-v));
    case ACTIVATION_SIGMOID:
        return sigmoid(v);
    case ACTIVATION_TANH:
        return hyperbolic_tangent(v);
    case ACTIVATION_GELU:
        return v * normal_cdf(v);
    case ACTIVATION_GELU_TANH: /* (1 + tanh(u)) / 2 is the sigmoid of 2u */
        return v / (1 + exponential(CONSTANT(-1.5957691216057308) *
                                    (v + CONSTANT(0.044715) * v * v * v)));
    case ACTIVATION_ELU:
        return v > 0 ? v : alpha * exponential_less_one(v);
    case ACTIVATION_HARDSWISH:
        return v * clamped(v + 3, VALUES(0), VALUES(6)) / 6;
    case ACTIVATION_HARDSIGMOID:
        return clamped(v + 3, VALUES(0), VALUES(6)) / 6;
#endif
    default:
        return v;
    }
}

/* A call without an activation compiles none of the above. */
INLINE values activate(values v, activation given) {
#if ACTIVATION
    v = activate_as(ACTIVATION, v, VALUES(given.alpha), VALUES(given.beta));
#endif
    return v;
}

#endif
