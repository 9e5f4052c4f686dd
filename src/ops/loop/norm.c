/* Batch and group normalisation. Both loop over x's axes with the channels split in two: batch,
 * group, channel in the group, and the rest. Batch normalisation has one group. */
#include <clpool/norm.h>

#include "ops/loop/loop.h"

#include <inttypes.h>
#include <math.h>

/* The backward calls have their gradients in the places of Y, MEAN and RSTD's new values. */
enum {
    X,
    WEIGHT,
    MEAN,
    RSTD,
    Y,
    BIAS,
    RESIDUAL,
    RUNNING_MEAN,
    RUNNING_VARIANCE,
    NEW_MEAN,
    NEW_VARIANCE,
    GY = Y,
    GBIAS = BIAS,
    GX = RESIDUAL,
    GWEIGHT = RUNNING_MEAN
};

enum {
    BATCH = CLP_AXIS(0),
    GROUP = CLP_AXIS(1),
    MEMBER = CLP_AXIS(2),
    FULL_VECTOR = 16
};

typedef struct layer {
    const clp_call *call;
    clp_loops *loops;
    clp_shape shape;
    unsigned all, plane, of_statistics;
    clp_slot x, weight;
} layer;

static clp_slot slot_over(const layer *l, size_t number, unsigned axes, int absent) {
    clp_slot slot = clp_tensor_slot(l->call, number, axes & ~(unsigned)GROUP, absent);
    slot.strides[1] = l->shape.lengths[1] > 1 ? slot.strides[2] * l->shape.lengths[2] : 0;
    return slot;
}

static clp_slot like_x(const layer *l, size_t number) {
    return slot_over(l, number, l->all, A_ZERO);
}

static clp_slot by_channel(const layer *l, size_t number) {
    return slot_over(l, number, MEMBER, A_ZERO);
}

static clp_slot statistic(const layer *l, size_t number) {
    return clp_tensor_or_scratch(l->call, number, l->loops, &l->shape, l->of_statistics, &l->x);
}

static clp_slot scratch_over(const layer *l, unsigned axes) {
    return clp_scratch_slot(l->loops, &l->shape, axes, &l->x);
}

static clpool_status check_pair(const clp_call *call, size_t first) {
    if (!call->tensors[first] == !call->tensors[first + 1])
        return CLPOOL_OK;
    return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "only one of %s and %s is NULL",
                    clp_arg_name(call->op, first), clp_arg_name(call->op, first + 1));
}

/* Batch normalisation's groups are 0. */
static clpool_status open_layer(const clp_call *call, clp_loops *loops, layer *l) {
    const clpool_tensor *x = call->tensors[X];
    int64_t groups = call->attrs->groups ? call->attrs->groups : 1;
    if (x->rank < 2 || x->rank >= AXES)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "x has %d axes, but must have 2 to %d", x->rank,
                        AXES - 1);
    if (x->shape[1] % groups != 0)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                        "x has %" PRId64 " channels, which %" PRId64 " groups do not divide",
                        x->shape[1], groups);
    *l = (layer){call, loops, .shape = {x->rank + 1, {x->shape[0], groups, x->shape[1] / groups}}};
    memcpy(l->shape.lengths + 3, x->shape + 2, (size_t)(x->rank - 2) * sizeof *x->shape);
    l->all = clp_all_axes(&l->shape);
    l->plane = l->all & ~(unsigned)(BATCH | GROUP | MEMBER);
    l->of_statistics = call->attrs->groups ? BATCH | GROUP : MEMBER;
    for (size_t i = WEIGHT; i <= NEW_VARIANCE; i++)
        CLP_TRY(clp_check_has_shape(call, i,
                                    i == Y || i == RESIDUAL  ? clp_shape_of(x)
                                    : i == MEAN || i == RSTD ? clp_only(&l->shape, l->of_statistics)
                                                             : (clp_shape){1, {x->shape[1]}}));
    for (size_t i = MEAN; i <= RSTD; i++) /* y is made from them */
        if (clp_is_among(call, i, call->op->outputs) && call->tensors[i]->dtype != loops->dtype)
            return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but must be %s, as the sums are",
                            clp_arg_name(call->op, i), clpool_dtype_name(call->tensors[i]->dtype),
                            clpool_dtype_name(loops->dtype));
    l->x = like_x(l, X);
    l->weight = slot_over(l, WEIGHT, MEMBER, A_ONE);
    return check_pair(call, MEAN);
}

