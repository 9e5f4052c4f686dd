/* Adaptive windows along a row, a lane each. Expects input times output under 2^19 there. */
#ifndef CLP_KERNELS_UNEVEN_H
#define CLP_KERNELS_UNEVEN_H

#include "../indices.h"

typedef struct {
    ints first, end;
} ranges;

/* The cells of windows `numbers`; or, with the lengths swapped, the windows over those cells. */
INLINE ranges scaled_ranges(ints numbers, offset to, offset from) {
    ranges r = {quotient(numbers * INTS(to), from),
                quotient((numbers + 1) * INTS(to) + INTS(from - 1), from)};
    return r;
}

/* Lanes from `first` on. Those past the row's end repeat its last, so that they too can be read. */
INLINE ints lanes_from(offset first, offset length) {
    return MIN(LANE_NUMBERS + INTS(first), INTS(length - 1));
}

#endif
