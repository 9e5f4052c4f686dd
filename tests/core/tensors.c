/* Tensor constructors, and the descriptions of pooled, index and unpooled tensors. */
#include "support/draw.h"
#include "support/suite.h"

#include <clpool/window.h>

#define SIZES(...) ((const int64_t[]){__VA_ARGS__})
#define ASSERT_SIZES(actual, ...)                                                                  \
    assert_sizes(actual, SIZES(__VA_ARGS__), COUNT(SIZES(__VA_ARGS__)))

static const clpool_window two_by_two = {.rank = 2, .size = {2, 2}};

static void assert_sizes(const int64_t *actual, const int64_t *expected, int count) {
    for (int i = 0; i < count; i++)
        ck_assert_int_eq(actual[i], expected[i]);
}

static clpool_tensor images(int layout, int64_t height, int64_t width) {
    return clpool_tensor_dense(NULL, CLPOOL_FLOAT16, (clpool_layout)layout, 4,
                               SIZES(2, 3, height, width));
}

START_TEST(dense_tensors_have_the_strides_of_their_layout) {
    const int64_t strides[][5] = {{360, 120, 30, 6, 1}, {360, 1, 90, 18, 3}, {360, 120, 1, 4, 20}};
    clpool_tensor tensor =
        clpool_tensor_dense(NULL, CLPOOL_INT32, (clpool_layout)_i, 5, SIZES(2, 3, 4, 5, 6));
    ASSERT_SIZES(tensor.shape, 2, 3, 4, 5, 6);
    assert_sizes(tensor.strides, strides[_i], 5);
    ck_assert_int_eq(tensor.offset, 0);
    ck_assert_int_eq(clpool_tensor_elements(&tensor), 720);
    ck_assert_int_eq(clpool_tensor_bytes(&tensor), 2880);
}
END_TEST

START_TEST(like_keeps_the_memory_order_but_not_gaps_signs_or_offset) {
    clpool_tensor model = {.buffer = (cl_mem)&model,
                           .rank = 4,
                           .offset = 1000,
                           .shape = {2, 3, 4, 5},
                           .strides = {10, -2, 200, -30}};
    clpool_tensor same = clpool_tensor_like(&model, CLPOOL_UINT8, NULL);
    ASSERT_SIZES(same.shape, 2, 3, 4, 5);
    ASSERT_SIZES(same.strides, 3, 1, 30, 6);
    ck_assert(same.dtype == CLPOOL_UINT8 && same.offset == 0 && !same.buffer);
    clpool_tensor other = clpool_tensor_like(&model, CLPOOL_UINT8, SIZES(7, 2, 3, 4));
    ASSERT_SIZES(other.strides, 2, 1, 56, 14);
}
END_TEST

START_TEST(bytes_reach_the_last_element_whatever_the_strides) {
    for (uint64_t seed = 0; seed < 500; seed++) {
        test_case test = draw_case(REF_MAX_POOL, seed);
        clpool_tensor view = case_shape(&test, REF_X);
        arrange(&test.arrangements[REF_X], !test.no_batch_axis, &view);
        int64_t end = 0;
        for (int64_t i = 0; i < ref_element_count(&view); i++)
            if (ref_position(&view, i) >= end)
                end = ref_position(&view, i) + 1;
        ck_assert_int_eq(clpool_tensor_elements(&view), ref_element_count(&view));
        ck_assert_int_eq(clpool_tensor_bytes(&view), end * (int64_t)ref_dtype_size(view.dtype));
    }
}
END_TEST

START_TEST(invalid_descriptions_have_no_size) {
    const int64_t big = (int64_t)1 << 32;
    const clpool_tensor invalid[] = {
        clpool_tensor_dense(NULL, CLPOOL_FLOAT32, 0, 9, SIZES(1, 1, 1, 1, 1, 1, 1, 1, 1)),
        clpool_tensor_dense(NULL, CLPOOL_FLOAT32, 0, -1, SIZES(1)),
        clpool_tensor_dense(NULL, CLPOOL_FLOAT32, 0, 2, SIZES(3, -1)),
        clpool_tensor_dense(NULL, CLPOOL_FLOAT32, 0, 3, SIZES(big, big, big)),
        clpool_tensor_dense(NULL, (clpool_dtype)99, 0, 1, SIZES(1)),
    };
    for (int i = 0; i < COUNT(invalid); i++) {
        ck_assert_int_eq(clpool_tensor_elements(&invalid[i]), -1);
        ck_assert_int_eq(clpool_tensor_bytes(&invalid[i]), -1);
    }
    ck_assert_int_eq(clpool_tensor_elements(NULL), -1);
    clpool_tensor before_the_buffer = {.rank = 1, .shape = {3}, .strides = {-1}};
    clpool_tensor past_any_buffer = {.rank = 1, .shape = {3}, .strides = {INT64_MAX}};
    ck_assert_int_eq(clpool_tensor_bytes(&before_the_buffer), -1);
    ck_assert_int_eq(clpool_tensor_bytes(&past_any_buffer), -1);
}
END_TEST

