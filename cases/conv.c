/* Convolution. The extra is "out=CHANNELS", and perhaps ",groups=GROUPS", ",dilation=STEP" and
 * ",residual". */
#include "conv.h"

#include "family.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    CONV_DOUBLE = CONV_GB + 1
};

/* A gradient has the place of the tensor that it is for. Two are the double backward's. */
enum {
    FULL,
    CONVOLVED,
    WEIGHTS,
    BIAS,
    SECOND_CONVOLVED,
    SECOND_FULL,
    RESIDUAL
};

enum {
    GROUPS /* in a layer's settings */
};

static const layer_step conv_steps[] = {
    {PASS_FORWARD, CONV_Y, .args = {X(0), Y(0), X(1), X(2), [RESIDUAL] = X(3)}},
    {PASS_BACKWARD, CONV_GX, {GX(0), GY(0), X(1)}, .timed_as = "input"},
    {PASS_BACKWARD, CONV_GW, {X(0), GY(0), GX(1)}, .timed_as = "weights"},
    {PASS_BACKWARD, CONV_GB, .args = {0, GY(0), 0, GX(2)}},
    {PASS_DOUBLE_BACKWARD, CONV_DOUBLE, .args = {X(0), GY(0), GGX(1), 0, GGY(0), HX(0)}},
    {PASS_DOUBLE_BACKWARD, CONV_Y, {GGX(0), GGY(0), X(1), GGX(2)}, .accumulates = true},
    {PASS_DOUBLE_BACKWARD, CONV_GW, .args = {GGX(0), GY(0), HX(1)}},
    {0},
};

static const layer_step transposed_steps[] = {
    {PASS_FORWARD, CONV_GX, .args = {Y(0), X(0), X(1), X(2), [RESIDUAL] = X(3)}},
    {PASS_BACKWARD, CONV_Y, .args = {GY(0), GX(0), X(1)}},
    {PASS_BACKWARD, CONV_GW, .args = {GY(0), X(0), GX(1)}},
    {PASS_BACKWARD, CONV_GB, .args = {0, GY(0), 0, GX(2)}},
    {PASS_DOUBLE_BACKWARD, CONV_DOUBLE, .args = {GY(0), X(0), GGX(1), 0, HX(0), GGY(0)}},
    {PASS_DOUBLE_BACKWARD, CONV_GX, {GGY(0), GGX(0), X(1), GGX(2)}, .accumulates = true},
    {PASS_DOUBLE_BACKWARD, CONV_GW, .args = {GY(0), GGX(0), HX(1)}},
    {0},
};

/* `value` starts as 0 for a setting that must be given. */
static bool read_setting(case_layer *layer, const char *key, int64_t *value) {
    const char *text = strstr(layer->row.extra, key);
    *value = text ? strtoll(text + strlen(key), NULL, 10) : *value;
    return *value > 0 || REFUSE(layer, "\"%s\" needs %sN, with N above 0", layer->row.extra, key);
}

static bool describe(case_layer *layer) {
    const layer_case *row = &layer->row;
    const clpool_window *window = &row->window;
    bool transposed = layer->kind->steps == transposed_steps;
    int64_t groups = 1, outputs = 0;
    if (!read_setting(layer, "groups=", &groups) || !read_setting(layer, "out=", &outputs))
        return false;
    layer->settings[GROUPS] = groups;
    for (int i = 0; i < window->rank && strstr(row->extra, "dilation="); i++)
        if (!read_setting(layer, "dilation=", &layer->row.window.dilation[i]))
            return false;
    int64_t shape[] = {transposed ? row->shape[1] : outputs,
                       (transposed ? outputs : row->shape[1]) / groups, window->size[0],
                       window->size[1], window->size[2]};
    clpool_tensor x = tensor_of(row);
    clpool_tensor w = clpool_tensor_dense(NULL, row->dtype, row->layout, window->rank + 2, shape);
    clpool_tensor bias = clpool_tensor_dense(NULL, row->dtype, CLPOOL_CHANNELS_FIRST, 1, &outputs);
    add_input(layer, "x", x);
    add_input(layer, "w", w)->is_parameter = true;
    bool has_residual = strstr(row->extra, "residual");
    if (row->has_bias || has_residual)
        add_input(layer, "bias", bias)->is_parameter = true;
    clpool_tensor *y = &add_output(layer, "y", (clpool_tensor){0})->description;
    clpool_status status = transposed
                               ? clpool_describe_conv_transposed(window, groups, &x, &w, NULL, y)
                               : clpool_describe_convolved(window, groups, &x, &w, y);
    if (has_residual)
        add_input(layer, "residual", *y);
    return is_described(layer, status);
}

