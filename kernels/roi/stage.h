/* Moves LANES planes between a tensor and a stage, in which each cell is a vector of channels. */
#ifndef CLP_KERNELS_ROI_STAGE_H
#define CLP_KERNELS_ROI_STAGE_H

#include "elements.h"

#include "../lib/transpose.h"

#define AS_VALUES(codes) JOIN(as_, LANES_OF(VALUE))(codes)
#define AS_CODES(v) JOIN(as_, LANES_OF(LANE_INT))(v)

/* The planes of one image or box. Indices are staged as the values that have their bits. */
typedef struct {
    global void *data;
    const clp_roi_view *view;
    bool has_indices, accumulate;
    offset corner, width;
    offset ahead; /* to the elements that will be moved soon, which are too scattered for hardware
                     to foresee */
    int channels; /* up to LANES */
} planes;

typedef union {
    stored_lanes all;
    stored lane[LANES];
} stored_union;

INLINE void prefetch_ahead(const planes *p, offset at) {
    int bytes = !p->has_indices ? STORED_BYTES : p->view->type == TYPE_INT32 ? 4 : 8;
    PREFETCH((size_t)p->data + (at + p->ahead) * bytes, 2);
}

INLINE values read_run(const planes *p, offset at) {
    prefetch_ahead(p, at);
    return p->has_indices ? AS_VALUES(load_indices(p->data, p->view->type, at))
                          : load_values((global stored *)p->data + at);
}

INLINE void write_run(const planes *p, offset at, values v) {
    prefetch_ahead(p, at);
    if (p->has_indices)
        store_indices(p->data, p->view->type, at, AS_CODES(v));
    else
        store_values((global stored *)p->data + at, v, p->accumulate);
}

INLINE values read_pixel(const planes *p, offset at) {
    if (p->view->c == 1 && p->channels == LANES)
        return read_run(p, at);
    int_lanes codes = {INTS(-1)};
    stored_union bits = {(stored_lanes)0};
    ROLLED
    for (int c = 0; c < p->channels; c++, at += p->view->c)
        if (p->has_indices)
            codes.lane[c] = clamp(read_integer(p->data, p->view->type, at), -1L, (long)INT_MAX);
        else
            bits.lane[c] = ((global stored *)p->data)[at];
    return p->has_indices ? AS_VALUES(codes.all) : widen(bits.all);
}

INLINE void write_pixel(const planes *p, offset at, values v) {
    if (p->view->c == 1 && p->channels == LANES) {
        write_run(p, at, v);
        return;
    }
    int_lanes codes = {AS_CODES(v)};
    stored_union bits = {narrow(p->accumulate ? v + read_pixel(p, at) : v)};
    ROLLED
    for (int c = 0; c < p->channels; c++, at += p->view->c)
        if (!p->has_indices)
            ((global stored *)p->data)[at] = bits.lane[c];
        else if (p->view->type == TYPE_INT32)
            ((global int *)p->data)[at] = codes.lane[c];
        else
            ((global long *)p->data)[at] = codes.lane[c];
}

INLINE void move_square(const planes *p, offset at, global values *stage, bool writes) {
    values v[LANES];
    UNROLL
    for (int i = 0; i < LANES; i++)
        v[i] = writes ? stage[i] : read_run(p, at + MIN(i, p->channels - 1) * p->view->c);
    transpose(v);
    UNROLL
    for (int i = 0; i < LANES; i++)
        if (!writes)
            stage[i] = v[i];
        else if (i < p->channels)
            write_run(p, at + i * p->view->c, v[i]);
}

/* Moves the rows from `top` up to `bottom`, as one line if they have no gaps between them. */
INLINE void move_rows(const planes *p, offset top, offset bottom, global values *stage,
                      bool writes) {
    offset step = p->view->w, rows = p->view->h == p->width * step ? bottom - top : 1;
    for (offset h = top; h < bottom; h += rows) {
        offset at = p->corner + h * p->view->h, count = rows * p->width, i = 0;
        global values *line = stage + h * p->width;
        for (; step == 1 && i + LANES <= count; i += LANES)
            move_square(p, at + i, line + i, writes);
        ROLLED
        for (; i < count; i++)
            if (writes)
                write_pixel(p, at + i * step, line[i]);
            else
                line[i] = read_pixel(p, at + i * step);
    }
}

#endif
