/* Finding, loading and storing the slots' elements. DTYPE gives the type that is computed in.
 * Without FUNCTION, all else is read at run time. With it, these are compiled in too:
 *   TYPES, OUTPUTS  as in the argument block
 *   SPACINGS        two bits for each slot: how its lanes lie
 *   LARGE_INPUTS    a bit for each that is not broadcast, and so is worth asking for early
 *   KEPT, REDUCED   optionally, how many axes there are of each */
#ifndef CLP_KERNELS_LOOP_SLOTS_H
#define CLP_KERNELS_LOOP_SLOTS_H

#include "../lib/epilogue.h"
#include "../lib/lanes.h"
#include "arguments.h"

#ifdef FUNCTION
#define FUNCTION_OF(k) FUNCTION
#define TYPE_OF(k, slot) ((long)TYPES >> 4 * (slot)&15)
#define IS_OUTPUT(k, slot) ((slot) >= SLOTS - OUTPUTS)
#define SPACING_OF(slot) (SPACINGS >> 2 * (slot)&3)
#define IS_LARGE(slot) (LARGE_INPUTS >> (slot)&1)
#define ACTIVATION_OF(k) ACTIVATION
#else
#define FUNCTION_OF(k) (k)->function
#define TYPE_OF(k, slot) ((k)->types >> 4 * (slot)&15)
#define IS_OUTPUT(k, slot) ((slot) >= SLOTS - (k)->outputs)
#define SPACING_OF(slot) LANES_SHARE
#define IS_LARGE(slot) 0
#define ACTIVATION_OF(k) (k)->activation
#endif

/* Code for every type in every slot would take a CPU's compiler many seconds. */
#if ON_CPU && !defined(FUNCTION)
#define EACH_SLOT(slot, count)                                                                     \
    ROLLED                                                                                         \
    for (int slot = 0; slot < (count); slot++)
#else
#define EACH_SLOT UNROLLED
#endif

#ifdef KEPT
#define KEPT_OF(k) KEPT
#define REDUCED_OF(k) REDUCED
#else
#define KEPT_OF(k) (k)->kept
#define REDUCED_OF(k) (k)->reduced
#endif

typedef LANES_OF(uint) words;
typedef LANES_OF(ulong) counters;

#include "reductions.h"

#define LOOP_PARAMETERS                                                                            \
    global uchar *s0, global uchar *s1, global uchar *s2, global uchar *s3, global uchar *s4,      \
        global uchar *s5, global uchar *s6, global uchar *s7, global uchar *s8,                    \
        global long *scratch, const clp_loop_arguments arguments
#define LOOP_NAMES s0, s1, s2, s3, s4, s5, s6, s7, s8, scratch, arguments
#define LOOP_KERNEL(name) KERNEL(WHOLE_VECTORS, name, LOOP_PARAMETERS, LOOP_NAMES)
/* Mesa would keep an array with an initialiser in scratch memory. */
#define LIST_BUFFERS(data)                                                                         \
    buffer data[SLOTS];                                                                            \
    data[0] = s0, data[1] = s1, data[2] = s2, data[3] = s3, data[4] = s4;                          \
    data[5] = s5, data[6] = s6, data[7] = s7, data[8] = s8

typedef global uchar *buffer;

INLINE void move_along(offset *to, const offset *from, int axis, offset steps,
                       const clp_loop_arguments *k) {
    UNROLLED (s, SLOTS)
        to[s] = from[s] + steps * (offset)k->views[s].strides[axis];
}

/* Likewise along the lanes' axis, where most strides are known. */
INLINE void step_lanes(offset *to, const offset *from, int axis, offset steps,
                       const clp_loop_arguments *k) {
    UNROLLED (s, SLOTS)
        to[s] = from[s] +
                steps * (SPACING_OF(s) == LANES_APART ? k->views[s].strides[axis] : SPACING_OF(s));
}

/* Finds index `number` of the kept axes from `first` on. */
INLINE void seek_kept(offset *at, offset number, int first, const clp_loop_arguments *k) {
    UNROLLED (s, SLOTS)
        at[s] = k->views[s].offset;
    UNROLLED (axis, AXES)
        if (axis >= first && axis < KEPT_OF(k))
            move_along(at, at, axis,
                       axis + 1 == KEPT_OF(k) ? number : take(&number, k->shape[axis]), k);
}

