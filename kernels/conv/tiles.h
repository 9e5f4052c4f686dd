/* What the CPU kernels share: tiles of the output, and the input that each one needs. Expects:
 *   FORM     a FORM_ constant
 *   VECTORS  the width of a register block: vectors of channels, or for FORM_DOTS, channels
 *   HEIGHT   its height: pixels, or for weight gradients, (tap, input channel) pairs
 *   MIXED    for FORM_DEPTHWISE, a group's channels if it has 2, 4 or 8. Each vector then has that
 *            many sums, one for each row of clp_conv_packing */
#ifndef CLP_KERNELS_CONV_TILES_H
#define CLP_KERNELS_CONV_TILES_H

#include "slabs.h"

#ifndef MIXED
#define MIXED 1
#endif

#define BLOCK (FORM == FORM_DOTS ? VECTORS : VECTORS * LANES) /* output channels */
#define OUT_PITCH (FORM == FORM_DOTS ? LANES : BLOCK)

/* About six sums fit in few registers. A block is then lower, and takes several passes. */
#if FEW_REGISTERS
#define HELD_VECTORS 1
#define HELD_ROWS (HEIGHT == 9 || MIXED > 1 ? 5 : FORM == FORM_DOTS ? 6 : MIN(HEIGHT, 6))
#else
#define HELD_VECTORS (MIXED > 1 ? MIXED : VECTORS)
#define HELD_ROWS HEIGHT
#endif

#define PASSES (VECTORS * MIXED / HELD_VECTORS)
#define MIX_PASSES (HELD_VECTORS == 1 ? MIXED : 1)
#define PASS_CHANNELS (BLOCK / (PASSES / MIX_PASSES))

/* Those that a block with this many output channels needs. */
#define EACH_PASS(first, channels)                                                                 \
    ROLLED                                                                                         \
    for (int pass_ = 0;                                                                            \
         pass_ == 0 || (pass_ < PASSES / MIX_PASSES && pass_ * PASS_CHANNELS < (channels));        \
         pass_++)                                                                                  \
        UNROLL                                                                                     \
    for (int mix_ = 0, first = pass_ * MIX_PASSES * HELD_VECTORS; mix_ < MIX_PASSES;               \
         mix_++, first++)

/* Of the sum v in the pass that starts at `first`. */
#define VECTOR_OF(first, v) (MIXED > 1 ? (first) / MIXED : (first) + (v))
#define MIX_OF(first, v) (MIXED == 1 ? 0 : HELD_VECTORS == 1 ? (first) & (MIXED - 1) : (v))

#define EACH_SUM                                                                                   \
    UNROLL                                                                                         \
    for (int m = 0; m < HELD_ROWS; m++)                                                            \
        UNROLL                                                                                     \
    for (int v = 0; v < HELD_VECTORS; v++)

typedef values register_block[HELD_ROWS][HELD_VECTORS];

/* Lane i gets lane i ^ mix. */
INLINE values mix_lanes(values v, int mix) {
    v = mix & 1 ? v.s1032547698badcfe : v;
    v = mix & 2 ? v.s23016745ab89efcd : v;
    return mix & 4 ? v.s45670123cdef89ab : v;
}

/* One term for every sum of the pass that starts at `first`: the input `at` after each of `rows`,
 * times `factors`. Those are weights, or for their gradient, the output's. */
INLINE void multiply_add(register_block sums, int first, global const VALUE *const *rows, offset at,
                         global const VALUE *factors, offset factor_step, bool are_weights) {
    values factor[HELD_VECTORS];
    UNROLL
    for (int v = 0; v < HELD_VECTORS; v++) {
        global const VALUE *p = factors + VECTOR_OF(first, v) * factor_step;
        factor[v] = are_weights ? GET(VALUE, p + MIX_OF(first, v) * BLOCK)
                                : mix_lanes(GET(VALUE, p), MIX_OF(first, v));
    }
    EACH_SUM {
#if FORM == FORM_DENSE
        sums[m][v] += VALUES(rows[m][at]) * factor[v];
#elif FORM == FORM_BIAS
        sums[m][v] += factor[v];
#else
        offset lane = FORM == FORM_DOTS ? 0 : VECTOR_OF(first, v) * LANES;
        sums[m][v] += GET(VALUE, rows[m] + at + lane) * factor[v];
#endif
    }
}

INLINE offset divide_down(offset n, offset divisor) {
    return divisor == 1 ? n : n / divisor - (n % divisor < 0);
}

/* The input cells that `count` outputs from `first` reach with `taps` taps from `tap` on: how many,
 * and where they start. */
INLINE offset reach(const clp_conv_axis *axis, offset tap, offset taps, offset first, offset count,
                    offset *start) {
    offset low = first * axis->stride - axis->pad + tap * axis->dilation;
    offset high = low + (count - 1) * axis->stride + (taps - 1) * axis->dilation;
    *start = -divide_down(-low, axis->spacing);
    return divide_down(high, axis->spacing) + 1 - *start;
}

/* Leaves out the outputs at either end for which those taps all lie in the padding. */
INLINE void trim(const clp_conv_axis *axis, offset tap, offset taps, offset *first, offset *count) {
    offset low = -divide_down((tap + taps - 1) * axis->dilation - axis->pad, axis->stride);
    offset high = divide_down((axis->input - 1) * axis->spacing + axis->pad - tap * axis->dilation,
                              axis->stride);
    offset end = MIN(*first + *count, high + 1);
    *first = MAX(*first, low);
    *count = end - *first;
}

