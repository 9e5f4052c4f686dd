/* The layers that are loops. An extra has some of `keys`, such as "groups=32,residual". */
#include "family.h"
#include "reference/layers.h"

typedef enum operation {
    ADD,
    RELU,
    RELU_BACKWARD,
    SILU,
    SILU_BACKWARD,
    SUM,
    VARIANCE,
    MAXIMUM,
    BATCH_NORM,
    BATCH_NORM_BACKWARD,
    GROUP_NORM,
    GROUP_NORM_BACKWARD,
    SOFTMAX,
    SOFTMAX_BACKWARD,
    LOG_SOFTMAX,
    LOG_SOFTMAX_BACKWARD,
    CROSS_ENTROPY,
    CROSS_ENTROPY_BACKWARD,
    GATHER,
    GATHER_BACKWARD,
    UNIFORM,
    NORMAL,
    BERNOULLI,
    DROPOUT,
    SGD,
    ADAM
} operation;

static const char *operation_name(int number) {
    static const char *const names[] = {"batch_norm",    "batch_norm_backward",
                                        "group_norm",    "group_norm_backward",
                                        "softmax",       "softmax_backward",
                                        "log_softmax",   "log_softmax_backward",
                                        "cross_entropy", "cross_entropy_backward",
                                        "gather",        "gather_backward",
                                        "uniform",       "normal",
                                        "bernoulli",     "dropout",
                                        "sgd",           "adam"};
    return number < SUM          ? "elementwise"
           : number < BATCH_NORM ? "reduce"
                                 : names[number - BATCH_NORM];
}

enum {
    AXES, /* a bit for each that is reduced; 0 is all but the channels' */
    LAST, /* work along the last axis, and not along the channels */
    GROUPS,
    RESIDUAL,
    RUNNING, /* batch normalisation as in inference */
    SOFT,    /* a loss's targets are probabilities */
    EACH_LOSS,
    SELECT /* a gather's indices have one axis */
};

static const char *const keys[] = {"axes=", "last", "groups=", "residual", "running",
                                   "soft",  "each", "select",  NULL};

static const clpool_random stream = {.seed = 0x123456789, .offset = 0xffffffe0};
static const double chance = 0.25;
static const clpool_optimizer optimizer = {.learning_rate = 0.125,
                                           .weight_decay = 0.01,
                                           .step = 3,
                                           .momentum = 0.9,
                                           .dampening = 0.25,
                                           .beta1 = 0.9,
                                           .beta2 = 0.999,
                                           .eps = 1e-8};

static operation first_operation(const case_layer *layer) {
    return (operation)layer->kind->steps->operation;
}

static int axis_of(const case_layer *layer) {
    return layer->settings[LAST] ? layer->inputs->description.rank - 1 : 1;
}

static clpool_reduction reduction_of(const case_layer *layer) {
    static const clpool_reduction_kind kinds[] = {CLPOOL_REDUCE_SUM, CLPOOL_REDUCE_VARIANCE,
                                                  CLPOOL_REDUCE_MAX};
    return (clpool_reduction){kinds[first_operation(layer) - SUM],
                              .axes =
                                  layer->settings[AXES] ? (uint32_t)layer->settings[AXES] : ~2u};
}

static clpool_norm norm_of(const case_layer *layer) {
    int64_t groups = layer->settings[GROUPS] ? layer->settings[GROUPS] : 1;
    return (clpool_norm){.eps = 1e-5,
                         .groups = first_operation(layer) == GROUP_NORM ? groups : 0,
                         .training = !layer->settings[RUNNING]};
}

static clpool_loss loss_of(const case_layer *layer) {
    return (clpool_loss){layer->settings[EACH_LOSS] ? CLPOOL_LOSS_EACH : CLPOOL_LOSS_MEAN, true,
                         .ignored_label = 1};
}

static clpool_tensor vector_of(clpool_dtype dtype, int64_t length) {
    return clpool_tensor_dense(NULL, dtype, CLPOOL_CHANNELS_FIRST, 1, &length);
}

