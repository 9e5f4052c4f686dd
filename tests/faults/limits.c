/* The library's rows of docs/limits.md, each at its edge and one past it. */
#include "runtime/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define TWO_TO(power) ((int64_t)1 << (power))
#define SHAPE(...)                                                                                 \
    sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (int64_t[]) {                              \
        __VA_ARGS__                                                                                \
    }

static clpool_tensor floats(cl_mem buffer, int rank, const int64_t *shape) {
    return clpool_tensor_dense(buffer, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, rank, shape);
}

START_TEST(a_tensor_has_eight_axes) {
    clpool_tensor x = floats(work.x.buffer, SHAPE(2, 2, 2, 2, 2, 2, 1, 1)), part = x;
    part.buffer = work.y.buffer;
    clpool_partition one = {.count = 1};
    ck_assert_ok(clpool_split(runtime, &one, &x, &part, NULL));
    memcpy(work.expected, work.input, sizeof work.expected);
    ck_assert(job_is_right(&work));
    x = floats(work.x.buffer, SHAPE(2, 2, 2, 2, 2, 2, 1, 1, 1));
    ASSERT_REFUSED(clpool_split(runtime, &one, &x, &part, NULL), CLPOOL_TOO_LARGE,
                   "rank 9; it must be 0 to 8");
}
END_TEST

START_TEST(a_tensor_counts_and_reaches_up_to_2_to_the_58) {
    clpool_tensor x = floats(NULL, SHAPE(TWO_TO(58)));
    ck_assert_int_eq(clpool_tensor_bytes(&x), TWO_TO(60));
    x.shape[0]++;
    ASSERT_REFUSED(clpool_allocate(runtime, &x), CLPOOL_TOO_LARGE, "more than 2^58 elements");
    x.shape[0] = 2;
    x.strides[0] = TWO_TO(58);
    ck_assert_int_eq(clpool_tensor_bytes(&x), TWO_TO(60) + 4);
    x.offset++;
    ASSERT_REFUSED(clpool_allocate(runtime, &x), CLPOOL_TOO_LARGE, "past 2^58 elements");
}
END_TEST

START_TEST(windows_have_three_axes) {
    clpool_tensor x = floats(NULL, SHAPE(1, 1, 2, 2, 2)), y;
    clpool_window window = {.rank = 3, .size = {2, 2, 2}};
    ck_assert_ok(clpool_describe_pooled(&window, &x, &y));
    ck_assert_ok(clpool_describe_convolved(&window, 1, &x, &x, &y));
    window.rank = 4;
    ASSERT_REFUSED(clpool_describe_pooled(&window, &x, &y), CLPOOL_INVALID_ARGUMENT, "1, 2 or 3");
    ASSERT_REFUSED(clpool_describe_convolved(&window, 1, &x, &x, &y), CLPOOL_INVALID_ARGUMENT,
                   "1, 2 or 3");
}
END_TEST

START_TEST(lengths_along_an_axis_reach_2_to_the_40) {
    int64_t most = CLPOOL_MAX_EXTENT, input = most;
    clpool_window whole = {
        .rank = 1, .size = {most}, .stride = {most}, .pad_low = {most}, .pad_high = {most}};
    clpool_window dilated = {.rank = 1, .size = {2}, .dilation = {most - 1}};
    int64_t *grown[] = {&input,        whole.size,     whole.stride,
                        whole.pad_low, whole.pad_high, dilated.dilation};
    const clpool_window *window = grown[_i] == dilated.dilation ? &dilated : &whole;
    clpool_axis axis;
    ck_assert_ok(clpool_window_axes(window, &input, &axis));
    ck_assert_int_eq(axis.output, window == &whole ? 3 : 1);
    ++*grown[_i];
    ASSERT_REFUSED(clpool_window_axes(window, &input, &axis), CLPOOL_TOO_LARGE, "2^40");
}
END_TEST

