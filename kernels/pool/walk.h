/* Deals a grid of blocks out to work-items, in memory order. The including file defines process().
 * Expects SERIAL: 1 gives each work-item a run of blocks, 0 gives it one. */
#ifndef CLP_KERNELS_WALK_H
#define CLP_KERNELS_WALK_H

#include "access.h"
#include "grid.h"

INLINE void process(const call *k, place block);

INLINE void walk(const call *k, const clp_pool_arguments *a, size_t item) {
#if SERIAL
    /* The two inner axes are plain loops, so that compilers hoist what is the same along them. */
    offset first = item * a->share, left = MIN(a->share, grid_blocks(a) - first);
    for (counter c = counter_at(a, first); left > 0; next_sheet(a, &c)) {
        ROLLED
        for (; c.digit[3] < a->grid[3] && left > 0; c.digit[3]++) {
            offset end = MIN(a->grid[4], c.digit[4] + left);
            left -= end - c.digit[4];
            ROLLED
            do
                process(k, block_at(a, c));
            while (++c.digit[4] < end);
            c.digit[4] = 0;
        }
    }
#else
    offset number = item;
    if (number < grid_blocks(a))
        process(k, block_at(a, counter_at(a, number)));
#endif
}

#define WALKING_KERNEL(name)                                                                       \
    POOL_KERNEL(name) {                                                                            \
        call k = OPEN_CALL();                                                                      \
        walk(&k, &arguments, ITEM);                                                                \
        finish_streams(LANES == 16 && k.streaming);                                                \
    }

#endif
