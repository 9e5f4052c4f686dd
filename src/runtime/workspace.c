#include "runtime/workspace.h"

#include <clpool/memory.h>

#include "core/arithmetic.h"
#include "runtime/driver.h"
#include "runtime/state.h"

enum {
    DEFAULT_LIMIT = 256 << 20,
    LEAST_BUFFER = 1 << 16
};

void clp_init_workspace(clp_workspace *workspace, const clpool_options *options) {
    int64_t asked = options->workspace_limit_bytes;
    *workspace = (clp_workspace){.lock = PTHREAD_MUTEX_INITIALIZER,
                                 .asked_limit = asked ? asked : DEFAULT_LIMIT};
}

static void forget_use(clp_workspace_slot *slot) {
    if (slot->last_use)
        clReleaseEvent(slot->last_use);
    slot->last_use = NULL;
}

/* Enqueued work keeps the buffer alive. */
static void vacate(clp_workspace_slot *slot) {
    forget_use(slot);
    if (slot->buffer)
        clReleaseMemObject(slot->buffer);
    *slot = (clp_workspace_slot){0};
}

void clp_destroy_workspace(clp_workspace *workspace) {
    for (size_t i = 0; i < CLP_WORKSPACE_SLOTS; i++)
        vacate(&workspace->slots[i]);
    pthread_mutex_destroy(&workspace->lock);
}

int64_t clp_workspace_limit(const clpool_runtime *runtime) {
    return clp_min(runtime->workspace.asked_limit, runtime->device.max_allocation_bytes);
}

/* Whether the slot's last use is known to end before any new command of `queue` starts. */
static bool is_free_for(clp_workspace_slot *slot, cl_command_queue queue) {
    if (slot->last_use && clp_has_ended(slot->last_use))
        forget_use(slot);
    if (!slot->last_use)
        return true;
    cl_command_queue user;
    cl_command_queue_properties properties;
    return clGetEventInfo(slot->last_use, CL_EVENT_COMMAND_QUEUE, sizeof user, &user, NULL) ==
               CL_SUCCESS &&
           user == queue &&
           clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties,
                                 NULL) == CL_SUCCESS &&
           !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static clpool_status wait_for(const clp_workspace_slot *slot, cl_command_queue queue) {
    return CLP_CL(clEnqueueBarrierWithWaitList, queue, 1, &slot->last_use, NULL);
}

/* Doubling keeps the outgrown buffers, which pending work may still hold, under the new one. */
static clpool_status fill(clpool_runtime *runtime, clp_workspace_slot *slot, int64_t bytes,
                          int64_t room) {
    int64_t size = LEAST_BUFFER;
    while (size < bytes)
        size *= 2;
    clpool_tensor tensor = {
        .dtype = CLPOOL_UINT8, .rank = 1, .shape = {clp_min(size, room)}, .strides = {1}};
    CLP_TRY(clpool_allocate(runtime, &tensor));
    *slot = (clp_workspace_slot){.buffer = tensor.buffer, .bytes = tensor.shape[0]};
    return CLPOOL_OK;
}

static clpool_status find_slot(clpool_runtime *runtime, cl_command_queue queue, int64_t bytes,
                               clp_workspace_slot **found) {
    clp_workspace_slot *slots = runtime->workspace.slots, *end = slots + CLP_WORKSPACE_SLOTS;
    for (*found = slots; *found < end; ++*found)
        if ((*found)->bytes >= bytes && is_free_for(*found, queue))
            return CLPOOL_OK;

    int64_t limit = clp_workspace_limit(runtime), room = limit;
    clp_workspace_slot *vacant = NULL, *large_enough = NULL;
    for (clp_workspace_slot *slot = slots; slot < end; slot++) {
        if (slot->bytes >= bytes) {
            large_enough = slot;
        } else if (is_free_for(slot, queue)) {
            vacate(slot);
            vacant = slot;
        }
        room -= slot->bytes;
    }
    if (vacant && room >= bytes)
        return fill(runtime, *found = vacant, bytes, room);
    if (large_enough)
        return wait_for(*found = large_enough, queue);
    for (clp_workspace_slot *slot = slots; slot < end; slot++) {
        if (slot->last_use)
            CLP_TRY(wait_for(slot, queue));
        vacate(slot);
    }
    return fill(runtime, *found = slots, bytes, limit);
}

clpool_status clp_borrow_workspace(clpool_runtime *runtime, cl_command_queue queue, int64_t bytes,
                                   clp_workspace_slot **slot) {
    pthread_mutex_lock(&runtime->workspace.lock);
    clpool_status status = find_slot(runtime, queue, bytes, slot);
    if (status != CLPOOL_OK) {
        *slot = NULL;
        pthread_mutex_unlock(&runtime->workspace.lock);
    }
    return status;
}

void clp_return_workspace(clpool_runtime *runtime, clp_workspace_slot *slot, cl_command_queue queue,
                          cl_event last_use, bool failed) {
    /* CLBlast may have enqueued half a product, which no event covers. */
    if (failed) {
        vacate(slot);
    } else if (last_use) {
        /* Another queue may wait for the event only once this one is flushed. */
        if (clFlush(queue) == CL_SUCCESS && clRetainEvent(last_use) == CL_SUCCESS) {
            forget_use(slot);
            slot->last_use = last_use;
        } else {
            vacate(slot);
        }
    }
    pthread_mutex_unlock(&runtime->workspace.lock);
}
