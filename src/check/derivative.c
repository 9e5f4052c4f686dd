/* The gradient checks: trying directions, and narrowing a mismatch down. */
#include "check/checks.h"
#include "check/probe.h"

#include <inttypes.h>
#include <math.h>

typedef struct search {
    clp_prober prober;
    clpool_check check;
    double resolution; /* the worst so far */
} search;

typedef struct outcome {
    clp_direction direction;
    bool mismatch;
    clp_comparison comparison; /* the mismatch, if there is one */
    double move;               /* of the direction's first element */
    double resolution;         /* infinite if kinks hide too much */
} outcome;

static bool is_mismatch(const clp_prober *prober, clp_comparison c, clp_weighting weighting) {
    /* A long sum in which nothing cancels can rightly overflow float16. */
    if (!isfinite(c.actual))
        return weighting == CLP_RANDOM_WEIGHTS || prober->gradient->tensor.dtype != CLPOOL_FLOAT16;
    return fabs(c.actual - c.expected) > c.tolerance;
}

static clpool_status try_direction(const clp_prober *prober, clp_direction direction,
                                   outcome *seen) {
    static const clp_weighting weightings[] = {CLP_ALIGNED_WEIGHTS, CLP_RANDOM_WEIGHTS};
    clp_clarity clarity;
    CLP_TRY(clp_measure_slopes(prober, direction, &clarity));
    *seen = (outcome){direction, .move = prober->move[direction.first], .resolution = INFINITY};
    for (int i = 0; i < 2 && !seen->mismatch; i++) {
        CLP_TRY(clp_compare_gradient(prober, direction, weightings[i], &seen->comparison));
        seen->mismatch = is_mismatch(prober, seen->comparison, weightings[i]);
        if (weightings[i] == CLP_ALIGNED_WEIGHTS && clarity.kinked <= CLP_MOST_HIDDEN)
            seen->resolution = seen->comparison.tolerance / seen->comparison.expected;
    }
    return CLPOOL_OK;
}

/* Halves the range for as long as one half still shows a mismatch. */
static clpool_status narrow(const clp_prober *prober, outcome *found) {
    while (found->direction.end - found->direction.first > 1) {
        clp_direction lower = found->direction, upper = lower;
        lower.end = upper.first = lower.first + (lower.end - lower.first) / 2;
        outcome half;
        CLP_TRY(try_direction(prober, lower, &half));
        if (!half.mismatch)
            CLP_TRY(try_direction(prober, upper, &half));
        if (!half.mismatch)
            break;
        *found = half;
    }
    return CLPOOL_OK;
}

/* An error that was measured too small is chance, which other steps will not repeat. */
static clpool_status confirm(const clp_prober *prober, outcome *found) {
    static const double factors[] = {1.31, 0.83};
    for (int i = 0; i < 2 && found->mismatch; i++) {
        clp_direction direction = found->direction;
        direction.step *= factors[i];
        outcome again;
        CLP_TRY(try_direction(prober, direction, &again));
        found->mismatch = again.mismatch;
    }
    return CLPOOL_OK;
}

static void record_mismatch(const search *state, const outcome *found) {
    const clp_prober *prober = &state->prober;
    const clp_checker *checker = prober->rig->checker;
    clp_direction range = found->direction;
    clp_comparison c = found->comparison;
    bool single = range.end - range.first == 1;
    double unit = single ? found->move : range.step * prober->scale;
    /* Adding 0 turns -0 into 0. */
    clp_finding finding = {prober->gradient_pass, prober->gradient, single ? range.first : -1,
                           c.expected / unit + 0.0, c.actual / unit + 0.0};
    if (single)
        clp_record_failure(checker, state->check, finding, "is %.9g, expected %.9g within %.1e",
                           finding.actual, finding.expected, fabs(c.tolerance / unit));
    else
        clp_record_failure(checker, state->check, finding,
                           "is wrong between %s and %s: a weighted sum of those %" PRId64
                           " elements is %.9g, expected %.9g within %.1e",
                           clp_element_phrase(prober->gradient, range.first).text,
                           clp_element_phrase(prober->gradient, range.end - 1).text,
                           range.end - range.first, finding.actual, finding.expected,
                           c.tolerance / unit);
}

/* Tries a direction, and records a mismatch that holds up. */
static clpool_status examine(const search *state, clp_direction direction, double *resolution) {
    const clp_prober *prober = &state->prober;
    outcome whole;
    CLP_TRY(try_direction(prober, direction, &whole));
    *resolution = whole.resolution;
    if (!whole.mismatch)
        return CLPOOL_OK;
    outcome found = whole;
    CLP_TRY(narrow(prober, &found));
    CLP_TRY(confirm(prober, &found));
    if (!found.mismatch) {
        found = whole;
        CLP_TRY(confirm(prober, &found));
    }
    if (found.mismatch)
        record_mismatch(state, &found);
    return CLPOOL_OK;
}

