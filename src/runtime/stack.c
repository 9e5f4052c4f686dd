// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): pthread_getattr_np
#define _GNU_SOURCE
#include "runtime/stack.h"

#include "core/error.h"
#include "runtime/ordering.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    KERNEL_FRAMES = 64 << 10,   /* the driver's own, small arrays and spilled registers */
    CALL_STACK = 96 << 10,      /* for planning, tuning and enqueuing */
    COMPILER_STACK = 768 << 10, /* PoCL was seen to use 200 KiB */
    KERNEL_STACK = 4 << 20,     /* holds any variant's arrays */
    BORROWED_STACK = 8 << 20,
};

int64_t clp_driver_stack_bytes(void) {
    /* Asked once, about when the driver makes its threads: a program may change the default. */
    static _Atomic int64_t known;
    pthread_attr_t defaults;
    if (!known && pthread_attr_init(&defaults) == 0) {
        size_t bytes = 0;
        pthread_attr_getstacksize(&defaults, &bytes);
        pthread_attr_destroy(&defaults);
        known = (int64_t)bytes;
    }
    return known ? known : INT64_MAX;
}

const char *clp_stack_obstacle(const clpool_device *device, int64_t private_bytes) {
    bool fits = device->kind != CLPOOL_DEVICE_CPU || private_bytes == 0 ||
                private_bytes + KERNEL_FRAMES <= clp_driver_stack_bytes();
    return fits ? NULL : "the driver's threads have too little stack (see ulimit -s)";
}

typedef struct extent {
    uintptr_t start;
    size_t size;
} extent;

static extent find_own_stack(void) {
    void *start = NULL;
    size_t size = 0;
#ifdef __linux__
    pthread_attr_t own;
    if (pthread_getattr_np(pthread_self(), &own) == 0) {
        pthread_attr_getstack(&own, &start, &size);
        pthread_attr_destroy(&own);
    }
#endif
    return (extent){(uintptr_t)start, size};
}

int64_t clp_stack_left(void) {
    static _Thread_local extent stack;
    static _Thread_local bool asked;
    if (!asked)
        stack = find_own_stack();
    asked = true;
    /* A coroutine's stack lies outside its thread's. */
    uintptr_t left = (uintptr_t)__builtin_frame_address(0) - stack.start;
    return left < stack.size ? (int64_t)left : INT64_MAX;
}

/* PoCL's device without threads, under its old name and its new one. */
static bool runs_kernels_on_caller(const clpool_device *device) {
    return strncmp(device->name, "basic-", strlen("basic-")) == 0 ||
           strncmp(device->name, "cpu-minimal", strlen("cpu-minimal")) == 0;
}

typedef struct errand {
    const char *name; /* NULL: the caller puts the blame */
    clp_work *work;
    clpool_runtime *runtime;
    const void *call;
    const clpool_launch *launch;
    char *callers_error;
    clpool_status status;
} errand;

static clpool_status perform(const errand *e) {
    clpool_status status = e->work(e->runtime, e->call, clp_launch_or_defaults(e->launch));
    return e->name ? clp_blame(e->name, status) : status;
}

static void *run_errand(void *context) {
    errand *e = context;
    e->status = perform(e);
    if (e->status != CLPOOL_OK)
        memcpy(e->callers_error, clpool_last_error(), strlen(clpool_last_error()) + 1);
    return NULL;
}

static bool run_on_new_thread(errand *e) {
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    bool started = pthread_attr_setstacksize(&attributes, BORROWED_STACK) == 0 &&
                   pthread_create(&thread, &attributes, run_errand, e) == 0;
    pthread_attr_destroy(&attributes);
    if (started)
        pthread_join(thread, NULL);
    return started;
}

static clpool_status perform_with(int64_t stack_bytes, errand e) {
    if (clp_stack_left() >= stack_bytes)
        return perform(&e);
    e.callers_error = clp_error_text();
    if (run_on_new_thread(&e))
        return e.status;
    return CLP_FAIL(CLPOOL_OUT_OF_MEMORY,
                    "this thread has too little stack, and no other could be started");
}

clpool_status clp_enter(const char *name, clp_work *work, clpool_runtime *runtime, const void *call,
                        const clpool_launch *launch) {
    /* A call without a runtime may start the drivers, and their compilers. */
    int64_t needed = !runtime                                                 ? COMPILER_STACK
                     : runs_kernels_on_caller(clpool_runtime_device(runtime)) ? KERNEL_STACK
                                                                              : CALL_STACK;
    return perform_with(
        needed,
        (errand){.name = name, .work = work, .runtime = runtime, .call = call, .launch = launch});
}

clpool_status clp_enter_compiler(clp_work *work, const void *call) {
    return perform_with(COMPILER_STACK, (errand){.work = work, .call = call});
}
