#include "check/probe.h"

#include <clpool/memory.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What f at each multiple of the move adds to the slope, and to the higher differences. */
static const struct {
    double steps, slope, third, fourth;
} stencil[] = {{-2, 0, -1, 1}, {-1, -0.5, 2, -4}, {1, 0.5, -2, -4}, {2, 0, 1, 1}};

static const clp_slot *same_tensor_as(const clp_rig *rig, const clp_slot *slot,
                                      clpool_layer_role role) {
    return &rig->slots[rig->first[role] + slot->index];
}

static clpool_status open_response(const clp_rig *rig, clp_response *response) {
    int64_t count = response->result->count;
    CLP_TRY(clp_host_array(count, 4 * sizeof(double), &response->centre));
    response->slope = response->centre + count;
    response->error = response->slope + count;
    response->fourth_difference = response->error + count;
    CLP_TRY(clp_fetch_values(rig, response->result, response->centre));
    response->typical = clp_typical_size(response->centre, count);
    return CLPOOL_OK;
}

clpool_status clp_open_prober(const clp_rig *rig, clpool_layer_pass function, clp_prober *prober) {
    *prober = (clp_prober){.rig = rig, .function = function, .gradient_pass = function + 1};
    CLP_TRY(clp_host_array(rig->slot_count, sizeof *prober->responses, &prober->responses));
    CLP_TRY(clp_restore_inputs(rig));
    CLP_TRY(clp_run_pass(rig, function));
    clpool_layer_role role = function == CLPOOL_PASS_FORWARD ? CLPOOL_ROLE_GY : CLPOOL_ROLE_GGX;
    CLP_EACH_SLOT(slot, rig) {
        if (!clp_is_result(rig, slot, function) || same_tensor_as(rig, slot, role)->count == 0)
            continue;
        clp_response *response = &prober->responses[prober->response_count++];
        *response = (clp_response){.result = slot, .weights = same_tensor_as(rig, slot, role)};
        CLP_TRY(open_response(rig, response));
    }
    return CLPOOL_OK;
}

void clp_close_prober(clp_prober *prober) {
    for (int i = 0; i < prober->response_count; i++)
        free(prober->responses[i].centre);
    free(prober->responses);
    free(prober->point);
}

clpool_status clp_choose_variable(clp_prober *prober, const clp_slot *variable) {
    clpool_layer_role role = variable->role == CLPOOL_ROLE_GY          ? CLPOOL_ROLE_GGY
                             : prober->function == CLPOOL_PASS_FORWARD ? CLPOOL_ROLE_GX
                                                                       : CLPOOL_ROLE_HX;
    prober->variable = variable;
    prober->gradient = same_tensor_as(prober->rig, variable, role);
    free(prober->point);
    CLP_TRY(clp_host_array(variable->count, 2 * sizeof(double), &prober->point));
    prober->move = prober->point + variable->count;
    clp_decode(variable->tensor.dtype, variable->kept, variable->count, prober->point);

    /* A few random values may all lie near 0, so their range says more than they do. */
    const clpool_layer_tensor *declared = variable->declared;
    double size = declared->values ? clp_typical_size(prober->point, variable->count)
                                   : fmax(fabs(declared->low), fabs(declared->high)) / 2;
    prober->scale = size > 0 && variable->role == CLPOOL_ROLE_X ? size : 0.5;
    prober->unseen_error = prober->rig->checker->options.roundoff * fmin(prober->scale, 1);
    return CLPOOL_OK;
}

/* Negative positions keep these apart from the numbers that the slot's own values came from. */
static uint64_t stream_for(const clp_prober *prober, const clp_slot *slot,
                           clp_direction direction) {
    uint64_t stream = clp_random_bits(clp_slot_stream(prober->rig, slot), -2 - direction.number);
    return clp_random_bits(stream, prober->function);
}

/* The move is taken from the rounded points, so rounding them is no error. */
static clpool_status move_variable(const clp_prober *prober, clp_direction direction, int stop) {
    double *moved = prober->rig->values;
    double reach = stencil[stop].steps * direction.step * prober->scale;
    uint64_t stream = stream_for(prober, prober->variable, direction);
    const clp_slot *gradient = prober->gradient;
    int64_t first = direction.first, end = direction.end;
    if (direction.number == 0)
        clp_decode(gradient->tensor.dtype, gradient->kept, end, moved);
    for (int64_t i = first; i < end; i++) {
        double share = clp_random_weight(stream, i);
        if (direction.number == 0 && moved[i] != 0)
            share = copysign(share, moved[i]);
        moved[i] = prober->point[i] + reach * share;
    }
    memcpy(moved, prober->point, (size_t)first * sizeof *moved);
    memcpy(moved + end, prober->point + end, (size_t)(gradient->count - end) * sizeof *moved);
    CLP_TRY(clp_send_values(prober->rig, prober->variable, moved));
    for (int64_t i = first; i < end; i++)
        prober->move[i] =
            (stop ? prober->move[i] : 0) + stencil[stop].slope * (moved[i] - prober->point[i]);
    return CLPOOL_OK;
}

