/* A work-item is one owner (see scatter.h), and takes its indices one by one: the general scatter.
 *
 * Macros: ALONG_C, ALONG_W, DENSE_RUNS, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, ON_CPU, RAGGED,
 * REDUCTION, SERIAL, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "scatter.h"

INLINE void scatter_one(const call *k, owner o, place from, offset *opened) {
    place cell;
    if (!find_cell(k, from, load_indices(&k->indices, k->coding.type, from, one_element()), &cell))
        return;
    if (RARELY(position_of(k, cell) >= *opened))
        open_through(k, o, position_of(k, cell), opened);
    deliver(k, from, cell);
}

POOL_KERNEL(scatter_serial) {
    call k = OPEN_CALL();
    owner o = owner_at(&arguments, ITEM);
    offset opened = 0;
    place from = {o.n, 0, 0, 0, 0};
    for (from.d = 0; from.d < k.d.output; from.d++)
        for (from.h = 0; from.h < k.h.output; from.h++)
            for (from.w = 0; from.w < k.w.output; from.w++)
                for (from.c = o.first_channel; from.c < o.first_channel + o.channels; from.c++)
                    scatter_one(&k, o, from, &opened);
    open_through(&k, o, plane_cells(&k), &opened);
    for (offset c = 0; SUMS_IN_SCRATCH && c < o.channels; c++)
        for (offset position = 0; position < plane_cells(&k); position++)
            close_cell(&k, cell_at(&k, o, c, position));
}
