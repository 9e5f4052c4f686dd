#include "runtime/allocator.h"

#include "core/arithmetic.h"
#include "runtime/driver.h"
#include "runtime/state.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    DEFAULT_WORKSPACE_LIMIT = 256 << 20,
    LEAST_CLASS = 512,
};

void clp_init_allocator(clp_allocator *allocator, const clpool_options *options) {
    allocator->lock = (clp_mutex)CLP_MUTEX_INIT;
    allocator->workspace_returned = (clp_condition)CLP_CONDITION_INIT;
    allocator->borrow_limit = options->borrow_limit_bytes;
    allocator->workspace_limit =
        options->workspace_limit_bytes ? options->workspace_limit_bytes : DEFAULT_WORKSPACE_LIMIT;
}

/* Enqueued work keeps a buffer alive, and so does a borrower's own reference. */
void clp_release_blocks(clp_block *list) {
    while (list) {
        clp_block *block = clp_unlink_block(&list);
        if (block->last_use)
            clReleaseEvent(block->last_use);
        clReleaseMemObject(block->buffer);
        free(block);
    }
}

void clp_destroy_allocator(clpool_runtime *runtime) {
    clp_allocator *allocator = &runtime->allocator;
    for (size_t i = 0; i < CLP_COUNT(allocator->borrowed); i++) {
        for (const clp_block *block = allocator->borrowed[i]; block; block = block->next)
            if (block->queue != runtime->queue)
                clReleaseCommandQueue(block->queue);
        clp_release_blocks(allocator->borrowed[i]);
    }
    for (size_t i = 0; i < CLP_SHELVES; i++)
        clp_release_blocks(allocator->shelves[i]);
    clp_destroy_condition(&allocator->workspace_returned);
    clp_destroy_mutex(&allocator->lock);
}

/* The classes around `bytes` are 2 to this power apart. */
static int class_shift(int64_t bytes) {
    int shift = 0;
    while ((bytes - 1) >> shift >= 2 * CLP_CLASSES_PER_DOUBLING)
        shift++;
    return shift;
}

int64_t clp_class_bytes(const clpool_device *device, int64_t bytes) {
    bytes = clp_max(bytes, LEAST_CLASS);
    return clp_min(clp_round_up(bytes, (int64_t)1 << class_shift(bytes)),
                   device->max_allocation_bytes);
}

static clp_block **shelf_for(clp_allocator *allocator, clp_purpose purpose, int64_t bytes) {
    clp_block **first = &allocator->shelves[purpose];
    if (purpose != CLP_FOR_CALLERS)
        return first;
    int shift = class_shift(bytes);
    return first + shift * CLP_CLASSES_PER_DOUBLING + ((bytes - 1) >> shift);
}

void clp_shelve_block(clp_allocator *allocator, clp_block *block) {
    clp_link_block(shelf_for(allocator, block->purpose, block->bytes), block);
}

static void count_block(clp_allocator *allocator, clp_purpose purpose, int64_t bytes, int sign) {
    allocator->accounts[purpose].bytes += sign * bytes;
    allocator->accounts[purpose].blocks += sign;
    allocator->usage.held_bytes += sign * bytes;
}

void clp_reserve_block(clp_allocator *allocator, clp_purpose purpose, int64_t bytes) {
    count_block(allocator, purpose, bytes, 1);
}

void clp_discard_block(clp_allocator *allocator, clp_block *block, clp_block **discarded) {
    count_block(allocator, block->purpose, block->bytes, -1);
    clp_link_block(discarded, block);
}

void clp_discard_idle(clp_allocator *allocator, clp_purpose first, clp_block **discarded) {
    for (size_t i = first; i < CLP_SHELVES; i++)
        while (allocator->shelves[i])
            clp_discard_block(allocator, clp_unlink_block(&allocator->shelves[i]), discarded);
}

