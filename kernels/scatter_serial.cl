/* A work-item is one owner (see scatter.h). It clears its planes just ahead of the furthest cell
 * delivered to, so that each line of memory is fetched once.
 * Expects DENSE_RUNS: 1 if the owner's cells are adjacent in the output, in order of position. */
#include "common/scatter.h"

#define CLEARED_AHEAD 1024

INLINE void open_cells(const call *k, owner o, offset first, offset end) {
#if DENSE_RUNS
    if (k->accumulate)
        return;
    global stored *run =
        k->out.data + locate(&k->out, cell_at(k, o, 0, 0)) + first * k->out.strides.w;
    bool gapless = k->out.strides.w == o.channels;
    offset length = gapless ? (end - first) * o.channels : o.channels;
    for (offset runs = gapless ? 1 : end - first; runs > 0; runs--, run += k->out.strides.w) {
        offset i = 0;
        for (; i + 16 <= length; i += 16)
            WRITE_ANYWHERE(STORED, 16, run + i, (JOIN(STORED, 16))0);
        for (; i < length; i++)
            run[i] = 0;
    }
#else
    for (offset position = first; position < end; position++)
        for (offset c = 0; c < o.channels; c++)
            open_cell(k, cell_at(k, o, c, position));
#endif
}

INLINE void scatter_one(const call *k, owner o, place from, offset *opened) {
    place cell;
    if (!find_cell(k, from, load_indices(&k->indices, k->coding.type, from, one_element()), &cell))
        return;
    offset position = position_of(k, cell);
    if (__builtin_expect(position >= *opened, 0)) {
        offset end = MIN(position + 1 + CLEARED_AHEAD / o.channels, plane_cells(k));
        open_cells(k, o, *opened, end);
        *opened = end;
    }
    deliver(k, from, cell);
}

POOL_KERNEL(scatter_serial) {
    call k = OPEN_CALL();
    owner o = owner_at(&arguments, get_global_id(0));
#ifdef ONE_CHANNEL
    o.channels = 1;
#endif
    offset opened = 0;
    place from = {o.n, 0, 0, 0, 0};
    for (from.d = 0; from.d < k.d.output; from.d++)
        for (from.h = 0; from.h < k.h.output; from.h++)
            for (from.w = 0; from.w < k.w.output; from.w++)
                for (offset c = 0; c < o.channels; c++) {
                    from.c = o.first_channel + c;
                    scatter_one(&k, o, from, &opened);
                }
    open_cells(&k, o, opened, plane_cells(&k));
    for (offset c = 0; SUMS_IN_SCRATCH && c < o.channels; c++)
        for (offset position = 0; position < plane_cells(&k); position++)
            close_cell(&k, cell_at(&k, o, c, position));
}
