#include "mirror.h"

#include <stdlib.h>
#include <string.h>

enum {
    NOISE_PERIOD = 1000003, /* prime, so that no two planes or rows are alike */
    POISON = 0x7b
};

static size_t size_of(const ref_tensor *tensor) {
    return (size_t)clpool_tensor_bytes(&tensor->view);
}

ref_tensor open_mirror(clpool_runtime *runtime, clpool_tensor description) {
    ref_tensor tensor = {.view = description};
    must(clpool_allocate(runtime, &tensor.view));
    tensor.data = must_allocate(size_of(&tensor));
    return tensor;
}

void close_mirror(ref_tensor *tensor) {
    clpool_release(&tensor->view);
    free(tensor->data);
}

void fill_with_noise(clpool_runtime *runtime, const ref_tensor *tensor, uint64_t seed) {
    size_t period = NOISE_PERIOD * clpool_dtype_size(tensor->view.dtype), bytes = size_of(tensor);
    int64_t elements = clpool_tensor_elements(&tensor->view);
    for (int64_t i = 0; i < NOISE_PERIOD && i < elements; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        ref_store(tensor->view.dtype, tensor->data, i,
                  ref_real((double)(seed >> 40) / (1 << 23) - 1));
    }
    for (size_t at = period; at < bytes; at += period)
        memcpy((char *)tensor->data + at, tensor->data, bytes - at < period ? bytes - at : period);
    must(clpool_upload(runtime, &tensor->view, tensor->data, NULL));
}

void poison(clpool_runtime *runtime, const ref_tensor *tensor) {
    memset(tensor->data, POISON, size_of(tensor));
    must(clpool_upload(runtime, &tensor->view, tensor->data, NULL));
}

void download(clpool_runtime *runtime, const ref_tensor *tensor) {
    must(clpool_download(runtime, &tensor->view, tensor->data, NULL));
}
