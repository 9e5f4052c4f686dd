/* Small inputs whose answers are known from the frameworks or worked out on paper. Each also goes
 * through the harness, so these pin the reference as well as the library. */
#include "support/device.h"
#include "support/harness.h"
#include "support/random.h"
#include "support/suite.h"

#include <float.h>
#include <math.h>

#define LIST(...) ((const double[]){__VA_ARGS__})
#define EXPECT(test, role, ...) expect(test, role, LIST(__VA_ARGS__), COUNT(LIST(__VA_ARGS__)))
#define WINDOW(...) ((clpool_window){__VA_ARGS__})
#define CEIL .rounding = CLPOOL_ROUND_UP

enum {
    ANSWER_LIMIT = 4096
};

static const double one_to_sixteen[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
static const double six_values[] = {8, -3, 0, 1, 5, -2};

static void expect(test_case test, ref_role role, const double *answer, int count) {
    static double actual[ANSWER_LIMIT];
    clpool_tensor view = case_shape(&test, role);
    ck_assert_int_eq(ref_element_count(&view), count);
    test.kept[role] = actual;
    check_case(&test);
    ref_family family = ref_signature_of(test.operation)->family;
    double slack = family == REF_FAMILY_AVG || family == REF_FAMILY_LP ? 4 * FLT_EPSILON : 0;
    for (int i = 0; i < count; i++) {
        bool equal =
            actual[i] == answer[i] && (slack || !signbit(actual[i]) == !signbit(answer[i]));
        ck_assert_msg(equal || fabs(actual[i] - answer[i]) < slack * fabs(answer[i]) ||
                          (isnan(actual[i]) && isnan(answer[i])),
                      "element %d of %s is %.9g, not %.9g", i, ref_role_name(role), actual[i],
                      answer[i]);
    }
}

static test_case on_row(ref_operation operation, clpool_window window, int64_t width,
                        const double *x) {
    window.rank = 1;
    return (test_case){.operation = operation,
                       .window = window,
                       .index_dtype = CLPOOL_INT64,
                       .batch = 1,
                       .channels = 1,
                       .full = {width},
                       .given = {[REF_X] = x}};
}

static test_case on_plane(ref_operation operation, clpool_window window, int64_t height,
                          int64_t width, const double *x) {
    test_case test = on_row(operation, window, height, x);
    test.window.rank = 2;
    test.full[1] = width;
    return test;
}

/* Repeats a pattern. The result lasts until the slot is used again. */
static const double *repeated(int slot, const double *pattern, int length) {
    static double slots[2][255 * 255];
    for (int i = 0; i < COUNT(slots[slot]); i++)
        slots[slot][i] = pattern[i % length];
    return slots[slot];
}

static test_case average_of_six(int64_t channels, int64_t size, int64_t pad, int64_t divisor) {
    clpool_window window = {
        .size = {size, size}, .pad_low = {pad, pad}, .pad_high = {pad, pad}, .divisor = divisor};
    test_case test = channels == 1 ? on_plane(REF_AVG_POOL, window, 1, 6, six_values)
                                   : on_plane(REF_AVG_POOL, window, 3, 1, six_values);
    test.no_batch_axis = true;
    test.channels = channels;
    return test;
}

START_TEST(batch_of_50x32_planes_pools_to_24x15_or_padded_to_25x16) {
    const clpool_window windows[] = {
        {.size = {3, 3}, .stride = {2, 2}, .padding = CLPOOL_PAD_VALID},
        {.size = {3, 3}, .stride = {2, 2}, .padding = CLPOOL_PAD_SAME},
        {.size = {3, 3}, .stride = {2, 2}, .pad_low = {1, 1}, .pad_high = {1, 1}},
    };
    test_case test = on_plane(REF_MAX_POOL, windows[_i], 50, 32, NULL);
    test.batch = 20;
    test.channels = 16;
    ck_assert_int_eq(case_shape(&test, REF_Y).shape[2], _i == 0 ? 24 : 25);
    ck_assert_int_eq(case_shape(&test, REF_Y).shape[3], _i == 0 ? 15 : 16);
    check_case(&test);
}
END_TEST

START_TEST(one_row_without_a_batch_axis_averages_with_its_padding) {
    EXPECT(average_of_six(1, 1, 0, 0), REF_Y, 8, -3, 0, 1, 5, -2);
    EXPECT(average_of_six(1, 2, 1, 0), REF_Y, 2, -0.75, 1.5, -0.5);
    EXPECT(average_of_six(1, 2, 1, 2), REF_Y, 4, -1.5, 3, -1);
    EXPECT(average_of_six(1, 3, 1, 0), REF_Y, 5.0 / 9, 6.0 / 9);
    EXPECT(average_of_six(1, 4, 2, 0), REF_Y, 5.0 / 16, 4.0 / 16);
    EXPECT(average_of_six(1, 5, 2, 0), REF_Y, 5.0 / 25, 4.0 / 25);
    EXPECT(average_of_six(1, 6, 3, 0), REF_Y, 5.0 / 36, 4.0 / 36);
    EXPECT(average_of_six(1, 7, 3, 0), REF_Y, 6.0 / 49);
}
END_TEST

START_TEST(two_columns_without_a_batch_axis_average_with_their_padding) {
    EXPECT(average_of_six(2, 2, 1, 0), REF_Y, 2, -0.75, 0.25, 0.75);
    EXPECT(average_of_six(2, 2, 1, 2), REF_Y, 4, -1.5, 0.5, 1.5);
    EXPECT(average_of_six(2, 3, 1, 0), REF_Y, 5.0 / 9, 6.0 / 9);
    EXPECT(average_of_six(2, 4, 2, 0), REF_Y, 5.0 / 16, 6.0 / 16);
    EXPECT(average_of_six(2, 5, 2, 0), REF_Y, 5.0 / 25, 4.0 / 25);
    EXPECT(average_of_six(2, 6, 3, 0), REF_Y, 5.0 / 36, 4.0 / 36);
    EXPECT(average_of_six(2, 7, 3, 0), REF_Y, 5.0 / 49, 4.0 / 49);
}
END_TEST

START_TEST(int64_average_of_one_cell_is_that_cell) {
    test_case test = average_of_six(2, 1, 0, 0);
    test.no_batch_axis = false;
    test.dtype = CLPOOL_INT64;
    EXPECT(test, REF_Y, 8, -3, 0, 1, 5, -2);
}
END_TEST

START_TEST(rounding_up_drops_a_window_that_starts_in_the_padding) {
    clpool_window window = {.size = {2, 2}, .pad_low = {1, 1}, .pad_high = {1, 1}, CEIL};
    window.divisor_rule = CLPOOL_DIVIDE_REAL;
    const double *ones = repeated(0, LIST(1), 1);
    expect(on_plane(REF_AVG_POOL, window, 17, 17, ones), REF_Y, ones, 9 * 9);
}
END_TEST

START_TEST(same_padding_is_never_negative) {
    clpool_window window = {.size = {1, 1}, .stride = {2, 2}, .padding = CLPOOL_PAD_SAME};
    EXPECT(on_plane(REF_MAX_POOL, window, 4, 4, one_to_sixteen), REF_Y, 1, 3, 9, 11);
}
END_TEST

START_TEST(same_padding_puts_its_odd_cell_last_or_first) {
    clpool_window same = {.size = {3}, .stride = {2}, .padding = CLPOOL_PAD_SAME};
    clpool_window padded = {.size = {3}, .stride = {2}, .pad_low = {1}, .pad_high = {1}};
    clpool_window lower = {.size = {2}, .padding = CLPOOL_PAD_SAME_LOWER};
    EXPECT(on_row(REF_MAX_POOL, same, 4, one_to_sixteen), REF_Y, 3, 4);
    EXPECT(on_row(REF_MAX_POOL, padded, 4, one_to_sixteen), REF_Y, 2, 4);
    EXPECT(on_row(REF_MAX_POOL, lower, 5, one_to_sixteen), REF_Y, 1, 3, 5);
}
END_TEST

START_TEST(ceil_rules_keep_or_drop_a_last_window_past_the_input) {
    test_case test = on_row(REF_MAX_POOL, WINDOW(.size = {1}, .stride = {2}, CEIL), 4, six_values);
    test.window.ceil_rule = (clpool_ceil_rule)_i;
    if (_i == CLPOOL_CEIL_DROP || _i == CLPOOL_CEIL_AT_LEAST_ONE)
        EXPECT(test, REF_Y, 8, 0);
    else
        EXPECT(test, REF_Y, 8, 0, -INFINITY);
}
END_TEST

START_TEST(adaptive_windows_overlap) {
    clpool_window window = {.placement = CLPOOL_ADAPTIVE, .adaptive_output = {3}};
    EXPECT(on_row(REF_AVG_POOL, window, 10, LIST(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)), REF_Y, 1.5, 4.5,
           7.5);
    test_case backward = on_row(REF_AVG_POOL_BACKWARD, window, 5, NULL);
    backward.given[REF_GY] = LIST(1, 1, 1);
    EXPECT(backward, REF_GX, 1.0 / 2, 5.0 / 6, 1.0 / 3, 5.0 / 6, 1.0 / 2);
}
END_TEST

START_TEST(windows_that_step_over_the_input_have_no_maximum) {
    clpool_window window = {.size = {3, 3},
                            .stride = {6, 6},
                            .dilation = {2, 2},
                            .pad_low = {1, 1},
                            .pad_high = {1, 1},
                            CEIL};
    test_case test = on_plane(REF_MAX_POOL, window, 1, 7, one_to_sixteen);
    EXPECT(test, REF_Y, -INFINITY, -INFINITY);
    EXPECT(test, REF_INDICES, -1, -1);
    test.dtype = CLPOOL_INT8;
    test.window.index_format = CLPOOL_INDEX_PLANE_FROM_ONE;
    EXPECT(test, REF_Y, -128, -128);
    EXPECT(test, REF_INDICES, 0, 0);
    EXPECT(on_plane(REF_AVG_POOL, window, 1, 7, one_to_sixteen), REF_Y, 0, 0);
}
END_TEST

START_TEST(lowest_values_name_their_first_real_cell) {
    const double lowest = _i ? INT32_MIN : -INFINITY;
    clpool_window padded = {
        .size = {3, 3}, .stride = {2, 2}, .pad_low = {1, 1}, .pad_high = {1, 1}};
    test_case test = on_plane(REF_MAX_POOL, WINDOW(.size = {2, 2}), 4, 4, repeated(0, &lowest, 1));
    test.dtype = _i ? CLPOOL_INT32 : CLPOOL_FLOAT32;
    EXPECT(test, REF_Y, lowest, lowest, lowest, lowest);
    EXPECT(test, REF_INDICES, 0, 2, 8, 10);
    test.window = padded;
    test.window.rank = 2;
    EXPECT(test, REF_INDICES, 0, 1, 4, 5);
}
END_TEST

START_TEST(nan_rules_pick_their_cells) {
    const double maxima[] = {NAN, NAN, 9, 9};
    const double indices[] = {3, 1, 2, 2};
    const double after_leading_nan[] = {0, 0, 2, 0};
    const double of_lowest[] = {1, 1, -1, 0};
    clpool_window window = {.placement = CLPOOL_GLOBAL, .nan_rule = (clpool_nan_rule)_i};
    EXPECT(on_row(REF_MAX_POOL, window, 5, LIST(1, NAN, 9, NAN, 2)), REF_Y, maxima[_i]);
    EXPECT(on_row(REF_MAX_POOL, window, 5, LIST(1, NAN, 9, NAN, 2)), REF_INDICES, indices[_i]);
    EXPECT(on_row(REF_MAX_POOL, window, 3, LIST(NAN, 1, 2)), REF_INDICES, after_leading_nan[_i]);
    EXPECT(on_row(REF_MAX_POOL, window, 2, LIST(-INFINITY, NAN)), REF_INDICES, of_lowest[_i]);
}
END_TEST

START_TEST(last_nan_wins_in_every_lane_and_tail) {
    enum {
        LANES = 37
    };
    test_case test = on_row(REF_MAX_POOL, WINDOW(.size = {5}, .index_format = CLPOOL_INDEX_WINDOW),
                            5 * LANES, repeated(0, LIST(1, NAN, 9, NAN, 2), 5));
    test.channels = LANES;
    arrange_all(&test, (axis_order)_i);
    expect(test, REF_Y, repeated(1, LIST(NAN), 1), LANES * LANES);
    expect(test, REF_INDICES, repeated(1, LIST(3), 1), LANES * LANES);
}
END_TEST

START_TEST(first_of_the_two_zeros_wins) {
    EXPECT(on_row(REF_MAX_POOL, WINDOW(.size = {2}), 4, LIST(-0.0, 0, 0, -0.0)), REF_Y, -0.0, 0);
}
END_TEST

START_TEST(negative_int64_maxima_survive_channels_last) {
    double x[24];
    for (int i = 0; i < COUNT(x); i++)
        x[i] = i - 12;
    test_case test = on_plane(REF_MAX_POOL, WINDOW(.size = {2, 2}), 4, 6, x);
    test.dtype = CLPOOL_INT64;
    arrange_all(&test, ORDER_NHWC);
    EXPECT(test, REF_Y, -5, -3, -1, 7, 9, 11);
}
END_TEST

START_TEST(each_index_format_names_the_same_cell) {
    /* Cell (1, 2, 1, 2) of a 2x3x2x4 input is the maximum of its plane's second window. */
    const double in_format[] = {6, 2, 7, 22, 46, 45, 20, 44};
    double indices[2 * 3 * 2];
    test_case test = on_plane(REF_MAX_POOL, WINDOW(.size = {2, 2}), 2, 4,
                              repeated(0, LIST(0, 0, 0, 0, 0, 0, 1, 0), 8));
    test.window.index_format = (clpool_index_format)_i;
    test.batch = 2;
    test.channels = 3;
    test.kept[REF_INDICES] = indices;
    check_case(&test);
    ck_assert_double_eq(indices[COUNT(indices) - 1], in_format[_i]);
}
END_TEST

START_TEST(whole_tensor_indices_stay_inside_the_tensor) {
    clpool_window window = {.size = {2, 4}, .stride = {1, 1}, .index_format = CLPOOL_INDEX_TENSOR};
    test_case test =
        on_plane(REF_MAX_POOL, window, 2, 4, repeated(0, LIST(0, 1, 2, 3, 4, 5, 7, 6), 8));
    test.channels = 2;
    EXPECT(test, REF_INDICES, 6, 14);
}
END_TEST

START_TEST(padding_is_counted_but_overhang_is_not) {
    clpool_window wide = {.size = {7}, .stride = {3}, .pad_low = {3}, .pad_high = {3}, CEIL};
    EXPECT(on_row(REF_AVG_POOL, wide, 9, repeated(0, LIST(1), 1)), REF_Y, 4.0 / 7, 1, 6.0 / 7, 0.5);
    clpool_window window = {.size = {3}, .stride = {2}, .pad_low = {1}, .pad_high = {1}, CEIL};
    EXPECT(on_row(REF_AVG_POOL, window, 6, one_to_sixteen), REF_Y, 1, 3, 5, 3);
    EXPECT(on_row(REF_AVG_POOL, WINDOW(.size = {2}, CEIL), 5, one_to_sixteen), REF_Y, 1.5, 3.5, 5);
    EXPECT(on_row(REF_AVG_POOL, WINDOW(.size = {2}, .padding = CLPOOL_PAD_SAME), 5, one_to_sixteen),
           REF_Y, 1.5, 3.5, 2.5);
}
END_TEST

START_TEST(other_divisors_count_real_cells_whole_windows_or_a_number) {
    clpool_window window = {.size = {3}, .stride = {2}, .pad_low = {1}, .pad_high = {1}, CEIL};
    test_case test = on_row(REF_AVG_POOL, window, 6, one_to_sixteen);
    test.window.divisor_rule = CLPOOL_DIVIDE_REAL;
    EXPECT(test, REF_Y, 1.5, 3, 5, 6);
    test.window.divisor_rule = CLPOOL_DIVIDE_WINDOW;
    EXPECT(test, REF_Y, 1, 3, 5, 2);
    test.window.divisor = -2;
    EXPECT(test, REF_Y, -1.5, -4.5, -7.5, -3);
    test.operation = REF_SUM_POOL;
    EXPECT(test, REF_Y, 3, 9, 15, 6);
}
END_TEST

START_TEST(integer_averages_truncate_toward_zero) {
    const clpool_dtype dtypes[] = {CLPOOL_INT64, CLPOOL_INT32, CLPOOL_INT8};
    test_case test = on_row(REF_AVG_POOL, WINDOW(.size = {2}), 6, LIST(-3, -4, 3, 4, -1, 0));
    test.dtype = dtypes[_i];
    EXPECT(test, REF_Y, -3, 3, 0);
}
END_TEST

START_TEST(uint8_sums_wrap_but_averages_do_not) {
    test_case test = on_row(REF_SUM_POOL, WINDOW(.size = {2}), 2, LIST(255, 253));
    test.dtype = CLPOOL_UINT8;
    EXPECT(test, REF_Y, 252);
    test.operation = REF_AVG_POOL;
    EXPECT(test, REF_Y, 254);
}
END_TEST

START_TEST(sixteen_bit_types_sum_in_float32) {
    test_case test =
        on_plane(REF_AVG_POOL, WINDOW(.size = {255, 255}), 255, 255, repeated(0, LIST(0.5), 1));
    test.dtype = _i ? CLPOOL_BFLOAT16 : CLPOOL_FLOAT16;
    EXPECT(test, REF_Y, 0.5);
    clpool_window spread = {.rank = 2, .placement = CLPOOL_ADAPTIVE, .adaptive_output = {64, 64}};
    test_case backward = on_plane(REF_AVG_POOL_BACKWARD, spread, 1, 1, NULL);
    backward.dtype = test.dtype;
    backward.given[REF_GY] = repeated(0, LIST(1), 1);
    EXPECT(backward, REF_GX, 4096);
}
END_TEST

START_TEST(lp_scales_a_partial_window_unless_it_is_a_norm) {
    test_case test = on_row(REF_LP_POOL, WINDOW(.size = {2}, CEIL), 3, LIST(3, -4, 2));
    test.p = 2;
    EXPECT(test, REF_Y, 5, sqrt(8));
    test.p = 1;
    EXPECT(test, REF_Y, -1, 4);
    test.window.lp_rule = CLPOOL_LP_NORM;
    EXPECT(test, REF_Y, 7, 2);
}
END_TEST

START_TEST(lp_passes_no_gradient_from_a_window_of_zeros) {
    test_case test = on_row(REF_LP_POOL_BACKWARD, WINDOW(.size = {2}), 4, LIST(3, -4, 0, 0));
    test.p = 2;
    test.given[REF_GY] = LIST(5, 1);
    EXPECT(test, REF_GX, 3, -4, 0, 0);
}
END_TEST

START_TEST(tied_maxima_pass_the_gradient_to_the_first_or_to_all) {
    test_case test =
        on_plane(REF_MAX_POOL_BACKWARD_FROM_VALUES, WINDOW(.size = {2, 2}), 2, 2, LIST(1, 2, 2, 2));
    test.given[REF_GY] = LIST(1);
    test.given[REF_GGX] = LIST(1, 10, 100, 1000);
    EXPECT(test, REF_GX, 0, 1, 0, 0);
    test.window.tie_rule = CLPOOL_TIE_ALL;
    EXPECT(test, REF_GX, 0, 1, 1, 1);
    test.operation = REF_MAX_POOL_DOUBLE_BACKWARD_FROM_VALUES;
    EXPECT(test, REF_GGY, 1110);
    test.given[REF_X] = LIST(1, NAN, 2, 2);
    EXPECT(test, REF_GGY, 0);
}
END_TEST

START_TEST(unpooling_inf_or_nan_leaves_plus_zero_beside_it) {
    test_case test = on_row(REF_MAX_UNPOOL, WINDOW(.size = {2}), 6, NULL);
    test.window.index_format = _i ? CLPOOL_INDEX_WINDOW : CLPOOL_INDEX_PLANE;
    test.given[REF_Y] = LIST(INFINITY, NAN, -INFINITY);
    test.given[REF_INDICES] = _i ? LIST(1, 0, 1) : LIST(1, 2, 5);
    EXPECT(test, REF_X, 0, INFINITY, NAN, 0, 0, -INFINITY);
}
END_TEST

START_TEST(last_duplicate_wins_and_every_duplicate_gets_the_gradient) {
    test_case test = on_row(REF_MAX_UNPOOL, WINDOW(.size = {2}, .stride = {1}), 3, NULL);
    test.given[REF_Y] = test.given[REF_GGY] = LIST(10, 20);
    test.given[REF_INDICES] = LIST(1, 1);
    test.given[REF_GX] = LIST(1, 2, 3);
    test.given[REF_GY] = LIST(1, 1);
    EXPECT(test, REF_X, 0, 20, 0);
    test.operation = REF_MAX_UNPOOL_BACKWARD;
    EXPECT(test, REF_GY, 2, 2);
    test.operation = REF_MAX_UNPOOL_DOUBLE_BACKWARD;
    EXPECT(test, REF_GGX, 0, 30, 0);
    test.operation = REF_MAX_POOL_BACKWARD;
    EXPECT(test, REF_GX, 0, 2, 0);
}
END_TEST

START_TEST(unpooling_reads_indices_with_the_width_given) {
    test_case test = on_plane(REF_MAX_UNPOOL, WINDOW(.size = {2, 2}), 5, 5, NULL);
    test.given[REF_Y] = LIST(5, 6, 7, 8);
    test.given[REF_INDICES] = LIST(6, 8, 16, 18);
    const double unpooled[25] = {[5 + 1] = 5, [5 + 3] = 6, [15 + 1] = 7, [15 + 3] = 8};
    expect(test, REF_X, unpooled, COUNT(unpooled));
}
END_TEST

START_TEST(odd_size_pooled_rounding_up_is_restored) {
    enum {
        ROWS = 45,
        POOLED_ROWS = 23
    };
    double x[ROWS];
    double maxima_only[ROWS];
    double y[POOLED_ROWS];
    double indices[POOLED_ROWS];
    for (int i = 0; i < ROWS; i++) {
        x[i] = i + 1;
        maxima_only[i] = i % 2 || i == ROWS - 1 ? x[i] : 0;
    }
    test_case test = on_plane(REF_MAX_POOL, WINDOW(.size = {2, 2}, CEIL), ROWS, 1, x);
    test.window.index_format = (clpool_index_format)_i;
    test.kept[REF_Y] = y;
    test.kept[REF_INDICES] = indices;
    check_case(&test);
    test.operation = REF_MAX_UNPOOL;
    test.given[REF_Y] = y;
    test.given[REF_INDICES] = indices;
    expect(test, REF_X, maxima_only, ROWS);
}
END_TEST

int main(void) {
    enum {
        FORMATS = CLPOOL_INDEX_TENSOR_CHANNELS_LAST + 1
    };
    TCase *tests = device_tests();
    tcase_add_loop_test(tests, batch_of_50x32_planes_pools_to_24x15_or_padded_to_25x16, 0, 3);
    tcase_add_test(tests, one_row_without_a_batch_axis_averages_with_its_padding);
    tcase_add_test(tests, two_columns_without_a_batch_axis_average_with_their_padding);
    tcase_add_test(tests, int64_average_of_one_cell_is_that_cell);
    tcase_add_test(tests, rounding_up_drops_a_window_that_starts_in_the_padding);
    tcase_add_test(tests, same_padding_is_never_negative);
    tcase_add_test(tests, same_padding_puts_its_odd_cell_last_or_first);
    tcase_add_loop_test(tests, ceil_rules_keep_or_drop_a_last_window_past_the_input, 0, 4);
    tcase_add_test(tests, adaptive_windows_overlap);
    tcase_add_test(tests, windows_that_step_over_the_input_have_no_maximum);
    tcase_add_loop_test(tests, lowest_values_name_their_first_real_cell, 0, 2);
    tcase_add_loop_test(tests, nan_rules_pick_their_cells, 0, 4);
    tcase_add_loop_test(tests, last_nan_wins_in_every_lane_and_tail, ORDER_NCHW, ORDER_NHWC + 1);
    tcase_add_test(tests, first_of_the_two_zeros_wins);
    tcase_add_test(tests, negative_int64_maxima_survive_channels_last);
    tcase_add_loop_test(tests, each_index_format_names_the_same_cell, 0, FORMATS);
    tcase_add_test(tests, whole_tensor_indices_stay_inside_the_tensor);
    tcase_add_test(tests, padding_is_counted_but_overhang_is_not);
    tcase_add_test(tests, other_divisors_count_real_cells_whole_windows_or_a_number);
    tcase_add_loop_test(tests, integer_averages_truncate_toward_zero, 0, 3);
    tcase_add_test(tests, uint8_sums_wrap_but_averages_do_not);
    tcase_add_loop_test(tests, sixteen_bit_types_sum_in_float32, 0, 2);
    tcase_add_test(tests, lp_scales_a_partial_window_unless_it_is_a_norm);
    tcase_add_test(tests, lp_passes_no_gradient_from_a_window_of_zeros);
    tcase_add_test(tests, tied_maxima_pass_the_gradient_to_the_first_or_to_all);
    tcase_add_loop_test(tests, unpooling_inf_or_nan_leaves_plus_zero_beside_it, 0, 2);
    tcase_add_test(tests, last_duplicate_wins_and_every_duplicate_gets_the_gradient);
    tcase_add_test(tests, unpooling_reads_indices_with_the_width_given);
    tcase_add_loop_test(tests, odd_size_pooled_rounding_up_is_restored, 0, FORMATS);
    return run_tests("answers", tests);
}
