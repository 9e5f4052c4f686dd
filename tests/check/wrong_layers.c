/* Each wrong layer fails exactly the checks that it should, at the right place. */
#include "check/layers.h"
#include "support/device.h"

#include <math.h>

#define FAILS(name) (1U << CLPOOL_CHECK_##name)

enum {
    SIDE = 16,
    PLANE = SIDE * SIDE,
    FULL_SIDE = 256,
};

static clpool_check_report report;
static host_layer made;

static const clpool_check_result *expect_with(clpool_check_options options, unsigned failures,
                                              clpool_check check, const char *quoted) {
    report = check_with(&made.layer, options);
    unsigned failed = 0;
    for (clpool_check each = 0; clpool_check_name(each); each++)
        failed |= (unsigned)(report.results[each].verdict > CLPOOL_VERDICT_PASSED) << each;
    const clpool_check_result *result = &report.results[check];
    ck_assert_msg(!report.passed && failed == failures &&
                      result->verdict == CLPOOL_VERDICT_FAILED && strstr(result->message, quoted),
                  "\n%s", report_text(&report));
    return result;
}

/* Only this check may fail, and its message must quote this. */
static const clpool_check_result *expect(clpool_check check, const char *quoted) {
    return expect_with((clpool_check_options){0}, 1U << check, check, quoted);
}

static void assert_place(const clpool_check_result *result, clpool_layer_pass pass,
                         clpool_layer_role role, int tensor, const int64_t *element) {
    ck_assert_msg(result->pass == pass && result->role == role && result->tensor == tensor &&
                      result->has_element &&
                      (!element || memcmp(result->element, element, 4 * sizeof *element) == 0),
                  "%s", result->message);
}

static void small_split(fault how) {
    make_split(&made, CLPOOL_FLOAT32, 4, SIDE);
    made.fault = how;
}

/* Its gradient is the true gradient of its wrong forward, so derivatives alone cannot catch it. */
START_TEST(a_loop_over_only_the_first_sample_leaves_elements_unwritten_and_fails_the_batch) {
    small_split(FIRST_SAMPLE_ONLY);
    assert_place(expect_with((clpool_check_options){0}, FAILS(WRITTEN) | FAILS(BATCH),
                             CLPOOL_CHECK_BATCH, "is 0 in the batch"),
                 CLPOOL_PASS_FORWARD, CLPOOL_ROLE_Y, 0, (int64_t[]){1, 0, 0, 0});
    ck_assert(strstr(report.results[CLPOOL_CHECK_WRITTEN].message, "(768 of 1024 elements)"));
    ck_assert_int_eq(report.results[CLPOOL_CHECK_GRADIENT].verdict, CLPOOL_VERDICT_PASSED);
}
END_TEST

START_TEST(the_same_loop_over_cleared_outputs_fails_only_the_batch) {
    small_split(FIRST_SAMPLE_THEN_ZEROS);
    const clpool_check_result *result = expect(CLPOOL_CHECK_BATCH, "red at (1, 0, 0, 0)");
    ck_assert(result->actual == 0 && result->expected != 0);
}
END_TEST

START_TEST(one_skipped_sample_of_a_large_batch_is_found_wherever_it_is) {
    make_split(&made, CLPOOL_FLOAT32, 20, 2);
    made.fault = SKIPS_A_LATE_SAMPLE;
    for (made.wrong_position = 1; made.wrong_position < 20; made.wrong_position++)
        ck_assert_int_eq(expect(CLPOOL_CHECK_BATCH, "in the batch")->element[0],
                         made.wrong_position);
}
END_TEST

START_TEST(swapped_parts_fail_the_gradient) {
    small_split(SWAPPED_PARTS);
    assert_place(expect(CLPOOL_CHECK_GRADIENT, "the gradient of x at (0, 0, 0, 0)"),
                 CLPOOL_PASS_BACKWARD, CLPOOL_ROLE_GX, 0, (int64_t[]){0, 0, 0, 0});
}
END_TEST

