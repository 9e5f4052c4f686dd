/* Fails each call of each operation that the library lists, on its smallest case:
 * test_faults_operations [proved [OPERATION]] */
#include "rounds.h"
#include "trial.h"

static bool proves;
static const char *variant;
static case_call tiny_call;

static clpool_status run_tiny_call(void) {
    launch.variant = variant;
    return invoke_call(runtime, &tiny_call, &launch);
}

/* Its proof has a sample, and general's has a known answer. */
static const char *first_variant_for(const layer_case *row, const char *operation) {
    clpool_launch compiling = {.compile_only = true};
    for (size_t i = 0; (compiling.variant = clpool_variant_name(operation, i)); i++)
        if (compile_case(host, row, operation, &compiling) == CLPOOL_OK)
            break;
    return compiling.variant;
}

static void move_outputs_to_results(void) {
    int64_t used = 0; /* in units of the largest element */
    for (int arg = 0; arg < tiny_call.count; arg++) {
        clpool_tensor *view = &tiny_call.args[arg].view;
        if (tiny_call.outputs >> arg & 1) {
            view->buffer = results;
            view->offset = used * (int64_t)(8 / clpool_dtype_size(view->dtype));
            used = (clpool_tensor_bytes(view) + 7) / 8;
        }
    }
}

START_TEST(a_fault_is_reported_or_harmless_and_leaks_nothing) {
    const char *operation = clpool_operation_name((size_t)_i / FAULT_KINDS);
    layer_case row;
    case_layer layer;
    trial opened;
    ck_assert_msg(find_case(FOR_SIMULATION, operation, "general", 0, &row), "%s has no case",
                  operation);
    ck_assert_msg(describe_layer(&row, &layer), "%s", layer.error);
    ck_assert_msg(open_trial(&opened, host, &layer, find_step(layer.family, layer.kind, operation),
                             SMALL_INTEGERS, NULL, NULL),
                  "%s", opened.error);
    tiny_call = opened.call;
    move_outputs_to_results();
    variant = proves ? first_variant_for(&row, operation) : NULL;
    /* A verdict on disk would spare the proof. */
    fail_each_call(&(scenario){operation,
                               run_tiny_call,
                               {.always_prove = proves, .no_disk_cache = proves},
                               .writes = tiny_call.outputs != 0,
                               .repeats = proves,
                               .keeps_runtime = proves},
                   (fault_kind)(_i % FAULT_KINDS));
    close_trial(&opened);
}
END_TEST

int main(int argc, char **argv) {
    proves = argc > 1 && strcmp(argv[1], "proved") == 0;
    TCase *tests = tcase_create("operations");
    tcase_add_unchecked_fixture(tests, open_rounds, close_rounds);
    for (int i = 0; clpool_operation_name((size_t)i); i++)
        if (argc < 3 || strcmp(argv[2], clpool_operation_name((size_t)i)) == 0)
            tcase_add_loop_test(tests, a_fault_is_reported_or_harmless_and_leaks_nothing,
                                i * FAULT_KINDS, (i + 1) * FAULT_KINDS);
    return run_tests("faults in operations", tests);
}
