/* Comparing a function's change along one direction with what its gradient predicts.
 *
 * The function f is a pass, and its gradient the pass after it, so one method serves both orders.
 * A move v of one variable changes each result j by a slope d[j], known to within an error e[j].
 * For any weights w, the gradient pass gives g with <g, v> = <w, d>. The weights are chosen after
 * the errors are known, so a result that met a kink gets the weight 0 and costs no accuracy. */
#ifndef CLP_CHECK_PROBE_H
#define CLP_CHECK_PROBE_H

#include "check/rig.h"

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
} clp_prober;

/* Moves the elements [first, end) of the variable, each by its own random share of `step`. */
typedef struct clp_direction {
    int number;
    int64_t first, end;
    double step;
} clp_direction;

/* How well a direction's slopes are known. */
typedef struct clp_clarity {
    double kinked;        /* the share of results that had to be left out */
    double change, error; /* sums over the others */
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

/* The noise includes the curvature over one step, so it must be measured anew for another. */
void clp_forget_noise(const clp_prober *prober);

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
