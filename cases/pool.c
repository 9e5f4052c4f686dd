/* Pooling and unpooling. Their extras are "ceil", "exclude_pad" and "ceil,exclude_pad".
 * Fractional pooling has "percent=N" instead: how much of each side it keeps. */
#include "family.h"
#include "invoke_pooling.h"

#include <stdlib.h>
#include <string.h>

enum {
    SAMPLES = 13,
    USUAL_PERCENT = 71 /* halves the area */
};

// clang-format off
static const layer_step max_steps[] = {
    {PASS_INFERENCE, REF_MAX_POOL, .args = {[REF_X] = X(0), [REF_Y] = Y(0)}},
    {PASS_FORWARD, REF_MAX_POOL, .args = {[REF_X] = X(0), [REF_Y] = Y(0), [REF_INDICES] = Y(1)}},
    {PASS_BACKWARD, REF_MAX_POOL_BACKWARD,
     .args = {[REF_GX] = GX(0), [REF_GY] = GY(0), [REF_INDICES] = Y(1)}},
    {PASS_DOUBLE_BACKWARD, REF_MAX_POOL_DOUBLE_BACKWARD,
     .args = {[REF_GGX] = GGX(0), [REF_GGY] = GGY(0), [REF_INDICES] = Y(1)}},
    {0},
};

static const layer_step fractional_steps[] = {
    {PASS_INFERENCE, REF_FRACTIONAL_MAX_POOL, .args = {[REF_X] = X(0), [REF_Y] = Y(0), [REF_SAMPLES] = X(1)}},
    {PASS_FORWARD, REF_FRACTIONAL_MAX_POOL,
     .args = {[REF_X] = X(0), [REF_Y] = Y(0), [REF_INDICES] = Y(1), [REF_SAMPLES] = X(1)}},
    {PASS_BACKWARD, REF_MAX_POOL_BACKWARD,
     .args = {[REF_GX] = GX(0), [REF_GY] = GY(0), [REF_INDICES] = Y(1)}},
    {PASS_DOUBLE_BACKWARD, REF_MAX_POOL_DOUBLE_BACKWARD,
     .args = {[REF_GGX] = GGX(0), [REF_GGY] = GGY(0), [REF_INDICES] = Y(1)}},
    {0},
};

#define VALUES [REF_X] = X(0), [REF_Y] = Y(0)
#define GRADIENTS [REF_GX] = GX(0), [REF_GY] = GY(0)
#define SECOND_ORDER [REF_GGX] = GGX(0), [REF_GGY] = GGY(0)

static const layer_step from_values_steps[] = {
    {PASS_FORWARD, REF_MAX_POOL, .args = {VALUES}},
    {PASS_BACKWARD, REF_MAX_POOL_BACKWARD_FROM_VALUES, .args = {VALUES, GRADIENTS}},
    {PASS_DOUBLE_BACKWARD, REF_MAX_POOL_DOUBLE_BACKWARD_FROM_VALUES, .args = {VALUES, SECOND_ORDER}},
    {0},
};

static const layer_step avg_steps[] = {
    {PASS_FORWARD, REF_AVG_POOL, .args = {VALUES}},
    {PASS_BACKWARD, REF_AVG_POOL_BACKWARD, .args = {GRADIENTS}},
    {PASS_DOUBLE_BACKWARD, REF_AVG_POOL_DOUBLE_BACKWARD, .args = {SECOND_ORDER}},
    {0},
};

static const layer_step quantized_steps[] = {
    {PASS_FORWARD, REF_QUANTIZED_AVG_POOL, .args = {VALUES}},
    {0},
};

static const layer_step sum_steps[] = {
    {PASS_FORWARD, REF_SUM_POOL, .args = {VALUES}},
    {PASS_BACKWARD, REF_SUM_POOL_BACKWARD, .args = {GRADIENTS}},
    {PASS_DOUBLE_BACKWARD, REF_SUM_POOL_DOUBLE_BACKWARD, .args = {SECOND_ORDER}},
    {0},
};

static const layer_step lp_steps[] = {
    {PASS_FORWARD, REF_LP_POOL, .args = {VALUES}},
    {PASS_BACKWARD, REF_LP_POOL_BACKWARD, .args = {VALUES, GRADIENTS}},
    {PASS_DOUBLE_BACKWARD, REF_LP_POOL_DOUBLE_BACKWARD,
     .args = {VALUES, SECOND_ORDER, [REF_GY] = GY(0), [REF_GX] = HX(0)}},
    {0},
};

