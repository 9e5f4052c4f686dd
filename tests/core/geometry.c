/* clpool_window_axes() against windows counted one by one, and against the frameworks' formulas. */
#include "reference/geometry.h"
#include "support/draw.h"
#include "support/suite.h"

#include <clpool/window.h>
#include <math.h>
#include <string.h>

static bool same_axis(const clpool_window *window, const clpool_axis *axis, const ref_axis *want) {
    if (axis->input != want->input || axis->output != want->output || axis->size != want->size ||
        axis->dilation != want->dilation || axis->pad_low != want->pad_low ||
        axis->pad_high != want->pad_high)
        return false;
    if (window->placement != CLPOOL_SLIDING)
        return axis->overhang == 0;
    int64_t end = (want->output - 1) * want->stride + (want->size - 1) * want->dilation + 1;
    int64_t past = end - want->pad_low - want->input - want->pad_high;
    return axis->stride == want->stride &&
           axis->overhang == (past > 0 && want->output > 0 ? past : 0);
}

/* Uses no assertion that passes, since Check records each one and there are millions. */
static void compare_with_counting(const clpool_window *window, const int64_t *input) {
    ref_geometry counted = ref_lay_window(window, input, NULL);
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    clpool_status status = clpool_window_axes(window, input, axes);
    bool refuse = counted.outputs == 0 && window->empty_rule == CLPOOL_EMPTY_REFUSE;
    bool right = status == (refuse ? CLPOOL_SHAPE_MISMATCH : CLPOOL_OK);
    for (int a = 0; right && !refuse && a < window->rank; a++)
        right = same_axis(window, &axes[a], &counted.axes[a]);
    if (right)
        return;
    test_case test = {.window = *window, .batch = 1, .channels = 1};
    memcpy(test.full, input, (size_t)window->rank * sizeof *input);
    print_case(stderr, &test);
    ck_abort_msg("the axes differ; the status is %s", clpool_status_name(status));
}

static void compare_every_small_window(clpool_window window) {
    for (window.size[0] = 1; window.size[0] <= 6; window.size[0]++)
        for (window.stride[0] = 0; window.stride[0] <= 6; window.stride[0]++)
            for (window.dilation[0] = 0; window.dilation[0] <= 3; window.dilation[0]++)
                for (int64_t input = 1; input <= 14; input++)
                    compare_with_counting(&window, &input);
}

START_TEST(explicit_padding_matches_counting_under_every_rounding_rule) {
    clpool_window window = {.rank = 1,
                            .ceil_rule = (clpool_ceil_rule)(_i % 4),
                            .rounding = (clpool_rounding)(_i / 4 % 2),
                            .empty_rule = (clpool_empty_rule)(_i / 8)};
    for (window.pad_low[0] = 0; window.pad_low[0] <= 7; window.pad_low[0]++)
        for (window.pad_high[0] = 0; window.pad_high[0] <= 7; window.pad_high[0]++)
            compare_every_small_window(window);
}
END_TEST

START_TEST(padding_modes_match_counting_and_ignore_rounding) {
    compare_every_small_window((clpool_window){.rank = 1,
                                               .padding = (clpool_padding)(1 + _i % 3),
                                               .rounding = (clpool_rounding)(_i / 3 % 2),
                                               .ceil_rule = CLPOOL_CEIL_AT_LEAST_ONE,
                                               .default_stride = (clpool_default_stride)(_i / 6)});
}
END_TEST

START_TEST(windows_of_several_axes_match_counting) {
    for (uint64_t seed = 0; seed < 20000; seed++) {
        test_case test = draw_case(REF_MAX_POOL, seed);
        compare_with_counting(&test.window, test.full);
    }
}
END_TEST

static clpool_axis axis_of(clpool_window window, int64_t input) {
    clpool_axis axis = {.output = -1};
    window.rank = 1;
    return clpool_window_axes(&window, &input, &axis) == CLPOOL_OK ? axis
                                                                   : (clpool_axis){.output = -1};
}

START_TEST(adaptive_axes_give_the_longest_window_and_a_stride_only_if_even) {
    for (int64_t n = 1; n < 40; n++) {
        for (int64_t o = 0; o < 45; o++) {
            clpool_window window = {
                .rank = 1, .placement = CLPOOL_ADAPTIVE, .adaptive_output = {o}};
            compare_with_counting(&window, &n);
            clpool_axis axis = axis_of(window, n);
            ck_assert(axis.stride > 0 || n % axis.output != 0);
            for (int64_t i = 0; axis.stride > 0 && i < axis.output; i++)
                ck_assert_int_eq(i * n / axis.output, i * axis.stride);
        }
    }
}
END_TEST

