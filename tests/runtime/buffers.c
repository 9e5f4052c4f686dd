#include "fixture.h"

enum {
    X_BYTES = JOB_INPUTS * sizeof(float),
    Y_BYTES = JOB_OUTPUTS * sizeof(float),
};

static void replace_buffer(clpool_tensor *tensor, cl_mem buffer) {
    clpool_release(tensor);
    tensor->buffer = buffer;
}

static cl_mem part_of(cl_mem parent, size_t origin, size_t size) {
    cl_int code;
    cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){origin, size}, &code);
    ASSERT_CL(code);
    return part;
}

START_TEST(a_remembered_call_still_checks_its_buffers) {
    ck_assert_ok(pool_job(&work, NULL));
    replace_buffer(&work.y, create_buffer(0, Y_BYTES - 1, NULL));
    ASSERT_REFUSED(pool_job(&work, NULL), CLPOOL_OUT_OF_BOUNDS,
                   "needs 256 bytes, but its buffer has 255");
    clpool_release(&work.y);
    ASSERT_REFUSED(pool_job(&work, NULL), CLPOOL_INVALID_ARGUMENT, "y has no buffer");
}
END_TEST

START_TEST(objects_of_another_context_are_refused) {
    job foreign = work;
    foreign.runtime = create_runtime((clpool_options){0});
    ASSERT_REFUSED(pool_job(&foreign, NULL), CLPOOL_INVALID_ARGUMENT,
                   "buffer belongs to another context");
    ASSERT_REFUSED(
        pool_job(&work, &(clpool_launch){.queue = clpool_runtime_queue(foreign.runtime)}),
        CLPOOL_INVALID_ARGUMENT, "launch.queue belongs to another context");
    cl_event gate = create_gate();
    ASSERT_REFUSED(pool_job(&foreign, &(clpool_launch){.wait_list = &gate, .wait_count = 1}),
                   CLPOOL_INVALID_ARGUMENT, "wait_list[0] belongs to another context");
    open_gate(gate);
    clpool_runtime_destroy(foreign.runtime);
}
END_TEST

START_TEST(a_read_only_output_is_refused) {
    replace_buffer(&work.y, create_buffer(CL_MEM_READ_ONLY, Y_BYTES, NULL));
    ASSERT_REFUSED(pool_job(&work, NULL), CLPOOL_INVALID_ARGUMENT, "y must be written");
}
END_TEST

START_TEST(a_write_only_buffer_is_refused_where_it_would_be_read) {
    replace_buffer(&work.y, create_buffer(CL_MEM_WRITE_ONLY, Y_BYTES, NULL));
    ASSERT_REFUSED(average_job(&work, &(clpool_launch){.accumulate = true}),
                   CLPOOL_INVALID_ARGUMENT, "CL_MEM_WRITE_ONLY");
    replace_buffer(&work.x, create_buffer(CL_MEM_WRITE_ONLY, X_BYTES, NULL));
    ASSERT_REFUSED(pool_job(&work, NULL), CLPOOL_INVALID_ARGUMENT, "x must be read");
}
END_TEST

START_TEST(a_write_only_output_serves_unless_gradients_are_summed_in_it) {
    replace_buffer(&work.y, create_buffer(CL_MEM_WRITE_ONLY, Y_BYTES, NULL));
    ck_assert_ok(pool_job(&work, NULL));
    ck_assert(job_is_right(&work));

    replace_buffer(&work.y, create_buffer(CL_MEM_READ_ONLY, Y_BYTES, NULL));
    clpool_tensor gx = work.x, indices = work.y;
    indices.dtype = CLPOOL_INT32;
    cl_mem parent = create_buffer(CL_MEM_WRITE_ONLY, X_BYTES, NULL);
    gx.buffer = _i ? part_of(parent, 0, X_BYTES) : parent;
    const char *reason = "holds intermediate results must be read";
    ASSERT_REFUSED(clpool_max_pool_backward(runtime, &job_window, &work.y, &indices, &gx, NULL),
                   CLPOOL_INVALID_ARGUMENT, reason);
    ASSERT_REFUSED(clpool_max_pool_backward_from_values(runtime, &job_window, &work.x, &work.y,
                                                        &work.y, &gx, NULL),
                   CLPOOL_INVALID_ARGUMENT, reason);
    ASSERT_REFUSED(
        clpool_max_unpool_double_backward(runtime, &job_window, &work.y, &indices, &gx, NULL),
        CLPOOL_INVALID_ARGUMENT, reason);
    if (_i)
        clpool_release(&gx);
    ASSERT_CL(clReleaseMemObject(parent));
}
END_TEST

