/* What each preset computes on the device. tools/compare_frameworks gets the same from the
 * frameworks themselves; Torch7's answers follow from its source. */
#include "support/device.h"
#include "support/harness.h"
#include "support/random.h"
#include "support/suite.h"

#include <clpool/frameworks.h>
#include <math.h>

enum {
    MOST = 16
};

/* One plane, in one row unless the test says otherwise. */
static test_case preset_case(ref_operation operation, int framework, clpool_pool_kind kind,
                             int64_t width, clpool_window window) {
    ck_assert_ok(clpool_window_like(&window, (clpool_framework)framework, kind));
    return (test_case){.operation = operation,
                       .variant = "general",
                       .window = window,
                       .index_dtype = CLPOOL_INT64,
                       .batch = 1,
                       .channels = 1,
                       .full = {1, width}};
}

static clpool_window along_row(int64_t size, int64_t stride) {
    return (clpool_window){.rank = 2, .size = {1, size}, .stride = {1, stride}};
}

static void check_result(test_case test, ref_role role, const double *expected, int count) {
    clpool_tensor shape = case_shape(&test, role);
    ck_assert_int_eq(clpool_tensor_elements(&shape), count);
    double actual[MOST];
    test.kept[role] = actual;
    check_case(&test);
    for (int i = 0; i < count; i++)
        ck_assert_msg(actual[i] == expected[i] || (isnan(actual[i]) && isnan(expected[i])),
                      "%s[%d] is %g, not %g", ref_role_name(role), i, actual[i], expected[i]);
}

#define CHECK_RESULT(test, role, ...)                                                              \
    check_result(test, role, (const double[]){__VA_ARGS__}, COUNT(((const double[]){__VA_ARGS__})))

static const struct {
    double indices[4]; /* of 2 x 2 planes of 2 x 3, whose maxima are at (1, 2) */
    double special_y[3], special_indices[3]; /* see special_values */
    double tie_gradient[4];
    double padded_average[3]; /* 2, 4, 6, 8 by 2 with a cell of padding at each end */
} answers[] = {
    [CLPOOL_PYTORCH] = {{5, 5, 5, 5}, {NAN, NAN, -INFINITY}, {3, 4, 8}, {0, 1, 0, 0}, {1, 5, 4}},
    [CLPOOL_TORCH7] = {{6, 6, 6, 6}, {9, 3, -INFINITY}, {3, 8, 0}, {0, 1, 0, 0}, {1, 5, 4}},
    [CLPOOL_THEANO] = {{3, 3, 3, 3}, {9, NAN, -INFINITY}, {2, 0, 0}, {0, 1, 1, 1}, {1, 5, 4}},
    [CLPOOL_MINDSPORE] = {{5, 11, 5, 11}, {9, NAN, -INFINITY}, {2, 4, 8}, {0, 1, 0, 0}, {2, 5, 8}},
    [CLPOOL_TENSORFLOW] =
        {{10, 11, 10, 11}, {9, NAN, -INFINITY}, {2, 4, 8}, {0, 1, 0, 0}, {2, 5, 8}},
    [CLPOOL_CHAINER] = {{3, 3, 3, 3}, {NAN, NAN, -INFINITY}, {1, 0, 0}, {0, 1, 0, 0}, {1, 5, 4}},
    [CLPOOL_ONNX] = {{5, 11, 17, 23}, {9, NAN, -INFINITY}, {2, 4, 8}, {0, 1, 0, 0}, {2, 5, 8}},
};

START_TEST(indices_are_in_the_frameworks_format) {
    double x[24];
    for (int i = 0; i < COUNT(x); i++)
        x[i] = i;
    clpool_window window = {.rank = 2, .size = {2, 2}, .stride = {2, 1}};
    test_case test = preset_case(REF_MAX_POOL, _i, CLPOOL_POOL_MAX, 3, window);
    test.window.dilation[1] = 2;
    test.batch = test.channels = test.full[0] = 2;
    test.given[REF_X] = x;
    check_result(test, REF_INDICES, answers[_i].indices, 4);
    test.window.index_format = CLPOOL_INDEX_TENSOR_CHANNELS_LAST;
    CHECK_RESULT(test, REF_INDICES, 10, 11, 22, 23);
}
END_TEST

START_TEST(nan_and_minus_infinity_follow_the_framework) {
    static const double special_values[] = {1, NAN, 9,         NAN,       NAN,       1,
                                            2, 3,   -INFINITY, -INFINITY, -INFINITY, -INFINITY};
    test_case test = preset_case(REF_MAX_POOL, _i, CLPOOL_POOL_MAX, 12, along_row(4, 4));
    test.given[REF_X] = special_values;
    check_result(test, REF_Y, answers[_i].special_y, 3);
    check_result(test, REF_INDICES, answers[_i].special_indices, 3);
    test.window.nan_rule = CLPOOL_NAN_SKIP;
    CHECK_RESULT(test, REF_Y, 9, 3, -INFINITY);
}
END_TEST

