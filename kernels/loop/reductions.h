/* What each reduction keeps of its terms, how two such tallies are joined, and what it makes of the
 * last. The host compiles this too.
 *
 * Terms are added a chunk at a time to a fresh tally, which is then joined to the total. That keeps
 * a long sum's error small. It also lets a variance be summed around a value near the mean. */
#ifndef CLP_KERNELS_LOOP_REDUCTIONS_H
#define CLP_KERNELS_LOOP_REDUCTIONS_H

#include "maps.h"

#define CHUNK_TERMS 64

/* For moments: a value near the mean, the sum of squares around it, the count, and the sum around
 * it. For exponentials: the maximum, and the sum of exp(x - a); and for cross-entropy, the sums of
 * the targets' weights times x - a, and of those weights. */
typedef struct {
    values a, b, c, d;
    ints at;
} tally;

INLINE bool seeks_highest(int function) {
    return function == OF_MAX || function == OF_MAX_SIZE || function == OF_ARGMAX;
}

INLINE bool seeks_extreme(int function) {
    return function >= OF_MAX && function <= OF_ARGMIN;
}

/* `near` is one of the terms, or their mean so far. */
INLINE void clear_tally(int function, tally *t, values near) {
    t->a = function == OF_MOMENTS                                   ? near
           : seeks_highest(function) || function >= OF_EXPONENTIALS ? VALUES(LOWEST)
           : seeks_extreme(function)                                ? VALUES(HIGHEST)
                                                                    : ZERO;
    t->b = t->c = t->d = ZERO;
    t->at = INTS(-1);
}

/* NaN wins, and so does the lower position in a tie. */
INLINE void meet_extreme(int function, tally *t, values x, ints at) {
    ints wins = seeks_highest(function) ? ABOVE(x, t->a) : ABOVE(t->a, x);
    if (function >= OF_ARGMAX) {
        ints earlier = AS_UNSIGNED(at) < AS_UNSIGNED(t->at);
        wins |= (EQUAL(x, t->a) & earlier) | ((x != x) & ((t->a == t->a) | earlier));
        t->at = wins ? at : t->at;
    } else {
        wins |= x != x;
    }
    t->a = wins ? x : t->a;
}

#if IS_FLOAT
/* One exponential serves whichever of the two has the lower maximum. */
INLINE void meet_exponentials(tally *t, values maximum, values sum) {
    values ratio = exponential(maximum == t->a ? ZERO : -size_of(maximum - t->a));
    t->b = maximum > t->a ? t->b * ratio + sum : t->b + sum * ratio;
    t->a = maximum > t->a ? maximum : t->a;
}

/* Logits are summed as their distance from the maximum, which an offset of them all leaves alone.
 */
INLINE void meet_targets(tally *t, values maximum, values sum, values logits, values mass) {
    values rise = ((maximum == LOWEST) | (t->a == LOWEST)) ? ZERO : maximum - t->a;
    t->c += logits + (rise > 0 ? -rise * t->d : rise * mass);
    t->d += mass;
    meet_exponentials(t, maximum, sum);
}
#endif

INLINE void add_term(int function, tally *t, const values *v, longs position,
                     const clp_loop_arguments *k) {
    values x = function == OF_MAX_SIZE || function == OF_MIN_SIZE ? size_of(v[0]) : v[0];
    if (seeks_extreme(function))
        meet_extreme(function, t, x, CONVERT(LANE_INT, position));
    switch (function) {
    case OF_SUM:
    case OF_MEAN:
        t->a += x;
        break;
    case OF_NONZEROS:
    case OF_ANY:
        t->a += TRUTH(x != 0);
        break;
    case OF_ALL:
        t->a += TRUTH(x == 0);
        break;
#if IS_FLOAT
    case OF_NORM_1:
        t->a += size_of(x);
        break;
    case OF_NORM_2:
        t->a += x * x;
        break;
    case OF_NORM_P:
        t->a += raised(size_of(x), REAL_NUMBER(0));
        break;
    case OF_PRODUCTS:
        t->a += x * v[1];
        break;
    case OF_CHANNEL_SUMS: /* x, mean, rstd, weight, gy */
        t->a += v[4], t->b += v[4] * ((x - v[1]) * v[2]);
        break;
    case OF_GROUP_SUMS:
        t->a += v[3] * v[4], t->b += v[3] * v[4] * ((x - v[1]) * v[2]);
        break;
    case OF_PAIRS: /* two sums, and a weight for both */
        t->a += x * v[2], t->b += v[1] * v[2];
        break;
    case OF_LOSSES: /* a loss, and its weight, which is NaN for a bad label */
        t->a += x, t->b += v[1], t->c += TRUTH(v[1] != v[1]);
        break;
    case OF_MOMENTS: /* x, and if that is itself a mean, its variance */
        t->b += (x - t->a) * (x - t->a) + v[1], t->c += 1, t->d += x - t->a;
        break;
    case OF_CROSS_ENTROPY: { /* x, class, target, weight */
        values share = target_of(v[1], v[2], k);
        ints counts = (share != 0) | (VALUES(k->parameter & BY_PROBABILITIES) != 0);
        values mass = counts ? share * v[3] : ZERO;
        meet_targets(t, x, ONE, (counts & (x == LOWEST)) ? mass * x : ZERO, mass);
        break;
    }
    case OF_EXPONENTIALS:
        meet_exponentials(t, x, ONE);
        break;
#endif
    default:
        break;
    }
}

