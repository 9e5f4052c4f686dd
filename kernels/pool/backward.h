/* What each window gives back to a cell that it holds, whatever order of memory brings them. */
#ifndef CLP_KERNELS_BACKWARD_H
#define CLP_KERNELS_BACKWARD_H

#include "indices.h"
#include "lp.h"

#define BACKWARD_BY_INDEX (REDUCTION == BACKWARD_ADD || REDUCTION == BACKWARD_ASSIGN)
#define IS_LP_BACKWARD (REDUCTION == BACKWARD_LP || REDUCTION == BACKWARD_LP_CURVATURE)
#define BACKWARD_BY_VALUE (REDUCTION == BACKWARD_TIES || IS_LP_BACKWARD)

/* The pooled side of one window per lane. */
typedef struct {
    values share, y, ggy;
    ints code;
} source;

/* The full-size side of one cell per lane. */
typedef struct {
    values total, x, ggx;
} target;

INLINE values share_of(const call *k, values gradient, ints counted) {
    if (REDUCTION == BACKWARD_SUM)
        return divide(k, gradient, counted);
    return IS_LP_BACKWARD ? divide(k, gradient, counted) * k->lp_scale : gradient;
}

/* The windows in the lanes at `p`; lane 0's starts at `corner`. */
INLINE source load_sources(const call *k, place p, place corner, ints counted, coverage lanes) {
    source s = {share_of(k, load(&k->in, p, lanes), counted), VALUES(0), VALUES(0), INTS(0)};
    if (BACKWARD_BY_INDEX)
        s.code = load_codes(k, p, corner, lanes);
    if (BACKWARD_BY_VALUE)
        s.y = comparable(k, load(&k->y, p, lanes));
    if (REDUCTION == BACKWARD_LP_CURVATURE) /* an earlier launch left it unrounded */
        s.ggy = read_values((global const VALUE *)k->ggy.data, locate(&k->ggy, p), k->ggy.first,
                            k->ggy.end, lanes);
    return s;
}

/* Makes the other lanes give nothing. */
INLINE source keep_lanes(source s, ints kept) {
    if (BACKWARD_BY_INDEX) {
        s.code = kept ? s.code : INTS(NO_CODE);
    } else {
        s.share = kept ? s.share : VALUES(0);
        s.y = kept ? s.y : VALUES(0);
    }
    return COPY(s);
}

INLINE target start_targets(const call *k, place p, coverage lanes) {
    target t = {VALUES(0), VALUES(0), VALUES(0)};
    if (BACKWARD_BY_VALUE)
        t.x = load(&k->x, p, lanes);
    if (REDUCTION == BACKWARD_LP_CURVATURE)
        t.ggx = load(&k->ggx, p, lanes);
    return t;
}

/* Windows come in row-major order. `code` is the tap that the cell is in this one. */
INLINE void receive(const call *k, target *t, const source *s, ints code) {
#if REDUCTION == BACKWARD_SUM
    t->total += s->share;
#elif REDUCTION == BACKWARD_ADD
    t->total = s->code == code ? t->total + s->share : t->total;
#elif REDUCTION == BACKWARD_ASSIGN
    t->total = s->code == code ? s->share : t->total;
#elif REDUCTION == BACKWARD_TIES
    t->total = EQUAL(t->x, s->y) ? t->total + s->share : t->total;
#elif REDUCTION == BACKWARD_LP
    t->total += s->y == 0 ? VALUES(0) : s->share * lp_slope(k, t->x, s->y);
#else
    t->total += s->y == 0 ? VALUES(0) : s->share * lp_curvature(k, t->x, s->y, t->ggx, s->ggy);
#endif
}

#endif
