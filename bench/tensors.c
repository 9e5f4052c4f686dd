#include "tensors.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    NOISE_PERIOD = 1000003, /* prime, so that no two planes or rows are alike */
    SEED_SHIFT = 50021,
    POISON = 0x7b, /* repeated, it is a number far above any result in every type */
    BLOCK = 4096,  /* elements that are searched at a time, in a loop that vectorises */
};

static size_t size_of(const ref_tensor *tensor) {
    return (size_t)clpool_tensor_bytes(&tensor->view);
}

int64_t payload_of(const clpool_tensor *view) {
    return clpool_tensor_elements(view) * (int64_t)clpool_dtype_size(view->dtype);
}

ref_tensor open_tensor(clpool_runtime *runtime, clpool_tensor description, int64_t offset) {
    ref_tensor tensor = {.view = description};
    tensor.view.offset = offset;
    must(clpool_allocate(runtime, &tensor.view));
    return tensor;
}

static void map_for(clpool_runtime *runtime, ref_tensor *tensor, cl_map_flags use) {
    cl_int code;
    tensor->data = clEnqueueMapBuffer(clpool_runtime_queue(runtime), tensor->view.buffer, CL_TRUE,
                                      use, 0, size_of(tensor), 0, NULL, NULL, &code);
    must_cl(code, "clEnqueueMapBuffer");
}

void map_tensor(clpool_runtime *runtime, ref_tensor *tensor) {
    map_for(runtime, tensor, CL_MAP_READ);
}

void unmap_tensor(clpool_runtime *runtime, ref_tensor *tensor) {
    must_cl(clEnqueueUnmapMemObject(clpool_runtime_queue(runtime), tensor->view.buffer,
                                    tensor->data, 0, NULL, NULL),
            "clEnqueueUnmapMemObject");
    must(clpool_finish(runtime));
    tensor->data = NULL;
}

/* One period, made on first use. */
static const char *noise_of(clpool_dtype dtype) {
    static char *periods[CLPOOL_BFLOAT16 + 1];
    if (periods[dtype])
        return periods[dtype];
    periods[dtype] = must_allocate(NOISE_PERIOD * clpool_dtype_size(dtype));
    uint64_t state = 1;
    for (int64_t i = 0; i < NOISE_PERIOD; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        ref_store(dtype, periods[dtype], i, ref_real((double)(state >> 40) / (1 << 23) - 1));
    }
    return periods[dtype];
}

void fill_with_noise(clpool_runtime *runtime, ref_tensor *tensor, int seed) {
    const char *noise = noise_of(tensor->view.dtype);
    size_t size = clpool_dtype_size(tensor->view.dtype), bytes = size_of(tensor);
    size_t period = NOISE_PERIOD * size, phase = (size_t)seed * SEED_SHIFT % NOISE_PERIOD * size;
    map_for(runtime, tensor, CL_MAP_WRITE_INVALIDATE_REGION);
    for (size_t at = 0, run; at < bytes; at += run, phase = 0) {
        run = bytes - at < period - phase ? bytes - at : period - phase;
        memcpy((char *)tensor->data + at, noise + phase, run);
    }
    unmap_tensor(runtime, tensor);
}

void poison(clpool_runtime *runtime, ref_tensor *tensor) {
    map_for(runtime, tensor, CL_MAP_WRITE_INVALIDATE_REGION);
    memset(tensor->data, POISON, size_of(tensor));
    unmap_tensor(runtime, tensor);
}

/* Sums without an early exit, so that the loops vectorise. */
static int count_poisoned(const char *data, size_t size, int count) {
    int found = 0;
    for (int i = 0; size == 2 && i < count; i++)
        found += ((const uint16_t *)data)[i] == POISON * 0x0101U;
    for (int i = 0; size == 4 && i < count; i++)
        found += ((const uint32_t *)data)[i] == POISON * 0x01010101U;
    for (int i = 0; size == 8 && i < count; i++)
        found += ((const uint64_t *)data)[i] == POISON * 0x0101010101010101U;
    return found;
}

static int64_t end_of(const ref_tensor *tensor) {
    return tensor->view.offset + clpool_tensor_elements(&tensor->view);
}

static int block_at(int64_t at, int64_t end) {
    return end - at < BLOCK ? (int)(end - at) : BLOCK;
}

void check_written(const char *workload, const ref_tensor *tensor) {
    size_t size = clpool_dtype_size(tensor->view.dtype);
    for (int64_t at = tensor->view.offset, end = end_of(tensor); at < end; at += BLOCK)
        if (count_poisoned((const char *)tensor->data + (size_t)at * size, size, block_at(at, end)))
            die("%s: an element soon after position %" PRId64 " was not written", workload, at);
}

static bool all_within(const float *ours, const float *theirs, int count, float tolerance) {
    int near = 0;
    for (int i = 0; i < count; i++)
        near += fabsf(ours[i] - theirs[i]) <= tolerance;
    return near == count;
}

void check_agreement(const char *workload, const ref_tensor *tensor, const void *theirs,
                     int64_t terms) {
    clpool_dtype dtype = tensor->view.dtype;
    size_t size = clpool_dtype_size(dtype);
    /* Terms are below 1, and a peer may round a 16-bit sum after each. */
    float tolerance = dtype == CLPOOL_BFLOAT16  ? 0x1p-3F
                      : dtype == CLPOOL_FLOAT16 ? 0x1p-6F
                                                : fmaxf(1e-5F, (float)terms * 0x1p-23F);
    for (int64_t at = tensor->view.offset, end = end_of(tensor); at < end; at += BLOCK) {
        int count = block_at(at, end);
        const void *a = (const char *)tensor->data + (size_t)at * size;
        const void *b = (const char *)theirs + (size_t)at * size;
        if (dtype == CLPOOL_FLOAT32 ? all_within(a, b, count, tolerance)
                                    : memcmp(a, b, (size_t)count * size) == 0)
            continue;
        for (int i = 0; i < count; i++) {
            double ours = ref_load(dtype, a, i).real, peers = ref_load(dtype, b, i).real;
            if (!(fabs(ours - peers) <= tolerance * (1 + fabs(peers))))
                die("%s: position %" PRId64 " holds %g, but oneDNN gives %g", workload, at + i,
                    ours, peers);
        }
    }
}
