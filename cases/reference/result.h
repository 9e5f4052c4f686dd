/* The expected value of one output element, and how far a right answer may lie from it. Errors are
 * counted in epsilons of the accumulator: float64's for float64, and float32's for the rest. */
#ifndef REFERENCE_RESULT_H
#define REFERENCE_RESULT_H

#include "reference/elements.h"

#include <math.h>

/* All zero is an empty sum. */
typedef struct ref_result {
    ref_value value;
    int64_t terms;
    double magnitude; /* the sum of |term| */
    double error;     /* what the terms bring with them, before they are added */
    bool scaled;      /* a term was divided or raised to a power, which rounds */
    bool fractional;  /* a term is not a whole number */
    bool signed_zero; /* -0 and +0 differ */
    bool unspecified; /* the API leaves this element open */
} ref_result;

/* A value that is moved and not computed, so that it has to arrive exactly. */
ref_result ref_exactly(ref_value value);

/* Integers wrap around. */
static inline void ref_add(ref_result *sum, ref_value term) {
    sum->value.real += term.real;
    sum->value.integer = (int64_t)((uint64_t)sum->value.integer + (uint64_t)term.integer);
    sum->terms++;
    sum->magnitude += fabs(term.real);
    if (!sum->fractional)
        sum->fractional = term.real != floor(term.real);
}

/* Adds a term that was computed, with an error beyond one division's. */
static inline void ref_add_scaled(ref_result *sum, double term, double error) {
    ref_add(sum, (ref_value){.real = term});
    sum->error += error;
    sum->scaled = true;
}

/* The error of a sum of n terms: (n + 2) * sum(|terms|), plus the terms' own. */
double ref_error(const ref_result *sum);

double ref_epsilon(clpool_dtype dtype);

/* Zero for integers, moved values, and sums that cannot round. The output's rounding is extra. */
double ref_tolerance(const ref_result *result, clpool_dtype dtype);

/* Whether some value within the tolerance rounds to `actual`. Any NaN equals any other. */
bool ref_accepts(const ref_result *result, clpool_dtype dtype, ref_value actual);

#endif
