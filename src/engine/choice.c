/* The choice of a variant for each step of a call: the forced one, or else the tuned one if it
 * applies, or else the first that suits. One that does not build, fit or prove right gives way. */
#include "core/arithmetic.h"
#include "engine/proof.h"
#include "platform/environment.h"
#include "runtime/driver.h"
#include "runtime/hash.h"
#include "runtime/stack.h"
#include "runtime/state.h"

#include <clpool/variants.h>
#include <stdlib.h>
#include <string.h>

#define APPEND(text, ...) snprintf((text) + strlen(text), sizeof(text) - strlen(text), __VA_ARGS__)

enum {
    GPU_GROUP_BYTES = 3 << 19, /* a CPU keeps the private memory of a whole group on one stack */
    LEAST_GPU_GROUP = 32,
};

/* An attempt to give a step a variant. */
typedef struct attempt {
    clp_planner *planner;
    const clp_step *step;
    clp_task *task;
    clp_choice choice;
    clp_plan plan;
    const char *reason; /* why the variant was not taken; NULL if it was */
    clpool_status
        refusal; /* and what that gives, with the error text set, if none may replace it */
} attempt;

static bool is_general(const clp_variant *variant) {
    return variant->kind == CLP_FOR_ANY;
}

static bool is_at_home(const clp_planner *planner, const clp_variant *variant) {
    return variant->kind &
           (clp_suits_cpu_kernels(&planner->runtime->device) ? CLP_FOR_CPU : CLP_FOR_GPU);
}

static bool is_allowed(const clp_planner *planner, const clp_variant *variant) {
    return !(variant->kind & CLP_ON_REQUEST) || planner->runtime->allows_winograd;
}

static const clp_variant *find(const clp_step *step, const char *name) {
    const clp_variant *const *variant = step->variants;
    while (*variant && strcmp((*variant)->name, name) != 0)
        variant++;
    return *variant;
}

uint64_t clp_signature(const clp_plan *plan) {
    uint64_t hash = (uint64_t)plan->path;
    for (const clp_kernel *kernel = plan->kernels; kernel < plan->kernels + plan->kernel_count;
         kernel++) {
        hash = XXH3_64bits_withSeed(kernel->source->name, strlen(kernel->source->name), hash);
        hash = XXH3_64bits_withSeed(kernel->defines, strlen(kernel->defines), hash);
    }
    return hash;
}

/* Returns NULL, or why the variant cannot take the step. If `picky`, a faster one is a reason too.
 */
static const char *make_plan(attempt *a, bool picky) {
    const clp_variant *variant = a->choice.variant;
    const clp_step *step = a->step;
    const clp_layout *layout = &a->planner->call->op->family->layout;
    clp_problem_room posed;
    const clp_problem *problem = memcpy(&posed, step->plan.problem, layout->problem_size);
    memcpy(posed.room + layout->knobs_offset, &a->choice.knobs, sizeof(clp_knobs));

    const char *reason = NULL;
    if (!is_general(variant))
        reason = picky && step->not_preferred ? step->not_preferred : step->unsupported;
    if (!reason && !is_at_home(a->planner, variant))
        reason = clp_stack_obstacle(&a->choice.device, GPU_GROUP_BYTES);
    if (!reason && !(variant->kind & CLP_FOR_CPU) &&
        a->choice.device.max_work_group_size < LEAST_GPU_GROUP)
        reason = "work-groups are small";
    if (!reason && variant->unsupported)
        reason = variant->unsupported(problem);
    if (!reason && picky && variant->not_preferred)
        reason = variant->not_preferred(problem);
    if (reason)
        return reason;

    a->plan = step->plan;
    a->plan.runtime = a->planner->runtime;
    a->plan.problem = memcpy(&a->task->problem, problem, layout->problem_size);
    variant->plan(problem, &a->choice.device, &a->plan);
    int activation = (int)a->planner->call->epilogue.activation;
    for (size_t i = 0; i < a->plan.kernel_count && activation; i++)
        if (!a->plan.kernels[i].before_epilogue)
            clp_define_for(&a->plan.kernels[i], "ACTIVATION", activation);
    for (size_t i = 0; i < a->plan.kernel_count && !a->plan.unsupported; i++)
        if (a->plan.kernels[i].group_size > a->choice.device.max_work_group_size)
            return "work-groups are small";
    if (a->plan.scratch.in_workspace &&
        a->plan.scratch.bytes > clp_workspace_limit(a->plan.runtime))
        return CLP_NO_ROOM;
    if (!is_general(variant) && a->plan.scratch.bytes > a->choice.device.max_allocation_bytes)
        return "its scratch memory passes the device's largest allocation";
    return a->plan.unsupported ? a->plan.unsupported
                               : clp_stack_obstacle(&a->choice.device, a->plan.private_bytes);
}

