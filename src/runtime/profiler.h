/* Profile records, delivered from the driver's event callbacks so that no caller has to wait. */
#ifndef CLP_RUNTIME_PROFILER_H
#define CLP_RUNTIME_PROFILER_H

#include "runtime/launch.h"

#include <pthread.h>

typedef struct clp_profiler {
    clpool_profile_callback callback;
    void *user_data;
    bool verbose;
    pthread_mutex_t lock; /* guards what follows, and is held while a record is delivered */
    pthread_cond_t delivered;
    struct clp_due_record *oldest_due, **end_of_due;
    uint64_t launches_watched;
} clp_profiler;

void clp_init_profiler(clp_profiler *profiler, const clpool_options *options);

/* Waits for every record. */
void clp_destroy_profiler(clp_profiler *profiler);

/* Delivers a record without a kernel time, at once. */
void clp_report_untimed(clp_profiler *profiler, const clp_dispatch *dispatch);

/* Delivers a record when `event` completes, or an untimed one if that cannot be arranged. */
void clp_watch_launch(clp_profiler *profiler, const clp_dispatch *dispatch, cl_command_queue queue,
                      cl_event event);

uint64_t clp_launches_watched(clp_profiler *profiler);

/* Waits for the records of those among the first `launches` that went to `queue`. Later ones, and
 * those of other queues, may depend on something that the caller has yet to do. */
void clp_await_records(clp_profiler *profiler, cl_command_queue queue, uint64_t launches);

#endif
