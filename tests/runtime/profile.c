#include "fixture.h"

#include <math.h>
#include <semaphore.h>
#include <stdio.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#define WITHOUT_LEAK_CHECK(call) (__lsan_disable(), call, __lsan_enable())
#else
#define WITHOUT_LEAK_CHECK(call) call
#endif

typedef struct profile_log {
    atomic_int count;
    clpool_profile first, latest;
    char operation[64], variant[64], details[1024];
    sem_t arrived;
} profile_log;

static profile_log records;

static void record(const clpool_profile *profile, void *user_data) {
    profile_log *log = user_data;
    if (log->count == 0)
        log->first = *profile;
    log->latest = *profile;
    snprintf(log->operation, sizeof log->operation, "%s", profile->operation);
    snprintf(log->variant, sizeof log->variant, "%s", profile->variant);
    snprintf(log->details, sizeof log->details, "%s", profile->details);
    log->count++;
    sem_post(&log->arrived);
}

static void start_recording(clpool_options options) {
    options.on_profile = record;
    options.profile_user_data = &records;
    replace_runtime(options);
    records = (profile_log){0};
    ck_assert_int_eq(sem_init(&records.arrived, 0, 0), 0);
}

START_TEST(a_record_describes_its_launch) {
    start_recording((clpool_options){0});
    ck_assert_ok(pool_job(&work, &(clpool_launch){.variant = "general"}));
    ck_assert_ok(clpool_finish(runtime));
    ck_assert_int_eq(records.count, 1);
    ck_assert_str_eq(records.operation, "max_pool");
    ck_assert_str_eq(records.variant, "general");
    ASSERT_CONTAINS(records.details, "1x4x8x8");
    ck_assert_int_eq(records.latest.bytes, sizeof work.input + sizeof work.expected);
    ck_assert_double_gt(records.latest.kernel_ms, 0);
    ck_assert_double_eq_tol(records.latest.gigabytes_per_second * 1e6 * records.latest.kernel_ms,
                            (double)records.latest.bytes, 1e-6);
}
END_TEST

START_TEST(only_the_first_record_carries_the_compile_time) {
    start_recording((clpool_options){.no_disk_cache = true});
    ck_assert_ok(pool_job(&work, NULL));
    ck_assert_ok(pool_job(&work, NULL));
    ck_assert_ok(clpool_finish(runtime));
    ck_assert_int_eq(records.count, 2);
    ck_assert(records.first.compiled && records.first.compile_ms > 0);
    ck_assert(!records.latest.compiled && records.latest.compile_ms == 0);
}
END_TEST

START_TEST(a_record_arrives_by_itself_once_the_wait_list_allows) {
    start_recording((clpool_options){0});
    cl_event gate = create_gate();
    ck_assert_ok(pool_job(&work, &(clpool_launch){.wait_list = &gate, .wait_count = 1}));
    ck_assert_int_eq(records.count, 0);
    open_gate(gate);
    if (spy.callbacks_set == 0) /* Wine refuses them */
        ck_assert_ok(clpool_finish(runtime));
    ck_assert_int_eq(sem_wait(&records.arrived), 0);
    ck_assert_double_gt(records.latest.kernel_ms, 0);
}
END_TEST

START_TEST(without_callbacks_the_next_launch_or_finish_delivers_a_record) {
    spy.refuses_callbacks = true;
    start_recording((clpool_options){0});
    cl_event gate = create_gate();
    ck_assert_ok(pool_job(&work, NULL));
    ck_assert(job_is_right(&work));
    ck_assert_ok(pool_job(&work, &(clpool_launch){.wait_list = &gate, .wait_count = 1}));
    ck_assert_int_eq(records.count, 1);
    open_gate(gate);
    ck_assert_ok(clpool_finish(runtime));
    ck_assert_int_eq(records.count, 2);
    ck_assert_double_gt(records.latest.kernel_ms, 0);
}
END_TEST

