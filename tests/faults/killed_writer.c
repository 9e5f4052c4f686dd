/* The test starts this program again, as the writer. */
#include "runtime/job.h"
#include "support/suite.h"
#include "wrappers.h"

#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

static void note_compiling(const clpool_profile *profile, void *compiled) {
    *(bool *)compiled = profile->compiled;
}

static bool pools_with_cache(const char *folder, bool *compiled) {
    clpool_options options = {.cache_dir = folder, .on_profile = note_compiling};
    options.profile_user_data = compiled;
    clpool_runtime *runtime;
    bool right = !clpool_runtime_create(&options, &runtime) && pools_correctly(runtime, 0);
    clpool_runtime_destroy(runtime);
    return right;
}

START_TEST(half_an_entry_is_never_loaded_and_does_not_block_the_next_writer) {
    char folder[] = "/tmp/clpool-test-XXXXXX", self[] = "/proc/self/exe";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    pid_t writer;
    int status;
    ck_assert_int_eq(
        posix_spawn(&writer, self, NULL, NULL, (char *[]){self, folder, NULL}, environ), 0);
    ck_assert_int_eq(waitpid(writer, &status, 0), writer);
    ck_assert(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    clpool_cache_usage left;
    ck_assert_ok(clpool_cache_info(folder, &left));
    ck_assert(left.entries == 0 && left.bytes > 0);

    bool compiled = false;
    ck_assert(pools_with_cache(folder, &compiled) && compiled);
    ck_assert(pools_with_cache(folder, &compiled) && !compiled);
    ck_assert_ok(clpool_cache_clear(folder));
    ck_assert_int_eq(rmdir(folder), 0);
}
END_TEST

int main(int argc, char **argv) {
    dies_while_writing = argc > 1;
    if (dies_while_writing)
        return !pools_with_cache(argv[1], &(bool){false});
    TCase *tests = tcase_create("killed writer");
    tcase_add_test(tests, half_an_entry_is_never_loaded_and_does_not_block_the_next_writer);
    return run_tests("killed writer", tests);
}