/* The library's x is the full-size side, which is this layer's output. */
static const layer_step unpool_steps[] = {
    {PASS_SETUP, REF_MAX_POOL, .args = {[REF_X] = Y(0), [REF_Y] = X(0), [REF_INDICES] = X(1)}},
    {PASS_FORWARD, REF_MAX_UNPOOL, .args = {[REF_X] = Y(0), [REF_Y] = X(0), [REF_INDICES] = X(1)}},
    {PASS_BACKWARD, REF_MAX_UNPOOL_BACKWARD,
     .args = {[REF_GX] = GY(0), [REF_GY] = GX(0), [REF_INDICES] = X(1)}},
    {PASS_DOUBLE_BACKWARD, REF_MAX_UNPOOL_DOUBLE_BACKWARD,
     .args = {[REF_GGX] = GGY(0), [REF_GGY] = GGX(0), [REF_INDICES] = X(1)}},
    {0},
};

static const layer_step index_steps[] = {
    {PASS_FORWARD, REF_CHECK_INDICES, .args = {[REF_INDICES] = X(0)}},
    {PASS_FORWARD, REF_CONVERT_INDICES, .args = {[REF_INDICES] = X(0), [REF_CONVERTED] = Y(0)}},
    {0},
};
// clang-format on

/* `indices` may be NULL. */
static bool describe_results(case_layer *layer, clpool_tensor *pooled, clpool_tensor *indices) {
    const char *extra = layer->row.extra;
    clpool_window *window = &layer->row.window;
    bool both = strcmp(extra, "ceil,exclude_pad") == 0;
    bool ceil = both || strcmp(extra, "ceil") == 0;
    bool exclude_pad = both || strcmp(extra, "exclude_pad") == 0;
    if (*extra && !ceil && !exclude_pad)
        return REFUSE(layer, "unknown extra \"%s\"", extra);
    window->rounding = ceil ? CLPOOL_ROUND_UP : window->rounding;
    window->divisor_rule = exclude_pad ? CLPOOL_DIVIDE_REAL : window->divisor_rule;
    clpool_tensor full = tensor_of(&layer->row);
    return is_described(layer, clpool_describe_pooled(window, &full, pooled)) &&
           (!indices || is_described(layer, clpool_describe_indices(window, &full, indices)));
}

static bool describe_pooling(case_layer *layer) {
    add_input(layer, "x", tensor_of(&layer->row));
    return describe_results(layer, &add_output(layer, "y", (clpool_tensor){0})->description, NULL);
}

static bool describe_max(case_layer *layer) {
    add_input(layer, "x", tensor_of(&layer->row));
    clpool_layer_tensor *y = add_output(layer, "y", (clpool_tensor){0});
    clpool_layer_tensor *indices = add_output(layer, "indices", (clpool_tensor){0});
    indices->training_only = true;
    return describe_results(layer, &y->description, &indices->description);
}

/* Takes any row. One whose windows do not slide gets windows of 2. */
static bool describe_fractional(case_layer *layer) {
    layer_case *row = &layer->row;
    char *end = layer->extra;
    long percent = strncmp(end, "percent=", strlen("percent=")) == 0
                       ? strtol(end + strlen("percent="), &end, 10)
                       : USUAL_PERCENT;
    if (*end || percent < 1 || percent > 100)
        return REFUSE(layer, "\"%s\" must be percent=N, with N from 1 to 100", row->extra);
    clpool_window window = {.rank = row->window.rank, .placement = CLPOOL_FRACTIONAL};
    for (int i = 0; i < window.rank; i++) {
        window.size[i] = row->window.size[i] ? row->window.size[i] : 2;
        int64_t asked = row->window.adaptive_output[i];
        int64_t kept = asked ? asked : row->shape[2 + i] * percent / 100;
        int64_t most = row->shape[2 + i] - window.size[i] + 1;
        window.adaptive_output[i] = kept < most ? kept : most;
    }
    row->window = window;
    row->extra = "";
    bool described = describe_max(layer);
    clpool_layer_tensor *samples =
        add_input(layer, "samples",
                  clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 3,
                                      (int64_t[]){row->shape[0], row->shape[1], window.rank}));
    samples->no_gradient = true;
    samples->high = 0.99;
    return described;
}

static bool describe_quantized(case_layer *layer) {
    layer->row.dtype = CLPOOL_UINT8;
    bool described = describe_pooling(layer);
    layer->inputs->high = UINT8_MAX;
    return described;
}

