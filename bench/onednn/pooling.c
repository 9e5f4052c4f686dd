#if BENCH_HAS_ONEDNN
#include "primitive.h"

typedef struct geometry {
    dnnl_alg_kind_t algorithm;
    dnnl_dims_t size, stride, gaps, low, high;
} geometry;

/* False if oneDNN cannot express the window. */
static bool translate(const pooling_layer *layer, geometry *g) {
    const clpool_window *window = layer->window;
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    must(clpool_window_axes(window, layer->full->view.shape + 2, axes));
    bool padded = false, overhangs = false;
    for (int i = 0; i < window->rank; i++) {
        const clpool_axis *axis = &axes[i];
        bool slides = window->placement == CLPOOL_SLIDING;
        if (slides ? axis->pad_low >= axis->size : axis->input % axis->output != 0)
            return false;
        g->size[i] = axis->size;
        g->stride[i] = slides ? axis->stride : axis->size;
        g->low[i] = axis->pad_low;
        g->high[i] = axis->pad_high + axis->overhang;
        padded |= axis->pad_low > 0 || axis->pad_high > 0;
        overhangs |= axis->overhang > 0;
    }
    /* It rounds up by padding, which must then stay out of the divisor. */
    bool real_cells = padded ? window->divisor_rule == CLPOOL_DIVIDE_REAL : overhangs;
    g->algorithm = layer->takes_maximum ? dnnl_pooling_max
                   : real_cells         ? dnnl_pooling_avg_exclude_padding
                                        : dnnl_pooling_avg_include_padding;
    return layer->takes_maximum || real_cells || !overhangs;
}

static onednn *open_in(const pooling_layer *layer, const geometry *g, dnnl_format_tag_t tag) {
    dnnl_memory_desc_t full = describe(&layer->full->view, 1, tag);
    dnnl_memory_desc_t pooled = describe(&layer->pooled->view, 1, tag);
    const operand forward_operands[] = {{layer->pooled, 1, DNNL_ARG_DST},
                                        {layer->full, 1, DNNL_ARG_SRC}};
    const operand backward_operands[] = {{layer->full, 1, DNNL_ARG_DIFF_SRC},
                                         {layer->pooled, 1, DNNL_ARG_DIFF_DST}};
    dnnl_primitive_desc_t forward = NULL, backward = NULL;
    bool planned = PLANNED(dnnl_pooling_forward_primitive_desc_create, &forward, shared_engine(),
                           ref_is_float(layer->full->view.dtype) ? dnnl_forward_training
                                                                 : dnnl_forward_inference,
                           g->algorithm, full, pooled, g->stride, g->size, g->gaps, g->low, g->high,
                           shared_settings());
    if (planned && layer->backward)
        planned = PLANNED(dnnl_pooling_backward_primitive_desc_create, &backward, shared_engine(),
                          g->algorithm, full, pooled, g->stride, g->size, g->gaps, g->low, g->high,
                          forward, shared_settings());
    onednn *peer = NULL;
    if (planned && (!layer->backward || layer->takes_maximum))
        peer = open_primitive(forward, forward_operands, 2, NULL);
    else
        dnnl_primitive_desc_destroy(forward);
    if (planned && layer->backward)
        peer = open_primitive(backward, backward_operands, 2, peer);
    dnnl_memory_desc_destroy(full);
    dnnl_memory_desc_destroy(pooled);
    return peer;
}

/* Channels in blocks as wide as the processor's vectors. */
static dnnl_format_tag_t blocked_layout(int rank) {
    static const dnnl_format_tag_t tags[2][CLPOOL_MAX_WINDOW_RANK] = {
        {dnnl_nCw8c, dnnl_nChw8c, dnnl_nCdhw8c}, {dnnl_nCw16c, dnnl_nChw16c, dnnl_nCdhw16c}};
    return tags[has_instructions(dnnl_cpu_isa_avx512_core)][rank - 1];
}

onednn *open_onednn_pooling(const pooling_layer *layer) {
    geometry g = {0};
    if (!translate(layer, &g))
        return NULL;
    onednn *own = open_in(layer, &g, dnnl_format_tag_undef);
    /* Channels-last tensors suit its vector kernels as they are. */
    if (layer->full->view.strides[1] == 1 || layer->full->view.shape[1] == 1)
        return own;
    static const dnnl_format_tag_t channels_last[] = {dnnl_nwc, dnnl_nhwc, dnnl_ndhwc};
    int rank = layer->window->rank;
    return faster_of(own, open_in(layer, &g,
                                  ref_is_float(layer->full->view.dtype) ? blocked_layout(rank)
                                                                        : channels_last[rank - 1]));
}
#endif
