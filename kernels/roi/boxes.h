/* Where a box's bins and samples lie. Each operation is torchvision's own, in its order, since a
 * position that rounds otherwise can fall in another cell or outside the plane. For LANES 1. */
#ifndef CLP_KERNELS_ROI_BOXES_H
#define CLP_KERNELS_ROI_BOXES_H

#include "elements.h"

#define LARGEST_COORDINATE 0x1p24f

/* Rounds correctly, which OpenCL's division of floats need not. The device's quotient of the
 * significands is off by a few units at most, so its remainder fits in 32 bits. */
INLINE VALUE divided(VALUE dividend, VALUE divisor) {
#if DTYPE == TYPE_FLOAT64
    return dividend / divisor;
#else
    uint top = as_uint(dividend), bottom = as_uint(divisor), exponent = top >> 23 & 0xff;
    uint scale = (top & 0x80000000) | (exponent + 127 - 26 - (bottom >> 23)) << 23;
    top = (top & 0x7fffff) | 0x800000, bottom = (bottom & 0x7fffff) | 0x800000;
    uint quotient = (uint)((float)top / (float)bottom * 0x1p25f) - 32;
    uint rest = (top << 25) - quotient * bottom;
    quotient = (quotient + rest / bottom) << 1 | (rest % bottom != 0);
    return exponent < 64 ? dividend / divisor : (float)quotient * as_float(scale);
#endif
}

/* A box along one axis. */
typedef struct {
    VALUE start, bin;
    int samples; /* in a bin; may be 0 or less, for an inverted box */
} side;

INLINE VALUE box_entry(global const stored *boxes, const clp_roi_arguments *a, offset box,
                       int column) {
    offset at = locate(&a->boxes, box, column, 0, 0);
    return a->boxes.type == TYPE_FLOAT32 ? ((global const float *)boxes)[at] : widen(boxes[at]);
}

INLINE bool lay_side(side *s, const clp_roi_arguments *a, VALUE start, VALUE end, int bins) {
    start *= REAL(a->scalars.spatial_scale), end *= REAL(a->scalars.spatial_scale);
    bool valid = fabs(start) <= LARGEST_COORDINATE && fabs(end) <= LARGEST_COORDINATE;
    start = valid ? start : 0, end = valid ? end : 0;
    if (MODE >= ROI_MAX) {
        s->start = round(start);
        s->bin = divided(max((int)round(end) - (int)s->start + 1, 1), bins);
        s->samples = 0;
        return valid;
    }
    VALUE shift = a->aligned ? 0.5f : 0;
    s->start = start - shift;
    VALUE length = (end - shift) - s->start;
    s->bin = divided(a->aligned || length > 1 ? length : 1, bins);
    s->samples = a->sampling_ratio ? a->sampling_ratio : (int)ceil(s->bin);
    return valid;
}

/* Returns the box's image, or -1 if it is left out. */
INLINE int read_box(global const stored *boxes, global const void *batch_indices,
                    const clp_roi_arguments *a, offset box, side *down, side *across) {
    int first = a->batch_indices.type == TYPE_NONE;
    long image;
    if (first) {
        VALUE given = box_entry(boxes, a, box, 0);
        image = given >= 0 && given < 0x1p31f ? (int)given : -1;
    } else {
        image = read_integer(batch_indices, a->batch_indices.type,
                             locate(&a->batch_indices, box, 0, 0, 0));
    }
    bool valid = image >= 0 && image < a->batch && a->h.cells > 0 && a->w.cells > 0;
    valid &= lay_side(across, a, box_entry(boxes, a, box, first),
                      box_entry(boxes, a, box, first + 2), a->w.bins);
    valid &= lay_side(down, a, box_entry(boxes, a, box, first + 1),
                      box_entry(boxes, a, box, first + 3), a->h.bins);
    return valid ? (int)image : -1;
}

/* Samples are numbered so that their positions never fall. */
INLINE VALUE sample_at(const side *s, int bin, int sample) {
    int number = s->bin < 0 ? s->samples - 1 - sample : sample;
    return s->start + bin * s->bin + divided((VALUE)(number + 0.5f) * s->bin, s->samples);
}

/* A huge box has far more samples before the plane than could be counted through. */
INLINE int first_sample(const side *s, int bin) {
    int first = 0, end = s->samples;
    while (first < end) {
        int middle = first == 0 && end == s->samples ? 0 : (first + end) / 2;
        if (sample_at(s, bin, middle) < -1)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Returns the cell before a position in [-1, cells], and the weight of the next one. */
INLINE int split_position(VALUE position, int cells, VALUE *fraction) {
    int cell = position > 0 ? MIN((int)position, cells - 1) : 0;
    *fraction = position > 0 && cell < cells - 1 ? position - cell : 0;
    return cell;
}

#endif
