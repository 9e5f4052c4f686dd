/* A depthwise weight gradient for CPUs, where x and gy have at least LANES adjacent channels. A
 * work-item adds the terms of a run of rows to a packed part of its own, which conv_pack adds up.
 *
 * Macros: DTYPE, LANES, ON_CPU, SIZE_W, SPACING_W, STRIDE_W, TWO_D, WIDE_OFFSETS. */
#include "unstaged.h"

/* A row of gy. The addresses are of column 0, and of the first row of taps that meets cells. */
typedef struct {
    global const stored *x, *gy;
    global VALUE *sums;
    offset tap_rows, tap_layers;
} row;

/* Bits say which of the block's outputs and cells are there. A pixel's last vector overlaps the one
 * before, whose lanes are not added twice. */
INLINE void add_pixels(const clp_conv_arguments *a, const row *r, offset first_output,
                       offset first_cell, uint outputs, uint cells) {
    offset x_step = a->in.w * a->w.dilation, gy_step = a->out.w * a->w.dilation;
    offset x_row = a->h.dilation * a->in.h, channels = a->out_channels, tap_step = a->packing.block;
    global const stored *x = r->x + first_cell * x_step, *gy = r->gy + first_output * gy_step;
    ROLLED
    for (offset next = 0; next < channels; next += LANES) {
        offset c = MIN(next, channels - LANES);
        values factors[PIXELS];
        fetch_vectors(gy + PIXELS * gy_step + next * PIXELS, PIXELS);
        UNROLL
        for (int m = 0; m < PIXELS; m++)
            factors[m] = outputs >> m & 1 ? widen(GET(STORED, gy + m * gy_step + c)) : VALUES(0);
        ROLLED
        for (offset t = 0; t < (DEEP ? r->tap_layers : 1); t++) {
            global const stored *layer = x + t * a->d.dilation * a->in.d;
            global VALUE *totals = r->sums + t * a->h.size * SIZE_W * tap_step + c;
            UNROLL
            for (int u = 0; u < STRIDE_W; u++) /* the next row's new input, if strides are alike */
                fetch_vectors(layer + (r->tap_rows + u) * x_row + next * ADVANCE, ADVANCE);
            ROLLED
            for (offset u = 0; u < r->tap_rows; u++) {
                global const stored *p = layer + u * x_row + c;
                values sums[SIZE_W] = {0};
                UNROLL
                for (int j = 0; j < CELLS; j++, p += x_step) {
                    if (!(cells >> j & 1))
                        continue;
                    values cell = widen(GET(STORED, p));
                    UNROLL
                    for (int m = 0; m < PIXELS; m++) {
                        int v = j - m * STRIDE_W;
                        if (v >= 0 && v < SIZE_W && outputs >> m & 1)
                            sums[v] += cell * factors[m];
                    }
                }
                UNROLL
                for (int v = 0; v < SIZE_W; v++, totals += tap_step) {
                    values added = LANE_NUMBERS < INTS(next - c) ? VALUES(0) : sums[v];
                    PUT(VALUE, totals, GET(VALUE, totals) + added);
                }
            }
        }
    }
}

ROUTINE void add_row(const clp_conv_arguments *a, const row *r, const comb *along) {
    const uint all_outputs = (1u << PIXELS) - 1, all_cells = (1u << CELLS) - 1;
    for (offset w = 0; w < along->outputs; w += PIXELS) {
        offset cell = w * STRIDE_W - along->pad;
        uint outputs = inside(w, PIXELS, along->outputs),
             cells = inside(cell, CELLS, along->inputs);
        if (outputs == all_outputs && cells == all_cells)
            add_pixels(a, r, w, cell, all_outputs, all_cells);
        else
            add_pixels(a, r, w, cell, outputs, cells);
    }
}

CONV_KERNEL(conv_weight_channels) {
    offset rows = a.batch * a.d.output * a.h.output;
    global VALUE *part = workspace + a.packing.start + ITEM * a.packing.elements;
    clear(part, a.packing.elements);
    offset end = share_start(rows, ITEMS, ITEM + 1);
    for (offset i = share_start(rows, ITEMS, ITEM); i < end; i++) {
        offset n = i, h = take(&n, a.h.output), d = DEEP ? take(&n, a.d.output) : 0;
        offset t = 0, u, layer = 0, cell = 0;
        row r;
        r.tap_layers = DEEP ? find_taps(&a.d, d, &t, &layer) : 1;
        r.tap_rows = find_taps(&a.h, h, &u, &cell);
        r.sums = part + (t * a.h.size + u) * SIZE_W * a.packing.block;
        for (offset phase = 0; phase < MIN(a.w.dilation, a.w.output); phase++) {
            comb along = find_comb(&a.w, phase);
            r.x = (global const stored *)in + locate(&a.in, n, 0, layer, cell, along.first_cell);
            r.gy = (global const stored *)out + locate(&a.out, n, 0, d, h, phase);
            add_row(&a, &r, &along);
        }
    }
}
