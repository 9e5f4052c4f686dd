/* Small layers that reach every GPU pooling kernel and its corners, with the variant left to the
 * library. For a device that is, or passes for, a GPU. */
#include "support/device.h"
#include "support/harness.h"
#include "support/suite.h"

#include <clpool/clpool.h>
#include <stdlib.h>

typedef struct layer {
    const char *variant; /* that max pooling should get */
    clpool_window window;
    int64_t batch, channels, height, width;
    axis_order order;
    clpool_dtype dtype;
    int offset;
} layer;

// clang-format off
#define SQUARE(k, s, p) \
    {.rank = 2, .size = {k, k}, .stride = {s, s}, .pad_low = {p, p}, .pad_high = {p, p}}
#define BINS(n) {.rank = 2, .placement = CLPOOL_ADAPTIVE, .adaptive_output = {n, n}}

static const layer layers[] = {
    {"gpu_rows",      SQUARE(3, 2, 1),   2,  5, 19, 24,  ORDER_NCHW, CLPOOL_FLOAT16, 0},
    {"gpu_rows",      SQUARE(2, 2, 0),   1,  4, 33, 35,  ORDER_NCHW, CLPOOL_FLOAT32, 0},
    {"gpu_channels",  SQUARE(3, 1, 1),   1, 96,  7,  9,  ORDER_NHWC, CLPOOL_FLOAT32, 0},
    {"gpu_channels",  SQUARE(3, 2, 0),   2,  3, 27, 28,  ORDER_NHWC, CLPOOL_FLOAT16, 0},
    {"gpu_separable", SQUARE(13, 1, 6),  1, 11, 20, 20,  ORDER_NCHW, CLPOOL_FLOAT32, 0},
    {"gpu_separable", SQUARE(7, 1, 3),   1,  1, 70, 136, ORDER_NCHW, CLPOOL_FLOAT16, 0},
    {"gpu_separable", SQUARE(31, 2, 15), 1,  3, 36, 41,  ORDER_NHWC, CLPOOL_FLOAT32, 0},
    {"gpu_separable", SQUARE(9, 3, 2),   1, 17, 15, 40,  ORDER_NHWC, CLPOOL_FLOAT64, 0},
    {"gpu_spans",     BINS(1),           3, 31,  7,  7,  ORDER_NCHW, CLPOOL_FLOAT16, 0},
    {"gpu_spans",     BINS(1),           2, 48,  7,  7,  ORDER_NHWC, CLPOOL_FLOAT32, 0},
    {"gpu_spans",     BINS(1),           1,  1, 263, 257, ORDER_NCHW, CLPOOL_FLOAT32, 3},
    {"gpu_spans",     BINS(1),           1,  5, 48, 47,  ORDER_NHWC, CLPOOL_FLOAT16, 0},
    {"gpu_spans",     BINS(3),           1,  4, 37, 32,  ORDER_NCHW, CLPOOL_FLOAT32, 0},
};
// clang-format on

static test_case case_of(int number, ref_operation operation) {
    const layer *l = &layers[number];
    test_case test = {.operation = operation,
                      .seed = (uint64_t)number,
                      .window = l->window,
                      .dtype = l->dtype,
                      .index_dtype = number % 2 ? CLPOOL_INT64 : CLPOOL_INT32,
                      .batch = l->batch,
                      .channels = l->channels,
                      .full = {l->height, l->width}};
    test.window.index_format = number % 2 ? CLPOOL_INDEX_PLANE : CLPOOL_INDEX_WINDOW;
    test.window.divisor_rule = number % 2 ? CLPOOL_DIVIDE_REAL : CLPOOL_DIVIDE_WINDOW;
    arrange_all(&test, l->order);
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        test.arrangements[role].offset = l->offset;
        test.arrangements[role].unguarded = !l->offset;
    }
    return test;
}

