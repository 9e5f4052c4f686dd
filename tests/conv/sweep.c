/* Seeded random layers through every variant, against the reference: test_conv_sweep [slow|gpu].
 *
 * A cold program costs a second, so a row fixes what its variant compiles in: the type, and a range
 * of channels with one register block, or for some depthwise kernels the window. */
#include "conv/trial.h"
#include "support/device.h"
#include "support/random.h"

#include <stdlib.h>

enum {
    GATHERS = 1 << FORWARD | 1 << INPUT_BACKWARD | 1 << DOUBLE_BACKWARD,
    FUSING = 1 << FORWARD | 1 << INPUT_BACKWARD,
    WEIGHTS = 1 << WEIGHTS_BACKWARD,
    BIASES = 1 << BIAS_BACKWARD,
    ALL = GATHERS | WEIGHTS | BIASES,
    ANY_TYPE = -1,
    SMALL_WORKSPACE = 96 << 10
};

typedef struct range {
    int64_t low, high;
} range;

typedef struct row {
    const char *variant;
    unsigned operations;
    int dtype, count;
    range groups, sources, results; /* channels in a group, as a gather reads and writes them */
    int taps, stride, dilation;     /* 0: drawn */
    bool cramped, channels_last, slow;
    bool aligned; /* tensors have no offset and no gaps */
    bool deep;    /* 3-D, for a variant that has other programs for that */
    clpool_activation activation;
    bool residual;
} row;

#define F32 CLPOOL_FLOAT32
#define F64 CLPOOL_FLOAT64
#define F16 CLPOOL_FLOAT16
#define BF16 CLPOOL_BFLOAT16
#define ONE_TO_ONE                                                                                 \
    {1, 1}, {                                                                                      \
        1, 1                                                                                       \
    }