START_TEST(a_missing_zero_fill_is_named_as_the_unwritten_channel) {
    small_split(NO_ZERO_FILL);
    assert_place(expect(CLPOOL_CHECK_WRITTEN, "(1024 of 3072 elements)"), CLPOOL_PASS_BACKWARD,
                 CLPOOL_ROLE_GX, 0, (int64_t[]){0, 1, 0, 0});
}
END_TEST

START_TEST(a_gradient_for_the_dropped_channel_is_expected_to_be_zero) {
    small_split(GRADIENT_IN_DROPPED_PART);
    const clpool_check_result *result = expect(CLPOOL_CHECK_GRADIENT, "expected 0 within");
    ck_assert(result->has_element && result->element[1] == 1 && fabs(result->actual) >= 0.5);
}
END_TEST

START_TEST(a_scale_error_of_one_percent_is_caught_in_float32_at_full_size) {
    make_split(&made, CLPOOL_FLOAT32, 8, FULL_SIDE);
    made.fault = SCALED_GRADIENT;
    made.wrong_by = 0.01;
    const clpool_check_result *result = expect(CLPOOL_CHECK_GRADIENT, "the gradient of x at");
    ck_assert_double_eq_tol(result->actual / result->expected, 1.01, 1e-4);
}
END_TEST

START_TEST(one_wrong_element_in_196608_is_named_in_float64) {
    make_split(&made, CLPOOL_FLOAT64, 1, FULL_SIDE);
    made.fault = ONE_WRONG_ELEMENT;
    made.wrong_position = (2 * FULL_SIDE + 201) * FULL_SIDE + 77;
    made.wrong_by = 1e-4;
    const clpool_check_result *result = expect(CLPOOL_CHECK_GRADIENT, "x at (0, 2, 201, 77)");
    assert_place(result, CLPOOL_PASS_BACKWARD, CLPOOL_ROLE_GX, 0, (int64_t[]){0, 2, 201, 77});
    ck_assert_double_eq_tol(result->actual / result->expected, 1.0001, 1e-9);
    /* 18 halvings, each of at most two directions of 8 calls. */
    ck_assert_int_lt(report.calls, 18 * 16 + 60);
}
END_TEST

START_TEST(a_scale_error_above_the_reported_resolution_is_always_caught) {
    static const clpool_dtype dtypes[] = {CLPOOL_FLOAT32, CLPOOL_FLOAT64, CLPOOL_FLOAT16};
    make_elementwise(&made, dtypes[_i / 2], _i % 2 ? RELU : TANH, 50);
    made.layer.double_backward = NULL;
    for (uint64_t seed = 0; seed < 3; seed++) {
        clpool_check_options options = {.seed = seed};
        made.fault = NO_FAULT;
        made.wrong_by =
            2 * check_with(&made.layer, options).results[CLPOOL_CHECK_GRADIENT].resolution;
        made.fault = SCALED_GRADIENT;
        expect_with(options, FAILS(GRADIENT), CLPOOL_CHECK_GRADIENT, "the gradient of x");
    }
}
END_TEST

START_TEST(the_exhaustive_mode_finds_an_error_too_small_for_whole_directions) {
    make_split(&made, CLPOOL_FLOAT32, 1, SIDE);
    made.fault = ONE_WRONG_ELEMENT;
    made.wrong_position = 5;
    made.wrong_by = 8e-4;
    ck_assert(check_with(&made.layer, (clpool_check_options){0}).passed);
    expect_with((clpool_check_options){.exhaustive = true}, FAILS(GRADIENT), CLPOOL_CHECK_GRADIENT,
                "x at (0, 0, 0, 5)");
}
END_TEST

START_TEST(a_nan_in_the_gradient_is_named) {
    make_split(&made, CLPOOL_FLOAT32, 1, SIDE);
    made.fault = ONE_NAN;
    made.wrong_position = PLANE + SIDE + 3;
    ck_assert(isnan(expect(CLPOOL_CHECK_GRADIENT, "x at (0, 1, 1, 3)")->actual));
}
END_TEST

