/* Each test spoils one argument of a valid call. The call must give the right status, quote the
 * bad value, and change no buffer. */
#include "invoke_pooling.h"
#include "support/device.h"
#include "support/harness.h"
#include "support/random.h"
#include "support/stage.h"
#include "support/suite.h"

#include <clpool/variants.h>
#include <math.h>
#include <string.h>

#define FOR_EACH_ROLE(role, roles)                                                                 \
    for (ref_role role = 0; (role) < REF_ROLE_COUNT; (role)++)                                     \
        if (REF_BIT(role) & (roles))

static stage staged;
static stage valid;

/* 2x3x38x26 pools to 2x3x19x13. */
static test_case valid_case(int operation) {
    test_case test = {.operation = (ref_operation)operation,
                      .window = {.rank = 2, .size = {2, 2}},
                      .p = 2,
                      .index_dtype = CLPOOL_INT64,
                      .converted_dtype = CLPOOL_INT32,
                      .batch = 2,
                      .channels = 3,
                      .full = {38, 26}};
    suit_operation(&test);
    return test;
}

static void start_from(test_case test) {
    staged = valid = stage_case(&test);
}

static void release(void) {
    release_stage(&valid);
    valid = (stage){0};
}

static clpool_tensor *view(ref_role role) {
    return &staged.call.tensors[role].view;
}

static const ref_signature *signature(void) {
    return ref_signature_of(staged.call.operation);
}

/* The samples have other axes, and a test of their own. */
static unsigned all_tensors(void) {
    return (signature()->inputs | signature()->outputs) & ~REF_BIT(REF_SAMPLES);
}

static void assert_refused_at(int line, clpool_status expected, const char *quoted) {
    clpool_status status = run_stage(&staged);
    const char *name = signature()->name;
    const char *message = status == CLPOOL_OK ? "" : clpool_last_error();
    ck_assert_msg(status == expected && strstr(message, quoted) && strstr(message, name),
                  "line %d: %s should give %s and quote \"%s\", but gave %s: %s", line, name,
                  clpool_status_name(expected), quoted, clpool_status_name(status), message);
    staged = valid;
    FOR_EACH_ROLE(role, REF_BIT(REF_ROLE_COUNT) - 1) {
        ck_assert_msg(first_change(&staged, role) < 0, "line %d: %s changed", line,
                      ref_role_name(role));
    }
}