static const row rows[] = {
    {"general", ALL, ANY_TYPE, 1500, {1, 3}, {0, 4}, {0, 4}, .slow = false},
    {"cpu_tiles", GATHERS | WEIGHTS, F32, 90, {1, 2}, {1, 70}, {49, 64}, .slow = false},
    {"cpu_tiles",
     1 << FORWARD | 1 << INPUT_BACKWARD,
     F16,
     60,
     {1, 3},
     {1, 20},
     {1, 16},
     .cramped = true},
    {"cpu_dots", GATHERS, F32, 90, {1, 2}, {1, 70}, {5, 6}, .slow = false},
    {"cpu_depthwise", GATHERS | WEIGHTS, F32, 90, {65, 100}, ONE_TO_ONE, .taps = 3},
    {"cpu_depthwise", BIASES, F32, 30, {97, 128}, ONE_TO_ONE, .slow = false},
    {"gpu_depthwise",
     GATHERS | WEIGHTS | BIASES,
     F32,
     100,
     {2, 40},
     ONE_TO_ONE,
     3,
     2,
     1,
     .slow = false},
    {"gpu_products", GATHERS, F32, 60, {1, 2}, {16, 40}, {16, 70}, .slow = false},
    {"gpu_split", WEIGHTS, F32, 30, {1, 2}, {1, 20}, {2, 70}, .slow = false},
    {"clblast", GATHERS | WEIGHTS, F32, 90, {1, 3}, {1, 12}, {1, 12}, .cramped = true},
    {"clblast", GATHERS | WEIGHTS, BF16, 30, {1, 2}, {1, 12}, {1, 12}, .cramped = true},

    {"general", ALL, ANY_TYPE, 6000, {1, 4}, {0, 6}, {0, 6}, .slow = true},
    {NULL, ALL, F32, 400, {1, 2}, {1, 140}, {1, 140}, .slow = true},
    {"direct", ALL, F32, 200, {1, 70}, ONE_TO_ONE, .slow = true},
    {"direct", ALL, F32, 200, {1, 3}, {1, 40}, {1, 40}, .cramped = true, .slow = true},
    {"cpu_tiles", GATHERS | WEIGHTS, F64, 90, {1, 2}, {1, 70}, {17, 70}, .slow = true},
    {"cpu_tiles", GATHERS | WEIGHTS, BF16, 90, {1, 2}, {1, 70}, {33, 48}, .slow = true},
    {"cpu_tiles", WEIGHTS, F16, 40, {1, 2}, {1, 70}, {17, 32}, .slow = true},
    {"cpu_dots", GATHERS, F32, 90, {1, 3}, {1, 140}, {1, 12}, .slow = true},
    {"cpu_dots", GATHERS, F64, 60, {1, 3}, {1, 70}, {2, 5}, .slow = true},
    {"cpu_dots", GATHERS, F16, 60, {1, 3}, {1, 70}, {3, 3}, .slow = true},
    {"cpu_depthwise", ALL, F64, 100, {17, 32}, ONE_TO_ONE, .slow = true},
    {"cpu_depthwise", ALL, F16, 100, {1, 16}, ONE_TO_ONE, .slow = true},
    {"gpu_depthwise", ALL, F16, 100, {2, 40}, {1, 1}, {1, 1}, 3, 1, 2, .slow = true},
    {"gpu_depthwise",
     1 << FORWARD | WEIGHTS,
     F64,
     60,
     {2, 20},
     {1, 1},
     {1, 3},
     7,
     3,
     1,
     .slow = true},
    {"gpu_products", 1 << FORWARD, F16, 40, {1, 2}, {2, 5}, {2, 70}, .slow = true},
    {"gpu_products", 1 << FORWARD, F64, 20, {1, 2}, {8, 20}, {2, 70}, .slow = true},
    {"gpu_split", WEIGHTS, F64, 40, {1, 2}, {1, 20}, {2, 70}, .slow = true},
    {"gpu_split", WEIGHTS, BF16, 40, {1, 2}, {1, 20}, {2, 70}, .slow = true},
    {"clblast", GATHERS | WEIGHTS, F32, 90, {1, 2}, {1, 70}, {1, 70}, .slow = true},
    {"clblast", GATHERS | WEIGHTS, F64, 90, {1, 3}, {1, 8}, {1, 8}, .cramped = true, .slow = true},
    {"cpu_depthwise", GATHERS, F32, 150, {16, 32}, ONE_TO_ONE, 3, 0, 1, .channels_last = true},
    {"cpu_depthwise",
     GATHERS,
     F16,
     60,
     {16, 16},
     ONE_TO_ONE,
     7,
     2,
     1,
     .channels_last = true,
     .slow = true},

// clang-format off
#define THEN(name) .activation = CLPOOL_##name
#define FUSED(name) THEN(name), .residual = true
#define SLOW .slow = true
    {"general",       FUSING,  F32, 90, {1, 3},   {0, 4},   {0, 4},   FUSED(LEAKY_RELU)},
    {"cpu_tiles",     FUSING,  F32, 60, {1, 2},   {1, 70},  {49, 64}, FUSED(RELU)},
    {"cpu_depthwise", FUSING,  F32, 40, {16, 32}, ONE_TO_ONE, 3, 1, 1, .channels_last = true, .deep = true, FUSED(CLAMP)},
    {"gpu_products",  FUSING,  F32, 20, {1, 2},   {16, 24}, {33, 70}, 0, 2, .channels_last = true, .deep = true, FUSED(SILU)},
    {"gpu_products",  1 << FORWARD, F32, 20, {1, 3}, {20, 20}, {1, 32}, .channels_last = true, .aligned = true},
    {"gpu_split",     WEIGHTS, F32, 15, {1, 2},   {1, 20},  {2, 70},  .channels_last = true, .deep = true},
    {"gpu_depthwise", 1 << FORWARD | WEIGHTS, F32, 20, {2, 40}, ONE_TO_ONE, 3, 1, 1, .channels_last = true, .deep = true},
    {"cpu_winograd",  GATHERS, F32, 45, {1, 2}, {1, 70}, {49, 64}, 3, 1, 1, .slow = false},
    {"cpu_winograd",  1 << FORWARD, F32, 10, {1, 1}, {1, 70}, {80, 80}, 3, 1, 1, .channels_last = true},
    {"cpu_depthwise", GATHERS | WEIGHTS, F32, 45, {13, 16}, {4, 4}, {4, 4}, .slow = false},
    {"cpu_depthwise", WEIGHTS, F32, 40, {16, 40}, ONE_TO_ONE, 3, 1, .channels_last = true},
    {"clblast",       GATHERS | WEIGHTS, F32, 45, {1, 2}, {1, 8}, {1, 8}, .cramped = true, .deep = true},

    {"cpu_depthwise", GATHERS | WEIGHTS, F32, 90, {2, 12}, {8, 8}, {8, 8}, SLOW},
    {"cpu_depthwise", GATHERS | WEIGHTS, F16, 60, {2, 8}, {2, 2}, {2, 2}, SLOW},
    {"cpu_depthwise", GATHERS | WEIGHTS, F32, 90, {16, 40}, ONE_TO_ONE, 3, 0, SLOW, .channels_last = true},
    {"cpu_depthwise", WEIGHTS, F32, 40, {16, 40}, ONE_TO_ONE, 2, 2, 1, SLOW, .channels_last = true, .deep = true},
    {"cpu_tiles",     GATHERS | WEIGHTS, F32, 120, {1, 1}, {60, 300}, {113, 128}, SLOW},
    {"cpu_winograd",  FUSING,  F16, 60, {1, 2},   {1, 140}, {17, 32}, 3, 1, 1, SLOW, FUSED(RELU)},
    {"cpu_dots",      FUSING,  F32, 60, {1, 2},   {1, 70},  {5, 6},   SLOW, FUSED(GELU)},
    {"cpu_tiles",     FUSING,  F16, 60, {1, 2},   {1, 20},  {17, 32}, SLOW, .cramped = true, FUSED(GELU_TANH)},
    {"cpu_tiles",     FUSING,  F64, 40, {1, 2},   {1, 20},  {17, 32}, SLOW, THEN(ELU)},
    {"cpu_depthwise", FUSING,  F32, 90, {33, 48}, ONE_TO_ONE, 3, SLOW, .residual = true},
    {"cpu_depthwise", GATHERS, F32, 90, {16, 32}, ONE_TO_ONE, 2, 2, 1, SLOW, .channels_last = true, .deep = true},
    {"gpu_depthwise", FUSING,  BF16, 40, {2, 40}, ONE_TO_ONE, 3, 2, 1, SLOW, .deep = true, FUSED(HARDSWISH)},
    {"gpu_depthwise", WEIGHTS | BIASES, F32, 40, {2, 40}, ONE_TO_ONE, 2, 2, 2, SLOW, .deep = true},
    {"gpu_products",  1 << FORWARD, F32, 40, {1, 2}, {2, 20}, {2, 70}, SLOW, .deep = true, THEN(TANH)},
    {"gpu_products",  FUSING,  F16, 30, {1, 3},   {8, 8},   {33, 70}, SLOW, .channels_last = true, .aligned = true},
    {"gpu_products",  FUSING,  BF16, 30, {1, 3},  {32, 32}, {1, 32},  SLOW, .channels_last = true, .aligned = true},
    {"gpu_split",     WEIGHTS, F32, 40, {1, 2},   {1, 20},  {2, 70},  SLOW, .deep = true},
    {"clblast",       FUSING,  F32, 60, {1, 3},   {1, 12},  {1, 12},  SLOW, .cramped = true, FUSED(SIGMOID)},
    {NULL,            ALL,     F32, 200, {1, 2},  {1, 70},  {1, 70},  SLOW, .deep = true},
    // clang-format on
};

