#if BENCH_HAS_ONEDNN
#include "primitive.h"

enum {
    X,
    Y,
    W,
    TENSORS
};

static const struct {
    int output, arguments[TENSORS];
} passes[] = {
    [CONV_Y] = {Y, {DNNL_ARG_SRC, DNNL_ARG_DST, DNNL_ARG_WEIGHTS}},
    [CONV_GX] = {X, {DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS}},
    [CONV_GW] = {W, {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_WEIGHTS}},
};

/* NULL if there is no implementation. */
static dnnl_primitive_desc_t plan(const conv_layer *layer, const int64_t *pad_high,
                                  conv_result result, const dnnl_memory_desc_t *d) {
    dnnl_dims_t stride, gaps, low, high;
    for (int i = 0; i < layer->rank; i++) {
        stride[i] = layer->stride[i];
        gaps[i] = layer->dilation[i] - 1;
        low[i] = layer->pad_low[i];
        high[i] = pad_high[i];
    }
    dnnl_primitive_desc_t forward, backward;
    if (!PLANNED(dnnl_convolution_forward_primitive_desc_create, &forward, shared_engine(),
                 dnnl_forward_training, dnnl_convolution_auto, d[X], d[W], NULL, d[Y], stride, gaps,
                 low, high, shared_settings()))
        return NULL;
    if (result == CONV_Y)
        return forward;
    bool planned = result == CONV_GX
                       ? PLANNED(dnnl_convolution_backward_data_primitive_desc_create, &backward,
                                 shared_engine(), dnnl_convolution_auto, d[X], d[W], d[Y], stride,
                                 gaps, low, high, forward, shared_settings())
                       : PLANNED(dnnl_convolution_backward_weights_primitive_desc_create, &backward,
                                 shared_engine(), dnnl_convolution_auto, d[X], d[W], NULL, d[Y],
                                 stride, gaps, low, high, forward, shared_settings());
    dnnl_primitive_desc_destroy(forward);
    return planned ? backward : NULL;
}

/* `tag` is for x and y. oneDNN always chooses the weights' layout. */
static onednn *open_in(const conv_layer *layer, const int64_t *pad_high, conv_result result,
                       dnnl_format_tag_t tag) {
    const ref_tensor *tensors[TENSORS] = {&layer->x, &layer->y, &layer->w};
    dnnl_memory_desc_t asked[TENSORS];
    operand operands[TENSORS];
    for (int i = 0; i < TENSORS; i++) {
        int64_t groups = i == W ? layer->groups : 1;
        asked[i] = describe(&tensors[i]->view, groups, i == W ? dnnl_format_tag_any : tag);
        operands[(i + TENSORS - passes[result].output) % TENSORS] =
            (operand){tensors[i], groups, passes[result].arguments[i]};
    }
    dnnl_primitive_desc_t planned = plan(layer, pad_high, result, asked);
    for (int i = 0; i < TENSORS; i++)
        dnnl_memory_desc_destroy(asked[i]);
    return planned ? open_primitive(planned, operands, TENSORS, NULL) : NULL;
}

onednn *open_onednn_conv(const conv_layer *layer, const int64_t *pad_high, conv_result result) {
    /* In 16 bits it may round partial sums, which is another, cheaper job. */
    if (layer->x.view.dtype != CLPOOL_FLOAT32)
        return NULL;
    return faster_of(open_in(layer, pad_high, result, dnnl_format_tag_undef),
                     open_in(layer, pad_high, result, dnnl_format_tag_any));
}
#endif
