/* The inputs are small integers, so maxima, sums and their gradients are exact in any order. */
#include "known_answers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Two vectors of 16 and a tail, along the channels and along a row of outputs. Some GPU variants
 * need multiples of 4. */
static const int64_t usual_shape[] = {2, 36, 11, 72};
static const int64_t picture_shape[] = {2, 3, 11, 72};

static const struct {
    const char *name;
    clpool_window window;
    const char *meant_for; /* part of a variant's name */
    const int64_t *shape;
} windows[] = {
    {"3x3 stride 2",
     {.size = {3, 3}, .stride = {2, 2}, .pad_low = {1, 1}, .pad_high = {1, 1}},
     NULL,
     usual_shape},
    {"2x2", {.size = {2, 2}}, NULL, usual_shape},
    {"2x2 of 3 channels", {.size = {2, 2}}, "pixels", picture_shape},
    {"3x3 stride 1",
     {.size = {3, 3}, .stride = {1, 1}, .pad_low = {1, 1}, .pad_high = {1, 1}},
     "flat",
     usual_shape},
    {"9x9 stride 1",
     {.size = {9, 9}, .stride = {1, 1}, .pad_low = {4, 4}, .pad_high = {4, 4}},
     "separable",
     usual_shape},
    {"adaptive 5x2",
     {.placement = CLPOOL_ADAPTIVE, .adaptive_output = {5, 2}},
     "spans",
     usual_shape},
    {"global", {.placement = CLPOOL_GLOBAL}, NULL, usual_shape},
};

/* The lengths are primes, so no two nearby rows or planes are alike. The pattern has ties, and a
 * run of negative values that padding must not beat. */
static const float x_pattern[] = {3,  -7, 5, 5,  1,  -2, -6, -3, -8, -1, -4, -5, 8, 2,  -3, 7,
                                  -1, 4,  6, -8, -2, 9,  1,  -5, 2,  -4, -6, 7,  4, -7, 6};
static const float gx_pattern[] = {2, -1, 3, 1, -2, 4, -3, 1, 2, -4, 5};
static const float gy_pattern[] = {1, 3, -2, 2, -1, 4, -3, 2, 1, -4, 3, -1, 2};

enum {
    LAYOUTS = 2,
    INDEX_FORMATS = 2,
};

/* One output, and the cells that make it: rows and columns from `first` up to `end`. */
typedef struct patch {
    int64_t n, c, output[2];
    int64_t start[2], first[2], end[2]; /* `start` may lie in the padding */
    int64_t size[2];
} patch;

size_t known_case_count(void) {
    return COUNT_OF(windows) * LAYOUTS * INDEX_FORMATS;
}

size_t first_known_case(const char *variant) {
    for (size_t i = 0; i < COUNT_OF(windows); i++)
        if (windows[i].meant_for && strstr(variant, windows[i].meant_for))
            return i * LAYOUTS * INDEX_FORMATS;
    return 0;
}

double known_tolerance(quantity which, double known) {
    bool rounded = which == AVERAGES || which == AVERAGE_GRADIENT || which == NORMS ||
                   which == NORM_GGY || which == NORM_GRADIENT || which == NORM_SECOND_GRADIENT;
    return rounded ? 2e-5 * (1 + fabs(known)) : 0;
}

static int64_t position_of(const array *values, const patch *in, const int64_t *cell) {
    const int64_t *strides = values->tensor.strides;
    return in->n * strides[0] + in->c * strides[1] + cell[0] * strides[2] + cell[1] * strides[3];
}

static float *at(const known_case *test, quantity which, const patch *in, const int64_t *cell) {
    const array *values = &test->known[which];
    return (float *)values->data + position_of(values, in, cell);
}

static void set_index(const array *indices, int64_t position, int64_t index) {
    if (indices->tensor.dtype == CLPOOL_UINT8)
        ((uint8_t *)indices->data)[position] = (uint8_t)index;
    else if (indices->tensor.dtype == CLPOOL_UINT16)
        ((uint16_t *)indices->data)[position] = (uint16_t)index;
    else
        ((int64_t *)indices->data)[position] = index;
}

#define FOR_EACH_CELL(cell, in)                                                                    \
    for (int64_t(cell)[2] = {(in)->first[0], (in)->first[1]}; (cell)[0] < (in)->end[0];            \
         ++(cell)[1] == (in)->end[1] ? (cell)[1] = (in)->first[1], (cell)[0]++ : 0)

static void answer_maximum(const known_case *test, const patch *in) {
    int64_t best[2] = {in->first[0], in->first[1]};
    FOR_EACH_CELL(cell, in) {
        if (*at(test, X, in, cell) > *at(test, X, in, best))
            best[0] = cell[0], best[1] = cell[1];
    }
    float gy = *at(test, GY, in, in->output);
    *at(test, MAXIMA, in, in->output) = *at(test, X, in, best);
    *at(test, GX_AT_MAXIMA, in, in->output) = *at(test, GX, in, best);
    *at(test, UNPOOLED, in, best) = gy;
    *at(test, MAX_GRADIENT, in, best) += gy;
    FOR_EACH_CELL(cell, in) {
        if (*at(test, X, in, cell) == *at(test, X, in, best)) {
            *at(test, TIED_GRADIENT, in, cell) += gy;
            *at(test, GX_AT_TIES, in, in->output) += *at(test, GX, in, cell);
        }
    }

    int64_t in_plane = best[0] * test->known[X].tensor.shape[3] + best[1];
    int64_t in_window = (best[0] - in->start[0]) * in->size[1] + best[1] - in->start[1];
    set_index(&test->known[INDICES], position_of(&test->known[INDICES], in, in->output),
              test->window.index_format == CLPOOL_INDEX_PLANE ? in_plane : in_window);
}

