/* Scratch memory that a runtime lends to one call at a time and keeps between calls.
 *
 * Calls that cannot overlap share a buffer. Calls that can get one each while the limit allows, and
 * past that the later one waits on the device for the earlier. */
#ifndef CLP_RUNTIME_WORKSPACE_H
#define CLP_RUNTIME_WORKSPACE_H

#include <clpool/runtime.h>
#include <pthread.h>

enum {
    CLP_WORKSPACE_SLOTS = 8
};

typedef struct clp_workspace_slot {
    cl_mem buffer;
    int64_t bytes;
    cl_event last_use; /* NULL once it is known to have ended */
} clp_workspace_slot;

typedef struct clp_workspace {
    pthread_mutex_t lock; /* held from borrowing a slot to returning it */
    clp_workspace_slot slots[CLP_WORKSPACE_SLOTS];
    int64_t asked_limit;
} clp_workspace;

void clp_init_workspace(clp_workspace *workspace, const clpool_options *options);
void clp_destroy_workspace(clp_workspace *workspace);

/* The most that all slots hold together, and so the most that a call may borrow. */
int64_t clp_workspace_limit(const clpool_runtime *runtime);

/* Finds a slot that commands enqueued on `queue` from now on may use. */
clpool_status clp_borrow_workspace(clpool_runtime *runtime, cl_command_queue queue, int64_t bytes,
                                   clp_workspace_slot **slot);

/* Unless the call failed, `last_use` follows every command that used the slot; NULL if none did. */
void clp_return_workspace(clpool_runtime *runtime, clp_workspace_slot *slot, cl_command_queue queue,
                          cl_event last_use, bool failed);

#endif
