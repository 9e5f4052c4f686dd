/* Makes every device pass for a GPU, so that the library chooses and shapes kernels as for one.
 * Its limits are those of a large card. */
#include "driver.h"

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    cl_int code = REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                        param_value_size_ret);
    if (code != CL_SUCCESS || !param_value)
        return code;
    if (param_name == CL_DEVICE_TYPE)
        *(cl_device_type *)param_value = CL_DEVICE_TYPE_GPU;
    else if (param_name == CL_DEVICE_MAX_COMPUTE_UNITS)
        *(cl_uint *)param_value = 132;
    else if (param_name == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        *(size_t *)param_value = 1024;
    else if (param_name == CL_DEVICE_LOCAL_MEM_SIZE)
        *(cl_ulong *)param_value = 48 << 10;
    return code;
}
