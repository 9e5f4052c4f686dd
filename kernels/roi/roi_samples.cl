/* A work-item makes one bin of ROI_ALIGN_MAX in one channel. Its samples cannot share taps.
 *
 * Macros: DTYPE, LANES, MODE, ON_CPU, WIDE_OFFSETS, WIDE_VALUES. */
#include "boxes.h"

INLINE VALUE larger(VALUE a, VALUE b) {
    return b > a ? b : a;
}

INLINE bool has_samples_outside(const side *s, int bin, int cells) {
    return s->samples <= 0 || sample_at(s, bin, 0) < -1 ||
           sample_at(s, bin, s->samples - 1) > cells;
}

INLINE VALUE largest_in_row(global const stored *row, offset step, VALUE weight, const side *s,
                            int bin, int first, int cells) {
    VALUE best = -INFINITY;
    for (int i = first; i < s->samples; i++) {
        VALUE position = sample_at(s, bin, i), fraction;
        if (position > cells)
            break;
        int cell = split_position(position, cells, &fraction);
        best = larger(best, weight * (1 - fraction) * widen(row[cell * step]));
        best = larger(best, weight * fraction * widen(row[MIN(cell + 1, cells - 1) * step]));
    }
    return best;
}

kernel void roi_samples(ROI_PARAMETERS) {
    place p;
    find_place(&p, &a, 1, a.h.bins, a.w.bins);
    if (p.n >= a.box_count)
        return;
    side down, across;
    int image = read_box(boxes, batch_indices, &a, p.n, &down, &across);
    bool has_zeros = image < 0 || has_samples_outside(&down, p.h, a.h.cells) ||
                     has_samples_outside(&across, p.w, a.w.cells);
    VALUE best = has_zeros ? 0 : -INFINITY;
    int first = first_sample(&across, p.w);
    for (int i = first_sample(&down, p.h); image >= 0 && i < down.samples; i++) {
        VALUE position = sample_at(&down, p.h, i), fraction;
        if (position > a.h.cells)
            break;
        int cell = split_position(position, a.h.cells, &fraction);
        for (int next = 0; next < 2; next++) {
            offset row = locate(&a.full, image, p.c, MIN(cell + next, a.h.cells - 1), 0);
            best = larger(best, largest_in_row(full + row, a.full.w, next ? fraction : 1 - fraction,
                                               &across, p.w, first, a.w.cells));
        }
    }
    store_values(pooled + locate(&a.pooled, p.n, p.c, p.h, p.w), best, false);
}
