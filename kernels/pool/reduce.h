/* What each reduction does with a window's cells, whatever order of memory brings them. */
#ifndef CLP_KERNELS_REDUCE_H
#define CLP_KERNELS_REDUCE_H

#include "indices.h"
#include "lp.h"

/* A cell of this value leaves every result as it is, so padding needs no mask. */
#define NEUTRAL (REDUCTION == REDUCE_MAX ? LOWEST : 0)
#define COMPARES_WITH_Y (REDUCTION == REDUCE_TIED_SUM || REDUCTION == REDUCE_LP_DOT)

typedef struct {
    values value, y;
    ints code;  /* of the maximum so far, or of the cell to pick */
    ints first; /* the code of the first real cell */
} reduction;

/* Whether v, met later in the window, replaces the maximum so far. */
INLINE ints replaces(const call *k, values v, values best, ints is_first_cell) {
    if (!IS_FLOAT || k->nan_rule == NAN_SKIP)
        return ABOVE(v, best);
    if (k->nan_rule == NAN_LAST)
        return ABOVE(v, best) | (v != v);
    if (k->nan_rule == NAN_FIRST)
        return !AT_LEAST(best, v) & (best == best);
    return ABOVE(v, best) | ((v != v) & is_first_cell);
}

/* A call that reduces and joins cells as `k` does, but more quickly, if none of them is NaN. */
INLINE call comparing_plainly(const call *k) {
    call plainly = COPY(*k);
    plainly.nan_rule = NAN_SKIP;
    return plainly;
}

INLINE reduction start_reduction(const call *k, ints first) {
    reduction f = {VALUES(NEUTRAL), VALUES(0),
                   IS_FLOAT && k->nan_rule == NAN_SKIP ? INTS(NO_CODE) : first, first};
    return f;
}

/* For the outputs in the lanes at `p`. */
INLINE reduction start_outputs(const call *k, place p, place corner, ints first, coverage lanes) {
    reduction f = start_reduction(k, first);
    if (REDUCTION == REDUCE_PICK) {
        fetch_indices_ahead(k, p);
        f.code = load_codes(k, p, corner, lanes);
    }
    if (COMPARES_WITH_Y)
        f.y = comparable(k, load(&k->y, p, lanes));
    return f;
}

/* Cells come in row-major order. `x` matters only if COMPARES_WITH_Y. */
INLINE void reduce_cell(const call *k, reduction *f, values v, values x, ints code) {
#if REDUCTION == REDUCE_MAX
    ints wins = replaces(k, v, f->value, code == f->first);
    f->value = wins ? v : f->value;
    f->code = wins ? code : f->code;
#elif REDUCTION == REDUCE_SUM
    f->value += v;
#elif REDUCTION == REDUCE_LP
    f->value += lp_raise(k, v);
#elif REDUCTION == REDUCE_PICK
    f->value = code == f->code ? v : f->value;
#elif REDUCTION == REDUCE_TIED_SUM
    f->value += EQUAL(x, f->y) ? v : VALUES(0);
#elif REDUCTION == REDUCE_LP_DOT
    /* Padding has v = 0, but may have an infinite slope. */
    f->value += v == 0 ? VALUES(0) : v * lp_slope(k, x, f->y);
#endif
}

/* Moves a growing sum aside now and then. One accumulator stops absorbing its terms: it would put
 * the mean of a 12-megapixel plane out by a tenth. */
typedef struct {
    values small, large;
    offset terms;
} carries;

#define CARRY_TERMS 256
#define CARRIES (IS_FLOAT && REDUCTION != REDUCE_MAX && REDUCTION != REDUCE_PICK)

INLINE carries no_carries(void) {
    carries c = {VALUES(0), VALUES(0), 0};
    return c;
}

