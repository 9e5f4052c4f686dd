/* Checking and converting indices. */
#include <clpool/indices.h>
#include <clpool/memory.h>
#include <inttypes.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/tensor.h"
#include "kernel_sources.h"
#include "ops/pool/operation.h"
#include "ops/pool/plan.h"
#include "runtime/stack.h"

enum {
    MAX_CHECKERS = 2048
};

/* What one work-item of the check reports. */
typedef struct finding {
    int64_t position, index;
} finding;

static void plan_conversion(const clp_problem *problem, const clpool_device *device,
                            clp_plan *plan) {
    clp_plan_cells(plan, problem, device, &clp_kernel_convert_indices, CLP_NO_LANES, 1,
                   clp_suits_cpu_kernels(device));
}

static const clp_variant *const conversion_variants[] = {
    &(const clp_variant){"general", CLP_FOR_ANY, NULL, NULL, plan_conversion},
    NULL,
};

static void plan_check(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    int64_t count = clp_pooled_elements(&problem->arguments);
    clp_start_plan(plan, problem, device, &clp_kernel_check_indices, CLP_NO_LANES, 1, true);
    clp_walk_grid(plan, device, clp_cell_grid(problem, false, CLP_NO_LANES, 1), false);
    plan->arguments.share = clp_ceil_div(count, MAX_CHECKERS);
    plan->work_items = (size_t)clp_ceil_div(count, plan->arguments.share);
}

static const clp_variant *const check_variants[] = {
    &(const clp_variant){"general", CLP_FOR_ANY, NULL, NULL, plan_check},
    NULL,
};

static const clp_operation conversion = {
    .name = "convert_indices",
    .inputs = CLP_ROLE(CLP_INDICES),
    .outputs = CLP_ROLE(CLP_CONVERTED),
    .shape_only = CLP_ROLE(CLP_X),
    .unpools = true,
    .steps = {{conversion_variants,
               FOLD_PICK,
               {[SLOT_OUT] = CLP_CONVERTED, [SLOT_INDICES] = CLP_INDICES},
               CLP_NO_ROLE}}};

static const clp_operation check = {.name = "check_indices",
                                    .inputs = CLP_ROLE(CLP_INDICES),
                                    .shape_only = CLP_ROLE(CLP_X),
                                    .unpools = true};

clpool_status clpool_convert_indices(clpool_runtime *runtime, const clpool_window *window,
                                     const clpool_tensor *x, const clpool_tensor *indices,
                                     clpool_index_format format, const clpool_tensor *converted,
                                     const clpool_launch *launch) {
    clp_call call = {
        .operation = &conversion,
        .window = window,
        .new_format = format,
        .tensors = {[CLP_X] = x, [CLP_INDICES] = indices, [CLP_CONVERTED] = converted}};
    return clp_run_call(runtime, &call, launch);
}

static clpool_status report(const clp_call *call, finding bad) {
    const clpool_tensor *x = call->tensors[CLP_X], *indices = call->tensors[CLP_INDICES];
    int64_t position[CLPOOL_MAX_RANK];
    for (int i = indices->rank - 1; i >= 0; i--) {
        position[i] = bad.position % indices->shape[i];
        bad.position /= indices->shape[i];
    }
    int rank = call->window->rank;
    return CLP_FAIL(CLPOOL_BAD_INDEX,
                    "the index %" PRId64 " at %s names no cell of its %s plane in the %s format",
                    bad.index, clp_list_text(indices->rank, position).text,
                    clp_shape_text(rank, x->shape + x->rank - rank).text,
                    clpool_index_format_name(call->window->index_format));
}

/* Hands the kernel's event to the caller only if every index is good. */
static clpool_status search(clpool_runtime *runtime, const clp_plan *plan, const clp_call *call,
                            clpool_launch launch) {
    finding findings[MAX_CHECKERS] = {0};
    clpool_tensor results = {
        .dtype = CLPOOL_INT64, .rank = 1, .shape = {2 * (int64_t)plan->work_items}, .strides = {1}};
    cl_mem buffers[SLOT_COUNT] = {[SLOT_INDICES] = call->tensors[CLP_INDICES]->buffer};
    clp_dispatch dispatch = {.global = {plan->work_items, 1, 1},
                             .local = {plan->group_size, 1, 1},
                             .buffers = buffers,
                             .buffer_count = SLOT_COUNT,
                             .arguments = &plan->arguments,
                             .arguments_size = sizeof plan->arguments,
                             .operation = check.name,
                             .variant = "general",
                             .details = ""};
    CLP_TRY(clp_get_program(runtime, plan->source, plan->defines, &dispatch.program,
                            &dispatch.build_cost));
    if (launch.compile_only)
        return clp_run(runtime, &dispatch, 1, &launch);
    CLP_TRY(clpool_allocate(runtime, &results));
    buffers[SLOT_OUT] = results.buffer;
    cl_event searched = NULL, *wanted = launch.event;
    launch.event = &searched;
    clpool_status status = clp_run(runtime, &dispatch, 1, &launch);
    if (status == CLPOOL_OK)
        status = clpool_download(
            runtime, &results, findings,
            &(clpool_launch){.queue = launch.queue, .wait_list = &searched, .wait_count = 1});
    for (size_t i = 0; i < plan->work_items && status == CLPOOL_OK; i++)
        if (findings[i].position >= 0)
            status = report(call, findings[i]);
    if (status == CLPOOL_OK && wanted)
        *wanted = searched;
    else if (searched)
        clReleaseEvent(searched);
    clpool_release(&results);
    return status;
}

static clpool_status check_indices(clpool_runtime *runtime, const void *context,
                                   const clpool_launch *settings) {
    const clp_call *call = context;
    clpool_launch launch = *settings;
    const clpool_tensor *indices = call->tensors[CLP_INDICES];
    CLP_TRY(clp_check_launch(runtime, &launch));
    const clpool_device *device = clpool_runtime_device(runtime);
    clp_pooling pooling;
    CLP_TRY(clp_check_call(call, device, launch.accumulate, &pooling));
    if (!launch.compile_only)
        CLP_TRY(clp_check_buffers(runtime, &(clp_operand){"indices", indices, false}, 1, NULL));
    int64_t count = clpool_tensor_elements(indices);
    if (count == 0)
        return clp_run(runtime, NULL, 0, &launch);

    clp_problem problem = clp_pose_problem(
        &pooling, FOLD_PICK, (const clpool_tensor *[SLOT_COUNT]){[SLOT_INDICES] = indices});
    clp_plan plan;
    const char *variant;
    char details[1] = "";
    CLP_TRY(clp_choose_variant(check_variants, &problem, device,
                               &(clp_guide){.forced = launch.variant}, &plan, &variant, details,
                               sizeof details));
    return search(runtime, &plan, call, launch);
}

clpool_status clpool_check_indices(clpool_runtime *runtime, const clpool_window *window,
                                   const clpool_tensor *x, const clpool_tensor *indices,
                                   const clpool_launch *launch) {
    clp_call call = {
        .operation = &check, .window = window, .tensors = {[CLP_X] = x, [CLP_INDICES] = indices}};
    return clp_enter(check.name, check_indices, runtime, &call, launch);
}
