/* Numbers blocks by sample, outer channel, depth, row, column and inner channel. The grid has the
 * counts of the last five, as divisors: see clp_gpu_divisor(). */
#ifndef CLP_KERNELS_GPU_BLOCKS_H
#define CLP_KERNELS_GPU_BLOCKS_H

#include "../grid.h"

INLINE offset number_in(clp_word divisor) {
    return WIDE_OFFSETS ? divisor : (int)divisor;
}

/* Divides `number`, which is not negative, and returns the remainder. */
INLINE offset take_digit(offset *number, clp_word divisor) {
#if WIDE_OFFSETS
    offset rest = *number / divisor;
#else
    offset rest = mul_hi(2 * (uint)*number, (uint)(divisor >> 32)) >> (32 - clz((uint)divisor - 1));
#endif
    offset digit = *number - rest * number_in(divisor);
    *number = rest;
    return digit;
}

/* Past the last block, n is not under the batch size. */
INLINE place block_numbered(const clp_pool_arguments *a, offset number) {
    place p = {0, 0, 0, 0, 0};
    if (!ALONG_W)
        p.c = take_digit(&number, a->grid[4]);
    p.w = take_digit(&number, a->grid[3]);
    p.h = take_digit(&number, a->grid[2]);
#ifndef TWO_D
    p.d = take_digit(&number, a->grid[1]);
#endif
    p.c += take_digit(&number, a->grid[0]) * (ALONG_W ? 1 : number_in(a->grid[4]));
    p.n = number;
    return p;
}

#endif
