#include "pooling.h"

#include <stdlib.h>
#include <string.h>

enum {
    PLANES_VERIFIED = 12,
    NOISE_PERIOD = 1000003,
    POISON = 0x7b
};

static const struct {
    const char *op;
    ref_operation operations[PASS_COUNT];
} kinds[] = {
    {"max", {REF_MAX_POOL, REF_MAX_POOL_BACKWARD}},
    {"adaptive_max", {REF_MAX_POOL, REF_MAX_POOL_BACKWARD}},
    {"unpool", {REF_MAX_UNPOOL, REF_MAX_UNPOOL_BACKWARD}},
    {"avg", {REF_AVG_POOL, REF_AVG_POOL_BACKWARD}},
    {"adaptive_avg", {REF_AVG_POOL, REF_AVG_POOL_BACKWARD}},
};

static const ref_operation *operations_of(const workload *row) {
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(kinds[i].op, row->op) == 0)
            return kinds[i].operations;
    die("workload %s: unknown op \"%s\"", row->name, row->op);
}

bool uses_indices(const workload *row) {
    return operations_of(row)[FORWARD] == REF_MAX_POOL ||
           operations_of(row)[FORWARD] == REF_MAX_UNPOOL;
}

static size_t size_of(const ref_tensor *tensor) {
    return (size_t)clpool_tensor_bytes(&tensor->view);
}

static void allocate(const pooling *job, ref_tensor *tensor) {
    must(clpool_allocate(job->runtime, &tensor->view));
    tensor->data = must_allocate(size_of(tensor));
}

/* Uniform in [-1, 1). The period is prime, so no two planes or rows are alike. */
static void fill_with_noise(const pooling *job, const ref_tensor *tensor) {
    uint64_t state = 1;
    size_t period = NOISE_PERIOD * clpool_dtype_size(tensor->view.dtype), bytes = size_of(tensor);
    int64_t elements = clpool_tensor_elements(&tensor->view);
    for (int64_t i = 0; i < NOISE_PERIOD && i < elements; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        ref_store(tensor->view.dtype, tensor->data, i,
                  ref_real((double)(state >> 40) / (1 << 23) - 1));
    }
    for (size_t at = period; at < bytes; at += period)
        memcpy((char *)tensor->data + at, tensor->data, bytes - at < period ? bytes - at : period);
    must(clpool_upload(job->runtime, &tensor->view, tensor->data, NULL));
}

static void poison(const pooling *job, const ref_tensor *tensor) {
    memset(tensor->data, POISON, size_of(tensor));
    must(clpool_upload(job->runtime, &tensor->view, tensor->data, NULL));
}

static void download(const pooling *job, const ref_tensor *tensor) {
    must(clpool_download(job->runtime, &tensor->view, tensor->data, NULL));
}

pooling open_pooling(clpool_runtime *runtime, const workload *row, const setting *how) {
    pooling job = {.runtime = runtime, .window = row->window, .launch = {.variant = how->variant}};
    memcpy(job.operations, operations_of(row), sizeof job.operations);
    job.window.index_format =
        how->indices == WINDOW_INDICES ? CLPOOL_INDEX_WINDOW : CLPOOL_INDEX_PLANE;
    bool cpu = clpool_runtime_device(runtime)->kind == CLPOOL_DEVICE_CPU;
    int64_t shape[] = {cpu ? row->batch_cpu : row->batch_gpu, row->channels, row->size[0],
                       row->size[1], row->size[2]};
    job.full.view = clpool_tensor_dense(NULL, how->dtype, how->layout, job.window.rank + 2, shape);
    must(clpool_describe_pooled(&job.window, &job.full.view, &job.pooled.view));
    allocate(&job, &job.full);
    allocate(&job, &job.pooled);
    if (uses_indices(row) && how->indices != NO_INDICES) {
        must(clpool_describe_indices(&job.window, &job.full.view, &job.indices.view));
        allocate(&job, &job.indices);
        fill_with_noise(&job, &job.full);
        must(clpool_max_pool(runtime, &job.window, &job.full.view, &job.pooled.view,
                             &job.indices.view, NULL));
        download(&job, &job.indices);
    }
    return job;
}

void close_pooling(pooling *job) {
    ref_tensor *tensors[] = {&job->full, &job->pooled, &job->indices};
    for (size_t i = 0; i < sizeof tensors / sizeof(ref_tensor *); i++) {
        clpool_release(&tensors[i]->view);
        free(tensors[i]->data);
    }
}

static clpool_status try_pass(const pooling *job, pass which) {
    clpool_runtime *runtime = job->runtime;
    const clpool_window *window = &job->window;
    const clpool_tensor *full = &job->full.view, *pooled = &job->pooled.view;
    const clpool_tensor *indices = job->indices.data ? &job->indices.view : NULL;
    switch (job->operations[which]) {
    case REF_MAX_POOL:
        return clpool_max_pool(runtime, window, full, pooled, indices, &job->launch);
    case REF_MAX_POOL_BACKWARD:
        return clpool_max_pool_backward(runtime, window, pooled, indices, full, &job->launch);
    case REF_MAX_UNPOOL:
        return clpool_max_unpool(runtime, window, pooled, indices, full, &job->launch);
    case REF_MAX_UNPOOL_BACKWARD:
        return clpool_max_unpool_backward(runtime, window, full, indices, pooled, &job->launch);
    case REF_AVG_POOL:
        return clpool_avg_pool(runtime, window, full, pooled, &job->launch);
    default:
        return clpool_avg_pool_backward(runtime, window, pooled, full, &job->launch);
    }
}

void enqueue_pass(const pooling *job, pass which) {
    must(try_pass(job, which));
}

static bool writes_full_size(const pooling *job, pass which) {
    return ref_signature_of(job->operations[which])->outputs & (REF_BIT(REF_X) | REF_BIT(REF_GX));
}

int64_t bytes_read(const pooling *job, pass which) {
    return (int64_t)size_of(writes_full_size(job, which) ? &job->pooled : &job->full);
}

int64_t bytes_written(const pooling *job, pass which) {
    return (int64_t)size_of(writes_full_size(job, which) ? &job->full : &job->pooled);
}

bool verify_pass(pooling *job, pass which, const char *name) {
    const ref_signature *signature = ref_signature_of(job->operations[which]);
    if ((signature->inputs & REF_BIT(REF_INDICES)) && !job->indices.data)
        return false;
    ref_call call = {.operation = job->operations[which], .window = job->window};
    for (ref_role role = 0; role <= REF_INDICES; role++) {
        ref_tensor *tensor = role == REF_INDICES      ? &job->indices
                             : ref_is_full_size(role) ? &job->full
                                                      : &job->pooled;
        if (!((signature->inputs | signature->outputs) & REF_BIT(role)) || !tensor->data)
            continue;
        call.tensors[role] = *tensor;
        if (signature->outputs & REF_BIT(role))
            poison(job, tensor);
        else if (role != REF_INDICES)
            fill_with_noise(job, tensor);
    }
    clpool_status status = try_pass(job, which);
    if (status == CLPOOL_UNSUPPORTED && job->launch.variant)
        return false;
    must(status);
    for (ref_role role = 0; role <= REF_INDICES; role++)
        if ((signature->outputs & REF_BIT(role)) && call.tensors[role].data)
            download(job, &call.tensors[role]);
    char message[REF_MESSAGE_SIZE];
    int64_t planes = job->full.view.shape[0] * job->full.view.shape[1];
    if (!ref_verify(&call, planes / PLANES_VERIFIED + 1, message))
        die("%s, %s: %s", name, signature->name, message);
    return true;
}
