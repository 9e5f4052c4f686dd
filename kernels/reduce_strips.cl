/* A block is a strip of STRIP outputs, one below the other, in LANES columns or channels.
 *
 * Sums and maxima reduce each input row once, for all the windows that hold it. Maxima do that with
 * plain comparisons, and a strip that turns out to have NaN, or a window with nothing above -inf,
 * is done again a cell at a time by the full rules, as the other folds always are. Expects the
 * window compiled in, STRIP, and PAD_W if lanes run along rows. */
#include "common/reduce.h"
#include "common/shuffle.h"
#include "common/walk.h"

#define EXTENT_H ((SIZE_H - 1) * DILATION_H + 1)
#define EXTENT_W ((SIZE_W - 1) * DILATION_W + 1)
#define STRIP_ROWS ((STRIP - 1) * STRIDE_H + EXTENT_H)

typedef struct {
    place first;  /* output */
    place corner; /* where its window starts, in lane 0 */
    window depth;
    ints starts; /* where each lane's window starts along the row */
    offset count;
} strip;

#if ALONG_W

#define VECTORS_BEFORE ((PAD_W + LANES - 1) / LANES)
#define FIRST_TAP (VECTORS_BEFORE * LANES - PAD_W)
#define VECTORS ((FIRST_TAP + (LANES - 1) * STRIDE_W + EXTENT_W + LANES - 1) / LANES)

/* Loads whole vectors around the windows that start at `row`, then deals their cells into taps. */
INLINE void load_taps(const call *k, const tensor *t, place row, VALUE fill, offset count,
                      values *taps) {
    values cells[VECTORS];
    UNROLL
    for (int i = 0; i < VECTORS; i++)
        cells[i] = load_padded(t, moved(row, row.d, row.h, row.w - FIRST_TAP + i * LANES),
                               k->w.input, fill);
    UNROLL
    for (int tap = 0; tap < SIZE_W; tap++) {
        int first = FIRST_TAP + tap * DILATION_W, skipped = first / LANES;
        taps[tap] = strided(cells + skipped, VECTORS - skipped, first % LANES);
    }
#if CLANG_VECTORS && LANES == 16 && STRIDE_W == 2 && PAD_W == 1 && SIZE_W > 2 && DILATION_W == 1
    /* The first tap lies in three vectors, but is the third one moved along by a lane. */
    taps[0] = __builtin_shufflevector(cells[0], taps[2], 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25,
                                      26, 27, 28, 29, 30);
#endif
}

#else

INLINE void load_taps(const call *k, const tensor *t, place row, VALUE fill, offset count,
                      values *taps) {
    UNROLL
    for (int tap = 0; tap < SIZE_W; tap++) {
        place cell = moved(row, row.d, row.h, row.w + tap * DILATION_W);
        taps[tap] =
            RARELY(!is_cell(&k->w, cell.w)) ? VALUES(fill) : load(t, cell, first_lanes(count));
    }
}

#endif

INLINE place row_of(const call *k, const strip *s, offset tap_d, offset row) {
    return moved(s->corner, s->corner.d + tap_d * k->d.dilation, s->corner.h + row, s->corner.w);
}

INLINE void fetch_row_ahead(const tensor *t, place row) {
    UNROLL
    for (int i = 0; i < STRIDE_W; i++)
        fetch_ahead(t, moved(row, row.d, row.h, row.w + i * (ALONG_W ? LANES : 1)));
}

INLINE void finish_output(const call *k, const strip *s, offset i, fold f) {
    place p = moved(s->first, s->first.d, s->first.h + i, s->first.w);
    offset counted = counted_taps(&k->d, s->depth) * counted_taps(&k->h, window_at(&k->h, p.h));
    finish_outputs(k, f, p, row_of(k, s, 0, i * STRIDE_H),
                   counted_taps_in_lanes(&k->w, s->starts) * INTS(counted), s->count);
}

/* The code of each lane's first real cell. */
INLINE ints first_codes(const call *k, const strip *s, window rows) {
    ints tap = (MAX(-s->starts, INTS(0)) + DILATION_W - 1) / DILATION_W;
    ints real = (tap < SIZE_W) & (s->starts + tap * DILATION_W < INTS(k->w.input));
    if (is_empty(s->depth.real) || is_empty(rows.real))
        return INTS(NO_CODE);
    return real ? tap * INTS(k->w.code) + INTS(code_of(k, s->depth.real.first, rows.real.first, 0))
                : INTS(NO_CODE);
}

