#include "engine/proof.h"

#include "core/elements.h"
#include "core/tensor.h"
#include "engine/rehearsal.h"
#include "engine/sample.h"
#include "runtime/driver.h"
#include "runtime/hash.h"
#include "runtime/stack.h"
#include "runtime/state.h"

#include <stdlib.h>

enum {
    LARGEST_DRAWN = 9
};

typedef struct proof {
    clp_planner planner; /* of the sample, with the choice pinned */
    const clp_call *call;
    clp_choice choice;
    uint64_t signature;
    clp_sample sample;
    size_t steps; /* that it has */
    clp_rehearsal rehearsal;
    clp_schedule schedule;
    clpool_status run; /* of the programs on trial */
    bool matched, right;
} proof;

static bool is_of_general(const proof *p) {
    return p->choice.variant->kind == CLP_FOR_ANY;
}

/* Whether the sample gets the call's programs: as it is, as if it were huge, or as if it filled the
 * device. If not, it is left as it is. */
static bool matches(proof *p) {
    int units = p->choice.device.compute_units;
    bool wide = p->planner.setup.wide;
    for (int way = 0; way < 4; way++) {
        p->planner.setup.wide = wide || way & 1;
        p->choice.device.compute_units = way & 2 ? 1 : units;
        clp_planner dry = p->planner;
        if (clp_plan_call(&dry) == CLPOOL_OK && dry.signature == p->signature)
            return true;
        p->steps = dry.steps;
    }
    p->planner.setup.wide = wide;
    p->choice.device.compute_units = units;
    return false;
}

/* A caller's numbers, such as a slope of 1, could hide a fault. */
static clpool_status copy_call(proof *p) {
    clp_close_sample(&p->sample);
    clp_call call = *p->call;
    if (call.scalars && call.op->family->sample_scalars)
        call.scalars = call.op->family->sample_scalars;
    call.epilogue.alpha = -0.5;
    call.epilogue.beta = 6;
    return clp_copy_call(&call, &p->sample);
}

/* A known answer may lack the call's step. Any other with the same programs stands for it. */
static clpool_status make_known_sample(proof *p) {
    CLP_TRY(copy_call(p));
    clp_pose_known_sample(&p->sample);
    p->matched = matches(p);
    for (size_t step = 0; !p->matched && step < p->steps; step++) {
        p->planner.pinned_step = step;
        p->matched = matches(p);
    }
    return CLPOOL_OK;
}

/* The smallest that matches, which at worst is described just as the call is. */
static clpool_status make_small_sample(proof *p) {
    clp_geometry_room geometry;
    CLP_TRY(clp_find_geometry(&p->planner, p->call, &geometry));
    bool cut = true;
    for (int64_t most = 1; cut; most *= 2) {
        const clp_scale scales[] = {{most, 1}, {1, most}, {most, most}};
        for (int i = most == 1 ? 2 : 0; i < 3; i++) {
            CLP_TRY(copy_call(p));
            cut = clp_shrink_sample(&p->sample, p->call, (clp_geometry *)&geometry, scales[i]);
            if ((p->matched = matches(p)))
                return CLPOOL_OK;
        }
    }
    CLP_TRY(copy_call(p));
    p->matched = matches(p);
    return CLPOOL_OK;
}

static void draw(const proof *p, const clp_geometry *geometry, size_t number, double *values) {
    const clp_call *call = &p->sample.call;
    const clp_family *family = call->op->family;
    const clpool_tensor *tensor = clp_tensor_at(call, number);
    if ((!is_of_general(p) || family->answer) && family->draw &&
        family->draw(call, geometry, number, values))
        return;
    bool is_unsigned = clp_is_unsigned(tensor->dtype);
    for (int64_t i = 0, count = clpool_tensor_elements(tensor); i < count; i++)
        values[i] = is_of_general(p)
                        ? family->known(call, number, i)
                        : (double)(clp_random_bits(number, i) % (2 * LARGEST_DRAWN + 1)) -
                              (is_unsigned ? 0 : LARGEST_DRAWN);
}

static int64_t place_of(const clpool_tensor *tensor, int64_t element) {
    int64_t place = tensor->offset;
    for (int axis = tensor->rank - 1; axis >= 0; element /= tensor->shape[axis--])
        place += element % tensor->shape[axis] * tensor->strides[axis];
    return place;
}

static clpool_status fill_input(const proof *p, const clp_geometry *geometry, size_t number) {
    const clpool_tensor *tensor = &p->sample.tensors[number];
    int64_t count = clpool_tensor_elements(tensor);
    size_t size = clpool_dtype_size(tensor->dtype), bytes = (size_t)clpool_tensor_bytes(tensor);
    double *values = malloc((size_t)count * sizeof *values);
    unsigned char *host = calloc(bytes, 1);
    clpool_status status = values && host ? CLPOOL_OK : CLP_OUT_OF_HOST_MEMORY();
    if (values && host) {
        draw(p, geometry, number, values);
        for (int64_t i = 0; i < count; i++)
            clp_encode(tensor->dtype, &values[i], 1, host + (size_t)place_of(tensor, i) * size);
        status = CLP_CL(clEnqueueWriteBuffer, p->rehearsal.launch.queue, tensor->buffer, CL_TRUE, 0,
                        bytes, host, 0, NULL, NULL);
    }
    free(values);
    free(host);
    return status;
}

