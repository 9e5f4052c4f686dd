/* Where windows lie along each axis, and how many there are. */
#include "core/window.h"

#include <inttypes.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/tensor.h"

/* Bounds the products that kernels form: cells in a window, and input times adaptive output. */
#define MAX_PRODUCT ((int64_t)1 << 60)

static bool pads_same(const clpool_window *window) {
    return window->padding == CLPOOL_PAD_SAME || window->padding == CLPOOL_PAD_SAME_LOWER;
}

static int64_t extent(const clpool_axis *axis) {
    return (axis->size - 1) * axis->dilation + 1;
}

static clpool_axis sliding_settings(const clpool_window *window, int i) {
    int64_t default_stride = window->default_stride == CLPOOL_STRIDE_ONE ? 1 : window->size[i];
    return (clpool_axis){
        .size = window->size[i],
        .stride = window->stride[i] ? window->stride[i] : default_stride,
        .dilation = clp_max(window->dilation[i], 1),
        .pad_low = window->pad_low[i],
        .pad_high = window->pad_high[i],
    };
}

static bool drops_outside_window(const clpool_window *window) {
    if (window->ceil_rule != CLPOOL_CEIL_DROP_IF_PADDED)
        return window->ceil_rule != CLPOOL_CEIL_KEEP;
    for (int i = 0; i < window->rank; i++)
        if (window->pad_low[i] || window->pad_high[i])
            return true;
    return false;
}

static int64_t count_windows(const clpool_window *window, const clpool_axis *axis) {
    if (axis->input == 0)
        return 0;
    if (pads_same(window))
        return clp_ceil_div(axis->input, axis->stride);
    int64_t slack = axis->input + axis->pad_low + axis->pad_high - extent(axis);
    if (window->rounding == CLPOOL_ROUND_DOWN || window->padding == CLPOOL_PAD_VALID)
        return clp_max(clp_floor_div(slack, axis->stride) + 1, 0);
    int64_t count = clp_ceil_div(slack, axis->stride) + 1;
    if (drops_outside_window(window) && (count - 1) * axis->stride >= axis->input + axis->pad_low)
        count--;
    return clp_max(count, window->ceil_rule == CLPOOL_CEIL_AT_LEAST_ONE);
}

/* Works out what follows from the input's and the output's length. */
static void settle_padding(const clpool_window *window, clpool_axis *axis) {
    int64_t covered = axis->output ? (axis->output - 1) * axis->stride + extent(axis) : 0;
    int64_t needed = clp_max(covered - axis->input, 0);
    if (pads_same(window)) {
        axis->pad_low = (needed + (window->padding == CLPOOL_PAD_SAME_LOWER)) / 2;
        axis->pad_high = needed - axis->pad_low;
    }
    axis->overhang = clp_max(needed - axis->pad_low - axis->pad_high, 0);
}

static clpool_status place_adaptive(const clpool_window *window, int i, clpool_axis *axis) {
    int64_t input = axis->input;
    if (input == 0)
        return CLP_FAIL(
            CLPOOL_SHAPE_MISMATCH,
            "pooled axis %d has length 0, which adaptive and global windows cannot pool", i);
    int64_t asked = window->placement == CLPOOL_GLOBAL ? 1 : window->adaptive_output[i];
    int64_t output = asked ? asked : input;
    bool even = input % output == 0;
    if (!even && output > MAX_PRODUCT / input)
        return CLP_FAIL(CLPOOL_TOO_LARGE,
                        "adapting %" PRId64 " cells to %" PRId64 " overflows the window bounds",
                        input, output);
    axis->output = output;
    axis->dilation = 1;
    axis->stride = even ? input / output : 0;
    /* A window starts at most (output - gcd) / output of a cell past a cell's edge. */
    axis->size = clp_ceil_div(input + output - clp_gcd(input, output), output);
    return CLPOOL_OK;
}

static clpool_status place_fractional(const clpool_window *window, int i, clpool_axis *axis) {
    axis->output = window->adaptive_output[i];
    axis->size = window->size[i];
    axis->dilation = 1;
    if (axis->output + axis->size - 1 > axis->input)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                        "pooled axis %d has %" PRId64 " cells, too few for %" PRId64
                        " fractional windows of %" PRId64,
                        i, axis->input, axis->output, axis->size);
    return axis->output > MAX_PRODUCT / axis->input
               ? CLP_FAIL(CLPOOL_TOO_LARGE,
                          "%" PRId64 " windows over %" PRId64 " cells overflow their bounds",
                          axis->output, axis->input)
               : CLPOOL_OK;
}

