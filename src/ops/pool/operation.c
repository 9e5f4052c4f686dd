/* From a call to its launches: plan once per shape, then look up and enqueue. */
#include "ops/pool/operation.h"

#include <clpool/memory.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "core/tensor.h"
#include "ops/pool/tuning.h"
#include "runtime/buffers.h"
#include "runtime/sequence.h"
#include "runtime/stack.h"

CLP_ASSERT_PARAMETERS_FIT(SLOT_COUNT, clp_pool_arguments);

typedef struct planned_step {
    clp_program *program;
    const char *variant;
    clp_pool_arguments arguments;
    size_t work_items, group_size;
    int64_t bytes;
    clp_role slots[SLOT_COUNT];
} planned_step;

typedef struct schedule {
    int64_t scratch_bytes;
    bool misaligned; /* it is for buffers that are */
    size_t count;
    planned_step steps[CLP_MAX_STEPS];
} schedule;

/* What planning found that only this call reports. */
typedef struct findings {
    clp_build_cost cost;
    char details[768];
} findings;

/* All that a plan depends on. Only the tensors given are in it, in order of role. */
typedef struct plan_key {
    const clp_operation *operation;
    clpool_window window;
    double power;
    int64_t new_format, accumulate, forced, roles, tuning, misaligned;
    char variant[32];
    clpool_tensor tensors[CLP_MAX_OPERANDS];
} plan_key;

/* Returns the bytes used, or 0 for a call that has no key and will be refused. */
static size_t make_key(clpool_runtime *runtime, const clp_call *call, const clpool_launch *launch,
                       plan_key *key) {
    const char *variant = launch->variant ? launch->variant : "";
    if (!call->window || strlen(variant) >= sizeof key->variant)
        return 0;
    memset(key, 0, offsetof(plan_key, tensors));
    key->operation = call->operation;
    key->window = *call->window;
    key->power = call->power;
    key->new_format = call->new_format;
    key->accumulate = launch->accumulate;
    key->forced = launch->variant != NULL;
    key->tuning = clp_tuning_serial(runtime, call->trial);
    memcpy(key->variant, variant, strlen(variant) + 1);
    size_t count = 0;
    for (clp_role role = CLP_X; role < CLP_SCRATCH; role++)
        if (call->tensors[role]) {
            key->roles |= CLP_ROLE(role);
            key->tensors[count] = *call->tensors[role];
            key->tensors[count++].buffer = NULL;
        }
    return offsetof(plan_key, tensors) + count * sizeof *key->tensors;
}

static int64_t value_bytes(const clpool_tensor *const *tensors) {
    int64_t bytes = 0;
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (tensors[slot] && slot != SLOT_INDICES)
            bytes += clpool_tensor_elements(tensors[slot]) *
                     (int64_t)clpool_dtype_size(tensors[slot]->dtype);
    return bytes;
}

static void describe_step(const clpool_tensor *const *tensors, findings *found) {
    const clpool_tensor *from = tensors[SLOT_IN] ? tensors[SLOT_IN] : tensors[SLOT_INDICES];
    const clpool_tensor *to = tensors[SLOT_OUT] ? tensors[SLOT_OUT] : tensors[SLOT_INDICES];
    snprintf(found->details, sizeof found->details, "%s %s -> %s", clpool_dtype_name(from->dtype),
             clp_shape_text(from->rank, from->shape).text,
             clp_shape_text(to->rank, to->shape).text);
}

