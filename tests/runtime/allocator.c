/* Borrowed buffers, and pooling's scratch. tests/conv/workspace.c has the workspace. */
#include "fixture.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>

enum {
    KIB = 1 << 10,
    MIB = 1 << 20,
    THREADS = 4,
};

static clpool_tensor bytes_tensor(int64_t bytes) {
    return clpool_tensor_dense(NULL, CLPOOL_UINT8, CLPOOL_CHANNELS_FIRST, 1, &bytes);
}

static clpool_tensor borrow(int64_t bytes, cl_command_queue queue) {
    clpool_tensor tensor = bytes_tensor(bytes);
    ck_assert_ok(clpool_borrow(runtime, &tensor, queue));
    return tensor;
}

/* Returns the buffer that the tensor had. */
static cl_mem give_back(clpool_tensor tensor) {
    cl_mem buffer = tensor.buffer;
    ck_assert_ok(clpool_give_back(runtime, &tensor));
    ck_assert_ptr_null(tensor.buffer);
    return buffer;
}

static clpool_memory_usage usage(void) {
    clpool_memory_usage found;
    ck_assert_ok(clpool_memory_info(runtime, &found));
    return found;
}

static int64_t size_of(cl_mem buffer) {
    size_t size;
    ASSERT_CL(clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL));
    return (int64_t)size;
}

static void fill_after(cl_event gate, cl_command_queue queue, cl_mem buffer) {
    ASSERT_CL(clEnqueueFillBuffer(queue, buffer, "x", 1, 0, 1, 1, &gate, NULL));
}

static void finish_and_release(cl_command_queue queue) {
    ASSERT_CL(clFinish(queue));
    ASSERT_CL(clReleaseCommandQueue(queue));
}

/* Takes scratch for the indices that it finds. */
static clpool_status find_gradient(const job *done, const clpool_tensor *gx,
                                   const clpool_launch *launch) {
    return clpool_max_pool_backward_from_values(runtime, &job_window, &done->x, &done->y, &done->y,
                                                gx, launch);
}

static bool is_gradient(const job *done, const clpool_tensor *gx) {
    float found[JOB_INPUTS];
    return clpool_download(runtime, gx, found, NULL) == CLPOOL_OK &&
           same_floats(found, done->expected_gradient, JOB_INPUTS);
}

START_TEST(a_steady_loop_makes_no_buffer_after_its_first_round) {
    ck_assert_ok(pool_job(&work, NULL));
    for (int round = 0; round < 20; round++) {
        if (round < 2)
            spy.buffers_made = 0;
        clpool_tensor gx = work.x, other = borrow(3 * KIB - round, NULL);
        ck_assert_ok(clpool_borrow(runtime, &gx, NULL));
        ck_assert_ok(find_gradient(&work, &gx, NULL));
        ck_assert(round % 10 || is_gradient(&work, &gx));
        give_back(other);
        give_back(gx);
        ck_assert_int_eq(spy.buffers_made, round ? 0 : 3);
    }
    ck_assert_int_eq(usage().buffers_created, 3);
    ck_assert_ok(clpool_finish(runtime));
}
END_TEST

START_TEST(a_buffer_wastes_at_most_an_eighth) {
    spy.largest_allocation = 5 * MIB + 1;
    replace_runtime((clpool_options){0});
    for (int64_t bytes = 1; bytes <= 5 * MIB; bytes += 1 + bytes / 37) {
        int64_t size = size_of(give_back(borrow(bytes, NULL)));
        ck_assert(size >= bytes && (size == 512 || size <= bytes + bytes / 8));
        ck_assert_int_eq(size_of(give_back(borrow(size, NULL))), size);
    }
    ck_assert_int_le(usage().buffers_created, 8 * 14);
    ck_assert_int_eq(size_of(give_back(borrow(5 * MIB + 1, NULL))), 5 * MIB + 1);
    clpool_tensor large = bytes_tensor(5 * MIB + 2);
    ASSERT_REFUSED(clpool_borrow(runtime, &large, NULL), CLPOOL_TOO_LARGE, "largest allocation");
}
END_TEST

