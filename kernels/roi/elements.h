/* The buffers of an ROI kernel, and what roi_tables.cl leaves in scratch for the others. Expects
 * the macros of types.h, and:
 *   MODE  a ROI_ constant */
#ifndef CLP_KERNELS_ROI_ELEMENTS_H
#define CLP_KERNELS_ROI_ELEMENTS_H

#define RAGGED 0
#include "../lib/lanes.h"
#include "arguments.h"

#define ROI_PARAMETERS                                                                             \
    global stored *full, global stored *pooled, global void *indices, global const stored *boxes,  \
        global const void *batch_indices, global char *scratch, const clp_roi_arguments a

/* A cell along one axis, and its weight in a bin. ROI align is a sum over the products of the two
 * axes' taps, and its bins in a head count taps. The other modes' count cells. */
typedef struct {
    int cell;
    VALUE weight;
} tap;

INLINE offset locate(const clp_roi_view *view, offset n, offset c, offset h, offset w) {
    return (offset)view->offset + n * (offset)view->n + c * (offset)view->c + h * (offset)view->h +
           w * (offset)view->w;
}

INLINE global int *head_of(global char *scratch, const clp_roi_arguments *a, offset box) {
    return (global int *)scratch + box * (offset)(HEAD_BINS + 2 * (a->h.bins + a->w.bins));
}

INLINE global int *row_bin(global int *head, offset row) {
    return head + HEAD_BINS + 2 * row;
}

INLINE global int *column_bin(global int *head, const clp_roi_arguments *a, offset column) {
    return row_bin(head, (offset)a->h.bins + column);
}

INLINE global tap *taps_of(global char *scratch, const clp_roi_arguments *a, offset box) {
    return (global tap *)(scratch + a->taps_start) + box * (offset)(a->h.taps + a->w.taps);
}

INLINE long read_integer(global const void *data, clp_word type, offset at) {
    return type == TYPE_INT32 ? ((global const int *)data)[at] : ((global const long *)data)[at];
}

/* These take LANES adjacent elements. An index too large for its lane becomes one that is no
 * cell's. */
INLINE ints load_indices(global const void *indices, clp_word type, offset at) {
    if (type == TYPE_INT32)
        return CONVERT(LANE_INT, READ(int, (global const int *)indices + at));
    longs wide = READ(long, (global const long *)indices + at);
    return CONVERT(LANE_INT, sizeof(LANE_INT) == 8 ? wide : clamp(wide, (longs)-1, (longs)INT_MAX));
}

INLINE void store_indices(global void *indices, clp_word type, offset at, ints codes) {
    if (type == TYPE_INT32)
        WRITE(int, (global int *)indices + at, CONVERT(int, codes));
    else if (type == TYPE_INT64)
        WRITE(long, (global long *)indices + at, CONVERT(long, codes));
}

INLINE values load_values(global const stored *at) {
    return widen(READ(STORED, at));
}

INLINE void store_values(global stored *at, values v, bool accumulate) {
    WRITE(STORED, at, narrow(accumulate ? v + load_values(at) : v));
}

/* A work-item's element. Its channels are `c` and those that follow it by multiples of `apart`, so
 * that neighbouring work-items' accesses are adjacent in either layout. */
typedef struct {
    offset n, c, h, w, apart;
} place;

INLINE void find_place(place *p, const clp_roi_arguments *a, int channels, offset height,
                       offset width) {
    offset number = get_global_id(0);
    p->apart = ((offset)a->channels + channels - 1) / channels;
    p->c = a->channels_inner ? take(&number, p->apart) : 0;
    p->w = take(&number, width);
    p->h = take(&number, height);
    p->c = a->channels_inner ? p->c : take(&number, p->apart);
    p->n = number;
}

/* Past the last channel it gives that one again, which is read and not stored. */
INLINE offset channel_at(const place *p, const clp_roi_arguments *a, offset i) {
    return MIN(p->c + i * p->apart, (offset)a->channels - 1);
}

#endif
