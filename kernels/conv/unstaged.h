/* What the depthwise kernels share that read adjacent channels in place, in blocks of PIXELS along
 * a row. Expects SIZE_W, STRIDE_W and SPACING_W. Only a row without those two may be dilated. */
#ifndef CLP_KERNELS_CONV_UNSTAGED_H
#define CLP_KERNELS_CONV_UNSTAGED_H

#include "lookahead.h"

#define PIXELS (FEW_REGISTERS ? 4 : 8)
#define CELLS (((PIXELS - 1) * STRIDE_W + SIZE_W - 1) / SPACING_W + 1)
#define ADVANCE (PIXELS * STRIDE_W / SPACING_W) /* cells from one block to the next */

/* A block crosses pixels, which a processor's prefetcher cannot follow. These go in order. */
INLINE void fetch_vectors(global const stored *first, int count) {
    UNROLL
    for (int i = 0; i < count; i++) {
        FETCH_INTO_L2((size_t)(first + i * LANES));
    }
}

/* Of `count` places from `first`, a bit for each that lies in [0, end). */
INLINE uint inside(offset first, int count, offset end) {
    return ((1u << clamp(end - first, (offset)0, (offset)count)) - 1) &
           ~0u << clamp(-first, (offset)0, (offset)count);
}

/* How many of an output's taps meet cells; and the first such tap, and its cell. */
INLINE offset find_taps(const clp_conv_axis *axis, offset output, offset *tap, offset *cell) {
    for (*tap = 0; *tap < axis->size && (*cell = tapped(axis, output, *tap)) < 0;)
        ++*tap;
    offset count = 0;
    while (*tap + count * axis->tap_step < axis->size &&
           *cell + count * axis->cell_step < axis->input)
        count++;
    return count;
}

/* Every dilation-th pixel of a row, from some phase on, is a row without dilation. */
typedef struct {
    offset outputs, inputs, pad;
    offset first_cell; /* in the whole row */
} comb;

INLINE comb find_comb(const clp_conv_axis *axis, offset phase) {
    offset apart = axis->dilation;
    if (apart == 1)
        return (comb){axis->output, axis->input, axis->pad, 0};
    offset cell = ((phase - axis->pad) % apart + apart) % apart;
    return (comb){(axis->output - phase + apart - 1) / apart,
                  (axis->input - cell + apart - 1) / apart, (cell - phase + axis->pad) / apart,
                  cell};
}

#endif
