/* Element and vector types. Expects what compiler.h does, and:
 *   DTYPE         the stored type, a TYPE_ constant
 *   LANES         1, 2, 4, 8 or 16
 *   WIDE_VALUES   1 to compute on narrow integers in 64 bits
 *   WIDE_OFFSETS  1 for 64-bit coordinates and offsets
 *   NATIVE_FLOATS how many the device says that a register holds
 *   FAST_FMA      1 if fma() on floats is an instruction, and not a long routine
 *   DENORMALS     0 if the device may take denormal floats for zeros */
#ifndef CLP_KERNELS_TYPES_H
#define CLP_KERNELS_TYPES_H

#include "words.h"

#include "compiler.h"

/* Fused operations would make the bits depend on how a compiler groups them. */
#pragma OPENCL FP_CONTRACT OFF

#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* AVX-512's masked accesses and 16-lane half conversions have no spelling in OpenCL C. Tests define
 * NO_AVX512 to run what other CPUs do. */
#if CLANG_VECTORS && LANES == 16 && defined(__AVX512BW__) && defined(__AVX512DQ__) &&              \
    defined(__AVX512VL__) && !defined(NO_AVX512)
#define AVX512 1
#define X86_NEAREST_EVEN 0
#define X86_CURRENT_MODE 4
#else
#define AVX512 0
#endif

/* Whether a vector of 16 lanes takes several registers. PoCL may compile for an older x86 than the
 * one that it describes, so there the compiler's target overrules the device's width. */
#if defined(__AVX512F__) && !defined(NO_AVX512)
#define FEW_REGISTERS 0
#elif defined(__x86_64__) || NATIVE_FLOATS < 16
#define FEW_REGISTERS 1
#else
#define FEW_REGISTERS 0
#endif

#if DTYPE == TYPE_FLOAT32
#define STORED float
#define STORED_BYTES 4
#elif DTYPE == TYPE_FLOAT64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define STORED double
#define STORED_BYTES 8
#elif DTYPE == TYPE_UINT8
#define STORED uchar
#define STORED_BYTES 1
#define LOWEST 0
#elif DTYPE == TYPE_INT8
#define STORED char
#define STORED_BYTES 1
#define LOWEST SCHAR_MIN
#elif DTYPE == TYPE_UINT16
#define STORED ushort
#define STORED_BYTES 2
#define LOWEST 0
#elif DTYPE == TYPE_INT32
#define STORED int
#define STORED_BYTES 4
#define LOWEST INT_MIN
#elif DTYPE == TYPE_INT64
#define STORED long
#define STORED_BYTES 8
#define LOWEST LONG_MIN
#elif DTYPE == TYPE_INT16
#define STORED short
#define STORED_BYTES 2
#define LOWEST SHRT_MIN
#elif DTYPE == TYPE_UINT32
#define STORED uint
#define STORED_BYTES 4
#define LOWEST 0
#else
#define STORED ushort
#define STORED_BYTES 2
#endif

#define IS_FLOAT (DTYPE <= TYPE_BFLOAT16)
#if IS_FLOAT
#define LOWEST (-INFINITY)
#endif

/* A vector select needs a condition as wide as its values, so LANE_INT follows VALUE. */
#if DTYPE == TYPE_FLOAT64
#define VALUE double
#define VALUE_BYTES 8
#define LANE_INT long
#elif IS_FLOAT
#define VALUE float
#define VALUE_BYTES 4
#define LANE_INT int
#elif DTYPE == TYPE_INT64 || DTYPE == TYPE_UINT32 || WIDE_VALUES
#define VALUE long
#define VALUE_BYTES 8
#define LANE_INT long
#else
#define VALUE int
#define VALUE_BYTES 4
#define LANE_INT int
#endif

#if WIDE_OFFSETS
#define OFFSET long
#else
#define OFFSET int
#endif

#if LANES == 1
#undef LANE_INT
#define LANE_INT OFFSET
#define LANES_OF(name) name
#define CONVERT(type, v) ((type)(v))
#define LANE_NUMBERS ((ints)0)
#else
#define LANES_OF(name) JOIN(name, LANES)
#if CLANG_VECTORS
#define CONVERT(type, v) __builtin_convertvector(v, LANES_OF(type))
#else
#define CONVERT(type, v) JOIN(convert_, LANES_OF(type))(v)
#endif
#if LANES == 2
#define LANE_NUMBERS ((ints)(0, 1))
#elif LANES == 4
#define LANE_NUMBERS ((ints)(0, 1, 2, 3))
#elif LANES == 8
#define LANE_NUMBERS ((ints)(0, 1, 2, 3, 4, 5, 6, 7))
#else
#define LANE_NUMBERS ((ints)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#endif
#endif