static void check_gets(const test_case *test, const char *variant) {
    check_case(test);
    ck_assert_str_eq(last_test_variant(), variant);
}

/* Indices that max pooling gave take a quicker path than the other suites' random ones. */
START_TEST(max_pooling_and_the_gradient_from_its_indices_match_the_reference) {
    test_case forward = case_of(_i, REF_MAX_POOL), backward = case_of(_i, REF_MAX_POOL_BACKWARD);
    clpool_tensor pooled = case_shape(&forward, REF_INDICES);
    double *indices = calloc((size_t)clpool_tensor_elements(&pooled), sizeof *indices);
    forward.values = _i % 3 ? VALUES_SMOOTH : VALUES_RARE_SPECIALS;
    backward.given[REF_INDICES] = forward.kept[REF_INDICES] = indices;
    check_gets(&forward, layers[_i].variant);
    check_gets(&backward, layers[_i].variant);
    free(indices);
}
END_TEST

START_TEST(averages_and_their_gradients_match_the_reference) {
    test_case test = case_of(_i / 2, _i % 2 ? REF_AVG_POOL_BACKWARD : REF_AVG_POOL);
    check_gets(&test, layers[_i / 2].variant);
}
END_TEST

START_TEST(unpooling_and_its_gradient_match_the_reference) {
    static const char *const variants[] = {"gpu_rows", "gpu_rows", "gpu_scatter", "gpu_gather"};
    test_case test = case_of(_i / 2, _i % 2 ? REF_MAX_UNPOOL_BACKWARD : REF_MAX_UNPOOL);
    test.indices = INDICES_WILD;
    check_gets(&test, variants[_i]);
}
END_TEST

START_TEST(gradient_of_large_windows_takes_any_indices) {
    test_case test = case_of(4, REF_MAX_POOL_BACKWARD);
    test.indices = INDICES_IN_WINDOW;
    check_gets(&test, "gpu_separable");
}
END_TEST

/* Aligned vectors there would crash a CPU's runtime. */
START_TEST(wrapped_memory_may_start_at_any_element) {
    enum {
        SIDE = 64
    };
    static _Alignas(16) float cells[SIDE * SIDE + 1], means[SIDE * SIDE / 4];
    for (int i = 0; i < SIDE * SIDE; i++)
        cells[i + 1] = (float)i;
    clpool_window window = SQUARE(2, 2, 0);
    clpool_tensor y, x = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 4,
                                             (int64_t[]){1, 1, SIDE, SIDE});
    ck_assert_ok(clpool_describe_pooled(&window, &x, &y));
    ck_assert_ok(clpool_wrap(test_runtime(), &x, cells + 1));
    ck_assert_ok(clpool_allocate(test_runtime(), &y));
    ck_assert_ok(clpool_avg_pool(test_runtime(), &window, &x, &y, NULL));
    ck_assert_ok(clpool_download(test_runtime(), &y, means, NULL));
    for (int i = 0; i < SIDE * SIDE / 4; i++) {
        int corner = i / (SIDE / 2) * 2 * SIDE + i % (SIDE / 2) * 2;
        ck_assert_float_eq(means[i], (float)corner + (SIDE + 1) / 2.0F);
    }
    clpool_release(&x);
    clpool_release(&y);
}
END_TEST

int main(void) {
    int count = sizeof layers / sizeof *layers;
    TCase *tests = device_tests();
    tcase_add_loop_test(tests, max_pooling_and_the_gradient_from_its_indices_match_the_reference, 0,
                        count);
    tcase_add_loop_test(tests, averages_and_their_gradients_match_the_reference, 0, 2 * count);
    tcase_add_loop_test(tests, unpooling_and_its_gradient_match_the_reference, 0, 4);
    tcase_add_test(tests, gradient_of_large_windows_takes_any_indices);
    tcase_add_test(tests, wrapped_memory_may_start_at_any_element);
    return run_tests("gpu_shapes", tests);
}
