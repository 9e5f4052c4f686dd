/* The references that work along lines of a tensor: reductions, softmax, losses and gathers. */
#include "reference/layers.h"

#include <stdlib.h>

#define ALL CLPOOL_MAX_RANK

/* The element that is number `term` among the `axes`, and number `result` among the others. */
static int64_t element_of(const ref_tensor *x, unsigned axes, int64_t result, int64_t term) {
    int64_t element = 0, weight = 1;
    for (int axis = x->view.rank - 1; axis >= 0; weight *= x->view.shape[axis--]) {
        int64_t *number = axes >> axis & 1 ? &term : &result;
        element += *number % x->view.shape[axis] * weight;
        *number /= x->view.shape[axis];
    }
    return element;
}

void ref_reduce(ref_judge *judge, const clpool_reduction *reduction, const ref_tensor *t) {
    int64_t results = ref_count(&t[1], 0, ALL),
            terms = results ? ref_count(t, 0, ALL) / results : 0;
    for (int64_t r = 0; r < results; r += judge->step) {
        ref_sum sum = {0}, squares = {0};
        double highest = -INFINITY, position = 0;
        for (int64_t i = 0; i < terms; i++) {
            double x = ref_number(t, element_of(t, reduction->axes, r, i), 0);
            ref_include(&sum, x);
            position = x > highest ? (double)i : position;
            highest = fmax(x, highest);
        }
        bool spreads = reduction->kind == CLPOOL_REDUCE_VARIANCE;
        for (int64_t i = 0; spreads && i < terms; i++)
            ref_include(&squares, pow(ref_number(t, element_of(t, reduction->axes, r, i), 0) -
                                          sum.value / (double)terms,
                                      2));
        squares.size *= 4; /* they are summed around a term, and not around the mean */
        ref_expect(judge, "y", &t[1], r,
                   spreads ? ref_total(&squares, (double)terms - reduction->correction)
                   : reduction->kind == CLPOOL_REDUCE_SUM ? ref_total(&sum, 1)
                                                          : (ref_estimate){highest, 0});
        ref_expect(judge, "indices", &t[2], r, (ref_estimate){position, 0});
    }
}

typedef struct line {
    int64_t first, step, length;
} line;

#define EACH_CELL(e, l)                                                                            \
    for (int64_t e = (l).first; (e) < (l).first + (l).length * (l).step; (e) += (l).step)

static int64_t count_lines(const ref_tensor *x, int axis) {
    return ref_count(x, 0, axis) * ref_count(x, axis + 1, ALL);
}

static line line_of(const ref_tensor *x, int axis, int64_t number) {
    int64_t step = ref_count(x, axis + 1, ALL), length = x->view.shape[axis];
    return (line){number / step * step * length + number % step, step, length};
}

static ref_estimate log_sum_exp(const ref_tensor *x, line l) {
    double highest = -INFINITY, sum = 0;
    EACH_CELL (e, l)
        highest = fmax(highest, ref_number(x, e, 0));
    EACH_CELL (e, l)
        sum += exp(ref_number(x, e, 0) - highest);
    return (ref_estimate){highest + log(sum), 4 * ref_roundings(l.length) + 2 * fabs(highest)};
}

static ref_estimate probability_of(double x, ref_estimate total, bool is_log) {
    double error = total.error + 2 * fabs(x), p = exp(x - total.value);
    return is_log ? (ref_estimate){x - total.value, error} : (ref_estimate){p, p * error};
}

void ref_softmax(ref_judge *judge, int axis, bool is_log, const ref_tensor *t) {
    for (int64_t i = 0; i < count_lines(t, axis); i += judge->step) {
        line l = line_of(t, axis, i);
        ref_estimate total = log_sum_exp(t, l);
        EACH_CELL (e, l)
            ref_expect(judge, "y", &t[1], e, probability_of(ref_number(t, e, 0), total, is_log));
    }
}

void ref_softmax_backward(ref_judge *judge, int axis, bool is_log, const ref_tensor *t) {
    for (int64_t i = 0; i < count_lines(t, axis); i += judge->step) {
        line l = line_of(t, axis, i);
        ref_sum sum = {0};
        EACH_CELL (e, l)
            ref_include(&sum, ref_number(&t[1], e, 0) * (is_log ? 1 : ref_number(t, e, 0)));
        EACH_CELL (e, l) {
            double y = ref_number(t, e, 0), p = is_log ? exp(y) : y,
                   own = ref_number(&t[1], e, 0) * (is_log ? 1 : p);
            ref_expect(judge, "gx", &t[2], e,
                       (ref_estimate){own - p * sum.value,
                                      4 * fabs(own) + 2 * fabs(p) * ref_total(&sum, 1).error});
        }
    }
}

