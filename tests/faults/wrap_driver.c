/* OpenCL and CLBlast. Releases never fail, since nobody could do anything about it. */
#include "ledger.h"
#include "schedule.h"
#include "wrappers.h"

#include <clblast_c.h>
#include <stdlib.h>

void *__real_malloc(size_t size);
void __real_free(void *block);

atomic_int callbacks_due, barriers_enqueued;

static cl_int fault_in(const char *function) {
    return !should_fail(function) ? CL_SUCCESS
           : faults_last()        ? CL_OUT_OF_RESOURCES
                                  : CL_OUT_OF_HOST_MEMORY;
}

/* Each of these is the body of a wrapper. */
#define FORWARD(function, ...)                                                                     \
    cl_int fault = fault_in(#function);                                                            \
    return fault ? fault : __real_##function(__VA_ARGS__)

#define CREATE(function, ...)                                                                      \
    void *made = (*code = fault_in(#function)) ? NULL : __real_##function(__VA_ARGS__, code);      \
    ledger_hold(made, #function);                                                                  \
    return made

#define HOLD(object, function, ...)                                                                \
    cl_int code = fault_in(#function);                                                             \
    if (code == CL_SUCCESS && (code = __real_##function(__VA_ARGS__)) == CL_SUCCESS)               \
        ledger_hold(object, #function);                                                            \
    return code

#define ENQUEUE(function, ...)                                                                     \
    HOLD(event ? *event : NULL, function, __VA_ARGS__, wait_count, wait_list, event)

#define RELEASE(function, object)                                                                  \
    ledger_drop(object);                                                                           \
    return __real_##function(object)

#define ANSWER cl_uint name, size_t size, void *value, size_t *size_out
#define QUERY(function, ...) FORWARD(function, __VA_ARGS__, name, size, value, size_out)
#define ORDERING cl_uint wait_count, const cl_event *wait_list, cl_event *event

// clang-format off
WRAP(cl_int, clGetCommandQueueInfo, cl_command_queue q, ANSWER) { QUERY(clGetCommandQueueInfo, q); }
WRAP(cl_int, clGetDeviceInfo, cl_device_id d, ANSWER) { QUERY(clGetDeviceInfo, d); }
WRAP(cl_int, clGetEventInfo, cl_event e, ANSWER) { QUERY(clGetEventInfo, e); }
WRAP(cl_int, clGetEventProfilingInfo, cl_event e, ANSWER) { QUERY(clGetEventProfilingInfo, e); }
WRAP(cl_int, clGetMemObjectInfo, cl_mem m, ANSWER) { QUERY(clGetMemObjectInfo, m); }
WRAP(cl_int, clGetPlatformInfo, cl_platform_id p, ANSWER) { QUERY(clGetPlatformInfo, p); }
WRAP(cl_int, clGetProgramInfo, cl_program p, ANSWER) { QUERY(clGetProgramInfo, p); }

WRAP(cl_int, clFinish, cl_command_queue q) { FORWARD(clFinish, q); }
WRAP(cl_int, clFlush, cl_command_queue q) { FORWARD(clFlush, q); }
WRAP(cl_int, clWaitForEvents, cl_uint n, const cl_event *e) { FORWARD(clWaitForEvents, n, e); }

WRAP(cl_int, clRetainCommandQueue, cl_command_queue q) { HOLD(q, clRetainCommandQueue, q); }
WRAP(cl_int, clRetainContext, cl_context c) { HOLD(c, clRetainContext, c); }
WRAP(cl_int, clRetainEvent, cl_event e) { HOLD(e, clRetainEvent, e); }
WRAP(cl_int, clRetainMemObject, cl_mem m) { HOLD(m, clRetainMemObject, m); }

WRAP(cl_int, clReleaseCommandQueue, cl_command_queue q) { RELEASE(clReleaseCommandQueue, q); }
WRAP(cl_int, clReleaseContext, cl_context c) { RELEASE(clReleaseContext, c); }
WRAP(cl_int, clReleaseEvent, cl_event e) { RELEASE(clReleaseEvent, e); }
WRAP(cl_int, clReleaseKernel, cl_kernel k) { RELEASE(clReleaseKernel, k); }
WRAP(cl_int, clReleaseMemObject, cl_mem m) { RELEASE(clReleaseMemObject, m); }
WRAP(cl_int, clReleaseProgram, cl_program p) { RELEASE(clReleaseProgram, p); }
// clang-format on

void release_event(cl_event event) {
    __wrap_clReleaseEvent(event);
}

WRAP(cl_int, clGetPlatformIDs, cl_uint capacity, cl_platform_id *platforms, cl_uint *count) {
    FORWARD(clGetPlatformIDs, capacity, platforms, count);
}

WRAP(cl_int, clGetDeviceIDs, cl_platform_id platform, cl_device_type type, cl_uint capacity,
     cl_device_id *devices, cl_uint *count) {
    FORWARD(clGetDeviceIDs, platform, type, capacity, devices, count);
}

WRAP(cl_int, clGetKernelWorkGroupInfo, cl_kernel kernel, cl_device_id device, ANSWER) {
    QUERY(clGetKernelWorkGroupInfo, kernel, device);
}

WRAP(cl_int, clGetProgramBuildInfo, cl_program program, cl_device_id device, ANSWER) {
    QUERY(clGetProgramBuildInfo, program, device);
}

WRAP(cl_int, clSetKernelArg, cl_kernel kernel, cl_uint index, size_t size, const void *value) {
    FORWARD(clSetKernelArg, kernel, index, size, value);
}

WRAP(cl_int, clBuildProgram, cl_program program, cl_uint count, const cl_device_id *devices,
     const char *options, void (*notify)(cl_program, void *), void *data) {
    if (should_fail("clBuildProgram"))
        return faults_last() ? CL_BUILD_PROGRAM_FAILURE : CL_OUT_OF_HOST_MEMORY;
    return __real_clBuildProgram(program, count, devices, options, notify, data);
}

WRAP(cl_context, clCreateContext, const cl_context_properties *properties, cl_uint count,
     const cl_device_id *devices, void (*notify)(const char *, const void *, size_t, void *),
     void *data, cl_int *code) {
    CREATE(clCreateContext, properties, count, devices, notify, data);
}

WRAP(cl_command_queue, clCreateCommandQueue, cl_context context, cl_device_id device,
     cl_command_queue_properties properties, cl_int *code) {
    CREATE(clCreateCommandQueue, context, device, properties);
}

WRAP(cl_mem, clCreateBuffer, cl_context context, cl_mem_flags flags, size_t size, void *host,
     cl_int *code) {
    CREATE(clCreateBuffer, context, flags, size, host);
}

WRAP(cl_mem, clCreateSubBuffer, cl_mem parent, cl_mem_flags flags, cl_buffer_create_type type,
     const void *region, cl_int *code) {
    CREATE(clCreateSubBuffer, parent, flags, type, region);
}

WRAP(cl_program, clCreateProgramWithSource, cl_context context, cl_uint count, const char **texts,
     const size_t *lengths, cl_int *code) {
    CREATE(clCreateProgramWithSource, context, count, texts, lengths);
}

WRAP(cl_program, clCreateProgramWithBinary, cl_context context, cl_uint count,
     const cl_device_id *devices, const size_t *sizes, const unsigned char **binaries,
     cl_int *statuses, cl_int *code) {
    CREATE(clCreateProgramWithBinary, context, count, devices, sizes, binaries, statuses);
}

WRAP(cl_kernel, clCreateKernel, cl_program program, const char *name, cl_int *code) {
    CREATE(clCreateKernel, program, name);
}

WRAP(cl_int, clEnqueueBarrierWithWaitList, cl_command_queue queue, ORDERING) {
    barriers_enqueued++;
    ENQUEUE(clEnqueueBarrierWithWaitList, queue);
}

WRAP(cl_int, clEnqueueMarkerWithWaitList, cl_command_queue queue, ORDERING) {
    ENQUEUE(clEnqueueMarkerWithWaitList, queue);
}

WRAP(cl_int, clEnqueueMigrateMemObjects, cl_command_queue queue, cl_uint count,
     const cl_mem *buffers, cl_mem_migration_flags flags, ORDERING) {
    ENQUEUE(clEnqueueMigrateMemObjects, queue, count, buffers, flags);
}

WRAP(cl_int, clEnqueueFillBuffer, cl_command_queue queue, cl_mem buffer, const void *pattern,
     size_t pattern_size, size_t offset, size_t size, ORDERING) {
    ENQUEUE(clEnqueueFillBuffer, queue, buffer, pattern, pattern_size, offset, size);
}

WRAP(cl_int, clEnqueueReadBuffer, cl_command_queue queue, cl_mem buffer, cl_bool blocking,
     size_t offset, size_t size, void *host, ORDERING) {
    ENQUEUE(clEnqueueReadBuffer, queue, buffer, blocking, offset, size, host);
}

WRAP(cl_int, clEnqueueWriteBuffer, cl_command_queue queue, cl_mem buffer, cl_bool blocking,
     size_t offset, size_t size, const void *host, ORDERING) {
    ENQUEUE(clEnqueueWriteBuffer, queue, buffer, blocking, offset, size, host);
}

WRAP(cl_int, clEnqueueNDRangeKernel, cl_command_queue queue, cl_kernel kernel, cl_uint rank,
     const size_t *offset, const size_t *global, const size_t *local, ORDERING) {
    ENQUEUE(clEnqueueNDRangeKernel, queue, kernel, rank, offset, global, local);
}

typedef struct callback {
    void (*notify)(cl_event, cl_int, void *);
    void *data;
} callback;

static void call_back(cl_event event, cl_int status, void *due) {
    ((callback *)due)->notify(event, status, ((callback *)due)->data);
    __real_free(due);
    callbacks_due--;
}

WRAP(cl_int, clSetEventCallback, cl_event event, cl_int status,
     void (*notify)(cl_event, cl_int, void *), void *data) {
    cl_int fault = fault_in("clSetEventCallback");
    if (fault)
        return fault;
    callback *due = __real_malloc(sizeof *due);
    *due = (callback){notify, data};
    callbacks_due++;
    return __real_clSetEventCallback(event, status, call_back, due);
}

#define FORM                                                                                       \
    const CLBlastLayout layout, const CLBlastTranspose a_form, const CLBlastTranspose b_form,      \
        const size_t m, const size_t n, const size_t k
#define PLACE(x) const size_t x##_offset, const size_t x##_pitch

WRAP(CLBlastStatusCode, CLBlastSGemmTempBufferSize, FORM, PLACE(a), PLACE(b), PLACE(c),
     cl_command_queue *queue, size_t *size) {
    FORWARD(CLBlastSGemmTempBufferSize, layout, a_form, b_form, m, n, k, a_offset, a_pitch,
            b_offset, b_pitch, c_offset, c_pitch, queue, size);
}

WRAP(CLBlastStatusCode, CLBlastSgemmWithTempBuffer, FORM, const float alpha, cl_mem a, PLACE(a),
     cl_mem b, PLACE(b), const float beta, cl_mem c, PLACE(c), cl_command_queue *queue,
     cl_event *event, cl_mem scratch) {
    HOLD(*event, CLBlastSgemmWithTempBuffer, layout, a_form, b_form, m, n, k, alpha, a, a_offset,
         a_pitch, b, b_offset, b_pitch, beta, c, c_offset, c_pitch, queue, event, scratch);
}

WRAP(CLBlastStatusCode, CLBlastOverrideParameters, cl_device_id device, const char *kernel,
     const CLBlastPrecision precision, const size_t count, const char **names,
     const size_t *values) {
    FORWARD(CLBlastOverrideParameters, device, kernel, precision, count, names, values);
}

/* The tests keep one context, and each round would take a second to build the programs again. */
CLBlastStatusCode __wrap_CLBlastClearCache(void);
WRAP(CLBlastStatusCode, CLBlastClearCache, void) {
    return CLBlastSuccess;
}
