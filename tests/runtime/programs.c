#include "fixture.h"

START_TEST(more_shapes_than_are_remembered_share_one_program) {
    replace_runtime((clpool_options){.no_disk_cache = true});
    job shifted = work;
    shifted.y.buffer = create_buffer(0, 3000 * sizeof(float) + sizeof work.expected, NULL);
    for (int round = 0; round < 2; round++) {
        for (shifted.y.offset = 0; shifted.y.offset < 3000; shifted.y.offset++) {
            shifted.x.strides[0] = shifted.y.offset; /* of the one sample, so it moves nothing */
            if (pool_job(&shifted, &(clpool_launch){.variant = "general"}) != CLPOOL_OK ||
                !job_is_right(&shifted))
                ck_abort_msg("wrong at offset %d: %s", (int)shifted.y.offset, clpool_last_error());
        }
    }
    ck_assert_int_eq(spy.sources_given, 1);
    clpool_release(&shifted.y);
}
END_TEST

START_TEST(a_failed_build_gives_the_log_and_is_tried_again) {
    replace_runtime((clpool_options){.no_disk_cache = true});
    spy.replacement_source = "#error planted by the test\n";
    for (int attempt = 0; attempt < 2; attempt++)
        ASSERT_REFUSED(pool_job(&work, NULL), CLPOOL_BUILD_FAILED, "planted by the test");
    spy.replacement_source = NULL;
    ck_assert(pools_correctly(runtime, 1));
}
END_TEST

START_TEST(a_kernel_that_cannot_fill_its_work_group_is_unsupported) {
    spy.kernels_fit_no_group = true;
    ASSERT_REFUSED(pool_job(&work, NULL), CLPOOL_UNSUPPORTED, "groups of at most 0");
}
END_TEST

int main(void) {
    TCase *tests = tests_with_fixture();
    tcase_add_test(tests, more_shapes_than_are_remembered_share_one_program);
    tcase_add_test(tests, a_failed_build_gives_the_log_and_is_tried_again);
    tcase_add_test(tests, a_kernel_that_cannot_fill_its_work_group_is_unsupported);
    return run_tests("programs", tests);
}
