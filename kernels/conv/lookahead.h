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

/* Asks for planes of runs of adjacent elements, spread over `steps`. Sizes are in elements. */
INLINE lookahead spread(size_t first, offset bytes, offset run, offset runs, offset run_step,
                        offset planes, offset plane_step, offset steps) {
    lookahead l = {0};
    l.plane = l.run = l.line = first;
    l.runs = l.runs_left = run == run_step ? 1 : runs;
    l.run_bytes = (run == run_step ? run * runs : run) * bytes;
    l.run_end = l.run + l.run_bytes;
    l.run_step = run_step * bytes;
    l.plane_step = plane_step * bytes;
    l.planes_left = planes;
    l.lines_per_step = planes * l.runs * (l.run_bytes / LINE + 1) / MAX(steps, 1) + 1;
    return l;
}

/* Other strides than those of NCHW and NHWC are left alone. */
INLINE lookahead look_ahead(global const stored *data, const clp_conv_view *view, offset height,
                            offset width, patch p, offset steps) {
    offset top = MAX(p.h, 0), rows = MIN(p.h + p.rows, height) - top;
    offset left = MAX(p.w, 0), columns = MIN(p.w + p.columns, width) - left;
    bool along_rows = runs_along_rows(view, p.channels);
    if (rows <= 0 || columns <= 0 || p.channels == 0 || p.d < 0 || (!along_rows && view->c != 1))
        return (lookahead){0};
    offset run = along_rows ? columns : p.channels, runs = along_rows ? rows : columns;
    offset run_step = along_rows ? view->h : view->w, planes = along_rows ? p.channels : rows;
    offset plane_step = along_rows ? view->c : view->h;
    if (p.images > 1) { /* whole planes, which are taken to have no gaps */
        run *= along_rows ? rows : 1;
        runs = along_rows ? p.channels : rows * columns;
        run_step = along_rows ? view->c : view->w;
        planes = p.images, plane_step = view->n;
    }
    return spread((size_t)(data + locate(view, p.n, p.c, p.d, top, left)), sizeof(stored), run,
                  runs, run_step, planes, plane_step, steps);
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
