/* Pooling and unpooling workloads. Their extras are "ceil" and "exclude_pad". */
#include "job.h"
#include "reference/reference.h"
#include "tensors.h"

#include <stdlib.h>
#include <string.h>

enum {
    FORWARD,
    BACKWARD,
    PASS_COUNT,
    SAMPLES_VERIFIED = 13,
    TERMS_IN_SAMPLE = 1 << 18, /* a plane with more is verified in bands */
};

typedef struct pooling {
    const char *name;
    clpool_runtime *runtime;
    const ref_operation *operations;
    ref_tensor full, pooled;
    clpool_window windows[INDEX_MODES];
    ref_tensor indices[INDEX_MODES]; /* those that are not in use have no buffer */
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

static clpool_window window_of(const workload *row, index_mode indices) {
    clpool_window window = row->window;
    window.index_format = indices == WINDOW_INDICES ? CLPOOL_INDEX_WINDOW : CLPOOL_INDEX_PLANE;
    bool both = strcmp(row->extra, "ceil,exclude_pad") == 0;
    bool ceil = both || strcmp(row->extra, "ceil") == 0;
    bool exclude_pad = both || strcmp(row->extra, "exclude_pad") == 0;
    if (*row->extra && !ceil && !exclude_pad)
        die("workload %s: unknown extra \"%s\"", row->name, row->extra);
    window.rounding = ceil ? CLPOOL_ROUND_UP : CLPOOL_ROUND_DOWN;
    window.divisor_rule = exclude_pad ? CLPOOL_DIVIDE_REAL : CLPOOL_DIVIDE_PADDED;
    return window;
}

static bool enlarges(const pooling *work, int which) {
    return ref_signature_of(work->operations[which])->outputs & (REF_BIT(REF_X) | REF_BIT(REF_GX));
}

static bool reads_indices(const pooling *work, int which) {
    return ref_signature_of(work->operations[which])->inputs & REF_BIT(REF_INDICES);
}

static ref_tensor *result_of(pooling *work, int which) {
    return enlarges(work, which) ? &work->full : &work->pooled;
}

static pass describe_pass(const pooling *work, int which) {
    int64_t full = payload_of(&work->full.view), pooled = payload_of(&work->pooled.view);
    return (pass){.name = which == FORWARD ? "forward" : "backward",
                  .bytes_read = enlarges(work, which) ? pooled : full,
                  .bytes_written = enlarges(work, which) ? full : pooled,
                  .needs_indices = reads_indices(work, which)};
}

static job open_pooling(clpool_runtime *runtime, const workload *row, const setting *how) {
    pooling *work = must_allocate(sizeof *work);
    *work = (pooling){.name = row->name, .runtime = runtime, .operations = operations_of(row->op)};
    bool uses_indices = work->operations[FORWARD] != REF_AVG_POOL;
    clpool_tensor full = workload_input(runtime, row, how->dtype, how->layout), pooled, indices;
    for (index_mode mode = 0; mode < INDEX_MODES; mode++)
        work->windows[mode] = window_of(row, mode);
    must_suit(row, clpool_describe_pooled(work->windows, &full, &pooled));
    work->full = open_tensor(runtime, full, row->offset);
    work->pooled = open_tensor(runtime, pooled, row->offset);
    for (index_mode mode = 0; uses_indices && mode < NO_INDICES; mode++)
        if (how->index_modes >> mode & 1) {
            must_suit(row, clpool_describe_indices(&work->windows[mode], &full, &indices));
            work->indices[mode] = open_tensor(runtime, indices, row->offset);
        }
    return (job){work, {describe_pass(work, FORWARD), describe_pass(work, BACKWARD)}, uses_indices};
}

static void close_pooling(void *state) {
    pooling *work = state;
    clpool_release(&work->full.view);
    clpool_release(&work->pooled.view);
    for (index_mode mode = 0; mode < INDEX_MODES; mode++)
        clpool_release(&work->indices[mode].view);
    free(work);
}

/* Afterwards `full` holds the x that gave the indices, which the peer pools for its own. */
static onednn *prepare(void *state, int which, bool with_peer) {
    pooling *work = state;
    clpool_runtime *runtime = work->runtime;
    fill_with_noise(runtime, &work->full, 0);
    for (index_mode mode = 0; reads_indices(work, which) && mode < NO_INDICES; mode++)
        if (work->indices[mode].view.buffer)
            must(clpool_max_pool(runtime, &work->windows[mode], &work->full.view,
                                 &work->pooled.view, &work->indices[mode].view, NULL));
    if (enlarges(work, which))
        fill_with_noise(runtime, &work->pooled, 1);
    if (!with_peer || work->operations[FORWARD] == REF_MAX_UNPOOL)
        return NULL;
    map_tensor(runtime, &work->full);
    map_tensor(runtime, &work->pooled);
    onednn *peer = open_onednn_pooling(&(pooling_layer){
        work->windows, &work->full, &work->pooled,
        .takes_maximum = work->operations[FORWARD] == REF_MAX_POOL, .backward = which == BACKWARD});
    unmap_tensor(runtime, &work->full);
    unmap_tensor(runtime, &work->pooled);
    return peer;
}

static void clear(void *state, const attempt *call) {
    pooling *work = state;
    poison(work->runtime, result_of(work, call->pass));
    if (!reads_indices(work, call->pass) && work->indices[call->indices].view.buffer)
        poison(work->runtime, &work->indices[call->indices]);
}

static clpool_status launch(void *state, const attempt *call, clpool_runtime *runtime) {
    const pooling *work = state;
    const clpool_launch forced = {.variant = call->variant};
    const clpool_window *window = &work->windows[call->indices];
    const clpool_tensor *full = &work->full.view, *pooled = &work->pooled.view;
    const clpool_tensor *indices = &work->indices[call->indices].view;
    switch (work->operations[call->pass]) {
    case REF_MAX_POOL:
        return clpool_max_pool(runtime, window, full, pooled, indices->buffer ? indices : NULL,
                               &forced);
    case REF_MAX_POOL_BACKWARD:
        return clpool_max_pool_backward(runtime, window, pooled, indices, full, &forced);
    case REF_MAX_UNPOOL:
        return clpool_max_unpool(runtime, window, pooled, indices, full, &forced);
    case REF_MAX_UNPOOL_BACKWARD:
        return clpool_max_unpool_backward(runtime, window, full, indices, pooled, &forced);
    case REF_AVG_POOL:
        return clpool_avg_pool(runtime, window, full, pooled, &forced);
    default:
        return clpool_avg_pool_backward(runtime, window, pooled, full, &forced);
    }
}

/* The samples run from the first plane to the last. Large planes give a band of rows each, from
 * the top to the bottom, so that the edges are always among them. */
static void check_samples(const char *name, const ref_call *call, int64_t planes) {
    ref_geometry geometry = ref_geometry_of(call);
    const ref_axis *down = &geometry.axes[0];
    int64_t row_terms = geometry.outputs / down->output * geometry.slots;
    int64_t overlap = down->size * down->output / down->input + 1;
    int64_t rows = TERMS_IN_SAMPLE / row_terms + overlap + 1, last = SAMPLES_VERIFIED - 1;
    rows = rows < down->output ? rows : down->output;
    char message[REF_MESSAGE_SIZE];
    for (int64_t i = 0; i <= last; i++) {
        int64_t first = (down->output - rows) * i / last;
        if (!ref_verify_rows(call, (planes - 1) * i / last, (ref_range){first, first + rows},
                             message))
            die("%s, %s: %s", name, ref_signature_of(call->operation)->name, message);
    }
}

static void check(void *state, const attempt *call, const onednn *peer) {
    pooling *work = state;
    ref_tensor *tensors[] = {&work->full, &work->pooled, &work->indices[call->indices]};
    size_t count = tensors[2]->view.buffer ? 3 : 2;
    for (size_t i = 0; i < count; i++)
        map_tensor(work->runtime, tensors[i]);
    ref_call made = {.operation = work->operations[call->pass],
                     .window = work->windows[call->indices]};
    const ref_signature *signature = ref_signature_of(made.operation);
    for (ref_role role = 0; role <= REF_INDICES; role++)
        if ((signature->inputs | signature->outputs) & REF_BIT(role))
            made.tensors[role] = *tensors[role == REF_INDICES ? 2 : !ref_is_full_size(role)];
    check_samples(work->name, &made, work->full.view.shape[0] * work->full.view.shape[1]);
    check_written(work->name, result_of(work, call->pass));
    /* Every window over a maximum may add to its gradient, and in another order than the peer's. */
    int64_t terms = made.operation == REF_MAX_POOL_BACKWARD ? ref_geometry_of(&made).slots : 1;
    if (peer)
        check_agreement(work->name, result_of(work, call->pass), onednn_result(peer), terms);
    for (size_t i = 0; i < count; i++)
        unmap_tensor(work->runtime, tensors[i]);
}

const family pooling_family = {takes, open_pooling, prepare, clear, launch, check, close_pooling};
