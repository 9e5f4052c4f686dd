#include "engine/schedule.h"

#include "core/arithmetic.h"
#include "core/tensor.h"
#include "runtime/allocator.h"
#include "runtime/buffers.h"
#include "runtime/driver.h"
#include "runtime/hash.h"
#include "runtime/stack.h"

#include <clpool/conv.h>
#include <stdlib.h>
#include <string.h>

void clp_open_schedule(clp_schedule *schedule) {
    schedule->count = 0;
    schedule->capacity = CLP_FEW_TASKS;
    schedule->tasks = schedule->few;
    schedule->hidden = false;
}

void clp_close_schedule(clp_schedule *schedule) {
    if (schedule->tasks != schedule->few)
        free(schedule->tasks);
}

static size_t list_operands(const clp_call *call, bool accumulate, clp_operand *operands) {
    const clp_op *op = call->op;
    size_t count = 0;
    for (size_t i = 0; i < clp_tensor_count(call); i++) {
        if (!clp_is_among(call, i, op->inputs | op->outputs))
            continue;
        bool written = clp_is_among(call, i, op->outputs);
        operands[count++] =
            (clp_operand){.name = clp_arg_name(op, i),
                          .item = i < CLP_LIST ? 0 : i - CLP_LIST + 1,
                          .tensor = clp_tensor_at(call, i),
                          .written = written,
                          .call = call,
                          .arg = i < CLP_LIST ? CLP_ARG(i) : 0,
                          .in_place = i < CLP_LIST ? op->in_place[i] : 0,
                          .read_back = clp_is_among(call, i, op->read_back)
                                           ? "an output that holds intermediate results"
                                       : written && accumulate ? "an output that accumulates"
                                                               : NULL};
    }
    return count;
}

clpool_status clp_check_call_buffers(const clpool_runtime *runtime, const clp_call *calls,
                                     size_t count, const clpool_launch *launch, bool *misaligned) {
    *misaligned = false;
    if (launch->compile_only)
        return CLPOOL_OK;
    size_t most = 0, listed = 0;
    for (size_t i = 0; i < count; i++)
        most += clp_tensor_count(&calls[i]);
    clp_operand few[32], *operands = most <= CLP_COUNT(few) ? few : malloc(most * sizeof *few);
    if (!operands)
        return CLP_OUT_OF_HOST_MEMORY();
    for (size_t i = 0; i < count; i++)
        listed += list_operands(&calls[i], launch->accumulate, operands + listed);
    clpool_status status =
        listed ? clp_check_buffers(runtime, operands, listed, misaligned) : CLPOOL_OK;
    if (operands != few)
        free(operands);
    return status;
}

static clp_dispatch dispatch_of(clp_running *running, size_t kernel, const void *arguments,
                                int64_t work_items) {
    clp_task *task = running->task;
    clp_dispatch dispatch = running->record;
    const char *aside = task->launches[kernel].aside;
    int64_t group = task->launches[kernel].group_size;
    dispatch.program = task->launches[kernel].program;
    dispatch.first = (size_t)task->launches[kernel].first;
    dispatch.work_items =
        (size_t)clp_round_up(work_items ? work_items : task->launches[kernel].work_items, group);
    dispatch.group_size = (size_t)group;
    dispatch.arguments = arguments;
    dispatch.bytes = aside ? 0 : task->bytes;
    dispatch.details = aside && *aside ? aside : dispatch.details;
    dispatch.build_cost = task->launches[kernel].cost;
    task->launches[kernel].cost = (clp_build_cost){0};
    return dispatch;
}

clpool_status clp_launch_kernel(clp_running *running, size_t kernel, const void *arguments,
                                int64_t work_items) {
    clp_dispatch dispatch = dispatch_of(running, kernel, arguments, work_items);
    size_t end = dispatch.first + dispatch.work_items,
           slice = (size_t)running->task->launches[kernel].slice;
    if (!slice || running->sequence->next.compile_only)
        return clp_run_step(running->sequence, &dispatch);
    double bytes_each = (double)dispatch.bytes / (double)dispatch.work_items;
    for (; dispatch.first < end;
         dispatch.first += slice, dispatch.build_cost = (clp_build_cost){0}) {
        dispatch.work_items = end - dispatch.first < slice ? end - dispatch.first : slice;
        dispatch.bytes = (int64_t)(bytes_each * (double)dispatch.work_items);
        CLP_TRY(clp_run_step(running->sequence, &dispatch));
    }
    return CLPOOL_OK;
}

/* Returns the task's argument block. */
static const void *start(clp_running *running, const clp_call *call, const clp_schedule *schedule,
                         clp_task *task, clp_sequence *sequence) {
    const clp_family *family = call->op->family;
    const clp_layout *layout = &family->layout;
    if (call->scalars)
        memcpy(task->problem.room + family->scalars.offset, call->scalars, family->scalars.size);
    if (call->epilogue.activation)
        memcpy(task->problem.room + family->epilogue.offset,
               &(clp_epilogue_arguments){clp_real_of(call->epilogue.alpha),
                                         clp_real_of(call->epilogue.beta)},
               family->epilogue.size);
    *running = (clp_running){.call = call,
                             .problem = (const clp_problem *)&task->problem,
                             .sequence = sequence,
                             .record = {.buffers = running->buffers,
                                        .buffer_count = layout->buffer_count,
                                        .arguments_size = layout->arguments_size,
                                        .operation = schedule->hidden ? NULL : call->op->name,
                                        .variant = task->variant,
                                        .details = task->details},
                             .task = task};
    for (size_t i = 0; i < layout->buffer_count; i++)
        if (task->buffers[i] >= 0)
            running->buffers[i] = clp_tensor_at(call, (size_t)task->buffers[i])->buffer;
        else if (task->buffers[i] == CLP_SCRATCH_BUFFER && sequence)
            running->buffers[i] = sequence->scratch;
    return task->problem.room + layout->arguments_offset;
}

