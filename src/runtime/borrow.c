/* The allocator's blocks as callers' buffers. */
#include "core/arithmetic.h"
#include "runtime/buffers.h"
#include "runtime/driver.h"
#include "runtime/state.h"

#include <inttypes.h>

/* Mesa reports no memory where it cannot read /proc. */
static int64_t limit_of(const clpool_runtime *runtime) {
    int64_t asked = runtime->allocator.borrow_limit, memory = runtime->device.memory_bytes;
    return asked ? asked : memory ? memory : INT64_MAX;
}

static clp_block **chain_of(clp_allocator *allocator, cl_mem buffer) {
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return &allocator->borrowed[(uintptr_t)buffer * golden_ratio >> (64 - CLP_BORROWED_BITS)];
}

/* Needs the lock. */
static clpool_status reserve(clpool_runtime *runtime, clp_request *request) {
    clp_allocator *allocator = &runtime->allocator;
    const clp_account *account = &allocator->accounts[CLP_FOR_CALLERS];
    int64_t limit = limit_of(runtime), bytes = request->bytes;
    if (bytes > limit - account->bytes && bytes <= limit - allocator->usage.borrowed_bytes) {
        clp_discard_idle(allocator, CLP_FOR_CALLERS, &request->discarded);
        allocator->usage.retries++;
    }
    if (bytes > limit - account->bytes) {
        allocator->usage.failures++;
        return CLP_FAIL(CLPOOL_OUT_OF_MEMORY,
                        "no buffer of %" PRId64 " bytes: %" PRId64
                        " are borrowed, and the limit is %" PRId64,
                        bytes, allocator->usage.borrowed_bytes, limit);
    }
    clp_reserve_block(allocator, CLP_FOR_CALLERS, bytes);
    return CLPOOL_OK;
}

static clpool_status find_block(clpool_runtime *runtime, clp_request *request, clp_block **block) {
    clp_lock(&runtime->allocator.lock);
    *block = clp_take_block(&runtime->allocator, request);
    clpool_status status = *block ? CLPOOL_OK : reserve(runtime, request);
    clp_unlock(&runtime->allocator.lock);
    clp_release_blocks(request->discarded);
    CLP_TRY(status);
    return *block ? CLPOOL_OK : clp_create_block(runtime, request, request->bytes, block);
}

/* The caller gets a reference of its own, so that the buffer can outlive the runtime. */
static clpool_status lend(clpool_runtime *runtime, clp_request *request, cl_mem *buffer) {
    clp_allocator *allocator = &runtime->allocator;
    clpool_memory_usage *usage = &allocator->usage;
    clp_block *block, *discarded = NULL;
    CLP_TRY(find_block(runtime, request, &block));
    block->queue = request->queue;
    block->in_order = request->in_order;
    if (block->last_use)
        clReleaseEvent(block->last_use);
    block->last_use = NULL;
    clpool_status status = CLP_CL(clRetainMemObject, block->buffer);
    clp_lock(&allocator->lock);
    if (status == CLPOOL_OK) {
        *buffer = block->buffer;
        clp_link_block(chain_of(allocator, block->buffer), block);
        usage->borrowed_buffers++;
        usage->borrowed_bytes += block->bytes;
        usage->peak_borrowed_bytes = clp_max(usage->peak_borrowed_bytes, usage->borrowed_bytes);
    } else {
        clp_discard_block(allocator, block, &discarded);
    }
    clp_unlock(&allocator->lock);
    clp_release_blocks(discarded);
    return status;
}

static clpool_status borrow(clpool_runtime *runtime, clpool_tensor *tensor,
                            cl_command_queue queue) {
    int64_t bytes;
    CLP_TRY(clp_check_launch(runtime, queue ? &(clpool_launch){.queue = queue} : NULL));
    CLP_TRY(clp_measure_buffer(runtime, tensor, &bytes));
    if (bytes == 0) {
        tensor->buffer = NULL;
        return CLPOOL_OK;
    }
    clp_request request;
    CLP_TRY(clp_begin_request(CLP_FOR_CALLERS, clp_class_bytes(&runtime->device, bytes),
                              queue ? queue : runtime->queue, &request));
    /* Releasing a queue flushes it, so the runtime's own reference serves for the runtime's. */
    if (request.queue == runtime->queue)
        return lend(runtime, &request, &tensor->buffer);
    CLP_TRY(CLP_CL(clRetainCommandQueue, request.queue));
    clpool_status status = lend(runtime, &request, &tensor->buffer);
    if (status != CLPOOL_OK)
        clReleaseCommandQueue(request.queue);
    return status;
}

clpool_status clpool_borrow(clpool_runtime *runtime, clpool_tensor *tensor,
                            cl_command_queue queue) {
    return clp_blame("borrow", borrow(runtime, tensor, queue));
}

/* Needs the lock. NULL if the buffer is not borrowed. */
static clp_block *recall(clp_allocator *allocator, cl_mem buffer) {
    clp_block **link = chain_of(allocator, buffer);
    while (*link && (*link)->buffer != buffer)
        link = &(*link)->next;
    if (!*link)
        return NULL;
    allocator->usage.borrowed_buffers--;
    allocator->usage.borrowed_bytes -= (*link)->bytes;
    return clp_unlink_block(link);
}

static clpool_status give_back(clpool_runtime *runtime, clpool_tensor *tensor) {
    CLP_TRY(clp_check_launch(runtime, NULL));
    if (!tensor || !tensor->buffer)
        return CLPOOL_OK;
    clp_allocator *allocator = &runtime->allocator;
    clp_lock(&allocator->lock);
    clp_block *block = recall(allocator, tensor->buffer), *discarded = NULL;
    clp_unlock(&allocator->lock);
    if (!block)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the tensor's buffer was not borrowed from this "
                                                 "runtime, or has been given back already");
    /* A marker costs several times all the rest, so the usual queue keeps its blocks to itself. */
    bool own_queue = block->queue == runtime->queue;
    bool keep = (own_queue && block->in_order) || clp_mark_last_use(block, NULL);
    if (!own_queue)
        clReleaseCommandQueue(block->queue);
    clpool_release(tensor);
    clp_lock(&allocator->lock);
    if (keep)
        clp_shelve_block(allocator, block);
    else
        clp_discard_block(allocator, block, &discarded);
    clp_unlock(&allocator->lock);
    clp_release_blocks(discarded);
    return CLPOOL_OK;
}

clpool_status clpool_give_back(clpool_runtime *runtime, clpool_tensor *tensor) {
    return clp_blame("give_back", give_back(runtime, tensor));
}
