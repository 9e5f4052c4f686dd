/* A work-group is one owner (see scatter.h) of one of `bands` ranges of cells. It takes GROUP_SIZE
 * sources at a time. Those that might meet in a cell claim a slot in local memory; the earliest
 * delivers and the others try again, which keeps the serial order without atomics on the output.
 * The grid has divisors: `share`, then the width and height of the cells, and of the sources.
 *
 * Macros: ALONG_C, ALONG_W, DENSE_RUNS, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, ON_CPU, RAGGED,
 * REDUCTION, SERIAL, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#define SHARES_OUTPUT
#include "../scatter.h"
#include "blocks.h"

#define SLOTS (8 * GROUP_SIZE)

/* Numbers an owner's cells or sources with the channels innermost. False past its last channel. */
INLINE bool find_place(const clp_pool_arguments *a, owner o, bool is_source, offset number,
                       place *p) {
    offset channel = take_digit(&number, a->grid[0]);
    offset w = take_digit(&number, is_source ? a->grid[3] : a->grid[1]);
    offset h = take_digit(&number, is_source ? a->grid[4] : a->grid[2]);
    set_place(p, (place){o.n, o.first_channel + channel, number, h, w});
    return channel < o.channels;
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
    offset share = arguments.share, sources = k.d.output * k.h.output * k.w.output * share;
    place from = {0, 0, 0, 0, 0}, cell = {0, 0, 0, 0, 0};

    for (offset i = first * share + item; i < end * share; i += GROUP_SIZE)
        if (find_place(&arguments, o, false, i, &cell))
            open_cell(&k, cell);
    for (int i = item; i < SLOTS; i += GROUP_SIZE)
        claims[i] = GROUP_SIZE;

    /* One flat loop of rounds: some CPU runtimes miscompile barriers in nested loops. */
    int slot = 0;
    bool pending = false, fresh = true;
    for (offset batch = 0; batch < sources; batch += fresh ? GROUP_SIZE : 0) {
        if (fresh && batch + item < sources &&
            find_place(&arguments, o, true, batch + item, &from)) {
            pending =
                find_cell(&k, from, load_indices(&k.indices, k.coding.type, from, one_element()),
                          &cell) &&
                position_of(&k, cell) >= first && position_of(&k, cell) < end;
            slot = pending ? (position_of(&k, cell) * share + cell.c) % SLOTS : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (item == 0)
            waiting = 0;
        if (pending)
            atomic_min(&claims[slot], item);
        barrier(CLK_LOCAL_MEM_FENCE);
        bool has_claim = pending && claims[slot] == item;
        if (pending && !has_claim)
            atomic_or(&waiting, 1);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (has_claim) {
            deliver(&k, from, cell);
            claims[slot] = GROUP_SIZE;
            pending = false;
        }
        fresh = !waiting;
    }
#if SUMS_IN_SCRATCH
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (offset i = first * share + item; i < end * share; i += GROUP_SIZE)
        if (find_place(&arguments, o, false, i, &cell))
            close_cell(&k, cell);
#endif
}
