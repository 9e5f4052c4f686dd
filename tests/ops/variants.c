/* Every specialised pooling variant that the library lists, forced by name, against the reference.
 * Usage: test_variants [quick|slowest] [cpu|rare|gpu]. */
#include "cases.h"
#include "ops/recipes.h"
#include "support/device.h"
#include "support/harness.h"
#include "support/suite.h"

#include <clpool/variants.h>
#include <string.h>

enum {
    CASES_PER_RECIPE = 39,
    FEWEST_CASES = 10,
    PAIR_LIMIT = 512
};

static tier chosen_tier;
static bool lacks_type, met_nan_in_every_lane;
static struct { const char *operation, *variant; } pairs[PAIR_LIMIT];

static ref_operation operation_named(const char *name) {
    ref_operation operation = 0;
    while (operation < REF_OPERATION_COUNT && strcmp(ref_signature_of(operation)->name, name) != 0)
        operation++;
    ck_assert_msg(operation < REF_OPERATION_COUNT, "the reference has no %s", name);
    return operation;
}

static int run_recipe(int number, ref_operation operation, const char *variant) {
    const recipe *program = recipe_at(number);
    if (program->tier != chosen_tier || !recipe_suits(program, operation, variant))
        return 0;
    lacks_type |= program->dtype == CLPOOL_FLOAT64 && lacks_float64();
    int ran = 0;
    for (int i = 0; i < CASES_PER_RECIPE; i++) {
        uint64_t seed = (uint64_t)number * SEEDS_PER_RECIPE + (uint64_t)i;
        test_case test = draw_recipe_case(program, operation, variant, seed);
        bool taken = is_selected(&test) && try_case(&test);
        ran += taken;
        met_nan_in_every_lane |= taken && test.given[REF_X];
    }
    return ran;
}

START_TEST(variant_matches_the_reference) {
    ref_operation operation = operation_named(pairs[_i].operation);
    int ran = 0;
    lacks_type = met_nan_in_every_lane = false;
    for (int number = 0; recipe_at(number); number++)
        ran += run_recipe(number, operation, pairs[_i].variant);
    if (lacks_type && ran == 0)
        return;
    if (ran > 0)
        printf("%s, %s: %d cases\n", pairs[_i].operation, pairs[_i].variant, ran);
    ck_assert_msg(!all_are_selected() || ran >= FEWEST_CASES,
                  "%s took only %d cases of %s: add a recipe that suits it", pairs[_i].variant, ran,
                  pairs[_i].operation);
    ck_assert(!all_are_selected() || operation != REF_MAX_POOL || met_nan_in_every_lane);
}
END_TEST

/* Large enough that the general kernel is not chosen for being compiled already. */
START_TEST(variant_that_the_library_chooses_matches_the_reference) {
    const recipe *program = recipe_at(0);
    test_case test = {.operation = (ref_operation)(_i / 2),
                      .seed = (uint64_t)_i,
                      .window = program->window,
                      .p = program->p,
                      .index_dtype = program->index_dtype,
                      .converted_dtype = CLPOOL_INT64,
                      .batch = 2,
                      .channels = 20,
                      .full = {62, 72}};
    test.window.index_format = CLPOOL_INDEX_WINDOW;
    suit_operation(&test);
    arrange_all(&test, _i % 2 ? ORDER_NHWC : ORDER_NCHW);
    if (is_selected(&test))
        check_case(&test);
}
END_TEST

/* Bands are joined in the scratch memory where the gradient from values keeps its indices. */
START_TEST(long_plane_is_cut_in_bands_only_where_scratch_is_free) {
    test_case test = {.operation = _i ? REF_MAX_POOL_BACKWARD_FROM_VALUES : REF_MAX_POOL,
                      .variant = "cpu_spans",
                      .window = {.rank = 2, .placement = CLPOOL_GLOBAL},
                      .index_dtype = CLPOOL_INT64,
                      .batch = 1,
                      .channels = 1,
                      .full = {263, 257}};
    arrange_all(&test, ORDER_NCHW);
    if (!is_selected(&test))
        return;
    long before = test_launches();
    check_case(&test);
    int steps = _i || clpool_runtime_device(test_runtime())->compute_units > 1 ? 2 : 1;
    ck_assert_int_eq(test_launches() - before, 2L * steps); /* a case runs twice */
}
END_TEST

static const char *group_of(const char *operation, const char *variant) {
    bool rare = strstr(operation, "lp_") || strstr(operation, "_from_values") ||
                strstr(operation, "quantized_");
    return strncmp(variant, "gpu", 3) == 0 ? "gpu" : rare ? "rare" : "cpu";
}

/* With no `group`, all of them. */
static int list_pairs(const char *group) {
    int count = 0;
    for (size_t i = 0; clpool_operation_name(i); i++) {
        const char *operation = clpool_operation_name(i);
        /* Other families of operations have suites of their own. */
        if (strcmp(find_family(operation)->name, "pool") != 0)
            continue;

        for (size_t j = 0; clpool_variant_name(operation, j) && count < PAIR_LIMIT; j++) {
            const char *variant = clpool_variant_name(operation, j);
            if (strcmp(variant, "general") == 0 ||
                (group && strcmp(group, group_of(operation, variant)) != 0))
                continue;
            pairs[count].operation = operation;
            pairs[count++].variant = variant;
        }
    }
    return count;
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "quick";
    chosen_tier = strcmp(name, "slowest") == 0 ? SLOWEST : QUICK;
    const char *group = argc > 2 ? argv[2] : NULL;
    TCase *tests = device_tests();
    tcase_add_loop_test(tests, variant_matches_the_reference, 0, list_pairs(group));
    if (chosen_tier == QUICK && (!group || strcmp(group, "cpu") == 0)) {
        tcase_add_loop_test(tests, long_plane_is_cut_in_bands_only_where_scratch_is_free, 0, 2);
        tcase_add_loop_test(tests, variant_that_the_library_chooses_matches_the_reference, 0,
                            2 * REF_OPERATION_COUNT);
    }
    return run_tests("variants", tests);
}
