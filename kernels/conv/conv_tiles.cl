/* Convolution, either way, for CPUs. A work-item takes a run of (tile, block of output channels).
 * For each, it stages the input a piece at a time, adds that piece's terms to the
 * staged output in register blocks of HEIGHT pixels, and then stores the tile. See conv/tiles.h.
 *
 * With a spacing, outputs that lie that far apart use the same taps. Each such phase of the tile is
 * a plain convolution of its own, so no time goes on the holes between cells.
 *
 * Macros: ACTIVATION, DTYPE, FORM, HEIGHT, LANES, MIXED, ON_CPU, RESIDUAL, VECTORS,
 * WIDE_OFFSETS, WINOGRAD. */
#include "winograd.h"

#define CACHED_WEIGHTS (1 << 16)

#ifndef WINOGRAD
#define WINOGRAD 0
#endif

/* One phase along one axis. `cell` is the staged cell of its first output's first tap. */
typedef struct {
    offset outputs, first_tap, taps, cell;
} phase;

INLINE phase find_phase(const clp_conv_axis *axis, offset u, offset taps, offset first,
                        offset count, offset origin) {
    offset position = first * axis->stride - axis->pad + u * axis->dilation, end = u + taps;
    if (axis->spacing == 1)
        return (phase){count, u, taps, position - origin};
    offset past = position - divide_down(position, axis->spacing) * axis->spacing;
    offset skipped = axis->dilation == 1 && past ? axis->spacing - past : 0;
    for (u += skipped, position += skipped; u < end && position % axis->spacing; u++)
        position += axis->dilation;
    return (phase){(count + axis->spacing - 1) / axis->spacing, u,
                   (end - MIN(u, end) + axis->tap_step - 1) / axis->tap_step,
                   position / axis->spacing - origin};
}

/* A loop, with its steps through the staged input and through what it is paired with. */
typedef struct {
    offset count, in, other;
} loop;

INLINE void set_loop(loop *l, offset count, offset in, offset other) {
    l->count = count, l->in = in, l->other = other;
}

typedef struct {
    loop images, down, across; /* over pixels, paired with the output */
    loop u, v;                 /* over taps, paired with the weights */
    offset run, outputs, weights_apart;
    global const VALUE *in, *weights;
    global const VALUE *bias; /* NULL where the output already holds earlier slabs */
    global VALUE *out, *spare;
    lookahead *next;
} sweep;

INLINE VALUE sum_of_lanes(values v) {
    JOIN(VALUE, 8) eight = v.lo + v.hi;
    JOIN(VALUE, 4) four = eight.lo + eight.hi;
    JOIN(VALUE, 2) two = four.lo + four.hi;
    return two.x + two.y;
}

INLINE void add_terms(register_block sums, int first, global const VALUE *const *rows,
                      const sweep *s) {
    for (offset u = 0; u < s->u.count; u++)
        for (offset v = 0; v < s->v.count; v++) {
            offset at = u * s->u.in + v * s->v.in;
            if (FORM == FORM_DENSE)
                fetch_some(s->next + NEXT_WEIGHTS);
            global const VALUE *weights = s->weights + u * s->u.other + v * s->v.other;
#if FORM == FORM_DEPTHWISE
            multiply_add(sums, first, rows, at, weights, LANES, true);
#elif FORM == FORM_DOTS
            ROLLED
            for (offset c = 0; c < s->run; c += LANES)
                multiply_add(sums, first, rows, at + c, weights + c, s->weights_apart, true);
#else
            ROLLED
            for (offset end = at + s->run; at < end; at++, weights += BLOCK)
                multiply_add(sums, first, rows, at, weights, LANES, true);
#endif
        }
}

ROUTINE void run_sweep(const sweep *given) {
    sweep s = COPY(*given);
    for (offset n = 0, i = 0, j = 0; n < s.images.count;) {
        global const VALUE *rows[HELD_ROWS];
        global VALUE *targets[HELD_ROWS];
        global const VALUE *in = s.in + n * s.images.in + i * s.down.in + j * s.across.in;
        global VALUE *out = s.out + n * s.images.other + i * s.down.other + j * s.across.other;
        UNROLL
        for (int m = 0; m < HELD_ROWS; m++, in += s.across.in, out += s.across.other) {
            bool real = n < s.images.count;
            rows[m] = real ? in : s.in, targets[m] = real ? out : s.spare;
            if (++j < s.across.count)
                continue;
            j = 0, i = i + 1 == s.down.count ? 0 : i + 1, n += i == 0;
            in = s.in + n * s.images.in + i * s.down.in - s.across.in;
            out = s.out + n * s.images.other + i * s.down.other - s.across.other;
        }
        fetch_some(s.next + NEXT_IN);
        fetch_some(s.next + NEXT_OUT);
        if (RESIDUAL)
            fetch_some(s.next + NEXT_RESIDUAL);
        EACH_PASS (first, s.outputs) {
            register_block sums;
            EACH_SUM {
                sums[m][v] = 0;
            }
            add_terms(sums, first, rows, &s);
            EACH_SUM {
                bool is_first = s.bias && (HELD_VECTORS > 1 || MIX_OF(first, v) == 0);
                global const VALUE *before = is_first ? s.bias : targets[m];
#if FORM == FORM_DOTS
                targets[m][first + v] = before[first + v] + sum_of_lanes(sums[m][v]);
#else
                offset at = VECTOR_OF(first, v) * LANES;
                sums[m][v] = mix_lanes(sums[m][v], MIX_OF(first, v));
                if (MIXED > 1 && v > 0)
                    sums[m][v] += sums[m][MAX(v - 1, 0)];
                if (MIXED == 1 || v == HELD_VECTORS - 1)
                    PUT(VALUE, targets[m] + at, GET(VALUE, before + at) + sums[m][v]);
#endif
            }
        }
    }
}

