/* From a convolution call to its launches: plan once per shape, then look up and enqueue. */
#include <stdio.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/tensor.h"
#include "ops/conv/variant.h"
#include "runtime/stack.h"

CLP_ASSERT_PARAMETERS_FIT(CLP_CONV_BUFFERS, clp_conv_arguments);

/* All that a pass's plan depends on. */
typedef struct plan_key {
    const char *name;
    clpool_window window;
    int64_t direction, groups, accumulate, given, tuning;
    char variant[32];
    clpool_tensor tensors[CLP_CONV_ROLES];
} plan_key;

typedef struct planned_pass {
    clp_conv_plan plan;
    clp_conv_run run;
    char details[768];
} planned_pass;

/* False for a call that has no key, and will be refused. */
static bool make_key(clpool_runtime *runtime, const clp_conv_call *call, const clp_conv_pass *pass,
                     const clpool_launch *launch, plan_key *key) {
    const char *variant = launch->variant ? launch->variant : "(none)";
    if (!call->window || strlen(variant) >= sizeof key->variant)
        return false;
    memset(key, 0, sizeof *key);
    key->name = call->name;
    key->window = *call->window;
    key->direction = pass->direction;
    key->groups = call->groups;
    key->accumulate = launch->accumulate;
    key->tuning = clp_tuning_serial(runtime, call->trial);
    memcpy(key->variant, variant, strlen(variant) + 1);
    for (size_t role = 0; role < CLP_CONV_ROLES; role++)
        if (pass->operands[role].tensor) {
            key->given |= 1 << role;
            key->tensors[role] = *pass->operands[role].tensor;
            key->tensors[role].buffer = NULL;
        }
    return true;
}

static int64_t describe_pass(const clp_conv_pass *pass, char *text, size_t size) {
    int64_t bytes = 0;
    for (const clp_operand *operand = pass->operands; operand < pass->operands + CLP_CONV_ROLES;
         operand++) {
        const clpool_tensor *tensor = operand->tensor;
        if (!tensor)
            continue;
        size_t used = strlen(text);
        snprintf(text + used, size - used, "%s%s %s %s", used ? ", " : "", operand->name,
                 clpool_dtype_name(tensor->dtype),
                 clp_shape_text(tensor->rank, tensor->shape).text);
        bytes += clpool_tensor_elements(tensor) * (int64_t)clpool_dtype_size(tensor->dtype);
    }
    return bytes;
}

static clpool_status plan_pass(clpool_runtime *runtime, const clp_conv_call *call,
                               const clp_conv_pass *pass, const clpool_launch *launch,
                               planned_pass *planned) {
    clp_conv_plan *plan = &planned->plan;
    planned->run = (clp_conv_run){.plan = plan};
    planned->details[0] = '\0';
    plan_key key;
    bool has_key = !clp_is_profiling(runtime) && make_key(runtime, call, pass, launch, &key);
    if (has_key && clp_recall_plan(runtime, &key, sizeof key, plan, sizeof *plan))
        return CLPOOL_OK;

    clpool_axis axes[CLPOOL_MAX_WINDOW_RANK];
    CLP_TRY(clp_check_conv_pass(call, pass, clpool_runtime_device(runtime), axes));
    clp_conv_problem problem = clp_pose_conv(call, pass, axes, launch->accumulate);
    int64_t bytes = describe_pass(pass, planned->details, sizeof planned->details);
    clp_guide guide;
    CLP_TRY(clp_find_guide(runtime, launch, call->trial, clp_write_conv_key,
                           &(clp_checked_conv_pass){call, pass, axes}, &guide));
    CLP_TRY(clp_choose_conv_variant(runtime, &problem, guide, plan, planned->details,
                                    sizeof planned->details));
    plan->bytes = bytes;
    for (size_t i = 0; i < plan->kernel_count; i++) {
        clp_conv_kernel *kernel = &plan->kernels[i];
        CLP_TRY(clp_get_program(runtime, kernel->source, kernel->defines, &kernel->program,
                                &planned->run.costs[i]));
        clp_note_launch(&guide, kernel->program, &plan->problem.arguments,
                        sizeof plan->problem.arguments, kernel->work_items, kernel->group_size);
    }
    if (has_key)
        clp_remember_plan(runtime, &key, sizeof key, plan, sizeof *plan);
    return CLPOOL_OK;
}

