#include "fixture.h"

#include <inttypes.h>
#include <stdio.h>

static clpool_tensor vector(cl_mem buffer, int64_t length) {
    return clpool_tensor_dense(buffer, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 1, &length);
}

START_TEST(a_copy_touches_only_the_tensors_part_of_its_buffer) {
    clpool_tensor part = vector(work.x.buffer, 3);
    part.offset = 10;
    float all[JOB_INPUTS];
    ck_assert_ok(clpool_upload(runtime, &part, (float[]){-1, -2, -3}, NULL));
    ck_assert_ok(clpool_download(runtime, &work.x, all, NULL));
    memcpy(work.input + 10, (float[]){-1, -2, -3}, 3 * sizeof(float));
    ck_assert(same_floats(all, work.input, JOB_INPUTS));
}
END_TEST

START_TEST(a_reversed_tensor_is_copied_in_memory_order) {
    clpool_tensor reversed = vector(work.x.buffer, 4);
    reversed.offset = 9;
    reversed.strides[0] = -1;
    float values[4];
    ck_assert_ok(clpool_download(runtime, &reversed, values, NULL));
    ck_assert(same_floats(values, work.input + 6, 4));
}
END_TEST

START_TEST(a_copy_that_cannot_be_made_is_refused) {
    float values[JOB_INPUTS + 1] = {0};
    clpool_tensor gappy = vector(work.x.buffer, 4), large = vector(work.x.buffer, JOB_INPUTS + 1);
    gappy.strides[0] = 2;
    ASSERT_REFUSED(clpool_upload(runtime, &gappy, values, NULL), CLPOOL_INVALID_ARGUMENT, "gaps");
    ASSERT_REFUSED(clpool_download(runtime, &large, values, NULL), CLPOOL_OUT_OF_BOUNDS,
                   "needs 1028 bytes, but its buffer has 1024");
    ASSERT_REFUSED(clpool_upload(runtime, &work.x, NULL, NULL), CLPOOL_INVALID_ARGUMENT,
                   "upload: host is NULL");
    ASSERT_REFUSED(clpool_download(runtime, &work.x, NULL, NULL), CLPOOL_INVALID_ARGUMENT,
                   "download: host is NULL");
    ASSERT_REFUSED(clpool_upload(runtime, &work.x, values, &(clpool_launch){.accumulate = true}),
                   CLPOOL_INVALID_ARGUMENT, "accumulate");
}
END_TEST

START_TEST(a_copy_respects_the_hosts_access_to_the_buffer) {
    float value = 1;
    clpool_tensor tensor = vector(create_buffer(CL_MEM_HOST_WRITE_ONLY, sizeof value, NULL), 1);
    ck_assert_ok(clpool_upload(runtime, &tensor, &value, NULL));
    ASSERT_REFUSED(clpool_download(runtime, &tensor, &value, NULL), CLPOOL_INVALID_ARGUMENT,
                   "CL_MEM_HOST_WRITE_ONLY");
    clpool_release(&tensor);
}
END_TEST

START_TEST(an_empty_tensor_needs_no_buffer_and_no_host_memory) {
    clpool_tensor empty = vector(work.x.buffer, 0);
    ck_assert_ok(clpool_allocate(runtime, &empty));
    ck_assert_ptr_null(empty.buffer);
    ck_assert_ok(clpool_wrap(runtime, &empty, NULL));
    ck_assert_ok(clpool_upload(runtime, &empty, NULL, NULL));
    ck_assert_ok(clpool_download(runtime, &empty, NULL, NULL));
    clpool_release(&empty);
}
END_TEST

START_TEST(too_large_an_allocation_quotes_both_sizes) {
    int64_t limit = clpool_runtime_device(runtime)->max_allocation_bytes;
    clpool_tensor huge = vector(NULL, limit);
    char sizes[128];
    snprintf(sizes, sizeof sizes,
             "%" PRId64 " bytes, but the device's largest allocation is %" PRId64, 4 * limit,
             limit);
    ASSERT_REFUSED(clpool_allocate(runtime, &huge), CLPOOL_TOO_LARGE, sizes);
    ck_assert_ptr_null(huge.buffer);
}
END_TEST

START_TEST(wrapped_memory_is_pooled_where_it_lies) {
    job wrapped = describe_job(runtime, 3);
    _Alignas(64) float storage[1 + JOB_OUTPUTS] = {0};
    float *output = storage + 1; /* aligned to one element only */
    ck_assert_ok(clpool_wrap(runtime, &wrapped.x, wrapped.input));
    ck_assert_ok(clpool_wrap(runtime, &wrapped.y, output));
    ck_assert_ok(pool_job(&wrapped, NULL));
    ck_assert_ok(clpool_download(runtime, &wrapped.y, output, NULL));
    ck_assert(same_floats(output, wrapped.expected, JOB_OUTPUTS));
    release_job(&wrapped);
    ck_assert_ptr_null(wrapped.x.buffer);
}
END_TEST

START_TEST(missing_or_misaligned_memory_is_not_wrapped) {
    clpool_tensor tensor = vector(NULL, 4);
    ASSERT_REFUSED(clpool_wrap(runtime, &tensor, NULL), CLPOOL_INVALID_ARGUMENT, "host is NULL");
    ASSERT_REFUSED(clpool_wrap(runtime, &tensor, (char *)work.input + 1), CLPOOL_INVALID_ARGUMENT,
                   "not aligned to the 4 bytes of float32");
}
END_TEST

int main(void) {
    TCase *tests = tests_with_fixture();
    tcase_add_test(tests, a_copy_touches_only_the_tensors_part_of_its_buffer);
    tcase_add_test(tests, a_reversed_tensor_is_copied_in_memory_order);
    tcase_add_test(tests, a_copy_that_cannot_be_made_is_refused);
    tcase_add_test(tests, a_copy_respects_the_hosts_access_to_the_buffer);
    tcase_add_test(tests, an_empty_tensor_needs_no_buffer_and_no_host_memory);
    tcase_add_test(tests, too_large_an_allocation_quotes_both_sizes);
    tcase_add_test(tests, wrapped_memory_is_pooled_where_it_lies);
    tcase_add_test(tests, missing_or_misaligned_memory_is_not_wrapped);
    return run_tests("memory", tests);
}