INLINE void seek_reduced(offset *at, const offset *from, offset number, int first,
                         const clp_loop_arguments *k) {
    move_along(at, from, 0, 0, k);
    UNROLLED (i, AXES)
        if (i >= first && i < REDUCED_OF(k))
            move_along(at, at, INNER_REDUCED - i,
                       i + 1 == REDUCED_OF(k) ? number : take(&number, k->shape[INNER_REDUCED - i]),
                       k);
}

DEFINE_ACCESS(uchar, uchar, 1)
DEFINE_ACCESS(ushort, ushort, 2)
DEFINE_ACCESS(uint, uint, 4)
DEFINE_ACCESS(ulong, ulong, 8)

INLINE int bytes_of(int type) {
    return type == TYPE_FLOAT64 || type == TYPE_INT64                          ? 8
           : type == TYPE_FLOAT32 || type == TYPE_INT32 || type == TYPE_UINT32 ? 4
           : type == TYPE_UINT8 || type == TYPE_INT8 || type == TYPE_BOOL      ? 1
                                                                               : 2;
}

/* The first `count` lanes of a vector that starts at element `at`, in steps of `step`. */
typedef struct {
    offset at, step, count;
    int spacing;
    ints picks; /* of a gather, in place of the steps */
} span;

INLINE ints distances_in(const span *s) {
    return MIN(LANE_NUMBERS, INTS(MIN(s->count, LANES) - 1)) * INTS(s->step);
}

#if LANES == 1
#define DEFINE_BITS(type)                                                                          \
    INLINE type load_##type(buffer data, const span *s) {                                          \
        return ((global const type *)data)[s->at + s->picks];                                      \
    }                                                                                              \
    INLINE void store_##type(buffer data, const span *s, type bits, bool streams) {                \
        ((global type *)data)[s->at] = bits;                                                       \
    }
#else
#define DEFINE_BITS(type)                                                                          \
    INLINE LANES_OF(type) load_##type(buffer data, const span *s) {                                \
        global const type *p = (global const type *)data;                                          \
        if (s->spacing == LANES_SHARE)                                                             \
            return read_##type(p, s->at, 0, 0, one_element());                                     \
        if (s->spacing == LANES_APART)                                                             \
            return read_##type(p, s->at, 0, 0, picked_lanes(s->picks));                            \
        if (RARELY(s->count < LANES))                                                              \
            return read_##type(p, s->at, s->at, s->at + s->count, first_lanes(s->count));          \
        return READ(type, p + s->at);                                                              \
    }                                                                                              \
    INLINE void store_##type(buffer data, const span *s, LANES_OF(type) bits, bool streams) {      \
        global type *p = (global type *)data + s->at;                                              \
        union {                                                                                    \
            LANES_OF(type) all;                                                                    \
            type lane[LANES];                                                                      \
        } each = {bits};                                                                           \
        if (s->spacing == LANES_SHARE)                                                             \
            *p = each.lane[0];                                                                     \
        else if (s->spacing == LANES_APART)                                                        \
            ROLLED                                                                                 \
        for (int i = 0; i < MIN(s->count, LANES); i++)                                             \
            p[i * s->step] = each.lane[i];                                                         \
        else stream_##type(p, bits, s->count, streams);                                            \
    }
#endif

DEFINE_BITS(uchar)
DEFINE_BITS(ushort)
DEFINE_BITS(uint)
DEFINE_BITS(ulong)

#define RETYPE(type, bits) JOIN(as_, LANES_OF(type))(bits)

/* An integer type's elements as `to`. The narrow ones pass through int, which converts quickly. */
#define INTEGERS_AS(to)                                                                            \
    if (type == TYPE_INT64)                                                                        \
        return CONVERT(to, RETYPE(long, load_ulong(data, s)));                                     \
    if (type == TYPE_UINT32)                                                                       \
        return CONVERT(to, load_uint(data, s));                                                    \
    return CONVERT(to, load_ints(data, type, s));

