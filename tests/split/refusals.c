/* Calls of split and concat that are refused, and what they say. */
#include "fixture.h"

static split_case valid;

static void allocate(void) {
    valid = channel_case(SPLIT, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, CLPOOL_CHANNELS_FIRST,
                         (int64_t[]){2, 5, 7}, (int64_t[]){3, 1, 2, -1});
    ck_assert_ok(clpool_allocate(test_runtime(), &valid.whole));
    for (int k = 0; k < valid.count; k++)
        ck_assert_ok(clpool_allocate(test_runtime(), &valid.parts[k]));
    /* So that its plan is remembered, which must excuse no check. */
    ck_assert_ok(call_case(test_runtime(), &valid));
}

static void release(void) {
    ck_assert_ok(clpool_finish(test_runtime()));
    clpool_release(&valid.whole);
    for (int k = 0; k < valid.count; k++)
        clpool_release(&valid.parts[k]);
}

#define REFUSED(change, status, quoted)                                                            \
    do {                                                                                           \
        split_case test = valid;                                                                   \
        (change);                                                                                  \
        ck_assert_refused(call_case(test_runtime(), &test), CLPOOL_##status, quoted);              \
    } while (0)

START_TEST(mismatches_name_the_part_and_the_axis) {
    REFUSED(test.parts[2].shape[3] = 6, SHAPE_MISMATCH,
            "split: parts[2] is 2x2x5x6 and x is 2x6x5x7: they differ on axis 3");
    REFUSED(test.parts[1].shape[1] = 4, SHAPE_MISMATCH,
            "add up to 9 on axis 1, but x is 2x6x5x7, with 6 there: parts[1] ends at 7");
    REFUSED(test.count = 2, SHAPE_MISMATCH, "add up to 4 on axis 1");
    REFUSED(test.parts[1].rank = 3, SHAPE_MISMATCH, "parts[1] has rank 3");
    REFUSED((test.dropped[0] = true, test.parts[0].shape[0] = 1), SHAPE_MISMATCH, "on axis 0");
    REFUSED(test.parts[1].shape[1] = -1, INVALID_ARGUMENT, "parts[1] has the negative size -1");
    REFUSED((test.which = CONCAT_BACKWARD, test.parts[1].dtype = CLPOOL_INT32), TYPE_MISMATCH,
            "concat_backward: gparts[1] is int32, but gy is float32");
}
END_TEST

START_TEST(bad_partitions_and_settings_are_refused) {
    REFUSED(test.axis = 4, INVALID_ARGUMENT, "the axis is 4");
    REFUSED(test.axis = -5, INVALID_ARGUMENT, "axes are -4 to 3");
    REFUSED(test.whole.rank = 0, INVALID_ARGUMENT, "scalar");
    REFUSED(test.count = 0, INVALID_ARGUMENT, "parts is 0");
    REFUSED(test.count = CLPOOL_MAX_PARTS + 1, TOO_LARGE, "must be 1 to");
    REFUSED(test.launch.accumulate = true, INVALID_ARGUMENT, "accumulate");
    REFUSED(test.launch.variant = "cpu_woven", UNSUPPORTED, "the runs are long");
    REFUSED(test.launch.variant = "cpu_rows", UNSUPPORTED, "cpu_rows");
    REFUSED(test.launch.variant = "no_such_variant", INVALID_ARGUMENT, "no_such_variant");
}
END_TEST

START_TEST(bad_buffers_are_refused) {
    REFUSED(test.parts[1].buffer = NULL, INVALID_ARGUMENT, "parts[1] has no buffer");
    REFUSED((test.which = CONCAT, test.parts[1].buffer = NULL), INVALID_ARGUMENT,
            "parts[1] has no buffer");
    REFUSED(test.parts[2].offset = 1, OUT_OF_BOUNDS, "parts[2]");
    REFUSED(test.parts[2].buffer = test.parts[0].buffer, OVERLAP, "parts[2] overlaps parts[0]");
    REFUSED(test.parts[1].buffer = test.whole.buffer, OVERLAP, "parts[1] overlaps x");
    REFUSED(test.parts[0].strides[2] = 0, OVERLAP, "parts[0]");
    REFUSED((test.which = CONCAT, test.whole.strides[0] = 0), OVERLAP, "the output y");
}
END_TEST

START_TEST(null_arguments_are_refused) {
    clpool_runtime *runtime = test_runtime();
    clpool_partition partition = {.axis = 1, .count = 3};
    const clpool_tensor *x = &valid.whole, *parts = valid.parts;
    const clpool_status invalid = CLPOOL_INVALID_ARGUMENT;
    ck_assert_refused(clpool_split(NULL, &partition, x, parts, NULL), invalid, "runtime is NULL");
    ck_assert_refused(clpool_split(runtime, NULL, x, parts, NULL), invalid, "partition is NULL");
    ck_assert_refused(clpool_split(runtime, &partition, NULL, parts, NULL), invalid, "x is NULL");
    ck_assert_refused(clpool_split(runtime, &partition, x, NULL, NULL), invalid, "parts is NULL");
    ck_assert_refused(clpool_describe_joined(&partition, parts, NULL), invalid, "y is NULL");
    partition.reserved[5] = 1;
    ck_assert_refused(clpool_split(runtime, &partition, x, parts, NULL), invalid, "reserved");
}
END_TEST

START_TEST(sizes_that_do_not_cover_the_axis_describe_no_parts) {
    clpool_tensor parts[2];
    ck_assert_refused(clpool_describe_parts(&(clpool_partition){.axis = 2, .count = 2},
                                            &valid.whole, (int64_t[]){2, 2}, parts),
                      CLPOOL_SHAPE_MISMATCH, "add up to 4 on axis 2");
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_checked_fixture(tests, allocate, release);
    tcase_add_test(tests, mismatches_name_the_part_and_the_axis);
    tcase_add_test(tests, bad_partitions_and_settings_are_refused);
    tcase_add_test(tests, bad_buffers_are_refused);
    tcase_add_test(tests, null_arguments_are_refused);
    tcase_add_test(tests, sizes_that_do_not_cover_the_axis_describe_no_parts);
    return run_tests("split refusals", tests);
}