typedef OFFSET offset;
typedef STORED stored;
typedef LANES_OF(STORED) stored_lanes;
typedef LANES_OF(VALUE) values;
typedef LANES_OF(LANE_INT) ints; /* also conditions, which only &, |, ! and ?: may touch */
typedef LANES_OF(long) longs;

#define INTS(scalar) ((ints)((LANE_INT)(scalar)))
#define AS_UNSIGNED(v) JOIN(as_u, LANES_OF(LANE_INT))(v)
#define VALUES(scalar) ((values)((VALUE)(scalar)))

/* Splits off the fastest digit of a number. A CPU divides slowly, and so only if it must. */
INLINE offset take(offset *number, offset base) {
    offset rest = LANES > 1 && *number < base ? 0 : *number / base, digit = *number - rest * base;
    *number = rest;
    return digit;
}

typedef union {
    values all;
    VALUE lane[LANES];
} value_lanes;

typedef union {
    ints all;
    LANE_INT lane[LANES];
} int_lanes;

/* Maxima stay exact where comparisons flush denormals, by comparing the bits too. */
#if IS_FLOAT && VALUE_BYTES == 4 && DTYPE != TYPE_FLOAT16 && !DENORMALS
INLINE LANES_OF(int) rank_of(values v) {
    LANES_OF(int) bits = LANES_OF(as_int)(v);
    return bits < 0 ? -(bits & INT_MAX) : bits;
}
#define ABOVE(a, b) (((a) >= (b)) & (rank_of(a) > rank_of(b)))
#define AT_LEAST(a, b) (((a) >= (b)) & (rank_of(a) >= rank_of(b)))
#define EQUAL(a, b) (((a) == (b)) & (rank_of(a) == rank_of(b)))
#else
#define ABOVE(a, b) ((a) > (b))
#define AT_LEAST(a, b) ((a) >= (b))
#define EQUAL(a, b) ((a) == (b))
#endif

INLINE LANES_OF(float) from_float16(LANES_OF(ushort) bits) {
#if AVX512
    float16 v = RETYPED(float16, __builtin_ia32_vcvtph2ps512_mask(PLAIN(short, 16, bits),
                                                                  PLAIN(float, 16, (float16)0),
                                                                  0xffff, X86_CURRENT_MODE));
    /* LLVM 15 would compare these as halves, which it can do only one at a time. */
    HIDE("+v", v);
    return v;
#else
    return LANES_OF(vload_half)(0, (const half *)&bits);
#endif
}

INLINE LANES_OF(ushort) to_float16(LANES_OF(float) v) {
#if AVX512
    return RETYPED(ushort16,
                   __builtin_ia32_vcvtps2ph512_mask(PLAIN(float, 16, v), X86_NEAREST_EVEN,
                                                    PLAIN(short, 16, (short16)0), 0xffff));
#else
    LANES_OF(ushort) bits;
    JOIN(LANES_OF(vstore_half), _rte)(v, 0, (half *)&bits);
    return bits;
#endif
}

INLINE LANES_OF(float) from_bfloat16(LANES_OF(ushort) bits) {
    return LANES_OF(as_float)(CONVERT(uint, bits) << 16);
}

/* To nearest even. Rounding a NaN could carry into its sign. */
INLINE LANES_OF(ushort) to_bfloat16(LANES_OF(float) v) {
    LANES_OF(uint) bits = LANES_OF(as_uint)(v);
    return CONVERT(ushort, (v != v ? bits : bits + 0x7fffu + ((bits >> 16) & 1u)) >> 16);
}

INLINE values widen(stored_lanes bits) {
#if DTYPE == TYPE_FLOAT16
    return from_float16(bits);
#elif DTYPE == TYPE_BFLOAT16
    return from_bfloat16(bits);
#else
    return CONVERT(VALUE, bits);
#endif
}

INLINE stored_lanes narrow(values v) {
#if DTYPE == TYPE_FLOAT16
    return to_float16(v);
#elif DTYPE == TYPE_BFLOAT16
    return to_bfloat16(v);
#else
    return CONVERT(STORED, v);
#endif
}

#endif
