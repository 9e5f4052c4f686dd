/* A block is one index, which is written to `out` in the new coding.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, LANES, ON_CPU, RAGGED, REDUCTION, SERIAL,
 * WIDE_OFFSETS, WIDE_VALUES. */
#include "decode.h"
#include "walk.h"

INLINE bool find_slot(const axis *a, offset o, offset cell, long *slot) {
    window w = window_at(a, o);
    offset tap = cell < w.start ? -1 : tap_of(a, w, cell);
    *slot = *slot * a->size + tap;
    return tap >= 0 && tap < w.length;
}

INLINE void process(const call *k, place p) {
    place cell;
    bool found =
        find_cell(k, p, load_indices(&k->indices, k->coding.type, p, one_element()), &cell);
    long index = 0;
    if (k->new_coding.window_local)
        found = found && find_slot(&k->d, p.d, cell.d, &index) &&
                find_slot(&k->h, p.h, cell.h, &index) && find_slot(&k->w, p.w, cell.w, &index);
    else
        index = encode(&k->new_coding.steps, cell);
    store_indices(&k->out, k->new_coding.type, p, found ? index : k->new_coding.none, 1);
}

WALKING_KERNEL(convert_indices)
