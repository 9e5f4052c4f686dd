/* A work-item makes one bin in COUNT channels, with any strides.
 *
 * Macros: COUNT, DTYPE, LANES, MODE, ON_CPU, WIDE_OFFSETS, WIDE_VALUES. */
#include "elements.h"

typedef struct {
    global const stored *full;
    offset planes[COUNT], h, w;
} source;

INLINE values read_cell(const source *from, int c, offset h, offset w) {
    return widen(from->full[from->planes[c] + h * from->h + w * from->w]);
}

#include "bin.h"

INLINE values pick_cell(const source *from, const clp_roi_arguments *a, global int *head,
                        const place *p, int c, offset index) {
    global const int *rows = row_bin(head, p->h), *columns = column_bin(head, a, p->w);
    offset w = take(&index, MAX((offset)a->w.cells, 1));
    bool in_bin = index >= rows[0] && index < rows[1] && w >= columns[0] && w < columns[1];
    return in_bin ? read_cell(from, c, index, w) : 0;
}

kernel void roi_bins(ROI_PARAMETERS) {
    place p;
    find_place(&p, &a, COUNT, a.h.bins, a.w.bins);
    if (p.n >= a.box_count)
        return;
    global int *head = head_of(scratch, &a, p.n);
    source from;
    from.full = full, from.h = a.full.h, from.w = a.full.w;
    UNROLLED (c, COUNT)
        from.planes[c] = locate(&a.full, head[HEAD_IMAGE], channel_at(&p, &a, c), 0, 0);
    values results[COUNT];
    ints codes[COUNT];
    if (MODE != ROI_PICK)
        reduce_bin(&from, &a, head, taps_of(scratch, &a, p.n), p.h, p.w, results, codes);
    UNROLLED (c, COUNT) {
        offset channel = p.c + c * p.apart;
        if (channel < a.channels) {
            offset index_at = locate(&a.indices, p.n, channel, p.h, p.w);
            if (MODE == ROI_PICK)
                results[c] = pick_cell(&from, &a, head, &p, c,
                                       load_indices(indices, a.indices.type, index_at));
            if (MODE == ROI_MAX)
                store_indices(indices, a.indices.type, index_at, codes[c]);
            store_values(pooled + locate(&a.pooled, p.n, channel, p.h, p.w), results[c],
                         a.accumulate);
        }
    }
}
