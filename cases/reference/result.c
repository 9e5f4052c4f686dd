#include "reference/result.h"

#include <float.h>
#include <math.h>

ref_result ref_exactly(ref_value value) {
    return (ref_result){.value = value, .signed_zero = true};
}

double ref_error(const ref_result *sum) {
    return (double)(sum->terms + 2) * sum->magnitude + sum->error;
}

double ref_epsilon(clpool_dtype dtype) {
    return dtype == CLPOOL_FLOAT64 ? DBL_EPSILON : FLT_EPSILON;
}

double ref_tolerance(const ref_result *result, clpool_dtype dtype) {
    if (!ref_is_float(dtype) || !isfinite(result->value.real))
        return 0;
    bool small_integers = !result->fractional && result->magnitude * ref_epsilon(dtype) <= 1;
    if (!result->scaled && (result->terms <= 1 || small_integers))
        return 0;
    return ref_error(result) * ref_epsilon(dtype);
}

bool ref_accepts(const ref_result *result, clpool_dtype dtype, ref_value actual) {
    if (result->unspecified)
        return true;
    if (!ref_is_float(dtype))
        return actual.integer == ref_round(dtype, result->value).integer;
    double expected = result->value.real;
    if (isnan(expected))
        return isnan(actual.real);
    if (result->signed_zero && !signbit(expected) != !signbit(actual.real))
        return false;
    double tolerance = ref_tolerance(result, dtype);
    return ref_round(dtype, ref_real(expected - tolerance)).real <= actual.real &&
           actual.real <= ref_round(dtype, ref_real(expected + tolerance)).real;
}
