#include "fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

clpool_runtime *runtime;
job work;
static char folder[256];

static void set_up(void) {
    spy = (driver_spy){0};
    /* Every test thereby tries a space, and letters that no one code page has. */
    make_temporary_folder(u8"clpool-test \u00fc\u6e2c", folder, sizeof folder);
    replace_runtime((clpool_options){0});
}

static int remove_entry(const char *name, const struct stat *info, int kind, struct FTW *position) {
    (void)info, (void)position;
    return kind == FTW_DP ? rmdir(name) : unlink(name);
}

static void tear_down(void) {
    release_job(&work);
    clpool_runtime_destroy(runtime);
    runtime = NULL;
    ck_assert_int_eq(nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

TCase *tests_with_fixture(void) {
    TCase *tests = tcase_create("runtime");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    return tests;
}

path scratch(const char *name) {
    path result;
    snprintf(result.text, sizeof result.text, "%s/%s", folder, name);
    return result;
}

size_t read_file(path file, void *bytes, size_t capacity) {
    FILE *stream = fopen(file.text, "rb");
    ck_assert_ptr_nonnull(stream);
    size_t size = fread(bytes, 1, capacity, stream);
    fclose(stream);
    return size;
}

void write_file(path file, const void *bytes, size_t size) {
    FILE *stream = fopen(file.text, "wb");
    ck_assert_ptr_nonnull(stream);
    ck_assert_uint_eq(fwrite(bytes, 1, size, stream), size);
    ck_assert_int_eq(fclose(stream), 0);
}

clpool_runtime *create_runtime(clpool_options options) {
    clpool_runtime *created;
    ck_assert_ok(clpool_runtime_create(&options, &created));
    return created;
}

void replace_runtime(clpool_options options) {
    release_job(&work);
    clpool_runtime_destroy(runtime);
    runtime = NULL; /* in case the next line fails the test */
    runtime = create_runtime(options);
    work = describe_job(runtime, 0);
    ck_assert_msg(prepare_job(&work), "%s", clpool_last_error());
}

cl_command_queue create_queue(cl_command_queue_properties properties) {
    cl_int code;
    cl_command_queue queue = clCreateCommandQueue(
        clpool_runtime_context(runtime), clpool_runtime_device(runtime)->id, properties, &code);
    ASSERT_CL(code);
    return queue;
}

cl_mem create_buffer(cl_mem_flags flags, size_t size, void *host) {
    cl_int code;
    cl_mem buffer = clCreateBuffer(clpool_runtime_context(runtime), flags, size, host, &code);
    ASSERT_CL(code);
    return buffer;
}

cl_event create_gate(void) {
    cl_int code;
    cl_event gate = clCreateUserEvent(clpool_runtime_context(runtime), &code);
    ASSERT_CL(code);
    return gate;
}

void open_gate(cl_event gate) {
    ASSERT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    ASSERT_CL(clReleaseEvent(gate));
}

void await(cl_event event) {
    ASSERT_CL(clWaitForEvents(1, &event));
    ASSERT_CL(clReleaseEvent(event));
}

bool is_pending(cl_event event) {
    cl_int status;
    ASSERT_CL(
        clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status > CL_COMPLETE;
}

clpool_status average_job(const job *averaged, const clpool_launch *launch) {
    return clpool_avg_pool(averaged->runtime, &job_window, &averaged->x, &averaged->y, launch);
}

process_result run_pool_once(const char *setting) {
    path log = scratch("log");
    process_result result = {
        .status = exit_status(start_pool_once((const char *[]){setting, NULL}, log.text))};
    read_file(log, result.output, sizeof result.output - 1);
    return result;
}
