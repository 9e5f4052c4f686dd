/* The selftest command: variants of operations, each on the first case that suits it. */
#include "device.h"
#include "platform/clock.h"
#include "platform/process.h"
#include "runtime/known_drivers.h"
#include "timing.h"
#include "transcript.h"
#include "trial.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* The default run starts no row after this, which leaves time for the report's timings. */
    DEFAULT_RUN_SECONDS = 80,
};

static const flag selftest_flags[] = {
    {"report", "FILE", "also write the devices, versions, verdicts and a few timings there"},
    {"all", NULL, "run every variant of every operation"},
    {"filter", "TEXT", "run all rows whose \"operation/variant\" contains this"},
    {"list", NULL, "name the rows that --all or --filter would run"},
    {0},
};

typedef struct row {
    const char *operation, *variant;
} row;

typedef struct row_list {
    row *rows;
    size_t count;
} row_list;

static bool matches(const arguments *args, const char *operation, const char *variant) {
    const char *filter = flag_text(args, "filter"), *only = flag_text(args, "variant");
    char name[256];
    snprintf(name, sizeof name, "%s/%s", operation, variant);
    return (!filter || strstr(name, filter)) && (!only || strcmp(variant, only) == 0);
}

/* Counts them, and stores them if there is an array. */
static size_t find_rows(const arguments *args, row *rows) {
    size_t count = 0;
    const char *operation, *variant;
    for (size_t i = 0; (operation = clpool_operation_name(i)); i++)
        for (size_t j = 0; (variant = clpool_variant_name(operation, j)); j++)
            if (matches(args, operation, variant) && (count++, rows))
                rows[count - 1] = (row){operation, variant};
    return count;
}

static bool is_meant_for_device(const char *variant, const clpool_device *device) {
    bool for_cpu = strncmp(variant, "cpu_", strlen("cpu_")) == 0;
    bool for_gpu = strncmp(variant, "gpu_", strlen("gpu_")) == 0 || strcmp(variant, "clblast") == 0;
    return clp_suits_cpu_kernels(device) ? !for_gpu : !for_cpu;
}

/* Whether a row adds to the chosen ones: 1 for another operation, and 2 for another variant. */
static int novelty(row candidate, const row *chosen, size_t count) {
    bool new_operation = true, new_variant = true;
    for (const row *each = chosen; each < chosen + count; each++) {
        new_operation &= strcmp(each->operation, candidate.operation) != 0;
        new_variant &= strcmp(each->variant, candidate.variant) != 0 ||
                       find_family(each->operation) != find_family(candidate.operation);
    }
    return new_operation + 2 * new_variant;
}

/* Keeps few rows that have each of the device's variants, which come first, and each operation. */
static void keep_sample(row_list *list, const clpool_device *device) {
    size_t kept = 0;
    for (int least = 3; least > 0; least--)
        for (size_t i = kept; i < list->count; i++) {
            row candidate = list->rows[i];
            if (!is_meant_for_device(candidate.variant, device) ||
                novelty(candidate, list->rows, kept) < least)
                continue;
            memmove(list->rows + kept + 1, list->rows + kept, (i - kept) * sizeof(row));
            list->rows[kept++] = candidate;
        }
    list->count = kept;
}

static bool test_row(clpool_runtime *runtime, row tested) {
    layer_case layer = {.name = ""};
    char message[CASE_MESSAGE_SIZE] = "the operation has no case";
    clpool_status status = CLPOOL_UNSUPPORTED;
    for (size_t i = 0; status == CLPOOL_UNSUPPORTED &&
                       find_case(FOR_SELFTEST, tested.operation, tested.variant, i, &layer);
         i++)
        status = run_case(runtime, &layer, tested.operation,
                          &(clpool_launch){.variant = tested.variant}, message);
    const char *verdict = status == CLPOOL_UNSUPPORTED ? "UNTESTED" : status ? "FAILED" : "ok";
    say("%-9s %s, %s%s%s%s\n", verdict, layer.name, layer.layout ? "NHWC" : "NCHW",
        layer.window.index_format == CLPOOL_INDEX_WINDOW ? ", window indices" : "",
        status ? ": " : "", status ? message : "");
    return status == CLPOOL_OK;
}