static const char *operation_name(int operation) {
    static const char *const names[] = {"conv", "conv_input_backward", "conv_weights_backward",
                                        "conv_bias_backward", "conv_weights_double_backward"};
    return names[operation];
}

static clpool_epilogue epilogue_of(const case_call *call) {
    clpool_epilogue epilogue = call->layer->epilogue;
    epilogue.residual = view_at(call, RESIDUAL);
    return call->step->pass == PASS_FORWARD ? epilogue : (clpool_epilogue){0};
}

static clpool_status invoke(clpool_runtime *runtime, const case_call *call,
                            const clpool_launch *launch) {
    const clpool_window *window = &call->layer->row.window;
    int64_t groups = call->layer->settings[GROUPS];
    const clpool_tensor *x = view_at(call, FULL), *y = view_at(call, CONVOLVED),
                        *w = view_at(call, WEIGHTS), *bias = view_at(call, BIAS);
    clpool_epilogue epilogue = epilogue_of(call);
    clpool_launch fused = launch ? *launch : (clpool_launch){0};
    if (epilogue.activation || epilogue.residual) {
        fused.epilogue = &epilogue;
        launch = &fused;
    }
    switch (call->step->operation) {
    case CONV_Y:
        return clpool_conv(runtime, window, groups, x, w, bias, y, launch);
    case CONV_GX:
        return clpool_conv_input_backward(runtime, window, groups, y, w, bias, x, launch);
    case CONV_GW:
        return clpool_conv_weights_backward(runtime, window, groups, x, y, w, launch);
    case CONV_GB:
        return clpool_conv_bias_backward(runtime, window, y, bias, launch);
    default:
        return clpool_conv_weights_double_backward(runtime, window, groups, x, y, w,
                                                   view_at(call, SECOND_CONVOLVED),
                                                   view_at(call, SECOND_FULL), launch);
    }
}

conv_layer conv_layer_of(const case_call *call) {
    const clpool_window *window = &call->layer->row.window;
    conv_layer layer = {window->rank,          call->layer->settings[GROUPS],
                        .x = call->args[FULL], call->args[CONVOLVED],
                        call->args[WEIGHTS],   call->args[BIAS],
                        call->args[RESIDUAL],  epilogue_of(call)};
    for (int i = 0; i < window->rank; i++) {
        layer.stride[i] = window->stride[i] ? window->stride[i] : 1;
        layer.dilation[i] = window->dilation[i] ? window->dilation[i] : 1;
        layer.pad_low[i] = window->pad_low[i];
    }
    return layer;
}

static double count_terms(const case_call *call) {
    const clpool_tensor *w = view_at(call, WEIGHTS);
    return (double)ref_element_count(view_at(call, CONVOLVED)) *
           (w ? (double)ref_element_count(w) / (double)w->shape[0] : 1);
}

/* A step that is prime scatters a sample over the result, and in the end visits all of it. */
static bool verify(const case_call *call, int64_t terms, char message[CASE_MESSAGE_SIZE]) {
    static const conv_result results[] = {CONV_GX, CONV_Y, CONV_GW, CONV_GB, CONV_Y, CONV_GX};
    conv_layer layer = conv_layer_of(call);
    for (int arg = 0; arg <= SECOND_FULL; arg++) {
        int64_t count = call->outputs >> arg & 1 ? ref_element_count(view_at(call, arg)) : 0;
        double sampled = 16 + (double)terms * (double)count / count_terms(call);
        for (int64_t i = 0, element = count - 1; i < count && (double)i < sampled; i++) {
            conv_expectation expected =
                conv_expect(&layer, results[arg], element, 0, call->has_exact_sums);
            double found = ref_get(&call->args[arg], element).real;
            if (!conv_meets(expected, found)) {
                snprintf(message, CASE_MESSAGE_SIZE, "element %" PRId64 " is %.9g, not %.9g",
                         element, found, expected.value);
                return false;
            }
            element = (element + 2654435761) % count;
        }
    }
    return true;
}

