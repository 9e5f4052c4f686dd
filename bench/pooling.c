/* Pooling and unpooling workloads. Their extras are "ceil" and "exclude_pad". */
#include "job.h"
#include "mirror.h"
#include "reference/reference.h"

#include <stdlib.h>
#include <string.h>

enum {
    FORWARD,
    BACKWARD,
    PASS_COUNT,
    PLANES_VERIFIED = 12
};

typedef struct pooling {
    const char *name;
    clpool_runtime *runtime;
    clpool_window window;
    clpool_launch launch;
    const ref_operation *operations;
    ref_tensor full, pooled, indices;
} pooling;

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

static const ref_operation *operations_of(const char *op) {
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (strcmp(kinds[i].op, op) == 0)
            return kinds[i].operations;
    return NULL;
}

static bool takes(const char *op) {
    return operations_of(op) != NULL;
}

static clpool_window window_of(const workload *row, const setting *how) {
    clpool_window window = row->window;
    window.index_format = how->indices == WINDOW_INDICES ? CLPOOL_INDEX_WINDOW : CLPOOL_INDEX_PLANE;
    if (strcmp(row->extra, "ceil") == 0)
        window.rounding = CLPOOL_ROUND_UP;
    else if (strcmp(row->extra, "exclude_pad") == 0)
        window.divisor_rule = CLPOOL_DIVIDE_REAL;
    else if (*row->extra)
        die("workload %s: unknown extra \"%s\"", row->name, row->extra);
    return window;
}

static void find_indices(pooling *work) {
    clpool_tensor indices;
    must(clpool_describe_indices(&work->window, &work->full.view, &indices));
    work->indices = open_mirror(work->runtime, indices);
    fill_with_noise(work->runtime, &work->full, 1);
    must(clpool_max_pool(work->runtime, &work->window, &work->full.view, &work->pooled.view,
                         &work->indices.view, NULL));
    download(work->runtime, &work->indices);
}

static pass describe_pass(const pooling *work, int which) {
    int64_t full = clpool_tensor_bytes(&work->full.view);
    int64_t pooled = clpool_tensor_bytes(&work->pooled.view);
    bool enlarges =
        ref_signature_of(work->operations[which])->outputs & (REF_BIT(REF_X) | REF_BIT(REF_GX));
    return (pass){.name = which == FORWARD ? "forward" : "backward",
                  .bytes_read = enlarges ? pooled : full,
                  .bytes_written = enlarges ? full : pooled};
}

static job open_pooling(clpool_runtime *runtime, const workload *row, const setting *how) {
    pooling *work = must_allocate(sizeof *work);
    *work = (pooling){.name = row->name,
                      .runtime = runtime,
                      .window = window_of(row, how),
                      .launch = {.variant = how->variant},
                      .operations = operations_of(row->op)};
    clpool_tensor full = workload_input(runtime, row, how->dtype, how->layout), pooled;
    must(clpool_describe_pooled(&work->window, &full, &pooled));
    work->full = open_mirror(runtime, full);
    work->pooled = open_mirror(runtime, pooled);
    bool uses_indices = work->operations[FORWARD] != REF_AVG_POOL;
    if (uses_indices && how->indices != NO_INDICES)
        find_indices(work);
    return (job){work, {describe_pass(work, FORWARD), describe_pass(work, BACKWARD)}, uses_indices};
}

static void close_pooling(void *state) {
    pooling *work = state;
    close_mirror(&work->full);
    close_mirror(&work->pooled);
    close_mirror(&work->indices);
    free(work);
}

static clpool_status try_pass(const pooling *work, int which) {
    clpool_runtime *runtime = work->runtime;
    const clpool_window *window = &work->window;
    const clpool_tensor *full = &work->full.view, *pooled = &work->pooled.view;
    const clpool_tensor *indices = work->indices.data ? &work->indices.view : NULL;
    switch (work->operations[which]) {
    case REF_MAX_POOL:
        return clpool_max_pool(runtime, window, full, pooled, indices, &work->launch);
    case REF_MAX_POOL_BACKWARD:
        return clpool_max_pool_backward(runtime, window, pooled, indices, full, &work->launch);
    case REF_MAX_UNPOOL:
        return clpool_max_unpool(runtime, window, pooled, indices, full, &work->launch);
    case REF_MAX_UNPOOL_BACKWARD:
        return clpool_max_unpool_backward(runtime, window, full, indices, pooled, &work->launch);
    case REF_AVG_POOL:
        return clpool_avg_pool(runtime, window, full, pooled, &work->launch);
    default:
        return clpool_avg_pool_backward(runtime, window, pooled, full, &work->launch);
    }
}

static void enqueue(void *state, int which) {
    must(try_pass(state, which));
}

/* Compares a spread of the planes with the reference. */
static bool verify(void *state, int which) {
    pooling *work = state;
    const ref_signature *signature = ref_signature_of(work->operations[which]);
    if ((signature->inputs & REF_BIT(REF_INDICES)) && !work->indices.data)
        return false;
    ref_call call = {.operation = work->operations[which], .window = work->window};
    for (ref_role role = 0; role <= REF_INDICES; role++) {
        ref_tensor *tensor = role == REF_INDICES      ? &work->indices
                             : ref_is_full_size(role) ? &work->full
                                                      : &work->pooled;
        if (!((signature->inputs | signature->outputs) & REF_BIT(role)) || !tensor->data)
            continue;
        call.tensors[role] = *tensor;
        if (signature->outputs & REF_BIT(role))
            poison(work->runtime, tensor);
        else if (role != REF_INDICES)
            fill_with_noise(work->runtime, tensor, 1);
    }
    if (!suits(try_pass(work, which), &work->launch))
        return false;
    for (ref_role role = 0; role <= REF_INDICES; role++)
        if ((signature->outputs & REF_BIT(role)) && call.tensors[role].data)
            download(work->runtime, &call.tensors[role]);
    char message[REF_MESSAGE_SIZE];
    int64_t planes = work->full.view.shape[0] * work->full.view.shape[1];
    if (!ref_verify(&call, planes / PLANES_VERIFIED + 1, message))
        die("%s, %s: %s", work->name, signature->name, message);
    return true;
}

const family pooling_family = {.takes = takes,
                               .open = open_pooling,
                               .verify = verify,
                               .enqueue = enqueue,
                               .close = close_pooling};
