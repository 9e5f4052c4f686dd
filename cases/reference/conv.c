#include "reference/conv.h"

#include <float.h>
#include <math.h>

/* Any tensor but a bias, as four axes. */
typedef struct grid {
    const ref_tensor *tensor;
    int64_t shape[4], strides[4];
} grid;

static grid grid_of(const conv_layer *layer, const ref_tensor *tensor) {
    grid g = {tensor, {1, 1, 1, 1}, {0}};
    for (int to = 3, from = tensor->view.rank - 1; from >= 0; to--) {
        if (to == 2 && layer->rank == 1)
            continue;
        g.shape[to] = tensor->view.shape[from];
        g.strides[to] = tensor->view.strides[from--];
    }
    return g;
}

/* 0 outside the plane. */
static double at(const grid *g, int64_t a, int64_t b, int64_t h, int64_t w) {
    if (h < 0 || h >= g->shape[2] || w < 0 || w >= g->shape[3])
        return 0;
    int64_t position = g->tensor->view.offset + a * g->strides[0] + b * g->strides[1] +
                       h * g->strides[2] + w * g->strides[3];
    return ref_load(g->tensor->view.dtype, g->tensor->data, position).real;
}

typedef struct sum {
    long double value;
    double magnitude, terms;
} sum;

static void add(sum *total, double a, double b) {
    total->value += (long double)a * b;
    total->magnitude += fabs(a * b);
    total->terms += a * b != 0;
}

typedef struct grids {
    const conv_layer *layer;
    grid x, y, w;
    int64_t inputs, outputs; /* channels in a group */
} grids;

static int64_t cell(const grids *g, int axis, int64_t window, int64_t tap) {
    return window * g->layer->stride[axis] - g->layer->pad_low[axis] +
           tap * g->layer->dilation[axis];
}

static void sum_y(const grids *g, const int64_t *i, sum *total) {
    for (int64_t c = 0; c < g->inputs; c++)
        for (int64_t u = 0; u < g->w.shape[2]; u++)
            for (int64_t v = 0; v < g->w.shape[3]; v++)
                add(total, at(&g->w, i[1], c, u, v),
                    at(&g->x, i[0], i[1] / g->outputs * g->inputs + c, cell(g, 0, i[2], u),
                       cell(g, 1, i[3], v)));
}

static void sum_gx(const grids *g, const int64_t *i, sum *total) {
    int64_t first = i[1] / g->inputs * g->outputs;
    for (int64_t u = 0; u < g->w.shape[2]; u++)
        for (int64_t v = 0; v < g->w.shape[3]; v++) {
            int64_t h = (i[2] - cell(g, 0, 0, u)) / g->layer->stride[0];
            int64_t w = (i[3] - cell(g, 1, 0, v)) / g->layer->stride[1];
            if (cell(g, 0, h, u) == i[2] && cell(g, 1, w, v) == i[3])
                for (int64_t o = first; o < first + g->outputs; o++)
                    add(total, at(&g->w, o, i[1] % g->inputs, u, v), at(&g->y, i[0], o, h, w));
        }
}

static void sum_over_gy(const grids *g, const int64_t *i, bool times_x, sum *total) {
    int64_t c = times_x ? i[0] / g->outputs * g->inputs + i[1] : 0;
    for (int64_t n = 0; n < g->y.shape[0]; n++)
        for (int64_t h = 0; h < g->y.shape[2]; h++)
            for (int64_t w = 0; w < g->y.shape[3]; w++)
                add(total, at(&g->y, n, i[0], h, w),
                    times_x ? at(&g->x, n, c, cell(g, 0, h, i[2]), cell(g, 1, w, i[3])) : 1);
}

const ref_tensor *conv_output(const conv_layer *layer, conv_result result) {
    const ref_tensor *outputs[] = {&layer->y, &layer->x, &layer->w, &layer->bias};
    return outputs[result];
}

static sum sum_terms(const conv_layer *layer, conv_result result, int64_t element) {
    grids g = {
        layer, grid_of(layer, &layer->x), grid_of(layer, &layer->y), grid_of(layer, &layer->w), 0,
        0};
    g.inputs = g.w.shape[1];
    g.outputs = g.w.shape[0] / layer->groups;
    int64_t i[4] = {element};
    grid output = grid_of(layer, conv_output(layer, result));
    for (int axis = 3; axis >= 0 && result != CONV_GB; axis--) {
        i[axis] = element % output.shape[axis];
        element /= output.shape[axis];
    }
    sum total = {0};
    if (result >= CONV_GW) {
        sum_over_gy(&g, i, result == CONV_GW, &total);
        return total;
    }
    (result == CONV_Y ? sum_y : sum_gx)(&g, i, &total);
    if (layer->bias.data)
        add(&total, ref_get(&layer->bias, i[1]).real, 1);
    return total;
}

static bool sums_in_double(const conv_layer *layer, conv_result result) {
    return layer->y.view.dtype == CLPOOL_FLOAT64 ||
           (result != CONV_GB && layer->w.view.dtype == CLPOOL_FLOAT64) ||
           (result != CONV_GW && layer->bias.data && layer->bias.view.dtype == CLPOOL_FLOAT64);
}

conv_expectation conv_expect(const conv_layer *layer, conv_result result, int64_t element,
                             double before, bool exact_sums) {
    static const double half_ulp[] = {[CLPOOL_FLOAT32] = 0x1p-24,
                                      [CLPOOL_FLOAT64] = 0x1p-53,
                                      [CLPOOL_FLOAT16] = 0x1p-11,
                                      [CLPOOL_BFLOAT16] = 0x1p-8};
    clpool_dtype dtype = conv_output(layer, result)->view.dtype;
    sum total = sum_terms(layer, result, element);
    add(&total, before, 1);
    double value = (double)total.value;
    if (exact_sums)
        return (conv_expectation){ref_round(dtype, ref_real(value)).real, 0};
    double drift = (total.terms + 2) * total.magnitude *
                   (sums_in_double(layer, result) ? DBL_EPSILON : FLT_EPSILON);
    double subnormal = dtype == CLPOOL_FLOAT16 ? 0x1p-25 : 0;
    return (conv_expectation){value, drift + (fabs(value) + drift) * half_ulp[dtype] + subnormal};
}

bool conv_meets(conv_expectation expected, double found) {
    return found == expected.value || fabs(found - expected.value) <= expected.tolerance;
}
