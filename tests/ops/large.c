/* Tensors too large for the harness, through every variant. The reference checks a
 * spread of planes and the last, which lies past 2^31 elements. */
#include "invoke_pooling.h"
#include "support/case.h"
#include "support/device.h"
#include "support/random.h"
#include "support/suite.h"

#include <clpool/clpool.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHECKED_PLANES = 8,
    LINE = 64,
    POISON = 0x42
};

static const clpool_window two_by_two = {
    .rank = 2, .size = {2, 2}, .index_format = CLPOOL_INDEX_WINDOW};

static size_t bytes_of(const ref_tensor *tensor) {
    return (size_t)clpool_tensor_bytes(&tensor->view);
}

static ref_tensor allocate(clpool_tensor view) {
    ref_tensor tensor = {.view = view};
    tensor.data = malloc(bytes_of(&tensor));
    ck_assert_ptr_nonnull(tensor.data);
    ck_assert_ok(clpool_allocate(test_runtime(), &tensor.view));
    return tensor;
}

static void upload(const ref_tensor *tensor) {
    ck_assert_ok(clpool_upload(test_runtime(), &tensor->view, tensor->data, NULL));
}

static void download(const ref_tensor *tensor) {
    ck_assert_ok(clpool_download(test_runtime(), &tensor->view, tensor->data, NULL));
}

/* A max pool of random bits. */
static ref_call prepare(const clpool_window *window, clpool_tensor x) {
    ref_call call = {.operation = REF_MAX_POOL, .window = *window};
    clpool_tensor y;
    clpool_tensor indices;
    ck_assert_ok(clpool_describe_pooled(window, &x, &y));
    ck_assert_ok(clpool_describe_indices(window, &x, &indices));
    call.tensors[REF_X] = allocate(x);
    call.tensors[REF_Y] = allocate(y);
    call.tensors[REF_INDICES] = allocate(indices);
    random_source source = random_from(0, 0);
    uint64_t *words = call.tensors[REF_X].data;
    for (size_t i = 0, count = bytes_of(&call.tensors[REF_X]) / sizeof *words; i < count; i++)
        words[i] = random_bits(&source);
    upload(&call.tensors[REF_X]);
    return call;
}

static void release(ref_call *call) {
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
        clpool_release(&call->tensors[role].view);
        free(call->tensors[role].data);
    }
}

static bool is_output(const ref_call *call, ref_role role) {
    return (ref_signature_of(call->operation)->outputs & REF_BIT(role)) && call->tensors[role].data;
}

static void poison(const ref_tensor *tensor) {
    const unsigned char byte = POISON;
    ck_assert_int_eq(clEnqueueFillBuffer(clpool_runtime_queue(test_runtime()), tensor->view.buffer,
                                         &byte, 1, 0, bytes_of(tensor), 0, NULL, NULL),
                     CL_SUCCESS);
}

/* Does nothing if the variant declines the call. */
static void run(const ref_call *call, const char *variant) {
    clpool_launch launch = {.variant = variant, .compile_only = true};
    if (variant && invoke_pooling(test_runtime(), call, &launch) == CLPOOL_UNSUPPORTED)
        return;
    launch.compile_only = false;
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++)
        if (is_output(call, role))
            poison(&call->tensors[role]);
    ck_assert_ok(invoke_pooling(test_runtime(), call, &launch));
    for (ref_role role = 0; role < REF_ROLE_COUNT; role++)
        if (is_output(call, role))
            download(&call->tensors[role]);
    const int64_t *shape = call->tensors[REF_X].view.shape;
    char message[REF_MESSAGE_SIZE];
    ck_assert_msg(ref_verify(call, shape[0] * shape[1] / CHECKED_PLANES + 1, message), "%s, %s: %s",
                  ref_signature_of(call->operation)->name, variant ? variant : "any", message);
}

/* Each variant runs in the one test that it is made for, since a run takes many seconds. */
static bool is_made_for(const char *variant, const ref_call *call) {
    if (call->tensors[REF_X].view.strides[1] == 1)
        return strstr(variant, "channels");
    return (call->window.placement == CLPOOL_GLOBAL) == (strstr(variant, "spans") != NULL);
}

