/* A block is one cell, in LANES channels, or LANES cells of a row. It gathers from each window that
 * holds it. The window is a run-time value, and with one lane so are all strides: this is the
 * general spread. Along rows it suits wide windows, and needs them undilated there. */
#include "common/spread.h"
#include "common/walk.h"

#if ALONG_W

/* One window gives to those of the lanes that it holds. */
INLINE void receive_window(const call *k, target *t, place p, place from, place corner, window w,
                           offset counted, offset row_code, coverage lanes) {
    source s = {share_of(k, load_one(&k->in, from), INTS(counted)), VALUES(0), VALUES(0), INTS(0)};
    if (SPREADS_BY_INDEX)
        s.code = codes_of(k, (longs)load_one_index(&k->indices, k->coding.type, from),
                          (longs)encode(&k->coding.steps, corner));
    if (SPREADS_BY_VALUE)
        s.y = comparable(k, load_one(&k->y, from));
    if (FOLD == SPREAD_LP_CURVATURE)
        s.ggy = VALUES(unrounded_ggy(k)[locate(&k->ggy, from)]);
    offset first_tap = p.w - w.start;
    ints held = lanes_in_row(first_tap, w.length);
    s = keep_lanes(s, held);
    ints codes = INTS(row_code + first_tap * k->w.code) + LANE_NUMBERS * INTS(k->w.code);
    receive(k, t, &s, held ? codes : INTS(0));
}

#else

INLINE void receive_window(const call *k, target *t, place p, place from, place corner, window w,
                           offset counted, offset row_code, coverage lanes) {
    offset tap = tap_of(&k->w, w, p.w);
    if (tap < 0)
        return;
    source s = load_sources(k, from, corner, INTS(counted), lanes);
    receive(k, t, &s, INTS(row_code + tap * k->w.code));
}

#endif

INLINE void process(const call *k, place p) {
    p.c *= ALONG_C ? LANES : 1;
    p.w *= ALONG_W ? LANES : 1;
    offset count = ALONG_W ? k->w.input - p.w : k->channels - p.c;
    coverage lanes = covering(count);
    range depths = windows_over(&k->d, p.d, p.d), rows = windows_over(&k->h, p.h, p.h);
    range columns = windows_over(&k->w, p.w, ALONG_W ? p.w + MIN(count, LANES) - 1 : p.w);
    target t = start_targets(k, p, lanes);
    for (offset od = depths.first; od < depths.end; od++) {
        window d = window_at(&k->d, od);
        offset tap_d = tap_of(&k->d, d, p.d);
        for (offset oh = rows.first; oh < rows.end && tap_d >= 0; oh++) {
            window h = window_at(&k->h, oh);
            offset tap_h = tap_of(&k->h, h, p.h);
            for (offset ow = columns.first; ow < columns.end && tap_h >= 0; ow++) {
                window w = window_at(&k->w, ow);
                offset counted =
                    counted_taps(&k->d, d) * counted_taps(&k->h, h) * counted_taps(&k->w, w);
                receive_window(k, &t, p, moved(p, od, oh, ow), moved(p, d.start, h.start, w.start),
                               w, counted, code_of(k, tap_d, tap_h, 0), lanes);
            }
        }
    }
    store_result(k, p, t.total, count);
}

WALKING_KERNEL(spread_cells)