static clpool_status examine_elements(const search *state, double step) {
    const clp_checker *checker = state->prober.rig->checker;
    int64_t count = state->prober.variable->count, limit = checker->options.exhaustive_limit;
    int64_t chosen = limit > 0 && limit < count ? limit : count;
    for (int64_t i = 0; i < chosen && !clp_has_failed(checker, state->check); i++) {
        int64_t at = i * (count / chosen);
        double resolution;
        CLP_TRY(examine(state, (clp_direction){0, at, at + 1, step}, &resolution));
    }
    return CLPOOL_OK;
}

static clpool_status check_variable(search *state, const clp_slot *variable) {
    const clp_checker *checker = state->prober.rig->checker;
    double step, best = INFINITY;
    CLP_TRY(clp_choose_variable(&state->prober, variable));
    CLP_TRY(clp_choose_step(&state->prober, &step));
    for (int i = 0; i < checker->options.directions && !clp_has_failed(checker, state->check);
         i++) {
        double resolution;
        CLP_TRY(examine(state, (clp_direction){i, 0, variable->count, step}, &resolution));
        best = fmin(best, resolution);
    }
    if (checker->options.exhaustive)
        CLP_TRY(examine_elements(state, step));
    if (state->prober.flat)
        return CLPOOL_OK;
    state->resolution = fmax(state->resolution, best);
    if (best > CLP_MOST_HIDDEN)
        clp_record(checker, state->check, CLPOOL_VERDICT_INCONCLUSIVE,
                   "kinks or rounding hide how %s depends on %s; give it values away from "
                   "ties, kinks and saturation, or use a wider type",
                   clp_pass_name(state->prober.function), clp_slot_phrase(variable).text);
    return CLPOOL_OK;
}

static bool results_are_finite(const search *state) {
    const clp_prober *prober = &state->prober;
    for (int k = 0; k < prober->response_count; k++) {
        const clp_response *response = &prober->responses[k];
        for (int64_t i = 0; i < response->result->count; i++)
            if (!isfinite(response->centre[i])) {
                clp_record(prober->rig->checker, state->check, CLPOOL_VERDICT_INCONCLUSIVE,
                           "%s: %s at %s is %g; give the inputs a range in which it is finite",
                           clp_pass_name(prober->function), clp_slot_phrase(response->result).text,
                           clp_element_phrase(response->result, i).text, response->centre[i]);
                return false;
            }
    }
    return true;
}

static bool is_variable(const search *state, const clp_slot *slot) {
    const clp_rig *rig = state->prober.rig;
    if (slot->role == CLPOOL_ROLE_X)
        return rig->slots[rig->first[CLPOOL_ROLE_GX] + slot->index].count > 0;
    return slot->role == CLPOOL_ROLE_GY && slot->count > 0 &&
           state->check == CLPOOL_CHECK_SECOND_ORDER;
}

static clpool_status check_variables(search *state) {
    const clp_rig *rig = state->prober.rig;
    const clp_checker *checker = rig->checker;
    int variables = 0;
    if (!results_are_finite(state))
        return CLPOOL_OK;
    CLP_EACH_SLOT(slot, rig) {
        if (!is_variable(state, slot) || clp_has_failed(checker, state->check))
            continue;
        variables++;
        CLP_TRY(check_variable(state, slot));
    }
    if (variables == 0 || state->prober.response_count == 0)
        clp_record(checker, state->check, CLPOOL_VERDICT_SKIPPED, "there is none to check");
    else if (state->resolution == 0)
        clp_record(checker, state->check, CLPOOL_VERDICT_PASSED, "it is zero to within rounding");
    else
        clp_record(checker, state->check, CLPOOL_VERDICT_PASSED, "to a relative error of %.1e",
                   state->resolution);
    clpool_check_result *result = &checker->report->results[state->check];
    if (result->verdict == CLPOOL_VERDICT_PASSED)
        result->resolution = state->resolution;
    return CLPOOL_OK;
}

clpool_status clp_check_derivative(const clp_rig *rig, clpool_check check) {
    const clp_checker *checker = rig->checker;
    clpool_layer_pass function =
        check == CLPOOL_CHECK_GRADIENT ? CLPOOL_PASS_FORWARD : CLPOOL_PASS_BACKWARD;
    if (!clp_callback(checker->layer, function + 1)) {
        clp_record(checker, check, CLPOOL_VERDICT_SKIPPED, "no %s was given",
                   clp_pass_name(function + 1));
        return CLPOOL_OK;
    }
    if (clp_has_failed(checker, CLPOOL_CHECK_GRADIENT))
        return CLPOOL_OK;
    search state = {.check = check};
    clpool_status status = clp_open_prober(rig, function, &state.prober);
    if (status == CLPOOL_OK)
        status = check_variables(&state);
    clp_close_prober(&state.prober);
    return status;
}