/* Its elements lie from `low` to `high`. */
static void add_constant(case_layer *layer, const char *name, clpool_tensor description, double low,
                         double high) {
    clpool_layer_tensor *added = add_input(layer, name, description);
    added->no_gradient = true;
    added->low = low, added->high = high;
}

static bool add_x(case_layer *layer) {
    add_input(layer, "x", tensor_of(&layer->row));
    return read_settings(layer, keys);
}

static bool describe_map(case_layer *layer) {
    static const int inputs[ADAM + 1] = {[ADD] = 1, [SGD] = 2, [ADAM] = 2},
                                   outputs[ADAM + 1] = {[SGD] = 1, [ADAM] = 2};
    operation which = first_operation(layer);
    clpool_tensor x = tensor_of(&layer->row);
    bool described = add_x(layer);
    for (int i = 0; i < inputs[which]; i++)
        add_input(layer, NULL, x);
    if (which == ADAM)
        add_constant(layer, "square", x, 0.25, 2);
    for (int i = 0; i <= outputs[which]; i++)
        add_output(layer, i ? NULL : "y", x);
    layer->checked.mixes_samples = which >= UNIFORM && which <= DROPOUT;
    return described;
}

static bool describe_reduction(case_layer *layer) {
    if (!add_x(layer))
        return false;
    clpool_tensor y = layer->inputs->description;
    for (int axis = 0; axis < y.rank; axis++)
        y.shape[axis] = reduction_of(layer).axes >> axis & 1 ? 1 : y.shape[axis];
    add_output(layer, "y", clpool_tensor_dense(NULL, y.dtype, layer->row.layout, y.rank, y.shape));
    if (first_operation(layer) == MAXIMUM)
        add_output(layer, "indices",
                   clpool_tensor_dense(NULL, CLPOOL_INT64, layer->row.layout, y.rank, y.shape));
    layer->checked.mixes_samples = true;
    return true;
}

static bool describe_norm(case_layer *layer) {
    if (!add_x(layer))
        return false;
    clpool_tensor x = layer->inputs->description, channels = vector_of(x.dtype, x.shape[1]);
    int64_t groups = norm_of(layer).groups;
    add_input(layer, "weight", channels)->is_parameter = true;
    add_input(layer, "bias", channels)->is_parameter = true;
    if (layer->settings[RESIDUAL] || layer->settings[RUNNING])
        add_constant(layer, "residual", layer->settings[RESIDUAL] ? x : (clpool_tensor){0}, -1, 1);
    for (int i = 0; i < 2 && layer->settings[RUNNING] && !groups; i++)
        add_constant(layer, i ? "running_variance" : "running_mean", channels, 0.25, 2);
    add_output(layer, "y", x);
    clpool_dtype sums = x.dtype == CLPOOL_FLOAT64 ? CLPOOL_FLOAT64 : CLPOOL_FLOAT32;
    clpool_tensor statistics = groups ? clpool_tensor_dense(NULL, sums, CLPOOL_CHANNELS_FIRST, 2,
                                                            (int64_t[]){*x.shape, groups})
                                      : vector_of(sums, x.shape[1]);
    add_output(layer, "mean", statistics)->no_gradient = true;
    add_output(layer, "rstd", statistics)->no_gradient = true;
    layer->checked.mixes_samples = !groups;
    return !groups || x.shape[1] % groups == 0 ||
           REFUSE(layer, "the groups do not divide the channels");
}

static bool describe_loss(case_layer *layer) {
    if (!add_x(layer))
        return false;
    clpool_tensor x = layer->inputs->description, samples = x;
    samples.shape[1] = samples.shape[0];
    samples =
        clpool_tensor_dense(NULL, x.dtype, CLPOOL_CHANNELS_FIRST, x.rank - 1, samples.shape + 1);
    add_output(layer, "loss", layer->settings[EACH_LOSS] ? samples : vector_of(x.dtype, 1));
    samples.dtype = CLPOOL_INT64;
    add_constant(layer, "target", layer->settings[SOFT] ? x : samples, 0,
                 layer->settings[SOFT] ? 1 : (double)x.shape[1] - 1);
    add_constant(layer, "weights", vector_of(x.dtype, x.shape[1]), 0.25, 2);
    layer->checked.mixes_samples = true;
    return true;
}

