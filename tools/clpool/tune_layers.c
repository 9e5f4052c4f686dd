#include "tune_layers.h"

#include "array.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define APPEND(line, ...)                                                                          \
    snprintf((line)->text + strlen((line)->text), sizeof(line)->text - strlen((line)->text),       \
             __VA_ARGS__)

enum {
    USUAL_BOX_SIDE = 28 /* cells: the longest that a level of a feature pyramid gets */
};

const flag layer_flags[] = {
    {"size", "N|HxW", "an adaptive or fractional layer's output size"},
    {"out-channels", "N", "a convolution's output channels, or a product's columns"},
    {"groups", "N", "a convolution's or group norm's (default: 1)"},
    {"sizes", "A,B,..", "the channels of each part of a split or concat"},
    {"boxes", "N", "an ROI layer's, for each image; --size gives its bins"},
    {"sampling-ratio", "N", "and ROI align's samples along a bin's side (default: its length)"},
    {0},
};

typedef struct layer_name layer_name;
typedef bool flag_reader(const arguments *args, const layer_name *named, layer_case *row,
                         layer_text *extra);

struct layer_name {
    const char *name, *kind;
    flag_reader *read;
    window_request request;
};

static bool read_window(const arguments *args, const layer_name *named, layer_case *row,
                        layer_text *extra) {
    (void)extra;
    window_request request = named->request;
    clpool_window *window = &row->window;
    return window_from_flags(args, &request, window) &&
           (request.placement != CLPOOL_ADAPTIVE ||
            (require_flag(args, "size") &&
             flag_sizes(args, "size", 1, window->rank, window->adaptive_output))) &&
           ((row->shape[window->rank + 1] && !row->shape[window->rank + 2]) ||
            FAIL_USAGE("the window is %d-D, so SHAPE needs %d sizes, or --dims another number",
                       window->rank, window->rank + 2));
}

static bool read_fractional(const arguments *args, const layer_name *named, layer_case *row,
                            layer_text *extra) {
    return read_window(args, named, row, extra) &&
           flag_sizes(args, "size", 1, row->window.rank, row->window.adaptive_output);
}

static bool read_conv(const arguments *args, const layer_name *named, layer_case *row,
                      layer_text *extra) {
    int64_t outputs = 0, groups = 1;
    bool ok = read_window(args, named, row, extra) && require_flag(args, "out-channels") &&
              flag_sizes(args, "out-channels", 1, 1, &outputs) &&
              flag_sizes(args, "groups", 1, 1, &groups);
    APPEND(extra, "out=%" PRId64 ",groups=%" PRId64, outputs, groups);
    return ok;
}

static bool read_parts(const arguments *args, const layer_name *named, layer_case *row,
                       layer_text *extra) {
    (void)named;
    if (!require_flag(args, "sizes"))
        return false;
    int64_t sizes[CLPOOL_MAX_RANK];
    clpool_partition partition = {.axis = 1, .count = parse_sizes(flag_text(args, "sizes"), sizes)};
    clpool_tensor whole = tensor_of(row), parts[CLPOOL_MAX_RANK];
    APPEND(extra, "parts=%s", join_sizes(sizes, partition.count, "+").text);
    return (partition.count ||
            FAIL_USAGE("--sizes is '%s', but must be like 64,32, with at most %d parts",
                       flag_text(args, "sizes"), CLPOOL_MAX_RANK)) &&
           succeeded(clpool_describe_parts(&partition, &whole, sizes, parts));
}

static bool read_regions(const arguments *args, const layer_name *named, layer_case *row,
                         layer_text *extra) {
    (void)named;
    int64_t boxes = 0, ratio = 0;
    bool ok = require_flag(args, "size") && flag_sizes(args, "size", 1, 2, row->window.size) &&
              require_flag(args, "boxes") && flag_sizes(args, "boxes", 1, 1, &boxes) &&
              flag_sizes(args, "sampling-ratio", 0, 1, &ratio);
    APPEND(extra, "boxes=%" PRId64 ",ratio=%" PRId64 ",side=%d", boxes, ratio, USUAL_BOX_SIDE);
    return ok;
}

/* For a layer with no window, and one number at most. */
static bool read_plain(const arguments *args, const layer_name *named, layer_case *row,
                       layer_text *extra) {
    bool is_product = strcmp(named->kind, "matmul") == 0;
    const char *name = is_product ? "out-channels" : "groups";
    int64_t number = 1;
    (void)row;
    if ((is_product && !require_flag(args, name)) || !flag_sizes(args, name, 1, 1, &number))
        return false;
    if (is_product || strcmp(named->kind, "group_norm") == 0)
        APPEND(extra, "%s=%" PRId64, is_product ? "out" : "groups", number);
    return true;
}