clpool_status clp_begin_request(clp_purpose purpose, int64_t bytes, cl_command_queue queue,
                                clp_request *request) {
    cl_command_queue_properties properties;
    CLP_TRY(CLP_QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES,
                      cl_command_queue_properties, &properties));
    *request = (clp_request){purpose, bytes, queue,
                             !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE), NULL};
    return CLPOOL_OK;
}

/* CL_COMPLETE once the block is free, below that if its last command failed, and else above. */
static cl_int progress_of(const clp_block *block, const clp_request *request) {
    if (block->queue == request->queue && request->in_order)
        return CL_COMPLETE;
    cl_int status;
    bool known =
        block->last_use && clGetEventInfo(block->last_use, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                          sizeof status, &status, NULL) == CL_SUCCESS;
    return known ? status : CL_QUEUED;
}

bool clp_is_free_for(const clp_block *block, const clp_request *request) {
    return progress_of(block, request) == CL_COMPLETE;
}

clp_block *clp_take_block(clp_allocator *allocator, clp_request *request) {
    for (clp_block **link = shelf_for(allocator, request->purpose, request->bytes); *link;) {
        cl_int progress = progress_of(*link, request);
        if (progress == CL_COMPLETE && (*link)->bytes >= request->bytes)
            return clp_unlink_block(link);
        /* A command can fail before the ones ahead of it have ended, so that proves nothing. */
        if (progress < CL_COMPLETE)
            clp_discard_block(allocator, clp_unlink_block(link), &request->discarded);
        else
            link = &(*link)->next;
    }
    return NULL;
}

bool clp_mark_last_use(clp_block *block, cl_event last_use) {
    /* Until its queue is flushed, a marker need never end, and no other queue may wait. */
    bool must_flush = !last_use || block->purpose == CLP_FOR_WORKSPACE;
    if ((last_use ? clRetainEvent(last_use)
                  : clEnqueueMarkerWithWaitList(block->queue, 0, NULL, &last_use)) != CL_SUCCESS)
        return false;
    if (block->last_use)
        clReleaseEvent(block->last_use);
    block->last_use = last_use;
    return !must_flush || clFlush(block->queue) == CL_SUCCESS;
}

/* Returns whether there were any. */
static bool release_idle(clp_allocator *allocator, bool to_retry) {
    clp_block *discarded = NULL;
    clp_lock(&allocator->lock);
    clp_discard_idle(allocator, 0, &discarded);
    bool any = discarded;
    allocator->usage.retries += any && to_retry;
    clp_unlock(&allocator->lock);
    clp_release_blocks(discarded);
    return any;
}

typedef struct attempt {
    cl_mem buffer;
    const char *call; /* the last one made */
    cl_int code;
} attempt;

/* Mesa reports it as CL_OUT_OF_RESOURCES. */
static bool lacks_memory(cl_int code) {
    return code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_RESOURCES ||
           code == CL_OUT_OF_HOST_MEMORY;
}

/* A GPU's driver may find the memory only for the first command, when it is too late to retry. */
static void claim_memory(const clp_request *request, attempt *made) {
    cl_event moved;
    made->call = "clEnqueueMigrateMemObjects";
    made->code = clEnqueueMigrateMemObjects(
        request->queue, 1, &made->buffer, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, NULL, &moved);
    if (made->code != CL_SUCCESS)
        return;
    if (!request->in_order) {
        made->call = "clEnqueueBarrierWithWaitList";
        made->code = clEnqueueBarrierWithWaitList(request->queue, 1, &moved, NULL);
    }
    clReleaseEvent(moved);
}