static int64_t floor_of(int64_t numerator, int64_t denominator) {
    return (int64_t)floor((double)numerator / (double)denominator);
}

START_TEST(rounding_up_gives_theanos_and_chainers_sizes) {
    for (int64_t n = 1; n <= 12; n++) {
        for (int64_t k = 1; k <= 7; k++) {
            for (int64_t s = 1; s <= 7; s++) {
                clpool_window window = {.size = {k}, .stride = {s}, .rounding = CLPOOL_ROUND_UP};
                int64_t whole = n > k ? floor_of(n - 1 - k, s) + 1 : 0;
                window.ceil_rule = CLPOOL_CEIL_AT_LEAST_ONE;
                ck_assert_int_eq(axis_of(window, n).output, s >= k ? (n - 1) / s + 1 : whole + 1);
                int64_t cover_all = floor_of(n - k + s - 1, s) + 1;
                window.ceil_rule = CLPOOL_CEIL_KEEP;
                ck_assert_int_eq(axis_of(window, n).output, cover_all > 0 ? cover_all : -1);
            }
        }
    }
}
END_TEST

START_TEST(rounding_up_takes_a_window_less_than_a_stride_too_long) {
    clpool_window window = {.size = {3}, .stride = {2}, .rounding = CLPOOL_ROUND_UP};
    ck_assert_int_eq(axis_of(window, 2).output, 1);
    ck_assert_int_eq(axis_of(window, 2).overhang, 1);
    window.size[0] = 4;
    ck_assert_int_eq(axis_of(window, 2).output, -1);
}
END_TEST

START_TEST(padding_on_another_axis_makes_torch7_drop_the_last_window) {
    clpool_window window = {.rank = 2,
                            .size = {1, 3},
                            .stride = {2, 1},
                            .pad_low = {0, _i},
                            .pad_high = {0, _i},
                            .rounding = CLPOOL_ROUND_UP,
                            .ceil_rule = CLPOOL_CEIL_DROP_IF_PADDED};
    clpool_axis axes[2];
    ck_assert_int_eq(clpool_window_axes(&window, (int64_t[]){4, 4}, axes), CLPOOL_OK);
    ck_assert_int_eq(axes[0].output, _i ? 2 : 3);
}
END_TEST

START_TEST(axes_at_the_stated_limit_do_not_overflow) {
    const int64_t most = CLPOOL_MAX_EXTENT;
    clpool_window padded = {.size = {most}, .stride = {1}, .pad_low = {most}, .pad_high = {most}};
    ck_assert_int_eq(axis_of(padded, most).output, 2 * most + 1);
    clpool_window adaptive = {.placement = CLPOOL_ADAPTIVE, .adaptive_output = {3}};
    ck_assert_int_eq(axis_of(adaptive, most).size, most / 3 + 1);
    ck_assert_int_eq(axis_of((clpool_window){.placement = CLPOOL_GLOBAL}, most).size, most);
}
END_TEST

#define SLIDING .rank = 1, .size = {2}

