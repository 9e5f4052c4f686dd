/* CLBlast's route on the GPU that pretend_gpu.c names, at sizes that reach its indirect product.
 * Usage: test_clblast_parameters float32|float64 SIDE, where SIDE is over that GPU's
 * XGEMM_MIN_INDIRECT_SIZE. */
#include "conv/trial.h"
#include "support/device.h"

#include <stdlib.h>
#include <string.h>

static clpool_dtype dtype;
static int64_t side;

/* Each side of the product is a little over a multiple of every tile. */
START_TEST(a_large_product_is_whole) {
    conv_trial trial = {
        .operation = (conv_operation)(_i / 2),
        .variant = "clblast",
        .window = {.rank = 1},
        .batch = 1,
        .groups = 1,
        .inputs = side + 3,
        .outputs = side + 2,
        .size = {side + 1},
        .taps = {1},
        .dtype = dtype,
        .weights_dtype = dtype,
        .left_out = 1u << BIAS,
        .stride = 97,
    };
    for (conv_role role = 0; role < ROLE_COUNT; role++)
        trial.arrangements[role].order = _i % 2 ? ORDER_NHWC : ORDER_NCHW;
    check_trial(test_runtime(), &trial);
}
END_TEST

START_TEST(a_strided_layers_input_gradient_is_right) {
    conv_trial trial = {
        .operation = INPUT_BACKWARD,
        .variant = "clblast",
        .window = {.rank = 2, .stride = {2, 2}, .pad_low = {1, 1}, .pad_high = {1, 1}},
        .batch = 2,
        .groups = 1,
        .inputs = 32,
        .outputs = 64,
        .size = {28, 28},
        .taps = {3, 3},
        .dtype = dtype,
        .weights_dtype = dtype,
        .left_out = 1u << BIAS,
    };
    check_trial(test_runtime(), &trial);
}
END_TEST

int main(int argc, char **argv) {
    if (argc != 3)
        return EXIT_FAILURE;
    dtype = strcmp(argv[1], "float64") == 0 ? CLPOOL_FLOAT64 : CLPOOL_FLOAT32;
    side = strtol(argv[2], NULL, 10);
    TCase *tests = device_tests();
    tcase_add_test(tests, a_strided_layers_input_gradient_is_right);
    tcase_add_loop_test(tests, a_large_product_is_whole, 0, 2 * (WEIGHTS_BACKWARD + 1));
    return run_tests("clblast_parameters", tests);
}