START_TEST(elements_are_named_by_axis_whatever_the_memory_order) {
    small_split(CHANGES_INPUT); /* at position PLANE + 1 = 257 = (5 * 16 + 5) * 3 + 2 */
    clpool_tensor *x = &made.inputs[0].description;
    *x = clpool_tensor_dense(NULL, x->dtype, CLPOOL_CHANNELS_LAST, x->rank, x->shape);
    expect(CLPOOL_CHECK_INPUTS, "x at (0, 2, 5, 5)");
}
END_TEST

START_TEST(one_unwritten_element_is_named) {
    static const clpool_dtype dtypes[] = {CLPOOL_FLOAT32, CLPOOL_FLOAT64};
    make_split(&made, dtypes[_i], 1, SIDE);
    made.fault = LAST_ELEMENT_UNWRITTEN;
    made.layer.backward = NULL;
    expect(CLPOOL_CHECK_WRITTEN, "blue at (0, 0, 15, 15) was never written");
}
END_TEST

START_TEST(scaling_the_old_output_by_zero_is_not_overwriting_it) {
    small_split(MULTIPLIES_OLD_BY_ZERO);
    expect(CLPOOL_CHECK_WRITTEN, "blue at (3, 0, 15, 15) depends on what its buffer held");
}
END_TEST

START_TEST(a_changed_input_is_named_with_both_values) {
    small_split(CHANGES_INPUT);
    const clpool_check_result *result =
        expect(CLPOOL_CHECK_INPUTS, "x at (0, 1, 0, 1) was changed");
    ck_assert(result->expected != 0 && result->actual == 0);
    small_split(CHANGES_GIVEN_GRADIENT);
    assert_place(expect(CLPOOL_CHECK_INPUTS, "the gradient of blue"), CLPOOL_PASS_BACKWARD,
                 CLPOOL_ROLE_GY, 1, (int64_t[]){0, 0, 0, 2});
}
END_TEST

START_TEST(a_last_bit_that_varies_fails_only_the_repeats) {
    small_split(LAST_BIT_VARIES);
    assert_place(expect(CLPOOL_CHECK_REPEATS, "between two runs"), CLPOOL_PASS_BACKWARD,
                 CLPOOL_ROLE_GX, 0, (int64_t[]){0, 0, 0, 0});
    ck_assert_int_eq(report.results[CLPOOL_CHECK_GRADIENT].verdict, CLPOOL_VERDICT_PASSED);
}
END_TEST

START_TEST(a_random_output_fails_the_repeats_and_stops_the_later_checks) {
    small_split(RANDOM_OUTPUT);
    expect(CLPOOL_CHECK_REPEATS, "red at");
    ck_assert_int_eq(report.results[CLPOOL_CHECK_GRADIENT].verdict, CLPOOL_VERDICT_SKIPPED);
}
END_TEST

START_TEST(inference_that_differs_from_training_is_named) {
    small_split(INFERENCE_DIFFERS);
    made.wrong_position = PLANE + 2;
    made.wrong_by = 0.01;
    assert_place(expect(CLPOOL_CHECK_INFERENCE, "as from forward"), CLPOOL_PASS_INFERENCE,
                 CLPOOL_ROLE_Y, 1, (int64_t[]){1, 0, 0, 2});
}
END_TEST

START_TEST(a_wrong_slope_on_one_side_of_a_kink_fails_the_gradient) {
    make_elementwise(&made, CLPOOL_FLOAT32, RELU, 500);
    made.fault = WRONG_SLOPE_BELOW_ZERO;
    ck_assert_double_eq(expect(CLPOOL_CHECK_GRADIENT, "the gradient of x at")->expected, 0);
    ck_assert_int_eq(report.results[CLPOOL_CHECK_SECOND_ORDER].verdict, CLPOOL_VERDICT_SKIPPED);
}
END_TEST

