/* Known answers and promises of split and concat. */
#include "fixture.h"

#include <stdlib.h>

#define SHAPE(...) COUNT(((int64_t[]){__VA_ARGS__})), ((int64_t[]){__VA_ARGS__})
#define FLOATS(...) ((float[]){__VA_ARGS__})

static clpool_tensor on_device(int rank, const int64_t *shape, const float *values) {
    clpool_tensor tensor =
        clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, rank, shape);
    ck_assert_ok(clpool_allocate(test_runtime(), &tensor));
    if (values)
        ck_assert_ok(clpool_upload(test_runtime(), &tensor, values, NULL));
    return tensor;
}

static void expect_and_release(clpool_tensor *tensor, const float *expected) {
    size_t bytes = (size_t)clpool_tensor_bytes(tensor);
    float *values = malloc(bytes);
    ck_assert_ok(clpool_download(test_runtime(), tensor, values, NULL));
    ck_assert_msg(memcmp(values, expected, bytes) == 0, "the result's bits differ");
    free(values);
    clpool_release(tensor);
}

START_TEST(a_half_and_a_turned_half_of_one_buffer_are_joined) {
    clpool_tensor a = on_device(SHAPE(2, 4), FLOATS(0, 1, 2, 3, 4, 5, 6, 7));
    clpool_tensor views[] = {
        {.buffer = a.buffer, .rank = 2, .shape = {2, 2}, .strides = {4, 1}},
        {.buffer = a.buffer, .rank = 2, .offset = 3, .shape = {2, 2}, .strides = {-1, 4}}};
    clpool_tensor y = on_device(SHAPE(4, 2), NULL);
    ck_assert_ok(clpool_concat(test_runtime(), &(clpool_partition){.count = 2}, views, &y, NULL));
    expect_and_release(&y, FLOATS(0, 1, 4, 5, 3, 7, 2, 6));
    clpool_release(&a);
}
END_TEST

START_TEST(a_dropped_part_s_gradient_is_zeros_or_is_left_alone) {
    bool adds = _i;
    clpool_partition partition = {
        .axis = -1, .count = 4, .dropped = (bool[]){false, false, true, false}};
    clpool_tensor gparts[] = {on_device(SHAPE(1), FLOATS(1)),
                              {.rank = 1},
                              {.rank = 1, .shape = {2}},
                              on_device(SHAPE(1), FLOATS(2))};
    clpool_tensor gx = on_device(SHAPE(4), FLOATS(10, -0.0F, 30, 40));
    ck_assert_ok(clpool_split_backward(test_runtime(), &partition, gparts, &gx,
                                       &(clpool_launch){.accumulate = adds}));
    expect_and_release(&gx, adds ? FLOATS(11, -0.0F, 30, 42) : FLOATS(1, 0, 0, 2));
    clpool_release(&gparts[0]);
    clpool_release(&gparts[3]);
}
END_TEST

/* Buffers are rows of small integers, so the sums are exact. */
static clpool_tensor noise_like(clpool_tensor tensor, random_source *source) {
    float values[512];
    for (int i = 0; i < COUNT(values); i++)
        values[i] = (float)random_between(source, -9, 9);
    tensor.buffer = on_device(SHAPE(clpool_tensor_elements(&tensor)), values).buffer;
    return tensor;
}

static float dot_and_release(clpool_tensor *a, clpool_tensor *b) {
    float left[512], right[512], sum = 0;
    ck_assert_ok(clpool_download(test_runtime(), a, left, NULL));
    ck_assert_ok(clpool_download(test_runtime(), b, right, NULL));
    for (int64_t i = 0; i < clpool_tensor_elements(a); i++)
        sum += left[i] * right[i];
    clpool_release(a);
    clpool_release(b);
    return sum;
}

START_TEST(each_gradient_is_the_adjoint_of_its_forward) {
    random_source source = random_from((uint64_t)_i, 0);
    split_case pair[2];
    for (int i = 0; i < 2; i++) {
        split_case *test = &pair[i];
        *test = channel_case((_i ? CONCAT : SPLIT) + i, CLPOOL_FLOAT32, CLPOOL_COLUMN_MAJOR,
                             CLPOOL_CHANNELS_FIRST, (int64_t[]){2, 5, 7}, (int64_t[]){3, 1, 2, -1});
        test->dropped[1] = true;
        test->whole = noise_like(test->whole, &source);
        for (int k = 0; k < 3; k += 2)
            test->parts[k] = noise_like(test->parts[k], &source);
        ck_assert_ok(call_case(test_runtime(), test));
    }
    float over_whole = dot_and_release(&pair[0].whole, &pair[1].whole), over_parts = 0;
    for (int k = 0; k < 3; k += 2)
        over_parts += dot_and_release(&pair[0].parts[k], &pair[1].parts[k]);
    ck_assert(over_whole != 0 && over_whole == over_parts);
}
END_TEST