static clpool_status enqueue_own_way(clpool_runtime *none, const void *context,
                                     const clpool_launch *launch) {
    (void)none, (void)launch;
    clp_running *const *running = context;
    return (*running)->task->enqueue(*running);
}

static clpool_status run_schedule(const clp_call *call, clp_schedule *schedule,
                                  clp_sequence *sequence) {
    for (clp_task *task = schedule->tasks; task < schedule->tasks + schedule->count; task++) {
        clp_running step, *running = &step;
        const void *arguments = start(running, call, schedule, task, sequence);
        if (task->enqueue && !sequence->next.compile_only) {
            CLP_TRY(
                clp_enter_compiler(enqueue_own_way, &running)); /* CLBlast compiles as it goes */
            continue;
        }
        for (size_t i = 0; i < task->launch_count; i++)
            CLP_TRY(clp_launch_kernel(running, i, arguments, 0));
    }
    return CLPOOL_OK;
}

void clpool_release_packed_weights(clpool_packed_weights *packed) {
    if (packed && packed->buffer)
        clReleaseMemObject(packed->buffer);
    if (packed)
        *packed = (clpool_packed_weights){0};
}

/* The caller's buffer is the scratch of the call's one task. */
static clpool_status run_with_packing(clpool_runtime *runtime, const clp_call *call,
                                      clp_schedule *schedule, const clpool_launch *launch) {
    clpool_packed_weights *packed = launch->packed_weights;
    clp_task *task = schedule->tasks;
    CLP_TRY(clp_check_reserved("the packed weights", packed->reserved, sizeof packed->reserved));
    if (packed->bytes < task->scratch.bytes) {
        clpool_release_packed_weights(packed);
        CLP_TRY(clp_create_buffer(runtime, task->scratch.bytes, NULL, &packed->buffer));
        packed->bytes = task->scratch.bytes;
    }
    uint64_t key = XXH3_64bits_withSeed(&call->tensors[task->packing.tensor]->buffer,
                                        sizeof(cl_mem), task->packing.order);
    clp_sequence sequence;
    CLP_TRY(clp_begin_sequence(runtime, launch, (clp_scratch){0}, &sequence));
    sequence.scratch = packed->buffer;
    clp_running running;
    const void *arguments = start(&running, call, schedule, task, &sequence);
    clpool_status status = CLPOOL_OK;
    for (size_t i = packed->key == key; i < task->launch_count && status == CLPOOL_OK; i++)
        status = clp_launch_kernel(&running, i, arguments, 0);
    packed->key = status == CLPOOL_OK ? key : 0;
    return clp_end_sequence(&sequence, status);
}

clpool_status clp_run_schedules(clpool_runtime *runtime, const clp_call *calls,
                                clp_schedule *schedules, size_t count,
                                const clpool_launch *launch) {
    clp_task *first = schedules->tasks;
    if (launch->packed_weights && !launch->compile_only && schedules->count == 1 &&
        first->packing.order && !first->enqueue)
        return run_with_packing(runtime, calls, schedules, launch);
    if (count == 1 && schedules->count == 1 && first->launch_count == 1 && !first->scratch.bytes &&
        !first->enqueue &&
        !first->launches->slice) { /* the usual call, which needs no event of its own */
        clp_running running;
        const void *arguments = start(&running, calls, schedules, first, NULL);
        clp_dispatch dispatch = dispatch_of(&running, 0, arguments, 0);
        return clp_run(runtime, &dispatch, launch);
    }
    clp_scratch scratch = {0};
    for (const clp_schedule *each = schedules; each < schedules + count; each++)
        for (const clp_task *task = each->tasks; task < each->tasks + each->count; task++) {
            scratch.bytes = clp_max(scratch.bytes, task->scratch.bytes);
            scratch.in_workspace |= task->scratch.in_workspace && !each->hidden;
        }
    clp_sequence sequence;
    CLP_TRY(clp_begin_sequence(runtime, launch, scratch, &sequence));
    sequence.discards_scratch = schedules->hidden;
    /* Where a kernel on trial leaves a table unwritten, the next must not follow stale entries. */
    clpool_status status = schedules->hidden && scratch.bytes
                               ? CLP_CL(clEnqueueFillBuffer, launch->queue, sequence.scratch,
                                        &(cl_uchar){0}, 1, 0, (size_t)scratch.bytes, 0, NULL, NULL)
                               : CLPOOL_OK;
    for (size_t i = 0; i < count && status == CLPOOL_OK; i++)
        status = run_schedule(&calls[i], &schedules[i], &sequence);
    return clp_end_sequence(&sequence, status);
}
