/* The shapes that presets give, and what they leave to the caller. */
#include "frameworks/host.h"

#include <string.h>

static clpool_window like(clpool_window window, clpool_framework framework, clpool_pool_kind kind) {
    ck_assert_ok(clpool_window_like(&window, framework, kind));
    return window;
}

/* The last axis's output length, for a square input. */
static int64_t outputs(const clpool_window *window, int64_t input) {
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    ck_assert_ok(clpool_window_axes(window, (int64_t[]){input, input, input}, axes));
    return axes[window->rank - 1].output;
}

static const struct {
    const char *name;
    int64_t max, average; /* 7 cells, a window of 2, and every default */
    int64_t rounded_up;   /* 4 cells, a window of 1, a stride of 2 */
} presets[] = {
    [CLPOOL_PYTORCH] = {"pytorch", 3, 3, 2},
    [CLPOOL_TORCH7] = {"torch7", 3, 6, 3},
    [CLPOOL_THEANO] = {"theano", 4, 4, 2},
    [CLPOOL_MINDSPORE] = {"mindspore", 6, 6, 2},
    [CLPOOL_TENSORFLOW] = {"tensorflow", 3, 3, 2},
    [CLPOOL_CHAINER] = {"chainer", 4, 3, 3},
    [CLPOOL_ONNX] = {"onnx", 6, 6, 2},
};

START_TEST(names_end_after_the_last_preset) {
    for (int i = 0; i < COUNT(presets); i++)
        ck_assert_str_eq(clpool_framework_name((clpool_framework)i), presets[i].name);
    ck_assert_ptr_null(clpool_framework_name((clpool_framework)COUNT(presets)));
    ck_assert_ptr_null(clpool_framework_name((clpool_framework)-1));
}
END_TEST

START_TEST(default_stride_and_rounding_follow_the_layer) {
    clpool_window bare = {.rank = 2, .size = {2, 2}};
    clpool_window max = like(bare, (clpool_framework)_i, CLPOOL_POOL_MAX);
    clpool_window average = like(bare, (clpool_framework)_i, CLPOOL_POOL_AVG);
    ck_assert_int_eq(outputs(&max, 7), presets[_i].max);
    ck_assert_int_eq(outputs(&average, 7), presets[_i].average);
}
END_TEST

START_TEST(rounding_up_after_a_preset_keeps_its_rule_for_the_last_window) {
    clpool_window window = like((clpool_window){.rank = 2, .size = {1, 1}, .stride = {2, 2}},
                                (clpool_framework)_i, CLPOOL_POOL_MAX);
    window.rounding = CLPOOL_ROUND_UP;
    ck_assert_int_eq(outputs(&window, 4), presets[_i].rounded_up);
}
END_TEST

START_TEST(torch7_drops_the_last_window_once_any_axis_is_padded) {
    clpool_window window = like(
        (clpool_window){
            .rank = 2, .size = {2, 1}, .stride = {2, 2}, .pad_low = {1}, .pad_high = {1}},
        CLPOOL_TORCH7, CLPOOL_POOL_MAX);
    window.rounding = CLPOOL_ROUND_UP;
    ck_assert_int_eq(outputs(&window, 4), 2);
}
END_TEST

START_TEST(theano_gives_a_short_input_one_window_or_none) {
    clpool_window window = like((clpool_window){.rank = 2, .size = {5, 5}, .stride = {1, 1}},
                                CLPOOL_THEANO, CLPOOL_POOL_MAX);
    ck_assert_int_eq(outputs(&window, 2), 1);
    window.rounding = CLPOOL_ROUND_DOWN;
    ck_assert_int_eq(outputs(&window, 2), 0);
}
END_TEST

START_TEST(valid_and_same_give_the_documented_sizes) {
    const clpool_framework frameworks[] = {CLPOOL_MINDSPORE, CLPOOL_TENSORFLOW, CLPOOL_ONNX};
    clpool_window window = like((clpool_window){.rank = 2, .size = {3, 3}, .stride = {2, 2}},
                                frameworks[_i], CLPOOL_POOL_MAX);
    window.padding = CLPOOL_PAD_VALID;
    ck_assert_int_eq(outputs(&window, 50), 24);
    window.padding = CLPOOL_PAD_SAME;
    ck_assert_int_eq(outputs(&window, 50), 25);
    ck_assert_int_eq(outputs(&window, 5), 3);
}
END_TEST

START_TEST(pytorch_undoes_any_preset_and_none_touches_the_geometry) {
    const clpool_window start = {.rank = 2,
                                 .size = {3, 4},
                                 .stride = {2, 1},
                                 .dilation = {1, 2},
                                 .pad_low = {1, 0},
                                 .pad_high = {0, 2},
                                 .divisor = -5};
    for (int kind = CLPOOL_POOL_MAX; kind <= CLPOOL_POOL_LP; kind++) {
        clpool_window other = like(start, (clpool_framework)_i, (clpool_pool_kind)kind);
        clpool_window back = like(other, CLPOOL_PYTORCH, (clpool_pool_kind)kind);
        ck_assert(memcmp(&back, &start, sizeof start) == 0);
    }
}
END_TEST

START_TEST(a_preset_may_come_before_the_rank) {
    clpool_window window = like((clpool_window){0}, CLPOOL_CHAINER, CLPOOL_POOL_AVG);
    window.rank = 1;
    window.size[0] = 2;
    ck_assert_int_eq(outputs(&window, 7), 3);
}
END_TEST

START_TEST(bad_arguments_are_named) {
    clpool_window window = {0};
    check_failure(clpool_window_like(NULL, CLPOOL_ONNX, CLPOOL_POOL_MAX), CLPOOL_INVALID_ARGUMENT,
                  "window is NULL");
    check_failure(clpool_window_like(&window, (clpool_framework)7, CLPOOL_POOL_MAX),
                  CLPOOL_INVALID_ARGUMENT, "framework has the unknown value 7");
    check_failure(clpool_window_like(&window, CLPOOL_ONNX, (clpool_pool_kind)-1),
                  CLPOOL_INVALID_ARGUMENT, "pooling has the unknown value -1");
}
END_TEST

void add_preset_tests(TCase *tests) {
    tcase_add_test(tests, names_end_after_the_last_preset);
    tcase_add_loop_test(tests, default_stride_and_rounding_follow_the_layer, 0, COUNT(presets));
    tcase_add_loop_test(tests, rounding_up_after_a_preset_keeps_its_rule_for_the_last_window, 0,
                        COUNT(presets));
    tcase_add_test(tests, torch7_drops_the_last_window_once_any_axis_is_padded);
    tcase_add_test(tests, theano_gives_a_short_input_one_window_or_none);
    tcase_add_loop_test(tests, valid_and_same_give_the_documented_sizes, 0, 3);
    tcase_add_loop_test(tests, pytorch_undoes_any_preset_and_none_touches_the_geometry, 0,
                        COUNT(presets));
    tcase_add_test(tests, a_preset_may_come_before_the_rank);
    tcase_add_test(tests, bad_arguments_are_named);
}
