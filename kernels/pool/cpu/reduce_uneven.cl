/* A block is LANES outputs of a row whose adaptive windows are narrow and unevenly spaced. Each
 * lane reads its own cells.
 *
 * Macros: ACTIVATION, ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, NAN_RULE, ON_CPU,
 * POWER, QUANTIZED, RAGGED, REDUCTION, SERIAL, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "../reduce.h"
#include "uneven.h"

#include "../walk.h"

INLINE void process(const call *k, place p) {
    p.w *= LANES;
    offset count = k->w.output - p.w;
    window d = window_at(&k->d, p.d), h = window_at(&k->h, p.h);
    ranges cells = scaled_ranges(lanes_from(p.w, k->w.output), k->w.input, k->w.output);
    /* Every lane's origin is at column 0, so its codes carry where its window starts. */
    place corner = moved(p, d.start, h.start, 0);
    ints first = k->coding.window_local ? INTS(0) : cells.first * INTS(k->w.code);
    reduction f = start_outputs(k, p, corner, first, first_lanes(count));
    for (offset layer = 0; layer < d.length; layer++)
        for (offset row = 0; row < h.length; row++) {
            place start = moved(p, d.start + layer, h.start + row, 0);
            ROLLED
            for (offset tap = 0; tap < k->w.size; tap++) {
                ints columns = cells.first + INTS(tap), held = columns < cells.end;
                coverage picked = picked_lanes(held ? columns : cells.first);
                values v = held ? load(&k->in, start, picked) : VALUES(NEUTRAL);
                reduce_cell(k, &f, v, COMPARES_WITH_Y ? load(&k->x, start, picked) : v,
                            first + INTS(code_of(k, layer, row, tap)));
            }
        }
    finish_outputs(k, f, p, corner, (cells.end - cells.first) * INTS(d.length * h.length), count);
}

WALKING_KERNEL(reduce_uneven)
