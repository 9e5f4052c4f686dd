/* Random bits from a counter, by Salmon and others' Threefry-2x32 with 20 rounds. The host
 * compiles this too. */
#ifndef CLP_KERNELS_LOOP_RANDOM_H
#define CLP_KERNELS_LOOP_RANDOM_H

#include "arithmetic.h"

#define THREEFRY_ROUND(turn) (x += y, y = (y << (turn) | y >> (32 - (turn))) ^ x)
#define THREEFRY_ROUNDS(a, b, c, d, first, second, count)                                          \
    (THREEFRY_ROUND(a), THREEFRY_ROUND(b), THREEFRY_ROUND(c), THREEFRY_ROUND(d), x += (first),     \
     y += (second) + (count))

INLINE void threefry(ulong key, counters counter, words *first, words *second) {
    uint low = (uint)key, high = (uint)(key >> 32), parity = low ^ high ^ 0x1bd11bdau;
    words x = CONVERT(uint, counter) + low, y = CONVERT(uint, counter >> 32) + high;
    THREEFRY_ROUNDS(13, 15, 26, 6, high, parity, 1);
    THREEFRY_ROUNDS(17, 29, 16, 24, parity, low, 2);
    THREEFRY_ROUNDS(13, 15, 26, 6, low, high, 3);
    THREEFRY_ROUNDS(17, 29, 16, 24, high, parity, 4);
    THREEFRY_ROUNDS(13, 15, 26, 6, parity, low, 5);
    *first = x, *second = y;
}

/* The first `bits` of two words, from 0 up to 1. */
INLINE values fraction_of(words first, words second, int bits) {
    if (VALUE_BYTES == 4 || bits <= 24)
        return CONVERT(VALUE, CONVERT(int, first >> (32 - bits))) * (1 / (VALUE)(1 << bits));
    return (CONVERT(VALUE, first) + CONVERT(VALUE, second >> 11) * CONSTANT(0x1p-21)) *
           CONSTANT(0x1p-32);
}

/* The wholes are the seed and the first counter, and the parameter is the bits of a fraction. */
INLINE void draw_random(int function, values *v, longs position, const clp_loop_arguments *k) {
    words first, second;
    threefry((ulong)WHOLE_NUMBER(0), CONVERT(ulong, position) + (ulong)WHOLE_NUMBER(1), &first,
             &second);
    values chance = fraction_of(first, second, 24);
    if (function == MAP_UNIFORM) {
        v[OUT(0)] = REAL_NUMBER(0) + (REAL_NUMBER(1) - REAL_NUMBER(0)) *
                                         fraction_of(first, second, (int)k->parameter);
    } else if (function == MAP_NORMAL) { /* by Box and Muller's method */
        values angle = fraction_of(second, first, 24) * CONSTANT(6.283185307179586);
        v[OUT(0)] = REAL_NUMBER(0) + REAL_NUMBER(1) * sqrt(-2 * log(1 - chance)) * cos(angle);
    } else if (function == MAP_BERNOULLI) {
        v[OUT(0)] = TRUTH(chance < v[0]);
    } else { /* the reals are the chance to be dropped, and what scales the rest */
        v[OUT(1)] = TRUTH(chance >= REAL_NUMBER(0));
        v[OUT(0)] = v[0] * (v[OUT(1)] * REAL_NUMBER(1));
    }
}

#endif
