#include "tune_layers.h"

#include <stdlib.h>
#include <string.h>

const flag layer_flags[] = {
    {"size", "N|HxW", "an adaptive layer's output size"},
    {"out-channels", "N", "a convolution's output channels"},
    {"groups", "N", "and its groups (default: 1)"},
    {"sizes", "A,B,..", "the channels of each part of a split or concat"},
    {0},
};

static bool read_window(const arguments *args, layer *made) {
    window_request request = made->kind->request;
    return window_from_flags(args, &request, &made->window) &&
           (request.placement != CLPOOL_ADAPTIVE ||
            (require_flag(args, "size") &&
             flag_sizes(args, "size", 1, made->window.rank, made->window.adaptive_output))) &&
           (made->x.rank == made->window.rank + 2 ||
            FAIL_USAGE("the window is %d-D, so SHAPE needs %d sizes, or --dims another number",
                       made->window.rank, made->window.rank + 2));
}

static bool describe_pooling(const arguments *args, layer *made) {
    return read_window(args, made) &&
           succeeded(clpool_describe_pooled(&made->window, &made->x, &made->y)) &&
           (made->kind->request.kind != CLPOOL_POOL_MAX ||
            succeeded(clpool_describe_indices(&made->window, &made->x, &made->indices)));
}

static bool describe_conv(const arguments *args, layer *made) {
    int64_t shape[CLPOOL_MAX_RANK] = {0};
    made->groups = 1;
    if (!read_window(args, made) || !require_flag(args, "out-channels") ||
        !flag_sizes(args, "out-channels", 1, 1, shape) ||
        !flag_sizes(args, "groups", 1, 1, &made->groups))
        return false;
    shape[1] = made->x.shape[1] / made->groups;
    memcpy(shape + 2, made->window.size, sizeof made->window.size);
    made->w = made->gw = clpool_tensor_like(&made->x, made->x.dtype, shape);
    return succeeded(
        clpool_describe_convolved(&made->window, made->groups, &made->x, &made->w, &made->y));
}

static bool describe_parts(const arguments *args, layer *made) {
    int64_t sizes[MAX_TUNED_PARTS];
    if (!require_flag(args, "sizes"))
        return false;
    made->partition =
        (clpool_partition){.axis = 1, .count = parse_sizes(flag_text(args, "sizes"), sizes)};
    return (made->partition.count ||
            FAIL_USAGE("--sizes is '%s', but must be like 64,32, with at most %d parts",
                       flag_text(args, "sizes"), MAX_TUNED_PARTS)) &&
           succeeded(clpool_describe_parts(&made->partition, &made->x, sizes, made->parts));
}

#define CALLER(name, function, ...)                                                                \
    static clpool_status name(const layer *l, const clpool_launch *launch) {                       \
        return clpool_##function(l->runtime, __VA_ARGS__, launch);                                 \
    }
#define WINDOWED(name, ...) CALLER(name, name, &l->window, __VA_ARGS__)
#define PARTED(name, ...) CALLER(name, name, &l->partition, __VA_ARGS__)

CALLER(max_pool_alone, max_pool, &l->window, &l->x, &l->y, NULL)
WINDOWED(max_pool, &l->x, &l->y, &l->indices)
WINDOWED(max_pool_backward, &l->gy, &l->indices, &l->gx)
WINDOWED(max_unpool, &l->y, &l->indices, &l->gx)
WINDOWED(max_unpool_backward, &l->x, &l->indices, &l->y)
WINDOWED(avg_pool, &l->x, &l->y)
WINDOWED(avg_pool_backward, &l->gy, &l->gx)
WINDOWED(conv, l->groups, &l->x, &l->w, NULL, &l->y)
WINDOWED(conv_input_backward, l->groups, &l->gy, &l->w, NULL, &l->gx)
WINDOWED(conv_weights_backward, l->groups, &l->x, &l->gy, &l->gw)
PARTED(split, &l->x, l->parts)
PARTED(split_backward, l->parts, &l->gx)
PARTED(concat, l->parts, &l->gx)
PARTED(concat_backward, &l->x, l->parts)

// clang-format off
#define CALL(name) {#name, name}
#define WITH_INDICES {"max_pool with indices", max_pool}
#define MAXIMA(placement) describe_pooling, {CLPOOL_POOL_MAX, CLPOOL_##placement, 0}, \
    {{"max_pool", max_pool_alone}, WITH_INDICES, CALL(max_pool_backward)}
#define AVERAGES(placement) describe_pooling, {CLPOOL_POOL_AVG, CLPOOL_##placement, 0}, \
    {CALL(avg_pool), CALL(avg_pool_backward)}

