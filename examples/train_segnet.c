/* Trains a SegNet to tell three textures from the background, with no framework. A step uploads a
 * batch and downloads the loss, and all else stays on the device.
 *
 * Usage: train_segnet [STEPS]. It writes segnet.png: pictures, their labels, and its predictions.
 */
#include <clpool/clpool.h>

#include <math.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BATCH = 8,
    SIDE = 48,
    PIXELS = BATCH * SIDE * SIDE,
    CLASSES = 4,
    BLOCKS = 4,
    MOST_TENSORS = 128
};

#define RUN(function, ...) must(clpool_##function(runtime, __VA_ARGS__, NULL))
#define SHAPE(...)                                                                                 \
    sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t), (int64_t[]) {                              \
        __VA_ARGS__                                                                                \
    }

typedef const clpool_tensor *tensor;

/* A tensor and its gradient. */
typedef struct {
    tensor value, gradient;
} node;

/* Convolution, batch normalisation and ReLU. An encoder then pools, and a decoder first unpools. */
typedef struct {
    node in, convolved, activated, out, weights, scale, shift;
    tensor indices, mean, rstd;
} block;

static const clpool_window three = {.rank = 2, .padding = CLPOOL_PAD_SAME};
static const clpool_window two = {.rank = 2, .size = {2, 2}, .index_format = CLPOOL_INDEX_WINDOW};
static const clpool_norm norm = {.eps = 1e-5, .training = true};
static const clpool_loss mean_loss = {.reduction = CLPOOL_LOSS_MEAN};

static clpool_runtime *runtime;
static clpool_tensor tensors[MOST_TENSORS];
static clpool_parameter parameters[3 * BLOCKS + 2];
static int tensor_count, parameter_count;
static block blocks[BLOCKS];
static node logits, head_weights, head_bias;
static tensor labels, loss;

static void must(clpool_status status) {
    if (status == CLPOOL_OK)
        return;
    fprintf(stderr, "%s\n", clpool_last_error());
    exit(EXIT_FAILURE);
}

static tensor make(clpool_dtype dtype, int rank, const int64_t *shape) {
    clpool_tensor *made = &tensors[tensor_count++];
    *made = clpool_tensor_dense(
        NULL, dtype, rank == 4 ? CLPOOL_CHANNELS_LAST : CLPOOL_CHANNELS_FIRST, rank, shape);
    must(clpool_allocate(runtime, made));
    return made;
}

static node make_node(int rank, const int64_t *shape) {
    tensor value = make(CLPOOL_FLOAT32, rank, shape);
    return (node){value, make(CLPOOL_FLOAT32, rank, shape)};
}

/* It starts between `low` and `high`, and Adam's state as zeros. */
static node make_parameter(double low, double high, int rank, const int64_t *shape) {
    node made = make_node(rank, shape), state = make_node(rank, shape);
    RUN(uniform, &(clpool_random){.seed = (uint64_t)parameter_count}, low, high, made.value);
    RUN(elementwise, CLPOOL_FN_COPY, &(clpool_operand){.number = 0}, 1, state.value);
    RUN(elementwise, CLPOOL_FN_COPY, &(clpool_operand){.number = 0}, 1, state.gradient);
    parameters[parameter_count++] =
        (clpool_parameter){made.value, made.gradient, state.value, .square = state.gradient};
    return made;
}

static node make_weights(int64_t outputs, int64_t inputs) {
    double bound = 1 / sqrt(9 * (double)inputs);
    return make_parameter(-bound, bound, SHAPE(outputs, inputs, 3, 3));
}

static bool encodes(const block *b) {
    return b < blocks + BLOCKS / 2;
}

