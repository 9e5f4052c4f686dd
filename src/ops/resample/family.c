/* What the engine asks of resampling: a call's one step, its key, and what it is proved on. */
#include "ops/resample/family.h"

#include "core/arithmetic.h"
#include "core/elements.h"
#include "core/tensor.h"
#include "engine/tuning_key.h"

#include <inttypes.h>

#define INLINE static inline
#define COORDINATE float
#define SCALE_OF(axis) (axis)->scale.single
#include "resample/taps.h"

CLP_ASSERT_FAMILY_FITS(CLP_RESAMPLE_BUFFERS);

#define SMALL ((int64_t)1 << 30)

/* Under this many elements a launch costs more than the work, so no new program is worth it. */
enum {
    FEW_ELEMENTS = 1 << 11
};

static clp_resample_view view_of(const clpool_tensor *t) {
    if (clpool_tensor_elements(t) == 0)
        return (clp_resample_view){0};
    int64_t steps[5] = {0};
    for (int axis = 0; axis < t->rank; axis++)
        steps[axis < 2 ? axis : axis + 5 - t->rank] = t->shape[axis] > 1 ? t->strides[axis] : 0;
    return (clp_resample_view){
        t->offset, steps[0], steps[1], steps[2], steps[3], steps[4], clp_tensor_span(t).end};
}

/* The axis that is `back` from the end. One that the tensors lack has one cell. */
static clp_resample_axis axis_of(const clp_call *call, int back) {
    const clpool_tensor *x = call->tensors[CLP_RESAMPLE_X], *y = call->tensors[CLP_RESAMPLE_Y];
    int axis = x->rank - back, rule = (int)call->attrs->rule;
    if (axis < 2)
        return (clp_resample_axis){.x = 1, .y = 1, .rule = BY_COPYING, .most_taps = 1};
    clp_resample_axis a = {.x = (int)x->shape[axis], .y = (int)y->shape[axis], .most_taps = 1};
    a.low = rule >= BY_CONSTANT ? (int)call->attrs->low[axis - 2] : 0;
    a.rule = a.x == a.y && a.low == 0 ? BY_COPYING : rule;
    double factor = call->attrs->factors[axis - 2];
    a.scale = clp_real_of(rule == BY_LINEAR_ALIGNED ? (a.y > 1 ? (a.x - 1.0) / (a.y - 1) : 0)
                          : factor                  ? 1 / factor
                                                    : a.x / fmax(a.y, 1));
    bool backward = clp_resamples_backward(call);
    for (int at = 0; at < (backward && a.rule != BY_COPYING ? a.x : 1); at++) {
        taps found;
        find_taps(&found, &a, a.rule, backward, at);
        a.most_taps = (int)clp_max(a.most_taps, found.count);
    }
    /* Coordinates in float64 may fall on the other side of a cell's edge, at each end. */
    a.most_taps += 2 * (backward && is_linear(a.rule) && x->dtype == CLPOOL_FLOAT64);
    return a;
}

static clp_problem problem_of(const clp_call *call, clp_setup setup) {
    static const clpool_dtype by_size[] = {
        [1] = CLPOOL_UINT8, [2] = CLPOOL_UINT16, [4] = CLPOOL_INT32, [8] = CLPOOL_INT64};
    bool backward = clp_resamples_backward(call);
    const clpool_tensor *in = call->tensors[backward], *out = call->tensors[!backward];
    clp_problem problem = {backward || is_linear((int)call->attrs->rule)
                               ? in->dtype
                               : by_size[clpool_dtype_size(in->dtype)],
                           .arguments = {view_of(in), view_of(out), axis_of(call, 3),
                                         axis_of(call, 2), axis_of(call, 1), .batch = in->shape[0],
                                         .channels = in->shape[1], .backward = backward}};
    clp_resample_arguments *a = &problem.arguments;
    a->channels_inner = a->out.c != 0 && (a->out.w == 0 || clp_abs(a->out.c) < clp_abs(a->out.w));
    problem.small_offsets = !setup.wide && a->in.end < SMALL && a->out.end < SMALL;
    return problem;
}

static clpool_status pose(const clp_call *call, const clp_geometry *geometry, clp_setup setup,
                          clp_planner *planner) {
    (void)geometry;
    bool backward = clp_resamples_backward(call);
    const clpool_tensor *in = call->tensors[backward], *out = call->tensors[!backward];
    int64_t read = clpool_tensor_elements(in), written = clpool_tensor_elements(out);
    if (written == 0)
        return clp_plan_step(planner, NULL);
    clp_problem problem = problem_of(call, setup);
    char description[512];
    snprintf(description, sizeof description, "%s %s to %s", clpool_dtype_name(in->dtype),
             clp_shape_text(in->rank, in->shape).text, clp_shape_text(out->rank, out->shape).text);
    clp_step step = {.variants = clp_resample_variants,
                     .plan = {.problem = &problem,
                              .buffers = {read ? backward : CLP_NO_BUFFER, !backward},
                              .bytes = (read + written) * (int64_t)clpool_dtype_size(in->dtype),
                              .path = call->attrs->rule},
                     .description = description,
                     .not_preferred =
                         read + written < FEW_ELEMENTS ? "there are few elements" : NULL,
                     .trivial = read == 0};
    return clp_plan_step(planner, &step);
}

