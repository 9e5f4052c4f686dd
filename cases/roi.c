/* ROI pooling, whose output's size is the window's. The extra is "boxes=N", for each image, and
 * perhaps ",side=N" for their longest, ",ratio=N" and ",aligned". */
#include "roi.h"

#include "family.h"

#include <string.h>

enum {
    BOXES, /* in a layer's settings */
    SIDE,
    RATIO,
    ALIGNED
};

#define BOXES_OF_LAYER X(1), X(2)

static const layer_step align_steps[] = {
    {PASS_FORWARD, ROI_ALIGN_FORWARD, .args = {X(0), Y(0), BOXES_OF_LAYER}},
    {PASS_BACKWARD, ROI_ALIGN_BACKWARD, .args = {GX(0), GY(0), BOXES_OF_LAYER}},
    {PASS_DOUBLE_BACKWARD, ROI_ALIGN_FORWARD, .args = {GGX(0), GGY(0), BOXES_OF_LAYER}},
    {0},
};

static const layer_step pool_steps[] = {
    {PASS_INFERENCE, ROI_POOL_FORWARD, .args = {X(0), Y(0), BOXES_OF_LAYER}},
    {PASS_FORWARD, ROI_POOL_FORWARD, .args = {X(0), Y(0), BOXES_OF_LAYER, Y(1)}},
    {PASS_BACKWARD, ROI_POOL_BACKWARD, .args = {GX(0), GY(0), BOXES_OF_LAYER, Y(1)}},
    {PASS_DOUBLE_BACKWARD, ROI_POOL_DOUBLE_BACKWARD,
     .args = {GGX(0), GGY(0), BOXES_OF_LAYER, Y(1)}},
    {0},
};

static bool read_extra(case_layer *layer) {
    if (!read_settings(layer, (const char *[]){"boxes=", "side=", "ratio=", "aligned", NULL}))
        return false;
    int64_t most = INT32_MAX / layer->row.shape[0];
    return (layer->settings[BOXES] > 0 && layer->settings[BOXES] <= most) ||
           REFUSE(layer, "\"%s\" needs boxes=N, with N from 1 to %d", layer->row.extra, (int)most);
}

static clpool_roi roi_of(const case_layer *layer) {
    const layer_case *row = &layer->row;
    return (clpool_roi){{row->window.size[0], row->window.size[1]},
                        .sampling_ratio = layer->settings[RATIO],
                        .aligned = layer->settings[ALIGNED],
                        .mode = row->roi_mode};
}

static void add_constant(case_layer *layer, const char *name, clpool_dtype dtype, int rank,
                         const int64_t *shape, int64_t high) {
    clpool_layer_tensor *added = add_input(
        layer, name, clpool_tensor_dense(NULL, dtype, CLPOOL_CHANNELS_FIRST, rank, shape));
    added->is_parameter = added->no_gradient = true;
    added->high = (double)high;
}

static bool describe(case_layer *layer) {
    layer_case *row = &layer->row;
    if (!read_extra(layer))
        return false;
    row->window.index_format = CLPOOL_INDEX_PLANE;
    layer->checked.mixes_samples = true;
    int64_t shape[] = {layer->settings[BOXES] * row->shape[0], row->has_batch_indices ? 4 : 5};
    add_input(layer, "x", tensor_of(row));
    add_constant(layer, "boxes", CLPOOL_FLOAT32, 2, shape, row->shape[3]);
    if (row->has_batch_indices)
        add_constant(layer, "batch_indices", CLPOOL_INT64, 1, shape, row->shape[0] - 1);
    clpool_roi roi = roi_of(layer);
    clpool_tensor y;
    if (!is_described(layer, clpool_describe_roi(&roi, &layer->inputs[0].description,
                                                 &layer->inputs[1].description, &y)))
        return false;
    add_output(layer, "y", y);
    y.dtype = CLPOOL_INT32;
    if (layer->kind->steps == pool_steps)
        add_output(layer, "indices", y)->training_only = true;
    return true;
}

/* Boxes of a quarter of the longest side and up, evenly spread, and up to a cell over the edges.
 * bench/peer_regions.py makes the same. */
static bool draw(const case_layer *layer, int slot, const ref_tensor *tensor) {
    int64_t columns = slot == X(1) ? tensor->view.shape[1] : 1;
    if (slot != X(1) && slot != X(2))
        return false;
    for (int64_t box = 0; box < tensor->view.shape[0]; box++) {
        if (columns != 4)
            ref_set(tensor, box * columns, ref_integer(box / layer->settings[BOXES]));
        for (int axis = 0; slot == X(1) && axis < 2; axis++) {
            double cells = (double)layer->row.shape[3 - axis], k = (double)box + 1;
            double longest =
                layer->settings[SIDE] > 0 ? fmin((double)layer->settings[SIDE], cells) : cells;
            double side = longest * (0.25 + 0.75 * fmod(k * sqrt(2 + axis), 1));
            double start = (cells + 2 - side) * fmod(k * sqrt(5 + 2 * axis), 1) - 1;
            ref_set(tensor, (box + 1) * columns - 4 + axis, ref_real(start));
            ref_set(tensor, (box + 1) * columns - 2 + axis, ref_real(start + side));
        }
    }
    return true;
}

