/* A work-item is one owner (see scatter.h) whose planes are runs without gaps. It decodes LANES
 * indices at once, and delivers them one by one. Along rows it takes up to PLANES planes in turns,
 * since neighbouring windows often add to one cell and each addition waits for the last.
 * Expects window-local indices of evenly spaced windows, or a flat format; and 32-bit offsets. */
#include "common/scatter.h"

/* Returns false in lanes whose tap is outside the input. */
INLINE ints add_tap(const axis *a, ints start, ints tap, ints *position) {
    ints cell = start + tap * INTS(a->dilation);
    *position = *position * INTS(a->input) + cell;
    return AS_UNSIGNED(cell) < AS_UNSIGNED(INTS(a->input));
}

/* The position in its plane that each index names, or -1. */
INLINE ints find_positions(const call *k, place p, offset count) {
    coverage lanes = first_lanes(count);
    fetch(&k->indices, p, index_bytes(k->coding.type), PREFETCH_BYTES);
    longs indices = load_indices(&k->indices, k->coding.type, p, lanes);
    longs first = encode(&k->coding.steps, moved(p, 0, 0, 0)) +
                  CONVERT(long, LANE_NUMBERS) * (ALONG_C ? k->coding.steps.c : 0);
    ints code = codes_of(k, indices, first), position = code;
    offset limit = k->coding.window_local ? k->d.size * k->h.size * k->w.size : plane_cells(k);
    ints found = (AS_UNSIGNED(code) < AS_UNSIGNED(INTS(limit))) & (LANE_NUMBERS < INTS(count));
    if (k->coding.window_local) {
        code = found ? code : INTS(0);
        ints row = quotient(code, k->w.size),
             layer = k->d.size > 1 ? quotient(row, k->h.size) : INTS(0);
        ints starts =
            INTS(p.w * k->w.stride - k->w.pad) + LANE_NUMBERS * INTS(ALONG_W ? k->w.stride : 0);
        position = INTS(0);
        found &= add_tap(&k->d, INTS(p.d * k->d.stride - k->d.pad), layer, &position);
        found &= add_tap(&k->h, INTS(p.h * k->h.stride - k->h.pad), row - layer * INTS(k->h.size),
                         &position);
        found &= add_tap(&k->w, starts, code - row * INTS(k->w.size), &position);
    }
    return found ? position : INTS(-1);
}

typedef union {
    ints all;
    LANE_INT lane[LANES];
} int_lanes;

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
    if (FOLD == SPREAD_ADD)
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
        place from = p;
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
    _Pragma("unroll 4") for (offset i = 0; i < MIN(count, LANES); i++) {
        UNROLL
        for (int plane = 0; plane < PLANES; plane++)
            deliver_bits(planes, targets[plane].lane[i], sources[plane][i]);
    }
}

POOL_KERNEL(scatter_vectors) {
    call k = OPEN_CALL();
    owner o = owner_at(&arguments, get_global_id(0));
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
