/* The cells under a strip of STRIP outputs of a depthwise layer, one below the other. Expects the
 * window's size, stride, dilation and spacing: SIZE_H, SIZE_W and so on. */
#ifndef CLP_KERNELS_CONV_STRIP_H
#define CLP_KERNELS_CONV_STRIP_H

#include "elements.h"

#define STRIP_CELLS ((STRIP - 1) * STRIDE_H + (SIZE_H - 1) * DILATION_H + 1)

/* Loads the column under tap v, with zeros for padding. `first` is the strip's first output, in the
 * input's channel and layer, which is negative in the padding. An input that is absent is all ones.
 */
INLINE void load_column(VALUE *cells, global const void *in, const clp_conv_arguments *a,
                        cell first, int v) {
    offset w =
        cell_at(first.w * STRIDE_W - (offset)a->w.pad + v * DILATION_W, SPACING_W, a->w.input);
    offset column = locate(&a->in, first.n, first.c, first.d, 0, w);
    UNROLLED (r, STRIP_CELLS) {
        offset h = cell_at(first.h * STRIDE_H - (offset)a->h.pad + r, SPACING_H, a->h.input);
        cells[r] = SIZE_H * SIZE_W == 1 && !a->in.end ? 1
                   : (first.d >= 0) & (h >= 0) & (w >= 0)
                       ? load_element(in, CELL_TYPE, column + h * (offset)a->in.h)
                       : 0;
    }
}

#endif
