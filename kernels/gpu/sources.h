/* The pooled side of spreads, read a line of packets at a time. */
#ifndef CLP_KERNELS_GPU_SOURCES_H
#define CLP_KERNELS_GPU_SOURCES_H

#include "../common/spread.h"
#include "means.h"
#include "packets.h"

typedef struct {
    packet in, indices, y, ggy;
} source_packets;

/* The IN_VECTOR windows at `p`. If p.w is not under `width`, they are ones that give nothing. */
INLINE source_packets read_sources(const call *k, place p, offset width) {
    packet zeros = filled_packet(0, 4);
    source_packets s = {zeros, zeros, zeros, zeros};
    s.in = read_in_line(&k->in, STORED_BYTES, p, 0, IN_VECTOR, width, 0);
    if (SPREADS_BY_INDEX)
        s.indices = read_in_line(&k->indices, INDEX_BYTES, p, 0, IN_VECTOR, width,
                                 ULONG_MAX >> (64 - 8 * INDEX_BYTES));
    if (SPREADS_BY_VALUE)
        s.y = read_in_line(&k->y, STORED_BYTES, p, 0, IN_VECTOR, width, 0);
    if (FOLD == SPREAD_LP_CURVATURE)
        s.ggy = read_in_line(&k->ggy, VALUE_BYTES, p, 0, IN_VECTOR, width, 0);
    return s;
}

/* One of the windows that were read at `p`. */
INLINE source source_in(const call *k, const source_packets *read, place p, int element) {
    KNOW_DEFINITIONS(k);
    p = element_of(p, element);
    VALUE gradient = value_in(&read->in, element);
    source s = {FOLD == SPREAD_SUM ? mean_at(k, p, gradient)
                                   : share_of(k, gradient, counted_at(k, p)),
                comparable(k, value_in(&read->y, element)), 0, 0};
    if (FOLD == SPREAD_LP_CURVATURE)
        s.ggy = FROM_BITS(VALUE, VALUE_BYTES, bits_in(&read->ggy, element, VALUE_BYTES));
    if (SPREADS_BY_INDEX)
        s.code = codes_of(k, index_in(k, &read->indices, element),
                          encode(&k->coding.steps, corner_of(k, p)));
    return s;
}

#endif