/* Lowers `limit` to the smallest work-group that the driver allows a kernel which asks for more. */
static clpool_status build(attempt *a, bool again, int64_t *limit) {
    for (size_t i = 0; i < a->plan.kernel_count; i++) {
        const clp_kernel *kernel = &a->plan.kernels[i];
        clp_program **program = &a->task->launches[i].program;
        CLP_TRY(clp_get_program(a->planner->runtime, kernel->source, kernel->defines, again,
                                program, &a->task->launches[i].cost));
        int64_t allowed = (int64_t)(*program)->executable.max_group_size;
        if (kernel->group_size > allowed && allowed < *limit)
            *limit = allowed;
    }
    return CLPOOL_OK;
}

static clpool_status pass_over(attempt *a, const char *reason, clpool_status refusal) {
    a->reason = reason;
    a->refusal = refusal;
    return CLPOOL_OK;
}

/* A display's watchdog ends a GPU's launch after a second or two. A proof is always cut, so that it
 * shows whether the driver gets that right. */
static int64_t slice_of(const clp_planner *planner, const clp_kernel *kernel) {
    const clpool_device *device = &planner->runtime->device;
    if (!kernel->terms || device->kind == CLPOOL_DEVICE_CPU)
        return 0;
    int64_t groups =
        clp_max(CLP_TERMS_PER_UNIT / kernel->terms / kernel->group_size, 1) * device->compute_units;
    if (planner->schedule->hidden)
        groups = clp_min(groups, clp_ceil_div(kernel->work_items, 2 * kernel->group_size));
    return groups * kernel->group_size < kernel->work_items ? groups * kernel->group_size : 0;
}

static void record(attempt *a) {
    clp_task *task = a->task;
    task->variant = a->choice.variant->name;
    task->launch_count = a->plan.kernel_count;
    for (size_t i = 0; i < task->launch_count; i++) {
        task->launches[i].first = a->plan.kernels[i].first;
        task->launches[i].work_items = a->plan.kernels[i].work_items;
        task->launches[i].group_size = a->plan.kernels[i].group_size;
        task->launches[i].slice = slice_of(a->planner, &a->plan.kernels[i]);
        task->launches[i].aside = a->plan.kernels[i].aside;
    }
    memcpy(task->buffers, a->plan.buffers, sizeof task->buffers);
    task->scratch = a->plan.scratch;
    task->packing = a->plan.packing;
    task->bytes = a->plan.bytes;
    task->enqueue = a->plan.enqueue;
}