#if IS_FLOAT
/* From `a` to the mean. Without it, a mean would stop moving once its steps were rounded away. */
INLINE values offset_of(const tally *t) {
    return t->c == 0 ? ZERO : t->d / t->c;
}
#endif

INLINE void join_tallies(int function, tally *t, const tally *more) {
    if (seeks_extreme(function)) {
        meet_extreme(function, t, more->a, more->at);
#if IS_FLOAT
    } else if (function == OF_MOMENTS) { /* by Chan, Golub and LeVeque's rule */
        values pivot = t->c == 0 ? more->a : t->a, count = t->c + more->c;
        values own = offset_of(t), other = offset_of(more), gap = more->a - pivot + (other - own);
        values move = more->c == 0 ? ZERO : gap * (more->c / count);
        values squares = t->b - t->d * own + (more->b - more->d * other) +
                         (more->c == 0 ? ZERO : gap * move * t->c);
        t->a = pivot + (own + move);
        values rest = own + move - (t->a - pivot);
        t->c = count, t->d = rest * count, t->b = squares + t->d * rest;
    } else if (function == OF_EXPONENTIALS) {
        meet_exponentials(t, more->a, more->b);
    } else if (function == OF_CROSS_ENTROPY) {
        meet_targets(t, more->a, more->b, more->c, more->d);
#endif
    } else {
        t->a += more->a, t->b += more->b, t->c += more->c;
    }
}

#if IS_FLOAT
/* The reals are eps, momentum and the correction. The running statistics are in slots 2 and 3. */
INLINE void finish_moments(const tally *t, values *v, const clp_loop_arguments *k) {
    values terms = VALUES(k->terms), freedom = terms - REAL_NUMBER(2);
    values squares = clamped(t->b - t->d * offset_of(t), ZERO, VALUES(HIGHEST));
    values variance = squares / (freedom < 0 ? ZERO : freedom), momentum = REAL_NUMBER(1);
    v[OUT(0)] = k->parameter == SPREAD_VARIANCE    ? variance
                : k->parameter == SPREAD_DEVIATION ? sqrt(variance)
                                                   : 1 / sqrt(variance + REAL_NUMBER(0));
    v[OUT(1)] = t->a;
    v[OUT(2)] = k->terms ? (1 - momentum) * v[2] + momentum * t->a : v[2];
    v[OUT(3)] = k->terms ? (1 - momentum) * v[3] + momentum * squares / (terms - 1) : v[3];
}

/* The loss, its weight in a mean, the maximum, and what an exponential counts for in the gradient.
 */
INLINE void finish_cross_entropy(const tally *t, values sum, values *v,
                                 const clp_loop_arguments *k) {
    bool has_labels = !(k->parameter & BY_PROBABILITIES);
    ints ignored = is_ignored(v[2], k);
    values mass = !has_labels                                 ? t->d
                  : ((v[2] >= 0) & (v[2] < VALUES(k->terms))) ? t->d
                                                              : VALUES(NAN);
    v[OUT(0)] = ignored ? ZERO : mass * log(sum) - t->c;
    v[OUT(1)] = !has_labels ? ONE : ignored ? ZERO : mass;
    v[OUT(2)] = t->a, v[OUT(3)] = mass / sum;
}
#endif

/* `v` has the inputs at the first of the reduced indices. */
INLINE void finish_tally(int function, const tally *t, values *v, const clp_loop_arguments *k) {
    v[OUT(0)] = function == OF_ANY   ? TRUTH(t->a != 0)
                : function == OF_ALL ? TRUTH(t->a == 0)
                                     : t->a;
#if IS_FLOAT
    values sum = size_of(t->a) == HIGHEST ? VALUES(NAN) : t->b; /* of exponentials */
    switch (function) {
    case OF_MEAN:
        v[OUT(0)] = t->a / VALUES(k->terms);
        break;
    case OF_NORM_2:
        v[OUT(0)] = sqrt(t->a);
        break;
    case OF_NORM_P:
        v[OUT(0)] = raised(t->a, 1 / REAL_NUMBER(0));
        break;
    case OF_PRODUCTS: /* the factors, a bias and a residual */
        v[OUT(0)] =
            activate_as(ACTIVATION_OF(k), t->a + v[2] + v[3], REAL_NUMBER(4), REAL_NUMBER(5));
        break;
    case OF_CHANNEL_SUMS:
        v[OUT(1)] = t->b;
        v[OUT(2)] = t->a * v[3] / VALUES(k->terms), v[OUT(3)] = t->b * v[3] / VALUES(k->terms);
        break;
    case OF_GROUP_SUMS:
    case OF_PAIRS:
        v[OUT(0)] = t->a / VALUES(k->parameter), v[OUT(1)] = t->b / VALUES(k->parameter);
        break;
    case OF_LOSSES:
        v[OUT(0)] = k->parameter & AVERAGED ? t->a / t->b : t->a;
        v[OUT(1)] = t->b, v[OUT(2)] = t->c;
        break;
    case OF_MOMENTS:
        finish_moments(t, v, k);
        break;
    case OF_EXPONENTIALS: /* the parameter asks for the logarithm */
        v[OUT(1)] = k->parameter ? log(sum) : 1 / sum;
        break;
    case OF_CROSS_ENTROPY:
        finish_cross_entropy(t, sum, v, k);
        break;
    default:
        break;
    }
#endif
}

#endif