static clpool_runtime *cramped_runtime;

static int64_t draw_from(random_source *source, range r) {
    return random_between(source, r.low, r.high);
}

static int draw_rank(random_source *source, const row *r) {
    bool any_rank = !r->channels_last && r->variant &&
                    (strstr(r->variant, "cpu_") || strcmp(r->variant, "general") == 0);
    if (r->deep || (any_rank && one_in(source, 3)))
        return 3;
    return r->taps || !one_in(source, 4) ? 2 : 1;
}

static void draw_geometry(random_source *source, const row *r, conv_trial *t) {
    clpool_window *window = &t->window;
    bool large = r->dtype != ANY_TYPE && one_in(source, 5);
    bool pointwise = !r->taps && one_in(source, 5);
    window->rank = draw_rank(source, r);
    large &= window->rank < 3;
    window->padding = one_in(source, 3) ? (clpool_padding)random_between(source, 1, 3) : 0;
    if (window->padding == CLPOOL_PAD_EXPLICIT && one_in(source, 3)) {
        window->rounding = CLPOOL_ROUND_UP;
        window->ceil_rule = CLPOOL_CEIL_KEEP;
    }
    for (int i = 0; i < window->rank; i++) {
        bool is_depth = i + 3 == window->rank;
        t->taps[i] = r->taps ? r->taps
                     : pointwise && (!is_depth || t->seed % 3)
                         ? 1
                         : random_between(source, 1, 4 - window->rank / 3);
        window->size[i] = one_in(source, 2) ? t->taps[i] : 0;
        window->stride[i] = r->stride ? r->stride : random_between(source, 0, 3 - pointwise);
        window->dilation[i] = r->dilation ? r->dilation : random_between(source, 0, 3);
        /* The CPU's kernels take taps that are far apart one at a time. */
        bool is_sparse = !r->dilation && !large && r->variant && strstr(r->variant, "cpu_") &&
                         window->rank < 3 && one_in(source, 5);
        window->dilation[i] = is_sparse ? random_between(source, 4, 17) : window->dilation[i];
        if (window->padding == CLPOOL_PAD_EXPLICIT && !(pointwise && t->seed % 4)) {
            window->pad_low[i] = random_between(source, 0, is_sparse ? 24 : 4);
            window->pad_high[i] = random_between(source, 0, is_sparse ? 24 : 4);
        }
        int64_t extent = (t->taps[i] - 1) * (window->dilation[i] ? window->dilation[i] : 1) + 1;
        int64_t least = window->padding >= CLPOOL_PAD_SAME
                            ? 1
                            : extent - window->pad_low[i] - window->pad_high[i];
        int64_t most = !large                 ? 8 - window->rank / 3 * 3
                       : i + 1 < window->rank ? 14
                       : window->rank == 1    ? 600
                                              : 90;
        t->size[i] = (least > 1 ? least : 1) + random_between(source, 0, most);
    }
    t->stride = large ? 7 : 0;
}

