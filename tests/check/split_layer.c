/* The split of three channels, and the ways in which it goes wrong. */
#include "check/layers.h"

#include <math.h>

static int64_t samples_done(const host_call *call) {
    fault how = call->layer->fault;
    return how == FIRST_SAMPLE_ONLY || how == FIRST_SAMPLE_THEN_ZEROS ? 1 : call->shape[0];
}

static bool skips(const host_call *call, int64_t sample) {
    return sample >= samples_done(call) ||
           (call->layer->fault == SKIPS_A_LATE_SAMPLE && sample == call->layer->wrong_position);
}

static void forward(const host_call *call) {
    const host_layer *layer = call->layer;
    int64_t plane = call->shape[2] * call->shape[3], last = call->shape[0] * plane - 1;
    double old = call->y[1][last];
    for (int64_t n = 0; n < call->shape[0]; n++) {
        if (skips(call, n) && layer->fault == FIRST_SAMPLE_ONLY)
            continue;
        for (int part = 0; part < 2; part++)
            for (int64_t i = 0; i < plane; i++)
                call->y[part][n * plane + i] =
                    skips(call, n) ? 0 : call->x[0][(n * 3 + 2 * part) * plane + i];
    }
    if (layer->fault == LAST_ELEMENT_UNWRITTEN)
        call->y[1][last] = old;
    if (layer->fault == MULTIPLIES_OLD_BY_ZERO)
        call->y[1][last] += isnan(old) ? NAN : 0;
    if (layer->fault == CHANGES_INPUT)
        call->x[0][plane + 1] = 0;
    if (layer->fault == RANDOM_OUTPUT)
        call->y[0][layer->runs % plane] = 0;
}

static void inference(const host_call *call) {
    forward(call);
    if (call->layer->fault == INFERENCE_DIFFERS)
        call->y[1][call->layer->wrong_position] *= 1 + call->layer->wrong_by;
}

static void backward_sample(const host_call *call, int64_t n) {
    fault how = call->layer->fault;
    int64_t plane = call->shape[2] * call->shape[3];
    const double *first = call->gy[how == SWAPPED_PARTS] + n * plane;
    const double *last = call->gy[how != SWAPPED_PARTS] + n * plane;
    double *gx = call->gx[0] + n * 3 * plane;
    double factor = how == SCALED_GRADIENT ? 1 + call->layer->wrong_by : !skips(call, n);
    for (int64_t i = 0; i < plane; i++) {
        gx[i] = factor * first[i];
        if (how != NO_ZERO_FILL)
            gx[plane + i] = how == GRADIENT_IN_DROPPED_PART ? first[i] : 0;
        gx[2 * plane + i] = factor * last[i];
    }
}

static void backward(const host_call *call) {
    const host_layer *layer = call->layer;
    for (int64_t n = 0; n < (layer->fault == FIRST_SAMPLE_ONLY ? 1 : call->shape[0]); n++)
        backward_sample(call, n);
    if (layer->fault == ONE_WRONG_ELEMENT)
        call->gx[0][layer->wrong_position] *= 1 + layer->wrong_by;
    if (layer->fault == ONE_NAN)
        call->gx[0][layer->wrong_position] = NAN;
    if (layer->fault == LAST_BIT_VARIES && layer->runs / 2 % 2)
        call->gx[0][0] = nextafterf((float)call->gx[0][0], 2);
    if (layer->fault == CHANGES_GIVEN_GRADIENT)
        call->gy[1][2] = 0;
}

void make_split(host_layer *made, clpool_dtype dtype, int64_t batch, int64_t side) {
    host_start(made, dtype, (host_pass *[]){forward, backward, NULL, inference});
    host_input(made, "x", (int64_t[]){batch, 3, side, side, 0});
    host_output(made, "red", (int64_t[]){batch, 1, side, side, 0});
    host_output(made, "blue", (int64_t[]){batch, 1, side, side, 0});
}
