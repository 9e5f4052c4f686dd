#include "reference/elements.h"

#include <math.h>

enum {
    FLOAT16_FRACTION_BITS = 10,
    BFLOAT16_FRACTION_BITS = 7,
    SIGN_BIT = 0x8000
};

static const struct {
    size_t size;
    bool is_float;
    int64_t lowest, highest;
} types[] = {
    [CLPOOL_FLOAT32] = {4, true, 0, 0},
    [CLPOOL_FLOAT64] = {8, true, 0, 0},
    [CLPOOL_FLOAT16] = {2, true, 0, 0},
    [CLPOOL_BFLOAT16] = {2, true, 0, 0},
    [CLPOOL_UINT8] = {1, false, 0, UINT8_MAX},
    [CLPOOL_INT8] = {1, false, INT8_MIN, INT8_MAX},
    [CLPOOL_UINT16] = {2, false, 0, UINT16_MAX},
    [CLPOOL_INT32] = {4, false, INT32_MIN, INT32_MAX},
    [CLPOOL_INT64] = {8, false, INT64_MIN, INT64_MAX},
    [CLPOOL_INT16] = {2, false, INT16_MIN, INT16_MAX},
    [CLPOOL_UINT32] = {4, false, 0, UINT32_MAX},
    [CLPOOL_BOOL] = {1, false, 0, 1},
};

ref_value ref_real(double real) {
    return (ref_value){real, 0};
}

ref_value ref_integer(int64_t integer) {
    return (ref_value){(double)integer, integer};
}

bool ref_is_float(clpool_dtype dtype) {
    return types[dtype].is_float;
}

size_t ref_dtype_size(clpool_dtype dtype) {
    return types[dtype].size;
}

ref_value ref_lowest(clpool_dtype dtype) {
    return ref_is_float(dtype) ? ref_real(-INFINITY) : ref_integer(types[dtype].lowest);
}

ref_value ref_highest(clpool_dtype dtype) {
    return ref_is_float(dtype) ? ref_real(INFINITY) : ref_integer(types[dtype].highest);
}

/* Both 16-bit formats are a sign, an exponent and `fraction_bits` of fraction. */
static uint16_t encode_16_bits(double value, int fraction_bits) {
    int top_exponent = (SIGN_BIT >> fraction_bits) - 1;
    int bias = top_exponent / 2;
    int infinity = top_exponent << fraction_bits;
    int sign = signbit(value) ? SIGN_BIT : 0;
    double magnitude = fabs(value);
    if (isnan(value))
        return (uint16_t)(infinity | 1 << (fraction_bits - 1));
    if (magnitude >= ldexp(1, bias + 1))
        return (uint16_t)(sign | infinity);
    int exponent = magnitude < ldexp(1, 1 - bias) ? 1 - bias : ilogb(magnitude);
    /* The leading one, and a carry from rounding, add to the exponent field. */
    int significand = (int)nearbyint(ldexp(magnitude, fraction_bits - exponent));
    return (uint16_t)(sign | (((exponent + bias - 1) << fraction_bits) + significand));
}

static double decode_16_bits(uint16_t bits, int fraction_bits) {
    int top_exponent = (SIGN_BIT >> fraction_bits) - 1;
    int bias = top_exponent / 2;
    int exponent = (bits & ~SIGN_BIT) >> fraction_bits;
    int fraction = bits & ((1 << fraction_bits) - 1);
    double magnitude;
    if (exponent == top_exponent)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = ldexp(fraction, 1 - bias - fraction_bits);
    else
        magnitude = ldexp(fraction + (1 << fraction_bits), exponent - bias - fraction_bits);
    return bits & SIGN_BIT ? -magnitude : magnitude;
}

uint16_t ref_to_float16(double value) {
    return encode_16_bits(value, FLOAT16_FRACTION_BITS);
}

uint16_t ref_to_bfloat16(double value) {
    return encode_16_bits(value, BFLOAT16_FRACTION_BITS);
}