static void build_network(void) {
    static const int64_t channels[BLOCKS + 1] = {1, 16, 32, 16, 16},
                                           sides[BLOCKS] = {SIDE, SIDE / 2, SIDE / 2, SIDE};
    for (int i = 0; i < BLOCKS; i++) {
        block *b = &blocks[i];
        int64_t width = channels[i + 1], side = sides[i];
        b->in = i > 0 && encodes(b) ? b[-1].out : make_node(SHAPE(BATCH, channels[i], side, side));
        b->convolved = make_node(SHAPE(BATCH, width, side, side));
        b->activated = make_node(SHAPE(BATCH, width, side, side));
        b->out = encodes(b) ? make_node(SHAPE(BATCH, width, side / 2, side / 2)) : b->activated;
        b->indices = encodes(b) ? make(CLPOOL_UINT8, 4, b->out.value->shape)
                                : blocks[BLOCKS - 1 - i].indices;
        b->weights = make_weights(width, channels[i]);
        b->scale = make_parameter(1, 1, SHAPE(width));
        b->shift = make_parameter(0, 0, SHAPE(width));
        b->mean = make(CLPOOL_FLOAT32, SHAPE(width));
        b->rstd = make(CLPOOL_FLOAT32, SHAPE(width));
    }
    head_weights = make_weights(CLASSES, channels[BLOCKS]);
    head_bias = make_parameter(0, 0, SHAPE(CLASSES));
    logits = make_node(SHAPE(BATCH, CLASSES, SIDE, SIDE));
    labels = make(CLPOOL_INT32, SHAPE(BATCH, SIDE, SIDE));
    loss = make(CLPOOL_FLOAT32, SHAPE(1));
}

static void forward(void) {
    const clpool_launch then_relu = {.epilogue = &(clpool_epilogue){.activation = CLPOOL_RELU}};
    for (const block *b = blocks; b < blocks + BLOCKS; b++) {
        if (!encodes(b))
            RUN(max_unpool, &two, b[-1].out.value, b->indices, b->in.value);
        RUN(conv, &three, 1, b->in.value, b->weights.value, NULL, b->convolved.value);
        must(clpool_batch_norm(runtime, &norm, b->convolved.value, b->scale.value, b->shift.value,
                               NULL, NULL, b->activated.value, b->mean, b->rstd, &then_relu));
        if (encodes(b))
            RUN(max_pool, &two, b->activated.value, b->out.value, b->indices);
    }
    RUN(conv, &three, 1, blocks[BLOCKS - 1].out.value, head_weights.value, head_bias.value,
        logits.value);
    RUN(cross_entropy, &mean_loss, logits.value, labels, NULL, loss, NULL);
}

static void conv_backward(node in, node weights, tensor gradient) {
    RUN(conv_weights_backward, &three, 1, in.value, gradient, weights.gradient);
    if (in.value != blocks->in.value)
        RUN(conv_input_backward, &three, 1, gradient, weights.value, NULL, in.gradient);
}

static void backward(void) {
    RUN(cross_entropy_backward, &mean_loss, logits.value, labels, NULL, NULL, logits.gradient);
    RUN(conv_bias_backward, &three, logits.gradient, head_bias.gradient);
    conv_backward(blocks[BLOCKS - 1].out, head_weights, logits.gradient);
    for (int i = BLOCKS - 1; i >= 0; i--) {
        const block *b = &blocks[i];
        if (encodes(b))
            RUN(max_pool_backward, &two, b->out.gradient, b->indices, b->activated.gradient);
        const clpool_operand operands[] = {{.tensor = b->activated.gradient},
                                           {.tensor = b->activated.value}};
        RUN(elementwise, CLPOOL_FN_RELU_BACKWARD, operands, 2, b->activated.gradient);
        RUN(batch_norm_backward, &norm, b->convolved.value, b->scale.value, b->mean, b->rstd,
            b->activated.gradient, b->convolved.gradient, b->scale.gradient, b->shift.gradient);
        conv_backward(b->in, b->weights, b->convolved.gradient);
        if (!encodes(b))
            RUN(max_unpool_backward, &two, b->in.gradient, b->indices, b[-1].out.gradient);
    }
}

static int draw(int count) {
    static uint32_t state = 1;
    state = state * 1664525 + 1013904223;
    return (int)(state >> 16) % count;
}

