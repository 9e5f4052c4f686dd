/* Builds that fail because of the driver's own folder. */
#include "fixture.h"

#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>

static char folder[] = "/tmp/clpool-pocl-XXXXXX";

static int remove_entry(const char *name, const struct stat *info, int kind, struct FTW *position) {
    (void)info, (void)kind, (void)position;
    return remove(name);
}

static int remove_folder(void) {
    return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* A limit on the size of files stands for a full disk. */
static void limit_files(bool limited) {
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = limited ? 1000 : limit.rlim_max;
    setrlimit(RLIMIT_FSIZE, &limit);
}

static const int faults[] = {ENOENT, EACCES, EFBIG};

START_TEST(a_broken_folder_is_named_and_the_call_works_once_it_is_mended) {
    replace_runtime((clpool_options){.no_disk_cache = true});
    int fault = faults[_i];
    ck_assert_int_eq(remove_folder(), 0);
    if (fault != ENOENT)
        ck_assert_int_eq(mkdir(folder, fault == EACCES ? 0500 : 0700), 0);
    obey_permissions(true);
    limit_files(fault == EFBIG);
    clpool_status status = pool_job(&work, NULL);
    limit_files(false);
    obey_permissions(false);
    ck_assert(mkdir(folder, 0700) == 0 || chmod(folder, 0700) == 0);

    ASSERT_REFUSED(status, CLPOOL_IO_ERROR, folder);
    ASSERT_CONTAINS(clpool_last_error(), strerror(fault));
    ck_assert(pools_correctly(runtime, 1));
}
END_TEST

/* PoCL read the variable at its start, so clpool looks in a sound folder and finds no fault. */
START_TEST(a_log_without_an_error_gets_the_likely_causes) {
    replace_runtime((clpool_options){.no_disk_cache = true});
    ck_assert_int_eq(remove_folder(), 0);
    setenv("POCL_CACHE_DIR", scratch(".").text, 1);
    clpool_status status = pool_job(&work, NULL);
    setenv("POCL_CACHE_DIR", folder, 1);
    ck_assert_int_eq(mkdir(folder, 0700), 0);
    ASSERT_REFUSED(status, CLPOOL_BUILD_FAILED, "may be missing, unwritable or full");
}
END_TEST

static bool runs_on_pocl(void) {
    clpool_runtime *probe;
    /* Without a device, the tests run and say why. */
    bool pocl = clpool_runtime_create(NULL, &probe) != CLPOOL_OK ||
                strcmp(clpool_runtime_device(probe)->platform, "Portable Computing Language") == 0;
    clpool_runtime_destroy(probe);
    return pocl;
}

int main(void) {
    if (!mkdtemp(folder) || setenv("POCL_CACHE_DIR", folder, 1) != 0)
        return EXIT_FAILURE;
    if (!runs_on_pocl()) {
        puts("skipped: the device is not PoCL's");
        return remove_folder();
    }
    TCase *tests = tests_with_fixture();
    tcase_add_loop_test(tests, a_broken_folder_is_named_and_the_call_works_once_it_is_mended, 0,
                        sizeof faults / sizeof *faults);
    tcase_add_test(tests, a_log_without_an_error_gets_the_likely_causes);
    int status = run_tests("driver_cache", tests);
    remove_folder();
    return status;
}
