/* A block is a band of rows in LANES planes, each of which is one run of memory. It is transposed
 * in private memory so that lanes run across the planes: they are then all busy, however narrow the
 * rows or uneven the windows. `tile_height` is the rows that a band makes. Expects
 *   ROOM          the cells, and the windows, that a band may have, a multiple of LANES
 *   MOST_WINDOWS  along rows, and down them
 * The including file defines process_band(). */
#ifndef CLP_KERNELS_PLANES_H
#define CLP_KERNELS_PLANES_H

#include "../grid.h"
#include "../indices.h"

#include "../../lib/transpose.h"

/* The same run of cells, or of windows, in each of some planes. */
typedef struct {
    place first; /* w counts from the start of the plane */
    offset planes, length;
    place next; /* what the next block starts with */
} band;

/* A window along one axis. */
typedef struct {
    int first, count; /* its real cells */
    int code;         /* what the first of those adds to a code */
    int counted;
} span;

/* Codes here count from the plane's first cell, unless they are window-local. */
INLINE span span_at(const call *k, const axis *a, offset o) {
    window w = window_at(a, o);
    int first = w.start + w.real.first * a->dilation;
    int code = k->coding.window_local ? w.real.first * a->code : first * (a->code / a->dilation);
    return (span){first, MAX(w.real.end - w.real.first, 0), code, counted_taps(a, w)};
}

INLINE void list_spans(const call *k, const axis *a, span *spans) {
    ROLLED
    for (offset o = 0; o < a->output; o++)
        spans[o] = COPY(span_at(k, a, o));
}

/* A loop over the cells of a span that has some. */
#define EACH_TAP(i, s)                                                                             \
    ROLLED                                                                                         \
    for (int i = 0; i == 0 || i < s.count; i++)

INLINE range rows_of(const call *k, place block, offset height) {
    return (range){block.h * k->tile.h, MIN((block.h + 1) * k->tile.h, height)};
}

INLINE longs plane_origin(const call *k, place p) {
    return encode(&k->coding.steps, moved(p, 0, 0, 0));
}

/* The band of `rows` in a tensor with planes of this shape. If they have depth, it has them all. */
INLINE band band_of(const call *k, place block, range rows, offset depth, offset height,
                    offset width, bool ends) {
    place first = {block.n, block.c * LANES, 0, 0, rows.first * width}, next = COPY(first);
    offset length = MAX((depth - 1) * height + rows.end - rows.first, 0) * width;
    next.c += ends ? LANES : 0;
    next.w = ends ? 0 : first.w + length;
    return (band){COPY(first), MIN(k->channels - first.c, LANES), length, COPY(next)};
}

/* Prefetches the block after next while windows are reduced, when memory would otherwise be idle.
 * It goes straight on, and so is of use only for whole planes. */
typedef struct {
    global const char *line;
    long step;
} lookahead;

INLINE lookahead look_past(const tensor *t, band b) {
    offset next = locate(t, b.next), size = next - locate(t, b.first);
    return (lookahead){(global const char *)(t->data + next + size),
                       size == LANES * b.length ? 64 : 0};
}

INLINE void look_on(lookahead *ahead) {
    UNROLL
    for (int i = 0; i < 3; i++, ahead->line += ahead->step)
        prefetch_at(ahead->line, 0);
}

/* A copy of the call in which the tensor of values, or of indices, is near `p`. */
INLINE call near_plane(const call *k, place p, bool input) {
    call near = COPY(*k);
    anchor(input ? &near.in : &near.out, p, STORED_BYTES);
    anchor(&near.indices, p, index_bytes(k->coding.type));
    return near;
}

/* Fills `stage` from the input, or with the indices' codes. Returns whether there may be NaN. */
INLINE bool transpose_in(const call *whole, band b, bool codes, values *stage) {
    const tensor *t = codes ? &whole->indices : &whole->in;
    offset bytes = codes ? index_bytes(whole->coding.type) : STORED_BYTES;
    long ahead = (locate(t, b.next) - locate(t, b.first)) * bytes;
    values total = VALUES(0);
    ROLLED
    for (offset at = 0; at < b.length; at += LANES) {
        coverage lanes = first_lanes(b.length - at);
        place p = moved(b.first, 0, 0, b.first.w + at);
        call k = COPY(*whole);
        values v[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++) {
            k = COPY(near_plane(&k, p, true));
            fetch(codes ? &k.indices : &k.in, p, bytes, ahead);
            v[i] = codes ? AS_VALUES(codes_of(&k, load_indices(&k.indices, k.coding.type, p, lanes),
                                              plane_origin(&k, p)))
                         : load(&k.in, p, lanes);
            p.c += i + 1 < b.planes;
        }
        transpose(v);
        values sums[] = {v[0], v[1]};
        UNROLL
        for (int i = 0; i < LANES; i++) {
            stage[at + i] = v[i];
            if (i >= 2)
                sums[i % 2] += v[i];
        }
        total += sums[0] + sums[1];
    }
    return IS_FLOAT && !all_of(total == total, LANES);
}

/* Stores `stage` in the output, or as indices. Its last square is filled up first. */
INLINE void transpose_out(const call *whole, band b, bool codes, values *stage) {
    ROLLED
    for (offset at = b.length; at % LANES; at++)
        stage[at] = VALUES(0);
    const tensor *t = codes ? &whole->indices : &whole->out;
    offset bytes = codes ? index_bytes(whole->coding.type) : STORED_BYTES;
    long ahead = (locate(t, b.next) - locate(t, b.first)) * bytes;
    ROLLED
    for (offset at = 0; at < b.length; at += LANES) {
        values v[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            v[i] = stage[at + i];
        transpose(v);
        place p = moved(b.first, 0, 0, b.first.w + at);
        call k = COPY(*whole);
        UNROLL
        for (int i = 0; i < LANES; i++, p.c++) {
            if (RARELY(i >= b.planes))
                break;
            k = COPY(near_plane(&k, p, false));
            fetch(codes ? &k.indices : &k.out, p, bytes, ahead);
            if (codes)
                store_indices(&k.indices, k.coding.type, p,
                              indices_of(&k, AS_INTS(v[i]), plane_origin(&k, p)), b.length - at);
            else
                write_result(&k, p, v[i], b.length - at);
        }
    }
}

typedef struct {
    values cells[ROOM], pooled[ROOM], codes[INDEX_TYPE == TYPE_NONE ? 1 : ROOM];
    span rows[MOST_WINDOWS], columns[MOST_WINDOWS];
} stages;

INLINE void process_band(const call *k, place block, stages *staged);

#define PLANES_KERNEL(name)                                                                        \
    POOL_KERNEL(name) {                                                                            \
        call k = OPEN_CALL();                                                                      \
        stages staged;                                                                             \
        list_spans(&k, &k.h, staged.rows);                                                         \
        list_spans(&k, &k.w, staged.columns);                                                      \
        for (run r = start_run(&arguments, ITEM); r.left > 0; step_run(&arguments, &r))            \
            process_band(&k, block_at(&arguments, r.next), &staged);                               \
    }

#endif