START_TEST(types_and_formats_have_their_names_and_then_end) {
    const char *types[] = {"float32", "float64", "float16", "bfloat16", "uint8", "int8", "uint16",
                           "int32",   "int64",   "int16",   "uint32",   "bool",  NULL};
    const char *formats[] = {"plane",
                             "window",
                             "plane-from-one",
                             "sample",
                             "tensor",
                             "tensor-column-major",
                             "sample-channels-last",
                             "tensor-channels-last",
                             NULL};
    for (int i = 0; i < COUNT(types); i++) {
        ck_assert_pstr_eq(clpool_dtype_name((clpool_dtype)i), types[i]);
        ck_assert_uint_eq(clpool_dtype_size((clpool_dtype)i),
                          types[i] ? ref_dtype_size((clpool_dtype)i) : 0);
    }
    for (int i = 0; i < COUNT(formats); i++)
        ck_assert_pstr_eq(clpool_index_format_name((clpool_index_format)i), formats[i]);
}
END_TEST

static void assert_dense_images(const clpool_tensor *actual, int layout, int64_t height,
                                int64_t width) {
    clpool_tensor expected = images(layout, height, width);
    ck_assert(actual->rank == 4 && actual->offset == 0 && !actual->buffer);
    assert_sizes(actual->shape, expected.shape, 4);
    assert_sizes(actual->strides, expected.strides, 4);
}

START_TEST(results_are_described_in_the_memory_order_of_the_input) {
    clpool_tensor x = images(_i, 9, 12);
    clpool_tensor y;
    clpool_tensor other;
    x.offset = 5;
    ck_assert_ok(clpool_describe_pooled(&two_by_two, &x, &y));
    assert_dense_images(&y, _i, 4, 6);
    ck_assert_int_eq(y.dtype, CLPOOL_FLOAT16);
    ck_assert_ok(clpool_describe_indices(&two_by_two, &x, &other));
    assert_dense_images(&other, _i, 4, 6);
    ck_assert_int_eq(other.dtype, CLPOOL_INT64);
    ck_assert_ok(clpool_describe_unpooled(&two_by_two, &y, NULL, &other));
    assert_dense_images(&other, _i, 8, 12);
    ck_assert_ok(clpool_describe_unpooled(&two_by_two, &y, SIZES(9, 12), &other));
    assert_dense_images(&other, _i, 9, 12);
}
END_TEST

START_TEST(any_input_is_described_as_pooled_and_restored) {
    for (uint64_t seed = 0; seed < 2000; seed++) {
        test_case test = draw_case(REF_MAX_POOL, seed);
        clpool_tensor x = case_shape(&test, REF_X);
        clpool_tensor y;
        clpool_tensor restored;
        arrange(&test.arrangements[REF_X], !test.no_batch_axis, &x);
        ck_assert_ok(clpool_describe_pooled(&test.window, &x, &y));
        clpool_tensor expected = case_shape(&test, REF_Y);
        assert_sizes(y.shape, expected.shape, x.rank);
        ck_assert_int_eq(clpool_tensor_bytes(&y),
                         ref_element_count(&y) * (int64_t)ref_dtype_size(x.dtype));
        ck_assert_ok(clpool_describe_unpooled(&test.window, &y, test.full, &restored));
        assert_sizes(restored.shape, x.shape, x.rank);
    }
}
END_TEST

