/* Layers that reach what small random cases do not in the GPU pooling kernels: several bands, tiles
 * or launches, and the other layout and widths of vector. */
#include "support/device.h"
#include "support/harness.h"
#include "support/suite.h"

#include <clpool/clpool.h>
#include <stdlib.h>

typedef struct layer {
    const char *variant;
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
    {"gpu_rows",      SQUARE(3, 2, 1),   1,  2,  19,  24, ORDER_NCHW, CLPOOL_FLOAT16, 0},
    {"gpu_channels",  SQUARE(3, 1, 1),   1,  3,   7,   9, ORDER_NHWC, CLPOOL_FLOAT32, 0},
    {"gpu_separable", SQUARE(7, 1, 3),   1,  1,  52,  72, ORDER_NCHW, CLPOOL_FLOAT16, 0},
    {"gpu_separable", SQUARE(17, 2, 8),  1,  3,  20,  21, ORDER_NHWC, CLPOOL_FLOAT64, 0},
    {"gpu_spans",     BINS(1),           2,  9,   7,   7, ORDER_NCHW, CLPOOL_FLOAT16, 0},
    {"gpu_spans",     BINS(1),           1,  1, 131, 127, ORDER_NCHW, CLPOOL_FLOAT32, 3},
    {"gpu_spans",     BINS(1),           1,  5,  24,  23, ORDER_NHWC, CLPOOL_FLOAT16, 0},
};
// clang-format on

static test_case case_of(int number, ref_operation operation) {
    const layer *l = &layers[number];
    test_case test = {.operation = operation,
                      .variant = l->variant,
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

/* Indices that max pooling gave take a quicker path than the other suites' random ones. */
START_TEST(max_pooling_and_the_gradient_from_its_indices_match_the_reference) {
    test_case forward = case_of(_i, REF_MAX_POOL), backward = case_of(_i, REF_MAX_POOL_BACKWARD);
    clpool_tensor pooled = case_shape(&forward, REF_INDICES);
    double *indices = calloc((size_t)clpool_tensor_elements(&pooled), sizeof *indices);
    forward.values = _i % 3 ? VALUES_SMOOTH : VALUES_RARE_SPECIALS;
    backward.given[REF_INDICES] = forward.kept[REF_INDICES] = indices;
    check_case(&forward);
    check_case(&backward);
    free(indices);
}
END_TEST

START_TEST(averages_and_their_gradients_match_the_reference) {
    test_case test = case_of(_i / 2, _i % 2 ? REF_AVG_POOL_BACKWARD : REF_AVG_POOL);
    check_case(&test);
}
END_TEST

int main(void) {
    int count = sizeof layers / sizeof *layers;
    TCase *tests = device_tests();
    tcase_add_loop_test(tests, max_pooling_and_the_gradient_from_its_indices_match_the_reference, 0,
                        count);
    tcase_add_loop_test(tests, averages_and_their_gradients_match_the_reference, 0, 2 * count);
    return run_tests("gpu_shapes", tests);
}
