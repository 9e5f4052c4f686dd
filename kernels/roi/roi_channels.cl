/* A work-item makes one box, where every tensor has LANES or more adjacent channels. It takes COUNT
 * vectors of them at a time, of which the last overlaps its neighbour if they do not divide.
 *
 * Macros: COUNT, DTYPE, LANES, MODE, ON_CPU, WIDE_OFFSETS, WIDE_VALUES. */
#include "elements.h"

typedef struct {
    global const stored *image;
    offset channels[COUNT], h, w;
} source;

INLINE values read_cell(const source *from, int c, offset h, offset w) {
    return load_values(from->image + (from->channels[c] + h * from->h + w * from->w));
}

#include "bin.h"

kernel void roi_channels(ROI_PARAMETERS) {
    offset box = get_global_id(0);
    global int *head = head_of(scratch, &a, box);
    source from;
    from.image = full + locate(&a.full, MAX(head[HEAD_IMAGE], 0), 0, 0, 0);
    from.h = a.full.h, from.w = a.full.w;
    for (offset i = 0; i < a.h.bins; i++)
        for (offset j = 0; j < a.w.bins; j++)
            for (offset first = 0; first < a.channels; first += COUNT * LANES) {
                values results[COUNT];
                ints codes[COUNT];
                UNROLLED (c, COUNT)
                    from.channels[c] = MIN(first + c * LANES, a.channels - LANES);
                reduce_bin(&from, &a, head, taps_of(scratch, &a, box), i, j, results, codes);
                UNROLLED (c, COUNT) {
                    offset channel = from.channels[c];
                    if (first + c * LANES < a.channels)
                        store_values(pooled + locate(&a.pooled, box, channel, i, j), results[c],
                                     a.accumulate);
                    if (MODE == ROI_MAX)
                        store_indices(indices, a.indices.type,
                                      locate(&a.indices, box, channel, i, j), codes[c]);
                }
            }
}
