#include "trial.h"

#include "family.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    PERIOD = 1000003, /* prime, so that no two planes or rows are alike */
    POISON = 0x7b,    /* repeated, it is a number far above any result in every type */
    BLOCK = 4096,     /* elements that are searched at a time, in a loop that vectorises */
    CASE_TERMS = 1 << 27,
};

#define EACH_TENSOR(t, tensor)                                                                     \
    for (int role_ = 0; role_ < LAYER_ROLES; role_++)                                              \
        for (ref_tensor * (tensor) = (t)->tensors[role_];                                          \
             (tensor) < (t)->tensors[role_] + LAYER_TENSORS; (tensor)++)

static bool succeeded(trial *t, clpool_status status) {
    return status == CLPOOL_OK || REFUSE(t, "%s", clpool_last_error());
}

static size_t bytes_of(const ref_tensor *tensor) {
    return (size_t)clpool_tensor_bytes(&tensor->view);
}

static bool map(trial *t, ref_tensor *tensor, cl_map_flags use) {
    cl_int code;
    tensor->data = clEnqueueMapBuffer(clpool_runtime_queue(t->runtime), tensor->view.buffer,
                                      CL_TRUE, use, 0, bytes_of(tensor), 0, NULL, NULL, &code);
    return code == CL_SUCCESS || REFUSE(t, "clEnqueueMapBuffer failed with %d", code);
}

static bool unmap(trial *t, ref_tensor *tensor) {
    cl_int code = clEnqueueUnmapMemObject(clpool_runtime_queue(t->runtime), tensor->view.buffer,
                                          tensor->data, 0, NULL, NULL);
    tensor->data = NULL;
    return code == CL_SUCCESS ? succeeded(t, clpool_finish(t->runtime))
                              : REFUSE(t, "clEnqueueUnmapMemObject failed with %d", code);
}

static bool fill_with_byte(trial *t, ref_tensor tensor, int byte) {
    if (!map(t, &tensor, CL_MAP_WRITE_INVALIDATE_REGION))
        return false;
    memset(tensor.data, byte, bytes_of(&tensor));
    return unmap(t, &tensor);
}

static bool fill(trial *t, ref_tensor tensor, trial_data data, int slot) {
    const case_layer *layer = t->call.layer;
    if (!map(t, &tensor, CL_MAP_WRITE_INVALIDATE_REGION))
        return false;
    if (layer->family->draw && layer->family->draw(layer, slot, &tensor))
        return unmap(t, &tensor);
    if (!ref_is_float(tensor.view.dtype)) {
        memset(tensor.data, 0, bytes_of(&tensor));
        return unmap(t, &tensor);
    }
    size_t size = ref_dtype_size(tensor.view.dtype), count = bytes_of(&tensor) / size;
    uint64_t state = (uint64_t)slot;
    for (size_t i = 0; i < count && i < PERIOD; i++) {
        state = next_noise(state);
        int bits = (int)(state >> 40), small = bits % 18 - 9;
        double value = data == NOISE ? (double)bits / (1 << 23) - 1 : small + (small >= 0);
        ref_store(tensor.view.dtype, tensor.data, (int64_t)i, ref_real(value));
    }
    for (size_t i = PERIOD; i < count; i += PERIOD)
        memcpy((char *)tensor.data + i * size, tensor.data,
               (count - i < PERIOD ? count - i : PERIOD) * size);
    return unmap(t, &tensor);
}

static ref_tensor *tensor_at(trial *t, int slot) {
    return &t->tensors[SLOT_ROLE(slot)][SLOT_NUMBER(slot)];
}

static bool names_slot(const case_call *call, int slot) {
    for (int arg = 0; arg < call->count; arg++)
        if (call->slots[arg] == slot)
            return true;
    return false;
}

