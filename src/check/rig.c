/* Making a rig's tensors, and moving their elements. */
#include "check/rig.h"

#include "runtime/driver.h"

#include <clpool/memory.h>

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    GUARD_UNIT = 4096, /* a multiple of any device's alignment for sub-buffers */
    MAX_GUARD_UNITS = 256,
};

clpool_status clp_host_array(int64_t count, size_t element_size, void *pointer_out) {
    void *memory = calloc(count > 0 ? (size_t)count : 1, element_size);
    memcpy(pointer_out, &memory, sizeof memory);
    if (!memory)
        return CLP_FAIL(CLPOOL_OUT_OF_MEMORY, "no host memory for %" PRId64 " elements", count);
    return CLPOOL_OK;
}

static bool is_per_input(clpool_layer_role role) {
    return role != CLPOOL_ROLE_Y && role != CLPOOL_ROLE_GY && role != CLPOOL_ROLE_GGY;
}

static bool exists(const clpool_layer *layer, const clp_slot *slot) {
    if (slot->role <= CLPOOL_ROLE_Y)
        return true;
    return (slot->role <= CLPOOL_ROLE_GX ? layer->backward : layer->double_backward) &&
           !slot->declared->no_gradient && clp_roundoff(slot->tensor.dtype) > 0;
}

bool clp_is_given(const clp_slot *slot) {
    return slot->count > 0 && (slot->role == CLPOOL_ROLE_X || slot->role == CLPOOL_ROLE_GY ||
                               slot->role == CLPOOL_ROLE_GGX);
}

/* These bytes make small numbers in every type, so that adding to a guard shows. They differ by
 * role, so that copying one guard into another shows too. */
unsigned char clp_guard_byte(const clp_slot *slot) {
    return (unsigned char)(0x31 + slot->role);
}

/* Around one sample there is room for the whole batch, which a layer may wrongly take it for. */
static size_t guard_size(const clp_slot *slot) {
    const clpool_tensor *model = &slot->declared->description;
    clpool_tensor declared = clpool_tensor_like(model, model->dtype, NULL);
    size_t bytes = (size_t)clpool_tensor_bytes(&declared), units = bytes / GUARD_UNIT + 1;
    return GUARD_UNIT * (bytes > slot->bytes || units < MAX_GUARD_UNITS ? units : MAX_GUARD_UNITS);
}

static clpool_status allocate_guarded(clpool_runtime *runtime, clp_slot *slot) {
    slot->guard_bytes = guard_size(slot);
    int64_t total = (int64_t)(slot->bytes + 2 * slot->guard_bytes);
    clpool_tensor whole = clpool_tensor_dense(NULL, CLPOOL_UINT8, CLPOOL_CHANNELS_FIRST, 1, &total);
    CLP_TRY(clpool_allocate(runtime, &whole));
    slot->guarded = whole.buffer;

    unsigned char guard = clp_guard_byte(slot);
    cl_buffer_region middle = {.origin = slot->guard_bytes, .size = slot->bytes};
    CLP_TRY(CLP_CL(clEnqueueFillBuffer, clpool_runtime_queue(runtime), slot->guarded, &guard, 1, 0,
                   (size_t)total, 0, NULL, NULL));
    cl_int code;
    slot->tensor.buffer = clCreateSubBuffer(slot->guarded, CL_MEM_READ_WRITE,
                                            CL_BUFFER_CREATE_TYPE_REGION, &middle, &code);
    CLP_TRY(clp_driver_status("clCreateSubBuffer", code));
    return clpool_finish(runtime);
}

static clpool_status open_slot(const clp_checker *checker, int64_t batch, clp_slot *slot) {
    const clpool_layer *layer = checker->layer;
    slot->declared = (is_per_input(slot->role) ? layer->inputs : layer->outputs) + slot->index;
    const clpool_tensor *model = &slot->declared->description;
    int64_t shape[CLPOOL_MAX_RANK];
    memcpy(shape, model->shape, sizeof shape);
    if (batch > 0 && !slot->declared->is_parameter)
        shape[0] = batch;
    slot->tensor = clpool_tensor_like(model, model->dtype, shape);
    if (!exists(layer, slot) || clpool_tensor_elements(&slot->tensor) == 0)
        return CLPOOL_OK;
    slot->count = clpool_tensor_elements(&slot->tensor);
    slot->bytes = (size_t)clpool_tensor_bytes(&slot->tensor);
    CLP_TRY(allocate_guarded(checker->runtime, slot));
    CLP_TRY(clp_host_array(slot->count, clpool_dtype_size(model->dtype), &slot->kept));
    return clp_host_array(slot->count, clpool_dtype_size(model->dtype), &slot->latest);
}

