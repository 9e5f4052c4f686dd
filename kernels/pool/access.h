/* Loads and stores of a call's tensors, as values. */
#ifndef CLP_KERNELS_ACCESS_H
#define CLP_KERNELS_ACCESS_H

#include "call.h"

#include "../lib/lanes.h"

DEFINE_ACCESS(stored, STORED, STORED_BYTES)
DEFINE_ACCESS(values, VALUE, VALUE_BYTES)

/* A CPU's own prefetcher loses track of several rows in one page, and a core has too few
 * instructions in flight to hide the misses. */
INLINE void prefetch_at(global const void *p, long bytes_on) {
#if LANES == 16
    PREFETCH((size_t)p + bytes_on, 3);
#endif
}

INLINE void fetch(const tensor *t, place p, offset element_bytes, long bytes_on) {
    prefetch_at(t->data, locate(t, p) * element_bytes + bytes_on);
}

INLINE void fetch_ahead(const tensor *t, place p) {
    fetch(t, p, STORED_BYTES, t->ahead);
}

/* For blocks that advance by several rows, or layers, at a time. Bytes straight ahead are then
 * mostly those of the block's other rows, so this aims at the next block if the cache can hold it.
 */
INLINE void aim_ahead(tensor *t, offset layers, offset rows) {
    long advance = (long)(layers > 1 ? layers * t->strides.d : rows * t->strides.h) * STORED_BYTES;
    t->ahead = advance > PREFETCH_BYTES && advance <= FURTHEST_PREFETCH ? advance : PREFETCH_BYTES;
}

INLINE values load(const tensor *t, place p, coverage lanes) {
    return LESS_ZERO_POINT(t, widen(read_stored(t->data, locate(t, p), t->first, t->end, lanes)));
}

/* y as cells are compared with it. A maximum that no cell won equals none. */
INLINE values comparable(const call *k, values y) {
#if REDUCTION == REDUCE_TIED_SUM || REDUCTION == BACKWARD_TIES
    if (k->nan_rule == NAN_SKIP)
        return y == LOWEST ? VALUES(NAN) : y;
#endif
    return y;
}

/* The lanes of the vector at `w` that lie in a row of `width` cells. */
INLINE ints lanes_in_row(offset w, offset width) {
    return AS_UNSIGNED(LANE_NUMBERS + INTS(w)) < AS_UNSIGNED(INTS(width));
}

INLINE values load_or(const tensor *t, place p, ints wanted, VALUE fill) {
#if AVX512
    stored_lanes rest = narrow(VALUES(QUANTIZED ? t->zero_point : fill));
    return LESS_ZERO_POINT(t, widen(JOIN(READ_WANTED_, STORED_BYTES)(STORED, t->data + locate(t, p),
                                                                     rest, LANE_BITS(wanted))));
#else
    return wanted ? load(t, p, some_lanes(wanted)) : VALUES(fill);
#endif
}

/* Adds what the output holds, if asked to. Reads no neighbour: another work-item may own it. */
INLINE stored_lanes result_bits(const call *k, offset at, values v, offset count) {
    if (RARELY(k->accumulate))
        v += widen(read_stored(k->out.data, at, at, at + count, first_lanes(count)));
    return narrow(v);
}

INLINE void write_result(const call *k, place p, values v, offset count) {
    offset at = locate(&k->out, p);
    write_stored(k->out.data + at, result_bits(k, at, v, count), count);
}

/* Stores past the cache, which spares reading the lines first. The host has checked that the
 * `count` lanes are whole, aligned pieces. */
INLINE bool stream(const call *k, offset at, values v, offset count) {
#if CLANG_VECTORS && LANES == 16
    if (k->streaming == sizeof(stored_lanes)) {
        __builtin_nontemporal_store(narrow(v), (global stored_lanes *)(k->out.data + at));
        return true;
    }
    if (!k->streaming || sizeof(stored_lanes) == STREAM_PIECE)
        return false;
    typedef stored piece __attribute__((ext_vector_type(STREAM_PIECE / STORED_BYTES)));
    union {
        stored_lanes all;
        piece pieces[MAX(sizeof(stored_lanes) / STREAM_PIECE, 1)];
    } bits = {narrow(v)};
    UNROLL
    for (int i = 0; i < (int)sizeof(stored_lanes) / STREAM_PIECE; i++) {
        if (RAGGED && i > 0 && RARELY(count <= i * STREAM_PIECE / STORED_BYTES))
            break;
        __builtin_nontemporal_store(bits.pieces[i], (global piece *)(k->out.data + at) + i);
    }
    return true;
#else
    return false;
#endif
}

/* Runs `statement` on `k`, a call whose way of storing is then a constant: one branch for a whole
 * block's stores, and not several for each. */
#if CLANG_VECTORS && LANES == 16
#define WITH_STORES_DECIDED(k, statement)                                                          \
    if (k.streaming == sizeof(stored_lanes)) {                                                     \
        k.streaming = sizeof(stored_lanes);                                                        \
        statement;                                                                                 \
    } else if (sizeof(stored_lanes) > STREAM_PIECE && k.streaming) {                               \
        k.streaming = STREAM_PIECE;                                                                \
        statement;                                                                                 \
    } else {                                                                                       \
        k.streaming = 0;                                                                           \
        statement;                                                                                 \
    }
#else
#define WITH_STORES_DECIDED(k, statement) statement;
#endif

INLINE void store_result(const call *k, place p, values v, offset count) {
    offset at = locate(&k->out, p);
    if (k->unrounded) {
        write_values((global VALUE *)k->out.data + at, v, count);
    } else if (!stream(k, at, v, count)) {
        fetch_ahead(&k->out, p);
        write_result(k, p, v, count);
    }
}

#endif
