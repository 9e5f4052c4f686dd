/* A work-item sums one element of the result, for any direction, window, types and strides.
 *
 * Macros: DTYPE, LANES, ON_CPU, WIDE_OFFSETS. */
#include "elements.h"

INLINE void gather(global const void *in, global void *out, global const void *weights,
                   global const void *bias, const clp_conv_arguments *a, offset number) {
    clp_conv_box plane = {0, 0, 0, a->batch, a->h.output, a->w.output};
    cell to = cell_in_box(number, a->groups * a->out_channels, &plane, a->channels_inner);
    if (to.n >= a->batch)
        return;
    offset group = to.c, o = take(&group, a->out_channels);
    VALUE sum = 0;
    for (offset u = 0; u < a->h.size; u++) {
        offset h = tapped(&a->h, to.h, u);
        for (offset v = 0; h >= 0 && v < a->w.size; v++) {
            offset w = tapped(&a->w, to.w, v);
            for (offset c = 0; w >= 0 && c < a->in_channels; c++)
                sum += load_cell(in, &a->in, to.n, group * a->in_channels + c, h, w) *
                       load_element(weights, a->weights.type,
                                    locate_weight(&a->weights, group, o, c, u, v));
        }
    }
    store_element(out, a->out.type, locate(&a->out, to.n, to.c, to.h, to.w),
                  sum + load_bias(bias, a, to.c), a->accumulate);
}

/* Summing by row and by image keeps a long sum's error small. */
INLINE void correlate(global const void *in, global const void *out, global void *weights,
                      const clp_conv_arguments *a, offset number) {
    offset v = take(&number, a->w.size), u = take(&number, a->h.size);
    offset c = take(&number, a->in_channels), o = take(&number, a->out_channels), group = number;
    if (group >= a->groups)
        return;
    VALUE sum = 0;
    for (offset n = 0; n < a->batch; n++) {
        VALUE image = 0;
        for (offset i = 0; i < a->h.output; i++) {
            offset h = tapped(&a->h, i, u);
            VALUE row = 0;
            for (offset j = 0; h >= 0 && j < a->w.output; j++) {
                offset w = tapped(&a->w, j, v);
                if (w >= 0)
                    row += load_cell(out, &a->out, n, group * a->out_channels + o, i, j) *
                           (a->in.end ? load_cell(in, &a->in, n, group * a->in_channels + c, h, w)
                                      : 1);
            }
            image += row;
        }
        sum += image;
    }
    store_element(weights, a->weights.type, locate_weight(&a->weights, group, o, c, u, v), sum,
                  a->accumulate);
}

kernel void conv_general(CONV_PARAMETERS) {
    if (a.writes_weights)
        correlate(in, out, weights, &a, get_global_id(0));
    else
        gather(in, out, weights, bias, &a, get_global_id(0));
}