START_TEST(each_wrong_result_of_the_second_order_is_told_from_the_other) {
    make_elementwise(&made, CLPOOL_FLOAT32, TANH, 500);
    made.fault = NO_CURVATURE;
    assert_place(expect(CLPOOL_CHECK_SECOND_ORDER, "hx of x at"), CLPOOL_PASS_DOUBLE_BACKWARD,
                 CLPOOL_ROLE_HX, 0, NULL);
    made.layer.piecewise_linear = true;
    expect(CLPOOL_CHECK_SECOND_ORDER, "hx of x at");
    made.fault = WRONG_GGY;
    assert_place(expect(CLPOOL_CHECK_SECOND_ORDER, "ggy of y at"), CLPOOL_PASS_DOUBLE_BACKWARD,
                 CLPOOL_ROLE_GGY, 0, NULL);
}
END_TEST

START_TEST(a_wrong_parameter_gradient_is_blamed_on_that_parameter) {
    make_dense(&made, CLPOOL_FLOAT32, 40);
    made.fault = WEIGHTS_FROM_LAST_SAMPLE;
    assert_place(expect(CLPOOL_CHECK_GRADIENT, "the gradient of w at"), CLPOOL_PASS_BACKWARD,
                 CLPOOL_ROLE_GX, 1, NULL);
    made.fault = BIAS_AVERAGED;
    const clpool_check_result *result = expect(CLPOOL_CHECK_GRADIENT, "the gradient of bias at");
    ck_assert_double_eq_tol(result->actual / result->expected, 0.25, 1e-3);
}
END_TEST

START_TEST(mixing_samples_fails_the_batch_unless_declared_and_its_gradient_is_still_checked) {
    make_centring(&made, CLPOOL_FLOAT32, 30);
    made.layer.mixes_samples = false;
    expect(CLPOOL_CHECK_BATCH, "expected 0 as from that sample alone");
    made.layer.mixes_samples = true;
    made.fault = MEAN_TREATED_AS_CONSTANT;
    expect(CLPOOL_CHECK_GRADIENT, "the gradient of x at");
}
END_TEST

/* What a kernel's stray store does: it lands in the buffer that this one is a part of. */
static clpool_status store_at(const clpool_tensor *tensor, int64_t position) {
    clpool_tensor stray = {0};
    size_t origin;
    ck_assert(!clGetMemObjectInfo(tensor->buffer, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem),
                                  &stray.buffer, NULL));
    ck_assert(!clGetMemObjectInfo(tensor->buffer, CL_MEM_OFFSET, sizeof origin, &origin, NULL));
    stray.offset = (int64_t)(origin / sizeof(float)) + position;
    return clpool_upload(test_runtime(), &stray, &(float){0}, NULL);
}

static clpool_layer_callback right_pass;

static clpool_status then_store_outside(const clpool_layer_call *call) {
    clpool_status status = right_pass(call);
    return status ? status : store_at(call->gx, made.wrong_position);
}

START_TEST(a_store_outside_a_tensor_is_named_on_either_side) {
    small_split(NO_FAULT);
    right_pass = made.layer.backward;
    made.layer.backward = then_store_outside;
    made.wrong_position = 4 * 3 * PLANE;
    expect(CLPOOL_CHECK_BOUNDS, "backward: the gradient of x has 3072 elements, but number 3072 ");
    made.wrong_position = -700;
    expect(CLPOOL_CHECK_BOUNDS, "number -700 was written");
}
END_TEST

static clpool_status then_store_in_the_last_sample(const clpool_layer_call *call) {
    clpool_status status = right_pass(call);
    return status || call->x->shape[0] > 1 ? status : store_at(call->y, 20 * PLANE - 1);
}

START_TEST(a_layer_that_takes_one_sample_for_the_whole_batch_is_caught_without_a_crash) {
    make_split(&made, CLPOOL_FLOAT32, 20, SIDE);
    right_pass = made.layer.forward;
    made.layer.forward = then_store_in_the_last_sample;
    expect(CLPOOL_CHECK_BOUNDS, "forward: red has 256 elements, but number 5119 ");
}
END_TEST

