/* The core of a matrix product on a GPU. A work-group of GROUP items has a tile of WIDE x NARROW
 * sums, EACH x EACH for each item, and takes DEPTH terms of them at a time from local memory. EACH
 * is 4 or 8. */
#ifndef CLP_KERNELS_CONV_PRODUCTS_H
#define CLP_KERNELS_CONV_PRODUCTS_H

#include "elements.h"

#define WIDE GROUP
#define NARROW (EACH * EACH)
#define WIDE_ITEMS (WIDE / EACH)
#define NARROW_ITEMS (NARROW / EACH)
#define WIDE_PITCH ((WIDE + PADDING) / 4)
#define NARROW_PITCH ((NARROW + PADDING) / 4)

/* See grid.h for why not on PoCL. */
#ifdef POCL_DEVICE_ADDRESS_BITS
#define PRODUCT_KERNEL kernel void
#else
#define PRODUCT_KERNEL kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void
#endif

typedef JOIN(VALUE, 4) four_values;

/* An item's i-th row or column. They come in fours, so that neighbours read adjacent vectors. */
INLINE int position_of(int item, int i, int items) {
    return (i / 4 * items + item) * 4 + i % 4;
}

INLINE void read_factors(VALUE *factors, local const four_values *first, int items) {
    UNROLL
    for (int i = 0; i < EACH; i += 4) {
        four_values four = first[i / 4 * items];
        factors[i] = four.x, factors[i + 1] = four.y, factors[i + 2] = four.z,
        factors[i + 3] = four.w;
    }
}

/* `wide` and `narrow` are at the item's first factors. If the terms were unrolled, compilers would
 * load them all at once, and leave registers for as few as a third of the work-items.
 * Loops that carry the sums test at their end, or Mesa's compiler for AMD copies them every time.
 */
INLINE void add_products(VALUE sums[EACH][EACH], local const four_values *wide,
                         local const four_values *narrow) {
    int d = 0;
    ROLLED
    do {
        VALUE ones[EACH], others[EACH];
        read_factors(ones, wide + d * WIDE_PITCH, WIDE_ITEMS);
        read_factors(others, narrow + d * NARROW_PITCH, NARROW_ITEMS);
        UNROLLED (i, EACH * EACH)
            sums[i / EACH][i % EACH] += ones[i / EACH] * others[i % EACH];
    } while (++d < HIDDEN_COUNT(DEPTH));
}

INLINE bool is_inside(offset position, offset length) {
    return (JOIN(u, OFFSET))position < (JOIN(u, OFFSET))length;
}

#endif
