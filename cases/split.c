/* Split and concat. The extra is "parts=64+64", for parts of those sizes, or "keep=0,2", for one
 * part a channel with the others dropped. With ",turned" after it, the parts have the other layout.
 * A layer's settings are the number of its parts, then their sizes. */
#include "family.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SPLIT,
    SPLIT_BACKWARD,
    CONCAT,
    CONCAT_BACKWARD
};

/* The arguments: the whole, then the parts that are kept. */
enum {
    WHOLE,
    KEPT
};

enum {
    SAMPLE_STEP = 101
};

static const layer_step split_steps[] = {
    {PASS_FORWARD, SPLIT, .args = {X(0), Y(EACH)}},
    {PASS_BACKWARD, SPLIT_BACKWARD, .args = {GX(0), GY(EACH)}},
    {PASS_DOUBLE_BACKWARD, SPLIT, .args = {GGX(0), GGY(EACH)}},
    {0},
};

static const layer_step concat_steps[] = {
    {PASS_FORWARD, CONCAT, .args = {Y(0), X(EACH)}},
    {PASS_BACKWARD, CONCAT_BACKWARD, .args = {GY(0), GX(EACH)}},
    {PASS_DOUBLE_BACKWARD, CONCAT, .args = {GGY(0), GGX(EACH)}},
    {0},
};

static bool read_extra(case_layer *layer, bool *turned) {
    layer_case *row = &layer->row;
    int64_t *count = layer->settings, *sizes = layer->settings + 1;
    bool keeps = strncmp(row->extra, "keep=", 5) == 0 && row->shape[1] <= LAYER_TENSORS;
    bool valid = keeps || strncmp(row->extra, "parts=", 6) == 0;
    for (; keeps && *count < row->shape[1]; ++*count) {
        sizes[*count] = 1;
        row->dropped |= 1u << *count;
    }
    for (char *at = strchr(row->extra, '='); valid;) {
        if ((*turned = strcmp(at, ",turned") == 0) || !*at)
            return true;
        const char *digits = at + 1;
        int64_t number = strtoll(digits, &at, 10);
        valid = at > digits && number >= 0 && number < INT64_MAX / LAYER_TENSORS &&
                (keeps ? number < *count : *count < LAYER_TENSORS);
        if (valid && keeps)
            row->dropped &= ~(1u << number);
        else if (valid)
            sizes[(*count)++] = number;
    }
    return REFUSE(layer, "unknown extra \"%s\"", row->extra);
}

static int axis_of(const case_layer *layer, int rank) {
    return layer->row.axis ? (layer->row.axis + rank) % rank : 1;
}

/* The whole has as much of the axis as its parts, whatever the row's shape says. */
static bool describe(case_layer *layer) {
    const layer_case *row = &layer->row;
    bool turned = false, splits = layer->kind->steps == split_steps;
    if (!read_extra(layer, &turned))
        return false;
    clpool_layout other = row->layout ? CLPOOL_CHANNELS_FIRST : CLPOOL_CHANNELS_LAST;
    clpool_tensor model = tensor_of(row);
    int64_t *length = &model.shape[axis_of(layer, model.rank)], sum = 0;
    for (int part = 0; part < layer->settings[0]; part++) {
        sum += *length = layer->settings[1 + part];
        if (!(row->dropped >> part & 1))
            (splits ? add_output
                    : add_input)(layer, NULL,
                                 clpool_tensor_dense(NULL, row->dtype, turned ? other : row->layout,
                                                     model.rank, model.shape));
    }
    *length = sum;
    (splits ? add_input : add_output)(
        layer, splits ? "x" : "y",
        clpool_tensor_dense(NULL, row->dtype, row->layout, model.rank, model.shape));
    return true;
}

static const char *operation_name(int operation) {
    static const char *const names[] = {"split", "split_backward", "concat", "concat_backward"};
    return names[operation];
}

static bool joins(const case_call *call) {
    return call->outputs >> WHOLE & 1;
}

static clpool_status invoke(clpool_runtime *runtime, const case_call *call,
                            const clpool_launch *launch) {
    const case_layer *layer = call->layer;
    const clpool_tensor *whole = view_at(call, WHOLE);
    bool dropped[LAYER_TENSORS];
    clpool_tensor parts[LAYER_TENSORS];
    clpool_partition partition = {.axis = layer->row.axis ? layer->row.axis : 1,
                                  .count = (int)layer->settings[0],
                                  .dropped = dropped};
    for (int part = 0, arg = KEPT; part < partition.count; part++) {
        dropped[part] = layer->row.dropped >> part & 1;
        parts[part] = call->args[dropped[part] ? KEPT : arg++].view;
        parts[part].shape[axis_of(layer, whole->rank)] = layer->settings[1 + part];
    }
    switch (call->step->operation) {
    case SPLIT:
        return clpool_split(runtime, &partition, whole, parts, launch);
    case SPLIT_BACKWARD:
        return clpool_split_backward(runtime, &partition, parts, whole, launch);
    case CONCAT:
        return clpool_concat(runtime, &partition, parts, whole, launch);
    default:
        return clpool_concat_backward(runtime, &partition, whole, parts, launch);
    }
}

