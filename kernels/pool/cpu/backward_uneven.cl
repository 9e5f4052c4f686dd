/* A block is LANES cells of a row whose adaptive windows are narrow and unevenly spaced. Each lane
 * reads its own windows.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, ON_CPU, POWER, RAGGED, REDUCTION,
 * SERIAL, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "../backward.h"
#include "uneven.h"

#include "../walk.h"

INLINE void process(const call *k, place p) {
    p.w *= LANES;
    offset count = k->w.input - p.w;
    ints columns = lanes_from(p.w, k->w.input);
    range layers = windows_over(&k->d, p.d, p.d), rows = windows_over(&k->h, p.h, p.h);
    ranges windows = scaled_ranges(columns, k->w.output, k->w.input);
    target t = start_targets(k, p, first_lanes(count));
    for (offset layer = layers.first; layer < layers.end; layer++)
        for (offset row = rows.first; row < rows.end; row++) {
            window d = window_at(&k->d, layer), h = window_at(&k->h, row);
            ROLLED
            for (ints next = windows.first; !all_of(next >= windows.end, LANES); next += 1) {
                ints held = next < windows.end, numbers = held ? next : windows.first;
                ranges cells = scaled_ranges(numbers, k->w.input, k->w.output);
                /* Every lane's origin is at column 0. */
                source s = load_sources(k, moved(p, layer, row, 0), moved(p, d.start, h.start, 0),
                                        (cells.end - cells.first) * INTS(d.length * h.length),
                                        picked_lanes(numbers));
                ints taps = k->coding.window_local ? columns - cells.first : columns;
                s = COPY(keep_lanes(s, held));
                receive(k, &t, &s,
                        taps * INTS(k->w.code) + INTS(code_of(k, p.d - d.start, p.h - h.start, 0)));
            }
        }
    store_result(k, p, t.total, count);
}

WALKING_KERNEL(backward_uneven)