static void normalize(const layer *l, clp_slot mean, clp_slot rstd) {
    clp_add_loop(l->loops, MAP_NORMALIZE, l->shape, 0,
                 CLP_SLOTS(l->x, mean, rstd, l->weight, by_channel(l, BIAS), like_x(l, RESIDUAL)),
                 CLP_SLOTS(like_x(l, Y)))
        ->activated = true;
}

static clpool_status describe_batch(const clp_call *call, clp_loops *loops) {
    layer l;
    CLP_TRY(open_layer(call, loops, &l));
    CLP_TRY(check_pair(call, RUNNING_MEAN));
    bool training = call->attrs->function, runs = call->tensors[RUNNING_MEAN];
    if (!training && !runs)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "the running statistics are NULL, and it is not training");
    if (training && runs && clp_count_indices(&l.shape, ~(unsigned)MEMBER) == 1)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                        "a channel has one value, which has no unbiased variance");
    clp_slot mean = statistic(&l, MEAN), rstd = statistic(&l, RSTD);
    clp_slot old_mean = by_channel(&l, RUNNING_MEAN),
             old_variance = by_channel(&l, RUNNING_VARIANCE);
    if (training)
        clp_add_loop(loops, OF_MOMENTS, l.shape, ~(unsigned)MEMBER,
                     CLP_SLOTS(l.x, clp_constant_slot(A_ZERO), old_mean, old_variance),
                     CLP_SLOTS(rstd, mean, by_channel(&l, NEW_MEAN), by_channel(&l, NEW_VARIANCE)))
            ->parameter = SPREAD_INVERSE;
    else
        clp_add_loop(loops, MAP_STATISTICS, clp_with_ones(l.shape, ~(unsigned)MEMBER), 0,
                     CLP_SLOTS(old_mean, old_variance), CLP_SLOTS(mean, rstd));
    normalize(&l, mean, rstd);
    return CLPOOL_OK;
}

static clpool_status describe_batch_backward(const clp_call *call, clp_loops *loops) {
    layer l;
    CLP_TRY(open_layer(call, loops, &l));
    bool training = call->attrs->function;
    clp_slot none = clp_constant_slot(A_ZERO), mean = statistic(&l, MEAN),
             rstd = statistic(&l, RSTD), gy = like_x(&l, GY);
    bool needs_means = training && call->tensors[GX];
    clp_slot first = needs_means ? scratch_over(&l, MEMBER) : none,
             second = needs_means ? scratch_over(&l, MEMBER) : none;
    clp_add_loop(loops, OF_CHANNEL_SUMS, l.shape, ~(unsigned)MEMBER,
                 CLP_SLOTS(l.x, mean, rstd, l.weight, gy),
                 CLP_SLOTS(by_channel(&l, GBIAS), by_channel(&l, GWEIGHT), first, second));
    clp_add_loop(loops, MAP_NORMALIZE_BACKWARD, l.shape, 0,
                 CLP_SLOTS(training ? l.x : none, mean, rstd, l.weight, gy, first, second),
                 CLP_SLOTS(like_x(&l, GX)))
        ->parameter = training;
    return CLPOOL_OK;
}

/* Where channels are adjacent, a small group would leave most of a vector idle. The work on x is
 * then done for each channel, and the groups are formed among those few results. */
static bool has_narrow_groups(const layer *l) {
    return l->x.strides[2] == 1 && l->shape.lengths[1] > 1 && l->shape.lengths[2] > 1 &&
           l->shape.lengths[2] % FULL_VECTOR && clp_count_indices(&l->shape, l->plane) > 1;
}

/* Replaces two values for each group by copies for each of its channels. */
static void spread_if(bool wanted, const layer *l, clp_slot *first, clp_slot *second) {
    clp_slot copies[] = {clp_constant_slot(A_ZERO), clp_constant_slot(A_ZERO)};
    for (int i = 0; wanted && i < 2; i++)
        copies[i] = scratch_over(l, ~l->plane);
    clp_add_loop(l->loops, MAP_COPY_PAIR, clp_with_ones(l->shape, l->plane), 0,
                 CLP_SLOTS(*first, *second), copies, 2);
    if (wanted)
        *first = copies[0], *second = copies[1];
}

