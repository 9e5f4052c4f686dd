/* From a row to a layer's tensors and calls, and from those to the checker's callbacks. */
#include "family.h"

#include <stdlib.h>
#include <string.h>

clpool_tensor tensor_of(const layer_case *row) {
    int rank = 0;
    while (rank < CLPOOL_MAX_RANK && row->shape[rank] > 0)
        rank++;
    return clpool_tensor_dense(NULL, row->dtype, row->layout, rank, row->shape);
}

clpool_layer_tensor *add_input(case_layer *layer, const char *name, clpool_tensor description) {
    clpool_layer_tensor *added = &layer->inputs[layer->checked.input_count++];
    *added = (clpool_layer_tensor){.name = name, .description = description};
    return added;
}

clpool_layer_tensor *add_output(case_layer *layer, const char *name, clpool_tensor description) {
    clpool_layer_tensor *added = &layer->outputs[layer->checked.output_count++];
    *added = (clpool_layer_tensor){.name = name, .description = description};
    return added;
}

bool read_settings(case_layer *layer, const char *const *keys) {
    for (const char *at = layer->extra; *at; at += *at == ',') {
        int key = 0;
        while (keys[key] && strncmp(at, keys[key], strlen(keys[key])) != 0)
            key++;
        if (!keys[key])
            return REFUSE(layer, "unknown extra \"%s\"", layer->extra);
        char *end = (char *)at + strlen(keys[key]);
        layer->settings[key] = end[-1] == '=' ? strtoll(end, &end, 10) : 1;
        if (layer->settings[key] > INT32_MAX || layer->settings[key] < -INT32_MAX)
            return REFUSE(layer, "\"%s\" has too large a number", layer->extra);
        at = end;
    }
    return true;
}

static bool writes(step_pass pass, clpool_layer_role role) {
    static const unsigned roles[] = {[PASS_SETUP] = 1u << CLPOOL_ROLE_X,
                                     [PASS_INFERENCE] = 1u << CLPOOL_ROLE_Y,
                                     [PASS_FORWARD] = 1u << CLPOOL_ROLE_Y,
                                     [PASS_BACKWARD] = 1u << CLPOOL_ROLE_GX,
                                     [PASS_DOUBLE_BACKWARD] =
                                         1u << CLPOOL_ROLE_GGY | 1u << CLPOOL_ROLE_HX};
    return roles[pass] >> role & 1;
}

bool describe_call(const case_layer *layer, const layer_step *step, case_call *call) {
    *call = (case_call){.layer = layer, .step = step};
    bool names_outputs = false;
    for (int arg = 0; arg < STEP_ARGS; arg++) {
        if (!step->args[arg])
            continue;
        clpool_layer_role role = SLOT_ROLE(step->args[arg]);
        bool is_result = role == CLPOOL_ROLE_Y || role == CLPOOL_ROLE_GY || role == CLPOOL_ROLE_GGY;
        int count = is_result ? layer->checked.output_count : layer->checked.input_count;
        int named = SLOT_NUMBER(step->args[arg]), first = named == EACH ? 0 : named;
        names_outputs |= writes(step->pass, role);
        for (int number = first; number < count && number <= named; number++) {
            int at = arg + number - first;
            call->slots[at] = step->args[arg] - named + number;
            call->args[at].view = (is_result ? layer->outputs : layer->inputs)[number].description;
            call->outputs |= (unsigned)writes(step->pass, role) << at;
            call->count = at + 1;
        }
    }
    return call->outputs || !names_outputs;
}

static bool holds_values(const case_call *call, int arg) {
    clpool_dtype dtype = call->args[arg].view.dtype;
    return ref_is_float(dtype) || dtype == call->layer->row.dtype;
}

bool has_indices(const case_call *call, unsigned args) {
    for (int arg = 0; arg < call->count; arg++)
        if (args >> arg & 1 && !holds_values(call, arg))
            return true;
    return false;
}

call_cost cost_of(const case_call *call) {
    call_cost cost = {0};
    for (int arg = 0; arg < call->count; arg++) {
        const clpool_tensor *view = view_at(call, arg);
        if (view && holds_values(call, arg))
            *(call->outputs >> arg & 1 ? &cost.bytes_written : &cost.bytes_read) +=
                ref_element_count(view) * (int64_t)ref_dtype_size(view->dtype);
    }
    if (call->layer->family->count)
        call->layer->family->count(call, &cost);
    return cost;
}

