/* Depthwise convolution, either way, for GPUs. A work-item makes a strip of STRIP rows of one
 * column and channel, with its weights in registers, and loads each input cell once. Expects the
 * window's size, stride, dilation and spacing: SIZE_H, SIZE_W and so on. */
#include "conv/elements.h"

kernel void conv_strips(CONV_PARAMETERS) {
    offset channels = a.groups * a.out_channels, height = a.h.output;
    clp_conv_box strips = {0, 0, 0, a.batch, (height + STRIP - 1) / STRIP, a.w.output};
    cell to = cell_in_box(get_global_id(0), channels, &strips, a.channels_inner);
    if (to.n >= a.batch)
        return;
    offset group = to.c, o = take(&group, a.out_channels), top = to.h * STRIP;

    VALUE sums[STRIP] = {0};
    UNROLL
    for (int v = 0; v < SIZE_W; v++) {
        offset w =
            cell_at(to.w * STRIDE_W - (offset)a.w.pad + v * DILATION_W, SPACING_W, a.w.input);
        VALUE taps[SIZE_H];
        UNROLL
        for (int u = 0; u < SIZE_H; u++)
            taps[u] =
                load_element(weights, a.weights.type, locate_weight(&a.weights, group, o, 0, u, v));
        UNROLL
        for (int r = 0; r <= (STRIP - 1) * STRIDE_H + (SIZE_H - 1) * DILATION_H; r++) {
            offset h = cell_at(top * STRIDE_H - (offset)a.h.pad + r, SPACING_H, a.h.input);
            bool present = h >= 0 && w >= 0;
            VALUE x = present ? load_cell(in, &a.in, to.n, group, h, w) : 0;
            UNROLL
            for (int s = 0; s < STRIP; s++) {
                int reach = r - s * STRIDE_H;
                if (reach >= 0 && reach % DILATION_H == 0 && reach / DILATION_H < SIZE_H)
                    sums[s] = present ? sums[s] + x * taps[reach / DILATION_H] : sums[s];
            }
        }
    }
    VALUE shift = load_bias(bias, &a, to.c);
    UNROLL
    for (int s = 0; s < STRIP; s++)
        if (top + s < height)
            store_element(out, CELL_TYPE, locate(&a.out, to.n, to.c, top + s, to.w),
                          sums[s] + shift, a.accumulate);
}