INLINE LANES_OF(int) load_ints(buffer data, int type, const span *s) {
    if (type == TYPE_INT32)
        return RETYPE(int, load_uint(data, s));
    if (bytes_of(type) == 2) {
        LANES_OF(ushort) bits = load_ushort(data, s);
        return type == TYPE_INT16 ? CONVERT(int, RETYPE(short, bits)) : CONVERT(int, bits);
    }
    LANES_OF(uchar) bits = load_uchar(data, s);
    return type == TYPE_INT8 ? CONVERT(int, RETYPE(char, bits)) : CONVERT(int, bits);
}

INLINE longs load_whole(buffer data, int type, const span *s) {
    if (type == A_POSITION)
        return s->at + CONVERT(long, LANE_NUMBERS) * (s->spacing == LANES_SHARE ? 0 : s->step);
    INTEGERS_AS(long)
}

INLINE values load_values(buffer data, int type, const span *s) {
    if (type == A_POSITION)
        return CONVERT(VALUE,
                       INTS(s->at) + LANE_NUMBERS * INTS(s->spacing == LANES_SHARE ? 0 : s->step));
#if DTYPE == TYPE_FLOAT64
    if (type == TYPE_FLOAT64)
        return RETYPE(double, load_ulong(data, s));
#endif
#if IS_FLOAT
    if (type == TYPE_FLOAT32)
        return CONVERT(VALUE, RETYPE(float, load_uint(data, s)));
    if (type == TYPE_BFLOAT16)
        return CONVERT(VALUE, from_bfloat16(load_ushort(data, s)));
    if (type == TYPE_FLOAT16)
        return CONVERT(VALUE, from_float16(load_ushort(data, s)));
#endif
    INTEGERS_AS(VALUE)
}

INLINE void store_whole(buffer data, int type, const span *s, longs v, bool streams) {
    if (bytes_of(type) == 8)
        store_ulong(data, s, CONVERT(ulong, v), streams);
    else if (bytes_of(type) == 4)
        store_uint(data, s, CONVERT(uint, v), streams);
    else if (bytes_of(type) == 2)
        store_ushort(data, s, CONVERT(ushort, v), streams);
    else
        store_uchar(data, s, CONVERT(uchar, v), false);
}

INLINE void store_values(buffer data, int type, const span *s, values v, bool streams) {
    if (type == TYPE_BOOL)
        store_uchar(data, s, CONVERT(uchar, EQUAL(v, ZERO) ? INTS(0) : INTS(1)), false);
#if DTYPE == TYPE_FLOAT64
    else if (type == TYPE_FLOAT64)
        store_ulong(data, s, RETYPE(ulong, v), streams);
#endif
#if IS_FLOAT
    else if (type == TYPE_FLOAT32)
        store_uint(data, s, RETYPE(uint, CONVERT(float, v)), streams);
    else if (type == TYPE_BFLOAT16)
        store_ushort(data, s, to_bfloat16(CONVERT(float, v)), streams);
    else if (type == TYPE_FLOAT16)
        store_ushort(data, s, to_float16(CONVERT(float, v)), streams);
    else /* what no int64 holds, NaN too, becomes the least, as on x86 */
        store_whole(data, type, s,
                    CONVERT(long, size_of(v) < CONSTANT(0x1p63) ? v : ZERO - CONSTANT(0x1p63)),
                    streams);
#else
    else
        store_whole(data, type, s, v, streams);
#endif
}

/* `axis` is the one that lanes run along, or negative for one element in all lanes. */
INLINE void find_span(span *s, int slot, const offset *at, int axis, offset count,
                      const clp_loop_arguments *k) {
    s->spacing = axis < 0 ? LANES_SHARE : SPACING_OF(slot);
    s->at = at[slot], s->count = count;
    s->step = s->spacing == LANES_APART ? k->views[slot].strides[axis] : s->spacing;
    s->picks = distances_in(s);
}

/* A gather's or scatter's indices must be under the parameter. */
INLINE longs is_in_range(longs index, const clp_loop_arguments *k) {
    return RETYPE(ulong, index) < (ulong)k->parameter;
}

