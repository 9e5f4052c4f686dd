#include "reference/activation.h"

#include <math.h>

static double between(double x, double low, double high) {
    return x < low ? low : x > high ? high : x;
}

static double apply(const clpool_epilogue *epilogue, double x) {
    switch (epilogue->activation) {
    case CLPOOL_RELU:
        return between(x, 0, INFINITY);
    case CLPOOL_CLAMP:
        return between(x, epilogue->alpha, epilogue->beta);
    case CLPOOL_LEAKY_RELU:
        return x > 0 ? x : epilogue->alpha * x;
    case CLPOOL_SILU:
        return x / (1 + exp(-x));
    case CLPOOL_SIGMOID:
        return 1 / (1 + exp(-x));
    case CLPOOL_TANH:
        return tanh(x);
    case CLPOOL_GELU:
        return x / 2 * erfc(-x / sqrt(2));
    case CLPOOL_GELU_TANH:
        return x / 2 * (1 + tanh(sqrt(2 / acos(-1)) * (x + 0.044715 * pow(x, 3))));
    case CLPOOL_ELU:
        return x > 0 ? x : epilogue->alpha * expm1(x);
    case CLPOOL_HARDSWISH:
        return x * between(x / 6 + 0.5, 0, 1);
    case CLPOOL_HARDSIGMOID:
        return between(x / 6 + 0.5, 0, 1);
    default:
        return x;
    }
}

/* No slope passes 1.5 or alpha. The curves may lose digits where they cancel, up to |x| of 8. */
ref_estimate ref_activate(const clpool_epilogue *epilogue, ref_estimate x) {
    double y = apply(epilogue, x.value);
    if (epilogue->activation <= CLPOOL_CLAMP)
        return (ref_estimate){y, x.error};
    return (ref_estimate){y, x.error * fmax(1.5, fabs(epilogue->alpha)) +
                                 4 * (fabs(y) + fmin(fabs(x.value), 8))};
}
