/* Every variant that the library lists for split, concat and convolution, on tensors that are small
 * enough to simulate. Usage: test_layer_variants split|conv. */
#include "conv/trial.h"
#include "split/fixture.h"

#include <stdlib.h>

#define NCHW CLPOOL_CHANNELS_FIRST
#define NHWC CLPOOL_CHANNELS_LAST

static const struct {
    operation which;
    clpool_dtype dtype;
    clpool_layout layout, parts_layout;
    int64_t n_h_w[3], sizes[4];
} splits[] = {
    {CONCAT, CLPOOL_FLOAT16, NCHW, NCHW, {1, 24, 40}, {2, 1, -1}},
    {SPLIT, CLPOOL_FLOAT16, NHWC, NHWC, {1, 3, 5}, {16, 8, 24, -1}},
    {SPLIT, CLPOOL_FLOAT32, NHWC, NHWC, {1, 7, 5}, {17, 3, -1}},
    {SPLIT_BACKWARD, CLPOOL_FLOAT32, NHWC, NHWC, {2, 9, 10}, {1, 2, -1}},
    {CONCAT, CLPOOL_FLOAT16, NHWC, NCHW, {1, 3, 11}, {35, 5, -1}},
    {CONCAT_BACKWARD, CLPOOL_FLOAT32, NCHW, NHWC, {1, 3, 11}, {18, 5, -1}},
};

START_TEST(every_split_variant_matches_the_reference) {
    const char *variant = clpool_variant_name("split", (size_t)_i);
    int ran = 0;
    for (int i = 0; i < COUNT(splits); i++) {
        split_case test = channel_case(splits[i].which, splits[i].dtype, splits[i].layout,
                                       splits[i].parts_layout, splits[i].n_h_w, splits[i].sizes);
        test.seed = (uint64_t)i;
        test.launch.variant = variant;
        test.launch.accumulate = test.which == CONCAT_BACKWARD;
        test.dropped[0] = test.which == SPLIT_BACKWARD;
        ran += try_split_case(test);
    }
    ck_assert_msg(ran > 0, "%s takes none of the cases", variant);
}
END_TEST

static const struct {
    const char *variant;
    int64_t groups, inputs, outputs, stride;
} convolutions[] = {
    {"direct", 1, 2, 2, 1},        {"general", 2, 2, 3, 2},    {"cpu_depthwise", 19, 1, 1, 2},
    {"cpu_dots", 1, 3, 2, 2},      {"cpu_tiles", 1, 3, 17, 2}, {"gpu_depthwise", 19, 1, 1, 2},
    {"gpu_products", 1, 17, 3, 1}, {"gpu_split", 1, 5, 9, 1},  {"clblast", 1, 2, 3, 2},
};

static void check_convolution(conv_operation which, const char *variant, axis_order order) {
    int row = 0;
    while (row < COUNT(convolutions) && strcmp(convolutions[row].variant, variant) != 0)
        row++;
    ck_assert_msg(row < COUNT(convolutions), "%s has no row", variant);
    int64_t stride = convolutions[row].stride;
    conv_trial trial = {
        .operation = which,
        .variant = variant,
        .window = {.rank = 2, .stride = {stride, stride}, .padding = CLPOOL_PAD_SAME},
        .batch = 1,
        .groups = convolutions[row].groups,
        .inputs = convolutions[row].inputs,
        .outputs = convolutions[row].outputs,
        .size = {5, 7},
        .taps = {3, 3}};
    for (conv_role role = 0; role < ROLE_COUNT; role++)
        trial.arrangements[role] = (arrangement){.order = order, .unguarded = true};
    /* A new runtime has a workspace that nothing has set, but CLBlast would compile again. */
    clpool_runtime *own = NULL;
    if (strcmp(variant, "clblast") != 0)
        ck_assert_ok(clpool_runtime_create(&(clpool_options){.no_disk_cache = true}, &own));
    check_trial(own ? own : test_runtime(), &trial);
    clpool_runtime_destroy(own);
}

START_TEST(every_convolution_variant_matches_the_reference) {
    const char *variant, *only = getenv("CLPOOL_TEST_VARIANT");
    for (size_t i = 0; (variant = clpool_variant_name(conv_operation_names[_i], i)); i++)
        if (!only || strcmp(only, variant) == 0) {
            /* The second order is the first two passes again, so it has the other layout. */
            if (_i != DOUBLE_BACKWARD)
                check_convolution((conv_operation)_i, variant, ORDER_NCHW);
            if (_i == DOUBLE_BACKWARD || _i == WEIGHTS_BACKWARD)
                check_convolution((conv_operation)_i, variant, ORDER_NHWC);
        }
}
END_TEST

int main(int argc, char **argv) {
    TCase *tests = device_tests();
    if (argc > 1 && strcmp(argv[1], "conv") == 0)
        tcase_add_loop_test(tests, every_convolution_variant_matches_the_reference, 0,
                            OPERATION_COUNT);
    else
        for (int i = 0; clpool_variant_name("split", (size_t)i); i++)
            tcase_add_loop_test(tests, every_split_variant_matches_the_reference, i, i + 1);
    return run_tests("layer_variants", tests);
}
