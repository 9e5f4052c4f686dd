/* From a window's sum of quantised cells to their average: see clpool_quantized_avg_pool(). */
#ifndef CLP_KERNELS_QUANTIZED_H
#define CLP_KERNELS_QUANTIZED_H

#include "call.h"

#if QUANTIZED

typedef LANES_OF(float) floats;

/* A small float plus this is rounded to a whole number, ties to even, which its low bits hold. */
#define ROUNDER 0x1.8p23f

INLINE floats within(floats v, float low, float high) {
    v = v > low ? v : (floats)low;
    return v < high ? v : (floats)high;
}

/* The ratio has the divisor's sign. */
INLINE values requantize(const call *k, values sum, ints counted) {
    floats divisor =
        k->divisor ? (floats)((float)abs(k->divisor)) : CONVERT(float, MAX(counted, INTS(1)));
    floats product = CONVERT(float, sum) * k->ratio, mean = product / divisor;
#if !CLANG_VECTORS || QUANTIZED > 1
    /* OpenCL's division may be off by a few bits, so a product decides the nearest tie. */
    floats tie = floor(within(mean, -512, 512)) + 0.5f, edge = tie * divisor;
    mean = product > edge ? tie + 0.25f : product < edge ? tie - 0.25f : tie;
#endif
    mean = within(mean, LOWEST - k->output_zero_point, LOWEST + 255 - k->output_zero_point);
    return CONVERT(VALUE,
                   LANES_OF(as_int)(mean + ROUNDER) + (k->output_zero_point - as_int(ROUNDER)));
}

#endif

#endif