const char *roi_operation_name(int operation) {
    static const char *const names[] = {"roi_align", "roi_align_backward", "roi_pool",
                                        "roi_pool_backward", "roi_pool_double_backward"};
    return names[operation];
}

clpool_status invoke_roi(clpool_runtime *runtime, const roi_call *call,
                         const clpool_launch *launch) {
    const clpool_tensor *t[ROI_ROLES];
    for (int role = 0; role < ROI_ROLES; role++)
        t[role] = call->tensors[role].view.rank ? &call->tensors[role].view : NULL;
    const clpool_tensor *x = t[ROI_FULL], *y = t[ROI_POOLED], *boxes = t[ROI_BOXES],
                        *images = t[ROI_BATCH_INDICES], *indices = t[ROI_INDICES];
    const clpool_roi *roi = &call->roi;
    switch (call->operation) {
    case ROI_ALIGN_FORWARD:
        return clpool_roi_align(runtime, roi, x, boxes, images, y, launch);
    case ROI_ALIGN_BACKWARD:
        return clpool_roi_align_backward(runtime, roi, y, boxes, images, x, launch);
    case ROI_POOL_FORWARD:
        return clpool_roi_pool(runtime, roi, x, boxes, images, y, indices, launch);
    case ROI_POOL_BACKWARD:
        return clpool_roi_pool_backward(runtime, roi, y, boxes, images, indices, x, launch);
    default:
        return clpool_roi_pool_double_backward(runtime, roi, x, boxes, images, indices, y, launch);
    }
}

static roi_call pose(const case_call *call) {
    roi_call posed = {(roi_operation)call->step->operation, .roi = roi_of(call->layer)};
    memcpy(posed.tensors, call->args, sizeof posed.tensors);
    return posed;
}

static clpool_status invoke(clpool_runtime *runtime, const case_call *call,
                            const clpool_launch *launch) {
    roi_call posed = pose(call);
    return invoke_roi(runtime, &posed, launch);
}

/* A bin is taken to have 16 terms. An odd step meets every lane of a vector. */
static bool verify(const case_call *call, int64_t terms, char message[CASE_MESSAGE_SIZE]) {
    roi_call posed = pose(call);
    int64_t all = 16 * ref_element_count(view_at(call, ROI_POOLED)) +
                  ref_element_count(view_at(call, ROI_FULL));
    return roi_verify(&posed, all / terms | 1, message);
}

static const layer_kind kinds[] = {
    {"roi_align", describe, align_steps, true},
    {"roi_pool", describe, pool_steps, true},
    {0},
};

// clang-format off
#define BINS(h, w) {.rank = 2, .size = {h, w}, .stride = {h, w}}
#define APART .has_batch_indices = true
#define REAL_LAYER (FOR_BENCHMARK | FOR_GPU)

static const layer_case cases[] = {
    {"5x7 bins of 40 boxes", FOR_SELFTEST, NULL, {2, 70, 13, 21}, BINS(5, 7), .extra = "boxes=20,aligned"},

    {"planes",   FOR_SIMULATION, NULL, {2, 2, 4, 5},  BINS(4, 5), "boxes=1", APART},
    {"channels", FOR_SIMULATION, NULL, {1, 17, 3, 4}, BINS(1, 2), "boxes=2,ratio=2", NHWC},

    {"roi_align",       FOR_CHECK, "roi_align", {3, 4, 9, 11}, BINS(2, 3), "boxes=3,aligned", APART},
    {"roi_align/fixed", FOR_CHECK, "roi_align", {3, 4, 9, 11}, BINS(2, 3), "boxes=3,ratio=2", APART},
    {"roi_pool",        FOR_CHECK, "roi_pool",  {3, 4, 9, 11}, BINS(2, 3), "boxes=3", APART},

    /* Mask R-CNN's two heads on levels of a pyramid, the same without one, and Fast R-CNN's. */
    {"roi-box-p2",   REAL_LAYER,              "roi_align", {2, 256, 200, 304}, BINS(7, 7),   "boxes=256,side=28,ratio=2", .gpu_batch = 8},
    {"roi-box-p4",   REAL_LAYER | FOR_TUNING, "roi_align", {2, 256, 50, 76},   BINS(7, 7),   "boxes=128,side=28,ratio=2", .gpu_batch = 8, NHWC},
    {"roi-mask-p3",  FOR_BENCHMARK,           "roi_align", {2, 256, 100, 152}, BINS(14, 14), "boxes=64,side=28,ratio=2", .gpu_batch = 8},
    {"roi-box-c4",   FOR_BENCHMARK,           "roi_align", {1, 1024, 50, 76},  BINS(14, 14), "boxes=128,side=40,aligned", .gpu_batch = 4},
    {"roi-pool-vgg", FOR_BENCHMARK | FOR_TUNING, "roi_pool", {2, 512, 38, 50}, BINS(7, 7),   "boxes=128,side=30", .gpu_batch = 8},
    {"roi-maximum",  FOR_GPU,                 NULL,        {1, 256, 50, 76},   BINS(7, 7),   "boxes=100", "roi_align/general", .roi_mode = CLPOOL_ROI_ONNX_MAX},
    {0},
};
// clang-format on

const case_family roi_cases = {"roi",  kinds,  cases,       roi_operation_name,
                               invoke, verify, .draw = draw};
