/* Every setting at random, through the general kernels, which take it all at run time but the type
 * and Lp's power. Usage: test_sweep [slow]. */
#include "support/device.h"
#include "support/draw.h"
#include "support/harness.h"

enum {
    CASES_PER_OPERATION = 600,
    CASES_PER_ACTIVATION = 60
};

static bool slow;

/* Each type costs a program, so the quick run tries its rarer pairings in float32 instead. */
static void keep_to_few_programs(test_case *test) {
    const ref_signature *signature = ref_signature_of(test->operation);
    bool is_lp = signature->family == REF_FAMILY_LP;
    bool is_gradient = !signature->takes_integers;
    if (is_lp ? test->dtype != CLPOOL_FLOAT16 || test->p != 2
              : is_gradient && test->dtype == CLPOOL_BFLOAT16)
        test->dtype = CLPOOL_FLOAT32;
    if (test->operation == REF_FRACTIONAL_MAX_POOL && test->dtype != CLPOOL_FLOAT16)
        test->dtype = test->samples_dtype = CLPOOL_FLOAT32;
}

START_TEST(general_variant_matches_the_reference) {
    int ran = 0;
    for (uint64_t i = 0; i < CASES_PER_OPERATION; i++) {
        test_case test = draw_case((ref_operation)_i, slow ? CASES_PER_OPERATION + i : i);
        test.variant = "general";
        if (!slow)
            keep_to_few_programs(&test);
        ran += is_selected(&test) && try_case(&test);
    }
    /* Only a device without float64 declines any. */
    ck_assert(!all_are_selected() || ran > CASES_PER_OPERATION / 2);
}
END_TEST

/* The quick run has each activation in one operation. */
START_TEST(activations_match_the_reference) {
    static const ref_operation operations[] = {REF_AVG_POOL, REF_MAX_POOL, REF_SUM_POOL,
                                               REF_FRACTIONAL_MAX_POOL, REF_LP_POOL};
    for (uint64_t i = 0; i < CASES_PER_ACTIVATION; i++) {
        test_case test = draw_case(operations[(_i + slow) % COUNT(operations)], i);
        test.variant = "general";
        test.activation = (clpool_activation)_i;
        test.dtype = slow ? (clpool_dtype)(1 + _i % 3) : CLPOOL_FLOAT32;
        test.samples_dtype = test.sum_dtype = CLPOOL_FLOAT32;
        test.accumulate = false;
        test.p = 2;
        if (is_selected(&test))
            ck_assert(try_case(&test) || test.dtype == CLPOOL_FLOAT64);
    }
}
END_TEST

int main(int argc, char **argv) {
    slow = argc > 1 && strcmp(argv[1], "slow") == 0;
    TCase *tests = device_tests();
    tcase_add_loop_test(tests, general_variant_matches_the_reference, 0, REF_OPERATION_COUNT);
    tcase_add_loop_test(tests, activations_match_the_reference, CLPOOL_RELU,
                        CLPOOL_HARDSIGMOID + 1);
    return run_tests("sweep", tests);
}
