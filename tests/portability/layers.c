#include "layers.h"

#include "support/invoke.h"

#include <string.h>

#define NCHW CLPOOL_CHANNELS_FIRST
#define NHWC CLPOOL_CHANNELS_LAST

// clang-format off
static const layer layers[] = {
    {"3s2",        POOLING,       NCHW, {128, 64, 112, 112}, 3,  2, 1},
    {"2s2",        POOLING,       NHWC, {8, 64, 360, 480},   2,  2, 0},
    {"13",         POOLING,       NCHW, {256, 512, 20, 20},  13, 1, 6},
    {"global",     POOLING,       NCHW, {1024, 2048, 7, 7},  1,  0, 0},
    {"bins",       POOLING,       NHWC, {16, 2048, 60, 60},  6,  0, 0},
    {"odd",        PLANE_POOLING, NCHW, {64, 17, 55, 55},    3,  2, 0},
    {"3",          POOLING,       NHWC, {256, 288, 35, 35},  3,  1, 1},
    {"5",          POOLING,       NCHW, {256, 512, 20, 20},  5,  1, 2},
    {"31",         POOLING,       NCHW, {32, 16, 352, 352},  31, 1, 15},
    {"plane",      POOLING,       NCHW, {1, 3, 4000, 6000},  1,  0, 0},
    {"uneven",     POOLING,       NCHW, {16, 64, 50, 50},    21, 0, 0},
    {"2s2-rgb",    POOLING,       NHWC, {8, 3, 360, 480},    2,  2, 0},
    {"concat",     CONCAT,        NCHW, {16, 128, 256, 256}, 0,  0, 0},
    {"concat-rgb", CONCAT,        NHWC, {512, 3, 256, 256},  0,  0, 0},
    {"pixels",     CONCAT,        NHWC, {16, 70, 256, 256},  0,  0, 0},
    {"turned",     TURNED_CONCAT, NHWC, {16, 128, 256, 256}, 0,  0, 0},
    {"conv3",      CONV,          NCHW, {64, 64, 56, 56},    3,  1, 1},
    {"conv7s2",    CONV,          NHWC, {64, 3, 224, 224},   7,  2, 3},
    {"depthwise",  DEPTHWISE,     NHWC, {64, 144, 56, 56},   3,  1, 1},
};
// clang-format on

const layer *layer_at(size_t position) {
    return position < sizeof layers / sizeof *layers ? &layers[position] : NULL;
}

typedef struct planning {
    clpool_runtime *runtime;
    const layer *layer;
    const char *operation;
    clpool_window window;
    clpool_tensor x;
    clpool_launch launch;
} planning;

static bool is(const planning *p, const char *operation) {
    return strcmp(p->operation, operation) == 0;
}

static clpool_window window_of(const layer *l) {
    clpool_window window = {.rank = 2};
    if (l->kind == POOLING)
        window.index_format = CLPOOL_INDEX_WINDOW;
    window.placement = l->stride ? CLPOOL_SLIDING : CLPOOL_ADAPTIVE;
    for (int i = 0; i < window.rank; i++) {
        (l->stride ? window.size : window.adaptive_output)[i] = l->size;
        window.stride[i] = l->stride;
        window.pad_low[i] = window.pad_high[i] = l->pad;
    }
    return window;
}

static clpool_status plan_pooling(const planning *p) {
    ref_call call = {.window = p->window, .p = 2};
    while (call.operation < REF_OPERATION_COUNT && !is(p, ref_signature_of(call.operation)->name))
        call.operation++;
    if (call.operation == REF_OPERATION_COUNT)
        return CLPOOL_UNSUPPORTED;
    /* With the first tie alone, these would be max pooling and its gradient again. */
    if (strstr(p->operation, "from_values"))
        call.window.tie_rule = CLPOOL_TIE_ALL;
    clpool_tensor y, indices;
    if (clpool_describe_pooled(&p->window, &p->x, &y) ||
        clpool_describe_indices(&p->window, &p->x, &indices))
        return CLPOOL_INVALID_ARGUMENT;
    for (ref_role role = 0; role < REF_INDICES; role++)
        call.tensors[role].view = ref_is_full_size(role) ? p->x : y;
    call.tensors[REF_INDICES].view = indices;
    call.tensors[REF_CONVERTED].view = clpool_tensor_like(&indices, CLPOOL_INT64, NULL);
    return invoke(p->runtime, &call, &p->launch);
}

static clpool_status plan_concat(const planning *p) {
    const layer *l = p->layer;
    clpool_partition cut = {.axis = 1, .count = 2};
    clpool_layout other = l->layout == NHWC ? NCHW : NHWC;
    clpool_tensor parts[2];
    for (int i = 0; i < 2; i++)
        parts[i] = clpool_tensor_dense(
            NULL, p->x.dtype, l->kind == CONCAT ? l->layout : other, 4,
            (int64_t[]){l->shape[0], (l->shape[1] + i) / 2, l->shape[2], l->shape[3]});
    clpool_launch adding = p->launch;
    adding.accumulate = true;
    if (is(p, "concat"))
        return clpool_concat(p->runtime, &cut, parts, &p->x, &p->launch);
    if (is(p, "split"))
        return clpool_split(p->runtime, &cut, &p->x, parts, &p->launch);
    if (is(p, "split_backward"))
        return clpool_split_backward(p->runtime, &cut, parts, &p->x, &p->launch);
    if (is(p, "concat_backward"))
        return clpool_concat_backward(p->runtime, &cut, &p->x, parts, &adding);
    return CLPOOL_UNSUPPORTED;
}

static clpool_status plan_conv(const planning *p) {
    const layer *l = p->layer;
    const clpool_window *window = &p->window;
    const clpool_tensor *x = &p->x;
    int64_t groups = l->kind == DEPTHWISE ? l->shape[1] : 1;
    int64_t shape[] = {groups > 1 ? groups : 64, l->shape[1] / groups, l->size, l->size};
    clpool_tensor w = clpool_tensor_like(x, x->dtype, shape), y;
    clpool_tensor bias = clpool_tensor_dense(NULL, x->dtype, NCHW, 1, shape);
    if (clpool_describe_convolved(window, groups, x, &w, &y))
        return CLPOOL_INVALID_ARGUMENT;
    if (is(p, "conv"))
        return clpool_conv(p->runtime, window, groups, x, &w, &bias, &y, &p->launch);
    if (is(p, "conv_input_backward"))
        return clpool_conv_input_backward(p->runtime, window, groups, &y, &w, NULL, x, &p->launch);
    if (is(p, "conv_weights_backward"))
        return clpool_conv_weights_backward(p->runtime, window, groups, x, &y, &w, &p->launch);
    if (is(p, "conv_bias_backward"))
        return clpool_conv_bias_backward(p->runtime, window, &y, &bias, &p->launch);
    if (is(p, "conv_weights_double_backward"))
        return clpool_conv_weights_double_backward(p->runtime, window, groups, x, &y, &w, &y, x,
                                                   &p->launch);
    return CLPOOL_UNSUPPORTED;
}

clpool_status plan_layer(clpool_runtime *runtime, const layer *l, clpool_dtype dtype,
                         const char *operation, const char *variant) {
    planning p = {.runtime = runtime,
                  .layer = l,
                  .operation = operation,
                  .window = window_of(l),
                  .x = clpool_tensor_dense(NULL, dtype, l->layout, 4, l->shape),
                  .launch = {.compile_only = true, .variant = variant}};
    return l->kind >= CONV ? plan_conv(&p) : l->kind >= CONCAT ? plan_concat(&p) : plan_pooling(&p);
}
