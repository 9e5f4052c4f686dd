/* What must hold between operations, whatever the reference says: each gradient is the adjoint of
 * what it differentiates, Lp's agree with finite differences, and index formats convert losslessly.
 * Cases that share a seed share the inputs that have the same role. */
#include "support/device.h"
#include "support/draw.h"
#include "support/harness.h"
#include "support/suite.h"

#include <math.h>

enum {
    CASES = 40,
    ELEMENT_LIMIT = 1 << 16,
    FORMATS = CLPOOL_INDEX_TENSOR_CHANNELS_LAST + 1
};

typedef double tensor_values[ELEMENT_LIMIT];

/* An operation as a map from one of its inputs to one of its outputs. */
typedef struct {
    ref_operation operation;
    ref_role from, to;
} map;

/* Lp is not linear, but it is homogeneous, so its Jacobian at x also maps x to y. */
static const map adjoints[][2] = {
    {{REF_MAX_POOL, REF_X, REF_Y}, {REF_MAX_POOL_BACKWARD, REF_GY, REF_GX}},
    {{REF_MAX_POOL, REF_X, REF_Y}, {REF_MAX_POOL_BACKWARD_FROM_VALUES, REF_GY, REF_GX}},
    {{REF_MAX_POOL_BACKWARD, REF_GY, REF_GX}, {REF_MAX_POOL_DOUBLE_BACKWARD, REF_GGX, REF_GGY}},
    {{REF_MAX_POOL_BACKWARD_FROM_VALUES, REF_GY, REF_GX},
     {REF_MAX_POOL_DOUBLE_BACKWARD_FROM_VALUES, REF_GGX, REF_GGY}},
    {{REF_AVG_POOL, REF_X, REF_Y}, {REF_AVG_POOL_BACKWARD, REF_GY, REF_GX}},
    {{REF_AVG_POOL_BACKWARD, REF_GY, REF_GX}, {REF_AVG_POOL_DOUBLE_BACKWARD, REF_GGX, REF_GGY}},
    {{REF_SUM_POOL, REF_X, REF_Y}, {REF_SUM_POOL_BACKWARD, REF_GY, REF_GX}},
    {{REF_SUM_POOL_BACKWARD, REF_GY, REF_GX}, {REF_SUM_POOL_DOUBLE_BACKWARD, REF_GGX, REF_GGY}},
    {{REF_LP_POOL, REF_X, REF_Y}, {REF_LP_POOL_BACKWARD, REF_GY, REF_GX}},
    {{REF_LP_POOL_BACKWARD, REF_GY, REF_GX}, {REF_LP_POOL_DOUBLE_BACKWARD, REF_GGX, REF_GGY}},
    {{REF_MAX_UNPOOL, REF_Y, REF_X}, {REF_MAX_UNPOOL_BACKWARD, REF_GX, REF_GY}},
    {{REF_MAX_UNPOOL_BACKWARD, REF_GX, REF_GY}, {REF_MAX_UNPOOL_DOUBLE_BACKWARD, REF_GGY, REF_GGX}},
};

static int64_t count_of(const test_case *test, ref_role role) {
    clpool_tensor view = case_shape(test, role);
    ck_assert_int_le(ref_element_count(&view), ELEMENT_LIMIT);
    return ref_element_count(&view);
}

/* Finite values without ties, in the domain of every power. */
static test_case differentiable_case(ref_operation operation, uint64_t seed) {
    test_case test = draw_case(REF_MAX_POOL, seed);
    bool is_lp = ref_signature_of(operation)->family == REF_FAMILY_LP;
    test.operation = operation;
    test.variant = "general";
    test.dtype = CLPOOL_FLOAT64;
    test.p = 0.5 + (double)(seed % 4) * 0.9;
    test.omitted = 0;
    test.indices = INDICES_IN_WINDOW;
    test.values = is_lp && test.window.lp_rule != CLPOOL_LP_NORM ? VALUES_POSITIVE : VALUES_SMOOTH;
    if (operation != REF_MAX_POOL_BACKWARD_FROM_VALUES)
        test.window.tie_rule = CLPOOL_TIE_FIRST;
    else if (test.window.tie_rule == CLPOOL_TIE_ALL)
        test.values = VALUES_SMALL_INTEGERS;
    arrange_all(&test, seed % 2 ? ORDER_NHWC : ORDER_NCHW);
    count_of(&test, REF_X);
    count_of(&test, REF_Y);
    return test;
}

/* With duplicate indices, unpooling's gradient is a convention and no derivative. */
static void separate_windows(test_case *test) {
    ref_geometry geometry = case_geometry(test);
    test->window.empty_rule = CLPOOL_EMPTY_ALLOW;
    for (int a = 0; a < test->window.rank; a++) {
        test->window.adaptive_output[a] = 0;
        if (test->window.placement == CLPOOL_SLIDING)
            test->window.stride[a] = geometry.axes[a].size * geometry.axes[a].dilation;
    }
}

typedef struct {
    double sum, magnitude;
} product;

