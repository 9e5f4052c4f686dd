/* What check.h promises beside verdicts: calls, inputs, options, refusals and text. */
#include "check/layers.h"
#include "reference/elements.h"
#include "support/device.h"

#include <math.h>

static const clpool_check_options defaults;
static host_layer made;

static const clpool_check_result *result_of(clpool_check check, clpool_check_options options) {
    static clpool_check_report report;
    report = check_with(&made.layer, options);
    return &report.results[check];
}

static int64_t calls_for_split(int64_t batch, int64_t side, clpool_check_options options) {
    make_split(&made, CLPOOL_FLOAT32, batch, side);
    int64_t calls = check_with(&made.layer, options).calls;
    ck_assert_int_eq(calls, made.runs);
    return calls;
}

START_TEST(the_number_of_calls_does_not_grow_with_the_tensor) {
    ck_assert_int_eq(calls_for_split(9, 2, defaults), calls_for_split(70, 24, defaults));
}
END_TEST

START_TEST(directions_and_exhaustive_elements_cost_eight_calls_each) {
    int64_t usual = calls_for_split(2, 3, defaults);
    ck_assert_int_eq(calls_for_split(2, 3, (clpool_check_options){.directions = 5}), usual + 2 * 8);
    clpool_check_options exhaustive = {.exhaustive = true};
    ck_assert_int_eq(calls_for_split(2, 3, exhaustive), usual + 54 * 8);
    exhaustive.exhaustive_limit = 7;
    ck_assert_int_eq(calls_for_split(2, 3, exhaustive), usual + 7 * 8);
}
END_TEST

START_TEST(the_seed_decides_the_report) {
    make_split(&made, CLPOOL_FLOAT32, 2, 4);
    made.fault = SWAPPED_PARTS;
    double first = result_of(CLPOOL_CHECK_GRADIENT, defaults)->expected;
    ck_assert_double_eq(result_of(CLPOOL_CHECK_GRADIENT, defaults)->expected, first);
    ck_assert_double_ne(
        result_of(CLPOOL_CHECK_GRADIENT, (clpool_check_options){.seed = 1})->expected, first);
}
END_TEST

static double lowest, highest;

static void note_range(const host_call *call) {
    for (int64_t i = 0; i < call->count; i++) {
        lowest = fmin(lowest, call->x[0][i]);
        highest = fmax(highest, call->x[0][i]);
    }
    call->y[0][0] = 1;
}

static void draw_range(clpool_dtype dtype, double low, double high, const void *values) {
    host_start(&made, CLPOOL_FLOAT32, (host_pass *[]){note_range, NULL, NULL, NULL});
    clpool_layer_tensor *x = host_input(&made, NULL, (int64_t[]){values ? 2 : 2000, 0});
    *x = (clpool_layer_tensor){.description = x->description, .low = low, .high = high};
    x->description.dtype = dtype;
    x->values = values;
    host_output(&made, NULL, (int64_t[]){0});
    lowest = INFINITY;
    highest = -INFINITY;
    check_with(&made.layer, defaults);
}

START_TEST(inputs_of_every_type_fill_their_range) {
    double slack = ref_is_float(_i) ? 0.1 : 0;
    draw_range(_i, 3, 9, NULL);
    ck_assert_msg(lowest >= 3 && lowest <= 3 + slack && highest >= 9 - slack && highest <= 9,
                  "%g to %g", lowest, highest);
}
END_TEST

START_TEST(given_values_reach_the_layer) {
    draw_range(CLPOOL_INT32, 0, 0, (int32_t[]){-7, 1000});
    ck_assert(lowest == -7 && highest == 1000);
}
END_TEST

START_TEST(a_parameter_without_a_gradient_is_left_out) {
    make_dense(&made, CLPOOL_FLOAT32, 10);
    made.layer.double_backward = NULL;
    made.fault = BIAS_AVERAGED;
    made.inputs[2].no_gradient = true;
    ck_assert_int_eq(result_of(CLPOOL_CHECK_GRADIENT, defaults)->verdict, CLPOOL_VERDICT_PASSED);
}
END_TEST