clpool_status invoke_call(clpool_runtime *runtime, const case_call *call,
                          const clpool_launch *launch) {
    return call->layer->family->invoke(runtime, call, launch);
}

static clpool_status run_pass(const clpool_layer_call *c, step_pass pass) {
    const case_layer *layer = c->user_data;
    const clpool_tensor *const roles[LAYER_ROLES] = {c->x,   c->y,   c->gy, c->gx,
                                                     c->ggx, c->ggy, c->hx};
    clpool_status status = CLPOOL_OK;
    for (const layer_step *step = layer->kind->steps; step->pass && !status; step++) {
        case_call call;
        if (step->pass != pass || !describe_call(layer, step, &call))
            continue;
        for (int arg = 0; arg < call.count; arg++)
            if (call.slots[arg])
                call.args[arg].view =
                    roles[SLOT_ROLE(call.slots[arg])][SLOT_NUMBER(call.slots[arg])];
        status = invoke_call(
            c->runtime, &call,
            &(clpool_launch){.variant = layer->variant, .accumulate = step->accumulates});
    }
    return status;
}

static clpool_status inference(const clpool_layer_call *c) {
    return run_pass(c, PASS_INFERENCE);
}

static clpool_status forward(const clpool_layer_call *c) {
    return run_pass(c, PASS_FORWARD);
}

static clpool_status backward(const clpool_layer_call *c) {
    return run_pass(c, PASS_BACKWARD);
}

static bool has_step_with(const layer_kind *kind, int slot) {
    for (const layer_step *step = kind->steps; step->pass; step++)
        for (int arg = 0; arg < STEP_ARGS; arg++)
            if (step->args[arg] == slot)
                return true;
    return false;
}

/* An input on which no gradient depends, such as a bias, has no step for its hx. */
static clpool_status double_backward(const clpool_layer_call *c) {
    const case_layer *layer = c->user_data;
    clpool_status status = run_pass(c, PASS_DOUBLE_BACKWARD);
    for (int i = 0; i < layer->checked.input_count && !layer->checked.piecewise_linear; i++) {
        if (status || !c->hx[i].buffer || has_step_with(layer->kind, HX(i)))
            continue;
        void *zeros = calloc((size_t)clpool_tensor_bytes(&c->hx[i]), 1);
        status = zeros ? clpool_upload(c->runtime, &c->hx[i], zeros, NULL) : CLPOOL_OUT_OF_MEMORY;
        free(zeros);
    }
    return status;
}

/* Clamping is ReLU6's, and the slopes are PyTorch's. */
static bool read_activation(case_layer *layer) {
    char *then = strstr(layer->extra, "then=");
    if (!then)
        return true;
    clpool_activation found = 0;
    while (clpool_activation_name(found) &&
           strcmp(clpool_activation_name(found), then + strlen("then=")) != 0)
        found++;
    if (!clpool_activation_name(found))
        return REFUSE(layer, "\"%s\" must end with the name of an activation", layer->extra);
    layer->epilogue = (clpool_epilogue){
        found, .alpha = found == CLPOOL_LEAKY_RELU ? 0.01 : found == CLPOOL_ELU, .beta = 6};
    *(then - (then > layer->extra)) = '\0';
    return true;
}

bool describe_layer(const layer_case *row, case_layer *layer) {
    *layer = (case_layer){
        .row = *row,
        .checked = {.inputs = layer->inputs, .outputs = layer->outputs, .user_data = layer}};
    snprintf(layer->extra, sizeof layer->extra, "%s", row->extra ? row->extra : "");
    layer->row.extra = layer->extra;
    if (!(layer->kind = find_kind(row->kind, &layer->family)))
        return REFUSE(layer, "unknown op \"%s\"", row->kind);
    clpool_layer *checked = &layer->checked;
    for (const layer_step *step = layer->kind->steps; step->pass; step++) {
        if (step->pass == PASS_INFERENCE)
            checked->inference = inference;
        if (step->pass == PASS_BACKWARD)
            checked->backward = backward;
        if (step->pass == PASS_DOUBLE_BACKWARD)
            checked->double_backward = double_backward;
    }
    checked->forward = forward;
    checked->piecewise_linear = checked->backward && !has_step_with(layer->kind, HX(0));
    return read_activation(layer) && layer->kind->describe(layer);
}
