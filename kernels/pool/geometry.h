/* Which cells a window holds, and which windows hold a cell, along one axis. */
#ifndef CLP_KERNELS_GEOMETRY_H
#define CLP_KERNELS_GEOMETRY_H

#include "quantized.h"

typedef struct {
    offset first, end;
} range;

/* Tap t is cell start + t * dilation. `real` are the taps inside the input. */
typedef struct {
    offset start, length;
    range real;
} window;

/* How many of `length` taps lie under `distance` cells from the first. */
INLINE offset taps_before(const axis *a, offset distance, offset length) {
    offset cells = MAX(distance, 0);
    offset taps = a->dilation == 1 ? cells : (cells + a->dilation - 1) / a->dilation;
    return MIN(taps, length);
}

INLINE window window_at(const axis *a, offset o) {
    window w;
#ifdef TILED
    w.start = o * a->size;
    w.length = w.real.end = a->size;
    w.real.first = 0;
#else
    if (a->stride) {
        w.start = o * a->stride - a->pad;
        w.length = a->size;
    } else {
        w.start = o * a->input / a->output;
        w.length = ((o + 1) * a->input + a->output - 1) / a->output - w.start;
    }
    w.real.first = taps_before(a, -w.start, w.length);
    w.real.end = taps_before(a, a->input - w.start, w.length);
#endif
    return w;
}

INLINE bool is_cell(const axis *a, offset cell) {
    return (JOIN(u, OFFSET))cell < (JOIN(u, OFFSET))a->input;
}

INLINE bool is_window(const axis *a, offset o) {
    return (JOIN(u, OFFSET))o < (JOIN(u, OFFSET))a->output;
}

INLINE bool is_empty(range r) {
    return r.first >= r.end;
}

INLINE offset counted_taps(const axis *a, window w) {
    return taps_before(a, a->counted_end - w.start, w.length) -
           taps_before(a, a->counted_first - w.start, w.length);
}

/* Likewise for a sliding window per lane. */
INLINE ints counted_taps_in_lanes(const axis *a, ints start) {
    ints to_first = INTS(a->counted_first) - start, to_end = INTS(a->counted_end) - start;
    ints extent = INTS((a->size - 1) * a->dilation + 1), dilation = INTS(a->dilation);
    to_first = MIN(MAX(to_first, INTS(0)), extent);
    to_end = MIN(MAX(to_end, INTS(0)), extent);
    return (to_end + dilation - 1) / dilation - (to_first + dilation - 1) / dilation;
}

/* The windows whose extent meets the cells from `first` to `last`. */
INLINE range windows_over(const axis *a, offset first, offset last) {
    range r;
#ifdef TILED
    r.first = first / a->size;
    r.end = last / a->size + 1;
#else
    if (a->stride) {
        offset past_first_window = first + a->pad - (a->size - 1) * a->dilation;
        r.first = past_first_window > 0 ? (past_first_window + a->stride - 1) / a->stride : 0;
        r.end = (last + a->pad) / a->stride + 1;
    } else {
        r.first = first * a->output / a->input;
        r.end = ((last + 1) * a->output + a->input - 1) / a->input;
    }
    r.end = MIN(r.end, a->output);
#endif
    return r;
}

/* Sparse windows mostly step over a cell in their extent, so it is quicker to try each tap. */
INLINE bool is_sparse(const axis *a) {
    return a->dilation > 1 && a->dilation > a->stride;
}

/* Candidates for the windows that hold cells from `first` to `last`: see candidate_window(). */
INLINE range candidates_over(const axis *a, offset first, offset last) {
    if (!is_sparse(a))
        return windows_over(a, first, last);
    offset furthest = (first + a->pad) / a->dilation;
    range negated_taps = {
        -MIN(furthest, a->size - 1),
        1 - taps_before(a, first + a->pad - (a->output - 1) * a->stride, a->size)};
    return negated_taps;
}

/* Rising candidates give rising windows, which tap_of() may still find to miss the cell. */
INLINE offset candidate_window(const axis *a, offset candidate, offset cell) {
    return is_sparse(a) ? (cell + a->pad + candidate * a->dilation) / a->stride : candidate;
}

/* The tap that a cell within the window's extent is, or -1 if dilation steps over it. */
INLINE offset tap_of(const axis *a, window w, offset cell) {
    offset distance = cell - w.start;
    if (a->dilation == 1)
        return distance;
    return distance % a->dilation ? -1 : distance / a->dilation;
}

/* The tap `distance` cells from its window's start, or -1. */
INLINE int tap_at(int distance, int size, int dilation) {
    return distance >= 0 && distance % dilation == 0 && distance / dilation < size
               ? distance / dilation
               : -1;
}

/* The cells of one of the `bands` that a long row is cut into. */
INLINE range band_of_row(const call *k, offset band) {
    return (range){band * k->tile.w, MIN((band + 1) * k->tile.w, k->w.input)};
}

/* One output's window on all three axes. */
typedef struct {
    window d, h, w;
} box;

INLINE box box_at(const call *k, place p) {
    box b = {window_at(&k->d, p.d), window_at(&k->h, p.h), window_at(&k->w, p.w)};
    return b;
}

INLINE place cell_of(const call *k, place p, const box *b, offset d, offset h, offset w) {
    return moved(p, b->d.start + d * k->d.dilation, b->h.start + h * k->h.dilation,
                 b->w.start + w * k->w.dilation);
}

/* Exact for a number under 2^20: the half keeps the quotient off an integer. */
INLINE ints quotient(ints number, offset divisor) {
    return CONVERT(LANE_INT, (CONVERT(float, number) + 0.5f) * (1.0f / divisor));
}

/* `counted` is the number of counted cells in each lane's window. */
INLINE values divide(const call *k, values sum, ints counted) {
#if QUANTIZED
    return requantize(k, sum, counted);
#endif
    if (k->exact_reciprocal)
        return sum * k->reciprocal;
    if (!IS_FLOAT && k->divisor == 1)
        return sum;
    if (!IS_FLOAT && k->divisor == -1) /* dividing the lowest integer would trap */
        return -sum;
    return sum / (k->divisor ? VALUES(k->divisor) : CONVERT(VALUE, MAX(counted, INTS(1))));
}

#endif
