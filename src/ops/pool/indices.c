/* Checking and converting indices. */
#include <clpool/indices.h>
#include <clpool/memory.h>
#include <inttypes.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "core/tensor.h"
#include "kernel_sources.h"
#include "ops/pool/family.h"
#include "ops/pool/plan.h"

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

static clpool_status report(const clp_call *call, finding bad) {
    const clpool_tensor *x = call->tensors[CLP_X], *indices = call->tensors[CLP_INDICES];
    const clpool_window *window = &call->attrs->window;
    int64_t position[CLPOOL_MAX_RANK];
    for (int i = indices->rank - 1; i >= 0; i--) {
        position[i] = bad.position % indices->shape[i];
        bad.position /= indices->shape[i];
    }
    return CLP_FAIL(CLPOOL_BAD_INDEX,
                    "the index %" PRId64 " at %s names no cell of its %s plane in the %s format",
                    bad.index, clp_list_text(indices->rank, position).text,
                    clp_shape_text(window->rank, x->shape + x->rank - window->rank).text,
                    clpool_index_format_name(window->index_format));
}

static int64_t count_checkers(const clp_pool_arguments *a) {
    return clp_ceil_div(clp_pooled_elements(a), a->share);
}

static clpool_status search(clp_running *running) {
    const clp_pool_arguments *a = &running->problem->arguments;
    const clp_sequence *sequence = running->sequence;
    finding findings[MAX_CHECKERS] = {0};
    int64_t count = count_checkers(a);
    clpool_tensor results = {.buffer = sequence->scratch,
                             .dtype = CLPOOL_INT64,
                             .rank = 1,
                             .shape = {2 * count},
                             .strides = {1}};
    CLP_TRY(clp_launch_kernel(running, 0, a, 0));
    CLP_TRY(clpool_download(sequence->runtime, &results, findings,
                            &(clpool_launch){.queue = sequence->next.queue,
                                             .wait_list = &sequence->last,
                                             .wait_count = 1}));
    for (int64_t i = 0; i < count; i++)
        if (findings[i].position >= 0)
            return report(running->call, findings[i]);
    return CLPOOL_OK;
}

static void plan_check(const clp_problem *problem, const clpool_device *device, clp_plan *plan) {
    clp_pool_arguments *a = &plan->problem->arguments;
    clp_start_plan(plan, problem, device, &clp_kernel_check_indices, CLP_NO_LANES, 1, true);
    clp_walk_grid(plan, device, clp_cell_grid(problem, false, CLP_NO_LANES, 1), false);
    a->share = clp_ceil_div(clp_pooled_elements(a), MAX_CHECKERS);
    plan->kernels->work_items = count_checkers(a);
    plan->buffers[SLOT_OUT] = CLP_SCRATCH_BUFFER;
    plan->scratch.bytes = count_checkers(a) * (int64_t)sizeof(finding);
    plan->enqueue = search;
}

static const clp_variant *const check_variants[] = {
    &(const clp_variant){"general", CLP_FOR_ANY, NULL, NULL, plan_check},
    NULL,
};

static const clp_pool_op conversion = {
    .op = {.name = "convert_indices",
           .family = &clp_pool_family,
           .inputs = CLP_ARG(CLP_INDICES),
           .outputs = CLP_ARG(CLP_CONVERTED),
           .exact = true},
    .shape_only = CLP_ARG(CLP_X),
    .unpools = true,
    .steps = {{.variants = conversion_variants,
               .reduction = REDUCE_PICK,
               .slots = {[SLOT_OUT] = CLP_CONVERTED, [SLOT_INDICES] = CLP_INDICES}}}};

static const clp_pool_op check = {
    .op = {.name = "check_indices", .family = &clp_pool_family, .inputs = CLP_ARG(CLP_INDICES)},
    .shape_only = CLP_ARG(CLP_X),
    .unpools = true,
    .steps = {{.variants = check_variants,
               .reduction = REDUCE_PICK,
               .slots = {[SLOT_INDICES] = CLP_INDICES}}}};

clpool_status clpool_convert_indices(clpool_runtime *runtime, const clpool_window *window,
                                     const clpool_tensor *x, const clpool_tensor *indices,
                                     clpool_index_format format, const clpool_tensor *converted,
                                     const clpool_launch *launch) {
    clp_call call = {
        .op = &conversion.op,
        .tensors = {[CLP_X] = x, [CLP_INDICES] = indices, [CLP_CONVERTED] = converted}};
    return clp_run_pooling(runtime, call, window, 0, format, launch);
}

clpool_status clpool_check_indices(clpool_runtime *runtime, const clpool_window *window,
                                   const clpool_tensor *x, const clpool_tensor *indices,
                                   const clpool_launch *launch) {
    clp_call call = {.op = &check.op, .tensors = {[CLP_X] = x, [CLP_INDICES] = indices}};
    return clp_run_pooling(runtime, call, window, 0, 0, launch);
}
