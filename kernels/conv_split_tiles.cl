/* Weight gradients for GPUs. A work-group of SIDE x SIDE items sums one part of the pixels for a
 * square of output channels by (tap, input channel), DEPTH pixels at a time through local memory.
 * An item has 4 x 4 sums. conv_pack adds the parts. Expects CHANNELS_INNER, which sets the order of
 * loads so that neighbouring items read neighbouring cells. */
#include "conv/elements.h"

#define EACH 4
#define TILE (SIDE * EACH)
#define DEPTH SIDE

/* An item loads EACH rows of the tile at one pixel. */
#if CHANNELS_INNER
#define LOADED_PIXEL down
#define LOADED_ROW(i) (across + (i)*SIDE)
#else
#define LOADED_PIXEL across
#define LOADED_ROW(i) (down + (i)*SIDE)
#endif

kernel void conv_split_tiles(CONV_PARAMETERS) {
    local VALUE xs[DEPTH][TILE + 1], gys[DEPTH][TILE + 1];
    int across = get_local_id(0) % SIDE, down = get_local_id(0) / SIDE;
    offset terms = a.h.size * a.w.size * a.in_channels, outputs = a.out_channels;
    offset part = get_group_id(0);
    offset first_term = take(&part, (terms + TILE - 1) / TILE) * TILE;
    offset first_output = take(&part, (outputs + TILE - 1) / TILE) * TILE;
    offset group = take(&part, a.groups);
    offset pixels = a.batch * a.h.output * a.w.output;
    offset end = share_start(pixels, a.packing.parts, part + 1);
    clp_conv_box all = {0, 0, 0, a.batch, a.h.output, a.w.output};

    cell taps[EACH];
    UNROLL
    for (int i = 0; i < EACH; i++) {
        taps[i].h = MIN(first_term + LOADED_ROW(i), terms - 1);
        taps[i].c = group * a.in_channels + take(&taps[i].h, a.in_channels);
        taps[i].w = take(&taps[i].h, a.w.size);
    }
    VALUE sums[EACH][EACH] = {{0}};
    for (offset p = share_start(pixels, a.packing.parts, part); p < end; p += DEPTH) {
        bool inside = p + LOADED_PIXEL < end;
        cell at = cell_in_box(p + LOADED_PIXEL, 1, &all, true);
        UNROLL
        for (int i = 0; i < EACH; i++) {
            offset h = tapped(&a.h, at.h, taps[i].h), w = tapped(&a.w, at.w, taps[i].w);
            offset o = group * outputs + MIN(first_output + LOADED_ROW(i), outputs - 1);
            xs[LOADED_PIXEL][LOADED_ROW(i)] =
                inside && h >= 0 && w >= 0 ? load_cell(in, &a.in, at.n, taps[i].c, h, w) : 0;
            gys[LOADED_PIXEL][LOADED_ROW(i)] =
                inside ? load_cell(out, &a.out, at.n, o, at.h, at.w) : 0;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int d = 0; d < DEPTH; d++) {
            UNROLL
            for (int i = 0; i < EACH * EACH; i++)
                sums[i / EACH][i % EACH] +=
                    gys[d][down + i / EACH * SIDE] * xs[d][across + i % EACH * SIDE];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    global VALUE *packed = workspace + a.packing.start + part * a.packing.elements;
    UNROLL
    for (int i = 0; i < EACH * EACH; i++) {
        offset o = first_output + down + i / EACH * SIDE;
        offset term = first_term + across + i % EACH * SIDE;
        if (o < outputs && term < terms)
            packed[(group * outputs + o) * terms + term] = sums[i / EACH][i % EACH];
    }
}
