/* Preloaded, this gives devices the flaw that CLPOOL_TEST_FLAW names. It puts a GPU that has it
 * before each platform's own devices; with CLPOOL_TEST_ALL_FLAWED set, those have it too. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) (__extension__(__typeof__(function) *) dlsym(RTLD_NEXT, #function))
#define TEXT(text) text, sizeof(text)
#define NUMBER(type, value) &(const type){value}, sizeof(type)

/* The first row that applies gives the answer. One without a value fails. */
static const struct {
    const char *flaw; /* applies to every flaw that starts so */
    cl_device_info property;
    const void *value;
    size_t size;
} answers[] = {
    {"", CL_DEVICE_NAME, TEXT("Phone")},
    {"", CL_DEVICE_TYPE, NUMBER(cl_device_type, CL_DEVICE_TYPE_GPU)},
    {"embedded", CL_DEVICE_PROFILE, TEXT("EMBEDDED_PROFILE")},
    {"embedded with long", CL_DEVICE_EXTENSIONS, TEXT("cl_khr_icd cles_khr_int64")},
    {"embedded with long, finite", CL_DEVICE_SINGLE_FP_CONFIG,
     NUMBER(cl_device_fp_config, CL_FP_ROUND_TO_NEAREST)},
    {"few arguments", CL_DEVICE_MAX_PARAMETER_SIZE, NUMBER(size_t, 256)},
    {"", CL_DEVICE_MAX_PARAMETER_SIZE, NUMBER(size_t, 1024)},
    {"big-endian", CL_DEVICE_ENDIAN_LITTLE, NUMBER(cl_bool, CL_FALSE)},
    {"no compiler", CL_DEVICE_COMPILER_AVAILABLE, NUMBER(cl_bool, CL_FALSE)},
    {"unavailable", CL_DEVICE_AVAILABLE, NUMBER(cl_bool, CL_FALSE)},
    {"old language", CL_DEVICE_OPENCL_C_VERSION, TEXT("OpenCL C 1.1 ")},
    {"ancient", CL_DEVICE_VERSION, TEXT("OpenCL 1.0 x")},
    {"ancient", CL_DEVICE_OPENCL_C_VERSION, NULL, 0},
    {"ancient", CL_DEVICE_HOST_UNIFIED_MEMORY, NULL, 0},
};

/* Answers for the GPU in all other respects. Its address is the GPU's id. */
static cl_device_id stand_in;

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices) {
    cl_int code =
        REAL(clGetDeviceIDs)(platform, device_type, num_entries - 1, devices + 1, num_devices);
    if (code == CL_SUCCESS) {
        stand_in = devices[1];
        devices[0] = (cl_device_id)&stand_in;
        ++*num_devices;
    }
    return code;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    const char *flaw = getenv("CLPOOL_TEST_FLAW");
    bool is_gpu = device == (cl_device_id)&stand_in;
    bool flawed = flaw && (is_gpu || getenv("CLPOOL_TEST_ALL_FLAWED"));
    for (size_t i = 0; flawed && i < sizeof answers / sizeof *answers; i++) {
        if (answers[i].property != param_name || strstr(flaw, answers[i].flaw) != flaw)
            continue;
        if (!answers[i].value)
            return CL_INVALID_VALUE;
        memcpy(param_value, answers[i].value, answers[i].size);
        return CL_SUCCESS;
    }
    return REAL(clGetDeviceInfo)(is_gpu ? stand_in : device, param_name, param_value_size,
                                 param_value, param_value_size_ret);
}