static void draw_arrangements(random_source *source, const row *r, conv_trial *t) {
    bool tidy = !one_in(source, 3) || r->aligned;
    axis_order usual = one_in(source, 2) && !r->channels_last ? ORDER_NCHW : ORDER_NHWC;
    for (arrangement *a = t->arrangements; a < t->arrangements + ROLE_COUNT; a++) {
        *a = (arrangement){.order = usual,
                           .offset = (int)random_between(source, 0, 3) * !r->aligned,
                           .unguarded = one_in(source, 2) || r->aligned};
        if (tidy)
            continue;
        if (!r->channels_last)
            a->order = (axis_order)random_between(source, 0, ORDER_PERMUTED);
        a->permutation = random_bits(source);
        for (int axis = 0; axis < AXIS_LIMIT; axis++) {
            a->gaps[axis] = one_in(source, 4) ? (int)random_between(source, 1, 3) : 0;
            a->reversed |= (unsigned)one_in(source, 5) << axis;
            a->broadcast |= (unsigned)one_in(source, 10) << axis;
        }
    }
}

/* float64 weights or bias would change the type of sums, and so the programs. */
static clpool_dtype draw_type(random_source *source, const row *r, clpool_dtype usual) {
    clpool_dtype drawn = (clpool_dtype)random_between(source, F32, BF16);
    return one_in(source, 2) || (drawn == F64 && r->dtype != ANY_TYPE) ? usual : drawn;
}

