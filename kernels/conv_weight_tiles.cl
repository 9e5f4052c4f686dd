/* Weight and bias gradients for CPUs. A work-item takes one part of the tiles and a run of (block
 * of output channels, chunk of input channels). For each pair it stages x and gy, and adds the
 * tile's terms to its part's packed sums, in register blocks of HEIGHT (tap, input channel) pairs.
 * conv_pack adds the parts. See conv/tiles.h. */
#include "conv/tiles.h"

ROUTINE void add_tile(const clp_conv_arguments *a, const patch *from, const patch *to,
                      global const VALUE *x, global const VALUE *gy, global VALUE *packed,
                      global VALUE *spare, bool is_first) {
    offset pitch = a->tiling.pitch, row = from->columns * pitch;
    offset channels = FORM == FORM_DENSE ? from->channels : 1;
    offset height = to->rows, width = to->columns;
    offset down = a->h.stride * row, across = a->w.stride * pitch;
    for (offset u = 0, tap = 0, c = 0; u < a->h.size;) {
        global const VALUE *rows[HEIGHT];
        global VALUE *targets[HEIGHT];
        UNROLL
        for (int m = 0; m < HEIGHT; m++) {
            bool real = u < a->h.size;
            rows[m] = x + (real ? u * a->h.dilation * row + tap * a->w.dilation * pitch + c : 0);
            targets[m] =
                real ? packed + ((u * a->w.size + tap) * a->packing.chunk + c) * BLOCK : spare;
            if (++c == channels) {
                c = 0;
                tap = tap + 1 == a->w.size ? 0 : tap + 1;
                u += tap == 0;
            }
        }
        register_block sums;
        EACH_SUM {
            sums[m][v] = 0;
        }
        global const VALUE *factors = gy;
        for (offset i = 0; i < height; i++) {
            ROLLED
            for (offset j = 0, at = i * down; j < width; j++, at += across, factors += BLOCK)
                multiply_add(sums, rows, at, factors, LANES);
        }
        EACH_SUM {
            global VALUE *target = targets[m] + v * LANES;
            PUT(VALUE, target, is_first ? sums[m][v] : sums[m][v] + GET(VALUE, target));
        }
    }
}

WIDE kernel void conv_weight_tiles(CONV_PARAMETERS) {
    const clp_conv_packing *p = &a.packing;
    global VALUE *x = own_slice(workspace, &a), *gy = x + a.tiling.input_elements;
    offset runs = get_global_size(0) / p->parts, part = get_global_id(0), run = take(&part, runs);
    offset tiles = a.batch * a.tiling.down * a.tiling.across;
    offset pairs = a.groups * p->blocks * p->chunks;
    offset first_tile = share_start(tiles, p->parts, part);
    patch held_x = {-1}, held_gy = {-1};
    for (offset tile = first_tile; tile < share_start(tiles, p->parts, part + 1); tile++)
        for (offset pair = share_start(pairs, runs, run); pair < share_start(pairs, runs, run + 1);
             pair++) {
            offset block = pair, chunk = take(&block, p->chunks);
            patch to = output_patch(&a, tile, block);
            if (!is_same_patch(to, held_gy)) {
                held_gy = to;
                stage(out, &a.out, a.h.output, a.w.output, &held_gy, gy, BLOCK);
            }
            stage_input(in, &a, input_patch(&a, to, block, chunk), &held_x, x);
            add_tile(&a, &held_x, &held_gy, x, gy,
                     workspace + p->start + part * p->elements + pair * (p->elements / pairs),
                     gy + a.tiling.output_elements, tile == first_tile);
        }
}