/* Three discs in each picture: of stripes across, stripes down, and checks, all under noise. */
static void draw_batch(float *pictures, int32_t *classes) {
    int discs[CLASSES][3];
    for (int i = 0; i < PIXELS; i++) {
        int x = i % SIDE, y = i / SIDE % SIDE;
        for (int n = 3; n < 3 * CLASSES && x == 0 && y == 0; n++)
            discs[n / 3][n % 3] = n % 3 < 2 ? draw(SIDE) : 7 + draw(8);
        classes[i] = 0;
        for (int c = 1; c < CLASSES; c++)
            if (pow(x - discs[c][0], 2) + pow(y - discs[c][1], 2) < pow(discs[c][2], 2))
                classes[i] = c;
        int stripe = ((classes[i] & 1) * (y / 2) + (classes[i] >> 1) * (x / 2)) % 2;
        pictures[i] = (float)((classes[i] ? 64 * stripe - 32 : 0) + draw(128) - 64) / 96;
    }
}

static bool write_picture(const float *pictures, const int32_t *classes, const int32_t *predicted) {
    static const png_byte colours[CLASSES][3] = {
        {40, 40, 40}, {230, 159, 0}, {86, 180, 233}, {0, 158, 115}};
    static png_byte rgb[3][SIDE][BATCH][SIDE][3];
    for (int i = 0; i < 3 * PIXELS; i++) {
        int p = i / 3, n = p / (SIDE * SIDE), y = p / SIDE % SIDE, x = p % SIDE;
        rgb[0][y][n][x][i % 3] = (png_byte)(128 + 127 * pictures[p]);
        rgb[1][y][n][x][i % 3] = colours[classes[p]][i % 3];
        rgb[2][y][n][x][i % 3] = colours[predicted[p]][i % 3];
    }
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = BATCH * SIDE,
                       .height = 3 * SIDE,
                       .format = PNG_FORMAT_RGB};
    if (png_image_write_to_file(&image, "segnet.png", 0, rgb, 0, NULL))
        return true;
    fprintf(stderr, "segnet.png: %s\n", image.message);
    return false;
}

int main(int argc, char **argv) {
    static float pictures[PIXELS];
    static int32_t classes[PIXELS], predicted[PIXELS];
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 300;
    if (steps < 1) {
        fputs("usage: train_segnet [STEPS]\n", stderr);
        return EXIT_FAILURE;
    }
    must(clpool_runtime_create(NULL, &runtime));
    printf("Training on %s. The first run compiles for a minute or so.\n",
           clpool_runtime_device(runtime)->name);
    fflush(stdout);
    build_network();
    clpool_optimizer adam = {.learning_rate = 0.01, .beta1 = 0.9, .beta2 = 0.999, .eps = 1e-8};
    for (adam.step = 1; adam.step <= steps; adam.step++) {
        float value;
        draw_batch(pictures, classes);
        RUN(upload, blocks->in.value, pictures);
        RUN(upload, labels, classes);
        forward();
        backward();
        RUN(adam, &adam, parameters, parameter_count);
        RUN(download, loss, &value);
        if (adam.step <= 5 || adam.step % 25 == 0)
            printf("step %3ld of %ld: loss %.6f\n", (long)adam.step, steps, value);
        fflush(stdout);
    }

    /* The last batch was new to the network when it made these logits. */
    RUN(reduce, &(clpool_reduction){CLPOOL_REDUCE_MAX, .axes = 1 << 1}, logits.value, NULL, labels);
    RUN(download, labels, predicted);
    int right = 0;
    for (int i = 0; i < PIXELS; i++)
        right += predicted[i] == classes[i];
    bool written = write_picture(pictures, classes, predicted);
    printf("%.1f%% of the last batch's pixels are right%s\n", 100.0 * right / PIXELS,
           written ? "; see segnet.png" : "");
    while (tensor_count > 0)
        clpool_release(&tensors[--tensor_count]);
    clpool_runtime_destroy(runtime);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}
