/* Work in place, scalars outside the plan's key, and epilogues, through the family of axpy.c. */
#include "axpy.h"
#include "reference/elements.h"
#include "support/suite.h"

#include <clpool/clpool.h>
#include <math.h>

enum {
    LENGTH = 37
};

static const clpool_epilogue none;
static clpool_runtime *runtime;
static clpool_tensor x, y, z;

static clpool_tensor vector(clpool_dtype dtype, double first, double step) {
    double data[LENGTH];
    clpool_tensor made =
        clpool_tensor_dense(NULL, dtype, CLPOOL_CHANNELS_FIRST, 1, (int64_t[]){LENGTH});
    for (int i = 0; i < LENGTH; i++)
        ref_store(dtype, data, i, ref_real(i == LENGTH - 1 ? NAN : first + step * i));
    ck_assert_ok(clpool_allocate(runtime, &made));
    ck_assert_ok(clpool_upload(runtime, &made, data, NULL));
    return made;
}

static void release_vectors(void) {
    clpool_release(&x);
    clpool_release(&y);
    clpool_release(&z);
}

/* a * x + y is a * (i - 18) + 1, and NaN at the end. */
static void make_vectors(clpool_dtype dtype) {
    release_vectors();
    x = vector(dtype, -18, 1);
    y = vector(dtype, 1, 0);
    z = vector(dtype, 99, 0);
}

static double element_of(const clpool_tensor *tensor, int i) {
    double data[LENGTH];
    ck_assert_ok(clpool_download(runtime, tensor, data, NULL));
    return ref_load(tensor->dtype, data, i).real;
}

static void check_sums(const clpool_tensor *sums, double a) {
    for (int i = 0; i < LENGTH - 1; i++)
        ck_assert_double_eq(element_of(sums, i), a * (i - 18) + 1);
}

START_TEST(new_scalars_plan_nothing) {
    ck_assert_ok(axpy(runtime, 1, &x, &y, &z, none, NULL));
    int poses = axpy_poses;
    for (int a = -2; a < 3; a++) {
        ck_assert_ok(axpy(runtime, a, &x, &y, &z, none, NULL));
        check_sums(&z, a);
    }
    ck_assert_int_eq(axpy_poses, poses);
}
END_TEST

START_TEST(a_scalar_keeps_all_its_bits_in_float64) {
    if (!clpool_runtime_device(runtime)->has_float64)
        return;
    make_vectors(CLPOOL_FLOAT64);
    ck_assert_ok(axpy(runtime, 1 + 0x1p-40, &x, &y, &z, none, NULL));
    check_sums(&z, 1 + 0x1p-40);
}
END_TEST

START_TEST(an_output_may_be_the_input_that_is_declared) {
    clpool_tuning found = {0};
    ck_assert_ok(
        axpy(runtime, 2, &x, &y, &y, none, &(clpool_launch){.tuning = _i ? &found : NULL}));
    check_sums(&y, 2); /* neither the proof nor tuning has added to it */
    ck_assert_int_eq(found.rejected, 0);
    ck_assert_refused(axpy(runtime, 2, &x, &y, &x, none, NULL), CLPOOL_OVERLAP, "z overlaps x");
    ck_assert_refused(axpy(runtime, 2, &y, &y, &y, none, NULL), CLPOOL_OVERLAP, "z overlaps x");
}
END_TEST

START_TEST(in_place_it_must_be_the_very_same_view) {
    *x.shape = *y.shape = LENGTH / 2;
    clpool_tensor moved = y;
    *(_i ? &moved.offset : moved.strides) += 1;
    ck_assert_refused(axpy(runtime, 2, &x, &y, &moved, none, NULL), CLPOOL_OVERLAP, "same view");
}
END_TEST

