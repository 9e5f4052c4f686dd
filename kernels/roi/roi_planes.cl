/* A work-item takes LANES channels of one image at a time, with any strides. It keeps them in a
 * stage of its own, where it reduces each of the image's boxes, or adds up their gradients in their
 * order if IS_BACKWARD.
 *
 * Macros: DTYPE, IS_BACKWARD, LANES, MODE, ON_CPU, WIDE_OFFSETS, WIDE_VALUES. */
#include "stage.h"

#define COUNT 1
#define CELLS_AHEAD 64

typedef struct {
    global values *cells, *bins, *codes;
    offset width;
} source;

INLINE values read_cell(const source *from, int c, offset h, offset w) {
    return from->cells[h * from->width + w];
}

#include "bin.h"

INLINE void spread_bin(const source *to, global const int *rows, global const int *columns,
                       global const tap *taps, values gradient) {
    for (int i = rows[0]; i < rows[1]; i++) {
        global values *row = to->cells + taps[i].cell * to->width;
        values share = taps[i].weight * gradient;
        for (int j = columns[0]; j < columns[1]; j++)
            row[taps[j].cell] += taps[j].weight * share;
    }
}

/* A plane has at most 2^22 cells, so the quotient of floats is within 1 of the row. */
INLINE void scatter_bin(const source *to, global const int *rows, global const int *columns,
                        values gradient, ints codes) {
    ints width = INTS(to->width), named = clamp(codes, INTS(-1), INTS(1 << 22));
    ints h = CONVERT(LANE_INT, CONVERT(float, named) * (1.0f / to->width)), w = named - h * width;
    h += (w < 0) - (w >= width); /* each is -1 where it holds */
    w = named - h * width;
    ints in_bin = (h >= INTS(rows[0])) & (h < INTS(rows[1])) & (w >= INTS(columns[0])) &
                  (w < INTS(columns[1]));
    int_lanes at = {(in_bin ? named : INTS(0)) * LANES + LANE_NUMBERS};
    value_lanes terms = {in_bin ? gradient : VALUES(0)};
    UNROLL
    for (int c = 0; c < LANES; c++)
        ((global VALUE *)to->cells)[at.lane[c]] += terms.lane[c];
}

INLINE void run_box(const source *stage, const clp_roi_arguments *a, global int *head,
                    global const tap *taps) {
    for (offset i = 0, bin = 0; i < a->h.bins; i++)
        for (offset j = 0; j < a->w.bins; j++, bin++) {
            global const int *rows = row_bin(head, i), *columns = column_bin(head, a, j);
            values result;
            ints codes;
            if (IS_BACKWARD && MODE == ROI_ALIGN) {
                spread_bin(stage, rows, columns, taps, stage->bins[bin]);
            } else if (IS_BACKWARD) {
                scatter_bin(stage, rows, columns, stage->bins[bin], AS_CODES(stage->codes[bin]));
            } else {
                reduce_bin(stage, a, head, taps, i, j, &result, &codes);
                stage->bins[bin] = result;
                if (MODE == ROI_MAX)
                    stage->codes[bin] = AS_VALUES(codes);
            }
        }
}

/* Links each image's boxes in their order: `links` has the first of each image, then each box's
 * next, or -1. Forward, the first image also gets those that are left out, to write their zeros. */
INLINE void link_boxes(global int *links, global char *scratch, const clp_roi_arguments *a) {
    for (offset n = 0; n < a->batch; n++)
        links[n] = -1;
    for (offset box = a->box_count - 1; box >= 0; box--) {
        int image = head_of(scratch, a, box)[HEAD_IMAGE];
        if (IS_BACKWARD && image < 0)
            continue;
        links[a->batch + box] = links[MAX(image, 0)];
        links[MAX(image, 0)] = box;
    }
}

#define EACH_BOX(box, links, a, n)                                                                 \
    for (offset box = (links)[n]; box >= 0; box = (links)[(a)->batch + box])

INLINE void stage_image(const planes *image, global char *scratch, const clp_roi_arguments *a,
                        global const int *links, offset n, global values *cells) {
    int top = a->h.cells, bottom = 0;
    EACH_BOX (box, links, a, n) {
        global const int *head = head_of(scratch, a, box);
        top = min(top, head[HEAD_TOP]), bottom = max(bottom, head[HEAD_BOTTOM]);
    }
    move_rows(image, top, bottom, cells, false);
}

kernel void roi_planes(ROI_PARAMETERS) {
    offset cells = a.h.cells * a.w.cells, bins = a.h.bins * a.w.bins;
    offset blocks = (a.channels + LANES - 1) / LANES;
    source stage;
    stage.cells = (global values *)(scratch + a.rest_start + get_global_id(0) * a.stage_bytes);
    stage.bins = stage.cells + cells, stage.codes = stage.bins + bins, stage.width = a.w.cells;
    global int *links = (global int *)(stage.codes + bins);
    link_boxes(links, scratch, &a);
    for (offset task = get_global_id(0); task < a.batch * blocks; task += get_global_size(0)) {
        offset n = task / blocks, c = task % blocks * LANES;
        int channels = MIN(a.channels - c, LANES);
        planes image = {full,
                        &a.full,
                        false,
                        a.accumulate,
                        locate(&a.full, n, c, 0, 0),
                        a.w.cells,
                        CELLS_AHEAD * a.full.w,
                        channels};
        for (offset i = 0; IS_BACKWARD && i < cells; i++)
            stage.cells[i] = VALUES(0);
        if (!IS_BACKWARD)
            stage_image(&image, scratch, &a, links, n, stage.cells);
        EACH_BOX (box, links, &a, n) {
            global int *head = head_of(scratch, &a, box);
            planes results = {
                pooled,   &a.pooled,  false,   a.accumulate, locate(&a.pooled, box, c, 0, 0),
                a.w.bins, a.pooled.n, channels};
            planes codes = {indices,  &a.indices,  true,    false, locate(&a.indices, box, c, 0, 0),
                            a.w.bins, a.indices.n, channels};
            if (!IS_BACKWARD)
                run_box(&stage, &a, head, taps_of(scratch, &a, box));
            move_rows(&results, 0, a.h.bins, stage.bins, !IS_BACKWARD);
            if (MODE == ROI_MAX && a.indices.type != TYPE_NONE)
                move_rows(&codes, 0, a.h.bins, stage.codes, !IS_BACKWARD);
            if (IS_BACKWARD)
                run_box(&stage, &a, head, taps_of(scratch, &a, box));
        }
        if (IS_BACKWARD)
            move_rows(&image, 0, a.h.cells, stage.cells, true);
    }
}