/* `whole` has the slab's weights. `out` starts at the piece's first output. */
INLINE void run_phases(const clp_conv_arguments *a, const piece *p, const pixels *in,
                       const pixels *out, const sweep *whole) {
    const patch *to = &p->to, *from = &p->from;
    offset tap = a->packing.chunk * a->packing.block;
    for (offset i = 0; i < MIN(a->h.spacing, to->rows); i++)
        for (offset j = 0; j < MIN(a->w.spacing, to->columns); j++) {
            phase h = find_phase(&a->h, p->u, p->taps_down, to->h + i, to->rows - i, from->h);
            phase w = find_phase(&a->w, p->v, p->taps_across, to->w + j, to->columns - j, from->w);
            if (!whole->bias && h.taps * w.taps == 0)
                continue;
            sweep s = COPY(*whole);
            set_loop(&s.images, to->images, in->image, out->image);
            set_loop(&s.down, h.outputs, a->h.stride * in->down, a->h.spacing * out->down);
            set_loop(&s.across, w.outputs, a->w.stride * in->across, a->w.spacing * out->across);
            set_loop(&s.u, h.taps, a->h.cell_step * in->down, a->h.tap_step * a->w.size * tap);
            set_loop(&s.v, w.taps, a->w.cell_step * in->across, a->w.tap_step * tap);
            s.in = in->first + h.cell * in->down + w.cell * in->across;
            s.out = out->first + i * out->down + j * out->across;
            s.weights += (h.first_tap * a->w.size + w.first_tap) * tap;
            s.run = from->channels, s.outputs = to->channels;
            /* A row of taps is one run where neither side has gaps. */
            if (FORM != FORM_DEPTHWISE && s.v.in == s.run && s.run == a->packing.chunk &&
                a->w.tap_step == 1) {
                s.run *= s.v.count;
                s.v.count = 1;
            }
            run_sweep(&s);
        }
}

/* The first piece from this one on that meets input, or `end`. */
INLINE offset next_piece(const clp_conv_arguments *a, const patch *tile, offset block,
                         offset number, offset end, piece *p) {
    while (number < end && !find_piece(a, tile, block, number, p))
        number++;
    return number;
}

INLINE void fill_with_bias(global VALUE *staged, offset count, global const VALUE *shifts) {
    ROLLED
    for (offset i = 0; i < count * OUT_PITCH; i += LANES)
        PUT(VALUE, staged + i, GET(VALUE, shifts + i % OUT_PITCH));
}

ROUTINE void pack_slab(global void *weights, const clp_conv_arguments *a, offset number,
                       global VALUE *packed) {
    move_slab(weights, a, number, packed, false);
#if WINOGRAD
    transform_slab(packed, find_slab(a, number).channels, a->packing.chunk * BLOCK);
#endif
}

