#include "support/device.h"

#include <stdio.h>

static clpool_runtime *runtime;
static long launches, programs;
static char last_variant[64];

static void count_launch(const clpool_profile *profile, void *user_data) {
    (void)user_data;
    snprintf(last_variant, sizeof last_variant, "%s", profile->variant);
    launches++;
    programs += profile->compiled;
}

clpool_runtime *test_runtime(void) {
    /* Saving a binary makes PoCL compile the program a second time. */
    clpool_options options = {.no_disk_cache = true, .on_profile = count_launch};
    if (!runtime)
        ck_assert_ok(clpool_runtime_create(&options, &runtime));
    return runtime;
}

bool lacks_float64(void) {
    return !clpool_runtime_device(test_runtime())->has_float64;
}

const char *last_test_variant(void) {
    ck_assert_ok(clpool_finish(test_runtime()));
    return last_variant;
}

long test_launches(void) {
    ck_assert_ok(clpool_finish(test_runtime()));
    return launches;
}

static void close_runtime(void) {
    clpool_runtime_destroy(runtime);
    runtime = NULL;
    printf("%ld launches of %ld programs\n", launches, programs);
}

TCase *device_tests(void) {
    TCase *tests = tcase_create("device");
    tcase_add_unchecked_fixture(tests, NULL, close_runtime);
    return tests;
}