/* The -inf of an empty window is a constant, and no part of the map. */
static product dot(const double *a, const double *b, int64_t count) {
    product result = {0, 0};
    for (int64_t i = 0; i < count; i++) {
        double term = a[i] == -INFINITY ? 0 : a[i] * b[i];
        result.sum += term;
        result.magnitude += fabs(term);
    }
    return result;
}

static void assert_close(const test_case *test, product a, product b, double tolerance) {
    if (fabs(a.sum - b.sum) <= tolerance * (1 + a.magnitude + b.magnitude))
        return;
    print_case(stderr, test);
    ck_abort_msg("%.17g and %.17g should be equal", a.sum, b.sum);
}

static void apply(test_case test, map call, double *input, double *output) {
    test.operation = call.operation;
    test.kept[call.from] = input;
    test.kept[call.to] = output;
    check_case(&test);
}

START_TEST(gradient_is_the_adjoint) {
    if (lacks_float64())
        return;
    static tensor_values x, ax, g, adjoint_g, indices;
    map forward = adjoints[_i][0];
    map backward = adjoints[_i][1];
    double magnitude = 0;
    for (uint64_t seed = 0; seed < CASES; seed++) {
        test_case test = differentiable_case(forward.operation, seed);
        if (forward.operation == REF_MAX_UNPOOL)
            separate_windows(&test);
        test.kept[REF_INDICES] = indices;
        apply(test, forward, x, ax);
        test.given[REF_INDICES] = indices;
        apply(test, backward, g, adjoint_g);
        product pushed = dot(ax, g, count_of(&test, forward.to));
        assert_close(&test, pushed, dot(x, adjoint_g, count_of(&test, forward.from)), 1e-12);
        magnitude += pushed.magnitude;
    }
    ck_assert_double_gt(magnitude, CASES);
}
END_TEST

/* The derivative of <output, weights> along `direction`, by a central difference in x. */
static product difference(test_case test, map call, const double *x, const double *direction,
                          const double *weights) {
    static tensor_values moved, above, below;
    const double step = 1e-6;
    test.given[REF_X] = moved;
    for (int side = 0; side < 2; side++) {
        for (int64_t i = 0, count = count_of(&test, REF_X); i < count; i++)
            moved[i] = x[i] + (side ? -step : step) * direction[i];
        apply(test, call, NULL, side ? below : above);
    }
    int64_t count = count_of(&test, call.to);
    for (int64_t i = 0; i < count; i++)
        above[i] = (above[i] - below[i]) / (2 * step);
    return dot(above, weights, count);
}

START_TEST(lp_gradients_match_finite_differences) {
    if (lacks_float64())
        return;
    static const map orders[][2] = {
        {{REF_LP_POOL, REF_X, REF_Y}, {REF_LP_POOL_BACKWARD, REF_GY, REF_GX}},
        {{REF_LP_POOL_BACKWARD, REF_X, REF_GX}, {REF_LP_POOL_DOUBLE_BACKWARD, REF_GGX, REF_GX}},
    };
    static tensor_values x, weights, gradient, direction;
    for (uint64_t seed = 0; seed < CASES; seed++) {
        test_case test = differentiable_case(REF_LP_POOL, seed);
        test_case keeping_x = test;
        keeping_x.kept[REF_X] = x;
        apply(keeping_x, orders[_i][1], weights, gradient);
        random_source source = random_from(seed, 0);
        int64_t count = count_of(&test, REF_X);
        for (int64_t i = 0; i < count; i++)
            direction[i] = random_real(&source, -1, 1);
        assert_close(&test, dot(gradient, direction, count),
                     difference(test, orders[_i][0], x, direction, weights), 1e-7);
    }
}
END_TEST

static void convert(test_case test, int from, const double *indices, int to, double *converted) {
    test.operation = REF_CONVERT_INDICES;
    test.window.index_format = (clpool_index_format)from;
    test.converted_format = (clpool_index_format)to;
    test.given[REF_INDICES] = indices;
    test.kept[REF_CONVERTED] = converted;
    check_case(&test);
}

START_TEST(indices_convert_to_what_pooling_gives_in_each_other_format) {
    static tensor_values pooled[FORMATS], converted;
    test_case test = differentiable_case(REF_MAX_POOL, (uint64_t)_i);
    test.dtype = CLPOOL_FLOAT32;
    test.index_dtype = test.converted_dtype = _i % 2 ? CLPOOL_INT32 : CLPOOL_INT64;
    for (int format = 0; format < FORMATS; format++) {
        test.window.index_format = (clpool_index_format)format;
        apply(test, (map){REF_MAX_POOL, REF_X, REF_INDICES}, NULL, pooled[format]);
    }
    for (int from = 0; from < FORMATS; from++) {
        for (int to = 0; to < FORMATS; to++) {
            convert(test, from, pooled[from], to, converted);
            ck_assert_mem_eq(converted, pooled[to],
                             (size_t)count_of(&test, REF_Y) * sizeof(double));
        }
    }
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_loop_test(tests, gradient_is_the_adjoint, 0, COUNT(adjoints));
    tcase_add_loop_test(tests, lp_gradients_match_finite_differences, 0, 2);
    tcase_add_loop_test(tests, indices_convert_to_what_pooling_gives_in_each_other_format, 0, 16);
    return run_tests("identities", tests);
}