/* With the first tie alone, the gradients from values only rerun other operations' kernels. */
static bool describe_all_ties(case_layer *layer) {
    layer->row.window.tie_rule = CLPOOL_TIE_ALL;
    return describe_pooling(layer);
}

static bool describe_lp(case_layer *layer) {
    bool described = describe_pooling(layer);
    if (layer->row.window.lp_rule == CLPOOL_LP_SCALED_MEAN) {
        /* That rule takes the power of x itself, which is NaN below 0. */
        layer->inputs->low = 1;
        layer->inputs->high = 3;
    }
    return described;
}

/* The checker gets 2x2 windows, whose slots are free of duplicates: those have no derivative. */
static clpool_tensor *add_indices(case_layer *layer) {
    clpool_layer_tensor *indices = add_input(layer, "indices", (clpool_tensor){0});
    indices->high = 3;
    return &indices->description;
}

static bool describe_unpool(case_layer *layer) {
    clpool_tensor *pooled = &add_input(layer, "x", (clpool_tensor){0})->description;
    add_output(layer, "y", tensor_of(&layer->row));
    return describe_results(layer, pooled, add_indices(layer));
}

static bool describe_conversion(case_layer *layer) {
    clpool_tensor *converted = &add_output(layer, "y", (clpool_tensor){0})->description;
    bool described = describe_results(layer, converted, add_indices(layer));
    converted->dtype = CLPOOL_INT64;
    return described;
}

static const char *operation_name(int operation) {
    return ref_signature_of((ref_operation)operation)->name;
}

static ref_call pose(const case_call *call) {
    const layer_case *row = &call->layer->row;
    ref_call posed = {.operation = (ref_operation)call->step->operation,
                      .window = row->window,
                      .p = row->power ? row->power : 2,
                      .converted_format = CLPOOL_INDEX_PLANE};
    memcpy(posed.tensors, call->args, sizeof posed.tensors);
    /* A workload is as after a ReLU, which every peer can express. */
    posed.quantization =
        call->layer->kind->is_workload
            ? (clpool_quantization){.scale = 0.05}
            : (clpool_quantization){0.05, 0.03, .zero_point = 131, .output_zero_point = 120};
    if (ref_signature_of(posed.operation)->takes_activation && call->step->pass != PASS_SETUP)
        posed.epilogue = call->layer->epilogue;
    if (posed.operation >= REF_CHECK_INDICES) {
        posed.tensors[REF_X].view = tensor_of(row);
        posed.tensors[REF_X].view.shape[0] = call->args[REF_INDICES].view.shape[0];
    }
    return posed;
}

static clpool_status invoke(clpool_runtime *runtime, const case_call *call,
                            const clpool_launch *launch) {
    ref_call posed = pose(call);
    return invoke_pooling(runtime, &posed, launch);
}

/* The samples run from the first plane to the last. Large planes give a band of rows each, from
 * the top to the bottom, so that the edges are always among them. */
static bool verify(const case_call *call, int64_t terms, char message[CASE_MESSAGE_SIZE]) {
    ref_call posed = pose(call);
    ref_geometry geometry = ref_geometry_of(&posed);
    int64_t planes = call->layer->row.shape[0] * call->layer->row.shape[1];
    if (geometry.outputs * geometry.slots <= terms / planes)
        return ref_verify(&posed, 1, message);
    if (posed.window.placement == CLPOOL_FRACTIONAL)
        return ref_verify(&posed, geometry.outputs * geometry.slots / (terms / planes + 1) | 1,
                          message);
    const ref_axis *down = &geometry.axes[0];
    int64_t row_terms = geometry.outputs / down->output * geometry.slots;
    int64_t overlap = down->size * down->output / down->input + 1;
    int64_t rows = terms / SAMPLES / row_terms + overlap + 1, last = SAMPLES - 1;
    rows = rows < down->output ? rows : down->output;
    for (int64_t i = 0; i <= last; i++) {
        int64_t first = (down->output - rows) * i / last;
        if (!ref_verify_rows(&posed, (planes - 1) * i / last, (ref_range){first, first + rows},
                             message))
            return false;
    }
    return true;
}

/* Bytes and samples, from a sequence without a short period. */
static bool draw(const case_layer *layer, int slot, const ref_tensor *tensor) {
    bool bytes = layer->kind->steps == quantized_steps;
    if (!bytes && (layer->kind->steps != fractional_steps || slot != X(1)))
        return false;
    uint64_t state = 0;
    for (int64_t i = 0, count = ref_element_count(&tensor->view); i < count; i++) {
        state = next_noise(state);
        ref_store(tensor->view.dtype, tensor->data, tensor->view.offset + i,
                  bytes ? ref_integer((int64_t)(state >> 56))
                        : ref_real((double)(state >> 40) * 0x1p-24));
    }
    return true;
}