static clpool_status describe_group(const clp_call *call, clp_loops *loops) {
    layer l;
    CLP_TRY(open_layer(call, loops, &l));
    bool narrow = has_narrow_groups(&l);
    clp_slot none = clp_constant_slot(A_ZERO), mean = statistic(&l, MEAN),
             rstd = statistic(&l, RSTD);
    clp_slot means = narrow ? scratch_over(&l, ~l.plane) : none,
             variances = narrow ? scratch_over(&l, ~l.plane) : none;
    clp_add_loop(loops, OF_MOMENTS, l.shape, narrow ? l.plane : MEMBER | l.plane, CLP_SLOTS(l.x),
                 CLP_SLOTS(narrow ? variances : rstd, narrow ? means : mean))
        ->parameter = narrow ? SPREAD_VARIANCE : SPREAD_INVERSE;
    clp_add_loop(loops, OF_MOMENTS, clp_with_ones(l.shape, l.plane), MEMBER,
                 CLP_SLOTS(means, variances), CLP_SLOTS(narrow ? rstd : none, narrow ? mean : none))
        ->parameter = SPREAD_INVERSE;
    spread_if(narrow, &l, &mean, &rstd);
    normalize(&l, mean, rstd);
    return CLPOOL_OK;
}

/* Sums for each sample and channel give both the parameters' gradients and the groups' means. With
 * planes of one cell those would be as large as x, which is read twice instead. */
static clpool_status describe_group_backward(const clp_call *call, clp_loops *loops) {
    layer l;
    CLP_TRY(open_layer(call, loops, &l));
    bool narrow = has_narrow_groups(&l), by_planes = clp_count_indices(&l.shape, l.plane) != 1,
         has_gx = call->tensors[GX];
    clp_shape planes = clp_with_ones(l.shape, l.plane);
    clp_slot none = clp_constant_slot(A_ZERO), mean = statistic(&l, MEAN),
             rstd = statistic(&l, RSTD), gy = like_x(&l, GY);
    clp_slot first = has_gx ? scratch_over(&l, BATCH | GROUP) : none,
             second = has_gx ? scratch_over(&l, BATCH | GROUP) : none;
    clp_slot gbias = by_channel(&l, GBIAS), gweight = by_channel(&l, GWEIGHT);
    clp_slot sums = by_planes ? scratch_over(&l, ~l.plane) : gbias,
             products = by_planes ? scratch_over(&l, ~l.plane) : gweight;
    spread_if(narrow, &l, &mean, &rstd);
    clp_add_loop(loops, OF_CHANNEL_SUMS, l.shape, by_planes ? l.plane : BATCH,
                 CLP_SLOTS(l.x, mean, rstd, none, gy), CLP_SLOTS(sums, products));
    clp_add_loop(loops, OF_PAIRS, planes, BATCH,
                 CLP_SLOTS(sums, products, clp_constant_slot(A_ONE)),
                 CLP_SLOTS(by_planes ? gbias : none, by_planes ? gweight : none))
        ->parameter = 1;
    clp_loop *means =
        by_planes
            ? clp_add_loop(loops, OF_PAIRS, planes, MEMBER, CLP_SLOTS(sums, products, l.weight),
                           CLP_SLOTS(first, second))
            : clp_add_loop(loops, OF_GROUP_SUMS, planes, MEMBER,
                           CLP_SLOTS(l.x, mean, rstd, l.weight, gy), CLP_SLOTS(first, second));
    means->parameter = clp_count_indices(&l.shape, MEMBER | l.plane);
    spread_if(narrow && has_gx, &l, &first, &second);
    clp_add_loop(loops, MAP_NORMALIZE_BACKWARD, l.shape, 0,
                 CLP_SLOTS(l.x, mean, rstd, l.weight, gy, first, second), CLP_SLOTS(like_x(&l, GX)))
        ->parameter = true;
    return CLPOOL_OK;
}

#define A(name) CLP_ARG(name)
#define FORWARD(name, from, to)                                                                    \
    CLP_LOOP_OP(name, A(X) | A(WEIGHT) | A(BIAS) | A(RESIDUAL) | (from),                           \
                A(Y) | A(MEAN) | A(RSTD) | (to), "x", "weight", "mean", "rstd", "y", "bias",       \
                "residual", "running_mean", "running_variance", "running_mean",                    \
                "running_variance"),                                                               \
        .op.activated = A(Y), .op.residual = RESIDUAL, .op.in_place[Y] = A(X) | A(RESIDUAL),       \
        .op.read_back = A(MEAN) | A(RSTD), .optional = ~(A(X) | A(Y)), .floats = ~0u
#define BACKWARD(name)                                                                             \
    CLP_LOOP_OP(name, A(X) | A(WEIGHT) | A(MEAN) | A(RSTD) | A(GY), A(GX) | A(GWEIGHT) | A(GBIAS), \
                "x", "weight", "mean", "rstd", "gy", "gbias", "gx", "gweight"),                    \
        .op.in_place[GX] = A(GY), .optional = A(WEIGHT) | A(GX) | A(GWEIGHT) | A(GBIAS),           \
        .floats = ~0u

