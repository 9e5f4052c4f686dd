/* A work-group is one owner (see scatter.h) of one of `bands` ranges of cells. It takes GROUP_SIZE
 * sources at a time. Those that might meet in a cell claim a slot in local memory; the earliest
 * delivers and the others try again, which keeps the serial order without atomics on the output. */
#define SHARES_OUTPUT
#include "common/scatter.h"

#define SLOTS (8 * GROUP_SIZE)

INLINE place source_at(const call *k, owner o, offset number) {
    offset position = number / o.channels, row = position / k->w.output;
    place from = {o.n, o.first_channel + number % o.channels, row / k->h.output, row % k->h.output,
                  position % k->w.output};
    return from;
}

POOL_KERNEL(scatter_groups) {
    local int claims[SLOTS];
    local int waiting;
    call k = OPEN_CALL();
    int item = get_local_id(0);
    offset bands = arguments.bands, band_cells = (plane_cells(&k) + bands - 1) / bands;
    owner o = owner_at(&arguments, get_group_id(0) / bands);
    offset first = get_group_id(0) % bands * band_cells,
           end = MIN(first + band_cells, plane_cells(&k));
    offset sources = k.d.output * k.h.output * k.w.output * o.channels;

    for (offset i = first * o.channels + item; i < end * o.channels; i += GROUP_SIZE)
        open_cell(&k, cell_at(&k, o, i % o.channels, i / o.channels));
    for (int i = item; i < SLOTS; i += GROUP_SIZE)
        claims[i] = GROUP_SIZE;

    /* One flat loop of rounds: some CPU runtimes miscompile barriers in nested loops. */
    place from = {0, 0, 0, 0, 0}, cell = from;
    int slot = 0;
    bool pending = false, fresh = true;
    for (offset batch = 0; batch < sources; batch += fresh ? GROUP_SIZE : 0) {
        if (fresh && batch + item < sources) {
            from = source_at(&k, o, batch + item);
            pending =
                find_cell(&k, from, load_indices(&k.indices, k.coding.type, from, one_element()),
                          &cell) &&
                position_of(&k, cell) >= first && position_of(&k, cell) < end;
            slot = pending ? (position_of(&k, cell) * o.channels + cell.c) % SLOTS : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (item == 0)
            waiting = 0;
        if (pending)
            atomic_min(&claims[slot], item);
        barrier(CLK_LOCAL_MEM_FENCE);
        bool turn = pending && claims[slot] == item;
        if (pending && !turn)
            atomic_or(&waiting, 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (turn) {
            deliver(&k, from, cell);
            claims[slot] = GROUP_SIZE;
            pending = false;
        }
        fresh = !waiting;
    }
#if SUMS_IN_SCRATCH
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (offset i = first * o.channels + item; i < end * o.channels; i += GROUP_SIZE)
        close_cell(&k, cell_at(&k, o, i % o.channels, i / o.channels));
#endif
}
