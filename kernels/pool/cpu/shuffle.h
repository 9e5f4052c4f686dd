/* Deals lanes out by the stride along rows, and back. Expects STRIDE_W, at most 4. Arguments other
 * than the vectors must be constants once loops are unrolled. */
#ifndef CLP_KERNELS_SHUFFLE_H
#define CLP_KERNELS_SHUFFLE_H

#include "../call.h"

#include "../../lib/pick.h"

/* Each lane takes its channel of one of the cells in `count` vectors, three at most. */
INLINE values pick_cells(const values *vectors, int count, ints cells) {
    ints from = cells / CELLS * LANES + cells % CELLS * CELL_LANES + LANE_NUMBERS % CELL_LANES;
    values picked = pick(vectors[0], vectors[1], from);
    return count == 2 ? picked
                      : pick(picked, vectors[2], from < 2 * LANES ? LANE_NUMBERS : from - LANES);
}

/* Deals the cells of STRIDE_W vectors out, so that phases[i] has every STRIDE_W-th from the i-th.
 */
INLINE void deal(const values *vectors, values *phases) {
#if STRIDE_W == 4
    UNROLL
    for (int i = 0; i < 2; i++) {
        values halves[] = {pick_cells(vectors, 2, 2 * LANE_CELLS + i),
                           pick_cells(vectors + 2, 2, 2 * LANE_CELLS + i)};
        phases[i] = pick_cells(halves, 2, 2 * LANE_CELLS);
        phases[i + 2] = pick_cells(halves, 2, 2 * LANE_CELLS + 1);
    }
#else
    UNROLL
    for (int i = 0; i < STRIDE_W; i++)
        phases[i] =
            STRIDE_W == 1 ? vectors[0] : pick_cells(vectors, STRIDE_W, STRIDE_W * LANE_CELLS + i);
#endif
}

/* Vector `number` of those that the cells of `count` phases make, taken in turn. */
INLINE values merge(const values *phases, int count, int number) {
    ints cells = number * CELLS + LANE_CELLS;
    return count == 1 ? phases[0]
                      : pick_cells(phases, count, cells % count * CELLS + cells / count);
}

/* Undoes deal(). */
INLINE void collect(const values *phases, values *vectors) {
#if STRIDE_W == 4
    values even[] = {phases[0], phases[2]}, odd[] = {phases[1], phases[3]};
    UNROLL
    for (int i = 0; i < 2; i++) {
        values halves[] = {merge(even, 2, i), merge(odd, 2, i)};
        vectors[2 * i] = merge(halves, 2, 0);
        vectors[2 * i + 1] = merge(halves, 2, 1);
    }
#else
    UNROLL
    for (int i = 0; i < STRIDE_W; i++)
        vectors[i] = merge(phases, STRIDE_W, i);
#endif
}

/* The cells `distance` on from each stride's first, given the phases of those strides and the
 * vectors that come before and after them. */
INLINE values cells_at(const values *phases, values before, values after, int distance) {
    int phase = (distance % STRIDE_W + STRIDE_W) % STRIDE_W;
    if (distance == phase)
        return phases[phase];
    values pair[] = {phases[phase], distance < 0 ? before : after};
    ints cells = STRIDE_W * LANE_CELLS + distance;
    return pick_cells(pair, 2,
                      cells < 0                   ? cells + 2 * CELLS
                      : cells >= STRIDE_W * CELLS ? cells - (STRIDE_W - 1) * CELLS
                                                  : cells / STRIDE_W);
}

#endif