static attempt try_to_create(const clpool_runtime *runtime, int64_t bytes, void *host,
                             const clp_request *request) {
    bool shared = runtime->device.shares_host_memory;
    /* Without ALLOC_HOST_PTR, PoCL allocates at the first launch, and crashes if it cannot. */
    cl_mem_flags flags = host ? CL_MEM_USE_HOST_PTR : shared ? CL_MEM_ALLOC_HOST_PTR : 0;
    attempt made = {.call = "clCreateBuffer"};
    made.buffer = clCreateBuffer(runtime->context, CL_MEM_READ_WRITE | flags, (size_t)bytes, host,
                                 &made.code);
    if (made.code == CL_SUCCESS && request && !shared) {
        claim_memory(request, &made);
        if (made.code != CL_SUCCESS)
            clReleaseMemObject(made.buffer);
    }
    return made;
}

/* `request` is NULL unless the buffer is for a block. */
static clpool_status create(clpool_runtime *runtime, int64_t bytes, void *host,
                            const clp_request *request, cl_mem *buffer) {
    attempt made = try_to_create(runtime, bytes, host, request);
    if (lacks_memory(made.code) && release_idle(&runtime->allocator, true))
        made = try_to_create(runtime, bytes, host, request);
    if (made.code == CL_SUCCESS) {
        *buffer = made.buffer;
        return CLPOOL_OK;
    }
    clp_set_driver_error(made.call, made.code);
    return CLP_FAIL(lacks_memory(made.code) ? CLPOOL_OUT_OF_MEMORY : CLPOOL_DRIVER_ERROR,
                    "no buffer of %" PRId64 " bytes: %s", bytes, clpool_last_error());
}

clpool_status clp_create_buffer(clpool_runtime *runtime, int64_t bytes, void *host,
                                cl_mem *buffer) {
    return create(runtime, bytes, host, NULL, buffer);
}

clpool_status clp_create_block(clpool_runtime *runtime, const clp_request *request, int64_t bytes,
                               clp_block **block) {
    clp_allocator *allocator = &runtime->allocator;
    clpool_memory_usage *usage = &allocator->usage;
    cl_mem buffer = NULL;
    clp_block *made = malloc(sizeof *made);
    clpool_status status =
        made ? create(runtime, bytes, NULL, request, &buffer) : CLP_OUT_OF_HOST_MEMORY();
    clp_lock(&allocator->lock);
    if (status == CLPOOL_OK) {
        *made = (clp_block){.buffer = buffer, .bytes = bytes, .purpose = request->purpose};
        *block = made;
        usage->buffers_created++;
        usage->peak_held_bytes = clp_max(usage->peak_held_bytes, usage->held_bytes);
    } else {
        free(made);
        count_block(allocator, request->purpose, bytes, -1);
        usage->failures += status == CLPOOL_OUT_OF_MEMORY;
    }
    clp_unlock(&allocator->lock);
    return status;
}

clpool_status clpool_memory_trim(clpool_runtime *runtime) {
    CLP_TRY(clp_blame("memory_trim", clp_check_launch(runtime, NULL)));
    release_idle(&runtime->allocator, false);
    return CLPOOL_OK;
}

clpool_status clpool_memory_info(clpool_runtime *runtime, clpool_memory_usage *usage) {
    CLP_TRY(clp_blame("memory_info", clp_check_launch(runtime, NULL)));
    if (!usage)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "memory_info: usage is NULL");
    clp_allocator *allocator = &runtime->allocator;
    clp_lock(&allocator->lock);
    *usage = allocator->usage;
    usage->scratch_bytes = usage->held_bytes - allocator->accounts[CLP_FOR_CALLERS].bytes;
    clp_unlock(&allocator->lock);
    return CLPOOL_OK;
}

clpool_status clpool_memory_reset_peaks(clpool_runtime *runtime) {
    CLP_TRY(clp_blame("memory_reset_peaks", clp_check_launch(runtime, NULL)));
    clpool_memory_usage *usage = &runtime->allocator.usage;
    clp_lock(&runtime->allocator.lock);
    usage->peak_borrowed_bytes = usage->borrowed_bytes;
    usage->peak_held_bytes = usage->held_bytes;
    clp_unlock(&runtime->allocator.lock);
    return CLPOOL_OK;
}
