/* Each cell of a result is a weighted sum of cells, its taps, which each axis finds by itself. The
 * rules and their rounding are PyTorch's. The host compiles this too, with doubles for values. */
#ifndef CLP_KERNELS_RESAMPLE_TAPS_H
#define CLP_KERNELS_RESAMPLE_TAPS_H

#include "arguments.h"

#define NO_CELL (-1)
#define WITHIN(number, low, high) ((number) < (low) ? (low) : (number) > (high) ? (high) : (number))

INLINE bool is_linear(int rule) {
    return rule == BY_LINEAR || rule == BY_LINEAR_ALIGNED;
}

INLINE bool turns_back(int rule) {
    return rule == BY_REFLECTING || rule == BY_WRAPPING;
}

/* The first cell of x that y's cell `at` reads, and the share of the next. */
INLINE int cell_of(const clp_resample_axis *a, int rule, int at, COORDINATE *share) {
    int last = a->x - 1, cell = at - a->low;
    *share = 0;
    if (is_linear(rule)) {
        COORDINATE place = rule == BY_LINEAR ? SCALE_OF(a) * ((COORDINATE)at + 0.5f) - 0.5f
                                             : SCALE_OF(a) * (COORDINATE)at;
        place = WITHIN(place, 0, (COORDINATE)a->x);
        cell = WITHIN((int)place, 0, last);
        *share = place - (COORDINATE)cell;
        return cell;
    }
    if (rule <= BY_NEAREST_EXACT) {
        float place = ((float)at + (rule == BY_NEAREST ? 0 : 0.5f)) * a->scale.single;
        return place < (float)last ? (int)place : last;
    }
    if (rule == BY_COPYING || (cell >= 0 && cell <= last))
        return cell;
    return rule == BY_CONSTANT      ? NO_CELL
           : rule == BY_REPLICATING ? WITHIN(cell, 0, last)
           : rule == BY_WRAPPING    ? cell + (cell < 0 ? a->x : -a->x)
                                    : (cell < 0 ? 0 : 2 * last) - cell;
}

/* The first cell of y whose cell_of() is `cell` or later. A resize's is near a guess. */
INLINE int first_reader(const clp_resample_axis *a, int rule, int cell) {
    if (rule != BY_CONSTANT && rule != BY_COPYING && (cell <= 0 || cell >= a->x))
        return cell <= 0 ? 0 : a->y;
    if (rule >= BY_CONSTANT)
        return WITHIN(cell + a->low, 0, a->y);
    float guess = ((float)cell + (rule == BY_LINEAR ? 0.5f : 0)) / a->scale.single;
    int at = guess < (float)a->y ? (int)guess : a->y;
    COORDINATE share;
    while (at > 0 && cell_of(a, rule, at - 1, &share) >= cell)
        at--;
    while (at < a->y && cell_of(a, rule, at, &share) < cell)
        at++;
    return at;
}

typedef struct {
    int at, first, count;
} taps;

INLINE void find_taps(taps *t, const clp_resample_axis *a, int rule, bool backward, int at) {
    t->at = t->first = at;
    t->count = backward && turns_back(rule) ? 3 : is_linear(rule) ? 2 : 1;
    if (backward && !turns_back(rule) && rule != BY_COPYING) {
        t->first = first_reader(a, rule, at - is_linear(rule));
        t->count = first_reader(a, rule, at + 1) - t->first;
    }
}

/* Gives the tap's cell, which may be NO_CELL. */
INLINE int tap_at(const taps *t, const clp_resample_axis *a, int rule, bool backward, int number,
                  COORDINATE *weight) {
    *weight = 1;
    if (backward && turns_back(rule)) {
        int image = number == 1           ? t->at
                    : rule == BY_WRAPPING ? t->at + (number - 1) * a->x
                                          : number * (a->x - 1) - t->at;
        bool counts =
            (number == 1 || image != t->at) && image + a->low >= 0 && image + a->low < a->y;
        return counts ? image + a->low : NO_CELL;
    }
    COORDINATE share;
    int cell = cell_of(a, rule, backward ? t->first + number : t->at, &share);
    bool is_last = cell == a->x - 1;
    if (is_linear(rule))
        *weight = (backward ? cell != t->at : number) ? share : backward && is_last ? 1 : 1 - share;
    return backward ? t->first + number : cell + (is_last ? 0 : number);
}

#endif
