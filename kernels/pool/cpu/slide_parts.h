/* Partial results of a sliding window, and their private memory. Expects the window compiled in. */
#ifndef CLP_KERNELS_SLIDE_PARTS_H
#define CLP_KERNELS_SLIDE_PARTS_H

#include "../grid.h"
#include "../reduce.h"

#define IS_BACKWARD (REDUCTION >= BACKWARD_SUM)
#define AVERAGES (REDUCTION == REDUCE_SUM || REDUCTION == REDUCE_LP)
#define KEEPS_CODES (REDUCTION == REDUCE_MAX && INDEX_TYPE != TYPE_NONE)
#define MEETS_NAN (REDUCTION == REDUCE_MAX && IS_FLOAT)

/* A tap's number in its window, as narrow as can be: it is stored and loaded with every value. */
#if SIZE_H * SIZE_W < 256
#define TAP uchar
#define TAP_CONDITION char
#else
#define TAP ushort
#define TAP_CONDITION short
#endif
typedef LANES_OF(TAP) taps;
#define TAPS(number) ((taps)((TAP)(number)))

typedef struct {
    values value;
    taps tap;
} part;

#if CLANG_VECTORS
#define READ_AT(type, array, i)                                                                    \
    (((const UNALIGNED(LANES_OF(type)) *)((const type *)(array) + (i)))->v)
#define WRITE_AT(type, array, i, v_)                                                               \
    (((UNALIGNED(LANES_OF(type)) *)((type *)(array) + (i)))->v = (v_))
#else
#define READ_AT(type, array, i) vload16(0, (const type *)(array) + (i))
#define WRITE_AT(type, array, i, v) vstore16(v, 0, (type *)(array) + (i))
#endif

INLINE part part_of(values v) {
    part p = {v, TAPS(0)};
    return p;
}

/* Numbers p's taps from `count` taps earlier. */
INLINE part taps_on(part p, int count) {
    p.tap += TAPS(count);
    return COPY(p);
}

/* Keeps a compiler from turning a masked instruction into a longer chain of inverted masks. */
INLINE ints settled(ints condition) {
#if AVX512 && VALUE_BYTES == 4
    ushort bits = LANE_BITS(condition);
    HIDE("+Yk", bits);
    return RETYPED(ints, __builtin_ia32_cvtmask2d512(bits));
#else
    return condition;
#endif
}

/* Of equals, `early`. The builtin does not wait for the comparison that chooses the tap. */
INLINE values larger(values early, values late) {
#if AVX512 && IS_FLOAT && VALUE_BYTES == 4 && DENORMALS
    return RETYPED(values, __builtin_ia32_maxps512(PLAIN(float, 16, late), PLAIN(float, 16, early),
                                                   X86_CURRENT_MODE));
#else
    return ABOVE(late, early) ? late : early;
#endif
}

/* Joins the lanes of `early` that are `real` to the part that follows it. Reducing from the last
 * tap to the first lets a cell beat the padding even if it has the lowest value. Unless `nan`,
 * there is no NaN. */
INLINE part join(const call *k, part early, part late, ints real, bool nan) {
    if (REDUCTION != REDUCE_MAX)
        return part_of(real ? late.value + early.value : late.value);
    ints wins = settled(real & (nan && k->nan_rule != NAN_SKIP
                                    ? !replaces(k, late.value, early.value, INTS(0))
                                    : AT_LEAST(early.value, late.value)));
    part p = {nan ? (wins ? early.value : late.value)
                  : (real ? larger(early.value, late.value) : late.value),
              CONVERT(TAP_CONDITION, wins) ? early.tap : late.tap};
    return p;
}

/* For a divisor that is the same everywhere. A division takes as long as copying the vector, and a
 * product that is corrected by its remainder is the same number. */
INLINE values divide_evenly(const call *k, values sum) {
#if AVX512 && IS_FLOAT && VALUE_BYTES == 4
#define FUSED(a, b, c)                                                                             \
    RETYPED(values,                                                                                \
            __builtin_ia32_vfmaddps512_mask(PLAIN(float, 16, a), PLAIN(float, 16, b),              \
                                            PLAIN(float, 16, c), 0xffff, X86_CURRENT_MODE))
    values divisor = VALUES(k->divisor), reciprocal = 1 / divisor, near = sum * reciprocal;
    values excess = FUSED(near, divisor, -sum);
    return excess == excess ? FUSED(-excess, reciprocal, near) : near;
#else
    return divide(k, sum, INTS(0));
#endif
}

#if REDUCTION == REDUCE_LP
#define term_of(k, cell) lp_raise(k, cell)
#define result_of(k, mean) lp_root(k, (mean) * (k)->lp_scale)
#else
#define term_of(k, cell) (cell)
#define result_of(k, mean) (mean)
#endif

/* These kernels align their own stores, so any whole element will do as a start. */
INLINE bool may_stream(const call *k, const clp_pool_arguments *a) {
    return CLANG_VECTORS && a->streaming && (size_t)k->out.data % STORED_BYTES == 0;
}

INLINE void store_past_cache(global stored *aligned, values v) {
#if CLANG_VECTORS
    __builtin_nontemporal_store(narrow(v), (global stored_lanes *)aligned);
#endif
}

#endif
