#include "fixture.h"
#include "network.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    THREADS = 8,
    ROUNDS = 100,
};

typedef struct worker {
    pthread_t thread;
    int number;
    bool right;
} worker;

static pthread_barrier_t start;

static void run_together(void *(*task)(void *)) {
    worker workers[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.number = i};
        ck_assert_int_eq(pthread_create(&workers[i].thread, NULL, task, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    pthread_barrier_destroy(&start);
    for (int i = 0; i < THREADS; i++)
        ck_assert_msg(workers[i].right, "thread %d went wrong", i);
}

static void *pool_repeatedly(void *argument) {
    worker *self = argument;
    self->right = true;
    pthread_barrier_wait(&start);
    for (int round = 0; round < ROUNDS && self->right; round++)
        self->right = pools_correctly(runtime, round * THREADS + self->number) &&
                      (round % 10 != self->number || clpool_finish(runtime) == CLPOOL_OK);
    return NULL;
}

START_TEST(eight_threads_share_a_runtime_and_compile_once) {
    replace_runtime((clpool_options){.cache_dir = scratch("cache").text});
    run_together(pool_repeatedly);
    ck_assert_int_eq(spy.sources_given, 1);
}
END_TEST

/* Each has shapes of its own, and the first also tunes, which outdates the others' plans. */
static void *run_every_family(void *argument) {
    worker *self = argument;
    self->right = true;
    pthread_barrier_wait(&start);
    for (int round = 0; round < ROUNDS && self->right; round++) {
        clpool_tuning tuning = {0};
        bool tunes = self->number == 0 && round == ROUNDS / 4;
        self->right =
            network_is_right(runtime, round * THREADS + self->number, tunes ? &tuning : NULL) &&
            (!tunes || clpool_tuning_save(runtime) == CLPOOL_OK);
    }
    return NULL;
}

START_TEST(eight_threads_pool_split_convolve_and_tune_on_one_runtime) {
    replace_runtime((clpool_options){.tuning_file = scratch("tuning.txt").text});
    run_together(run_every_family);
}
END_TEST

/* Not atomic: callbacks come one at a time. */
static void count_record(const clpool_profile *profile, void *count) {
    (void)profile;
    ++*(int *)count;
}

START_TEST(each_launch_of_eight_threads_is_reported_once) {
    static int count;
    replace_runtime((clpool_options){.on_profile = count_record, .profile_user_data = &count});
    run_together(pool_repeatedly);
    ck_assert_ok(clpool_finish(runtime));
    ck_assert_int_eq(count, THREADS * ROUNDS);
}
END_TEST

static void *pool_on_own_runtime(void *argument) {
    worker *self = argument;
    clpool_runtime *own;
    pthread_barrier_wait(&start);
    self->right =
        clpool_runtime_create(NULL, &own) == CLPOOL_OK && pools_correctly(own, self->number);
    clpool_runtime_destroy(own);
    return NULL;
}

START_TEST(eight_threads_make_their_own_runtimes) {
    run_together(pool_on_own_runtime);
}
END_TEST

static void *fail_in_own_way(void *argument) {
    worker *self = argument;
    char number[] = {(char)('1' + self->number), ',', '\0'};
    pool_job(&work, &(clpool_launch){.wait_count = (size_t)self->number + 1});
    pthread_barrier_wait(&start);
    self->right = strstr(clpool_last_error(), number) != NULL;
    return NULL;
}

START_TEST(each_thread_has_its_own_error_text) {
    run_together(fail_in_own_way);
}
END_TEST

static sem_t compiling, may_compile;

static void hold_compiler(void) {
    sem_post(&compiling);
    sem_wait(&may_compile);
}

static void *average(void *argument) {
    worker *self = argument;
    self->right = average_job(&work, NULL) == CLPOOL_OK;
    return NULL;
}

/* If it did, this would never end. */
START_TEST(compiling_does_not_block_calls_of_other_programs) {
    replace_runtime((clpool_options){.no_disk_cache = true});
    ck_assert(pools_correctly(runtime, 1));
    sem_init(&compiling, 0, 0);
    sem_init(&may_compile, 0, 0);
    spy.before_compiling = hold_compiler;
    worker compiler;
    ck_assert_int_eq(pthread_create(&compiler.thread, NULL, average, &compiler), 0);
    sem_wait(&compiling);
    job unplanned = describe_job(runtime, 2);
    unplanned.x.strides[0]++;
    bool right = prepare_job(&unplanned) && pool_job(&unplanned, NULL) == CLPOOL_OK &&
                 job_is_right(&unplanned);
    sem_post(&may_compile);
    pthread_join(compiler.thread, NULL);
    release_job(&unplanned);
    ck_assert_ok(clpool_finish(runtime)); /* PoCL can crash if the process ends with work pending */
    ck_assert(right && compiler.right);
}
END_TEST

int main(void) {
    TCase *tests = tests_with_fixture();
    tcase_add_test(tests, eight_threads_share_a_runtime_and_compile_once);
    tcase_add_test(tests, eight_threads_pool_split_convolve_and_tune_on_one_runtime);
    tcase_add_test(tests, each_launch_of_eight_threads_is_reported_once);
    tcase_add_test(tests, eight_threads_make_their_own_runtimes);
    tcase_add_test(tests, each_thread_has_its_own_error_text);
    tcase_add_test(tests, compiling_does_not_block_calls_of_other_programs);
    return run_tests("threads", tests);
}