static void run_every_variant(const ref_call *call) {
    const char *name = ref_signature_of(call->operation)->name;
    for (size_t i = 0; clpool_variant_name(name, i); i++)
        if (is_made_for(clpool_variant_name(name, i), call))
            run(call, clpool_variant_name(name, i));
    run(call, NULL);
}

static void *sample_in(const ref_call *batch, const ref_call *alone, ref_role role, int64_t n) {
    return (char *)batch->tensors[role].data + (size_t)n * bytes_of(&alone->tensors[role]);
}

static void compare_with_samples_alone(const ref_call *batch) {
    clpool_tensor sample = batch->tensors[REF_X].view;
    sample.shape[0] = 1;
    ref_call alone = prepare(&batch->window, clpool_tensor_like(&sample, sample.dtype, NULL));
    for (int64_t n = 0; n < batch->tensors[REF_X].view.shape[0]; n++) {
        ck_assert_ok(clpool_upload(test_runtime(), &alone.tensors[REF_X].view,
                                   sample_in(batch, &alone, REF_X, n), NULL));
        ck_assert_ok(invoke_pooling(test_runtime(), &alone, NULL));
        for (ref_role role = 0; role < REF_ROLE_COUNT; role++) {
            if (!is_output(&alone, role))
                continue;
            download(&alone.tensors[role]);
            ck_assert_mem_eq(alone.tensors[role].data, sample_in(batch, &alone, role, n),
                             bytes_of(&alone.tensors[role]));
        }
    }
    release(&alone);
}

static clpool_tensor huge_batch(clpool_layout layout) {
    return clpool_tensor_dense(NULL, CLPOOL_UINT8, layout, 4, (const int64_t[]){513, 64, 256, 256});
}

START_TEST(batch_of_more_than_two_billion_elements_equals_its_samples) {
    ref_call call = prepare(&two_by_two, huge_batch((clpool_layout)_i));
    ck_assert_int_gt(ref_element_count(&call.tensors[REF_X].view), (int64_t)1 << 31);
    run_every_variant(&call);
    compare_with_samples_alone(&call);
    call.operation = REF_MAX_UNPOOL;
    run_every_variant(&call);
    release(&call);
}
END_TEST

START_TEST(global_windows_reach_past_two_billion_elements) {
    const clpool_window global = {.rank = 2, .placement = CLPOOL_GLOBAL};
    ref_call call = prepare(&global, huge_batch(CLPOOL_CHANNELS_FIRST));
    run_every_variant(&call);
    release(&call);
}
END_TEST

START_TEST(plane_of_more_than_two_billion_cells_has_indices_to_match) {
    enum {
        WINDOW_SIZE = 1 << 16,
        PEAK = 12345
    };
    const int64_t last_start = (int64_t)1 << 31;
    const int64_t shape[] = {1, 1, last_start + WINDOW_SIZE};
    const clpool_window window = {.rank = 1, .size = {WINDOW_SIZE}};
    ref_call call =
        prepare(&window, clpool_tensor_dense(NULL, CLPOOL_UINT8, CLPOOL_CHANNELS_FIRST, 3, shape));
    unsigned char *last_window = (unsigned char *)call.tensors[REF_X].data + last_start;
    memset(last_window, 1, WINDOW_SIZE);
    last_window[PEAK] = 7;
    upload(&call.tensors[REF_X]);
    ck_assert_ok(invoke_pooling(test_runtime(), &call, NULL));
    download(&call.tensors[REF_Y]);
    download(&call.tensors[REF_INDICES]);
    ck_assert_int_eq(ref_get(&call.tensors[REF_Y], last_start / WINDOW_SIZE).integer, 7);
    ck_assert_int_eq(ref_get(&call.tensors[REF_INDICES], last_start / WINDOW_SIZE).integer,
                     last_start + PEAK);
    release(&call);
}
END_TEST

