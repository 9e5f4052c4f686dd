/* The launches that a GPU is given, seen from the driver's side: a second level, narrow accesses
 * for misaligned buffers, and the size of group that tuning asks for. */
#include "driver.h"
#include "split/fixture.h"
#include "support/harness.h"

#include <stdlib.h>
#include <unistd.h>

#define SQUARE(k, s, p)                                                                            \
    {                                                                                              \
        .rank = 2, .size = {k, k}, .stride = {s, s}, .pad_low = {p, p}, .pad_high = { p, p }       \
    }

enum {
    SIDE = 64,
    TUNED_GROUP = 32
};

static int launches;
static size_t last_group;
static char last_options[1024];

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event) {
    cl_program program;
    cl_device_id device;
    clGetKernelInfo(kernel, CL_KERNEL_PROGRAM, sizeof(cl_program), &program, NULL);
    clGetCommandQueueInfo(command_queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof last_options,
                          last_options, NULL);
    launches++;
    last_group = local_work_size[0];
    return REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                        global_work_size, local_work_size, num_events_in_wait_list,
                                        event_wait_list, event);
}

START_TEST(few_large_windows_are_shared_out_and_joined_by_a_second_launch) {
    test_case test = {.operation = _i % 2 ? REF_AVG_POOL : REF_MAX_POOL,
                      .window = {.rank = 2, .placement = CLPOOL_GLOBAL},
                      .index_dtype = CLPOOL_INT64,
                      .values = _i % 2 ? VALUES_SMALL_INTEGERS : VALUES_TIES,
                      .batch = 1,
                      .channels = 5,
                      .full = {263, 257}};
    arrange_all(&test, _i / 2 ? ORDER_NHWC : ORDER_NCHW);
    launches = 0;
    check_case(&test);
    ck_assert_str_eq(last_test_variant(), "gpu_spans");
    ck_assert_int_eq(launches, 2 * 2); /* a case runs twice */
}
END_TEST

static void check_means(clpool_runtime *runtime, float *cells, const char *option) {
    static float means[SIDE * SIDE / 4];
    for (int i = 0; i < SIDE * SIDE; i++)
        cells[i] = (float)i;
    clpool_window window = SQUARE(2, 2, 0);
    clpool_tensor y, x = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 4,
                                             (int64_t[]){1, 1, SIDE, SIDE});
    ck_assert_ok(clpool_describe_pooled(&window, &x, &y));
    ck_assert_ok(clpool_wrap(runtime, &x, cells));
    ck_assert_ok(clpool_allocate(runtime, &y));
    ck_assert_ok(clpool_avg_pool(runtime, &window, &x, &y, NULL));
    ck_assert_msg(strstr(last_options, option), "no %s in %s", option, last_options);
    ck_assert_ok(clpool_download(runtime, &y, means, NULL));
    for (int i = 0; i < SIDE * SIDE / 4; i++) {
        int corner = i / (SIDE / 2) * 2 * SIDE + i % (SIDE / 2) * 2;
        ck_assert_float_eq(means[i], (float)corner + (SIDE + 1) / 2.0F);
    }
    clpool_release(&x);
    clpool_release(&y);
}

/* The calls differ in nothing else, and a runtime that does not profile remembers their plans. */
START_TEST(wrapped_memory_gets_vectors_only_if_it_is_aligned) {
    static _Alignas(16) float cells[SIDE * SIDE + 1];
    clpool_runtime *runtime;
    ck_assert_ok(clpool_runtime_create(&(clpool_options){.no_disk_cache = true}, &runtime));
    for (int turn = 0; turn < 4; turn++)
        check_means(runtime, cells + turn % 2, turn % 2 ? "IN_VECTOR=1 " : "IN_VECTOR=4 ");
    clpool_runtime_destroy(runtime);
}
END_TEST

#define CELLS "=float32:Nx3x24x24:123 "
#define WINDOWS(name, side) name "=float32:Nx3x" side ":123 "
#define INDICES(side) "indices=uint8:Nx3x" side ":123 "

