/* Resizing and padding. A resize's extra has "percent=N", by default 200, and "nearest", "exact" or
 * "aligned" if it is not plainly linear. A pad's has "border=N", by default 2, and perhaps
 * "reflect", "replicate" or "circular". */
#include "family.h"
#include "reference/layers.h"

enum {
    RESIZE,
    RESIZE_BACKWARD,
    PAD,
    PAD_BACKWARD
};

enum {
    PERCENT,
    NEAREST,
    EXACT,
    ALIGNED,
    BORDER,
    REFLECT,
    REPLICATE,
    CIRCULAR
};

static const char *const keys[] = {
    "percent=", "nearest", "exact", "aligned", "border=", "reflect", "replicate", "circular", NULL};

static const char *operation_name(int number) {
    static const char *const names[] = {"resize", "resize_backward", "pad", "pad_backward"};
    return names[number];
}

static clpool_resizing resizing_of(const case_layer *layer) {
    const int64_t *set = layer->settings;
    return (clpool_resizing){set[NEAREST] ? CLPOOL_NEAREST
                             : set[EXACT] ? CLPOOL_NEAREST_EXACT
                                          : CLPOOL_LINEAR,
                             .align_corners = set[ALIGNED]};
}

static clpool_border border_of(const case_layer *layer) {
    const int64_t *set = layer->settings, width = set[BORDER] ? set[BORDER] : 2;
    return (clpool_border){set[REFLECT]     ? CLPOOL_BORDER_REFLECT
                           : set[REPLICATE] ? CLPOOL_BORDER_REPLICATE
                           : set[CIRCULAR]  ? CLPOOL_BORDER_CIRCULAR
                                            : CLPOOL_BORDER_CONSTANT,
                           .low = {width, width, width}, .value = 3};
}

static bool describe(case_layer *layer) {
    if (!read_settings(layer, keys))
        return false;
    layer_case resampled = layer->row;
    double factor = layer->settings[PERCENT] ? (double)layer->settings[PERCENT] / 100 : 2;
    for (int64_t *length = resampled.shape + 2;
         length < resampled.shape + tensor_of(&layer->row).rank; length++)
        *length = layer->kind->steps->operation == PAD
                      ? *length + 2 * *border_of(layer).low
                      : (int64_t)fmin(fmax((double)*length * factor, 1), INT32_MAX);
    add_input(layer, "x", tensor_of(&layer->row));
    add_output(layer, "y", tensor_of(&resampled));
    return true;
}

static clpool_status invoke(clpool_runtime *runtime, const case_call *call,
                            const clpool_launch *launch) {
    clpool_resizing resizing = resizing_of(call->layer);
    clpool_border border = border_of(call->layer);
    const clpool_tensor *x = view_at(call, 0), *y = view_at(call, 1);
    switch (call->step->operation) {
    case RESIZE:
        return clpool_resize(runtime, &resizing, x, y, launch);
    case RESIZE_BACKWARD:
        return clpool_resize_backward(runtime, &resizing, y, x, launch);
    case PAD:
        return clpool_pad(runtime, &border, x, y, launch);
    default:
        return clpool_pad_backward(runtime, &border, y, x, launch);
    }
}

/* The reference walks along a whole axis for each tap. */
static bool verify(const case_call *call, int64_t terms, char message[CASE_MESSAGE_SIZE]) {
    clpool_resizing resizing = resizing_of(call->layer);
    clpool_border border = border_of(call->layer);
    bool pads = call->step->operation >= PAD;
    ref_judge judge = {
        .step = 8 * ref_element_count(view_at(call, 1)) * call->layer->row.shape[2] / terms | 1};
    ref_resample(&judge, pads ? NULL : &resizing, pads ? &border : NULL,
                 call->step->pass == PASS_BACKWARD, call->args);
    snprintf(message, CASE_MESSAGE_SIZE, "%s", judge.message);
    return !*message;
}

// clang-format off
#define STEPS(name) (const layer_step[]){{PASS_FORWARD, name, .args = {X(0), Y(0)}}, {PASS_BACKWARD, name##_BACKWARD, .args = {GX(0), GY(0)}}, {0}}

static const layer_kind kinds[] = {
    {"resize", describe, STEPS(RESIZE), true},
    {"pad",    describe, STEPS(PAD),    true},
    {0},
};

static const layer_case cases[] = {
    {"19 channels of 7x21", FOR_SELFTEST,   NULL, {2, 19, 7, 21}, .extra = "percent=170,reflect"},
    {"planes",              FOR_SIMULATION, NULL, {1, 2, 3, 9},   .extra = "circular"},
    {"channels",            FOR_SIMULATION, NULL, {1, 17, 2, 3},  .extra = "nearest,border=1", NHWC},

    {"resize",      FOR_CHECK, "resize", {2, 3, 4, 5}, .extra = "percent=170"},
    {"pad/reflect", FOR_CHECK, "pad",    {2, 3, 4, 5}, .extra = "reflect"},

    /* A U-Net's and a feature pyramid's way up, DeepLab's logits, and CycleGAN's borders. */
    {"unet-bilinear",    FOR_BENCHMARK | FOR_TUNING | FOR_GPU, "resize", {4, 128, 128, 128}, .gpu_batch = 32},
    {"fpn-nearest",      FOR_BENCHMARK, "resize", {2, 256, 100, 152},  .extra = "nearest", .gpu_batch = 16},
    {"deeplab-bilinear", FOR_BENCHMARK, "resize", {4, 21, 128, 128},   .extra = "percent=400,aligned", .gpu_batch = 32},
    {"unet3d-trilinear", FOR_BENCHMARK, "resize", {1, 64, 32, 32, 32}, .gpu_batch = 8},
    {"cyclegan-reflect", FOR_BENCHMARK, "pad",    {8, 256, 64, 64},    .extra = "border=1,reflect", .gpu_batch = 32},
    {0},
};
// clang-format on

const case_family resample_cases = {"resample",     kinds,  cases,
                                    operation_name, invoke, .verify = verify};
