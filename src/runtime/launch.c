#include "runtime/launch.h"

#include "runtime/driver.h"
#include "runtime/ordering.h"

static clpool_status check_queue(const clpool_runtime *runtime, cl_command_queue queue) {
    cl_context context;
    cl_device_id device;
    CLP_TRY(CLP_QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, cl_context, &context));
    CLP_TRY(CLP_QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, cl_device_id, &device));
    if (context != runtime->context || device != runtime->device.id)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "launch.queue belongs to another %s than the runtime's",
                        context != runtime->context ? "context" : "device");
    return CLPOOL_OK;
}

static clpool_status check_wait_list(const clpool_runtime *runtime, const clpool_launch *launch) {
    if (launch->wait_count > 0 && !launch->wait_list)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "launch.wait_count is %zu, but wait_list is NULL",
                        launch->wait_count);
    if (launch->wait_count > CL_UINT_MAX)
        return CLP_FAIL(CLPOOL_TOO_LARGE, "launch.wait_count is %zu; OpenCL takes at most %u",
                        launch->wait_count, CL_UINT_MAX);
    for (size_t i = 0; i < launch->wait_count; i++) {
        cl_event event = launch->wait_list[i];
        cl_context context;
        if (!event)
            return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "launch.wait_list[%zu] is NULL", i);
        CLP_TRY(CLP_QUERY(clGetEventInfo, event, CL_EVENT_CONTEXT, cl_context, &context));
        if (context != runtime->context)
            return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                            "launch.wait_list[%zu] belongs to another context than the runtime's",
                            i);
    }
    return CLPOOL_OK;
}

clpool_status clp_check_launch(const clpool_runtime *runtime, const clpool_launch *launch) {
    if (!runtime)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "runtime is NULL");
    if (!launch)
        return CLPOOL_OK;
    CLP_TRY(clp_check_reserved("launch", launch->reserved_flags, sizeof launch->reserved_flags));
    CLP_TRY(clp_check_reserved("launch", launch->reserved, sizeof launch->reserved));
    if (launch->queue)
        CLP_TRY(check_queue(runtime, launch->queue));
    return check_wait_list(runtime, launch);
}

/* Needs the program's lock: a kernel's arguments are shared until it is enqueued. */
static clpool_status enqueue(const clp_dispatch *dispatch, clp_ordering order, cl_event *event) {
    cl_kernel kernel = dispatch->program->executable.kernel;
    cl_uint buffer_count = (cl_uint)dispatch->buffer_count;
    for (cl_uint i = 0; i < buffer_count; i++)
        CLP_TRY(CLP_CL(clSetKernelArg, kernel, i, sizeof(cl_mem), &dispatch->buffers[i]));
    CLP_TRY(CLP_CL(clSetKernelArg, kernel, buffer_count, dispatch->arguments_size,
                   dispatch->arguments));
    return CLP_CL(clEnqueueNDRangeKernel, order.queue, kernel, 1,
                  dispatch->first ? &dispatch->first : NULL, &dispatch->work_items,
                  &dispatch->group_size, order.wait_count, order.wait_list, event);
}

/* Events cost time, so one is made only if it has a use. */
static clpool_status run_kernel(clpool_runtime *runtime, const clp_dispatch *dispatch,
                                const clpool_launch *launch) {
    clp_ordering order = clp_ordering_of(runtime, launch);
    clp_program *program = dispatch->program;
    bool unsaved = program->unsaved, profiling = clp_is_profiling(runtime) && dispatch->operation;
    cl_event event = NULL;
    clp_lock(&program->lock);
    clpool_status status =
        enqueue(dispatch, order, launch->event || unsaved || profiling ? &event : NULL);
    clp_unlock(&program->lock);
    CLP_TRY(status);
    if (unsaved)
        clp_save_program_after(&runtime->programs, program, event);
    if (profiling)
        clp_watch_launch(runtime->profiler, dispatch, order.queue, event);
    if (launch->event)
        *launch->event = event;
    else if (event)
        clReleaseEvent(event);
    return CLPOOL_OK;
}

/* A call with no work keeps its place in the order of events. */
static clpool_status run_nothing(const clpool_runtime *runtime, const clpool_launch *launch) {
    clp_ordering order = clp_ordering_of(runtime, launch);
    if (!launch->event && order.wait_count == 0)
        return CLPOOL_OK;
    cl_event event;
    CLP_TRY(CLP_CL(clEnqueueMarkerWithWaitList, order.queue, order.wait_count, order.wait_list,
                   &event));
    if (launch->event)
        *launch->event = event;
    else
        clReleaseEvent(event);
    return CLPOOL_OK;
}

clpool_status clp_run(clpool_runtime *runtime, const clp_dispatch *dispatch,
                      const clpool_launch *launch) {
    launch = clp_launch_or_defaults(launch);
    clp_save_launched_programs(&runtime->programs);
    if (!launch->compile_only)
        return dispatch ? run_kernel(runtime, dispatch, launch) : run_nothing(runtime, launch);
    if (dispatch)
        clp_save_program(&runtime->programs, dispatch->program);
    if (dispatch && clp_is_profiling(runtime))
        clp_report_untimed(runtime->profiler, dispatch);
    if (launch->event)
        *launch->event = NULL;
    return CLPOOL_OK;
}