/* Every step but a pinned one is general's. */
static clpool_status plan_sample(proof *p, bool pinned) {
    clp_planner planner = p->planner;
    clp_close_schedule(&p->schedule);
    clp_open_schedule(&p->schedule);
    p->schedule.hidden = true;
    planner.schedule = &p->schedule;
    planner.pinned = pinned ? planner.pinned : NULL;
    planner.proves = !pinned;
    return clp_plan_call(&planner);
}

static clpool_status rehearse(clpool_runtime *none, const void *context,
                              const clpool_launch *launch) {
    (void)none, (void)launch;
    proof *p = *(proof *const *)context;
    const clp_call *call = &p->sample.call;
    clp_geometry_room geometry;
    CLP_TRY((is_of_general(p) ? make_known_sample : make_small_sample)(p));
    if (!p->matched)
        return CLPOOL_OK;
    CLP_TRY(clp_find_geometry(&p->planner, call, &geometry));
    CLP_TRY(clp_open_rehearsal(&p->rehearsal, p->planner.runtime, &p->sample,
                               p->planner.setup.accumulate, true));
    for (size_t i = 0; i < clp_tensor_count(call); i++)
        if (clp_is_among(call, i, call->op->inputs) && p->sample.tensors[i].buffer)
            CLP_TRY(fill_input(p, (clp_geometry *)&geometry, i));
    if (!is_of_general(p)) {
        CLP_TRY(plan_sample(p, false));
        CLP_TRY(clp_verify(&p->rehearsal, &p->schedule, &p->right));
    }
    CLP_TRY(plan_sample(p, true));
    /* Some drivers find out only at a launch that a kernel does not compile. */
    p->run =
        (is_of_general(p) ? clp_verify_known : clp_verify)(&p->rehearsal, &p->schedule, &p->right);
    return p->run == CLPOOL_OUT_OF_MEMORY ? p->run : CLPOOL_OK;
}

/* One program serves several operations and types, and takes other paths in each. */
static clp_cache_key key_of(const clp_planner *planner, const clp_plan *plan,
                            const clp_task *task) {
    const clp_call *call = planner->call;
    uint64_t form = planner->setup.accumulate;
    for (size_t i = 0; i < CLP_LIST; i++)
        form = form << 4 | (call->tensors[i] ? 1 + (uint64_t)call->tensors[i]->dtype : 0);
    clp_cache_key keys[1 + CLP_MAX_KERNELS] = {
        {clp_signature(plan), XXH3_64bits_withSeed(call->op->name, strlen(call->op->name), form)}};
    for (size_t i = 0; i < task->launch_count; i++)
        keys[1 + i] = task->launches[i].program->executable.key;
    XXH128_hash_t hash = XXH3_128bits(keys, sizeof keys);
    return (clp_cache_key){hash.high64, hash.low64};
}

clpool_status clp_prove(const clp_planner *planner, const clp_choice *choice, const clp_plan *plan,
                        const clp_task *task, clp_finding *found) {
    clp_programs *programs = &planner->runtime->programs;
    clp_cache_key key = key_of(planner, plan, task);
    bool all_loaded = true;
    for (size_t i = 0; i < task->launch_count; i++)
        all_loaded &= !task->launches[i].program->compiled;
    bool right;
    if (clp_find_verdict(programs, key, all_loaded, &right)) {
        *found = right ? CLP_RIGHT : CLP_WRONG;
        return CLPOOL_OK;
    }

    proof *p = calloc(1, sizeof *p);
    if (!p)
        return CLP_OUT_OF_HOST_MEMORY();
    p->planner = (clp_planner){.runtime = planner->runtime,
                               .call = &p->sample.call,
                               .setup = planner->setup,
                               .forced = "general",
                               .pinned = &p->choice,
                               .pinned_step = planner->steps};
    p->call = planner->call;
    p->choice = *choice;
    p->signature = clp_signature(plan);
    clp_open_schedule(&p->schedule);
    clpool_status status = clp_enter_compiler(rehearse, &p);
    *found = !p->matched ? CLP_UNTRIED : p->right && p->run == CLPOOL_OK ? CLP_RIGHT : CLP_WRONG;
    if (status == CLPOOL_OK && p->matched && p->run == CLPOOL_OK) /* a failure may pass */
        clp_keep_verdict(programs, key, p->right);
    clp_close_rehearsal(&p->rehearsal);
    clp_close_schedule(&p->schedule);
    clp_close_sample(&p->sample);
    free(p);
    return status;
}