static clpool_status add_differences(const clp_rig *rig, const clp_response *response, int stop) {
    int64_t count = response->result->count;
    CLP_TRY(clp_fetch_values(rig, response->result, rig->values));
    if (stop == 0)
        memset(response->slope, 0, 3 * (size_t)count * sizeof(double));
    for (int64_t i = 0; i < count; i++) {
        double change = rig->values[i] - response->centre[i];
        response->slope[i] += stencil[stop].slope * change;
        response->error[i] += stencil[stop].third * change;
        response->fourth_difference[i] += stencil[stop].fourth * change;
    }
    return CLPOOL_OK;
}

clpool_status clp_measure_slopes(const clp_prober *prober, clp_direction direction,
                                 clp_clarity *clarity) {
    const clp_rig *rig = prober->rig;
    const clp_slot *variable = prober->variable;
    for (int stop = 0; stop < (int)(sizeof stencil / sizeof *stencil); stop++) {
        CLP_TRY(move_variable(prober, direction, stop));
        CLP_TRY(clp_run_pass(rig, prober->function));
        for (int i = 0; i < prober->response_count; i++)
            CLP_TRY(add_differences(rig, &prober->responses[i], stop));
    }
    *clarity = (clp_clarity){0};
    int64_t active = 0;
    for (int i = 0; i < prober->response_count; i++)
        clp_estimate_errors(&prober->responses[i], rig->checker->options.roundoff,
                            direction.end - direction.first == variable->count, clarity, &active);
    clarity->kinked /= active ? (double)active : 1;
    return clpool_upload(rig->checker->runtime, &variable->tensor, variable->kept, NULL);
}

/* Terms of a sum, and the sizes of their errors. */
typedef struct tally {
    double sum, sizes, squares;
} tally;

static void add_term(tally *total, double term, double size) {
    total->sum += term;
    total->sizes += fabs(size);
    total->squares += size * size;
}

static clpool_status send_weights(const clp_prober *prober, const clp_response *response,
                                  clp_direction direction, clp_weighting weighting, tally *total) {
    double *weights = prober->rig->values;
    uint64_t stream = stream_for(prober, response->weights, direction);
    int64_t count = response->result->count;
    for (int64_t i = 0; i < count; i++) {
        double weight = clp_random_weight(stream, i), slope = response->slope[i];
        if (weighting == CLP_ALIGNED_WEIGHTS)
            weight = slope == 0 ? 0 : copysign(weight, slope);
        weights[i] = isfinite(response->error[i]) ? weight : 0;
    }
    CLP_TRY(clp_send_values(prober->rig, response->weights, weights));
    tally sums = *total;
    for (int64_t i = 0; i < count; i++)
        if (weights[i] != 0)
            add_term(&sums, weights[i] * response->slope[i], weights[i] * response->error[i]);
    *total = sums;
    return CLPOOL_OK;
}

clpool_status clp_compare_gradient(const clp_prober *prober, clp_direction direction,
                                   clp_weighting weighting, clp_comparison *comparison) {
    const clp_rig *rig = prober->rig;
    tally measured = {0}, predicted = {0};
    int64_t terms = 0;
    for (int i = 0; i < prober->response_count; i++) {
        CLP_TRY(send_weights(prober, &prober->responses[i], direction, weighting, &measured));
        terms += prober->responses[i].result->count;
    }
    CLP_TRY(clp_run_pass(rig, prober->gradient_pass));
    CLP_TRY(clp_fetch_values(rig, prober->gradient, rig->values));
    for (int64_t i = direction.first; i < direction.end; i++) {
        double term = rig->values[i] * prober->move[i];
        if (isfinite(prober->move[i]))
            add_term(&predicted, term, term);
    }

    /* An element of the gradient sums at most one term per result. Random signs make errors add as
     * squares; with aligned ones they may all point the same way. */
    double sum_error = clp_sum_error(rig->checker, terms);
    double tolerance = CLP_DEVIATIONS * (sqrt(measured.squares) + prober->unseen_error);
    if (weighting == CLP_RANDOM_WEIGHTS)
        tolerance += sum_error * (sqrt(predicted.squares) + fabs(predicted.sum));
    else
        tolerance += measured.sizes + sum_error * predicted.sizes;
    *comparison = (clp_comparison){measured.sum, predicted.sum, tolerance};
    return CLPOOL_OK;
}
