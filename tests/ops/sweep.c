/* Every setting at random, through the general kernels, which take it all at run time. */
#include "support/device.h"
#include "support/draw.h"
#include "support/harness.h"
#include "support/suite.h"

enum {
    CASES_PER_OPERATION = 600
};

START_TEST(general_variant_matches_the_reference) {
    int ran = 0;
    for (uint64_t seed = 0; seed < CASES_PER_OPERATION; seed++) {
        test_case test = draw_case((ref_operation)_i, seed);
        test.variant = "general";
        ran += is_selected(&test) && try_case(&test);
    }
    /* Only a device without float64 declines any. */
    ck_assert(!all_are_selected() || ran > CASES_PER_OPERATION / 2);
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_loop_test(tests, general_variant_matches_the_reference, 0, REF_OPERATION_COUNT);
    return run_tests("sweep", tests);
}
