#include "spy.h"

#include "system.h"

#include <string.h>

#define REAL(function) ((__typeof__(function) *)find_in_driver(#function))

driver_spy spy;

static cl_int answer(const void *value, size_t size, void *result) {
    memcpy(result, value, size);
    return CL_SUCCESS;
}

static cl_int answer_text(const char *text, void *result) {
    return answer(text, strlen(text) + 1, result);
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret) {
    spy.sources_given++;
    if (spy.before_compiling)
        spy.before_compiling();
    if (spy.replacement_source)
        return REAL(clCreateProgramWithSource)(context, 1, &spy.replacement_source, NULL,
                                               errcode_ret);
    return REAL(clCreateProgramWithSource)(context, count, strings, lengths, errcode_ret);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint num_devices,
                                     const cl_device_id *device_list, const size_t *lengths,
                                     const unsigned char **binaries, cl_int *binary_status,
                                     cl_int *errcode_ret) {
    spy.binaries_given++;
    if (spy.refuse_binaries) {
        *errcode_ret = CL_INVALID_BINARY;
        return NULL;
    }
    return REAL(clCreateProgramWithBinary)(context, num_devices, device_list, lengths, binaries,
                                           binary_status, errcode_ret);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret) {
    if (spy.buffers_refused > 0) {
        spy.buffers_refused--;
        *errcode_ret = spy.shortage;
        return NULL;
    }
    spy.buffers_made++;
    return REAL(clCreateBuffer)(context, flags, size, host_ptr, errcode_ret);
}

cl_int clEnqueueMigrateMemObjects(cl_command_queue command_queue, cl_uint num_mem_objects,
                                  const cl_mem *mem_objects, cl_mem_migration_flags flags,
                                  cl_uint num_events_in_wait_list, const cl_event *event_wait_list,
                                  cl_event *event) {
    if (spy.migrations_refused > 0) {
        spy.migrations_refused--;
        return spy.shortage;
    }
    return REAL(clEnqueueMigrateMemObjects)(command_queue, num_mem_objects, mem_objects, flags,
                                            num_events_in_wait_list, event_wait_list, event);
}

cl_int clGetEventInfo(cl_event event, cl_event_info param_name, size_t param_value_size,
                      void *param_value, size_t *param_value_size_ret) {
    if (spy.commands_fail && param_name == CL_EVENT_COMMAND_EXECUTION_STATUS)
        return answer(&(cl_int){CL_OUT_OF_RESOURCES}, sizeof(cl_int), param_value);
    return REAL(clGetEventInfo)(event, param_name, param_value_size, param_value,
                                param_value_size_ret);
}

cl_int clSetEventCallback(cl_event event, cl_int command_exec_callback_type,
                          void(CL_CALLBACK *pfn_notify)(cl_event, cl_int, void *),
                          void *user_data) {
    cl_int code =
        spy.refuses_callbacks
            ? CL_INVALID_OPERATION
            : REAL(clSetEventCallback)(event, command_exec_callback_type, pfn_notify, user_data);
    spy.callbacks_set += code == CL_SUCCESS;
    return code;
}

cl_int clGetKernelWorkGroupInfo(cl_kernel kernel, cl_device_id device,
                                cl_kernel_work_group_info param_name, size_t param_value_size,
                                void *param_value, size_t *param_value_size_ret) {
    if (spy.kernels_fit_no_group && param_name == CL_KERNEL_WORK_GROUP_SIZE)
        return answer(&(size_t){0}, sizeof(size_t), param_value);
    return REAL(clGetKernelWorkGroupInfo)(kernel, device, param_name, param_value_size, param_value,
                                          param_value_size_ret);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event) {
    if (spy.lets_launch && !spy.lets_launch(kernel))
        return clEnqueueMarkerWithWaitList(command_queue, 0, NULL, event);
    return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries,
                      cl_device_id *devices, cl_uint *num_devices) {
    if (!spy.devices)
        return REAL(clGetDeviceIDs)(platform, device_type, num_entries, devices, num_devices);
    cl_platform_id first;
    if (clGetPlatformIDs(1, &first, NULL) != CL_SUCCESS || platform != first)
        return CL_DEVICE_NOT_FOUND;
    for (cl_uint i = 0; i < spy.device_count && i < num_entries; i++)
        devices[i] = (cl_device_id)&spy.devices[i];
    *num_devices = spy.device_count;
    return CL_SUCCESS;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    if (spy.driver_version && param_name == CL_DRIVER_VERSION)
        return answer_text(spy.driver_version, param_value);
    if (spy.largest_allocation && param_name == CL_DEVICE_MAX_MEM_ALLOC_SIZE)
        return answer(&spy.largest_allocation, sizeof(cl_ulong), param_value);
    if (spy.memory_bytes && param_name == CL_DEVICE_GLOBAL_MEM_SIZE)
        return answer(&spy.memory_bytes, sizeof(cl_ulong), param_value);
    if (spy.has_own_memory && param_name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        return answer(&(cl_bool){CL_FALSE}, sizeof(cl_bool), param_value);
    if (spy.parameter_bytes && param_name == CL_DEVICE_MAX_PARAMETER_SIZE)
        return answer(&spy.parameter_bytes, sizeof(size_t), param_value);
    if (spy.devices) {
        const pretend_device *pretend = (const pretend_device *)device;
        switch (param_name) {
        case CL_DEVICE_NAME:
            return answer_text(pretend->name, param_value);
        case CL_DEVICE_VERSION:
            return answer_text(pretend->version, param_value);
        case CL_DEVICE_TYPE:
            return answer(&pretend->type, sizeof pretend->type, param_value);
        case CL_DEVICE_HOST_UNIFIED_MEMORY:
            return answer(&pretend->shares_host_memory, sizeof(cl_bool), param_value);
        default:
            device = spy.real_device;
        }
    }
    return REAL(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                 param_value_size_ret);
}
