/* What the engine asks of the operations that are loops. */
#include "core/arithmetic.h"
#include "core/overlap.h"
#include "engine/tuning_key.h"
#include "ops/loop/problem.h"

#include <inttypes.h>

CLP_ASSERT_FAMILY_FITS(CLP_LOOP_BUFFERS);

#define MOST_INDICES ((int64_t)1 << 58)

/* Under this many elements a launch costs more than the work, so no new program is worth it. */
enum {
    FEW_TERMS = 1 << 11,
    FEW_ELEMENTS = 1 << 8 /* of a map: an optimiser makes thousands on small parameters */
};

static const clp_op *op_at(size_t position) {
    static const clp_loop_op *const listed[] = {&clp_elementwise,   &clp_reduce,
                                                &clp_batch_norm,    &clp_batch_norm_backward,
                                                &clp_group_norm,    &clp_group_norm_backward,
                                                &clp_softmax,       &clp_softmax_backward,
                                                &clp_log_softmax,   &clp_log_softmax_backward,
                                                &clp_cross_entropy, &clp_cross_entropy_backward,
                                                &clp_gather,        &clp_gather_backward,
                                                &clp_uniform,       &clp_normal,
                                                &clp_bernoulli,     &clp_dropout,
                                                &clp_sgd,           &clp_adam};
    return position < CLP_COUNT(listed) ? &listed[position]->op : NULL;
}

static const clp_variant *const *variants_of(const clp_op *op) {
    (void)op;
    return clp_loop_variants;
}

static clpool_status check_tensor(const clp_call *call, size_t number,
                                  const clpool_device *device) {
    const clp_loop_op *op = (const clp_loop_op *)call->op;
    const clpool_tensor *tensor = call->tensors[number];
    const char *name = clp_arg_name(call->op, number);
    CLP_TRY(clp_check_operand(name, tensor, call->op->outputs & CLP_ARG(number)));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): NULL has just been refused
    if (op->floats & CLP_ARG(number) && !clp_is_float(tensor->dtype))
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but must be floating-point", name,
                        clpool_dtype_name(tensor->dtype));
    if (tensor->dtype == CLPOOL_FLOAT64 && !device->has_float64)
        return CLP_FAIL(CLPOOL_UNSUPPORTED, "%s is float64, and the device \"%s\" has none", name,
                        device->name);
    return CLPOOL_OK;
}

clpool_status clp_describe_loops(const clp_call *call, const clpool_device *device,
                                 clp_loops *loops) {
    const clp_loop_op *op = (const clp_loop_op *)call->op;
    unsigned needed = (call->op->inputs | call->op->outputs) & ~op->optional;
    loops->dtype = CLPOOL_FLOAT32;
    loops->count = 0;
    loops->scratch_elements = loops->index_bound = 0;
    for (size_t i = 0; i < CLP_LIST; i++) {
        if (device && (call->tensors[i] || needed & CLP_ARG(i)))
            CLP_TRY(check_tensor(call, i, device));
        if (call->tensors[i] && call->tensors[i]->dtype == CLPOOL_FLOAT64)
            loops->dtype = CLPOOL_FLOAT64;
    }
    return op->describe(call, loops);
}

/* A loop may have more indices than any of its tensors, as a matrix product does. */
static clpool_status check_size(const clp_loop *loop) {
    int64_t results = clp_count_indices(&loop->shape, ~loop->reduced);
    if (results && clp_count_indices(&loop->shape, loop->reduced) > MOST_INDICES / results)
        return CLP_FAIL(CLPOOL_TOO_LARGE, "the work is %s, which is more than 2^58 terms",
                        clp_shape_text(loop->shape.rank, loop->shape.lengths).text);
    return CLPOOL_OK;
}

static clpool_status check(const clp_call *call, const clpool_device *device,
                           const clpool_launch *launch, clp_geometry *geometry) {
    (void)geometry;
    if (launch->accumulate)
        return CLP_FAIL(CLPOOL_UNSUPPORTED,
                        "accumulate is set, but this operation cannot add into its output");
    clp_loops loops;
    CLP_TRY(clp_describe_loops(call, device, &loops));
    for (const clp_loop *loop = loops.each; loop < loops.each + loops.count; loop++)
        CLP_TRY(check_size(loop));
    return CLPOOL_OK;
}

