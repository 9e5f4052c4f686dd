/* A block is LANES pooled elements. It decodes their indices at once, and copies the cells that
 * they name one by one. Expects planes that are runs, and 32-bit offsets.
 *
 * Macros: ALONG_C, ALONG_W, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, ON_CPU, RAGGED, REDUCTION,
 * SERIAL, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "../decode.h"
#include "../walk.h"

INLINE void process(const call *k, place p) {
    p.c *= ALONG_C ? LANES : 1;
    p.w *= ALONG_W ? LANES : 1;
    offset count = ALONG_W ? k->w.output - p.w : k->channels - p.c;
    ints positions = find_positions(k, p, count), found = positions >= 0;
    int_lanes sources = {
        found ? positions * INTS(k->in.strides.w) + (ALONG_C ? LANE_NUMBERS : INTS(0)) : INTS(0)};
    place plane = moved(p, 0, 0, 0);
    UNROLL
    for (int i = 0; i < LANES; i += 2)
        fetch(&k->in, plane, STORED_BYTES, (long)sources.lane[i] * STORED_BYTES + PREFETCH_BYTES);
    store_result(k, p, found ? load(&k->in, plane, picked_lanes(sources.all)) : VALUES(0), count);
}

WALKING_KERNEL(gather_vectors)
