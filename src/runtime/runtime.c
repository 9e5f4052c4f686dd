#include "platform/environment.h"
#include "runtime/devices.h"
#include "runtime/driver.h"
#include "runtime/gemm.h"
#include "runtime/stack.h"
#include "runtime/state.h"

#include <inttypes.h>
#include <stdlib.h>

static clpool_status check_options(const clpool_options *options) {
    CLP_TRY(clp_check_reserved("options", options->reserved_flags, sizeof options->reserved_flags));
    CLP_TRY(clp_check_reserved("options", options->reserved, sizeof options->reserved));
    if (options->queue && options->device)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "options has both a queue and the device \"%s\"; give only one",
                        options->device);
    if (options->always_prove && options->never_prove)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "options has both always_prove and never_prove");
    if (options->cache_limit_bytes < 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "cache_limit_bytes is negative: %" PRId64,
                        options->cache_limit_bytes);
    if (options->workspace_limit_bytes < 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "workspace_limit_bytes is negative: %" PRId64,
                        options->workspace_limit_bytes);
    if (options->borrow_limit_bytes < 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "borrow_limit_bytes is negative: %" PRId64,
                        options->borrow_limit_bytes);
    return CLPOOL_OK;
}

static clpool_status adopt_queue(clpool_runtime *runtime, cl_command_queue queue) {
    cl_context context;
    cl_device_id id;
    CLP_TRY(CLP_QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, cl_context, &context));
    CLP_TRY(CLP_QUERY(clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE, cl_device_id, &id));
    CLP_TRY(clp_adopt_device(id, &runtime->device));
    CLP_TRY(CLP_CL(clRetainContext, context));
    runtime->context = context;
    CLP_TRY(CLP_CL(clRetainCommandQueue, queue));
    runtime->queue = queue;
    return CLPOOL_OK;
}

static clpool_status create_queue(clpool_runtime *runtime, const char *request) {
    CLP_TRY(clp_choose_device(request, &runtime->device));
    cl_device_id id = runtime->device.id;
    cl_platform_id platform;
    CLP_TRY(CLP_QUERY(clGetDeviceInfo, id, CL_DEVICE_PLATFORM, cl_platform_id, &platform));
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    cl_int code;
    runtime->context = clCreateContext(properties, 1, &id, NULL, NULL, &code);
    CLP_TRY(clp_driver_status("clCreateContext", code));
    runtime->queue = clCreateCommandQueue(
        runtime->context, id, clp_is_profiling(runtime) ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    return clp_driver_status("clCreateCommandQueue", code);
}

/* Leaves `value` alone if the variable is unset. */
static clpool_status read_switch(const char *variable, bool *value) {
    const char *setting = clp_environment(variable);
    if (setting && strcmp(setting, "on") != 0 && strcmp(setting, "off") != 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s is \"%s\"; it must be on or off", variable,
                        setting);
    *value = setting ? strcmp(setting, "on") == 0 : *value;
    return CLPOOL_OK;
}

static clpool_status read_switches(clpool_runtime *runtime, const clpool_options *options) {
    runtime->allows_winograd = options->allow_winograd;
    if (!options->allow_winograd)
        CLP_TRY(read_switch("CLPOOL_WINOGRAD", &runtime->allows_winograd));
    bool is_told = options->always_prove || options->never_prove;
    /* The tests have run the CPU devices of two drivers. */
    runtime->proves = is_told ? options->always_prove : !clp_takes_clang_builtins(&runtime->device);
    return is_told ? CLPOOL_OK : read_switch("CLPOOL_PROOF", &runtime->proves);
}

typedef struct creation {
    const clpool_options *options;
    clpool_runtime **result;
} creation;

static clpool_status create(clpool_runtime *none, const void *call, const clpool_launch *launch) {
    (void)none, (void)launch;
    const creation *asked = call;
    const clpool_options *options = asked->options;
    CLP_TRY(check_options(options));
    clpool_runtime *runtime = calloc(1, sizeof *runtime);
    if (!runtime)
        return CLP_OUT_OF_HOST_MEMORY();
    clp_init_programs(&runtime->programs, options);
    clp_init_plans(&runtime->plans);
    clp_init_allocator(&runtime->allocator, options);
    clp_init_tuning(&runtime->tuning);

    clpool_status status = clp_create_profiler(options, &runtime->profiler);
    if (status == CLPOOL_OK)
        status = options->queue ? adopt_queue(runtime, options->queue)
                                : create_queue(runtime, options->device);
    if (status == CLPOOL_OK)
        status = read_switches(runtime, options);
    if (status == CLPOOL_OK)
        status = clp_init_compiler(&runtime->programs.compiler, runtime->context, &runtime->device);
    if (status == CLPOOL_OK)
        status = clp_load_tuning(&runtime->tuning, options, &runtime->device);
    if (status == CLPOOL_OK)
        *asked->result = runtime;
    else
        clpool_runtime_destroy(runtime);
    return status;
}

clpool_status clpool_runtime_create(const clpool_options *options, clpool_runtime **runtime) {
    static const clpool_options defaults;
    if (!runtime)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "runtime_create: runtime is NULL");
    *runtime = NULL;
    return clp_enter("runtime_create", create, NULL,
                     &(creation){options ? options : &defaults, runtime}, NULL);
}

static clpool_status destroy(clpool_runtime *runtime, const void *call,
                             const clpool_launch *launch) {
    (void)call, (void)launch;
    if (runtime->profiler)
        clp_destroy_profiler(runtime->profiler);
#if CLP_WITH_CLBLAST
    clp_release_gemm_programs(runtime);
#endif
    clp_destroy_allocator(runtime);
    clp_destroy_tuning(&runtime->tuning);
    clp_destroy_plans(&runtime->plans);
    clp_destroy_programs(&runtime->programs);
    if (runtime->queue)
        clReleaseCommandQueue(runtime->queue);
    if (runtime->context)
        clReleaseContext(runtime->context);
    free(runtime);
    return CLPOOL_OK;
}

/* If there is no stack to be had, leaking is better than crashing. */
void clpool_runtime_destroy(clpool_runtime *runtime) {
    if (runtime)
        clp_enter("runtime_destroy", destroy, runtime, NULL, NULL);
}

const clpool_device *clpool_runtime_device(const clpool_runtime *runtime) {
    return runtime ? &runtime->device : NULL;
}

cl_context clpool_runtime_context(const clpool_runtime *runtime) {
    return runtime ? runtime->context : NULL;
}

cl_command_queue clpool_runtime_queue(const clpool_runtime *runtime) {
    return runtime ? runtime->queue : NULL;
}

bool clp_is_profiling(const clpool_runtime *runtime) {
    return runtime->profiler != NULL;
}

static clpool_status finish(clpool_runtime *runtime, const void *call,
                            const clpool_launch *launch) {
    (void)call, (void)launch;
    CLP_TRY(clp_check_launch(runtime, NULL));
    CLP_TRY(CLP_CL(clFinish, runtime->queue));
    if (runtime->profiler)
        clp_report_ended(runtime->profiler);
    clp_save_launched_programs(&runtime->programs);
    return CLPOOL_OK;
}

clpool_status clpool_finish(clpool_runtime *runtime) {
    return clp_enter("finish", finish, runtime, NULL, NULL);
}
