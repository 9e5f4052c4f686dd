/* The pooled side of backward passes, read a line of packets at a time. */
#ifndef CLP_KERNELS_GPU_SOURCES_H
#define CLP_KERNELS_GPU_SOURCES_H

#include "../backward.h"
#include "means.h"
#include "packets.h"

typedef struct {
    packet in, indices, y, ggy;
} source_packets;

/* The IN_VECTOR windows at `p`. If p.w is not under `width`, they are ones that give nothing. */
INLINE void read_sources(const call *k, source_packets *s, place p, offset width) {
    set_packet(&s->in, read_in_line(&k->in, STORED_BYTES, p, 0, IN_VECTOR, width, 0));
    if (BACKWARD_BY_INDEX)
        set_packet(&s->indices, read_in_line(&k->indices, INDEX_BYTES, p, 0, IN_VECTOR, width,
                                             ULONG_MAX >> (64 - 8 * INDEX_BYTES)));
    if (BACKWARD_BY_VALUE)
        set_packet(&s->y, read_in_line(&k->y, STORED_BYTES, p, 0, IN_VECTOR, width, 0));
    if (REDUCTION == BACKWARD_LP_CURVATURE)
        set_packet(&s->ggy, read_in_line(&k->ggy, VALUE_BYTES, p, 0, IN_VECTOR, width, 0));
}

INLINE void set_source(source *to, source from) {
    to->share = from.share, to->y = from.y, to->ggy = from.ggy, to->code = from.code;
}

/* One of the windows that were read at `first`. */
INLINE source source_in(const call *k, const source_packets *read, place first, int element) {
    KNOW_DEFINITIONS(k);
    place p = element_of(first, element);
    VALUE gradient = value_in(&read->in, element);
    source s = {REDUCTION == BACKWARD_SUM ? mean_at(k, p, gradient)
                                          : share_of(k, gradient, counted_at(k, p)),
                BACKWARD_BY_VALUE ? comparable(k, value_in(&read->y, element)) : 0, 0, 0};
    if (REDUCTION == BACKWARD_LP_CURVATURE)
        s.ggy = FROM_BITS(VALUE, VALUE_BYTES, bits_in(&read->ggy, element, VALUE_BYTES));
    if (BACKWARD_BY_INDEX)
        s.code = codes_of(k, index_in(k, &read->indices, element),
                          encode(&k->coding.steps, corner_of(k, p)));
    return s;
}

#endif
