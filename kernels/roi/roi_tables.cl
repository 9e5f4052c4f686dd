/* A work-item lays out one box for the kernels that follow: its head, and for ROI align its taps.
 * All channels share that work, and samples that share a cell become one tap.
 *
 * Macros: DTYPE, LANES, MODE, ON_CPU, WIDE_OFFSETS, WIDE_VALUES. */
#include "boxes.h"

/* A bin's cells rise, so a cell that it has already is one of its last two. */
INLINE void add_tap(global tap *taps, int first, int *used, int room, int cell, VALUE weight) {
    int at = *used;
    at -= at > first && taps[at - 1].cell >= cell;
    at -= at > first && taps[at - 1].cell >= cell;
    if (at < *used) {
        taps[at].weight += weight;
    } else if (at < room) {
        taps[at].cell = cell;
        taps[at].weight = weight;
        *used = at + 1;
    }
}

INLINE void list_taps(global tap *taps, int *used, int room, const side *s, int bin, int cells) {
    int first = *used;
    for (int i = first_sample(s, bin); i < s->samples; i++) {
        VALUE position = sample_at(s, bin, i), fraction;
        if (position > cells)
            break;
        int cell = split_position(position, cells, &fraction);
        add_tap(taps, first, used, room, cell, (1 - fraction) / s->samples);
        if (fraction > 0)
            add_tap(taps, first, used, room, cell + 1, fraction / s->samples);
    }
}

INLINE void lay_out(global int *bins, global int *reach, global tap *taps, int used,
                    const clp_roi_axis *axis, const side *s, bool left_out) {
    int cells = axis->cells, room = used + axis->taps, low = cells, high = 0;
    for (int bin = 0; bin < axis->bins; bin++) {
        int first = used, end = used;
        if (!left_out && MODE == ROI_ALIGN) {
            list_taps(taps, &used, room, s, bin, cells);
            end = used;
        } else if (!left_out) {
            first = clamp((int)floor(bin * s->bin) + (int)s->start, 0, cells);
            end = clamp((int)ceil((bin + 1) * s->bin) + (int)s->start, 0, cells);
        }
        if (first < end) {
            low = min(low, MODE == ROI_ALIGN ? taps[first].cell : first);
            high = max(high, MODE == ROI_ALIGN ? taps[end - 1].cell + 1 : end);
        }
        bins[2 * bin] = first, bins[2 * bin + 1] = end;
    }
    reach[0] = low, reach[1] = high;
}

kernel void roi_tables(ROI_PARAMETERS) {
    offset box = get_global_id(0);
    if (box >= a.box_count)
        return;
    side down, across;
    global int *head = head_of(scratch, &a, box);
    global tap *taps = taps_of(scratch, &a, box);
    int image = head[HEAD_IMAGE] = read_box(boxes, batch_indices, &a, box, &down, &across);
    lay_out(row_bin(head, 0), head + HEAD_TOP, taps, 0, &a.h, &down, image < 0);
    lay_out(column_bin(head, &a, 0), head + HEAD_LEFT, taps, a.h.taps, &a.w, &across, image < 0);
}
