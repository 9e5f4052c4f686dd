#include "summary.h"

#include <math.h>
#include <string.h>

static const double cliff_target = 0.5;

static bool op_has(const result *r, const char *word) {
    return strstr(r->row->op, word);
}

static bool is_conv(const result *r) {
    return op_has(r, "conv");
}

static bool is_matmul(const result *r) {
    return op_has(r, "matmul");
}

static bool is_norm(const result *r) {
    return op_has(r, "_norm");
}

static bool is_softmax(const result *r) {
    return op_has(r, "softmax");
}

static bool is_resize(const result *r) {
    return op_has(r, "resize");
}

static bool is_one_pass(const result *r) {
    return op_has(r, "add") || op_has(r, "relu") || op_has(r, "silu") || op_has(r, "reduce_") ||
           op_has(r, "sgd") || op_has(r, "adam");
}

static bool is_two_pass_or_resize(const result *r) {
    return is_norm(r) || is_softmax(r) || is_resize(r);
}

static bool is_roi(const result *r) {
    return op_has(r, "roi_");
}

static bool is_flat_conv(const result *r) {
    return is_conv(r) && r->row->window.rank < 3;
}

static bool is_conv3d(const result *r) {
    return is_conv(r) && !is_flat_conv(r);
}

static bool is_fractional(const result *r) {
    return strcmp(r->row->op, "fractional") == 0;
}

static bool is_quantized(const result *r) {
    return r->dtype == CLPOOL_UINT8;
}

static bool is_pooling(const result *r) {
    return !is_conv(r) && !is_roi(r) && !is_fractional(r) && !is_quantized(r) &&
           kernel_of(r->row)[0] > 0;
}

static bool is_split(const result *r) {
    return op_has(r, "split") || op_has(r, "concat");
}

static bool is_depthwise(const result *r) {
    return is_conv(r) && r->timed.cost.is_depthwise;
}

static int64_t longest_side(const result *r) {
    int64_t longest = 0;
    for (int i = 0; i < r->row->window.rank; i++)
        longest = kernel_of(r->row)[i] > longest ? kernel_of(r->row)[i] : longest;
    return longest;
}

static bool slides_within(const result *r, int64_t least, int64_t most) {
    return is_pooling(r) && r->row->window.placement == CLPOOL_SLIDING &&
           longest_side(r) >= least && longest_side(r) <= most &&
           (!r->uses_indices || r->call.indices == WINDOW_INDICES);
}

static bool has_small_window(const result *r) {
    return slides_within(r, 2, 4);
}

static bool has_large_window(const result *r) {
    return slides_within(r, 5, 31);
}

static bool is_global_or_split(const result *r) {
    return is_split(r) ||
           (is_pooling(r) && r->row->window.placement == CLPOOL_ADAPTIVE && longest_side(r) == 1);
}

static bool is_memory_bound(const result *r) {
    return has_small_window(r) || is_split(r) || r->row->window.placement == CLPOOL_ADAPTIVE;
}

/* The figures. Each is 0 for a result that it does not apply to. */

static double lead_over_peers(const session *run, const result *r) {
    (void)run;
    return r->peers->ms / r->ms;
}

static double share_of_copy(const session *run, const result *r) {
    (void)run;
    return r->copy_ms / r->ms;
}

static double share_of_floor(const session *run, const result *r) {
    (void)run;
    return r->floor_ms / r->ms;
}

static double lead_over_float32(const session *run, const result *r) {
    const result *twin = find_twin(run, r, r->row, CLPOOL_FLOAT32);
    return twin && r->dtype == CLPOOL_FLOAT16 ? twin->ms / r->ms : 0;
}

typedef enum scope {
    MEAN_NCHW = CLPOOL_CHANNELS_FIRST,
    MEAN_NHWC = CLPOOL_CHANNELS_LAST,
    EACH_ROW, /* the target is for every row, and not for their mean */
    EACH_CLIFF,
} scope;

typedef struct target {
    const char *label;
    bool (*covers)(const result *r);
    double (*figure)(const session *run, const result *r);
    scope over;
    double goals[2][2]; /* for a CPU and a GPU, in float32 or uint8, and float16; 0 for none */
} target;

