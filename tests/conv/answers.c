/* Convolutions whose answers were worked out from the definition, and the layer checker. */
#include "conv/tensors.h"
#include "support/random.h"

#include <math.h>

#define FLOATS(shape, values) make_tensor(test_runtime(), CLPOOL_FLOAT32, shape, values)
#define ck_assert_holds(tensor, ...)                                                               \
    ck_assert(holds(test_runtime(), &(tensor), VALUES(__VA_ARGS__)))

static const char *const variants[] = {"general", "cpu_tiles", "cpu_depthwise", "clblast"};

START_TEST(cells_that_no_window_reaches_get_no_gradient) {
    clpool_window window = {.rank = 1, .stride = {2}};
    clpool_tensor gy = FLOATS(SHAPE(1, 1, 2), VALUES(1));
    clpool_tensor w = FLOATS(SHAPE(1, 1, 3), VALUES(1, 10, 100));
    clpool_tensor gx = FLOATS(SHAPE(1, 1, 6), VALUES(NAN));
    clpool_launch launch = {.variant = variants[_i]};
    ck_assert_ok(
        clpool_conv_input_backward(test_runtime(), &window, 1, &gy, &w, NULL, &gx, &launch));
    ck_assert_holds(gx, 1, 10, 101, 10, 100, 0);
}
END_TEST

START_TEST(an_infinity_reaches_only_the_cells_of_its_window) {
    clpool_window window = {.rank = 1, .stride = {2}};
    clpool_tensor gy = FLOATS(SHAPE(1, 1, 3), VALUES(1, INFINITY, 1));
    clpool_tensor w = FLOATS(SHAPE(1, 1, 3), VALUES(1, 10, 100));
    clpool_tensor gx = FLOATS(SHAPE(1, 1, 7), VALUES(NAN));
    clpool_launch launch = {.variant = variants[_i]};
    ck_assert_ok(
        clpool_conv_input_backward(test_runtime(), &window, 1, &gy, &w, NULL, &gx, &launch));
    ck_assert_holds(gx, 1, 10, INFINITY, INFINITY, INFINITY, 10, 100);
}
END_TEST

START_TEST(cover_all_adds_zeros_at_the_end_and_weights_are_not_flipped) {
    clpool_window window = {
        .rank = 1, .stride = {2}, .rounding = CLPOOL_ROUND_UP, .ceil_rule = CLPOOL_CEIL_KEEP};
    clpool_tensor x = FLOATS(SHAPE(1, 6), VALUES(1, 2, 3, 4, 5, 6));
    clpool_tensor w = FLOATS(SHAPE(1, 1, 3), VALUES(1, 10, 100));
    clpool_tensor bias = FLOATS(SHAPE(1), VALUES(1000)), y = FLOATS(SHAPE(1, 3), VALUES(NAN));
    ck_assert_ok(clpool_conv(test_runtime(), &window, 1, &x, &w, &bias, &y, NULL));
    ck_assert_holds(y, 1321, 1543, 1065);
}
END_TEST

START_TEST(a_transposed_size_may_pass_the_default_by_less_than_the_dilation) {
    clpool_window window = {.rank = 1, .dilation = {3}};
    clpool_tensor y = FLOATS(SHAPE(1, 1, 2), VALUES(1, 2)),
                  w = FLOATS(SHAPE(1, 1, 2), VALUES(1, 10));
    clpool_tensor x;
    ck_assert_ok(clpool_describe_conv_transposed(&window, 1, &y, &w, NULL, &x));
    ck_assert_int_eq(x.shape[2], 5);
    ck_assert_refused(clpool_describe_conv_transposed(&window, 1, &y, &w, (int64_t[]){8}, &x),
                      CLPOOL_SHAPE_MISMATCH, "a plane of 8");
    x = FLOATS(SHAPE(1, 1, 7), VALUES(NAN));
    ck_assert_ok(clpool_conv_input_backward(test_runtime(), &window, 1, &y, &w, NULL, &x, NULL));
    ck_assert_holds(x, 1, 2, 0, 10, 20, 0, 0);
    ck_assert_ok(clpool_conv_weights_backward(test_runtime(), &window, 1, &x, &y, &w, NULL));
    ck_assert_holds(w, 5, 50);
}
END_TEST

/* A float16 sum of ones stops at 2048. */
START_TEST(float16_is_summed_in_float32) {
    clpool_window window = {.rank = 1};
    clpool_tensor ones = make_tensor(test_runtime(), CLPOOL_FLOAT16, SHAPE(3, 1, 1667), VALUES(1));
    clpool_tensor gw = FLOATS(SHAPE(1, 1, 1), VALUES(NAN));
    clpool_launch launch = {.variant = _i ? "clblast" : "general"};
    ck_assert_ok(
        clpool_conv_weights_backward(test_runtime(), &window, 1, &ones, &ones, &gw, &launch));
    ck_assert_holds(gw, 5001);
}
END_TEST

/* Through float32 this sum would become a tie, and round down. */
START_TEST(a_float64_sum_is_rounded_once) {
    if (lacks_float64())
        return;
    clpool_window window = {.rank = 1};
    clpool_tensor gy =
        make_tensor(test_runtime(), CLPOOL_FLOAT64, SHAPE(1, 1, 3), VALUES(1, 0x1p-8, 0x1p-40));
    clpool_tensor gb = make_tensor(test_runtime(), CLPOOL_BFLOAT16, SHAPE(1), VALUES(NAN));
    ck_assert_ok(clpool_conv_bias_backward(test_runtime(), &window, &gy, &gb, NULL));
    ck_assert_holds(gb, 1 + 0x1p-7);
}
END_TEST

