#include "fixture.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <utime.h>

#define CACHE "deep/cache"
#define OWN_NAME(digit) CACHE "/0123456789abcdef0123456789abcde" digit

typedef struct start_cost {
    int compiled, loaded;
} start_cost;

static unsigned char bytes[8 << 20];

static void use_cache(int64_t limit_bytes) {
    replace_runtime(
        (clpool_options){.cache_dir = scratch(CACHE).text, .cache_limit_bytes = limit_bytes});
    spy.sources_given = spy.binaries_given = 0;
}

/* Pools on a new runtime, and checks what the driver was given. */
static void assert_start(start_cost expected) {
    use_cache(0);
    ck_assert_msg(pools_correctly(runtime, 1), "%s", clpool_last_error());
    ck_assert_int_eq(spy.sources_given, expected.compiled);
    ck_assert_int_eq(spy.binaries_given, expected.loaded);
}

static const start_cost cold = {.compiled = 1}, warm = {.loaded = 1};

static clpool_cache_usage usage(void) {
    clpool_cache_usage found;
    ck_assert_ok(clpool_cache_info(scratch(CACHE).text, &found));
    return found;
}

static path only_file(void) {
    DIR *listing = opendir(scratch(CACHE).text);
    ck_assert_ptr_nonnull(listing);
    char name[sizeof CACHE + sizeof(struct dirent)];
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.' && count++ == 0)
            snprintf(name, sizeof name, CACHE "/%s", entry->d_name);
    closedir(listing);
    ck_assert_int_eq(count, 1);
    return scratch(name);
}

static bool exists(path file) {
    return access(file.text, F_OK) == 0;
}

static void backdate(path file, time_t seconds) {
    time_t then = time(NULL) - seconds;
    ck_assert_int_eq(utime(file.text, &(struct utimbuf){then, then}), 0);
}

static path plant(const char *name, size_t size, time_t age_seconds) {
    write_file(scratch(name), bytes, size);
    backdate(scratch(name), age_seconds);
    return scratch(name);
}

START_TEST(a_warm_start_compiles_nothing) {
    ck_assert_int_eq(usage().entries, 0);
    assert_start(cold);
    ck_assert_str_eq(usage().dir, scratch(CACHE).text);
    ck_assert_int_eq(usage().entries, 1);
    ck_assert_int_eq(usage().bytes, read_file(only_file(), bytes, sizeof bytes));
    assert_start(warm);
}
END_TEST

START_TEST(a_program_is_saved_after_its_first_launch) {
    use_cache(0);
    cl_event gate = create_gate();
    for (int i = 0; i < 2; i++)
        ck_assert_ok(pool_job(&work, &(clpool_launch){.wait_list = &gate, .wait_count = 1}));
    ck_assert_int_eq(usage().entries, 0);
    open_gate(gate);
    ck_assert_ok(clpool_finish(runtime));
    ck_assert_int_eq(usage().entries, 1);
}
END_TEST

START_TEST(a_program_that_has_not_run_is_saved_by_compile_only_or_destroy) {
    use_cache(0);
    ck_assert_ok(average_job(&work, &(clpool_launch){.compile_only = true}));
    ck_assert_int_eq(usage().entries, 1);
    cl_event gate = create_gate(), done;
    ck_assert_ok(
        pool_job(&work, &(clpool_launch){.wait_list = &gate, .wait_count = 1, .event = &done}));
    use_cache(0);
    ck_assert_int_eq(usage().entries, 2);
    open_gate(gate);
    await(done);
    assert_start(warm);
}
END_TEST

START_TEST(a_damaged_entry_never_reaches_the_driver_and_is_replaced) {
    assert_start(cold);
    size_t size = read_file(only_file(), bytes, sizeof bytes);
    ck_assert_uint_lt(size, sizeof bytes);
    const size_t wrong_sizes[] = {0, 10, size / 2, size - 1, size + 1};
    for (size_t i = 0; i < sizeof wrong_sizes / sizeof *wrong_sizes; i++) {
        write_file(only_file(), bytes, wrong_sizes[i]);
        assert_start(cold);
    }
    const size_t flipped_bytes[] = {0, 8, 24, 32, size / 2, size - 1};
    for (size_t i = 0; i < sizeof flipped_bytes / sizeof *flipped_bytes; i++) {
        bytes[flipped_bytes[i]] ^= 1;
        write_file(only_file(), bytes, size);
        bytes[flipped_bytes[i]] ^= 1;
        assert_start(cold);
    }
    assert_start(warm);
}
END_TEST

