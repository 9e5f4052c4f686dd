/* Matrix products. The shape is a's, B x M x K, and the extra is "out=N" and perhaps ",residual".
 * Only b has the layout, so channels-last gives a linear layer's weights. */
#include "matmul.h"

#include "family.h"
#include "reference/layers.h"

enum {
    PRODUCT,
    GRADIENT_OF_A,
    GRADIENT_OF_B
};

enum {
    COLUMNS,
    RESIDUAL
};

static const char *operation_name(int number) {
    (void)number;
    return "matmul";
}

static bool describe(case_layer *layer) {
    const layer_case *row = &layer->row;
    if (!read_settings(layer, (const char *[]){"out=", "residual", NULL}))
        return false;
    int64_t columns = layer->settings[COLUMNS];
    if (tensor_of(row).rank != 3 || columns < 1)
        return REFUSE(layer, "a product needs the shape B x M x K, and the extra out=N");
    clpool_tensor c = clpool_tensor_dense(NULL, row->dtype, CLPOOL_CHANNELS_FIRST, 3,
                                          (int64_t[]){row->shape[0], row->shape[1], columns});
    add_input(layer, "a",
              clpool_tensor_dense(NULL, row->dtype, CLPOOL_CHANNELS_FIRST, 3, row->shape));
    add_input(layer, "b",
              clpool_tensor_dense(NULL, row->dtype, row->layout, 3,
                                  (int64_t[]){row->shape[0], row->shape[2], columns}));
    if (row->has_bias || layer->settings[RESIDUAL])
        add_input(
            layer, "bias",
            clpool_tensor_dense(NULL, row->dtype, CLPOOL_CHANNELS_FIRST, row->has_bias, &columns));
    if (layer->settings[RESIDUAL])
        add_input(layer, "residual", c);
    add_output(layer, "c", c);
    return true;
}

/* A gradient is a product with one matrix transposed. */
clpool_epilogue pose_product(const case_call *call, ref_tensor t[5]) {
    memcpy(t, call->args, 5 * sizeof *t);
    if (call->step->operation == PRODUCT)
        return call->layer->epilogue;
    clpool_tensor *turned = &t[call->step->operation == GRADIENT_OF_A].view, was = *turned;
    for (int axis = 1; axis <= 2; axis++)
        turned->shape[axis] = was.shape[3 - axis], turned->strides[axis] = was.strides[3 - axis];
    return (clpool_epilogue){0};
}

static clpool_status invoke(clpool_runtime *runtime, const case_call *call,
                            const clpool_launch *launch) {
    ref_tensor t[5];
    clpool_epilogue epilogue = pose_product(call, t);
    epilogue.residual = view_at(call, 4);
    clpool_launch fused = launch ? *launch : (clpool_launch){0};
    fused.epilogue = &epilogue;
    return clpool_matmul(runtime, &t[0].view, &t[1].view, view_at(call, 2), &t[3].view, &fused);
}

static void count(const case_call *call, call_cost *cost) {
    cost->flops = 2 * (double)ref_element_count(&call->layer->inputs->description) *
                  (double)call->layer->settings[COLUMNS];
}

static bool verify(const case_call *call, int64_t terms, char message[CASE_MESSAGE_SIZE]) {
    ref_tensor t[5];
    clpool_epilogue epilogue = pose_product(call, t);
    ref_judge judge = {.step = (int64_t)(4 * cost_of(call).flops / (double)terms) | 1};
    ref_matmul(&judge, &epilogue, t);
    snprintf(message, CASE_MESSAGE_SIZE, "%s", judge.message);
    return !*message;
}

static const layer_step steps[] = {
    {PASS_FORWARD, PRODUCT, .args = {X(0), X(1), X(2), Y(0), X(3)}},
    {PASS_BACKWARD, GRADIENT_OF_A, .args = {GY(0), X(1), 0, GX(0)}, "input"},
    {PASS_BACKWARD, GRADIENT_OF_B, .args = {X(0), GY(0), 0, GX(1)}, "weights"},
    {0},
};

static const layer_kind kinds[] = {{"matmul", describe, steps, true}, {0}};

// clang-format off
static const layer_case cases[] = {
    {"37x45 by 45x70", FOR_SELFTEST,   NULL,     {1, 37, 45}, .extra = "out=70", .has_bias = true},
    {"one",            FOR_SIMULATION, NULL,     {1, 5, 3},   .extra = "out=4", .has_bias = true},
    {"a batch",        FOR_SIMULATION, NULL,     {2, 3, 5},   .extra = "out=17", .meant_for = "matmul/general"},
    {"matmul",         FOR_CHECK,      "matmul", {3, 4, 5},   .extra = "out=6"},

    /* Two classifiers, ConvNeXt's widening layer, and the attention in a diffusion U-Net. */
    {"resnet-linear",   FOR_BENCHMARK | FOR_TUNING,           "matmul", {1, 64, 2048},   .extra = "out=1000"},
    {"vgg-linear",      FOR_BENCHMARK,                        "matmul", {1, 32, 4096},   .extra = "out=4096"},
    {"convnext-linear", FOR_BENCHMARK | FOR_GPU,              "matmul", {1, 3136, 384},  .extra = "out=1536"},
    {"unet-attention",  FOR_BENCHMARK,                        "matmul", {16, 1024, 64},  .extra = "out=1024"},
    {0},
};
// clang-format on

const case_family matmul_cases = {"matmul", kinds,  cases,         operation_name,
                                  invoke,   verify, .count = count};