CONV_KERNEL(conv_tiles) {
    const clp_conv_packing *p = &a.packing;
    global VALUE *own = own_slice(workspace, &a, ITEM), *staged_in = own + a.tiling.weight_elements;
    global VALUE *staged_out = staged_in + a.tiling.input_elements;
    global VALUE *shifts = staged_out + a.tiling.output_elements;
    results made = {staged_out, a.tiling.output_elements + 2 * OUT_PITCH,
                    open_activation(&a.epilogue)};
    offset slabs = count_slabs(&a);
    offset slab_elements = (WINOGRAD ? WINOGRAD_TAPS : a.h.size * a.w.size) * p->chunk * p->block;
    offset pieces = slabs * count_pieces(&a);
    offset blocks = a.groups * a.tiling.blocks, tasks = count_tiles(&a) * blocks;
    offset start = share_start(tasks, ITEMS, ITEM);
    offset end = share_start(tasks, ITEMS, ITEM + 1);
    /* Unless conv_pack has run, work-items pack for themselves: all at once, or a slab at a time.
     */
    bool packs = FORM == FORM_DENSE && a.tiling.weight_elements;
    bool keeps = !packs || a.tiling.weight_elements >= p->elements;
    global VALUE *packed = packs ? own : workspace + p->start;
    /* Whole vectors and register blocks read past the tile's sums, and into the spare pixel. */
    clear(staged_out, own + a.tiling.slice_elements - staged_out);
    global VALUE *squares = staged_out + made.to_residual + RESIDUAL * a.tiling.output_elements;
    patch held = {-1};
    for (offset task = start, held_slab = -1; task < end; task++) {
        offset tile = task, block = take(&tile, blocks);
        patch to = output_patch(&a, tile, block);
        clear(shifts, OUT_PITCH);
        for (offset o = 0; a.bias.end && o < to.channels; o++)
            shifts[o] = load_bias(bias, &a, to.c + o);
        for (offset slab = block * slabs;
             packs && keeps && task < start + blocks && slab < (block + 1) * slabs; slab++)
            pack_slab(weights, &a, slab, packed + slab * slab_elements);
        offset steps = pixels_of(&to) / HELD_ROWS / (WINOGRAD ? 2 : 1),
               all_steps = steps * MAX(slabs / a.d.tap_step, 1);
        lookahead ahead[NEXT_COUNT];
        ahead[NEXT_OUT] = COPY(look_ahead(out, &a.out, a.h.output, a.w.output, to, all_steps));
        ahead[NEXT_RESIDUAL] = COPY(look_ahead(residual, &a.residual, RESIDUAL ? a.h.output : 0,
                                               a.w.output, to, all_steps));
        piece now, next;
        offset first = next_piece(&a, &to, block, 0, pieces, &next);
        bool is_filled = first == pieces || pieces > slabs;
        bool is_direct = FORM != FORM_DOTS && HOLDS_SUMS && !ACTIVATION && !RESIDUAL &&
                         !is_filled && pieces == 1 && !a.accumulate && a.out.c == 1 &&
                         to.channels % PASS_CHANNELS == 0;
        pixels sums = COPY(is_direct ? own_pixels(out, &a.out, &to)
                                     : staged_pixels(staged_out, &to, OUT_PITCH));
        if (is_filled)
            fill_with_bias(staged_out, pixels_of(&to), shifts);
        for (offset number = first, following; number < pieces; number = following) {
            now = COPY(next);
            offset next_block = block;
            following = next_piece(&a, &to, block, number + 1, pieces, &next);
            if (following == pieces) {
                offset next_tile = MIN(task + 1, end - 1);
                next_block = take(&next_tile, blocks);
                patch next_to = output_patch(&a, next_tile, next_block);
                next_piece(&a, &next_to, next_block, 0, pieces, &next);
            }
            /* Dot products have each output channel's weights packed apart. */
            offset slab = (FORM == FORM_DOTS ? to.c : block) * slabs + now.slab;
            offset next_slab = next_block * slabs + next.slab;
            ahead[NEXT_IN] = COPY(look_to_input(in, &a, next.from, now.from, steps));
            ahead[NEXT_WEIGHTS].planes_left = 0;
            if (!keeps && slab != held_slab)
                pack_slab(weights, &a, held_slab = slab, packed);
            if (!keeps && slab != next_slab)
                ahead[NEXT_WEIGHTS] =
                    COPY(look_to_slab(weights, &a, next_slab, steps * PASSES * now.taps_down));
            if (FORM == FORM_DENSE && !packs && slab != next_slab && p->elements > CACHED_WEIGHTS)
                ahead[NEXT_WEIGHTS] =
                    COPY(spread((size_t)(packed + next_slab * slab_elements), VALUE_BYTES,
                                slab_elements, 1, 0, 1, 0, steps * PASSES * now.taps_down));
            pixels cells = input_pixels(in, &a, &now.from, &held, staged_in), part = COPY(sums);
            part.first = corner_of(&sums, &to, &now.to);
            sweep whole = {
                .weights_apart = slabs * slab_elements,
                .weights = packed + (keeps ? slab * slab_elements : 0),
                .bias = number == first && !is_filled ? shifts : 0,
                .spare = shifts + OUT_PITCH,
                .next = ahead,
            };
#if WINOGRAD
            run_squares(&a, &now, &cells, &part, whole.weights, whole.bias, squares, ahead);
#else
            run_phases(&a, &now, &cells, &part, &whole);
#endif
        }
        if (RESIDUAL)
            stage(residual, &a.residual, a.h.output, a.w.output, &to, staged_out + made.to_residual,
                  OUT_PITCH);
        if (!is_direct)
            unstage(out, &a.out, &to, &made, OUT_PITCH, a.accumulate);
    }
}
