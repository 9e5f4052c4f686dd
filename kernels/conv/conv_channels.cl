/* Depthwise convolution, either way, for CPUs, where both tensors have at least LANES adjacent
 * channels. A cell has too few terms to repay staging, so a work-item makes a run of output rows
 * straight from the input, PIXELS at a time, and loads each of their cells once for a row of taps.
 *
 * Macros: ACTIVATION, DTYPE, LANES, ON_CPU, RESIDUAL, SIZE_W, SPACING_W, STRIDE_W, TWO_D,
 * WIDE_OFFSETS. */
#include "slabs.h"
#include "unstaged.h"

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

INLINE void make_pixels(const clp_conv_arguments *a, row r, offset first_output, offset first_cell,
                        uint outputs, uint cells) {
    offset in_step = a->in.w * a->w.dilation, out_step = a->out.w * a->w.dilation;
    offset residual_step = a->residual.w * a->w.dilation, channels = a->out_channels;
    offset tap_step = a->packing.block;
    global const stored *in = r.in + first_cell * in_step;
    ROLLED
    for (offset next = 0; next < channels; next += LANES) {
        offset c = MIN(next, channels - LANES);
        values sums[PIXELS] = {0};
        fetch_vectors(r.out + (first_output + PIXELS) * out_step + next * PIXELS, PIXELS);
        if (RESIDUAL)
            fetch_vectors(r.residual + (first_output + PIXELS) * residual_step + next * PIXELS,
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
                        widen(GET(STORED, r.residual + (first_output + m) * residual_step + c));
                store_sums(to, activate(result, r.epilogue), next - c, r.accumulate);
            }
    }
}

/* Blocks start where the first tap meets a cell, which may be before the row does. */
ROUTINE void make_row(const clp_conv_arguments *a, const row *r, const comb *along) {
    const uint all_outputs = (1u << PIXELS) - 1, all_cells = (1u << CELLS) - 1;
    for (offset w = -(abs(along->pad) % SPACING_W > 0); w < along->outputs; w += PIXELS) {
        offset cell = (w * STRIDE_W - along->pad) / SPACING_W;
        uint outputs = inside(w, PIXELS, along->outputs),
             cells = inside(cell, CELLS, along->inputs);
        if (outputs == all_outputs && cells == all_cells)
            make_pixels(a, *r, w, cell, all_outputs, all_cells);
        else
            make_pixels(a, *r, w, cell, outputs, cells);
    }
}

CONV_KERNEL(conv_channels) {
    offset weights_row = SIZE_W * a.packing.block, rows = a.batch * a.d.output * a.h.output;
    global VALUE *packed = workspace + a.tiling.start + ITEM * a.tiling.slice_elements;
    global VALUE *shifts = packed + a.packing.elements;
    ROLLED
    for (offset t = 0; t < depth_taps(&a); t++)
        move_slab(weights, &a, t, packed + t * a.h.size * weights_row, false);
    for (offset c = 0; c < a.out_channels; c++)
        shifts[c] = load_bias(bias, &a, c);
    offset end = share_start(rows, ITEMS, ITEM + 1);
    for (offset i = share_start(rows, ITEMS, ITEM); i < end; i++) {
        offset n = i, h = take(&n, a.h.output), d = DEEP ? take(&n, a.d.output) : 0;
        offset t = 0, u, layer = 0, cell = 0;
        offset tap_layers = DEEP ? find_taps(&a.d, d, &t, &layer) : 1;
        offset tap_rows = find_taps(&a.h, h, &u, &cell);
        row r = {.in = (global const stored *)in + locate(&a.in, n, 0, layer, cell, 0),
                 .residual = (global const stored *)residual + locate(&a.residual, n, 0, d, h, 0),
                 .out = (global stored *)out + locate(&a.out, n, 0, d, h, 0),
                 .weights = packed + (t * a.h.size + u) * weights_row,
                 .bias = shifts,
                 .tap_rows = tap_rows,
                 .in_row = a.h.cell_step * a.in.h,
                 .weights_row = a.h.tap_step * weights_row,
                 .tap_layers = tap_layers,
                 .in_layer = a.d.cell_step * a.in.d,
                 .weights_layer = a.d.tap_step * a.h.size * weights_row,
                 .epilogue = open_activation(&a.epilogue),
                 .accumulate = a.accumulate};
        global const stored *first = r.in;
        for (offset phase = 0; phase < MIN(a.w.dilation, a.w.output); phase++) {
            comb along = find_comb(&a.w, phase);
            r.in = first + along.first_cell * a.in.w;
            make_row(&a, &r, &along);
            r.out += a.out.w, r.residual += a.residual.w;
        }
    }
}