static const layer_kind kinds[] = {
    {"max-pool", MAXIMA(SLIDING)},
    {"avg-pool", AVERAGES(SLIDING)},
    {"adaptive-max-pool", MAXIMA(ADAPTIVE)},
    {"adaptive-avg-pool", AVERAGES(ADAPTIVE)},
    {"global-max-pool", MAXIMA(GLOBAL)},
    {"global-avg-pool", AVERAGES(GLOBAL)},
    {"max-unpool", describe_pooling, {0}, {WITH_INDICES, CALL(max_unpool), CALL(max_unpool_backward)}},
    {"conv", describe_conv, {0}, {CALL(conv), CALL(conv_input_backward), CALL(conv_weights_backward)}},
    {"split", describe_parts, {0}, {CALL(split), CALL(split_backward)}},
    {"concat", describe_parts, {0}, {CALL(concat), CALL(concat_backward)}},
};
// clang-format on

static bool find_kind(const char *name, const layer_kind **found) {
    for (*found = kinds; *found < kinds + COUNT_OF(kinds); ++*found)
        if (strcmp((*found)->name, name) == 0)
            return true;
    record_misuse("the layer is '%s', but must be one of: %s", name, kinds[0].name);
    for (size_t i = 1; i < COUNT_OF(kinds); i++)
        record_misuse("%s, %s", failure_text(), kinds[i].name);
    return false;
}

bool describe_layer(const arguments *args, clpool_dtype dtype, clpool_layout layout, layer *made) {
    *made = (layer){0};
    if (!find_kind(args->operands[0], &made->kind))
        return false;
    int64_t shape[CLPOOL_MAX_RANK];
    const char *text = args->operand_count > 1 ? args->operands[1] : "";
    int rank = parse_sizes(text, shape);
    made->x = made->gx = clpool_tensor_dense(NULL, dtype, layout, rank, shape);
    if (rank < 2 || clpool_tensor_elements(&made->x) == 0)
        return FAIL_USAGE("SHAPE is '%s', but must be like 32x64x56x56, with no size of 0", text);
    bool ok = made->kind->describe(args, made);
    made->gy = made->y;
    return ok;
}

/* Random signs and fractions under a fixed exponent make values from 0.5 to 2 in size. */
static bool fill(clpool_runtime *runtime, clpool_tensor *tensor) {
    static const struct {
        uint64_t random, fixed;
    } bits[] = {[CLPOOL_FLOAT32] = {0x80ffffff80ffffff, 0x3f0000003f000000},
                [CLPOOL_FLOAT64] = {0x801fffffffffffff, 0x3fe0000000000000},
                [CLPOOL_FLOAT16] = {0x87ff87ff87ff87ff, 0x3800380038003800},
                [CLPOOL_BFLOAT16] = {0x80ff80ff80ff80ff, 0x3f003f003f003f00}};
    if (tensor->rank == 0)
        return true;
    if (!succeeded(clpool_allocate(runtime, tensor)))
        return false;
    if (tensor->dtype > CLPOOL_BFLOAT16)
        return true; /* indices, which the first call finds */
    size_t count = (size_t)clpool_tensor_bytes(tensor) / sizeof(uint64_t) + 1;
    uint64_t *words = malloc(count * sizeof *words);
    for (size_t i = 0; words && i < count; i++)
        words[i] =
            (((uint64_t)mrand48() << 32 ^ (uint32_t)mrand48()) & bits[tensor->dtype].random) |
            bits[tensor->dtype].fixed;
    bool ok = words ? succeeded(clpool_upload(runtime, tensor, words, NULL))
                    : FAIL("there is not enough memory for %s", SIZES(tensor->shape, tensor->rank));
    free(words);
    return ok;
}

static clpool_tensor *tensor_at(layer *made, size_t position) {
    clpool_tensor *named[] = {&made->x,       &made->gx, &made->y, &made->gy,
                              &made->indices, &made->w,  &made->gw};
    if (position < COUNT_OF(named))
        return named[position];
    position -= COUNT_OF(named);
    return position < MAX_TUNED_PARTS ? &made->parts[position] : NULL;
}

bool fill_layer(clpool_runtime *runtime, layer *made) {
    made->runtime = runtime;
    for (size_t i = 0; tensor_at(made, i); i++)
        if (!fill(runtime, tensor_at(made, i)))
            return false;
    return true;
}

void release_layer(layer *made) {
    for (size_t i = 0; tensor_at(made, i); i++)
        clpool_release(tensor_at(made, i));
}