static const struct {
    ref_operation operation;
    clpool_window window;
    const char *variant, *key;
} tuned[] = {
    {REF_AVG_POOL, SQUARE(3, 2, 1), "gpu_rows",
     "avg_pool x" CELLS WINDOWS("y", "12x12") "window=3x3 stride=2x2 pad=1x1"},
    {REF_AVG_POOL, SQUARE(9, 1, 4), "gpu_separable",
     "avg_pool x" CELLS WINDOWS("y", "24x24") "window=9x9 stride=1x1 pad=4x4"},
    {REF_AVG_POOL, SQUARE(12, 12, 0), "gpu_spans",
     "avg_pool x" CELLS WINDOWS("y", "2x2") "window=12x12 stride=12x12 pad=0x0"},
    {REF_MAX_POOL_BACKWARD, SQUARE(9, 1, 4), "gpu_separable",
     "max_pool_backward gx" CELLS WINDOWS("gy", "24x24")
         INDICES("24x24") "window=9x9 stride=1x1 pad=4x4 format=window"},
    {REF_MAX_UNPOOL, SQUARE(3, 2, 1), "gpu_scatter",
     "max_unpool x" CELLS WINDOWS("y", "12x12")
         INDICES("12x12") "window=3x3 stride=2x2 pad=1x1 format=window"},
    {REF_MAX_UNPOOL_BACKWARD, SQUARE(3, 2, 1), "gpu_gather",
     "max_unpool_backward gx" CELLS WINDOWS("gy", "12x12")
         INDICES("12x12") "window=3x3 stride=2x2 pad=1x1 format=window"},
};

static const char split_key[] = "split axis=1 x=float32:Nx40x6x7:231 part=float32:Nx40x6x7:123";

START_TEST(pooling_takes_the_tuned_size_of_group) {
    test_case test = {.operation = tuned[_i].operation,
                      .window = tuned[_i].window,
                      .index_dtype = CLPOOL_UINT8,
                      .batch = 2,
                      .channels = 3,
                      .full = {24, 24}};
    test.window.index_format = CLPOOL_INDEX_WINDOW;
    check_case(&test);
    ck_assert_str_eq(last_test_variant(), tuned[_i].variant);
    ck_assert_uint_eq(last_group, TUNED_GROUP);
}
END_TEST

START_TEST(split_takes_the_tuned_size_of_group) {
    ck_assert(try_split_case(channel_case(SPLIT, CLPOOL_FLOAT32, CLPOOL_CHANNELS_LAST,
                                          CLPOOL_CHANNELS_FIRST, (int64_t[]){2, 6, 7},
                                          (int64_t[]){40, -1})));
    ck_assert_str_eq(last_test_variant(), "gpu_transposed");
    ck_assert_uint_eq(last_group, TUNED_GROUP);
}
END_TEST

static void write_entry(FILE *file, const clpool_device *device, const char *key,
                        const char *variant) {
    fprintf(file, "%s; %s; driver %s; %d units | %s | N=2 | %s group=%d\n", device->name,
            device->platform, device->driver_version, device->compute_units, key, variant,
            TUNED_GROUP);
}

static bool write_tuning(char *path) {
    clpool_runtime *runtime;
    FILE *file = fdopen(mkstemp(path), "w");
    if (!file || clpool_runtime_create(NULL, &runtime))
        return false;
    fputs("clpool-tuning 1.0\n", file);
    for (int i = 0; i < COUNT(tuned); i++)
        write_entry(file, clpool_runtime_device(runtime), tuned[i].key, tuned[i].variant);
    write_entry(file, clpool_runtime_device(runtime), split_key, "gpu_transposed");
    clpool_runtime_destroy(runtime);
    return fclose(file) == 0;
}

int main(void) {
    char path[] = "tuning-XXXXXX";
    if (setenv("CLPOOL_DEVICE", "gpu", 1) || !write_tuning(path) ||
        setenv("CLPOOL_TUNING_FILE", path, 1))
        return EXIT_FAILURE;
    TCase *tests = device_tests();
    tcase_add_loop_test(tests, few_large_windows_are_shared_out_and_joined_by_a_second_launch, 0,
                        4);
    tcase_add_test(tests, wrapped_memory_gets_vectors_only_if_it_is_aligned);
    tcase_add_loop_test(tests, pooling_takes_the_tuned_size_of_group, 0, COUNT(tuned));
    tcase_add_test(tests, split_takes_the_tuned_size_of_group);
    int status = run_tests("gpu_launches", tests);
    unlink(path);
    return status;
}
