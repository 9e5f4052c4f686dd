/* Choosing the step of the central differences. */
#include "check/probe.h"

#include <math.h>

enum {
    NOISE_SAMPLES = 24
};

/* Measures the noise anew, since it includes the curvature over one step. A handful of results can
 * all look smooth by chance, so those are measured along more directions. */
static clpool_status try_step(const clp_prober *prober, double step, clp_clarity *clarity) {
    for (int i = 0; i < prober->response_count; i++)
        prober->responses[i].noise = 0;
    clp_direction direction = {0, 0, prober->variable->count, step};
    CLP_TRY(clp_measure_slopes(prober, direction, clarity));
    int64_t moved = clarity->moved;
    if (moved == 0 || moved >= NOISE_SAMPLES)
        return CLPOOL_OK;
    /* Direction 0 comes last, to be judged with all the noise that was seen. Coarse rounding looks
     * like kinks in most directions, and like a straight line in a few, so all of them count. */
    int directions = (int)(NOISE_SAMPLES / moved);
    double kinked = 0;
    for (direction.number = directions - 1; direction.number >= 0; direction.number--) {
        CLP_TRY(clp_measure_slopes(prober, direction, clarity));
        kinked += clarity->kinked / directions;
    }
    clarity->kinked = kinked;
    return CLPOOL_OK;
}

/* Rounding errors shrink as 1 / step and curvature's grow as step^2, so they meet near the cube
 * root of the roundoff. Dense kinks want a smaller step and cancellation a larger one. */
clpool_status clp_choose_step(clp_prober *prober, double *step) {
    static const double factors[] = {1, 0x1p-3, 0x1p-6, 0x1p-9, 0x1p3};
    double roundoff = prober->rig->checker->options.roundoff, usual = 2 * cbrt(roundoff);
    double good_enough = 64 * roundoff / usual, best = INFINITY;
    double latest = *step = usual;
    clp_clarity clarity;
    prober->flat = false;
    for (size_t i = 0; i < sizeof factors / sizeof *factors && best > good_enough; i++) {
        if (usual * factors[i] < 16 * roundoff || usual * factors[i] > 1)
            continue;
        latest = usual * factors[i];
        CLP_TRY(try_step(prober, latest, &clarity));
        if (clarity.kinked > CLP_MOST_HIDDEN)
            continue;
        /* Anything looks flat over a small enough step, so only the first clear look counts. */
        prober->flat = isinf(best) && clarity.change <= clarity.error;
        double uncertainty =
            prober->flat ? 0 : (clarity.error + prober->unseen_error) / clarity.change;
        if (uncertainty < best) {
            best = uncertainty;
            *step = latest;
        }
    }
    return latest == *step ? CLPOOL_OK : try_step(prober, *step, &clarity);
}