/* Returns WHOLE_SLOT's elements, if they are integers. */
INLINE longs load_slots(values *v, const buffer *data, const offset *at, int axis, offset count,
                        const clp_loop_arguments *k) {
    span s;
    find_span(&s, WHOLE_SLOT, at, axis, count, k);
    int type = TYPE_OF(k, WHOLE_SLOT);
    longs whole = type == A_POSITION || (type > TYPE_BFLOAT16 && type < A_NUMBER)
                      ? load_whole(data[WHOLE_SLOT], type, &s)
                      : (longs)0;
    EACH_SLOT (slot, SLOTS) {
        type = IS_OUTPUT(k, slot) ? A_ZERO : TYPE_OF(k, slot);
        find_span(&s, slot, at, axis, count, k);
        bool gathers = slot == 0 && FUNCTION_OF(k) == MAP_GATHER;
        if (gathers) {
            s.spacing = LANES_APART;
            s.picks +=
                CONVERT(LANE_INT, is_in_range(whole, k) ? whole * k->index_stride : (longs)0);
        }
        if (type == A_NUMBER)
            v[slot] = IS_FLOAT ? REAL_NUMBER(slot % 4) : VALUES(WHOLE_NUMBER(slot % 4));
        else
            v[slot] = type == A_ZERO  ? ZERO
                      : type == A_ONE ? ONE
                                      : load_values(data[slot], type, &s);
        if (gathers)
            v[slot] =
                CONVERT(LANE_INT, is_in_range(whole, k)) ? v[slot] : VALUES(IS_FLOAT ? NAN : 0);
    }
    return whole;
}

INLINE void store_slots(const values *v, const buffer *data, const offset *at, int axis,
                        offset count, bool streams, const clp_loop_arguments *k) {
    EACH_SLOT (i, 4) {
        span s;
        find_span(&s, OUT(i), at, axis, count, k);
        if (IS_OUTPUT(k, OUT(i)) && TYPE_OF(k, OUT(i)) != A_ZERO &&
            (i != 1 || FUNCTION_OF(k) != OF_ARGMAX && FUNCTION_OF(k) != OF_ARGMIN))
            store_values(data[OUT(i)], TYPE_OF(k, OUT(i)), &s, v[OUT(i)], streams);
    }
}

/* Makes and stores the results at `at`, where the reduced indices are 0. */
INLINE void store_results(const tally *total, const buffer *data, const offset *at, int axis,
                          offset count, const clp_loop_arguments *k) {
    values v[SLOTS];
    load_slots(v, data, at, axis, count, k);
    finish_tally(FUNCTION_OF(k), total, v, k);
    store_slots(v, data, at, axis, count, false, k);
    span s;
    find_span(&s, OUT(1), at, axis, count, k);
    if (FUNCTION_OF(k) == OF_ARGMAX || FUNCTION_OF(k) == OF_ARGMIN)
        store_whole(data[OUT(1)], TYPE_OF(k, OUT(1)), &s, CONVERT(long, total->at), false);
}

/* One part's tally, as it waits in scratch memory. */
typedef struct {
    VALUE a, b, c, d;
    long at;
} partial;

INLINE global partial *partial_at(global long *scratch, offset part, offset result,
                                  const clp_loop_arguments *k) {
    return (global partial *)(scratch + k->partials) +
           (k->parts_inner ? result * k->parts + part : part * (offset)k->results + result);
}

/* Asks for the adjacent inputs that lie `steps` further along `axis`, and then `bytes` on. The
 * second cache takes more requests at once than the first. */
INLINE void prefetch_slots(const buffer *data, const offset *at, int axis, offset steps,
                           offset bytes, const clp_loop_arguments *k) {
    UNROLLED (s, SLOTS)
        if (IS_LARGE(s) && SPACING_OF(s) == LANES_ADJACENT)
            PREFETCH((size_t)data[s] +
                         (at[s] + steps * k->views[s].strides[axis]) * bytes_of(TYPE_OF(k, s)) +
                         bytes,
                     2);
}

#endif
