/* The argument block of the resampling kernels, which the host compiles too. `in` and `out` are x
 * and y, or in a backward pass gy and gx. */
#ifndef CLP_KERNELS_RESAMPLE_ARGUMENTS_H
#define CLP_KERNELS_RESAMPLE_ARGUMENTS_H

#include "../lib/scalars.h"

/* How y's cells along an axis are found in x. The borders are in clpool_border_mode's order. */
#define BY_NEAREST 0
#define BY_NEAREST_EXACT 1
#define BY_LINEAR 2
#define BY_LINEAR_ALIGNED 3
#define BY_CONSTANT 4
#define BY_REFLECTING 5
#define BY_REPLICATING 6
#define BY_WRAPPING 7
#define BY_COPYING 8

#define TABLE_TAPS 128 /* that resample_vectors keeps for a block of columns */
#define ROW_TAPS 256   /* and for a row */

typedef struct clp_resample_axis {
    clp_real scale;
    int x, y, low, rule;
    int most_taps, unused;
} clp_resample_axis;

typedef struct clp_resample_view {
    clp_word offset, n, c, d, h, w, end;
} clp_resample_view;

struct clp_scalars {
    clp_word border; /* the bits of a constant one */
};

typedef struct clp_resample_arguments {
    clp_resample_view in, out;
    clp_resample_axis d, h, w;
    struct clp_scalars scalars;
    clp_word batch, channels;
    int backward, channels_inner, streams, unused;
} clp_resample_arguments;

#endif
