#include "fixture.h"

#include "reference/elements.h"
#include "support/fence.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    GUARD_ELEMENTS = 64
};

typedef struct staged {
    fence memory;
    clpool_tensor all; /* the buffer, as a row of elements */
    unsigned char *expected;
} staged;

split_case channel_case(operation which, clpool_dtype dtype, clpool_layout layout,
                        clpool_layout parts_layout, const int64_t *n_h_w, const int64_t *sizes) {
    split_case test = {.which = which, .axis = 1};
    int64_t shape[] = {n_h_w[0], 0, n_h_w[1], n_h_w[2]}, total = 0;
    for (; sizes[test.count] >= 0; test.count++) {
        total += shape[1] = sizes[test.count];
        test.parts[test.count] = clpool_tensor_dense(NULL, dtype, parts_layout, 4, shape);
    }
    shape[1] = total;
    test.whole = clpool_tensor_dense(NULL, dtype, layout, 4, shape);
    return test;
}

bool case_joins(const split_case *test) {
    return test->which == CONCAT || test->which == SPLIT_BACKWARD;
}

clpool_status call_case(clpool_runtime *runtime, const split_case *test) {
    clpool_partition partition = {
        .axis = test->axis, .count = test->count, .dropped = test->dropped};
    if (case_joins(test))
        return (test->which == CONCAT ? clpool_concat : clpool_split_backward)(
            runtime, &partition, test->parts, &test->whole, &test->launch);
    return (test->which == SPLIT ? clpool_split : clpool_concat_backward)(
        runtime, &partition, &test->whole, test->parts, &test->launch);
}

/* A copy must keep any bits, NaNs' too. A sum gets numbers, with -0 to show an added zero. */
static staged stage_tensor(clpool_tensor *tensor, bool adds, random_source *source) {
    size_t size = ref_dtype_size(tensor->dtype);
    int64_t elements =
        clpool_tensor_bytes(tensor) / (int64_t)size + (one_in(source, 2) ? GUARD_ELEMENTS : 0);
    size_t bytes = (size_t)elements * size;
    staged made = {
        .memory = raise_fence(bytes, one_in(source, 2)),
        .all = clpool_tensor_dense(NULL, tensor->dtype, CLPOOL_CHANNELS_FIRST, 1, &elements),
        .expected = malloc(bytes + 1)};
    for (int64_t i = 0; i < elements; i++) {
        uint64_t bits = random_bits(source);
        memcpy(made.expected + (size_t)i * size, &bits, size);
        if (adds && ref_is_float(tensor->dtype))
            ref_store(tensor->dtype, made.expected, i,
                      ref_real(bits % 8 ? random_real(source, -9, 9) : -0.0));
    }
    ck_assert_ok(clpool_wrap(test_runtime(), &made.all, made.memory.inside));
    ck_assert_ok(clpool_upload(test_runtime(), &made.all, made.expected, NULL));
    tensor->buffer = made.all.buffer;
    return made;
}

static void move_element(const split_case *test, unsigned char *to, const unsigned char *from) {
    clpool_dtype dtype = test->whole.dtype;
    if (!test->launch.accumulate) {
        memcpy(to, from ? from : (unsigned char[8]){0}, ref_dtype_size(dtype));
    } else if (from) {
        ref_value a = ref_load(dtype, to, 0), b = ref_load(dtype, from, 0);
        ref_store(
            dtype, to, 0,
            (ref_value){a.real + b.real, (int64_t)((uint64_t)a.integer + (uint64_t)b.integer)});
    }
}

static void run_reference(const split_case *test, const staged *parts, const staged *whole) {
    int axis = (test->axis + test->whole.rank) % test->whole.rank;
    int64_t size = (int64_t)ref_dtype_size(test->whole.dtype);
    clpool_tensor slice = test->whole;
    for (int k = 0; k < test->count; k++) {
        slice.shape[axis] = test->parts[k].shape[axis];
        for (int64_t i = 0, count = ref_element_count(&slice); i < count; i++) {
            unsigned char *in_whole = whole->expected + ref_position(&slice, i) * size;
            unsigned char *in_part =
                test->dropped[k] ? NULL
                                 : parts[k].expected + ref_position(&test->parts[k], i) * size;
            if (case_joins(test))
                move_element(test, in_whole, in_part);
            else if (in_part)
                move_element(test, in_part, in_whole);
        }
        slice.offset += slice.shape[axis] * slice.strides[axis];
    }
}

/* Returns the first element that differs, or -1. */
static int64_t compare_and_release(staged *tensor) {
    ck_assert_ok(clpool_download(test_runtime(), &tensor->all, tensor->memory.inside, NULL));
    int64_t size = (int64_t)ref_dtype_size(tensor->all.dtype), bytes = tensor->all.shape[0] * size,
            at = 0;
    while (at < bytes && ((unsigned char *)tensor->memory.inside)[at] == tensor->expected[at])
        at++;
    clpool_release(&tensor->all);
    lower_fence(&tensor->memory);
    free(tensor->expected);
    return at < bytes ? at / size : -1;
}

bool try_split_case(split_case test) {
    random_source source = random_from(test.seed, 1);
    staged tensors[MOST_PARTS + 1];
    for (int k = 0; k <= test.count; k++)
        tensors[k] = stage_tensor(k < test.count ? &test.parts[k] : &test.whole,
                                  test.launch.accumulate, &source);
    clpool_status status = call_case(test_runtime(), &test);
    bool applies = status != CLPOOL_UNSUPPORTED || !test.launch.variant;
    ck_assert_msg(!applies || status == CLPOOL_OK, "seed %" PRIu64 ": %.500s", test.seed,
                  clpool_last_error());
    ck_assert_ok(clpool_finish(test_runtime()));
    if (applies)
        run_reference(&test, tensors, &tensors[test.count]);
    for (int k = 0; k <= test.count; k++) {
        int64_t wrong = compare_and_release(&tensors[k]);
        ck_assert_msg(wrong < 0,
                      "%s, %s, seed %" PRIu64 ": element %" PRId64
                      " of buffer %d is wrong (the whole's is %d)",
                      test.launch.variant ? test.launch.variant : "default",
                      clpool_dtype_name(test.whole.dtype), test.seed, wrong, k, test.count);
    }
    return applies;
}
