/* Each test spoils one thing in a valid call. The error must name it, and y must not change. */
#include "conv/tensors.h"

static clpool_window window;
static clpool_launch launch;
static int64_t groups;
static clpool_tensor x, w, bias, y;

static clpool_tensor filled(int rank, const int64_t *shape) {
    return make_tensor(test_runtime(), CLPOOL_FLOAT32, rank, shape, VALUES(7));
}

static void set_up(void) {
    window = (clpool_window){.rank = 2};
    launch = (clpool_launch){0};
    groups = 2;
    x = filled(SHAPE(2, 4, 6, 6));
    w = filled(SHAPE(6, 2, 3, 3));
    bias = filled(SHAPE(6));
    y = filled(SHAPE(2, 6, 4, 4));
}

static clpool_status forward(void) {
    return clpool_conv(test_runtime(), &window, groups, &x, &w, &bias, &y, &launch);
}

#define REFUSED_AFTER(change, status, quoted)                                                      \
    do {                                                                                           \
        set_up();                                                                                  \
        clpool_tensor original = y;                                                                \
        change;                                                                                    \
        ck_assert_refused(forward(), status, quoted);                                              \
        ck_assert(holds(test_runtime(), &original, VALUES(7)));                                    \
    } while (0)

START_TEST(the_unspoilt_call_is_valid) {
    ck_assert_ok(forward());
    ck_assert(holds(test_runtime(), &y, VALUES(18 * 49 + 7)));
}
END_TEST

START_TEST(bad_windows_are_refused) {
    REFUSED_AFTER(window.rank = 4, CLPOOL_INVALID_ARGUMENT, "conv: the window's rank is 4");
    REFUSED_AFTER(window.rank = 0, CLPOOL_INVALID_ARGUMENT, "rank is 0");
    REFUSED_AFTER(window.placement = CLPOOL_GLOBAL, CLPOOL_INVALID_ARGUMENT, "sliding");
    REFUSED_AFTER(window.size[1] = 5, CLPOOL_SHAPE_MISMATCH, "size[1] is 5, but w is 6x2x3x3");
    REFUSED_AFTER(window.stride[0] = -1, CLPOOL_INVALID_ARGUMENT, "stride[0] is -1");
    REFUSED_AFTER(window.dilation[0] = 3, CLPOOL_SHAPE_MISMATCH, "too small");
    REFUSED_AFTER(window.dilation[0] = CLPOOL_MAX_EXTENT, CLPOOL_TOO_LARGE, "2^40");
    REFUSED_AFTER(window.reserved[3] = 1, CLPOOL_INVALID_ARGUMENT, "reserved");
}
END_TEST

START_TEST(shapes_that_do_not_fit_are_refused) {
    REFUSED_AFTER(groups = -1, CLPOOL_INVALID_ARGUMENT, "groups is negative");
    REFUSED_AFTER(groups = 4, CLPOOL_SHAPE_MISMATCH, "4 groups do not divide");
    REFUSED_AFTER(groups = 3, CLPOOL_SHAPE_MISMATCH, "x is 2x4x6x6, but must have 6 channels");
    REFUSED_AFTER(w.rank = 3, CLPOOL_SHAPE_MISMATCH, "2-D weights have 4 axes");
    REFUSED_AFTER(w.shape[2] = 0, CLPOOL_SHAPE_MISMATCH, "no taps");
    REFUSED_AFTER(bias.shape[0] = 4, CLPOOL_SHAPE_MISMATCH,
                  "bias is 4, but must have one axis of 6");
    REFUSED_AFTER(y.shape[3] = 3, CLPOOL_SHAPE_MISMATCH, "y is 2x6x4x3, but must be 2x6x4x4");
    REFUSED_AFTER(y.shape[0] = 1, CLPOOL_SHAPE_MISMATCH, "must be 2x6x4x4");
}
END_TEST

START_TEST(bad_types_and_buffers_are_refused) {
    REFUSED_AFTER(w.dtype = CLPOOL_INT32, CLPOOL_TYPE_MISMATCH, "w is int32");
    REFUSED_AFTER(y.dtype = CLPOOL_FLOAT16, CLPOOL_TYPE_MISMATCH, "y is float16, but x is float32");
    REFUSED_AFTER(w.offset = 1, CLPOOL_OUT_OF_BOUNDS, "w (");
    REFUSED_AFTER(bias.buffer = NULL, CLPOOL_INVALID_ARGUMENT, "bias has no buffer");
    REFUSED_AFTER(w.buffer = y.buffer, CLPOOL_OVERLAP, "y overlaps w");
    REFUSED_AFTER(y.strides[1] = 0, CLPOOL_OVERLAP, "its elements may overlap each other");
}
END_TEST