static clpool_status one_column_short(const clpool_layer_call *call) {
    call->y[1].shape[3]--;
    return CLPOOL_OK;
}

static clpool_status gradient_in_float64(const clpool_layer_call *call) {
    call->gx->dtype = CLPOOL_FLOAT64;
    return CLPOOL_OK;
}

static clpool_status pools_by_mistake(const clpool_layer_call *call) {
    return clpool_avg_pool(call->runtime, &(clpool_window){.rank = 2, .size = {2, 2}}, call->x,
                           call->y, NULL);
}

START_TEST(a_wrong_shape_or_type_is_quoted_beside_the_right_one) {
    small_split(NO_FAULT);
    made.layer.backward = gradient_in_float64;
    expect(CLPOOL_CHECK_SHAPES, "of x is float64 (4, 3, 16, 16), expected float32 (4, 3, 16, 16)");
    made.layer.forward = one_column_short;
    expect(CLPOOL_CHECK_SHAPES, "blue is float32 (4, 1, 16, 15), expected float32 (4, 1, 16, 16)");
    made.layer.forward = pools_by_mistake;
    expect(CLPOOL_CHECK_SHAPES, "4x3x8x8");
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_test(tests,
                   a_loop_over_only_the_first_sample_leaves_elements_unwritten_and_fails_the_batch);
    tcase_add_test(tests, the_same_loop_over_cleared_outputs_fails_only_the_batch);
    tcase_add_test(tests, one_skipped_sample_of_a_large_batch_is_found_wherever_it_is);
    tcase_add_test(tests, swapped_parts_fail_the_gradient);
    tcase_add_test(tests, a_missing_zero_fill_is_named_as_the_unwritten_channel);
    tcase_add_test(tests, a_gradient_for_the_dropped_channel_is_expected_to_be_zero);
    tcase_add_test(tests, a_scale_error_of_one_percent_is_caught_in_float32_at_full_size);
    tcase_add_test(tests, one_wrong_element_in_196608_is_named_in_float64);
    tcase_add_loop_test(tests, a_scale_error_above_the_reported_resolution_is_always_caught, 0, 6);
    tcase_add_test(tests, the_exhaustive_mode_finds_an_error_too_small_for_whole_directions);
    tcase_add_test(tests, a_nan_in_the_gradient_is_named);
    tcase_add_test(tests, elements_are_named_by_axis_whatever_the_memory_order);
    tcase_add_loop_test(tests, one_unwritten_element_is_named, 0, 2);
    tcase_add_test(tests, scaling_the_old_output_by_zero_is_not_overwriting_it);
    tcase_add_test(tests, a_changed_input_is_named_with_both_values);
    tcase_add_test(tests, a_last_bit_that_varies_fails_only_the_repeats);
    tcase_add_test(tests, a_random_output_fails_the_repeats_and_stops_the_later_checks);
    tcase_add_test(tests, inference_that_differs_from_training_is_named);
    tcase_add_test(tests, a_wrong_slope_on_one_side_of_a_kink_fails_the_gradient);
    tcase_add_test(tests, each_wrong_result_of_the_second_order_is_told_from_the_other);
    tcase_add_test(tests, a_wrong_parameter_gradient_is_blamed_on_that_parameter);
    tcase_add_test(
        tests, mixing_samples_fails_the_batch_unless_declared_and_its_gradient_is_still_checked);
    tcase_add_test(tests, a_store_outside_a_tensor_is_named_on_either_side);
    tcase_add_test(tests,
                   a_layer_that_takes_one_sample_for_the_whole_batch_is_caught_without_a_crash);
    tcase_add_test(tests, a_wrong_shape_or_type_is_quoted_beside_the_right_one);
    return run_tests("wrong layers", tests);
}
