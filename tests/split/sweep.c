/* Every variant of split and concat against the reference, on seeded random cases.
 * Usage: test_split_sweep [slow|gpu]; gpu is the quick tier without the CPU variants. */
#include "fixture.h"

#include <stdio.h>

enum {
    CASES = 250,
    WOVEN_CASES = 25,
    STAGED_CASES = 100,
    FEWEST_CASES = 20
};

/* A program for each variant that does not compile its sizes in. */
typedef struct arithmetic {
    clpool_dtype dtype;
    bool adds;
} arithmetic;

static const arithmetic arithmetics[] = {
    {CLPOOL_FLOAT32, false}, {CLPOOL_FLOAT32, true},  {CLPOOL_UINT8, false},
    {CLPOOL_FLOAT16, false}, {CLPOOL_FLOAT64, false}, {CLPOOL_FLOAT16, true},
    {CLPOOL_BFLOAT16, true}, {CLPOOL_FLOAT64, true},  {CLPOOL_INT8, true},
    {CLPOOL_UINT16, true},   {CLPOOL_INT32, true},    {CLPOOL_INT64, true},
    {CLPOOL_INT16, true},    {CLPOOL_UINT32, true},   {CLPOOL_BOOL, false},
};

/* A program for each woven variant. */
typedef struct pattern {
    operation which;
    arithmetic kind;
    clpool_layout layout, parts_layout;
    int64_t sizes[10];
    unsigned dropped; /* a bit a part */
} pattern;

#define NCHW CLPOOL_CHANNELS_FIRST
#define NHWC CLPOOL_CHANNELS_LAST

static const pattern patterns[] = {
    {SPLIT, {CLPOOL_FLOAT32, false}, NHWC, NHWC, {1, 1, 1, -1}, 2},
    {SPLIT_BACKWARD, {CLPOOL_FLOAT32, true}, NHWC, NHWC, {1, 3, 0, 1, -1}, 1},
    {CONCAT, {CLPOOL_UINT8, false}, NCHW, NHWC, {3, 2, 2, -1}, 2},
    {SPLIT_BACKWARD, {CLPOOL_FLOAT32, false}, NHWC, NHWC, {1, 1, 1, -1}, 2},
    {SPLIT, {CLPOOL_UINT8, false}, NHWC, NCHW, {3, 1, -1}, 0},
    {CONCAT_BACKWARD, {CLPOOL_FLOAT16, true}, NCHW, NHWC, {2, 4, 1, -1}, 1},
    {CONCAT, {CLPOOL_INT64, false}, NHWC, NHWC, {2, 3, -1}, 0},
    {CONCAT, {CLPOOL_FLOAT16, false}, NHWC, NHWC, {1, 1, 1, 1, 1, 1, 1, 1, -1}, 0x81},
    {SPLIT_BACKWARD, {CLPOOL_BFLOAT16, true}, NCHW, NHWC, {3, 1, 2, -1}, 2},
    {CONCAT_BACKWARD, {CLPOOL_INT32, true}, NHWC, NHWC, {2, 5, 1, -1}, 4},
};

enum {
    QUICK_ARITHMETICS = 3,
    QUICK_PATTERNS = 3
};

static bool slow;

static void shuffle_axes(random_source *source, int rank, int *order) {
    for (int i = 0; i < rank; i++) {
        int other = (int)random_between(source, 0, i);
        order[i] = i;
        order[i] = order[other];
        order[other] = i;
    }
}

/* An irregular tensor may have gaps on, reverse or broadcast each axis. */
static void lay_out(random_source *source, clpool_tensor *tensor, const int *order, bool written) {
    bool irregular = one_in(source, 4);
    int64_t stride = irregular && one_in(source, 3) ? 2 : 1;
    tensor->offset = one_in(source, 2) ? 0 : random_between(source, 1, 40);
    for (int i = 0; i < tensor->rank; i++) {
        int64_t length = tensor->shape[order[i]] ? tensor->shape[order[i]] : 1;
        bool reversed = irregular && one_in(source, 4);
        bool broadcast = irregular && !written && one_in(source, 6);
        tensor->strides[order[i]] = broadcast ? 0 : reversed ? -stride : stride;
        tensor->offset += reversed ? stride * (length - 1) : 0;
        stride = stride * length + (irregular ? random_between(source, 0, 3) : 0);
    }
}

