/* Gives every device small limits, and holds the library to them as a driver would. Preload it. */
#include "driver.h"

#include <stdlib.h>
#include <string.h>

enum {
    GROUP_SIZE = 64,
    LOCAL_BYTES = 16 << 10,
    ALLOCATION_BYTES = 64 << 20
};

static void hide_extension(char *extensions, const char *name) {
    char *found = strstr(extensions, name);
    if (found)
        memset(found, ' ', strlen(name));
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    cl_int code = REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                        param_value_size_ret);
    if (code != CL_SUCCESS || !param_value)
        return code;
    if (param_name == CL_DEVICE_MAX_WORK_GROUP_SIZE)
        *(size_t *)param_value = GROUP_SIZE;
    else if (param_name == CL_DEVICE_LOCAL_MEM_SIZE)
        *(cl_ulong *)param_value = LOCAL_BYTES;
    else if (param_name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        *(cl_ulong *)param_value = ALLOCATION_BYTES;
    else if (param_name == CL_DEVICE_DOUBLE_FP_CONFIG)
        *(cl_device_fp_config *)param_value = 0;
    else if (param_name == CL_DEVICE_EXTENSIONS)
        hide_extension(param_value, "cl_khr_fp64");
    return code;
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret) {
    /* The driver's error for a size of 0 is that for one too large. */
    return REAL(clCreateBuffer)(context, flags, size > ALLOCATION_BYTES ? 0 : size, host_ptr,
                                errcode_ret);
}

#define NO_TYPE(name) "#define " name " this_device_has_no_float64\n"

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret) {
    if (count != 1)
        abort();
    const char *texts[] = {NO_TYPE("double") NO_TYPE("double2") NO_TYPE("double4")
                               NO_TYPE("double8") NO_TYPE("double16"),
                           strings[0]};
    size_t sizes[] = {0, lengths ? lengths[0] : 0};
    return REAL(clCreateProgramWithSource)(context, 2, texts, sizes, errcode_ret);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event) {
    size_t group_size = 1;
    for (cl_uint i = 0; local_work_size && i < work_dim; i++)
        group_size *= local_work_size[i];
    if (group_size > GROUP_SIZE)
        return CL_INVALID_WORK_GROUP_SIZE;
    cl_ulong local_bytes;
    cl_int code = REAL(clGetKernelWorkGroupInfo)(kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE,
                                                 sizeof local_bytes, &local_bytes, NULL);
    if (code != CL_SUCCESS || local_bytes > LOCAL_BYTES)
        return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}