/* Makes the change, checks the refusal, and restores the valid call. */
#define REFUSES(change, status, quoted)                                                            \
    ((void)(change), assert_refused_at(__LINE__, CLPOOL_##status, quoted))

START_TEST(unspoiled_call_succeeds) {
    test_case test = valid_case(_i);
    check_case(&test);
}
END_TEST

START_TEST(null_arguments_are_refused) {
    start_from(valid_case(_i));
    ck_assert_int_eq(invoke_pooling(NULL, &staged.call, NULL), CLPOOL_INVALID_ARGUMENT);
    ck_assert_ptr_nonnull(strstr(clpool_last_error(), "runtime"));
    unsigned optional =
        signature()->outputs & (_i == REF_LP_POOL_DOUBLE_BACKWARD ? ~0U : REF_BIT(REF_INDICES));
    FOR_EACH_ROLE(role, all_tensors()) {
        REFUSES(view(role)->buffer = NULL, INVALID_ARGUMENT, ref_role_name(role));
        if (!(optional & REF_BIT(role)))
            REFUSES(*view(role) = (clpool_tensor){0}, INVALID_ARGUMENT, ref_role_name(role));
    }
}
END_TEST

START_TEST(malformed_tensors_are_refused) {
    start_from(valid_case(_i));
    FOR_EACH_ROLE(role, all_tensors()) {
        REFUSES(view(role)->rank = 77, TOO_LARGE, "77");
        REFUSES(view(role)->rank = -5, INVALID_ARGUMENT, "-5");
        REFUSES(view(role)->dtype = (clpool_dtype)99, INVALID_ARGUMENT, "99");
        REFUSES(view(role)->shape[2] = -19, INVALID_ARGUMENT, "-19");
        REFUSES(view(role)->reserved[3] = 1, INVALID_ARGUMENT, "reserved");
    }
}
END_TEST

START_TEST(shapes_that_do_not_fit_are_refused) {
    start_from(valid_case(_i));
    FOR_EACH_ROLE(role, all_tensors()) {
        REFUSES(view(role)->shape[0] = 1, SHAPE_MISMATCH, "1x3x");
        REFUSES(view(role)->shape[1] = 2, SHAPE_MISMATCH, "2x2x");
        REFUSES(view(role)->shape[2] = 11, SHAPE_MISMATCH, "11");
        REFUSES(view(role)->shape[3] = 7, SHAPE_MISMATCH, "7");
        REFUSES(view(role)->rank = 3, SHAPE_MISMATCH, "3");
        REFUSES(view(role)->rank = 2, SHAPE_MISMATCH, "2");
    }
}
END_TEST

START_TEST(types_that_do_not_fit_are_refused) {
    start_from(valid_case(_i));
    FOR_EACH_ROLE(role, all_tensors()) {
        REFUSES(view(role)->dtype = CLPOOL_BFLOAT16, TYPE_MISMATCH, "bfloat16");
        if (role >= REF_INDICES) {
            REFUSES(view(role)->dtype = CLPOOL_INT8, TYPE_MISMATCH, "int8");
            REFUSES(view(role)->dtype = CLPOOL_UINT16, TYPE_MISMATCH, "uint16");
        }
    }
    if (signature()->takes_integers)
        return;
    FOR_EACH_ROLE(role, all_tensors() & ~REF_BIT(REF_INDICES)) {
        view(role)->dtype = CLPOOL_INT32;
    }
    REFUSES(0, TYPE_MISMATCH, "int32");
}
END_TEST

START_TEST(tensors_outside_their_buffers_are_refused) {
    test_case test = valid_case(_i);
    FOR_EACH_ROLE(role, REF_BIT(REF_ROLE_COUNT) - 1) {
        test.arrangements[role].unguarded = true;
    }
    start_from(test);
    FOR_EACH_ROLE(role, all_tensors()) {
        char bytes[32];
        snprintf(bytes, sizeof bytes, "%zu", staged.buffers[role].bytes);
        REFUSES(view(role)->offset = 1, OUT_OF_BOUNDS, bytes);
        REFUSES(view(role)->strides[0]++, OUT_OF_BOUNDS, bytes);
        REFUSES(view(role)->offset = -1, OUT_OF_BOUNDS, "-1");
        REFUSES(view(role)->strides[3] = -1, OUT_OF_BOUNDS, ref_role_name(role));
    }
}
END_TEST

START_TEST(sizes_that_overflow_are_refused) {
    start_from(valid_case(_i));
    FOR_EACH_ROLE(role, all_tensors()) {
        REFUSES(view(role)->offset = INT64_MAX, TOO_LARGE, ref_role_name(role));
        REFUSES(view(role)->strides[2] = INT64_MAX / 4, TOO_LARGE, ref_role_name(role));
        REFUSES(view(role)->strides[2] = INT64_MIN, TOO_LARGE, ref_role_name(role));
        /* The elements can be counted, but not their bytes. */
        REFUSES(view(role)->strides[0] = (int64_t)1 << 62, TOO_LARGE, ref_role_name(role));
        REFUSES(view(role)->shape[0] = INT64_MAX, TOO_LARGE, "9223372036854775807");
    }
}
END_TEST

START_TEST(outputs_that_overlap_are_refused) {
    start_from(valid_case(_i));
    FOR_EACH_ROLE(output, signature()->outputs) {
        const char *name = ref_role_name(output);
        REFUSES(view(output)->strides[1] = 0, OVERLAP, name);
        REFUSES(view(output)->strides[2]--, OVERLAP, name);
        FOR_EACH_ROLE(other, all_tensors() & ~REF_BIT(output)) {
            bool holds_both = staged.buffers[output].bytes >= staged.buffers[other].bytes;
            view(output)->buffer = view(other)->buffer = view(holds_both ? output : other)->buffer;
            REFUSES(0, OVERLAP, ref_role_name(other));
        }
    }
}
END_TEST

/* x and y take turns in one buffer: by channel ranges, by rows, or element by element. */
START_TEST(interleaved_views_of_one_buffer_are_accepted) {
    test_case test = valid_case(REF_MAX_POOL);
    test.window = (clpool_window){.rank = 2, .size = {3, 3}, .stride = {1, 1}};
    test.window.padding = CLPOOL_PAD_SAME;
    test.variant = "general";
    test.omitted = REF_BIT(REF_INDICES);
    const int axes[] = {BATCH_AXIS, FIRST_SPATIAL_AXIS, FIRST_SPATIAL_AXIS + 1};
    const int turns[] = {3 * 38 * 26, 26, 1};
    test.arrangements[REF_X].gaps[axes[_i]] = turns[_i];
    /* Room for y's last turn. */
    test.batch++;
    start_from(test);
    view(REF_X)->shape[0]--;
    staged.call.tensors[REF_Y] = staged.call.tensors[REF_X];
    view(REF_Y)->offset += turns[_i];
    ck_assert_ok(run_stage(&staged));
    char message[REF_MESSAGE_SIZE];
    ck_assert_msg(ref_verify(&staged.call, 1, message), "%s", message);
    view(REF_Y)->offset += turns[_i];
    REFUSES(0, OVERLAP, "y");
}
END_TEST

START_TEST(bad_windows_are_refused) {
    start_from(valid_case(_i));
    clpool_window *window = &staged.call.window;
    REFUSES(window->rank = 4, INVALID_ARGUMENT, "4");
    REFUSES(window->size[1] = -3, INVALID_ARGUMENT, "-3");
    REFUSES(window->size[0] = CLPOOL_MAX_EXTENT + 1, TOO_LARGE, "1099511627777");
    REFUSES(window->index_format = (clpool_index_format)55, INVALID_ARGUMENT, "55");
    REFUSES(window->reserved[15] = 1, INVALID_ARGUMENT, "reserved");
    REFUSES(window->size[0] = 39, SHAPE_MISMATCH, "38");
}
END_TEST

START_TEST(bad_launch_settings_are_refused) {
    start_from(valid_case(_i));
    REFUSES(staged.launch.reserved[4] = 1, INVALID_ARGUMENT, "reserved");
    REFUSES(staged.launch.reserved_flags[5] = true, INVALID_ARGUMENT, "reserved");
    REFUSES(staged.launch.wait_count = 3, INVALID_ARGUMENT, "3");
    if (!signature()->accumulates)
        REFUSES(staged.launch.accumulate = true, INVALID_ARGUMENT, "accumulate");
}
END_TEST

START_TEST(unknown_variant_is_refused) {
    start_from(valid_case(_i));
    REFUSES(staged.launch.variant = "no_such_variant", INVALID_ARGUMENT, "no_such_variant");
}
END_TEST

START_TEST(compile_only_writes_nothing_and_needs_no_buffers) {
    start_from(valid_case(_i));
    staged.launch.compile_only = true;
    ck_assert_ok(run_stage(&staged));
    FOR_EACH_ROLE(role, all_tensors()) {
        ck_assert_int_eq(first_change(&staged, role), -1);
        view(role)->buffer = NULL;
    }
    ck_assert_ok(run_stage(&staged));
}
END_TEST

START_TEST(powers_that_are_not_finite_and_positive_are_refused) {
    start_from(valid_case(_i));
    REFUSES(staged.call.p = 0, INVALID_ARGUMENT, "0");
    REFUSES(staged.call.p = -2.5, INVALID_ARGUMENT, "-2.5");
    REFUSES(staged.call.p = INFINITY, INVALID_ARGUMENT, "inf");
    REFUSES(staged.call.p = NAN, INVALID_ARGUMENT, "nan");
}
END_TEST

START_TEST(gradients_by_index_refuse_to_share_ties) {
    start_from(valid_case(_i));
    REFUSES(staged.call.window.tie_rule = CLPOOL_TIE_ALL, INVALID_ARGUMENT, "from_values");
}
END_TEST

START_TEST(window_local_indices_need_a_type_with_room_for_none) {
    test_case test = valid_case(REF_MAX_POOL);
    test.window = (clpool_window){.rank = 1, .size = {_i ? UINT16_MAX : UINT8_MAX}};
    test.window.index_format = CLPOOL_INDEX_WINDOW;
    test.index_dtype = _i ? CLPOOL_UINT16 : CLPOOL_UINT8;
    test.variant = "general";
    test.full[0] = test.window.size[0] + 1;
    check_case(&test);
    start_from(test);
    REFUSES(staged.call.window.size[0]++, TYPE_MISMATCH, _i ? "uint16" : "uint8");
}
END_TEST

START_TEST(int32_indices_are_refused_where_they_would_overflow) {
    test_case test = valid_case(REF_MAX_POOL);
    test.window = (clpool_window){.rank = 2, .placement = CLPOOL_GLOBAL};
    test.window.index_format = (clpool_index_format)_i;
    test.index_dtype = CLPOOL_INT32;
    test.arrangements[REF_X].broadcast = 1U << FIRST_SPATIAL_AXIS;
    start_from(test);
    REFUSES(view(REF_X)->shape[2] = (int64_t)1 << 27, TYPE_MISMATCH, "int32");
}
END_TEST

START_TEST(unknown_format_to_convert_to_is_refused) {
    start_from(valid_case(REF_CONVERT_INDICES));
    REFUSES(staged.call.converted_format = (clpool_index_format)55, INVALID_ARGUMENT, "55");
}
END_TEST

START_TEST(bad_epilogues_are_refused) {
    start_from(valid_case(_i));
    clpool_epilogue *epilogue = &staged.call.epilogue;
    if (!signature()->takes_activation) {
        REFUSES(epilogue->activation = CLPOOL_RELU, INVALID_ARGUMENT, "no activation");
        return;
    }
    REFUSES(epilogue->activation = (clpool_activation)55, INVALID_ARGUMENT, "55");
    REFUSES((*epilogue = (clpool_epilogue){CLPOOL_CLAMP, .alpha = 3, .beta = 2}), INVALID_ARGUMENT,
            "from 3 to 2");
    REFUSES((*epilogue = (clpool_epilogue){CLPOOL_ELU, .alpha = NAN}), INVALID_ARGUMENT, "nan");
    REFUSES((*epilogue = (clpool_epilogue){CLPOOL_RELU, .reserved[7] = 1}), INVALID_ARGUMENT,
            "reserved");
    REFUSES((*epilogue = (clpool_epilogue){CLPOOL_RELU, .residual = view(REF_X)}), INVALID_ARGUMENT,
            "no residual");
    REFUSES((epilogue->activation = CLPOOL_RELU, staged.launch.accumulate = true), INVALID_ARGUMENT,
            "accumulate");
    epilogue->activation = CLPOOL_RELU;
    REFUSES(view(REF_X)->dtype = view(REF_Y)->dtype = CLPOOL_INT32, TYPE_MISMATCH, "int32");
}
END_TEST

START_TEST(bad_samples_and_fractional_windows_are_refused) {
    start_from(valid_case(REF_FRACTIONAL_MAX_POOL));
    REFUSES(*view(REF_SAMPLES) = (clpool_tensor){0}, INVALID_ARGUMENT, "samples");
    REFUSES(view(REF_SAMPLES)->shape[2] = 1, SHAPE_MISMATCH, "must be 2x3x2");
    REFUSES(view(REF_SAMPLES)->dtype = CLPOOL_FLOAT16, TYPE_MISMATCH, "float16");
    REFUSES(view(REF_SAMPLES)->offset = 1 << 20, OUT_OF_BOUNDS, "samples");
    REFUSES(staged.call.window.adaptive_output[1] = 26, SHAPE_MISMATCH, "too few for 26");
    REFUSES(staged.call.window.index_format = CLPOOL_INDEX_WINDOW, INVALID_ARGUMENT, "fractional");
    REFUSES(staged.call.window = valid_case(REF_MAX_POOL).window, INVALID_ARGUMENT,
            "CLPOOL_FRACTIONAL");
    clpool_window fractional = staged.call.window;
    release();
    start_from(valid_case(REF_AVG_POOL));
    REFUSES(staged.call.window = fractional, INVALID_ARGUMENT, "fractional");
}
END_TEST

/* Any window inside the plane will do, and the guards around x would win. */
START_TEST(wild_samples_stay_inside_the_plane) {
    static const double samples[] = {NAN, -1,    1,   1e30, -INFINITY, INFINITY,
                                     2.5, -0.25, NAN, 0.5,  7,         -1e9};
    test_case test = valid_case(REF_FRACTIONAL_MAX_POOL);
    test.given[REF_SAMPLES] = samples;
    test.variant = clpool_variant_name("fractional_max_pool", (size_t)_i / 2);
    arrange_all(&test, _i % 2 ? ORDER_NHWC : ORDER_NCHW);
    start_from(test);
    ck_assert_ok(run_stage(&staged));
    const ref_tensor *t = staged.call.tensors;
    int64_t outputs = ref_geometry_of(&staged.call).outputs,
            cells = ref_geometry_of(&staged.call).cells;
    for (int64_t i = 0; i < ref_element_count(view(REF_Y)); i++) {
        int64_t cell = ref_get(&t[REF_INDICES], i).integer;
        ck_assert(cell >= 0 && cell < cells &&
                  ref_get(&t[REF_Y], i).real ==
                      ref_get(&t[REF_X], i / outputs * cells + cell).real);
    }
}
END_TEST

START_TEST(bad_quantization_is_refused) {
    start_from(valid_case(REF_QUANTIZED_AVG_POOL));
    clpool_quantization *q = &staged.call.quantization;
    REFUSES(q->scale = 0, INVALID_ARGUMENT, "scales are 0");
    REFUSES(q->scale = INFINITY, INVALID_ARGUMENT, "inf");
    REFUSES(q->output_scale = -2, INVALID_ARGUMENT, "-2");
    REFUSES(q->output_scale = 1e-60, INVALID_ARGUMENT, "ratio");
    REFUSES(q->zero_point = 256, INVALID_ARGUMENT, "256");
    REFUSES(q->output_zero_point = -1, INVALID_ARGUMENT, "output_zero_point is -1");
    REFUSES(q->reserved[7] = 1, INVALID_ARGUMENT, "reserved");
    REFUSES(view(REF_Y)->dtype = CLPOOL_INT8, TYPE_MISMATCH, "y is int8");
}
END_TEST

int main(void) {
    const TTest *for_every_operation[] = {
        unspoiled_call_succeeds,           null_arguments_are_refused,
        malformed_tensors_are_refused,     shapes_that_do_not_fit_are_refused,
        types_that_do_not_fit_are_refused, tensors_outside_their_buffers_are_refused,
        sizes_that_overflow_are_refused,   outputs_that_overlap_are_refused,
        bad_windows_are_refused,           bad_launch_settings_are_refused,
        unknown_variant_is_refused,        compile_only_writes_nothing_and_needs_no_buffers,
        bad_epilogues_are_refused,
    };
    TCase *tests = device_tests();
    tcase_add_checked_fixture(tests, NULL, release);
    for (int i = 0; i < COUNT(for_every_operation); i++)
        tcase_add_loop_test(tests, for_every_operation[i], 0, REF_OPERATION_COUNT);
    tcase_add_loop_test(tests, interleaved_views_of_one_buffer_are_accepted, 0, 3);
    tcase_add_loop_test(tests, powers_that_are_not_finite_and_positive_are_refused, REF_LP_POOL,
                        REF_LP_POOL_DOUBLE_BACKWARD + 1);
    tcase_add_loop_test(tests, gradients_by_index_refuse_to_share_ties, REF_MAX_POOL_BACKWARD,
                        REF_MAX_POOL_DOUBLE_BACKWARD + 1);
    tcase_add_loop_test(tests, window_local_indices_need_a_type_with_room_for_none, 0, 2);
    tcase_add_loop_test(tests, int32_indices_are_refused_where_they_would_overflow, 0,
                        CLPOOL_INDEX_TENSOR_CHANNELS_LAST + 1);
    tcase_add_test(tests, unknown_format_to_convert_to_is_refused);
    tcase_add_test(tests, bad_samples_and_fractional_windows_are_refused);
    tcase_add_loop_test(tests, wild_samples_stay_inside_the_plane, 0, 6);
    tcase_add_test(tests, bad_quantization_is_refused);
    return run_tests("refusals", tests);
}
