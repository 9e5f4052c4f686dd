/* Reading, using and rewriting the tuning file. */
#include "support/random.h"
#include "tuned.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ENTRY(choice) "THIS | " JOB_KEY " | N=1 | " choice
#define TENSOR(type, layout, ...)                                                                  \
    clpool_tensor_dense(NULL, CLPOOL_##type, CLPOOL_CHANNELS_##layout, 4, (int64_t[]){__VA_ARGS__})

static const clpool_launch plan_only = {.compile_only = true};

static void open_sample(void) {
    reopen_with(read_text((path){SAMPLES "/version1.txt"}).bytes);
}

static clpool_tuning_file info(void) {
    clpool_tuning_file file;
    ck_assert_ok(clpool_tuning_info(runtime, &file));
    return file;
}

/* Makes a row to save. It is quick, since no program compiles that the runtime does not have. */
static void tune_job(void) {
    clpool_tuning tuning = {0};
    spy.replacement_source = "not a program";
    ck_assert_ok(pool_job(&work, &(clpool_launch){.tuning = &tuning}));
    spy.replacement_source = NULL;
}

START_TEST(every_entry_of_the_version_1_sample_is_found) {
    open_sample();
    ck_assert(info().entries == 5 && info().other_entries == 1 && info().unreadable_lines == 0);
    ASSERT_CONTAINS(run_job(), "tuning chose general strip=2 streaming=1 runs=4 group=64");

    clpool_window window = {.rank = 2,
                            .size = {2, 2},
                            .dilation = {3, 3},
                            .pad_low = {1, 1},
                            .pad_high = {1, 1},
                            .index_format = CLPOOL_INDEX_WINDOW};
    clpool_tensor gx = TENSOR(FLOAT32, LAST, 2, 4, 8, 8), gy = TENSOR(FLOAT32, LAST, 2, 4, 4, 4);
    clpool_tensor indices = TENSOR(UINT8, LAST, 2, 4, 4, 4);
    clpool_launch adding = {.compile_only = true, .accumulate = true};
    ck_assert_ok(clpool_max_pool_backward(runtime, &window, &gy, &indices, &gx, &adding));
    ASSERT_CONTAINS(latest_record(), "tuning chose general runs=1");

    clpool_tensor x = TENSOR(FLOAT32, FIRST, 2, 4, 8, 8), parts[] = {x, x};
    parts[0].shape[1] = 1;
    parts[1].shape[1] = 3;
    clpool_partition partition = {.axis = 1, .count = 2, .dropped = (bool[]){false, true}};
    ck_assert_ok(clpool_split(runtime, &partition, &x, parts, &plan_only));
    ASSERT_CONTAINS(latest_record(), "tuning chose general runs=16");

    clpool_tensor w = TENSOR(FLOAT32, FIRST, 2, 4, 3, 3), y = TENSOR(FLOAT32, FIRST, 2, 2, 6, 6);
    ck_assert_ok(
        clpool_conv(runtime, &(clpool_window){.rank = 2}, 1, &x, &w, NULL, &y, &plan_only));
    ASSERT_CONTAINS(latest_record(), "tuning chose general runs=64");
}
END_TEST

static bool is_tuned(int64_t batch, int64_t channels) {
    clpool_tensor x = TENSOR(FLOAT32, FIRST, batch, channels, 8, 8);
    clpool_tensor y = TENSOR(FLOAT32, FIRST, batch, channels, 4, 4);
    ck_assert_ok(clpool_max_pool(runtime, &job_window, &x, &y, NULL, &plan_only));
    return strstr(latest_record(), "tuning chose");
}

START_TEST(the_entry_of_the_nearest_batch_size_within_reach_counts) {
    open_sample();
    ck_assert(is_tuned(3, 4) && !is_tuned(5, 4) && !is_tuned(1, 5));
    reopen_with(HEADER ENTRY("general"));
    ck_assert(is_tuned(8, 4) && !is_tuned(9, 4));
}
END_TEST

START_TEST(a_forced_variant_or_another_driver_gets_no_tuning) {
    reopen_with(HEADER ENTRY("general runs=1"));
    ck_assert_ok(pool_job(&work, &(clpool_launch){.variant = "general"}));
    ck_assert(!strstr(latest_record(), "tun"));
    spy.driver_version = "a later one";
    reopen();
    ck_assert(!strstr(run_job(), "tun"));
}
END_TEST

static const struct {
    const char *contents, *record;
} readable[] = {
    {"\xef\xbb\xbf# mine\r\n\r\nclpool-tuning 1.0\r\n\t" ENTRY("general\truns=4 \r\n"),
     "chose general runs=4"},
    {"clpool-tuning 1.7 more\n" ENTRY("general warp=3 strip=900 runs=4 | remark | more"),
     "chose general runs=4"},
    {HEADER ENTRY("general runs=1\nnonsense\n") ENTRY("general runs=4"), "chose general runs=4"},
    {"clpool-tuning 1.0\r# mine\r" ENTRY("general runs=4\r"), "chose general runs=4"},
    {HEADER ENTRY("tomorrows"), "not the tuned tomorrows: this call has no such variant"},
    {HEADER ENTRY("cpu_channels"), "not the tuned cpu_channels: "},
};

START_TEST(edits_and_unknown_words_are_no_obstacle) {
    reopen_with(readable[_i].contents);
    ASSERT_CONTAINS(run_job(), readable[_i].record);
}
END_TEST

START_TEST(rewriting_changes_only_the_retuned_line) {
#define BEFORE                                                                                     \
    "\xef\xbb\xbf"                                                                                 \
    "clpool-tuning 1.9\r\n# mine\r\nTHIS | new_op | N=1 | new k=1\r\n"
#define AFTER "A GPU | " JOB_KEY " | N=1 | gpu\r\nTHIS | " JOB_KEY " | N=2 | new\r\nnon\xffsense"
    reopen_with(BEFORE ENTRY("old\r\n") AFTER);
    struct stat before, after;
    ck_assert(chmod(tuning_path().text, 0640) == 0 && stat(tuning_path().text, &before) == 0);
    run_job();
    tune_job();
    ck_assert_ok(clpool_tuning_save(runtime));
    text now = read_text(tuning_path());
    text expected = for_this_device(BEFORE AFTER "\r\n" ENTRY(""));
    ck_assert_msg(strstr(now.bytes, expected.bytes) == now.bytes, "%s", now.bytes);
    ck_assert(info().entries == 3 && info().other_entries == 1 && info().unreadable_lines == 1);
    ck_assert(stat(tuning_path().text, &after) == 0 && after.st_mode == before.st_mode);
}
END_TEST

static const struct {
    const char *contents;
    clpool_status status;
    const char *reason;
} unusable[] = {
    {"clpool-tuning 2.0\n" ENTRY("general\n"), CLPOOL_UNSUPPORTED, "format version 2"},
    {"my thesis\n" ENTRY("general\n"), CLPOOL_IO_ERROR, "no tuning file"},
};

START_TEST(an_unusable_file_is_neither_used_nor_overwritten) {
    reopen_with(unusable[_i].contents);
    ck_assert(!strstr(run_job(), "tun"));
    tune_job();
    clpool_tuning_file file;
    ck_assert_refused(clpool_tuning_info(runtime, &file), unusable[_i].status, unusable[_i].reason);
    ck_assert_refused(clpool_tuning_save(runtime), unusable[_i].status, tuning_path().text);
    text now = read_text(tuning_path()), before = for_this_device(unusable[_i].contents);
    ck_assert_str_eq(now.bytes, before.bytes);
}
END_TEST

START_TEST(a_damaged_file_leaves_results_right) {
    text whole = for_this_device(read_text((path){SAMPLES "/version1.txt"}).bytes);
    int64_t size = (int64_t)strlen(whole.bytes);
    random_source random = random_from(1, 0);
    for (int round = 0; round < 30; round++) {
        text damaged = whole;
        for (int i = 0; i < round; i++)
            damaged.bytes[random_between(&random, 0, size - 1)] =
                (char)random_between(&random, 0, 255);
        write_file(tuning_path(), damaged.bytes, (size_t)random_between(&random, 0, size));
        reopen();
        run_job();
    }
}
END_TEST

static void *save(void *writer) {
    return clpool_tuning_save(writer) == CLPOOL_OK ? writer : NULL;
}

START_TEST(writers_that_save_at_once_lose_nothing) {
    enum {
        WRITERS = 6
    };
    clpool_runtime *writers[WRITERS];
    pthread_t threads[WRITERS];
    path file = scratch("new/folders/tuning.txt");
    for (int i = 0; i < WRITERS; i++) {
        spy.driver_version = (char[]){(char)('1' + i), '\0'};
        replace_runtime((clpool_options){.tuning_file = file.text});
        spy.driver_version = NULL;
        ck_assert_ok(pool_job(&work, NULL));
        tune_job();
        ck_assert_ok(clpool_finish(runtime));
        writers[i] = runtime;
        runtime = NULL;
    }
    for (int i = 0; i < WRITERS; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, save, writers[i]), 0);
    for (int i = 0; i < WRITERS; i++) {
        void *saved;
        ck_assert(pthread_join(threads[i], &saved) == 0 && saved);
        clpool_runtime_destroy(writers[i]);
    }
    replace_runtime((clpool_options){.tuning_file = file.text});
    ck_assert_int_eq(info().other_entries, WRITERS);
}
END_TEST

