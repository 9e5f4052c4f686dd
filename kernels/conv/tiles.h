/* What the CPU kernels share: tiles of the output, and the input that each one needs. Expects:
 *   FORM     a FORM_ constant
 *   VECTORS  the width of a register block: vectors of channels, or for FORM_DOTS, channels
 *   HEIGHT   its height: pixels, or for weight gradients, (tap, input channel) pairs */
#ifndef CLP_KERNELS_CONV_TILES_H
#define CLP_KERNELS_CONV_TILES_H

#include "lookahead.h"

#define BLOCK (FORM == FORM_DOTS ? VECTORS : VECTORS * LANES) /* output channels */
#define OUT_PITCH (FORM == FORM_DOTS ? LANES : BLOCK)

/* About six sums fit in few registers. A block is then lower, and takes several passes. */
#if FEW_REGISTERS
#define HELD_VECTORS 1
#define HELD_ROWS (HEIGHT == 9 ? 5 : MIN(HEIGHT, 6))
#else
#define HELD_VECTORS VECTORS
#define HELD_ROWS HEIGHT
#endif

#define EACH_PASS(first)                                                                           \
    ROLLED                                                                                         \
    for (int first = 0; first < VECTORS; first += HELD_VECTORS)

#define EACH_SUM                                                                                   \
    UNROLL                                                                                         \
    for (int m = 0; m < HELD_ROWS; m++)                                                            \
        UNROLL                                                                                     \
    for (int v = 0; v < HELD_VECTORS; v++)

typedef values register_block[HELD_ROWS][HELD_VECTORS];

/* One term for every sum of the pass that starts at vector `first`: the staged input `at` after
 * each of `rows`, times `factors`. */
INLINE void multiply_add(register_block sums, int first, global const VALUE *const *rows, offset at,
                         global const VALUE *factors, offset factor_step) {
    values factor[HELD_VECTORS];
    UNROLL
    for (int v = 0; v < HELD_VECTORS; v++)
        factor[v] = GET(VALUE, factors + first * factor_step + v * factor_step);
    EACH_SUM {
#if FORM == FORM_DENSE
        sums[m][v] += VALUES(rows[m][at]) * factor[v];
#elif FORM == FORM_BIAS
        sums[m][v] += factor[v];
#else
        sums[m][v] +=
            GET(VALUE, rows[m] + at + (FORM == FORM_DOTS ? 0 : (first + v) * LANES)) * factor[v];
#endif
    }
}

INLINE offset divide_down(offset n, offset divisor) {
    return divisor == 1 ? n : n / divisor - (n % divisor < 0);
}

/* The input cells that `count` outputs from `first` tap: how many, and where they start. */
INLINE offset reach(const clp_conv_axis *axis, offset first, offset count, offset *start) {
    offset low = first * axis->stride - axis->pad;
    offset high = low + (count - 1) * axis->stride + (axis->size - 1) * axis->dilation;
    *start = -divide_down(-low, axis->spacing);
    return divide_down(high, axis->spacing) + 1 - *start;
}

/* Tiles are numbered by image, layer, row and column, and blocks by group and block. */
INLINE patch output_patch(const clp_conv_arguments *a, offset tile, offset block) {
    patch p;
    offset first = take(&block, a->tiling.blocks) * BLOCK;
    p.c = block * a->out_channels + first;
    p.channels = MIN(BLOCK, a->out_channels - first);
    p.w = take(&tile, a->tiling.across) * a->tiling.columns;
    p.h = take(&tile, a->tiling.down) * a->tiling.rows;
    p.d = take(&tile, a->d.output);
    p.n = tile;
    p.columns = MIN(a->tiling.columns, a->w.output - p.w);
    p.rows = MIN(a->tiling.rows, a->h.output - p.h);
    return p;
}

INLINE offset count_tiles(const clp_conv_arguments *a) {
    return a->batch * a->d.output * a->tiling.down * a->tiling.across;
}

/* A slab is a chunk of input channels at one tap of the depth, and is a 2-D convolution. */
INLINE offset count_slabs(const clp_conv_arguments *a) {
    return a->packing.chunks * a->d.size;
}

INLINE patch input_patch(const clp_conv_arguments *a, patch p, offset block, offset slab) {
    offset chunk = slab;
    p.d = tapped(&a->d, p.d, take(&chunk, a->d.size));
    if (FORM != FORM_DEPTHWISE) {
        p.c = block / a->tiling.blocks * a->in_channels + chunk * a->packing.chunk;
        p.channels = MIN(a->packing.chunk, a->in_channels - chunk * a->packing.chunk);
    }
    p.rows = reach(&a->h, p.h, p.rows, &p.h);
    p.columns = reach(&a->w, p.w, p.columns, &p.w);
    return COPY(p);
}

/* Stages the input unless it is what `held` says is there already. */
INLINE void stage_input(global const stored *in, const clp_conv_arguments *a, patch wanted,
                        patch *held, global VALUE *to) {
    if (FORM == FORM_BIAS || is_same_patch(wanted, *held))
        return;
    *held = COPY(wanted);
    stage(in, &a->in, a->h.input, a->w.input, held, to, a->tiling.pitch);
}

INLINE lookahead look_to_input(global const stored *in, const clp_conv_arguments *a, patch next,
                               patch held, offset steps) {
    if (FORM == FORM_BIAS || is_same_patch(next, held))
        next.channels = 0;
    return look_ahead(in, &a->in, a->h.input, a->w.input, next, steps);
}

INLINE global VALUE *own_slice(global VALUE *workspace, const clp_conv_arguments *a) {
    return workspace + a->tiling.start + get_global_id(0) * a->tiling.slice_elements;
}

#endif
