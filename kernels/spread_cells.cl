/* A block is LANES cells of a row. It gathers from each window that
 * holds it. The window is a run-time value, and with one lane so are all strides: this is the
 * general spread. Along rows it suits wide windows, and needs them undilated there. */
#include "common/spread.h"
#include "common/walk.h"

/* The window at `from` gives to those cells at `p` that it holds. */
INLINE void receive_window(const call *k, target *t, place p, place from, place corner, window w,
                           offset counted, offset row_code, coverage lanes) {
    if (ALONG_W) {
        offset first_tap = p.w - w.start;
        ints held = lanes_in_row(first_tap, w.length);
        source s = keep_lanes(load_sources(k, from, corner, INTS(counted), one_element()), held);
        ints codes = INTS(row_code + first_tap * k->w.code) + LANE_NUMBERS * INTS(k->w.code);
        receive(k, t, &s, held ? codes : INTS(0));
        return;
    }
    offset tap = tap_of(&k->w, w, p.w);
    if (tap < 0)
        return;
    source s = load_sources(k, from, corner, INTS(counted), lanes);
    receive(k, t, &s, INTS(row_code + tap * k->w.code));
}

INLINE void process(const call *k, place p) {
    p.w *= LANES;
    offset count = k->w.input - p.w;
    coverage lanes = first_lanes(count);
    range depths = candidates_over(&k->d, p.d, p.d), rows = candidates_over(&k->h, p.h, p.h);
    range columns = candidates_over(&k->w, p.w, p.w + MIN(count, LANES) - 1);
    target t = start_targets(k, p, lanes);
    for (offset i = depths.first; i < depths.end; i++) {
        offset od = candidate_window(&k->d, i, p.d);
        window d = window_at(&k->d, od);
        offset tap_d = tap_of(&k->d, d, p.d);
        for (offset j = rows.first; j < rows.end && tap_d >= 0; j++) {
            offset oh = candidate_window(&k->h, j, p.h);
            window h = window_at(&k->h, oh);
            offset tap_h = tap_of(&k->h, h, p.h);
            ROLLED
            for (offset l = columns.first; l < columns.end && tap_h >= 0; l++) {
                offset ow = candidate_window(&k->w, l, p.w);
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
