/* From a window's sum of quantised cells to their average: see clpool_quantized_avg_pool(). */
#ifndef CLP_KERNELS_QUANTIZED_H
#define CLP_KERNELS_QUANTIZED_H

#include "call.h"

#if QUANTIZED

typedef LANES_OF(float) floats;

/* A small float plus this is rounded to a whole number, ties to even, which its low bits hold. */
#define ROUNDER 0x1.8p23f
/* Times a tie between two bytes, this is still a float. */
#define MAX_EXACT_DIVISOR (1 << 15)

INLINE floats within(floats v, float low, float high) {
    v = v > low ? v : (floats)low;
    return v < high ? v : (floats)high;
}

/* A value that rounds as the exact mean does. The ratio has the divisor's sign. */
INLINE floats rescaled_mean(const call *k, floats sum, floats divisor) {
#if CLANG_VECTORS && FAST_FMA
    long most = k->divisor ? abs(k->divisor) : (long)k->d.size * k->h.size * k->w.size;
    if (!RARELY(most > MAX_EXACT_DIVISOR)) {
        floats reciprocal = 1 / divisor;
        /* A mean over an odd divisor is far from any tie, and one over a power of two is exact. */
        bool is_plain = k->divisor > 0 && k->divisor <= 1 << 12 &&
                        (k->divisor & 1 || !(k->divisor & (k->divisor - 1)));
        if (is_plain && k->ratio == 1)
            return sum * reciprocal;
        /* One correction makes this the rounded quotient. At the ratio 2^30 all but 0 saturates. */
        floats product = sum * clamp(k->ratio, -0x1p30f, 0x1p30f), mean = product * reciprocal;
        return fma(fma(-mean, divisor, product), reciprocal, mean);
    }
#endif
    /* OpenCL's division may be off by a few bits, so a product decides the nearest tie. */
    floats product = sum * k->ratio;
    floats tie = floor(within(product / divisor, -512, 512)) + 0.5f, edge = tie * divisor;
    return product > edge ? tie + 0.25f : product < edge ? tie - 0.25f : tie;
}

INLINE values requantize(const call *k, values sum, ints counted) {
    floats divisor =
        k->divisor ? (floats)((float)abs(k->divisor)) : CONVERT(float, MAX(counted, INTS(1)));
    floats mean = within(rescaled_mean(k, CONVERT(float, sum), divisor),
                         LOWEST - k->output_zero_point, LOWEST + 255 - k->output_zero_point);
    return CONVERT(VALUE,
                   LANES_OF(as_int)(mean + ROUNDER) + (k->output_zero_point - as_int(ROUNDER)));
}

#endif

#endif