INLINE void reduce_by_cells(const call *k, const strip *s) {
    ROLLED
    for (offset i = 0; i < MIN(STRIP, k->h.output - s->first.h); i++) {
        place p = moved(s->first, s->first.d, s->first.h + i, s->first.w);
        window rows = window_at(&k->h, p.h);
        fold f = start_outputs(k, p, row_of(k, s, 0, i * STRIDE_H), first_codes(k, s, rows),
                               first_lanes(s->count));
        for (offset d = s->depth.real.first; d < s->depth.real.end; d++) {
            ROLLED
            for (offset h = rows.real.first; h < rows.real.end; h++) {
                place row = row_of(k, s, d, i * STRIDE_H + h * DILATION_H);
                values taps[SIZE_W], xs[SIZE_W];
                fetch_row_ahead(&k->in, row);
                load_taps(k, &k->in, row, NEUTRAL, s->count, taps);
                if (COMPARES_WITH_Y)
                    load_taps(k, &k->x, row, 0, s->count, xs);
                UNROLL
                for (int w = 0; w < SIZE_W; w++)
                    fold_cell(k, &f, taps[w], COMPARES_WITH_Y ? xs[w] : taps[w],
                              INTS(code_of(k, d, h, w)));
            }
        }
        finish_output(k, s, i, f);
    }
}

/* The tap that the strip's input row is for one of its outputs, or -1. */
INLINE int tap_in_strip(int row, int output) {
    return tap_at(row - output * STRIDE_H, SIZE_H, DILATION_H);
}

INLINE void add_row(const call *k, const strip *s, offset tap_d, int number, fold *folds,
                    values *total) {
    place row = row_of(k, s, tap_d, number);
    values taps[SIZE_W];
    tensor in = k->in;
    anchor(&in, row, STORED_BYTES);
    if (number >= EXTENT_H - STRIDE_H)
        fetch_row_ahead(&in, row);
    load_taps(k, &in, row, NEUTRAL, s->count, taps);
    fold whole_row = start_part(k, taps[0]);
    UNROLL
    for (int w = 1; w < SIZE_W; w++)
        add_part(k, &whole_row, start_part(k, taps[w]), code_of(k, 0, 0, w));

    values sum = taps[0];
    UNROLL
    for (int w = 1; w < SIZE_W; w++)
        sum += taps[w];
    *total += sum;
    UNROLL
    for (int i = 0; i < STRIP; i++)
        if (tap_in_strip(number, i) >= 0)
            add_part(k, &folds[i], whole_row, code_of(k, tap_d, tap_in_strip(number, i), 0));
}

INLINE void finish_strip(const call *k, const strip *s, const fold *folds) {
    UNROLL
    for (int i = 0; i < STRIP; i++)
        if (i == 0 || !RARELY(s->first.h + i >= k->h.output))
            finish_output(k, s, i, folds[i]);
}

/* Returns false, and stores nothing, if the plain comparisons were not enough. */
INLINE bool reduce_by_rows(const call *k, const strip *s) {
    fold folds[STRIP];
    values total = VALUES(0); /* a cheap way to notice NaN, with false alarms only near infinity */
    UNROLL
    for (int i = 0; i < STRIP; i++)
        folds[i] = start_fold(k, INTS(0));
    for (offset d = s->depth.real.first; d < s->depth.real.end; d++) {
        UNROLL
        for (int row = 0; row < STRIP_ROWS; row++)
            if (!RARELY(!is_cell(&k->h, s->corner.h + row)))
                add_row(k, s, d, row, folds, &total);
    }

    if (FOLD == FOLD_MAX) {
        ints plain = total == total;
        UNROLL
        for (int i = 0; i < STRIP; i++)
            if (i == 0 || !RARELY(s->first.h + i >= k->h.output))
                plain &= folds[i].value > VALUES(LOWEST);

        if (RARELY(!all_of(plain, s->count)))
            return false;
    }
    call decided = *k;
    WITH_STORES_DECIDED(decided, finish_strip(&decided, s, folds))
    return true;
}

INLINE void process(const call *k, place p) {
    p.c *= ALONG_C ? LANES : 1;
    p.w *= ALONG_W ? LANES : 1;
    p.h *= STRIP;
    window depth = window_at(&k->d, p.d);
    place corner = moved(p, depth.start, p.h * STRIDE_H - k->h.pad, p.w * STRIDE_W - k->w.pad);
    strip s = {p, corner, depth, INTS(corner.w) + LANE_NUMBERS * (ALONG_W ? STRIDE_W : 0),
               ALONG_W ? k->w.output - p.w : k->channels - p.c};
    call near = anchored(k, corner, p);
    aim_ahead(&near.in, k->d.stride, STRIP * STRIDE_H);
    aim_ahead(&near.out, 1, STRIP);
    if (!FOLDS_BY_PARTS || !reduce_by_rows(&near, &s))
        reduce_by_cells(&near, &s);
}

WALKING_KERNEL(reduce_strips)
