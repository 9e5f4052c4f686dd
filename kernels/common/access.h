/* Loads and stores of LANES adjacent elements.
 *
 * On CPUs a vector may hang over the end of a row. Its load then reads the neighbours, if they are
 * in the tensor's span, and its store is cut up. On GPUs the host picks LANES so that vectors are
 * whole and aligned. */
#ifndef CLP_KERNELS_ACCESS_H
#define CLP_KERNELS_ACCESS_H

#include "call.h"

#define RAGGED (LANES == 16)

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
#define READ(type, p, aligned) (*(p))
#define WRITE(type, p, value) (*(p) = (value))
#elif RAGGED || ON_CPU
#define READ(type, p, aligned) READ_ANYWHERE(type, LANES, p)
#define WRITE(type, p, value) WRITE_ANYWHERE(type, LANES, p, value)
#else
#define READ(type, p, aligned)                                                                     \
    ((aligned) ? *(global const LANES_OF(type) *)(p) : READ_ANYWHERE(type, LANES, p))
#define WRITE(type, p, value) (*(global LANES_OF(type) *)(p) = (value))
#endif

#if RAGGED
#define EACH_LANE _Pragma("nounroll")
#define WRITE_SOME(type, p, v, count)                                                              \
    JOIN(type, 8) eight = v.lo;                                                                    \
    if (count & 8) {                                                                               \
        WRITE_ANYWHERE(type, 8, p, eight);                                                         \
        eight = v.hi;                                                                              \
    }                                                                                              \
    JOIN(type, 4) four = eight.lo;                                                                 \
    if (count & 4) {                                                                               \
        WRITE_ANYWHERE(type, 4, p + (count & 8), four);                                            \
        four = eight.hi;                                                                           \
    }                                                                                              \
    JOIN(type, 2) two = four.lo;                                                                   \
    if (count & 2) {                                                                               \
        WRITE_ANYWHERE(type, 2, p + (count & 12), two);                                            \
        two = four.hi;                                                                             \
    }                                                                                              \
    if (count & 1)                                                                                 \
        p[count - 1] = two.x;
#else
#define EACH_LANE UNROLL
#define WRITE_SOME(type, p, v, count)
#endif

/* Which lanes of a load hold the elements wanted. */
typedef enum {
    ALL_ALIGNED,
    ALL_LANES,
    SOME_LANES
} coverage;

/* read_NAME gives 0 in lanes outside [first, end); write_NAME stores the first `count` lanes. */
#define DEFINE_ACCESS(name, type)                                                                  \
    INLINE LANES_OF(type) read_##name(global const type *data, offset at, offset first,            \
                                      offset end, coverage lanes) {                                \
        if (LANES == 1 || lanes != SOME_LANES ||                                                   \
            __builtin_expect(at >= first && at + LANES <= end, 1))                                 \
            return READ(type, data + at, lanes == ALL_ALIGNED);                                    \
        union {                                                                                    \
            LANES_OF(type) all;                                                                    \
            type lane[LANES];                                                                      \
        } v;                                                                                       \
        EACH_LANE                                                                                  \
        for (int i = 0; i < LANES; i++)                                                            \
            v.lane[i] = at + i >= first && at + i < end ? data[at + i] : 0;                        \
        return v.all;                                                                              \
    }                                                                                              \
    INLINE void write_##name(global type *p, LANES_OF(type) v, offset count) {                     \
        if (!RAGGED || count >= LANES) {                                                           \
            WRITE(type, p, v);                                                                     \
            return;                                                                                \
        }                                                                                          \
        WRITE_SOME(type, p, v, count)                                                              \
    }

DEFINE_ACCESS(stored, STORED)
DEFINE_ACCESS(values, VALUE)

/* For a vector that starts at a multiple of LANES and has `count` lanes, or more, in the tensor. */
INLINE coverage covering(offset count) {
    return !RAGGED || count >= LANES ? ALL_ALIGNED : SOME_LANES;
}

INLINE values load(const tensor *t, place p, coverage lanes) {
    return widen(read_stored(t->data, locate(t, p), t->first, t->end, lanes));
}

/* One element, in every lane. */
INLINE values load_one(const tensor *t, place p) {
    return widen((stored_lanes)t->data[locate(t, p)]);
}

/* y as cells are compared with it. A maximum that no cell won equals none. */
INLINE values comparable(const call *k, values y) {
#if FOLD == FOLD_TIED_SUM || FOLD == SPREAD_TIES
    if (k->nan_rule == NAN_SKIP)
        return y == LOWEST ? VALUES(NAN) : y;
#endif
    return y;
}

/* The lanes of the vector at `w` that lie in a row of `width` cells. */
INLINE ints lanes_in_row(offset w, offset width) {
    return (LANE_NUMBERS >= INTS(-w)) & (LANE_NUMBERS < INTS(width - w));
}

/* The vector at `p`, a multiple of LANES along a row of `width` cells, with `fill` outside it. */
INLINE values load_padded(const tensor *t, place p, offset width, VALUE fill) {
    if (p.w >= 0 && p.w + LANES <= width)
        return load(t, p, ALL_ALIGNED);
    if (!RAGGED || p.w < 0 || p.w >= width)
        return VALUES(fill);
    return LANE_NUMBERS < INTS(width - p.w) ? load(t, p, SOME_LANES) : VALUES(fill);
}

/* Adds what the output holds, if asked to. Reads no neighbour: another work-item may own it. */
INLINE stored_lanes result_bits(const call *k, offset at, values v, offset count) {
    if (k->accumulate)
        v += widen(read_stored(k->out.data, at, at, at + count, covering(count)));
    return narrow(v);
}

INLINE void store_result(const call *k, place p, values v, offset count) {
    offset at = locate(&k->out, p);
    if (k->unrounded)
        write_values((global VALUE *)k->out.data + at, v, count);
    else
        write_stored(k->out.data + at, result_bits(k, at, v, count), count);
}

#endif