START_TEST(products_of_lengths_reach_2_to_the_60) {
    clpool_axis axes[2];
    clpool_window square = {.rank = 2, .size = {TWO_TO(30), TWO_TO(30)}};
    ck_assert_ok(clpool_window_axes(&square, square.size, axes));
    square.size[0]++;
    ASSERT_REFUSED(clpool_window_axes(&square, square.size, axes), CLPOOL_TOO_LARGE, "2^60 cells");

    clpool_window uneven = {
        .rank = 1, .placement = CLPOOL_ADAPTIVE, .adaptive_output = {TWO_TO(31)}};
    ck_assert_ok(clpool_window_axes(&uneven, &(int64_t){TWO_TO(29)}, axes));
    uneven.adaptive_output[0]++;
    ASSERT_REFUSED(clpool_window_axes(&uneven, &(int64_t){TWO_TO(29)}, axes), CLPOOL_TOO_LARGE,
                   "overflows");
}
END_TEST

START_TEST(only_the_general_variant_takes_more_slots_than_can_be_counted) {
    clpool_window window = {.rank = 1, .size = {TWO_TO(39)}, .stride = {1}};
    clpool_tensor y, x = floats(NULL, SHAPE(1, 1, TWO_TO(40)));
    ck_assert_ok(clpool_describe_pooled(&window, &x, &y));
    clpool_launch launch = {.compile_only = true};
    ck_assert_ok(clpool_max_pool(runtime, &window, &x, &y, NULL, &launch));
    launch.variant = "gpu_spans";
    ASSERT_REFUSED(clpool_max_pool(runtime, &window, &x, &y, NULL, &launch), CLPOOL_UNSUPPORTED,
                   "2^56 slots");
}
END_TEST

/* A kernel that visited the padding would never end. */
START_TEST(the_largest_window_costs_only_its_real_cells) {
    int64_t most = CLPOOL_MAX_EXTENT;
    clpool_window window = {.rank = 1,
                            .size = {most},
                            .pad_low = {most / 2},
                            .pad_high = {most / 2},
                            .divisor_rule = CLPOOL_DIVIDE_REAL};
    clpool_tensor x = floats(work.x.buffer, SHAPE(1, 1, JOB_INPUTS));
    clpool_tensor y = floats(work.y.buffer, SHAPE(1, 1, 1));
    float found;
    ck_assert_ok(clpool_max_pool(runtime, &window, &x, &y, NULL, NULL));
    ck_assert_ok(clpool_download(runtime, &y, &found, NULL));
    ck_assert_float_eq(found, JOB_INPUTS);
    ck_assert_ok(clpool_avg_pool(runtime, &window, &x, &y, NULL));
    ck_assert_ok(clpool_download(runtime, &y, &found, NULL));
    ck_assert_float_eq(found, (JOB_INPUTS + 1) / 2.0F);
}
END_TEST

START_TEST(a_partition_has_4096_parts) {
    static clpool_tensor parts[CLPOOL_MAX_PARTS + 1];
    static float joined[CLPOOL_MAX_PARTS];
    for (int i = 0; i <= CLPOOL_MAX_PARTS; i++) {
        parts[i] = floats(work.x.buffer, SHAPE(1));
        parts[i].offset = i * 7 % JOB_INPUTS;
    }
    clpool_partition partition = {.count = CLPOOL_MAX_PARTS};
    clpool_tensor y = floats(NULL, SHAPE(CLPOOL_MAX_PARTS));
    ck_assert_ok(clpool_allocate(runtime, &y));
    ck_assert_ok(clpool_concat(runtime, &partition, parts, &y, NULL));
    ck_assert_ok(clpool_download(runtime, &y, joined, NULL));
    for (int i = 0; i < CLPOOL_MAX_PARTS; i++)
        ck_assert_float_eq(joined[i], work.input[parts[i].offset]);
    partition.count++;
    ASSERT_REFUSED(clpool_concat(runtime, &partition, parts, &y, NULL), CLPOOL_TOO_LARGE,
                   "4097; it must be 1 to 4096");
    clpool_release(&y);
}
END_TEST

static clpool_status stop_checking(const clpool_layer_call *call) {
    (void)call;
    return CLPOOL_IO_ERROR;
}

