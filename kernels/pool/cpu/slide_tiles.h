/* A block is a tile of `tile_height` by `tile_width` outputs in `tile_channels` channels, made from
 * the top down. A row of all its channels lies in one padded line of private memory, so that passes
 * along it have no edges, and fill their lanes however narrow the planes or few the channels.
 *
 * A gradient's source is the windows, spaced out by the stride and with their padding mirrored.
 * Expects LINE: the longest line, a multiple of LANES. */
#ifndef CLP_KERNELS_SLIDE_TILES_H
#define CLP_KERNELS_SLIDE_TILES_H

#include "../walk.h"
#include "slide_parts.h"

/* Passes run over whole vectors, and so a little past a line's end. */
#define LINE_VECTORS (LINE / LANES + STRIDE_W + 2)

/* Forward, the cells of a row are dealt out to a line for each phase of the stride. */
#define PHASES (IS_BACKWARD ? 1 : STRIDE_W)
#define SPACING (IS_BACKWARD ? STRIDE_W : 1)

/* From this length on, it pays to align a run's stores. */
#define LONG_RUN (8 * LANES)

/* Some columns of a tile's row, as runs that are contiguous in memory. */
typedef struct {
    offset count, length;
    offset first;   /* column */
    offset in_line; /* where it goes */
    bool flat;      /* there is one run, of whole pixels */
} runs;

typedef struct {
    place first; /* output */
    offset channels, rows;
    offset top, left; /* where the first output's window starts */
    offset step;      /* from a cell in the line to the next column's */
    offset pitch;     /* and to the next plane's */
    offset vectors;   /* of outputs in the line */
    runs in, out;
    place ahead;
} tile;

INLINE runs runs_of(const tile *t, range columns, offset in_line, bool flat) {
    offset count = MAX(columns.end - columns.first, 0);
    if (ALONG_W)
        return (runs){t->channels, count, columns.first, in_line, false};
    return (runs){flat ? 1 : count, flat ? count * t->channels : t->channels, columns.first,
                  in_line * t->step, flat};
}

INLINE offset window_start(const axis *a, offset output) {
    return IS_BACKWARD ? output - (a->size - 1 - a->pad) : output * a->stride - a->pad;
}

INLINE tile tile_at(const call *k, place block) {
    tile t;
    set_place(&t.first, moved(block, 0, block.h * k->tile.h, block.w * k->tile.w));
    t.first.c *= k->tile.c;
    t.channels = MIN(k->tile.c, k->channels - t.first.c);
    t.rows = MIN(k->tile.h, (IS_BACKWARD ? k->h.input : k->h.output) - t.first.h);
    t.top = window_start(&k->h, t.first.h);
    t.left = window_start(&k->w, t.first.w);
    t.step = ALONG_W ? 1 : t.channels;
    offset columns = MIN(k->tile.w, (IS_BACKWARD ? k->w.input : k->w.output) - t.first.w);
    range out = {t.first.w, t.first.w + columns};
    range cells = {MAX(t.left, 0), MIN(t.left + (columns - 1) * STRIDE_W + SIZE_W, k->w.input)};
    range in = COPY(IS_BACKWARD ? windows_over(&k->w, out.first, out.end - 1) : cells);

    /* Planes side by side share the padding between them. */
    offset first = (in.first * SPACING - t.left) / PHASES;
    offset last = ((in.end - 1) * SPACING - t.left) / PHASES;
    t.pitch = MAX(columns + MAX((SIZE_W - 1) / PHASES - first, 0), last + 1);
    bool flat = k->in.strides.w == t.channels && k->out.strides.w == t.channels &&
                (INDEX_TYPE == TYPE_NONE || k->indices.strides.w == t.channels);
    t.in = COPY(runs_of(&t, in, first, flat && (STRIDE_W == 1 || REDUCTION == BACKWARD_ADD)));
    t.out = COPY(runs_of(&t, out, 0, flat));
    t.vectors =
        ((ALONG_W ? (t.channels - 1) * t.pitch + columns : columns * t.step) + LANES - 1) / LANES;

    /* What is fetched ahead: the next block's cells if planes are small, else rows further down. */
    bool small = k->h.input * k->w.input <= 4096 && t.channels < k->channels;
    place ahead = {0, small ? t.channels : 0, 0, small ? 0 : 1 + 1024 / (t.vectors * LANES), 0};
    set_place(&t.ahead, ahead);
    return t;
}

