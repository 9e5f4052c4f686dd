/* Makes every device pass for a GPU, so that the library chooses and shapes kernels as for one.
 * Preload or link it. PRETEND_SMALL_GPU=1 gives the least that the GPU variants need. */
#include <clpool/runtime.h>
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    __typeof__(clGetDeviceInfo) *real =
        __extension__(__typeof__(clGetDeviceInfo) *) dlsym(RTLD_NEXT, "clGetDeviceInfo");
    cl_int code = real(device, param_name, param_value_size, param_value, param_value_size_ret);
    bool small = getenv("PRETEND_SMALL_GPU") != NULL;
    if (code != CL_SUCCESS || !param_value)
        return code;
    if (param_name == CL_DEVICE_TYPE)
        *(cl_device_type *)param_value = CL_DEVICE_TYPE_GPU;
    else if (param_name == CL_DEVICE_MAX_COMPUTE_UNITS)
        *(cl_uint *)param_value = small ? 1 : 132;
    else if (param_name == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        *(size_t *)param_value = small ? 64 : 1024;
    else if (param_name == CL_DEVICE_LOCAL_MEM_SIZE)
        *(cl_ulong *)param_value = small ? 16 << 10 : 48 << 10;
    return code;
}
