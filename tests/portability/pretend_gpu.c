/* Makes every device pass for a GPU, so that the library chooses and shapes kernels as for one.
 * Its limits are those of a large card. CLBlast chooses its parameters by these, if they are set:
 *   PRETEND_VENDOR, PRETEND_NAME
 *   PRETEND_CAPABILITY  NVIDIA's, such as 75 */
#include "driver.h"

#include <CL/cl_ext.h>
#include <stdlib.h>
#include <string.h>

static const char *pretended_text(cl_device_info property) {
    if (property == CL_DEVICE_EXTENSIONS && getenv("PRETEND_CAPABILITY"))
        return "cl_khr_fp64 cl_nv_device_attribute_query";
    return property == CL_DEVICE_VENDOR ? getenv("PRETEND_VENDOR")
           : property == CL_DEVICE_NAME ? getenv("PRETEND_NAME")
                                        : NULL;
}

static cl_int answer(const void *value, size_t size, void *result, size_t *result_size) {
    if (result)
        memcpy(result, value, size);
    if (result_size)
        *result_size = size;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    const char *text = pretended_text(param_name), *capability = getenv("PRETEND_CAPABILITY");
    if (text)
        return answer(text, strlen(text) + 1, param_value, param_value_size_ret);
    bool major = param_name == CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV;
    if (capability && (major || param_name == CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV))
        return answer(&(cl_uint){(cl_uint)(capability[!major] - '0')}, sizeof(cl_uint), param_value,
                      param_value_size_ret);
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
