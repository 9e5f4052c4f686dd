#include "rounds.h"

#include "ledger.h"
#include "wrappers.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <time.h>

enum {
    POISON = 0xff
};

clpool_runtime *host, *runtime;
clpool_launch launch;
cl_mem results;
clpool_status latest_status;

static clpool_tensor all_results = {
    .dtype = CLPOOL_UINT8, .rank = 1, .shape = {RESULT_BYTES}, .strides = {1}};
static cl_event ended, given;

typedef struct outcome {
    clpool_status status;
    const char *failed;
    bool retried; /* after releasing idle buffers */
    char error[1024];
    unsigned char bytes[RESULT_BYTES];
} outcome;

void open_rounds(void) {
    ck_assert_ok(clpool_runtime_create(NULL, &host));
    ck_assert_ok(clpool_allocate(host, &all_results));
    results = all_results.buffer;
    ended = clCreateUserEvent(clpool_runtime_context(host), NULL);
    ck_assert_int_eq(clSetUserEventStatus(ended, CL_COMPLETE), CL_SUCCESS);
}

void close_rounds(void) {
    clReleaseEvent(ended);
    clpool_release(&all_results);
    clpool_runtime_destroy(host);
}

static void open_runtime(const scenario *tried) {
    clpool_options options = tried->options;
    options.queue = clpool_runtime_queue(host);
    ck_assert_ok(clpool_runtime_create(&options, &runtime));
}

static void close_runtime(void) {
    clpool_runtime_destroy(runtime);
    while (callbacks_due > 0)
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
}

static int64_t count_retries(void) {
    clpool_memory_usage usage;
    ck_assert_ok(clpool_memory_info(runtime, &usage));
    return usage.retries;
}

static void attempt(const scenario *tried, bool with_faults, outcome *got) {
    given = NULL;
    launch = (clpool_launch){.wait_list = &ended, .wait_count = 1, .event = &given};
    if (tried->set_up)
        tried->set_up();
    memset(got->bytes, POISON, sizeof got->bytes);
    ck_assert_ok(clpool_upload(host, &all_results, got->bytes, NULL));
    int64_t retries = count_retries();
    if (with_faults)
        start_round();
    got->status = latest_status = tried->run();
    got->failed = with_faults ? end_round() : NULL;
    got->retried = count_retries() > retries;
    snprintf(got->error, sizeof got->error, "%s", got->status ? clpool_last_error() : "");
    if (tried->tear_down)
        tried->tear_down();
    ck_assert_msg(got->status ? !given : given || !tried->writes, "%s: %s gave %s event: %s",
                  tried->name, clpool_status_name(got->status), given ? "an" : "no", got->error);
    if (given) {
        ck_assert_int_eq(clWaitForEvents(1, &given), CL_SUCCESS);
        release_event(given);
    }
    ck_assert_ok(clpool_download(host, &all_results, got->bytes, NULL));
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

/* No cache, profile or second attempt stands in for these. */
static bool is_essential(const scenario *tried, const outcome *got, const char *function) {
    if ((got->retried && strcmp(function, "clCreateBuffer") == 0) ||
        (tried->does_without && strcmp(function, tried->does_without) == 0))
        return false;
    return starts_with(function, "clEnqueue") || starts_with(function, "CLBlast") ||
           strstr("clCreateBuffer clCreateSubBuffer clCreateContext clCreateCommandQueue "
                  "clGetDeviceInfo clGetMemObjectInfo clSetKernelArg ",
                  function);
}

static bool reports_the_fault(const outcome *got, fault_kind kind) {
    if (kind == FAULT_LASTING)
        return got->status >= CLPOOL_NO_DEVICE;
    if (starts_with(got->failed, "cl"))
        return got->status == CLPOOL_OUT_OF_MEMORY && strstr(got->error, got->failed);
    return got->status == CLPOOL_OUT_OF_MEMORY || got->status == CLPOOL_IO_ERROR;
}

static bool is_right(const outcome *got, const outcome *clean) {
    return got->status == CLPOOL_OK && memcmp(got->bytes, clean->bytes, RESULT_BYTES) == 0;
}

/* Returns the function that failed, if any. */
static const char *play_round(const scenario *tried, fault_kind kind, const outcome *clean) {
    static outcome got, again;
    attempt(tried, true, &got);
    const char *failed = got.failed ? got.failed : "nothing";
    ck_assert_msg(got.status ? got.failed && reports_the_fault(&got, kind)
                             : is_right(&got, clean) && !is_essential(tried, &got, failed),
                  "%s: %s failed, and gave %s: %s", tried->name, failed,
                  clpool_status_name(got.status), got.error);
    if (tried->keeps_runtime)
        return got.failed;
    attempt(tried, false, &again);
    ck_assert_msg(is_right(&again, clean), "%s: went wrong after %s had failed: %s", tried->name,
                  failed, again.error);
    return got.failed;
}

static size_t count_descriptors(void) {
    glob_t found;
    ck_assert_int_eq(glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &found), 0);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

void fail_each_call(const scenario *tried, fault_kind kind) {
    static outcome clean;
    open_runtime(tried);
    attempt(tried, false, &clean);
    ck_assert_msg(clean.status == CLPOOL_OK, "%s", clean.error);
    ck_assert(tried->writes == (clean.bytes[0] != POISON));
    close_runtime();

    int held = ledger_count(), rounds = 0;
    size_t descriptors = count_descriptors();
    start_schedule(kind, tried->repeats ? tried->repeats : INT_MAX);
    for (const char *failed = ""; failed;) {
        open_runtime(tried);
        do {
            failed = play_round(tried, kind, &clean);
            rounds += failed != NULL;
            /* Once it has succeeded, only a new runtime would build, prove and plan again. */
        } while (failed && tried->keeps_runtime && latest_status != CLPOOL_OK);
        close_runtime();
        ck_assert_msg(ledger_count() == held, "%s: what %s gave is still held, after %s failed",
                      tried->name, ledger_newest(), failed ? failed : "calls");
    }
    ck_assert_uint_eq(count_descriptors(), descriptors);
    ck_assert_int_gt(rounds, 0);
    printf("%s: %d %s faults\n", tried->name, rounds,
           kind == FAULT_LASTING ? "lasting" : "passing");
}
