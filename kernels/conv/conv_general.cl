/* A work-item sums one element of the result, for any direction, window, types and strides.
 *
 * Macros: ACTIVATION, DTYPE, LANES, ON_CPU, RESIDUAL, WIDE_OFFSETS. */
#include "elements.h"

INLINE VALUE gather(global const void *in, global const void *weights, const clp_conv_arguments *a,
                    cell to) {
    offset group = to.c, o = take(&group, a->out_channels);
    VALUE sum = 0;
    for (offset t = 0; t < a->d.size; t++) {
        offset d = tapped(&a->d, to.d, t);
        for (offset u = 0; d >= 0 && u < a->h.size; u++) {
            offset h = tapped(&a->h, to.h, u);
            for (offset v = 0; h >= 0 && v < a->w.size; v++) {
                offset w = tapped(&a->w, to.w, v);
                for (offset c = 0; w >= 0 && c < a->in_channels; c++)
                    sum += load_cell(in, &a->in, to.n, group * a->in_channels + c, d, h, w) *
                           load_element(weights, a->weights.type,
                                        locate_weight(&a->weights, group, o, c, t, u, v));
            }
        }
    }
    return sum;
}

/* Summing by row and by layer keeps a long sum's error small. */
INLINE void correlate(global const void *in, global const void *out, global void *weights,
                      const clp_conv_arguments *a, offset number) {
    offset v = take(&number, a->w.size), u = take(&number, a->h.size), t = take(&number, a->d.size);
    offset c = take(&number, a->in_channels), o = take(&number, a->out_channels), group = number;
    if (group >= a->groups)
        return;
    VALUE sum = 0;
    for (offset layers = 0; layers < a->batch * a->d.output; layers++) {
        offset n = layers, k = take(&n, a->d.output), d = tapped(&a->d, k, t);
        VALUE layer = 0;
        for (offset i = 0; d >= 0 && i < a->h.output; i++) {
            offset h = tapped(&a->h, i, u);
            VALUE row = 0;
            for (offset j = 0; h >= 0 && j < a->w.output; j++) {
                offset w = tapped(&a->w, j, v);
                if (w >= 0)
                    row +=
                        load_cell(out, &a->out, n, group * a->out_channels + o, k, i, j) *
                        (a->in.end ? load_cell(in, &a->in, n, group * a->in_channels + c, d, h, w)
                                   : 1);
            }
            layer += row;
        }
        sum += layer;
    }
    store_element(weights, a->weights.type, locate_weight(&a->weights, group, o, c, t, u, v), sum,
                  a->accumulate);
}

kernel void conv_general(CONV_PARAMETERS) {
    if (a.writes_weights) {
        correlate(in, out, weights, &a, get_global_id(0));
        return;
    }
    clp_conv_box all = OUTPUT_BOX(&a, a.h.output);
    cell to = cell_in_box(get_global_id(0), a.groups * a.out_channels, &all, a.channels_inner);
    if (to.n < a.batch)
        finish_cell(out, residual, &a, to, 0,
                    gather(in, weights, &a, to) + load_bias(bias, &a, to.c));
}
