/* Depthwise convolution, either way, for CPUs, where both tensors have at least LANES adjacent
 * channels. A cell has too few terms to repay staging, so a work-item makes a run of output rows
 * straight from the input, PIXELS at a time, and loads each of their cells once for a row of taps.
 * Expects SIZE_W, STRIDE_W and SPACING_W, without dilation along rows.
 *
 * Macros: ACTIVATION, DTYPE, LANES, ON_CPU, RESIDUAL, SIZE_W, SPACING_W, STRIDE_W, TWO_D,
 * WIDE_OFFSETS. */
#include "lookahead.h"

#define PIXELS 8
#define CELLS (((PIXELS - 1) * STRIDE_W + SIZE_W - 1) / SPACING_W + 1)
#define ADVANCE (PIXELS * STRIDE_W / SPACING_W) /* cells from one block to the next */

/* An output row. The addresses are of column 0, and of the first row of taps that meets cells. */
typedef struct {
    global const stored *in, *residual;
    global stored *out;
    global const VALUE *weights, *bias;
    offset tap_rows, in_row, weights_row;
    offset tap_layers, in_layer, weights_layer;
    activation epilogue;
    bool accumulate;
} row;

/* A pixel's last vector overlaps the one before, whose first `done` lanes are not added twice. */
INLINE void store_sums(global stored *to, values sums, offset done, bool accumulate) {
    if (RARELY(accumulate || (RESIDUAL && done))) {
        values held = widen(GET(STORED, to));
        sums = LANE_NUMBERS < INTS(done) ? held : accumulate ? held + sums : sums;
    }
    PUT(STORED, to, narrow(sums));
}

/* Bit j of `real` says that the block's cell j is not padding. */
INLINE void add_taps(values *sums, global const stored *in, offset step, uint real,
                     global const VALUE *weights, offset tap_step) {
    values taps[SIZE_W];
    UNROLL
    for (int v = 0; v < SIZE_W; v++)
        taps[v] = GET(VALUE, weights + v * tap_step);
    UNROLL
    for (int j = 0; j < CELLS; j++, in += step) {
        if (!(real >> j & 1))
            continue;
        values cell = widen(GET(STORED, in));
        UNROLL
        for (int m = 0; m < PIXELS; m++) {
            int v = j * SPACING_W - m * STRIDE_W;
            if (v >= 0 && v < SIZE_W)
                sums[m] += cell * taps[v];
        }
    }
}

/* A block crosses pixels, which a processor's prefetcher cannot follow. These go in order. */
INLINE void fetch_vectors(global const stored *first, int count) {
    UNROLL
    for (int i = 0; i < count; i++) {
        FETCH_INTO_L2((size_t)(first + i * LANES));
    }
}

/* Of `count` places from `first`, a bit for each that lies in [0, end). */
INLINE uint inside(offset first, int count, offset end) {
    return ((1u << clamp(end - first, (offset)0, (offset)count)) - 1) &
           ~0u << clamp(-first, (offset)0, (offset)count);
}

INLINE void make_pixels(const clp_conv_arguments *a, row r, offset first_output, offset first_cell,
                        uint outputs, uint cells) {
    offset in_step = a->in.w, out_step = a->out.w, channels = a->out_channels;
    offset tap_step = a->packing.block;
    global const stored *in = r.in + first_cell * in_step;
    ROLLED
    for (offset next = 0; next < channels; next += LANES) {
        offset c = MIN(next, channels - LANES);
        values sums[PIXELS] = {0};
        fetch_vectors(r.out + (first_output + PIXELS) * out_step + next * PIXELS, PIXELS);
        if (RESIDUAL)
            fetch_vectors(r.residual + (first_output + PIXELS) * a->residual.w + next * PIXELS,
                          PIXELS);
        ROLLED
        for (offset t = 0; t < (DEEP ? r.tap_layers : 1); t++) {
            global const stored *layer = in + t * r.in_layer;
            UNROLL
            for (int u = 0; u < STRIDE_W; u++) /* the next row's new input, if strides are alike */
                fetch_vectors(layer + (r.tap_rows + u) * r.in_row + next * ADVANCE, ADVANCE);
            ROLLED
            for (offset u = 0; u < r.tap_rows; u++)
                add_taps(sums, layer + u * r.in_row + c, in_step, cells,
                         r.weights + t * r.weights_layer + u * r.weights_row + c, tap_step);
        }
        values shift = GET(VALUE, r.bias + c);
        global stored *to = r.out + first_output * out_step + c;
        UNROLL
        for (int m = 0; m < PIXELS; m++, to += out_step)
            if (outputs >> m & 1) {
                values result = shift + sums[m];
                if (RESIDUAL)
                    result +=
                        widen(GET(STORED, r.residual + (first_output + m) * a->residual.w + c));
                store_sums(to, activate(result, r.epilogue), next - c, r.accumulate);
            }
    }
}

