/* A map for CPUs, with lanes along the innermost axis. A work-item takes an even share of the
 * vectors, in order. See slots.h for the macros.
 *
 * Macros: ACTIVATION, DTYPE, FUNCTION, LANES, LARGE_INPUTS, ON_CPU, OUTPUTS, RAGGED, SPACINGS,
 * TYPES, WIDE_OFFSETS, WIDE_VALUES. */
#include "slots.h"

#define AHEAD 2048 /* bytes */

/* Lines that have just been read are in the cache, and streaming them out of it is slower. */
INLINE bool works_in_place(const buffer *data, const clp_loop_arguments *k) {
    bool found = false;
    UNROLLED (s, SLOTS - OUTPUTS)
        found |= data[s] == data[OUT(0)] && k->views[s].offset == k->views[OUT(0)].offset;
    return found;
}

LOOP_KERNEL(loop_map) {
    const clp_loop_arguments *k = &arguments;
    LIST_BUFFERS(data);
    bool streams = k->streams && !works_in_place(data, k);
    offset width = k->shape[0], across = (width + LANES - 1) / LANES,
           all = k->results / width * across;
    offset share = (all + ITEMS - 1) / ITEMS;
    for (offset next = ITEM * share, end = MIN(next + share, all); next < end;) {
        offset rest = next, column = take(&rest, across), row = take(&rest, k->shape[1]);
        offset sheet[SLOTS], line[SLOTS], at[SLOTS];
        seek_kept(sheet, rest, 2, k);
        ROLLED
        for (; row < k->shape[1] && next < end; row++, column = 0) {
            offset count = MIN(across - column, end - next);
            next += count;
            move_along(line, sheet, 1, row, k);
            ROLLED
            for (offset x = column * LANES; count > 0; count--, x += LANES) {
                values v[SLOTS];
                step_lanes(at, line, 0, x, k);
                prefetch_slots(data, at, 0, 0, AHEAD, k);
                apply(FUNCTION, v, load_slots(v, data, at, 0, width - x, k), k);
                store_slots(v, data, at, 0, width - x, streams, k);
            }
        }
    }
    finish_streams(streams);
}