/* Scratch is either the indices that a first step finds, or its pooled sums before rounding. */
static clpool_status describe_scratch(const clp_call *call, const clp_step *step,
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

static clpool_status plan_step(clpool_runtime *runtime, const clp_call *call, const clp_step *step,
                               clp_pooling pooling, const clp_guide *guide, schedule *made,
                               findings *found) {
    clpool_window window = *call->window;
    clpool_tensor scratch;
    const clpool_tensor *tensors[SLOT_COUNT];
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        tensors[slot] = call->tensors[step->slots[slot]];
        if (step->slots[slot] != CLP_SCRATCH)
            continue;
        CLP_TRY(describe_scratch(call, step, &window, &scratch));
        tensors[slot] = &scratch;
        made->scratch_bytes = clpool_tensor_bytes(&scratch);
    }
    if (clpool_tensor_elements(tensors[SLOT_OUT] ? tensors[SLOT_OUT] : tensors[SLOT_INDICES]) == 0)
        return CLPOOL_OK;
    pooling.window = &window;
    clp_problem problem = clp_pose_problem(&pooling, step->fold, tensors);
    problem.arguments.unrounded = step->slots[SLOT_OUT] == CLP_SCRATCH;
    problem.misaligned_buffer = made->misaligned;

    found += made->count;
    describe_step(tensors, found);
    clp_plan plan;
    const char *variant;
    CLP_TRY(clp_choose_variant(step->variants, &problem, clpool_runtime_device(runtime), guide,
                               &plan, &variant, found->details, sizeof found->details));
    planned_step *planned = &made->steps[made->count++];
    *planned = (planned_step){.variant = variant,
                              .arguments = plan.arguments,
                              .work_items = plan.work_items,
                              .group_size = plan.group_size,
                              .bytes = value_bytes(tensors)};
    memcpy(planned->slots, step->slots, sizeof planned->slots);
    if (plan.scratch_floats) {
        planned->slots[SLOT_GGX] = CLP_SCRATCH;
        made->scratch_bytes = plan.scratch_floats * (int64_t)sizeof(float);
    }
    CLP_TRY(clp_get_program(runtime, plan.source, plan.defines, &planned->program, &found->cost));
    clp_note_launch(guide, planned->program, &planned->arguments, sizeof planned->arguments,
                    (int64_t)planned->work_items, (int64_t)planned->group_size);
    if (plan.second_work_items) {
        made->steps[made->count] = *planned;
        made->steps[made->count].bytes = 0;
        made->steps[made->count++].work_items = plan.second_work_items;
        found[1] = (findings){.details = "second level"};
    }
    return CLPOOL_OK;
}

/* Variants that scatter add each gradient to what they wrote before. All are held to their needs.
 */
static clpool_status check_sums_can_be_read(const clp_call *call) {
    for (size_t i = 0; i < CLP_MAX_STEPS; i++) {
        const clp_step *step = &call->operation->steps[i];
        const clpool_tensor *sums = call->tensors[step->slots[SLOT_OUT]];
        if (sums && step->fold == SPREAD_ADD && clp_tensor_span(sums).end > 0)
            return clp_check_access("an output that sums gradients by their indices", sums->buffer,
                                    CL_MEM_WRITE_ONLY);
    }
    return CLPOOL_OK;
}

static clpool_status check_buffers(const clpool_runtime *runtime, const clp_call *call,
                                   const clpool_launch *launch, bool *misaligned) {
    *misaligned = false;
    const clp_operation *operation = call->operation;
    clp_operand operands[CLP_MAX_OPERANDS];
    size_t count = 0;
    for (clp_role role = CLP_X; role < CLP_SCRATCH; role++)
        if (call->tensors[role] && !(operation->shape_only & CLP_ROLE(role)))
            operands[count++] = (clp_operand){clp_role_name(role), call->tensors[role],
                                              operation->outputs & CLP_ROLE(role)};
    if (launch->compile_only)
        return CLPOOL_OK;
    CLP_TRY(clp_check_buffers(runtime, operands, count, misaligned));
    return check_sums_can_be_read(call);
}

static clpool_status make_plan(clpool_runtime *runtime, const clp_call *call,
                               const clpool_launch *launch, schedule *made, findings *found) {
    clp_pooling pooling;
    CLP_TRY(clp_check_call(call, clpool_runtime_device(runtime), launch->accumulate, &pooling));
    *made = (schedule){0};
    CLP_TRY(check_buffers(runtime, call, launch, &made->misaligned));
    clp_guide guide;
    CLP_TRY(clp_find_guide(runtime, launch, call->trial, clp_write_pooling_key,
                           &(clp_checked_call){call, &pooling}, &guide));
    for (size_t i = 0; i < CLP_MAX_STEPS; i++) {
        const clp_step *step = &call->operation->steps[i];
        if (step->variants && (!step->only_for || call->tensors[step->only_for]))
            CLP_TRY(plan_step(runtime, call, step, pooling, &guide, made, found));
    }
    return CLPOOL_OK;
}

