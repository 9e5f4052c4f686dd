/* A block is one pooled element, which copies the cell that its index names, or is 0.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, ON_CPU, RAGGED, REDUCTION,
 * SERIAL, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "decode.h"
#include "walk.h"

INLINE void process(const call *k, place p) {
    place cell;
    bool found =
        find_cell(k, p, load_indices(&k->indices, k->coding.type, p, one_element()), &cell);
    store_result(k, p, found ? load(&k->in, cell, one_element()) : VALUES(0), 1);
}

WALKING_KERNEL(gather_cells)
