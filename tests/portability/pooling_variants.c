/* Every variant that the library lists for pooling, and the calls on indices, on tensors that are
 * small enough to simulate. Usage: test_pooling_variants cpu|gpu|general [maxima|sums|norms].
 */
#include "ops/recipes.h"
#include "support/device.h"
#include "support/draw.h"
#include "support/harness.h"

#include <clpool/variants.h>

enum {
    FEWEST_ELEMENTS = 100,
    MOST_ELEMENTS = 1200,
    GENERAL_CASES = 2
};

static const char *audience;

/* Without guard bands, so that an access past a tensor is one past its buffer. */
static bool try_if_small(test_case test) {
    clpool_tensor x = case_shape(&test, REF_X), y = case_shape(&test, REF_Y);
    int64_t cells = clpool_tensor_elements(&x), windows = clpool_tensor_elements(&y);
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++)
        test.arrangements[role].unguarded = true;
    return cells >= FEWEST_ELEMENTS && cells <= MOST_ELEMENTS && windows > 0 &&
           windows <= MOST_ELEMENTS && is_selected(&test) && try_case(&test);
}

static int run_general(ref_operation operation) {
    int ran = 0;
    for (uint64_t seed = 0; seed < SEEDS_PER_RECIPE && ran < GENERAL_CASES; seed++) {
        test_case test = draw_case(operation, seed);
        test.variant = "general";
        bool suits = operation == REF_QUANTIZED_AVG_POOL ||
                     test.dtype == (operation % 2 ? CLPOOL_FLOAT16 : CLPOOL_FLOAT32);
        ran += suits && try_if_small(test);
    }
    return ran;
}

/* One case of each quick recipe. */
static int run_specialised(ref_operation operation, const char *variant) {
    int ran = 0;
    for (int number = 0; recipe_at(number); number++) {
        const recipe *program = recipe_at(number);
        bool done = program->tier != QUICK || !recipe_suits(program, operation, variant);
        for (int i = 0; i < SEEDS_PER_RECIPE && !done; i++) {
            uint64_t seed = (uint64_t)number * SEEDS_PER_RECIPE + (uint64_t)i;
            done = try_if_small(draw_recipe_case(program, operation, variant, seed));
            ran += done;
        }
    }
    return ran;
}

static const char *audience_of(const char *variant) {
    return strcmp(variant, "general") == 0 ? variant : strncmp(variant, "gpu", 3) ? "cpu" : "gpu";
}

START_TEST(every_variant_matches_the_reference) {
    ref_operation operation = (ref_operation)_i;
    const char *name = ref_signature_of(operation)->name, *variant;
    if (strcmp(audience, "general") == 0) {
        ck_assert(run_general(operation) == GENERAL_CASES || !all_are_selected());
        return;
    }
    for (size_t i = 0; (variant = clpool_variant_name(name, i)); i++)
        if (strcmp(audience_of(variant), audience) == 0)
            ck_assert_msg(run_specialised(operation, variant) > 0 || !all_are_selected(),
                          "no quick recipe has a small case that %s takes for %s", variant, name);
}
END_TEST

/* Operations that share programs. Oclgrind's memory grows with every launch. */
static const char *part_of(ref_operation operation) {
    ref_family family = ref_signature_of(operation)->family;
    return family == REF_FAMILY_LP                                ? "norms"
           : family == REF_FAMILY_AVG || family == REF_FAMILY_SUM ? "sums"
                                                                  : "maxima";
}

int main(int argc, char **argv) {
    audience = argc > 1 ? argv[1] : "gpu";
    TCase *tests = device_tests();
    for (int i = 0; i < REF_OPERATION_COUNT; i++)
        if (argc < 3 || strcmp(argv[2], part_of((ref_operation)i)) == 0)
            tcase_add_loop_test(tests, every_variant_matches_the_reference, i, i + 1);
    return run_tests("pooling_variants", tests);
}
