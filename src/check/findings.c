#include "check/findings.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define APPEND(array, ...)                                                                         \
    snprintf((array) + strlen(array), sizeof(array) - strlen(array), __VA_ARGS__)

const char *clp_pass_name(clpool_layer_pass pass) {
    static const char *const names[] = {"forward", "backward", "double_backward", "inference"};
    return names[pass];
}

clp_phrase clp_slot_phrase(const clp_slot *slot) {
    static const struct {
        const char *prefix, *side;
    } roles[CLP_LAYER_ROLES] = {
        [CLPOOL_ROLE_X] = {"", "input"},
        [CLPOOL_ROLE_Y] = {"", "output"},
        [CLPOOL_ROLE_GY] = {"the gradient of ", "output"},
        [CLPOOL_ROLE_GX] = {"the gradient of ", "input"},
        [CLPOOL_ROLE_GGX] = {"ggx of ", "input"},
        [CLPOOL_ROLE_GGY] = {"ggy of ", "output"},
        [CLPOOL_ROLE_HX] = {"hx of ", "input"},
    };
    clp_phrase phrase = {""};
    if (slot->declared->name)
        APPEND(phrase.text, "%s%.80s", roles[slot->role].prefix, slot->declared->name);
    else
        APPEND(phrase.text, "%s%s %d", roles[slot->role].prefix, roles[slot->role].side,
               slot->index);
    return phrase;
}

static clp_phrase tuple_after(const char *before, int count, const int64_t *values) {
    clp_phrase phrase = {""};
    APPEND(phrase.text, "%s%s(", before, *before ? " " : "");
    for (int i = 0; i < count && i < CLPOOL_MAX_RANK; i++)
        APPEND(phrase.text, "%s%" PRId64, i ? ", " : "", values[i]);
    APPEND(phrase.text, ")");
    return phrase;
}

clp_phrase clp_tensor_phrase(const clpool_tensor *tensor) {
    const char *type = clpool_dtype_name(tensor->dtype);
    return tuple_after(type ? type : "of an unknown type", tensor->rank, tensor->shape);
}

static void locate(const clpool_tensor *tensor, int64_t position, int64_t *element) {
    for (int axis = 0; axis < tensor->rank; axis++)
        element[axis] = position / tensor->strides[axis] % tensor->shape[axis];
}

clp_phrase clp_element_phrase(const clp_slot *slot, int64_t position) {
    int64_t element[CLPOOL_MAX_RANK] = {0};
    locate(&slot->tensor, position, element);
    return tuple_after("", slot->tensor.rank, element);
}

int clp_digits(const clp_slot *slot) {
    return clpool_dtype_size(slot->tensor.dtype) == sizeof(double) ? 17 : 9;
}

clp_finding clp_in_tensor(clpool_layer_pass pass, const clp_slot *slot) {
    return (clp_finding){pass, slot, .position = -1, .expected = NAN, .actual = NAN};
}

bool clp_has_failed(const clp_checker *checker, clpool_check check) {
    return checker->report->results[check].verdict == CLPOOL_VERDICT_FAILED;
}

void clp_record_failure(const clp_checker *checker, clpool_check check, clp_finding finding,
                        const char *format, ...) {
    if (clp_has_failed(checker, check))
        return;
    const clp_slot *slot = finding.slot;
    clpool_check_result *result = &checker->report->results[check];
    *result = (clpool_check_result){.verdict = CLPOOL_VERDICT_FAILED,
                                    .pass = finding.pass,
                                    .tensor = -1,
                                    .expected = finding.expected,
                                    .actual = finding.actual};
    APPEND(result->message, "%s: ", clp_pass_name(finding.pass));
    if (slot) {
        result->role = slot->role;
        result->tensor = slot->index;
        APPEND(result->message, "%s ", clp_slot_phrase(slot).text);
    }
    if (slot && finding.position >= 0) {
        result->has_element = true;
        locate(&slot->tensor, finding.position, result->element);
        APPEND(result->message, "at %s ", clp_element_phrase(slot, finding.position).text);
    }
    size_t used = strlen(result->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->message + used, sizeof result->message - used, format, arguments);
    va_end(arguments);
}

void clp_record(const clp_checker *checker, clpool_check check, clpool_verdict verdict,
                const char *format, ...) {
    clpool_check_result *result = &checker->report->results[check];
    if (result->verdict > CLPOOL_VERDICT_PASSED)
        return;
    result->verdict = verdict;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result->message, sizeof result->message, format, arguments);
    va_end(arguments);
}
