/* Indices in memory, and codes in registers. A code names a tap of one window: the index less the
 * index of the window's first tap, so it is small in every format. NO_CODE names none. */
#ifndef CLP_KERNELS_INDICES_H
#define CLP_KERNELS_INDICES_H

#include "access.h"
#include "geometry.h"

#define NO_CODE (-1)

DEFINE_ACCESS(uint8, uchar, 1)
DEFINE_ACCESS(uint16, ushort, 2)
DEFINE_ACCESS(int32, int, 4)
DEFINE_ACCESS(int64, long, 8)

INLINE long encode(const clp_steps *s, place p) {
    return s->offset + p.n * s->n + p.c * s->c + p.d * s->d + p.h * s->h + p.w * s->w;
}

/* The index of each lane's first tap, where lane 0's window starts at `corner`. */
INLINE longs origins(const call *k, place corner, coverage lanes) {
    longs first = encode(&k->coding.steps, corner), lane = CONVERT(long, LANE_NUMBERS);
    if (lanes.kind == ONE_FOR_ALL)
        return first;
    if (ALONG_C)
        return first + lane * k->coding.steps.c;
    return first + lane / CELL_LANES * (k->coding.steps.w * k->w.stride) +
           lane % CELL_LANES * k->coding.steps.c;
}

INLINE void fetch_indices_ahead(const call *k, place p) {
    if (k->coding.type != TYPE_NONE)
        fetch(&k->indices, p, index_bytes(k->coding.type), PREFETCH_BYTES);
    if (k->coding.type == TYPE_INT64) /* a vector of these is two cache lines */
        fetch(&k->indices, p, index_bytes(k->coding.type), PREFETCH_BYTES + 64);
}

INLINE longs load_indices(const tensor *t, long type, place p, coverage lanes) {
    offset at = locate(t, p);
    global const void *data = t->data;
    if (type == TYPE_UINT8)
        return CONVERT(long, read_uint8(data, at, t->first, t->end, lanes));
    if (type == TYPE_UINT16)
        return CONVERT(long, read_uint16(data, at, t->first, t->end, lanes));
    if (type == TYPE_INT32)
        return CONVERT(long, read_int32(data, at, t->first, t->end, lanes));
    return read_int64(data, at, t->first, t->end, lanes);
}

INLINE void store_indices(const tensor *t, long type, place p, longs indices, offset count) {
    offset at = locate(t, p);
    if (type == TYPE_UINT8)
        write_uint8((global uchar *)t->data + at, CONVERT(uchar, indices), count);
    else if (type == TYPE_UINT16)
        write_uint16((global ushort *)t->data + at, CONVERT(ushort, indices), count);
    else if (type == TYPE_INT32)
        write_int32((global int *)t->data + at, CONVERT(int, indices), count);
    else
        write_int64((global long *)t->data + at, indices, count);
}

/* An index far from its window must not wrap round to a tap's code. */
INLINE ints codes_of(const call *k, longs indices, longs origin) {
    if (k->coding.window_local && k->coding.type != TYPE_INT64)
        return CONVERT(LANE_INT, indices);
    longs codes = k->coding.window_local
                      ? indices
                      : LANES_OF(as_long)(LANES_OF(as_ulong)(indices) - LANES_OF(as_ulong)(origin));
    if (sizeof(LANE_INT) < sizeof(long))
        codes = (codes >> 31) == 0 ? codes : (longs)NO_CODE;
    return CONVERT(LANE_INT, codes);
}

INLINE ints load_codes(const call *k, place p, place corner, coverage lanes) {
    return codes_of(k, load_indices(&k->indices, k->coding.type, p, lanes),
                    origins(k, corner, lanes));
}

INLINE longs indices_of(const call *k, ints codes, longs origin) {
    longs wide = CONVERT(long, codes);
    if (k->coding.window_local)
        return wide;
    return wide == NO_CODE ? (longs)k->coding.none : wide + origin;
}

INLINE offset code_of(const call *k, offset tap_d, offset tap_h, offset tap_w) {
    return tap_d * k->d.code + tap_h * k->h.code + tap_w * k->w.code;
}

#endif