/* `found` is NULL for a recalled plan. */
static clpool_status enqueue(clpool_runtime *runtime, const clp_call *call,
                             const clpool_launch *launch, const schedule *made,
                             const findings *found) {
    clpool_tensor scratch = {
        .dtype = CLPOOL_UINT8, .rank = 1, .shape = {made->scratch_bytes}, .strides = {1}};
    clp_sequence sequence;
    CLP_TRY(
        clp_begin_sequence(runtime, launch, (clp_scratch){made->scratch_bytes, false}, &sequence));
    scratch.buffer = sequence.scratch;
    cl_mem buffers[CLP_MAX_STEPS][SLOT_COUNT];
    clp_dispatch dispatches[CLP_MAX_STEPS];
    for (size_t i = 0; i < made->count; i++) {
        const planned_step *step = &made->steps[i];
        for (int slot = 0; slot < SLOT_COUNT; slot++) {
            const clpool_tensor *tensor =
                step->slots[slot] == CLP_SCRATCH ? &scratch : call->tensors[step->slots[slot]];
            bool unchecked = tensor != &scratch && !step->arguments.views[slot].end;
            buffers[i][slot] = tensor && !unchecked ? tensor->buffer : NULL;
        }
        dispatches[i] = (clp_dispatch){
            .program = step->program,
            .global = {step->work_items, 1, 1},
            .local = {step->group_size, 1, 1},
            .buffers = buffers[i],
            .buffer_count = SLOT_COUNT,
            .arguments = &step->arguments,
            .arguments_size = sizeof step->arguments,
            .operation = call->operation->name,
            .variant = step->variant,
            .details = found ? found[i].details : "",
            .bytes = step->bytes,
            .build_cost = found ? found[i].cost : (clp_build_cost){0},
        };
    }
    if (!scratch.buffer)
        return clp_run(runtime, dispatches, made->count, launch);
    cl_event event = NULL;
    clpool_launch steps = sequence.next;
    steps.event = &event;
    clpool_status status = clp_run(runtime, dispatches, made->count, &steps);
    clp_note_step(&sequence, event);
    return clp_end_sequence(&sequence, status);
}

clpool_status clp_enqueue_call(clpool_runtime *runtime, const clp_call *call,
                               const clpool_launch *launch) {
    CLP_TRY(clp_check_launch(runtime, launch));
    if (launch->tuning && !call->trial)
        CLP_TRY(clp_tune_pooling(runtime, call, launch));
    plan_key key;
    schedule made;
    size_t key_size = clp_is_profiling(runtime) ? 0 : make_key(runtime, call, launch, &key);
    /* Buffers can be checked only for a call known to be valid, so both of its plans are tried. */
    for (key.misaligned = 0; key_size && key.misaligned < 2; key.misaligned++) {
        if (!clp_recall_plan(runtime, &key, key_size, &made, sizeof made))
            continue;
        bool misaligned;
        CLP_TRY(check_buffers(runtime, call, launch, &misaligned));
        if (misaligned == made.misaligned)
            return enqueue(runtime, call, launch, &made, NULL);
    }
    findings found[CLP_MAX_STEPS];
    CLP_TRY(make_plan(runtime, call, launch, &made, found));
    key.misaligned = made.misaligned;
    if (key_size)
        clp_remember_plan(runtime, &key, key_size, &made, sizeof made);
    return clp_only_plans(call->trial) ? CLPOOL_OK : enqueue(runtime, call, launch, &made, found);
}

static clpool_status enqueue_call(clpool_runtime *runtime, const void *call,
                                  const clpool_launch *launch) {
    return clp_enqueue_call(runtime, call, launch);
}

clpool_status clp_run_call(clpool_runtime *runtime, const clp_call *call,
                           const clpool_launch *launch) {
    return clp_enter(call->operation->name, enqueue_call, runtime, call, launch);
}