static void *close_soon(void *file) {
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    fclose(file);
    return NULL;
}

/* Windows replaces no file that is open. */
START_TEST(saving_succeeds_while_another_program_reads_the_file) {
    reopen_with(HEADER);
    run_job();
    tune_job();
    pthread_t reader;
    FILE *file = fopen(tuning_path().text, "rb");
    ck_assert(file && pthread_create(&reader, NULL, close_soon, file) == 0);
    ck_assert_ok(clpool_tuning_save(runtime));
    pthread_join(reader, NULL);
    ck_assert_int_eq(info().entries, 1);
}
END_TEST

#ifndef _WIN32
START_TEST(saving_through_a_link_keeps_the_link) {
    write_file(scratch("target"), "", 0);
    ck_assert_int_eq(symlink("target", tuning_path().text), 0);
    reopen();
    ck_assert_ok(clpool_tuning_save(runtime));
    text target = read_text(scratch("target"));
    ASSERT_CONTAINS(target.bytes, HEADER);
}
END_TEST
#endif

static const char *path_given(const char *variable, clpool_options options) {
    static clpool_tuning_file file;
    set_variable("CLPOOL_TUNING_FILE", variable);
    set_variable("XDG_CONFIG_HOME", scratch("config").text);
    replace_runtime(options);
    set_variable("CLPOOL_TUNING_FILE", "off");
    file = info();
    return file.path;
}

