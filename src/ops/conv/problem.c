#include "ops/conv/problem.h"

#include "core/arithmetic.h"
#include "core/tensor.h"

#define SMALL ((int64_t)1 << 30)

clp_conv_role clp_conv_role_of(clp_conv_direction direction, int buffer) {
    static const clp_conv_role roles[][CLP_CONV_RESIDUAL_BUFFER] = {
        [CLP_CONV_FORWARD] = {CLP_CONV_X, CLP_CONV_Y, CLP_CONV_W, CLP_CONV_B},
        [CLP_CONV_INPUT] = {CLP_CONV_Y, CLP_CONV_X, CLP_CONV_W, CLP_CONV_B},
        [CLP_CONV_WEIGHTS] = {CLP_CONV_X, CLP_CONV_Y, CLP_CONV_W, CLP_CONV_B},
        [CLP_CONV_BIAS] = {CLP_CONV_X, CLP_CONV_Y, CLP_CONV_B, CLP_CONV_W},
    };
    return buffer == CLP_CONV_RESIDUAL_BUFFER ? CLP_CONV_RESIDUAL : roles[direction][buffer];
}

/* The stride of the axis that is `back` from the end, or 0 if it is missing or has one cell. */
static int64_t step(const clpool_tensor *tensor, int back) {
    int axis = tensor->rank - back;
    return axis >= 0 && back > 0 && tensor->shape[axis] > 1 ? tensor->strides[axis] : 0;
}

/* `rank` is the number of spatial axes; -1 makes a lone axis n. */
static clp_conv_view view_of(const clpool_tensor *tensor, int rank) {
    if (!tensor || clpool_tensor_elements(tensor) == 0)
        return (clp_conv_view){0};
    return (clp_conv_view){.offset = tensor->offset,
                           .n = step(tensor, rank + 2),
                           .c = step(tensor, rank + 1),
                           .d = rank > 2 ? step(tensor, 3) : 0,
                           .h = rank > 1 ? step(tensor, 2) : 0,
                           .w = rank > 0 ? step(tensor, 1) : 0,
                           .end = clp_tensor_span(tensor).end,
                           .type = tensor->dtype};
}

clp_conv_axis clp_conv_identity(int64_t length) {
    return (clp_conv_axis){length, length, 1, 1, 1, 0, 1, 1, 1};
}

int64_t clp_conv_reach(const clp_conv_axis *axis, int64_t outputs) {
    return ((outputs - 1) * axis->stride + (axis->size - 1) * axis->dilation) / axis->spacing + 1;
}

static clp_conv_axis axis_of(const clpool_axis *axis) {
    int64_t dilation = axis->size > 1 ? axis->dilation : 1;
    return (clp_conv_axis){axis->input, axis->output,  axis->size, axis->stride,
                           dilation,    axis->pad_low, 1,          1,
                           dilation};
}

static void transpose_axis(clp_conv_axis *axis, clp_word *weights_offset, clp_word *weights_step) {
    int64_t common = clp_gcd(axis->stride, axis->dilation);
    *axis = (clp_conv_axis){.input = axis->output,
                            .output = axis->input,
                            .size = axis->size,
                            .stride = 1,
                            .dilation = axis->dilation,
                            .pad = (axis->size - 1) * axis->dilation - axis->pad,
                            .spacing = axis->stride,
                            .tap_step = axis->stride / common,
                            .cell_step = axis->dilation / common};
    *weights_offset += (axis->size - 1) * *weights_step;
    *weights_step = -*weights_step;
}

static void swap(clp_word *a, clp_word *b) {
    clp_word was = *a;
    *a = *b;
    *b = was;
}

static bool is_identity(const clp_conv_axis *axis) {
    return axis->size == 1 && axis->stride == 1 && axis->spacing == 1 && axis->pad == 0 &&
           axis->input == axis->output;
}

/* One tap with a stride is a view of the input, from which nothing unused is staged. */
static void subsample(clp_conv_axis *axis, clp_word *input_step) {
    if (axis->size > 1 || axis->pad != 0 || axis->stride >= axis->input)
        return;
    *input_step *= axis->stride;
    axis->input = clp_ceil_div(axis->input, axis->stride);
    axis->stride = 1;
}

/* A 1x1 window sees planes without gaps as long rows. */
static void merge_rows(clp_conv_arguments *a) {
    int64_t width = a->w.output;
    if (!is_identity(&a->h) || !is_identity(&a->w) || a->in.h != a->in.w * width ||
        a->out.h != a->out.w * width || a->residual.h != a->residual.w * width)
        return;
    a->w = clp_conv_identity(a->h.output * width);
    a->h = clp_conv_identity(1);
    a->in.h = a->out.h = a->residual.h = 0;
}

