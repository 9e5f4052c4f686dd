/* For windows known only at run time, with lanes along channels. A block takes a run of up to RUN
 * vectors of channels, so that what a window's place costs to work out is shared among them, and
 * memory is met in order. `tile_channels` is the run's length in vectors. */
#ifndef CLP_KERNELS_ANY_WINDOW_H
#define CLP_KERNELS_ANY_WINDOW_H

#include "../walk.h"

INLINE offset first_channel(const call *k, place block) {
    return block.c * k->tile.c * LANES;
}

INLINE coverage channels_from(const call *k, place p) {
    return first_lanes(k->channels - p.c);
}

/* A loop over the run that starts at `first`, where vector `i` is at `p`. Expects `k`. */
#define EACH_VECTOR(i, p, first)                                                                   \
    for (place p = COPY(first), *once = &p; once; once = 0)                                        \
        ROLLED                                                                                     \
    for (offset i = 0, end = MIN(p.c + k->tile.c * LANES, k->channels); i == 0 || p.c < end;       \
         i++, p.c += LANES)

#endif
