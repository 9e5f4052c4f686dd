/* Profile records, delivered from the driver's event callbacks so that no caller has to wait. */
#ifndef CLP_RUNTIME_PROFILER_H
#define CLP_RUNTIME_PROFILER_H

#include "runtime/launch.h"

typedef struct clp_profiler clp_profiler;

/* Gives NULL if neither the options nor CLPOOL_VERBOSE ask for records. */
clpool_status clp_create_profiler(const clpool_options *options, clp_profiler **profiler);

/* Waits for every watched launch, and delivers its record. */
void clp_destroy_profiler(clp_profiler *profiler);

/* Delivers a record without a kernel time, at once. */
void clp_report_untimed(clp_profiler *profiler, const clp_dispatch *dispatch);

/* Delivers a record when `event` ends, or an untimed one if that cannot be arranged. */
void clp_watch_launch(clp_profiler *profiler, const clp_dispatch *dispatch, cl_command_queue queue,
                      cl_event event);

/* Delivers the records of launches that have ended, without waiting for their callbacks. Those may
 * come late, and PoCL makes none for a launch that failed. */
void clp_report_ended(clp_profiler *profiler);

#endif
