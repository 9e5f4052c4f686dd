#include "runtime/compiler.h"

#include "platform/environment.h"
#include "platform/files.h"
#include "platform/process.h"
#include "platform/threads.h"
#include "runtime/driver.h"
#include "runtime/hash.h"
#include "runtime/known_drivers.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Without -w, some drivers count their warnings on stderr. */
#define COMMON_OPTIONS "-cl-std=CL1.2 -w"

/* Mesa inlines every function for a GPU, but for llvmpipe only those marked always_inline. This
 * lets them be marked without clang's own inliner acting on it: see kernels/lib/compiler.h. */
#define LLVMPIPE_OPTIONS " -disable-llvm-passes -DNO_LLVM_PASSES"

static clp_cache_key extend_key(clp_cache_key key, const char *text) {
    XXH128_hash_t parts[] = {{key.low, key.high}, XXH3_128bits(text, strlen(text))};
    XXH128_hash_t hash = XXH3_128bits(parts, sizeof parts);
    return (clp_cache_key){hash.high64, hash.low64};
}

clpool_status clp_init_compiler(clp_compiler *compiler, cl_context context,
                                const clpool_device *device) {
    cl_device_fp_config float32;
    cl_uint native_floats;
    cl_platform_id platform;
    char platform_version[4096] = "";
    CLP_TRY(
        CLP_QUERY(clGetDeviceInfo, device->id, CL_DEVICE_SINGLE_FP_CONFIG, cl_bitfield, &float32));
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, device->id, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, cl_uint,
                      &native_floats));
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, device->id, CL_DEVICE_PLATFORM, cl_platform_id, &platform));
    CLP_TRY(CLP_CL(clGetPlatformInfo, platform, CL_PLATFORM_VERSION, sizeof platform_version - 1,
                   platform_version, NULL));
    *compiler = (clp_compiler){.context = context,
                               .device = device->id,
                               .is_pocl = clp_is_pocl(device),
                               .gives_binaries = !clp_fails_on_binaries(device)};
    snprintf(compiler->options, sizeof compiler->options,
             COMMON_OPTIONS "%s%s%s -DNATIVE_FLOATS=%u -DFAST_FMA=%d -DDENORMALS=%d "
                            "-DCLANG_BUILTINS=%d -DTHROUGH_NIR=%d",
             float32 & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
                 ? " -cl-fp32-correctly-rounded-divide-sqrt"
                 : "",
             clp_is_llvmpipe(device) ? LLVMPIPE_OPTIONS : "",
             clp_fails_on_hints(device) ? " -DNO_HINTS" : "", native_floats,
             (float32 & CL_FP_FMA) != 0, (float32 & CL_FP_DENORM) != 0,
             clp_takes_clang_builtins(device), clp_compiles_through_nir(device));
    const char *identity[] = {device->name,     device->opencl_version, device->driver_version,
                              device->platform, platform_version,       NULL};
    for (const char **text = identity; *text; text++)
        compiler->driver_key = extend_key(compiler->driver_key, *text);
    return CLPOOL_OK;
}

void clp_release_executable(clp_executable *executable) {
    if (executable->kernel)
        clReleaseKernel(executable->kernel);
    if (executable->program)
        clReleaseProgram(executable->program);
    executable->kernel = NULL;
    executable->program = NULL;
}

/* Builds the program and makes its kernel. `call` names the last OpenCL function tried. */
static cl_int make_kernel(const clp_compiler *compiler, const char *name, const char *options,
                          clp_executable *executable, const char **call) {
    *call = "clBuildProgram";
    cl_int code = clBuildProgram(executable->program, 1, &compiler->device, options, NULL, NULL);
    if (code != CL_SUCCESS)
        return code;
    *call = "clCreateKernel";
    executable->kernel = clCreateKernel(executable->program, name, &code);
    if (code != CL_SUCCESS)
        return code;
    *call = "clGetKernelWorkGroupInfo";
    return clGetKernelWorkGroupInfo(executable->kernel, compiler->device, CL_KERNEL_WORK_GROUP_SIZE,
                                    sizeof(size_t), &executable->max_group_size, NULL);
}

static bool load(const clp_compiler *compiler, const clp_disk_cache *cache, const char *name,
                 const char *options, clp_executable *executable) {
    size_t size;
    unsigned char *binary = clp_load_binary(cache, executable->key, &size);
    if (!binary)
        return false;
    const unsigned char *binaries[] = {binary};
    const char *call;
    cl_int code;
    executable->program = clCreateProgramWithBinary(compiler->context, 1, &compiler->device, &size,
                                                    binaries, NULL, &code);
    if (code == CL_SUCCESS)
        code = make_kernel(compiler, name, options, executable, &call);
    if (code != CL_SUCCESS)
        clp_release_executable(executable);
    free(binary);
    return code == CL_SUCCESS;
}

static void write_text(FILE *file, void *text) {
    fputs(text, file);
}

#ifdef __linux__
#define KNOWS_POCL_FOLDER true
#else
#define KNOWS_POCL_FOLDER false
#endif

