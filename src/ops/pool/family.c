/* What the engine asks of pooling: a call's steps, and its key in the tuning file. */
#include "ops/pool/family.h"

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/tensor.h"
#include "engine/tuning_key.h"

CLP_ASSERT_FAMILY_FITS(SLOT_COUNT);

/* Under this many elements a launch costs more than the work, so no new program is worth it. */
enum {
    SMALL_TENSOR = 4096
};

/* Scratch is either the indices that a first step finds, or its pooled sums before rounding. */
static clpool_status describe_scratch(const clp_call *call, const clp_pool_step *step,
                                      clpool_window *window, clpool_tensor *scratch) {
    if (step->slots[SLOT_INDICES] != CLP_SCRATCH) {
        const clpool_tensor *y = call->tensors[CLP_Y];
        *scratch =
            clpool_tensor_like(y, y->dtype == CLPOOL_FLOAT64 ? y->dtype : CLPOOL_FLOAT32, NULL);
        return CLPOOL_OK;
    }
    window->index_format = CLPOOL_INDEX_WINDOW;
    return clpool_describe_indices(window, call->tensors[CLP_X], scratch);
}

static const char *windows_unsupported(const clp_pool_arguments *a) {
    if (clp_pooled_elements(a) == 0)
        return "there are no windows";
    /* Plans multiply these freely. */
    return a->d.size * a->h.size * a->w.size > ((int64_t)1 << 56) / clp_pooled_elements(a)
               ? "the windows have more than 2^56 slots in all"
               : NULL;
}

static clpool_status pose_step(const clp_call *call, const clp_pool_step *given,
                               clp_pooling pooling, clp_setup setup, clp_planner *planner) {
    clpool_window window = call->attrs->window;
    clpool_tensor scratch;
    const clpool_tensor *tensors[SLOT_COUNT];
    clp_step step = {.variants = given->variants};
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        clp_role role = given->slots[slot];
        if (role == CLP_SCRATCH) {
            CLP_TRY(describe_scratch(call, given, &window, &scratch));
            step.plan.scratch.bytes = clpool_tensor_bytes(&scratch);
        }
        tensors[slot] = role == CLP_SCRATCH ? &scratch : call->tensors[role];
        int64_t elements = tensors[slot] ? clpool_tensor_elements(tensors[slot]) : 0;
        step.plan.buffers[slot] = !elements             ? CLP_NO_BUFFER
                                  : role == CLP_SCRATCH ? CLP_SCRATCH_BUFFER
                                                        : (int)role;
        if (elements && slot != SLOT_INDICES && role != CLP_SAMPLES)
            step.plan.bytes += elements * (int64_t)clpool_dtype_size(tensors[slot]->dtype);
    }
    const clpool_tensor *from = tensors[tensors[SLOT_IN] ? SLOT_IN : SLOT_INDICES];
    const clpool_tensor *to = tensors[tensors[SLOT_OUT] ? SLOT_OUT : SLOT_INDICES];
    if (!from || !to || clpool_tensor_elements(to) == 0)
        return clp_plan_step(planner, NULL);
    char description[512];
    snprintf(description, sizeof description, "%s %s -> %s", clpool_dtype_name(from->dtype),
             clp_shape_text(from->rank, from->shape).text,
             clp_shape_text(to->rank, to->shape).text);

    pooling.window = &window;
    clp_problem problem = clp_pose_problem(&pooling, given->reduction, tensors);
    const clp_pool_arguments *a = &problem.arguments;
    problem.arguments.unrounded = (short)(a->unrounded || given->slots[SLOT_OUT] == CLP_SCRATCH);
    problem.misaligned_buffer = setup.misaligned;
    problem.small_offsets &= !setup.wide;
    step.plan.problem = &problem;
    step.description = description;
    step.unsupported = windows_unsupported(a);
    if (clp_max(clp_full_elements(a), clp_pooled_elements(a)) < SMALL_TENSOR)
        step.not_preferred = "the tensor is small";
    return clp_plan_step(planner, &step);
}

static clpool_status pose(const clp_call *call, const clp_pooling *pooling, clp_setup setup,
                          clp_planner *planner) {
    for (size_t i = 0; i < CLP_MAX_POOL_STEPS; i++) {
        const clp_pool_step *step = &clp_pool_op_of(call)->steps[i];
        if (step->variants && (!step->only_for || call->tensors[step->only_for]))
            CLP_TRY(pose_step(call, step, *pooling, setup, planner));
    }
    return CLPOOL_OK;
}

static int64_t write_key(clp_string_builder *key, const clp_call *call,
                         const clp_pooling *pooling) {
    const clpool_window *window = pooling->window;
    double power = pooling->power;
    clp_append(key, "%s", call->op->name);
    for (clp_role role = CLP_X; role < CLP_SAMPLES; role++)
        if (clp_is_among(call, role, call->op->inputs | call->op->outputs))
            clp_write_tensor_key(key, clp_arg_name(call->op, role), call->tensors[role],
                                 call->tensors[role]->rank == window->rank + 2);
    clp_write_window_key(key, window->rank, pooling->axes);
    if (call->tensors[CLP_INDICES])
        clp_append(key, " format=%s", clpool_index_format_name(window->index_format));
    else if (window->tie_rule == CLPOOL_TIE_ALL)
        clp_append(key, " ties=all");
    if (window->placement == CLPOOL_FRACTIONAL)
        clp_append(key, " fractional");
    if (power > 0)
        clp_append(key, " p=%s", power == 1 ? "1" : power == 2 ? "2" : "other");
    return pooling->batch;
}

static const clp_variant *const *variants_of(const clp_op *op) {
    return ((const clp_pool_op *)op)->steps->variants;
}

const clp_family clp_pool_family = {
    .args = {[CLP_X] = "x", "gx", "ggx", "y", "gy", "ggy", "indices", "converted", "samples"},
    .attrs_size = sizeof(clp_attrs),
    .layout = CLP_LAYOUT(SLOT_COUNT),
    .scalars = CLP_MEMBER(scalars),
    .epilogue = CLP_MEMBER(epilogue),
    .sample_scalars = &clp_pool_sample_scalars,
    .op_at = clp_pool_op_at,
    .variants_of = variants_of,
    .check = clp_check_pooling,
    .pose = pose,
    .write_key = write_key,
    .shrink = clp_shrink_pooling,
    .draw = clp_draw_pooling,
    .pose_known = clp_pose_known_pooling,
    .known = clp_known_pooling,
};

clpool_status clp_run_pooling(clpool_runtime *runtime, clp_call call, const clpool_window *window,
                              double power, clpool_index_format new_format,
                              const clpool_launch *launch) {
    clp_attrs attrs = {window ? *window : (clpool_window){0}, power, new_format, window != NULL};
    call.attrs = &attrs;
    return clp_execute(runtime, &call, 1, launch);
}
