/* The selftest command: every variant of every operation, on the first case that suits it. */
#include "device.h"
#include "trial.h"

#include <stdio.h>
#include <string.h>

static const flag selftest_flags[] = {
    {"filter", "TEXT", "only rows whose \"operation/variant\" contains this"},
    {"list", NULL, "name the rows, and run nothing"},
    {0},
};

typedef struct selftest {
    const arguments *args;
    clpool_runtime *runtime;
    int rows, rows_done, rows_failed;
} selftest;

typedef void row_visitor(selftest *state, const char *operation, const char *variant);

static bool is_chosen(const arguments *args, const char *operation, const char *variant) {
    const char *filter = flag_text(args, "filter"), *only = flag_text(args, "variant");
    char name[256];
    snprintf(name, sizeof name, "%s/%s", operation, variant);
    return (!filter || strstr(name, filter)) && (!only || strcmp(variant, only) == 0);
}

static void for_each_row(selftest *state, row_visitor *visit) {
    const char *operation, *variant;
    for (size_t i = 0; (operation = clpool_operation_name(i)); i++)
        for (size_t j = 0; (variant = clpool_variant_name(operation, j)); j++)
            if (is_chosen(state->args, operation, variant))
                visit(state, operation, variant);
}

static void count_row(selftest *state, const char *operation, const char *variant) {
    if (flag_text(state->args, "list"))
        printf("%s/%s\n", operation, variant);
    state->rows++;
}

static void test_row(selftest *state, const char *operation, const char *variant) {
    /* The name goes out first, to show which row a driver hangs or crashes on. */
    printf("%3d/%d  %-37s %-14s ", ++state->rows_done, state->rows, operation, variant);
    fflush(stdout);
    layer_case row = {.name = ""};
    char message[CASE_MESSAGE_SIZE] = "the operation has no case";
    clpool_status status = CLPOOL_UNSUPPORTED;
    for (size_t i = 0;
         status == CLPOOL_UNSUPPORTED && find_case(FOR_SELFTEST, operation, variant, i, &row); i++)
        status = run_case(state->runtime, &row, operation, &(clpool_launch){.variant = variant},
                          message);
    const char *verdict = status == CLPOOL_UNSUPPORTED ? "UNTESTED" : status ? "FAILED" : "ok";
    printf("%-9s %s, %s%s%s%s\n", verdict, row.name, row.layout ? "NHWC" : "NCHW",
           row.window.index_format == CLPOOL_INDEX_WINDOW ? ", window indices" : "",
           status ? ": " : "", status ? message : "");
    state->rows_failed += status != CLPOOL_OK;
}

static bool test_rows(selftest *state) {
    if (!open_device(state->args, (clpool_options){0}, &state->runtime))
        return false;
    const clpool_device *device = clpool_runtime_device(state->runtime);
    printf("%s (%s, driver %s)\n", device->name, device->platform, device->driver_version);
    for_each_row(state, test_row);
    if (state->rows_failed)
        return FAIL("%d of %d did not pass", state->rows_failed, state->rows);
    printf("All %d passed.\n", state->rows);
    return true;
}

static bool run(const arguments *args) {
    selftest state = {.args = args};
    for_each_row(&state, count_row);
    if (state.rows == 0)
        return FAIL_USAGE("no operation and variant match; see 'clpool selftest --list'");
    if (flag_text(args, "list"))
        return true;
    bool ok = test_rows(&state);
    clpool_runtime_destroy(state.runtime);
    return ok;
}

const command selftest_command = {
    .name = "selftest",
    .summary = "Check every kernel against a plain reference on this driver",
    .usage = "[FLAGS]",
    .details =
        "Each variant of each operation runs in float32 on the first case that suits it,\n"
        "whichever kind of device it is meant for. A wrong answer fails the test, and so\n"
        "does a variant that no case suits. The first run compiles for about a second a row.\n",
    .examples = "  clpool selftest\n"
                "  clpool selftest --filter max_unpool --device gpu\n"
                "  clpool selftest --variant general\n",
    .flags = {selftest_flags, device_flags},
    .run = run,
};
