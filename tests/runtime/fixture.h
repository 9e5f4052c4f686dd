/* What the runtime's tests share. */
#ifndef TESTS_RUNTIME_FIXTURE_H
#define TESTS_RUNTIME_FIXTURE_H

#include "job.h"
#include "spy.h"
#include "support/device.h"
#include "support/suite.h"
#include "system.h"

#include <string.h>

#define ASSERT_CL(call) ck_assert_int_eq(call, CL_SUCCESS)
#define ASSERT_CONTAINS(text, part)                                                                \
    ck_assert_msg(strstr(text, part), "\"%s\" lacks \"%s\"", text, part)
#define ASSERT_REFUSED(call, status, reason)                                                       \
    do {                                                                                           \
        ck_assert_str_eq(clpool_status_name(call), #status);                                       \
        ASSERT_CONTAINS(clpool_last_error(), reason);                                              \
    } while (0)

/* Each test starts with a default runtime, a prepared job on it, an idle spy and an empty private
 * folder. */
extern clpool_runtime *runtime;
extern job work;
TCase *tests_with_fixture(void);

typedef struct path {
    char text[512];
} path;

/* A name in the test's folder. */
path scratch(const char *name);

/* Reads at most `capacity` bytes, and returns how many. */
size_t read_file(path file, void *bytes, size_t capacity);
void write_file(path file, const void *bytes, size_t size);

clpool_runtime *create_runtime(clpool_options options);

/* Moves the job to a new runtime, which the fixture then owns. */
void replace_runtime(clpool_options options);

/* These use the runtime's context. */
cl_command_queue create_queue(cl_command_queue_properties properties);
cl_mem create_buffer(cl_mem_flags flags, size_t size, void *host);
cl_event create_gate(void);

/* Completes and releases a user event. */
void open_gate(cl_event gate);

/* Waits for an event and releases it. */
void await(cl_event event);
bool is_pending(cl_event event);

/* Needs another program than pool_job(). */
clpool_status average_job(const job *averaged, const clpool_launch *launch);

typedef struct process_result {
    int status;
    char output[4096];
} process_result;

process_result run_pool_once(const char *setting);

#endif