START_TEST(a_checked_layer_has_65536_inputs) {
    enum {
        MOST = 1 << 16
    };
    static clpool_check_report report;
    clpool_layer_tensor *empty = calloc(MOST + 1, sizeof *empty);
    for (int i = 0; i <= MOST; i++)
        empty[i].description = floats(NULL, SHAPE(0));
    clpool_layer layer = {.inputs = empty,
                          .input_count = MOST,
                          .outputs = empty,
                          .output_count = 1,
                          .forward = stop_checking};
    ck_assert_int_eq(clpool_check_layer(runtime, &layer, NULL, &report), CLPOOL_IO_ERROR);
    layer.input_count++;
    ASSERT_REFUSED(clpool_check_layer(runtime, &layer, NULL, &report), CLPOOL_INVALID_ARGUMENT,
                   "1 to 65536");
    free(empty);
}
END_TEST

START_TEST(a_tuning_file_has_64_mebibytes) {
    static const char start[] = "clpool-tuning 1.0\n# The rest is one long remark";
    path file = scratch("tuning.txt");
    clpool_tuning_file found;
    replace_runtime((clpool_options){.tuning_file = file.text});
    write_file(file, start, strlen(start));
    ck_assert_int_eq(truncate(file.text, TWO_TO(26)), 0);
    ck_assert_ok(clpool_tuning_info(runtime, &found));
    ck_assert_int_eq(truncate(file.text, TWO_TO(26) + 1), 0);
    ASSERT_REFUSED(clpool_tuning_info(runtime, &found), CLPOOL_IO_ERROR, "at most 64 MiB");
}
END_TEST

START_TEST(a_buffer_is_as_large_as_the_device_allows) {
    spy.largest_allocation = 1 << 20;
    replace_runtime((clpool_options){0});
    clpool_tensor x = floats(NULL, SHAPE(1 << 18));
    ck_assert_ok(clpool_allocate(runtime, &x));
    clpool_release(&x);
    x.shape[0]++;
    ASSERT_REFUSED(clpool_allocate(runtime, &x), CLPOOL_TOO_LARGE, "allocation is 1048576");
}
END_TEST

START_TEST(a_variant_whose_scratch_memory_is_too_large_gives_way) {
    enum {
        OUTPUTS = 20000,
        SIZE = 600
    };
    static float values[OUTPUTS + SIZE - 1], maxima[OUTPUTS];
    for (int i = 0; i < OUTPUTS + SIZE - 1; i++)
        values[i] = (float)i;
    spy.largest_allocation = 1 << 17;
    replace_runtime((clpool_options){0});
    clpool_window window = {.rank = 1, .size = {SIZE}, .stride = {1}};
    clpool_tensor x = floats(NULL, SHAPE(1, 1, OUTPUTS + SIZE - 1));
    clpool_tensor y = floats(NULL, SHAPE(1, 1, OUTPUTS));
    ck_assert_ok(clpool_allocate(runtime, &x));
    ck_assert_ok(clpool_allocate(runtime, &y));
    ck_assert_ok(clpool_upload(runtime, &x, values, NULL));
    ck_assert_ok(clpool_max_pool(runtime, &window, &x, &y, NULL, NULL));
    ck_assert_ok(clpool_download(runtime, &y, maxima, NULL));
    ck_assert_mem_eq(maxima, values + SIZE - 1, sizeof maxima);
    clpool_launch forced = {.variant = "cpu_axes"};
    ASSERT_REFUSED(clpool_max_pool(runtime, &window, &x, &y, NULL, &forced), CLPOOL_UNSUPPORTED,
                   "largest allocation");
    clpool_release(&x);
    clpool_release(&y);
}
END_TEST

/* As ulimit -v does. Returns the limit before. */
static struct rlimit leave_address_space(int64_t bytes) {
    char sizes[128] = "";
    read_file((path){"/proc/self/statm"}, sizes, sizeof sizes - 1);
    struct rlimit before, limited;
    ck_assert_int_eq(getrlimit(RLIMIT_AS, &before), 0);
    limited = before;
    limited.rlim_cur = (rlim_t)(strtol(sizes, NULL, 10) * sysconf(_SC_PAGESIZE) + bytes);
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &limited), 0);
    return before;
}

