/* Windows: which cells make each output, and by which conventions. Nothing here needs a device.
 *
 * With every setting at zero a window behaves as PyTorch's does. The settings are independent;
 * clpool_window_like() fills them in for another framework. */
#ifndef CLPOOL_WINDOW_H
#define CLPOOL_WINDOW_H

#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

#define CLPOOL_MAX_WINDOW_RANK 3

/* The limit on a pooled axis's length, padding, stride and dilated window size. */
#define CLPOOL_MAX_EXTENT ((int64_t)1 << 40)

typedef enum clpool_placement {
    CLPOOL_SLIDING = 0,  /* window i starts at i * stride - pad_low */
    CLPOOL_ADAPTIVE = 1, /* window i of o over n cells is [floor(i*n/o), ceil((i+1)*n/o)) */
    CLPOOL_GLOBAL = 2,   /* one window over the whole plane; the output's axes have length 1 */
    /* adaptive_output windows of `size`, spread at random: see clpool_fractional_max_pool() */
    CLPOOL_FRACTIONAL = 3,
} clpool_placement;

/* All but the first need pad_low and pad_high to be zero, and ignore `rounding`. */
typedef enum clpool_padding {
    CLPOOL_PAD_EXPLICIT = 0,
    CLPOOL_PAD_VALID = 1,      /* none; only whole windows */
    CLPOOL_PAD_SAME = 2,       /* ceil(n / stride) outputs; an odd cell of padding goes last */
    CLPOOL_PAD_SAME_LOWER = 3, /* likewise; an odd cell of padding goes first */
} clpool_padding;

typedef enum clpool_rounding {
    CLPOOL_ROUND_DOWN = 0,
    CLPOOL_ROUND_UP = 1, /* ceil_mode, cover_all, ignore_border=False: see clpool_ceil_rule */
} clpool_rounding;

/* When rounding up, what becomes of a last window that starts past the input's end. */
typedef enum clpool_ceil_rule {
    CLPOOL_CEIL_DROP = 0,           /* dropped (PyTorch, ONNX) */
    CLPOOL_CEIL_DROP_IF_PADDED = 1, /* dropped only if some axis has padding (Torch7) */
    CLPOOL_CEIL_KEEP = 2,           /* kept, with no real cell in it (Chainer) */
    CLPOOL_CEIL_AT_LEAST_ONE = 3,   /* dropped, and any input has at least one window (Theano) */
} clpool_ceil_rule;

/* What a stride of zero stands for. */
typedef enum clpool_default_stride {
    CLPOOL_STRIDE_WINDOW = 0,
    CLPOOL_STRIDE_ONE = 1,
} clpool_default_stride;

/* For an input too small to hold one window. */
typedef enum clpool_empty_rule {
    CLPOOL_EMPTY_REFUSE = 0,
    CLPOOL_EMPTY_ALLOW = 1, /* the output axis has length 0 */
} clpool_empty_rule;

/* Which cells an average divides by, unless `divisor` is set. No cell gives an average of 0. */
typedef enum clpool_divisor_rule {
    CLPOOL_DIVIDE_PADDED = 0, /* real cells and padding, but not what rounding up adds */
    CLPOOL_DIVIDE_REAL = 1,   /* real cells only */
    CLPOOL_DIVIDE_WINDOW = 2, /* the whole window, wherever it lies */
} clpool_divisor_rule;

/* How the maximum treats NaN. Among equal values, -0 and +0 too, the first in row-major order
 * wins. Padding never wins. Integers ignore this setting. */
typedef enum clpool_nan_rule {
    CLPOOL_NAN_LAST = 0,       /* NaN wins; the index is the last NaN's */
    CLPOOL_NAN_FIRST = 1,      /* NaN wins; the index is the first NaN's */
    CLPOOL_NAN_SKIP = 2,       /* only values above -inf win; with none, as for an empty window */
    CLPOOL_NAN_FIRST_CELL = 3, /* NaN wins only as the window's first real cell */
} clpool_nan_rule;

/* Where the gradient of a tied maximum goes. */
typedef enum clpool_tie_rule {
    CLPOOL_TIE_FIRST = 0,
    CLPOOL_TIE_ALL = 1, /* whole to every cell equal to it. Needs the _from_values calls */
} clpool_tie_rule;

typedef enum clpool_lp_rule {
    /* (mean(x^p) * cells in a whole window)^(1/p), the mean by divisor_rule alone (PyTorch) */
    CLPOOL_LP_SCALED_MEAN = 0,
    CLPOOL_LP_NORM = 1, /* sum(|x|^p)^(1/p) (ONNX) */
} clpool_lp_rule;

