/* The search for the fastest. The spy rigs its races, so that nothing depends on real speed. */
#include "tuned.h"

#include <math.h>
#include <time.h>

static cl_kernel first_kernel;
static int launches_of_first;

/* The job is small, so its default is the general variant, which runs first. */
static bool is_first(cl_kernel kernel) {
    first_kernel = first_kernel ? first_kernel : kernel;
    launches_of_first += kernel == first_kernel;
    return kernel == first_kernel;
}

static bool delay_the_first(cl_kernel kernel) {
    if (is_first(kernel))
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    return true;
}

static bool run_only_the_first(cl_kernel kernel) {
    return is_first(kernel);
}

static clpool_tuning tune_job(bool (*rigging)(cl_kernel), double time_limit) {
    clpool_tuning tuning = {.time_limit_seconds = time_limit};
    first_kernel = NULL;
    spy.lets_launch = rigging;
    ck_assert_ok(pool_job(&work, &(clpool_launch){.tuning = &tuning}));
    ck_assert(job_is_right(&work));
    return tuning;
}

START_TEST(a_winner_serves_at_once_and_after_saving) {
    replace_runtime((clpool_options){.tuning_file = tuning_path().text});
    ck_assert_ok(pool_job(&work, NULL)); /* leaves a plan that tuning outdates */
    clpool_tuning found = tune_job(delay_the_first, 0);
    ck_assert_str_eq(found.default_variant, "general");
    ck_assert(*found.winner && found.rejected == 0 && !found.timed_out);
    launches_of_first = 0;
    ck_assert_ok(pool_job(&work, NULL));
    ck_assert_int_eq(launches_of_first, 0);

    spy.lets_launch = NULL;
    ck_assert_ok(clpool_tuning_save(runtime));
    reopen();
    ASSERT_CONTAINS(run_job(), found.winner);
}
END_TEST

START_TEST(a_wrong_candidate_never_wins) {
    clpool_tuning found = tune_job(run_only_the_first, 0);
    ck_assert_int_gt(found.rejected, 0);
    ck_assert_msg(!*found.winner || strstr(found.winner, "general"), "%s", found.winner);
}
END_TEST

START_TEST(a_search_that_is_cut_short_keeps_the_earlier_winner) {
    reopen_with(HEADER "THIS | " JOB_KEY " | N=1 | general runs=4\n");
    clpool_tuning found = tune_job(NULL, 1e-9);
    ck_assert(found.timed_out && found.candidates == 1 && !*found.winner);
    ASSERT_CONTAINS(run_job(), "tuning chose general runs=4");
}
END_TEST

START_TEST(a_tuned_call_accumulates_once) {
    clpool_tensor gx = work.x, gy = work.x, parts[] = {work.x, work.x};
    ck_assert_ok(clpool_allocate(runtime, &gx));
    ck_assert_ok(clpool_upload(runtime, &gx, work.input, NULL));
    parts[0].buffer = parts[1].buffer = gx.buffer;
    parts[0].shape[1] = parts[1].shape[1] = JOB_PLANES / 2;
    parts[1].offset = JOB_INPUTS / 2;
    clpool_tuning found = {0};
    ck_assert_ok(clpool_concat_backward(runtime, &(clpool_partition){.axis = 1, .count = 2}, &gy,
                                        parts,
                                        &(clpool_launch){.accumulate = true, .tuning = &found}));
    ck_assert(found.candidates > 1 && found.rejected == 0 && isfinite(found.default_ms));
    float sums[JOB_INPUTS];
    ck_assert_ok(clpool_download(runtime, &gx, sums, NULL));
    for (int i = 0; i < JOB_INPUTS; i++)
        ck_assert_float_eq(sums[i], 2 * work.input[i]);
    clpool_release(&gx);
}
END_TEST

START_TEST(bad_requests_are_refused_before_anything_runs) {
    clpool_tuning tuning = {0};
    launches_of_first = 0;
    first_kernel = NULL;
    spy.lets_launch = run_only_the_first;
    ASSERT_REFUSED(pool_job(&work, &(clpool_launch){.tuning = &tuning, .variant = "general"}),
                   CLPOOL_INVALID_ARGUMENT, "launch.variant");
    ASSERT_REFUSED(pool_job(&work, &(clpool_launch){.tuning = &tuning, .compile_only = true}),
                   CLPOOL_INVALID_ARGUMENT, "launch.compile_only");
    ASSERT_REFUSED(
        pool_job(&work, &(clpool_launch){.tuning = &(clpool_tuning){.time_limit_seconds = -1}}),
        CLPOOL_INVALID_ARGUMENT, "time_limit_seconds is -1");
    work.y.offset = 1;
    ASSERT_REFUSED(pool_job(&work, &(clpool_launch){.tuning = &tuning}), CLPOOL_OUT_OF_BOUNDS, "y");
    ck_assert_int_eq(launches_of_first, 0);
}
END_TEST

START_TEST(an_empty_batch_has_nothing_to_tune) {
    clpool_tuning found = {0};
    work.x.shape[0] = work.y.shape[0] = 0;
    ck_assert_ok(pool_job(&work, &(clpool_launch){.tuning = &found}));
    ck_assert_int_eq(found.candidates, 0);
}
END_TEST

int main(void) {
    TCase *tests = tests_with_fixture();
    tcase_add_test(tests, a_winner_serves_at_once_and_after_saving);
    tcase_add_test(tests, a_wrong_candidate_never_wins);
    tcase_add_test(tests, a_search_that_is_cut_short_keeps_the_earlier_winner);
    tcase_add_test(tests, a_tuned_call_accumulates_once);
    tcase_add_test(tests, bad_requests_are_refused_before_anything_runs);
    tcase_add_test(tests, an_empty_batch_has_nothing_to_tune);
    return run_tests("tuning search", tests);
}
