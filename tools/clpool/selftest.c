/* The selftest command: every variant of every operation, on the first case that suits it. */
#include "device.h"
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const flag selftest_flags[] = {
    {"filter", "TEXT", "only rows whose \"operation/variant\" contains this"},
    {"list", NULL, "name the rows, and run nothing"},
    {0},
};

typedef struct selftest {
    const arguments *args;
    clpool_runtime *runtime;
    known_case *cases; /* each is made when it is first needed */
    int rows, rows_done, rows_failed;
} selftest;

/* A family has the operations whose names contain its word. Pooling's cases are in `cases`. */
typedef struct family {
    const char *word;
    family_trial *trial;
} family;

static const family families[] = {
    {"pool", NULL},
    {"split", run_split_trial},
    {"concat", run_split_trial},
    {"conv", run_conv_trial},
};

static const family *family_of(const char *operation) {
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (strstr(operation, families[i].word))
            return &families[i];
    return NULL;
}

typedef bool row_visitor(selftest *state, const char *operation, const char *variant);

static bool is_chosen(const arguments *args, const char *operation, const char *variant) {
    const char *filter = flag_text(args, "filter"), *only = flag_text(args, "variant");
    char name[256];
    snprintf(name, sizeof name, "%s/%s", operation, variant);
    return family_of(operation) && (!filter || strstr(name, filter)) &&
           (!only || strcmp(variant, only) == 0);
}

static bool for_each_row(selftest *state, row_visitor *visit) {
    const char *operation, *variant;
    for (size_t i = 0; (operation = clpool_operation_name(i)); i++)
        for (size_t j = 0; (variant = clpool_variant_name(operation, j)); j++)
            if (is_chosen(state->args, operation, variant) && !visit(state, operation, variant))
                return false;
    return true;
}

static bool count_row(selftest *state, const char *operation, const char *variant) {
    if (flag_text(state->args, "list"))
        printf("%s/%s\n", operation, variant);
    state->rows++;
    return true;
}

static bool make_case(selftest *state, size_t position) {
    known_case *test = &state->cases[position];
    if (test->name[0])
        return true;
    bool ok = known_case_create(position, test);
    for (int which = X; ok && which < QUANTITY_COUNT; which++)
        ok = upload_array(state->runtime, &test->known[which]);
    return ok;
}

static bool test_row(selftest *state, const char *operation, const char *variant) {
    /* The name goes out first, to show which row a driver hangs or crashes on. */
    printf("%3d/%d  %-37s %-14s ", ++state->rows_done, state->rows, operation, variant);
    fflush(stdout);
    family_trial *trial = family_of(operation)->trial;
    const char *case_name = "";
    verdict outcome = trial ? trial(state->runtime, operation, variant, &case_name) : UNSUITED;
    for (size_t tried = 0; !trial && outcome == UNSUITED && tried < known_case_count(); tried++) {
        size_t i = (first_known_case(variant) + tried) % known_case_count();
        if (!make_case(state, i))
            return false;
        outcome = run_trial(state->runtime, &state->cases[i], operation, variant);
        case_name = state->cases[i].name;
    }
    if (outcome == RIGHT)
        printf("ok        %s\n", case_name);
    else
        printf("%-9s %s: %s\n", outcome == WRONG ? "FAILED" : "UNTESTED", case_name,
               failure_text());
    state->rows_failed += outcome != RIGHT;
    return true;
}

static bool test_rows(selftest *state) {
    if (!open_device(state->args, (clpool_options){0}, &state->runtime))
        return false;
    const clpool_device *device = clpool_runtime_device(state->runtime);
    printf("%s (%s, driver %s)\n", device->name, device->platform, device->driver_version);
    if (!for_each_row(state, test_row))
        return false;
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
    state.cases = calloc(known_case_count(), sizeof *state.cases);
    bool ok = state.cases ? test_rows(&state) : FAIL("there is not enough memory for the cases");
    for (size_t i = 0; state.cases && i < known_case_count(); i++)
        known_case_free(&state.cases[i]);
    free(state.cases);
    clpool_runtime_destroy(state.runtime);
    return ok;
}

const command selftest_command = {
    .name = "selftest",
    .summary = "Check every kernel against known answers on this driver",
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
