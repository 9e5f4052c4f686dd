/* The tune command: has the library tune each call of some layers, and saves what it finds. */
#include "device.h"
#include "platform/clock.h"
#include "platform/process.h"
#include "trial.h"
#include "tune_layers.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

extern const command tune_command;

static const flag tune_flags[] = {
    {"filter", "TEXT", "only the built-in layers whose name contains this"},
    {"list", NULL, "name the built-in layers, and run nothing"},
    {"batch", "N", "their batch size (default: 8 on a CPU, else 32)"},
    {"dtype", "TYPE", "float32 (default), float64, float16 or bfloat16"},
    {"layout", "ORDER", "nchw, nhwc or column-major (default: the first two)"},
    {"channels-last", NULL, "SHAPE is NxHxWxC, and the default --layout is nhwc"},
    {"time-limit", "SECONDS", "stop after about this long, keeping what was found (default: 600)"},
    {"tuning-file", "PATH", "in place of the usual one"},
    DEVICE_FLAG,
    {0},
};

enum {
    DEFAULT_TIME_LIMIT = 600,
    CPU_BATCH = 8,
    GPU_BATCH = 32,
    MAX_WORDS = 24,
};

typedef struct tuner {
    const arguments *args;
    clpool_runtime *runtime;
    clpool_tuning_file file;
    int dtype, first_layout, last_layout;
    int64_t batch;
    double time_limit, start;
    int layers, layers_done, calls, winners, rejected;
    bool timed_out;
} tuner;

static double now(void) {
    return clp_now_ms() / 1e3;
}

static bool is_chosen(const arguments *args, const layer_case *row) {
    const char *filter = flag_text(args, "filter");
    return !filter || strstr(row->name, filter);
}

static void print_result(const char *name, const char *layout, const char *call,
                         const clpool_tuning *found) {
    printf("%-17s %-6s %-21s %-14s ", name, layout, call, found->default_variant);
    if (isnan(found->default_ms))
        printf("%9s", "WRONG");
    else
        printf("%9.3f", found->default_ms);
    if (*found->winner)
        printf(" %5.2fx %s", found->default_ms / found->tuned_ms, found->winner);
    else
        printf(" %6s the default stays", "");
    if (found->rejected)
        printf("; %d of %d were WRONG", found->rejected, found->candidates);
    puts(found->timed_out ? "; cut short" : "");
    fflush(stdout);
}

static void show_progress(const tuner *t, const char *name, const char *call) {
    if (clp_is_terminal(stderr) && call)
        fprintf(stderr, "\r\033[K[%d/%d, %.0f s] %s: %s", t->layers_done + 1, t->layers,
                now() - t->start, name, call);
    else if (clp_is_terminal(stderr))
        fputs("\r\033[K", stderr);
}

/* Saves at once, so that an interruption loses one call's work at most. */
static bool tune_call(tuner *t, const char *name, const case_call *call) {
    const case_layer *layer = call->layer;
    clpool_tuning found = {.time_limit_seconds = t->start + t->time_limit - now()};
    if ((t->timed_out = found.time_limit_seconds <= 0))
        return true;
    char label[64];
    snprintf(label, sizeof label, "%s%s", layer->family->operation_name(call->step->operation),
             has_indices(call, call->outputs) ? " with indices" : "");
    show_progress(t, name, label);
    trial made;
    bool ok = (open_trial(&made, t->runtime, layer, call->step, NOISE, NULL, NULL) ||
               FAIL("%s", made.error)) &&
              succeeded(invoke_call(t->runtime, &made.call, &(clpool_launch){.tuning = &found})) &&
              succeeded(clpool_finish(t->runtime)) && succeeded(clpool_tuning_save(t->runtime));
    close_trial(&made);
    show_progress(t, name, NULL);
    if (!ok)
        return false;
    print_result(name, layout_names[layer->row.layout], label, &found);
    t->calls++;
    t->winners += *found.winner != '\0';
    t->rejected += found.rejected;
    t->timed_out = found.timed_out;
    return true;
}

static bool tune_layer(tuner *t, const char *name, const arguments *args) {
    bool ok = true;
    for (int layout = t->first_layout; ok && !t->timed_out && layout <= t->last_layout; layout++) {
        layer_text extra;
        case_layer made;
        if (!read_layer(args, t->dtype, layout, &extra, &made))
            return false;
        for (const layer_step *step = made.kind->steps; ok && !t->timed_out && step->pass; step++) {
            case_call call;
            if (step->pass <= PASS_BACKWARD && describe_call(&made, step, &call))
                ok = tune_call(t, name, &call);
        }
        t->layers_done++;
    }
    return ok;
}

/* A built-in layer is the command line that would tune it. */
static bool tune_common_layer(tuner *t, const layer_case *row) {
    char batch[24], *words[MAX_WORDS + 1] = {"tune"};
    int count = 1;
    snprintf(batch, sizeof batch, "%" PRId64, t->batch);
    layer_text line = write_layer(row, batch);
    for (char *word = strtok(line.text, " "); word && count < MAX_WORDS; word = strtok(NULL, " "))
        words[count++] = word;
    arguments args;
    return parse_arguments(&tune_command, count, words, &args) && tune_layer(t, row->name, &args);
}

/* Each way to run has flags that mean nothing to the other. */
static bool check_flags(const arguments *args) {
    for (int i = 0; i < args->flag_count; i++) {
        const char *name = args->flags[i]->name;
        bool own = false;
        for (const flag *each = tune_flags; each->name; each++)
            own |= each == args->flags[i];
        bool for_common = find_choice(name, (const char *[]){"filter", "list", "batch", NULL}) >= 0;
        if (args->values[i] && (args->operand_count ? for_common : !own))
            return FAIL_USAGE("--%s %s LAYER and SHAPE", name,
                              own ? "cannot be used with" : "needs");
    }
    return true;
}

