/* Deals lanes out by the stride along rows, and back. Expects STRIDE_W, at most 4. Arguments other
 * than the vectors must be constants once loops are unrolled. */
#ifndef CLP_KERNELS_SHUFFLE_H
#define CLP_KERNELS_SHUFFLE_H

#include "types.h"

/* Where lane i of each result comes from, among the inputs laid end to end. */
#define STRIDED(first, i) ((first) + (i)*STRIDE_W)
#define INTERLEAVED(number, i)                                                                     \
    (((number)*LANES + (i)) % STRIDE_W * LANES + ((number)*LANES + (i)) / STRIDE_W)

#if CLANG_VECTORS && LANES == 16

/* One instruction shuffles two inputs, so each pair is shuffled on its own and the results blended.
 */
#define EACH(f, a)                                                                                 \
    f(a, 0), f(a, 1), f(a, 2), f(a, 3), f(a, 4), f(a, 5), f(a, 6), f(a, 7), f(a, 8), f(a, 9),      \
        f(a, 10), f(a, 11), f(a, 12), f(a, 13), f(a, 14), f(a, 15)
#define STRIDED_IN_PAIR(a, i) (STRIDED(a, i) % 32)
#define INTERLEAVED_IN_PAIR(a, i) (INTERLEAVED(a, i) % 32)
#define FROM_PAIR(order, a, pair)                                                                  \
    __builtin_shufflevector(inputs[MIN(2 * pair, count - 1)],                                      \
                            inputs[MIN(2 * pair + 1, count - 1)], EACH(order##_IN_PAIR, a))
#define SHUFFLE_CASE(order, a)                                                                     \
    case a: {                                                                                      \
        ints from = (ints)(EACH(order, a));                                                        \
        return from < 32   ? FROM_PAIR(order, a, 0)                                                \
               : from < 64 ? FROM_PAIR(order, a, 1)                                                \
                           : FROM_PAIR(order, a, 2);                                               \
    }
#define FOUR_CASES(order, a)                                                                       \
    SHUFFLE_CASE(order, a)                                                                         \
    SHUFFLE_CASE(order, a + 1) SHUFFLE_CASE(order, a + 2) SHUFFLE_CASE(order, a + 3)

INLINE values strided(const values *inputs, int count, int first) {
    switch (first) {
        FOUR_CASES(STRIDED, 0)
        FOUR_CASES(STRIDED, 4)
        FOUR_CASES(STRIDED, 8)
        FOUR_CASES(STRIDED, 12)
    }
    return inputs[0];
}

INLINE values interleaved(const values *inputs, int number) {
    const int count = STRIDE_W;
    switch (number) { FOUR_CASES(INTERLEAVED, 0) }
    return inputs[0];
}

#else

#define SHUFFLE_BY_LANES(order, a)                                                                 \
    value_lanes result;                                                                            \
    UNROLL                                                                                         \
    for (int i = 0; i < LANES; i++) {                                                              \
        value_lanes input = {inputs[order(a, i) / LANES]};                                         \
        result.lane[i] = input.lane[order(a, i) % LANES];                                          \
    }                                                                                              \
    return result.all;

INLINE values strided(const values *inputs, int count, int first){SHUFFLE_BY_LANES(STRIDED, first)}

INLINE values interleaved(const values *inputs, int number) {
    SHUFFLE_BY_LANES(INTERLEAVED, number)
}

#endif
#endif
