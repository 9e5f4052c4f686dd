/* Checks a hand-written layer that keeps channels 0 and 2 of a batch of 256x256x3 pictures: first
 * with a launch that covers only the first sample, and then mended. */
#include <clpool/clpool.h>
#include <stdio.h>

/* One work-item per pixel and sample. The gradient of the dropped channel is zero. */
static const char *source =
    "#define PLANE get_global_size(0)\n"
    "#define PART (get_global_id(1) * PLANE + get_global_id(0))\n"
    "#define WHOLE(channel) ((get_global_id(1) * 3 + channel) * PLANE + get_global_id(0))\n"
    "kernel void forward(global const float *x, global float *red, global float *blue) {\n"
    "    red[PART] = x[WHOLE(0)];\n"
    "    blue[PART] = x[WHOLE(2)];\n"
    "}\n"
    "kernel void backward(global float *gx, global const float *red, global const float *blue) {\n"
    "    gx[WHOLE(0)] = red[PART];\n"
    "    gx[WHOLE(1)] = 0;\n"
    "    gx[WHOLE(2)] = blue[PART];\n"
    "}\n";

typedef struct my_split {
    cl_program program;
    bool first_sample_only;
} my_split;

static clpool_status launch(const clpool_layer_call *call, const char *name,
                            const clpool_tensor *whole, const clpool_tensor *parts) {
    const my_split *split = call->user_data;
    size_t items[] = {(size_t)(whole->shape[2] * whole->shape[3]),
                      split->first_sample_only ? 1 : (size_t)whole->shape[0]};
    cl_kernel kernel = clCreateKernel(split->program, name, NULL);
    if (!kernel)
        return CLPOOL_DRIVER_ERROR;
    bool failed = clSetKernelArg(kernel, 0, sizeof(cl_mem), &whole->buffer) ||
                  clSetKernelArg(kernel, 1, sizeof(cl_mem), &parts[0].buffer) ||
                  clSetKernelArg(kernel, 2, sizeof(cl_mem), &parts[1].buffer) ||
                  clEnqueueNDRangeKernel(clpool_runtime_queue(call->runtime), kernel, 2, NULL,
                                         items, (size_t[]){64, 1}, 0, NULL, NULL);
    clReleaseKernel(kernel);
    return failed ? CLPOOL_DRIVER_ERROR : CLPOOL_OK;
}

static clpool_status forward(const clpool_layer_call *call) {
    return launch(call, "forward", call->x, call->y);
}

static clpool_status backward(const clpool_layer_call *call) {
    return launch(call, "backward", call->gx, call->gy);
}

static clpool_layer_tensor pictures(const char *name, int64_t channels) {
    int64_t shape[] = {8, channels, 256, 256};
    return (clpool_layer_tensor){
        .name = name,
        .description = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 4, shape)};
}

/* Prints the report, and returns whether the layer passed. */
static bool check(clpool_runtime *runtime, my_split split) {
    clpool_layer_tensor inputs[] = {pictures("x", 3)};
    clpool_layer_tensor outputs[] = {pictures("red", 1), pictures("blue", 1)};
    clpool_layer layer = {.inputs = inputs,
                          .input_count = 1,
                          .outputs = outputs,
                          .output_count = 2,
                          .forward = forward,
                          .backward = backward,
                          .user_data = &split};
    clpool_check_report report;
    if (clpool_check_layer(runtime, &layer, NULL, &report) != CLPOOL_OK) {
        fprintf(stderr, "%s\n", clpool_last_error());
        return false;
    }
    char text[CLPOOL_CHECK_REPORT_TEXT_SIZE];
    clpool_format_check_report(&report, text, sizeof text);
    printf("%s:\n%s\n", split.first_sample_only ? "First sample only" : "Mended", text);
    return report.passed;
}

int main(void) {
    clpool_runtime *runtime;
    if (clpool_runtime_create(NULL, &runtime) != CLPOOL_OK) {
        fprintf(stderr, "%s\n", clpool_last_error());
        return 1;
    }
    bool as_expected = false;
    cl_program program =
        clCreateProgramWithSource(clpool_runtime_context(runtime), 1, &source, NULL, NULL);
    if (program && clBuildProgram(program, 0, NULL, NULL, NULL, NULL) == CL_SUCCESS)
        as_expected = !check(runtime, (my_split){program, .first_sample_only = true}) &&
                      check(runtime, (my_split){program, .first_sample_only = false});
    else
        fputs("the layer's kernels did not build\n", stderr);
    if (program)
        clReleaseProgram(program);
    clpool_runtime_destroy(runtime);
    return !as_expected;
}
