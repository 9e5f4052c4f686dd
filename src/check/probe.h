/* Comparing a function's change along one direction with what its gradient predicts.
 *
 * The function f is a pass, and its gradient the pass after it, so one method serves both orders.
 * A move v of one variable changes each result j by a slope d[j], known to within an error e[j].
 * For any weights w, the gradient pass gives g with <g, v> = <w, d>. The weights are chosen after
 * the errors are known, so a result that met a kink gets the weight 0 and costs no accuracy. */
#ifndef CLP_CHECK_PROBE_H
#define CLP_CHECK_PROBE_H

#include "check/rig.h"

/* A derivative is not called right if more results than this share lie at kinks, or if a gradient
 * could be off by more than this share unnoticed. */
#define CLP_MOST_HIDDEN 0.25

/* One tensor of f's results. */
typedef struct clp_response {
    const clp_slot *result, *weights;
    double *centre; /* at the point itself */
    double *slope;
    double *error; /* infinite at a kink */
    double *fourth_difference;
    double typical; /* the size of `centre` */
    double noise;   /* the mean error measured when the whole variable moves */
} clp_response;

typedef struct clp_prober {
    const clp_rig *rig;
    clpool_layer_pass function, gradient_pass;
    clp_response *responses;
    int response_count;
    const clp_slot *variable, *gradient;
    double *point, *move;
    double scale; /* of the variable; steps are fractions of it */
    /* Tiny results may be what is left of larger numbers, as in a saturated 1 - tanh(x)^2, and
     * then stand still or move in even steps. This is one rounding of such a number. */
    double unseen_error;
    bool flat; /* it changes nothing, as far as rounding lets one see */
} clp_prober;

/* Moves the elements [first, end) of the variable, each by its own random share of `step`. Number 0
 * takes its signs from the gradient, so that a result which sums many elements moves far. */
typedef struct clp_direction {
    int number;
    int64_t first, end;
    double step;
} clp_direction;

/* How well a direction's slopes are known. */
typedef struct clp_clarity {
    double kinked;        /* the share of results that had to be left out */
    double change, error; /* sums over the others that moved */
    int64_t moved;
} clp_clarity;

typedef struct clp_comparison {
    double expected, actual, tolerance;
} clp_comparison;

typedef enum clp_weighting {
    /* Random signs on all results. Errors add as a root sum of squares, so a few wrong elements
     * stand out, as does a gradient from a result that the variable does not reach. */
    CLP_RANDOM_WEIGHTS,
    /* The slopes' signs on the results that moved. Nothing cancels, so a wrong factor stands out.
     */
    CLP_ALIGNED_WEIGHTS,
} clp_weighting;

/* Close the prober even if opening fails. */
clpool_status clp_open_prober(const clp_rig *rig, clpool_layer_pass function, clp_prober *prober);
void clp_close_prober(clp_prober *prober);

clpool_status clp_choose_variable(clp_prober *prober, const clp_slot *variable);

/* Finds the step that shows the variable's slopes best. Sets `flat`, and the responses' noise. */
clpool_status clp_choose_step(clp_prober *prober, double *step);

/* Runs f four times. */
clpool_status clp_measure_slopes(const clp_prober *prober, clp_direction direction,
                                 clp_clarity *clarity);

/* Runs the gradient pass once, against the slopes that were measured last. */
clpool_status clp_compare_gradient(const clp_prober *prober, clp_direction direction,
                                   clp_weighting weighting, clp_comparison *comparison);

/* Turns a response's third and fourth differences into errors, and adds to the sums. */
void clp_estimate_errors(clp_response *response, double roundoff, bool whole_variable,
                         clp_clarity *sums, int64_t *active);

#endif
