/* The argument block of every ROI kernel. The host compiles this file too. */
#ifndef CLP_KERNELS_ROI_ARGUMENTS_H
#define CLP_KERNELS_ROI_ARGUMENTS_H

#include "../lib/scalars.h"

/* What a bin makes of its cells. */
#define ROI_ALIGN 0
#define ROI_ALIGN_MAX 1
#define ROI_MAX 2
#define ROI_PICK 3 /* the one that its index names */

/* A box's head is these ints, then a first and an end for each row of bins and for each column. */
#define HEAD_IMAGE 0 /* -1 if the box is left out */
#define HEAD_TOP 1   /* the cells that it reaches, with the ends excluded */
#define HEAD_BOTTOM 2
#define HEAD_LEFT 3
#define HEAD_RIGHT 4
#define HEAD_BINS 5

#define ROI_MASK_BITS 32

typedef struct clp_roi_view {
    clp_word offset, n, c, h, w;
    clp_word type; /* TYPE_NONE if the call has no such tensor */
} clp_roi_view;

typedef struct clp_roi_axis {
    clp_word cells, bins;
    clp_word taps; /* that a box has room for */
} clp_roi_axis;

struct clp_scalars {
    clp_real spatial_scale;
};

typedef struct clp_roi_arguments {
    clp_roi_view full, pooled, indices, boxes, batch_indices;
    clp_roi_axis h, w;
    clp_word batch, channels, box_count;
    /* Scratch has the heads, and from these bytes on the taps, and the masks or the stages. */
    clp_word taps_start, rest_start, stage_bytes;
    int sampling_ratio, aligned, accumulate, channels_inner;
    struct clp_scalars scalars;
} clp_roi_arguments;

#endif