static bool describe_gather(case_layer *layer) {
    if (!add_x(layer))
        return false;
    clpool_tensor y = layer->inputs->description;
    int64_t *length = &y.shape[axis_of(layer)], last = (*length)++ - 1;
    y = clpool_tensor_dense(NULL, y.dtype, layer->row.layout, y.rank, y.shape);
    add_output(layer, "y", y);
    y.dtype = CLPOOL_INT64;
    add_constant(layer, "indices", layer->settings[SELECT] ? vector_of(CLPOOL_INT32, *length) : y,
                 0, (double)last);
    layer->inputs[1].is_parameter = layer->settings[SELECT];
    return true;
}

static bool draw(const case_layer *layer, int slot, const ref_tensor *tensor) {
    const clpool_layer_tensor *input = &layer->inputs[SLOT_NUMBER(slot)];
    if (SLOT_ROLE(slot) != CLPOOL_ROLE_X || input->high == 0)
        return false;
    clpool_dtype dtype = tensor->view.dtype;
    uint64_t state = (uint64_t)slot;
    for (int64_t i = 0; i < clpool_tensor_bytes(&tensor->view) / (int64_t)ref_dtype_size(dtype);
         i++) {
        state = next_noise(state);
        double share = (double)(state >> 40) / (1 << 24);
        ref_store(dtype, tensor->data, i,
                  ref_is_float(dtype) ? ref_real(input->low + (input->high - input->low) * share)
                                      : ref_integer((int64_t)((input->high + 1) * share)));
    }
    return true;
}

static clpool_status invoke(clpool_runtime *runtime, const case_call *call,
                            const clpool_launch *launch) {
    static const clpool_function functions[] = {CLPOOL_FN_ADD, CLPOOL_FN_RELU,
                                                CLPOOL_FN_RELU_BACKWARD, CLPOOL_FN_SILU,
                                                CLPOOL_FN_SILU_BACKWARD};
    const case_layer *layer = call->layer;
    const clpool_tensor *t[STEP_ARGS];
    for (int arg = 0; arg < STEP_ARGS; arg++)
        t[arg] = view_at(call, arg);
    operation which = (operation)call->step->operation;
    clpool_norm norm = norm_of(layer);
    clpool_loss loss = loss_of(layer);
    clpool_epilogue epilogue = layer->epilogue;
    epilogue.residual = t[6];
    clpool_launch fused = launch ? *launch : (clpool_launch){0};
    fused.epilogue = &epilogue;
    int axis = axis_of(layer);
    switch (which) {
    case SUM:
    case VARIANCE:
    case MAXIMUM:
        return clpool_reduce(runtime, (clpool_reduction[]){reduction_of(layer)}, t[0], t[1], t[2],
                             launch);
    case BATCH_NORM:
        return clpool_batch_norm(runtime, &norm, t[0], t[1], t[2], t[7], t[8], t[3], t[4], t[5],
                                 &fused);
    case GROUP_NORM:
        return clpool_group_norm(runtime, &norm, t[0], t[1], t[2], t[3], t[4], t[5], &fused);
    case BATCH_NORM_BACKWARD:
    case GROUP_NORM_BACKWARD:
        return (norm.groups ? clpool_group_norm_backward : clpool_batch_norm_backward)(
            runtime, &norm, t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], launch);
    case SOFTMAX:
    case LOG_SOFTMAX:
        return (which == SOFTMAX ? clpool_softmax : clpool_log_softmax)(runtime, axis, t[0], t[1],
                                                                        launch);
    case SOFTMAX_BACKWARD:
    case LOG_SOFTMAX_BACKWARD:
        return (which == SOFTMAX_BACKWARD ? clpool_softmax_backward : clpool_log_softmax_backward)(
            runtime, axis, t[0], t[1], t[2], launch);
    case CROSS_ENTROPY:
        return clpool_cross_entropy(runtime, &loss, t[0], t[1], t[2], t[3], NULL, launch);
    case CROSS_ENTROPY_BACKWARD:
        return clpool_cross_entropy_backward(runtime, &loss, t[0], t[1], t[2], t[3], t[4], launch);
    case GATHER:
        return clpool_gather(runtime, axis, t[0], t[1], t[2], launch);
    case GATHER_BACKWARD:
        return clpool_gather_backward(runtime, axis, t[2], t[1], t[0], launch);
    case UNIFORM:
    case NORMAL:
        return (which == UNIFORM ? clpool_uniform : clpool_normal)(runtime, &stream, 0, 2, t[2],
                                                                   launch);
    case BERNOULLI:
        return clpool_bernoulli(runtime, &stream, chance, NULL, t[2], launch);
    case DROPOUT:
        return clpool_dropout(runtime, &stream, chance, t[0], t[2], NULL, launch);
    case SGD:
        return clpool_sgd(runtime, &optimizer,
                          &(clpool_parameter){t[0], t[1], t[2],
                                              .updated = &(clpool_parameter){t[3], .mean = t[4]}},
                          1, launch);
    case ADAM:
        return clpool_adam(
            runtime, &optimizer,
            &(clpool_parameter){t[0], t[1], t[2], t[3],
                                .updated = &(clpool_parameter){t[4], .mean = t[5], t[6]}},
            1, launch);
    default:
        return clpool_elementwise(runtime, functions[which],
                                  (clpool_operand[]){{.tensor = t[0]}, {.tensor = t[1]}},
                                  t[1] ? 2 : 1, t[2], launch);
    }
}