INLINE void count_term(reduction *f, carries *c) {
#if CARRIES
    if (!RARELY(++c->terms % CARRY_TERMS == 0))
        return;
    c->small += f->value;
    f->value = VALUES(0);
    if (c->terms % (CARRY_TERMS * CARRY_TERMS) == 0) {
        c->large += c->small;
        c->small = VALUES(0);
    }
#endif
}

INLINE void add_carries(reduction *f, const carries *c) {
#if CARRIES
    if (RARELY(c->terms >= CARRY_TERMS))
        f->value = f->value + c->small + c->large;
#endif
}

/* Runs of cells can be reduced on their own and then added up in order. For a maximum that gives
 * the right answer if there is no NaN and something lies above the lowest value. */
INLINE reduction start_part(const call *k, values v) {
    reduction f = {v, VALUES(0), INTS(0), INTS(0)};
#if REDUCTION == REDUCE_LP
    f.value = lp_raise(k, v);
#endif
    return f;
}

/* The part starts `code` after the reduction does. */
INLINE void add_part(const call *k, reduction *f, reduction part, offset code) {
    if (REDUCTION == REDUCE_MAX) {
        f->code = ABOVE(part.value, f->value) ? part.code + INTS(code) : f->code;
        f->value = ABOVE(part.value, f->value) ? part.value : f->value;
    } else {
        f->value += part.value;
    }
}

/* Joins reductions of interleaved parts of one window. Codes must rise in row-major order. */
INLINE void join_reductions(const call *k, reduction *f, values value, ints code) {
    if (REDUCTION != REDUCE_MAX) {
        f->value += value;
        return;
    }
    ints earlier = code < f->code;
    ints wins = ABOVE(value, f->value) | (EQUAL(value, f->value) & earlier);
    if (IS_FLOAT && k->nan_rule != NAN_SKIP)
        wins |= (value != value) &
                ((f->value == f->value) | (k->nan_rule == NAN_LAST ? !earlier : earlier));
    f->value = wins ? value : f->value;
    f->code = wins ? code : f->code;
}

INLINE values finish_value(const call *k, values reduced, ints counted) {
#if REDUCTION == REDUCE_SUM
    reduced = divide(k, reduced, counted);
#elif REDUCTION == REDUCE_LP
    reduced = lp_root(k, divide(k, reduced, counted) * k->lp_scale);
#elif REDUCTION == REDUCE_LP_DOT
    reduced = divide(k, reduced, counted) * k->lp_scale;
#endif
    return activate(reduced, k->epilogue);
}

/* A maximum that ReLU cuts off names no cell, so that it gets no gradient. */
INLINE ints finish_code(values maximum, ints code) {
#if ACTIVATION == ACTIVATION_RELU
    return AT_LEAST(VALUES(0), maximum) ? INTS(NO_CODE) : code;
#else
    return code;
#endif
}

/* Stores `count` outputs at `p`. Lane 0's window starts at `corner`. */
INLINE void finish_outputs(const call *k, reduction f, place p, place corner, ints counted,
                           offset count) {
    if (!RARELY(!k->has_output))
        store_result(k, p, finish_value(k, f.value, counted), count);
    if (REDUCTION != REDUCE_MAX || k->coding.type == TYPE_NONE)
        return;
    fetch_indices_ahead(k, p);
    store_indices(&k->indices, k->coding.type, p,
                  indices_of(k, finish_code(f.value, f.code), origins(k, corner, all_lanes())),
                  count);
}

INLINE ints first_code(const call *k, const box *b) {
    bool empty = is_empty(b->d.real) || is_empty(b->h.real) || is_empty(b->w.real);
    return INTS(empty ? NO_CODE : code_of(k, b->d.real.first, b->h.real.first, b->w.real.first));
}

INLINE void finish_box(const call *k, reduction f, place p, const box *b, offset count) {
    offset counted =
        counted_taps(&k->d, b->d) * counted_taps(&k->h, b->h) * counted_taps(&k->w, b->w);
    finish_outputs(k, f, p, cell_of(k, p, b, 0, 0, 0), INTS(counted), count);
}

#endif
