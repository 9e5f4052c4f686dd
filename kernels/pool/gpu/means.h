/* Division by a window's count, which costs a GPU ten instructions and a branch if written as `/`.
 */
#ifndef CLP_KERNELS_GPU_MEANS_H
#define CLP_KERNELS_GPU_MEANS_H

#include "../geometry.h"
#include "packets.h"

#define SINGLE_PRECISION (IS_FLOAT && VALUE_BYTES == 4)

INLINE offset counted_along(const axis *a, offset o) {
    window w = window_at(a, o);
    offset undilated = MIN(w.start + w.length, a->counted_end) - MAX(w.start, a->counted_first);
    return MAX(a->dilation == 1 ? undilated : counted_taps(a, w), 1);
}

INLINE offset counted_at(const call *k, place p) {
    KNOW_DEFINITIONS(k);
    return counted_along(&k->d, p.d) * counted_along(&k->h, p.h) * counted_along(&k->w, p.w);
}

/* A divisor is the product of these two, each of which many windows share. */
INLINE VALUE row_divisor(const call *k, place p) {
    KNOW_DEFINITIONS(k);
    VALUE counted = counted_along(&k->d, p.d) * counted_along(&k->h, p.h);
    return k->divisor ? 1 : counted;
}

INLINE VALUE column_divisor(const call *k, place p) {
    KNOW_DEFINITIONS(k);
    VALUE counted = counted_along(&k->w, p.w), given = k->divisor;
    return k->divisor ? given : counted;
}

/* Where the window at `p` starts. */
INLINE place corner_of(const call *k, place p) {
    KNOW_DEFINITIONS(k);
    box b = box_at(k, p);
    return cell_of(k, p, &b, 0, 0, 0);
}

INLINE VALUE reciprocal_of(VALUE divisor) {
#if SINGLE_PRECISION && !ON_CPU
    return native_recip(divisor);
#else
    return 1 / divisor;
#endif
}

/* One step of correction makes a float's quotient the nearest. 16-bit results do without. */
INLINE VALUE mean_at(const call *k, place p, VALUE sum) {
#if SINGLE_PRECISION && STORED_BYTES == 2
    return sum * reciprocal_of(row_divisor(k, p) * column_divisor(k, p));
#elif SINGLE_PRECISION && FAST_FMA
    float divisor = row_divisor(k, p) * column_divisor(k, p), reciprocal = reciprocal_of(divisor);
    float rough = sum * reciprocal, rest = fma(-rough, divisor, sum);
    return rest == rest ? fma(rest, reciprocal, rough) : rough;
#elif IS_FLOAT
    return sum / (row_divisor(k, p) * column_divisor(k, p));
#else
    return divide(k, sum, counted_at(k, p));
#endif
}

#endif