/* For a map of a and b. */
static ref_estimate expect_element(operation which, const ref_tensor *t, int64_t e) {
    static const int precision[] = {
        [CLPOOL_FLOAT32] = 24, [CLPOOL_FLOAT64] = 53, [CLPOOL_FLOAT16] = 11, [CLPOOL_BFLOAT16] = 8};
    double a = ref_number(t, e, 0), b = ref_number(&t[1], e, 0), gate = 1 / (1 + exp(-b));
    uint64_t bits = which >= UNIFORM ? ref_random_bits(&stream, e) : 0;
    double first = ldexp((double)(bits >> 40), -24),
           second = ldexp((double)((uint32_t)bits >> 8), -24);
    switch (which) {
    case ADD:
        return (ref_estimate){a + b, fabs(a + b)};
    case RELU:
    case SILU:
        return ref_activate(
            &(clpool_epilogue){.activation = which == RELU ? CLPOOL_RELU : CLPOOL_SILU},
            (ref_estimate){a, 0});
    case RELU_BACKWARD:
        return (ref_estimate){b > 0 ? a : 0, 0};
    case SILU_BACKWARD:
        return (ref_estimate){a * (gate + b * gate * (1 - gate)), 8 * fabs(a) * (1 + fabs(b))};
    case UNIFORM:
        return (ref_estimate){ldexp((double)(bits >> (64 - precision[t[2].view.dtype])),
                                    1 - precision[t[2].view.dtype]),
                              0};
    case NORMAL:
        return (ref_estimate){2 * sqrt(-2 * log(1 - first)) * cos(2 * acos(-1) * second), 128};
    case BERNOULLI:
        return (ref_estimate){first < chance, 0};
    default:
        return (ref_estimate){first < chance ? 0 : a / (1 - chance), 2 * fabs(a)};
    }
}