START_TEST(another_drivers_entry_is_not_used_even_under_the_right_name) {
    spy.driver_version = "an older one";
    assert_start(cold);
    path older = only_file();
    size_t size = read_file(older, bytes, sizeof bytes);
    spy.driver_version = NULL;
    assert_start(cold);
    ck_assert_int_eq(unlink(older.text), 0);
    write_file(only_file(), bytes, size);
    assert_start(cold);
}
END_TEST

START_TEST(a_binary_that_the_driver_refuses_is_a_miss) {
    assert_start(cold);
    spy.refuse_binaries = true;
    assert_start((start_cost){.compiled = 1, .loaded = 1});
}
END_TEST

START_TEST(a_folder_that_cannot_be_made_is_a_miss) {
    clpool_cache_usage found;
    plant("deep", 1, 0);
    assert_start(cold);
    ASSERT_REFUSED(clpool_cache_info(scratch("deep").text, &found), CLPOOL_IO_ERROR,
                   "Not a directory");
}
END_TEST

#ifndef _WIN32 /* which has no modes, and no pipes in folders */
static mode_t permissions(path file) {
    struct stat info;
    ck_assert_int_eq(stat(file.text, &info), 0);
    return info.st_mode & 0777;
}

START_TEST(a_pipe_in_place_of_an_entry_is_a_miss) {
    assert_start(cold);
    path entry = only_file();
    ck_assert_int_eq(unlink(entry.text), 0);
    ck_assert_int_eq(mkfifo(entry.text, 0600), 0);
    assert_start(cold);
}
END_TEST

START_TEST(the_folder_is_private_or_else_unused) {
    clpool_cache_usage found;
    assert_start(cold);
    ck_assert_int_eq(permissions(scratch(CACHE)), 0700);
    ck_assert_int_eq(permissions(only_file()), 0600);
    ck_assert_int_eq(chmod(scratch(CACHE).text, 0770), 0);
    assert_start(cold);
    ASSERT_REFUSED(clpool_cache_info(scratch(CACHE).text, &found), CLPOOL_IO_ERROR, "chmod 700");
    ck_assert_int_eq(chmod(scratch(CACHE).text, 0700), 0);
    assert_start(warm);
    if (geteuid() == 0 && chown(scratch(CACHE).text, 1, 1) == 0)
        assert_start(cold);
}
END_TEST

START_TEST(a_read_only_folder_is_read_and_left_as_it_is) {
    assert_start(cold);
    path entry = only_file();
    ck_assert_int_eq(chmod(entry.text, 0400), 0);
    ck_assert_int_eq(chmod(scratch(CACHE).text, 0500), 0);
    obey_permissions(true);
    assert_start(warm);
    ck_assert_ok(average_job(&work, NULL));
    ck_assert_ok(clpool_finish(runtime));
    ASSERT_REFUSED(clpool_cache_clear(scratch(CACHE).text), CLPOOL_IO_ERROR, "Permission denied");
    ck_assert_str_eq(only_file().text, entry.text);
    obey_permissions(false);
    ck_assert_int_eq(chmod(scratch(CACHE).text, 0700), 0);
}
END_TEST
#endif

START_TEST(a_path_may_be_longer_than_windows_usual_limit) {
    path folder = scratch("");
    size_t used = strlen(folder.text), length = 240; /* with an entry's name, over 260 */
    memset(folder.text + used, 'a', length - used);
    folder.text[length] = '\0';
    for (int start = 0; start < 2; start++) {
        replace_runtime((clpool_options){.cache_dir = folder.text});
        ck_assert(pools_correctly(runtime, 1));
    }
    ck_assert_int_eq(spy.binaries_given, 1);
    ck_assert_ok(clpool_cache_clear(folder.text));
}
END_TEST

START_TEST(no_disk_cache_makes_no_folder) {
    replace_runtime((clpool_options){.cache_dir = scratch(CACHE).text, .no_disk_cache = true});
    ck_assert(pools_correctly(runtime, 1));
    replace_runtime((clpool_options){0});
    ck_assert(!exists(scratch("deep")));
}
END_TEST

START_TEST(the_least_recently_used_entries_make_room) {
    assert_start(cold);
    path used_again = only_file();
    backdate(used_again, 300);
    path older = plant(OWN_NAME("0") ".clpool", sizeof bytes, 200);
    path newer = plant(OWN_NAME("1") ".clpool", sizeof bytes, 100);
    assert_start(warm);
    use_cache(usage().bytes);
    ck_assert_ok(average_job(&work, &(clpool_launch){.compile_only = true}));
    ck_assert(exists(used_again) && exists(newer) && !exists(older));
    ck_assert_int_eq(usage().entries, 3);
}
END_TEST

START_TEST(an_entry_above_the_limit_is_not_kept) {
    use_cache(100);
    ck_assert(pools_correctly(runtime, 1));
    ck_assert_int_eq(usage().bytes, 0);
}
END_TEST