START_TEST(options_outrank_the_environment) {
    ASSERT_CONTAINS(path_given("", (clpool_options){0}),
                    "config" SEPARATOR "clpool" SEPARATOR "tuning.txt");
    ck_assert_str_eq(path_given("theirs", (clpool_options){0}), "theirs");
    ck_assert_str_eq(path_given("off", (clpool_options){.tuning_file = "mine"}), "mine");
    ck_assert_str_eq(path_given("theirs", (clpool_options){.no_tuning_file = true}), "");
    ck_assert_str_eq(path_given("off", (clpool_options){0}), "");
    ASSERT_REFUSED(clpool_tuning_save(runtime), CLPOOL_IO_ERROR, "turned off");
}
END_TEST

int main(void) {
    TCase *tests = tests_with_fixture();
    tcase_add_test(tests, every_entry_of_the_version_1_sample_is_found);
    tcase_add_test(tests, the_entry_of_the_nearest_batch_size_within_reach_counts);
    tcase_add_test(tests, a_forced_variant_or_another_driver_gets_no_tuning);
    tcase_add_loop_test(tests, edits_and_unknown_words_are_no_obstacle, 0, COUNT(readable));
    tcase_add_test(tests, rewriting_changes_only_the_retuned_line);
    tcase_add_loop_test(tests, an_unusable_file_is_neither_used_nor_overwritten, 0,
                        COUNT(unusable));
    tcase_add_test(tests, a_damaged_file_leaves_results_right);
    tcase_add_test(tests, writers_that_save_at_once_lose_nothing);
    tcase_add_test(tests, saving_succeeds_while_another_program_reads_the_file);
#ifndef _WIN32
    tcase_add_test(tests, saving_through_a_link_keeps_the_link);
#endif
    tcase_add_test(tests, options_outrank_the_environment);
    return run_tests("tuning file", tests);
}
