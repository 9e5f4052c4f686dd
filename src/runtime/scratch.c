#include "runtime/scratch.h"

#include "core/arithmetic.h"
#include "runtime/driver.h"
#include "runtime/state.h"

#include <inttypes.h>

enum {
    MOST_BLOCKS = 8, /* in the workspace, and kept outside it */
    LEAST_WORKSPACE_BLOCK = 1 << 16
};

/* What a call gets: an idle block or the size of a new one, and the work that it must wait for. */
typedef struct grant {
    clp_block *block;
    int64_t new_bytes;
    bool follows_block;
    clp_block *replaced;
} grant;

int64_t clp_workspace_limit(const clpool_runtime *runtime) {
    return clp_min(runtime->allocator.workspace_limit, runtime->device.max_allocation_bytes);
}

/* Doubling keeps the outgrown buffers, which pending work may still hold, under the new one.
 * Returns 0 if there is no room. */
static int64_t new_block_bytes(const clpool_runtime *runtime, const clp_request *request) {
    if (request->purpose != CLP_FOR_WORKSPACE)
        return clp_class_bytes(&runtime->device, request->bytes);
    const clp_account *account = &runtime->allocator.accounts[CLP_FOR_WORKSPACE];
    int64_t room = clp_workspace_limit(runtime) - account->bytes, size = LEAST_WORKSPACE_BLOCK;
    while (size < request->bytes)
        size *= 2;
    return room >= request->bytes && account->blocks < MOST_BLOCKS ? clp_min(size, room) : 0;
}

static bool grant_without_waiting(clpool_runtime *runtime, clp_request *request, grant *given) {
    clp_allocator *allocator = &runtime->allocator;
    if ((given->block = clp_take_block(allocator, request)))
        return true;
    for (clp_block **link = &allocator->shelves[request->purpose]; *link;) {
        if ((*link)->bytes < request->bytes && clp_is_free_for(*link, request))
            clp_discard_block(allocator, clp_unlink_block(link), &request->discarded);
        else
            link = &(*link)->next;
    }
    given->new_bytes = new_block_bytes(runtime, request);
    return given->new_bytes > 0;
}

/* For a full workspace that is all on its shelf. The oldest work is likeliest to end first. */
static void grant_after_others(clpool_runtime *runtime, const clp_request *request, grant *given) {
    clp_block **shelf = &runtime->allocator.shelves[CLP_FOR_WORKSPACE], **oldest = NULL;
    for (clp_block **link = shelf; *link; link = &(*link)->next)
        if ((*link)->bytes >= request->bytes)
            oldest = link;
    if (oldest) {
        *given = (grant){.block = clp_unlink_block(oldest), .follows_block = true};
        return;
    }
    while (*shelf)
        clp_discard_block(&runtime->allocator, clp_unlink_block(shelf), &given->replaced);
    given->new_bytes = new_block_bytes(runtime, request);
}

/* Work can be waited for only once it is enqueued. Newcomers join a wait, so that it ends. */
static void grant_workspace(clpool_runtime *runtime, clp_request *request, grant *given) {
    clp_allocator *allocator = &runtime->allocator;
    if (allocator->workspace_waiters || !grant_without_waiting(runtime, request, given)) {
        allocator->workspace_waiters++;
        while (allocator->workspace_users)
            clp_wait(&allocator->workspace_returned, &allocator->lock);
        allocator->workspace_waiters--;
        if (!grant_without_waiting(runtime, request, given))
            grant_after_others(runtime, request, given);
    }
    allocator->workspace_users++;
}

/* `block` is NULL if none could be made. */
static void end_loan(clp_allocator *allocator, clp_purpose purpose, clp_block *block, bool keep) {
    clp_block *discarded = NULL;
    clp_lock(&allocator->lock);
    if (keep && allocator->accounts[purpose].blocks <= MOST_BLOCKS)
        clp_shelve_block(allocator, block);
    else if (block)
        clp_discard_block(allocator, block, &discarded);
    if (purpose == CLP_FOR_WORKSPACE && --allocator->workspace_users == 0)
        clp_wake_all(&allocator->workspace_returned);
    clp_unlock(&allocator->lock);
    clp_release_blocks(discarded);
}

static clpool_status wait_for(const clp_block *block, cl_command_queue queue) {
    return CLP_CL(clEnqueueBarrierWithWaitList, queue, 1, &block->last_use, NULL);
}

static clpool_status redeem(clpool_runtime *runtime, const clp_request *request, grant *given) {
    if (given->block)
        return given->follows_block ? wait_for(given->block, request->queue) : CLPOOL_OK;
    clpool_status waited = CLPOOL_OK;
    for (const clp_block *old = given->replaced; old && waited == CLPOOL_OK; old = old->next)
        waited = wait_for(old, request->queue);
    clp_release_blocks(given->replaced);
    CLP_TRY(clp_create_block(runtime, request, given->new_bytes, &given->block));
    return waited;
}

clpool_status clp_borrow_scratch(clpool_runtime *runtime, cl_command_queue queue,
                                 clp_scratch scratch, clp_block **block) {
    clp_allocator *allocator = &runtime->allocator;
    clp_purpose purpose = scratch.in_workspace ? CLP_FOR_WORKSPACE : CLP_FOR_SCRATCH;
    int64_t limit =
        scratch.in_workspace ? clp_workspace_limit(runtime) : runtime->device.max_allocation_bytes;
    if (scratch.bytes > limit)
        return CLP_FAIL(
            CLPOOL_TOO_LARGE,
            "it needs %" PRId64 " bytes of scratch memory, but the %s is %" PRId64, scratch.bytes,
            scratch.in_workspace ? "workspace's limit" : "device's largest allocation", limit);
    clp_request request;
    CLP_TRY(clp_begin_request(purpose, scratch.bytes, queue, &request));

    grant given = {0};
    clp_lock(&allocator->lock);
    if (scratch.in_workspace)
        grant_workspace(runtime, &request, &given);
    else
        grant_without_waiting(runtime, &request, &given);
    if (!given.block)
        clp_reserve_block(allocator, purpose, given.new_bytes);
    clp_unlock(&allocator->lock);
    clp_release_blocks(request.discarded);

    clpool_status status = redeem(runtime, &request, &given);
    if (status != CLPOOL_OK) {
        end_loan(allocator, purpose, given.block, given.follows_block);
        return status;
    }
    given.block->queue = queue;
    *block = given.block;
    return CLPOOL_OK;
}

/* After a failure, CLBlast may have enqueued half a product, which no event covers. */
void clp_return_scratch(clpool_runtime *runtime, clp_block *block, cl_event last_use,
                        bool discard) {
    end_loan(&runtime->allocator, block->purpose, block,
             !discard && clp_mark_last_use(block, last_use));
}
