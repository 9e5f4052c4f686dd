/* The functions that networks apply to every element. A CPU runtime's own are slower than memory,
 * so in float32 CPUs get short polynomials, which are as accurate. Expects the macros of types.h.
 */
#ifndef CLP_KERNELS_MATHS_H
#define CLP_KERNELS_MATHS_H

#include "types.h"

#if VALUE_BYTES == 8
#define CONSTANT(number) VALUES(number)
#else
#define CONSTANT(number) VALUES(number##f)
#endif

/* NaN stays NaN. */
INLINE values clamped(values v, values low, values high) {
    v = ABOVE(low, v) ? low : v;
    return ABOVE(v, high) ? high : v;
}

#if IS_FLOAT
#if CLANG_VECTORS && FAST_FMA && LANES == 16 && VALUE_BYTES == 4

/* Taylor's series, for |r| up to half of log(2). */
INLINE values small_expm1(values r) {
    values p = fma(r, VALUES(1.0f / 5040), VALUES(1.0f / 720));
    p = fma(p, r, VALUES(1.0f / 120));
    p = fma(p, r, VALUES(1.0f / 24));
    p = fma(p, r, VALUES(1.0f / 6));
    return fma(fma(p, r, VALUES(0.5f)), r * r, r);
}

/* x is n * log(2) + r. Adding 1.5 * 2^23 rounds to a whole number, which the low bits then hold. */
INLINE values reduce_exponent(values x, values *n) {
    *n = fma(x, VALUES(M_LOG2E_F), VALUES(0x1.8p23f)) - 0x1.8p23f;
    return fma(*n, VALUES(2.12194440e-4f), fma(*n, VALUES(-0.693359375f), x));
}

/* In two steps, so that results may be denormal or infinite. */
INLINE values times_power_of_two(values v, values n) {
#if AVX512
    return RETYPED(values,
                   __builtin_ia32_scalefps512_mask(PLAIN(float, 16, v), PLAIN(float, 16, n),
                                                   PLAIN(float, 16, v), 0xffff, X86_CURRENT_MODE));
#else
    int16 whole = as_int16(n + 0x1.8p23f) - as_int(0x1.8p23f), first = whole >> 1;
    return v * as_float16(first + 127 << 23) * as_float16(whole - first + 127 << 23);
#endif
}

INLINE values exponential(values x) {
    values n, r = reduce_exponent(clamped(x, VALUES(-105), VALUES(89)), &n);
    return times_power_of_two(small_expm1(r) + 1, n);
}

INLINE values exponential_less_one(values x) {
    values n, r = reduce_exponent(clamped(x, VALUES(-105), VALUES(89)), &n), rest = small_expm1(r);
    return n == 0 ? rest : times_power_of_two(rest + 1, n) - 1;
}

INLINE values hyperbolic_tangent(values x) {
    values e = exponential_less_one(-2 * fabs(x));
    return copysign(e / (e + 2), x);
}

/* Abramowitz and Stegun's 7.1.26, whose error here is under 1e-7. */
INLINE values normal_cdf(values x) {
    values t = 1 / fma(fabs(x), VALUES(0.3275911f * M_SQRT1_2_F), VALUES(1));
    values p = fma(t, VALUES(1.061405429f / 2), VALUES(-1.453152027f / 2));
    p = fma(p, t, VALUES(1.421413741f / 2));
    p = fma(p, t, VALUES(-0.284496736f / 2));
    values tail = fma(p, t, VALUES(0.254829592f / 2)) * t * exponential(-0.5f * x * x);
    return x > 0 ? 1 - tail : tail;
}

#else

#define exponential exp
#define exponential_less_one expm1
#define hyperbolic_tangent tanh
#define normal_cdf(x) ((1 + erf((x)*CONSTANT(0.7071067811865476))) / 2)

#endif

INLINE values sigmoid(values x) {
    return 1 / (1 + exponential(-x));
}

/* PoCL 3.1 gets pow() wrong for 8 and 16 doubles. */
INLINE values raised(values base, values exponent) {
#if LANES == 16 && VALUE_BYTES == 8
    return (values)(pow(base.lo.lo, exponent.lo.lo), pow(base.lo.hi, exponent.lo.hi),
                    pow(base.hi.lo, exponent.hi.lo), pow(base.hi.hi, exponent.hi.hi));
#else
    return pow(base, exponent);
#endif
}
#endif

#endif
