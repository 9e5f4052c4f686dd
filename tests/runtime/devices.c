#include "fixture.h"

#include <ctype.h>
#include <stdio.h>
#include <sys/stat.h>

static cl_device_id device_chosen_by(const char *request) {
    clpool_runtime *chosen = create_runtime((clpool_options){.device = request});
    cl_device_id id = clpool_runtime_device(chosen)->id;
    clpool_runtime_destroy(chosen);
    return id;
}

static clpool_device best_device(void) {
    clpool_device best;
    size_t count;
    ck_assert_ok(clpool_list_devices(&best, 1, &count));
    return best;
}

static void pretend_to_have(const pretend_device *devices, cl_uint count) {
    spy.real_device = clpool_runtime_device(runtime)->id;
    spy.devices = devices;
    spy.device_count = count;
}

static const pretend_device mixed_devices[] = {
    {"accelerator", "OpenCL 1.2", CL_DEVICE_TYPE_ACCELERATOR, CL_FALSE},
    {"  padded processor ", "OpenCL 3.0 x", CL_DEVICE_TYPE_CPU, CL_TRUE},
    {"old", "OpenCL 1.1 Mesa", CL_DEVICE_TYPE_GPU, CL_FALSE},
    {"integrated", "OpenCL 2.1", CL_DEVICE_TYPE_GPU, CL_TRUE},
    {"first card", "OpenCL 3.0", CL_DEVICE_TYPE_GPU, CL_FALSE},
    {"second card", "OpenCL 1.2", CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT, CL_FALSE},
};

START_TEST(usable_devices_are_listed_best_first) {
    const char *expected[] = {"first card", "second card", "integrated", "padded processor",
                              "accelerator"};
    clpool_device devices[6];
    size_t count;
    pretend_to_have(mixed_devices, 6);
    ck_assert_ok(clpool_list_devices(devices, 6, &count));
    ck_assert_uint_eq(count, 5);
    for (size_t i = 0; i < 5; i++)
        ck_assert_str_eq(devices[i].name, expected[i]);
    ck_assert_int_eq(devices[2].kind, CLPOOL_DEVICE_GPU);
    ck_assert_int_eq(devices[3].kind, CLPOOL_DEVICE_CPU);
    ck_assert_int_eq(devices[4].kind, CLPOOL_DEVICE_OTHER);
}
END_TEST

START_TEST(unfit_devices_are_listed_apart) {
    clpool_unfit_device unfit[2];
    size_t count;
    pretend_to_have(mixed_devices, 6);
    ck_assert_ok(clpool_list_unfit_devices(unfit, 2, &count));
    ck_assert_uint_eq(count, 1);
    ck_assert_str_eq(unfit[0].name, "old");
    ck_assert_int_eq(unfit[0].kind, CLPOOL_DEVICE_GPU);
    ASSERT_CONTAINS(unfit[0].reason, "OpenCL 1.1");
    pretend_to_have(mixed_devices, 2);
    ck_assert_ok(clpool_list_unfit_devices(NULL, 0, &count));
    ck_assert_uint_eq(count, 0);
}
END_TEST

START_TEST(the_queue_of_an_unfit_device_is_refused) {
    clpool_options options = {.queue = clpool_runtime_queue(runtime)};
    clpool_runtime *created;
    spy.parameter_bytes = 1000;
    ASSERT_REFUSED(clpool_runtime_create(&options, &created), CLPOOL_UNSUPPORTED,
                   "cannot run clpool's kernels: it allows 1000 bytes");
    spy.parameter_bytes = 1024;
    clpool_runtime_destroy(create_runtime(options));
}
END_TEST

START_TEST(listing_counts_all_but_fills_only_the_capacity) {
    clpool_device devices[2] = {[1].name = "untouched"};
    size_t count;
    pretend_to_have(mixed_devices, 6);
    ck_assert_ok(clpool_list_devices(NULL, 0, &count));
    ck_assert_uint_eq(count, 5);
    ck_assert_ok(clpool_list_devices(devices, 1, &count));
    ck_assert_str_eq(devices[1].name, "untouched");
    ASSERT_REFUSED(clpool_list_devices(NULL, 1, &count), CLPOOL_INVALID_ARGUMENT,
                   "devices is NULL");
}
END_TEST

