/* A block is one window, which alone holds its cells and so just stores them, with lanes along its
 * rows. For wide and global windows on CPUs. Expects TILED. If GLOBAL, it is a band of one.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, GLOBAL, GROUP_SIZE, INDEX_TYPE, LANES, ON_CPU, POWER, RAGGED,
 * REDUCTION, SERIAL, TILED, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "../backward.h"
#include "../walk.h"

INLINE void process(const call *whole, place p) {
#ifdef GLOBAL
    range columns = band_of_row(whole, p.w);
    p.w = 0;
#else
    range columns = {0, whole->w.size};
#endif
    box b = box_at(whole, p);
    place corner = cell_of(whole, p, &b, 0, 0, 0);
    call near = anchored(whole, corner, p);
    const call *k = &near;
    source s = load_sources(k, p, corner, INTS(0), one_element());
    ints lane_codes = LANE_NUMBERS * INTS(k->w.code);
    for (offset d = 0; d < b.d.length; d++) {
        ROLLED
        for (offset h = 0; h < b.h.length; h++) {
            ROLLED
            for (offset w = columns.first; w < columns.end; w += LANES) {
                place cell = cell_of(k, p, &b, d, h, w);
                target t = start_targets(k, cell, first_lanes(b.w.length - w));
                receive(k, &t, &s, INTS(code_of(k, d, h, w)) + lane_codes);
                store_result(k, cell, t.total, b.w.length - w);
            }
        }
    }
}

WALKING_KERNEL(backward_wide_window)
