/* Convolution, either way, for CPUs. A work-item takes a run of (tile, block of output channels).
 * For each, it stages the input a chunk of channels at a time, adds that chunk's terms to the
 * staged output in register blocks of HEIGHT pixels, and then stores the tile. See conv/tiles.h.
 *
 * With a spacing, outputs that lie that far apart use the same taps. Each such phase of the tile is
 * a plain convolution of its own, so no time goes on the holes between cells.
 *
 * Macros: DTYPE, FORM, HEIGHT, LANES, ON_CPU, VECTORS, WIDE_OFFSETS. */
#include "tiles.h"

/* One phase along one axis. `cell` is the staged cell of its first output's first tap. */
typedef struct {
    offset outputs, first_tap, taps, cell;
} phase;

INLINE phase find_phase(const clp_conv_axis *axis, offset first, offset count, offset origin) {
    offset position = first * axis->stride - axis->pad;
    if (axis->spacing == 1)
        return (phase){count, 0, axis->size, position - origin};
    offset u = 0;
    for (; u < axis->size && position % axis->spacing; u++)
        position += axis->dilation;
    return (phase){(count + axis->spacing - 1) / axis->spacing, u,
                   (axis->size - u + axis->tap_step - 1) / axis->tap_step,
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
    loop down, across; /* over pixels, paired with the staged output */
    loop u, v;         /* over taps, paired with the weights */
    offset run, weights_apart;
    global const VALUE *in, *weights;
    global const VALUE *bias; /* NULL where the output already holds earlier chunks */
    global VALUE *out, *spare;
    lookahead *next_in, *next_out;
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
            global const VALUE *weights = s->weights + u * s->u.other + v * s->v.other;
#if FORM == FORM_DEPTHWISE
            multiply_add(sums, first, rows, at, weights, LANES);
#elif FORM == FORM_DOTS
            ROLLED
            for (offset c = 0; c < s->run; c += LANES)
                multiply_add(sums, first, rows, at + c, weights + c, s->weights_apart);
#else
            ROLLED
            for (offset end = at + s->run; at < end; at++, weights += BLOCK)
                multiply_add(sums, first, rows, at, weights, LANES);
#endif
        }
}

ROUTINE void run_sweep(const sweep *given) {
    sweep s = COPY(*given);
    for (offset i = 0, j = 0; i < s.down.count;) {
        global const VALUE *rows[HELD_ROWS];
        global VALUE *targets[HELD_ROWS];
        UNROLL
        for (int m = 0; m < HELD_ROWS; m++) {
            bool real = i < s.down.count;
            rows[m] = s.in + (real ? i * s.down.in + j * s.across.in : 0);
            targets[m] = real ? s.out + i * s.down.other + j * s.across.other : s.spare;
            bool wraps = ++j == s.across.count;
            i += wraps;
            j = wraps ? 0 : j;
        }
        fetch_some(s.next_in);
        fetch_some(s.next_out);
        EACH_PASS (first) {
            register_block sums;
            EACH_SUM {
                sums[m][v] = 0;
            }
            add_terms(sums, first, rows, &s);
            EACH_SUM {
                global const VALUE *before = s.bias ? s.bias : targets[m];
#if FORM == FORM_DOTS
                targets[m][first + v] = before[first + v] + sum_of_lanes(sums[m][v]);
#else
                offset at = (first + v) * LANES;
                PUT(VALUE, targets[m] + at, GET(VALUE, before + at) + sums[m][v]);
#endif
            }
        }
    }
}

