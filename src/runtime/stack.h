/* Enough stack: for the driver's compiler on the calling thread, and for kernels on a CPU. */
#ifndef CLP_RUNTIME_STACK_H
#define CLP_RUNTIME_STACK_H

#include <clpool/runtime.h>

/* The least that the threads of a CPU's driver need. PoCL finishes compiling on them, in 76 KiB,
 * and llvmpipe in between 128 and 256. */
#define CLP_LEAST_DRIVER_STACK (128 << 10)
#define CLP_LEAST_LLVMPIPE_STACK (512 << 10)

/* What a CPU's driver gives its threads: the default, which follows `ulimit -s`. */
int64_t clp_driver_stack_bytes(void);

/* NULL, or why the device cannot run a work-group that keeps this much in private arrays. Drivers
 * do not check, and PoCL's CL_KERNEL_PRIVATE_MEM_SIZE is the same for every kernel. */
const char *clp_stack_obstacle(const clpool_device *device, int64_t private_bytes);

typedef clpool_status clp_work(clpool_runtime *runtime, const void *call,
                               const clpool_launch *launch);

/* Does the work of the public function `name`, and blames it for a failure. If the calling thread
 * is short of stack, waits while another thread does it. `runtime` and `launch` may be NULL; the
 * work always gets launch settings. */
clpool_status clp_enter(const char *name, clp_work *work, clpool_runtime *runtime, const void *call,
                        const clpool_launch *launch);

/* Likewise, within a public function, for work in which the driver may compile. */
clpool_status clp_enter_compiler(clp_work *work, const void *call);

#endif
