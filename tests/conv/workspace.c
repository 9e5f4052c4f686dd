/* The workspace under threads, queues and a limit: test_conv_workspace [slow]. */
#include "conv/tensors.h"
#include "conv/trial.h"
#include "support/random.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

enum {
    CHANNELS = 64,
    THREADS = 4,
    ROUNDS = 8,
    ROOM_FOR_ONE = 100 << 10,
    DEFAULT_LIMIT = 256 << 20
};

/* Every buffer of the process passes through here, CLBlast's too. */
static atomic_long buffers_made, bytes_made, largest_buffer;

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host_ptr,
                      cl_int *errcode_ret) {
    buffers_made++;
    bytes_made += (long)size;
    if ((long)size > largest_buffer)
        largest_buffer = (long)size;
    return (__extension__(__typeof__(clCreateBuffer) *)
                dlsym(RTLD_NEXT, "clCreateBuffer"))(context, flags, size, host_ptr, errcode_ret);
}

static clpool_runtime *runtime;

static void open_runtime(int64_t limit) {
    ck_assert_ok(clpool_runtime_create(
        &(clpool_options){.no_disk_cache = true, .workspace_limit_bytes = limit}, &runtime));
}

static void close_runtime(void) {
    release_tensors();
    clpool_runtime_destroy(runtime);
    runtime = NULL;
}

/* A 1x1 layer whose every output is CHANNELS * weight * weight. */
typedef struct job {
    clpool_tensor x, w, y;
    double result;
    clpool_launch launch;
    bool failed;
} job;

static job open_job(double weight, const char *variant, cl_command_queue_properties properties) {
    job j = {make_tensor(runtime, CLPOOL_FLOAT32, SHAPE(2, CHANNELS, 150), VALUES(weight)),
             make_tensor(runtime, CLPOOL_FLOAT32, SHAPE(CHANNELS, CHANNELS, 1), VALUES(weight)),
             make_tensor(runtime, CLPOOL_FLOAT32, SHAPE(2, CHANNELS, 150), VALUES(0)),
             CHANNELS * weight * weight,
             {.variant = variant, .accumulate = true},
             false};
    j.launch.queue = clCreateCommandQueue(clpool_runtime_context(runtime),
                                          clpool_runtime_device(runtime)->id, properties, NULL);
    ck_assert_ptr_nonnull(j.launch.queue);
    return j;
}

/* `after` may be NULL. */
static cl_event start(job *j, cl_event after) {
    cl_event event = NULL;
    clpool_launch launch = j->launch;
    launch.wait_list = &after;
    launch.wait_count = after != NULL;
    launch.event = &event;
    j->failed |= clpool_conv(runtime, &(clpool_window){.rank = 1}, 1, &j->x, &j->w, NULL, &j->y,
                             &launch) != CLPOOL_OK;
    return event;
}

static void await(job *j, cl_event event) {
    j->failed |= clWaitForEvents(1, &event) != CL_SUCCESS;
    clReleaseEvent(event);
}

static void close_job(job *j, int runs) {
    ck_assert(!j->failed);
    ck_assert(holds(runtime, &j->y, VALUES(runs * j->result)));
    clReleaseCommandQueue(j->launch.queue);
}

static void *run_chain(void *own_job) {
    cl_event last = NULL;
    for (int round = 0; round < ROUNDS; round++) {
        cl_event next = start(own_job, last);
        if (last)
            clReleaseEvent(last);
        last = next;
    }
    await(own_job, last);
    return NULL;
}

