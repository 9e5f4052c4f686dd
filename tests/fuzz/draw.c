#include "draw.h"

#include <float.h>
#include <math.h>

static int draw_byte(source *from) {
    return from->next < from->end ? *from->next++ : 0;
}

int draw_below(source *from, int limit) {
    return draw_byte(from) % limit;
}

bool draw_rarely(source *from) {
    return draw_byte(from) >= 240;
}

int64_t draw_number(source *from) {
    int kind = draw_byte(from);
    if (kind < 192)
        return kind < 128 ? kind % 4 : kind - 128;
    uint64_t bits = (uint64_t)1 << draw_below(from, kind < 224 ? 21 : 64);
    bits += (uint64_t)(kind % 3 - 1);
    for (int i = 0; kind >= 252 && i < 8; i++)
        bits = bits << 8 | (uint64_t)draw_byte(from);
    return (int64_t)(kind >= 244 ? -bits : bits);
}

int64_t draw_length(source *from) {
    return (int64_t)((uint64_t)draw_number(from) + 1);
}

double draw_real(source *from) {
    static const double usual[] = {0, 0.5, 0.25, 1e-5, 0, 0.9, 1, 2};
    static const double odd[] = {NAN,     INFINITY, DBL_MAX, DBL_TRUE_MIN,
                                 FLT_MAX, FLT_MIN,  0x1p63,  0.5};
    int kind = draw_byte(from);
    if (kind < 224)
        return kind < 192 ? usual[kind % 8] : (double)draw_number(from);
    return kind & 8 ? -odd[kind % 8] : odd[kind % 8];
}

int draw_choice(source *from, int count) {
    int byte = draw_byte(from);
    return byte < 254 ? byte % count : byte == 254 ? count : -1;
}

clpool_window draw_window(source *from) {
    clpool_window window = {.rank = 1 + draw_choice(from, CLPOOL_MAX_WINDOW_RANK)};
    window.placement = draw_choice(from, CLPOOL_GLOBAL + 1);
    window.padding = draw_choice(from, CLPOOL_PAD_SAME_LOWER + 1);
    window.rounding = draw_choice(from, CLPOOL_ROUND_UP + 1);
    window.ceil_rule = draw_choice(from, CLPOOL_CEIL_AT_LEAST_ONE + 1);
    window.default_stride = draw_choice(from, CLPOOL_STRIDE_ONE + 1);
    window.empty_rule = draw_choice(from, CLPOOL_EMPTY_ALLOW + 1);
    window.divisor_rule = draw_choice(from, CLPOOL_DIVIDE_WINDOW + 1);
    window.nan_rule = draw_choice(from, CLPOOL_NAN_FIRST_CELL + 1);
    window.tie_rule = draw_choice(from, CLPOOL_TIE_ALL + 1);
    window.lp_rule = draw_choice(from, CLPOOL_LP_NORM + 1);
    window.index_format = draw_choice(from, CLPOOL_INDEX_TENSOR_CHANNELS_LAST + 1);
    window.divisor = draw_number(from);
    bool anything = draw_rarely(from), slides = anything || window.placement == CLPOOL_SLIDING;
    for (int i = 0; i < CLPOOL_MAX_WINDOW_RANK; i++) {
        if (slides) {
            window.size[i] = draw_length(from);
            window.stride[i] = draw_number(from);
            window.dilation[i] = draw_number(from);
        }
        if (anything || (slides && window.padding == CLPOOL_PAD_EXPLICIT)) {
            window.pad_low[i] = draw_number(from);
            window.pad_high[i] = draw_number(from);
        }
        if (anything || window.placement == CLPOOL_ADAPTIVE)
            window.adaptive_output[i] = draw_number(from);
    }
    return window;
}

clpool_tensor draw_tensor(source *from, int rank) {
    int64_t shape[CLPOOL_MAX_RANK] = {0};
    for (int i = 0; i < rank && i < CLPOOL_MAX_RANK; i++)
        shape[i] = draw_length(from);
    clpool_dtype dtype = draw_choice(from, draw_below(from, 2) ? CLPOOL_BOOL + 1 : 4);
    clpool_tensor tensor =
        clpool_tensor_dense(NULL, dtype, draw_choice(from, CLPOOL_COLUMN_MAJOR + 1), rank, shape);
    draw_damage(from, &tensor);
    return tensor;
}

static void reverse(clpool_tensor *tensor, int axis) {
    uint64_t stride = (uint64_t)tensor->strides[axis];
    tensor->offset =
        (int64_t)((uint64_t)tensor->offset + stride * ((uint64_t)tensor->shape[axis] - 1));
    tensor->strides[axis] = (int64_t)-stride;
}

bool draw_damage(source *from, clpool_tensor *tensor) {
    bool damaged = false;
    for (; draw_rarely(from); damaged = true) {
        int what = draw_below(from, 8), axis = draw_below(from, CLPOOL_MAX_RANK);
        if (what == 0)
            tensor->offset = draw_number(from);
        else if (what == 1)
            tensor->shape[axis] = draw_number(from);
        else if (what == 2)
            tensor->dtype = draw_choice(from, CLPOOL_BOOL + 1);
        else if (what == 3)
            tensor->rank = draw_choice(from, CLPOOL_MAX_RANK + 1);
        else if (what == 4)
            reverse(tensor, axis);
        else
            tensor->strides[axis] = draw_number(from);
    }
    return damaged;
}
