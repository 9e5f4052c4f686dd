/* A block is a band of outputs in LANES planes: see planes.h.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, MOST_WINDOWS, ON_CPU,
 * POWER, QUANTIZED, RAGGED, REDUCTION, ROOM, SERIAL, TWO_D, WIDE_OFFSETS, WIDE_VALUES,
 * WINDOW_LOCAL. */
#include "planes.h"

#include "../reduce.h"

/* `cells` and `code` are those of the window's first real cell. */
INLINE void reduce_window(const call *k, reduction *f, const values *cells, ints code, span d,
                          span h, span w) {
    ROLLED
    for (int layer = 0; layer < d.count; layer++) {
        const values *row = cells + layer * k->d.dilation * k->h.input * k->w.input;
        ints row_code = code + INTS(layer * k->d.code);
        EACH_TAP (i, h) {
            const values *cell = row;
            ints tap = row_code;
            EACH_TAP (j, w) {
                reduce_cell(k, f, *cell, *cell, tap);
                cell += k->w.dilation, tap += INTS(k->w.code);
            }
            row += k->h.dilation * k->w.input, row_code += INTS(k->h.code);
        }
    }
}

/* `top` is the band's first row of cells. */
INLINE void reduce_band(const call *k, stages *staged, range rows, offset top, lookahead ahead,
                        bool has_nan) {
    call comparing = COPY(has_nan ? *k : comparing_plainly(k));
    offset output = 0;
    for (offset layer = 0; layer < k->d.output; layer++) {
        span d = span_at(k, &k->d, layer);
        ROLLED
        for (offset row = rows.first; row < rows.end; row++) {
            span h = COPY(staged->rows[row]);
            offset corner = (d.first * k->h.input + h.first - top) * k->w.input;
            ROLLED
            for (offset column = 0; column < k->w.output; column++, output++) {
                span w = COPY(staged->columns[column]);
                look_on(&ahead);
                bool empty = !d.count | !h.count | !w.count;
                reduction f = start_reduction(k, INTS(NO_CODE));
                if (!RARELY(empty)) {
                    ints first = INTS(d.code + h.code + w.code);
                    f = COPY(start_reduction(k, first));
                    if (REDUCTION == REDUCE_PICK)
                        f.code = AS_INTS(staged->codes[output]);
                    reduce_window(&comparing, &f, staged->cells + corner + w.first, first, d, h, w);
                }
                staged->pooled[output] =
                    finish_value(k, f.value, INTS(d.counted * h.counted * w.counted));
                if (REDUCTION == REDUCE_MAX && INDEX_TYPE != TYPE_NONE)
                    staged->codes[output] = AS_VALUES(finish_code(f.value, f.code));
            }
        }
    }
}

INLINE void process_band(const call *k, place block, stages *staged) {
    range rows = rows_of(k, block, k->h.output), held = {0, k->h.input};
#ifdef TWO_D
    window last = window_at(&k->h, rows.end - 1);
    held.first = MAX(window_at(&k->h, rows.first).start, 0);
    held.end = MIN(last.start + (last.length - 1) * k->h.dilation + 1, k->h.input);
#endif
    bool ends = rows.end == k->h.output;
    band cells = band_of(k, block, held, k->d.input, k->h.input, k->w.input, ends);
    band pooled = band_of(k, block, rows, k->d.output, k->h.output, k->w.output, ends);
    bool has_nan = transpose_in(k, cells, false, staged->cells);
    if (REDUCTION == REDUCE_PICK)
        transpose_in(k, pooled, true, staged->codes);
    if (REDUCTION == REDUCE_MAX && RARELY(has_nan))
        reduce_band(k, staged, rows, held.first, look_past(&k->in, cells), true);
    else
        reduce_band(k, staged, rows, held.first, look_past(&k->in, cells), false);
    if (k->has_output)
        transpose_out(k, pooled, false, staged->pooled);
    if (REDUCTION == REDUCE_MAX && INDEX_TYPE != TYPE_NONE)
        transpose_out(k, pooled, true, staged->codes);
}

PLANES_KERNEL(reduce_planes)
