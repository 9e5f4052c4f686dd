/* A block is a strip of STRIP outputs, one below the other, in LANES columns or channels. Each
 * input row is loaded once and, where the fold allows, reduced once for all the windows that hold
 * it. Expects the window compiled in, STRIP, and PAD_W if lanes run along rows. */
#include "common/reduce.h"
#include "common/shuffle.h"
#include "common/walk.h"

#define EXTENT_W ((SIZE_W - 1) * DILATION_W + 1)
#define STRIP_ROWS ((STRIP - 1) * STRIDE_H + (SIZE_H - 1) * DILATION_H + 1)

#if ALONG_W

#define VECTORS_BEFORE ((PAD_W + LANES - 1) / LANES)
#define FIRST_TAP (VECTORS_BEFORE * LANES - PAD_W)
#define VECTORS ((FIRST_TAP + (LANES - 1) * STRIDE_W + EXTENT_W + LANES - 1) / LANES)

/* Loads whole vectors around the windows that start at `row`, then deals their cells into taps. */
INLINE void load_taps(const call *k, const tensor *t, place row, VALUE fill, coverage lanes,
                      values *taps) {
    values cells[VECTORS];
    UNROLL
    for (int i = 0; i < VECTORS; i++)
        cells[i] = load_padded(t, moved(row, row.d, row.h, row.w - FIRST_TAP + i * LANES),
                               k->w.input, fill);
    UNROLL
    for (int tap = 0; tap < SIZE_W; tap++) {
        int first = FIRST_TAP + tap * DILATION_W, skipped = first / LANES;
        taps[tap] = every_nth(cells + skipped, MIN(VECTORS - skipped, STRIDE_W + 1), first % LANES,
                              STRIDE_W);
    }
}

#else

INLINE void load_taps(const call *k, const tensor *t, place row, VALUE fill, coverage lanes,
                      values *taps) {
    UNROLL
    for (int tap = 0; tap < SIZE_W; tap++) {
        place cell = moved(row, row.d, row.h, row.w + tap * DILATION_W);
        taps[tap] = cell.w >= 0 && cell.w < k->w.input ? load(t, cell, lanes) : VALUES(fill);
    }
}

#endif

/* The tap that the strip's input row is for one of its outputs, or -1. */
INLINE int tap_in_strip(int row, int output) {
    int distance = row - output * STRIDE_H;
    return distance >= 0 && distance % DILATION_H == 0 && distance / DILATION_H < SIZE_H
               ? distance / DILATION_H
               : -1;
}

INLINE void fold_strip_row(const call *k, fold *folds, place row, int number, offset tap_d,
                           coverage lanes) {
    values taps[SIZE_W], xs[SIZE_W];
    load_taps(k, &k->in, row, NEUTRAL, lanes, taps);
    if (COMPARES_WITH_Y)
        load_taps(k, &k->x, row, 0, lanes, xs);
    fold whole_row = start_row(k, taps[0]);
    UNROLL
    for (int w = 1; w < SIZE_W && folds_by_rows(k); w++)
        fold_cell(k, &whole_row, taps[w], taps[w], INTS(code_of(k, 0, 0, w)));
    UNROLL
    for (int i = 0; i < STRIP; i++) {
        int h = tap_in_strip(number, i);
        if (h < 0)
            continue;
        if (folds_by_rows(k)) {
            fold_row(k, &folds[i], whole_row, code_of(k, tap_d, h, 0));
            continue;
        }
        UNROLL
        for (int w = 0; w < SIZE_W; w++)
            fold_cell(k, &folds[i], taps[w], COMPARES_WITH_Y ? xs[w] : taps[w],
                      INTS(code_of(k, tap_d, h, w)));
    }
}

/* The code of each lane's first tap inside the row. */
INLINE ints first_real_column(const call *k, ints starts) {
    ints tap = (MAX(-starts, INTS(0)) + DILATION_W - 1) / DILATION_W;
    ints real = (tap < SIZE_W) & (starts + tap * DILATION_W < INTS(k->w.input));
    return real ? tap * INTS(k->w.code) : INTS(NO_CODE);
}

INLINE void process(const call *k, place p) {
    p.c *= ALONG_C ? LANES : 1;
    p.w *= ALONG_W ? LANES : 1;
    p.h *= STRIP;
    offset count = ALONG_W ? k->w.output - p.w : k->channels - p.c;
    coverage lanes = covering(count);
    window depth = window_at(&k->d, p.d);
#if ALONG_W
    offset left = p.w * STRIDE_W - PAD_W;
    ints starts = INTS(left) + LANE_NUMBERS * STRIDE_W;
#else
    offset left = p.w * STRIDE_W - k->w.pad;
    ints starts = INTS(left);
#endif
    ints first_column = first_real_column(k, starts);

    fold folds[STRIP];
    UNROLL
    for (int i = 0; i < STRIP; i++) {
        place output = moved(p, p.d, MIN(p.h + i, k->h.output - 1), p.w);
        window rows = window_at(&k->h, output.h);
        ints first = first_column + INTS(code_of(k, depth.real.first, rows.real.first, 0));
        ints empty = is_empty(depth.real) || is_empty(rows.real) ? INTS(NO_CODE) : first_column;
        folds[i] = start_outputs(k, output, moved(p, depth.start, rows.start, left),
                                 empty < 0 ? empty : first, lanes);
    }

    offset top = p.h * STRIDE_H - k->h.pad;
    for (offset d = depth.real.first; d < depth.real.end; d++) {
        UNROLL
        for (int i = 0; i < STRIP_ROWS; i++)
            if (top + i >= 0 && top + i < k->h.input)
                fold_strip_row(k, folds, moved(p, depth.start + d * k->d.dilation, top + i, left),
                               i, d, lanes);
    }

    UNROLL
    for (int i = 0; i < STRIP; i++) {
        if (i > 0 && p.h + i >= k->h.output)
            break;
        window rows = window_at(&k->h, p.h + i);
        ints counted = counted_taps_in_lanes(&k->w, starts) *
                       INTS(counted_taps(&k->d, depth) * counted_taps(&k->h, rows));
        finish_outputs(k, folds[i], moved(p, p.d, p.h + i, p.w),
                       moved(p, depth.start, rows.start, left), counted, count);
    }
}

WALKING_KERNEL(reduce_strips)
