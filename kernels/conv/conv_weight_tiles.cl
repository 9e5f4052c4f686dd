/* Weight and bias gradients for CPUs. A work-item takes a run of slabs. For each tile it stages x
 * and gy, and adds their terms to a slab's packed sums, in register blocks of HEIGHT (tap, input
 * channel) pairs. If there are slabs enough, it finishes one at a time and stores it. Otherwise it
 * takes only one part of the tiles, and conv_pack adds the parts. See conv/tiles.h.
 *
 * Macros: DTYPE, FORM, HEIGHT, LANES, MIXED, ON_CPU, VECTORS, WIDE_OFFSETS. */
#include "tiles.h"

#define SEGMENT (FORM == FORM_DENSE ? 32 : 8) /* pixels between requests to memory */
#define STREAMS 3                             /* x, gy and the weights */

ROUTINE void add_piece(const clp_conv_arguments *a, const piece *p, const pixels *cells,
                       const pixels *gradients, global VALUE *packed, global VALUE *spare,
                       bool is_first, lookahead *next) {
    pixels x = COPY(*cells), gy = COPY(*gradients);
    offset channels = FORM == FORM_DENSE ? p->from.channels : 1;
    offset images = p->to.images, height = p->to.rows, width = p->to.columns;
    offset down = a->h.stride * x.down, across = a->w.stride * x.across;
    if (down == width * across && gy.down == width * gy.across)
        width *= height, height = 1;
    for (offset u = 0, tap = 0, c = 0, due = 0; u < p->taps_down;) {
        global const VALUE *rows[HELD_ROWS];
        global VALUE *targets[HELD_ROWS];
        UNROLL
        for (int m = 0; m < HELD_ROWS; m++) {
            bool real = u < p->taps_down;
            offset row = ((p->u + u) * a->w.size + p->v + tap) * a->packing.chunk + c;
            rows[m] = x.first +
                      (real ? u * a->h.dilation * x.down + tap * a->w.dilation * x.across + c : 0);
            targets[m] = real ? packed + row * BLOCK : spare;
            if (++c == channels) {
                c = 0;
                tap = tap + 1 == p->taps_across ? 0 : tap + 1;
                u += tap == 0;
            }
        }
        EACH_PASS (first, p->to.channels) {
            register_block sums;
            EACH_SUM {
                sums[m][v] = 0;
            }
            for (offset n = 0; n < images; n++)
                for (offset i = 0; i < height; i++) {
                    global const VALUE *factors = gy.first + n * gy.image + i * gy.down;
                    for (offset left = width, at = n * x.image + i * down; left > 0;
                         left -= SEGMENT) {
                        if ((due -= MIN(left, SEGMENT)) < 0) {
                            due += SEGMENT;
                            ROLLED
                            for (int k = 0; k < STREAMS; k++)
                                fetch_some(next + k);
                        }
                        ROLLED
                        for (offset j = MIN(left, SEGMENT); j > 0;
                             j--, at += across, factors += gy.across)
                            multiply_add(sums, first, rows, at, factors, LANES, false);
                    }
                }
            EACH_SUM {
                global VALUE *target =
                    targets[m] + MIX_OF(first, v) * BLOCK + VECTOR_OF(first, v) * LANES;
                PUT(VALUE, target, is_first ? sums[m][v] : sums[m][v] + GET(VALUE, target));
            }
        }
    }
}

/* A work-item's share, and the order in which it goes through that. */
typedef struct {
    offset first_tile, tiles, first_slab, slabs, pieces;
    bool finishes;
} share;

typedef struct {
    offset tile, slab, number;
    patch gy;
    piece x;
    bool meets_input;
} task;

INLINE void find_task(const clp_conv_arguments *a, const share *s, offset number, task *t) {
    t->number = take(&number, s->pieces);
    offset inner = take(&number, s->finishes ? s->tiles : s->slabs);
    t->tile = s->finishes ? inner : number;
    t->slab = s->first_slab + (s->finishes ? number : inner);
    offset block = t->slab, slab = take(&block, count_slabs(a));
    t->gy = COPY(output_patch(a, s->first_tile + t->tile, block));
    t->meets_input = find_piece(a, &t->gy, block, slab * s->pieces + t->number, &t->x);
}

CONV_KERNEL(conv_weight_tiles) {
    const clp_conv_packing *p = &a.packing;
    global VALUE *own = own_slice(workspace, &a, ITEM), *x = own + a.tiling.weight_elements;
    global VALUE *gy = x + a.tiling.input_elements, *spare = gy + a.tiling.output_elements;
    offset runs = ITEMS / p->parts, part = ITEM, run = take(&part, runs);
    offset tiles = count_tiles(&a), slabs = a.groups * p->blocks * count_slabs(&a);
    offset slab_elements = p->elements / slabs;
    share s = {.first_tile = share_start(tiles, p->parts, part),
               .first_slab = share_start(slabs, runs, run),
               .pieces = count_pieces(&a),
               .finishes = FORM == FORM_DENSE && a.tiling.weight_elements};
    s.tiles = share_start(tiles, p->parts, part + 1) - s.first_tile;
    s.slabs = share_start(slabs, runs, run + 1) - s.first_slab;
    clear(spare, MIXED * BLOCK);
    patch held_x = {-1}, held_gy = {-1};
    task now, next;
    find_task(&a, &s, 0, &next);
    for (offset i = 0, end = s.tiles * s.slabs * s.pieces; i < end; i++) {
        now = COPY(next);
        find_task(&a, &s, MIN(i + 1, end - 1), &next);
        global VALUE *packed =
            s.finishes ? own : workspace + p->start + part * p->elements + now.slab * slab_elements;
        bool is_first = now.tile == 0 && now.number == 0,
             is_whole = now.meets_input && s.pieces == 1;
        bool stores = s.finishes && now.tile == s.tiles - 1 && now.number == s.pieces - 1;
        if (is_first && !is_whole)
            clear(packed, slab_elements);
        if (now.meets_input) {
            pixels cells = input_pixels(in, &a, &now.x.from, &held_x, x);
            pixels gradients = staged_pixels(gy, &now.gy, BLOCK);
            if (!is_same_patch(now.gy, held_gy)) {
                held_gy = COPY(now.gy);
                stage(out, &a.out, a.h.output, a.w.output, &held_gy, gy, BLOCK);
            }
            gradients.first = corner_of(&gradients, &now.gy, &now.x.to);
            offset terms = now.x.taps_down * now.x.taps_across *
                           (FORM == FORM_DENSE ? now.x.from.channels : 1);
            offset steps =
                (terms + HELD_ROWS - 1) / HELD_ROWS * PASSES * pixels_of(&now.x.to) / SEGMENT;
            lookahead ahead[STREAMS];
            ahead[0] = COPY(look_to_input(in, &a, next.x.from, now.x.from, steps));
            ahead[1].planes_left = ahead[2].planes_left = 0;
            if (!is_same_patch(next.gy, now.gy))
                ahead[1] = COPY(look_ahead(out, &a.out, a.h.output, a.w.output, next.gy, steps));
            if (stores)
                ahead[2] = COPY(look_to_slab(weights, &a, now.slab, steps));
            add_piece(&a, &now.x, &cells, &gradients, packed, spare, is_first && is_whole, ahead);
        }
        if (stores)
            move_slab(weights, &a, now.slab, packed, true);
    }
}