static void count(const case_call *call, call_cost *cost) {
    cost->flops = 2 * count_terms(call);
    cost->is_depthwise = call->layer->settings[GROUPS] == call->layer->row.shape[1];
}

static const layer_kind kinds[] = {
    {"conv", describe, conv_steps, true},
    {"conv_transposed", describe, transposed_steps, false},
    {0},
};

// clang-format off
#define STRIDED .rank = 2, .size = {3, 2}, .stride = {2, 2}, .pad_low = {1, 0}, .pad_high = {1, 1}
#define BIASED .has_bias = true
#define TINY(variant, channels, stride, extra) \
    {variant, FOR_SIMULATION, NULL, {1, channels, 5, 7}, {SQUARE(3, stride, 1)}, extra, "/" variant, BIASED}

static const layer_case cases[] = {
    {"3x3 stride 2, 50 channels", FOR_SELFTEST, NULL, {2, 50, 7, 21}, {SQUARE(3, 2, 1)}, "out=50", BIASED},
    {"3x3 stride 1, 50 channels", FOR_SELFTEST, NULL, {2, 50, 7, 21}, {SQUARE(3, 1, 1)}, "out=50", "products", BIASED},
    {"3x3 stride 2, 6 channels",  FOR_SELFTEST, NULL, {2, 6, 7, 21},  {SQUARE(3, 2, 1)}, "out=6", "dots", BIASED},
    {"3x3 stride 2, 110 channels, depthwise", FOR_SELFTEST, NULL, {2, 110, 7, 21}, {SQUARE(3, 2, 1)},
     "out=110,groups=110", "depthwise", BIASED},
    /* Large enough for CLBlast's indirect product on any device that it has parameters for, with
     * sides just over a multiple of every tile. */
    {"3x3 stride 2, 228 to 1900 channels", FOR_SELFTEST, NULL, {2, 228, 53, 75}, {SQUARE(3, 2, 1)},
     "out=1900", .meant_for = "conv_input_backward/clblast"},

    TINY("direct",        2,  1, "out=2"),
    TINY("general",       4,  2, "out=6,groups=2"),
    TINY("cpu_depthwise", 19, 2, "out=19,groups=19"),
    TINY("cpu_dots",      3,  2, "out=2"),
    TINY("cpu_tiles",     3,  2, "out=17"),
    TINY("cpu_winograd",  3,  1, "out=2"),
    TINY("gpu_depthwise", 19, 2, "out=19,groups=19"),
    TINY("gpu_products",  17, 2, "out=3"),
    TINY("gpu_split",     5,  1, "out=9"),
    TINY("clblast",       2,  2, "out=3"),
    {"3-D", FOR_SIMULATION, NULL, {1, 2, 2, 3, 3}, {CUBE(2, 1, 1)}, "out=2,residual,then=relu", .meant_for = "/gpu_products"},

    {"conv",            FOR_CHECK, "conv", {3, 3, 7, 8}, {STRIDED}, "out=4", BIASED},
    {"conv/1d",         FOR_CHECK, "conv", {3, 6, 17},   {.rank = 1, .size = {3}, .dilation = {2}}, "out=4,groups=2", BIASED},
    {"conv/depthwise",  FOR_CHECK, "conv", {3, 4, 7, 8}, {STRIDED}, "out=4,groups=4", BIASED},
    {"conv/3d",         FOR_CHECK, "conv", {3, 2, 4, 3, 5}, {CUBE(2, 2, 1)}, "out=3", BIASED},
    {"conv/transposed", FOR_CHECK, "conv_transposed", {3, 6, 4, 5}, {STRIDED}, "out=4,groups=2", BIASED},

    {"conv-stem",      FOR_BENCHMARK, "conv", {8, 3, 224, 224}, {SQUARE(7, 2, 3)}, "out=64",  .gpu_batch = 64},
    {"conv-early",     FOR_BENCHMARK, "conv", {8, 64, 56, 56},  {SQUARE(3, 1, 1)}, "out=64",  .gpu_batch = 64},
    {"conv-late",      FOR_BENCHMARK, "conv", {8, 256, 14, 14}, {SQUARE(3, 1, 1)}, "out=256", .gpu_batch = 64},
    {"conv-1x1",       FOR_BENCHMARK, "conv", {8, 256, 56, 56}, {SQUARE(1, 1, 0)}, "out=64",  .gpu_batch = 64},
    {"conv-depthwise", FOR_BENCHMARK, "conv", {8, 144, 56, 56}, {SQUARE(3, 1, 1)}, "out=144,groups=144", .gpu_batch = 64},

    /* C3D on clips of 16 frames, and a 3-D U-Net's levels. Its way up is the input gradient of the last. */
    {"conv3d-c3d-1",     FOR_BENCHMARK, "conv", {1, 3, 16, 112, 112}, {CUBE(3, 1, 1)}, "out=64",  .gpu_batch = 16},
    {"conv3d-c3d-2",     FOR_BENCHMARK, "conv", {1, 64, 16, 56, 56},  {CUBE(3, 1, 1)}, "out=128", .gpu_batch = 16},
    {"conv3d-c3d-4",     FOR_BENCHMARK, "conv", {2, 256, 4, 14, 14},  {CUBE(3, 1, 1)}, "out=512", .gpu_batch = 16},
    {"conv3d-unet-1",    FOR_BENCHMARK, "conv", {1, 32, 48, 64, 64},  {CUBE(3, 1, 1)}, "out=32",  .gpu_batch = 4},
    {"conv3d-unet-down", FOR_BENCHMARK, "conv", {1, 32, 48, 64, 64},  {CUBE(3, 2, 1)}, "out=64",  .gpu_batch = 4},
    {"conv3d-unet-3",    FOR_BENCHMARK, "conv", {1, 128, 12, 16, 16}, {CUBE(3, 1, 1)}, "out=128", .gpu_batch = 4},
    {"conv3d-unet-up",   FOR_BENCHMARK, "conv", {1, 32, 48, 64, 64},  {CUBE(2, 2, 0)}, "out=64",  .gpu_batch = 4},

    {"resnet-conv2",   FOR_TUNING | FOR_GPU, "conv", {64, 64, 56, 56},  {SQUARE(3, 1, 1)}, "out=64", BIASED},
    {"resnet-conv1",   FOR_TUNING | FOR_GPU, "conv", {64, 3, 224, 224}, {SQUARE(7, 2, 3)}, "out=64", BIASED, NHWC},
    {"resnet-conv4",   FOR_TUNING,           "conv", {64, 256, 14, 14}, {SQUARE(3, 1, 1)}, .extra = "out=256"},
    {"mobilenet-conv", FOR_TUNING | FOR_GPU, "conv", {64, 144, 56, 56}, {SQUARE(3, 1, 1)}, "out=144,groups=144", BIASED, NHWC},

    {"unet3d",         FOR_GPU, "conv", {4, 64, 24, 32, 32}, {CUBE(3, 1, 1)}, "out=64,residual,then=silu", "conv/gpu_products", NHWC},
    {"unet3d-weights", FOR_GPU, "conv", {4, 64, 24, 32, 32}, {CUBE(3, 1, 1)}, "out=64", .meant_for = "/gpu_split"},
    {"unet3d-up",      FOR_GPU, "conv", {4, 32, 24, 32, 32}, {CUBE(2, 2, 0)}, "out=64", .meant_for = "input_backward/gpu_products"},
    {"resnext",        FOR_GPU, "conv", {64, 256, 56, 56},   {SQUARE(3, 2, 1)}, "out=256,groups=32", "/gpu_products", NHWC},
    {"resnext-weights", FOR_GPU, "conv", {64, 256, 56, 56},  {SQUARE(3, 2, 1)}, "out=256,groups=32", "/gpu_split", NHWC},
    {"x3d",            FOR_GPU, "conv", {8, 54, 16, 56, 56}, {CUBE(3, 1, 1)}, "out=54,groups=54,then=hardswish", "/gpu_depthwise", BIASED},
    {0},
};
// clang-format on

const case_family conv_cases = {"conv", kinds,  cases,         operation_name,
                                invoke, verify, .count = count};
