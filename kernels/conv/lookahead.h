/* Staging and arithmetic take turns, so memory would idle while a core computes. Instead, the
 * arithmetic asks for the patches that are moved next, a few cache lines at each of its steps. */
#ifndef CLP_KERNELS_CONV_LOOKAHEAD_H
#define CLP_KERNELS_CONV_LOOKAHEAD_H

#include "staging.h"

#define LINE 64

#define FETCH_INTO_L2(address) PREFETCH(address, 2)

/* Planes of runs of lines, and how far they have been asked for. All zero asks for nothing. */
typedef struct {
    size_t plane, run, line, run_end;
    offset planes_left, runs_left, runs, run_bytes, run_step, plane_step;
    offset lines_per_step;
} lookahead;

/* Spreads the patch over `steps`. Other strides than those of NCHW and NHWC are left alone. */
INLINE lookahead look_ahead(global const stored *data, const clp_conv_view *view, offset height,
                            offset width, patch p, offset steps) {
    lookahead l = {0};
    offset top = MAX(p.h, 0), rows = MIN(p.h + p.rows, height) - top;
    offset left = MAX(p.w, 0), columns = MIN(p.w + p.columns, width) - left;
    bool along_rows = runs_along_rows(view, p.channels);
    if (rows <= 0 || columns <= 0 || p.channels == 0 || p.d < 0 || (!along_rows && view->c != 1))
        return l;
    offset run = along_rows ? columns : p.channels, run_step = along_rows ? view->h : view->w;
    l.runs = along_rows ? rows : columns;
    if (run == run_step) {
        run *= l.runs;
        l.runs = 1;
    }
    l.plane = l.run = l.line = (size_t)(data + locate(view, p.n, p.c, p.d, top, left));
    l.run_bytes = run * sizeof(stored);
    l.run_end = l.run + l.run_bytes;
    l.run_step = run_step * sizeof(stored);
    l.plane_step = (along_rows ? view->c : view->h) * sizeof(stored);
    l.planes_left = along_rows ? p.channels : rows;
    l.runs_left = l.runs;
    l.lines_per_step = l.planes_left * l.runs * (l.run_bytes / LINE + 1) / MAX(steps, 1) + 1;
    return l;
}

INLINE void fetch_some(lookahead *l) {
    if (l->planes_left == 0)
        return;
    size_t line = l->line, end = l->run_end;
    ROLLED
    for (offset left = l->lines_per_step; left > 0; left--) {
        FETCH_INTO_L2(line);
        line = (line | (LINE - 1)) + 1;
        if (line < end)
            continue;
        l->run += l->run_step;
        if (--l->runs_left == 0) {
            if (--l->planes_left == 0)
                return;
            l->runs_left = l->runs;
            l->run = l->plane += l->plane_step;
        }
        line = l->run;
        end = line + l->run_bytes;
    }
    l->line = line;
    l->run_end = end;
}

#endif