clpool_status clp_open_rig(const clp_checker *checker, int64_t batch, clp_rig *rig) {
    const clpool_layer *layer = checker->layer;
    *rig = (clp_rig){.checker = checker};
    for (clpool_layer_role role = 0; role <= CLPOOL_ROLE_HX; role++)
        rig->first[role + 1] =
            rig->first[role] + (is_per_input(role) ? layer->input_count : layer->output_count);
    CLP_TRY(clp_host_array(rig->first[CLP_LAYER_ROLES], sizeof *rig->slots, &rig->slots));
    CLP_TRY(clp_host_array(rig->first[CLP_LAYER_ROLES], sizeof *rig->lent, &rig->lent));
    int64_t largest = 0;
    for (clpool_layer_role role = 0; role <= CLPOOL_ROLE_HX; role++)
        for (int index = 0; rig->slot_count < rig->first[role + 1]; index++) {
            clp_slot *slot = &rig->slots[rig->slot_count++];
            *slot = (clp_slot){.role = role, .index = index};
            CLP_TRY(open_slot(checker, batch, slot));
            largest = slot->count > largest ? slot->count : largest;
        }
    return clp_host_array(largest, sizeof *rig->values, &rig->values);
}

void clp_close_rig(clp_rig *rig) {
    for (int i = 0; i < rig->slot_count; i++) {
        clp_slot *slot = &rig->slots[i];
        clpool_release(&slot->tensor);
        clpool_release(&(clpool_tensor){.buffer = slot->guarded});
        free(slot->kept);
        free(slot->latest);
    }
    free(rig->slots);
    free(rig->lent);
    free(rig->values);
}

uint64_t clp_slot_stream(const clp_rig *rig, const clp_slot *slot) {
    return clp_random_bits(clp_random_bits(rig->checker->options.seed, slot->role), slot->index);
}

static void draw_values(const clp_slot *slot, uint64_t stream, double *values) {
    bool whole = clp_roundoff(slot->tensor.dtype) == 0;
    double low = slot->declared->low, high = slot->declared->high;
    if (low == 0 && high == 0) {
        low = whole ? 0 : -1;
        high = whole && slot->tensor.dtype != CLPOOL_BOOL ? 100 : 1;
    }
    for (int64_t i = 0; i < slot->count; i++)
        if (slot->role != CLPOOL_ROLE_X)
            values[i] = clp_random_weight(stream, i);
        else if (whole)
            values[i] = fmin(high, low + floor((high - low + 1) * clp_random_fraction(stream, i)));
        else
            values[i] = low + (high - low) * clp_random_fraction(stream, i);
}

void clp_draw_inputs(const clp_rig *rig) {
    CLP_EACH_SLOT(slot, rig) {
        if (!clp_is_given(slot))
            continue;
        if (slot->role == CLPOOL_ROLE_X && slot->declared->values) {
            memcpy(slot->kept, slot->declared->values, slot->bytes);
        } else {
            draw_values(slot, clp_slot_stream(rig, slot), rig->values);
            clp_encode(slot->tensor.dtype, rig->values, slot->count, slot->kept);
        }
    }
}

clpool_status clp_restore_inputs(const clp_rig *rig) {
    CLP_EACH_SLOT(slot, rig) {
        if (clp_is_given(slot))
            CLP_TRY(clpool_upload(rig->checker->runtime, &slot->tensor, slot->kept, NULL));
    }
    return CLPOOL_OK;
}

clpool_status clp_fetch(const clp_rig *rig, const clp_slot *slot, void *elements) {
    return clpool_download(rig->checker->runtime, &slot->tensor, elements, NULL);
}

clpool_status clp_fetch_values(const clp_rig *rig, const clp_slot *slot, double *values) {
    CLP_TRY(clp_fetch(rig, slot, slot->latest));
    clp_decode(slot->tensor.dtype, slot->latest, slot->count, values);
    return CLPOOL_OK;
}

clpool_status clp_send_values(const clp_rig *rig, const clp_slot *slot, double *values) {
    clp_encode(slot->tensor.dtype, values, slot->count, slot->latest);
    clp_decode(slot->tensor.dtype, slot->latest, slot->count, values);
    return clpool_upload(rig->checker->runtime, &slot->tensor, slot->latest, NULL);
}

/* Roundings that fall at random grow as the square root of their number, and 16-bit types sum in
 * float32. Four more roundings of each kind allow for what comes before and after the sum. */
double clp_sum_error(const clp_checker *checker, int64_t terms) {
    double stored = checker->options.roundoff;
    double summed = fmin(stored, clp_roundoff(CLPOOL_FLOAT32));
    return 4 * stored + CLP_DEVIATIONS * summed * (sqrt((double)terms) + 4);
}