/* What an index means, shown for cell (n, c, h, w) of an N x C x H x W input, whatever its strides.
 *
 * Indices are int32 or int64; window-local ones may also be uint8 (up to 255 cells) or uint16 (up
 * to 65,535). A window without a maximum has the index "none": all bits set (-1, 255 or 65,535),
 * or 0 where indices count from 1. Gradients and unpooling skip it. */
typedef enum clpool_index_format {
    CLPOOL_INDEX_PLANE = 0,                /* h*W + w */
    CLPOOL_INDEX_WINDOW = 1,               /* ky*size[1] + kx, padded slots counted; the fastest */
    CLPOOL_INDEX_PLANE_FROM_ONE = 2,       /* h*W + w + 1 */
    CLPOOL_INDEX_SAMPLE = 3,               /* (c*H + h)*W + w */
    CLPOOL_INDEX_TENSOR = 4,               /* ((n*C + c)*H + h)*W + w */
    CLPOOL_INDEX_TENSOR_COLUMN_MAJOR = 5,  /* ((n*C + c)*W + w)*H + h */
    CLPOOL_INDEX_SAMPLE_CHANNELS_LAST = 6, /* (h*W + w)*C + c */
    CLPOOL_INDEX_TENSOR_CHANNELS_LAST = 7, /* ((n*H + h)*W + w)*C + c */
} clpool_index_format;

/* A window pools the last `rank` axes of a tensor with rank + 2 axes (N, C, spatial) or rank + 1
 * (no batch axis). Arrays run from the outermost pooled axis: {height, width} in 2-D.
 * Only sliding windows have stride, dilation and padding, and adaptive and global ones no size. */
typedef struct clpool_window {
    int rank; /* 1 to 3 */
    clpool_placement placement;
    int64_t size[CLPOOL_MAX_WINDOW_RANK];
    int64_t stride[CLPOOL_MAX_WINDOW_RANK];   /* 0: see default_stride */
    int64_t dilation[CLPOOL_MAX_WINDOW_RANK]; /* 0 or 1: adjacent cells */
    int64_t pad_low[CLPOOL_MAX_WINDOW_RANK];
    int64_t pad_high[CLPOOL_MAX_WINDOW_RANK];
    int64_t adaptive_output[CLPOOL_MAX_WINDOW_RANK]; /* 0: the input's length */
    int64_t divisor; /* replaces divisor_rule in averages; may be negative */
    clpool_padding padding;
    clpool_rounding rounding;
    clpool_ceil_rule ceil_rule;
    clpool_default_stride default_stride;
    clpool_empty_rule empty_rule;
    clpool_divisor_rule divisor_rule;
    clpool_nan_rule nan_rule;
    clpool_tie_rule tie_rule;
    clpool_lp_rule lp_rule;
    clpool_index_format index_format;
    int32_t reserved[16];
} clpool_window;

/* One pooled axis with every default and padding mode worked out. */
typedef struct clpool_axis {
    int64_t input, output;
    int64_t size;   /* for adaptive windows, the longest */
    int64_t stride; /* 0 for windows that are not evenly spaced */
    int64_t dilation;
    int64_t pad_low, pad_high;
    int64_t overhang; /* cells that the last window reaches past pad_high, from rounding up */
    int64_t reserved[2];
} clpool_axis;

/* Lays the window over `input_size`; both arrays have window->rank entries. */
CLPOOL_API clpool_status clpool_window_axes(const clpool_window *window, const int64_t *input_size,
                                            clpool_axis *axes);

/* The next three describe a result for clpool_allocate(): no gaps, no buffer, and the memory order
 * of the tensor given. */

/* What pooling x gives. */
CLPOOL_API clpool_status clpool_describe_pooled(const clpool_window *window, const clpool_tensor *x,
                                                clpool_tensor *y);

/* The indices that max pooling x gives: int64, or for window-local ones the narrowest type. */
CLPOOL_API clpool_status clpool_describe_indices(const clpool_window *window,
                                                 const clpool_tensor *x, clpool_tensor *indices);

/* What unpooling gives. `size` has window->rank entries: pass the size before pooling to restore an
 * odd one. It must pool to the size given, or lie less than a stride from the default. NULL means
 * that default, (n - 1) * stride + dilated size - padding, or n * stride for same padding; only
 * sliding windows have one. */
CLPOOL_API clpool_status clpool_describe_unpooled(const clpool_window *window,
                                                  const clpool_tensor *pooled, const int64_t *size,
                                                  clpool_tensor *unpooled);

/* A format's name ("plane", "window", "plane-from-one", "sample", "tensor", "tensor-column-major",
 * "sample-channels-last", "tensor-channels-last"), or NULL past the last. */
CLPOOL_API const char *clpool_index_format_name(clpool_index_format format);

CLPOOL_END_DECLS

#endif
