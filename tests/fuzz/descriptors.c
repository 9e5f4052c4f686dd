/* Tensors, windows and partitions go through the public calls, up to the choice of a kernel, on an
 * imagined device. Nothing overflows, and what a describe function gives fits the call. */
#include "core/frameworks_fit.h"
#include "core/overlap.h"
#include "core/tensor.h"
#include "draw.h"
#include "fuzz.h"
#include "runtime/gemm.h"
#include "runtime/state.h"

#include <clpool/clpool.h>

enum {
    MOST_PARTS = 10,
    MOST_BYTES_LISTED = 256,
    SEARCH_STEPS = 256,
};

/* The linker puts these two in place of the planners' only ways to OpenCL. */
__typeof__(clp_get_program) __wrap_clp_get_program;
__typeof__(clp_gemm_scratch_bytes) __wrap_clp_gemm_scratch_bytes;

clpool_status __wrap_clp_get_program(clpool_runtime *runtime, const clp_kernel_source *kernel,
                                     const char *defines, bool again, clp_program **program,
                                     clp_build_cost *cost) {
    (void)runtime, (void)again, (void)program, (void)cost;
    REQUIRE(kernel && defines);
    return CLPOOL_NO_DEVICE;
}

clpool_status __wrap_clp_gemm_scratch_bytes(const clpool_runtime *runtime, clp_gemm gemm,
                                            int64_t *bytes) {
    (void)runtime, (void)gemm;
    *bytes = 0;
    return CLPOOL_OK;
}

typedef struct trial {
    source from;
    clpool_runtime *runtime;
    clpool_launch launch;
    bool damaged;
    clpool_epilogue epilogue;
} trial;

static void damage(trial *t, clpool_tensor *tensor) {
    t->damaged |= draw_damage(&t->from, tensor);
}

static void require_fit(const trial *t, clpool_status status) {
    REQUIRE(t->damaged || status != CLPOOL_SHAPE_MISMATCH);
}

static void force_variant(trial *t, const char *operation) {
    t->launch.variant = clpool_variant_name(operation, (size_t)(31 - draw_below(&t->from, 32)));
}

/* Adds to `uses` one for each element that covers a byte. */
static void count_uses(const clpool_tensor *tensor, int axis, int64_t element, int *uses) {
    int64_t size = (int64_t)clpool_dtype_size(tensor->dtype);
    for (int64_t i = 0; i < (axis < tensor->rank ? tensor->shape[axis] : size); i++)
        if (axis < tensor->rank)
            count_uses(tensor, axis + 1, element + i * tensor->strides[axis], uses);
        else
            uses[element * size + i]++;
}

static void try_overlap(trial *t) {
    clpool_tensor pair[2];
    int uses[2][MOST_BYTES_LISTED] = {0};
    bool listed = true;
    for (int i = 0; i < 2; i++) {
        pair[i] = draw_tensor(&t->from, draw_choice(&t->from, CLPOOL_MAX_RANK + 1));
        int64_t bytes = clpool_tensor_bytes(&pair[i]), elements = clpool_tensor_elements(&pair[i]);
        if (bytes < 0)
            return;
        listed &= bytes <= MOST_BYTES_LISTED && elements <= MOST_BYTES_LISTED;
        if (listed && elements > 0)
            count_uses(&pair[i], 0, pair[i].offset, uses[i]);
    }
    bool itself = clp_may_overlap_itself(pair), each_other = clp_may_overlap(pair, 0, pair + 1, 0);
    bool dense = clp_is_dense(pair);
    for (int byte = 0; listed && byte < MOST_BYTES_LISTED; byte++) {
        REQUIRE(uses[0][byte] <= 1 || (itself && !dense));
        REQUIRE(!uses[0][byte] || !uses[1][byte] || each_other);
    }
}

static void try_frameworks(trial *t) {
    clpool_window window = draw_window(&t->from), equivalent;
    clpool_tensor plane = draw_tensor(&t->from, CLPOOL_MAX_WINDOW_RANK);
    clpool_framework framework = draw_choice(&t->from, CLPOOL_ONNX + 1);
    clpool_pool_kind kind = draw_choice(&t->from, CLPOOL_POOL_LP + 1);
    if (draw_rarely(&t->from))
        clpool_window_like(&window, framework, kind);
    clpool_framework_accepts(framework, kind, &window, plane.shape);
    if (clp_search_equivalent(kind, &window, plane.shape, SEARCH_STEPS, &equivalent) != CLPOOL_OK)
        return;
    clpool_axis before[CLPOOL_MAX_WINDOW_RANK], after[CLPOOL_MAX_WINDOW_RANK];
    kind = kind == CLPOOL_POOL_SUM ? CLPOOL_POOL_AVG : kind;
    REQUIRE(clpool_framework_accepts(CLPOOL_PYTORCH, kind, &equivalent, plane.shape) == CLPOOL_OK);
    REQUIRE(clpool_window_axes(&window, plane.shape, before) == CLPOOL_OK);
    REQUIRE(clpool_window_axes(&equivalent, plane.shape, after) == CLPOOL_OK);
    for (int i = 0; i < window.rank; i++)
        REQUIRE(before[i].output == after[i].output);
}