/* `whole` has the addresses for the tile's first pixel and first tap. */
INLINE void run_phases(const clp_conv_arguments *a, patch to, patch from, sweep whole) {
    offset pitch = a->tiling.pitch, row = from.columns * pitch;
    offset tap = a->packing.chunk * a->packing.block;
    for (offset i = 0; i < MIN(a->h.spacing, to.rows); i++)
        for (offset j = 0; j < MIN(a->w.spacing, to.columns); j++) {
            phase h = find_phase(&a->h, to.h + i, to.rows - i, from.h);
            phase w = find_phase(&a->w, to.w + j, to.columns - j, from.w);
            sweep s = COPY(whole);
            set_loop(&s.down, h.outputs, a->h.stride * row, a->h.spacing * to.columns * OUT_PITCH);
            set_loop(&s.across, w.outputs, a->w.stride * pitch, a->w.spacing * OUT_PITCH);
            set_loop(&s.u, h.taps, a->h.cell_step * row, a->h.tap_step * a->w.size * tap);
            set_loop(&s.v, w.taps, a->w.cell_step * pitch, a->w.tap_step * tap);
            s.in += h.cell * row + w.cell * pitch;
            s.out += (i * to.columns + j) * OUT_PITCH;
            s.weights += (h.first_tap * a->w.size + w.first_tap) * tap;
            s.run = from.channels;
            /* A row of taps is one run where neither side has gaps. */
            if (FORM != FORM_DEPTHWISE && s.v.in == s.run && a->w.tap_step == 1) {
                s.run *= s.v.count;
                s.v.count = 1;
            }
            run_sweep(&s);
        }
}

INLINE patch first_input(const clp_conv_arguments *a, offset task) {
    offset block = take(&task, a->groups * a->tiling.blocks);
    return input_patch(a, output_patch(a, task, block), block, 0);
}

WIDE kernel void conv_tiles(CONV_PARAMETERS) {
    const clp_conv_packing *p = &a.packing;
    global VALUE *staged_in = own_slice(workspace, &a);
    global VALUE *staged_out = staged_in + a.tiling.input_elements;
    global VALUE *shifts = staged_out + a.tiling.output_elements;
    offset chunk_elements = a.h.size * a.w.size * p->chunk * p->block;
    offset blocks = a.groups * a.tiling.blocks,
           tasks = a.batch * a.tiling.down * a.tiling.across * blocks;
    offset end = share_start(tasks, get_global_size(0), get_global_id(0) + 1);
    /* Whole vectors and register blocks read past the tile's sums, and into the spare pixel. */
    clear(staged_out, a.tiling.output_elements + 2 * OUT_PITCH);
    patch held = {-1};
    for (offset task = share_start(tasks, get_global_size(0), get_global_id(0)); task < end;
         task++) {
        offset tile = task, block = take(&tile, blocks);
        patch to = output_patch(&a, tile, block);
        clear(shifts, OUT_PITCH);
        for (offset o = 0; a.bias.end && o < to.channels; o++)
            shifts[o] = load_bias(bias, &a, to.c + o);
        /* Dot products have each output channel's weights packed apart. */
        offset packed_block = FORM == FORM_DOTS ? to.c : block;
        offset steps = to.rows * to.columns / HELD_ROWS;
        lookahead next_out = look_ahead(out, &a.out, a.h.output, a.w.output, to, steps * p->chunks);
        for (offset chunk = 0; chunk < p->chunks; chunk++) {
            stage_input(in, &a, input_patch(&a, to, block, chunk), &held, staged_in);
            patch next = COPY(chunk + 1 < p->chunks ? input_patch(&a, to, block, chunk + 1)
                              : task + 1 < end      ? first_input(&a, task + 1)
                                                    : held);
            lookahead next_in = look_to_input(in, &a, next, held, steps);
            sweep whole = {
                .weights_apart = p->chunks * chunk_elements,
                .in = staged_in,
                .weights =
                    workspace + p->start + (packed_block * p->chunks + chunk) * chunk_elements,
                .bias = chunk ? 0 : shifts,
                .out = staged_out,
                .spare = shifts + OUT_PITCH,
                .next_in = &next_in,
                .next_out = &next_out,
            };
            run_phases(&a, to, held, whole);
        }
        unstage(out, &a.out, &to, staged_out, OUT_PITCH, a.accumulate);
    }
}
