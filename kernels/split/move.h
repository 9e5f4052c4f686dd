/* Loads and stores for split and concat. Expects the macros of types.h, and:
 *   ADDS  1 to add into the output. With 0, DTYPE is an integer type, so that every bit is kept */
#ifndef CLP_KERNELS_SPLIT_MOVE_H
#define CLP_KERNELS_SPLIT_MOVE_H

#include "../lib/types.h"
#include "arguments.h"

#define LINE_BYTES 64
#define PREFETCH_BYTES 8192

#define SPLIT_PARAMETERS                                                                           \
    global stored *whole, global stored *part0, global stored *part1, global stored *part2,        \
        global stored *part3, global stored *part4, global stored *part5, global stored *part6,    \
        global stored *part7, const clp_split_arguments a
/* Mesa would keep an array with an initialiser in scratch memory. */
#define LIST_PARTS(parts)                                                                          \
    global stored *parts[CLP_SPLIT_PIECES];                                                        \
    parts[0] = part0, parts[1] = part1, parts[2] = part2, parts[3] = part3;                        \
    parts[4] = part4, parts[5] = part5, parts[6] = part6, parts[7] = part7

#if CLANG_VECTORS
#define SPLIT_KERNEL kernel __attribute__((min_vector_width(512))) void
typedef stored_lanes __attribute__((aligned(sizeof(stored)))) loose_lanes;
typedef uint16 __attribute__((aligned(1))) loose_line;
#else
#define SPLIT_KERNEL kernel void
#endif

INLINE bool is_whole_vector(global const stored *at) {
    return (size_t)at % sizeof(stored_lanes) == 0;
}

INLINE stored_lanes get_lanes(global const stored *from) {
#if LANES == 1
    return *from;
#elif CLANG_VECTORS
    return *(global const loose_lanes *)from;
#else
    return LANES_OF(vload)(0, from);
#endif
}

/* Streaming needs is_whole_vector(to). */
INLINE void set_lanes(global stored *to, stored_lanes v, bool streams) {
#if LANES == 1
    *to = v;
#elif CLANG_VECTORS
    if (streams)
        __builtin_nontemporal_store(v, (global stored_lanes *)to);
    else
        *(global loose_lanes *)to = v;
#else
    LANES_OF(vstore)(v, 0, to);
#endif
}

INLINE void fetch(global const void *from, long bytes_on) {
    PREFETCH((size_t)from + bytes_on, 2);
}

INLINE stored_lanes sum_of(stored_lanes a, stored_lanes b) {
#if IS_FLOAT
    return narrow(widen(a) + widen(b));
#else
    return CONVERT(STORED, CONVERT(ulong, a) + CONVERT(ulong, b)); /* unsigned, so that it wraps */
#endif
}

INLINE void put_lanes(global stored *to, stored_lanes v, bool streams) {
    set_lanes(to, ADDS ? sum_of(get_lanes(to), v) : v, streams);
}

INLINE void put_one(global stored *to, stored v) {
#if LANES == 1
    put_lanes(to, v, false);
#else
    *to = ADDS ? sum_of((stored_lanes)*to, (stored_lanes)v).s0 : v;
#endif
}

/* Numbers the tiles along columns, then rows, then the other axes, and gives one's first corner. */
INLINE void find_corner(const clp_split_arguments *a, offset tile, offset columns, offset rows,
                        offset *corner) {
    UNROLLED (d, CLP_SPLIT_AXES) {
        offset side = d == 0 ? columns : d == 1 ? rows : 1;
        corner[d] = d < a->rank ? tile * side : 0;
        if (d + 1 < a->rank) {
            offset tiles = ((offset)a->shape[d] + side - 1) / side, rest = tile / tiles;
            corner[d] = (tile - rest * tiles) * side;
            tile = rest;
        }
    }
}

/* The offset of the element at these coordinates, counted from `start` on the cut axis. */
INLINE offset offset_at(const clp_split_arguments *a, const clp_word *strides, const offset *at,
                        offset start) {
    offset sum = 0;
    UNROLLED (d, CLP_SPLIT_AXES)
        if (d < 2 || d < a->rank)
            sum += (at[d] - (d == a->axis ? start : 0)) * (offset)strides[d];
    return sum;
}

/* Both ends of a move. `from` is null for zeros. */
typedef struct route {
    global stored *from, *to;
    offset columns, rows;              /* how many are left in the piece */
    offset from_steps[2], to_steps[2]; /* along them */
} route;

/* Unlike ?:, this reads both. */
INLINE offset either(bool first, offset one, offset other) {
    return first ? one : other;
}

/* Indexing the arguments by a variable would have a GPU copy them all to slow memory, and so may
 * choosing between two of them in branches. So this reads each in turn, and keeps the piece's. */
INLINE route route_at(const clp_split_arguments *a, global stored *whole,
                      global stored *const *parts, const offset *at) {
    offset along = 0, start = 0, size = 0, whole_offset = 0, part_offset = 0;
    offset strides[CLP_SPLIT_AXES] = {0};
    global stored *part = 0;
    UNROLLED (d, CLP_SPLIT_AXES)
        along = d == a->axis ? at[d] : along;
    UNROLLED (k, CLP_SPLIT_PIECES) {
        const clp_piece *piece = &a->pieces[k];
        if (k > 0 && k >= a->count)
            continue;
        bool reached = k == 0 || along >= (offset)piece->start;
        start = either(reached, piece->start, start);
        size = either(reached, piece->size, size);
        whole_offset = either(reached, piece->whole_offset, whole_offset);
        part_offset = either(reached, piece->offset, part_offset);
        part = reached ? parts[k] : part;
        UNROLLED (d, CLP_SPLIT_AXES)
            strides[d] = either(reached, piece->strides[d], strides[d]);
    }
    UNROLLED (d, CLP_SPLIT_AXES)
        part_offset += (at[d] - (d == a->axis ? start : 0)) * strides[d];
    whole += whole_offset + offset_at(a, a->whole_strides, at, start);
    part = part ? part + part_offset : 0;
    offset columns = a->shape[0], rows = a->shape[1];
    route found = {a->joins ? part : whole, a->joins ? whole : part,
                   (a->axis == 0 ? start + size : columns) - at[0],
                   (a->axis == 1 ? start + size : rows) - at[1]};
    UNROLLED (d, 2) {
        offset step = a->whole_strides[d];
        found.from_steps[d] = a->joins ? strides[d] : step;
        found.to_steps[d] = a->joins ? step : strides[d];
    }
    return found;
}

#endif
