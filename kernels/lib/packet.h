/* A packet is what one aligned access of a GPU moves. It stays in 32-bit words until it is used, so
 * that compilers neither split the access nor wait for it. Expects PACKET_WORDS, a multiple of 4.
 */
#ifndef CLP_KERNELS_PACKET_H
#define CLP_KERNELS_PACKET_H

#include "types.h"

#define BITS_1 uchar
#define BITS_2 ushort
#define BITS_4 uint
#define BITS_8 ulong
#define TO_BITS(bytes, v) JOIN(as_, JOIN(BITS_, bytes))(v)
#define FROM_BITS(type, bytes, bits) JOIN(as_, type)((JOIN(BITS_, bytes))(bits))

typedef struct {
    uint word[PACKET_WORDS];
} packet;

INLINE packet filled_packet(ulong bits, int element_bytes) {
    uint repeated = (uint)bits * (element_bytes == 1   ? 0x1010101
                                  : element_bytes == 2 ? 0x10001
                                                       : 1);
    packet p;
    UNROLLED (i, PACKET_WORDS)
        p.word[i] = element_bytes == 8 && i % 2 ? bits >> 32 : repeated;
    return p;
}

INLINE void set_packet(packet *to, packet from) {
    UNROLLED (i, PACKET_WORDS)
        to->word[i] = from.word[i];
}

INLINE void read_packet(packet *p, global const void *address, int bytes) {
    global const uchar *from = address;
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
INLINE void write_packet(const packet *p, global void *address, int bytes) {
    global uchar *to = address;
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

INLINE stored stored_in(const packet *p, int element) {
    return FROM_BITS(STORED, STORED_BYTES, bits_in(p, element, STORED_BYTES));
}

INLINE void put_stored(packet *p, int element, stored v) {
    put_bits(p, element, STORED_BYTES, TO_BITS(STORED_BYTES, v));
}

#endif