START_TEST(an_in_order_queue_reuses_a_buffer_whose_work_is_pending) {
    cl_command_queue queue = _i ? create_queue(0) : clpool_runtime_queue(runtime);
    cl_command_queue other = create_queue(0);
    cl_event gate = create_gate();
    clpool_tensor first = borrow(KIB, queue);
    fill_after(gate, queue, first.buffer);
    give_back(first);
    clpool_tensor elsewhere = borrow(KIB, other), again = borrow(KIB, queue);
    open_gate(gate);
    ASSERT_CL(clFinish(queue));
    ck_assert_ptr_ne(give_back(elsewhere), first.buffer);
    ck_assert_ptr_eq(give_back(again), first.buffer);
    finish_and_release(other);
    if (_i)
        finish_and_release(queue);
}
END_TEST

/* Another queue, the same out-of-order one, and that as the runtime's own. */
START_TEST(other_reuse_waits_until_the_work_has_ended) {
    cl_command_queue queue = create_queue(_i ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
    if (_i == 2)
        replace_runtime((clpool_options){.queue = queue});
    cl_command_queue next = _i ? queue : NULL;
    cl_event gate = create_gate();
    clpool_tensor first = borrow(KIB, queue);
    fill_after(gate, queue, first.buffer);
    give_back(first);
    clpool_tensor early = borrow(KIB, next);
    open_gate(gate);
    ASSERT_CL(clFinish(queue));
    ck_assert_ptr_ne(early.buffer, first.buffer);
    ck_assert_ptr_eq(give_back(borrow(KIB, next)), first.buffer);
    give_back(early);
    finish_and_release(queue);
}
END_TEST

START_TEST(a_buffer_whose_last_command_failed_is_not_reused) {
    cl_command_queue queue = create_queue(0);
    give_back(borrow(KIB, queue));
    finish_and_release(queue);
    spy.commands_fail = true;
    give_back(borrow(KIB, NULL));
    ck_assert_int_eq(usage().buffers_created, 2);
    ck_assert_int_eq(usage().held_bytes, KIB);
}
END_TEST

START_TEST(usage_follows_loans_and_trimming) {
    clpool_tensor small = borrow(1000, NULL), large = borrow(MIB, NULL), empty = borrow(0, NULL);
    ck_assert_ptr_null(give_back(empty));
    give_back(large);
    ck_assert_ok(pool_job(&work, NULL));
    clpool_tensor gx = work.x;
    gx.buffer = small.buffer;
    ck_assert_ok(find_gradient(&work, &gx, NULL));
    clpool_memory_usage expected = {.borrowed_buffers = 1,
                                    .borrowed_bytes = KIB,
                                    .peak_borrowed_bytes = MIB + KIB,
                                    .held_bytes = MIB + KIB + 512,
                                    .peak_held_bytes = MIB + KIB + 512,
                                    .scratch_bytes = 512,
                                    .buffers_created = 3};
    clpool_memory_usage found = usage();
    ck_assert(memcmp(&found, &expected, sizeof found) == 0);

    ck_assert_ok(clpool_memory_trim(runtime));
    ck_assert(is_gradient(&work, &gx));
    ck_assert_int_eq(usage().peak_held_bytes, expected.peak_held_bytes);
    ck_assert_ok(clpool_memory_reset_peaks(runtime));
    expected.peak_borrowed_bytes = expected.held_bytes = expected.peak_held_bytes = KIB;
    expected.scratch_bytes = 0;
    found = usage();
    ck_assert(memcmp(&found, &expected, sizeof found) == 0);
    give_back(small);
}
END_TEST

START_TEST(the_limit_releases_idle_buffers_and_then_refuses) {
    replace_runtime((clpool_options){.borrow_limit_bytes = MIB});
    give_back(borrow(MIB / 2, NULL));
    clpool_tensor all = borrow(MIB, NULL), more = bytes_tensor(1);
    ASSERT_REFUSED(clpool_borrow(runtime, &more, NULL), CLPOOL_OUT_OF_MEMORY,
                   "1048576 are borrowed, and the limit is 1048576");
    ck_assert_ptr_null(more.buffer);
    ck_assert(usage().retries == 1 && usage().failures == 1 && usage().peak_held_bytes == MIB);

    clpool_tensor gx = work.x;
    gx.buffer = all.buffer;
    ck_assert_ok(pool_job(&work, NULL));
    ck_assert_ok(find_gradient(&work, &gx, NULL));
    ck_assert(is_gradient(&work, &gx));
    give_back(all);
    give_back(borrow(1, NULL));
}
END_TEST

START_TEST(the_default_limit_is_the_devices_memory) {
    spy.memory_bytes = MIB;
    replace_runtime((clpool_options){0});
    give_back(borrow(MIB, NULL));
    clpool_tensor more = bytes_tensor(MIB + 1);
    ASSERT_REFUSED(clpool_borrow(runtime, &more, NULL), CLPOOL_OUT_OF_MEMORY, "limit is 1048576");
}
END_TEST

static const cl_int shortages[] = {CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_RESOURCES,
                                   CL_OUT_OF_HOST_MEMORY};

START_TEST(a_shortage_releases_idle_buffers_before_it_is_reported) {
    clpool_tensor tensor = bytes_tensor(MIB);
    spy.shortage = shortages[_i];
    give_back(borrow(KIB, NULL));
    spy.buffers_refused = 1;
    ck_assert_ok(clpool_allocate(runtime, &tensor));
    clpool_release(&tensor);
    ck_assert_int_eq(usage().held_bytes, 0);

    give_back(borrow(KIB, NULL));
    spy.buffers_refused = 3;
    ASSERT_REFUSED(clpool_borrow(runtime, &tensor, NULL), CLPOOL_OUT_OF_MEMORY, "clCreateBuffer");
    ASSERT_REFUSED(clpool_allocate(runtime, &tensor), CLPOOL_OUT_OF_MEMORY, "1048576 bytes");
    ck_assert(usage().retries == 2 && usage().failures == 1 && usage().held_bytes == 0);
    give_back(borrow(MIB, NULL));
}
END_TEST

START_TEST(a_driver_that_allocates_lazily_is_made_to_decide_at_once) {
    spy.has_own_memory = true;
    spy.shortage = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    replace_runtime((clpool_options){0});
    cl_command_queue queue = create_queue(_i ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
    give_back(borrow(KIB, queue));
    spy.migrations_refused = 1;
    job own = work;
    ck_assert_ok(clpool_borrow(runtime, &own.y, queue));
    ck_assert(usage().retries == 1 && usage().held_bytes == 512);
    ck_assert_ok(pool_job(&own, &(clpool_launch){.queue = queue}));
    ASSERT_CL(clFinish(queue));
    ck_assert(job_is_right(&own));

    clpool_tensor tensor = bytes_tensor(MIB);
    spy.migrations_refused = 1;
    ASSERT_REFUSED(clpool_borrow(runtime, &tensor, queue), CLPOOL_OUT_OF_MEMORY, "Migrate");
    give_back(own.y);
    finish_and_release(queue);
}
END_TEST

START_TEST(misuse_is_refused) {
    clpool_tensor tensor = borrow(KIB, NULL), copy = tensor;
    clpool_runtime *other = create_runtime((clpool_options){0});
    ASSERT_REFUSED(clpool_give_back(other, &tensor), CLPOOL_INVALID_ARGUMENT, "not borrowed");
    ASSERT_REFUSED(clpool_give_back(runtime, &work.x), CLPOOL_INVALID_ARGUMENT, "not borrowed");
    ASSERT_REFUSED(clpool_borrow(runtime, &copy, clpool_runtime_queue(other)),
                   CLPOOL_INVALID_ARGUMENT, "queue belongs to another context");
    clpool_runtime_destroy(other);
    ASSERT_REFUSED(clpool_give_back(NULL, &tensor), CLPOOL_INVALID_ARGUMENT, "runtime is NULL");
    give_back(tensor);
    ASSERT_REFUSED(clpool_give_back(runtime, &copy), CLPOOL_INVALID_ARGUMENT, "given back already");
    ASSERT_REFUSED(clpool_borrow(runtime, NULL, NULL), CLPOOL_INVALID_ARGUMENT, "tensor is NULL");
    ASSERT_REFUSED(clpool_memory_info(runtime, NULL), CLPOOL_INVALID_ARGUMENT, "usage is NULL");
    ASSERT_REFUSED(clpool_memory_trim(NULL), CLPOOL_INVALID_ARGUMENT, "runtime is NULL");
    ASSERT_REFUSED(clpool_memory_reset_peaks(NULL), CLPOOL_INVALID_ARGUMENT, "runtime is NULL");
    ASSERT_REFUSED(clpool_runtime_create(&(clpool_options){.borrow_limit_bytes = -1}, &other),
                   CLPOOL_INVALID_ARGUMENT, "borrow_limit_bytes is negative");
}
END_TEST

static cl_uint references_to(cl_mem buffer) {
    cl_uint count;
    ASSERT_CL(clGetMemObjectInfo(buffer, CL_MEM_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

START_TEST(a_borrowed_buffer_outlives_its_queue_and_its_runtime) {
    cl_command_queue queue = create_queue(0);
    clpool_tensor kept = borrow(sizeof work.input, queue), returned = borrow(KIB, queue);
    finish_and_release(queue);
    give_back(returned);
    queue = create_queue(0);
    replace_runtime((clpool_options){.queue = queue});
    finish_and_release(queue);
    ck_assert_uint_eq(references_to(kept.buffer), 1);
    clpool_release(&work.x);
    work.x.buffer = kept.buffer;
    ck_assert_ok(clpool_upload(runtime, &work.x, work.input, NULL));
    ck_assert_ok(pool_job(&work, NULL));
    ck_assert(job_is_right(&work));
}
END_TEST

static int by_address(const void *a, const void *b) {
    return memcmp(&((const clpool_tensor *)a)->buffer, &((const clpool_tensor *)b)->buffer,
                  sizeof(cl_mem));
}

START_TEST(thousands_are_borrowed_at_once) {
    enum {
        COUNT = 10000
    };
    static clpool_tensor all[COUNT];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < COUNT; i++)
            all[i] = borrow(1 + i * 7919 % 2000, NULL);
        qsort(all, COUNT, sizeof *all, by_address);
        for (int i = 0; i < COUNT; i++) {
            ck_assert(i == 0 || all[i].buffer != all[i - 1].buffer);
            give_back(all[i]);
        }
        ck_assert(usage().buffers_created == COUNT && usage().borrowed_bytes == 0);
    }
}
END_TEST

/* Gives its input back while the work on it is pending. */
static void *pool_in_borrowed_buffers(void *own_job) {
    job *own = own_job;
    for (int round = 0; round < 50; round++) {
        clpool_tensor gx = own->x;
        if (clpool_borrow(runtime, &own->x, NULL) || clpool_borrow(runtime, &own->y, NULL) ||
            clpool_borrow(runtime, &gx, NULL) ||
            clpool_upload(runtime, &own->x, own->input, NULL) || pool_job(own, NULL) ||
            find_gradient(own, &gx, NULL) || clpool_give_back(runtime, &own->x) ||
            clpool_give_back(runtime, &own->y) ||
            (round % 16 == 0 && clpool_memory_trim(runtime)) || !is_gradient(own, &gx) ||
            clpool_give_back(runtime, &gx))
            return own;
    }
    return NULL;
}

START_TEST(threads_keep_their_own_results) {
    static job jobs[THREADS];
    pthread_t threads[THREADS];
    void *failed[THREADS];
    for (int i = 0; i < THREADS; i++) {
        jobs[i] = describe_job(runtime, i);
        ck_assert_int_eq(pthread_create(&threads[i], NULL, pool_in_borrowed_buffers, &jobs[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], &failed[i]);
    for (int i = 0; i < THREADS; i++)
        ck_assert_ptr_null(failed[i]);
    ck_assert_ok(clpool_memory_trim(runtime));
    ck_assert(usage().held_bytes == 0 && usage().borrowed_buffers == 0);
}
END_TEST

START_TEST(scratch_that_is_outgrown_is_released) {
    clpool_window pointwise = {.rank = 1, .size = {1}};
    for (int64_t length = KIB; length <= 3 * KIB; length += KIB) {
        clpool_tensor gx = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 3,
                                               (int64_t[]){1, 1, length});
        clpool_tensor same = gx;
        same.buffer = work.x.buffer;
        same.strides[2] = 0;
        ck_assert_ok(clpool_borrow(runtime, &gx, NULL));
        ck_assert_ok(clpool_max_pool_backward_from_values(runtime, &pointwise, &same, &same, &same,
                                                          &gx, NULL));
        ck_assert_int_eq(usage().scratch_bytes, length);
        give_back(gx);
    }
    ck_assert_ok(clpool_finish(runtime));
}
END_TEST

START_TEST(held_calls_get_scratch_of_their_own_of_which_eight_are_kept) {
    enum {
        CALLS = 10
    };
    cl_command_queue queue = create_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    clpool_tensor gx[CALLS];
    ck_assert_ok(pool_job(&work, NULL));
    ck_assert_ok(clpool_finish(runtime));
    cl_event gate = create_gate();
    for (int i = 0; i < CALLS; i++) {
        gx[i] = work.x;
        ck_assert_ok(clpool_allocate(runtime, &gx[i]));
        ck_assert_ok(find_gradient(
            &work, &gx[i], &(clpool_launch){.queue = queue, .wait_list = &gate, .wait_count = 1}));
    }
    open_gate(gate);
    finish_and_release(queue);
    ck_assert_ok(find_gradient(&work, &gx[0], NULL));
    ck_assert(usage().buffers_created == CALLS && usage().scratch_bytes == 8 * 512);
    for (int i = 0; i < CALLS; i++) {
        ck_assert(is_gradient(&work, &gx[i]));
        clpool_release(&gx[i]);
    }
}
END_TEST

static sem_t enqueuing, may_go_on;
static _Thread_local bool is_stalled;

static bool stall_once(cl_kernel kernel) {
    (void)kernel;
    if (is_stalled) {
        is_stalled = false;
        sem_post(&enqueuing);
        sem_wait(&may_go_on);
    }
    return true;
}

static void *convolve_slowly(void *launch) {
    clpool_tensor w = clpool_tensor_dense(work.x.buffer, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 4,
                                          (int64_t[]){work.x.shape[1], work.x.shape[1], 1, 1});
    clpool_tensor y = work.x;
    is_stalled = true;
    bool failed = clpool_allocate(runtime, &y) || clpool_conv(runtime, &(clpool_window){.rank = 2},
                                                              1, &work.x, &w, NULL, &y, launch);
    clpool_release(&y);
    if (is_stalled)
        sem_post(&enqueuing);
    return failed ? launch : NULL;
}

/* The convolution fills the workspace: first stuck in the driver, then behind an event. */
START_TEST(pooling_never_waits_for_a_convolution) {
    replace_runtime((clpool_options){.workspace_limit_bytes = 64 * KIB});
    cl_event gate = create_gate();
    clpool_launch held = {
        .queue = create_queue(0), .wait_list = &gate, .wait_count = 1, .variant = "cpu_tiles"};
    sem_init(&enqueuing, 0, 0);
    sem_init(&may_go_on, 0, 0);
    spy.lets_launch = stall_once;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, convolve_slowly, &held), 0);
    sem_wait(&enqueuing);
    int64_t workspace = usage().scratch_bytes;
    job own = describe_job(runtime, 1);
    void *beside_enqueuing = pool_in_borrowed_buffers(&own), *convolution;
    sem_post(&may_go_on);
    pthread_join(thread, &convolution);
    void *beside_held = pool_in_borrowed_buffers(&own);
    open_gate(gate);
    finish_and_release(held.queue);
    ck_assert_int_eq(workspace, 64 * KIB);
    ck_assert(!convolution && !beside_enqueuing && !beside_held);
}
END_TEST

int main(void) {
    TCase *tests = tests_with_fixture();
    tcase_add_test(tests, a_steady_loop_makes_no_buffer_after_its_first_round);
    tcase_add_test(tests, a_buffer_wastes_at_most_an_eighth);
    tcase_add_loop_test(tests, an_in_order_queue_reuses_a_buffer_whose_work_is_pending, 0, 2);
    tcase_add_loop_test(tests, other_reuse_waits_until_the_work_has_ended, 0, 3);
    tcase_add_test(tests, a_buffer_whose_last_command_failed_is_not_reused);
    tcase_add_test(tests, usage_follows_loans_and_trimming);
    tcase_add_test(tests, the_limit_releases_idle_buffers_and_then_refuses);
    tcase_add_test(tests, the_default_limit_is_the_devices_memory);
    tcase_add_loop_test(tests, a_shortage_releases_idle_buffers_before_it_is_reported, 0, 3);
    tcase_add_loop_test(tests, a_driver_that_allocates_lazily_is_made_to_decide_at_once, 0, 2);
    tcase_add_test(tests, misuse_is_refused);
    tcase_add_test(tests, a_borrowed_buffer_outlives_its_queue_and_its_runtime);
    tcase_add_test(tests, thousands_are_borrowed_at_once);
    tcase_add_test(tests, threads_keep_their_own_results);
    tcase_add_test(tests, scratch_that_is_outgrown_is_released);
    tcase_add_test(tests, held_calls_get_scratch_of_their_own_of_which_eight_are_kept);
    tcase_add_test(tests, pooling_never_waits_for_a_convolution);
    return run_tests("allocator", tests);
}
