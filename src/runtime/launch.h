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
 * adds the language version and, where the device has it, correctly rounded division. One that the
 * driver has refused is refused at once, unless it is to be tried `again`. */
clpool_status clp_get_program(clpool_runtime *runtime, const clp_kernel_source *source,
                              const char *defines, bool again, clp_program **program,
                              clp_build_cost *cost);

/* A tensor of a call, as the caller gave it. */
typedef struct clp_operand {
    const char *name;
    const clpool_tensor *tensor; /* has passed clp_check_tensor(); NULL if left out */
    bool written;
    size_t item;           /* in a list of that name, its position counted from 1 */
    const char *read_back; /* what to call an output that is read too */
    /* An output may be the very same view as an input of its call whose `arg` is in `in_place`. */
    const void *call;
    unsigned arg, in_place;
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

/* One launch of a kernel whose arguments are `buffer_count` buffers, then one struct by value. */
typedef struct clp_dispatch {
    clp_program *program;
    size_t first, work_items, group_size;
    const cl_mem *buffers; /* NULL entries are allowed */
    size_t buffer_count;
    const void *arguments;
    size_t arguments_size;
    /* For the profile record. `details` is copied; the other strings are static. With no
     * operation there is no record. */
    const char *operation, *variant, *details;
    int64_t bytes;
    clp_build_cost build_cost;
} clp_dispatch;

/* Whether anyone will read `details`. */
bool clp_is_profiling(const clpool_runtime *runtime);

/* With no dispatch, launch->event still follows the wait list. With compile_only, only reports and
 * caches the program, and sets *launch->event to NULL. `launch` may be NULL. */
clpool_status clp_run(clpool_runtime *runtime, const clp_dispatch *dispatch,
                      const clpool_launch *launch);

/* A bounded memo from the bytes that describe a call to what was decided for it. Both copy.
 * Recalling lowers `plan_size` from the room that there is to the size found. */
bool clp_recall_plan(clpool_runtime *runtime, const void *key, size_t key_size, void *plan,
                     size_t *plan_size);
void clp_remember_plan(clpool_runtime *runtime, const void *key, size_t key_size, const void *plan,
                       size_t plan_size);

#endif