/* PoCL compiles through files, and its log does not say when it could not write the source. */
static clpool_status check_pocl_folder(const char *source) {
    char usual[CLP_PATH_SIZE], name[CLP_PATH_SIZE + 32], reason[256];
    const char *keeps = clp_environment("POCL_KERNEL_CACHE");
    const char *below = keeps && *keeps != '1' ? "pocl/uncached" : "pocl/kcache";
    const char *folder = clp_environment("POCL_CACHE_DIR");
    if (!folder &&
        (!KNOWS_POCL_FOLDER || clp_user_path(CLP_USER_CACHE, below, usual, sizeof usual) != 0))
        return CLPOOL_OK;
    folder = folder ? folder : usual;
    snprintf(name, sizeof name, "%s/clpool-%u", folder, (unsigned)clp_process_id());
    int error = clp_replace_file(NULL, name, name, write_text, (void *)source);
    clp_remove_file(NULL, name);
    if (error == 0 || error == EEXIST)
        return CLPOOL_OK;
    clp_describe_system_error(error, reason, sizeof reason);
    return CLP_FAIL(CLPOOL_IO_ERROR,
                    "PoCL cannot compile, because it cannot write to its cache folder %s: %s. Mend "
                    "the folder, or start again with POCL_CACHE_DIR set to another",
                    folder, reason);
}

static clpool_status report_build_log(const clp_compiler *compiler, cl_program program,
                                      const clp_kernel_source *source, const char *options) {
    size_t size = 0;
    clGetProgramBuildInfo(program, compiler->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = calloc(size + 1, 1);
    if (log)
        clGetProgramBuildInfo(program, compiler->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    bool explains = log && (strstr(log, "rror") || strstr(log, "RROR"));
    /* Not CLPOOL_BUILD_FAILED, which would rule the variant out after the folder is mended. */
    clpool_status status =
        !explains && compiler->is_pocl ? check_pocl_folder(source->text) : CLPOOL_OK;
    if (status == CLPOOL_OK)
        status = CLP_FAIL(CLPOOL_BUILD_FAILED,
                          "the driver did not compile the kernel %s with \"%s\":\n%s%s",
                          source->name, options, log ? log : "",
                          explains ? ""
                                   : "\nIts log names no error. The driver's cache or temporary "
                                     "folder may be missing, unwritable or full");
    free(log);
    return status;
}

static clpool_status compile(const clp_compiler *compiler, const clp_kernel_source *source,
                             const char *options, clp_executable *executable) {
    const char *texts[] = {source->text};
    const char *call = "clCreateProgramWithSource";
    cl_int code;
    executable->program =
        clCreateProgramWithSource(compiler->context, 1, texts, &source->length, &code);
    if (code == CL_SUCCESS)
        code = make_kernel(compiler, source->name, options, executable, &call);
    clpool_status status = code == CL_BUILD_PROGRAM_FAILURE || code == CL_INVALID_BUILD_OPTIONS
                               ? report_build_log(compiler, executable->program, source, options)
                               : clp_driver_status(call, code);
    if (status != CLPOOL_OK)
        clp_release_executable(executable);
    return status;
}

clpool_status clp_build_executable(const clp_compiler *compiler, const clp_disk_cache *cache,
                                   const clp_kernel_source *source, const char *defines,
                                   clp_executable *executable, bool *compiled) {
    size_t size = strlen(compiler->options) + strlen(defines) + sizeof " ";
    char *options = malloc(size);
    if (!options)
        return CLP_OUT_OF_HOST_MEMORY();
    snprintf(options, size, "%s %s", compiler->options, defines);
    *executable = (clp_executable){
        .key = extend_key(extend_key(compiler->driver_key, source->text), options)};
    *compiled = !load(compiler, cache, source->name, options, executable);
    clpool_status status = *compiled ? compile(compiler, source, options, executable) : CLPOOL_OK;
    free(options);
    return status;
}

static bool query_program(cl_program program, cl_program_info property, size_t size, void *result) {
    return clGetProgramInfo(program, property, size, result, NULL) == CL_SUCCESS;
}

/* A program has a binary for each device of its context, and an adopted one may have several. All
 * are fetched, since not every driver skips the NULL entries that OpenCL allows. */
void clp_save_executable(const clp_compiler *compiler, const clp_disk_cache *cache,
                         const clp_executable *executable) {
    cl_program program = executable->program;
    cl_uint count;
    if (!compiler->gives_binaries ||
        !query_program(program, CL_PROGRAM_NUM_DEVICES, sizeof count, &count))
        return;
    cl_device_id *devices = calloc(count, sizeof(cl_device_id));
    size_t *sizes = calloc(count, sizeof *sizes);
    unsigned char **binaries = calloc(count, sizeof *binaries);
    bool ok = devices && sizes && binaries &&
              query_program(program, CL_PROGRAM_DEVICES, count * sizeof(cl_device_id), devices) &&
              query_program(program, CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes);
    for (cl_uint i = 0; ok && i < count; i++) {
        binaries[i] = malloc(sizes[i] + 1);
        ok = binaries[i] != NULL;
    }
    ok = ok && query_program(program, CL_PROGRAM_BINARIES, count * sizeof *binaries, binaries);
    for (cl_uint i = 0; binaries && i < count; i++) {
        if (ok && devices[i] == compiler->device && sizes[i] > 0)
            clp_store_binary(cache, executable->key, binaries[i], sizes[i]);
        free(binaries[i]);
    }
    free(binaries);
    free(sizes);
    free(devices);
}
