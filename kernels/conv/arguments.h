/* The argument block of every convolution kernel, which the host compiles too.
 *
 * Forward and input gradient are one problem: each cell of `out` gathers from `in`. For the input
 * gradient the host swaps and flips the weights' axes, and the stride becomes `spacing`. A weight
 * gradient reads `in` and `out` and writes `weights`. A bias gradient is that of a depthwise 1x1
 * window over an `in` that is absent, and counts as ones. */
#ifndef CLP_KERNELS_CONV_ARGUMENTS_H
#define CLP_KERNELS_CONV_ARGUMENTS_H

#include "../lib/scalars.h"

/* How a CPU kernel's vectors lie. */
#define FORM_DENSE 0     /* along output channels, times one input channel */
#define FORM_DEPTHWISE 1 /* along channels, on both sides */
#define FORM_DOTS 2      /* along input channels, summed over the lanes at the end */
#define FORM_BIAS 3      /* along channels, with no input */

#define WINOGRAD_TAPS 16 /* that a 3x3 window is transformed into */

/* For weights, n is the output channel within its group and c the input channel. */
typedef struct clp_conv_view {
    clp_word offset, n, c, d, h, w, group;
    clp_word end; /* a load may read on to this element; 0 if the tensor is absent or empty */
    clp_word type;
} clp_conv_view;

/* Tap u of output i is at i * stride - pad + u * dilation. Input cell k is at k * spacing. So every
 * tap_step-th tap meets a cell, each cell_step cells on from the last. */
typedef struct clp_conv_axis {
    clp_word input, output, size, stride, dilation, pad, spacing;
    clp_word tap_step, cell_step;
} clp_conv_axis;

/* Some of a tensor's pixels, numbered in row-major order. */
typedef struct clp_conv_box {
    clp_word n, d, h, w, images, layers, rows, columns;
} clp_conv_box;

/* Weights or their gradients at the workspace's element `start`, with the axes: part, group, block
 * of outputs, chunk of inputs, the taps t, u and v, input in the chunk, output in the block. Zeros
 * fill them. With `mixed`, a block spans groups of that many channels: its lane i is an input
 * channel, and row r of the chunk holds the weights to the output channel i ^ r. */
typedef struct clp_conv_packing {
    clp_word start, blocks, chunks, chunk, block;
    int parts;
    short mixed;
    short interleaved; /* unless 0, a block is in the order of held_at() for this many items */
    clp_word elements; /* of one part */
} clp_conv_packing;

/* A CPU work-item's own slice of the workspace has any packed weights of its own, staged input,
 * staged output, bias, and any staged residual. A tile lies in one layer of the depth. */
typedef struct clp_conv_tiling {
    int images, rows, columns;  /* a tile's size */
    int taps_down, taps_across; /* of a piece of the window, for which input is staged at a time */
    int pitch;                  /* values per pixel of staged input */
    int block;                  /* output channels at a time */
    int extra_elements;         /* at the slice's end, for Winograd's transforms */
    int reads_in_place;         /* input is staged only where it meets padding */
    clp_word down, across, blocks; /* how many cover a plane, and a group */
    clp_word start, weight_elements, input_elements, output_elements, slice_elements;
} clp_conv_tiling;

/* A matrix in the workspace with a column for each pixel of a box. */
typedef struct clp_conv_columns {
    clp_word start, rows, column_major, group;
    clp_conv_box box, target; /* `target`: the outputs that are made from it */
} clp_conv_columns;

typedef struct clp_conv_arguments {
    clp_conv_view in, out, weights, bias, residual;
    clp_conv_axis d, h, w;
    clp_word batch, groups, in_channels, out_channels; /* channels per group */
    clp_epilogue_arguments epilogue;
    short accumulate, writes_weights;
    int channels_inner; /* neighbouring work-items take neighbouring channels */
    clp_conv_packing packing;
    clp_conv_tiling tiling;
    clp_conv_columns columns;
} clp_conv_arguments;

#endif
