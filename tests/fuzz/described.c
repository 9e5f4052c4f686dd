/* Pooling, convolution, splitting and regions: what a describe function gives must fit the call. */
#include "attempt.h"
#include "core/arithmetic.h"
#include "fuzz.h"

enum {
    MOST_PARTS = 10
};

static void require_fit(const attempt *t, clpool_status status) {
    REQUIRE(t->damaged || status != CLPOOL_SHAPE_MISMATCH);
}

static clpool_status pool(attempt *t, const clpool_window *w, clpool_tensor x, clpool_tensor y,
                          clpool_tensor indices) {
    bool batched = x.rank == w->rank + 2;
    clpool_tensor samples =
        clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 3,
                            (int64_t[]){batched ? x.shape[0] : 1, x.shape[batched], w->rank});
    clpool_quantization quantization = {0};
    switch (draw_below(&t->from, 13)) {
    case 0:
        return CALL(max_pool, w, give(t, x), give(t, y), maybe_give(t, indices));
    case 1:
        return CALL(max_pool_backward, w, give(t, y), give(t, indices), give(t, x));
    case 2:
        return CALL(max_pool_backward_from_values, w, give(t, x), give(t, y), give(t, y),
                    give(t, x));
    case 3:
        return CALL(avg_pool, w, give(t, x), give(t, y));
    case 4:
        return CALL(avg_pool_backward, w, give(t, y), give(t, x));
    case 5:
        return CALL(lp_pool, w, draw_real(&t->from), give(t, x), give(t, y));
    case 6:
        return CALL(lp_pool_backward, w, draw_real(&t->from), give(t, x), give(t, y), give(t, y),
                    give(t, x));
    case 7:
        return CALL(max_unpool, w, give(t, y), give(t, indices), give(t, x));
    case 8:
        return CALL(max_unpool_backward, w, give(t, x), give(t, indices), give(t, y));
    case 9:
        quantization.scale = draw_real(&t->from);
        quantization.output_scale = draw_real(&t->from);
        quantization.zero_point = (int32_t)draw_number(&t->from);
        quantization.output_zero_point = (int32_t)draw_number(&t->from);
        return CALL(quantized_avg_pool, w, SETTINGS(quantization), give(t, x), give(t, y));
    case 10:
        return CALL(fractional_max_pool, w, give(t, x), give(t, samples), give(t, y),
                    give(t, indices));
    case 11:
        return CALL(check_indices, w, give(t, x), give(t, indices));
    default:
        return CALL(convert_indices, w, give(t, x), give(t, indices), draw_choice(&t->from, 8),
                    give(t, indices));
    }
}

void try_pooling(attempt *t) {
    clpool_window window = draw_window(&t->from);
    clpool_tensor x = draw_tensor(&t->from, window.rank + 2 - draw_rarely(&t->from)), y, indices;
    clpool_tensor size = draw_tensor(&t->from, CLPOOL_MAX_WINDOW_RANK), unpooled;
    clpool_describe_unpooled(&window, &x, draw_rarely(&t->from) ? size.shape : NULL, &unpooled);
    if (clpool_describe_pooled(&window, &x, &y) != CLPOOL_OK)
        return;
    REQUIRE(clpool_describe_indices(&window, &x, &indices) == CLPOOL_OK);
    const int64_t *plane = x.shape + x.rank - window.rank;
    REQUIRE(clpool_describe_unpooled(&window, &y, plane, &unpooled) == CLPOOL_OK);
    require_fit(t, pool(t, &window, x, y, indices));
}

void try_convolution(attempt *t) {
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
    place(t, &x);
    place(t, &w);
    place(t, &y);
    place(t, &bias);
    int direction = draw_below(&t->from, 4);
    if (direction < 2 && draw_rarely(&t->from))
        t->epilogue.residual = give(t, direction ? x : y);
    require_fit(t, direction == 0   ? CALL(conv, &window, groups, &x, &w, &bias, &y)
                   : direction == 1 ? CALL(conv_input_backward, &window, groups, &y, &w, NULL, &x)
                   : direction == 2 ? CALL(conv_weights_backward, &window, groups, &x, &y, &w)
                                    : CALL(conv_bias_backward, &window, &y, &bias));
}

void try_split(attempt *t) {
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
    place(t, &whole);
    for (int i = 0; i < partition.count; i++)
        place(t, &parts[i]);
    require_fit(t, clpool_describe_joined(&partition, parts, &joined));
    require_fit(t, draw_below(&t->from, 2) ? CALL(split_backward, &partition, parts, &whole)
                                           : CALL(concat_backward, &partition, &whole, parts));
}

void try_regions(attempt *t) {
    clpool_roi roi = {.mode = draw_rarely(&t->from)};
    for (int i = 0; i < 2; i++)
        roi.output[i] = draw_number(&t->from);
    roi.spatial_scale = draw_real(&t->from);
    roi.aligned = draw_below(&t->from, 2);
    roi.sampling_ratio = draw_number(&t->from);
    clpool_tensor x = draw_tensor(&t->from, 4), y;
    clpool_tensor boxes = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, CLPOOL_CHANNELS_FIRST, 2,
                                              (int64_t[]){draw_number(&t->from), 5});
    if (clpool_describe_roi(&roi, &x, &boxes, &y) != CLPOOL_OK)
        return;
    clpool_tensor indices = clpool_tensor_like(&y, CLPOOL_INT64, NULL);
    place(t, &x);
    place(t, &y);
    place(t, &boxes);
    place(t, &indices);
    int which = draw_below(&t->from, 4);
    require_fit(t, which == 0   ? CALL(roi_align, &roi, &x, &boxes, NULL, &y)
                   : which == 1 ? CALL(roi_align_backward, &roi, &y, &boxes, NULL, &x)
                   : which == 2 ? CALL(roi_pool, &roi, &x, &boxes, NULL, &y, &indices)
                                : CALL(roi_pool_backward, &roi, &y, &boxes, NULL, &indices, &x));
}
