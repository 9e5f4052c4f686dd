/* What makes a convolution valid, and the shapes that it gives. */
#include <clpool/conv.h>
#include <inttypes.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/overlap.h"
#include "core/tensor.h"
#include "core/window.h"
#include "ops/conv/family.h"

/* A window with the weights' size and its defaults filled in, and the layer's channels. */
typedef struct layer {
    clpool_window window;
    int64_t groups, in_channels, out_channels;
    const clp_operand *weights;
} layer;

static clp_text shape_of(const clpool_tensor *tensor) {
    return clp_shape_text(tensor->rank, tensor->shape);
}

static clpool_status check_rank(const clpool_window *window) {
    if (!window)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the window is NULL");
    if (window->rank < 1 || window->rank > CLPOOL_MAX_WINDOW_RANK)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "the window's rank is %d; a convolution's must be 1, 2 or 3", window->rank);
    return CLPOOL_OK;
}

static clpool_status describe_layer(const clpool_window *window, int64_t groups,
                                    const clp_operand *weights, layer *found) {
    const clpool_tensor *w = weights->tensor;
    CLP_TRY(check_rank(window));
    CLP_TRY(clp_check_shape(weights->name, w));
    if (window->placement != CLPOOL_SLIDING)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "a convolution's window must be a sliding one");
    if (groups < 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "groups is negative: %" PRId64, groups);
    if (w->rank != window->rank + 2)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, but %d-D weights have %d axes",
                        weights->name, shape_of(w).text, window->rank, window->rank + 2);
    *found = (layer){*window, groups ? groups : 1, 0, w->shape[0], weights};
    if (w->shape[0] % found->groups != 0)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                        "%s is %s, but %" PRId64 " groups do not divide its output channels",
                        weights->name, shape_of(w).text, groups);
    if (clp_mul_overflows(w->shape[1], found->groups, &found->in_channels))
        return CLP_FAIL(CLPOOL_TOO_LARGE, "%" PRId64 " groups overflow the channels", groups);
    found->window.default_stride = CLPOOL_STRIDE_ONE;
    for (int i = 0; i < window->rank; i++) {
        if (w->shape[2 + i] == 0)
            return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, which has no taps", weights->name,
                            shape_of(w).text);
        if (window->size[i] != 0 && window->size[i] != w->shape[2 + i])
            return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                            "the window's size[%d] is %" PRId64 ", but %s is %s", i,
                            window->size[i], weights->name, shape_of(w).text);
        found->window.size[i] = w->shape[2 + i];
    }
    return CLPOOL_OK;
}

/* `plane` points into the shape, so that plane[-1] is the number of channels. */
static clpool_status find_plane(const layer *in, const clp_operand *operand, int64_t channels,
                                const int64_t **plane) {
    CLP_TRY(clp_plane_size(&in->window, operand->name, operand->tensor, plane));
    if ((*plane)[-1] != channels)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                        "%s is %s, but must have %" PRId64
                        " channels: %s is %s and groups is %" PRId64,
                        operand->name, shape_of(operand->tensor).text, channels, in->weights->name,
                        shape_of(in->weights->tensor).text, in->groups);
    return CLPOOL_OK;
}

static clpool_status describe_like(const clpool_tensor *model, int rank, int64_t channels,
                                   const int64_t *plane, clpool_tensor *result) {
    if (!result)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the tensor to describe is NULL");
    int64_t shape[CLPOOL_MAX_RANK] = {model->shape[0]};
    shape[model->rank - rank - 1] = channels;
    memcpy(shape + model->rank - rank, plane, (size_t)rank * sizeof *plane);
    clpool_tensor described = clpool_tensor_like(model, model->dtype, shape);
    CLP_TRY(clp_check_shape("the result", &described));
    *result = described;
    return CLPOOL_OK;
}

static clpool_status convolve(const layer *in, const clp_operand *x, clpool_axis *axes,
                              clpool_tensor *y) {
    const int64_t *plane;
    CLP_TRY(find_plane(in, x, in->in_channels, &plane));
    CLP_TRY(clpool_window_axes(&in->window, plane, axes));
    int64_t size[CLPOOL_MAX_WINDOW_RANK];
    for (int i = 0; i < in->window.rank; i++)
        size[i] = axes[i].output;
    return describe_like(x->tensor, in->window.rank, in->out_channels, size, y);
}

/* `size` may be NULL. */
static clpool_status transpose(const layer *in, const clp_operand *y, const int64_t *size,
                               clpool_axis *axes, clpool_tensor *x) {
    const clpool_window *window = &in->window;
    const int64_t *plane;
    CLP_TRY(find_plane(in, y, in->out_channels, &plane));
    int64_t full[CLPOOL_MAX_WINDOW_RANK], placed[CLPOOL_MAX_WINDOW_RANK];
    for (int i = 0; i < window->rank; i++) {
        int64_t usual;
        CLP_TRY(clp_default_unpooled_size(window, i, plane[i], &usual));
        full[i] = size ? size[i] : usual;
        if (!size && usual < 1 && plane[i] > 0)
            return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                            "%s is %s, which leaves no cell on axis %d once the padding is removed",
                            y->name, shape_of(y->tensor).text, i);
        bool padded_out = window->padding <= CLPOOL_PAD_VALID && usual > 0 && full[i] > usual &&
                          full[i] - usual < window->dilation[i];
        placed[i] = padded_out ? usual : full[i];
    }
    if (clp_unpooling_axes(window, plane, placed, axes) != CLPOOL_OK)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, which a plane of %s does not give: %s",
                        y->name, shape_of(y->tensor).text, clp_shape_text(window->rank, full).text,
                        clpool_last_error());
    for (int i = 0; i < window->rank; i++)
        axes[i].input = full[i];
    return describe_like(y->tensor, window->rank, in->in_channels, full, x);
}