static clpool_status check_buffers(const clpool_runtime *runtime, const clp_conv_call *call) {
    clp_operand operands[CLP_CONV_MAX_PASSES * CLP_CONV_ROLES] = {0};
    for (size_t i = 0; i < call->pass_count; i++)
        memcpy(operands + i * CLP_CONV_ROLES, call->passes[i].operands,
               sizeof call->passes[i].operands);
    return clp_check_buffers(runtime, operands, call->pass_count * CLP_CONV_ROLES, NULL);
}

/* Fills in the run but for the workspace, and checks each of its kernels. */
static clpool_status bind(const char *name, const clp_conv_pass *pass, const clpool_launch *launch,
                          planned_pass *planned) {
    const clp_conv_plan *plan = &planned->plan;
    clp_conv_run *run = &planned->run;
    for (int buffer = 0; buffer < CLP_CONV_WORKSPACE; buffer++) {
        const clpool_tensor *tensor = clp_conv_operand(pass, buffer)->tensor;
        run->buffers[buffer] = tensor && clp_tensor_span(tensor).end ? tensor->buffer : NULL;
    }
    run->record = (clp_dispatch){.global = {1, 1, 1},
                                 .local = {1, 1, 1},
                                 .buffers = run->buffers,
                                 .buffer_count = CLP_CONV_BUFFERS,
                                 .arguments_size = sizeof(clp_conv_arguments),
                                 .operation = name,
                                 .variant = plan->variant,
                                 .details = planned->details};
    for (size_t i = 0; i < plan->kernel_count; i++) {
        clp_dispatch dispatch = run->record;
        dispatch.program = plan->kernels[i].program;
        dispatch.local[0] = (size_t)plan->kernels[i].group_size;
        CLP_TRY(clp_check_dispatch(&dispatch, launch));
    }
    return CLPOOL_OK;
}

static clpool_status enqueue_own_way(clpool_runtime *none, const void *call,
                                     const clpool_launch *launch) {
    (void)none, (void)launch;
    clp_conv_run *const *run = call;
    return (*run)->plan->enqueue(*run);
}

static clpool_status enqueue(clp_conv_run *run, clp_sequence *sequence) {
    const clp_conv_plan *plan = run->plan;
    run->sequence = sequence;
    run->buffers[CLP_CONV_WORKSPACE] = sequence->scratch;
    if (plan->enqueue && !sequence->next.compile_only)
        return clp_enter_compiler(enqueue_own_way, &run); /* CLBlast compiles as it goes */
    for (size_t i = 0; i < plan->kernel_count; i++)
        CLP_TRY(clp_launch_conv_kernel(run, i, &plan->problem.arguments,
                                       plan->kernels[i].work_items, CLP_CONV_IN));
    return CLPOOL_OK;
}

clpool_status clp_enqueue_conv(clpool_runtime *runtime, const clp_conv_call *call,
                               const clpool_launch *launch) {
    CLP_TRY(clp_check_launch(runtime, launch));
    if (launch->tuning && !call->trial)
        CLP_TRY(clp_tune_conv(runtime, call, launch));
    planned_pass planned[CLP_CONV_MAX_PASSES];
    size_t count = call->pass_count;
    int64_t workspace_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const clp_conv_plan *plan = &planned[i].plan;
        CLP_TRY(plan_pass(runtime, call, &call->passes[i], launch, &planned[i]));
        int64_t element_size = (int64_t)clpool_dtype_size(plan->problem.sum_type);
        workspace_bytes = clp_max(workspace_bytes, plan->workspace_elements * element_size);
    }
    if (!launch->compile_only)
        CLP_TRY(check_buffers(runtime, call));
    for (size_t i = 0; i < count; i++)
        CLP_TRY(bind(call->name, &call->passes[i], launch, &planned[i]));
    if (clp_only_plans(call->trial))
        return CLPOOL_OK;

    clp_sequence sequence;
    CLP_TRY(clp_begin_sequence(runtime, launch, (clp_scratch){workspace_bytes, true}, &sequence));
    clpool_status status = CLPOOL_OK;
    for (size_t i = 0; i < count && status == CLPOOL_OK; i++)
        status = enqueue(&planned[i].run, &sequence);
    return clp_end_sequence(&sequence, status);
}

static clpool_status enqueue_call(clpool_runtime *runtime, const void *call,
                                  const clpool_launch *launch) {
    return clp_enqueue_conv(runtime, call, launch);
}

clpool_status clp_run_conv(clpool_runtime *runtime, const clp_conv_call *call,
                           const clpool_launch *launch) {
    return clp_enter(call->name, enqueue_call, runtime, call, launch);
}
