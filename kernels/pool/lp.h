/* Lp pooling's powers. Expects POWER: 1, 2, or 0 for any other, which is then a run-time value. */
#ifndef CLP_KERNELS_LP_H
#define CLP_KERNELS_LP_H

#include "call.h"

#ifdef POWER

INLINE values power(values base, VALUE exponent) {
    return raised(base, VALUES(exponent));
}

INLINE values lp_base(const call *k, values x) {
    return POWER != 2 && k->lp_absolute ? fabs(x) : x;
}

INLINE values lp_raise(const call *k, values x) {
    values base = lp_base(k, x);
    return POWER == 1 ? base : POWER == 2 ? base * base : power(base, k->lp_power);
}

INLINE values lp_root(const call *k, values sum) {
    return POWER == 1 ? sum : POWER == 2 ? sqrt(sum) : power(sum, 1 / k->lp_power);
}

/* dy/dx before the window's scale: (x / y)^(p - 1). The ratio cannot overflow as powers could. */
INLINE values lp_slope(const call *k, values x, values y) {
    values ratio = lp_base(k, x) / y;
    values slope = POWER == 1 ? VALUES(1) : POWER == 2 ? ratio : power(ratio, k->lp_power - 1);
    if (POWER != 2 && k->lp_absolute)
        slope = x == 0 ? VALUES(0) : x < 0 ? -slope : slope;
    return y == 0 ? VALUES(0) : slope;
}

/* What ggx gives x through one window's slope; ggy is that window's dot product of the two. */
INLINE values lp_curvature(const call *k, values x, values y, values ggx, values ggy) {
    if (POWER == 1)
        return VALUES(0);
    values bend = POWER == 2 ? VALUES(1) : power(lp_base(k, x) / y, k->lp_power - 2);
    values change = (k->lp_power - 1) * (ggx * bend - ggy * lp_slope(k, x, y)) / y;
    return y == 0 ? VALUES(0) : change;
}

#endif
#endif
