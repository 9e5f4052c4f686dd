/* Where a command goes and what it waits for, in the form that OpenCL takes. */
#ifndef CLP_RUNTIME_ORDERING_H
#define CLP_RUNTIME_ORDERING_H

#include "runtime/state.h"

typedef struct clp_ordering {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
} clp_ordering;

/* For settings that have passed clp_check_launch(). */
static inline clp_ordering clp_ordering_of(const clpool_runtime *runtime,
                                           const clpool_launch *launch) {
    return (clp_ordering){launch->queue ? launch->queue : runtime->queue,
                          (cl_uint)launch->wait_count,
                          launch->wait_count ? launch->wait_list : NULL};
}

static inline const clpool_launch *clp_launch_or_defaults(const clpool_launch *launch) {
    static const clpool_launch defaults;
    return launch ? launch : &defaults;
}

#endif
