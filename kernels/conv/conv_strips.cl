/* Depthwise convolution, either way, for GPUs. A work-item makes a strip of one column and channel,
 * with its weights in registers, and loads each input cell once. Expects WEIGHT_TYPE.
 *
 * Macros: ACTIVATION, CELL_TYPE, DILATION_H, DILATION_W, DTYPE, LANES, ON_CPU, RESIDUAL, SIZE_H,
 * SIZE_W, SPACING_H, SPACING_W, STRIDE_H, STRIDE_W, STRIP, TWO_D, WEIGHT_TYPE, WIDE_OFFSETS. */
#include "strip.h"

kernel void conv_strips(CONV_PARAMETERS) {
    offset channels = a.groups * a.out_channels, height = a.h.output;
    clp_conv_box strips = OUTPUT_BOX(&a, (height + STRIP - 1) / STRIP);
    cell to = cell_in_box(get_global_id(0), channels, &strips, a.channels_inner);
    if (to.n >= a.batch)
        return;
    to.h *= STRIP;
    cell from = {to.n, to.c, to.d, to.h, to.w};
    offset o = a.out_channels == 1 ? 0 : take(&from.c, a.out_channels);

    VALUE sums[STRIP] = {0};
    ROLLED
    for (offset t = 0; t < depth_taps(&a); t++) {
        if ((from.d = tapped_layer(&a, to.d, t)) < 0)
            continue;
        UNROLLED (v, SIZE_W) {
            VALUE cells[STRIP_CELLS];
            load_column(cells, in, &a, from, v);
            UNROLLED (u, SIZE_H) {
                VALUE tap = load_element(weights, WEIGHT_TYPE,
                                         locate_weight(&a.weights, from.c, o, 0, t, u, v));
                UNROLLED (s, STRIP)
                    sums[s] += cells[s * STRIDE_H + u * DILATION_H] * tap;
            }
        }
    }
    VALUE shift = load_bias(bias, &a, to.c);
    UNROLLED (s, STRIP)
        if (to.h + s < height)
            finish_cell(out, residual, &a, (cell){to.n, to.c, to.d, to.h + s, to.w}, 0,
                        sums[s] + shift);
}
