/* Right layers pass, and are not merely skipped: on a few seeds, or with "slow" on 100. */
#include "cases.h"
#include "check/layers.h"
#include "support/device.h"

static bool slow;

/* The dtype of a loop test that runs twice. */
#define DTYPE (_i % 2 ? CLPOOL_FLOAT64 : CLPOOL_FLOAT32)

static void assert_passes(const char *name, const clpool_layer *layer, uint64_t seed,
                          double resolution) {
    clpool_check_report report = check_with(layer, (clpool_check_options){.seed = seed});
    const clpool_check_result *first = &report.results[CLPOOL_CHECK_GRADIENT];
    const clpool_check_result *second = &report.results[CLPOOL_CHECK_SECOND_ORDER];
    ck_assert_msg(report.passed && (!layer->backward || first->resolution > 0) &&
                      (!layer->double_backward || second->resolution > 0) &&
                      first->resolution <= resolution && second->resolution <= resolution,
                  "%s, seed %d:\n%s", name, (int)seed, report_text(&report));
}

/* Passing means little unless a 1% error in float32, or one in a million in float64, would not. */
static void assert_passes_on_seeds(const char *name, const clpool_layer *layer) {
    bool wide = layer->inputs->description.dtype == CLPOOL_FLOAT64;
    for (uint64_t seed = 0; seed < (slow ? 100 : 3); seed++)
        assert_passes(name, layer, seed, wide ? 1e-6 : 1e-2);
}

START_TEST(elementwise_layers_pass_whatever_their_kinks_and_curvature) {
    host_layer made;
    curve_name which = _i / 2;
    make_elementwise(&made, which == CANCELLING ? CLPOOL_FLOAT32 : DTYPE, which, 200 + _i);
    assert_passes_on_seeds(made.curve->name, &made.layer);
}
END_TEST

/* With so few elements there is little to measure noise on. Such a check may be inconclusive. */
START_TEST(tiny_tensors_raise_no_false_alarm_element_by_element) {
    static const curve_name hardest[] = {CANCELLING, SATURATED, NARROW_CLAMP};
    host_layer made;
    make_elementwise(&made, CLPOOL_FLOAT32, hardest[_i], 1);
    for (uint64_t seed = 0; seed < (slow ? 40 : 7); seed++) {
        clpool_check_report report =
            check_with(&made.layer, (clpool_check_options){.seed = seed, .exhaustive = true});
        for (clpool_check check = 0; clpool_check_name(check); check++)
            ck_assert_msg(report.results[check].verdict != CLPOOL_VERDICT_FAILED, "seed %d:\n%s",
                          (int)seed, report_text(&report));
    }
}
END_TEST

START_TEST(a_layer_with_parameters_passes_though_its_order_of_summing_varies) {
    host_layer made;
    make_dense(&made, DTYPE, 200);
    assert_passes_on_seeds("dense", &made.layer);
}
END_TEST

START_TEST(a_layer_that_mixes_samples_passes_with_a_gradient_of_zero_for_its_bias) {
    host_layer made;
    make_centring(&made, DTYPE, 100);
    assert_passes_on_seeds("centring", &made.layer);
}
END_TEST

START_TEST(a_scalar_passes_though_every_step_crosses_a_kink) {
    host_layer made;
    make_loss(&made, CLPOOL_FLOAT32, 300);
    for (uint64_t seed = 0; seed < (slow ? 100 : 3); seed++)
        assert_passes("loss", &made.layer, seed, 0.05);
}
END_TEST

START_TEST(the_split_passes) {
    host_layer made;
    make_split(&made, DTYPE, 4, 8);
    assert_passes_on_seeds("split", &made.layer);
}
END_TEST

START_TEST(sixteen_bit_layers_pass) {
    host_layer made;
    make_elementwise(&made, _i ? CLPOOL_BFLOAT16 : CLPOOL_FLOAT16, TANH, 500);
    made.layer.double_backward = _i ? NULL : made.layer.double_backward;
    for (uint64_t seed = 0; seed < (slow ? 20 : 1); seed++)
        assert_passes("tanh", &made.layer, seed, 0.25);
}
END_TEST