static bool read_settings(const arguments *args, tuner *t) {
    int layout = flag_text(args, "channels-last") ? CLPOOL_CHANNELS_LAST : -1;
    layer_text extra;
    case_layer checked;
    if (!check_flags(args) || !flag_choice(args, "dtype", float_type_names, &t->dtype) ||
        !flag_choice(args, "layout", layout_names, &layout) ||
        !flag_sizes(args, "batch", 1, 1, &t->batch) ||
        !flag_real(args, "time-limit", &t->time_limit) ||
        (args->operand_count &&
         !read_layer(args, t->dtype, CLPOOL_CHANNELS_FIRST, &extra, &checked)))
        return false;
    t->first_layout = layout < 0 ? CLPOOL_CHANNELS_FIRST : layout;
    t->last_layout = layout < 0 ? CLPOOL_CHANNELS_LAST : layout;
    for (size_t i = 0; case_at(FOR_TUNING, i); i++)
        t->layers += args->operand_count ? i == 0 : is_chosen(args, case_at(FOR_TUNING, i));
    t->layers *= t->last_layout - t->first_layout + 1;
    return (t->time_limit > 0 ||
            FAIL_USAGE("--time-limit is %s, but must be above 0", flag_text(args, "time-limit"))) &&
           (t->layers > 0 || FAIL_USAGE("no built-in layer's name contains '%s'; see --list",
                                        flag_text(args, "filter")));
}

/* Saving nothing shows that the file can be written, before any time is spent. */
static bool begin(tuner *t) {
    clpool_options options = {.tuning_file = flag_text(t->args, "tuning-file")};
    if (!open_device(t->args, options, &t->runtime) ||
        !succeeded(clpool_tuning_info(t->runtime, &t->file)) ||
        !succeeded(clpool_tuning_save(t->runtime)))
        return false;
    if (t->file.unreadable_lines)
        note("%s has %" PRId64 " unreadable lines, which are kept", t->file.path,
             t->file.unreadable_lines);
    const clpool_device *device = clpool_runtime_device(t->runtime);
    if (t->batch == 0)
        t->batch = device->kind == CLPOOL_DEVICE_CPU ? CPU_BATCH : GPU_BATCH;
    printf("%s (%s, driver %s), %s\n%-17s %-6s %-21s %-14s %9s %6s %s\n", device->name,
           device->platform, device->driver_version, clpool_dtype_name(t->dtype), "layer", "layout",
           "call", "default", "ms", "gain", "winner");
    t->start = now();
    return true;
}

static bool tune_all(tuner *t) {
    bool ok = !t->args->operand_count || tune_layer(t, t->args->operands[0], t->args);
    for (size_t i = 0; ok && !t->args->operand_count && case_at(FOR_TUNING, i); i++)
        if (is_chosen(t->args, case_at(FOR_TUNING, i)))
            ok = tune_common_layer(t, case_at(FOR_TUNING, i));
    if (!ok)
        return false;
    printf("%d of %d calls got faster. Saved in %s\n", t->winners, t->calls, t->file.path);
    if (t->timed_out)
        note("the time limit of %g s ended the tuning early", t->time_limit);
    return t->rejected == 0 ||
           FAIL("%d candidates disagreed with the general variant, and were not stored; "
                "run 'clpool selftest' to check the driver",
                t->rejected);
}

static bool list_layers(const arguments *args) {
    const layer_case *row;
    for (size_t i = 0; (row = case_at(FOR_TUNING, i)); i++)
        if (is_chosen(args, row))
            printf("%-15s %s\n", row->name, write_layer(row, "N").text);
    return true;
}

static bool run(const arguments *args) {
    tuner t = {.args = args, .time_limit = DEFAULT_TIME_LIMIT};
    bool ok = read_settings(args, &t) &&
              (flag_text(args, "list") ? list_layers(args) : begin(&t) && tune_all(&t));
    clpool_runtime_destroy(t.runtime);
    return ok;
}

const command tune_command = {
    .name = "tune",
    .summary = "Find and store the fastest kernels for this device",
    .usage = "[LAYER SHAPE] [FLAGS]",
    .details =
        "Tunes a built-in set of common layers, or one of yours, forward and backward. LAYER is\n"
        "max-pool, avg-pool, either with adaptive- or global- in front, max-unpool, conv, split,\n"
        "concat, fractional-max-pool, quantized-avg-pool, roi-align, roi-pool, batch-norm,\n"
        "group-norm, upsample or matmul.\n"
        "SHAPE is its full-size side, as NxCxHxW. Every program\n"
        "that uses clpool then gets the winners, from $CLPOOL_TUNING_FILE, else\n"
        "$XDG_CONFIG_HOME/clpool/tuning.txt, else ~/.config/clpool/tuning.txt. Keep the device\n"
        "otherwise idle.\n",
    .examples = "  clpool tune --filter resnet --time-limit 120\n"
                "  clpool tune max-pool 32x64x112x112 --kernel 3 --stride 2 --pad 1 --layout nhwc\n"
                "  clpool tune conv 8x64x56x56 --out-channels 128 --kernel 3 --pad 1\n",
    .optional_operands = 2,
    .flags = {tune_flags, layer_flags, window_flags, sliding_flags, index_format_flags},
    .run = run,
};