static const struct {
    clpool_window window;
    clpool_status status;
    const char *quoted;
} bad_windows[] = {
    {{.rank = 0}, CLPOOL_INVALID_ARGUMENT, "0"},
    {{.rank = 4}, CLPOOL_INVALID_ARGUMENT, "4"},
    {{.rank = 1}, CLPOOL_INVALID_ARGUMENT, "size"},
    {{.rank = 1, .size = {-3}}, CLPOOL_INVALID_ARGUMENT, "-3"},
    {{SLIDING, .stride = {-4}}, CLPOOL_INVALID_ARGUMENT, "-4"},
    {{SLIDING, .dilation = {-5}}, CLPOOL_INVALID_ARGUMENT, "-5"},
    {{SLIDING, .pad_low = {-6}}, CLPOOL_INVALID_ARGUMENT, "-6"},
    {{SLIDING, .pad_high = {-7}}, CLPOOL_INVALID_ARGUMENT, "-7"},
    {{SLIDING, .pad_high = {7}, .padding = CLPOOL_PAD_SAME}, CLPOOL_INVALID_ARGUMENT, "7"},
    {{SLIDING, .pad_low = {7}, .padding = CLPOOL_PAD_VALID}, CLPOOL_INVALID_ARGUMENT, "7"},
    {{SLIDING, .placement = 9}, CLPOOL_INVALID_ARGUMENT, "9"},
    {{SLIDING, .padding = 4}, CLPOOL_INVALID_ARGUMENT, "4"},
    {{SLIDING, .rounding = 2}, CLPOOL_INVALID_ARGUMENT, "2"},
    {{SLIDING, .ceil_rule = 4}, CLPOOL_INVALID_ARGUMENT, "4"},
    {{SLIDING, .default_stride = 2}, CLPOOL_INVALID_ARGUMENT, "2"},
    {{SLIDING, .empty_rule = 2}, CLPOOL_INVALID_ARGUMENT, "2"},
    {{SLIDING, .divisor_rule = 3}, CLPOOL_INVALID_ARGUMENT, "3"},
    {{SLIDING, .nan_rule = 4}, CLPOOL_INVALID_ARGUMENT, "4"},
    {{SLIDING, .tie_rule = 2}, CLPOOL_INVALID_ARGUMENT, "2"},
    {{SLIDING, .lp_rule = 2}, CLPOOL_INVALID_ARGUMENT, "2"},
    {{SLIDING, .index_format = 8}, CLPOOL_INVALID_ARGUMENT, "8"},
    {{SLIDING, .reserved = {[9] = 1}}, CLPOOL_INVALID_ARGUMENT, "reserved"},
    {{SLIDING, .placement = CLPOOL_GLOBAL}, CLPOOL_INVALID_ARGUMENT, "2"},
    {{.rank = 1, .placement = CLPOOL_ADAPTIVE, .stride = {6}}, CLPOOL_INVALID_ARGUMENT, "6"},
    {{.rank = 1, .placement = CLPOOL_ADAPTIVE, .adaptive_output = {-8}},
     CLPOOL_INVALID_ARGUMENT,
     "-8"},
    {{.rank = 1, .size = {11}}, CLPOOL_SHAPE_MISMATCH, "11"},
    {{.rank = 1, .size = {INT64_MAX}}, CLPOOL_TOO_LARGE, "9223372036854775807"},
    {{SLIDING, .pad_low = {CLPOOL_MAX_EXTENT + 1}}, CLPOOL_TOO_LARGE, "1099511627777"},
    {{.rank = 1, .size = {CLPOOL_MAX_EXTENT}, .dilation = {CLPOOL_MAX_EXTENT}},
     CLPOOL_TOO_LARGE,
     "1099511627776"},
};

START_TEST(bad_window_is_refused_with_its_value_quoted) {
    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    ck_assert_refused(clpool_window_axes(&bad_windows[_i].window, (int64_t[]){10, 10, 10}, axes),
                      bad_windows[_i].status, bad_windows[_i].quoted);
}
END_TEST

START_TEST(bad_input_size_is_refused) {
    const clpool_window window = {SLIDING};
    clpool_axis axis;
    ck_assert_refused(clpool_window_axes(&window, (int64_t[]){CLPOOL_MAX_EXTENT + 1}, &axis),
                      CLPOOL_TOO_LARGE, "1099511627777");
    ck_assert_refused(clpool_window_axes(&window, (int64_t[]){0}, &axis), CLPOOL_SHAPE_MISMATCH,
                      "0");
    ck_assert_refused(clpool_window_axes(NULL, (int64_t[]){4}, &axis), CLPOOL_INVALID_ARGUMENT,
                      "NULL");
    ck_assert_refused(clpool_window_axes(&window, NULL, &axis), CLPOOL_INVALID_ARGUMENT, "NULL");
    ck_assert_refused(clpool_window_axes(&window, (int64_t[]){4}, NULL), CLPOOL_INVALID_ARGUMENT,
                      "NULL");
}
END_TEST

int main(void) {
    TCase *tests = tcase_create("geometry");
    tcase_add_loop_test(tests, explicit_padding_matches_counting_under_every_rounding_rule, 0, 16);
    tcase_add_loop_test(tests, padding_modes_match_counting_and_ignore_rounding, 0, 12);
    tcase_add_test(tests, windows_of_several_axes_match_counting);
    tcase_add_test(tests, adaptive_axes_give_the_longest_window_and_a_stride_only_if_even);
    tcase_add_test(tests, rounding_up_gives_theanos_and_chainers_sizes);
    tcase_add_test(tests, rounding_up_takes_a_window_less_than_a_stride_too_long);
    tcase_add_loop_test(tests, padding_on_another_axis_makes_torch7_drop_the_last_window, 0, 2);
    tcase_add_test(tests, axes_at_the_stated_limit_do_not_overflow);
    tcase_add_loop_test(tests, bad_window_is_refused_with_its_value_quoted, 0, COUNT(bad_windows));
    tcase_add_test(tests, bad_input_size_is_refused);
    return run_tests("geometry", tests);
}