/* With y starting where x ends, and then one element sooner. */
static void assert_touching_is_allowed_but_overlap_is_not(void) {
    ck_assert_ok(clpool_upload(runtime, &work.x, work.input, NULL));
    ck_assert_ok(pool_job(&work, NULL));
    ck_assert(job_is_right(&work));
    work.x.offset++;
    ASSERT_REFUSED(pool_job(&work, NULL), CLPOOL_OVERLAP, "y overlaps x");
}

START_TEST(overlap_within_one_buffer_is_found) {
    replace_buffer(&work.x, create_buffer(0, X_BYTES + Y_BYTES, NULL));
    ASSERT_CL(clRetainMemObject(work.x.buffer));
    replace_buffer(&work.y, work.x.buffer);
    work.y.offset = JOB_INPUTS;
    assert_touching_is_allowed_but_overlap_is_not();
}
END_TEST

START_TEST(overlap_with_a_sub_buffer_is_found) {
    replace_buffer(&work.x, create_buffer(0, X_BYTES + Y_BYTES, NULL));
    replace_buffer(&work.y, part_of(work.x.buffer, X_BYTES, Y_BYTES));
    assert_touching_is_allowed_but_overlap_is_not();
}
END_TEST

START_TEST(overlap_between_sub_buffers_is_found) {
    cl_mem parent = create_buffer(0, 2 * X_BYTES + Y_BYTES, NULL);
    replace_buffer(&work.x, part_of(parent, X_BYTES, X_BYTES + Y_BYTES));
    replace_buffer(&work.y, part_of(parent, (size_t)2 * X_BYTES, Y_BYTES));
    ASSERT_CL(clReleaseMemObject(parent));
    assert_touching_is_allowed_but_overlap_is_not();
}
END_TEST

START_TEST(overlap_between_wrapped_buffers_is_found) {
    static float host[JOB_INPUTS + JOB_OUTPUTS];
    replace_buffer(&work.x, create_buffer(CL_MEM_USE_HOST_PTR, sizeof host, host));
    replace_buffer(&work.y, create_buffer(CL_MEM_USE_HOST_PTR, Y_BYTES, host + JOB_INPUTS));
    assert_touching_is_allowed_but_overlap_is_not();
}
END_TEST

START_TEST(overlap_with_part_of_another_wrapped_buffer_is_found) {
    static _Alignas(4096) float host[JOB_INPUTS + JOB_OUTPUTS];
    cl_mem parent = create_buffer(CL_MEM_USE_HOST_PTR, sizeof host, host);
    replace_buffer(&work.x, create_buffer(CL_MEM_USE_HOST_PTR, sizeof host, host));
    replace_buffer(&work.y, part_of(parent, X_BYTES, Y_BYTES));
    assert_touching_is_allowed_but_overlap_is_not();
    ASSERT_CL(clReleaseMemObject(parent));
}
END_TEST

START_TEST(two_outputs_may_not_overlap) {
    clpool_tensor indices = work.y;
    indices.dtype = CLPOOL_INT32;
    ASSERT_REFUSED(clpool_max_pool(runtime, &job_window, &work.x, &work.y, &indices, NULL),
                   CLPOOL_OVERLAP, "indices");
}
END_TEST

int main(void) {
    TCase *tests = tests_with_fixture();
    tcase_add_test(tests, a_remembered_call_still_checks_its_buffers);
    tcase_add_test(tests, objects_of_another_context_are_refused);
    tcase_add_test(tests, a_read_only_output_is_refused);
    tcase_add_test(tests, a_write_only_buffer_is_refused_where_it_would_be_read);
    tcase_add_loop_test(tests, a_write_only_output_serves_unless_gradients_are_summed_in_it, 0, 2);
    tcase_add_test(tests, overlap_within_one_buffer_is_found);
    tcase_add_test(tests, overlap_with_a_sub_buffer_is_found);
    tcase_add_test(tests, overlap_between_sub_buffers_is_found);
    tcase_add_test(tests, overlap_between_wrapped_buffers_is_found);
    tcase_add_test(tests, overlap_with_part_of_another_wrapped_buffer_is_found);
    tcase_add_test(tests, two_outputs_may_not_overlap);
    return run_tests("buffers", tests);
}