/* Blocks start where the first tap meets a cell, which may be before the row does. */
ROUTINE void make_row(const clp_conv_arguments *a, const row *r) {
    const uint all_outputs = (1u << PIXELS) - 1, all_cells = (1u << CELLS) - 1;
    for (offset w = -(abs(a->w.pad) % SPACING_W > 0); w < a->w.output; w += PIXELS) {
        offset cell = (w * STRIDE_W - a->w.pad) / SPACING_W;
        uint outputs = inside(w, PIXELS, a->w.output), cells = inside(cell, CELLS, a->w.input);
        if (outputs == all_outputs && cells == all_cells)
            make_pixels(a, *r, w, cell, all_outputs, all_cells);
        else
            make_pixels(a, *r, w, cell, outputs, cells);
    }
}

/* How many of an output's taps meet cells; and the first such tap, and its cell. */
INLINE offset find_taps(const clp_conv_axis *axis, offset output, offset *tap, offset *cell) {
    for (*tap = 0; *tap < axis->size && (*cell = tapped(axis, output, *tap)) < 0;)
        ++*tap;
    offset count = 0;
    while (*tap + count * axis->tap_step < axis->size &&
           *cell + count * axis->cell_step < axis->input)
        count++;
    return count;
}

WIDE kernel void conv_channels(CONV_PARAMETERS) {
    offset weights_row = SIZE_W * a.packing.block, rows = a.batch * a.d.output * a.h.output;
    global VALUE *shifts = workspace + a.tiling.start + get_global_id(0) * a.packing.block;
    for (offset c = 0; c < a.out_channels; c++)
        shifts[c] = load_bias(bias, &a, c);
    offset end = share_start(rows, get_global_size(0), get_global_id(0) + 1);
    for (offset i = share_start(rows, get_global_size(0), get_global_id(0)); i < end; i++) {
        offset n = i, h = take(&n, a.h.output), d = DEEP ? take(&n, a.d.output) : 0;
        offset t = 0, u, layer = 0, cell = 0;
        offset tap_layers = DEEP ? find_taps(&a.d, d, &t, &layer) : 1;
        offset tap_rows = find_taps(&a.h, h, &u, &cell);
        row r = {.in = (global const stored *)in + locate(&a.in, n, 0, layer, cell, 0),
                 .residual = (global const stored *)residual + locate(&a.residual, n, 0, d, h, 0),
                 .out = (global stored *)out + locate(&a.out, n, 0, d, h, 0),
                 .weights = workspace + a.packing.start + (t * a.h.size + u) * weights_row,
                 .bias = shifts,
                 .tap_rows = tap_rows,
                 .in_row = a.h.cell_step * a.in.h,
                 .weights_row = a.h.tap_step * weights_row,
                 .tap_layers = tap_layers,
                 .in_layer = a.d.cell_step * a.in.d,
                 .weights_layer = a.d.tap_step * a.h.size * weights_row,
                 .epilogue = open_activation(&a.epilogue),
                 .accumulate = a.accumulate};
        make_row(&a, &r);
    }
}
