#include "core/elements.h"

/* A 16-bit floating-point format. */
typedef struct half_format {
    int fraction_bits, bias;
} half_format;

static const half_format float16 = {10, 15}, bfloat16 = {7, 127};

enum {
    HALF_SIGN = 0x8000
};

static double from_half(half_format format, uint16_t bits) {
    int one = 1 << format.fraction_bits;
    int exponent = (bits & ~HALF_SIGN) / one, fraction = bits % one;
    double size = ldexp(exponent ? one + fraction : 2 * fraction,
                        exponent - format.bias - format.fraction_bits);
    if (exponent > 2 * format.bias)
        size = fraction ? NAN : INFINITY;
    return bits & HALF_SIGN ? -size : size;
}

static uint16_t to_half(half_format format, double value) {
    int one = 1 << format.fraction_bits, infinity = (2 * format.bias + 1) * one;
    double bits = isnan(value) ? infinity + one - 1 : infinity;
    if (isfinite(value)) {
        int exponent = ilogb(fmax(fabs(value), ldexp(1, 1 - format.bias)));
        /* The leading 1 of the significand carries into the exponent. */
        double significand = nearbyint(ldexp(fabs(value), format.fraction_bits - exponent));
        bits = fmin((exponent + format.bias - 1) * one + significand, infinity);
    }
    return (uint16_t)((int)bits | (signbit(value) ? HALF_SIGN : 0));
}

double clp_roundoff(clpool_dtype dtype) {
    static const double roundoffs[] = {[CLPOOL_FLOAT32] = 0x1p-24,
                                       [CLPOOL_FLOAT64] = 0x1p-53,
                                       [CLPOOL_FLOAT16] = 0x1p-11,
                                       [CLPOOL_BFLOAT16] = 0x1p-8};
    return dtype <= CLPOOL_BFLOAT16 ? roundoffs[dtype] : 0;
}

#define EACH_NATIVE_TYPE(CASE)                                                                     \
    CASE(CLPOOL_FLOAT32, float)                                                                    \
    CASE(CLPOOL_FLOAT64, double)                                                                   \
    CASE(CLPOOL_UINT8, uint8_t)                                                                    \
    CASE(CLPOOL_INT8, int8_t)                                                                      \
    CASE(CLPOOL_UINT16, uint16_t)                                                                  \
    CASE(CLPOOL_INT32, int32_t)                                                                    \
    CASE(CLPOOL_INT64, int64_t)                                                                    \
    CASE(CLPOOL_INT16, int16_t)                                                                    \
    CASE(CLPOOL_UINT32, uint32_t)                                                                  \
    CASE(CLPOOL_BOOL, uint8_t)

#define DECODE(name, type)                                                                         \
    case name:                                                                                     \
        for (int64_t i = 0; i < count; i++)                                                        \
            values[i] = (double)((const type *)elements)[i];                                       \
        break;

#define ENCODE(name, type)                                                                         \
    case name:                                                                                     \
        for (int64_t i = 0; i < count; i++)                                                        \
            ((type *)elements)[i] = (type)values[i];                                               \
        break;

void clp_decode(clpool_dtype dtype, const void *elements, int64_t count, double *values) {
    switch (dtype) {
        EACH_NATIVE_TYPE(DECODE)
    default:
        for (int64_t i = 0; i < count; i++)
            values[i] = from_half(dtype == CLPOOL_FLOAT16 ? float16 : bfloat16,
                                  ((const uint16_t *)elements)[i]);
    }
}

void clp_encode(clpool_dtype dtype, const double *values, int64_t count, void *elements) {
    switch (dtype) {
        EACH_NATIVE_TYPE(ENCODE)
    default:
        for (int64_t i = 0; i < count; i++)
            ((uint16_t *)elements)[i] =
                to_half(dtype == CLPOOL_FLOAT16 ? float16 : bfloat16, values[i]);
    }
}

double clp_element(clpool_dtype dtype, const void *elements, int64_t position) {
    double value;
    clp_decode(dtype, (const char *)elements + (size_t)position * clpool_dtype_size(dtype), 1,
               &value);
    return value;
}

double clp_typical_size(const double *values, int64_t count) {
    double squares = 0;
    int64_t finite = 0;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(values[i])) {
            squares += values[i] * values[i];
            finite++;
        }
    return finite ? sqrt(squares / (double)finite) : 0;
}
