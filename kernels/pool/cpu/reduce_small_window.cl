/* A block is a patch of outputs, with lanes along its rows or its channels.
 *
 * Sums and maxima reduce each input row once, for all the windows of a strip that hold it. Maxima
 * do that with plain comparisons, and a patch that turns out to have NaN, or a window with nothing
 * above -inf, is done again a cell at a time by the full rules, as the other reductions always are.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, CELL_LANES, DILATION_H, DILATION_W, DTYPE, GROUP_SIZE,
 * INDEX_TYPE, LANES, ON_CPU, PAD_W, POWER, QUANTIZED, RAGGED, REDUCTION, SERIAL, SIZE_H, SIZE_W,
 * STRIDE_H, STRIDE_W, STRIP, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "small_window.h"

#include "../reduce.h"

#define BY_ROWS (REDUCTION == REDUCE_MAX || REDUCTION == REDUCE_SUM || REDUCTION == REDUCE_LP)
#define STRIP_ROWS ((STRIP - 1) * STRIDE_H + EXTENT_H)

/* Along rows, whole strides are loaded, and a vector either side for the windows that reach it. */
#define LOADS (ALONG_W ? STRIDE_W + 2 : SIZE_W)

/* Outputs one below the other. */
typedef struct {
    place first;
    place corner; /* where its window starts, in lane 0 */
    window depth;
    offset count; /* of lanes */
    ints starts;  /* where each lane's window starts along the row */
    inside lanes[LOADS];
} strip;

/* What shows whether plain comparisons were enough. The total is NaN if any cell was, and else only
 * near infinity. */
typedef struct {
    values total, least;
} evidence;

INLINE place corner_of(const call *k, place p) {
    return moved(p, window_at(&k->d, p.d).start, p.h * STRIDE_H - k->h.pad,
                 p.w * STRIDE_W - k->w.pad);
}

INLINE place load_place(place row, int i) {
    return moved(row, row.d, row.h, row.w + (ALONG_W ? PAD_W + (i - 1) * CELLS : i * DILATION_W));
}

INLINE strip strip_at(const call *k, place p) {
    strip s = {COPY(p), corner_of(k, p), window_at(&k->d, p.d), lanes_until_end(k, p, k->w.output)};
    s.starts = INTS(s.corner.w) + LANE_CELLS * STRIDE_W;
    UNROLL
    for (int i = 0; i < LOADS; i++)
        s.lanes[i] = COPY(lanes_inside(k, load_place(s.corner, i), k->w.input));
    return s;
}

/* `row` is where lane 0's window starts. */
INLINE void load_taps(const strip *s, const tensor *t, place row, VALUE fill, values *taps) {
    values loaded[LOADS];
    UNROLL
    for (int i = 0; i < LOADS; i++)
        loaded[i] = load_inside(t, load_place(row, i), s->lanes[i], fill);
#if ALONG_W
    values phases[STRIDE_W];
    deal(loaded + 1, phases);
#endif
    UNROLL
    for (int i = 0; i < SIZE_W; i++)
#if ALONG_W
        taps[i] = cells_at(phases, loaded[0], loaded[LOADS - 1], i * DILATION_W - PAD_W);
#else
        taps[i] = loaded[i];
#endif
}

INLINE place row_of(const call *k, const strip *s, offset tap_d, offset row) {
    return moved(s->corner, s->corner.d + tap_d * k->d.dilation, s->corner.h + row, s->corner.w);
}

INLINE place output_of(const strip *s, offset i) {
    return moved(s->first, s->first.d, s->first.h + i, s->first.w);
}

INLINE bool has_output(const call *k, const strip *s, offset i) {
    return i == 0 || !RARELY(i >= k->h.output - s->first.h);
}

INLINE void finish_output(const call *k, const strip *s, offset i, reduction f) {
    place p = output_of(s, i);
    offset counted = counted_taps(&k->d, s->depth) * counted_taps(&k->h, window_at(&k->h, p.h));
    finish_outputs(k, f, p, row_of(k, s, 0, i * STRIDE_H),
                   counted_taps_in_lanes(&k->w, s->starts) * INTS(counted), s->count);
}

