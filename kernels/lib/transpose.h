/* Transposes a square of 16 vectors: swaps the vectors' numbers with their lanes'. */
#ifndef CLP_KERNELS_TRANSPOSE_H
#define CLP_KERNELS_TRANSPOSE_H

#include "pick.h"

#if FEW_REGISTERS && CLANG_VECTORS && VALUE_BYTES == 4

typedef JOIN(VALUE, 8) half_values;

/* Only the last round moves lanes between the halves of a register, which costs more. */
INLINE void transpose_quarter(half_values *v) {
    half_values pairs[8], fours[8];
    UNROLL
    for (int i = 0; i < 8; i += 2) {
        pairs[i] = __builtin_shufflevector(v[i], v[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
        pairs[i + 1] = __builtin_shufflevector(v[i], v[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
    UNROLL
    for (int i = 0; i < 8; i += 2) {
        half_values upper = pairs[i / 4 * 4 + i / 2 % 2], lower = pairs[i / 4 * 4 + i / 2 % 2 + 2];
        fours[i] = __builtin_shufflevector(upper, lower, 0, 1, 8, 9, 4, 5, 12, 13);
        fours[i + 1] = __builtin_shufflevector(upper, lower, 2, 3, 10, 11, 6, 7, 14, 15);
    }
    UNROLL
    for (int i = 0; i < 4; i++) {
        v[i] = __builtin_shufflevector(fours[i], fours[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        v[i + 4] = __builtin_shufflevector(fours[i], fours[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    }
}

INLINE void transpose(values *v) {
    half_values left[16], right[16];
    UNROLL
    for (int i = 0; i < 16; i++)
        left[i] = v[i].lo, right[i] = v[i].hi;
    transpose_quarter(left), transpose_quarter(left + 8), transpose_quarter(right),
        transpose_quarter(right + 8);
    UNROLL
    for (int i = 0; i < 8; i++)
        v[i] = (values)(left[i], left[i + 8]), v[i + 8] = (values)(right[i], right[i + 8]);
}

#else

/* Each round is one instruction per vector on AVX-512. */
INLINE void transpose(values *v) {
    UNROLL
    for (int round = 0; round < 4; round++) {
        values zipped[LANES];
        UNROLL
        for (int i = 0; i < LANES; i++)
            zipped[i] = pick(v[i / 2], v[i / 2 + LANES / 2],
                             LANE_NUMBERS / 2 + LANE_NUMBERS % 2 * LANES + i % 2 * LANES / 2);
        UNROLL
        for (int i = 0; i < LANES; i++)
            v[i] = zipped[i];
    }
}

#endif

#endif