START_TEST(hundreds_of_float16_channels_last_run) {
    const int64_t shape[] = {200, 512, 28, 28};
    ref_call call = prepare(
        &two_by_two, clpool_tensor_dense(NULL, CLPOOL_FLOAT16, CLPOOL_CHANNELS_LAST, 4, shape));
    run_every_variant(&call);
    release(&call);
}
END_TEST

/* Puts the tensor `misalignment` bytes into a cache line of host memory. Returns that, for free().
 */
static void *move_to_host(ref_tensor *tensor, size_t misalignment) {
    char *memory = aligned_alloc(LINE, (bytes_of(tensor) / LINE + 2) * LINE);
    ck_assert_ptr_nonnull(memory);
    clpool_release(&tensor->view);
    ck_assert_ok(clpool_wrap(test_runtime(), &tensor->view, memory + misalignment));
    upload(tensor);
    return memory;
}

static const clpool_window whole_planes = {
    .rank = 2, .placement = CLPOOL_GLOBAL, .index_format = CLPOOL_INDEX_WINDOW};
static const clpool_window uneven = {.rank = 2,
                                     .placement = CLPOOL_ADAPTIVE,
                                     .adaptive_output = {20, 13},
                                     .index_format = CLPOOL_INDEX_WINDOW};

static const struct {
    const clpool_window *window;
    clpool_dtype dtype;
    clpool_layout layout;
    int64_t channels, width;
    size_t misalignment;
} streamed[] = {
    {&two_by_two, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 16, 96, 0},
    {&two_by_two, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 16, 56, 0},
    {&two_by_two, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 16, 96, 32},
    {&two_by_two, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 16, 96, 4},
    {&two_by_two, CLPOOL_FLOAT32, CLPOOL_CHANNELS_LAST, 32, 30, 0},
    {&two_by_two, CLPOOL_FLOAT32, CLPOOL_CHANNELS_LAST, 24, 30, 0},
    {&two_by_two, CLPOOL_FLOAT16, CLPOOL_CHANNELS_FIRST, 16, 80, 0},
    {&two_by_two, CLPOOL_FLOAT16, CLPOOL_CHANNELS_LAST, 48, 30, 0},
    {&two_by_two, CLPOOL_FLOAT64, CLPOOL_CHANNELS_FIRST, 16, 36, 0},
    {&two_by_two, CLPOOL_UINT8, CLPOOL_CHANNELS_FIRST, 16, 96, 0},
    {&whole_planes, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 16, 96, 0},
    {&whole_planes, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 16, 36, 0},
    {&whole_planes, CLPOOL_FLOAT32, CLPOOL_CHANNELS_LAST, 24, 30, 0},
    {&uneven, CLPOOL_FLOAT32, CLPOOL_CHANNELS_LAST, 32, 30, 0},
};

START_TEST(outputs_larger_than_the_cache_are_right_at_any_alignment) {
    int64_t shape[] = {1, streamed[_i].channels, 46, streamed[_i].width};
    int64_t sample_bytes =
        shape[1] * shape[2] * shape[3] * (int64_t)clpool_dtype_size(streamed[_i].dtype);
    shape[0] += 3 * clpool_runtime_device(test_runtime())->cache_bytes / sample_bytes;
    ref_call call =
        prepare(streamed[_i].window,
                clpool_tensor_dense(NULL, streamed[_i].dtype, streamed[_i].layout, 4, shape));
    void *x = move_to_host(&call.tensors[REF_X], streamed[_i].misalignment);
    void *y = move_to_host(&call.tensors[REF_Y], streamed[_i].misalignment);
    run(&call, NULL);
    ref_call back = call;
    back.operation =
        call.window.placement == CLPOOL_SLIDING ? REF_MAX_UNPOOL : REF_MAX_POOL_BACKWARD;
    back.tensors[REF_GX] = call.tensors[REF_X];
    back.tensors[REF_GY] = call.tensors[REF_Y];
    run(&back, NULL);
    release(&call);
    free(x);
    free(y);
}
END_TEST