START_TEST(the_most_parts_go_to_views_of_one_buffer) {
    static float rising[CLPOOL_MAX_PARTS], falling[CLPOOL_MAX_PARTS];
    static clpool_tensor parts[CLPOOL_MAX_PARTS];
    clpool_tensor y = on_device(SHAPE(CLPOOL_MAX_PARTS), NULL);
    for (int i = 0; i < CLPOOL_MAX_PARTS; i++) {
        parts[i] = (clpool_tensor){
            .buffer = y.buffer, .rank = 1, .offset = CLPOOL_MAX_PARTS - 1 - i, .shape = {1}};
        rising[i] = falling[parts[i].offset] = (float)i;
    }
    clpool_tensor x = on_device(SHAPE(CLPOOL_MAX_PARTS), rising);
    ck_assert_ok(clpool_split(test_runtime(), &(clpool_partition){.count = CLPOOL_MAX_PARTS}, &x,
                              parts, NULL));
    expect_and_release(&y, falling);
    clpool_release(&x);
}
END_TEST

START_TEST(described_tensors_keep_the_memory_order) {
    split_case test = channel_case(SPLIT, CLPOOL_INT8, (clpool_layout)_i, (clpool_layout)_i,
                                   (int64_t[]){2, 5, 7}, (int64_t[]){2, 4, -1});
    clpool_partition partition = {.axis = -3, .count = 2};
    clpool_tensor parts[2], y;
    ck_assert_ok(clpool_describe_parts(&partition, &test.whole, (int64_t[]){2, 4}, parts));
    ck_assert_mem_eq(parts, test.parts, sizeof parts);
    ck_assert_ok(clpool_describe_joined(&partition, parts, &y));
    ck_assert_mem_eq(&y, &test.whole, sizeof y);
}
END_TEST

typedef struct tally {
    int launches, builds;
} tally;

static void count_launch(const clpool_profile *profile, void *counts) {
    ((tally *)counts)->launches++;
    ((tally *)counts)->builds += profile->compile_ms > 0;
}

/* Counts over batches of 1 to 64, with nothing run. */
static tally count_over_batches(clpool_layout layout, const int64_t *sizes) {
    tally counts = {0};
    clpool_runtime *runtime;
    ck_assert_ok(clpool_runtime_create(
        &(clpool_options){.on_profile = count_launch, .profile_user_data = &counts}, &runtime));
    for (int64_t batch = 1; batch <= 64; batch *= 4) {
        split_case test = channel_case(SPLIT, CLPOOL_FLOAT32, layout, layout,
                                       (int64_t[]){batch, 256, 256}, sizes);
        test.dropped[1] = test.count == 3;
        test.launch.compile_only = true;
        ck_assert_ok(call_case(runtime, &test));
    }
    clpool_runtime_destroy(runtime);
    return counts;
}

START_TEST(a_new_batch_size_builds_nothing) {
    ck_assert_int_eq(count_over_batches((clpool_layout)_i, (int64_t[]){1, 1, 1, -1}).builds, 1);
}
END_TEST

START_TEST(eight_parts_take_one_launch_and_empty_ones_none) {
    int64_t sizes[] = {1, 2, 0, 3, 4, 5, 6, 0, 7, 8, 0, -1};
    ck_assert_int_eq(count_over_batches(CLPOOL_CHANNELS_FIRST, sizes).launches, 4);
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_test(tests, a_half_and_a_turned_half_of_one_buffer_are_joined);
    tcase_add_loop_test(tests, a_dropped_part_s_gradient_is_zeros_or_is_left_alone, 0, 2);
    tcase_add_loop_test(tests, each_gradient_is_the_adjoint_of_its_forward, 0, 2);
    tcase_add_test(tests, the_most_parts_go_to_views_of_one_buffer);
    tcase_add_loop_test(tests, described_tensors_keep_the_memory_order, 0, 3);
    tcase_add_loop_test(tests, a_new_batch_size_builds_nothing, 0, 3);
    tcase_add_test(tests, eight_parts_take_one_launch_and_empty_ones_none);
    return run_tests("split answers", tests);
}