/* Tiles are numbered by images, layer, row and column, and blocks by group and block. */
INLINE patch output_patch(const clp_conv_arguments *a, offset tile, offset block) {
    const clp_conv_tiling *t = &a->tiling;
    patch p;
    offset first = take(&block, t->blocks) * BLOCK;
    p.c = block * a->out_channels + first;
    p.channels = MIN(BLOCK, a->out_channels - first);
    p.w = take(&tile, t->across) * t->columns;
    p.h = take(&tile, t->down) * t->rows;
    p.d = take(&tile, a->d.output);
    p.n = tile * t->images;
    p.columns = MIN(t->columns, a->w.output - p.w);
    p.rows = MIN(t->rows, a->h.output - p.h);
    p.images = MIN(t->images, a->batch - p.n);
    return p;
}

INLINE offset count_tiles(const clp_conv_arguments *a) {
    const clp_conv_tiling *t = &a->tiling;
    return (a->batch + t->images - 1) / t->images * a->d.output * t->down * t->across;
}

INLINE offset pixels_of(const patch *p) {
    return p->images * p->rows * p->columns;
}

INLINE offset pieces_across(const clp_conv_arguments *a) {
    return (a->w.size + a->tiling.taps_across - 1) / a->tiling.taps_across;
}

INLINE offset count_pieces(const clp_conv_arguments *a) {
    return (a->h.size + a->tiling.taps_down - 1) / a->tiling.taps_down * pieces_across(a);
}

/* A slab's taps from (u, v) on, with the outputs of a tile that they add to, and their input. A
 * window is cut into pieces if most of what it spans is gaps, or would not fit in the cache. */
typedef struct {
    offset slab, u, v, taps_down, taps_across;
    patch to, from;
} piece;

/* Pieces are numbered by slab, row and column. False if it meets only padding. */
ROUTINE bool find_piece(const clp_conv_arguments *a, const patch *tile, offset block, offset number,
                        piece *p) {
    const clp_conv_tiling *t = &a->tiling;
    offset pieces = count_pieces(a), row = take(&number, pieces);
    p->slab = number;
    p->v = take(&row, pieces_across(a)) * t->taps_across, p->u = row * t->taps_down;
    p->taps_down = MIN(t->taps_down, a->h.size - p->u);
    p->taps_across = MIN(t->taps_across, a->w.size - p->v);
    p->to = COPY(*tile), p->from = COPY(*tile);
    if (pieces > 1) {
        trim(&a->h, p->u, p->taps_down, &p->to.h, &p->to.rows);
        trim(&a->w, p->v, p->taps_across, &p->to.w, &p->to.columns);
    }
    p->from.d = tapped(&a->d, tile->d, take(&number, a->d.size));
    if (FORM != FORM_DEPTHWISE) {
        p->from.c = block / t->blocks * a->in_channels + number * a->packing.chunk;
        p->from.channels = MIN(a->packing.chunk, a->in_channels - number * a->packing.chunk);
    }
    p->from.rows = reach(&a->h, p->u, p->taps_down, p->to.h, p->to.rows, &p->from.h);
    p->from.columns = reach(&a->w, p->v, p->taps_across, p->to.w, p->to.columns, &p->from.w);
    return p->from.d >= 0 && p->to.rows > 0 && p->to.columns > 0;
}

/* Pixels with adjacent channels in the type of sums: staged ones, or a tensor's own. */
typedef struct {
    global VALUE *first;
    offset across, down, image;
} pixels;

#define HOLDS_SUMS (DTYPE == VALUE_TYPE)

INLINE pixels staged_pixels(global VALUE *first, const patch *p, offset pitch) {
    return (pixels){first, pitch, p->columns * pitch, p->rows * p->columns * pitch};
}

INLINE pixels own_pixels(global const void *data, const clp_conv_view *view, const patch *p) {
    return (pixels){(global VALUE *)data + locate(view, p->n, p->c, p->d, p->h, p->w), view->w,
                    view->h, view->n};
}

/* Where a part of the tile starts. */
INLINE global VALUE *corner_of(const pixels *all, const patch *tile, const patch *part) {
    return all->first + (part->h - tile->h) * all->down + (part->w - tile->w) * all->across;
}

/* Stages the input, unless it can be read in place, or `held` says that it is there already. */
INLINE pixels input_pixels(global const stored *in, const clp_conv_arguments *a,
                           const patch *wanted, patch *held, global VALUE *to) {
    if (HOLDS_SUMS && a->tiling.reads_in_place && wanted->h >= 0 && wanted->w >= 0 &&
        wanted->h + wanted->rows <= a->h.input && wanted->w + wanted->columns <= a->w.input)
        return own_pixels(in, &a->in, wanted);
    if (FORM != FORM_BIAS && !is_same_patch(*wanted, *held)) {
        *held = COPY(*wanted);
        stage(in, &a->in, a->h.input, a->w.input, held, to, a->tiling.pitch);
    }
    return staged_pixels(to, wanted, a->tiling.pitch);
}

/* What a gather asks memory for while it computes. */
enum {
    NEXT_IN,
    NEXT_OUT,
    NEXT_RESIDUAL,
    NEXT_WEIGHTS,
    NEXT_COUNT
};

INLINE lookahead look_to_input(global const stored *in, const clp_conv_arguments *a, patch next,
                               patch now, offset steps) {
    if (FORM == FORM_BIAS || is_same_patch(next, now))
        next.channels = 0;
    return look_ahead(in, &a->in, a->h.input, a->w.input, next, steps);
}

INLINE global VALUE *own_slice(global VALUE *workspace, const clp_conv_arguments *a, offset item) {
    return workspace + a->tiling.start + item * a->tiling.slice_elements;
}

#endif
