/* From a call to its launches: plan once per shape, then look up and enqueue. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/tensor.h"
#include "ops/catalog.h"
#include "ops/split/variants.h"

/* Plans for more parts than this would crowd the memo, and are cheap beside their launches. */
enum {
    MOST_PARTS_REMEMBERED = 32
};

CLP_ASSERT_PARAMETERS_FIT(1 + CLP_SPLIT_PIECES, clp_split_arguments);

typedef struct step {
    clp_program *program; /* NULL past the last step */
    const char *variant;
    clp_split_arguments arguments;
    size_t work_items, group_size;
    int64_t bytes;
    int parts[CLP_SPLIT_PIECES];
} step;

/* What one call adds to a step. */
typedef struct step_use {
    cl_mem buffers[1 + CLP_SPLIT_PIECES];
    clp_build_cost cost;
    char details[640];
} step_use;

/* All that a plan depends on. Only the call's own tensors count, the whole first. */
typedef struct plan_key {
    const clp_split_operation *operation;
    int64_t axis, accumulate, tuning;
    uint64_t dropped;
    char variant[32];
    clpool_tensor tensors[1 + MOST_PARTS_REMEMBERED];
} plan_key;

/* The memory of a call, which grows with its parts. */
typedef struct workspace {
    size_t capacity;
    step *steps;
    step_use *uses;
    clp_dispatch *dispatches;
    clp_operand *operands;
    clp_part_name *names;
} workspace;

/* Returns the bytes used, or 0 for a call that has no key. */
static size_t make_key(clpool_runtime *runtime, const clp_split_call *call,
                       const clpool_launch *launch, plan_key *key) {
    int count = call->partition->count;
    if (!call->whole || count > MOST_PARTS_REMEMBERED)
        return 0;
    memset(key, 0, offsetof(plan_key, tensors));
    if (launch->variant && snprintf(key->variant, sizeof key->variant, "=%s", launch->variant) >=
                               (int)sizeof key->variant)
        return 0;
    key->operation = call->operation;
    key->axis = call->partition->axis;
    key->accumulate = launch->accumulate;
    key->tuning = clp_tuning_serial(runtime, call->trial);
    for (int i = 0; i <= count; i++) {
        key->tensors[i] = i ? call->parts[i - 1] : *call->whole;
        key->tensors[i].buffer = NULL;
        key->dropped = key->dropped << 1 | (i && clp_is_dropped(call->partition, i - 1));
    }
    return offsetof(plan_key, tensors) + (size_t)(1 + count) * sizeof *key->tensors;
}

static clpool_status check_buffers(const clpool_runtime *runtime, const clp_split_call *call,
                                   const clpool_launch *launch, const workspace *w) {
    const clp_split_operation *operation = call->operation;
    size_t count = 0;
    w->operands[count++] = (clp_operand){operation->whole_name, call->whole, operation->joins};
    for (int i = 0; i < call->partition->count; i++) {
        w->names[i] = clp_name_part(operation->parts_name, i);
        if (!clp_is_dropped(call->partition, i))
            w->operands[count++] =
                (clp_operand){w->names[i].text, &call->parts[i], !operation->joins};
    }
    return launch->compile_only ? CLPOOL_OK : clp_check_buffers(runtime, w->operands, count, NULL);
}

static clpool_status make_plan(clpool_runtime *runtime, const clp_split_call *call,
                               const clpool_launch *launch, const workspace *w) {
    CLP_TRY(clp_check_variant_name(launch->variant));
    clp_guide guide;
    CLP_TRY(clp_find_guide(runtime, launch, call->trial, clp_write_split_key, call, &guide));
    clp_split_cursor cursor = {0};
    clp_split_problem problem;
    for (size_t i = 0; clp_pose_split(call, launch->accumulate, &cursor, &problem); i++) {
        step_use *use = &w->uses[i];
        snprintf(use->details, sizeof use->details, "%s %s, %d parts on axis %d",
                 clpool_dtype_name(problem.dtype),
                 clp_shape_text(call->whole->rank, call->whole->shape).text, call->partition->count,
                 call->partition->axis);
        clp_split_plan plan;
        CLP_TRY(clp_plan_split(&problem, clpool_runtime_device(runtime), &guide, &plan,
                               use->details, sizeof use->details));
        step *made = &w->steps[i];
        *made = (step){.variant = plan.variant,
                       .arguments = plan.arguments,
                       .work_items = plan.work_items,
                       .group_size = plan.group_size,
                       .bytes = problem.bytes};
        memcpy(made->parts, problem.parts, sizeof made->parts);
        CLP_TRY(clp_get_program(runtime, plan.source, plan.defines, &made->program, &use->cost));
        clp_note_launch(&guide, made->program, &made->arguments, sizeof made->arguments,
                        (int64_t)made->work_items, (int64_t)made->group_size);
    }
    return CLPOOL_OK;
}

