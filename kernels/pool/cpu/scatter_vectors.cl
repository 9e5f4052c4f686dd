/* A work-item is one owner (see scatter.h) whose planes are runs without gaps. It decodes LANES
 * indices at once, and delivers them one by one. Along rows it takes up to PLANES planes in turns,
 * since neighbouring windows often add to one cell and each addition waits for the last.
 * Expects window-local indices of evenly spaced windows, or a flat format; and 32-bit offsets.
 *
 * Macros: ALONG_C, ALONG_W, DENSE_RUNS, DTYPE, GROUP_SIZE, INDEX_TYPE, LANES, ON_CPU, PLANES,
 * RAGGED, REDUCTION, SERIAL, TWO_D, WIDE_OFFSETS, WIDE_VALUES, WINDOW_LOCAL. */
#include "../scatter.h"

INLINE void open_as_far_as(const call *k, owner o, ints positions, offset *opened) {
    if (!RARELY(!all_of(positions < INTS(*opened), LANES)))
        return;
    int_lanes each = {positions};
    offset furthest = 0;
    for (int i = 0; i < LANES; i++)
        furthest = MAX(furthest, each.lane[i]);
    open_through(k, o, furthest, opened);
}

INLINE void deliver_bits(global stored *planes, LANE_INT at, stored bits) {
    if (RARELY(at < 0))
        return;
    if (REDUCTION == BACKWARD_ADD)
        planes[at] += bits;
    else
        planes[at] = bits;
}

INLINE void scatter_vectors_at(const call *k, owner o, place p, offset count, offset *opened) {
    global stored *planes = k->out.data + locate(&k->out, cell_at(k, o, 0, 0));
    global const stored *sources[PLANES];
    int_lanes targets[PLANES];
    UNROLL
    for (int plane = 0; plane < PLANES; plane++) {
        bool spare = plane > 0 && plane >= o.channels;
        place from = COPY(p);
        from.c += spare ? 0 : plane;
        ints positions = spare ? INTS(-1) : find_positions(k, from, count);
        open_as_far_as(k, o, positions, opened);
        fetch_ahead(&k->in, from);
        sources[plane] = k->in.data + locate(&k->in, from);
        ints channel = INTS((from.c - o.first_channel) * k->out.strides.c) +
                       (ALONG_C ? LANE_NUMBERS : INTS(0));
        targets[plane].all =
            positions < 0 ? positions : positions * INTS(k->out.strides.w) + channel;
    }
    UNROLL_BY_4
    for (offset i = 0; i < MIN(count, LANES); i++) {
        UNROLL
        for (int plane = 0; plane < PLANES; plane++)
            deliver_bits(planes, targets[plane].lane[i], sources[plane][i]);
    }
}

POOL_KERNEL(scatter_vectors) {
    call k = OPEN_CALL();
    owner o = owner_at(&arguments, ITEM);
    offset opened = 0;
    place p = {o.n, o.first_channel, 0, 0, 0};
    for (p.d = 0; p.d < k.d.output; p.d++)
        for (p.h = 0; p.h < k.h.output; p.h++)
            for (p.w = 0; p.w < k.w.output; p.w += ALONG_W ? LANES : 1)
                for (offset c = 0; c < (ALONG_C ? o.channels : 1); c += LANES) {
                    p.c = o.first_channel + c;
                    scatter_vectors_at(&k, o, p, ALONG_W ? k.w.output - p.w : o.channels - c,
                                       &opened);
                }
    open_through(&k, o, plane_cells(&k), &opened);
}