static split_case draw_case(uint64_t seed, arithmetic kind, const char *variant) {
    random_source source = random_from(seed, 0);
    static const operation gradients[] = {SPLIT_BACKWARD, CONCAT_BACKWARD};
    split_case test = {
        .which = kind.adds ? PICK(&source, gradients) : (operation)random_between(&source, 0, 3),
        .count = (int)random_between(&source, 1, one_in(&source, 6) ? MOST_PARTS : 4),
        .launch = {.variant = variant, .accumulate = kind.adds},
        .seed = seed};
    int rank = (int)random_between(&source, 1, one_in(&source, 5) ? CLPOOL_MAX_RANK : 3);
    int64_t longest = rank == 1 ? 9000 : rank == 2 ? 150 : rank == 3 ? 36 : rank < 6 ? 6 : 3;
    test.axis = (int)random_between(&source, -rank, rank - 1);
    int axis = (test.axis + rank) % rank, order[CLPOOL_MAX_RANK] = {0},
        other[CLPOOL_MAX_RANK] = {0};
    test.whole = (clpool_tensor){.dtype = kind.dtype, .rank = rank};
    for (int i = 0; i < rank; i++)
        test.whole.shape[i] = i == axis || one_in(&source, 60) ? 0
                              : one_in(&source, 8)             ? 1
                                                   : random_between(&source, 2, longest);
    shuffle_axes(&source, rank, order);
    bool joins = case_joins(&test), turned = one_in(&source, 2);
    for (int k = 0; k < test.count; k++) {
        test.parts[k] = test.whole;
        test.parts[k].shape[axis] =
            random_between(&source, 0, test.count > 4 || one_in(&source, 4) ? 2 : longest);
        test.whole.shape[axis] += test.parts[k].shape[axis];
        test.dropped[k] = one_in(&source, 5);
        shuffle_axes(&source, rank, other);
        lay_out(&source, &test.parts[k], turned ? other : order, !joins);
    }
    lay_out(&source, &test.whole, order, joins);
    return test;
}

static void sweep(const char *variant, int number) {
    arithmetic kind = arithmetics[number];
    if (kind.dtype == CLPOOL_FLOAT64 && kind.adds && lacks_float64())
        return;
    int ran = 0;
    for (int i = 0; i < CASES; i++) {
        split_case test = draw_case((uint64_t)number * CASES + (uint64_t)i, kind, variant);
        ran += try_split_case(test) && clpool_tensor_elements(&test.whole) > 0;
    }
    ck_assert_msg(ran >= FEWEST_CASES || strstr(variant, "staged"), "%s took only %d cases",
                  variant, ran);
}

/* Few random cases are regular enough for the staged variant, which never adds. */
static void sweep_staged(const char *variant, int number) {
    for (uint64_t seed = 0; seed < STAGED_CASES && !arithmetics[number].adds; seed++) {
        random_source source = random_from(seed, 0);
        int64_t n_h_w[] = {2, random_between(&source, 2, seed % 8 ? 5 : 90), 13};
        int64_t sizes[CLPOOL_MAX_RANK + 1], count = random_between(&source, 1, seed % 4 ? 3 : 8);
        for (int k = 0; k <= count; k++)
            sizes[k] =
                k == count ? -1 : random_between(&source, 2, one_in(&source, 2) ? 4 : 250 / count);
        split_case test = channel_case((operation)random_between(&source, 0, 3),
                                       arithmetics[number].dtype, NHWC, NHWC, n_h_w, sizes);
        test.seed = seed;
        test.launch.variant = variant;
        test.whole.offset = random_between(&source, 0, 5);
        for (int k = 0; k < count; k++) {
            test.parts[k].offset = random_between(&source, 0, 5);
            test.dropped[k] = one_in(&source, 5);
        }
        ck_assert_msg(try_split_case(test), "%s", clpool_last_error());
    }
}

static split_case pattern_case(const pattern *of, const int64_t *n_h_w) {
    split_case test =
        channel_case(of->which, of->kind.dtype, of->layout, of->parts_layout, n_h_w, of->sizes);
    test.launch.accumulate = of->kind.adds;
    for (int k = 0; k < test.count; k++)
        test.dropped[k] = of->dropped >> k & 1;
    return test;
}

static void sweep_pattern(const char *variant, int number) {
    for (uint64_t seed = 0; seed < WOVEN_CASES; seed++) {
        random_source source = random_from(seed, 0);
        int64_t n_h_w[] = {random_between(&source, 1, 3),
                           random_between(&source, 3, seed % 8 ? 9 : 400),
                           random_between(&source, 6, 70)};
        split_case test = pattern_case(&patterns[number], n_h_w);
        test.seed = seed;
        test.launch.variant = variant;
        for (int k = 0; k <= test.count; k++) {
            clpool_tensor *tensor = k < test.count ? &test.parts[k] : &test.whole;
            tensor->offset = seed % 4 == 1 ? 0 : random_between(&source, 0, 5);
            tensor->strides[0] += seed % 3 ? 0 : random_between(&source, 0, 9);
        }
        ck_assert_msg(try_split_case(test), "%s", clpool_last_error());
    }
}

