/* A batch against its samples. A few run alone. A larger batch also runs rotated by one place,
 * which tests all of its samples in one more run. */
#include "check/checks.h"

#include <inttypes.h>
#include <string.h>

enum {
    SAMPLES_ALONE = 8
};

/* `count` samples of a batch, from `first` on and wrapping round. */
typedef struct selection {
    int64_t batch, first, count;
} selection;

/* Where the element at `position` of the selection lies in the whole batch's tensor. */
static int64_t source_of(const clp_slot *whole, selection chosen, int64_t position) {
    int64_t run = whole->tensor.strides[0], row = position / run;
    int64_t sample = (chosen.first + row % chosen.count) % chosen.batch;
    return (row / chosen.count * chosen.batch + sample) * run + position % run;
}

/* Sets part->kept from whole->kept. */
static void select_samples(const clp_slot *whole, selection chosen, const clp_slot *part) {
    if (whole->declared->is_parameter) {
        memcpy(part->kept, whole->kept, whole->bytes);
        return;
    }
    size_t size = clpool_dtype_size(whole->tensor.dtype);
    int64_t run = whole->tensor.strides[0];
    for (int64_t i = 0; i < part->count; i += run)
        memcpy((char *)part->kept + (size_t)i * size,
               (const char *)whole->kept + (size_t)source_of(whole, chosen, i) * size,
               (size_t)run * size);
}

static clpool_status compare_pass(const clp_rig *rig, const clp_rig *parts, selection chosen,
                                  clpool_layer_pass pass) {
    CLP_TRY(clp_call_pass(parts, pass, 0));
    if (chosen.first == 0)
        CLP_TRY(clp_check_guards(parts, pass));
    for (int i = 0; i < rig->slot_count; i++) {
        const clp_slot *whole = &rig->slots[i], *part = &parts->slots[i];
        if (!clp_is_result(rig, whole, pass) || whole->declared->is_parameter)
            continue;
        CLP_TRY(clp_fetch(parts, part, part->latest));
        int64_t at = clp_first_disagreement(rig, whole, part->kept, part->latest, part->count);
        if (at < 0)
            continue;
        clp_finding found = {pass, whole, source_of(whole, chosen, at),
                             clp_element(whole->tensor.dtype, part->latest, at),
                             clp_element(whole->tensor.dtype, part->kept, at)};
        clp_record_failure(rig->checker, CLPOOL_CHECK_BATCH, found,
                           "is %.*g in the batch, expected %.*g as from that sample %s",
                           clp_digits(whole), found.actual, clp_digits(whole), found.expected,
                           chosen.count == 1 ? "alone" : "in another place");
    }
    return CLPOOL_OK;
}

static clpool_status compare_selection(const clp_rig *rig, const clp_rig *parts, selection chosen) {
    for (int i = 0; i < rig->slot_count; i++)
        if (rig->slots[i].count > 0)
            select_samples(&rig->slots[i], chosen, &parts->slots[i]);
    CLP_TRY(clp_restore_inputs(parts));
    for (clpool_layer_pass pass = 0; pass <= CLPOOL_PASS_DOUBLE_BACKWARD; pass++)
        if (clp_callback(rig->checker->layer, pass))
            CLP_TRY(compare_pass(rig, parts, chosen, pass));
    return CLPOOL_OK;
}

static clpool_status compare_alone(const clp_rig *rig, int64_t batch) {
    int64_t runs = batch < SAMPLES_ALONE ? batch : SAMPLES_ALONE;
    clp_rig parts;
    clpool_status status = clp_open_rig(rig->checker, 1, &parts);
    for (int64_t i = 0; i < runs && status == CLPOOL_OK; i++)
        status =
            compare_selection(rig, &parts, (selection){batch, i * (batch - 1) / (runs - 1), 1});
    clp_close_rig(&parts);
    return status;
}

static clpool_status compare_rotated(const clp_rig *rig, int64_t batch) {
    clp_rig parts;
    clpool_status status = clp_open_rig(rig->checker, batch, &parts);
    if (status == CLPOOL_OK)
        status = compare_selection(rig, &parts, (selection){batch, 1, batch});
    clp_close_rig(&parts);
    return status;
}

/* The length of axis 0 that all tensors but the parameters share, or -1. */
static int64_t batch_size(const clp_rig *rig) {
    int64_t batch = -1;
    CLP_EACH_SLOT(slot, rig) {
        if (slot->declared->is_parameter)
            continue;
        if (slot->tensor.rank == 0 || (batch >= 0 && slot->tensor.shape[0] != batch))
            return -1;
        batch = slot->tensor.shape[0];
    }
    return batch;
}

clpool_status clp_check_batch(const clp_rig *rig) {
    const clp_checker *checker = rig->checker;
    int64_t batch = batch_size(rig);
    if (checker->layer->mixes_samples || batch < 2) {
        clp_record(checker, CLPOOL_CHECK_BATCH, CLPOOL_VERDICT_SKIPPED, "%s",
                   checker->layer->mixes_samples ? "the layer mixes samples"
                   : batch < 0 ? "inputs and outputs differ along axis 0; is one a parameter?"
                               : "it needs a batch of at least 2");
        return CLPOOL_OK;
    }
    CLP_TRY(compare_alone(rig, batch));
    if (batch > SAMPLES_ALONE)
        CLP_TRY(compare_rotated(rig, batch));
    clp_record(checker, CLPOOL_CHECK_BATCH, CLPOOL_VERDICT_PASSED, "%s", "");
    return CLPOOL_OK;
}
