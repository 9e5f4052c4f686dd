/* Convolution, either way, for CPUs. A work-item takes a run of (tile, block of output channels).
 * For each, it stages the input a slab at a time, adds that slab's terms to the
 * staged output in register blocks of HEIGHT pixels, and then stores the tile. See conv/tiles.h.
 *
 * With a spacing, outputs that lie that far apart use the same taps. Each such phase of the tile is
 * a plain convolution of its own, so no time goes on the holes between cells.
 *
 * Macros: ACTIVATION, DTYPE, FORM, HEIGHT, LANES, ON_CPU, RESIDUAL, VECTORS, WIDE_OFFSETS. */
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
    global const VALUE *bias; /* NULL where the output already holds earlier slabs */
    global VALUE *out, *spare;
    lookahead *next_in, *next_out, *next_residual;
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
        if (RESIDUAL)
            fetch_some(s.next_residual);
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

/* The first slab from this one on that is not padding, or their count. */
INLINE offset next_slab(const clp_conv_arguments *a, offset d, offset slab) {
    while (slab < count_slabs(a) && tapped(&a->d, d, slab % a->d.size) < 0)
        slab++;
    return slab;
}

INLINE patch first_input(const clp_conv_arguments *a, offset task) {
    offset block = take(&task, a->groups * a->tiling.blocks);
    patch to = output_patch(a, task, block);
    return input_patch(a, to, block, next_slab(a, to.d, 0) % count_slabs(a));
}

INLINE void fill_with_bias(global VALUE *staged, offset pixels, global const VALUE *shifts) {
    ROLLED
    for (offset i = 0; i < pixels * OUT_PITCH; i += LANES)
        PUT(VALUE, staged + i, GET(VALUE, shifts + i % OUT_PITCH));
}

WIDE kernel void conv_tiles(CONV_PARAMETERS) {
    const clp_conv_packing *p = &a.packing;
    global VALUE *staged_in = own_slice(workspace, &a);
    global VALUE *staged_out = staged_in + a.tiling.input_elements;
    global VALUE *shifts = staged_out + a.tiling.output_elements;
    results made = {staged_out, a.tiling.output_elements + 2 * OUT_PITCH,
                    open_activation(&a.epilogue)};
    offset slabs = count_slabs(&a), slab_elements = a.h.size * a.w.size * p->chunk * p->block;
    offset blocks = a.groups * a.tiling.blocks, tasks = count_tiles(&a) * blocks;
    offset end = share_start(tasks, get_global_size(0), get_global_id(0) + 1);
    /* Whole vectors and register blocks read past the tile's sums, and into the spare pixel. */
    clear(staged_out, a.tiling.slice_elements - a.tiling.input_elements);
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
        offset steps = to.rows * to.columns / HELD_ROWS, first = next_slab(&a, to.d, 0);
        offset all_steps = steps * MAX(slabs / a.d.tap_step, 1);
        lookahead next_out = look_ahead(out, &a.out, a.h.output, a.w.output, to, all_steps);
        lookahead next_residual =
            look_ahead(residual, &a.residual, RESIDUAL ? a.h.output : 0, a.w.output, to, all_steps);
        if (first == slabs)
            fill_with_bias(staged_out, to.rows * to.columns, shifts);
        for (offset slab = first, following; slab < slabs; slab = following) {
            stage_input(in, &a, input_patch(&a, to, block, slab), &held, staged_in);
            following = next_slab(&a, to.d, slab + 1);
            patch next = COPY(following < slabs ? input_patch(&a, to, block, following)
                              : task + 1 < end  ? first_input(&a, task + 1)
                                                : held);
            lookahead next_in = look_to_input(in, &a, next, held, steps);
            sweep whole = {
                .weights_apart = slabs * slab_elements,
                .in = staged_in,
                .weights = workspace + p->start + (packed_block * slabs + slab) * slab_elements,
                .bias = slab == first ? shifts : 0,
                .out = staged_out,
                .spare = shifts + OUT_PITCH,
                .next_in = &next_in,
                .next_out = &next_out,
                .next_residual = &next_residual,
            };
            run_phases(&a, to, held, whole);
        }
        if (RESIDUAL)
            stage(residual, &a.residual, a.h.output, a.w.output, &to, staged_out + made.to_residual,
                  OUT_PITCH);
        unstage(out, &a.out, &to, &made, OUT_PITCH, a.accumulate);
    }
}
