/* What convolution's programs are proved on: smaller layers, and a known answer. */
#include "core/arithmetic.h"
#include "ops/conv/family.h"

#include <string.h>

/* Kernels take the channels of a result in larger blocks than those that they sum over. */
static int64_t shorten_channels(int64_t channels, bool of_result, clp_scale scale) {
    int64_t period = of_result ? 64 : 16;
    return clp_shorten(channels, (period + 1) * scale.outer, period);
}

static size_t result_of(const clp_call *call) {
    return clp_direction_of(call->op) == CLP_CONV_INPUT ? CLP_CONV_X : CLP_CONV_Y;
}

static void shape_residual(clp_sample *sample) {
    const clpool_tensor *result = &sample->tensors[result_of(&sample->call)];
    sample->tensors[CLP_CONV_RESIDUAL].rank = result->rank;
    memcpy(sample->tensors[CLP_CONV_RESIDUAL].shape, result->shape, sizeof result->shape);
}

/* Whole periods go, so that edges, tails and alignments stay. */
void clp_shrink_conv(clp_sample *sample, const clp_geometry *geometry, clp_scale scale) {
    clpool_tensor *t = sample->tensors, *w = &t[CLP_CONV_W];
    clp_conv_direction direction = clp_direction_of(sample->call.op);
    int rank = sample->attrs->window.rank;
    bool for_bias = direction == CLP_CONV_BIAS;
    int64_t groups = for_bias ? t[CLP_CONV_B].shape[0] : clp_max(sample->attrs->groups, 1);
    int64_t in = for_bias ? 1 : shorten_channels(w->shape[1], direction == CLP_CONV_INPUT, scale);
    int64_t out =
        for_bias ? 1 : shorten_channels(w->shape[0] / groups, direction != CLP_CONV_INPUT, scale);
    groups = in == 1 ? clp_shorten(groups, 33 * scale.outer, 16) : clp_min(groups, 2 * scale.outer);
    sample->attrs->groups = groups;
    w->shape[0] = groups * out;
    w->shape[1] = in;
    t[CLP_CONV_B].shape[0] = groups * (direction == CLP_CONV_INPUT ? in : out);
    for (size_t role = for_bias ? CLP_CONV_Y : CLP_CONV_X; role <= CLP_CONV_Y; role++) {
        int64_t *plane = t[role].shape + t[role].rank - rank;
        if (t[role].rank == rank + 2)
            plane[-2] = clp_min(plane[-2], 2 * scale.outer);
        plane[-1] = groups * (role == CLP_CONV_X ? in : out);
        for (int i = 0; i < rank; i++) {
            const clpool_axis *axis = &geometry->axes[i];
            int64_t period = i == rank - 1 ? 16 : i == rank - 2 ? 8 : 1;
            int64_t cut =
                axis->output - clp_shorten(axis->output, (period + 1) * scale.inner, period);
            plane[i] -= cut * (role == CLP_CONV_X ? axis->stride : 1);
        }
    }
    shape_residual(sample);
}

/* The known answer: one row of three taps with the stride 2, repeated over two images, layers and
 * rows, and a group's two channels. Every other group's activations and bias are doubled. */
enum {
    KNOWN_GROUPS = 83,
    CHANNELS = 2 * KNOWN_GROUPS
};

static const int64_t shapes[CLP_CONV_RESIDUAL][5] = {
    {2, CHANNELS, 2, 2, 5}, {2, CHANNELS, 1, 1, 2}, {CHANNELS, 2, 2, 2, 3}, {CHANNELS, 1, 1, 1, 1}};
static const double inputs[CLP_CONV_RESIDUAL][5] = {{1, 2, 3, 4, 5}, {1, 2}, {1, 2, 3}, {5}};
static const double results[CLP_CONV_RESIDUAL][5] = {
    {2, 4, 10, 8, 12}, {112, 208}, {14, 20, 26}, {6}};

void clp_pose_known_conv(clp_sample *sample) {
    *sample->attrs = (clp_attrs){{.rank = 3, .stride = {1, 1, 2}}, KNOWN_GROUPS, true};
    for (size_t role = 0; role < CLP_CONV_RESIDUAL; role++) {
        sample->tensors[role].rank = role == CLP_CONV_B ? 1 : 5;
        memcpy(sample->tensors[role].shape, shapes[role], sizeof *shapes);
    }
    shape_residual(sample);
}

static double known_residual(int64_t element) {
    return element % 3 ? 1 : -128;
}

double clp_known_conv(const clp_call *call, size_t role, int64_t element) {
    if (role == CLP_CONV_RESIDUAL)
        return known_residual(element);
    const int64_t *shape = shapes[role];
    int64_t column = element % shape[4], plane = element / (shape[2] * shape[3] * shape[4]);
    int64_t channel = role < CLP_CONV_W ? plane % CHANNELS : plane / shape[1];
    double scale = (double)(1 + channel / 2 % 2);
    if (call->op->outputs != CLP_ARG(role))
        return inputs[role][column] * (role == CLP_CONV_W ? 1 : scale);
    bool biased = clp_is_among(call, CLP_CONV_B, call->op->inputs);
    return (results[role][column] + biased * *inputs[CLP_CONV_B]) *
               (role == CLP_CONV_W ? scale * scale : scale) +
           (call->tensors[CLP_CONV_RESIDUAL] ? known_residual(element) : 0);
}