START_TEST(a_residual_is_like_the_result_and_apart_from_it_or_the_same) {
    clpool_tensor residual;
    clpool_epilogue epilogue = {.residual = &residual};
#define WITH(tensor, change) (launch.epilogue = &epilogue, residual = (tensor), (void)(change))
    REFUSED_AFTER(WITH(x, 0), CLPOOL_SHAPE_MISMATCH,
                  "residual is 2x4x6x6, but the result is 2x6x4x4");
    REFUSED_AFTER(WITH(y, residual.dtype = CLPOOL_FLOAT16), CLPOOL_TYPE_MISMATCH,
                  "residual is float16");
    REFUSED_AFTER(WITH(y, residual.strides[0] = 0), CLPOOL_OVERLAP, "residual");
    REFUSED_AFTER(WITH(y, residual.buffer = NULL), CLPOOL_INVALID_ARGUMENT,
                  "residual has no buffer");
    REFUSED_AFTER(WITH(y, launch.accumulate = true), CLPOOL_INVALID_ARGUMENT, "accumulate");
    launch.accumulate = false;
    ck_assert_refused(clpool_conv_weights_backward(test_runtime(), &window, 2, &x, &y, &w, &launch),
                      CLPOOL_INVALID_ARGUMENT, "no residual");
    ck_assert_ok(forward());
    ck_assert(holds(test_runtime(), &y, VALUES(18 * 49 + 7 + 7)));
}
END_TEST

START_TEST(a_forced_variant_must_exist_and_apply) {
    REFUSED_AFTER(launch.variant = "fastest", CLPOOL_INVALID_ARGUMENT, "\"fastest\"");
    REFUSED_AFTER(launch.variant = "gpu_split", CLPOOL_UNSUPPORTED, "\"gpu_split\"");
    REFUSED_AFTER(launch.variant = "cpu_depthwise", CLPOOL_UNSUPPORTED, "groups are not of");
}
END_TEST

START_TEST(gradients_name_their_own_tensors) {
    clpool_runtime *runtime = test_runtime();
    clpool_tensor short_x = filled(SHAPE(2, 4, 5, 6));
    ck_assert_refused(clpool_conv_input_backward(runtime, &window, 2, &y, &w, NULL, &short_x, NULL),
                      CLPOOL_SHAPE_MISMATCH, "gy is 2x6x4x4, which a plane of 5x6 does not give");
    ck_assert_refused(clpool_conv_input_backward(runtime, &window, 2, &y, &w, &bias, &x, NULL),
                      CLPOOL_SHAPE_MISMATCH, "one axis of 4");
    ck_assert_refused(clpool_conv_weights_backward(runtime, &window, 2, &x, &y, NULL, NULL),
                      CLPOOL_INVALID_ARGUMENT, "gw is NULL");
    ck_assert_refused(clpool_conv_bias_backward(runtime, &window, &x, &bias, NULL),
                      CLPOOL_SHAPE_MISMATCH, "gb is 6");
    ck_assert_refused(clpool_conv_bias_backward(runtime, NULL, &y, &bias, NULL),
                      CLPOOL_INVALID_ARGUMENT, "window is NULL");
}
END_TEST

START_TEST(the_double_backward_writes_nothing_unless_both_outputs_are_valid) {
    clpool_runtime *runtime = test_runtime();
    clpool_tensor ggy = filled(SHAPE(2, 6, 4, 4)), wide_gx = filled(SHAPE(2, 4, 6, 7));
    ck_assert_refused(
        clpool_conv_weights_double_backward(runtime, &window, 2, &x, &y, &w, NULL, NULL, NULL),
        CLPOOL_INVALID_ARGUMENT, "both NULL");
    ck_assert_refused(
        clpool_conv_weights_double_backward(runtime, &window, 2, &x, &y, &w, &ggy, &wide_gx, NULL),
        CLPOOL_SHAPE_MISMATCH, "6x7");
    ck_assert_refused(
        clpool_conv_weights_double_backward(runtime, &window, 2, &x, &y, &w, &ggy, &x, NULL),
        CLPOOL_OVERLAP, "gx overlaps x");
    ck_assert(holds(runtime, &ggy, VALUES(7)));
}
END_TEST

START_TEST(compiling_needs_no_buffers) {
    cl_event event = (cl_event)&event;
    x.buffer = w.buffer = bias.buffer = y.buffer = NULL;
    launch =
        (clpool_launch){.variant = _i ? "clblast" : NULL, .compile_only = true, .event = &event};
    ck_assert_ok(forward());
    ck_assert_ptr_null(event);
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_checked_fixture(tests, set_up, release_tensors);
    tcase_add_test(tests, the_unspoilt_call_is_valid);
    tcase_add_test(tests, bad_windows_are_refused);
    tcase_add_test(tests, shapes_that_do_not_fit_are_refused);
    tcase_add_test(tests, bad_types_and_buffers_are_refused);
    tcase_add_test(tests, a_residual_is_like_the_result_and_apart_from_it_or_the_same);
    tcase_add_test(tests, a_forced_variant_must_exist_and_apply);
    tcase_add_test(tests, gradients_name_their_own_tensors);
    tcase_add_test(tests, the_double_backward_writes_nothing_unless_both_outputs_are_valid);
    tcase_add_loop_test(tests, compiling_needs_no_buffers, 0, 2);
    return run_tests("conv_refusals", tests);
}