static layer_case case_named(const char *name) {
    const layer_case *row;
    for (size_t i = 0; (row = case_at(FOR_CHECK, i)); i++)
        if (strcmp(row->name, name) == 0)
            return *row;
    ck_abort_msg("there is no layer %s", name);
}

static void make_layer(layer_case row, clpool_dtype dtype, const char *variant, case_layer *made) {
    row.dtype = dtype;
    ck_assert_msg(describe_layer(&row, made), "%s", made->error);
    made->variant = variant;
}

/* Max pooling has kinks and an integer output, and unpooling an integer input. */
START_TEST(max_pooling_and_unpooling_pass) {
    static const char *const names[] = {"max_pool", "max_unpool"};
    case_layer made;
    make_layer(case_named(names[_i / 2]), DTYPE, "general", &made);
    assert_passes_on_seeds(made.row.name, &made.checked);
}
END_TEST

/* At this size thousands of windows change their winner at any step that float32 can resolve. */
START_TEST(max_pooling_passes_at_full_size) {
    layer_case row = case_named("max_pool");
    memcpy(row.shape + 1, (int64_t[]){8, 256, 256}, 3 * sizeof *row.shape);
    case_layer made;
    make_layer(row, DTYPE, NULL, &made);
    assert_passes(row.name, &made.checked, 0, _i ? 1e-6 : 1e-2);
}
END_TEST

static void note_operation(const clpool_profile *profile, void *seen) {
    for (size_t i = 0; clpool_operation_name(i); i++)
        ((bool *)seen)[i] |= strcmp(clpool_operation_name(i), profile->operation) == 0;
}

START_TEST(the_built_in_layers_pass_and_cover_every_operation_that_has_a_result) {
    bool seen[256] = {0};
    clpool_options options = {
        .no_disk_cache = true, .on_profile = note_operation, .profile_user_data = seen};
    clpool_runtime *runtime;
    ck_assert_ok(clpool_runtime_create(&options, &runtime));
    for (size_t i = 0; case_at(FOR_CHECK, i); i++) {
        case_layer made;
        clpool_check_report report;
        layer_case row = *case_at(FOR_CHECK, i);
        row.layout = i % 3;
        make_layer(row, CLPOOL_FLOAT32, "general", &made);
        ck_assert_ok(clpool_check_layer(runtime, &made.checked, NULL, &report));
        ck_assert_msg(report.passed, "%s:\n%s", made.row.name, report_text(&report));
    }
    clpool_runtime_destroy(runtime);
    for (size_t i = 0; clpool_operation_name(i); i++)
        ck_assert_msg(seen[i] || strcmp(clpool_operation_name(i), "check_indices") == 0,
                      "no layer runs %s", clpool_operation_name(i));
}
END_TEST

int main(int argc, char **argv) {
    slow = argc > 1 && strcmp(argv[1], "slow") == 0;
    TCase *tests = device_tests();
    tcase_add_loop_test(tests, elementwise_layers_pass_whatever_their_kinks_and_curvature, 0,
                        2 * CURVE_COUNT);
    tcase_add_loop_test(tests, tiny_tensors_raise_no_false_alarm_element_by_element, 0, 3);
    tcase_add_loop_test(tests, a_layer_with_parameters_passes_though_its_order_of_summing_varies, 0,
                        2);
    tcase_add_loop_test(
        tests, a_layer_that_mixes_samples_passes_with_a_gradient_of_zero_for_its_bias, 0, 2);
    tcase_add_test(tests, a_scalar_passes_though_every_step_crosses_a_kink);
    tcase_add_loop_test(tests, the_split_passes, 0, 2);
    tcase_add_loop_test(tests, sixteen_bit_layers_pass, 0, 2);
    tcase_add_loop_test(tests, max_pooling_and_unpooling_pass, 0, slow ? 4 : 1);
    if (slow) {
        tcase_add_loop_test(tests, max_pooling_passes_at_full_size, 0, 2);
        tcase_add_test(tests, the_built_in_layers_pass_and_cover_every_operation_that_has_a_result);
    }
    return run_tests("right layers", tests);
}
