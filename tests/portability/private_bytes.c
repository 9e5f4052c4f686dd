/* Usage: private_bytes SOURCE OPTIONS
 * Builds a program of one kernel, and prints the private memory that the driver gives a work-item.
 */
#include <clpool/runtime.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void need(bool done, const char *what) {
    if (done)
        return;
    fprintf(stderr, "private_bytes: %s\n", what);
    exit(EXIT_FAILURE);
}

int main(int argc, char **argv) {
    static char text[1 << 20];
    FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
    need(file && fread(text, 1, sizeof text - 1, file) && fclose(file) == 0, "no source");
    clpool_runtime *runtime;
    need(clpool_runtime_create(NULL, &runtime) == CLPOOL_OK, clpool_last_error());
    cl_device_id device = clpool_runtime_device(runtime)->id;
    cl_program program = clCreateProgramWithSource(clpool_runtime_context(runtime), 1,
                                                   &(const char *){text}, NULL, NULL);
    cl_int built = clBuildProgram(program, 1, &device, argv[2], NULL, NULL);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL);
    need(built == CL_SUCCESS, text);
    cl_kernel kernel;
    cl_ulong bytes = 0;
    need(clCreateKernelsInProgram(program, 1, &kernel, NULL) == CL_SUCCESS &&
             clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof bytes,
                                      &bytes, NULL) == CL_SUCCESS,
         "no kernel");
    printf("%" PRIu64 "\n", bytes);
    return EXIT_SUCCESS;
}