START_TEST(a_device_is_chosen_by_position_kind_or_part_of_a_name) {
    clpool_device best = best_device();
    ck_assert_ptr_eq(device_chosen_by("0"), best.id);
    ck_assert_ptr_eq(device_chosen_by(best.kind == CLPOOL_DEVICE_GPU ? "GPU" : "CPU"), best.id);
    ck_assert_ptr_eq(device_chosen_by(best.platform), best.id);
    for (char *letter = best.name; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    ck_assert_ptr_eq(device_chosen_by(best.name + 1), best.id);
}
END_TEST

START_TEST(a_request_that_matches_nothing_lists_the_devices) {
    const char *requests[] = {"gpu", "2", "18446744073709551616", "abacus"};
    clpool_runtime *created = runtime;
    pretend_to_have(mixed_devices, 2);
    ASSERT_REFUSED(clpool_runtime_create(&(clpool_options){.device = requests[_i]}, &created),
                   CLPOOL_NO_DEVICE, requests[_i]);
    ASSERT_CONTAINS(clpool_last_error(), "0: padded processor");
    ASSERT_CONTAINS(clpool_last_error(), "1: accelerator");
    ck_assert_ptr_null(created);
}
END_TEST

START_TEST(the_environment_chooses_the_device) {
    ck_assert_int_eq(run_pool_once("CLPOOL_DEVICE=0").status, 0);
    process_result result = run_pool_once("CLPOOL_DEVICE=abacus");
    ck_assert_int_eq(result.status, 1);
    ASSERT_CONTAINS(result.output, "no device matches CLPOOL_DEVICE=\"abacus\"");
}
END_TEST

#ifndef _WIN32 /* whose loader finds drivers in the registry */
START_TEST(with_no_driver_the_error_says_what_to_install) {
    char setting[600];
    ck_assert_int_eq(mkdir(scratch("vendors").text, 0700), 0);
    snprintf(setting, sizeof setting, "OCL_ICD_VENDORS=%s", scratch("vendors").text);
    process_result result = run_pool_once(setting);
    ck_assert_int_eq(result.status, 1);
    ASSERT_CONTAINS(result.output, "no OpenCL driver is installed");
    ASSERT_CONTAINS(result.output, "pocl-opencl-icd");
    ASSERT_CONTAINS(result.output, "mesa-opencl-icd");
    ASSERT_CONTAINS(result.output, "intel-opencl-icd");
    ASSERT_CONTAINS(result.output, "nvidia-opencl-icd");
}
END_TEST
#endif

START_TEST(contradictory_or_uninitialised_options_are_refused) {
    clpool_runtime *created;
    clpool_options both = {.device = "cpu", .queue = clpool_runtime_queue(runtime)};
    ASSERT_REFUSED(clpool_runtime_create(&both, &created), CLPOOL_INVALID_ARGUMENT, "only one");
    ASSERT_REFUSED(clpool_runtime_create(&(clpool_options){.cache_limit_bytes = -7}, &created),
                   CLPOOL_INVALID_ARGUMENT, "-7");
    ASSERT_REFUSED(clpool_runtime_create(&(clpool_options){.reserved[12] = 1}, &created),
                   CLPOOL_INVALID_ARGUMENT, "reserved");
    ASSERT_REFUSED(clpool_runtime_create(NULL, NULL), CLPOOL_INVALID_ARGUMENT, "runtime is NULL");
    ASSERT_REFUSED(clpool_finish(NULL), CLPOOL_INVALID_ARGUMENT, "runtime is NULL");
}
END_TEST

static cl_uint references_to(cl_command_queue queue) {
    cl_uint count;
    ASSERT_CL(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

START_TEST(an_adopted_queue_is_retained_and_given_back) {
    cl_command_queue queue = create_queue(0);
    clpool_runtime *guest = create_runtime((clpool_options){.queue = queue});
    ck_assert_ptr_eq(clpool_runtime_queue(guest), queue);
    ck_assert_ptr_eq(clpool_runtime_context(guest), clpool_runtime_context(runtime));
    ck_assert_str_eq(clpool_runtime_device(guest)->name, clpool_runtime_device(runtime)->name);
    ck_assert_uint_eq(references_to(queue), 2);
    clpool_runtime_destroy(guest);
    ck_assert_uint_eq(references_to(queue), 1);
    ASSERT_CL(clReleaseCommandQueue(queue));
}
END_TEST

START_TEST(work_on_the_callers_queue_and_buffers_outlives_the_runtime) {
    cl_command_queue queue = create_queue(0);
    job own = describe_job(create_runtime((clpool_options){.queue = queue}), 5);
    float output[JOB_OUTPUTS];
    own.x.buffer =
        create_buffer(CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, sizeof own.input, own.input);
    own.y.buffer = create_buffer(CL_MEM_WRITE_ONLY, sizeof output, NULL);
    cl_event gate = create_gate();
    ck_assert_ok(pool_job(&own, &(clpool_launch){.wait_list = &gate, .wait_count = 1}));
    clpool_runtime_destroy(own.runtime);
    open_gate(gate);
    ASSERT_CL(
        clEnqueueReadBuffer(queue, own.y.buffer, CL_TRUE, 0, sizeof output, output, 0, NULL, NULL));
    ck_assert(same_floats(output, own.expected, JOB_OUTPUTS));
    release_job(&own);
    ASSERT_CL(clReleaseCommandQueue(queue));
}
END_TEST

int main(void) {
    TCase *tests = tests_with_fixture();
    tcase_add_test(tests, usable_devices_are_listed_best_first);
    tcase_add_test(tests, unfit_devices_are_listed_apart);
    tcase_add_test(tests, the_queue_of_an_unfit_device_is_refused);
    tcase_add_test(tests, listing_counts_all_but_fills_only_the_capacity);
    tcase_add_test(tests, a_device_is_chosen_by_position_kind_or_part_of_a_name);
    tcase_add_loop_test(tests, a_request_that_matches_nothing_lists_the_devices, 0, 4);
    tcase_add_test(tests, the_environment_chooses_the_device);
#ifndef _WIN32
    tcase_add_test(tests, with_no_driver_the_error_says_what_to_install);
#endif
    tcase_add_test(tests, contradictory_or_uninitialised_options_are_refused);
    tcase_add_test(tests, an_adopted_queue_is_retained_and_given_back);
    tcase_add_test(tests, work_on_the_callers_queue_and_buffers_outlives_the_runtime);
    return run_tests("devices", tests);
}