START_TEST(a_forgotten_parameter_flag_is_suggested) {
    make_dense(&made, CLPOOL_FLOAT32, 10);
    made.inputs[1].is_parameter = false;
    const clpool_check_result *result = result_of(CLPOOL_CHECK_BATCH, defaults);
    ck_assert(result->verdict == CLPOOL_VERDICT_SKIPPED && strstr(result->message, "a parameter?"));
}
END_TEST

START_TEST(inputs_outside_the_layers_domain_are_inconclusive_and_do_not_pass) {
    make_elementwise(&made, CLPOOL_FLOAT32, LOG, 20);
    made.inputs[0].low = -1;
    const clpool_check_result *result = result_of(CLPOOL_CHECK_GRADIENT, defaults);
    ck_assert(result->verdict == CLPOOL_VERDICT_INCONCLUSIVE && strstr(result->message, "nan"));
    ck_assert(!check_with(&made.layer, defaults).passed);
}
END_TEST

START_TEST(inputs_that_all_lie_on_a_kink_are_inconclusive) {
    static const float zeros[3 * 20];
    make_elementwise(&made, CLPOOL_FLOAT32, RELU, 20);
    made.inputs[0].values = zeros;
    const clpool_check_result *result = result_of(CLPOOL_CHECK_GRADIENT, defaults);
    ck_assert(result->verdict == CLPOOL_VERDICT_INCONCLUSIVE && strstr(result->message, "kinks"));
}
END_TEST

START_TEST(float32_arithmetic_on_float64_tensors_passes_only_when_declared) {
    make_dense(&made, CLPOOL_FLOAT64, 50);
    made.dtype = CLPOOL_FLOAT32;
    ck_assert(!check_with(&made.layer, defaults).passed);
    ck_assert(check_with(&made.layer, (clpool_check_options){.roundoff = 0x1p-24}).passed);
}
END_TEST

static clpool_status do_nothing(const clpool_layer_call *call) {
    (void)call;
    return CLPOOL_OK;
}

START_TEST(empty_tensors_have_no_gradient_to_check) {
    make_split(&made, CLPOOL_FLOAT32, 2, 4);
    made.layer.forward = made.layer.backward = made.layer.inference = do_nothing;
    made.inputs[0].description.shape[2] = 0;
    made.outputs[0].description.shape[2] = made.outputs[1].description.shape[2] = 0;
    ck_assert(check_with(&made.layer, defaults).passed);
    ck_assert_int_eq(result_of(CLPOOL_CHECK_GRADIENT, defaults)->verdict, CLPOOL_VERDICT_SKIPPED);
}
END_TEST

static void assert_refused(clpool_check_options options, clpool_status status, const char *quoted) {
    clpool_check_report report = {.passed = true};
    ck_assert_refused(clpool_check_layer(test_runtime(), &made.layer, &options, &report), status,
                      quoted);
    ck_assert(!report.passed);
    make_split(&made, CLPOOL_FLOAT32, 2, 4);
}

static clpool_status run_out_of_memory(const clpool_layer_call *call) {
    (void)call;
    return CLPOOL_OUT_OF_MEMORY;
}

START_TEST(a_failing_callback_ends_the_check_with_its_status) {
    make_split(&made, CLPOOL_FLOAT32, 2, 4);
    made.layer.backward = run_out_of_memory;
    assert_refused(defaults, CLPOOL_OUT_OF_MEMORY,
                   "backward returned CLPOOL_OUT_OF_MEMORY: it gave");
}
END_TEST

#define REFUSES(change, quoted)                                                                    \
    do {                                                                                           \
        clpool_check_options options = {0};                                                        \
        change;                                                                                    \
        assert_refused(options, CLPOOL_INVALID_ARGUMENT, quoted);                                  \
    } while (0)