double ref_from_float16(uint16_t bits) {
    return decode_16_bits(bits, FLOAT16_FRACTION_BITS);
}

double ref_from_bfloat16(uint16_t bits) {
    return decode_16_bits(bits, BFLOAT16_FRACTION_BITS);
}

ref_value ref_load(clpool_dtype dtype, const void *data, int64_t position) {
    switch (dtype) {
    case CLPOOL_FLOAT32:
        return ref_real(((const float *)data)[position]);
    case CLPOOL_FLOAT64:
        return ref_real(((const double *)data)[position]);
    case CLPOOL_FLOAT16:
        return ref_real(ref_from_float16(((const uint16_t *)data)[position]));
    case CLPOOL_BFLOAT16:
        return ref_real(ref_from_bfloat16(((const uint16_t *)data)[position]));
    case CLPOOL_UINT8:
    case CLPOOL_BOOL:
        return ref_integer(((const uint8_t *)data)[position]);
    case CLPOOL_INT8:
        return ref_integer(((const int8_t *)data)[position]);
    case CLPOOL_UINT16:
        return ref_integer(((const uint16_t *)data)[position]);
    case CLPOOL_INT16:
        return ref_integer(((const int16_t *)data)[position]);
    case CLPOOL_UINT32:
        return ref_integer(((const uint32_t *)data)[position]);
    case CLPOOL_INT32:
        return ref_integer(((const int32_t *)data)[position]);
    default:
        return ref_integer(((const int64_t *)data)[position]);
    }
}

void ref_store(clpool_dtype dtype, void *data, int64_t position, ref_value value) {
    switch (dtype) {
    case CLPOOL_FLOAT32:
        ((float *)data)[position] = (float)value.real;
        break;
    case CLPOOL_FLOAT64:
        ((double *)data)[position] = value.real;
        break;
    case CLPOOL_FLOAT16:
        ((uint16_t *)data)[position] = ref_to_float16(value.real);
        break;
    case CLPOOL_BFLOAT16:
        ((uint16_t *)data)[position] = ref_to_bfloat16(value.real);
        break;
    case CLPOOL_UINT8:
    case CLPOOL_INT8:
        ((uint8_t *)data)[position] = (uint8_t)value.integer;
        break;
    case CLPOOL_BOOL:
        ((uint8_t *)data)[position] = value.integer & 1;
        break;
    case CLPOOL_INT16:
    case CLPOOL_UINT16:
        ((uint16_t *)data)[position] = (uint16_t)value.integer;
        break;
    case CLPOOL_UINT32:
    case CLPOOL_INT32:
        ((uint32_t *)data)[position] = (uint32_t)value.integer;
        break;
    default:
        ((int64_t *)data)[position] = value.integer;
    }
}

ref_value ref_round(clpool_dtype dtype, ref_value value) {
    union {
        float float32;
        double float64;
        uint16_t bits16;
        uint32_t bits32;
        int64_t bits64;
    } element = {.bits64 = 0};
    ref_store(dtype, &element, 0, value);
    return ref_load(dtype, &element, 0);
}

int64_t ref_element_count(const clpool_tensor *view) {
    int64_t count = 1;
    for (int axis = 0; axis < view->rank; axis++)
        count *= view->shape[axis];
    return count;
}

int64_t ref_position(const clpool_tensor *view, int64_t element) {
    int64_t position = view->offset;
    for (int axis = view->rank - 1; axis >= 0; axis--) {
        position += element % view->shape[axis] * view->strides[axis];
        element /= view->shape[axis];
    }
    return position;
}

ref_value ref_get(const ref_tensor *tensor, int64_t element) {
    return ref_load(tensor->view.dtype, tensor->data, ref_position(&tensor->view, element));
}

void ref_set(const ref_tensor *tensor, int64_t element, ref_value value) {
    ref_store(tensor->view.dtype, tensor->data, ref_position(&tensor->view, element), value);
}