static void answer_sums(const known_case *test, const patch *in) {
    float sum = 0, squares = 0, products = 0, gy = *at(test, GY, in, in->output);
    FOR_EACH_CELL(cell, in) {
        float x = *at(test, X, in, cell);
        sum += x;
        squares += x * x;
        products += x * *at(test, GX, in, cell);
    }
    float cells = (float)((in->end[0] - in->first[0]) * (in->end[1] - in->first[1]));
    float norm = sqrtf(squares);
    *at(test, SUMS, in, in->output) = sum;
    *at(test, AVERAGES, in, in->output) = sum / cells;
    *at(test, NORMS, in, in->output) = norm;
    *at(test, NORM_GGY, in, in->output) = products / norm;
    FOR_EACH_CELL(cell, in) {
        float x = *at(test, X, in, cell), ggx = *at(test, GX, in, cell);
        *at(test, SUM_GRADIENT, in, cell) += gy;
        *at(test, AVERAGE_GRADIENT, in, cell) += gy / cells;
        *at(test, NORM_GRADIENT, in, cell) += gy * x / norm;
        *at(test, NORM_SECOND_GRADIENT, in, cell) += gy * (ggx - x * products / squares) / norm;
    }
}

static void place(patch *in, int axis, const clpool_axis *along, bool sliding) {
    int64_t i = in->output[axis], n = along->input, outputs = along->output;
    int64_t start = sliding ? i * along->stride - along->pad_low : i * n / outputs;
    int64_t end = sliding ? start + along->size : ((i + 1) * n + outputs - 1) / outputs;
    in->start[axis] = start;
    in->first[axis] = start < 0 ? 0 : start;
    in->end[axis] = end > n ? n : end;
    in->size[axis] = along->size;
}

static void answer_all(const known_case *test, const clpool_axis *axes) {
    const int64_t *input_shape = test->known[X].tensor.shape;
    int64_t plane = axes[0].output * axes[1].output, channels = input_shape[1];
    for (int64_t i = 0; i < input_shape[0] * channels * plane; i++) {
        patch in = {.n = i / plane / channels,
                    .c = i / plane % channels,
                    .output = {i % plane / axes[1].output, i % axes[1].output}};
        for (int axis = 0; axis < 2; axis++)
            place(&in, axis, &axes[axis], test->window.placement == CLPOOL_SLIDING);
        answer_maximum(test, &in);
        answer_sums(test, &in);
    }
}

static void tile(const array *values, const float *pattern, int64_t length) {
    for (int64_t i = 0, count = clpool_tensor_elements(&values->tensor); i < count; i++)
        ((float *)values->data)[i] = pattern[i % length];
}

static bool create_arrays(known_case *test, const int64_t *input_shape, clpool_layout layout) {
    clpool_tensor x = clpool_tensor_dense(NULL, CLPOOL_FLOAT32, layout, 4, input_shape), y, indices;
    bool ok = succeeded(clpool_describe_pooled(&test->window, &x, &y)) &&
              succeeded(clpool_describe_indices(&test->window, &x, &indices));
    for (int which = X; ok && which < QUANTITY_COUNT; which++) {
        clpool_tensor description = which == X || which == GX || which >= UNPOOLED ? x : y;
        ok = array_create(&test->known[which], which == INDICES ? indices : description);
    }
    return ok;
}

bool known_case_create(size_t position, known_case *created) {
    size_t chosen = position / LAYOUTS / INDEX_FORMATS;
    bool channels_last = position % LAYOUTS, window_local = position / LAYOUTS % INDEX_FORMATS;
    *created = (known_case){.window = windows[chosen].window};
    snprintf(created->name, sizeof created->name, "%s, %s%s", windows[chosen].name,
             channels_last ? "NHWC" : "NCHW", window_local ? ", window indices" : "");
    clpool_window *window = &created->window;
    window->rank = 2;
    window->divisor_rule = CLPOOL_DIVIDE_REAL;
    window->lp_rule = CLPOOL_LP_NORM;
    window->index_format = window_local ? CLPOOL_INDEX_WINDOW : CLPOOL_INDEX_PLANE;

    clpool_axis axes[2];
    if (!succeeded(clpool_window_axes(window, windows[chosen].shape + 2, axes)) ||
        !create_arrays(created, windows[chosen].shape,
                       channels_last ? CLPOOL_CHANNELS_LAST : CLPOOL_CHANNELS_FIRST))
        return false;
    tile(&created->known[X], x_pattern, COUNT_OF(x_pattern));
    tile(&created->known[GX], gx_pattern, COUNT_OF(gx_pattern));
    tile(&created->known[GY], gy_pattern, COUNT_OF(gy_pattern));
    answer_all(created, axes);
    return true;
}

void known_case_free(known_case *freed) {
    for (int which = 0; which < QUANTITY_COUNT; which++)
        array_free(&freed->known[which]);
}