static bool verify(const case_call *call, int64_t terms, char message[CASE_MESSAGE_SIZE]) {
    const case_layer *layer = call->layer;
    const ref_tensor *t = call->args;
    operation which = (operation)call->step->operation;
    ref_judge judge = {.step = 8 * ref_element_count(&layer->inputs->description) / terms | 1};
    clpool_norm norm = norm_of(layer);
    if (which >= SUM && which <= MAXIMUM)
        ref_reduce(&judge, (clpool_reduction[]){reduction_of(layer)}, t);
    else if (which == BATCH_NORM || which == GROUP_NORM)
        ref_norm(&judge, &norm, &layer->epilogue, t);
    else if (which == BATCH_NORM_BACKWARD || which == GROUP_NORM_BACKWARD)
        ref_norm_backward(&judge, &norm, t);
    else if (which >= SOFTMAX && which <= LOG_SOFTMAX_BACKWARD)
        (call->step->pass == PASS_FORWARD ? ref_softmax : ref_softmax_backward)(
            &judge, axis_of(layer), which >= LOG_SOFTMAX, t);
    else if (which == CROSS_ENTROPY || which == CROSS_ENTROPY_BACKWARD)
        ref_cross_entropy(&judge, (clpool_loss[]){loss_of(layer)}, t);
    else if (which == GATHER || which == GATHER_BACKWARD)
        ref_indexed(&judge, axis_of(layer), which == GATHER_BACKWARD, t);
    else if (which >= SGD)
        (which == SGD ? ref_sgd : ref_adam)(&judge, &optimizer, t);
    else
        for (int64_t e = 0; e < ref_element_count(&t[2].view); e += judge.step)
            ref_expect(&judge, "y", &t[2], e, expect_element(which, t, e));
    snprintf(message, CASE_MESSAGE_SIZE, "%s", judge.message);
    return !*message;
}

