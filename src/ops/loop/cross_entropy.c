/* Cross-entropy. A label is only compared with each class's number, so it is never an address. */
#include <clpool/softmax.h>

#include "ops/loop/loop.h"

#include <inttypes.h>
#include <math.h>

enum {
    X,
    TARGET,
    WEIGHTS,
    LOSS, /* or its gradient */
    BAD_LABELS,
    GX
};

enum {
    CLASSES = CLP_AXIS(1),
    MAX_CLASSES = 1 << 24 /* float32 tells this many apart */
};

static clpool_status check_single(const clp_call *call, size_t number) {
    const clpool_tensor *given = call->tensors[number];
    return !given || clpool_tensor_elements(given) == 1
               ? CLPOOL_OK
               : clp_check_has_shape(call, number, (clp_shape){0});
}

static clpool_status check_shapes(const clp_call *call, const clp_shape *shape, bool has_labels) {
    if (shape->rank < 2)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "x has %d axes, but needs the batch and the classes",
                        shape->rank);
    if (shape->lengths[1] < 1 || shape->lengths[1] > MAX_CLASSES)
        return CLP_FAIL(shape->lengths[1] ? CLPOOL_TOO_LARGE : CLPOOL_SHAPE_MISMATCH,
                        "x has %" PRId64 " classes, but must have 1 to 2^24", shape->lengths[1]);
    clp_shape samples = clp_only(shape, ~(unsigned)CLASSES);
    CLP_TRY(clp_check_has_shape(call, TARGET, has_labels ? samples : *shape));
    CLP_TRY(clp_check_has_shape(call, WEIGHTS, clp_only(shape, CLASSES)));
    CLP_TRY(clp_check_has_shape(call, GX, *shape));
    CLP_TRY(call->attrs->function == CLPOOL_LOSS_EACH ? clp_check_has_shape(call, LOSS, samples)
                                                      : check_single(call, LOSS));
    CLP_TRY(check_single(call, BAD_LABELS));
    return clp_check_index_type(call, BAD_LABELS);
}

static clpool_status describe(const clp_call *call, clp_loops *loops) {
    const clpool_tensor *const *t = call->tensors;
    clp_shape shape = clp_shape_of(t[X]);
    bool has_labels = !clp_is_float(t[TARGET]->dtype),
         each = call->attrs->function == CLPOOL_LOSS_EACH;
    bool averaged = call->attrs->function == CLPOOL_LOSS_MEAN, backward = t[GX];
    CLP_TRY(check_shapes(call, &shape, has_labels));
    unsigned all = clp_all_axes(&shape), samples = all & ~(unsigned)CLASSES;
    int64_t flags = (has_labels ? 0 : BY_PROBABILITIES) | (averaged ? AVERAGED : 0);
    clp_slot none = clp_constant_slot(A_ZERO), x = clp_tensor_slot(call, X, all, A_ZERO);
    clp_slot classes = clp_position_slot(&shape, CLASSES),
             weights = clp_tensor_slot(call, WEIGHTS, CLASSES, A_ONE);
    clp_slot target = clp_tensor_slot(call, TARGET, has_labels ? samples : all, A_ZERO);
    clp_slot loss = clp_tensor_slot(call, LOSS, each ? samples : 0, backward ? A_ONE : A_ZERO);
    clp_slot losses = backward ? none : each ? loss : clp_scratch_slot(loops, &shape, samples, &x);
    clp_slot masses = clp_scratch_slot(loops, &shape, samples, &x);
    clp_slot maxima = backward ? clp_scratch_slot(loops, &shape, samples, &x) : none;
    clp_slot shares = backward ? clp_scratch_slot(loops, &shape, samples, &x) : none;
    clp_slot total = backward && averaged ? clp_scratch_slot(loops, &shape, 0, &x) : none;
    clp_add_loop(loops, OF_CROSS_ENTROPY, shape, CLASSES, CLP_SLOTS(x, classes, target, weights),
                 CLP_SLOTS(losses, masses, maxima, shares))
        ->parameter = flags;

    clp_add_loop(loops, OF_LOSSES, clp_with_ones(shape, CLASSES), samples,
                 CLP_SLOTS(each ? none : losses, masses),
                 CLP_SLOTS(backward || each ? none : loss, total,
                           clp_tensor_slot(call, BAD_LABELS, 0, A_ZERO)))
        ->parameter = flags;
    if (backward)
        clp_add_loop(loops, MAP_CROSS_ENTROPY_BACKWARD, shape, 0,
                     CLP_SLOTS(x, classes, target, weights, maxima, shares, loss,
                               averaged ? total : clp_constant_slot(A_ONE)),
                     CLP_SLOTS(clp_tensor_slot(call, GX, all, A_ZERO)))
            ->parameter = flags;
    loops->index_bound = shape.lengths[1];
    return CLPOOL_OK;
}

