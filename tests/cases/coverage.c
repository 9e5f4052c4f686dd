/* Every operation and variant that the library lists has its cases. Nothing is compiled. */
#include "support/suite.h"
#include "trial.h"

static clpool_runtime *runtime;

static bool has_case(case_use use, const char *operation, const char *variant) {
    clpool_launch launch = {.compile_only = true, .variant = variant};
    layer_case row;
    for (size_t i = 0; find_case(use, operation, variant, i, &row); i++)
        if (compile_case(runtime, &row, operation, &launch) == CLPOOL_OK)
            return true;
    return false;
}

static bool is_checked(const char *operation) {
    const layer_case *row;
    for (size_t i = 0; (row = case_at(FOR_CHECK, i)); i++) {
        const case_family *family;
        const layer_kind *kind = find_kind(row->kind, &family);
        if (find_step(family, kind, operation))
            return true;
    }
    return false;
}

START_TEST(an_operation_and_each_of_its_variants_have_cases) {
    const char *operation = clpool_operation_name((size_t)_i), *variant;
    ck_assert_msg(find_family(operation), "no layer in cases/ has a step for %s", operation);
    ck_assert_msg(is_checked(operation), "%s has no case FOR_CHECK", operation);
    ck_assert_msg(has_case(FOR_SIMULATION, operation, NULL), "%s has no case FOR_SIMULATION",
                  operation);
    for (size_t i = 0; (variant = clpool_variant_name(operation, i)); i++) {
        ck_assert_msg(has_case(FOR_SELFTEST, operation, variant), "%s/%s has no case FOR_SELFTEST",
                      operation, variant);
        ck_assert_msg(has_case(FOR_GPU, operation, variant), "%s/%s has no case FOR_GPU", operation,
                      variant);
    }
}
END_TEST

static bool has_row(case_use use, const case_family *wanted) {
    const layer_case *row;
    const case_family *family = NULL;
    for (size_t i = 0; family != wanted && (row = case_at(use, i)); i++)
        ck_assert_msg(find_kind(row->kind, &family), "%s has an unknown kind", row->name);
    return family == wanted;
}

START_TEST(every_family_is_benchmarked_and_tuned) {
    for (size_t i = 0; clpool_operation_name(i); i++) {
        const case_family *family = find_family(clpool_operation_name(i));
        ck_assert(family && has_row(FOR_BENCHMARK, family) && has_row(FOR_TUNING, family));
    }
}
END_TEST

START_TEST(a_missing_case_is_noticed) {
    ck_assert(!find_family("sort") && !is_checked("sort"));
    ck_assert(!has_case(FOR_SELFTEST, "sort", "general"));
    ck_assert(!has_case(FOR_SIMULATION, "max_pool", "cpu_channels"));
}
END_TEST

static void open_runtime(void) {
    ck_assert_ok(clpool_runtime_create(
        &(clpool_options){.no_disk_cache = true, .never_prove = true}, &runtime));
}

static void close_runtime(void) {
    clpool_runtime_destroy(runtime);
}

int main(void) {
    TCase *tests = tcase_create("coverage");
    tcase_add_unchecked_fixture(tests, open_runtime, close_runtime);
    for (int i = 0; clpool_operation_name((size_t)i); i++)
        tcase_add_loop_test(tests, an_operation_and_each_of_its_variants_have_cases, i, i + 1);
    tcase_add_test(tests, every_family_is_benchmarked_and_tuned);
    tcase_add_test(tests, a_missing_case_is_noticed);
    return run_tests("case coverage", tests);
}