// clang-format off
#define FORWARD(operation, ...) {PASS_FORWARD, operation, .args = {__VA_ARGS__}}
#define BACKWARD(operation, ...) {PASS_BACKWARD, operation, .args = {__VA_ARGS__}}
#define STEPS(...) (const layer_step[]){__VA_ARGS__, {0}}
#define NORM(name) STEPS(FORWARD(name, X(0), X(1), X(2), Y(0), Y(1), Y(2), X(3), X(4), X(5)), \
                         BACKWARD(name##_BACKWARD, X(0), X(1), Y(1), Y(2), GY(0), GX(0), GX(1), GX(2)))

static const layer_kind kinds[] = {
    {"add",             describe_map,       STEPS(FORWARD(ADD, X(0), X(1), Y(0))), true},
    {"relu",            describe_map,       STEPS(FORWARD(RELU, X(0), 0, Y(0)), BACKWARD(RELU_BACKWARD, GY(0), X(0), GX(0))), true},
    {"silu",            describe_map,       STEPS(FORWARD(SILU, X(0), 0, Y(0)), BACKWARD(SILU_BACKWARD, GY(0), X(0), GX(0))), true},
    {"reduce_sum",      describe_reduction, STEPS(FORWARD(SUM, X(0), Y(0))), true},
    {"reduce_variance", describe_reduction, STEPS(FORWARD(VARIANCE, X(0), Y(0))), true},
    {"reduce_max",      describe_reduction, STEPS(FORWARD(MAXIMUM, X(0), Y(0), Y(1))), false},
    {"batch_norm",      describe_norm,      NORM(BATCH_NORM), true},
    {"group_norm",      describe_norm,      NORM(GROUP_NORM), true},
    {"softmax",         describe_map,       STEPS(FORWARD(SOFTMAX, X(0), Y(0)), BACKWARD(SOFTMAX_BACKWARD, Y(0), GY(0), GX(0))), true},
    {"log_softmax",     describe_map,       STEPS(FORWARD(LOG_SOFTMAX, X(0), Y(0)), BACKWARD(LOG_SOFTMAX_BACKWARD, Y(0), GY(0), GX(0))), true},
    {"cross_entropy",   describe_loss,      STEPS(FORWARD(CROSS_ENTROPY, X(0), X(1), X(2), Y(0)), BACKWARD(CROSS_ENTROPY_BACKWARD, X(0), X(1), X(2), GY(0), GX(0))), false},
    {"gather",          describe_gather,    STEPS(FORWARD(GATHER, X(0), X(1), Y(0)), BACKWARD(GATHER_BACKWARD, GX(0), X(1), GY(0))), false},
    {"uniform",         describe_map,       STEPS(FORWARD(UNIFORM, 0, 0, Y(0))), false},
    {"normal",          describe_map,       STEPS(FORWARD(NORMAL, 0, 0, Y(0))), false},
    {"bernoulli",       describe_map,       STEPS(FORWARD(BERNOULLI, 0, 0, Y(0))), false},
    {"dropout",         describe_map,       STEPS(FORWARD(DROPOUT, X(0), 0, Y(0)), BACKWARD(DROPOUT, GY(0), 0, GX(0))), false},
    {"sgd",             describe_map,       STEPS(FORWARD(SGD, X(0), X(1), X(2), Y(0), Y(1))), true},
    {"adam",            describe_map,       STEPS(FORWARD(ADAM, X(0), X(1), X(2), X(3), Y(0), Y(1), Y(2))), true},
    {0},
};

#define CHECKED(kind) {kind, FOR_CHECK, kind, .shape = {3, 6, 4, 5}}

static const layer_case cases[] = {
    {"35 channels of 9x19", FOR_SELFTEST,   NULL, {3, 35, 9, 19}, .extra = "groups=5"},
    {"planes",              FOR_SIMULATION, NULL, {2, 4, 3, 7},   .extra = "groups=2"},
    {"channels",            FOR_SIMULATION, NULL, {2, 18, 1, 3},  .extra = "groups=2", NHWC},

    CHECKED("add"), CHECKED("silu"), CHECKED("reduce_variance"), CHECKED("batch_norm"),
    {"group_norm", FOR_CHECK, "group_norm", {3, 6, 4, 5}, .extra = "groups=2"},
    CHECKED("softmax"), CHECKED("log_softmax"), CHECKED("cross_entropy"), CHECKED("gather"), CHECKED("uniform"),
    CHECKED("normal"), CHECKED("bernoulli"), CHECKED("dropout"), CHECKED("sgd"), CHECKED("adam"),

    /* ResNet-50, EfficientNet-B0, a diffusion U-Net, DeepLab's classes, and VGG's second classifier. */
    {"resnet-bn-56",     FOR_BENCHMARK | FOR_GPU,    "batch_norm",      {16, 256, 56, 56},   .gpu_batch = 128},
    {"resnet-bn-stem",   FOR_BENCHMARK | FOR_TUNING, "batch_norm",      {16, 64, 112, 112},  .gpu_batch = 128},
    {"resnet-bn-14",     FOR_BENCHMARK,              "batch_norm",      {16, 1024, 14, 14},  .gpu_batch = 128},
    {"resnet-bn-7",      FOR_BENCHMARK,              "batch_norm",      {16, 2048, 7, 7},    .gpu_batch = 128},
    {"unet-gn-64",       FOR_BENCHMARK,              "group_norm",      {8, 320, 64, 64},    .extra = "groups=32", .gpu_batch = 32},
    {"unet-gn-16",       FOR_BENCHMARK,              "group_norm",      {8, 1024, 16, 16},   .extra = "groups=32", .gpu_batch = 32},
    {"resnet-add",       FOR_BENCHMARK,              "add",             {16, 256, 56, 56},   .gpu_batch = 128},
    {"resnet-relu",      FOR_BENCHMARK,              "relu",            {16, 64, 112, 112},  .gpu_batch = 128},
    {"efficient-silu",   FOR_BENCHMARK,              "silu",            {16, 96, 112, 112},  .gpu_batch = 128},
    {"resnet-bias-sum",  FOR_BENCHMARK,              "reduce_sum",      {16, 256, 56, 56},   .gpu_batch = 128},
    {"unet-variance",    FOR_BENCHMARK,              "reduce_variance", {8, 320, 64, 64},    .extra = "axes=12", .gpu_batch = 32},
    {"deeplab-softmax",  FOR_BENCHMARK,              "softmax",         {4, 21, 257, 257},   .gpu_batch = 32},
    {"ade-log-softmax",  FOR_BENCHMARK,              "log_softmax",     {4, 150, 128, 128},  .gpu_batch = 32},
    {"imagenet-softmax", FOR_BENCHMARK,              "softmax",         {256, 1000, 1, 1},   .gpu_batch = 1024},
    {"vgg-sgd",          FOR_BENCHMARK,              "sgd",             {4096, 4096, 1, 1},  .gpu_batch = 4096},
    {"vgg-adam",         FOR_BENCHMARK,              "adam",            {4096, 4096, 1, 1},  .gpu_batch = 4096},
    {0},
};
// clang-format on

const case_family loop_cases = {"loop", kinds, cases, operation_name, invoke, verify, .draw = draw};
