/* The argument block of every pooling kernel. The host compiles this file too, and the block
 * stays under OpenCL's least limit of 1 KiB for arguments. */
#ifndef CLP_KERNELS_ARGUMENTS_H
#define CLP_KERNELS_ARGUMENTS_H

#include "../lib/scalars.h"

/* What a kernel computes. Reductions read the full-size side and write the pooled one. */
#define REDUCE_MAX 0
#define REDUCE_SUM 1
#define REDUCE_LP 2
#define REDUCE_PICK 3     /* the cell that the index names */
#define REDUCE_TIED_SUM 4 /* the sum over cells where x equals y */
#define REDUCE_LP_DOT 5   /* the sum weighted by dy/dx */
/* These go from windows back to their cells. */
#define BACKWARD_SUM 6
#define BACKWARD_ADD 7    /* to the cell that the index names */
#define BACKWARD_ASSIGN 8 /* likewise, and the last one stays */
#define BACKWARD_TIES 9
#define BACKWARD_LP 10
#define BACKWARD_LP_CURVATURE 11

/* The values of clpool_nan_rule. */
#define NAN_LAST 0
#define NAN_FIRST 1
#define NAN_SKIP 2
#define NAN_FIRST_CELL 3

/* Streaming stores move whole vectors, or else pieces of this many bytes. A backward pass has too
 * many stores to cut finely. */
#define STREAM_PIECE_OF(reduction, element_bytes)                                                  \
    ((reduction) >= BACKWARD_SUM && (element_bytes) >= 4 ? 32 : 16)

/* A linear map from (n, c, d, h, w) to an element's number, or to an index. */
typedef struct clp_steps {
    clp_word offset, n, c, d, h, w;
} clp_steps;

typedef struct clp_view {
    clp_steps steps;
    clp_word first, end; /* vector loads may read any element in this span; end is 0 if absent */
} clp_view;

typedef struct clp_pool_axis {
    clp_word input, output, size, stride, dilation, pad; /* stride 0: unevenly spaced */
    clp_word counted_first, counted_end;                 /* the cells that an average divides by */
    clp_word spacing_bits; /* of fractional windows: a float's, or for float64 samples a double's */
} clp_pool_axis;

/* Window-local indices apply the steps to a tap's number, the others to its coordinates. */
typedef struct clp_coding {
    clp_steps steps;
    short type, window_local;
    int none;
} clp_coding;

/* The buffers, in the order of a kernel's parameters. `in` is the tensor that is reduced.
 * Fractional windows' samples are in x, whose steps d, h and w lead to those axes' samples. */
enum {
    SLOT_IN,
    SLOT_OUT,
    SLOT_INDICES,
    SLOT_X,
    SLOT_Y,
    SLOT_GGX,
    SLOT_GGY,
    SLOT_COUNT
};

/* A quantised average's. */
struct clp_scalars {
    float ratio;
    short zero_point, output_zero_point;
};

typedef struct clp_pool_arguments {
    clp_view views[SLOT_COUNT];
    clp_pool_axis d, h, w;
    clp_coding coding, new_coding;
    clp_word batch, channels;
    clp_word divisor; /* 0 where it varies from window to window */
    clp_word lp_scale, lp_power_bits;
    /* The work: blocks per axis in the order walked, and how much of it one work-item takes. */
    clp_word grid[5], share, bands;
    clp_word tile_channels, tile_height, tile_width;
    clp_epilogue_arguments epilogue;
    struct clp_scalars scalars;
    short streaming; /* the bytes that a streaming store may move: a vector's, a piece's, or 0 */
    short channels_inner, lp_absolute, nan_rule, accumulate;
    short unrounded; /* the output has the type that sums have */
    int flat;        /* an index less its plane's first is the cell's w, with d and h at 0 */
} clp_pool_arguments;

#endif
