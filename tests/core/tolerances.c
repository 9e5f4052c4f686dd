/* The reference's own rounding and comparisons, on which every other suite's verdict rests. */
#include "reference/result.h"
#include "support/suite.h"

#include <float.h>
#include <math.h>

static bool accepts(const ref_result *result, double actual) {
    return ref_accepts(result, CLPOOL_FLOAT32, ref_real(actual));
}

START_TEST(sixteen_bit_formats_have_their_known_values) {
    ck_assert_double_eq(ref_from_float16(0x3c00), 1);
    ck_assert_double_eq(ref_from_float16(0xfbff), -65504);
    ck_assert_double_eq(ref_from_float16(0x0001), 0x1p-24);
    ck_assert_uint_eq(ref_to_float16(65519), 0x7bff);
    ck_assert_uint_eq(ref_to_float16(65520), 0x7c00);
    ck_assert_uint_eq(ref_to_float16(-0.0), 0x8000);
    ck_assert_double_nan(ref_from_float16(ref_to_float16(NAN)));
    ck_assert_double_eq(ref_from_bfloat16(0xc049), -3.140625);
    ck_assert_double_eq(ref_from_bfloat16(0x0080), FLT_MIN);
    ck_assert_uint_eq(ref_to_bfloat16(FLT_MAX), 0x7f80);
}
END_TEST

START_TEST(sixteen_bit_formats_round_to_nearest_and_ties_to_even) {
    uint16_t (*encode)(double) = _i ? ref_to_bfloat16 : ref_to_float16;
    double (*decode)(uint16_t) = _i ? ref_from_bfloat16 : ref_from_float16;
    for (uint16_t bits = 0; isfinite(decode(bits + 1)); bits++) {
        double halfway = (decode(bits) + decode(bits + 1)) / 2;
        ck_assert(encode(decode(bits)) == bits && encode(nextafter(halfway, 0)) == bits &&
                  encode(halfway) == bits + bits % 2 &&
                  encode(nextafter(halfway, INFINITY)) == bits + 1);
    }
}
END_TEST

START_TEST(moved_values_must_be_exact_to_the_sign_of_zero) {
    ref_result one = ref_exactly(ref_real(1));
    ref_result zero = ref_exactly(ref_real(0));
    ref_result nan = ref_exactly(ref_real(NAN));
    ck_assert(accepts(&one, 1) && !accepts(&one, 1 + FLT_EPSILON) && !accepts(&one, NAN));
    ck_assert(accepts(&zero, 0) && !accepts(&zero, -0.0));
    ck_assert(accepts(&nan, -NAN) && !accepts(&nan, INFINITY));
    ref_result large = ref_exactly(ref_integer(INT64_MAX - 1));
    ck_assert(ref_accepts(&large, CLPOOL_INT64, ref_integer(INT64_MAX - 1)));
    ck_assert(!ref_accepts(&large, CLPOOL_INT64, ref_integer(INT64_MAX - 2)));
}
END_TEST

START_TEST(sums_get_the_stated_bound_and_small_integers_none) {
    ref_result fractions = {0};
    ref_result integers = {0};
    for (int i = 0; i < 2; i++) {
        ref_add(&fractions, ref_real(0.5));
        ref_add(&integers, ref_real(3));
    }
    ck_assert(accepts(&fractions, 1 + 4 * FLT_EPSILON));
    ck_assert(!accepts(&fractions, 1 + 5 * FLT_EPSILON));
    ck_assert_double_eq(ref_tolerance(&fractions, CLPOOL_FLOAT64), 4 * DBL_EPSILON);
    ck_assert(!ref_accepts(&fractions, CLPOOL_FLOAT16, ref_real(1 + 0x1p-10)));
    ck_assert_double_eq(ref_tolerance(&integers, CLPOOL_FLOAT32), 0);
}
END_TEST

int main(void) {
    TCase *tests = tcase_create("tolerances");
    tcase_add_test(tests, sixteen_bit_formats_have_their_known_values);
    tcase_add_loop_test(tests, sixteen_bit_formats_round_to_nearest_and_ties_to_even, 0, 2);
    tcase_add_test(tests, moved_values_must_be_exact_to_the_sign_of_zero);
    tcase_add_test(tests, sums_get_the_stated_bound_and_small_integers_none);
    return run_tests("tolerances", tests);
}
