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

/* Bytes from row `tap` of the window `p` to its prefetches. Windows that lie side by side cross
 * several rows, and memory is quicker in order. So they ask for the next rows from start to end. */
INLINE long ahead_of_row(const call *k, const tensor *t, place p, offset tap, long otherwise) {
    long row = t->strides.h * STORED_BYTES, width = k->w.size * t->strides.w * STORED_BYTES;
    long rows = k->h.size;
    bool is_band = rows > 1 && k->h.stride == rows && k->w.stride == k->w.size &&
                   rows * row > PREFETCH_BYTES && rows * row <= FURTHEST_PREFETCH;
    return is_band ? (rows - tap) * row + (p.w * (rows - 1) + tap) * width : otherwise;
}

/* A loop over the run that starts at `first`, where vector `i` is at `p`. Expects `k`. */
#define EACH_VECTOR(i, p, first)                                                                   \
    for (place p = COPY(first), *once = &p; once; once = 0)                                        \
        ROLLED                                                                                     \
    for (offset i = 0, next_ = p.c, end = MIN(p.c + k->tile.c * LANES, k->channels);               \
         p.c = backed_up(k, next_), i == 0 || next_ < end; i++, next_ += LANES)

#endif
