/* Results that should be the same but for the order of their sums. */
#include "check/checks.h"

#include <math.h>
#include <string.h>

int64_t clp_first_disagreement(const clp_rig *rig, const clp_slot *slot, const void *one,
                               const void *other, int64_t count) {
    clpool_dtype dtype = slot->tensor.dtype;
    size_t size = clpool_dtype_size(dtype);
    if (memcmp(one, other, (size_t)count * size) == 0)
        return -1;
    /* The length of the layer's sums is not known, so take that of its largest tensor. */
    int64_t terms = 0;
    CLP_EACH_SLOT(any, rig) {
        terms = any->count > terms ? any->count : terms;
    }
    double error = 2 * clp_sum_error(rig->checker, terms);
    clp_decode(dtype, slot->kept, slot->count, rig->values);
    double typical = clp_typical_size(rig->values, slot->count);
    for (int64_t i = 0; i < count; i++) {
        size_t at = (size_t)i * size;
        if (memcmp((const char *)one + at, (const char *)other + at, size) == 0)
            continue;
        double a = clp_element(dtype, one, i), b = clp_element(dtype, other, i);
        bool close = isfinite(a - b) && fabs(a - b) <= error * (fabs(a) + typical);
        if (clp_roundoff(dtype) == 0 || !(close || (isnan(a) && isnan(b))))
            return i;
    }
    return -1;
}

clpool_status clp_check_inference(const clp_rig *rig) {
    const clp_checker *checker = rig->checker;
    if (!checker->layer->inference) {
        clp_record(checker, CLPOOL_CHECK_INFERENCE, CLPOOL_VERDICT_SKIPPED, "none was given");
        return CLPOOL_OK;
    }
    CLP_TRY(clp_run_pass(rig, CLPOOL_PASS_INFERENCE));
    CLP_EACH_SLOT(slot, rig) {
        if (!clp_is_result(rig, slot, CLPOOL_PASS_INFERENCE))
            continue;
        CLP_TRY(clp_fetch(rig, slot, slot->latest));
        int64_t at = clp_first_disagreement(rig, slot, slot->kept, slot->latest, slot->count);
        if (at < 0)
            continue;
        clp_finding found = {CLPOOL_PASS_INFERENCE, slot, at,
                             clp_element(slot->tensor.dtype, slot->kept, at),
                             clp_element(slot->tensor.dtype, slot->latest, at)};
        clp_record_failure(checker, CLPOOL_CHECK_INFERENCE, found,
                           "is %.*g, expected %.*g as from forward", clp_digits(slot), found.actual,
                           clp_digits(slot), found.expected);
    }
    clp_record(checker, CLPOOL_CHECK_INFERENCE, CLPOOL_VERDICT_PASSED, "%s", "");
    return CLPOOL_OK;
}
