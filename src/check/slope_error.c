/* How far a central difference may be from the derivative.
 *
 * With f known at -2, -1, 0, 1 and 2 steps, let D3 and D4 be its third and fourth differences.
 * The roughness (|D3| + |D4|) / 4 covers each cause of error in (f(1) - f(-1)) / 2:
 *  - curvature costs |D3| / 12;
 *  - a kink at a in [0, 1) that changes the slope by s costs s (1 - a) / 2, and makes D3 = s a and
 *    D4 = s (3 a - 2); a jump of s costs s / 2, and makes |D3| = s and |D4| = 3 s;
 *  - rounding noise of deviation n costs 0.7 n, and makes the roughness 2.3 n on average.
 * One result's roughness can be small by chance, so the tensor's mean is added to it, and so is one
 * rounding, for a change too small to show at all. */
#include "check/probe.h"

#include <math.h>
#include <string.h>

/* A result is left out only if it is this much rougher than rounding and than its peers. Those
 * that stay in bring their errors along, so this sets sensitivity, not the rate of false alarms. */
#define OUTLIER 16.0

enum {
    EXPONENTS = 2048
};

static int exponent_field(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (int)(bits >> 52) % EXPONENTS;
}

static double one_rounding(const clp_response *response, int64_t i, double roundoff) {
    return roundoff * (fabs(response->centre[i]) + response->typical);
}

static bool has_moved(const clp_response *response, int64_t i) {
    return response->slope[i] != 0 || response->error[i] != 0;
}

/* Leaves the roughness in `error`, infinite where it swamps the slope, and returns a power of two
 * just above the median of the rest. */
static double measure_roughness(const clp_response *response, double roundoff) {
    int64_t histogram[EXPONENTS] = {0}, moved = 0;
    for (int64_t i = 0; i < response->result->count; i++) {
        double rough = (fabs(response->error[i]) + fabs(response->fourth_difference[i])) / 4;
        bool usable = rough <= OUTLIER * one_rounding(response, i, roundoff) ||
                      rough <= fabs(response->slope[i]) / 4;
        response->error[i] = usable && isfinite(rough) ? rough : INFINITY;
        if (isfinite(response->error[i]) && has_moved(response, i)) {
            histogram[exponent_field(rough)]++;
            moved++;
        }
    }
    int exponent = 0;
    for (int64_t below = histogram[0]; 2 * below < moved; below += histogram[exponent])
        exponent++;
    return ldexp(1, exponent - (EXPONENTS / 2 - 2));
}

/* Returns the mean roughness of the results that moved and stay in. */
static double leave_out_kinks(const clp_response *response, double roundoff, double median) {
    /* Curvature can make a result rougher than its peers, yet leave its slope well known. */
    double well_known = sqrt(sqrt(roundoff)), sum = 0;
    int64_t count = 0;
    for (int64_t i = 0; i < response->result->count; i++) {
        double rough = response->error[i];
        if (rough > OUTLIER * median && rough > OUTLIER * one_rounding(response, i, roundoff) &&
            rough > well_known * fabs(response->slope[i]))
            response->error[i] = INFINITY;
        if (isfinite(response->error[i]) && has_moved(response, i)) {
            sum += rough;
            count++;
        }
    }
    return count ? sum / (double)count : 0;
}

void clp_estimate_errors(clp_response *response, double roundoff, bool whole_variable,
                         clp_clarity *sums, int64_t *active) {
    double mean = leave_out_kinks(response, roundoff, measure_roughness(response, roundoff));
    if (whole_variable)
        response->noise = fmax(response->noise, mean);
    clp_clarity total = *sums;
    int64_t counted = 0;
    for (int64_t i = 0; i < response->result->count; i++) {
        counted += has_moved(response, i) || response->centre[i] != 0;
        response->error[i] += response->noise + one_rounding(response, i, roundoff);
        if (!isfinite(response->error[i])) {
            total.kinked++;
        } else if (response->slope[i] != 0) {
            total.change += fabs(response->slope[i]);
            total.error += response->error[i];
            total.moved++;
        }
    }
    *sums = total;
    *active += counted;
}