const clp_loop_op clp_batch_norm = {
    FORWARD("batch_norm", A(RUNNING_MEAN) | A(RUNNING_VARIANCE), A(NEW_MEAN) | A(NEW_VARIANCE)),
    .op.in_place[NEW_MEAN] = A(RUNNING_MEAN), .op.in_place[NEW_VARIANCE] = A(RUNNING_VARIANCE),
    .positive = A(RUNNING_VARIANCE), .describe = describe_batch};
const clp_loop_op clp_group_norm = {FORWARD("group_norm", 0, 0), .describe = describe_group};
const clp_loop_op clp_batch_norm_backward = {BACKWARD("batch_norm_backward"),
                                             .describe = describe_batch_backward};
const clp_loop_op clp_group_norm_backward = {BACKWARD("group_norm_backward"),
                                             .describe = describe_group_backward};

static clpool_status check_settings(const clpool_norm *norm) {
    CLP_TRY(CLP_CHECK_SETTINGS("the norm", norm));
    CLP_TRY(clp_check_reserved("the norm", norm->reserved_flags, sizeof norm->reserved_flags));
    if (!(norm->eps >= 0) || !isfinite(norm->eps) || !isfinite(norm->momentum))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "eps is %g and the momentum %g; they must be finite, and eps not negative",
                        norm->eps, norm->momentum);
    if (norm->groups < 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "groups is negative: %" PRId64, norm->groups);
    return CLPOOL_OK;
}

static clpool_status run(clpool_runtime *runtime, const clp_loop_op *op, const clpool_norm *norm,
                         const clpool_tensor *const *tensors, const clpool_launch *launch) {
    CLP_TRY(clp_blame(op->op.name, check_settings(norm)));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): NULL has just been refused
    clp_attrs attrs = {.function = norm->training};
    if (op == &clp_group_norm || op == &clp_group_norm_backward)
        attrs = (clp_attrs){.groups = norm->groups ? norm->groups : 1};
    clp_scalars scalars = {.reals = {clp_real_of(norm->eps), clp_real_of(norm->momentum)}};
    return clp_run_loops(runtime, op, attrs, scalars, tensors, NEW_VARIANCE + 1, launch);
}

#define RUN(op, ...)                                                                               \
    run(runtime, op, norm,                                                                         \
        (const clpool_tensor * [NEW_VARIANCE + 1]){x, weight, mean, rstd, __VA_ARGS__}, launch)

clpool_status clpool_batch_norm(clpool_runtime *runtime, const clpool_norm *norm,
                                const clpool_tensor *x, const clpool_tensor *weight,
                                const clpool_tensor *bias, const clpool_tensor *running_mean,
                                const clpool_tensor *running_variance, const clpool_tensor *y,
                                const clpool_tensor *mean, const clpool_tensor *rstd,
                                const clpool_launch *launch) {
    bool updates = norm && norm->training;
    return RUN(&clp_batch_norm, y, bias, NULL, running_mean, running_variance,
               updates ? running_mean : NULL, updates ? running_variance : NULL);
}

clpool_status clpool_group_norm(clpool_runtime *runtime, const clpool_norm *norm,
                                const clpool_tensor *x, const clpool_tensor *weight,
                                const clpool_tensor *bias, const clpool_tensor *y,
                                const clpool_tensor *mean, const clpool_tensor *rstd,
                                const clpool_launch *launch) {
    return RUN(&clp_group_norm, y, bias);
}

clpool_status clpool_batch_norm_backward(clpool_runtime *runtime, const clpool_norm *norm,
                                         const clpool_tensor *x, const clpool_tensor *weight,
                                         const clpool_tensor *mean, const clpool_tensor *rstd,
                                         const clpool_tensor *gy, const clpool_tensor *gx,
                                         const clpool_tensor *gweight, const clpool_tensor *gbias,
                                         const clpool_launch *launch) {
    return RUN(&clp_batch_norm_backward, gy, gbias, gx, gweight);
}

clpool_status clpool_group_norm_backward(clpool_runtime *runtime, const clpool_norm *norm,
                                         const clpool_tensor *x, const clpool_tensor *weight,
                                         const clpool_tensor *mean, const clpool_tensor *rstd,
                                         const clpool_tensor *gy, const clpool_tensor *gx,
                                         const clpool_tensor *gweight, const clpool_tensor *gbias,
                                         const clpool_launch *launch) {
    return RUN(&clp_group_norm_backward, gy, gbias, gx, gweight);
}
