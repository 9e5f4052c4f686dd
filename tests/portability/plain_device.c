/* Makes every device pass for one of an unknown driver, which has no fast fma() and flushes
 * denormals. Preload it. */
#include "driver.h"

#include <stdio.h>

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void *param_value, size_t *param_value_size_ret) {
    cl_int code = REAL(clGetPlatformInfo)(platform, param_name, param_value_size, param_value,
                                          param_value_size_ret);
    if (code == CL_SUCCESS && param_value && param_name == CL_PLATFORM_NAME)
        snprintf(param_value, param_value_size, "Unknown");
    return code;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    cl_int code = REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                        param_value_size_ret);
    if (code == CL_SUCCESS && param_value && param_name == CL_DEVICE_SINGLE_FP_CONFIG)
        *(cl_device_fp_config *)param_value = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    return code;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                      void *user_data) {
    char flushing[4096];
    snprintf(flushing, sizeof flushing, "%s -cl-denorms-are-zero", options ? options : "");
    return REAL(clBuildProgram)(program, num_devices, device_list, flushing, pfn_notify, user_data);
}
