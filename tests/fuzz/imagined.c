#include "imagined.h"

#include "engine/rehearsal.h"
#include "fuzz.h"
#include "runtime/gemm.h"
#include "runtime/state.h"

#include <clpool/clpool.h>

/* The linker puts each of these in place of a way to the driver or the disk. */
#define STAND_IN(type, name, ...)                                                                  \
    __typeof__(name) __wrap_##name, __real_##name;                                                 \
    type __wrap_##name(__VA_ARGS__)

enum {
    MOST_OPERATIONS = 256,
    MOST_CALLS = 16,
    LARGEST_KNOWN = 1 << 20,    /* elements of a known answer's tensors */
    LARGEST_WORKED_OUT = 1 << 9 /* more would take most of the time */
};

struct _cl_mem {
    size_t bytes;
    cl_mem_flags flags;
    uintptr_t host;
};

static clpool_runtime imagined;
static clp_program program;
static clp_setting tuned;
static struct {
    const char *name;
    long accepted;
} operations[MOST_OPERATIONS];

static long *accepted_of(const char *name) {
    int i = 0;
    while (operations[i].name && strcmp(operations[i].name, name) != 0)
        i++;
    operations[i].name = name;
    return &operations[i].accepted;
}

long count_accepted(const char *operation) {
    return *accepted_of(operation);
}

void report_accepted(void) {
    for (int i = 0; operations[i].name; i++)
        fprintf(stderr, "accepted %ld of %s\n", operations[i].accepted, operations[i].name);
}

clpool_runtime *imagine_runtime(source *from) {
    bool small = draw_rarely(from);
    imagined.device = (clpool_device){.kind = draw_below(from, 2),
                                      .compute_units = small ? 1 : 80,
                                      .memory_bytes = (int64_t)1 << 36,
                                      .max_allocation_bytes = (int64_t)1 << (small ? 27 : 34),
                                      .local_memory_bytes = small ? 16 << 10 : 64 << 10,
                                      .cache_bytes = small ? 0 : 32 << 20,
                                      .max_work_group_size = small ? 64 : 1024,
                                      .has_float64 = !small};
    imagined.proves = draw_below(from, 4) == 3;
    imagined.allows_winograd = draw_rarely(from);
    program.executable.max_group_size = draw_rarely(from) ? 32 : 1024;
    tuned = (clp_setting){0};
    clp_init_programs(&imagined.programs, &(clpool_options){.no_disk_cache = true});
    clp_init_plans(&imagined.plans);
    clp_init_allocator(&imagined.allocator, &(clpool_options){0});
    clp_init_tuning(&imagined.tuning);
    return &imagined;
}

void forget_runtime(void) {
    clp_destroy_plans(&imagined.plans);
    clp_destroy_programs(&imagined.programs);
}

/* Buffers */

cl_mem imagine_buffer(source *from, int number) {
    static struct _cl_mem buffers[IMAGINED_BUFFERS];
    static const cl_mem_flags flags[] = {CL_MEM_USE_HOST_PTR, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};
    REQUIRE(number < IMAGINED_BUFFERS);
    buffers[number] = (struct _cl_mem){.bytes = SIZE_MAX};
    if (draw_rarely(from)) {
        buffers[number].bytes = draw_below(from, 2) ? (size_t)draw_number(from) : SIZE_MAX;
        buffers[number].flags = flags[draw_below(from, 3)];
        buffers[number].host = 4096 + (uintptr_t)draw_below(from, 256);
    }
    return &buffers[number];
}

STAND_IN(cl_int, clGetMemObjectInfo, cl_mem buffer, cl_mem_info name, size_t size, void *value,
         size_t *size_out) {
    if (size_out)
        *size_out = size;
    memset(value, 0, size); /* the context, and the parent */
    if (name == CL_MEM_TYPE)
        *(cl_mem_object_type *)value = CL_MEM_OBJECT_BUFFER;
    else if (name == CL_MEM_SIZE)
        *(size_t *)value = buffer->bytes;
    else if (name == CL_MEM_FLAGS)
        *(cl_mem_flags *)value = buffer->flags;
    else if (name == CL_MEM_HOST_PTR)
        memcpy(value, &buffer->host, size);
    return CL_SUCCESS;
}

/* Tuning */

void imagine_tuning(source *from, const char *variant) {
    snprintf(tuned.variant, sizeof tuned.variant, "%s", variant);
    for (int knob = 0; knob < CLP_KNOB_COUNT; knob++) {
        const clp_knob_range *range = &clp_knob_ranges[knob];
        int value = draw_below(from, range->count + 1);
        tuned.knobs.set[knob] = value > 0;
        tuned.knobs.values[knob] = value ? range->values[value - 1] : 0;
    }
}

STAND_IN(bool, clp_has_tuning, clp_tuning_table *table) {
    (void)table;
    return *tuned.variant;
}