clpool_status clpool_describe_convolved(const clpool_window *window, int64_t groups,
                                        const clpool_tensor *x, const clpool_tensor *w,
                                        clpool_tensor *y) {
    clp_operand weights = {.name = "w", .tensor = w};
    layer found;
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    CLP_TRY(describe_layer(window, groups, &weights, &found));
    return convolve(&found, &(clp_operand){.name = "x", .tensor = x}, axes, y);
}

clpool_status clpool_describe_conv_transposed(const clpool_window *window, int64_t groups,
                                              const clpool_tensor *y, const clpool_tensor *w,
                                              const int64_t *size, clpool_tensor *x) {
    clp_operand weights = {.name = "w", .tensor = w};
    layer found;
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    CLP_TRY(describe_layer(window, groups, &weights, &found));
    return transpose(&found, &(clp_operand){.name = "y", .tensor = y}, size, axes, x);
}

static clpool_status check_operand(const clp_operand *operand, const clpool_device *device) {
    const clpool_tensor *tensor = operand->tensor;
    CLP_TRY(clp_check_operand(operand->name, tensor, operand->written));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): NULL has just been refused
    if (!clp_is_float(tensor->dtype))
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but convolution needs floating point",
                        operand->name, clpool_dtype_name(tensor->dtype));
    if (tensor->dtype == CLPOOL_FLOAT64 && !device->has_float64)
        return CLP_FAIL(CLPOOL_UNSUPPORTED, "%s is float64, and the device \"%s\" has none",
                        operand->name, device->name);
    return CLPOOL_OK;
}

static clpool_status check_bias(const clp_operand *bias, int64_t channels) {
    if (bias->name && (bias->tensor->rank != 1 || bias->tensor->shape[0] != channels))
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, but must have one axis of %" PRId64,
                        bias->name, shape_of(bias->tensor).text, channels);
    return CLPOOL_OK;
}

static clpool_status check_bias_pass(const clpool_window *window, const clp_operand *operands,
                                     clpool_axis *axes) {
    const clp_operand *gy = &operands[CLP_CONV_Y];
    CLP_TRY(check_rank(window));
    clpool_window cell = {.rank = window->rank, .empty_rule = CLPOOL_EMPTY_ALLOW};
    for (int i = 0; i < cell.rank; i++)
        cell.size[i] = 1;
    const int64_t *plane;
    CLP_TRY(clp_plane_size(&cell, gy->name, gy->tensor, &plane));
    CLP_TRY(clpool_window_axes(&cell, plane, axes));
    return check_bias(&operands[CLP_CONV_B], plane[-1]);
}

static clpool_status check_match(const clp_operand *given, const clpool_tensor *wanted,
                                 const clp_operand *source) {
    const clpool_tensor *tensor = given->tensor;
    if (tensor->dtype != wanted->dtype)
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but %s is %s", given->name,
                        clpool_dtype_name(tensor->dtype), source->name,
                        clpool_dtype_name(wanted->dtype));
    if (!clp_same_shape(tensor, wanted))
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, but must be %s for this %s of %s",
                        given->name, shape_of(tensor).text, shape_of(wanted).text, source->name,
                        shape_of(source->tensor).text);
    return CLPOOL_OK;
}

clpool_status clp_check_conv(const clp_call *call, const clpool_device *device,
                             const clpool_launch *launch, clp_geometry *geometry) {
    (void)launch;
    const clp_conv_op *op = (const clp_conv_op *)call->op;
    const clpool_window *window = call->attrs->has_window ? &call->attrs->window : NULL;
    clpool_axis *axes = geometry->axes;
    clp_operand operands[CLP_CONV_ROLES] = {0};
    unsigned needed = call->op->outputs |
                      (call->op->inputs & ~(CLP_ARG(CLP_CONV_B) | CLP_ARG(CLP_CONV_RESIDUAL)));
    for (size_t role = 0; role < CLP_CONV_ROLES; role++)
        if (call->tensors[role] || needed & CLP_ARG(role)) {
            operands[role] = (clp_operand){.name = clp_arg_name(call->op, role),
                                           .tensor = call->tensors[role],
                                           .written = call->op->outputs & CLP_ARG(role)};
            CLP_TRY(check_operand(&operands[role], device));
        }
    if (op->direction == CLP_CONV_BIAS)
        return check_bias_pass(window, operands, axes);

    const clp_operand *x = &operands[CLP_CONV_X], *y = &operands[CLP_CONV_Y];
    layer found;
    clpool_tensor wanted;
    CLP_TRY(describe_layer(window, call->attrs->groups, &operands[CLP_CONV_W], &found));
    CLP_TRY(check_bias(&operands[CLP_CONV_B],
                       op->direction == CLP_CONV_INPUT ? found.in_channels : found.out_channels));
    if (op->direction == CLP_CONV_FORWARD && !op->takes_transposed_sizes) {
        CLP_TRY(convolve(&found, x, axes, &wanted));
        return check_match(y, &wanted, x);
    }
    const int64_t *size;
    CLP_TRY(find_plane(&found, x, found.in_channels, &size));
    CLP_TRY(transpose(&found, y, size, axes, &wanted));
    return check_match(x, &wanted, y);
}
