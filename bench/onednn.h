/* oneDNN as a peer: one pass, with its primitives and memory made once.
 *
 * Each open function copies its inputs from mapped tensors, runs the pass, and returns NULL if
 * oneDNN has no equivalent, refuses the type, or is not linked. Where oneDNN has a favourite layout
 * it gets the faster of that, with the reorders counted, and the tensors' own. */
#ifndef BENCH_ONEDNN_H
#define BENCH_ONEDNN_H

#include "reference/conv.h"

#include <clpool/window.h>

enum {
    ONEDNN_MOST_OPERANDS = 17
};

typedef struct onednn onednn;

typedef struct pooling_layer {
    const clpool_window *window;
    const ref_tensor *full;   /* x, for either pass */
    const ref_tensor *pooled; /* gy, for the backward pass */
    bool takes_maximum, backward;
} pooling_layer;

/* Max pooling is in training mode, and writes or reads oneDNN's own workspace. */
onednn *open_onednn_pooling(const pooling_layer *layer);

onednn *open_onednn_concat(const ref_tensor *parts, int count, const ref_tensor *whole);

/* Reordering the weights counts in its time, as packing does in ours. */
onednn *open_onednn_conv(const conv_layer *layer, const int64_t *pad_high, conv_result result);

/* The tensors are those of the references in cases/, with no bias for a product. */
onednn *open_onednn_batch_norm(const ref_tensor *t, bool backward);
onednn *open_onednn_softmax(const ref_tensor *t, bool is_log, bool backward);
onednn *open_onednn_resize(const ref_tensor *t, bool is_linear, bool backward);
onednn *open_onednn_matmul(const ref_tensor *given);

void run_onednn(const onednn *peer);

/* A buffer that holds the output as ours does. */
void *onednn_result(const onednn *peer);

/* NULL is allowed. */
void close_onednn(onednn *peer);

/* Such as "3.1.0", or NULL if it is not linked. */
const char *onednn_version(void);

#endif