static clpool_status enqueue(clpool_runtime *runtime, const clp_split_call *call,
                             const clpool_launch *launch, const workspace *w) {
    size_t count = 0;
    for (; count < w->capacity && w->steps[count].program; count++) {
        const step *planned = &w->steps[count];
        step_use *use = &w->uses[count];
        use->buffers[0] = call->whole->buffer;
        for (int k = 0; k < planned->arguments.count; k++)
            if (planned->parts[k] != CLP_ZEROS)
                use->buffers[1 + k] = call->parts[planned->parts[k]].buffer;
        w->dispatches[count] = (clp_dispatch){
            .program = planned->program,
            .global = {planned->work_items, 1, 1},
            .local = {planned->group_size, 1, 1},
            .buffers = use->buffers,
            .buffer_count = CLP_COUNT(use->buffers),
            .arguments = &planned->arguments,
            .arguments_size = sizeof planned->arguments,
            .operation = call->operation->name,
            .variant = planned->variant,
            .details = use->details,
            .bytes = planned->bytes,
            .build_cost = use->cost,
        };
    }
    return clp_run(runtime, w->dispatches, count, launch);
}

static clpool_status run_in(clpool_runtime *runtime, const clp_split_call *call,
                            const clpool_launch *launch, const workspace *w) {
    plan_key key;
    size_t key_size = clp_is_profiling(runtime) ? 0 : make_key(runtime, call, launch, &key);
    size_t plan_size = w->capacity * sizeof *w->steps;
    bool recalled = key_size && clp_recall_plan(runtime, &key, key_size, w->steps, plan_size);
    if (!recalled)
        CLP_TRY(clp_check_split(call, clpool_runtime_device(runtime), launch->accumulate));
    CLP_TRY(check_buffers(runtime, call, launch, w));
    if (!recalled)
        CLP_TRY(make_plan(runtime, call, launch, w));
    if (!recalled && key_size)
        clp_remember_plan(runtime, &key, key_size, w->steps, plan_size);
    return clp_only_plans(call->trial) ? CLPOOL_OK : enqueue(runtime, call, launch, w);
}

clpool_status clp_run_split(clpool_runtime *runtime, const clp_split_call *call,
                            const clpool_launch *launch) {
    CLP_TRY(clp_check_launch(runtime, launch));
    CLP_TRY(clp_check_partition(call->partition, call->operation->parts_name, call->parts));
    if (launch->tuning && !call->trial)
        CLP_TRY(clp_tune_split(runtime, call, launch));
    size_t parts = (size_t)call->partition->count;
    size_t steps = (size_t)clp_ceil_div(call->partition->count, CLP_SPLIT_PIECES);
    workspace w = {.capacity = steps,
                   .steps = calloc(steps, sizeof *w.steps),
                   .uses = calloc(steps, sizeof *w.uses),
                   .dispatches = calloc(steps, sizeof *w.dispatches),
                   .operands = calloc(1 + parts, sizeof *w.operands),
                   .names = calloc(parts, sizeof *w.names)};
    clpool_status status =
        w.steps && w.uses && w.dispatches && w.operands && w.names
            ? run_in(runtime, call, launch, &w)
            : CLP_FAIL(CLPOOL_OUT_OF_MEMORY, "there is no host memory to plan %zu parts", parts);
    free(w.steps);
    free(w.uses);
    free(w.dispatches);
    free(w.operands);
    free(w.names);
    return status;
}
