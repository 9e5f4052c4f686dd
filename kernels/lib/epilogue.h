/* What a kernel applies to its results before it rounds and stores them. NaN stays NaN. Expects the
 * macros of types.h, and takes from the engine, for a floating-point type:
 *   ACTIVATION  an ACTIVATION_ constant, if the call has one */
#ifndef CLP_KERNELS_EPILOGUE_H
#define CLP_KERNELS_EPILOGUE_H

#include "scalars.h"
#include "types.h"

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

INLINE values clamped(values v, values low, values high) {
    v = ABOVE(low, v) ? low : v;
    return ABOVE(v, high) ? high : v;
}

#if VALUE_BYTES == 8
#define CONSTANT(number) VALUES(number)
#else
#define CONSTANT(number) VALUES(number##f)
#endif

INLINE values activate(values v, activation given) {
#if ACTIVATION == ACTIVATION_RELU
    return ABOVE(VALUES(0), v) ? VALUES(0) : v;
#elif ACTIVATION == ACTIVATION_CLAMP
    return clamped(v, VALUES(given.alpha), VALUES(given.beta));
#elif ACTIVATION == ACTIVATION_LEAKY_RELU
    return v > 0 ? v : v * given.alpha;
#elif ACTIVATION == ACTIVATION_SILU
    return v / (1 + exp(-v));
#elif ACTIVATION == ACTIVATION_SIGMOID
    return 1 / (1 + exp(-v));
#elif ACTIVATION == ACTIVATION_TANH
    return tanh(v);
#elif ACTIVATION == ACTIVATION_GELU
    return v * CONSTANT(0.5) * (1 + erf(v * CONSTANT(0.7071067811865476)));
#elif ACTIVATION == ACTIVATION_GELU_TANH
    /* (1 + tanh(u)) / 2 is the sigmoid of 2u. */
    return v / (1 + exp(CONSTANT(-1.5957691216057308) * (v + CONSTANT(0.044715) * v * v * v)));
#elif ACTIVATION == ACTIVATION_ELU
    return v > 0 ? v : given.alpha * expm1(v);
#elif ACTIVATION == ACTIVATION_HARDSWISH
    return v * clamped(v + 3, VALUES(0), VALUES(6)) / 6;
#elif ACTIVATION == ACTIVATION_HARDSIGMOID
    return clamped(v + 3, VALUES(0), VALUES(6)) / 6;
#else
    return v;
#endif
}

#endif