START_TEST(what_a_killed_writer_left_goes_once_it_is_old) {
    assert_start(cold);
    ck_assert_ok(clpool_cache_clear(scratch(CACHE).text));
    path abandoned = plant(OWN_NAME("0") ".clpool-partial", 10, 3600);
    path being_written = plant(OWN_NAME("1") ".clpool-partial", 10, 0);
    assert_start(cold);
    ck_assert(!exists(abandoned) && exists(being_written));
    ck_assert_int_eq(usage().entries, 1);
}
END_TEST

START_TEST(clearing_removes_only_the_caches_own_files) {
    ck_assert_ok(clpool_cache_clear(scratch(CACHE).text));
    assert_start(cold);
    path own[] = {only_file(), plant(OWN_NAME("0") ".clpool-partial", 10, 0)};
    path others[] = {plant(CACHE "/notes.clpool", 10, 3600), plant(OWN_NAME("1"), 10, 3600),
                     plant(OWN_NAME("2") ".clpool.bak", 10, 3600)};
    ck_assert_ok(clpool_cache_clear(scratch(CACHE).text));
    ck_assert(!exists(own[0]) && !exists(own[1]));
    ck_assert(exists(others[0]) && exists(others[1]) && exists(others[2]));
    ck_assert_int_eq(usage().bytes, 0);
}
END_TEST

static path setting(const char *name, const char *file) {
    path text;
    snprintf(text.text, sizeof text.text, "%s=%.400s", name, scratch(file).text);
    return text;
}

START_TEST(the_environment_gives_the_default_folder) {
    path xdg = setting("XDG_CACHE_HOME", "xdg"), home = setting(CACHE_VARIABLE, "home");
    const char *with_xdg[] = {"CLPOOL_CACHE_DIR=", xdg.text, home.text, NULL};
    const char *with_home[] = {"XDG_CACHE_HOME=", "CLPOOL_CACHE_DIR=", home.text, NULL};
    clpool_cache_usage found;
    ck_assert_int_eq(exit_status(start_pool_once(_i ? with_xdg : with_home, scratch("log").text)),
                     0);
    ck_assert_ok(clpool_cache_info(
        scratch(_i ? "xdg/clpool" : "home" BELOW_CACHE_VARIABLE "/clpool").text, &found));
    ck_assert_int_eq(found.entries, 1);
}
END_TEST

START_TEST(processes_that_start_cold_together_leave_one_good_entry) {
    pid_t processes[8];
    path cache = setting("CLPOOL_CACHE_DIR", CACHE);
    for (int i = 0; i < 8; i++)
        processes[i] = start_pool_once((const char *[]){cache.text, NULL}, scratch("log").text);
    for (int i = 0; i < 8; i++)
        ck_assert_int_eq(exit_status(processes[i]), 0);
    ck_assert_int_eq(usage().bytes, read_file(only_file(), bytes, sizeof bytes));
    assert_start(warm);
}
END_TEST

int main(void) {
    TCase *tests = tests_with_fixture();
    tcase_add_test(tests, a_warm_start_compiles_nothing);
    tcase_add_test(tests, a_program_is_saved_after_its_first_launch);
    tcase_add_test(tests, a_program_that_has_not_run_is_saved_by_compile_only_or_destroy);
    tcase_add_test(tests, a_damaged_entry_never_reaches_the_driver_and_is_replaced);
    tcase_add_test(tests, another_drivers_entry_is_not_used_even_under_the_right_name);
    tcase_add_test(tests, a_binary_that_the_driver_refuses_is_a_miss);
    tcase_add_test(tests, a_folder_that_cannot_be_made_is_a_miss);
#ifndef _WIN32
    tcase_add_test(tests, a_pipe_in_place_of_an_entry_is_a_miss);
    tcase_add_test(tests, the_folder_is_private_or_else_unused);
    tcase_add_test(tests, a_read_only_folder_is_read_and_left_as_it_is);
#endif
    tcase_add_test(tests, a_path_may_be_longer_than_windows_usual_limit);
    tcase_add_test(tests, no_disk_cache_makes_no_folder);
    tcase_add_test(tests, the_least_recently_used_entries_make_room);
    tcase_add_test(tests, an_entry_above_the_limit_is_not_kept);
    tcase_add_test(tests, what_a_killed_writer_left_goes_once_it_is_old);
    tcase_add_test(tests, clearing_removes_only_the_caches_own_files);
    tcase_add_loop_test(tests, the_environment_gives_the_default_folder, 0, 2);
    tcase_add_test(tests, processes_that_start_cold_together_leave_one_good_entry);
    return run_tests("cache", tests);
}
