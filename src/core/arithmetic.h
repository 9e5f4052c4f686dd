/* Integer helpers. Divisors are positive; quotients round as named for negative numerators too. */
#ifndef CLP_CORE_ARITHMETIC_H
#define CLP_CORE_ARITHMETIC_H

#include <stdint.h>

#define CLP_COUNT(array) (sizeof(array) / sizeof *(array))

static inline int64_t clp_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t clp_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t clp_abs(int64_t a) {
    return a < 0 ? -a : a;
}

static inline int64_t clp_floor_div(int64_t a, int64_t b) {
    return a / b - (a % b < 0);
}

static inline int64_t clp_ceil_div(int64_t a, int64_t b) {
    return a / b + (a % b > 0);
}

static inline int64_t clp_round_up(int64_t a, int64_t multiple) {
    return clp_ceil_div(a, multiple) * multiple;
}

/* The size of equal parts of `total` that are no larger than `most`. */
static inline int64_t clp_evenly(int64_t total, int64_t most) {
    return clp_ceil_div(total, clp_ceil_div(total, most));
}

static inline int64_t clp_gcd(int64_t a, int64_t b) {
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

#endif
