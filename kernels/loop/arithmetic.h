/* What the formulas are written with, where integers and floating point differ. The host compiles
 * this too, with doubles for values. */
#ifndef CLP_KERNELS_LOOP_ARITHMETIC_H
#define CLP_KERNELS_LOOP_ARITHMETIC_H

#include "arguments.h"
#include "functions.h"

/* The call's scalars. Formulas have the argument block as `k`. */
#define REAL_NUMBER(i) VALUES(REAL(k->scalars.reals[i]))
#define WHOLE_NUMBER(i) (k->scalars.wholes[i])

#if IS_FLOAT

#define HIGHEST INFINITY
#define ROUNDED(function, v) function(v)
#define size_of fabs

INLINE values truncated_remainder(values a, values b) {
#if defined(LANES) && LANES > 1 && VALUE_BYTES == 8 /* which PoCL 3.1 gets wrong as vectors */
    value_lanes each = {a}, divisors = {b};
    ROLLED
    for (int i = 0; i < LANES; i++)
        each.lane[i] = fmod(each.lane[i], divisors.lane[i]);
    return each.all;
#else
    return fmod(a, b);
#endif
}

INLINE values truncated_quotient(values a, values b) {
    values quotient = a / b; /* a GPU's may fall just short of a whole one */
    return ON_CPU ? trunc(quotient) : rint(quotient) * b == a ? rint(quotient) : trunc(quotient);
}

/* PoCL 3.1 gets a vector's small angles wrong if another of its lanes is huge or infinite. */
#if defined(LANES) && LANES > 1
#define DEFINE_PERIODIC(function)                                                                  \
    INLINE values periodic_##function(values angles) {                                             \
        if (all_of(fabs(angles) < CONSTANT(0x1p20), LANES))                                        \
            return function(angles);                                                               \
        value_lanes each = {angles};                                                               \
        ROLLED                                                                                     \
        for (int i = 0; i < LANES; i++)                                                            \
            each.lane[i] = function(each.lane[i]);                                                 \
        return each.all;                                                                           \
    }
DEFINE_PERIODIC(sin)
DEFINE_PERIODIC(cos)
DEFINE_PERIODIC(tan)
#define PERIODIC(function, angles) periodic_##function(angles)
#else
#define PERIODIC(function, angles) function(angles)
#endif

/* The slope of x * sigmoid(u), where u has the slope `rise`. */
INLINE values gated_slope(values x, values u, values rise) {
    values gate = sigmoid(u);
    return gate * (1 + x * (1 - gate) * rise);
}

#else

#define HIGHEST LONG_MAX
#define ROUNDED(function, v) (v)
#define AS_WHOLE(v) (v)

INLINE values size_of(values a) {
    return a < 0 ? -a : a;
}

/* Dividing by 0, or the lowest integer by -1, would trap. */
INLINE values truncated_quotient(values a, values b) {
    ints traps = (b == 0) | (b == -1);
    return traps ? a * b : a / (traps ? ONE : b);
}

INLINE values truncated_remainder(values a, values b) {
    return b == 0 ? ZERO : a - truncated_quotient(a, b) * b;
}

INLINE values raised(values base, values exponent) {
    values power = TRUTH((exponent >= 0) | (size_of(base) == 1));
    ROLLED
    for (int bit = 0; bit < 63; bit++, base *= base)
        power *= (exponent >> bit & 1) != 0 ? base : ONE;
    return power;
}

#endif

INLINE ints has_other_sign(values rest, values divisor) {
    return (rest != 0) & ((rest < 0) != (divisor < 0));
}

INLINE values floored_remainder(values a, values b) {
    values rest = truncated_remainder(a, b);
    return has_other_sign(rest, b) ? rest + b : rest;
}

/* As Python's, which does not round a / b first: 1 // 0.1 is 9. */
INLINE values floored_quotient(values a, values b) {
    values rest = truncated_remainder(a, b), down = TRUTH(has_other_sign(rest, b));
#if IS_FLOAT
    return b == 0 ? a / b : rint((a - rest) / b) - down;
#else
    return truncated_quotient(a, b) - down;
#endif
}

#endif
