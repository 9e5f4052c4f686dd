/* Steers round Oclgrind's own faults, for a program that oclgrind.sh runs. */
#include "driver.h"

#include <stdio.h>
#include <stdlib.h>

/* Oclgrind gives a new buffer the number of a released one, and with it the old one's record of
 * which bytes are set. It then both misses faults and makes them up. */
cl_int clReleaseMemObject(cl_mem memobj) {
    (void)memobj;
    return CL_SUCCESS;
}

/* Oclgrind loses track of set lanes in shuffles, and lacks or mistakes several instructions that
 * LLVM's usual passes make. So it compiles with none, and these few follow. */
#define SIMPLIFY                                                                                   \
    "opt-14 -enable-noalias-to-md-conversion=false -passes='"                                      \
    "cgscc(inline,function(lower-expect,sroa,early-cse,sccp,simplifycfg,adce)),globaldce,"         \
    "function(scalarizer,early-cse,adce)'"

static void need(bool done) {
    if (!done)
        abort();
}

static void save_bitcode(cl_program program, FILE *file) {
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *bitcode = malloc(size);
    need(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bitcode, &bitcode, NULL) ==
         CL_SUCCESS);
    need(fwrite(bitcode, 1, size, file) == size && fflush(file) == 0);
    rewind(file);
    free(bitcode);
}

cl_kernel clCreateKernel(cl_program program, const char *kernel_name, cl_int *errcode_ret) {
    static unsigned char bitcode[64 << 20];
    FILE *file = tmpfile();
    need(file != NULL);
    save_bitcode(program, file);
    char command[512];
    snprintf(command, sizeof command, SIMPLIFY " /dev/fd/%d -o -", fileno(file));
    FILE *output = popen(command, "r"); // NOLINT(cert-env33-c): no text of a user's is in it
    need(output != NULL);
    size_t size = fread(bitcode, 1, sizeof bitcode, output);
    need(pclose(output) == 0 && fclose(file) == 0);

    cl_context context;
    cl_device_id device;
    clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof(cl_context), &context, NULL);
    clGetProgramInfo(program, CL_PROGRAM_DEVICES, sizeof(cl_device_id), &device, NULL);
    cl_program simple = clCreateProgramWithBinary(context, 1, &device, &size,
                                                  &(const unsigned char *){bitcode}, NULL, NULL);
    need(clBuildProgram(simple, 1, &device, "", NULL, NULL) == CL_SUCCESS);
    return REAL(clCreateKernel)(simple, kernel_name, errcode_ret);
}