static conv_trial draw(const row *r, conv_operation operation, uint64_t seed) {
    random_source source = random_from(seed, 0);
    conv_trial t = {.operation = operation, .variant = r->variant, .seed = seed};
    draw_geometry(&source, r, &t);
    draw_arrangements(&source, r, &t);
    t.no_batch_axis = one_in(&source, 8);
    t.batch = t.no_batch_axis ? 1 : one_in(&source, 30) ? 0 : random_between(&source, 1, 3);
    t.groups = draw_from(&source, r->groups);
    t.left_out = operation != BIAS_BACKWARD && one_in(&source, 2) ? 1u << BIAS : 0;
    if (operation == DOUBLE_BACKWARD && !one_in(&source, 3))
        t.left_out = one_in(&source, 2) ? 1u << GGY : 1u << GX;
    bool both_ways = operation == DOUBLE_BACKWARD;
    int64_t sources = draw_from(&source, both_ways ? r->results : r->sources);
    int64_t results = draw_from(&source, r->results);
    t.inputs = operation == INPUT_BACKWARD ? results : sources;
    t.outputs = operation == INPUT_BACKWARD ? sources : results;
    t.dtype = (clpool_dtype)(r->dtype == ANY_TYPE ? random_between(&source, F32, BF16) : r->dtype);
    t.weights_dtype = draw_type(&source, r, t.dtype);
    t.bias_dtype = draw_type(&source, r, t.dtype);
    t.activation = r->activation;
    t.has_residual = r->residual;
    t.in_place = r->residual && one_in(&source, 2);
    t.accumulate = !r->activation && !r->residual && one_in(&source, 3);
    t.reals = one_in(&source, 3);
    return t;
}

START_TEST(every_result_is_the_references) {
    const row *r = &rows[_i];
    if (r->cramped && !cramped_runtime)
        ck_assert_ok(clpool_runtime_create(
            &(clpool_options){.no_disk_cache = true, .workspace_limit_bytes = SMALL_WORKSPACE},
            &cramped_runtime));
    for (int i = 0, done = 0; done < r->count; i++) {
        if (!(r->operations >> i % OPERATION_COUNT & 1))
            continue;
        conv_trial trial = draw(r, i % OPERATION_COUNT, (uint64_t)_i * 100000 + (uint64_t)i);
        check_trial(r->cramped ? cramped_runtime : test_runtime(), &trial);
        done++;
    }
}
END_TEST

static bool is_swept(conv_operation operation, const char *variant) {
    for (const row *r = rows; r < rows + COUNT(rows); r++)
        if (r->variant && strcmp(r->variant, variant) == 0 && r->operations >> operation & 1)
            return true;
    return false;
}

START_TEST(every_listed_variant_has_a_row) {
    for (conv_operation operation = 0; operation < OPERATION_COUNT; operation++) {
        const char *name = conv_operation_names[operation], *variant;
        ck_assert_ptr_nonnull(clpool_variant_name(name, 0));
        for (size_t i = 0; (variant = clpool_variant_name(name, i)); i++)
            ck_assert_msg(is_swept(operation, variant), "%s [%s] has no row", name, variant);
    }
}
END_TEST

static const char *group_of(const row *r) {
    bool for_gpus = r->variant && (strstr(r->variant, "gpu_") || strstr(r->variant, "clblast"));
    return r->slow ? "slow" : for_gpus ? "gpu" : "";
}

int main(int argc, char **argv) {
    const char *group = argc > 1 ? argv[1] : "";
    const char *only = getenv("CLPOOL_TEST_VARIANT");
    TCase *tests = device_tests();
    tcase_add_test(tests, every_listed_variant_has_a_row);
    for (int i = 0; i < COUNT(rows); i++)
        if (strcmp(group_of(&rows[i]), group) == 0 &&
            (!only || (rows[i].variant && strstr(rows[i].variant, only))))
            tcase_add_loop_test(tests, every_result_is_the_references, i, i + 1);
    int status = run_tests("conv_sweep", tests);
    clpool_runtime_destroy(cramped_runtime);
    return status;
}