/* Each element once, however often it is broadcast. */
static int64_t count_bytes(const clp_loop *loop) {
    int64_t bytes = 0;
    for (const clp_slot *slot = loop->slots; slot < loop->slots + SLOTS; slot++) {
        unsigned axes = 0;
        for (int axis = 0; axis < loop->shape.rank; axis++)
            axes |= slot->strides[axis] ? CLP_AXIS(axis) : 0;
        if (slot->buffer != CLP_NO_BUFFER)
            bytes += clp_min(clp_count_indices(&loop->shape, axes), INT64_MAX >> 7) *
                     (int64_t)clpool_dtype_size((clpool_dtype)slot->type);
    }
    return bytes;
}

static clpool_status pose_loop(const clp_call *call, const clp_loops *loops, const clp_loop *loop,
                               clp_setup setup, clp_planner *planner) {
    clp_problem problem = clp_pose_loop(loop, loops->dtype, setup);
    clp_loop_arguments *a = &problem.arguments;
    a->activation = (char)(loop->activated ? call->epilogue.activation : CLPOOL_NO_ACTIVATION);
    char description[512];
    snprintf(description, sizeof description, "%s over %s, %" PRId64 " results",
             clpool_dtype_name(loops->dtype),
             clp_shape_text(loop->shape.rank, loop->shape.lengths).text, a->results);
    clp_step step = {.variants = clp_loop_variants,
                     .plan = {.problem = &problem,
                              .buffers[SLOTS] = CLP_SCRATCH_BUFFER,
                              .scratch.bytes = loops->scratch_elements *
                                               (int64_t)clpool_dtype_size(loops->dtype),
                              .bytes = count_bytes(loop),
                              /* The general program has every formula. Each is proved by itself,
                               * and anew if the first call had next to no work. */
                              .path = call->attrs->function << 8 |
                                      (a->results * a->terms < 2) << 7 | call->epilogue.activation},
                     .description = description,
                     .not_preferred =
                         a->results * a->terms < (a->terms > 1 ? FEW_TERMS : FEW_ELEMENTS)
                             ? "there are few elements"
                             : NULL,
                     .trivial = a->terms == 0};
    for (int s = 0; s < SLOTS; s++)
        step.plan.buffers[s] = loop->slots[s].buffer;
    return clp_plan_step(planner, &step);
}

static clpool_status pose(const clp_call *call, const clp_geometry *geometry, clp_setup setup,
                          clp_planner *planner) {
    (void)geometry;
    clp_loops loops;
    CLP_TRY(clp_describe_loops(call, NULL, &loops));
    for (const clp_loop *loop = loops.each; loop < loops.each + loops.count; loop++)
        CLP_TRY(loop->skipped ? clp_plan_step(planner, NULL)
                              : pose_loop(call, &loops, loop, setup, planner));
    return CLPOOL_OK;
}

static int64_t write_key(clp_string_builder *key, const clp_call *call,
                         const clp_geometry *geometry) {
    (void)geometry;
    const clp_attrs *attrs = call->attrs;
    clp_append(key, "%s", call->op->name);
    for (size_t i = 0; i < CLP_LIST; i++)
        if (call->tensors[i])
            clp_write_tensor_key(key, clp_arg_name(call->op, i), call->tensors[i], false);
    clp_append(key, " function=%" PRId64 " axes=%" PRId64 " groups=%" PRId64, attrs->function,
               attrs->axes, attrs->groups);
    return 1;
}

clpool_status clp_run_loops(clpool_runtime *runtime, const clp_loop_op *op, clp_attrs attrs,
                            clp_scalars scalars, const clpool_tensor *const *tensors, size_t count,
                            const clpool_launch *launch) {
    clp_call call = {&op->op, &attrs, .scalars = &scalars};
    for (size_t i = 0; i < count; i++)
        call.tensors[i] = tensors[i];
    return clp_execute(runtime, &call, 1, launch);
}

const clp_family clp_loop_family = {
    .attrs_size = sizeof(clp_attrs),
    .layout = CLP_LAYOUT(CLP_LOOP_BUFFERS),
    .scalars = CLP_MEMBER(scalars),
    .epilogue = {offsetof(clp_problem, arguments.scalars.reals[4]), sizeof(clp_epilogue_arguments)},
    .sample_scalars = &clp_loop_sample_scalars,
    .op_at = op_at,
    .variants_of = variants_of,
    .check = check,
    .pose = pose,
    .write_key = write_key,
    .shrink = clp_shrink_loops,
    .draw = clp_draw_loops,
    .pose_known = clp_pose_known_loops,
    .answer = clp_answer_loops,
};