START_TEST(variant_matches_the_reference) {
    const char *variant = clpool_variant_name("split", (size_t)_i);
    bool woven = strstr(variant, "woven");
    int quick = woven ? QUICK_PATTERNS : QUICK_ARITHMETICS;
    int end = !slow ? quick : woven ? COUNT(patterns) : COUNT(arithmetics);
    for (int number = slow ? quick : 0; number < end; number++) {
        (woven ? sweep_pattern : sweep)(variant, number);
        if (strstr(variant, "staged"))
            sweep_staged(variant, number);
    }
}
END_TEST

/* Each moves over 32 MiB, from where CPU variants stream. */
START_TEST(tensors_larger_than_the_cache_match_the_reference) {
    static const struct {
        pattern what;
        int64_t n_h_w[3];
    } cases[] = {
        {{CONCAT, {CLPOOL_FLOAT32, false}, NCHW, NCHW, {5, 1, 3, -1}, 2}, {2, 501, 503}},
        {{SPLIT, {CLPOOL_FLOAT32, false}, NHWC, NHWC, {64, 32, -1}, 0}, {3, 128, 128}},
        {{CONCAT, {CLPOOL_FLOAT32, false}, NHWC, NCHW, {64, 32, -1}, 0}, {3, 128, 128}},
        {{SPLIT, {CLPOOL_FLOAT32, false}, NHWC, NHWC, {1, 1, 1, -1}, 2}, {9, 512, 512}},
        {{SPLIT, {CLPOOL_FLOAT32, false}, NHWC, NHWC, {3, 64, 17, -1}, 0}, {3, 131, 133}},
        {{CONCAT, {CLPOOL_FLOAT32, false}, NHWC, NHWC, {17, 67, -1}, 0}, {3, 131, 133}},
        {{CONCAT, {CLPOOL_UINT8, false}, NHWC, NCHW, {128, 64, -1}, 0}, {6, 128, 130}},
    };
    ck_assert(try_split_case(pattern_case(&cases[_i].what, cases[_i].n_h_w)));
}
END_TEST

/* The whole's two samples are over 2^31 elements apart, in a buffer that is otherwise untouched. */
START_TEST(offsets_pass_32_bits) {
    const int64_t apart = (INT64_C(1) << 31) + 64;
    clpool_runtime *runtime = test_runtime();
    if (clpool_runtime_device(runtime)->max_allocation_bytes < apart + 60) {
        puts("offsets_pass_32_bits is skipped: the device has no buffer so large");
        return;
    }
    const char *variant = clpool_variant_name("split", (size_t)_i);
    split_case test =
        channel_case(CONCAT, CLPOOL_UINT8, NHWC, strstr(variant, "transposed") ? NCHW : NHWC,
                     (int64_t[]){2, 1, 20}, (int64_t[]){3, -1});
    test.whole.strides[0] = apart;
    test.launch.variant = variant;
    uint8_t sent[2][60], received[60];
    memset(sent[0], 1, sizeof *sent);
    memset(sent[1], 2, sizeof *sent);
    ck_assert_ok(clpool_allocate(runtime, &test.whole));
    ck_assert_ok(clpool_allocate(runtime, test.parts));
    ck_assert_ok(clpool_upload(runtime, test.parts, sent, NULL));
    ck_assert_ok(call_case(runtime, &test));
    clpool_tensor second = test.whole;
    second.shape[0] = 1;
    second.offset = apart;
    ck_assert_ok(clpool_download(runtime, &second, received, NULL));
    ck_assert_mem_eq(received, sent[1], sizeof received);
    clpool_release(&test.whole);
    clpool_release(test.parts);
}
END_TEST

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    slow = strcmp(mode, "slow") == 0;
    TCase *tests = device_tests();
    const char *variant;
    for (int i = 0; (variant = clpool_variant_name("split", (size_t)i)); i++) {
        if (strcmp(mode, "gpu") != 0 || !strstr(variant, "cpu"))
            tcase_add_loop_test(tests, variant_matches_the_reference, i, i + 1);
        if (slow)
            tcase_add_loop_test(tests, offsets_pass_32_bits, i, i + 1);
    }
    if (!*mode)
        tcase_add_loop_test(tests, tensors_larger_than_the_cache_match_the_reference, 0, 7);
    return run_tests("split sweep", tests);
}