START_TEST(what_passes_the_address_space_is_refused_and_the_runtime_goes_on) {
    clpool_window pointwise = {.rank = 1, .size = {1}};
    clpool_tensor large = floats(NULL, SHAPE(1, 1, TWO_TO(27))), gx = large, ones = large;
    if (clpool_runtime_device(runtime)->max_allocation_bytes < clpool_tensor_bytes(&large)) {
        puts("The address space is not tested: the device has no buffer so large");
        return;
    }
    ones.buffer = work.x.buffer;
    ones.strides[2] = 0;
    ck_assert_ok(clpool_allocate(runtime, &gx));
    ck_assert_ok(clpool_max_pool_backward_from_values(runtime, &pointwise, &ones, &ones, &ones, &gx,
                                                      &(clpool_launch){.compile_only = true}));
    ck_assert(pools_correctly(runtime, 1));

    struct rlimit before = leave_address_space(TWO_TO(25));
    clpool_status for_tensor = clpool_allocate(runtime, &large);
    clpool_status for_scratch =
        clpool_max_pool_backward_from_values(runtime, &pointwise, &ones, &ones, &ones, &gx, NULL);
    bool goes_on = pools_correctly(runtime, 2);
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &before), 0);

    ck_assert_int_eq(for_tensor, CLPOOL_OUT_OF_MEMORY);
    ASSERT_REFUSED(for_scratch, CLPOOL_OUT_OF_MEMORY, "no buffer of 134217728 bytes");
    ck_assert(goes_on);
    clpool_release(&gx);
}
END_TEST

/* The idle one is too large for ASan to keep in quarantine. */
START_TEST(an_idle_buffer_makes_room_in_the_address_space) {
    clpool_tensor idle = floats(NULL, SHAPE(TWO_TO(27))), wanted = floats(NULL, SHAPE(3 << 25));
    if (clpool_runtime_device(runtime)->max_allocation_bytes < clpool_tensor_bytes(&idle)) {
        puts("Making room is not tested: the device has no buffer so large");
        return;
    }
    ck_assert_ok(clpool_borrow(runtime, &idle, NULL));
    ck_assert_ok(clpool_give_back(runtime, &idle));
    struct rlimit before = leave_address_space(TWO_TO(23));
    clpool_status with_room = clpool_borrow(runtime, &wanted, NULL);
    clpool_status without = clpool_borrow(runtime, &idle, NULL);
    ck_assert_int_eq(setrlimit(RLIMIT_AS, &before), 0);
    ck_assert_int_eq(with_room, CLPOOL_OK);
    ck_assert_int_eq(without, CLPOOL_OUT_OF_MEMORY);
    ck_assert_ok(clpool_give_back(runtime, &wanted));
}
END_TEST

int main(void) {
    TCase *tests = tests_with_fixture();
    tcase_add_test(tests, a_tensor_has_eight_axes);
    tcase_add_test(tests, a_tensor_counts_and_reaches_up_to_2_to_the_58);
    tcase_add_test(tests, windows_have_three_axes);
    tcase_add_loop_test(tests, lengths_along_an_axis_reach_2_to_the_40, 0, 6);
    tcase_add_test(tests, products_of_lengths_reach_2_to_the_60);
    tcase_add_test(tests, only_the_general_variant_takes_more_slots_than_can_be_counted);
    tcase_add_test(tests, the_largest_window_costs_only_its_real_cells);
    tcase_add_test(tests, a_partition_has_4096_parts);
    tcase_add_test(tests, a_checked_layer_has_65536_inputs);
    tcase_add_test(tests, a_tuning_file_has_64_mebibytes);
    tcase_add_test(tests, a_buffer_is_as_large_as_the_device_allows);
    tcase_add_test(tests, a_variant_whose_scratch_memory_is_too_large_gives_way);
    tcase_add_test(tests, what_passes_the_address_space_is_refused_and_the_runtime_goes_on);
    tcase_add_test(tests, an_idle_buffer_makes_room_in_the_address_space);
    return run_tests("limits", tests);
}