static bool is_absent(const clp_conv_axis *axis) {
    return is_identity(axis) && axis->output == 1;
}

bool clp_conv_has_depth(const clp_conv_arguments *a) {
    return !is_absent(&a->d);
}

/* Layers of one row are the rows of a 2-D problem. */
static void drop_depth(clp_conv_arguments *a) {
    if (!is_absent(&a->h) || !clp_conv_has_depth(a))
        return;
    a->h = a->d;
    a->d = clp_conv_identity(1);
    clp_conv_view *views[] = {&a->in, &a->out, &a->weights, &a->residual};
    for (size_t i = 0; i < CLP_COUNT(views); i++)
        swap(&views[i]->d, &views[i]->h);
    merge_rows(a);
}

static bool is_small(const clp_conv_axis *axis) {
    return axis->output * axis->stride + axis->size * axis->dilation + clp_abs(axis->pad) +
               axis->stride + axis->spacing + axis->input <
           SMALL / 16;
}

static bool has_small_offsets(const clp_conv_arguments *a) {
    return is_small(&a->d) && is_small(&a->h) && is_small(&a->w) && a->in.end < SMALL &&
           a->out.end < SMALL && a->weights.end < SMALL && a->bias.end < SMALL &&
           a->residual.end < SMALL &&
           (double)clp_conv_pixels(a) * (double)(a->groups * a->out_channels) < SMALL &&
           clp_conv_weight_count(a) < SMALL;
}

clp_problem clp_pose_conv(const clp_call *call, const clpool_axis *axes, clp_setup setup) {
    int rank = call->attrs->window.rank;
    clp_conv_direction direction = clp_direction_of(call->op);
    const clpool_tensor *y = call->tensors[CLP_CONV_Y];
    const clpool_tensor *w = call->tensors[clp_conv_role_of(direction, CLP_CONV_WEIGHTS_BUFFER)];
    bool for_bias = direction == CLP_CONV_BIAS;
    clp_problem problem = {.direction = direction, .sum_type = CLPOOL_FLOAT32};
    clp_conv_arguments *a = &problem.arguments;
    *a = (clp_conv_arguments){
        .in = view_of(call->tensors[clp_conv_role_of(direction, CLP_CONV_IN)], rank),
        .out = view_of(call->tensors[clp_conv_role_of(direction, CLP_CONV_OUT)], rank),
        .weights = view_of(w, for_bias ? -1 : rank),
        .bias = view_of(call->tensors[clp_conv_role_of(direction, CLP_CONV_BIAS_BUFFER)], 0),
        .residual = view_of(call->tensors[CLP_CONV_RESIDUAL], rank),
        .d = rank > 2 ? axis_of(&axes[0]) : clp_conv_identity(1),
        .h = rank > 1 ? axis_of(&axes[rank - 2]) : clp_conv_identity(1),
        .w = axis_of(&axes[rank - 1]),
        .batch = y->rank == rank + 2 ? y->shape[0] : 1,
        .groups = clp_max(for_bias ? w->shape[0] : call->attrs->groups, 1),
        .in_channels = for_bias ? 1 : w->shape[1],
        .accumulate = setup.accumulate,
        .writes_weights = (short)(direction >= CLP_CONV_WEIGHTS),
    };
    a->out_channels = w->shape[0] / a->groups;
    a->weights.group = a->weights.n * a->out_channels;
    if (direction == CLP_CONV_INPUT) {
        transpose_axis(&a->d, &a->weights.offset, &a->weights.d);
        transpose_axis(&a->h, &a->weights.offset, &a->weights.h);
        transpose_axis(&a->w, &a->weights.offset, &a->weights.w);
        swap(&a->weights.n, &a->weights.c);
        swap(&a->in_channels, &a->out_channels);
    }
    subsample(&a->d, &a->in.d);
    subsample(&a->h, &a->in.h);
    if (a->in.w != 1)
        subsample(&a->w, &a->in.w);
    merge_rows(a);
    drop_depth(a);
    a->channels_inner = a->out.c != 0 && (a->out.w == 0 || clp_abs(a->out.c) < clp_abs(a->out.w));
    for (size_t role = 0; role < CLP_CONV_ROLES; role++)
        if (call->tensors[role] && call->tensors[role]->dtype == CLPOOL_FLOAT64)
            problem.sum_type = CLPOOL_FLOAT64;
    problem.small_offsets = !setup.wide && has_small_offsets(a);
    problem.misaligned = setup.misaligned;
    /* A product's or a second gradient's weights may be what changes from call to call. */
    problem.keeps_packing =
        setup.keeps_packing && direction <= CLP_CONV_INPUT && call->op == clp_conv_op_at(direction);
    return problem;
}
