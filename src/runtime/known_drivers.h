/* Drivers whose compilers are told apart. Any other is given plain OpenCL C 1.2. */
#ifndef CLP_RUNTIME_KNOWN_DRIVERS_H
#define CLP_RUNTIME_KNOWN_DRIVERS_H

#include <clpool/runtime.h>

#include <string.h>

static inline bool clp_is_pocl(const clpool_device *device) {
    return strcmp(device->platform, "Portable Computing Language") == 0;
}

/* PoCL and Intel's CPU runtime. Others compile with clang too, but may crash on its built-ins. */
static inline bool clp_takes_clang_builtins(const clpool_device *device) {
    return device->kind == CLPOOL_DEVICE_CPU &&
           (clp_is_pocl(device) || strcmp(device->platform, "Intel(R) OpenCL") == 0);
}

/* PoCL 6.0 ends the process on inline assembly in a loop over work-items, and with LLVM 18 on some
 * uses of __builtin_expect(). 3.1 and 7.1 do not, and those between are untried. */
static inline bool clp_fails_on_hints(const clpool_device *device) {
    const char *version = device->driver_version;
    return clp_is_pocl(device) && strcmp(version, "4.") > 0 && strcmp(version, "7.1") < 0;
}

/* For a binary, PoCL compiles a kernel again for any group size. In that form, PoCL 6 with LLVM 18
 * ends the process on many kernels. Its own cache still spares most of a second compilation. */
static inline bool clp_fails_on_binaries(const clpool_device *device) {
    return clp_is_pocl(device) && strncmp(device->driver_version, "6.", 2) == 0;
}

/* Mesa's compiler, which Microsoft's layer over Direct3D has too. */
static inline bool clp_compiles_through_nir(const clpool_device *device) {
    return strcmp(device->platform, "rusticl") == 0 || strcmp(device->platform, "OpenCLOn12") == 0;
}

/* Mesa's OpenCL on the CPU, whichever kind of device it is set to report. */
static inline bool clp_is_llvmpipe(const clpool_device *device) {
    return clp_compiles_through_nir(device) && strstr(device->name, "llvmpipe");
}

/* Kernels for CPUs make their own vectors. Mesa makes them of work-items, as a GPU does, and runs
 * the kernels for GPUs many times faster. */
static inline bool clp_suits_cpu_kernels(const clpool_device *device) {
    return device->kind == CLPOOL_DEVICE_CPU && !clp_compiles_through_nir(device);
}

#endif
