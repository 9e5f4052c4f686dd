/* A packet is what one aligned access moves: a vector of adjacent columns, or of channels. It stays
 * in 32-bit words until it is used, so that compilers neither split the access nor wait for it.
 * Expects IN_VECTOR and OUT_VECTOR: a packet's elements on the side that is read, and written. */
#ifndef CLP_KERNELS_GPU_PACKETS_H
#define CLP_KERNELS_GPU_PACKETS_H

#include "../common/call.h"

#define CHANNELS (ALONG_C ? IN_VECTOR : 1)
#define IN_COLUMNS (ALONG_C ? 1 : IN_VECTOR)
#define OUT_COLUMNS (ALONG_C ? 1 : OUT_VECTOR)
#define INDEX_BYTES index_bytes(INDEX_TYPE)
#define WIDEST_BYTES                                                                               \
    (INDEX_TYPE == TYPE_INT64                                  ? 8                                 \
     : INDEX_TYPE == TYPE_INT32 || FOLD == SPREAD_LP_CURVATURE ? MAX(STORED_BYTES, 4)              \
                                                               : MAX(STORED_BYTES, 2))
#define PACKET_WORDS MAX(MAX(IN_VECTOR, OUT_VECTOR) * WIDEST_BYTES / 4, 4)

#define FLOOR_DIV(a, b) ((a) >= 0 ? (a) / (b) : -(((b)-1 - (a)) / (b)))
#define CEIL_DIV(a, b) (-FLOOR_DIV(-(a), b))

#define BITS_1 uchar
#define BITS_2 ushort
#define BITS_4 uint
#define BITS_8 ulong
#define TO_BITS(bytes, v) JOIN(as_, JOIN(BITS_, bytes))(v)
#define FROM_BITS(type, bytes, bits) JOIN(as_, type)((JOIN(BITS_, bytes))(bits))

/* Compilers optimise a function before they know its caller, and will not unroll a loop that looks
 * large. Small functions that many loops call start with this, which shows them what is compiled
 * in. */
#define KNOW_DEFINITIONS(k)                                                                        \
    call known = *k;                                                                               \
    apply_definitions(&known);                                                                     \
    k = &known

typedef struct {
    uint word[PACKET_WORDS];
} packet;

INLINE packet filled_packet(ulong bits, int element_bytes) {
    uint repeated = (uint)bits * (element_bytes == 1   ? 0x1010101
                                  : element_bytes == 2 ? 0x10001
                                                       : 1);
    packet p;
    UNROLL
    for (int i = 0; i < PACKET_WORDS; i++)
        p.word[i] = element_bytes == 8 && i % 2 ? bits >> 32 : repeated;
    return p;
}

INLINE void read_packet(packet *p, global const uchar *from, int bytes) {
    if (bytes <= 4) {
        p->word[0] = bytes == 1   ? *from
                     : bytes == 2 ? *(global const ushort *)from
                                  : *(global const uint *)from;
    } else if (bytes == 8) {
        uint2 words = *(global const uint2 *)from;
        p->word[0] = words.x, p->word[1] = words.y;
    }
    UNROLL
    for (int i = 0; i < PACKET_WORDS; i += 4)
        if (4 * i + 16 <= bytes) {
            uint4 words = *(global const uint4 *)(from + 4 * i);
            p->word[i] = words.x, p->word[i + 1] = words.y;
            p->word[i + 2] = words.z, p->word[i + 3] = words.w;
        }
}

/* The conversions do nothing, but without them Oclgrind would store an unset vector first. */
INLINE void write_packet(const packet *p, global uchar *to, int bytes) {
    if (bytes == 1)
        *to = p->word[0];
    else if (bytes == 2)
        *(global ushort *)to = p->word[0];
    else if (bytes == 4)
        *(global uint *)to = p->word[0];
    else if (bytes == 8)
        *(global uint2 *)to = convert_uint2((uint2)(p->word[0], p->word[1]));
    UNROLL
    for (int i = 0; i < PACKET_WORDS; i += 4)
        if (4 * i + 16 <= bytes)
            *(global uint4 *)(to + 4 * i) =
                convert_uint4((uint4)(p->word[i], p->word[i + 1], p->word[i + 2], p->word[i + 3]));
}

INLINE ulong bits_in(const packet *p, int element, int bytes) {
    if (bytes == 8)
        return (ulong)p->word[2 * element + 1] << 32 | p->word[2 * element];
    return p->word[element * bytes / 4] >> element * bytes % 4 * 8 & UINT_MAX >> (32 - 8 * bytes);
}

/* Into a packet of zeros. */
INLINE void put_bits(packet *p, int element, int bytes, ulong bits) {
    if (bytes == 8)
        p->word[2 * element] = bits, p->word[2 * element + 1] = bits >> 32;
    else
        p->word[element * bytes / 4] |= ((uint)bits & UINT_MAX >> (32 - 8 * bytes))
                                        << element * bytes % 4 * 8;
}

INLINE VALUE value_in(const packet *p, int element) {
    return widen(FROM_BITS(STORED, STORED_BYTES, bits_in(p, element, STORED_BYTES)));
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
    p.c += ALONG_C ? element : 0;
    p.w += ALONG_C ? 0 : element;
    return p;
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
INLINE void write_results(const call *k, global uchar *to, VALUE *results, int count) {
    packet p = filled_packet(0, 4);
    if (RARELY(k->accumulate)) {
        packet old = p;
        read_packet(&old, to, count * STORED_BYTES);
        UNROLL
        for (int e = 0; e < OUT_VECTOR; e++)
            if (e < count)
                results[e] += value_in(&old, e);
    }
    UNROLL
    for (int e = 0; e < OUT_VECTOR; e++)
        if (e < count)
            put_bits(&p, e, STORED_BYTES, bits_of(results[e]));
    write_packet(&p, to, count * STORED_BYTES);
}

INLINE void store_vector(const call *k, place p, VALUE *results) {
    if (!k->unrounded) {
        write_results(k, address_of(&k->out, p, STORED_BYTES), results, OUT_VECTOR);
        return;
    }
    UNROLL
    for (int e = 0; e < OUT_VECTOR; e++)
        ((global VALUE *)address_of(&k->out, p, VALUE_BYTES))[e] = results[e];
}

#endif
