/* Gradients, split and concat of more than 2^31 elements, with every element checked. This takes
 * minutes and 11 GiB, so CI only builds it.
 *
 * The batch repeats a few samples, and must give what they give alone through the general kernels.
 * An offset that wrapped at 2^31 or 2^32 would land on another of them. */
#include "support/device.h"
#include "support/random.h"

#include <clpool/clpool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    BATCH = 513,
    PERIOD = 3,
    CHANNELS = 64,
    SIDE = 256,
    POISON = 0x42
};

enum {
    X,
    Y,
    INDICES,
    FIRST_PART,
    SECOND_PART,
    TENSORS
};

typedef struct batch {
    clpool_tensor tensors[TENSORS];
    unsigned char *memory[TENSORS];
} batch;

static const clpool_window window = {
    .rank = 2, .size = {2, 2}, .index_format = CLPOOL_INDEX_WINDOW};
static const clpool_partition halves = {.axis = 1, .count = 2};
static batch few, many;

static void describe(batch *b, int64_t samples, clpool_layout layout) {
    clpool_tensor *t = b->tensors;
    t[X] = clpool_tensor_dense(NULL, CLPOOL_FLOAT16, layout, 4,
                               (int64_t[]){samples, CHANNELS, SIDE, SIDE});
    ck_assert_ok(clpool_describe_pooled(&window, &t[X], &t[Y]));
    ck_assert_ok(clpool_describe_indices(&window, &t[X], &t[INDICES]));
    ck_assert_ok(clpool_describe_parts(&halves, &t[X], (int64_t[]){24, 40}, &t[FIRST_PART]));
}

static size_t sample_bytes(int which) {
    return (size_t)clpool_tensor_bytes(&few.tensors[which]) / PERIOD;
}

static void transfer(const batch *b, int which, bool to_device) {
    const clpool_tensor *tensor = &b->tensors[which];
    ck_assert_ok(to_device ? clpool_upload(test_runtime(), tensor, b->memory[which], NULL)
                           : clpool_download(test_runtime(), tensor, b->memory[which], NULL));
}

static void poison(batch *b, int which) {
    size_t bytes = (size_t)clpool_tensor_bytes(&b->tensors[which]);
    if (!b->memory[which]) {
        ck_assert_ptr_nonnull(b->memory[which] = aligned_alloc(4096, bytes));
        ck_assert_ok(clpool_wrap(test_runtime(), &b->tensors[which], b->memory[which]));
    }
    memset(b->memory[which], POISON, bytes);
    transfer(b, which, true);
}

/* Eighths are exact in float16, and so are their means. */
static void start(clpool_layout layout) {
    static const uint16_t eighths[] = {0, 0x3000, 0x3400, 0x3600, 0x3800, 0x3900, 0x3a00, 0x3b00};
    describe(&few, PERIOD, layout);
    describe(&many, BATCH, layout);
    ck_assert_int_gt(clpool_tensor_elements(&many.tensors[X]), (int64_t)1 << 31);
    poison(&few, X);
    poison(&many, X);
    random_source source = random_from(0, 0);
    for (size_t i = 0; i < PERIOD * sample_bytes(X); i += sizeof *eighths)
        memcpy(few.memory[X] + i, &eighths[random_bits(&source) % 8], sizeof *eighths);
    for (size_t n = 0; n < BATCH; n += PERIOD)
        memcpy(many.memory[X] + n * sample_bytes(X), few.memory[X], PERIOD * sample_bytes(X));
    transfer(&few, X, true);
    transfer(&many, X, true);
}

static void release_batches(void) {
    for (batch **b = (batch *[]){&few, &many, NULL}; *b; b++) {
        for (int i = 0; i < TENSORS; i++) {
            clpool_release(&(*b)->tensors[i]);
            free((*b)->memory[i]);
        }
        **b = (batch){0};
    }
}

typedef clpool_status operation(const clpool_tensor *t, const clpool_launch *launch);

/* The outputs are the tensors from `first` to `last`. */
static void compare(const char *name, operation *run, int first, int last, const char *variant) {
    for (int i = first; i <= last; i++) {
        poison(&few, i);
        poison(&many, i);
    }
    ck_assert_ok(run(few.tensors, &(clpool_launch){.variant = "general"}));
    ck_assert_ok(clpool_finish(test_runtime()));
    ck_assert_ok(run(many.tensors, &(clpool_launch){.variant = variant}));
    printf("%s, %s\n", name, last_test_variant());
    for (int i = first; i <= last; i++) {
        transfer(&few, i, false);
        transfer(&many, i, false);
        size_t bytes = sample_bytes(i);
        for (size_t n = 0; n < BATCH; n++)
            ck_assert_msg(
                !memcmp(many.memory[i] + n * bytes, few.memory[i] + n % PERIOD * bytes, bytes),
                "%s is wrong in sample %zu", name, n);
    }
}

#define COMPARE(run, first, last, variant) compare(#run, run, first, last, variant)

static clpool_status max_pool(const clpool_tensor *t, const clpool_launch *launch) {
    return clpool_max_pool(test_runtime(), &window, &t[X], &t[Y], &t[INDICES], launch);
}

static clpool_status max_pool_backward(const clpool_tensor *t, const clpool_launch *launch) {
    return clpool_max_pool_backward(test_runtime(), &window, &t[Y], &t[INDICES], &t[X], launch);
}

static clpool_status avg_pool(const clpool_tensor *t, const clpool_launch *launch) {
    return clpool_avg_pool(test_runtime(), &window, &t[X], &t[Y], launch);
}

static clpool_status avg_pool_backward(const clpool_tensor *t, const clpool_launch *launch) {
    return clpool_avg_pool_backward(test_runtime(), &window, &t[Y], &t[X], launch);
}

static clpool_status split(const clpool_tensor *t, const clpool_launch *launch) {
    return clpool_split(test_runtime(), &halves, &t[X], &t[FIRST_PART], launch);
}

static clpool_status concat(const clpool_tensor *t, const clpool_launch *launch) {
    return clpool_concat(test_runtime(), &halves, &t[FIRST_PART], &t[X], launch);
}

static const struct {
    clpool_layout layout;
    const char *pooling, *moving; /* NULL: the device's own choice */
} runs[] = {
    {CLPOOL_CHANNELS_FIRST, NULL, NULL},
    {CLPOOL_CHANNELS_LAST, NULL, NULL},
    {CLPOOL_CHANNELS_FIRST, "gpu_rows", "gpu_runs"},
    {CLPOOL_CHANNELS_LAST, "gpu_channels", "gpu_runs"},
};

START_TEST(every_sample_of_a_huge_batch_is_right) {
    start(runs[_i].layout);
    COMPARE(split, FIRST_PART, SECOND_PART, runs[_i].moving);
    COMPARE(concat, X, X, runs[_i].moving);
    COMPARE(max_pool, Y, INDICES, runs[_i].pooling);
    COMPARE(max_pool_backward, X, X, runs[_i].pooling);
    COMPARE(avg_pool, Y, Y, runs[_i].pooling);
    COMPARE(avg_pool_backward, X, X, runs[_i].pooling);
}
END_TEST

int main(void) {
    TCase *tests = device_tests();
    tcase_add_checked_fixture(tests, NULL, release_batches);
    tcase_add_loop_test(tests, every_sample_of_a_huge_batch_is_right, 0,
                        (int)(sizeof runs / sizeof *runs));
    return run_tests("huge", tests);
}