static const layer_kind kinds[] = {
    {"max", describe_max, max_steps, true},
    {"max_all_ties", describe_all_ties, from_values_steps, false},
    {"max_from_values", describe_pooling, from_values_steps, false},
    {"avg", describe_pooling, avg_steps, true},
    {"fractional", describe_fractional, fractional_steps, true},
    {"rescaled_avg", describe_quantized, quantized_steps, false},
    {"quantized_avg", describe_quantized, quantized_steps, true},
    {"sum", describe_pooling, sum_steps, false},
    {"lp", describe_lp, lp_steps, false},
    {"unpool", describe_unpool, unpool_steps, true},
    {"indices", describe_conversion, index_steps, false},
    {0},
};

// clang-format off
#define ADAPTIVE(h, w) .rank = 2, .placement = CLPOOL_ADAPTIVE, .adaptive_output = {h, w}
#define GLOBAL .rank = 2, .placement = CLPOOL_GLOBAL
#define LOCAL .index_format = CLPOOL_INDEX_WINDOW /* as training keeps them, unless it unpools */
#define NORM .lp_rule = CLPOOL_LP_NORM
#define REAL .divisor_rule = CLPOOL_DIVIDE_REAL, NORM

/* Two vectors of 16 and a tail, along the channels and along a row of outputs. Some GPU variants
 * need multiples of 4. */
#define TAILED(channels) FOR_SELFTEST, NULL, {2, channels, 11, 72}

/* Each of these should keep up with the first. */
#define CLIFF(name, kind, k, s, p, tail, ...) \
    {name tail, FOR_BENCHMARK, kind, __VA_ARGS__, .window = {SQUARE(k, s, p)}, .neighbour = name "-tidy"}
#define CLIFFS(name, kind, k, s, p) \
    {name "-tidy", FOR_BENCHMARK, kind, {16, 64, 128, 128}, .window = {SQUARE(k, s, p)}}, \
    CLIFF(name, kind, k, s, p, "-odd",    {16, 64, 127, 131}), \
    CLIFF(name, kind, k, s, p, "-3ch",    {341, 3, 128, 128}), \
    CLIFF(name, kind, k, s, p, "-17ch",   {60, 17, 128, 128}), \
    CLIFF(name, kind, k, s, p, "-batch1", {1, 64, 512, 512}), \
    CLIFF(name, kind, k, s, p, "-huge",   {1, 1, 4096, 4096}), \
    CLIFF(name, kind, k, s, p, "-7x7",    {668, 512, 7, 7}), \
    CLIFF(name, kind, k, s, p, "-offset", {16, 64, 128, 128}, .offset = 1)

#define BENCH FOR_BENCHMARK
#define TUNED FOR_TUNING
#define GPU FOR_GPU

