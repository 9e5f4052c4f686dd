/* A block is one cell in a run of channels (see any_window.h), which gathers in private memory
 * from each window that holds it. If TILED, a block is one window, and stores all of its cells.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, ON_CPU, POWER, RAGGED, REDUCTION,
 * RUN, SERIAL, TILED, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "any_window.h"

#include "../covering.h"

INLINE void store_run(const call *k, place p, const source *sources, const values *totals,
                      ints code) {
    EACH_VECTOR (i, cell, p) {
        target t = start_targets(k, cell, channels_from(k, cell));
        if (sources)
            receive(k, &t, &sources[i], code);
        store_result(k, cell, sources ? t.total : totals[i], k->channels - cell.c);
    }
}

struct gatherer {
    values totals[RUN];
};

INLINE void receive_window(const call *whole, gatherer *g, place p, const covering_window *from) {
    offset tap = tap_of(&whole->w, from->along, p.w);
    if (tap < 0)
        return;
    call near = anchored(whole, p, from->at);
    const call *k = &near;
    place at = COPY(from->at), corner = COPY(from->corner);
    EACH_VECTOR (i, cell, p) {
        at.c = corner.c = cell.c;
        source s = load_sources(k, at, corner, INTS(from->counted), channels_from(k, cell));
        target t = start_targets(k, cell, channels_from(k, cell));
        t.total = g->totals[i];
        receive(k, &t, &s, INTS(from->row_code + tap * k->w.code));
        g->totals[i] = t.total;
    }
}

#ifdef TILED

INLINE void store_row(const call *k, place first, const source *sources, offset code) {
    call single = COPY(*k);
    single.tile.c = 1; /* then the compiler keeps the one source in registers */
    source only = COPY(*sources);
    place cell = COPY(first);
    ints codes = INTS(code);
    ROLLED
    for (offset w = 0; w < k->w.size; w++, cell.w++, codes += INTS(k->w.code))
        if (k->tile.c == 1)
            store_run(&single, cell, &only, 0, codes);
        else
            store_run(k, cell, sources, 0, codes);
}

INLINE void process(const call *k, place p) {
    p.c = first_channel(k, p);
    box b = box_at(k, p);
    source sources[RUN];
    EACH_VECTOR (i, from, p)
        sources[i] = COPY(
            load_sources(k, from, cell_of(k, from, &b, 0, 0, 0), INTS(0), channels_from(k, from)));
    for (offset d = 0; d < b.d.length; d++)
        for (offset h = 0; h < b.h.length; h++) {
            place first = cell_of(k, p, &b, d, h, 0);
            call near = anchored(k, first, p);
            near.out.ahead = ahead_of_row(k, &k->out, p, h, PREFETCH_BYTES);
            WITH_STORES_DECIDED(near, store_row(&near, first, sources, code_of(k, d, h, 0)))
        }
}

#else

INLINE void process(const call *k, place p) {
    p.c = first_channel(k, p);
    gatherer g;
    EACH_VECTOR (i, cell, p)
        g.totals[obscured(i)] = VALUES(0);
    receive_windows(k, &g, p, 1);
    call near = anchored(k, p, p);
    WITH_STORES_DECIDED(near, store_run(&near, p, 0, g.totals, INTS(0)))
}

#endif

WALKING_KERNEL(backward_any_window)