START_TEST(window_local_indices_get_the_narrowest_type_with_room_for_none) {
    const int64_t cells[] = {255, 256, 65535, 65536, (int64_t)1 << 32};
    const clpool_dtype dtypes[] = {CLPOOL_UINT8, CLPOOL_UINT16, CLPOOL_UINT16, CLPOOL_INT32,
                                   CLPOOL_INT64};
    clpool_window window = {.rank = 2, .placement = CLPOOL_GLOBAL};
    window.index_format = CLPOOL_INDEX_WINDOW;
    clpool_tensor x = images(CLPOOL_CHANNELS_FIRST, 1, cells[_i]);
    clpool_tensor indices;
    ck_assert_ok(clpool_describe_indices(&window, &x, &indices));
    ck_assert_int_eq(indices.dtype, dtypes[_i]);
}
END_TEST

/* The length, or the status negated. A `size` of 0 asks for the default. */
static int64_t unpooled_length(clpool_window window, int64_t pooled, int64_t size) {
    clpool_tensor y = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, 0, 2, SIZES(1, pooled));
    clpool_tensor x;
    window.rank = 1;
    clpool_status status = clpool_describe_unpooled(&window, &y, size ? &size : NULL, &x);
    return status == CLPOOL_OK ? x.shape[1] : -(int64_t)status;
}

START_TEST(default_unpooled_size_follows_stride_dilation_and_padding) {
    clpool_window dilated = {
        .size = {3}, .stride = {2}, .dilation = {2}, .pad_low = {1}, .pad_high = {2}};
    clpool_window same = {.size = {3}, .stride = {2}, .padding = CLPOOL_PAD_SAME};
    clpool_window ceil = {.size = {2}, .rounding = CLPOOL_ROUND_UP};
    ck_assert_int_eq(unpooled_length(dilated, 4, 0), 8);
    ck_assert_int_eq(unpooled_length(same, 4, 0), 8);
    ck_assert_int_eq(unpooled_length(ceil, 23, 0), 46);
    ck_assert_int_eq(unpooled_length(ceil, 23, 45), 45);
    ck_assert_int_eq(unpooled_length((clpool_window){.placement = CLPOOL_GLOBAL}, 1, 0),
                     -CLPOOL_INVALID_ARGUMENT);
}
END_TEST

START_TEST(unpooled_size_lies_less_than_a_stride_from_the_default) {
    for (int64_t size = 1; size <= 7; size++)
        ck_assert_int_eq(unpooled_length((clpool_window){.size = {2}}, 2, size),
                         size >= 3 && size <= 5 ? size : -CLPOOL_SHAPE_MISMATCH);
}
END_TEST

START_TEST(descriptions_refuse_what_does_not_fit_the_window) {
    clpool_tensor x = images(CLPOOL_CHANNELS_FIRST, 9, 12);
    clpool_tensor result;
    ck_assert_refused(clpool_describe_unpooled(&two_by_two, &x, SIZES(18, 77), &result),
                      CLPOOL_SHAPE_MISMATCH, "77");
    ck_assert_refused(clpool_describe_pooled(&two_by_two, NULL, &result), CLPOOL_INVALID_ARGUMENT,
                      "NULL");
    ck_assert_refused(clpool_describe_indices(&two_by_two, &x, NULL), CLPOOL_INVALID_ARGUMENT,
                      "NULL");
    x.rank = 2;
    ck_assert_refused(clpool_describe_pooled(&two_by_two, &x, &result), CLPOOL_SHAPE_MISMATCH, "2");
}
END_TEST

int main(void) {
    TCase *tests = tcase_create("tensors");
    tcase_add_loop_test(tests, dense_tensors_have_the_strides_of_their_layout, 0, 3);
    tcase_add_test(tests, like_keeps_the_memory_order_but_not_gaps_signs_or_offset);
    tcase_add_test(tests, bytes_reach_the_last_element_whatever_the_strides);
    tcase_add_test(tests, invalid_descriptions_have_no_size);
    tcase_add_test(tests, types_and_formats_have_their_names_and_then_end);
    tcase_add_loop_test(tests, results_are_described_in_the_memory_order_of_the_input, 0, 3);
    tcase_add_test(tests, any_input_is_described_as_pooled_and_restored);
    tcase_add_loop_test(tests, window_local_indices_get_the_narrowest_type_with_room_for_none, 0,
                        5);
    tcase_add_test(tests, default_unpooled_size_follows_stride_dilation_and_padding);
    tcase_add_test(tests, unpooled_size_lies_less_than_a_stride_from_the_default);
    tcase_add_test(tests, descriptions_refuse_what_does_not_fit_the_window);
    return run_tests("tensors", tests);
}
