/* Weight and bias gradients for CPUs. A work-item takes one part of the tiles and a run of (block
 * of output channels, slab). For each pair it stages x and gy, and adds the
 * tile's terms to its part's packed sums, in register blocks of HEIGHT (tap, input channel) pairs.
 * conv_pack adds the parts. See conv/tiles.h.
 *
 * Macros: DTYPE, FORM, HEIGHT, LANES, ON_CPU, VECTORS, WIDE_OFFSETS. */
#include "tiles.h"

#define SEGMENT (FORM == FORM_DENSE ? 32 : 8) /* pixels between requests to memory */

ROUTINE void add_tile(const clp_conv_arguments *a, const patch *from, const patch *to,
                      global const VALUE *x, global const VALUE *gy, global VALUE *packed,
                      global VALUE *spare, bool is_first, lookahead *next_x, lookahead *next_gy) {
    offset pitch = a->tiling.pitch, row = from->columns * pitch;
    offset channels = FORM == FORM_DENSE ? from->channels : 1;
    offset height = to->rows, width = to->columns;
    offset down = a->h.stride * row, across = a->w.stride * pitch;
    for (offset u = 0, tap = 0, c = 0; u < a->h.size;) {
        global const VALUE *rows[HELD_ROWS];
        global VALUE *targets[HELD_ROWS];
        UNROLL
        for (int m = 0; m < HELD_ROWS; m++) {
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
        EACH_PASS (first) {
            register_block sums;
            EACH_SUM {
                sums[m][v] = 0;
            }
            global const VALUE *factors = gy;
            for (offset i = 0; i < height; i++)
                for (offset left = width, at = i * down; left > 0; left -= SEGMENT) {
                    fetch_some(next_x);
                    fetch_some(next_gy);
                    ROLLED
                    for (offset j = MIN(left, SEGMENT); j > 0; j--, at += across, factors += BLOCK)
                        multiply_add(sums, first, rows, at, factors, LANES);
                }
            EACH_SUM {
                global VALUE *target = targets[m] + (first + v) * LANES;
                PUT(VALUE, target, is_first ? sums[m][v] : sums[m][v] + GET(VALUE, target));
            }
        }
    }
}

typedef struct {
    offset tile, pair;
    patch x, gy;
} task;

INLINE task task_at(const clp_conv_arguments *a, offset tile, offset pair) {
    offset block = pair, slab = take(&block, count_slabs(a));
    patch gy = output_patch(a, tile, block);
    return (task){tile, pair, input_patch(a, gy, block, slab), COPY(gy)};
}

WIDE kernel void conv_weight_tiles(CONV_PARAMETERS) {
    const clp_conv_packing *p = &a.packing;
    global VALUE *x = own_slice(workspace, &a), *gy = x + a.tiling.input_elements;
    offset runs = get_global_size(0) / p->parts, part = get_global_id(0), run = take(&part, runs);
    offset tiles = count_tiles(&a);
    offset pairs = a.groups * p->blocks * count_slabs(&a);
    offset first_tile = share_start(tiles, p->parts, part);
    offset end_tile = share_start(tiles, p->parts, part + 1);
    offset first_pair = share_start(pairs, runs, run), end_pair = share_start(pairs, runs, run + 1);
    global VALUE *spare = gy + a.tiling.output_elements;
    clear(spare, BLOCK);
    patch held_x = {-1}, held_gy = {-1};
    for (task now = task_at(&a, first_tile, first_pair), next; now.tile < end_tile;
         now = COPY(next)) {
        bool wraps = now.pair + 1 == end_pair;
        next = COPY(task_at(&a, now.tile + wraps, wraps ? first_pair : now.pair + 1));
        global VALUE *packed =
            workspace + p->start + part * p->elements + now.pair * (p->elements / pairs);
        if (now.x.d < 0) {
            clear(packed, now.tile == first_tile ? p->elements / pairs : 0);
            continue;
        }
        stage_input(in, &a, now.x, &held_x, x);
        if (!is_same_patch(now.gy, held_gy)) {
            held_gy = COPY(now.gy);
            stage(out, &a.out, a.h.output, a.w.output, &held_gy, gy, BLOCK);
        }
        task wanted = COPY(next.tile < end_tile ? next : now);
        offset terms = a.h.size * a.w.size * (FORM == FORM_DENSE ? now.x.channels : 1);
        offset steps = (terms + HELD_ROWS - 1) / HELD_ROWS * (VECTORS / HELD_VECTORS) *
                       now.gy.rows * ((now.gy.columns + SEGMENT - 1) / SEGMENT);
        lookahead next_x = look_to_input(in, &a, wanted.x, held_x, steps), next_gy = {0};
        if (!is_same_patch(wanted.gy, held_gy))
            next_gy = COPY(look_ahead(out, &a.out, a.h.output, a.w.output, wanted.gy, steps));
        add_tile(&a, &held_x, &held_gy, x, gy, packed, spare, now.tile == first_tile, &next_x,
                 &next_gy);
    }
}