// clang-format off
static const target targets[] = {
    {"pooling, NCHW / peer",       is_pooling,         lead_over_peers,   MEAN_NCHW,  {{2.5}, {3, 3}}},
    {"pooling, NHWC / peer",       is_pooling,         lead_over_peers,   MEAN_NHWC,  {{2}, {3, 3}}},
    {"each pooling row / peer",    is_pooling,         lead_over_peers,   EACH_ROW,   {{.9}, {.95, .95}}},
    {"each cliff row / peer",      is_pooling,         lead_over_peers,   EACH_CLIFF, {{.9}, {.95, .95}}},
    {"each split, concat / peer",  is_split,           lead_over_peers,   EACH_ROW,   {{0}}},
    {"windows 2 to 4 / copy",      has_small_window,   share_of_copy,     EACH_ROW,   {{.8}, {.85, .85}}},
    {"windows 5 to 31 / copy",     has_large_window,   share_of_copy,     EACH_ROW,   {{0}, {.4, .4}}},
    {"global, split, concat / copy", is_global_or_split, share_of_copy,   EACH_ROW,   {{0}, {.85, .85}}},
    {"memory-bound rows / float32", is_memory_bound,   lead_over_float32, EACH_ROW,   {{0, 1.5}}},
    {"ROI pooling, NCHW / peer",   is_roi,             lead_over_peers,   MEAN_NCHW,  {{2}}},
    {"ROI pooling, NHWC / peer",   is_roi,             lead_over_peers,   MEAN_NHWC,  {{2}}},
    {"fractional, NCHW / peer",    is_fractional,      lead_over_peers,   MEAN_NCHW,  {{2}}},
    {"fractional, NHWC / peer",    is_fractional,      lead_over_peers,   MEAN_NHWC,  {{2}}},
    {"quantised, NCHW / peer",     is_quantized,       lead_over_peers,   MEAN_NCHW,  {{1.2}}},
    {"quantised, NHWC / peer",     is_quantized,       lead_over_peers,   MEAN_NHWC,  {{1.2}}},
    {"convolution, NCHW / peer",   is_flat_conv,       lead_over_peers,   MEAN_NCHW,  {{.7}, {.6}}},
    {"convolution, NHWC / peer",   is_flat_conv,       lead_over_peers,   MEAN_NHWC,  {{1}, {.6}}},
    {"each convolution row / peer", is_flat_conv,      lead_over_peers,   EACH_ROW,   {{.6}}},
    {"3-D convolution, NCHW / peer", is_conv3d,        lead_over_peers,   MEAN_NCHW,  {{.8}}},
    {"3-D convolution, NHWC / peer", is_conv3d,        lead_over_peers,   MEAN_NHWC,  {{.8}}},
    {"each depthwise row / peer",  is_depthwise,       lead_over_peers,   EACH_ROW,   {{0}, {1}}},
    {"one-pass layers / floor",    is_one_pass,        share_of_floor,    EACH_ROW,   {{.8}, {.8}}},
    {"norm, softmax, resize / floor", is_two_pass_or_resize, share_of_floor, EACH_ROW, {{0}, {.8}}},
    {"normalisation, NCHW / peer", is_norm,            lead_over_peers,   MEAN_NCHW,  {{1.3}}},
    {"normalisation, NHWC / peer", is_norm,            lead_over_peers,   MEAN_NHWC,  {{1.3}}},
    {"softmax, NCHW / peer",       is_softmax,         lead_over_peers,   MEAN_NCHW,  {{1.3}}},
    {"softmax, NHWC / peer",       is_softmax,         lead_over_peers,   MEAN_NHWC,  {{1.3}}},
    {"resizing, NCHW / peer",      is_resize,          lead_over_peers,   MEAN_NCHW,  {{1.3}}},
    {"resizing, NHWC / peer",      is_resize,          lead_over_peers,   MEAN_NHWC,  {{1.3}}},
    {"products, NCHW / peer",      is_matmul,          lead_over_peers,   MEAN_NCHW,  {{.8}}},
    {"products, NHWC / peer",      is_matmul,          lead_over_peers,   MEAN_NHWC,  {{.8}}},
};
// clang-format on

