/* Calling the layer, and checking the types and shapes that it reports. */
#include "check/findings.h"

#include "runtime/driver.h"

#include <string.h>

/* The last role that each pass is given. */
static const clpool_layer_role last_roles[CLP_LAYER_PASSES] = {
    [CLPOOL_PASS_FORWARD] = CLPOOL_ROLE_Y,
    [CLPOOL_PASS_BACKWARD] = CLPOOL_ROLE_GX,
    [CLPOOL_PASS_DOUBLE_BACKWARD] = CLPOOL_ROLE_HX,
    [CLPOOL_PASS_INFERENCE] = CLPOOL_ROLE_Y,
};

clpool_layer_callback clp_callback(const clpool_layer *layer, clpool_layer_pass pass) {
    const clpool_layer_callback callbacks[CLP_LAYER_PASSES] = {
        layer->forward, layer->backward, layer->double_backward, layer->inference};
    return callbacks[pass];
}

static bool may_write(const clp_slot *slot, clpool_layer_pass pass) {
    return slot->role == last_roles[pass] ||
           (slot->role == CLPOOL_ROLE_GGY && pass == CLPOOL_PASS_DOUBLE_BACKWARD);
}

static bool is_optional(const clp_rig *rig, const clp_slot *slot, clpool_layer_pass pass) {
    return (slot->role == CLPOOL_ROLE_HX && rig->checker->layer->piecewise_linear) ||
           (pass == CLPOOL_PASS_INFERENCE && slot->declared->training_only);
}

bool clp_is_result(const clp_rig *rig, const clp_slot *slot, clpool_layer_pass pass) {
    return slot->count > 0 && may_write(slot, pass) && !is_optional(rig, slot, pass);
}

static clpool_status prefill_results(const clp_rig *rig, clpool_layer_pass pass,
                                     unsigned char byte) {
    clpool_runtime *runtime = rig->checker->runtime;
    CLP_EACH_SLOT(slot, rig) {
        if (slot->count == 0 || !may_write(slot, pass))
            continue;
        /* A pattern of whole elements fills faster than one of single bytes. */
        unsigned char element[sizeof(double)];
        memset(element, byte, sizeof element);
        CLP_TRY(CLP_CL(clEnqueueFillBuffer, clpool_runtime_queue(runtime), slot->tensor.buffer,
                       element, clpool_dtype_size(slot->tensor.dtype), 0, slot->bytes, 0, NULL,
                       NULL));
    }
    return clpool_finish(runtime);
}

static clpool_layer_call lend_tensors(const clp_rig *rig, clpool_layer_pass pass) {
    for (int i = 0; i < rig->slot_count; i++)
        rig->lent[i] = rig->slots[i].tensor;
    clpool_layer_call call = {.runtime = rig->checker->runtime,
                              .user_data = rig->checker->layer->user_data};
    clpool_tensor **arrays[] = {&call.x,   &call.y,   &call.gy, &call.gx,
                                &call.ggx, &call.ggy, &call.hx};
    for (clpool_layer_role role = 0; role <= last_roles[pass]; role++)
        *arrays[role] = rig->lent + rig->first[role];
    return call;
}

static clpool_status check_descriptions(const clp_rig *rig, clpool_layer_pass pass) {
    for (int i = 0; i < rig->slot_count; i++) {
        const clp_slot *slot = &rig->slots[i];
        const clpool_tensor *wanted = &slot->tensor, *made = &rig->lent[i];
        if (!may_write(slot, pass) ||
            (made->dtype == wanted->dtype && made->rank == wanted->rank &&
             memcmp(made->shape, wanted->shape, (size_t)wanted->rank * sizeof *made->shape) == 0))
            continue;
        clp_record_failure(rig->checker, CLPOOL_CHECK_SHAPES, clp_in_tensor(pass, slot),
                           "is %s, expected %s", clp_tensor_phrase(made).text,
                           clp_tensor_phrase(wanted).text);
        return CLPOOL_SHAPE_MISMATCH;
    }
    return CLPOOL_OK;
}

static clpool_status blame_callback(const clp_rig *rig, clpool_layer_pass pass,
                                    clpool_status status) {
    const char *reason = *clpool_last_error() ? clpool_last_error() : "it gave no reason";
    if (status == CLPOOL_SHAPE_MISMATCH || status == CLPOOL_TYPE_MISMATCH)
        clp_record_failure(rig->checker, CLPOOL_CHECK_SHAPES, clp_in_tensor(pass, NULL),
                           "refused its tensors with %s: %s", clpool_status_name(status), reason);
    return CLP_FAIL(status, "the layer's %s returned %s: %s", clp_pass_name(pass),
                    clpool_status_name(status), reason);
}

clpool_status clp_call_pass(const clp_rig *rig, clpool_layer_pass pass, unsigned char prefill) {
    const clp_checker *checker = rig->checker;
    CLP_TRY(prefill_results(rig, pass, prefill));
    clpool_layer_call call = lend_tensors(rig, pass);
    clp_set_error("%s", ""); /* or an old reason would be taken for the callback's */
    checker->report->calls++;
    clpool_status status = clp_callback(checker->layer, pass)(&call);
    if (status != CLPOOL_OK)
        status = blame_callback(rig, pass, status);
    CLP_TRY(clpool_finish(checker->runtime));
    return status == CLPOOL_OK ? check_descriptions(rig, pass) : status;
}

clpool_status clp_lead_up_to(const clp_rig *rig, clpool_layer_pass pass) {
    for (clpool_layer_pass earlier = 0; pass != CLPOOL_PASS_INFERENCE && earlier < pass; earlier++)
        CLP_TRY(clp_call_pass(rig, earlier, 0));
    return CLPOOL_OK;
}

clpool_status clp_run_pass(const clp_rig *rig, clpool_layer_pass pass) {
    CLP_TRY(clp_lead_up_to(rig, pass));
    return clp_call_pass(rig, pass, 0);
}