static const layer_name names[] = {
    {"max-pool", "max", read_window, {CLPOOL_POOL_MAX, CLPOOL_SLIDING, 0}},
    {"avg-pool", "avg", read_window, {CLPOOL_POOL_AVG, CLPOOL_SLIDING, 0}},
    {"adaptive-max-pool", "max", read_window, {CLPOOL_POOL_MAX, CLPOOL_ADAPTIVE, 0}},
    {"adaptive-avg-pool", "avg", read_window, {CLPOOL_POOL_AVG, CLPOOL_ADAPTIVE, 0}},
    {"global-max-pool", "max", read_window, {CLPOOL_POOL_MAX, CLPOOL_GLOBAL, 0}},
    {"global-avg-pool", "avg", read_window, {CLPOOL_POOL_AVG, CLPOOL_GLOBAL, 0}},
    {"fractional-max-pool", "fractional", read_fractional, {CLPOOL_POOL_MAX, CLPOOL_SLIDING, 0}},
    {"quantized-avg-pool", "quantized_avg", read_window, {CLPOOL_POOL_AVG, CLPOOL_SLIDING, 0}},
    {"max-unpool", "unpool", read_window, {0}},
    {"conv", "conv", read_conv, {0}},
    {"split", "split", read_parts, {0}},
    {"concat", "concat", read_parts, {0}},
    {"roi-align", "roi_align", read_regions, {0}},
    {"roi-pool", "roi_pool", read_regions, {0}},
    {"batch-norm", "batch_norm", read_plain, {0}},
    {"group-norm", "group_norm", read_plain, {0}},
    {"upsample", "resize", read_plain, {0}},
    {"matmul", "matmul", read_plain, {0}},
};

static const layer_name *find_name(const char *name) {
    for (const layer_name *found = names; found < names + COUNT_OF(names); found++)
        if (strcmp(found->name, name) == 0)
            return found;
    record_misuse("the layer is '%s', but must be one of: %s", name, names[0].name);
    for (size_t i = 1; i < COUNT_OF(names); i++)
        record_misuse("%s, %s", failure_text(), names[i].name);
    return NULL;
}

bool read_layer(const arguments *args, clpool_dtype dtype, clpool_layout layout, layer_text *extra,
                case_layer *made) {
    const layer_name *named = find_name(args->operands[0]);
    if (!named)
        return false;
    *extra = (layer_text){""};
    layer_case row = {.kind = named->kind, .extra = extra->text, .layout = layout, .dtype = dtype};
    const char *text = args->operand_count > 1 ? args->operands[1] : "";
    int rank = parse_sizes(text, row.shape);
    if (rank < 2 || tensor_of(&row).rank != rank)
        return FAIL_USAGE("SHAPE is '%s', but must be like 32x64x56x56, with no size of 0", text);
    /* A product's shape has no channels. */
    if (flag_text(args, "channels-last") && strcmp(named->kind, "matmul") != 0)
        move_entry(row.shape, rank - 1, 1);
    return named->read(args, named, &row, extra) &&
           (describe_layer(&row, made) || FAIL("%s", made->error));
}

static void write_sizes(layer_text *line, const char *name, const int64_t *sizes, int rank) {
    if (rank && *sizes)
        APPEND(line, " --%s %s", name, SIZES(sizes, sizes[rank - 1] == *sizes ? 1 : rank));
}

/* "parts=1+2" gives "--sizes 1,2". */
static void write_setting(layer_text *line, const char *name, const char *extra, const char *key) {
    const char *at = extra ? strstr(extra, key) : NULL;
    if (at)
        APPEND(line, " --%s ", name);
    for (at = at ? at + strlen(key) : ""; *at && *at != ','; at++)
        APPEND(line, "%c", *at == '+' ? ',' : *at);
}

layer_text write_layer(const layer_case *row, const char *batch) {
    const clpool_window *window = &row->window;
    const layer_name *named = names;
    while (strcmp(named->kind, row->kind) != 0 ||
           named->request.placement !=
               (window->placement == CLPOOL_FRACTIONAL ? CLPOOL_SLIDING : window->placement))
        named++;
    layer_text line = {""};
    APPEND(&line, "%s %sx%s", named->name, batch, SIZES(row->shape + 1, tensor_of(row).rank - 1));
    write_setting(&line, "out-channels", row->extra, "out=");
    write_setting(&line, "groups", row->extra, "groups=");
    write_setting(&line, "sizes", row->extra, "parts=");
    write_setting(&line, "boxes", row->extra, "boxes=");
    write_setting(&line, "sampling-ratio", row->extra, "ratio=");
    bool has_bins = named->read == read_regions;
    write_sizes(&line, "size", has_bins ? window->size : window->adaptive_output, window->rank);
    if (has_bins)
        return line;
    write_sizes(&line, "kernel", window->size, window->rank);
    write_sizes(&line, "stride", window->stride, window->rank);
    write_sizes(&line, "pad", window->pad_low, window->rank);
    if (window->index_format == CLPOOL_INDEX_WINDOW && strcmp(row->kind, "max") == 0)
        APPEND(&line, " --index-format window");
    return line;
}
