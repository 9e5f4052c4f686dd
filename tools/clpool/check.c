/* The check command: the layer checker on each of the library's operations, as a table. */
#include "cases.h"
#include "device.h"

#include <stdio.h>
#include <string.h>

static const flag check_flags[] = {
    {"filter", "TEXT", "only layers whose name contains this"},
    {"list", NULL, "name the layers, and run nothing"},
    {"dtype", "TYPE", "float32 (default), float64, float16 or bfloat16"},
    {"layout", "ORDER", "nchw (default), nhwc or column-major"},
    {"seed", "N", "for the inputs and the directions (default 0)"},
    {"exhaustive", NULL, "also differentiate every element on its own"},
    {0},
};

typedef struct settings {
    int dtype, layout;
    clpool_check_options options;
} settings;

enum {
    NAME_WIDTH = 23
};

static bool is_chosen(const arguments *args, const layer_case *row) {
    const char *filter = flag_text(args, "filter");
    return !filter || strstr(row->name, filter);
}

static bool read_settings(const arguments *args, settings *chosen) {
    int64_t seed = 0;
    bool ok = flag_choice(args, "dtype", float_type_names, &chosen->dtype) &&
              flag_choice(args, "layout", layout_names, &chosen->layout) &&
              flag_integer(args, "seed", &seed);
    chosen->options.seed = (uint64_t)seed;
    chosen->options.exhaustive = flag_text(args, "exhaustive");
    return ok;
}

static void print_heading(const clpool_device *device, const settings *chosen) {
    printf("%s (%s, driver %s), %s\n%-*s", device->name, device->platform, device->driver_version,
           clpool_dtype_name(chosen->dtype), NAME_WIDTH, "layer");
    for (clpool_check check = 0; clpool_check_name(check); check++)
        printf(" %s", clpool_check_name(check));
    puts(" calls");
}

static void print_row(const clpool_check_report *report) {
    static const char *const marks[] = {"-", "ok", "FAIL", "?"};
    for (clpool_check check = 0; clpool_check_name(check); check++) {
        const clpool_check_result *result = &report->results[check];
        int width = (int)strlen(clpool_check_name(check));
        if (result->resolution > 0)
            printf(" ok %-*.0e", width - 3, result->resolution);
        else
            printf(" %-*s", width, marks[result->verdict]);
    }
    printf(" %5lld\n", (long long)report->calls);
    for (clpool_check check = 0; clpool_check_name(check); check++)
        if (report->results[check].verdict > CLPOOL_VERDICT_PASSED)
            printf("    %s: %s\n", clpool_check_name(check), report->results[check].message);
}

static bool check_row(clpool_runtime *runtime, const arguments *args, const settings *chosen,
                      const layer_case *row) {
    /* The name goes out first, to show which row a driver hangs or crashes on. */
    printf("%-*s", NAME_WIDTH, row->name);
    fflush(stdout);
    layer_case varied = *row;
    varied.dtype = chosen->dtype;
    varied.layout = chosen->layout;
    case_layer made;
    bool described = describe_layer(&varied, &made);
    made.variant = flag_text(args, "variant");
    clpool_check_report report;
    if (!described || clpool_check_layer(runtime, &made.checked, &chosen->options, &report)) {
        printf(" not checked: %s\n", described ? clpool_last_error() : made.error);
        return false;
    }
    print_row(&report);
    return report.passed;
}

static bool run(const arguments *args) {
    const layer_case *row;
    int rows = 0, passed = 0;
    for (size_t i = 0; (row = case_at(FOR_CHECK, i)); i++) {
        rows += is_chosen(args, row);
        if (is_chosen(args, row) && flag_text(args, "list"))
            puts(row->name);
    }
    if (rows == 0)
        return FAIL_USAGE("no layer matches; see 'clpool check --list'");
    if (flag_text(args, "list"))
        return true;

    settings chosen = {0};
    clpool_runtime *runtime;
    if (!read_settings(args, &chosen) || !open_device(args, (clpool_options){0}, &runtime))
        return false;
    print_heading(clpool_runtime_device(runtime), &chosen);
    for (size_t i = 0; (row = case_at(FOR_CHECK, i)); i++)
        passed += is_chosen(args, row) && check_row(runtime, args, &chosen, row);
    clpool_runtime_destroy(runtime);
    if (passed < rows)
        return FAIL("%d of %d did not pass", rows - passed, rows);
    printf("All %d passed.\n", rows);
    return true;
}

const command check_command = {
    .name = "check",
    .summary = "Run the layer checker on every operation",
    .usage = "[FLAGS]",
    .details = "A cell is ok, FAIL, ? if kinks or rounding hid the answer, or - if the check does\n"
               "not apply. The figure beside a derivative is the relative error that would have\n"
               "been caught. The first run compiles for a few seconds a row.\n",
    .examples = "  clpool check\n"
                "  clpool check --filter max_pool --dtype float64 --layout nhwc\n"
                "  clpool check --filter split --exhaustive\n",
    .flags = {check_flags, device_flags},
    .run = run,
};
