/* What operations need from the runtime: checks of buffers, programs, plans and launches. */
#ifndef CLP_RUNTIME_LAUNCH_H
#define CLP_RUNTIME_LAUNCH_H

#include "runtime/known_drivers.h"

#include <clpool/runtime.h>
#include <clpool/tensor.h>

/* A file of kernels/ with its includes expanded. It has one kernel, named as the file is.
 * The generated "kernel_sources.h" declares each as clp_kernel_NAME. */
typedef struct clp_kernel_source {
    const char *name;
    const char *text;
    size_t length;
} clp_kernel_source;

/* A built kernel. The runtime owns it and keeps it until it is destroyed. */
typedef struct clp_program clp_program;

typedef struct clp_build_cost {
    double milliseconds;
    bool compiled;
} clp_build_cost;

/* Finds the program in memory or on disk, or compiles it. `defines` are its -D options; the runtime
 * adds the language version and, where the device has it, correctly rounded division. */
clpool_status clp_get_program(clpool_runtime *runtime, const clp_kernel_source *source,
                              const char *defines, clp_program **program, clp_build_cost *cost);

/* A tensor of a call, as the caller gave it. */
typedef struct clp_operand {
    const char *name;
    const clpool_tensor *tensor; /* has passed clp_check_tensor(); NULL if left out */
    bool written;
} clp_operand;

/* Checks the runtime and the launch settings, which may be NULL. */
clpool_status clp_check_launch(const clpool_runtime *runtime, const clpool_launch *launch);

/* Checks that each tensor with elements has a buffer of this context, which holds it and allows the
 * access, and that no output overlaps another operand, through sub-buffers or wrapped memory too.
 * `misaligned` may be NULL; it tells whether some buffer starts off a multiple of 16 bytes. */
clpool_status clp_check_buffers(const clpool_runtime *runtime, const clp_operand *operands,
                                size_t count, bool *misaligned);

/* The most that a kernel's arguments may take, which OpenCL's full profile guarantees. */
#define CLP_PARAMETER_BYTES 1024
#define CLP_ASSERT_PARAMETERS_FIT(buffer_count, block)                                             \
    _Static_assert((buffer_count) * sizeof(cl_ulong) + sizeof(block) <= CLP_PARAMETER_BYTES,       \
                   #block " is too large for some devices")

/* One launch of a kernel whose arguments are `buffer_count` buffers, then one struct by value. */
typedef struct clp_dispatch {
    clp_program *program;
    size_t global[3], local[3];
    const cl_mem *buffers; /* NULL entries are allowed */
    size_t buffer_count;
    const void *arguments;
    size_t arguments_size;
    /* For the profile record. `details` is copied; the other strings are static. */
    const char *operation, *variant, *details;
    int64_t bytes;
    clp_build_cost build_cost;
} clp_dispatch;

/* What clp_run() checks, for calls that enqueue in several steps and must refuse before any. */
clpool_status clp_check_dispatch(const clp_dispatch *dispatch, const clpool_launch *launch);

/* Whether anyone will read `details`. */
bool clp_is_profiling(const clpool_runtime *runtime);

/* Enqueues the dispatches so that each waits for the one before, on any kind of queue. With a count
 * of 0, launch->event still follows the wait list. With compile_only, only reports and caches the
 * programs, and sets *launch->event to NULL. `launch` may be NULL. */
clpool_status clp_run(clpool_runtime *runtime, const clp_dispatch *dispatches, size_t count,
                      const clpool_launch *launch);

/* A bounded memo from the bytes that describe a call to what was decided for it. Both copy. */
bool clp_recall_plan(clpool_runtime *runtime, const void *key, size_t key_size, void *plan,
                     size_t plan_size);
void clp_remember_plan(clpool_runtime *runtime, const void *key, size_t key_size, const void *plan,
                       size_t plan_size);

#endif