static bool verify(const case_call *call, int64_t terms, char message[CASE_MESSAGE_SIZE]) {
    const case_layer *layer = call->layer;
    const ref_tensor *whole = &call->args[WHOLE], *kept = &call->args[KEPT];
    int axis = axis_of(layer, whole->view.rank);
    int64_t all = ref_element_count(&whole->view), inner = 1, first = 0;
    for (int i = axis + 1; i < whole->view.rank; i++)
        inner *= whole->view.shape[i];
    int64_t whole_run = whole->view.shape[axis] * inner, step = all > terms ? SAMPLE_STEP : 1;
    for (int part = 0; all > 0 && part < layer->settings[0]; part++) {
        bool dropped = layer->row.dropped >> part & 1;
        int64_t run = layer->settings[1 + part] * inner;
        for (int64_t i = 0; (joins(call) || !dropped) && i < all / whole_run * run; i += step) {
            double in_whole = ref_get(whole, i / run * whole_run + first + i % run).real;
            double in_part = dropped ? 0 : ref_get(kept, i).real;
            if (in_whole != in_part) {
                snprintf(message, CASE_MESSAGE_SIZE,
                         "element %" PRId64 " of part %d is %g, but %g in the whole", i, part,
                         in_part, in_whole);
                return false;
            }
        }
        first += run;
        kept += !dropped;
    }
    return true;
}

/* A split need not read dropped planes, but cannot skip interleaved channels. */
static void count(const case_call *call, call_cost *cost) {
    if (!joins(call) && call->layer->row.layout == CLPOOL_CHANNELS_FIRST)
        cost->bytes_read = cost->bytes_written;
}

static const layer_kind kinds[] = {
    {"split", describe, split_steps, true},
    {"concat", describe, concat_steps, true},
    {0},
};

// clang-format off
#define NO_MIDDLE .dropped = 2
#define HALVES .dtype = CLPOOL_FLOAT16

static const layer_case cases[] = {
    {"35+2+17 channels", FOR_SELFTEST, NULL, {2, 54, 53}, .extra = "parts=35+2+17", NHWC, NO_MIDDLE},
    {"1+1+1 channels",   FOR_SELFTEST, NULL, {2, 3, 53},  .extra = "parts=1+1+1", "woven", NHWC, NO_MIDDLE},
    {"35+2+17 channels, parts in the other order", FOR_SELFTEST, NULL, {2, 54, 53},
     .extra = "parts=35+2+17,turned", "transposed", NHWC, NO_MIDDLE},

    {"planes",        FOR_SIMULATION, NULL, {1, 3, 24, 40}, .extra = "parts=2+1", HALVES},
    {"aligned",       FOR_SIMULATION, NULL, {1, 48, 3, 5},  .extra = "parts=16+8+24", NHWC, HALVES, NO_MIDDLE},
    {"ragged",        FOR_SIMULATION, NULL, {1, 20, 7, 5},  .extra = "parts=17+3", NHWC},
    {"rgb",           FOR_SIMULATION, NULL, {2, 3, 9, 10},  .extra = "parts=1+2", NHWC, NO_MIDDLE},
    {"parts-in-nchw", FOR_SIMULATION, NULL, {1, 40, 3, 11}, .extra = "parts=35+5,turned", NHWC, HALVES},
    {"parts-in-nhwc", FOR_SIMULATION, NULL, {1, 23, 3, 11}, .extra = "parts=18+5,turned"},

    {"split",            FOR_CHECK, "split",  {3, 6, 5, 7}, .extra = "parts=1+2+3", NO_MIDDLE},
    {"split/last-axis",  FOR_CHECK, "split",  {3, 4, 5, 6}, .extra = "parts=1+2+3", .axis = 3, NO_MIDDLE},
    {"concat",           FOR_CHECK, "concat", {3, 6, 5, 7}, .extra = "parts=1+2+3"},
    {"concat/last-axis", FOR_CHECK, "concat", {3, 4, 5, 6}, .extra = "parts=1+2+3", .axis = -1},

    {"unet-concat",   FOR_BENCHMARK | FOR_GPU, "concat", {4, 64, 256, 256}, .extra = "parts=64+64", .gpu_batch = 16},
    {"channel-split", FOR_BENCHMARK,           "split", {128, 3, 256, 256}, .extra = "keep=0,2", .gpu_batch = 512},
    {"concat-rgb",    FOR_GPU,                 NULL,    {512, 3, 256, 256}, .extra = "parts=1+2", NHWC},
    {"pixels",        FOR_GPU,                 NULL,    {16, 70, 256, 256}, .extra = "parts=35+35", NHWC},
    {"turned-concat", FOR_BENCHMARK | FOR_GPU, "concat", {4, 64, 256, 256}, .extra = "parts=64+64,turned", NHWC,
     .gpu_batch = 16},
    {"unet-concat",   FOR_TUNING,              "concat", {1, 256, 128, 128}, .extra = "parts=128+128"},
    {0},
};
// clang-format on

const case_family split_cases = {"split", kinds,  cases,         operation_name,
                                 invoke,  verify, .count = count};