static const workload *neighbour_of(const session *run, const workload *row) {
    for (const result *r = run->results; r < run->results + run->result_count; r++)
        if (strcmp(r->row->name, row->neighbour) == 0)
            return r->row;
    return NULL;
}

static bool is_in_scope(const result *r, scope over) {
    if (r->row->probes_cliff)
        return over == EACH_CLIFF;
    return over == EACH_ROW || (int)over == (int)r->layout;
}

static void print_target(const session *run, const target *aim, clpool_dtype dtype) {
    bool has_goals = dtype != CLPOOL_FLOAT64 && dtype != CLPOOL_BFLOAT16;
    double goal = has_goals ? aim->goals[!run->on_cpu][dtype == CLPOOL_FLOAT16] : 0;
    double log_sum = 0, lowest = INFINITY;
    const result *worst = NULL;
    int count = 0, under = 0;
    for (const result *r = run->results; r < run->results + run->result_count; r++) {
        if (!r->is_headline || r->dtype != dtype || !is_in_scope(r, aim->over) || !aim->covers(r))
            continue;
        double figure = aim->figure(run, r);
        if (figure == 0)
            continue;
        count++;
        under += figure < goal;
        log_sum += log(figure);
        if (figure < lowest) {
            lowest = figure;
            worst = r;
        }
    }
    if (!worst)
        return;
    double mean = exp(log_sum / count);
    char verdict[48] = "-";
    if (goal > 0 && aim->over >= EACH_ROW && under > 0)
        snprintf(verdict, sizeof verdict, "%.2f, missed by %d", goal, under);
    else if (goal > 0)
        snprintf(verdict, sizeof verdict, "%.2f, %s", goal, mean >= goal ? "met" : "missed");
    printf("%-29s %-8s %4d %6.2f  %-19s %6.2f  %s %s %s\n", aim->label, clpool_dtype_name(dtype),
           count, mean, verdict, lowest, worst->row->name, worst->timed.name,
           layout_names[worst->layout]);
}

/* One line for each awkward row and type. The two rows were timed at different moments, so each is
 * rated against the copy in its own race. */
static void print_cliffs(const session *run, clpool_dtype dtype) {
    const workload *on_line = NULL;
    for (const result *r = run->results; r < run->results + run->result_count; r++) {
        if (!r->is_headline || r->dtype != dtype)
            continue;
        const result *tidy = find_twin(run, r, neighbour_of(run, r->row), dtype);
        if (!tidy)
            continue;
        if (!on_line)
            printf("\nCliffs in %s: share of copy over the tidy neighbour's (and GB/s over its); "
                   "! is under %.1f",
                   clpool_dtype_name(dtype), cliff_target);
        if (!on_line || r->row != on_line)
            printf("\n%-22s", r->row->name);
        on_line = r->row;
        double ratio = share_of_copy(run, r) / share_of_copy(run, tidy);
        printf("  %s %s %4.2f%c(%4.2f)", layout_names[r->layout], r->timed.name, ratio,
               ratio < cliff_target ? '!' : ' ',
               gigabytes_per_second(r) / gigabytes_per_second(tidy));
    }
    if (on_line)
        putchar('\n');
}

void print_summary(const session *run) {
    printf("\nSpeed over that of the fastest peer, the copy or float32. Means are geometric.\n");
    printf("%-29s %-8s %4s %6s  %-19s %6s\n", "figure", "dtype", "rows", "mean",
           run->on_cpu ? "target on a CPU" : "target on a GPU", "lowest");
    for (clpool_dtype dtype = 0; dtype <= CLPOOL_UINT8; dtype++)
        for (size_t i = 0; i < COUNT_OF(targets); i++)
            print_target(run, &targets[i], dtype);
    for (clpool_dtype dtype = 0; dtype_names[dtype]; dtype++)
        print_cliffs(run, dtype);
}