static clpool_status place(const clpool_window *window, int i, int64_t input, clpool_axis *axis) {
    if (input < 0 || input > CLPOOL_MAX_EXTENT)
        return CLP_FAIL(input < 0 ? CLPOOL_INVALID_ARGUMENT : CLPOOL_TOO_LARGE,
                        "pooled axis %d has length %" PRId64 "; it must be 0 to 2^40", i, input);
    if (window->placement != CLPOOL_SLIDING) {
        *axis = (clpool_axis){.input = input};
        return (window->placement == CLPOOL_FRACTIONAL ? place_fractional
                                                       : place_adaptive)(window, i, axis);
    }
    *axis = sliding_settings(window, i);
    axis->input = input;
    axis->output = count_windows(window, axis);
    settle_padding(window, axis);
    return CLPOOL_OK;
}

static clpool_status check_cells(int rank, const clpool_axis *axes) {
    int64_t cells = 1, sizes[CLPOOL_MAX_WINDOW_RANK];
    bool overflow = false;
    for (int i = 0; i < rank; i++) {
        sizes[i] = axes[i].size;
        overflow |= clp_mul_overflows(cells, axes[i].size, &cells);
    }
    if (overflow || cells > MAX_PRODUCT)
        return CLP_FAIL(CLPOOL_TOO_LARGE, "a window of %s has more than 2^60 cells",
                        clp_shape_text(rank, sizes).text);
    return CLPOOL_OK;
}

int64_t clp_window_cells(int rank, const clpool_axis *axes) {
    int64_t cells = 1;
    for (int i = 0; i < rank; i++)
        cells *= axes[i].size;
    return cells;
}

clpool_status clpool_window_axes(const clpool_window *window, const int64_t *input_size,
                                 clpool_axis *axes) {
    CLP_TRY(clp_check_window(window));
    if (!input_size || !axes)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s is NULL", axes ? "input_size" : "axes");
    for (int i = 0; i < window->rank; i++) {
        CLP_TRY(place(window, i, input_size[i], &axes[i]));
        if (axes[i].output == 0 && window->empty_rule == CLPOOL_EMPTY_REFUSE)
            return CLP_FAIL(
                CLPOOL_SHAPE_MISMATCH,
                "an input of %s is too small: on pooled axis %d the window spans %" PRId64
                " cells, and there are %" PRId64 " with %" PRId64 " of padding",
                clp_shape_text(window->rank, input_size).text, i, extent(&axes[i]), axes[i].input,
                axes[i].pad_low + axes[i].pad_high);
    }
    return check_cells(window->rank, axes);
}

clpool_status clp_default_unpooled_size(const clpool_window *window, int axis, int64_t pooled,
                                        int64_t *size) {
    clpool_axis settings = sliding_settings(window, axis);
    if (pooled > 4 * CLPOOL_MAX_EXTENT / settings.stride)
        return CLP_FAIL(CLPOOL_TOO_LARGE,
                        "unpooling %" PRId64 " cells with stride %" PRId64 " passes 2^40", pooled,
                        settings.stride);
    *size = pooled * settings.stride;
    if (pooled > 0 && !pads_same(window))
        *size += extent(&settings) - settings.stride - settings.pad_low - settings.pad_high;
    return CLPOOL_OK;
}

static clpool_status place_unpooling(const clpool_window *window, int i, int64_t pooled,
                                     int64_t full, clpool_axis *axis) {
    CLP_TRY(place(window, i, full, axis));
    if (axis->output == pooled)
        return CLPOOL_OK;
    if (window->placement != CLPOOL_SLIDING)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                        "pooled axis %d has %" PRId64 " cells, but this window pools %" PRId64
                        " to %" PRId64,
                        i, pooled, full, axis->output);
    int64_t usual;
    CLP_TRY(clp_default_unpooled_size(window, i, pooled, &usual));
    if (full == 0 || clp_abs(full - usual) >= axis->stride)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                        "pooled axis %d cannot be unpooled from %" PRId64 " cells to %" PRId64
                        ": this window gives %" PRId64 ", give or take %" PRId64,
                        i, pooled, full, usual, axis->stride - 1);
    axis->output = pooled;
    settle_padding(window, axis);
    return CLPOOL_OK;
}

clpool_status clp_unpooling_axes(const clpool_window *window, const int64_t *pooled_size,
                                 const int64_t *full_size, clpool_axis *axes) {
    for (int i = 0; i < window->rank; i++)
        CLP_TRY(place_unpooling(window, i, pooled_size[i], full_size[i], &axes[i]));
    return check_cells(window->rank, axes);
}
