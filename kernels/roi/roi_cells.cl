/* A work-item gathers the gradient of one cell in COUNT channels, from the boxes over it in their
 * order. So no two work-items add to one element, and bits repeat.
 *
 * Macros: COUNT, DTYPE, LANES, MODE, ON_CPU, WIDE_OFFSETS, WIDE_VALUES. */
#include "elements.h"

/* The cell's weight in a bin along one axis; 0 if it has no part in it. */
INLINE VALUE weight_in(global const int *bin, global const tap *taps, int cell) {
    int first = bin[0], end = bin[1];
    if (MODE != ROI_ALIGN)
        return cell >= first && cell < end;
    if (first == end || cell < taps[first].cell || cell > taps[end - 1].cell)
        return 0;
    while (end - first > 1) {
        int middle = (first + end) / 2;
        if (taps[middle].cell > cell)
            end = middle;
        else
            first = middle;
    }
    return taps[first].cell == cell ? taps[first].weight : 0;
}

INLINE void add_box(global const stored *pooled, global const void *indices, global char *scratch,
                    const clp_roi_arguments *a, const place *p, offset box, VALUE *sums) {
    global int *head = head_of(scratch, a, box);
    global const tap *taps = taps_of(scratch, a, box);
    offset own = p->h * (offset)a->w.cells + p->w;
    for (int i = 0; i < a->h.bins; i++) {
        VALUE down = weight_in(row_bin(head, i), taps, p->h);
        for (int j = 0; down != 0 && j < a->w.bins; j++) {
            VALUE across = weight_in(column_bin(head, a, j), taps, p->w);
            if (across == 0)
                continue;
            UNROLLED (c, COUNT) {
                offset channel = channel_at(p, a, c);
                if (MODE == ROI_ALIGN ||
                    load_indices(indices, a->indices.type,
                                 locate(&a->indices, box, channel, i, j)) == own)
                    sums[c] +=
                        down * across * widen(pooled[locate(&a->pooled, box, channel, i, j)]);
            }
        }
    }
}

kernel void roi_cells(ROI_PARAMETERS) {
    place p;
    find_place(&p, &a, COUNT, a.h.cells, a.w.cells);
    if (p.n >= a.batch)
        return;
    VALUE sums[COUNT];
    UNROLLED (c, COUNT)
        sums[c] = 0;
    offset rows = a.batch * a.h.cells;
    global const uint *masks = (global const uint *)(scratch + a.rest_start);
    for (offset first = 0; first < a.box_count; first += ROI_MASK_BITS, masks += rows + a.w.cells)
        for (uint left = masks[p.n * a.h.cells + p.h] & masks[rows + p.w]; left; left &= left - 1)
            add_box(pooled, indices, scratch, &a, &p, first + 31 - clz(left & -left), sums);
    UNROLLED (c, COUNT) {
        offset channel = p.c + c * p.apart;
        if (channel < a.channels)
            store_values(full + locate(&a.full, p.n, channel, p.h, p.w), sums[c], a.accumulate);
    }
}
