/* Usage: planted_fault overrun|race|uninitialised|sound. Runs that kernel, and succeeds whatever it
 * does: only oclgrind.sh may notice. */
#include <clpool/runtime.h>
#include <stdlib.h>

static const char *source =
    "kernel void sound(global int *out) { out[get_global_id(0)] = 1; }"
    "kernel void overrun(global int *out) { out[get_global_id(0) + 1] = 1; }"
    "kernel void race(global int *out) { out[0] = get_global_id(0); }"
    "kernel void uninitialised(global int *out) {"
    "    local int unset[5];"
    "    unset[4] = 1;"
    "    out[get_global_id(0)] = unset[get_global_id(0)];"
    "}";

int main(int argc, char **argv) {
    size_t items = 4;
    cl_platform_id platform;
    cl_device_id device;
    if (argc != 2 || clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS)
        return EXIT_FAILURE;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, items * sizeof(cl_int), NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 1, &device, "", NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, argv[1], NULL);
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &out);
    cl_int code = clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL);
    return code == CL_SUCCESS && clFinish(queue) == CL_SUCCESS ? EXIT_SUCCESS : EXIT_FAILURE;
}
