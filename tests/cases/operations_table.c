/* Compares the table in docs/operations.md with the library, or with --write replaces it. The calls
 * come from cases/, and the types are those that the library accepts. No kernel is compiled. */
#include "cases.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FAIL(...) (fprintf(stderr, __VA_ARGS__), exit(1))
#define TYPE(name) (1u << CLPOOL_##name)

enum {
    SKIPPED = 77
};

typedef struct table_row {
    const char *title, *page, *kind;
    const char *gradients[2]; /* for an order that the kind has no steps for; NULL: no call */
    const char *extra;        /* in place of the case's */
} table_row;

// clang-format off
#define BY(operation) "by `" operation "`"
#define BY_BOTH "by `elementwise` and `reduce`"
#define NONE .gradients = {"n/a", "n/a"}

static const table_row rows[] = {
    {"Convolution",                  "convolution.md", .kind = "conv"},
    {"Transposed convolution",       "convolution.md", .kind = "conv_transposed"},
    {"Matrix product, linear layer", "layers.md",      .kind = "matmul", {NULL, BY("matmul")}},

    {"Max pooling",                  "pooling.md", .kind = "max"},
    {"Max pooling without indices",  "pooling.md", .kind = "max_from_values"},
    {"Fractional max pooling",       "pooling.md#fractional-max-pooling", .kind = "fractional"},
    {"Average pooling",              "pooling.md", .kind = "avg"},
    {"Quantised average pooling",    "pooling.md#quantised-averages", .kind = "quantized_avg", NONE},
    {"Sum pooling",                  "pooling.md", .kind = "sum"},
    {"Lp pooling",                   "pooling.md", .kind = "lp"},
    {"Max unpooling",                "pooling.md", .kind = "unpool"},
    {"Pooling indices",              "pooling.md#indices", .kind = "indices", NONE},
    {"ROI align",                    "roi.md",     .kind = "roi_align"},
    {"ROI max pooling",              "roi.md",     .kind = "roi_pool"},

    {"Split",                        "split.md",  .kind = "split"},
    {"Concat",                       "split.md",  .kind = "concat"},
    {"Nearest resizing",             "layers.md", .kind = "resize", {NULL, BY("resize")}, "nearest"},
    {"Linear resizing",              "layers.md", .kind = "resize", {NULL, BY("resize")}, ""},
    {"Padding",                      "layers.md", .kind = "pad",    {NULL, BY("pad")}},
    {"Gather, index-select",         "layers.md", .kind = "gather", {NULL, BY("gather")}},

    {"Arithmetic, such as addition", "layers.md", .kind = "add",  {BY_BOTH, BY_BOTH}},
    {"ReLU",                         "layers.md", .kind = "relu", {NULL, BY("elementwise")}},
    {"SiLU, GELU and other activations",        "layers.md", .kind = "silu"},
    {"Sum over axes",                "layers.md", .kind = "reduce_sum",      {BY("elementwise"), BY("reduce")}},
    {"Mean, variance, norm",         "layers.md", .kind = "reduce_variance", {BY_BOTH, BY_BOTH}},
    {"Maximum, minimum over axes",   "layers.md", .kind = "reduce_max",      {BY("gather_backward"), BY("gather")}},
    {"Batch normalisation",          "layers.md", .kind = "batch_norm"},
    {"Group, instance and layer normalisation", "layers.md", .kind = "group_norm"},
    {"Softmax",                      "layers.md", .kind = "softmax"},
    {"Log-softmax",                  "layers.md", .kind = "log_softmax"},
    {"Cross-entropy",                "layers.md", .kind = "cross_entropy"},
    {"Dropout",                      "layers.md", .kind = "dropout", {NULL, BY("dropout")}},

    {"Uniform numbers",              "layers.md", .kind = "uniform",   NONE},
    {"Normal numbers",               "layers.md", .kind = "normal",    NONE},
    {"Bernoulli numbers",            "layers.md", .kind = "bernoulli", NONE},
    {"SGD",                          "layers.md", .kind = "sgd",       NONE},
    {"Adam, AdamW",                  "layers.md", .kind = "adam",      NONE},
};
// clang-format on

static clpool_runtime *runtime;

static bool accepts(layer_case row, const layer_step *step, clpool_dtype dtype) {
    case_layer layer;
    case_call call;
    row.dtype = dtype;
    if (!describe_layer(&row, &layer) || !describe_call(&layer, step, &call))
        FAIL("%s in %s cannot be described: %s\n", row.kind, clpool_dtype_name(dtype), layer.error);
    /* Quantised values and indices ignore the row's type. */
    for (int arg = 0; arg < call.count; arg++)
        if (call.args[arg].view.dtype == layer.inputs->description.dtype)
            call.args[arg].view.dtype = dtype;
    clpool_status status =
        invoke_call(runtime, &call, &(clpool_launch){.compile_only = true, .variant = "general"});
    if (status != CLPOOL_OK && status != CLPOOL_TYPE_MISMATCH)
        FAIL("%s in %s: %s\n", row.kind, clpool_dtype_name(dtype), clpool_last_error());
    return status == CLPOOL_OK;
}

