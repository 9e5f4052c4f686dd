/* From a call to its launches: plan once for each description, then look up and enqueue. */
#include "core/error.h"
#include "engine/tuning.h"
#include "runtime/driver.h"
#include "runtime/stack.h"
#include "runtime/state.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Plans for longer lists would crowd the memo, and are cheap beside their launches. */
    LONGEST_REMEMBERED = 32
};

/* All that a schedule depends on. The bytes are the attrs, then the tensors that are given. */
typedef struct key {
    const clp_op *op;
    int64_t accumulate, keeps_packing, activation, misaligned, tuning;
    uint64_t given, unused;
    char variant[32];
    unsigned char bytes[CLP_ATTRS_BYTES + (CLP_LIST + LONGEST_REMEMBERED) * sizeof(clpool_tensor)];
} key;

/* Returns the key's size, or 0 for a call that has none. */
static size_t make_key(const clpool_runtime *runtime, const clp_call *call,
                       const clpool_launch *launch, key *made) {
    if (clp_is_profiling(runtime) || call->list_count > LONGEST_REMEMBERED)
        return 0;
    memset(made, 0, offsetof(key, bytes));
    if (launch->variant && snprintf(made->variant, sizeof made->variant, "=%s", launch->variant) >=
                               (int)sizeof made->variant)
        return 0;
    made->op = call->op;
    made->accumulate = launch->accumulate;
    made->keeps_packing = launch->packed_weights != NULL;
    made->activation = call->epilogue.activation;
    made->tuning = runtime->tuning.serial;
    size_t size = call->op->family->attrs_size;
    memcpy(made->bytes, call->attrs, size);
    for (size_t i = 0; i < clp_tensor_count(call); i++) {
        if (!clp_tensor_at(call, i))
            continue;
        clpool_tensor tensor = *clp_tensor_at(call, i);
        tensor.buffer = NULL;
        memcpy(made->bytes + size, &tensor, sizeof tensor);
        size += sizeof tensor;
        made->given |= UINT64_C(1) << i;
        made->unused |= (uint64_t)!clp_is_among(call, i, ~0u) << i;
    }
    return offsetof(key, bytes) + size;
}

typedef struct progress {
    key key;
    size_t key_size;
    bool recalled;
    clp_geometry_room geometry;
} progress;

typedef struct execution {
    const clp_call *calls;
    size_t count;
    progress *each;
    clp_schedule *schedules;
} execution;

static bool recall(clpool_runtime *runtime, execution *e, size_t i, bool misaligned) {
    clp_schedule *schedule = &e->schedules[i];
    size_t size = sizeof schedule->few;
    e->each[i].key.misaligned = misaligned;
    e->each[i].recalled =
        e->each[i].key_size &&
        clp_recall_plan(runtime, &e->each[i].key, e->each[i].key_size, schedule->few, &size);
    schedule->count = e->each[i].recalled ? size / sizeof(clp_task) : 0;
    return e->each[i].recalled;
}

static clpool_status check(const clpool_runtime *runtime, execution *e, size_t i,
                           const clpool_launch *launch) {
    const clp_call *call = &e->calls[i];
    clpool_status status = call->op->family->check(call, &runtime->device, launch,
                                                   (clp_geometry *)&e->each[i].geometry);
    if (status && e->count > 1 && e->calls[0].op == e->calls[1].op)
        return CLP_FAIL(status, "in entry %zu of the list, %s", i, clpool_last_error());
    CLP_TRY(status);
    return clp_check_epilogue(&e->calls[i]);
}

static clpool_status plan(clpool_runtime *runtime, execution *e, size_t i,
                          const clpool_launch *launch, bool misaligned) {
    clp_planner planner =
        clp_start_planner(runtime, &e->calls[i], launch, misaligned, &e->schedules[i]);
    if (!launch->variant)
        CLP_TRY(clp_find_tuning(&planner, (clp_geometry *)&e->each[i].geometry));
    CLP_TRY(planner.call->op->family->pose(planner.call, (clp_geometry *)&e->each[i].geometry,
                                           planner.setup, &planner));
    if (e->each[i].key_size && planner.schedule->count <= CLP_FEW_TASKS)
        clp_remember_plan(runtime, &e->each[i].key, e->each[i].key_size, planner.schedule->tasks,
                          planner.schedule->count * sizeof(clp_task));
    return CLPOOL_OK;
}

/* Buffers can be checked only for a valid call, and whether they are aligned is part of its key. So
 * a schedule for aligned ones, which shows that the call is valid, is looked for first. */
static clpool_status prepare(clpool_runtime *runtime, execution *e, const clpool_launch *launch) {
    for (size_t i = 0; i < e->count; i++) {
        e->each[i].key_size = make_key(runtime, &e->calls[i], launch, &e->each[i].key);
        if (launch->tuning || !recall(runtime, e, i, false))
            CLP_TRY(check(runtime, e, i, launch));
    }
    bool misaligned;
    CLP_TRY(clp_check_call_buffers(runtime, e->calls, e->count, launch, &misaligned));
    for (size_t i = 0; i < e->count && launch->tuning; i++)
        CLP_TRY(clp_tune(runtime, &e->calls[i], (clp_geometry *)&e->each[i].geometry, launch,
                         misaligned));
    for (size_t i = 0; i < e->count; i++) {
        bool unchecked = !launch->tuning && e->each[i].recalled;
        e->each[i].key.tuning = runtime->tuning.serial;
        if (misaligned || launch->tuning ? recall(runtime, e, i, misaligned) : e->each[i].recalled)
            continue;
        if (unchecked)
            CLP_TRY(check(runtime, e, i, launch));
        CLP_TRY(plan(runtime, e, i, launch, misaligned));
    }
    return CLPOOL_OK;
}

typedef struct request {
    const clp_call *calls;
    size_t count;
} request;

static clpool_status run(clpool_runtime *runtime, execution e, const clpool_launch *launch) {
    for (size_t i = 0; i < e.count; i++)
        clp_open_schedule(&e.schedules[i]);
    clpool_status status = prepare(runtime, &e, launch);
    if (status == CLPOOL_OK)
        status = clp_run_schedules(runtime, e.calls, e.schedules, e.count, launch);
    for (size_t i = 0; i < e.count; i++)
        clp_close_schedule(&e.schedules[i]);
    return status;
}

static clpool_status execute(clpool_runtime *runtime, const void *context,
                             const clpool_launch *launch) {
    const request *asked = context;
    CLP_TRY(clp_check_launch(runtime, launch));
    clp_call fused; /* only a function of one call can have anything in its epilogue */
    if (launch->epilogue) {
        fused = *asked->calls;
        CLP_TRY(clp_add_epilogue(&fused, launch));
    }
    if (asked->count == 1) {
        progress one;
        clp_schedule schedule;
        return run(runtime,
                   (execution){launch->epilogue ? &fused : asked->calls, 1, &one, &schedule},
                   launch);
    }
    progress *each = malloc(asked->count * (sizeof(progress) + sizeof(clp_schedule)));
    if (!each)
        return CLP_OUT_OF_HOST_MEMORY();
    clpool_status status =
        run(runtime,
            (execution){asked->calls, asked->count, each, (clp_schedule *)(each + asked->count)},
            launch);
    free(each);
    return status;
}

clpool_status clp_execute(clpool_runtime *runtime, const clp_call *calls, size_t count,
                          const clpool_launch *launch) {
    return clp_enter(calls->op->name, execute, runtime, &(request){calls, count}, launch);
}
