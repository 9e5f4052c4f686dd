/* Every operation passes its family's verification, which notices any one wrong element. */
#include "support/device.h"
#include "trial.h"

#include <stdlib.h>

enum {
    ALL_TERMS = 1 << 30
};

/* The host's copy of the output is spoilt, one element at a time. */
static void check_that_errors_are_noticed(trial *t, int arg) {
    ref_tensor *output = &t->call.args[arg];
    void *mapped = output->data;
    size_t bytes = (size_t)clpool_tensor_bytes(&output->view);
    int64_t count = ref_element_count(&output->view);
    output->data = malloc(bytes);
    for (int64_t element = 0; element < count; element += 1 + count / 7) {
        memcpy(output->data, mapped, bytes);
        ref_value was = ref_get(output, element);
        ref_set(output, element, (ref_value){was.real + 1, was.integer + 1});
        ck_assert_msg(!verify_trial(t, ALL_TERMS), "argument %d, element %d", arg, (int)element);
    }
    free(output->data);
    output->data = mapped;
}

START_TEST(a_trial_passes_only_right_results) {
    const char *operation = clpool_operation_name((size_t)_i);
    layer_case row;
    case_layer layer;
    trial t;
    ck_assert(find_case(FOR_SIMULATION, operation, "general", 0, &row));
    ck_assert_msg(describe_layer(&row, &layer), "%s", layer.error);
    ck_assert(open_trial(&t, test_runtime(), &layer, find_step(layer.family, layer.kind, operation),
                         SMALL_INTEGERS, NULL, NULL));
    ck_assert(poison_trial(&t) && map_trial(&t));
    ck_assert(!t.call.outputs || !verify_trial(&t, 1));
    ck_assert(unmap_trial(&t));
    ck_assert_ok(invoke_call(test_runtime(), &t.call, NULL));
    ck_assert_msg(map_trial(&t) && verify_trial(&t, ALL_TERMS), "%s: %s", operation, t.error);
    for (int arg = 0; arg < t.call.count; arg++)
        if (t.call.outputs >> arg & 1)
            check_that_errors_are_noticed(&t, arg);
    close_trial(&t);
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    for (int i = 0; clpool_operation_name((size_t)i); i++)
        tcase_add_loop_test(tests, a_trial_passes_only_right_results, i, i + 1);
    return run_tests("trials", tests);
}