/* The sums are -4, 1 and 9. */
START_TEST(an_epilogue_applies_to_each_result_and_keeps_nan) {
    static const struct {
        clpool_epilogue epilogue;
        double results[3];
    } cases[] = {{{CLPOOL_RELU, .alpha = 0}, {0, 1, 9}},
                 {{CLPOOL_CLAMP, .alpha = 0, 6}, {0, 1, 6}},
                 {{CLPOOL_CLAMP, .alpha = -2, 0.5}, {-2, 0.5, 0.5}},
                 {{CLPOOL_LEAKY_RELU, .alpha = 0.25}, {-1, 1, 9}},
                 {{CLPOOL_SILU, .alpha = 0}, {-0.07194484, 0.73105858, 8.99888945}},
                 {{CLPOOL_NO_ACTIVATION, .alpha = 0}, {-4, 1, 9}}};
    for (int i = 0; i < (int)(sizeof cases / sizeof *cases); i++) {
        int poses = axpy_poses;
        ck_assert_ok(axpy(runtime, 1, &x, &y, &z, cases[i].epilogue, NULL));
        ck_assert_int_eq(axpy_poses == poses, i == 2); /* only the bounds are new */
        for (int j = 0; j < 3; j++)
            ck_assert_double_eq_tol(element_of(&z, (int[]){13, 18, 26}[j]), cases[i].results[j],
                                    2e-6);
        ck_assert_double_nan(element_of(&z, LENGTH - 1));
    }
}
END_TEST

/* -4096 * 18 is past float16's range, and a quarter of it is not. */
START_TEST(an_epilogue_comes_before_rounding) {
    make_vectors(CLPOOL_FLOAT16);
    ck_assert_ok(
        axpy(runtime, 4096, &x, &y, &z, (clpool_epilogue){CLPOOL_LEAKY_RELU, .alpha = 0.25}, NULL));
    ck_assert_double_eq(element_of(&z, 0), -1024 * 18);
}
END_TEST

START_TEST(a_bad_epilogue_is_refused) {
    clpool_epilogue relu = {.activation = CLPOOL_RELU}, unknown = {.activation = 17};
    ck_assert_refused(axpy(runtime, 1, &x, &y, &z, unknown, NULL), CLPOOL_INVALID_ARGUMENT, "17");
    ck_assert_refused(axpy(runtime, 1, &x, &y, &z, relu, &(clpool_launch){.accumulate = true}),
                      CLPOOL_INVALID_ARGUMENT, "accumulate");
    x.dtype = y.dtype = z.dtype = CLPOOL_INT32;
    ck_assert_refused(axpy(runtime, 1, &x, &y, &z, relu, NULL), CLPOOL_TYPE_MISMATCH, "z is int32");
}
END_TEST

/* With these numbers the wrong programs would give right results. */
START_TEST(the_proof_does_not_trust_the_callers_numbers) {
    clpool_launch forced = {.variant = _i ? "forgets_epilogue" : "forgets_a"};
    ck_assert_refused(
        axpy(runtime, 1, &x, &y, &z, (clpool_epilogue){CLPOOL_LEAKY_RELU, .alpha = 1}, &forced),
        CLPOOL_DRIVER_ERROR, "wrong results");
}
END_TEST

static void set_up(void) {
    clpool_options options = {.no_disk_cache = true, .no_tuning_file = true, .always_prove = true};
    ck_assert_ok(clpool_runtime_create(&options, &runtime));
    make_vectors(CLPOOL_FLOAT32);
}

static void tear_down(void) {
    release_vectors();
    clpool_runtime_destroy(runtime);
}

int main(void) {
    TCase *tests = tcase_create("calls");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, new_scalars_plan_nothing);
    tcase_add_test(tests, a_scalar_keeps_all_its_bits_in_float64);
    tcase_add_loop_test(tests, an_output_may_be_the_input_that_is_declared, 0, 2);
    tcase_add_loop_test(tests, in_place_it_must_be_the_very_same_view, 0, 2);
    tcase_add_test(tests, an_epilogue_applies_to_each_result_and_keeps_nan);
    tcase_add_test(tests, an_epilogue_comes_before_rounding);
    tcase_add_test(tests, a_bad_epilogue_is_refused);
    tcase_add_loop_test(tests, the_proof_does_not_trust_the_callers_numbers, 0, 2);
    return run_tests("engine", tests);
}