START_TEST(bad_arguments_are_refused_by_name) {
    make_split(&made, CLPOOL_FLOAT32, 2, 4);
    REFUSES(made.layer.forward = NULL, "forward is NULL");
    REFUSES((made.layer.backward = NULL, made.layer.double_backward = do_nothing), "no backward");
    REFUSES(made.layer.input_count = 0, "input_count is 0");
    REFUSES(made.layer.outputs = NULL, "outputs is NULL");
    REFUSES(made.layer.reserved[3] = 1, "layer has a reserved member");
    REFUSES(made.inputs[0].description.rank = 9, "input 0, of rank 9");
    REFUSES(made.outputs[1].description.shape[1] = -1, "(2, -1, 4, 4)");
    REFUSES(made.inputs[0].description.dtype = (clpool_dtype)77, "unknown type");
    REFUSES(made.inputs[0].low = 2, "2 to 0 is not a range");
    REFUSES(made.inputs[0].high = NAN, "0 to nan");
    REFUSES((made.inputs[0].description.dtype = CLPOOL_UINT8, made.inputs[0].high = 256), "uint8");
    REFUSES(made.outputs[0].is_parameter = true, "output 0 has values");
    REFUSES(made.inputs[0].training_only = true, "for outputs");
    REFUSES(options.directions = -1, "directions is negative");
    REFUSES(options.exhaustive_limit = -1, "exhaustive_limit is negative");
    REFUSES(options.roundoff = 0.5, "roundoff is 0.5");
    clpool_check_report report;
    ck_assert_refused(clpool_check_layer(NULL, &made.layer, NULL, &report), CLPOOL_INVALID_ARGUMENT,
                      "runtime is NULL");
    ck_assert_refused(clpool_check_layer(test_runtime(), &made.layer, NULL, NULL),
                      CLPOOL_INVALID_ARGUMENT, "report is NULL");
    made.inputs[0].description.shape[0] = (int64_t)1 << 45;
    assert_refused(defaults, CLPOOL_TOO_LARGE, "largest allocation");
}
END_TEST

START_TEST(the_text_has_a_line_per_check_and_is_cut_as_by_snprintf) {
    make_split(&made, CLPOOL_FLOAT32, 2, 4);
    made.fault = NO_ZERO_FILL;
    made.inputs[0].name = "100%s";
    clpool_check_report report = check_with(&made.layer, defaults);
    const char *text = report_text(&report);
    ck_assert(strstr(text, "shapes        passed\nwritten       failed: backward: the gradient of "
                           "100%s at (0, 1, 0, 0) was never written") == text);
    ck_assert(strstr(text, "\nsecond-order  skipped: no double_backward was given\n"));
    char cut[30];
    ck_assert_uint_eq(clpool_format_check_report(&report, NULL, 0), strlen(text));
    ck_assert_uint_eq(clpool_format_check_report(&report, cut, sizeof cut), strlen(text));
    ck_assert_str_eq(cut, "shapes        passed\nwritten ");
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_test(tests, the_number_of_calls_does_not_grow_with_the_tensor);
    tcase_add_test(tests, directions_and_exhaustive_elements_cost_eight_calls_each);
    tcase_add_test(tests, the_seed_decides_the_report);
    tcase_add_loop_test(tests, inputs_of_every_type_fill_their_range, 0, CLPOOL_UINT32 + 1);
    tcase_add_test(tests, given_values_reach_the_layer);
    tcase_add_test(tests, a_parameter_without_a_gradient_is_left_out);
    tcase_add_test(tests, a_forgotten_parameter_flag_is_suggested);
    tcase_add_test(tests, inputs_outside_the_layers_domain_are_inconclusive_and_do_not_pass);
    tcase_add_test(tests, inputs_that_all_lie_on_a_kink_are_inconclusive);
    tcase_add_test(tests, float32_arithmetic_on_float64_tensors_passes_only_when_declared);
    tcase_add_test(tests, empty_tensors_have_no_gradient_to_check);
    tcase_add_test(tests, a_failing_callback_ends_the_check_with_its_status);
    tcase_add_test(tests, bad_arguments_are_refused_by_name);
    tcase_add_test(tests, the_text_has_a_line_per_check_and_is_cut_as_by_snprintf);
    return run_tests("checker interface", tests);
}
