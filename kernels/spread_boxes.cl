/* A block is one cell in a run of channels (see common/boxes.h), which gathers in private memory
 * from each window that holds it. If TILED, a block is one window, and stores all of its cells. */
#include "common/boxes.h"
#include "common/spread.h"

INLINE void store_run(const call *k, place p, const source *sources, const values *totals,
                      ints code) {
    EACH_VECTOR (i, cell, p) {
        target t = start_targets(k, cell, channels_from(k, cell));
        if (sources)
            receive(k, &t, &sources[i], code);
        store_result(k, cell, sources ? t.total : totals[i], k->channels - cell.c);
    }
}

#ifdef TILED

INLINE void process(const call *k, place p) {
    p.c = first_channel(k, p);
    box b = box_at(k, p);
    source sources[RUN];
    EACH_VECTOR (i, from, p)
        sources[i] =
            load_sources(k, from, cell_of(k, from, &b, 0, 0, 0), INTS(0), channels_from(k, from));
    for (offset d = 0; d < b.d.length; d++)
        for (offset h = 0; h < b.h.length; h++) {
            ROLLED
            for (offset w = 0; w < b.w.length; w++) {
                place cell = cell_of(k, p, &b, d, h, w);
                call near = anchored(k, cell, p);
                WITH_STORES_DECIDED(near,
                                    store_run(&near, cell, sources, 0, INTS(code_of(k, d, h, w))))
            }
        }
}

#else

INLINE void receive_window(const call *whole, place p, place from, place corner, offset counted,
                           offset code, values *totals) {
    call near = anchored(whole, p, from);
    const call *k = &near;
    EACH_VECTOR (i, cell, p) {
        from.c = corner.c = cell.c;
        source s = load_sources(k, from, corner, INTS(counted), channels_from(k, cell));
        target t = start_targets(k, cell, channels_from(k, cell));
        t.total = totals[i];
        receive(k, &t, &s, INTS(code));
        totals[i] = t.total;
    }
}

INLINE void process(const call *k, place p) {
    p.c = first_channel(k, p);
    values totals[RUN];
    EACH_VECTOR (i, cell, p)
        totals[obscured(i)] = VALUES(0);
    range depths = candidates_over(&k->d, p.d, p.d), rows = candidates_over(&k->h, p.h, p.h);
    range columns = candidates_over(&k->w, p.w, p.w);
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
                offset tap_w = tap_of(&k->w, w, p.w);
                offset counted =
                    counted_taps(&k->d, d) * counted_taps(&k->h, h) * counted_taps(&k->w, w);
                if (tap_w >= 0)
                    receive_window(k, p, moved(p, od, oh, ow), moved(p, d.start, h.start, w.start),
                                   counted, code_of(k, tap_d, tap_h, tap_w), totals);
            }
        }
    }
    call near = anchored(k, p, p);
    WITH_STORES_DECIDED(near, store_run(&near, p, 0, totals, INTS(0)))
}

#endif

WALKING_KERNEL(spread_boxes)
