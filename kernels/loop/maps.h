/* What each map makes of the slots at one index. `whole` is WHOLE_SLOT's. The host compiles this
 * too. */
#ifndef CLP_KERNELS_LOOP_MAPS_H
#define CLP_KERNELS_LOOP_MAPS_H

#include "arithmetic.h"

#if IS_FLOAT
#include "random.h"

/* What a class counts for in a sample's target. */
INLINE values target_of(values class_number, values target, const clp_loop_arguments *k) {
    return k->parameter & BY_PROBABILITIES ? target : TRUTH(class_number == target);
}

INLINE ints is_ignored(values target, const clp_loop_arguments *k) {
    return (target == REAL_NUMBER(0)) & (VALUES(k->parameter & BY_PROBABILITIES) == 0);
}

/* The reals are the rate, momentum, 1 - dampening and weight decay. The wholes say whether to
 * maximise, to use Nesterov's form, and whether this is the first step. */
INLINE void step_sgd(values *v, const clp_loop_arguments *k) {
    values step = WHOLE_NUMBER(0) ? -v[1] : v[1];
    step = REAL(k->scalars.reals[3]) != 0 ? step + REAL_NUMBER(3) * v[0] : step;
    values velocity = v[OUT(1)] =
        WHOLE_NUMBER(2) ? step : REAL_NUMBER(1) * v[2] + REAL_NUMBER(2) * step;
    v[OUT(0)] =
        v[0] - REAL_NUMBER(0) * (WHOLE_NUMBER(1) ? step + REAL_NUMBER(1) * velocity : velocity);
}

/* The reals are the corrected rate, 1 - beta1, 1 - beta2, the decay, eps, and the correction of the
 * root. The wholes say whether to maximise, and whether decay is decoupled. */
INLINE void step_adam(values *v, const clp_loop_arguments *k) {
    values gradient = WHOLE_NUMBER(0) ? -v[1] : v[1];
    bool decays_gradient = !WHOLE_NUMBER(1) && REAL(k->scalars.reals[3]) != 0;
    gradient = decays_gradient ? gradient + REAL_NUMBER(3) * v[0] : gradient;
    values mean = v[OUT(1)] = v[2] + REAL_NUMBER(1) * (gradient - v[2]);
    values square = v[OUT(2)] = v[3] * (1 - REAL_NUMBER(2)) + REAL_NUMBER(2) * gradient * gradient;
    values largest = v[OUT(3)] = v[4] > square ? v[4] : square;
    values kept = WHOLE_NUMBER(1) ? v[0] * (1 - REAL_NUMBER(3)) : v[0];
    v[OUT(0)] = kept - REAL_NUMBER(0) * mean / (sqrt(largest) * REAL_NUMBER(5) + REAL_NUMBER(4));
}
#endif

/* Mesa nests the cases of a switch, and llvmpipe ends the process if there are this many. */
#define FORMULA(number, name, operands, formula)                                                   \
    if (function == (number))                                                                      \
        y = formula;
#define LEFT_OUT(number, name, operands, formula)

INLINE values evaluate(int function, values a, values b, values c, values d) {
    values y = a; /* for a gather, whose work is in its load */
#ifndef __OPENCL_C_VERSION__
    EACH_FUNCTION(FORMULA, FORMULA, FORMULA)
#elif IS_FLOAT
    EACH_FUNCTION(FORMULA, FORMULA, LEFT_OUT)
#else
    EACH_FUNCTION(FORMULA, LEFT_OUT, FORMULA)
#endif
    return y;
}

/* Each case ends with the first output. LLVM merges last stores, and would else index `v` to do so.
 */
INLINE void apply(int function, values *v, longs whole, const clp_loop_arguments *k) {
    values a = v[0], b = v[1], c = v[2], d = v[3];
    switch (function) {
#if IS_FLOAT
    case MAP_NORMALIZE: /* x, mean, rstd, weight, bias, residual */
        v[OUT(0)] = activate_as(ACTIVATION_OF(k), (a - b) * (c * d) + v[4] + v[5], REAL_NUMBER(4),
                                REAL_NUMBER(5));
        break;
    case MAP_NORMALIZE_BACKWARD: /* x, mean, rstd, weight, gy, and if training, the two means */
        v[OUT(0)] = c * (k->parameter ? d * v[4] - v[5] - (a - b) * c * v[6] : d * v[4]);
        break;
    case MAP_STATISTICS: /* mean, variance */
        v[OUT(1)] = 1 / sqrt(b + REAL_NUMBER(0)), v[OUT(0)] = a;
        break;
    case MAP_COPY_PAIR:
        v[OUT(1)] = b, v[OUT(0)] = a;
        break;
    case MAP_SOFTMAX: /* x, its maximum, and OF_EXPONENTIALS' other result */
        v[OUT(0)] = exponential(a - b) * c;
        break;
    case MAP_LOG_SOFTMAX:
        v[OUT(0)] = a - b - c;
        break;
    case MAP_SOFTMAX_BACKWARD: /* gy, y, and the sum of their products */
        v[OUT(0)] = b * (a - c);
        break;
    case MAP_LOG_SOFTMAX_BACKWARD: /* gy, y, and gy's sum */
        v[OUT(0)] = a - exponential(b) * c;
        break;
    case MAP_CROSS_ENTROPY_BACKWARD: /* x, class, target, weight, maximum, share, gloss, total */
        v[OUT(0)] = is_ignored(c, k)
                        ? ZERO
                        : (exponential(a - v[4]) * v[5] - target_of(b, c, k) * d) * (v[6] / v[7]);
        break;
    case MAP_UNIFORM:
    case MAP_NORMAL:
    case MAP_BERNOULLI:
    case MAP_DROPOUT:
        draw_random(function, v, whole, k);
        break;
    case MAP_SGD:
        step_sgd(v, k);
        break;
    case MAP_ADAM:
        step_adam(v, k);
        break;
#endif
    default:
        v[OUT(0)] = evaluate(function, a, b, c, d);
    }
}

#endif