static const clp_variant *const *variants_of(const clp_op *op) {
    (void)op;
    return clp_resample_variants;
}

static int64_t write_key(clp_string_builder *key, const clp_call *call,
                         const clp_geometry *geometry) {
    (void)geometry;
    clp_append(key, "%s", call->op->name);
    for (size_t i = 0; i < CLP_RESAMPLE_BUFFERS; i++)
        clp_write_tensor_key(key, clp_resample_family.args[i], call->tensors[i], true);
    clp_append(key, " rule=%" PRId64, call->attrs->rule);
    return call->tensors[CLP_RESAMPLE_X]->shape[0];
}

/* Borders stay as they are, and a resize keeps its ratio. */
static void shrink(clp_sample *sample, const clp_geometry *geometry, clp_scale scale) {
    (void)geometry;
    int64_t *x = sample->tensors[CLP_RESAMPLE_X].shape, *y = sample->tensors[CLP_RESAMPLE_Y].shape;
    x[0] = y[0] = clp_min(x[0], 2 * scale.outer);
    x[1] = y[1] = clp_shorten(x[1], 17 * scale.outer, 16);
    for (int axis = 2, last = sample->tensors->rank - 1; axis <= last; axis++) {
        bool pads = sample->attrs->rule >= BY_CONSTANT;
        int64_t least = (axis == last ? 33 : 5) * scale.inner, shorter = clp_min(x[axis], y[axis]);
        least += pads ? 2 * clp_abs(sample->attrs->low[axis - 2]) + clp_abs(y[axis] - x[axis]) : 0;
        if (shorter <= least)
            continue;
        x[axis] = pads ? x[axis] - shorter + least : clp_ceil_div(x[axis] * least, shorter);
        y[axis] = pads ? y[axis] - shorter + least : clp_ceil_div(y[axis] * least, shorter);
    }
}

/* Every coordinate is a multiple of 1/4, so float32 gives float64's weights too. */
static void pose_known(clp_sample *sample) {
    int64_t rule = sample->attrs->rule;
    *sample->attrs = (clp_attrs){rule, .low = {1, 2, 1}};
    const int64_t x[] = {2, 3, 2, 3, 5}, doubled[] = {2, 3, 4, 6, 10}, aligned[] = {2, 3, 3, 5, 9},
                  padded[] = {2, 3, 4, 6, 9};
    memcpy(sample->tensors[CLP_RESAMPLE_X].shape, x, sizeof x);
    memcpy(sample->tensors[CLP_RESAMPLE_Y].shape,
           rule >= BY_CONSTANT         ? padded
           : rule == BY_LINEAR_ALIGNED ? aligned
                                       : doubled,
           sizeof x);
    sample->tensors[CLP_RESAMPLE_X].rank = sample->tensors[CLP_RESAMPLE_Y].rank = 5;
}

/* Blends the axes from `back` on of the input's block number `block`. */
static double blend_known(const clp_call *call, const int64_t *at, int back, int64_t block) {
    if (back == 0)
        return (double)(clp_random_bits(0, block) %
                        (call->tensors[0]->dtype == CLPOOL_BOOL ? 2 : 100));
    clp_resample_axis a = axis_of(call, back);
    bool backward = clp_resamples_backward(call);
    taps found;
    find_taps(&found, &a, a.rule, backward, (int)at[5 - back]);
    double sum = 0;
    for (int j = 0; j < found.count; j++) {
        float weight;
        int cell = tap_at(&found, &a, a.rule, backward, j, &weight);
        if (cell != NO_CELL)
            sum += weight * blend_known(call, at, back - 1, block * (backward ? a.y : a.x) + cell);
        else if (!backward)
            return clp_element(call->tensors[0]->dtype, &call->scalars->border, 0);
    }
    return sum;
}

static double known(const clp_call *call, size_t number, int64_t element) {
    int64_t at[5];
    if (call->op->inputs == CLP_ARG(number))
        return blend_known(call, NULL, 0, element);
    for (int axis = 4; axis >= 2; element /= call->tensors[number]->shape[axis--])
        at[axis] = element % call->tensors[number]->shape[axis];
    return blend_known(call, at, 3, element);
}

const clp_family clp_resample_family = {
    .args = {"x", "y"},
    .attrs_size = sizeof(clp_attrs),
    .layout = CLP_LAYOUT(CLP_RESAMPLE_BUFFERS),
    .scalars = CLP_MEMBER(scalars),
    .sample_scalars = &(const clp_scalars){0x4001}, /* a number in every type, and 1 in bool */
    .op_at = clp_resample_op_at,
    .variants_of = variants_of,
    .check = clp_check_resampling,
    .pose = pose,
    .write_key = write_key,
    .shrink = shrink,
    .pose_known = pose_known,
    .known = known,
};