START_TEST(threads_on_queues_of_both_kinds_keep_their_own_sums) {
    open_runtime(_i ? ROOM_FOR_ONE : 0);
    job jobs[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        jobs[i] = open_job(i + 1, i < THREADS / 2 ? "cpu_tiles" : "clblast",
                           i % 2 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
    for (int i = 0; i < THREADS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, run_chain, &jobs[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        close_job(&jobs[i], ROUNDS);
}
END_TEST

START_TEST(repeated_calls_share_one_buffer_within_the_limit) {
    open_runtime(ROOM_FOR_ONE);
    job j = open_job(2, _i ? "clblast" : "cpu_tiles", 0);
    buffers_made = bytes_made = 0;
    run_chain(&j);
    ck_assert_int_eq(buffers_made, 1);
    ck_assert_int_le(bytes_made, ROOM_FOR_ONE);
    close_job(&j, ROUNDS);
}
END_TEST

/* With room, the second call ends while the first is held up. Without, it takes its turn. */
START_TEST(a_held_call_delays_another_queue_only_for_lack_of_room) {
    open_runtime(_i ? ROOM_FOR_ONE : 0);
    job held = open_job(2, "cpu_tiles", 0), other = open_job(3, "cpu_tiles", 0);
    cl_event gate = clCreateUserEvent(clpool_runtime_context(runtime), NULL);
    bytes_made = 0;
    cl_event first = start(&held, gate), second = start(&other, NULL);
    if (_i)
        ck_assert_int_le(bytes_made, ROOM_FOR_ONE);
    else
        ck_assert_int_eq(clWaitForEvents(1, &second), CL_SUCCESS);
    ck_assert(holds(runtime, &held.y, VALUES(0)));
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    await(&held, first);
    await(&other, second);
    close_job(&held, 1);
    close_job(&other, 1);
}
END_TEST

/* The second call needs more than the first one's buffer, and more than that leaves. */
START_TEST(a_larger_call_replaces_a_held_buffer_and_runs_after_it) {
    open_runtime(ROOM_FOR_ONE);
    job held = open_job(2, "cpu_tiles", 0), larger = open_job(3, "clblast", 0);
    held.x.shape[1] = held.w.shape[1] = 1;
    held.result /= CHANNELS;
    cl_event gate = clCreateUserEvent(clpool_runtime_context(runtime), NULL);
    buffers_made = 0;
    cl_event first = start(&held, gate), second = start(&larger, NULL);
    clpool_memory_usage usage;
    ck_assert_ok(clpool_memory_info(runtime, &usage));
    bool waits = holds(runtime, &larger.y, VALUES(0));
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    await(&held, first);
    await(&larger, second);
    ck_assert(waits);
    ck_assert_int_eq(buffers_made, 2);
    ck_assert_int_le(usage.peak_held_bytes, ROOM_FOR_ONE);
    close_job(&held, 1);
    close_job(&larger, 1);
}
END_TEST

START_TEST(without_room_the_general_kernel_runs_and_a_forced_route_is_refused) {
    ck_assert_refused(
        clpool_runtime_create(&(clpool_options){.workspace_limit_bytes = -1}, &runtime),
        CLPOOL_INVALID_ARGUMENT, "workspace_limit_bytes");
    open_runtime(1);
    job j = open_job(2, NULL, 0);
    buffers_made = 0;
    await(&j, start(&j, NULL));
    ck_assert_int_eq(buffers_made, 0);
    ck_assert_refused(clpool_conv(runtime, &(clpool_window){.rank = 1}, 1, &j.x, &j.w, NULL, &j.y,
                                  &(clpool_launch){.variant = "clblast"}),
                      CLPOOL_UNSUPPORTED, "workspace");
    close_job(&j, 1);
}
END_TEST

static cl_uint count_references(cl_context context) {
    cl_uint count = 0;
    clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

START_TEST(clblast_lets_go_of_a_destroyed_runtimes_context) {
    open_runtime(0);
    cl_context context = clpool_runtime_context(runtime);
    clRetainContext(context);
    job j = open_job(2, "clblast", 0);
    await(&j, start(&j, NULL));
    close_job(&j, 1);
    close_runtime();
    /* The driver's threads drop their last commands a moment after those end. */
    for (int i = 0; i < 1000 && count_references(context) > 1; i++)
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    ck_assert_uint_eq(count_references(context), 1);
    clReleaseContext(context);
}
END_TEST

/* The weights are changed against the contract, which shows whether they are read again. */
START_TEST(packed_weights_are_reused_until_released_or_given_other_weights) {
    open_runtime(0);
    clpool_window window = {.rank = 1};
    clpool_tensor x = make_tensor(runtime, CLPOOL_FLOAT32, SHAPE(2, CHANNELS, 150), VALUES(1));
    clpool_tensor y = make_tensor(runtime, CLPOOL_FLOAT32, SHAPE(2, CHANNELS, 150), VALUES(0));
    clpool_tensor w[3];
    for (int i = 0; i < 3; i++)
        w[i] = make_tensor(runtime, CLPOOL_FLOAT32, SHAPE(CHANNELS, CHANNELS, 1), VALUES(i + 1));
    clpool_packed_weights packed = {0};
    clpool_launch launch = {.variant = _i ? "gpu_products" : "cpu_tiles",
                            .packed_weights = &packed};
#define CONVOLVES_TO(weights, weight)                                                              \
    ck_assert_ok(clpool_conv(runtime, &window, 1, &x, weights, NULL, &y, &launch));                \
    ck_assert(holds(runtime, &y, VALUES(CHANNELS *(weight))))
    CONVOLVES_TO(&w[0], 1);
    ck_assert_int_eq(clEnqueueCopyBuffer(clpool_runtime_queue(runtime), w[1].buffer, w[0].buffer, 0,
                                         0, (size_t)clpool_tensor_bytes(w), 0, NULL, NULL),
                     CL_SUCCESS);
    buffers_made = 0;
    CONVOLVES_TO(&w[0], 1);
    ck_assert_int_eq(buffers_made, 0);
    clpool_release_packed_weights(&packed);
    ck_assert_ptr_null(packed.buffer);
    CONVOLVES_TO(&w[0], 2);
    CONVOLVES_TO(&w[2], 3);
    clpool_release_packed_weights(&packed);
}
END_TEST

/* Unfolded whole, this image would take 2.2 GB. */
START_TEST(a_large_layer_runs_inside_the_default_limit) {
    open_runtime(0);
    conv_trial trial = {.operation = (conv_operation)(_i / 2),
                        .variant = _i % 2 ? "clblast" : NULL,
                        .window = {.rank = 2, .padding = CLPOOL_PAD_SAME},
                        .batch = 1,
                        .groups = 1,
                        .inputs = CHANNELS,
                        .outputs = CHANNELS,
                        .size = {360, 480},
                        .taps = {7, 7},
                        .left_out = 1u << BIAS,
                        .stride = 4099};
    buffers_made = largest_buffer = 0;
    check_trial(runtime, &trial);
    ck_assert_int_eq(buffers_made, 4); /* x, y, w and the workspace */
    ck_assert_int_le(largest_buffer, DEFAULT_LIMIT);
}
END_TEST

int main(int argc, char **argv) {
    TCase *tests = tcase_create("workspace");
    tcase_add_checked_fixture(tests, NULL, close_runtime);
    if (argc > 1 && strcmp(argv[1], "slow") == 0) {
        tcase_add_loop_test(tests, a_large_layer_runs_inside_the_default_limit, 0, 6);
        return run_tests("conv_large", tests);
    }
    tcase_add_loop_test(tests, threads_on_queues_of_both_kinds_keep_their_own_sums, 0, 2);
    tcase_add_loop_test(tests, repeated_calls_share_one_buffer_within_the_limit, 0, 2);
    tcase_add_loop_test(tests, a_held_call_delays_another_queue_only_for_lack_of_room, 0, 2);
    tcase_add_test(tests, a_larger_call_replaces_a_held_buffer_and_runs_after_it);
    tcase_add_test(tests, without_room_the_general_kernel_runs_and_a_forced_route_is_refused);
    tcase_add_loop_test(tests, packed_weights_are_reused_until_released_or_given_other_weights, 0,
                        2);
    tcase_add_test(tests, clblast_lets_go_of_a_destroyed_runtimes_context);
    return run_tests("conv_workspace", tests);
}
