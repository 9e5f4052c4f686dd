/* Depthwise convolution, either way, for GPUs. A work-item makes a strip of one column and channel,
 * with its weights in registers, and loads each input cell once. Expects WEIGHT_TYPE. */
#include "conv/strip.h"

kernel void conv_strips(CONV_PARAMETERS) {
    offset channels = a.groups * a.out_channels, height = a.h.output;
    clp_conv_box strips = {0, 0, 0, a.batch, (height + STRIP - 1) / STRIP, a.w.output};
    cell to = cell_in_box(get_global_id(0), channels, &strips, a.channels_inner);
    if (to.n >= a.batch)
        return;
    to.h *= STRIP;
    cell from = to;
    offset o = a.out_channels == 1 ? 0 : take(&from.c, a.out_channels);

    VALUE sums[STRIP] = {0};
    UNROLL
    for (int v = 0; v < SIZE_W; v++) {
        VALUE cells[STRIP_CELLS];
        load_column(cells, in, &a, from, v);
        UNROLL
        for (int u = 0; u < SIZE_H; u++) {
            VALUE tap =
                load_element(weights, WEIGHT_TYPE, locate_weight(&a.weights, from.c, o, 0, u, v));
            UNROLL
            for (int s = 0; s < STRIP; s++)
                sums[s] += cells[s * STRIDE_H + u * DILATION_H] * tap;
        }
    }
    VALUE shift = load_bias(bias, &a, to.c);
    UNROLL
    for (int s = 0; s < STRIP; s++)
        if (to.h + s < height)
            store_element(out, CELL_TYPE, locate(&a.out, to.n, to.c, to.h + s, to.w),
                          sums[s] + shift, a.accumulate);
}
