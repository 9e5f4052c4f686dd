/* A call's tensors in packets, which are vectors of adjacent columns or of channels. Expects
 * IN_VECTOR and OUT_VECTOR: a packet's elements on the side that is read, and written. */
#ifndef CLP_KERNELS_GPU_PACKETS_H
#define CLP_KERNELS_GPU_PACKETS_H

#include "../call.h"

#define CHANNELS (ALONG_C ? IN_VECTOR : 1)
#define IN_COLUMNS (ALONG_C ? 1 : IN_VECTOR)
#define OUT_COLUMNS (ALONG_C ? 1 : OUT_VECTOR)
#define INDEX_BYTES index_bytes(INDEX_TYPE)
#define WIDEST_BYTES                                                                               \
    (INDEX_TYPE == TYPE_INT64                                         ? 8                          \
     : INDEX_TYPE == TYPE_INT32 || REDUCTION == BACKWARD_LP_CURVATURE ? MAX(STORED_BYTES, 4)       \
                                                                      : MAX(STORED_BYTES, 2))
#define PACKET_WORDS MAX(MAX(IN_VECTOR, OUT_VECTOR) * WIDEST_BYTES / 4, 4)
#include "../../lib/packet.h"

#define FLOOR_DIV(a, b) ((a) >= 0 ? (a) / (b) : -(((b)-1 - (a)) / (b)))
#define CEIL_DIV(a, b) (-FLOOR_DIV(-(a), b))

/* Compilers optimise a function before they know its caller, and will not unroll a loop that looks
 * large. Small functions that many loops call start with this, which shows them what is compiled
 * in. NIR inlines first. */
#if THROUGH_NIR
#define KNOW_DEFINITIONS(k)
#else
#define KNOW_DEFINITIONS(k)                                                                        \
    call known = *k;                                                                               \
    apply_definitions(&known);                                                                     \
    k = &known
#endif

INLINE VALUE value_in(const packet *p, int element) {
    return widen(stored_in(p, element));
}

INLINE long index_in(const call *k, const packet *p, int element) {
    ulong bits = bits_in(p, element, INDEX_BYTES);
    return INDEX_TYPE == TYPE_INT32 ? (int)bits : (long)bits;
}

INLINE ulong bits_of(VALUE v) {
    return TO_BITS(STORED_BYTES, narrow(v));
}

INLINE global uchar *address_of(const tensor *t, place p, int element_bytes) {
    return (global uchar *)t->data + (long)locate(t, p) * element_bytes;
}

INLINE VALUE value_at(const tensor *t, place p) {
    return widen(t->data[locate(t, p)]);
}

INLINE long index_at(const call *k, place p) {
    int bytes = INDEX_BYTES;
    packet index = filled_packet(0, 4);
    read_packet(&index, address_of(&k->indices, p, bytes), bytes);
    return index_in(k, &index, 0);
}

/* Where an element of the packet at `p` lies. */
INLINE place element_of(place p, int element) {
    return (place){p.n, p.c + (ALONG_C ? element : 0), p.d, p.h, p.w + (ALONG_C ? 0 : element)};
}

/* A line is packets of `vector` elements from `p` on along a row. Those that are not among the
 * row's first `width` columns are not read, and hold `fill`. */
INLINE packet read_in_line(const tensor *t, int element_bytes, place p, int number, int vector,
                           offset width, ulong fill) {
    int column = ALONG_C ? number : number * vector;
    packet read = filled_packet(fill, element_bytes);
    if ((JOIN(u, OFFSET))(p.w + column) < (JOIN(u, OFFSET))width)
        read_packet(&read,
                    address_of(t, p, element_bytes) + (long)(column * t->strides.w) * element_bytes,
                    vector * element_bytes);
    return read;
}

/* A column and channel of a line of IN_VECTORs. */
#define IN_LINE(line, column, channel)                                                             \
    &(line)[(column) / IN_COLUMNS], (column) % IN_COLUMNS + (channel)

/* Stores `count` results at `to`, which is aligned for them, or adds them to what is there. */
INLINE void write_results(const call *k, global void *to, VALUE *results, int count) {
    packet p = filled_packet(0, 4);
    if (RARELY(k->accumulate)) {
        packet old = filled_packet(0, 4);
        read_packet(&old, to, count * STORED_BYTES);
        UNROLLED (e, OUT_VECTOR)
            if (e < count)
                results[e] += value_in(&old, e);
    }
    UNROLLED (e, OUT_VECTOR)
        if (e < count)
            put_stored(&p, e, narrow(results[e]));
    write_packet(&p, to, count * STORED_BYTES);
}

INLINE void store_vector(const call *k, place p, VALUE *results) {
    if (!k->unrounded) {
        write_results(k, address_of(&k->out, p, STORED_BYTES), results, OUT_VECTOR);
        return;
    }
    UNROLLED (e, OUT_VECTOR)
        ((global VALUE *)address_of(&k->out, p, VALUE_BYTES))[e] = results[e];
}

#endif