/* Whether a row of the source, as it is spaced out, holds anything. */
INLINE bool is_source_row(const call *k, offset row) {
    return IS_BACKWARD ? row % STRIDE_H == 0 && row / STRIDE_H < k->h.output : row < k->h.input;
}

INLINE place run_start(const tile *t, const runs *r, offset row, offset run) {
    place p = moved(t->first, 0, row, r->first + (ALONG_W ? 0 : run));
    p.c += ALONG_W ? run : 0;
    return p;
}

INLINE place along_run(place p, offset i) {
    p.w += ALONG_W ? i : 0;
    p.c += ALONG_C ? i : 0;
    return COPY(p);
}

/* How many columns on each lane is, `i` elements into a run. */
INLINE ints columns_on(const tile *t, offset i) {
    ints lanes = LANE_NUMBERS + INTS(i);
    return ALONG_W ? lanes : quotient(lanes, t->step);
}

/* The index of the first tap of each lane's window, `i` elements into the run at `start`. */
INLINE longs origins_in_run(const call *k, const tile *t, place start, offset i) {
    place corner = moved(start, 0, start.h * STRIDE_H - k->h.pad, start.w * STRIDE_W - k->w.pad);
    ints columns = columns_on(t, i);
    ints channels = ALONG_W ? INTS(0) : LANE_NUMBERS + INTS(i) - columns * INTS(t->step);
    return encode(&k->coding.steps, corner) +
           CONVERT(long, columns) * (k->coding.steps.w * STRIDE_W) +
           CONVERT(long, channels) * k->coding.steps.c;
}

INLINE ints starts_in_run(const call *k, const tile *t, place start, offset i) {
    return (INTS(start.w) + columns_on(t, i)) * STRIDE_W - INTS(k->w.pad);
}

INLINE void fetch_for_later(const tile *t, const tensor *from, place p, offset element_bytes,
                            bool full_size) {
    p.c += t->ahead.c;
    p.h += t->ahead.h * (full_size ? STRIDE_H : 1);
    fetch(from, p, element_bytes, 0);
}

/* The including file finishes `count` outputs from `at` in its line, `i` elements into a run. */
typedef struct source_lines source_lines;
INLINE values finish(const call *k, const tile *t, const source_lines *from, offset at, place start,
                     offset i, offset count);

INLINE void store_part(const call *k, const tile *t, const source_lines *from, offset at,
                       place start, offset i, offset count, bool streamed) {
    values v = finish(k, t, from, at + i, start, i, count);
    if (streamed) {
        store_past_cache(k->out.data + locate(&k->out, along_run(start, i)), v);
    } else if (k->has_output) {
        fetch_for_later(t, &k->out, along_run(start, i), STORED_BYTES, IS_BACKWARD);
        write_result(k, along_run(start, i), v, count);
    }
}

INLINE void store_row(const call *k, const tile *t, offset row, const source_lines *from) {
    offset length = t->out.length;
    for (offset run = 0; run < t->out.count; run++) {
        place start = run_start(t, &t->out, t->first.h + row, run);
        offset at = run * (ALONG_W ? t->pitch : t->step), i = 0;
        offset head = -((size_t)(k->out.data + locate(&k->out, start)) / STORED_BYTES) % LANES;
        if (k->streaming && (length >= LONG_RUN || (head | length * STORED_BYTES % 64) == 0)) {
            if (head)
                store_part(k, t, from, at, start, 0, head, false);
            ROLLED
            for (i = head; i + LANES <= length; i += LANES)
                store_part(k, t, from, at, start, i, LANES, true);
        }
        ROLLED
        for (; i < length; i += LANES)
            store_part(k, t, from, at, start, i, length - i, false);
    }
}

#define SLIDING_KERNEL(name)                                                                       \
    POOL_KERNEL(name) {                                                                            \
        call k = OPEN_CALL();                                                                      \
        k.streaming = may_stream(&k, &arguments);                                                  \
        walk(&k, &arguments, ITEM);                                                                \
        finish_streams(LANES == 16 && k.streaming);                                                \
    }

#endif