static bool test_rows(const arguments *args, clpool_runtime *runtime, row_list list) {
    size_t all = list.count, done = 0, failed = 0;
    double start = clp_now_ms();
    bool samples =
        !flag_text(args, "all") && !flag_text(args, "filter") && !flag_text(args, "variant");
    if (samples)
        keep_sample(&list, clpool_runtime_device(runtime));
    while (done < list.count && !(samples && clp_now_ms() - start > 1e3 * DEFAULT_RUN_SECONDS)) {
        row next = list.rows[done++];
        say("%3zu/%zu  %-37s %-14s ", done, list.count, next.operation, next.variant);
        failed += !test_row(runtime, next);
    }
    if (samples)
        say("That was %zu of %zu rows, in %.0f s%s. --all runs every row.\n", done, all,
            (clp_now_ms() - start) / 1e3, done < list.count ? ", when time ran out" : "");
    if (!failed)
        say("All %zu passed.\n", done);
    bool timed = !flag_text(args, "report") || say_timings(runtime);
    return failed ? FAIL("%zu of %zu did not pass", failed, done) : timed;
}

static bool say_versions(void) {
    char system[256];
    clp_describe_system(system, sizeof system);
    say("clpool %s, %s CLBlast, on %s\n\n", clpool_version(), CLBLAST_TEXT, system);
    return say_devices();
}

static void say_limits(const clpool_device *device) {
    static char extensions[16384];
    clGetDeviceInfo(device->id, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions, NULL);
    say("Work-groups of %lld, %lld KiB of local memory, %lld KiB of cache. Extensions: %s\n\n",
        (long long)device->max_work_group_size, (long long)device->local_memory_bytes >> 10,
        (long long)device->cache_bytes >> 10, extensions);
}

static bool test_device(const arguments *args, row_list list) {
    bool reports = flag_text(args, "report");
    clpool_runtime *runtime;
    /* Saving a binary makes PoCL compile the program a second time. */
    if ((reports && !say_versions()) ||
        !open_device(args, (clpool_options){.no_disk_cache = true}, &runtime))
        return false;
    const clpool_device *device = clpool_runtime_device(runtime);
    say("%s%s (%s, driver %s)\n", reports ? "\nTesting " : "", device->name, device->platform,
        device->driver_version);
    if (reports)
        say_limits(device);
    bool ok = test_rows(args, runtime, list);
    clpool_runtime_destroy(runtime);
    return ok;
}

static bool run(const arguments *args) {
    const char *report = flag_text(args, "report");
    size_t count = find_rows(args, NULL);
    if (count == 0)
        return FAIL_USAGE("no operation and variant match; see 'clpool selftest --list'");
    row_list list = {calloc(count, sizeof(row)), count};
    bool ok = (list.rows || FAIL("there is not enough memory")) &&
              exclusive_flags(args, "list", "report") && find_rows(args, list.rows);
    if (ok && flag_text(args, "list"))
        for (size_t i = 0; i < count; i++)
            printf("%s/%s\n", list.rows[i].operation, list.rows[i].variant);
    else if (ok && report)
        ok = open_transcript(report) && close_transcript(test_device(args, list));
    else if (ok)
        ok = test_device(args, list);
    free(list.rows);
    return ok;
}

const command selftest_command = {
    .name = "selftest",
    .summary = "Check the kernels against a plain reference on this driver",
    .usage = "[FLAGS]",
    .details =
        "A row is one variant of one operation, in float32, on the first case that suits it.\n"
        "By default, a sample of rows has each operation and each variant meant for the device,\n"
        "and takes under two minutes. A wrong answer fails the test, and so does a variant that\n"
        "no case suits. The first run compiles for about a second a row.\n",
    .examples = "  clpool selftest --report report.txt\n"
                "  clpool selftest --all --device gpu\n"
                "  clpool selftest --filter max_unpool\n",
    .flags = {selftest_flags, device_flags},
    .run = run,
};
