/* The self-test of convolution: a 3x3 layer over small integers, whose sums are exact
 * in any order. */
#include "device.h"
#include "trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

/* Arrays are these, then the known results in their places, then the library's. */
enum {
    INPUT,
    OUTPUT,
    WEIGHTS,
    BIAS,
    TENSORS,
    KNOWN = TENSORS,
    FOUND = 2 * TENSORS,
    ARRAYS = 3 * TENSORS
};

enum {
    BATCH = 2,
    TAPS = 3
};

typedef struct conv_case {
    const char *name, *row_words; /* what "operation/variant" contains */
    int64_t inputs, outputs, groups, stride, height, width;
    int64_t sparseness; /* only every so many elements of gy are not 0 */
} conv_case;

/* The last is for every other row. The first is large enough for CLBlast's indirect product on any
 * device that it has parameters for, and its sides are just over a multiple of every tile. */
static const conv_case cases[] = {
    {"3x3 stride 2, 228 to 1900 channels", "conv_input_backward/clblast", 228, 1900, 1, 2, 53, 75,
     101},
    {"3x3 stride 2, 110 channels, depthwise", "depthwise", 110, 110, 110, 2, 7, 21, 1},
    {"3x3 stride 2, 6 channels", "dots", 6, 6, 1, 2, 7, 21, 1},
    {"3x3 stride 1, 50 channels", "products", 50, 50, 1, 1, 7, 21, 1},
    {"3x3 stride 2, 50 channels", "", 50, 50, 1, 2, 7, 21, 1},
};

static float given_value(const conv_case *test, int role, int64_t at) {
    return role == OUTPUT && at % test->sparseness ? 0 : (float)((at * at + role) % 1009 % 7 - 3);
}

static bool create_arrays(clpool_runtime *runtime, const conv_case *test, array *arrays) {
    const int64_t shapes[TENSORS][4] = {
        {BATCH, test->inputs, test->height, test->width},
        {BATCH, test->outputs, (test->height - 1) / test->stride + 1,
         (test->width - 1) / test->stride + 1},
        {test->outputs, test->inputs / test->groups, TAPS, TAPS},
        {test->outputs},
    };
    for (int i = 0; i < ARRAYS; i++) {
        int role = i % TENSORS;
        if (!array_create(&arrays[i], c_order(CLPOOL_FLOAT32, role == BIAS ? 1 : 4, shapes[role])))
            return false;
        if (i >= KNOWN && i < FOUND)
            continue;
        for (int64_t at = clpool_tensor_elements(&arrays[i].tensor); at-- > 0;)
            ((float *)arrays[i].data)[at] = i < KNOWN ? given_value(test, role, at) : NAN;
        if (!upload_array(runtime, &arrays[i]))
            return false;
    }
    return true;
}

/* Every term joins one element each of x, y and w, and adds to the result for each. Where gy is
 * sparse, so is y, which is then of no use. */
static void work_out(const conv_case *test, const array *arrays) {
    const float *x = arrays[INPUT].data, *gy = arrays[OUTPUT].data, *w = arrays[WEIGHTS].data;
    float *gx = arrays[KNOWN + INPUT].data, *y = arrays[KNOWN + OUTPUT].data,
          *gw = arrays[KNOWN + WEIGHTS].data;
    const int64_t *shape = arrays[OUTPUT].tensor.shape, inputs = test->inputs / test->groups;
    for (int64_t to = 0; to < clpool_tensor_elements(&arrays[OUTPUT].tensor);
         to += test->sparseness) {
        int64_t plane = to / shape[3] / shape[2], o = plane % test->outputs;
        int64_t first_plane =
            plane / test->outputs * test->inputs + o / (test->outputs / test->groups) * inputs;
        ((float *)arrays[KNOWN + BIAS].data)[o] += gy[to];
        for (int64_t term = 0; term < inputs * TAPS * TAPS; term++) {
            int64_t h = to / shape[3] % shape[2] * test->stride - 1 + term / TAPS % TAPS;
            int64_t v = to % shape[3] * test->stride - 1 + term % TAPS;
            if (h < 0 || h >= test->height || v < 0 || v >= test->width)
                continue;
            int64_t from =
                ((first_plane + term / TAPS / TAPS) * test->height + h) * test->width + v;
            int64_t weight = o * inputs * TAPS * TAPS + term;
            y[to] += x[from] * w[weight];
            gx[from] += gy[to] * w[weight];
            gw[weight] += x[from] * gy[to];
        }
    }
}

/* Sets a bit in `results` for the role of each output. */
static clpool_status call(clpool_runtime *runtime, const char *operation, const conv_case *test,
                          const array *arrays, const clpool_launch *launch, unsigned *results) {
    int64_t groups = test->groups;
    const clpool_window window = {
        .rank = 2, .stride = {test->stride, test->stride}, .pad_low = {1, 1}, .pad_high = {1, 1}};
    const clpool_tensor *x = &arrays[INPUT].tensor, *gy = &arrays[OUTPUT].tensor,
                        *w = &arrays[WEIGHTS].tensor;
    const clpool_tensor *gx = &arrays[FOUND + INPUT].tensor, *y = &arrays[FOUND + OUTPUT].tensor;
    if (strstr(operation, "double")) {
        *results = 1u << INPUT | 1u << OUTPUT;
        return clpool_conv_weights_double_backward(runtime, &window, groups, x, gy, w, y, gx,
                                                   launch);
    }
    if (strstr(operation, "input")) {
        *results = 1u << INPUT;
        return clpool_conv_input_backward(runtime, &window, groups, gy, w, NULL, gx, launch);
    }
    if (strstr(operation, "weights")) {
        *results = 1u << WEIGHTS;
        return clpool_conv_weights_backward(runtime, &window, groups, x, gy,
                                            &arrays[FOUND + WEIGHTS].tensor, launch);
    }
    if (strstr(operation, "bias")) {
        *results = 1u << BIAS;
        return clpool_conv_bias_backward(runtime, &window, gy, &arrays[FOUND + BIAS].tensor,
                                         launch);
    }
    *results = 1u << OUTPUT;
    return clpool_conv(runtime, &window, groups, x, w, NULL, y, launch);
}

static bool matches(const array *found, const array *known) {
    for (int64_t i = 0; i < clpool_tensor_elements(&known->tensor); i++)
        if (array_value(found, i) != array_value(known, i))
            return FAIL("float32 element %" PRId64 " is %.9g, not %.9g", i, array_value(found, i),
                        array_value(known, i));
    return true;
}

verdict run_conv_trial(clpool_runtime *runtime, const char *operation, const char *variant,
                       const char **case_name) {
    const conv_case *test = cases;
    char row[256];
    snprintf(row, sizeof row, "%s/%s", operation, variant);
    while (!strstr(row, test->row_words))
        test++;
    *case_name = test->name;
    array arrays[ARRAYS] = {0};
    unsigned results = 0;
    clpool_status status = CLPOOL_OK;
    bool ok = create_arrays(runtime, test, arrays);
    if (ok) {
        work_out(test, arrays);
        status =
            call(runtime, operation, test, arrays, &(clpool_launch){.variant = variant}, &results);
        ok = succeeded(status);
    }
    for (int role = 0; ok && role < TENSORS; role++)
        ok = !(results >> role & 1) || (download_array(runtime, &arrays[FOUND + role]) &&
                                        matches(&arrays[FOUND + role], &arrays[KNOWN + role]));
    for (int i = 0; i < ARRAYS; i++)
        array_free(&arrays[i]);
    if (status == CLPOOL_UNSUPPORTED)
        return UNSUITED;
    return ok ? RIGHT : WRONG;
}
