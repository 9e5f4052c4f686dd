/* Integer helpers. Divisors are positive; quotients round as named for negative numerators too. */
#ifndef CLP_CORE_ARITHMETIC_H
#define CLP_CORE_ARITHMETIC_H

#include <stdbool.h>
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

/* Each stores its result, wrapped round if it does not fit. */
static inline bool clp_add_overflows(int64_t a, int64_t b, int64_t *sum) {
    *sum = (int64_t)((uint64_t)a + (uint64_t)b);
    return b > 0 ? a > INT64_MAX - b : a < INT64_MIN - b;
}

static inline bool clp_mul_overflows(int64_t a, int64_t b, int64_t *product) {
    *product = (int64_t)((uint64_t)a * (uint64_t)b);
    return a == -1 ? b == INT64_MIN : a != 0 && *product / a != b;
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
