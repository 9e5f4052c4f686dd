#include "linked_peer.h"

#include "bench.h"
#include "conv.h"
#include "matmul.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    SUMMED_TERMS = 1024, /* stands for a mean or a sum of exponentials */
    BLOCK = 4096         /* elements that are compared at a time, in a loop that vectorises */
};

static int first_output(const case_call *call) {
    return __builtin_ctz(call->outputs);
}

/* A maximum's backward pass gets the x that gave the indices, which the peer pools for its own. */
static void open_pooling(linked_peer *peer, const trial *t) {
    const case_layer *layer = t->call.layer;
    bool takes_maximum = strcmp(layer->kind->name, "max") == 0;
    bool backward = t->call.step->pass == PASS_BACKWARD;
    const ref_tensor *full =
        t->tensors[backward && !takes_maximum ? CLPOOL_ROLE_GX : CLPOOL_ROLE_X];
    const ref_tensor *pooled = t->tensors[backward ? CLPOOL_ROLE_GY : CLPOOL_ROLE_Y];
    peer->primitive = open_onednn_pooling(
        &(pooling_layer){&layer->row.window, full, pooled, takes_maximum, backward});
    /* Every window over a maximum may add to its gradient. */
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    must(clpool_window_axes(&layer->row.window, full->view.shape + 2, axes));
    for (int i = 0; takes_maximum && backward && i < layer->row.window.rank; i++)
        peer->terms *= axes[i].size;
}

/* It sums in another order than we do, so it is held to the reference instead. */
static bool open_conv(linked_peer *peer, trial *t) {
    case_call theirs = t->call;
    conv_layer layer = conv_layer_of(&theirs);
    peer->terms = 0;
    peer->primitive = open_onednn_conv(&layer, theirs.layer->row.window.pad_high,
                                       (conv_result)theirs.step->operation);
    if (!peer->primitive)
        return true;
    theirs.args[first_output(&theirs)].data = onednn_result(peer->primitive);
    char message[CASE_MESSAGE_SIZE];
    if (theirs.layer->family->verify(&theirs, VERIFIED_TERMS, message))
        return true;
    snprintf(t->error, sizeof t->error, "in oneDNN's result, %.900s", message);
    return false;
}

/* It has no group normalisation, and only one rule for each kind of resizing. */
static void open_layer(linked_peer *peer, const case_call *call) {
    const char *kind = call->layer->kind->name, *extra = call->layer->extra;
    bool backward = call->step->pass == PASS_BACKWARD, is_log = strcmp(kind, "log_softmax") == 0;
    ref_tensor product[5];
    if (strcmp(kind, "batch_norm") == 0 && !*extra)
        *peer = (linked_peer){open_onednn_batch_norm(call->args, backward), SUMMED_TERMS};
    if ((is_log || strcmp(kind, "softmax") == 0) && !*extra)
        *peer = (linked_peer){open_onednn_softmax(call->args, is_log, backward), SUMMED_TERMS};
    if (strcmp(kind, "resize") == 0 && (!*extra || strcmp(extra, "nearest") == 0))
        peer->primitive = open_onednn_resize(call->args, !*extra, backward);
    if (strcmp(kind, "matmul") == 0 && call->layer->row.dtype == CLPOOL_FLOAT32) {
        pose_product(call, product);
        *peer = (linked_peer){open_onednn_matmul(product), product->view.shape[2]};
    }
}

bool open_linked_peer(linked_peer *peer, trial *t) {
    const case_call *call = &t->call;
    const char *kind = call->layer->kind->name;
    *peer = (linked_peer){.terms = 1};
    if (strcmp(kind, "max") == 0 || strcmp(kind, "avg") == 0 || strcmp(kind, "quantized_avg") == 0)
        open_pooling(peer, t);
    if (strcmp(call->layer->family->name, "split") == 0 && first_output(call) == 0 &&
        !call->layer->row.dropped)
        peer->primitive = open_onednn_concat(call->args + 1, call->count - 1, call->args);
    open_layer(peer, call);
    return strcmp(kind, "conv") != 0 || open_conv(peer, t);
}

static bool all_within(const float *ours, const float *theirs, int count, float tolerance) {
    int near = 0;
    for (int i = 0; i < count; i++)
        near += fabsf(ours[i] - theirs[i]) <= tolerance;
    return near == count;
}

static double number_at(clpool_dtype dtype, const void *data, int position) {
    ref_value value = ref_load(dtype, data, position);
    return ref_is_float(dtype) ? value.real : (double)value.integer;
}

bool agrees_with_peer(const linked_peer *peer, trial *t) {
    if (!peer->primitive || !peer->terms)
        return true;
    const ref_tensor *result = &t->call.args[first_output(&t->call)];
    clpool_dtype dtype = result->view.dtype;
    size_t size = clpool_dtype_size(dtype);
    /* Terms are below 1, and a peer may round a 16-bit sum after each. */
    float tolerance = dtype == CLPOOL_BFLOAT16  ? 0x1p-3F
                      : dtype == CLPOOL_FLOAT16 ? 0x1p-6F
                                                : fmaxf(1e-5F, (float)peer->terms * 0x1p-23F);
    int64_t end = result->view.offset + clpool_tensor_elements(&result->view);
    for (int64_t at = result->view.offset; at < end; at += BLOCK) {
        int count = end - at < BLOCK ? (int)(end - at) : BLOCK;
        const void *a = (const char *)result->data + (size_t)at * size;
        const void *b = (const char *)onednn_result(peer->primitive) + (size_t)at * size;
        if (dtype == CLPOOL_FLOAT32 ? all_within(a, b, count, tolerance)
                                    : memcmp(a, b, (size_t)count * size) == 0)
            continue;
        for (int i = 0; i < count; i++) {
            double ours = number_at(dtype, a, i), peers = number_at(dtype, b, i);
            /* It multiplies integer sums by a reciprocal, which may tip a tie. */
            if (!(fabs(ours - peers) <=
                  (ref_is_float(dtype) ? tolerance * (1 + fabs(peers)) : 1))) {
                snprintf(t->error, sizeof t->error,
                         "position %" PRId64 " holds %g, but oneDNN gives %g", at + i, ours, peers);
                return false;
            }
        }
    }
    return true;
}