START_TEST(mean_of_a_whole_photograph_keeps_five_digits) {
    const clpool_window global = {.rank = 2, .placement = CLPOOL_GLOBAL};
    const double grey = 200.3;
    ref_call call = {.operation = REF_AVG_POOL, .window = global};
    ref_tensor *x = &call.tensors[REF_X], *y = &call.tensors[REF_Y];
    *x = allocate(clpool_tensor_dense(NULL, CLPOOL_FLOAT32, (clpool_layout)_i, 4,
                                      (const int64_t[]){1, 4, 3000, 4000}));
    *y = allocate(clpool_tensor_like(&x->view, CLPOOL_FLOAT32, (const int64_t[]){1, 4, 1, 1}));
    for (int64_t i = 0, count = ref_element_count(&x->view); i < count; i++)
        ref_store(CLPOOL_FLOAT32, x->data, i, ref_real(grey));
    upload(x);
    for (size_t i = 0; clpool_variant_name("avg_pool", i); i++) {
        poison(y);
        clpool_launch launch = {.variant = clpool_variant_name("avg_pool", i)};
        clpool_status status = invoke_pooling(test_runtime(), &call, &launch);
        if (status == CLPOOL_UNSUPPORTED)
            continue;
        ck_assert_ok(status);
        download(y);
        double mean = ref_get(y, 3).real;
        ck_assert_msg(fabs(mean - grey) < grey * 1e-5, "%s gives %.9g", launch.variant, mean);
    }
    release(&call);
}
END_TEST

/* The rows fit 32-bit offsets, but the padding above and below them does not. */
START_TEST(rows_far_apart_are_padded_without_overflow) {
    const clpool_window tall = {
        .rank = 2, .size = {5, 1}, .stride = {1, 1}, .pad_low = {2}, .pad_high = {2}};
    clpool_tensor x = clpool_tensor_dense(NULL, CLPOOL_UINT8, CLPOOL_CHANNELS_FIRST, 4,
                                          (const int64_t[]){1, 1, 3, 2048});
    x.strides[2] = (int64_t)1 << 29;
    ref_call call = {.operation = REF_MAX_POOL, .window = tall};
    call.tensors[REF_X] = (ref_tensor){x, calloc(1, (size_t)clpool_tensor_bytes(&x))};
    ck_assert_ptr_nonnull(call.tensors[REF_X].data);
    for (int64_t i = 0; i < ref_element_count(&x); i++)
        ref_set(&call.tensors[REF_X], i, ref_integer(i * 37 % 251));
    ck_assert_ok(clpool_wrap(test_runtime(), &call.tensors[REF_X].view, call.tensors[REF_X].data));
    call.tensors[REF_Y] =
        allocate(clpool_tensor_dense(NULL, CLPOOL_UINT8, CLPOOL_CHANNELS_FIRST, 4, x.shape));
    run(&call, "gpu_rows");
    release(&call);
}
END_TEST

int main(int argc, char **argv) {
    TCase *tests = device_tests();
    if (argc > 1 && strcmp(argv[1], "slowest") == 0) {
        tcase_add_loop_test(tests, batch_of_more_than_two_billion_elements_equals_its_samples,
                            CLPOOL_CHANNELS_FIRST, CLPOOL_CHANNELS_LAST + 1);
        tcase_add_test(tests, global_windows_reach_past_two_billion_elements);
        return run_tests("large", tests);
    }
    tcase_add_test(tests, plane_of_more_than_two_billion_cells_has_indices_to_match);
    tcase_add_test(tests, hundreds_of_float16_channels_last_run);
    tcase_add_loop_test(tests, outputs_larger_than_the_cache_are_right_at_any_alignment, 0,
                        (int)(sizeof streamed / sizeof *streamed));
    tcase_add_loop_test(tests, mean_of_a_whole_photograph_keeps_five_digits, CLPOOL_CHANNELS_FIRST,
                        CLPOOL_CHANNELS_LAST + 1);
    tcase_add_test(tests, rows_far_apart_are_padded_without_overflow);
    return run_tests("large", tests);
}
