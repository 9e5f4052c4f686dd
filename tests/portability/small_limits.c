/* With small_device.c preloaded: its limits bind, and the library names them when it refuses. */
#include "split/fixture.h"

static cl_int run_kernel(const char *source, size_t group_size) {
    clpool_runtime *runtime = test_runtime();
    cl_context context = clpool_runtime_context(runtime);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_int code = clBuildProgram(program, 0, NULL, "", NULL, NULL);
    if (code == CL_SUCCESS) {
        cl_kernel kernel = clCreateKernel(program, "planted", NULL);
        cl_mem out = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_int), NULL, NULL);
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &out);
        code = clEnqueueNDRangeKernel(clpool_runtime_queue(runtime), kernel, 1, NULL, &group_size,
                                      &group_size, 0, NULL, NULL);
        ck_assert_ok(clpool_finish(runtime));
        clReleaseMemObject(out);
        clReleaseKernel(kernel);
    }
    clReleaseProgram(program);
    return code;
}

#define PLANTED(type, count)                                                                       \
    "kernel void planted(global int *out) {"                                                       \
    "    volatile local " #type " kept[" #count "];"                                               \
    "    *out = kept[get_local_id(0)] = 1;"                                                        \
    "}"

START_TEST(the_driver_refuses_what_passes_a_limit) {
    ck_assert_int_eq(run_kernel(PLANTED(int, 4096), 64), CL_SUCCESS);
    ck_assert_int_eq(run_kernel(PLANTED(int, 4096), 128), CL_INVALID_WORK_GROUP_SIZE);
    ck_assert_int_eq(run_kernel(PLANTED(int, 4097), 64), CL_OUT_OF_RESOURCES);
    ck_assert_int_eq(run_kernel(PLANTED(double, 64), 64), CL_BUILD_PROGRAM_FAILURE);
    cl_int code;
    clCreateBuffer(clpool_runtime_context(test_runtime()), CL_MEM_READ_WRITE, (64 << 20) + 1, NULL,
                   &code);
    ck_assert_int_eq(code, CL_INVALID_BUFFER_SIZE);
}
END_TEST

START_TEST(a_tensor_over_the_largest_allocation_is_refused) {
    clpool_tensor x =
        clpool_tensor_dense(NULL, CLPOOL_UINT8, CLPOOL_CHANNELS_FIRST, 1, (int64_t[]){64 << 20});
    ck_assert_ok(clpool_allocate(test_runtime(), &x));
    clpool_release(&x);
    x.shape[0]++;
    ck_assert_refused(clpool_allocate(test_runtime(), &x), CLPOOL_TOO_LARGE, "67108864");
}
END_TEST

/* The sweeps expect the same of pooling and convolution. */
START_TEST(float64_is_copied_but_not_added) {
    split_case test =
        channel_case(SPLIT_BACKWARD, CLPOOL_FLOAT64, CLPOOL_CHANNELS_FIRST, CLPOOL_CHANNELS_FIRST,
                     (int64_t[]){2, 3, 5}, (int64_t[]){2, 1, -1});
    ck_assert(try_split_case(test));
    test.launch.accumulate = true;
    ck_assert_refused(call_case(test_runtime(), &test), CLPOOL_UNSUPPORTED, "float64");
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_test(tests, the_driver_refuses_what_passes_a_limit);
    tcase_add_test(tests, a_tensor_over_the_largest_allocation_is_refused);
    tcase_add_test(tests, float64_is_copied_but_not_added);
    return run_tests("small_limits", tests);
}