static void print_types(FILE *out, unsigned types) {
    unsigned floats = 0, integers = 0;
    for (clpool_dtype dtype = 0; clpool_dtype_name(dtype); dtype++)
        *(ref_is_float(dtype) ? &floats : &integers) |= 1u << dtype;
    const struct {
        const char *name;
        unsigned members;
    } groups[] = {
        {"all", floats | integers}, {"floats", floats}, {"integers", integers & ~TYPE(BOOL)}};
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++)
        if ((types & groups[i].members) == groups[i].members) {
            types &= ~groups[i].members;
            fprintf(out, "%s%s", groups[i].name, types ? ", " : "");
        }
    for (clpool_dtype dtype = 0; types; dtype++, types >>= 1)
        if (types & 1)
            fprintf(out, "%s%s", clpool_dtype_name(dtype), types > 1 ? ", " : "");
}

/* The types that every step of the pass accepts, and its calls. False if it has no steps. */
static bool print_pass(FILE *out, const table_row *shown, step_pass pass) {
    const case_family *family;
    const layer_kind *kind = find_kind(shown->kind, &family);
    layer_case row;
    if (!kind ||
        !find_case(FOR_SIMULATION, family->operation_name(kind->steps->operation), NULL, 0, &row))
        FAIL("cases/ has no kind \"%s\" with a row FOR_SIMULATION\n", shown->kind);
    row.kind = kind->name;
    row.window.index_format = CLPOOL_INDEX_WINDOW; /* which has the most types */
    row.extra = shown->extra ? shown->extra : row.extra;
    char calls[256] = "", call[64];
    unsigned types = 0, refused = 0;
    for (const layer_step *step = kind->steps; step->pass; step++) {
        if (step->pass != pass)
            continue;
        for (clpool_dtype dtype = 0; clpool_dtype_name(dtype); dtype++)
            *(accepts(row, step, dtype) ? &types : &refused) |= 1u << dtype;
        snprintf(call, sizeof call, "<br>`%s`", family->operation_name(step->operation));
        if (!strstr(calls, call))
            snprintf(calls + strlen(calls), sizeof calls - strlen(calls), "%s", call);
    }
    print_types(out, types & ~refused);
    fputs(calls, out);
    return *calls;
}

static char *make_table(void) {
    char *table, call[64];
    size_t size;
    FILE *out = open_memstream(&table, &size);
    fputs("| Layer | Forward | Gradient | Second gradient |\n|---|---|---|---|\n", out);
    for (const table_row *row = rows; row < rows + sizeof rows / sizeof *rows; row++) {
        fprintf(out, "| [%s](%s) | ", row->title, row->page);
        print_pass(out, row, PASS_FORWARD);
        for (int order = 0; order < 2; order++) {
            fputs(" | ", out);
            if (!print_pass(out, row, order ? PASS_DOUBLE_BACKWARD : PASS_BACKWARD))
                fputs(row->gradients[order] ? row->gradients[order] : "no call", out);
        }
        fputs(" |\n", out);
    }
    fclose(out);
    for (size_t i = 0; clpool_operation_name(i); i++) {
        snprintf(call, sizeof call, "<br>`%s`", clpool_operation_name(i));
        if (!strstr(table, call))
            FAIL("%s needs a row in %s\n", clpool_operation_name(i), __FILE__);
    }
    return table;
}

int main(int count, char **args) {
    static char page[1 << 16];
    bool writes = count == 3 && strcmp(args[2], "--write") == 0;
    FILE *file = count == 2 || writes ? fopen(args[1], "r") : NULL;
    if (!file || !fread(page, 1, sizeof page - 1, file) || fclose(file))
        FAIL("usage: %s docs/operations.md [--write]\n", args[0]);
    char *start = strstr(page, "\n|"), *end = start ? strstr(++start, "\n\n") : NULL;
    if (!end++)
        FAIL("%s needs a table with a blank line after it\n", args[1]);

    if (clpool_runtime_create(&(clpool_options){.no_disk_cache = true, .never_prove = true},
                              &runtime))
        FAIL("%s\n", clpool_last_error());
    bool has_float64 = clpool_runtime_device(runtime)->has_float64;
    char *table = has_float64 ? make_table() : NULL;
    clpool_runtime_destroy(runtime);
    if (!table) {
        puts("The table needs a device with float64.");
        return SKIPPED;
    }

    size_t length = (size_t)(end - start);
    if (writes) {
        if (!(file = fopen(args[1], "w")) ||
            fprintf(file, "%.*s%s%s", (int)(start - page), page, table, end) < 0 || fclose(file))
            FAIL("%s could not be written\n", args[1]);
    } else if (strlen(table) != length || memcmp(table, start, length) != 0)
        FAIL("The table differs from the library. To regenerate it, run:\n  %s %s --write\n",
             args[0], args[1]);
    free(table);
    return 0;
}