#define A(name) CLP_ARG(name)
#define SHARED                                                                                     \
    .describe = describe, .floats = ~(A(TARGET) | A(BAD_LABELS)),                                  \
    .positive = A(TARGET) | A(WEIGHTS), .indexing = A(TARGET)

const clp_loop_op clp_cross_entropy = {CLP_LOOP_OP("cross_entropy", A(X) | A(TARGET) | A(WEIGHTS),
                                                   A(LOSS) | A(BAD_LABELS), "x", "target",
                                                   "weights", "loss", "bad_labels"),
                                       SHARED, .optional = A(WEIGHTS) | A(BAD_LABELS)};
const clp_loop_op clp_cross_entropy_backward = {
    CLP_LOOP_OP("cross_entropy_backward", A(X) | A(TARGET) | A(WEIGHTS) | A(LOSS), A(GX), "x",
                "target", "weights", "gloss", NULL, "gx"),
    SHARED, .op.in_place[GX] = A(X), .optional = A(WEIGHTS) | A(LOSS)};

static clpool_status check_settings(const clpool_loss *settings) {
    CLP_TRY(CLP_CHECK_SETTINGS("the loss's settings", settings));
    CLP_TRY(clp_check_reserved("the loss's settings", settings->reserved_flags,
                               sizeof settings->reserved_flags));
    return (unsigned)settings->reduction <= CLPOOL_LOSS_EACH
               ? CLPOOL_OK
               : CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "there is no reduction of losses number %d",
                          (int)settings->reduction);
}

static clpool_status run(clpool_runtime *runtime, const clp_loop_op *op,
                         const clpool_loss *settings, const clpool_tensor *const *tensors,
                         const clpool_launch *launch) {
    CLP_TRY(clp_blame(op->op.name, check_settings(settings)));
    /* No label equals NaN. */
    clp_scalars scalars = {
        .reals = {
            clp_real_of(settings->has_ignored_label ? (double)settings->ignored_label : NAN)}};
    return clp_run_loops(runtime, op, (clp_attrs){.function = settings->reduction}, scalars,
                         tensors, GX + 1, launch);
}

clpool_status clpool_cross_entropy(clpool_runtime *runtime, const clpool_loss *loss_settings,
                                   const clpool_tensor *x, const clpool_tensor *target,
                                   const clpool_tensor *weights, const clpool_tensor *loss,
                                   const clpool_tensor *bad_labels, const clpool_launch *launch) {
    return run(runtime, &clp_cross_entropy, loss_settings,
               (const clpool_tensor *[]){x, target, weights, loss, bad_labels, NULL}, launch);
}

clpool_status clpool_cross_entropy_backward(clpool_runtime *runtime,
                                            const clpool_loss *loss_settings,
                                            const clpool_tensor *x, const clpool_tensor *target,
                                            const clpool_tensor *weights,
                                            const clpool_tensor *gloss, const clpool_tensor *gx,
                                            const clpool_launch *launch) {
    return run(runtime, &clp_cross_entropy_backward, loss_settings,
               (const clpool_tensor *[]){x, target, weights, gloss, NULL, gx}, launch);
}