/* Fills in the task, or gives the attempt a reason. A failure ends the call. */
static clpool_status try_choice(attempt *a, bool picky) {
    const clp_variant *variant = a->choice.variant;
    clpool_device *device = &a->choice.device;
    a->refusal = CLPOOL_OK;
    for (int64_t limit = device->max_work_group_size;; device->max_work_group_size = limit) {
        a->plan.failure = CLPOOL_OK;
        a->reason = make_plan(a, picky);
        if (a->reason || a->plan.failure)
            return a->plan.failure;
        clpool_status status = build(a, a->planner->forced || is_general(variant), &limit);
        if (status == CLPOOL_BUILD_FAILED)
            return pass_over(a, "the driver does not compile it", status);
        CLP_TRY(status);
        if (limit == device->max_work_group_size)
            break;
        if (limit < (variant->kind & CLP_FOR_CPU ? 1 : LEAST_GPU_GROUP))
            return pass_over(
                a, "the driver runs it only in small groups",
                CLP_FAIL(CLPOOL_UNSUPPORTED,
                         "this device runs a kernel of the variant %s in groups of at most %d",
                         variant->name, (int)limit));
    }
    record(a);
    clp_finding found = CLP_RIGHT;
    if (a->planner->proves && a->plan.kernel_count > 0)
        CLP_TRY(clp_prove(a->planner, &a->choice, &a->plan, a->task, &found));
    if (found == CLP_RIGHT)
        return CLPOOL_OK;
    if (found == CLP_UNTRIED)
        return pass_over(a, "no sample can prove it", CLPOOL_OK);
    return pass_over(a, "it gives wrong results on this driver",
                     CLP_FAIL(CLPOOL_DRIVER_ERROR,
                              "the variant \"%s\" gives wrong results on %s (%s, driver %s)",
                              variant->name, device->name, device->platform,
                              device->driver_version));
}

static clpool_status try_variant(attempt *a, const clp_variant *variant, const clp_knobs *knobs,
                                 bool picky) {
    for (const clp_variant *const *each = a->step->variants; a->step->trivial && *each; each++)
        variant = *each; /* general is the last */
    a->choice = (clp_choice){.variant = variant, .device = a->planner->runtime->device};
    if (knobs)
        a->choice.knobs = *knobs;
    return try_choice(a, picky);
}

static clpool_status insist(const attempt *a) {
    if (!a->reason || a->refusal)
        return a->refusal;
    return CLP_FAIL(CLPOOL_UNSUPPORTED, "the variant \"%s\" does not apply: %s",
                    a->choice.variant->name, a->reason);
}

static clpool_status take_first_suited(attempt *a, unsigned left_out) {
    const char *lead = "not ";
    for (const clp_variant *const *variant = a->step->variants; *variant; variant++) {
        if (!is_at_home(a->planner, *variant) || !is_allowed(a->planner, *variant) ||
            (*variant)->kind & left_out)
            continue;
        CLP_TRY(try_variant(a, *variant, NULL, true));
        if (!a->reason || is_general(a->choice.variant))
            return insist(a);
        APPEND(a->task->details, "; %s%s: %s", lead, (*variant)->name, a->reason);
        lead = "";
    }
    return CLP_FAIL(CLPOOL_UNSUPPORTED, "the call has no general variant");
}

clpool_status clp_check_variant_name(const char *name) {
    const char *operation, *variant;
    for (size_t i = 0; name && (operation = clpool_operation_name(i)); i++)
        for (size_t j = 0; (variant = clpool_variant_name(operation, j)); j++)
            if (strcmp(variant, name) == 0)
                return CLPOOL_OK;
    return name ? CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "no operation has a variant \"%s\"", name)
                : CLPOOL_OK;
}

static clpool_status take_forced(attempt *a, const char *forced) {
    const clp_variant *variant = find(a->step, forced);
    if (variant && !variant->plan)
        return take_first_suited(a, CLP_BORROWED);
    if (variant) {
        CLP_TRY(try_variant(a, variant, NULL, false));
        return insist(a);
    }
    CLP_TRY(clp_check_variant_name(forced));
    char names[256] = "";
    for (const clp_variant *const *each = a->step->variants; *each; each++)
        APPEND(names, "%s%s", *names ? "; " : "", (*each)->name);
    return CLP_FAIL(CLPOOL_UNSUPPORTED, "this call has no variant \"%s\", only: %s", forced, names);
}

