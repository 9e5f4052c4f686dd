/* Takes the place of this folder's other files in a build without oneDNN. */
#include "../onednn.h"

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

onednn *open_onednn_pooling(const pooling_layer *layer) {
    return NULL;
}

onednn *open_onednn_concat(const ref_tensor *parts, int count, const ref_tensor *whole) {
    return NULL;
}

onednn *open_onednn_conv(const conv_layer *layer, const int64_t *pad_high, conv_result result) {
    return NULL;
}

onednn *open_onednn_batch_norm(const ref_tensor *t, bool backward) {
    return NULL;
}

onednn *open_onednn_softmax(const ref_tensor *t, bool is_log, bool backward) {
    return NULL;
}

onednn *open_onednn_resize(const ref_tensor *t, bool is_linear, bool backward) {
    return NULL;
}

onednn *open_onednn_matmul(const ref_tensor *given) {
    return NULL;
}

void run_onednn(const onednn *peer) {
}

void *onednn_result(const onednn *peer) {
    return NULL;
}

void close_onednn(onednn *peer) {
}

const char *onednn_version(void) {
    return NULL;
}
// NOLINTEND(misc-unused-parameters)