INLINE void finish_strip(const call *k, const strip *s, const reduction *reductions) {
    UNROLL
    for (int i = 0; i < STRIP; i++)
        if (has_output(k, s, i))
            finish_output(k, s, i, reductions[i]);
}

/* The code of each lane's first real cell. */
INLINE ints first_codes(const call *k, const strip *s, offset i) {
    window rows = window_at(&k->h, s->first.h + i);
    ints tap = (MAX(-s->starts, INTS(0)) + DILATION_W - 1) / DILATION_W;
    ints real = (tap < SIZE_W) & (s->starts + tap * DILATION_W < INTS(k->w.input));
    if (is_empty(s->depth.real) || is_empty(rows.real))
        return INTS(NO_CODE);
    return real ? tap * INTS(k->w.code) + INTS(code_of(k, s->depth.real.first, rows.real.first, 0))
                : INTS(NO_CODE);
}

/* The other reductions come here too seldom to be worth the time to compile them unrolled. */
#if REDUCTION == REDUCE_PICK
#define EACH_ROW UNROLL
#else
#define EACH_ROW ROLLED
#endif

INLINE void reduce_by_cells(const call *k, const strip *s) {
    EACH_ROW
    for (int i = 0; i < STRIP; i++) {
        if (!has_output(k, s, i))
            break;
        reduction f = start_outputs(k, output_of(s, i), row_of(k, s, 0, i * STRIDE_H),
                                    first_codes(k, s, i), first_lanes(s->count));
        for (offset d = s->depth.real.first; d < s->depth.real.end; d++) {
            EACH_ROW
            for (int h = 0; h < SIZE_H; h++) {
                place row = row_of(k, s, d, i * STRIDE_H + h * DILATION_H);
                if (RARELY(!is_cell(&k->h, row.h)))
                    continue;
                values taps[SIZE_W], xs[SIZE_W];
                tensor in = COPY(k->in);
                anchor(&in, row, STORED_BYTES);
                fetch_vectors_ahead(k, &in, row, STRIDE_W);
                load_taps(s, &in, row, NEUTRAL, taps);
                if (COMPARES_WITH_Y)
                    load_taps(s, &k->x, row, 0, xs);
                UNROLL
                for (int w = 0; w < SIZE_W; w++)
                    reduce_cell(k, &f, taps[w], COMPARES_WITH_Y ? xs[w] : taps[w],
                                INTS(code_of(k, d, h, w)));
            }
        }
        finish_output(k, s, i, f);
    }
}

INLINE reduction empty_reduction(void) {
    return (reduction){VALUES(NEUTRAL), VALUES(0), INTS(0), INTS(0)};
}

INLINE reduction reduce_row(const call *k, const strip *s, const tensor *in, place row, bool is_new,
                            evidence *seen) {
    if (RARELY(!is_cell(&k->h, row.h) || is_empty(s->depth.real)))
        return empty_reduction();
    values taps[SIZE_W];
    if (is_new)
        fetch_vectors_ahead(k, in, row, STRIDE_W);
    load_taps(s, in, row, NEUTRAL, taps);
    reduction f = start_part(k, taps[0]);
    values sum = taps[0];
    UNROLL
    for (int w = 1; w < SIZE_W; w++) {
        add_part(k, &f, start_part(k, taps[w]), code_of(k, 0, 0, w));
        sum += taps[w];
    }
    seen->total += sum;
    return f;
}

