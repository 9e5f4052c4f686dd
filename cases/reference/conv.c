#include "reference/conv.h"

#include "reference/activation.h"

#include <float.h>
#include <math.h>

/* Any tensor but a bias, as five axes: batch, channels, and then three of which the last ones may
 * be missing. */
typedef struct grid {
    const ref_tensor *tensor;
    int64_t shape[5], strides[5];
} grid;

static grid grid_of(const conv_layer *layer, const ref_tensor *tensor) {
    grid g = {tensor, {1, 1, 1, 1, 1}, {0}};
    for (int to = 1 + layer->rank, from = tensor->view.rank - 1; from >= 0; to--, from--) {
        g.shape[to] = tensor->view.shape[from];
        g.strides[to] = tensor->view.strides[from];
    }
    return g;
}

/* 0 outside the plane. */
static double at(const grid *g, int64_t a, int64_t b, const int64_t *place) {
    int64_t position = g->tensor->view.offset + a * g->strides[0] + b * g->strides[1];
    for (int axis = 0; axis < 3; axis++) {
        if (place[axis] < 0 || place[axis] >= g->shape[2 + axis])
            return 0;
        position += place[axis] * g->strides[2 + axis];
    }
    return ref_load(g->tensor->view.dtype, g->tensor->data, position).real;
}

#define EACH_PLACE(place, g)                                                                       \
    for (int64_t place[3] = {0}; (place)[0] < (g).shape[2]; (place)[0]++)                          \
        for ((place)[1] = 0; (place)[1] < (g).shape[3]; (place)[1]++)                              \
            for ((place)[2] = 0; (place)[2] < (g).shape[4]; (place)[2]++)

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

static void find_cell(const conv_layer *layer, const int64_t *window, const int64_t *tap,
                      int64_t *cell) {
    for (int a = 0; a < 3; a++)
        cell[a] = a < layer->rank ? window[a] * layer->stride[a] - layer->pad_low[a] +
                                        tap[a] * layer->dilation[a]
                                  : 0;
}

static void sum_y(const grids *g, const int64_t *i, sum *total) {
    EACH_PLACE (tap, g->w) {
        int64_t cell[3];
        find_cell(g->layer, i + 2, tap, cell);
        for (int64_t c = 0; c < g->inputs; c++)
            add(total, at(&g->w, i[1], c, tap),
                at(&g->x, i[0], i[1] / g->outputs * g->inputs + c, cell));
    }
}

static void sum_gx(const grids *g, const int64_t *i, sum *total) {
    int64_t first = i[1] / g->inputs * g->outputs;
    EACH_PLACE (tap, g->w) {
        int64_t window[3] = {0}, cell[3];
        find_cell(g->layer, window, tap, cell);
        bool meets = true;
        for (int a = 0; a < g->layer->rank && a < 3; a++) {
            window[a] = (i[2 + a] - cell[a]) / g->layer->stride[a];
            meets &= (i[2 + a] - cell[a]) % g->layer->stride[a] == 0;
        }
        for (int64_t o = first; meets && o < first + g->outputs; o++)
            add(total, at(&g->w, o, i[1] % g->inputs, tap), at(&g->y, i[0], o, window));
    }
}

static void sum_over_gy(const grids *g, const int64_t *i, bool times_x, sum *total) {
    int64_t c = times_x ? i[0] / g->outputs * g->inputs + i[1] : 0;
    for (int64_t n = 0; n < g->y.shape[0]; n++)
        EACH_PLACE (window, g->y) {
            int64_t cell[3];
            find_cell(g->layer, window, i + 2, cell);
            add(total, at(&g->y, n, i[0], window), times_x ? at(&g->x, n, c, cell) : 1);
        }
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
    int64_t i[5] = {element};
    grid output = grid_of(layer, conv_output(layer, result));
    for (int axis = 4; axis >= 0 && result != CONV_GB; axis--) {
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
    if (layer->residual.data)
        add(&total, ref_get(&layer->residual, element).real, 1);
    ref_estimate y = ref_activate(
        &layer->epilogue,
        (ref_estimate){(double)total.value, exact_sums ? 0 : (total.terms + 2) * total.magnitude});
    double value = y.value;
    if (exact_sums && y.error == 0)
        return (conv_expectation){ref_round(dtype, ref_real(value)).real, 0};
    double drift = y.error * (sums_in_double(layer, result) ? DBL_EPSILON : FLT_EPSILON);
    double subnormal = dtype == CLPOOL_FLOAT16 ? 0x1p-25 : 0;
    return (conv_expectation){value, drift + (fabs(value) + drift) * half_ulp[dtype] + subnormal};
}

bool conv_meets(conv_expectation expected, double found) {
    return found == expected.value || fabs(found - expected.value) <= expected.tolerance;
}
