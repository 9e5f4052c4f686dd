#include "conv_peer.h"

#if BENCH_HAS_ONEDNN
#include "bench.h"

#include <math.h>
#include <oneapi/dnnl/dnnl.h>
#include <stdlib.h>
#include <string.h>

enum {
    X,
    Y,
    W,
    TENSORS,
    TRIAL_RUNS = 7
};

#define MUST(function, ...)                                                                        \
    do {                                                                                           \
        dnnl_status_t status = function(__VA_ARGS__);                                              \
        if (status != dnnl_success)                                                                \
            die(#function " failed with status %d", (int)status);                                  \
    } while (0)

struct conv_peer {
    dnnl_engine_t engine;
    dnnl_stream_t stream;
    dnnl_primitive_t convolution, reorders[TENSORS];
    dnnl_memory_t given[TENSORS], preferred[TENSORS]; /* the second is NULL without a reorder */
    dnnl_memory_t scratch;
    conv_result result;
};

static const struct {
    int output, arguments[TENSORS];
} passes[] = {
    [CONV_Y] = {Y, {DNNL_ARG_SRC, DNNL_ARG_DST, DNNL_ARG_WEIGHTS}},
    [CONV_GX] = {X, {DNNL_ARG_DIFF_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_WEIGHTS}},
    [CONV_GW] = {W, {DNNL_ARG_SRC, DNNL_ARG_DIFF_DST, DNNL_ARG_DIFF_WEIGHTS}},
};

/* oneDNN gives grouped weights an axis for the group. */
static dnnl_memory_desc_t describe(const clpool_tensor *view, int64_t groups, bool any_layout) {
    dnnl_dims_t shape = {groups}, strides = {view->strides[0] * view->shape[0] / groups};
    int first = groups > 1;
    for (int i = 0; i < view->rank; i++) {
        shape[first + i] = view->shape[i] / (i == 0 ? groups : 1);
        strides[first + i] = view->strides[i];
    }
    dnnl_memory_desc_t description;
    if (any_layout)
        MUST(dnnl_memory_desc_create_with_tag, &description, first + view->rank, shape, dnnl_f32,
             dnnl_format_tag_any);
    else
        MUST(dnnl_memory_desc_create_with_strides, &description, first + view->rank, shape,
             dnnl_f32, strides);
    return description;
}

static dnnl_primitive_desc_t plan(const conv_peer *peer, const conv_layer *layer,
                                  const int64_t *pad_high, const dnnl_memory_desc_t *d) {
    int skipped = 2 - layer->rank;
    dnnl_dims_t stride, gaps, low, high;
    for (int i = 0; i < layer->rank; i++) {
        stride[i] = layer->stride[skipped + i];
        gaps[i] = layer->dilation[skipped + i] - 1;
        low[i] = layer->pad_low[skipped + i];
        high[i] = pad_high[i];
    }
    dnnl_primitive_attr_t settings;
    MUST(dnnl_primitive_attr_create, &settings);
    MUST(dnnl_primitive_attr_set_scratchpad_mode, settings, dnnl_scratchpad_mode_user);
    dnnl_primitive_desc_t forward, backward = NULL;
    MUST(dnnl_convolution_forward_primitive_desc_create, &forward, peer->engine,
         dnnl_forward_training, dnnl_convolution_auto, d[X], d[W], NULL, d[Y], stride, gaps, low,
         high, settings);
    if (peer->result == CONV_GX)
        MUST(dnnl_convolution_backward_data_primitive_desc_create, &backward, peer->engine,
             dnnl_convolution_auto, d[X], d[W], d[Y], stride, gaps, low, high, forward, settings);
    if (peer->result == CONV_GW)
        MUST(dnnl_convolution_backward_weights_primitive_desc_create, &backward, peer->engine,
             dnnl_convolution_auto, d[X], d[W], NULL, d[Y], stride, gaps, low, high, forward,
             settings);
    dnnl_primitive_attr_destroy(settings);
    if (backward)
        dnnl_primitive_desc_destroy(forward);
    return backward ? backward : forward;
}

static dnnl_memory_t allocate(const conv_peer *peer, const_dnnl_memory_desc_t description) {
    dnnl_memory_t memory;
    MUST(dnnl_memory_create, &memory, description, peer->engine, DNNL_MEMORY_ALLOCATE);
    return memory;
}

static void *data_of(dnnl_memory_t memory) {
    void *data;
    MUST(dnnl_memory_get_data_handle, memory, &data);
    return data;
}

static const_dnnl_memory_desc_t query(const_dnnl_primitive_desc_t planned, int argument) {
    return dnnl_primitive_desc_query_md(planned, dnnl_query_exec_arg_md, argument);
}

static void add_tensor(conv_peer *peer, int which, const ref_tensor *tensor, int64_t groups,
                       const_dnnl_primitive_desc_t planned) {
    dnnl_memory_desc_t given = describe(&tensor->view, groups, false);
    const_dnnl_memory_desc_t preferred = query(planned, passes[peer->result].arguments[which]);
    peer->given[which] = allocate(peer, given);
    memcpy(data_of(peer->given[which]), tensor->data, dnnl_memory_desc_get_size(given));
    if (!dnnl_memory_desc_equal(given, preferred)) {
        bool is_output = which == passes[peer->result].output;
        dnnl_primitive_desc_t reorder;
        MUST(dnnl_reorder_primitive_desc_create, &reorder, is_output ? preferred : given,
             peer->engine, is_output ? given : preferred, peer->engine, NULL);
        MUST(dnnl_primitive_create, &peer->reorders[which], reorder);
        dnnl_primitive_desc_destroy(reorder);
        peer->preferred[which] = allocate(peer, preferred);
    }
    dnnl_memory_desc_destroy(given);
}

/* `free_layouts` has a bit for each tensor whose layout oneDNN may choose. */
static conv_peer *open_with(const conv_layer *layer, const int64_t *pad_high, conv_result result,
                            unsigned free_layouts) {
    conv_peer *peer = must_allocate(sizeof *peer);
    *peer = (conv_peer){.result = result};
    MUST(dnnl_engine_create, &peer->engine, dnnl_cpu, 0);
    MUST(dnnl_stream_create, &peer->stream, peer->engine, dnnl_stream_default_flags);
    const ref_tensor *tensors[TENSORS] = {&layer->x, &layer->y, &layer->w};
    dnnl_memory_desc_t asked[TENSORS];
    for (int i = 0; i < TENSORS; i++)
        asked[i] = describe(&tensors[i]->view, i == W ? layer->groups : 1, free_layouts >> i & 1);
    dnnl_primitive_desc_t planned = plan(peer, layer, pad_high, asked);
    MUST(dnnl_primitive_create, &peer->convolution, planned);
    peer->scratch = allocate(peer, query(planned, DNNL_ARG_SCRATCHPAD));
    for (int i = 0; i < TENSORS; i++) {
        add_tensor(peer, i, tensors[i], i == W ? layer->groups : 1, planned);
        dnnl_memory_desc_destroy(asked[i]);
    }
    dnnl_primitive_desc_destroy(planned);
    return peer;
}

static void reorder(const conv_peer *peer, int which, dnnl_memory_t from, dnnl_memory_t to) {
    dnnl_exec_arg_t arguments[] = {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}};
    if (peer->reorders[which])
        MUST(dnnl_primitive_execute, peer->reorders[which], peer->stream, 2, arguments);
}

