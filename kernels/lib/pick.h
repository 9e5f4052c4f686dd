/* The one shuffle that the others are made of. Expects 16 lanes. */
#ifndef CLP_KERNELS_PICK_H
#define CLP_KERNELS_PICK_H

#include "types.h"

#define AS_VALUES(v) JOIN(as_, LANES_OF(VALUE))(v)
#define AS_INTS(v) JOIN(as_, LANES_OF(LANE_INT))(v)

/* Lane i takes lane from[i], modulo 32, of a and b laid end to end. */
INLINE values pick(values a, values b, ints from) {
#if AVX512 && VALUE_BYTES == 4
    return RETYPED(values, __builtin_ia32_vpermi2varps512(PLAIN(float, 16, a), PLAIN(int, 16, from),
                                                          PLAIN(float, 16, b)));
#elif CLANG_VECTORS
#define PICKED(i) (from[i] & 16 ? b[from[i] & 15] : a[from[i] & 15])
#define FOUR_PICKED(i) PICKED(i), PICKED(i + 1), PICKED(i + 2), PICKED(i + 3)
    return (values)(FOUR_PICKED(0), FOUR_PICKED(4), FOUR_PICKED(8), FOUR_PICKED(12));
#else
    return shuffle2(a, b, AS_UNSIGNED(from));
#endif
}

INLINE ints pick_codes(ints a, ints b, ints from) {
    return AS_INTS(pick(AS_VALUES(a), AS_VALUES(b), from));
}

#endif