/* A gradient takes over the buffer of its tensor, if an earlier step has left one that is idle. */
static cl_mem idle_buffer(trial *t, const case_call *call, int slot) {
    int number = SLOT_NUMBER(slot);
    int own = slot == GX(number) ? X(number) : slot == GY(number) ? Y(number) : 0;
    return own && !names_slot(call, own) ? tensor_at(t, own)->view.buffer : NULL;
}

/* Gives the call its buffers. A new one that it reads is filled. */
static bool bind(trial *t, case_call *call, trial_data data, const trial *twin) {
    for (int arg = 0; arg < call->count; arg++) {
        int slot = call->slots[arg];
        clpool_tensor *view = &call->args[arg].view;
        if (!slot || ref_element_count(view) == 0)
            continue;
        ref_tensor *tensor = tensor_at(t, slot);
        if (tensor->view.buffer) {
            *view = tensor->view;
            continue;
        }
        view->offset = call->layer->row.offset;
        cl_mem idle = view->buffer = idle_buffer(t, call, slot);
        if (!idle && twin && ref_is_float(view->dtype))
            view->buffer = twin->tensors[SLOT_ROLE(slot)][SLOT_NUMBER(slot)].view.buffer;
        bool shared = t->shared[SLOT_ROLE(slot)][SLOT_NUMBER(slot)] = view->buffer != NULL;
        if (!shared && !succeeded(t, clpool_allocate(t->runtime, view)))
            return false;
        tensor->view = *view;
        if ((idle || !shared) && !(call->outputs >> arg & 1) && !fill(t, *tensor, data, slot))
            return false;
    }
    return true;
}

static bool reads_results(const case_call *call) {
    for (int arg = 0; arg < call->count; arg++)
        if (call->slots[arg] && SLOT_ROLE(call->slots[arg]) == CLPOOL_ROLE_Y)
            return call->step->pass > PASS_FORWARD;
    return false;
}

/* Of a setup, only the indices are kept: maxima would be alike wherever two indices are. */
static bool run_earlier(trial *t, trial_data data, const char *maker, const trial *twin) {
    case_call *call = &t->call;
    bool ok = bind(t, call, data, twin) &&
              succeeded(t, invoke_call(t->runtime, call, &(clpool_launch){.variant = maker})) &&
              (data == NOISE || (map_trial(t) && verify_trial(t, CASE_TERMS) && unmap_trial(t)));
    for (int arg = 0; ok && call->step->pass == PASS_SETUP && arg < call->count; arg++)
        if (call->outputs >> arg & 1 && ref_is_float(call->args[arg].view.dtype))
            ok = fill(t, call->args[arg], data, call->slots[arg]);
    char cause[CASE_MESSAGE_SIZE];
    memcpy(cause, t->error, sizeof cause);
    return ok || REFUSE(t, "%s, which makes its inputs, failed: %.900s",
                        call->layer->family->operation_name(call->step->operation), cause);
}

bool open_trial(trial *t, clpool_runtime *runtime, const case_layer *layer, const layer_step *step,
                trial_data data, const char *maker, const trial *twin) {
    *t = (trial){.runtime = runtime};
    case_call wanted;
    if (!describe_call(layer, step, &wanted))
        return REFUSE(t, "the layer lacks this call's results");
    wanted.has_exact_sums = data == SMALL_INTEGERS;
    for (const layer_step *early = layer->kind->steps; early->pass < step->pass; early++) {
        bool needed =
            early->pass == PASS_SETUP || (early->pass == PASS_FORWARD && reads_results(&wanted));
        if (needed && describe_call(layer, early, &t->call) && !run_earlier(t, data, maker, twin))
            return false;
    }
    t->call = wanted;
    return bind(t, &t->call, data, twin);
}

void close_trial(trial *t) {
    if (t->runtime)
        unmap_trial(t);
    for (int role = 0; role < LAYER_ROLES; role++)
        for (int number = 0; number < LAYER_TENSORS; number++)
            if (!t->shared[role][number])
                clpool_release(&t->tensors[role][number].view);
    *t = (trial){0};
}

