#include "empty_programs.h"

#include "driver.h"

void (*on_kernel)(const char *name, const char *source, const char *options);

static const char *source, *build_options;

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *errcode_ret) {
    static cl_program empty;
    const char *text = "kernel void empty(void) {}";
    (void)count, (void)lengths;
    if (!empty) {
        empty = REAL(clCreateProgramWithSource)(context, 1, &text, NULL, NULL);
        REAL(clBuildProgram)(empty, 0, NULL, "", NULL, NULL);
    }
    source = strings[0];
    *errcode_ret = clRetainProgram(empty);
    return empty;
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void(CL_CALLBACK *pfn_notify)(cl_program, void *),
                      void *user_data) {
    (void)program, (void)num_devices, (void)device_list, (void)pfn_notify, (void)user_data;
    build_options = options;
    return CL_SUCCESS;
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret) {
    if (on_kernel)
        on_kernel(kernel_name, source, build_options);
    return REAL(clCreateKernel)(program, "empty", errcode_ret);
}
