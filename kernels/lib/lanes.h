/* Reads and writes of LANES adjacent elements, of any type.
 *
 * LANES is 1 or 16. If a vector may hang over the end of a row, the host defines RAGGED as 1. */
#ifndef CLP_KERNELS_LANES_H
#define CLP_KERNELS_LANES_H

#include "types.h"

#if CLANG_VECTORS
#define UNALIGNED(vector)                                                                          \
    struct __attribute__((packed, may_alias)) {                                                    \
        vector v;                                                                                  \
    }
#define READ_ANYWHERE(type, count, p) (((global const UNALIGNED(JOIN(type, count)) *)(p))->v)
#define WRITE_ANYWHERE(type, count, p, value)                                                      \
    (((global UNALIGNED(JOIN(type, count)) *)(p))->v = (value))
#else
#define READ_ANYWHERE(type, count, p) JOIN(vload, count)(0, p)
#define WRITE_ANYWHERE(type, count, p, value) JOIN(vstore, count)(value, 0, p)
#endif

#if LANES == 1
#define READ(type, p) (*(p))
#define WRITE(type, p, value) (*(p) = (value))
#else
#define READ(type, p) READ_ANYWHERE(type, LANES, p)
#define WRITE(type, p, value) WRITE_ANYWHERE(type, LANES, p, value)
#endif

/* Which lanes of a read matter. The others may hold anything. */
typedef struct {
    enum {
        ALL_LANES,
        WANTED_LANES,
        PICKED_LANES, /* each lane takes the element that is `wanted` further on */
        ONE_FOR_ALL
    } kind;
    ints wanted;
} coverage;

INLINE coverage all_lanes(void) {
    coverage c = {ALL_LANES, INTS(0)};
    return c;
}

INLINE coverage some_lanes(ints wanted) {
    coverage c = {WANTED_LANES, wanted};
    return c;
}

INLINE coverage picked_lanes(ints distances) {
    coverage c = {PICKED_LANES, distances};
    return c;
}

INLINE coverage one_element(void) {
    coverage c = {ONE_FOR_ALL, INTS(0)};
    return c;
}

/* The first `count` lanes, or all. */
INLINE coverage first_lanes(offset count) {
    return RAGGED ? some_lanes(LANE_NUMBERS < INTS(count)) : all_lanes();
}

#if AVX512

/* AVX-512 has an instruction for each width of element, and touches no other lane. */
#define LANE_BITS(wanted) __builtin_ia32_cvtd2mask512(PLAIN(int, 16, CONVERT(int, wanted)))
#define MASKED_READ(suffix, type, count, p, rest, bits)                                            \
    __builtin_ia32_loaddqu##suffix##_mask((const void *)(size_t)(p), PLAIN(type, count, rest), bits)
#define MASKED_WRITE(suffix, type, count, p, v, bits)                                              \
    __builtin_ia32_storedqu##suffix##_mask((void *)(size_t)(p), PLAIN(type, count, v), bits)

#define READ_WANTED_1(type, p, rest, bits)                                                         \
    RETYPED(LANES_OF(type), MASKED_READ(qi128, char, 16, p, rest, bits))
#define READ_WANTED_2(type, p, rest, bits)                                                         \
    RETYPED(LANES_OF(type), MASKED_READ(hi256, short, 16, p, rest, bits))
#define READ_WANTED_4(type, p, rest, bits)                                                         \
    RETYPED(LANES_OF(type), MASKED_READ(si512, int, 16, p, rest, bits))
#define READ_HALF_8(type, p, rest, bits)                                                           \
    RETYPED(JOIN(type, 8), MASKED_READ(di512, long, 8, p, rest, bits))
#define READ_WANTED_8(type, p, rest, bits)                                                         \
    (LANES_OF(type))(READ_HALF_8(type, p, (rest).lo, bits),                                        \
                     READ_HALF_8(type, p + 8, (rest).hi, bits >> 8))
#define WRITE_WANTED_1(p, v, bits) MASKED_WRITE(qi128, char, 16, p, v, bits)
#define WRITE_WANTED_2(p, v, bits) MASKED_WRITE(hi256, short, 16, p, v, bits)
#define WRITE_WANTED_4(p, v, bits) MASKED_WRITE(si512, int, 16, p, v, bits)
#define WRITE_WANTED_8(p, v, bits)                                                                 \
    MASKED_WRITE(di512, long, 8, p, v.lo, bits),                                                   \
        MASKED_WRITE(di512, long, 8, p + 8, v.hi, bits >> 8)

