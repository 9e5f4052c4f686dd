#include "runtime/profiler.h"

#include "platform/environment.h"
#include "platform/threads.h"
#include "runtime/driver.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct due_record {
    struct due_record *next;
    cl_event event;
    clpool_profile profile;
    char details[];
} due_record;

struct clp_profiler {
    clpool_profile_callback callback;
    void *user_data;
    bool verbose;
    /* The runtime, and each driver callback, which may outlast it. So a driver that drops a
     * callback leaks this struct, though no record. */
    atomic_size_t owners;
    clp_mutex lock; /* guards the list, and lets one record be delivered at a time */
    due_record *oldest, **end;
};

clpool_status clp_create_profiler(const clpool_options *options, clp_profiler **profiler) {
    bool verbose = clp_is_verbose();
    *profiler = NULL;
    if (!verbose && !options->on_profile)
        return CLPOOL_OK;
    clp_profiler *created = malloc(sizeof *created);
    if (!created)
        return CLP_OUT_OF_HOST_MEMORY();
    *created = (clp_profiler){
        .callback = options->on_profile,
        .user_data = options->profile_user_data,
        .verbose = verbose,
        .owners = 1,
        .lock = CLP_MUTEX_INIT,
        .end = &created->oldest,
    };
    *profiler = created;
    return CLPOOL_OK;
}

static void disown(clp_profiler *profiler) {
    if (--profiler->owners == 0) {
        clp_destroy_mutex(&profiler->lock);
        free(profiler);
    }
}

static clpool_profile untimed_profile(const clp_dispatch *dispatch) {
    return (clpool_profile){
        .operation = dispatch->operation,
        .variant = dispatch->variant,
        .details = dispatch->details ? dispatch->details : "",
        .compile_ms = dispatch->build_cost.milliseconds,
        .kernel_ms = NAN,
        .gigabytes_per_second = NAN,
        .bytes = dispatch->bytes,
        .compiled = dispatch->build_cost.compiled,
    };
}

static void print(const clpool_profile *profile) {
    char timing[96] = "not timed", build[64] = "";
    if (!isnan(profile->kernel_ms))
        snprintf(timing, sizeof timing, "%.3f ms, %.2f GB/s", profile->kernel_ms,
                 profile->gigabytes_per_second);
    if (profile->compile_ms > 0)
        snprintf(build, sizeof build, ", %s in %.1f ms", profile->compiled ? "compiled" : "loaded",
                 profile->compile_ms);
    fprintf(stderr, "clpool: %s [%s] %s%s; %s\n", profile->operation, profile->variant, timing,
            build, profile->details);
}

static void deliver(const clp_profiler *profiler, const clpool_profile *profile) {
    if (profiler->verbose)
        print(profile);
    if (profiler->callback)
        profiler->callback(profile, profiler->user_data);
}

void clp_report_untimed(clp_profiler *profiler, const clp_dispatch *dispatch) {
    clpool_profile profile = untimed_profile(dispatch);
    clp_lock(&profiler->lock);
    deliver(profiler, &profile);
    clp_unlock(&profiler->lock);
}

static bool read_nanoseconds(cl_event event, cl_profiling_info moment, cl_ulong *time) {
    return clGetEventProfilingInfo(event, moment, sizeof *time, time, NULL) == CL_SUCCESS;
}

/* Times, delivers and frees the record of a launch that has ended. */
static void settle(const clp_profiler *profiler, due_record *record) {
    clpool_profile *profile = &record->profile;
    cl_ulong start, end;
    cl_int status;
    /* Intel's CPU runtime calls a cancelled launch complete, with a start of 0. */
    if (clGetEventInfo(record->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                       NULL) == CL_SUCCESS &&
        status == CL_COMPLETE &&
        read_nanoseconds(record->event, CL_PROFILING_COMMAND_START, &start) && start > 0 &&
        read_nanoseconds(record->event, CL_PROFILING_COMMAND_END, &end)) {
        profile->kernel_ms = (double)(end - start) / 1e6;
        profile->gigabytes_per_second = (double)profile->bytes / (double)(end - start);
    }
    deliver(profiler, profile);
    clReleaseEvent(record->event);
    free(record);
}

/* Needs the lock. */
static due_record *take(clp_profiler *profiler, due_record **link) {
    due_record *record = *link;
    *link = record->next;
    if (!record->next)
        profiler->end = link;
    return record;
}

static void CL_CALLBACK on_launch_ended(cl_event event, cl_int status, void *owned_profiler) {
    (void)status;
    clp_profiler *profiler = owned_profiler;
    clp_lock(&profiler->lock);
    due_record **link = &profiler->oldest;
    while (*link && (*link)->event != event)
        link = &(*link)->next;
    if (*link)
        settle(profiler, take(profiler, link));
    clp_unlock(&profiler->lock);
    disown(profiler);
}

void clp_watch_launch(clp_profiler *profiler, const clp_dispatch *dispatch, cl_command_queue queue,
                      cl_event event) {
    clpool_profile profile = untimed_profile(dispatch);
    size_t details_size = strlen(profile.details) + 1;
    due_record *record = malloc(sizeof *record + details_size);
    /* Until its queue is flushed, a launch need not even start. */
    if (!record || clFlush(queue) != CL_SUCCESS || clRetainEvent(event) != CL_SUCCESS) {
        free(record);
        clp_report_untimed(profiler, dispatch);
        return;
    }
    *record = (due_record){.event = event, .profile = profile};
    record->profile.details = memcpy(record->details, profile.details, details_size);

    clp_lock(&profiler->lock);
    *profiler->end = record;
    profiler->end = &record->next;
    clp_unlock(&profiler->lock);

    profiler->owners++;
    if (clSetEventCallback(event, CL_COMPLETE, on_launch_ended, profiler) == CL_SUCCESS)
        return;
    /* Without callbacks, as under Wine, each launch delivers the records that are ready. */
    profiler->owners--;
    clp_lock(&profiler->lock);
    while (profiler->oldest && clp_has_ended(profiler->oldest->event))
        settle(profiler, take(profiler, &profiler->oldest));
    clp_unlock(&profiler->lock);
}

void clp_report_ended(clp_profiler *profiler) {
    clp_lock(&profiler->lock);
    for (due_record **link = &profiler->oldest; *link;) {
        if (!clp_has_ended((*link)->event))
            link = &(*link)->next;
        else
            settle(profiler, take(profiler, link));
    }
    clp_unlock(&profiler->lock);
}

void clp_destroy_profiler(clp_profiler *profiler) {
    /* Waiting with the lock would stall the driver's thread. Its callbacks now find nothing. */
    clp_lock(&profiler->lock);
    due_record *record = profiler->oldest;
    profiler->oldest = NULL;
    clp_unlock(&profiler->lock);
    for (due_record *next; record; record = next) {
        next = record->next;
        clWaitForEvents(1, &record->event);
        settle(profiler, record);
    }
    disown(profiler);
}