static const layer_case cases[] = {
    {"3x3 stride 2",      TAILED(36), .window = {SQUARE(3, 2, 1), REAL}},
    {"2x2",               TAILED(36), .window = {SQUARE(2, 2, 0), REAL}},
    {"2x2 of 3 channels", TAILED(3),  .window = {SQUARE(2, 2, 0), REAL}, .meant_for = "pixels"},
    {"3x3 stride 1",      TAILED(36), .window = {SQUARE(3, 1, 1), REAL}, .meant_for = "flat"},
    {"9x9 stride 1",      TAILED(36), .window = {SQUARE(9, 1, 4), REAL}, .meant_for = "separable"},
    {"9x9 stride 2",      TAILED(3),  .window = {SQUARE(9, 2, 4), REAL}, .meant_for = "axes"},
    {"adaptive 5x2",      TAILED(36), .window = {ADAPTIVE(5, 2), REAL},  .meant_for = "spans"},
    {"global",            TAILED(36), .window = {GLOBAL, REAL}},

    {"2x2", FOR_SIMULATION, NULL, {2, 3, 4, 6}, .window = {SQUARE(2, 2, 0), NORM}},

    {"max_pool",                FOR_CHECK, "max", {3, 4, 9, 11}, .window = {SQUARE(3, 2, 1)}},
    {"max_pool/window-indices", FOR_CHECK, "max", {3, 4, 9, 11}, .window = {SQUARE(2, 2, 0), LOCAL}},
    {"max_pool/from-values",    FOR_CHECK, "max_from_values", {3, 4, 9, 11}, .window = {SQUARE(3, 2, 1)}},
    {"max_pool/1d",       FOR_CHECK, "max", {3, 4, 23},      .window = {.rank = 1, .size = {3}, .dilation = {2}}},
    {"max_pool/3d",       FOR_CHECK, "max", {3, 2, 4, 5, 6}, .window = {.rank = 3, .size = {2, 2, 3}}},
    {"max_pool/adaptive", FOR_CHECK, "max", {3, 4, 9, 11},   .window = {ADAPTIVE(4, 3)}},
    {"max_pool/global",   FOR_CHECK, "max", {3, 4, 5, 6},    .window = {GLOBAL}},
    {"max_pool/relu",     FOR_CHECK, "max", {3, 4, 9, 11},   .window = {SQUARE(2, 1, 0)}, "then=relu"},
    {"fractional_max_pool", FOR_CHECK, "fractional",   {3, 4, 9, 11}, .window = {SQUARE(2, 2, 0)}},
    {"quantized_avg_pool",  FOR_CHECK, "rescaled_avg", {3, 4, 9, 11}, .window = {SQUARE(3, 2, 1)}},
    {"avg_pool",          FOR_CHECK, "avg", {3, 4, 9, 11},   .window = {SQUARE(3, 2, 1)}},
    {"avg_pool/3d",       FOR_CHECK, "avg", {3, 2, 4, 5, 6}, .window = {.rank = 3, .size = {2, 2, 3}}, "ceil"},
    {"avg_pool/adaptive", FOR_CHECK, "avg", {3, 4, 9, 11},   .window = {ADAPTIVE(4, 3)}},
    {"avg_pool/global",   FOR_CHECK, "avg", {3, 4, 9, 11},   .window = {GLOBAL}},
    {"sum_pool",          FOR_CHECK, "sum", {3, 4, 9, 11},   .window = {SQUARE(3, 2, 1)}},
    {"lp_pool",           FOR_CHECK, "lp",  {3, 4, 9, 11},   .window = {SQUARE(3, 2, 1)}, .power = 2.5},
    {"lp_pool/norm",      FOR_CHECK, "lp",  {3, 4, 9, 11},   .window = {SQUARE(3, 2, 1), NORM}},
    {"max_unpool",        FOR_CHECK, "unpool",  {3, 4, 9, 11}, .window = {SQUARE(2, 2, 0), LOCAL}},
    {"convert_indices",   FOR_CHECK, "indices", {3, 4, 8, 10}, .window = {SQUARE(2, 2, 0), LOCAL}},

    {"segnet-pool",     BENCH | GPU, "max", {2, 64, 360, 480},  {SQUARE(2, 2, 0), LOCAL}, .gpu_batch = 8, NHWC},
    {"segnet-unpool",   BENCH,    "unpool", {2, 64, 360, 480},  {SQUARE(2, 2, 0)}, .gpu_batch = 8},
    {"vgg-pool",        BENCH,       "max", {16, 128, 112, 112}, {SQUARE(2, 2, 0)}, .gpu_batch = 64},
    {"resnet-stem",     BENCH | GPU | TUNED, "max", {32, 64, 112, 112}, {SQUARE(3, 2, 1), LOCAL}, .gpu_batch = 128},
    {"googlenet-ceil",  BENCH,       "max", {32, 192, 56, 56},  {SQUARE(3, 2, 0)}, "ceil", .gpu_batch = 128},
    {"yolo-sppf",       BENCH | GPU | TUNED, "max", {64, 512, 20, 20}, {SQUARE(5, 1, 2), LOCAL}, .gpu_batch = 256},
    {"yolo-spp13",      BENCH | GPU, "max", {32, 512, 20, 20},  {SQUARE(13, 1, 6), LOCAL}, .gpu_batch = 256},
    {"keypoint-nms",    BENCH,       "max", {4, 17, 480, 640},  {SQUARE(9, 1, 4)}, .gpu_batch = 16},
    {"c3d-pool",        BENCH,       "max", {4, 128, 16, 56, 56}, {.rank = 3, .size = {2, 2, 2}, .stride = {2, 2, 2}},
     .gpu_batch = 16},
    {"audio-pool",      BENCH,       "max", {8, 128, 16000},    {.rank = 1, .size = {4}, .stride = {4}}, .gpu_batch = 64},
    {"densenet-avg",    BENCH | TUNED, "avg", {64, 128, 56, 56}, {SQUARE(2, 2, 0)}, .gpu_batch = 256},
    {"inception-avg",   BENCH | GPU | TUNED, "avg", {32, 288, 35, 35}, {SQUARE(3, 1, 1), LOCAL}, .gpu_batch = 256, NHWC},
    {"poolformer-avg",  BENCH,       "avg", {64, 64, 56, 56},   {SQUARE(3, 1, 1)}, "exclude_pad", .gpu_batch = 256},
    {"box-31",          BENCH | GPU, "avg", {4, 16, 352, 352},  {SQUARE(31, 1, 15), LOCAL}, .gpu_batch = 32},
    {"resnet-global",   BENCH | GPU | TUNED, "avg", {128, 2048, 7, 7}, {ADAPTIVE(1, 1), LOCAL}, .gpu_batch = 1024},
    {"pspnet-adaptive", BENCH | GPU, "avg", {4, 2048, 60, 60},  {ADAPTIVE(6, 6), LOCAL}, .gpu_batch = 16, NHWC},

    /* Graham's networks on CIFAR, a picture and a clip; and Inception v3's averages in 8 bits. */
    {"fractional-early", BENCH | TUNED, "fractional", {32, 64, 94, 94}, {SQUARE(2, 2, 0)}, "percent=71", .gpu_batch = 128},
    {"fractional-late",  BENCH, "fractional", {64, 480, 17, 17},  {SQUARE(2, 2, 0)}, "percent=71", .gpu_batch = 512},
    {"fractional-3x3",   BENCH, "fractional", {8, 64, 224, 224},  {SQUARE(3, 3, 0)}, "percent=50", .gpu_batch = 32},
    {"fractional-3d",    BENCH, "fractional", {4, 64, 16, 56, 56}, {CUBE(2, 2, 0)},  "percent=71", .gpu_batch = 16},
    {"quantized-35",     BENCH | TUNED, "quantized_avg", {32, 288, 35, 35}, {SQUARE(3, 1, 1)}, .gpu_batch = 256, NHWC},
    {"quantized-17",     BENCH, "quantized_avg", {32, 768, 17, 17}, {SQUARE(3, 1, 1)}, .gpu_batch = 256},
    {"quantized-8",      BENCH, "quantized_avg", {32, 2048, 8, 8},  {SQUARE(3, 1, 1)}, .gpu_batch = 256},
    {"quantized-aux",    BENCH, "quantized_avg", {32, 768, 17, 17}, {SQUARE(5, 3, 0)}, .gpu_batch = 256},
    {"quantized-global", BENCH, "quantized_avg", {32, 2048, 8, 8},  {ADAPTIVE(1, 1)},  .gpu_batch = 1024},

    CLIFFS("cliff-max2", "max", 2, 2, 0),
    CLIFFS("cliff-max3", "max", 3, 2, 1),
    CLIFFS("cliff-avg3", "avg", 3, 1, 1),

    {"vgg-pool1",     TUNED, "max",    {1, 64, 224, 224},  .window = {SQUARE(2, 2, 0), LOCAL}},
    {"vgg-pool2",     TUNED, "max",    {1, 128, 112, 112}, .window = {SQUARE(2, 2, 0), LOCAL}},
    {"vgg-pool3",     TUNED, "max",    {1, 256, 56, 56},   .window = {SQUARE(2, 2, 0), LOCAL}},
    {"segnet-unpool", TUNED, "unpool", {1, 128, 180, 240}, .window = {SQUARE(2, 2, 0)}},

    {"odd",     GPU, NULL, {64, 17, 55, 55},   .window = {SQUARE(3, 2, 0)}},
    {"plane",   GPU, NULL, {1, 3, 4000, 6000}, .window = {ADAPTIVE(1, 1), LOCAL}},
    {"fused",   GPU, NULL, {32, 64, 112, 112}, .window = {SQUARE(3, 2, 1), LOCAL}, "then=relu", "max_pool/gpu_rows"},
    {"uneven",  GPU, NULL, {16, 64, 50, 50},   .window = {ADAPTIVE(21, 21), LOCAL}},
    {"2s2-rgb", GPU, NULL, {8, 3, 360, 480},   .window = {SQUARE(2, 2, 0), LOCAL}, NHWC},
    {0},
};
// clang-format on

const case_family pool_cases = {"pool", kinds, cases, operation_name, invoke, verify, .draw = draw};