void run_conv_peer(const conv_peer *peer) {
    int output = passes[peer->result].output;
    dnnl_exec_arg_t arguments[TENSORS + 1] = {[TENSORS] = {DNNL_ARG_SCRATCHPAD, peer->scratch}};
    for (int i = 0; i < TENSORS; i++) {
        arguments[i] = (dnnl_exec_arg_t){passes[peer->result].arguments[i],
                                         peer->preferred[i] ? peer->preferred[i] : peer->given[i]};
        if (i != output)
            reorder(peer, i, peer->given[i], peer->preferred[i]);
    }
    MUST(dnnl_primitive_execute, peer->convolution, peer->stream, TENSORS + 1, arguments);
    reorder(peer, output, peer->preferred[output], peer->given[output]);
    MUST(dnnl_stream_wait, peer->stream);
}

static double best_time(const conv_peer *peer) {
    double best = INFINITY;
    for (int i = 0; i < TRIAL_RUNS; i++) {
        double start = now_ms();
        run_conv_peer(peer);
        best = fmin(best, now_ms() - start);
    }
    return best;
}

conv_peer *open_conv_peer(const conv_layer *layer, const int64_t *pad_high, conv_result result) {
    conv_peer *own_layout = open_with(layer, pad_high, result, 1u << W);
    conv_peer *any_layout = open_with(layer, pad_high, result, 1u << W | 1u << X | 1u << Y);
    bool own_wins = best_time(own_layout) <= best_time(any_layout);
    conv_peer *peer = own_wins ? own_layout : any_layout;
    close_conv_peer(own_wins ? any_layout : own_layout);
    const ref_tensor *output = conv_output(layer, result);
    memcpy(output->data, data_of(peer->given[passes[result].output]),
           (size_t)clpool_tensor_bytes(&output->view));
    return peer;
}

void close_conv_peer(conv_peer *peer) {
    if (!peer)
        return;
    for (int i = 0; i < TENSORS; i++) {
        dnnl_primitive_destroy(peer->reorders[i]);
        dnnl_memory_destroy(peer->given[i]);
        dnnl_memory_destroy(peer->preferred[i]);
    }
    dnnl_memory_destroy(peer->scratch);
    dnnl_primitive_destroy(peer->convolution);
    dnnl_stream_destroy(peer->stream);
    dnnl_engine_destroy(peer->engine);
    free(peer);
}
#endif
