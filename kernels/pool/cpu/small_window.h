/* A patch is a work-item's block for small windows: some rows of a tensor, or a part of one. It is
 * made in memory order, a vector of lanes wide and STRIP windows high at a time. Expects the window
 * compiled in, STRIP, and if lanes run along rows, PAD_W and CELL_LANES. The including file defines
 * process_patch(). */
#ifndef CLP_KERNELS_SMALL_WINDOW_H
#define CLP_KERNELS_SMALL_WINDOW_H

#include "../access.h"
#include "../grid.h"
#include "shuffle.h"

#define EXTENT_H ((SIZE_H - 1) * DILATION_H + 1)
#define EXTENT_W ((SIZE_W - 1) * DILATION_W + 1)

/* In windows, and channels. */
typedef struct {
    place first, end;
} patch;

INLINE patch patch_at(const call *k, place block, offset height, offset width) {
    offset rows = k->tile.h * STRIP, cells = k->tile.w * CELLS;
    place first = moved(block, block.d, block.h * rows, block.w * cells);
    first.c *= ALONG_C ? k->tile.c * LANES : 1;
    place end = moved(first, first.d, MIN(first.h + rows, height), MIN(first.w + cells, width));
    end.c = ALONG_C ? MIN(first.c + k->tile.c * LANES, k->channels) : first.c + 1;
    return (patch){COPY(first), COPY(end)};
}

/* A loop that runs at least once, and whose counter is a copy that the compiler cannot follow. */
#define EACH_STEP(counter, first, end, step)                                                       \
    ROLLED                                                                                         \
    for (offset next = (first), more = 1; more && (counter = obscured(next), true);                \
         next += (step), more = next < (end))

#if ALONG_C
#define EACH_CHANNEL(counter, area)                                                                \
    EACH_STEP (counter, area.first.c, area.end.c, LANES)                                           \
        if (counter = backed_up(&in_cell, counter), true)
#define PAD_W 0 /* where it matters, it is a run-time value */
#else
#define EACH_CHANNEL(counter, area)
#endif

/* How many lanes of the vector at `p` are cells of a row of this width, counting from the first. */
INLINE offset lanes_until_end(const call *k, place p, offset width) {
    if (ALONG_C)
        return k->channels - p.c;
    return CELL_LANES == 1 ? width - p.w : MIN(width - p.w, CELLS) * CELL_LANES;
}

/* The lanes of a vector that lie in the tensor. */
typedef struct {
    ints wanted;
    bool whole, none;
} inside;

INLINE inside lanes_inside(const call *k, place p, offset width) {
    if (ALONG_C)
        return (inside){first_lanes(k->channels - p.c).wanted, !RAGGED, (ulong)p.w >= (ulong)width};
    offset first = p.w * CELL_LANES, end = width * CELL_LANES;
    /* In short rows most vectors are near an end, and AVX-512's masks cost less than branches. */
    return (inside){lanes_in_row(first, end), !AVX512 && first >= 0 && first + LANES <= end, false};
}

INLINE values load_inside(const tensor *t, place p, inside lanes, VALUE fill) {
#if QUANTIZED && ALONG_C && !RAGGED
    /* Outside the branch, a compiler adds up a row's zero points before the loop. */
    tensor raw = COPY(*t);
    raw.zero_point = 0;
    return (RARELY(lanes.none) ? VALUES(t->zero_point) : load(&raw, p, all_lanes())) -
           t->zero_point;
#endif
    if (RARELY(lanes.none))
        return VALUES(fill);
    return !RARELY(!lanes.whole) ? load(t, p, all_lanes()) : load_or(t, p, lanes.wanted, fill);
}

/* Prefetches for `count` vectors of a row. Those of adjacent pixels are asked for in memory order,
 * which is quicker than the order of their loads. */
INLINE void fetch_vectors_ahead(const call *k, const tensor *t, place p, int count) {
    bool in_order = ALONG_C && t->strides.w == k->channels;
    long first = in_order ? p.c * (count - 1) : 0, step = in_order ? LANES : t->strides.w * CELLS;
    UNROLL
    for (int i = 0; i < count; i += ALONG_W && STORED_BYTES < 4 ? 4 / STORED_BYTES : 1)
        fetch(t, p, STORED_BYTES, t->ahead + (first + i * step) * STORED_BYTES);
}

INLINE void process_patch(const call *k, place block);

#define PATCH_KERNEL(name)                                                                         \
    POOL_KERNEL(name) {                                                                            \
        call k = OPEN_CALL();                                                                      \
        /* Constants would have a compiler build each code from its comparison's mask. */          \
        k.w.code = obscured(k.w.code);                                                             \
        for (run r = start_run(&arguments, ITEM); r.left > 0; step_run(&arguments, &r))            \
            process_patch(&k, block_at(&arguments, r.next));                                       \
        finish_streams(LANES == 16 && k.streaming);                                                \
    }

#endif