static bool fill_outputs(trial *t, int byte) {
    for (int arg = 0; arg < t->call.count; arg++)
        if (t->call.outputs >> arg & 1 && t->call.args[arg].view.buffer &&
            !fill_with_byte(t, t->call.args[arg], byte))
            return false;
    return true;
}

bool poison_trial(trial *t) {
    return fill_outputs(t, POISON);
}

static void share_data(trial *t) {
    for (int arg = 0; arg < t->call.count; arg++)
        if (t->call.slots[arg])
            t->call.args[arg].data = tensor_at(t, t->call.slots[arg])->data;
}

bool map_trial(trial *t) {
    EACH_TENSOR (t, tensor)
        if (tensor->view.buffer && !map(t, tensor, CL_MAP_READ))
            return false;
    share_data(t);
    return true;
}

bool unmap_trial(trial *t) {
    bool ok = true;
    EACH_TENSOR (t, tensor)
        ok &= !tensor->data || unmap(t, tensor);
    share_data(t);
    return ok;
}

/* Sums without an early exit, so that the loops vectorise. */
static int count_poisoned(const void *data, size_t size, int count) {
    int found = 0;
    for (int i = 0; size == 2 && i < count; i++)
        found += ((const uint16_t *)data)[i] == POISON * 0x0101U;
    for (int i = 0; size == 4 && i < count; i++)
        found += ((const uint32_t *)data)[i] == POISON * 0x01010101U;
    for (int i = 0; size == 8 && i < count; i++)
        found += ((const uint64_t *)data)[i] == POISON * 0x0101010101010101U;
    return found;
}

static bool is_written(trial *t, const ref_tensor *tensor) {
    size_t size = ref_dtype_size(tensor->view.dtype);
    int64_t end = tensor->view.offset + ref_element_count(&tensor->view);
    for (int64_t at = tensor->view.offset; at < end; at += BLOCK)
        if (count_poisoned((const char *)tensor->data + (size_t)at * size, size,
                           end - at < BLOCK ? (int)(end - at) : BLOCK))
            return REFUSE(t, "an element soon after position %" PRId64 " was not written", at);
    return true;
}

bool verify_trial(trial *t, int64_t terms) {
    const case_call *call = &t->call;
    for (int arg = 0; arg < call->count; arg++)
        if (call->outputs >> arg & 1 && ref_is_float(call->args[arg].view.dtype) &&
            !is_written(t, &call->args[arg]))
            return false;
    return call->layer->family->verify(call, terms, t->error);
}

clpool_status run_case(clpool_runtime *runtime, const layer_case *row, const char *operation,
                       const clpool_launch *launch, char message[CASE_MESSAGE_SIZE]) {
    case_layer layer;
    if (!describe_layer(row, &layer)) {
        memcpy(message, layer.error, CASE_MESSAGE_SIZE);
        return CLPOOL_INVALID_ARGUMENT;
    }
    trial t;
    clpool_status status = CLPOOL_OK;
    bool right = open_trial(&t, runtime, &layer, find_step(layer.family, layer.kind, operation),
                            SMALL_INTEGERS, "general", NULL) &&
                 fill_outputs(&t, launch->accumulate ? 0 : POISON);
    if (right)
        status = invoke_call(runtime, &t.call, launch);
    right = right && succeeded(&t, status) && map_trial(&t) && verify_trial(&t, CASE_TERMS);
    memcpy(message, t.error, CASE_MESSAGE_SIZE);
    close_trial(&t);
    return right || status ? status : CLPOOL_DRIVER_ERROR;
}

clpool_status compile_case(clpool_runtime *runtime, const layer_case *row, const char *operation,
                           const clpool_launch *launch) {
    case_layer layer;
    case_call call;
    if (!describe_layer(row, &layer))
        return CLPOOL_INVALID_ARGUMENT;
    return describe_call(&layer, find_step(layer.family, layer.kind, operation), &call)
               ? invoke_call(runtime, &call, launch)
               : CLPOOL_UNSUPPORTED;
}
