#include "runtime/profiler.h"

#include "runtime/environment.h"
#include "runtime/state.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct clp_due_record {
    struct clp_due_record *next;
    clp_profiler *profiler;
    cl_command_queue queue;
    uint64_t number;
    clpool_profile profile;
    char details[];
} clp_due_record;

void clp_init_profiler(clp_profiler *profiler, const clpool_options *options) {
    const char *verbose = clp_environment("CLPOOL_VERBOSE");
    *profiler = (clp_profiler){
        .callback = options->on_profile,
        .user_data = options->profile_user_data,
        .verbose = verbose && strcmp(verbose, "0") != 0,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .delivered = PTHREAD_COND_INITIALIZER,
        .end_of_due = &profiler->oldest_due,
    };
}

void clp_destroy_profiler(clp_profiler *profiler) {
    pthread_mutex_lock(&profiler->lock);
    while (profiler->oldest_due)
        pthread_cond_wait(&profiler->delivered, &profiler->lock);
    pthread_mutex_unlock(&profiler->lock);
    pthread_cond_destroy(&profiler->delivered);
    pthread_mutex_destroy(&profiler->lock);
}

bool clp_is_profiling(const clpool_runtime *runtime) {
    return runtime->profiler.callback || runtime->profiler.verbose;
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

/* Needs the lock. */
static void deliver(const clp_profiler *profiler, const clpool_profile *profile) {
    if (profiler->verbose)
        print(profile);
    if (profiler->callback)
        profiler->callback(profile, profiler->user_data);
}

void clp_report_untimed(clp_profiler *profiler, const clp_dispatch *dispatch) {
    clpool_profile profile = untimed_profile(dispatch);
    pthread_mutex_lock(&profiler->lock);
    deliver(profiler, &profile);
    pthread_mutex_unlock(&profiler->lock);
}

static bool read_nanoseconds(cl_event event, cl_profiling_info moment, cl_ulong *time) {
    return clGetEventProfilingInfo(event, moment, sizeof *time, time, NULL) == CL_SUCCESS;
}

static void CL_CALLBACK settle(cl_event event, cl_int status, void *due_record) {
    clp_due_record *record = due_record;
    clp_profiler *profiler = record->profiler;
    cl_ulong start, end;
    if (status == CL_COMPLETE && read_nanoseconds(event, CL_PROFILING_COMMAND_START, &start) &&
        read_nanoseconds(event, CL_PROFILING_COMMAND_END, &end)) {
        record->profile.kernel_ms = (double)(end - start) / 1e6;
        record->profile.gigabytes_per_second =
            (double)record->profile.bytes / (double)(end - start);
    }

    pthread_mutex_lock(&profiler->lock);
    deliver(profiler, &record->profile);
    clp_due_record **link = &profiler->oldest_due;
    while (*link != record)
        link = &(*link)->next;
    *link = record->next;
    if (!record->next)
        profiler->end_of_due = link;
    free(record);
    pthread_cond_broadcast(&profiler->delivered);
    pthread_mutex_unlock(&profiler->lock);
}

void clp_watch_launch(clp_profiler *profiler, const clp_dispatch *dispatch, cl_command_queue queue,
                      cl_event event) {
    clpool_profile profile = untimed_profile(dispatch);
    size_t details_size = strlen(profile.details) + 1;
    /* A launch that is never flushed may never complete, and its record would be awaited forever.
     */
    clp_due_record *record =
        clFlush(queue) == CL_SUCCESS ? malloc(sizeof *record + details_size) : NULL;
    if (!record) {
        clp_report_untimed(profiler, dispatch);
        return;
    }
    *record = (clp_due_record){.profiler = profiler, .queue = queue, .profile = profile};
    record->profile.details = memcpy(record->details, profile.details, details_size);

    pthread_mutex_lock(&profiler->lock);
    record->number = profiler->launches_watched++;
    *profiler->end_of_due = record;
    profiler->end_of_due = &record->next;
    pthread_mutex_unlock(&profiler->lock);

    cl_int code = clSetEventCallback(event, CL_COMPLETE, settle, record);
    if (code != CL_SUCCESS)
        settle(event, code, record);
}

uint64_t clp_launches_watched(clp_profiler *profiler) {
    pthread_mutex_lock(&profiler->lock);
    uint64_t launches = profiler->launches_watched;
    pthread_mutex_unlock(&profiler->lock);
    return launches;
}

static bool any_due(const clp_due_record *record, cl_command_queue queue, uint64_t launches) {
    for (; record && record->number < launches; record = record->next)
        if (record->queue == queue)
            return true;
    return false;
}

void clp_await_records(clp_profiler *profiler, cl_command_queue queue, uint64_t launches) {
    pthread_mutex_lock(&profiler->lock);
    while (any_due(profiler->oldest_due, queue, launches))
        pthread_cond_wait(&profiler->delivered, &profiler->lock);
    pthread_mutex_unlock(&profiler->lock);
}