/* Reduces one layer of each of the strip's windows. */
INLINE void reduce_layer(const call *k, const strip *s, offset tap_d, reduction *reductions,
                         evidence *seen) {
    tensor in = COPY(k->in);
    UNROLL
    for (int number = 0; number < STRIP_ROWS; number++) {
        place row = row_of(k, s, tap_d, number);
        anchor(&in, row, STORED_BYTES);
        reduction part = reduce_row(k, s, &in, row, number >= EXTENT_H - STRIDE_H, seen);
        UNROLL
        for (int i = 0; i < STRIP; i++) {
            int tap_h = tap_at(number - i * STRIDE_H, SIZE_H, DILATION_H);
            if (tap_h == 0)
                reductions[i] = COPY(part);
            else if (tap_h > 0)
                add_part(k, &reductions[i], part, code_of(k, 0, tap_h, 0));
        }
    }
}

INLINE void reduce_by_rows(const call *k, const strip *s, evidence *seen) {
    reduction reductions[STRIP], layer[STRIP];
    offset d = s->depth.real.first;
    UNROLL
    for (int i = 0; i < STRIP; i++)
        reductions[i] = COPY(empty_reduction());
    do {
        reduce_layer(k, s, d, layer, seen);
        UNROLL
        for (int i = 0; i < STRIP; i++)
#ifdef TWO_D
            reductions[i] = COPY(layer[i]);
#else
            add_part(k, &reductions[i], layer[i], code_of(k, d, 0, 0));
#endif
    } while (++d < s->depth.real.end);

    values least = reductions[0].value;
    UNROLL
    for (int i = 0; i < STRIP; i++) {
        if (i > 0 && has_output(k, s, i))
            least = least < reductions[i].value ? least : reductions[i].value;
        /* If nothing beat the padding, the first real cell is the maximum. */
        ints first = IS_FLOAT ? INTS(0) : first_codes(k, s, i);
        reductions[i].code =
            AS_UNSIGNED(reductions[i].code) < AS_UNSIGNED(first) ? first : reductions[i].code;
    }
    least = seen->least < least ? seen->least : least;
    seen->least = RAGGED ? first_lanes(s->count).wanted ? least : seen->least : least;

    call decided = COPY(*k);
    WITH_STORES_DECIDED(decided, finish_strip(&decided, s, reductions))
}

INLINE call near(const call *k, place p) {
    return anchored(k, corner_of(k, p), p);
}

/* Returns whether the outputs are right. */
INLINE bool reduce_patch(const call *k, patch area, bool by_rows) {
    evidence seen = {VALUES(0), VALUES(0)};
    place p = COPY(area.first);
    call in_patch = near(k, p);
    EACH_STEP (p.h, area.first.h, area.end.h, STRIP) {
        call in_row = near(&in_patch, moved(area.first, p.d, p.h, area.first.w));
        EACH_STEP (p.w, area.first.w, area.end.w, CELLS) {
            call in_cell = near(&in_row, moved(area.first, p.d, p.h, p.w));
            EACH_CHANNEL (p.c, area) {
                call here = COPY(ALONG_C ? near(&in_cell, p) : in_cell);
                strip s = strip_at(&here, p);
                if (by_rows)
                    reduce_by_rows(&here, &s, &seen);
                else
                    reduce_by_cells(&here, &s);
            }
        }
    }
    return REDUCTION != REDUCE_MAX || !IS_FLOAT ||
           all_of((seen.total == seen.total) & (seen.least > VALUES(LOWEST)), LANES);
}

INLINE void process_patch(const call *whole, place block) {
    call k = COPY(*whole);
    aim_ahead(&k.in, k.d.stride, STRIP * STRIDE_H);
    /* Each long row of each layer is a stream, and they share the lines in flight. */
    if (!RAGGED && k.d.size > 1 && k.in.strides.h * STORED_BYTES > PREFETCH_BYTES)
        k.in.ahead = PREFETCH_BYTES / 3;
    aim_ahead(&k.out, 1, STRIP);
    patch area = patch_at(&k, block, k.h.output, k.w.output);
    if (!BY_ROWS || RARELY(!reduce_patch(&k, area, true)))
        reduce_patch(&k, area, false);
}

PATCH_KERNEL(reduce_small_window)
