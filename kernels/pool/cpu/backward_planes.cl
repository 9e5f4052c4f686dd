/* A block is a band of cells in LANES planes: see planes.h. It starts as zeros, and the
 * windows give to it in order.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, MOST_WINDOWS, ON_CPU, POWER,
 * RAGGED, REDUCTION, ROOM, SERIAL, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "planes.h"

#include "../backward.h"

/* `cells` and `code` are those of the window's first cell in the band. */
INLINE void backward_window(const call *k, const source *s, values *cells, ints code, span d,
                            span h, span w) {
    ROLLED
    for (int layer = 0; layer < d.count; layer++) {
        values *row = cells + layer * k->d.dilation * k->h.input * k->w.input;
        ints row_code = code + INTS(layer * k->d.code);
        EACH_TAP (i, h) {
            values *cell = row;
            ints tap = row_code;
            EACH_TAP (j, w) {
                target t = {*cell};
                receive(k, &t, s, tap);
                *cell = t.total;
                cell += k->w.dilation, tap += INTS(k->w.code);
            }
            row += k->h.dilation * k->w.input, row_code += INTS(k->h.code);
        }
    }
}

INLINE span clipped(const axis *a, span s, range cells) {
    int skipped = taps_before(a, cells.first - s.first, s.count);
    return (span){s.first + skipped * a->dilation,
                  taps_before(a, cells.end - s.first, s.count) - skipped,
                  s.code + skipped * a->code, s.counted};
}

INLINE void backward_band(const call *k, stages *staged, range rows, range held, lookahead ahead) {
    offset input = 0;
    for (offset layer = 0; layer < k->d.output; layer++) {
        span d = span_at(k, &k->d, layer);
        ROLLED
        for (offset row = rows.first; row < rows.end; row++) {
            span h = clipped(&k->h, staged->rows[row], held);
            offset corner = (d.first * k->h.input + h.first - held.first) * k->w.input;
            ROLLED
            for (offset column = 0; column < k->w.output; column++, input++) {
                span w = COPY(staged->columns[column]);
                look_on(&ahead);
                if (RARELY(!d.count | !h.count | !w.count))
                    continue;
                source s = {
                    share_of(k, staged->pooled[input], INTS(d.counted * h.counted * w.counted))};
                if (BACKWARD_BY_INDEX)
                    s.code = AS_INTS(staged->codes[input]);
                backward_window(k, &s, staged->cells + corner + w.first,
                                INTS(d.code + h.code + w.code), d, h, w);
            }
        }
    }
}

INLINE void process_band(const call *k, place block, stages *staged) {
    range held = rows_of(k, block, k->h.input), rows = {0, k->h.output};
#ifdef TWO_D
    rows = COPY(windows_over(&k->h, held.first, held.end - 1));
#endif
    bool ends = held.end == k->h.input;
    band cells = band_of(k, block, held, k->d.input, k->h.input, k->w.input, ends);
    band pooled = band_of(k, block, rows, k->d.output, k->h.output, k->w.output, ends);
    transpose_in(k, pooled, false, staged->pooled);
    if (BACKWARD_BY_INDEX)
        transpose_in(k, pooled, true, staged->codes);
    for (offset i = 0; i < cells.length; i++)
        staged->cells[i] = VALUES(0);
    backward_band(k, staged, rows, held, look_past(&k->out, cells));
    transpose_out(k, cells, false, staged->cells);
}

PLANES_KERNEL(backward_planes)
