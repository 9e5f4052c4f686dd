/* Moves lanes between vectors. Every position must be a constant once loops are unrolled. */
#ifndef CLP_KERNELS_SHUFFLE_H
#define CLP_KERNELS_SHUFFLE_H

#include "types.h"

/* Lane i is element position(i) of the vectors laid end to end. Compilers find one instruction for
 * two inputs but not for more, so each pair is shuffled on its own and the results are blended. */
#define DEFINE_SHUFFLE(name, position)                                                             \
    INLINE values name(const values *vectors, int count, int first, int step) {                    \
        values result = VALUES(0);                                                                 \
        UNROLL                                                                                     \
        for (int pair = 0; pair < count; pair += 2) {                                              \
            value_lanes low = {vectors[pair]}, high = {vectors[MIN(pair + 1, count - 1)]}, taken;  \
            union {                                                                                \
                ints all;                                                                          \
                LANE_INT lane[LANES];                                                              \
            } wanted;                                                                              \
            UNROLL                                                                                 \
            for (int i = 0; i < LANES; i++) {                                                      \
                int at = (position)-pair * LANES;                                                  \
                wanted.lane[i] = at >= 0 ? -1 : 0;                                                 \
                taken.lane[i] =                                                                    \
                    at & LANES ? high.lane[at & (LANES - 1)] : low.lane[at & (LANES - 1)];         \
            }                                                                                      \
            result = wanted.all ? taken.all : result;                                              \
        }                                                                                          \
        return result;                                                                             \
    }

/* Elements first, first + step, and so on. */
DEFINE_SHUFFLE(every_nth, first + i * step)

/* Vector number `first` of what dealing the `step` vectors out in turn gives. */
DEFINE_SHUFFLE(interleaved, (first * LANES + i) % step * LANES + (first * LANES + i) / step)

#endif