#define READ_SOME(type, bytes)                                                                     \
    return JOIN(READ_WANTED_, bytes)(type, data + at, (LANES_OF(type))0, LANE_BITS(lanes.wanted));
#if RAGGED
#define WRITE_SOME(type, bytes)                                                                    \
    JOIN(WRITE_WANTED_, bytes)(p, v, LANE_BITS(first_lanes(count).wanted));
#endif

#elif LANES > 1

/* Reads the neighbours too, where they are in the tensor's span. */
#define READ_SOME(type, bytes)                                                                     \
    if (!RARELY(at < first || at + LANES > end))                                                   \
        return READ(type, data + at);                                                              \
    union {                                                                                        \
        LANES_OF(type) all;                                                                        \
        type lane[LANES];                                                                          \
    } v;                                                                                           \
    ROLLED                                                                                         \
    for (int i = 0; i < LANES; i++)                                                                \
        v.lane[i] = at + i >= first && at + i < end ? data[at + i] : 0;                            \
    return v.all;

#if RAGGED
#define WRITE_SOME(type, bytes)                                                                    \
    JOIN(type, 8) eight = count & 8 ? v.hi : v.lo;                                                 \
    JOIN(type, 4) four = count & 4 ? eight.hi : eight.lo;                                          \
    JOIN(type, 2) two = count & 2 ? four.hi : four.lo;                                             \
    if (count & 8)                                                                                 \
        WRITE_ANYWHERE(type, 8, p, v.lo);                                                          \
    if (count & 4)                                                                                 \
        WRITE_ANYWHERE(type, 4, p + (count & 8), eight.lo);                                        \
    if (count & 2)                                                                                 \
        WRITE_ANYWHERE(type, 2, p + (count & 12), four.lo);                                        \
    if (count & 1)                                                                                 \
        p[count - 1] = two.x;
#endif

#else
#define READ_SOME(type, bytes) return data[at];
#endif

#ifndef WRITE_SOME
#define WRITE_SOME(type, bytes)
#endif

/* Whether the condition holds in each of the first `count` lanes. */
INLINE bool all_of(ints condition, offset count) {
#if LANES == 1
    return condition;
#elif AVX512
    return !LANE_BITS(RAGGED ? first_lanes(count).wanted & !condition : !condition);
#else
    return all(RAGGED ? condition | !first_lanes(count).wanted : condition);
#endif
}

#if CLANG_VECTORS && LANES == 16
#define WRITE_STREAMED(type, p, v) __builtin_nontemporal_store(v, (global LANES_OF(type) *)(p))
#else
#define WRITE_STREAMED(type, p, v) WRITE(type, p, v)
#endif

/* read_NAME reads nothing outside [first, end); write_NAME stores the first `count` lanes, or all.
 * stream_NAME does so past the cache, if asked to and they are whole lines of it. */
#define DEFINE_ACCESS(name, type, bytes)                                                           \
    INLINE LANES_OF(type) read_##name(global const type *data, offset at, offset first,            \
                                      offset end, coverage lanes) {                                \
        if (lanes.kind == ONE_FOR_ALL)                                                             \
            return (LANES_OF(type))data[at];                                                       \
        if (lanes.kind == PICKED_LANES) {                                                          \
            int_lanes distance = {lanes.wanted};                                                   \
            union {                                                                                \
                LANES_OF(type) all;                                                                \
                type lane[LANES];                                                                  \
            } picked;                                                                              \
            UNROLL                                                                                 \
            for (int i = 0; i < LANES; i++)                                                        \
                picked.lane[i] = data[at + distance.lane[i]];                                      \
            return picked.all;                                                                     \
        }                                                                                          \
        if (lanes.kind != WANTED_LANES)                                                            \
            return READ(type, data + at);                                                          \
        READ_SOME(type, bytes)                                                                     \
    }                                                                                              \
    INLINE void write_##name(global type *p, LANES_OF(type) v, offset count) {                     \
        if (!RAGGED || !RARELY(count < LANES)) {                                                   \
            WRITE(type, p, v);                                                                     \
            return;                                                                                \
        }                                                                                          \
        WRITE_SOME(type, bytes)                                                                    \
    }                                                                                              \
    INLINE void stream_##name(global type *p, LANES_OF(type) v, offset count, bool streams) {      \
        if (bytes >= 4 && streams && count >= LANES && !((size_t)p % sizeof v))                    \
            WRITE_STREAMED(type, p, v);                                                            \
        else                                                                                       \
            write_##name(p, v, count);                                                             \
    }

#endif