static clpool_status pool(trial *t, const clpool_window *w, const clpool_tensor *x,
                          const clpool_tensor *y, const clpool_tensor *indices) {
    bool batched = x->rank == w->rank + 2;
    clpool_tensor samples =
        clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 3,
                            (int64_t[]){batched ? x->shape[0] : 1, x->shape[batched], w->rank});
#define CALL(name, ...)                                                                            \
    (force_variant(t, #name), clpool_##name(t->runtime, __VA_ARGS__, &t->launch))
    switch (draw_below(&t->from, 12)) {
    case 0:
        return CALL(max_pool, w, x, y, draw_rarely(&t->from) ? NULL : indices);
    case 1:
        return CALL(max_pool_backward, w, y, indices, x);
    case 2:
        return CALL(max_pool_backward_from_values, w, x, y, y, x);
    case 3:
        return CALL(avg_pool, w, x, y);
    case 4:
        return CALL(avg_pool_backward, w, y, x);
    case 5:
        return CALL(lp_pool, w, (double)draw_number(&t->from), x, y);
    case 6:
        return CALL(lp_pool_backward, w, (double)draw_number(&t->from), x, y, y, x);
    case 7:
        return CALL(max_unpool, w, y, indices, x);
    case 8:
        return CALL(max_unpool_backward, w, x, indices, y);
    case 9:
        return CALL(quantized_avg_pool, w,
                    &(clpool_quantization){.scale = (double)draw_number(&t->from)}, x, y);
    case 10:
        return CALL(fractional_max_pool, w, x, &samples, y, indices);
    default:
        return CALL(convert_indices, w, x, indices, draw_choice(&t->from, 8), indices);
    }
}

static void try_pooling(trial *t) {
    clpool_window window = draw_window(&t->from);
    clpool_tensor x = draw_tensor(&t->from, window.rank + 2 - draw_rarely(&t->from)), y, indices;
    clpool_tensor size = draw_tensor(&t->from, CLPOOL_MAX_WINDOW_RANK), unpooled;
    clpool_describe_unpooled(&window, &x, draw_rarely(&t->from) ? size.shape : NULL, &unpooled);
    if (clpool_describe_pooled(&window, &x, &y) != CLPOOL_OK)
        return;
    REQUIRE(clpool_describe_indices(&window, &x, &indices) == CLPOOL_OK);
    const int64_t *plane = x.shape + x.rank - window.rank;
    REQUIRE(clpool_describe_unpooled(&window, &y, plane, &unpooled) == CLPOOL_OK);
    damage(t, &y);
    damage(t, &indices);
    require_fit(t, pool(t, &window, &x, &y, &indices));
}

static void try_convolution(trial *t) {
    clpool_window window = draw_window(&t->from);
    int64_t groups = draw_number(&t->from), channels;
    clpool_tensor w = draw_tensor(&t->from, window.rank + 2), y;
    clpool_tensor x = draw_tensor(&t->from, window.rank + 2);
    if (!draw_rarely(&t->from) &&
        !__builtin_mul_overflow(w.shape[1], groups ? groups : 1, &channels)) {
        memset(window.size, 0, sizeof window.size);
        x.shape[1] = channels;
        x = clpool_tensor_like(&x, x.dtype, NULL);
    }
    clpool_describe_conv_transposed(&window, groups, &x, &w, NULL, &y);
    if (clpool_describe_convolved(&window, groups, &x, &w, &y) != CLPOOL_OK)
        return;
    clpool_tensor bias = clpool_tensor_dense(NULL, w.dtype, CLPOOL_CHANNELS_FIRST, 1, w.shape);
    damage(t, &x);
    damage(t, &y);
    damage(t, &bias);
    int direction = draw_below(&t->from, 4);
    t->epilogue.residual = direction < 2 && draw_rarely(&t->from) ? direction ? &x : &y : NULL;
    require_fit(t, direction == 0   ? CALL(conv, &window, groups, &x, &w, &bias, &y)
                   : direction == 1 ? CALL(conv_input_backward, &window, groups, &y, &w, NULL, &x)
                   : direction == 2 ? CALL(conv_weights_backward, &window, groups, &x, &y, &w)
                                    : CALL(conv_bias_backward, &window, &y, &bias));
    t->epilogue.residual = NULL;
}

static void try_split(trial *t) {
    bool dropped[MOST_PARTS + 1];
    clpool_partition partition = {.count = 1 + draw_choice(&t->from, MOST_PARTS),
                                  .dropped = dropped};
    partition.axis = (int)draw_number(&t->from);
    clpool_tensor whole = draw_tensor(&t->from, 1 + draw_choice(&t->from, CLPOOL_MAX_RANK));
    clpool_tensor parts[MOST_PARTS + 1], joined;
    int64_t sizes[MOST_PARTS + 1];
    uint64_t total = 0;
    for (int i = 0; i < partition.count; i++) {
        dropped[i] = draw_rarely(&t->from);
        total += (uint64_t)(sizes[i] = draw_number(&t->from));
    }
    if (partition.axis >= 0 && partition.axis < CLPOOL_MAX_RANK && !draw_rarely(&t->from)) {
        whole.shape[partition.axis] = (int64_t)total;
        whole = clpool_tensor_like(&whole, whole.dtype, NULL);
    }
    if (clpool_describe_parts(&partition, &whole, sizes, parts) != CLPOOL_OK)
        return;
    damage(t, &whole);
    for (int i = 0; i < partition.count; i++)
        damage(t, &parts[i]);
    require_fit(t, clpool_describe_joined(&partition, parts, &joined));
    require_fit(t, draw_below(&t->from, 2) ? CALL(split_backward, &partition, parts, &whole)
                                           : CALL(concat_backward, &partition, &whole, parts));
}

static void try_regions(trial *t) {
    clpool_roi roi = {.mode = draw_rarely(&t->from)};
    for (int i = 0; i < 2; i++)
        roi.output[i] = draw_number(&t->from);
    roi.sampling_ratio = draw_number(&t->from);
    clpool_tensor x = draw_tensor(&t->from, 4), y;
    clpool_tensor boxes = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 2,
                                              (int64_t[]){draw_number(&t->from), 5});
    if (clpool_describe_roi(&roi, &x, &boxes, &y) != CLPOOL_OK)
        return;
    clpool_tensor indices = clpool_tensor_like(&y, CLPOOL_INT64, NULL);
    damage(t, &x);
    damage(t, &y);
    damage(t, &boxes);
    int which = draw_below(&t->from, 4);
    require_fit(t, which == 0   ? CALL(roi_align, &roi, &x, &boxes, NULL, &y)
                   : which == 1 ? CALL(roi_align_backward, &roi, &y, &boxes, NULL, &x)
                   : which == 2 ? CALL(roi_pool, &roi, &x, &boxes, NULL, &y, &indices)
                                : CALL(roi_pool_backward, &roi, &y, &boxes, NULL, &indices, &x));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static void (*const subjects[])(trial *) = {try_pooling, try_convolution, try_split,
                                                try_overlap, try_frameworks,  try_regions};
    static clpool_runtime runtime;
    trial t = {{bytes, bytes + size}, &runtime, {.compile_only = true}, .damaged = false};
    t.launch.epilogue = &t.epilogue;
    int subject = draw_below(&t.from, sizeof subjects / sizeof *subjects);
    t.launch.accumulate = draw_rarely(&t.from);
    t.epilogue.activation = draw_rarely(&t.from) ? draw_choice(&t.from, CLPOOL_HARDSIGMOID + 1) : 0;
    bool small = draw_rarely(&t.from);
    runtime.device = (clpool_device){.kind = draw_below(&t.from, 2),
                                     .compute_units = small ? 1 : 80,
                                     .memory_bytes = (int64_t)1 << 36,
                                     .max_allocation_bytes = (int64_t)1 << (small ? 27 : 34),
                                     .local_memory_bytes = small ? 16 << 10 : 64 << 10,
                                     .cache_bytes = small ? 0 : 32 << 20,
                                     .max_work_group_size = small ? 64 : 1024,
                                     .has_float64 = !small};
    clp_init_plans(&runtime.plans);
    clp_init_allocator(&runtime.allocator, &(clpool_options){0});
    clp_init_tuning(&runtime.tuning);
    subjects[subject](&t);
    clp_destroy_plans(&runtime.plans);
    return 0;
}
