/* The allocator's blocks as scratch memory, lent to a call while it enqueues.
 *
 * Calls that cannot overlap share a buffer, and calls that can get one each. In the workspace that
 * holds while its limit allows; past that, the later call waits on the device for the earlier. */
#ifndef CLP_RUNTIME_SCRATCH_H
#define CLP_RUNTIME_SCRATCH_H

#include "runtime/allocator.h"

typedef struct clp_scratch {
    int64_t bytes;
    bool in_workspace; /* counts against workspace_limit_bytes; else only the device limits it */
} clp_scratch;

/* The most that the workspace holds, and so the most that a call may ask of it. */
int64_t clp_workspace_limit(const clpool_runtime *runtime);

/* Finds a block that commands enqueued on `queue` from now on may use. For lack of room in the
 * workspace it waits until other threads have returned theirs, so a thread may hold only one. */
clpool_status clp_borrow_scratch(clpool_runtime *runtime, cl_command_queue queue,
                                 clp_scratch scratch, clp_block **block);

/* To keep the block, `last_use` must follow every command that used it; NULL if none did. */
void clp_return_scratch(clpool_runtime *runtime, clp_block *block, cl_event last_use, bool discard);

#endif