START_TEST(described_results_keep_the_layout) {
    clpool_window window = {.rank = 2, .stride = {2, 2}, .padding = CLPOOL_PAD_SAME};
    clpool_tensor x =
        clpool_tensor_dense(NULL, CLPOOL_FLOAT16, CLPOOL_CHANNELS_LAST, SHAPE(2, 6, 9, 8));
    clpool_tensor w =
        clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, SHAPE(4, 3, 3, 3));
    clpool_tensor y, back;
    ck_assert_ok(clpool_describe_convolved(&window, 2, &x, &w, &y));
    clpool_tensor wanted =
        clpool_tensor_dense(NULL, x.dtype, CLPOOL_CHANNELS_LAST, SHAPE(2, 4, 5, 4));
    ck_assert_mem_eq(&y, &wanted, sizeof y);
    ck_assert_ok(clpool_describe_conv_transposed(&window, 2, &y, &w, x.shape + 2, &back));
    ck_assert_mem_eq(&back, &x, sizeof x);
}
END_TEST

/* The layer for the checker. Its inputs are x, w and bias. */
static const clpool_window checked_window = {
    .rank = 2, .stride = {2, 1}, .dilation = {1, 2}, .pad_low = {1, 0}, .pad_high = {2, 1}};
#define LAYER call->runtime, &checked_window, 2
#define OVERWRITE (&(clpool_launch){.variant = call->user_data})
#define ADD (&(clpool_launch){.variant = call->user_data, .accumulate = true})

static clpool_status conv_forward(const clpool_layer_call *call) {
    return clpool_conv(LAYER, &call->x[0], &call->x[1], &call->x[2], call->y, OVERWRITE);
}

static clpool_status conv_backward(const clpool_layer_call *call) {
    ck_assert_ok(
        clpool_conv_input_backward(LAYER, call->gy, &call->x[1], NULL, call->gx, OVERWRITE));
    ck_assert_ok(clpool_conv_weights_backward(LAYER, call->x, call->gy, &call->gx[1], OVERWRITE));
    return clpool_conv_bias_backward(call->runtime, &checked_window, call->gy, &call->gx[2], NULL);
}

static clpool_status conv_double_backward(const clpool_layer_call *call) {
    static const double zeros[16];
    const clpool_tensor *ggx = call->ggx;
    ck_assert_ok(clpool_conv_weights_double_backward(LAYER, call->x, call->gy, &ggx[1], call->ggy,
                                                     call->hx, OVERWRITE));
    ck_assert_ok(clpool_conv(LAYER, ggx, &call->x[1], &ggx[2], call->ggy, ADD));
    ck_assert_ok(clpool_conv_weights_backward(LAYER, ggx, call->gy, &call->hx[1], OVERWRITE));
    return clpool_upload(call->runtime, &call->hx[2], zeros, NULL);
}

START_TEST(the_layer_checker_passes_convolution_to_second_order) {
    static const struct {
        const char *variant;
        clpool_dtype dtype;
    } cases[] = {
        {"general", CLPOOL_FLOAT64}, {"cpu_tiles", CLPOOL_FLOAT32}, {"clblast", CLPOOL_FLOAT32}};
    clpool_dtype dtype = lacks_float64() ? CLPOOL_FLOAT32 : cases[_i].dtype;
    clpool_layout layout = _i % 2 ? CLPOOL_CHANNELS_LAST : CLPOOL_CHANNELS_FIRST;
    clpool_layer_tensor inputs[] = {
        {"x", clpool_tensor_dense(NULL, dtype, layout, SHAPE(3, 4, 7, 9)), .is_parameter = false},
        {"w", clpool_tensor_dense(NULL, dtype, layout, SHAPE(6, 2, 3, 2)), .is_parameter = true},
        {"bias", clpool_tensor_dense(NULL, dtype, layout, SHAPE(6)), .is_parameter = true},
    };
    clpool_layer_tensor output = {.name = "y"};
    ck_assert_ok(clpool_describe_convolved(&checked_window, 2, &inputs[0].description,
                                           &inputs[1].description, &output.description));
    clpool_layer layer = {.inputs = inputs,
                          .outputs = &output,
                          .input_count = COUNT(inputs),
                          .output_count = 1,
                          .forward = conv_forward,
                          .backward = conv_backward,
                          .double_backward = conv_double_backward,
                          .user_data = (void *)cases[_i].variant};
    static clpool_check_report report;
    static char text[CLPOOL_CHECK_REPORT_TEXT_SIZE];
    ck_assert_ok(clpool_check_layer(test_runtime(), &layer, NULL, &report));
    clpool_format_check_report(&report, text, sizeof text);
    ck_assert_msg(report.passed, "%s", text);
    ck_assert_int_eq(report.results[CLPOOL_CHECK_SECOND_ORDER].verdict, CLPOOL_VERDICT_PASSED);
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_checked_fixture(tests, NULL, release_tensors);
    tcase_add_loop_test(tests, cells_that_no_window_reaches_get_no_gradient, 0, COUNT(variants));
    tcase_add_loop_test(tests, an_infinity_reaches_only_the_cells_of_its_window, 0,
                        COUNT(variants));
    tcase_add_test(tests, cover_all_adds_zeros_at_the_end_and_weights_are_not_flipped);
    tcase_add_test(tests, a_transposed_size_may_pass_the_default_by_less_than_the_dilation);
    tcase_add_loop_test(tests, float16_is_summed_in_float32, 0, 2);
    tcase_add_test(tests, a_float64_sum_is_rounded_once);
    tcase_add_test(tests, described_results_keep_the_layout);
    tcase_add_loop_test(tests, the_layer_checker_passes_convolution_to_second_order, 0, 3);
    return run_tests("conv_answers", tests);
}
