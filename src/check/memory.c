/* What each pass does to memory. It runs twice over zeros, and once over bytes of all ones, which
 * are NaN in every floating-point type. */
#include "check/checks.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    POISON = 0xff
};

/* Where `kept` and `latest` differ in their bits. */
typedef struct difference {
    int64_t count;
    clp_finding first;
} difference;

/* With `untouched_only`, just the elements that still hold both prefills count. */
static difference compare_bits(const clp_slot *slot, clpool_layer_pass pass, bool untouched_only) {
    difference found = {.first = clp_in_tensor(pass, slot)};
    if (memcmp(slot->kept, slot->latest, slot->bytes) == 0)
        return found;
    clpool_dtype dtype = slot->tensor.dtype;
    size_t size = clpool_dtype_size(dtype);
    const unsigned char *kept = slot->kept, *latest = slot->latest;
    for (int64_t i = 0; i < slot->count; i++, kept += size, latest += size) {
        bool counts = untouched_only ? clp_is_filled_with(kept, size, 0) &&
                                           clp_is_filled_with(latest, size, POISON)
                                     : memcmp(kept, latest, size) != 0;
        if (counts && found.count++ == 0)
            found.first = (clp_finding){pass, slot, i, clp_element(dtype, kept, 0),
                                        clp_element(dtype, latest, 0)};
    }
    return found;
}

static void record_change(const clp_rig *rig, clpool_check check, difference found,
                          const char *how) {
    const clp_slot *slot = found.first.slot;
    if (found.count > 0)
        clp_record_failure(rig->checker, check, found.first,
                           "%s from %.*g to %.*g (%" PRId64 " of %" PRId64 " elements)", how,
                           clp_digits(slot), found.first.expected, clp_digits(slot),
                           found.first.actual, found.count, slot->count);
}

static bool is_read_by(const clp_slot *slot, clpool_layer_pass pass) {
    clpool_layer_role last = pass == CLPOOL_PASS_DOUBLE_BACKWARD ? CLPOOL_ROLE_GGX
                             : pass == CLPOOL_PASS_BACKWARD      ? CLPOOL_ROLE_GY
                                                                 : CLPOOL_ROLE_X;
    return slot->count > 0 && slot->role <= last;
}

static clpool_status first_run(const clp_rig *rig, clpool_layer_pass pass) {
    CLP_TRY(clp_restore_inputs(rig));
    CLP_TRY(clp_lead_up_to(rig, pass));
    CLP_EACH_SLOT(slot, rig) {
        if (is_read_by(slot, pass) && !clp_is_given(slot))
            CLP_TRY(clp_fetch(rig, slot, slot->kept));
    }
    CLP_TRY(clp_call_pass(rig, pass, 0));
    CLP_EACH_SLOT(slot, rig) {
        if (clp_is_result(rig, slot, pass))
            CLP_TRY(clp_fetch(rig, slot, slot->kept));
        if (is_read_by(slot, pass)) {
            CLP_TRY(clp_fetch(rig, slot, slot->latest));
            record_change(rig, CLPOOL_CHECK_INPUTS, compare_bits(slot, pass, false), "was changed");
        }
    }
    return CLPOOL_OK;
}

static clpool_status run_again(const clp_rig *rig, clpool_layer_pass pass, unsigned char prefill) {
    CLP_TRY(clp_restore_inputs(rig));
    CLP_TRY(clp_lead_up_to(rig, pass));
    CLP_TRY(clp_call_pass(rig, pass, prefill));
    CLP_EACH_SLOT(slot, rig) {
        if (clp_is_result(rig, slot, pass))
            CLP_TRY(clp_fetch(rig, slot, slot->latest));
    }
    return CLPOOL_OK;
}

static bool differs_beyond_rounding(const clp_rig *rig, const clp_slot *slot) {
    return clp_first_disagreement(rig, slot, slot->kept, slot->latest, slot->count) >= 0;
}

static void judge_poisoned_run(const clp_rig *rig, const clp_slot *slot, clpool_layer_pass pass,
                               bool erratic) {
    difference untouched = compare_bits(slot, pass, true), any = compare_bits(slot, pass, false);
    untouched.first.expected = untouched.first.actual = NAN;
    if (untouched.count > 0)
        clp_record_failure(rig->checker, CLPOOL_CHECK_WRITTEN, untouched.first,
                           "was never written, or was only added to (%" PRId64 " of %" PRId64
                           " elements)",
                           untouched.count, slot->count);
    else if (!erratic && differs_beyond_rounding(rig, slot))
        record_change(rig, CLPOOL_CHECK_WRITTEN, any,
                      "depends on what its buffer held before: it went");
    else
        record_change(rig, CLPOOL_CHECK_REPEATS, any, "changed between two runs");
}

static clpool_status check_pass(const clp_rig *rig, clpool_layer_pass pass, bool *erratic) {
    CLP_TRY(first_run(rig, pass));
    CLP_TRY(run_again(rig, pass, 0));
    CLP_EACH_SLOT(slot, rig) {
        if (!clp_is_result(rig, slot, pass))
            continue;
        record_change(rig, CLPOOL_CHECK_REPEATS, compare_bits(slot, pass, false),
                      "changed between two runs");
        *erratic |= differs_beyond_rounding(rig, slot);
    }
    CLP_TRY(run_again(rig, pass, POISON));
    CLP_EACH_SLOT(slot, rig) {
        if (clp_is_result(rig, slot, pass))
            judge_poisoned_run(rig, slot, pass, *erratic);
    }
    return clp_check_guards(rig, pass);
}

clpool_status clp_check_memory(const clp_rig *rig, bool *erratic) {
    /* Inference comes first, so that what stays in `kept` is forward's. */
    static const clpool_layer_pass order[] = {CLPOOL_PASS_INFERENCE, CLPOOL_PASS_FORWARD,
                                              CLPOOL_PASS_BACKWARD, CLPOOL_PASS_DOUBLE_BACKWARD};
    for (int i = 0; i < CLP_LAYER_PASSES; i++)
        if (clp_callback(rig->checker->layer, order[i]))
            CLP_TRY(check_pass(rig, order[i], erratic));
    for (clpool_check check = CLPOOL_CHECK_SHAPES; check <= CLPOOL_CHECK_REPEATS; check++)
        clp_record(rig->checker, check, CLPOOL_VERDICT_PASSED, "%s", "");
    return CLPOOL_OK;
}
