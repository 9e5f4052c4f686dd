/* A block is LANES cells of a row. It gathers from each window that
 * holds it. The window is a run-time value, and with one lane so are all strides: this is the
 * general backward pass. Along rows it suits wide windows, and needs them undilated there.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, ON_CPU, POWER, RAGGED, REDUCTION,
 * SERIAL, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "covering.h"
#include "walk.h"

struct gatherer {
    target cells;
};

INLINE void receive_window(const call *k, gatherer *g, place p, const covering_window *from) {
    offset tap = ALONG_W ? p.w - from->along.start : tap_of(&k->w, from->along, p.w);
    if (!ALONG_W && tap < 0)
        return;
    source s = load_sources(k, from->at, from->corner, INTS(from->counted), one_element());
    ints codes = INTS(from->row_code + tap * k->w.code) + LANE_NUMBERS * INTS(k->w.code);
    if (ALONG_W) {
        ints held = lanes_in_row(tap, from->along.length);
        s = COPY(keep_lanes(s, held));
        codes = held ? codes : INTS(0);
    }
    receive(k, &g->cells, &s, codes);
}

INLINE void process(const call *k, place p) {
    p.w *= LANES;
    offset count = k->w.input - p.w;
    gatherer g = {start_targets(k, p, first_lanes(count))};
    receive_windows(k, &g, p, MIN(count, LANES));
    store_result(k, p, g.cells.total, count);
}

WALKING_KERNEL(backward_cells)
