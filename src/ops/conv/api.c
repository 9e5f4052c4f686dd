/* The public convolution calls, and their entries in the catalogue. */
#include <clpool/conv.h>

#include "core/arithmetic.h"
#include "core/error.h"
#include "ops/catalog.h"
#include "ops/conv/variant.h"

enum {
    DOUBLE_BACKWARD = CLP_CONV_BIAS + 1
};

static const char *const names[] = {
    [CLP_CONV_FORWARD] = "conv",
    [CLP_CONV_INPUT] = "conv_input_backward",
    [CLP_CONV_WEIGHTS] = "conv_weights_backward",
    [CLP_CONV_BIAS] = "conv_bias_backward",
    [DOUBLE_BACKWARD] = "conv_weights_double_backward",
};

#define READS(tensor) ((clp_operand){#tensor, tensor, false})
#define WRITES(tensor) ((clp_operand){#tensor, tensor, true})
#define ABSENT ((clp_operand){0})

static clpool_status run_pass(clpool_runtime *runtime, const clpool_window *window, int64_t groups,
                              clp_conv_pass pass, const clpool_launch *launch) {
    clp_conv_call call = {.name = names[pass.direction],
                          .window = window,
                          .groups = groups,
                          .pass_count = 1,
                          .passes = {pass}};
    return clp_run_conv(runtime, &call, launch);
}

clpool_status clpool_conv(clpool_runtime *runtime, const clpool_window *window, int64_t groups,
                          const clpool_tensor *x, const clpool_tensor *w, const clpool_tensor *bias,
                          const clpool_tensor *y, const clpool_launch *launch) {
    clp_conv_pass pass = {CLP_CONV_FORWARD,
                          {READS(x), WRITES(y), READS(w), bias ? READS(bias) : ABSENT}};
    return run_pass(runtime, window, groups, pass, launch);
}

clpool_status clpool_conv_input_backward(clpool_runtime *runtime, const clpool_window *window,
                                         int64_t groups, const clpool_tensor *gy,
                                         const clpool_tensor *w, const clpool_tensor *bias,
                                         const clpool_tensor *gx, const clpool_launch *launch) {
    clp_conv_pass pass = {CLP_CONV_INPUT,
                          {WRITES(gx), READS(gy), READS(w), bias ? READS(bias) : ABSENT}};
    return run_pass(runtime, window, groups, pass, launch);
}

clpool_status clpool_conv_weights_backward(clpool_runtime *runtime, const clpool_window *window,
                                           int64_t groups, const clpool_tensor *x,
                                           const clpool_tensor *gy, const clpool_tensor *gw,
                                           const clpool_launch *launch) {
    clp_conv_pass pass = {CLP_CONV_WEIGHTS, {READS(x), READS(gy), WRITES(gw), ABSENT}};
    return run_pass(runtime, window, groups, pass, launch);
}

clpool_status clpool_conv_bias_backward(clpool_runtime *runtime, const clpool_window *window,
                                        const clpool_tensor *gy, const clpool_tensor *gb,
                                        const clpool_launch *launch) {
    clp_conv_pass pass = {CLP_CONV_BIAS, {ABSENT, READS(gy), ABSENT, WRITES(gb)}};
    return run_pass(runtime, window, 1, pass, launch);
}

clpool_status clpool_conv_weights_double_backward(clpool_runtime *runtime,
                                                  const clpool_window *window, int64_t groups,
                                                  const clpool_tensor *x, const clpool_tensor *gy,
                                                  const clpool_tensor *ggw,
                                                  const clpool_tensor *ggy, const clpool_tensor *gx,
                                                  const clpool_launch *launch) {
    clp_conv_call call = {.name = names[DOUBLE_BACKWARD],
                          .window = window,
                          .groups = groups,
                          .takes_transposed_sizes = true};
    if (ggy)
        call.passes[call.pass_count++] =
            (clp_conv_pass){CLP_CONV_FORWARD, {READS(x), WRITES(ggy), READS(ggw), ABSENT}};
    if (gx)
        call.passes[call.pass_count++] =
            (clp_conv_pass){CLP_CONV_INPUT, {WRITES(gx), READS(gy), READS(ggw), ABSENT}};
    if (call.pass_count == 0)
        return clp_blame(call.name, CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "ggy and gx are both NULL"));
    return clp_run_conv(runtime, &call, launch);
}

static const char *operation_name(size_t operation) {
    return operation < CLP_COUNT(names) ? names[operation] : NULL;
}

static const char *variant_name(size_t operation, size_t variant) {
    return clp_conv_variant_name(
        operation == DOUBLE_BACKWARD ? CLP_CONV_FORWARD : (clp_conv_direction)operation, variant);
}

const clp_family clp_conv_family = {operation_name, variant_name};