STAND_IN(clp_setting, clp_look_up_setting, clp_tuning_table *table, const char *problem,
         int64_t batch) {
    (void)table;
    REQUIRE(batch > 0 && !strpbrk(problem, "\t\n"));
    return tuned;
}

/* Programs and launches */

/* The thousands of calls that a batch of products may be would only take time. */
STAND_IN(clpool_status, clp_execute, clpool_runtime *runtime, const clp_call *calls, size_t count,
         const clpool_launch *launch) {
    return __real_clp_execute(runtime, calls, count < MOST_CALLS ? count : MOST_CALLS, launch);
}

STAND_IN(clpool_status, clp_get_program, clpool_runtime *runtime, const clp_kernel_source *kernel,
         const char *defines, bool again, clp_program **made, clp_build_cost *cost) {
    (void)runtime, (void)again, (void)cost;
    REQUIRE(kernel && strlen(defines) + 1 < sizeof(((clp_kernel *)NULL)->defines));
    *made = &program;
    return CLPOOL_OK;
}

STAND_IN(clpool_status, clp_gemm_scratch_bytes, const clpool_runtime *runtime, clp_gemm gemm,
         int64_t *bytes) {
    (void)runtime, (void)gemm;
    *bytes = 0;
    return CLPOOL_OK;
}

static void require_launchable(const clp_call *call, const clp_task *task, bool has_buffers) {
    REQUIRE(task->scratch.bytes >= 0 && task->bytes >= 0);
    for (size_t i = 0; i < task->launch_count; i++) {
        REQUIRE(task->launches[i].work_items > 0 && task->launches[i].first >= 0);
        REQUIRE(task->launches[i].group_size > 0 && task->launches[i].slice >= 0);
        REQUIRE(task->launches[i].group_size <= imagined.device.max_work_group_size);
        REQUIRE(task->launches[i].group_size <= (int64_t)program.executable.max_group_size);
    }
    for (size_t i = 0; i < call->op->family->layout.buffer_count && has_buffers; i++) {
        if (task->buffers[i] < 0)
            continue;
        const clpool_tensor *tensor = clp_tensor_at(call, (size_t)task->buffers[i]);
        int64_t bytes = clpool_tensor_bytes(tensor);
        REQUIRE(bytes == 0 || (bytes > 0 && (size_t)bytes <= tensor->buffer->bytes));
    }
}

STAND_IN(clpool_status, clp_run_schedules, clpool_runtime *runtime, const clp_call *calls,
         clp_schedule *schedules, size_t count, const clpool_launch *launch) {
    (void)runtime;
    for (size_t i = 0; i < count; i++)
        for (size_t task = 0; task < schedules[i].count; task++)
            require_launchable(&calls[i], &schedules[i].tasks[task],
                               !launch->compile_only && !schedules->hidden);
    if (schedules->count > 0 && !schedules->hidden)
        ++*accepted_of(calls->op->name);
    return CLPOOL_OK;
}

/* Proofs. Their samples are cut and planned, and known answers worked out. All come out right. */

STAND_IN(clpool_status, clp_open_rehearsal, clp_rehearsal *rehearsal, clpool_runtime *runtime,
         clp_sample *sample, bool accumulate, bool own_inputs) {
    (void)accumulate, (void)own_inputs;
    *rehearsal = (clp_rehearsal){runtime, sample, .bytes = 0};
    for (size_t i = 0; i < clp_tensor_count(&sample->call); i++) {
        sample->tensors[i].buffer = NULL;
        if (clp_is_among(&sample->call, i, sample->call.op->outputs))
            rehearsal->bytes += (size_t)clpool_tensor_bytes(&sample->tensors[i]) + sizeof(double);
    }
    return CLPOOL_OK;
}

STAND_IN(clpool_status, clp_verify, clp_rehearsal *rehearsal, clp_schedule *schedule,
         bool *agrees) {
    *agrees = true;
    return __wrap_clp_run_schedules(NULL, &rehearsal->sample->call, schedule, 1,
                                    &rehearsal->launch);
}

STAND_IN(clpool_status, clp_verify_known, clp_rehearsal *rehearsal, clp_schedule *schedule,
         bool *agrees) {
    const clp_call *call = &rehearsal->sample->call;
    int64_t elements = 0;
    for (size_t i = 0; i < clp_tensor_count(call); i++)
        elements += clp_tensor_at(call, i) ? clpool_tensor_elements(clp_tensor_at(call, i)) : 0;
    REQUIRE(elements <= LARGEST_KNOWN);
    if (elements <= LARGEST_WORKED_OUT)
        REQUIRE(__real_clp_verify_known(rehearsal, schedule, agrees) == CLPOOL_OK);
    return __wrap_clp_verify(rehearsal, schedule, agrees);
}