/* What a sample's target gives a class, times its weight. */
static double share_of(const clpool_loss *loss, const ref_tensor *t, int64_t sample, line l,
                       int64_t element) {
    int64_t number = (element - l.first) / l.step;
    double weight = ref_number(&t[2], number, 1);
    if (ref_is_float(t[1].view.dtype))
        return weight * ref_number(&t[1], element, 0);
    bool ignored = loss->has_ignored_label && number == loss->ignored_label;
    return ref_get(&t[1], sample).integer == number && !ignored ? weight : 0;
}

void ref_cross_entropy(ref_judge *judge, const clpool_loss *loss, const ref_tensor *t) {
    bool each = loss->reduction == CLPOOL_LOSS_EACH, backward = t[4].view.rank,
         has_labels = !ref_is_float(t[1].view.dtype);
    int64_t samples = count_lines(t, 1);
    double divisor = loss->reduction == CLPOOL_LOSS_MEAN ? 0 : 1;
    for (int64_t i = 0; loss->reduction == CLPOOL_LOSS_MEAN && i < samples; i++) {
        line l = line_of(t, 1, i);
        divisor +=
            has_labels ? share_of(loss, t, i, l, l.first + l.step * ref_get(&t[1], i).integer) : 1;
    }
    ref_estimate all = {0};
    for (int64_t i = 0; i < samples; i += each || backward ? judge->step : 1) {
        line l = line_of(t, 1, i);
        ref_estimate total = log_sum_exp(t, l), own = {0};
        double mass = 0;
        EACH_CELL (e, l) {
            double share = share_of(loss, t, i, l, e);
            ref_estimate log_p = probability_of(ref_number(t, e, 0), total, true);
            mass += share;
            own = (ref_estimate){own.value - share * log_p.value,
                                 own.error + share * log_p.error * 4};
        }
        all = (ref_estimate){all.value + own.value / divisor,
                             all.error +
                                 (own.error + 2 * ref_roundings(samples) * own.value) / divisor};
        if (each && !backward)
            ref_expect(judge, "loss", &t[3], i, own);
        for (int64_t e = l.first; backward && e < l.first + l.length * l.step; e += l.step) {
            ref_estimate p = probability_of(ref_number(t, e, 0), total, false);
            double scale = mass ? ref_number(&t[3], each ? i : 0, 1) / divisor : 0,
                   share = share_of(loss, t, i, l, e);
            ref_expect(judge, "gx", &t[4], e,
                       (ref_estimate){(mass * p.value - share) * scale,
                                      (2 * mass * p.error +
                                       (mass * p.value + share) * ref_roundings(samples)) *
                                          fabs(scale)});
        }
    }
    if (!each && !backward)
        ref_expect(judge, "loss", &t[3], 0, divisor ? all : (ref_estimate){NAN, 0});
}

/* x and y differ only along the axis.  */
void ref_indexed(ref_judge *judge, int axis, bool backward, const ref_tensor *t) {
    for (int64_t i = 0; i < count_lines(t, axis); i += judge->step) {
        line from = line_of(t, axis, i), to = line_of(&t[2], axis, i);
        ref_sum *sums = calloc((size_t)from.length + 1, sizeof *sums);
        if (!sums)
            abort();
        EACH_CELL (e, to) {
            int64_t index =
                ref_get(&t[1], t[1].view.rank == 1 ? (e - to.first) / to.step : e).integer;
            ref_include(&sums[index], ref_number(&t[2], e, 0));
            if (!backward)
                ref_expect(judge, "y", &t[2], e,
                           (ref_estimate){ref_number(t, from.first + index * from.step, 0), 0});
        }
        for (int64_t j = 0; backward && j < from.length; j++)
            ref_expect(judge, "gx", t, from.first + j * from.step,
                       (ref_estimate){sums[j].value, (double)(sums[j].terms - 1) * sums[j].size});
        free(sums);
    }
}

void ref_matmul(ref_judge *judge, const clpool_epilogue *epilogue, const ref_tensor *t) {
    int64_t terms = t->view.shape[2], rows = t->view.shape[1], columns = t[1].view.shape[2];
    for (int64_t e = 0; e < ref_count(&t[3], 0, ALL); e += judge->step) {
        ref_sum sum = {0};
        ref_include(&sum, ref_number(&t[2], e % columns, 0));
        ref_include(&sum, ref_number(&t[4], e, 0));
        for (int64_t k = 0; k < terms; k++)
            ref_include(
                &sum,
                ref_number(t, e / columns * terms + k, 0) *
                    ref_number(&t[1], (e / columns / rows * terms + k) * columns + e % columns, 0));
        ref_expect(judge, "c", &t[3], e,
                   ref_activate(epilogue, (ref_estimate){sum.value, (double)sum.terms * sum.size}));
    }
}
