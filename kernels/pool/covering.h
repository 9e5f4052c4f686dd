/* Finds the windows that hold some cells of a row, in row-major order, when the window is a
 * run-time value. The including file defines `gatherer` and receive_window(). */
#ifndef CLP_KERNELS_COVERING_H
#define CLP_KERNELS_COVERING_H

#include "backward.h"

/* A window that has the cells' row, and whose extent along it meets them. */
typedef struct {
    place at, corner;
    window along;
    offset counted;
    offset row_code; /* of its first tap in that row */
} covering_window;

typedef struct gatherer gatherer;
INLINE void receive_window(const call *k, gatherer *g, place p, const covering_window *from);

/* For `count` cells from `p` on. */
INLINE void receive_windows(const call *k, gatherer *g, place p, offset count) {
    range depths = candidates_over(&k->d, p.d, p.d), rows = candidates_over(&k->h, p.h, p.h);
    range columns = candidates_over(&k->w, p.w, p.w + count - 1);
    for (offset i = depths.first; i < depths.end; i++) {
        offset od = candidate_window(&k->d, i, p.d);
        window d = window_at(&k->d, od);
        offset tap_d = tap_of(&k->d, d, p.d);
        for (offset j = rows.first; j < rows.end && tap_d >= 0; j++) {
            offset oh = candidate_window(&k->h, j, p.h);
            window h = window_at(&k->h, oh);
            offset tap_h = tap_of(&k->h, h, p.h);
            ROLLED
            for (offset l = columns.first; l < columns.end && tap_h >= 0; l++) {
                offset ow = candidate_window(&k->w, l, p.w);
                window w = window_at(&k->w, ow);
                covering_window from = {
                    moved(p, od, oh, ow), moved(p, d.start, h.start, w.start), window_at(&k->w, ow),
                    counted_taps(&k->d, d) * counted_taps(&k->h, h) * counted_taps(&k->w, w),
                    code_of(k, tap_d, tap_h, 0)};
                receive_window(k, g, p, &from);
            }
        }
    }
}

#endif
