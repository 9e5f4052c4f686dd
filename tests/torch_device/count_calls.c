/* Preloaded, this counts what reaches the OpenCL loader. */
#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

size_t bytes_written, bytes_read, buffers_created, programs_built, waits;

static void *next(const char *name) {
    return dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), name);
}

#define NEXT(name) (__extension__(__typeof__(&(name))) next(#name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                            size_t size, const void *from, cl_uint count, const cl_event *after,
                            cl_event *event) {
    bytes_written += size;
    waits += blocking;
    return NEXT(clEnqueueWriteBuffer)(queue, buffer, blocking, offset, size, from, count, after,
                                      event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, void *to, cl_uint count, const cl_event *after,
                           cl_event *event) {
    bytes_read += size;
    waits += blocking;
    return NEXT(clEnqueueReadBuffer)(queue, buffer, blocking, offset, size, to, count, after,
                                     event);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                      cl_int *error) {
    buffers_created++;
    return NEXT(clCreateBuffer)(context, flags, size, host, error);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void(CL_CALLBACK *notify)(cl_program, void *),
                      void *user_data) {
    programs_built++;
    return NEXT(clBuildProgram)(program, count, devices, options, notify, user_data);
}

cl_int clFinish(cl_command_queue queue) {
    waits++;
    return NEXT(clFinish)(queue);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
