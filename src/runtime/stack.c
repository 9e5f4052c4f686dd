#include "runtime/stack.h"

#include "core/error.h"
#include "platform/threads.h"
#include "runtime/ordering.h"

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
    if (!known)
        known = clp_default_stack_bytes();
    return known ? known : INT64_MAX;
}

const char *clp_stack_obstacle(const clpool_device *device, int64_t private_bytes) {
    bool fits = device->kind != CLPOOL_DEVICE_CPU || private_bytes == 0 ||
                private_bytes + KERNEL_FRAMES <= clp_driver_stack_bytes();
    return fits ? NULL : "the driver's threads have too little stack (see ulimit -s)";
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

static clpool_status perform_with(int64_t stack_bytes, errand e) {
    if (clp_stack_left() >= stack_bytes)
        return perform(&e);
    e.callers_error = clp_error_text();
    if (clp_run_on_new_thread(run_errand, &e, BORROWED_STACK))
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
