/* The grid of blocks that the host cuts the work into. Expects GROUP_SIZE, the work-group's. */
#ifndef CLP_KERNELS_GRID_H
#define CLP_KERNELS_GRID_H

#include "call.h"

/* Asked for its binary, PoCL 3.1 loads a second copy of a kernel with a required size. A launch
 * that is running then releases the wrong copy, and aborts. PoCL specialises for the size anyway.
 */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define GROUP_ATTRIBUTES WHOLE_VECTORS
#else
#define GROUP_ATTRIBUTES WHOLE_VECTORS __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
#endif
#define POOL_KERNEL(name) KERNEL(GROUP_ATTRIBUTES, name, POOL_PARAMETERS, POOL_NAMES)

/* A block's number along each axis of the grid, outermost first. */
typedef struct {
    offset digit[5];
} counter;

INLINE offset grid_blocks(const clp_pool_arguments *a) {
    return a->grid[0] * a->grid[1] * a->grid[2] * a->grid[3] * a->grid[4];
}

INLINE counter counter_at(const clp_pool_arguments *a, offset number) {
    counter c;
    UNROLL
    for (int i = 4; i > 0; i--) {
        c.digit[i] = number % (offset)a->grid[i];
        number /= (offset)a->grid[i];
    }
    c.digit[0] = number;
    return c;
}

/* Steps the three outer digits. */
INLINE void next_sheet(const clp_pool_arguments *a, counter *c) {
    c->digit[3] = 0;
    if (++c->digit[2] < a->grid[2])
        return;
    c->digit[2] = 0;
    if (++c->digit[1] < a->grid[1])
        return;
    c->digit[1] = 0;
    c->digit[0]++;
}

/* A serial work-item's blocks. */
typedef struct {
    counter next;
    offset left;
} run;

INLINE run start_run(const clp_pool_arguments *a, offset item) {
    offset first = item * a->share;
    return (run){counter_at(a, first), MIN(a->share, grid_blocks(a) - first)};
}

INLINE void step_run(const clp_pool_arguments *a, run *r) {
    r->left--;
    if (++r->next.digit[4] < a->grid[4])
        return;
    r->next.digit[4] = 0;
    if (++r->next.digit[3] == a->grid[3])
        next_sheet(a, &r->next);
}

INLINE place block_at(const clp_pool_arguments *a, counter c) {
#ifdef GLOBAL
    place plane = {c.digit[0], c.digit[4], 0, 0, c.digit[3]}; /* w is a band of its one row */
    return plane;
#else
    bool channels_inner = ALONG_C | (!ALONG_W & (a->channels_inner != 0));
    place p = {c.digit[0], channels_inner ? c.digit[4] : c.digit[1],
               channels_inner ? c.digit[1] : c.digit[2], channels_inner ? c.digit[2] : c.digit[3],
               channels_inner ? c.digit[3] : c.digit[4]};
#ifdef TWO_D
    p.d = 0;
#endif
    return p;
#endif
}

#endif
