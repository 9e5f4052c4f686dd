/* Packs the weights into the workspace, or adds up the packed parts of a weight gradient, in order,
 * and stores them. A work-item takes one block of outputs at one tap and input channel.
 *
 * Macros: DTYPE, LANES, ON_CPU, WIDE_OFFSETS. */
#include "elements.h"

/* Of the lane that has this channel. */
INLINE offset mixed_weight(const clp_conv_arguments *a, offset channel, offset row, offset tap) {
    offset width = a->packing.mixed, c = channel & (width - 1);
    return tap + (channel >> popcount(width - 1)) * a->weights.group + (c ^ row) * a->weights.n +
           c * a->weights.c;
}

#define WEIGHT(o) (p->mixed ? mixed_weight(&a, first + (o), c, tap) : at + (o)*a.weights.n)

kernel void conv_pack(CONV_PARAMETERS) {
    const clp_conv_packing *p = &a.packing;
    offset number = get_global_id(0);
    global VALUE *packed = workspace + p->start + number * p->block;
    offset c = take(&number, p->chunk), v = take(&number, a.w.size), u = take(&number, a.h.size);
    offset t = take(&number, a.d.size);
    c += take(&number, p->chunks) * p->chunk;
    offset first = take(&number, p->blocks) * p->block, group = number;
    if (group >= a.groups)
        return;
    offset count = c < a.in_channels ? MIN(p->block, a.out_channels - first) : 0;
    offset at = locate_weight(&a.weights, group, first, c, t, u, v);
    offset tap = locate_weight(&a.weights, 0, 0, 0, t, u, v);
    if (a.writes_weights) {
#if ON_CPU
        for (offset part = 1; part < p->parts; part++)
            for (offset o = 0; o < count; o++)
                packed[o] += packed[part * p->elements + o];
#else
        /* In a register, so that a GPU need not wait for one part before it asks for the next. */
        for (offset o = 0; o < count; o++) {
            VALUE sum = packed[o];
            for (offset part = 1; part < p->parts; part++)
                sum += packed[part * p->elements + o];
            packed[o] = sum;
        }
#endif
        for (offset o = 0; o < count; o++)
            store_element(weights, a.weights.type, WEIGHT(o), packed[o], a.accumulate);
    } else {
        for (offset i = 0; i < p->block; i++) {
            offset o = p->interleaved ? held_at(i, p->interleaved) : i;
            packed[i] = o < count ? load_element(weights, a.weights.type, WEIGHT(o)) : 0;
        }
    }
}
