#include "support/harness.h"

#include "support/device.h"
#include "support/stage.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A second poison shows an element that was left alone and happened to look right. */
enum {
    SECOND_POISON = 0x42,
    PROBLEM_SIZE = 4 * REF_MESSAGE_SIZE
};

typedef struct {
    const test_case *test;
    stage staged;
    clpool_status status;
    char problem[PROBLEM_SIZE];
} trial;

static bool is_declined(const trial *run) {
    const test_case *test = run->test;
    bool specialised = test->variant && strcmp(test->variant, "general") != 0;
    bool lacks_type =
        test->dtype == CLPOOL_FLOAT64 && lacks_float64() && strstr(clpool_last_error(), "float64");
    return run->status == CLPOOL_UNSUPPORTED && (specialised || lacks_type);
}

static bool has_right_status(trial *run) {
    const ref_call *call = &run->staged.call;
    int64_t bad = call->operation == REF_CHECK_INDICES ? ref_first_bad_index(call) : -1;
    char quoted[32] = "";
    if (bad >= 0)
        snprintf(quoted, sizeof quoted, "%" PRId64,
                 ref_get(&call->tensors[REF_INDICES], bad).integer);
    clpool_status expected = bad >= 0 ? CLPOOL_BAD_INDEX : CLPOOL_OK;
    if (is_declined(run) || (run->status == expected && strstr(clpool_last_error(), quoted)))
        return true;
    snprintf(run->problem, PROBLEM_SIZE, "expected %s %s, but got %s: %s",
             clpool_status_name(expected), quoted, clpool_status_name(run->status),
             run->status == CLPOOL_OK ? "" : clpool_last_error());
    return false;
}

static bool wrote_only_outputs(trial *run) {
    unsigned written = run->status ? 0 : ref_signature_of(run->test->operation)->outputs;
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        if (!run->staged.buffers[role].memory)
            continue;
        int64_t position = written & REF_BIT(role) ? first_damaged_guard(&run->staged, role)
                                                   : first_change(&run->staged, role);
        if (position >= 0) {
            snprintf(run->problem, PROBLEM_SIZE,
                     "element %" PRId64 " of %s's buffer changed, and is no output", position,
                     ref_role_name(role));
            return false;
        }
    }
    return true;
}

static bool repeats(trial *run) {
    unsigned char *first[REF_ROLE_COUNT] = {0};
    staged_buffer *buffers = run->staged.buffers;
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        first[role] = malloc(buffers[role].bytes + 1);
        if (first[role] && buffers[role].memory)
            memcpy(first[role], buffers[role].received, buffers[role].bytes);
    }
    poison_outputs(&run->staged, SECOND_POISON);
    bool same = run_stage(&run->staged) == CLPOOL_OK;
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        if (buffers[role].memory)
            same = same && first[role] &&
                   memcmp(first[role], buffers[role].received, buffers[role].bytes) == 0;
        free(first[role]);
    }
    if (!same) {
        char wrong[REF_MESSAGE_SIZE];
        ref_verify(&run->staged.call, 1, wrong);
        snprintf(run->problem, PROBLEM_SIZE, "a second run gave other bits. %s", wrong);
    }
    return same;
}

static void keep_values(const trial *run) {
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        const ref_tensor *tensor = &run->staged.call.tensors[role];
        double *kept = tensor->data ? run->test->kept[role] : NULL;
        for (int64_t i = 0; kept && i < ref_element_count(&tensor->view); i++)
            kept[i] = ref_get(tensor, i).real;
    }
}

static void fail_case(const test_case *test, const char *problem) {
    fprintf(stderr, "\nFAILED: %s\n", problem);
    print_case(stderr, test);
    ck_abort_msg("%s, seed %" PRIu64 ": %s", ref_signature_of(test->operation)->name, test->seed,
                 problem);
}

bool try_case(const test_case *test) {
    if (getenv("CLPOOL_TEST_TRACE"))
        print_case(stderr, test);
    trial run = {.test = test, .staged = stage_case(test)};
    run.status = run_stage(&run.staged);
    bool passed = has_right_status(&run) && wrote_only_outputs(&run);
    if (passed && run.status == CLPOOL_OK) {
        passed = ref_verify(&run.staged.call, 1, run.problem) && repeats(&run);
        keep_values(&run);
    }
    release_stage(&run.staged);
    if (!passed)
        fail_case(test, run.problem);
    return !is_declined(&run);
}

void check_case(const test_case *test) {
    if (!try_case(test))
        fail_case(test, clpool_last_error());
}

static bool allows(const char *variable, const char *value) {
    const char *wanted = getenv(variable);
    return !wanted || strcmp(wanted, value) == 0;
}

bool is_selected(const test_case *test) {
    char seed[32];
    snprintf(seed, sizeof seed, "%" PRIu64, test->seed);
    return allows("CLPOOL_TEST_OPERATION", ref_signature_of(test->operation)->name) &&
           allows("CLPOOL_TEST_VARIANT", test->variant ? test->variant : "any") &&
           allows("CLPOOL_TEST_SEED", seed);
}

bool all_are_selected(void) {
    return !getenv("CLPOOL_TEST_OPERATION") && !getenv("CLPOOL_TEST_VARIANT") &&
           !getenv("CLPOOL_TEST_SEED");
}