START_TEST(only_theano_gives_the_gradient_to_every_tie) {
    test_case test =
        preset_case(REF_MAX_POOL_BACKWARD_FROM_VALUES, _i, CLPOOL_POOL_MAX, 4, along_row(4, 4));
    test.given[REF_X] = (const double[]){1, 2, 2, 2};
    test.given[REF_GY] = (const double[]){1};
    check_result(test, REF_GX, answers[_i].tie_gradient, 4);
    test.window.tie_rule = CLPOOL_TIE_FIRST;
    CHECK_RESULT(test, REF_GX, 0, 1, 0, 0);
}
END_TEST

START_TEST(averages_count_padding_as_the_framework_does) {
    test_case test = preset_case(REF_AVG_POOL, _i, CLPOOL_POOL_AVG, 4, along_row(2, 2));
    test.window.pad_low[1] = test.window.pad_high[1] = 1;
    test.given[REF_X] = (const double[]){2, 4, 6, 8};
    check_result(test, REF_Y, answers[_i].padded_average, 3);
    test.window.divisor = -2;
    CHECK_RESULT(test, REF_Y, -1, -5, -4);
}
END_TEST

START_TEST(same_padding_holds_other_cells_than_pytorchs_padding) {
    test_case test =
        preset_case(REF_MAX_POOL, CLPOOL_MINDSPORE, CLPOOL_POOL_MAX, 4, along_row(3, 2));
    test.given[REF_X] = (const double[]){1, 2, 3, 4};
    test.window.padding = CLPOOL_PAD_SAME;
    CHECK_RESULT(test, REF_Y, 3, 4);
    test.window.padding = CLPOOL_PAD_SAME_LOWER;
    CHECK_RESULT(test, REF_Y, 2, 4);
}
END_TEST

START_TEST(mindspore_counts_same_padding_only_in_3d) {
    clpool_window flat = along_row(2, 2),
                  deep = {.rank = 3, .size = {1, 1, 2}, .stride = {1, 1, 2}};
    test_case test =
        preset_case(REF_AVG_POOL, CLPOOL_MINDSPORE, CLPOOL_POOL_AVG, 3, _i ? deep : flat);
    test.full[1] = 1;
    test.full[test.window.rank - 1] = 3;
    test.window.padding = CLPOOL_PAD_SAME;
    test.given[REF_X] = (const double[]){2, 4, 6};
    CHECK_RESULT(test, REF_Y, 3, _i ? 3 : 6);
}
END_TEST

START_TEST(onnx_takes_a_norm_and_pytorch_a_scaled_mean) {
    test_case test = preset_case(REF_LP_POOL, _i ? CLPOOL_ONNX : CLPOOL_PYTORCH, CLPOOL_POOL_LP, 3,
                                 along_row(2, 2));
    test.window.rounding = CLPOOL_ROUND_UP;
    test.p = 1;
    test.given[REF_X] = (const double[]){-1, 3, 4};
    CHECK_RESULT(test, REF_Y, _i ? 4 : 2, _i ? 4 : 8);
}
END_TEST

START_TEST(torch7_unpools_indices_that_count_from_one) {
    test_case test =
        preset_case(REF_MAX_UNPOOL, CLPOOL_TORCH7, CLPOOL_POOL_MAX, 5, along_row(2, 2));
    test.given[REF_Y] = (const double[]){7, 8};
    test.given[REF_INDICES] = (const double[]){1, 4};
    CHECK_RESULT(test, REF_X, 7, 0, 0, 8, 0);
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_loop_test(tests, indices_are_in_the_frameworks_format, 0, COUNT(answers));
    tcase_add_loop_test(tests, nan_and_minus_infinity_follow_the_framework, 0, COUNT(answers));
    tcase_add_loop_test(tests, only_theano_gives_the_gradient_to_every_tie, 0, COUNT(answers));
    tcase_add_loop_test(tests, averages_count_padding_as_the_framework_does, 0, COUNT(answers));
    tcase_add_test(tests, same_padding_holds_other_cells_than_pytorchs_padding);
    tcase_add_loop_test(tests, mindspore_counts_same_padding_only_in_3d, 0, 2);
    tcase_add_loop_test(tests, onnx_takes_a_norm_and_pytorch_a_scaled_mean, 0, 2);
    tcase_add_test(tests, torch7_unpools_indices_that_count_from_one);
    return run_tests("framework answers", tests);
}