static clpool_status take_tuned(attempt *a, const clp_setting *tuned) {
    const clp_variant *variant = find(a->step, tuned->variant);
    bool is_trial = a->planner->is_trial;
    if (!variant || !variant->plan)
        a->reason = "this call has no such variant";
    else if (!is_allowed(a->planner, variant))
        a->reason = "the options do not allow it";
    else if (is_trial && !is_at_home(a->planner, variant))
        a->reason = "it is for another kind of device";
    else
        CLP_TRY(try_variant(a, variant, &tuned->knobs, false));
    if (!a->reason) {
        APPEND(a->task->details, "; %s %s", is_trial ? "tuning tries" : "tuning chose",
               clp_write_setting(tuned).text);
        return CLPOOL_OK;
    }
    APPEND(a->task->details, "; not the tuned %s: %s", tuned->variant, a->reason);
    return take_first_suited(a, 0);
}

static clpool_status choose(attempt *a) {
    const clp_planner *planner = a->planner;
    if (planner->pinned && planner->steps == planner->pinned_step) {
        a->choice = *planner->pinned;
        CLP_TRY(try_choice(a, false));
        return insist(a);
    }
    if (planner->forced)
        return take_forced(a, planner->forced);
    return *planner->tuned.variant ? take_tuned(a, &planner->tuned) : take_first_suited(a, 0);
}

static void note_signature(clp_planner *planner, const clp_step *step) {
    clp_task task;
    attempt a = {.planner = planner, .step = step, .task = &task, .choice = *planner->pinned};
    bool planned = !(step->trivial && !is_general(a.choice.variant)) && !make_plan(&a, false);
    planner->signature = planned && !a.plan.failure ? clp_signature(&a.plan) : 0;
}

static clp_task *add_task(clp_schedule *schedule) {
    if (schedule->count == schedule->capacity) {
        clp_task *tasks = malloc(2 * schedule->capacity * sizeof *tasks);
        if (!tasks)
            return NULL;
        memcpy(tasks, schedule->tasks, schedule->count * sizeof *tasks);
        clp_close_schedule(schedule);
        schedule->tasks = tasks;
        schedule->capacity *= 2;
    }
    return memset(&schedule->tasks[schedule->count++], 0, sizeof(clp_task));
}

clpool_status clp_plan_step(clp_planner *planner, const clp_step *step) {
    if (step && planner->schedule) {
        attempt a = {.planner = planner, .step = step, .task = add_task(planner->schedule)};
        if (!a.task)
            return CLP_OUT_OF_HOST_MEMORY();
        APPEND(a.task->details, "%s", step->description);
        CLP_TRY(choose(&a));
    } else if (step && planner->steps == planner->pinned_step) {
        note_signature(planner, step);
    }
    planner->steps++;
    return CLPOOL_OK;
}

clp_planner clp_start_planner(clpool_runtime *runtime, const clp_call *call,
                              const clpool_launch *launch, bool misaligned,
                              clp_schedule *schedule) {
    /* The variable lets small tensors test the kernels that huge ones get. */
    clp_setup setup = {launch->accumulate, misaligned,
                       clp_environment("CLPOOL_WIDE_OFFSETS") != NULL,
                       launch->packed_weights != NULL};
    return (clp_planner){.runtime = runtime,
                         .call = call,
                         .setup = setup,
                         .forced = launch->variant,
                         .proves = runtime->proves,
                         .schedule = schedule};
}

clpool_status clp_find_geometry(const clp_planner *planner, const clp_call *call,
                                clp_geometry_room *geometry) {
    return call->op->family->check(call, &planner->runtime->device,
                                   &(clpool_launch){.accumulate = planner->setup.accumulate},
                                   (clp_geometry *)geometry);
}

clpool_status clp_plan_call(clp_planner *planner) {
    clp_geometry_room geometry;
    CLP_TRY(clp_find_geometry(planner, planner->call, &geometry));
    return planner->call->op->family->pose(planner->call, (clp_geometry *)&geometry, planner->setup,
                                           planner);
}
