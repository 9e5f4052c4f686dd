/* The buffers that a runtime keeps for reuse. scratch.c lends them to calls, and borrow.c to
 * callers.
 *
 * A block comes back as soon as its work is enqueued. It then serves the same in-order queue at
 * once, and any queue when that work has ended. Nothing here waits for the device, and the lock is
 * never held while a buffer is made or released, or a command enqueued. */
#ifndef CLP_RUNTIME_ALLOCATOR_H
#define CLP_RUNTIME_ALLOCATOR_H

#include "platform/threads.h"

#include <clpool/memory.h>

/* A block keeps its purpose for life, since each has a limit and a rule for fitting of its own. */
typedef enum clp_purpose {
    CLP_FOR_SCRATCH,
    CLP_FOR_WORKSPACE,
    CLP_FOR_CALLERS,
    CLP_PURPOSES
} clp_purpose;

enum {
    CLP_CLASSES_PER_DOUBLING = 8,
    CLP_SHELVES = CLP_FOR_CALLERS + 64 * CLP_CLASSES_PER_DOUBLING,
    CLP_BORROWED_BITS = 12,
};

typedef struct clp_block {
    struct clp_block *next;
    cl_mem buffer;
    int64_t bytes;
    clp_purpose purpose;
    /* Of its latest work. Only a caller's loan retains it: if its handle recurs, that has ended. */
    cl_command_queue queue;
    bool in_order;     /* that queue is; set while a caller has the block */
    cl_event last_use; /* follows that work; without one, the block serves no other queue */
} clp_block;

/* Blocks that are lent, on a shelf or being made. */
typedef struct clp_account {
    int64_t bytes, blocks;
} clp_account;

typedef struct clp_allocator {
    clp_mutex lock;
    /* Idle blocks, newest first: a list for each kind of scratch, then one for each size class. */
    clp_block *shelves[CLP_SHELVES];
    clp_block *borrowed[1 << CLP_BORROWED_BITS]; /* by a hash of the buffer */
    clp_account accounts[CLP_PURPOSES];
    clp_condition workspace_returned;
    int workspace_users, workspace_waiters;
    int64_t workspace_limit, borrow_limit; /* as asked for; never change */
    clpool_memory_usage usage;             /* but for what the accounts tell */
} clp_allocator;

typedef struct clp_request {
    clp_purpose purpose;
    int64_t bytes;
    cl_command_queue queue;
    bool in_order;
    clp_block *discarded; /* for clp_release_blocks(), once the lock is given up */
} clp_request;

/* `allocator` starts zeroed. */
void clp_init_allocator(clp_allocator *allocator, const clpool_options *options);
void clp_destroy_allocator(clpool_runtime *runtime);

/* At most an eighth more than `bytes`, unless those are few, and no more than the device allows. */
int64_t clp_class_bytes(const clpool_device *device, int64_t bytes);

/* A buffer that the allocator does not keep, over `host` if that is not NULL. */
clpool_status clp_create_buffer(clpool_runtime *runtime, int64_t bytes, void *host, cl_mem *buffer);

clpool_status clp_begin_request(clp_purpose purpose, int64_t bytes, cl_command_queue queue,
                                clp_request *request);

/* Makes the block that clp_reserve_block() has counted, or takes it off the account again. */
clpool_status clp_create_block(clpool_runtime *runtime, const clp_request *request, int64_t bytes,
                               clp_block **block);

/* Records the end of the block's work: `last_use`, or if that is NULL all that its queue now has.
 * If this fails, the block must be discarded. */
bool clp_mark_last_use(clp_block *block, cl_event last_use);

void clp_release_blocks(clp_block *list);

/* The rest need the lock. */

/* Whether the block's work is known to end before any new command of the request's queue starts. */
bool clp_is_free_for(const clp_block *block, const clp_request *request);

/* NULL if no idle block is large enough and free. */
clp_block *clp_take_block(clp_allocator *allocator, clp_request *request);

void clp_reserve_block(clp_allocator *allocator, clp_purpose purpose, int64_t bytes);
void clp_shelve_block(clp_allocator *allocator, clp_block *block);

/* Takes a block that is in no list off its account, and adds it to `discarded`. */
void clp_discard_block(clp_allocator *allocator, clp_block *block, clp_block **discarded);

/* Likewise for the idle blocks of `first` and all later purposes. */
void clp_discard_idle(clp_allocator *allocator, clp_purpose first, clp_block **discarded);

static inline clp_block *clp_unlink_block(clp_block **link) {
    clp_block *block = *link;
    *link = block->next;
    return block;
}

static inline void clp_link_block(clp_block **link, clp_block *block) {
    block->next = *link;
    *link = block;
}

#endif