START_TEST(destroying_a_runtime_delivers_every_record) {
    start_recording((clpool_options){0});
    for (int i = 0; i < 100; i++)
        ck_assert_ok(pool_job(&work, NULL));
    replace_runtime((clpool_options){0});
    ck_assert_int_eq(records.count, 100);
}
END_TEST

START_TEST(finish_does_not_wait_for_another_queue) {
    start_recording((clpool_options){0});
    cl_command_queue queue = create_queue(0);
    cl_event gate = create_gate();
    ck_assert_ok(
        pool_job(&work, &(clpool_launch){.queue = queue, .wait_list = &gate, .wait_count = 1}));
    ck_assert_ok(clpool_finish(runtime));
    ck_assert_int_eq(records.count, 0);
    open_gate(gate);
    ASSERT_CL(clFinish(queue));
    ck_assert_ok(clpool_finish(runtime));
    ck_assert_int_eq(records.count, 1);
    ck_assert_msg(isnan(records.latest.kernel_ms), "that queue keeps no times");
    ASSERT_CL(clReleaseCommandQueue(queue));
}
END_TEST

START_TEST(a_launch_whose_wait_list_fails_is_reported_without_a_time) {
    /* PoCL never makes this launch's callback, which would have freed the profiler. */
    WITHOUT_LEAK_CHECK(start_recording((clpool_options){0}));
    cl_event gate = create_gate();
    ck_assert_ok(pool_job(&work, &(clpool_launch){.wait_list = &gate, .wait_count = 1}));
    ASSERT_CL(clSetUserEventStatus(gate, CL_OUT_OF_RESOURCES));
    ASSERT_CL(clReleaseEvent(gate));
    replace_runtime((clpool_options){0});
    ck_assert_int_eq(records.count, 1);
    ck_assert_double_nan(records.latest.kernel_ms);
}
END_TEST

START_TEST(compile_only_is_reported_at_once_and_an_empty_batch_never) {
    start_recording((clpool_options){0});
    ck_assert_ok(pool_job(&work, &(clpool_launch){.compile_only = true}));
    ck_assert_int_eq(records.count, 1);
    ck_assert_double_nan(records.latest.kernel_ms);
    work.x.shape[0] = work.y.shape[0] = 0;
    ck_assert_ok(pool_job(&work, NULL));
    ck_assert_ok(clpool_finish(runtime));
    ck_assert_int_eq(records.count, 1);
}
END_TEST

START_TEST(the_library_prints_only_when_verbose) {
    process_result verbose = run_pool_once("CLPOOL_VERBOSE=1");
    ck_assert_int_eq(verbose.status, 0);
    ASSERT_CONTAINS(verbose.output, "clpool: max_pool [");
    ASSERT_CONTAINS(verbose.output, " GB/s");
    ASSERT_CONTAINS(verbose.output, "1x4x8x8");
    process_result quiet = run_pool_once("CLPOOL_VERBOSE=0");
    ck_assert_int_eq(quiet.status, 0);
    ck_assert_str_eq(quiet.output, "");
}
END_TEST

int main(void) {
    TCase *tests = tests_with_fixture();
    tcase_add_test(tests, a_record_describes_its_launch);
    tcase_add_test(tests, only_the_first_record_carries_the_compile_time);
    tcase_add_test(tests, a_record_arrives_by_itself_once_the_wait_list_allows);
    tcase_add_test(tests, without_callbacks_the_next_launch_or_finish_delivers_a_record);
    tcase_add_test(tests, destroying_a_runtime_delivers_every_record);
    tcase_add_test(tests, finish_does_not_wait_for_another_queue);
    tcase_add_test(tests, a_launch_whose_wait_list_fails_is_reported_without_a_time);
    tcase_add_test(tests, compile_only_is_reported_at_once_and_an_empty_batch_never);
    tcase_add_test(tests, the_library_prints_only_when_verbose);
    return run_tests("profile", tests);
}
