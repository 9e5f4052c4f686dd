/* What ROI pooling's programs are proved on: smaller calls with seeded boxes, and a known answer.
 */
#include "core/arithmetic.h"
#include "core/elements.h"
#include "ops/roi/family.h"

#include <math.h>
#include <string.h>

enum {
    UNITS = 2, /* of a box's coordinates, to a cell */
    KNOWN_CHANNELS = 67,
    KNOWN_SIDE = 4,
};

const clp_scalars clp_roi_sample_scalars = {{INT64_C(0x3fe0000000000000), 0.5F, 0}};

static void set_shapes(clp_sample *sample, const int64_t *full, int64_t boxes) {
    clpool_tensor *t = sample->tensors;
    const int64_t pooled[] = {boxes, full[1], sample->attrs->output[0], sample->attrs->output[1]};
    memcpy(t[CLP_ROI_FULL].shape, full, sizeof pooled);
    memcpy(t[CLP_ROI_POOLED].shape, pooled, sizeof pooled);
    memcpy(t[CLP_ROI_INDICES].shape, pooled, sizeof pooled);
    *t[CLP_ROI_BOXES].shape = *t[CLP_ROI_BATCH_INDICES].shape = boxes;
}

/* It keeps more boxes than one mask has bits, and channels for two vectors and a tail. */
void clp_shrink_roi(clp_sample *sample, const clp_geometry *geometry, clp_scale scale) {
    (void)geometry;
    const int64_t *given = sample->tensors[CLP_ROI_FULL].shape;
    int64_t full[] = {
        clp_min(given[0], 2 * scale.outer), clp_shorten(given[1], 65 * scale.outer, 16),
        clp_shorten(given[2], 12 * scale.inner, 4), clp_shorten(given[3], 20 * scale.inner, 16)};
    for (int i = 0; i < 2; i++)
        sample->attrs->output[i] = clp_shorten(sample->attrs->output[i], 17 * scale.inner, 16);
    sample->attrs->sampling_ratio = clp_min(sample->attrs->sampling_ratio, 8 * scale.inner);
    set_shapes(sample, full, clp_min(*sample->tensors[CLP_ROI_BOXES].shape, 45 * scale.outer));
}

/* Entry 0 is the image, which the sixteenth box lacks. The rest are in quarters of a cell, and some
 * boxes hang over the plane. */
static double box_entry(const clp_call *call, int64_t box, int entry) {
    const int64_t *full = call->tensors[CLP_ROI_FULL]->shape;
    if (entry == 0)
        return box == 15 ? -1 : (double)(clp_random_bits(0, box) % (uint64_t)full[0]);
    uint64_t quarters = 4 * (uint64_t)full[entry % 2 ? 3 : 2], axis = 1 + (uint64_t)entry % 2;
    double start = (double)(clp_random_bits(axis, box) % quarters) - 4;
    double length = (double)(clp_random_bits(2 + axis, box) % (quarters * 3 / 4));
    return (start + (entry > 2 ? length : 0)) / 4 * UNITS;
}

/* A cell in the bin, or next to it. */
static int64_t cell_near(const clp_call *call, int64_t box, int axis, int64_t bin, uint64_t bits) {
    double start = box_entry(call, box, 2 - axis) / UNITS,
           end = box_entry(call, box, 4 - axis) / UNITS;
    double place = ((double)bin + (double)(bits % 8) / 8) / (double)call->attrs->output[axis];
    return llround(start + place * (end - start + 1));
}

bool clp_draw_roi(const clp_call *call, const clp_geometry *geometry, size_t number,
                  double *values) {
    (void)geometry;
    const int64_t *shape = call->tensors[number]->shape;
    int64_t width = call->tensors[CLP_ROI_FULL]->shape[3];
    for (int64_t i = 0;
         number >= CLP_ROI_INDICES && i < clpool_tensor_elements(call->tensors[number]); i++)
        if (number == CLP_ROI_INDICES) {
            int64_t row = i / shape[3], box = row / shape[2] / shape[1];
            uint64_t bits = clp_random_bits(number, i);
            values[i] = (double)(cell_near(call, box, 0, row % shape[2], bits) * width +
                                 cell_near(call, box, 1, i % shape[3], bits >> 8));
        } else if (number == CLP_ROI_BOXES) {
            values[i] = box_entry(call, i / shape[1], (int)(i % shape[1] + 5 - shape[1]));
        } else {
            values[i] = box_entry(call, i, 0);
        }
    return number >= CLP_ROI_INDICES;
}

/* The known answer: cells count up from their channel's own start. Box k has 2 x 2 bins of one
 * sample, lies in the other image, and runs from cell k to cell k + 2 on both axes. */
void clp_pose_known_roi(clp_sample *sample) {
    *sample->attrs = (clp_attrs){{2, 2}, 1, false, sample->attrs->takes_maximum};
    set_shapes(sample, (int64_t[]){2, KNOWN_CHANNELS, KNOWN_SIDE, KNOWN_SIDE}, 2);
}

/* How many of a box's two bins lie over a cell, or for maxima have it as theirs. */
static double bins_over(int64_t cell, int mode) {
    return cell < 0 || cell > 2 ? 0 : mode == ROI_ALIGN ? 1 + (cell == 1) : cell > 0;
}

double clp_known_roi(const clp_call *call, size_t number, int64_t element) {
    int64_t columns = call->tensors[CLP_ROI_BOXES]->shape[1];
    if (number >= CLP_ROI_BOXES) {
        int64_t box = number == CLP_ROI_BOXES ? element / columns : element;
        int64_t entry = number == CLP_ROI_BOXES ? element % columns + 5 - columns : 0;
        return (double)(entry == 0 ? 1 - box : (box + (entry > 2 ? 2 : 0)) * UNITS);
    }
    int mode = clp_roi_mode_of(call);
    bool is_backward = clp_is_roi_backward(call->op);
    int64_t side = number == CLP_ROI_FULL ? KNOWN_SIDE : 2, plane = element / side / side;
    int64_t h = element / side % side, w = element % side, first = plane / KNOWN_CHANNELS;
    double start = (double)(1 + plane % KNOWN_CHANNELS % 3);
    if (number == CLP_ROI_FULL)
        return is_backward ? start * bins_over(h - 1 + first, mode) * bins_over(w - 1 + first, mode)
                           : start + (double)(h * KNOWN_SIDE + w + 16 * first);
    double last = (double)((first + h + 1) * KNOWN_SIDE + first + w + 1); /* of the bin's 4 cells */
    if (number == CLP_ROI_INDICES)
        return last;
    if (is_backward)
        return mode == ROI_ALIGN ? 4 * start : start;
    last += start + (double)(16 * (1 - first));
    return mode == ROI_ALIGN ? last - 2.5 : mode == ROI_ALIGN_MAX ? last / 4 : last;
}
