/* From source text, or a binary in the disk cache, to a kernel for one device. */
#ifndef CLP_RUNTIME_COMPILER_H
#define CLP_RUNTIME_COMPILER_H

#include "runtime/disk_cache.h"
#include "runtime/launch.h"

typedef struct clp_compiler {
    cl_context context; /* borrowed */
    cl_device_id device;
    bool is_pocl, gives_binaries;
    char options[256]; /* for every program */
    clp_cache_key driver_key;
} clp_compiler;

typedef struct clp_executable {
    cl_program program;
    cl_kernel kernel;
    size_t max_group_size;
    clp_cache_key key;
} clp_executable;

clpool_status clp_init_compiler(clp_compiler *compiler, cl_context context,
                                const clpool_device *device);

/* `compiled` tells whether the cache missed. A failure leaves `executable` empty. */
clpool_status clp_build_executable(const clp_compiler *compiler, const clp_disk_cache *cache,
                                   const clp_kernel_source *source, const char *defines,
                                   clp_executable *executable, bool *compiled);

void clp_save_executable(const clp_compiler *compiler, const clp_disk_cache *cache,
                         const clp_executable *executable);

void clp_release_executable(clp_executable *executable);

#endif
