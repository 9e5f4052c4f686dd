/* Usage: test_simulated_cases conv|others
 * Every listed variant on its family's tiny cases. Pooling has pooling_variants.c instead. */
#include "support/device.h"
#include "trial.h"

#include <stdlib.h>

static int run_variant(const char *operation, clpool_launch launch, size_t number) {
    const char *variant = launch.variant;
    int ran = 0;
    layer_case row;
    for (size_t i = 0; find_case(FOR_SIMULATION, operation, variant, i, &row); i++) {
        if (row.meant_for && !is_meant_for(&row, operation, variant))
            continue;
        if (row.meant_for && number % 2) /* it has one case, so operations share out the layouts */
            row.layout = CLPOOL_CHANNELS_LAST;
        /* A new runtime has a workspace that nothing has set, but CLBlast would compile again. */
        clpool_runtime *own = NULL;
        if (row.meant_for && strcmp(variant, "clblast") != 0)
            ck_assert_ok(clpool_runtime_create(&(clpool_options){.no_disk_cache = true}, &own));
        char message[CASE_MESSAGE_SIZE];
        clpool_status status =
            run_case(own ? own : test_runtime(), &row, operation, &launch, message);
        clpool_runtime_destroy(own);
        ck_assert_msg(status == CLPOOL_OK || status == CLPOOL_UNSUPPORTED, "%s/%s on %s: %s",
                      operation, variant, row.name, message);
        ran += status == CLPOOL_OK;
    }
    return ran;
}

START_TEST(every_variant_matches_the_reference) {
    const char *operation = clpool_operation_name((size_t)_i), *variant;
    const char *only = getenv("CLPOOL_TEST_VARIANT");
    for (size_t i = 0; (variant = clpool_variant_name(operation, i)); i++)
        if (!only || strcmp(only, variant) == 0) {
            clpool_launch launch = {.variant = variant};
            ck_assert_msg(run_variant(operation, launch, (size_t)_i) > 0,
                          "%s/%s takes none of the cases", operation, variant);
            if (strcmp(operation, "conv_weights_backward") == 0) /* its kernels are its own */
                run_variant(operation, launch, (size_t)_i + 1);
            launch.accumulate = true;
            if (strcmp(operation, "concat_backward") == 0) /* which has other programs for that */
                run_variant(operation, launch, (size_t)_i);
        }
}
END_TEST

int main(int argc, char **argv) {
    bool conv = argc > 1 && strcmp(argv[1], "conv") == 0;
    TCase *tests = device_tests();
    for (int i = 0; clpool_operation_name((size_t)i); i++) {
        const char *family = find_family(clpool_operation_name((size_t)i))->name;
        if (strcmp(family, "pool") != 0 && (strcmp(family, "conv") == 0) == conv)
            tcase_add_loop_test(tests, every_variant_matches_the_reference, i, i + 1);
    }
    return run_tests("simulated_cases", tests);
}
