#include "fixture.h"

#include <time.h>

static const cl_command_queue_properties queue_orders[] = {0,
                                                           CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};

static void adopt_new_queue(cl_command_queue_properties properties) {
    cl_command_queue queue = create_queue(properties);
    /* On Intel's CPU runtime, a queue alone does not keep its context usable. */
    cl_context context = clpool_runtime_context(runtime);
    ASSERT_CL(clRetainContext(context));
    replace_runtime((clpool_options){.queue = queue});
    ASSERT_CL(clReleaseContext(context));
    ASSERT_CL(clReleaseCommandQueue(queue));
}

static clpool_launch after(const cl_event *awaited, cl_event *event) {
    return (clpool_launch){.wait_list = awaited, .wait_count = 1, .event = event};
}

/* The pause lets a command that ignored its wait list give itself away. */
static void assert_held_back(cl_event event) {
    ASSERT_CL(clFlush(clpool_runtime_queue(runtime)));
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    ck_assert(is_pending(event));
}

START_TEST(events_chain_an_upload_a_pooling_and_a_download) {
    adopt_new_queue(queue_orders[_i]);
    job next = describe_job(runtime, 9);
    float output[JOB_OUTPUTS];
    cl_event gate = create_gate(), uploaded, pooled, downloaded;
    clpool_launch upload = after(&gate, &uploaded), pool = after(&uploaded, &pooled),
                  download = after(&pooled, &downloaded);
    ck_assert_ok(clpool_upload(runtime, &work.x, next.input, &upload));
    ck_assert_ok(pool_job(&work, &pool));
    ck_assert_ok(clpool_download(runtime, &work.y, output, &download));
    assert_held_back(pooled);
    open_gate(gate);
    await(downloaded);
    ck_assert(same_floats(output, next.expected, JOB_OUTPUTS));
    await(uploaded);
    await(pooled);
}
END_TEST

START_TEST(a_call_waits_for_every_event_of_its_list) {
    adopt_new_queue(queue_orders[_i]);
    cl_event gates[] = {create_gate(), create_gate()}, done;
    ck_assert_ok(
        pool_job(&work, &(clpool_launch){.wait_list = gates, .wait_count = 2, .event = &done}));
    open_gate(gates[0]);
    assert_held_back(done);
    open_gate(gates[1]);
    await(done);
    ck_assert(job_is_right(&work));
}
END_TEST

START_TEST(an_empty_batch_gives_an_event_that_follows_the_wait_list) {
    adopt_new_queue(queue_orders[_i]);
    job empty = describe_job(runtime, 0);
    empty.x.shape[0] = empty.y.shape[0] = 0;
    cl_event gate = create_gate(), pooled, downloaded;
    clpool_launch pool = after(&gate, &pooled), download = after(&pooled, &downloaded);
    ck_assert_ok(pool_job(&empty, &pool));
    ck_assert_ok(clpool_download(runtime, &empty.y, NULL, &download));
    assert_held_back(downloaded);
    open_gate(gate);
    await(downloaded);
    await(pooled);
}
END_TEST

START_TEST(a_call_of_two_launches_keeps_them_in_order) {
    adopt_new_queue(queue_orders[_i]);
    clpool_tensor gx = clpool_tensor_like(&work.x, CLPOOL_FLOAT32, NULL);
    ck_assert_ok(clpool_allocate(runtime, &gx));
    ck_assert_ok(clpool_upload(runtime, &work.y, work.expected, NULL));
    for (int round = 0; round < 20; round++) {
        float gradient[JOB_INPUTS] = {0};
        ck_assert_ok(clpool_upload(runtime, &gx, gradient, NULL));
        cl_event gate = create_gate(), done;
        clpool_launch launch = after(&gate, &done);
        ck_assert_ok(clpool_max_pool_backward_from_values(runtime, &job_window, &work.x, &work.y,
                                                          &work.y, &gx, &launch));
        if (round == 1) /* by now nothing compiles */
            assert_held_back(done);
        open_gate(gate);
        await(done);
        ck_assert_ok(clpool_download(runtime, &gx, gradient, NULL));
        ck_assert(same_floats(gradient, work.expected_gradient, JOB_INPUTS));
    }
    clpool_release(&gx);
}
END_TEST

START_TEST(a_call_goes_to_the_queue_that_it_names) {
    cl_command_queue queue = create_queue(0), used;
    cl_event done;
    ck_assert_ok(pool_job(&work, &(clpool_launch){.queue = queue, .event = &done}));
    ASSERT_CL(clGetEventInfo(done, CL_EVENT_COMMAND_QUEUE, sizeof used, &used, NULL));
    ck_assert_ptr_eq(used, queue);
    await(done);
    ck_assert(job_is_right(&work));
    ASSERT_CL(clReleaseCommandQueue(queue));
}
END_TEST

START_TEST(one_variable_may_be_both_the_wait_list_and_the_event) {
    cl_event gate = create_gate(), event = gate;
    clpool_launch launch = after(&event, &event);
    ck_assert_ok(pool_job(&work, &launch));
    ck_assert_ptr_ne(event, gate);
    assert_held_back(event);
    open_gate(gate);
    await(event);
}
END_TEST

START_TEST(compile_only_runs_nothing_and_gives_no_event) {
    cl_event gate = create_gate(), event = gate;
    job bare = describe_job(runtime, 0);
    ck_assert_ok(pool_job(&bare, &(clpool_launch){.compile_only = true, .event = &event}));
    ck_assert_ptr_null(event);
    ck_assert_ok(pool_job(&work, &(clpool_launch){.compile_only = true}));
    memset(work.expected, 0, sizeof work.expected);
    ck_assert(job_is_right(&work));
    open_gate(gate);
}
END_TEST

START_TEST(bad_launch_settings_are_refused) {
    cl_event missing = NULL;
    ASSERT_REFUSED(pool_job(&work, &(clpool_launch){.wait_count = 2}), CLPOOL_INVALID_ARGUMENT,
                   "wait_count is 2, but wait_list is NULL");
    ASSERT_REFUSED(pool_job(&work, &(clpool_launch){.wait_list = &missing, .wait_count = 1}),
                   CLPOOL_INVALID_ARGUMENT, "wait_list[0] is NULL");
    ASSERT_REFUSED(pool_job(&work, &(clpool_launch){.reserved[4] = 1}), CLPOOL_INVALID_ARGUMENT,
                   "reserved");
    ck_assert_ok(pool_job(&work, &(clpool_launch){.wait_list = &missing, .wait_count = 0}));
    ck_assert(job_is_right(&work));
}
END_TEST

int main(void) {
    TCase *tests = tests_with_fixture();
    tcase_add_loop_test(tests, events_chain_an_upload_a_pooling_and_a_download, 0, 2);
    tcase_add_loop_test(tests, a_call_waits_for_every_event_of_its_list, 0, 2);
    tcase_add_loop_test(tests, an_empty_batch_gives_an_event_that_follows_the_wait_list, 0, 2);
    tcase_add_loop_test(tests, a_call_of_two_launches_keeps_them_in_order, 0, 2);
    tcase_add_test(tests, a_call_goes_to_the_queue_that_it_names);
    tcase_add_test(tests, one_variable_may_be_both_the_wait_list_and_the_event);
    tcase_add_test(tests, compile_only_runs_nothing_and_gives_no_event);
    tcase_add_test(tests, bad_launch_settings_are_refused);
    return run_tests("events", tests);
}
