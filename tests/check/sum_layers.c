/* Layers with parameters and long sums. Every addition is rounded, as a device's would be. */
#include "check/layers.h"

#include <math.h>

enum {
    DATA,
    WEIGHTS,
    BIAS,
};

enum {
    BATCH = 4,
    UNITS = 5,
};

static const double ones[BATCH] = {1, 1, 1, 1};

static double dot(const host_call *call, int64_t count, const double *a, int64_t a_step,
                  const double *b, int64_t b_step) {
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum = host_round(call, sum + a[i * a_step] * b[i * b_step]);
    return sum;
}

/* Unit `i % UNITS` of sample `i / UNITS`, summed forwards or backwards. */
static double unit(const host_call *call, const double *x, const double *w, int64_t i, int step) {
    int64_t features = call->shape[1], start = step > 0 ? 0 : features - 1;
    return dot(call, features, x + i / UNITS * features + start, step,
               w + start * UNITS + i % UNITS, step * UNITS);
}

static void dense(const host_call *call, int step) {
    for (int64_t i = 0; i < call->shape[0] * UNITS; i++)
        call->y[0][i] =
            unit(call, call->x[DATA], call->x[WEIGHTS], i, step) + call->x[BIAS][i % UNITS];
}

/* A sample alone is summed in another order than a batch, as by another kernel. */
static void dense_forward(const host_call *call) {
    dense(call, call->shape[0] > 1 ? 1 : -1);
}

static void dense_inference(const host_call *call) {
    dense(call, -1);
}

/* The gradients for the data and the weights, were `x` the layer's inputs. */
static void product_gradients(const host_call *call, double *const *x, double *const *gx) {
    int64_t batch = call->shape[0], features = call->shape[1];
    const double *gy = call->gy[0];
    for (int64_t i = 0; i < call->count; i++)
        gx[DATA][i] =
            dot(call, UNITS, gy + i / features * UNITS, 1, x[WEIGHTS] + i % features * UNITS, 1);
    int64_t first = call->layer->fault == WEIGHTS_FROM_LAST_SAMPLE ? batch - 1 : 0;
    for (int64_t i = 0; i < features * UNITS; i++)
        gx[WEIGHTS][i] = dot(call, batch - first, x[DATA] + first * features + i / UNITS, features,
                             gy + first * UNITS + i % UNITS, UNITS);
}

static void dense_backward(const host_call *call) {
    int64_t batch = call->shape[0];
    product_gradients(call, call->x, call->gx);
    for (int i = 0; call->gx[BIAS] && i < UNITS; i++)
        call->gx[BIAS][i] = dot(call, batch, call->gy[0] + i, UNITS, ones, 1) /
                            (call->layer->fault == BIAS_AVERAGED ? (double)batch : 1);
}

static void dense_double_backward(const host_call *call) {
    product_gradients(call, call->ggx, call->hx);
    for (int i = 0; i < UNITS; i++)
        call->hx[BIAS][i] = 0;
    for (int64_t i = 0; i < call->shape[0] * UNITS; i++)
        call->ggy[0][i] = unit(call, call->ggx[DATA], call->x[WEIGHTS], i, 1) +
                          unit(call, call->x[DATA], call->ggx[WEIGHTS], i, 1) +
                          call->ggx[BIAS][i % UNITS];
}

void make_dense(host_layer *made, clpool_dtype dtype, int64_t features) {
    host_start(
        made, dtype,
        (host_pass *[]){dense_forward, dense_backward, dense_double_backward, dense_inference});
    host_input(made, "x", (int64_t[]){BATCH, features, 0});
    host_input(made, "w", (int64_t[]){features, UNITS, 0})->is_parameter = true;
    host_input(made, "bias", (int64_t[]){UNITS, 0})->is_parameter = true;
    host_output(made, "y", (int64_t[]){BATCH, UNITS, 0});
}

static void subtract_means(const host_call *call, double *values) {
    int64_t batch = call->shape[0], width = call->shape[1];
    for (int64_t i = 0; i < width; i++) {
        double mean = dot(call, batch, values + i, width, ones, 1) / (double)batch;
        for (int64_t n = 0; n < batch; n++)
            values[n * width + i] = host_round(call, values[n * width + i] - mean);
    }
}

static void centring_forward(const host_call *call) {
    for (int64_t i = 0; i < call->count; i++)
        call->y[0][i] = host_round(call, call->x[0][i] + call->x[1][i % call->shape[1]]);
    subtract_means(call, call->y[0]);
}

static void centring_backward(const host_call *call) {
    for (int64_t i = 0; i < call->count; i++)
        call->gx[0][i] = call->gy[0][i];
    if (call->layer->fault != MEAN_TREATED_AS_CONSTANT)
        subtract_means(call, call->gx[0]);
    for (int64_t i = 0; i < call->shape[1]; i++)
        call->gx[1][i] = dot(call, call->shape[0], call->gx[0] + i, call->shape[1], ones, 1);
}

void make_centring(host_layer *made, clpool_dtype dtype, int64_t width) {
    host_start(made, dtype, (host_pass *[]){centring_forward, centring_backward, NULL, NULL});
    host_input(made, "x", (int64_t[]){BATCH, width, 0});
    host_input(made, "bias", (int64_t[]){width, 0})->is_parameter = true;
    host_output(made, "y", (int64_t[]){BATCH, width, 0});
    made->layer.mixes_samples = true;
}

static void loss_forward(const host_call *call) {
    call->y[0][0] = 0;
    for (int64_t i = 0; i < call->count; i++)
        call->y[0][0] = host_round(call, call->y[0][0] + fmax(call->x[0][i], 0));
}

static void loss_backward(const host_call *call) {
    for (int64_t i = 0; i < call->count; i++)
        call->gx[0][i] = call->x[0][i] > 0 ? call->gy[0][0] : 0;
}

void make_loss(host_layer *made, clpool_dtype dtype, int64_t width) {
    host_start(made, dtype, (host_pass *[]){loss_forward, loss_backward, NULL, NULL});
    host_input(made, "x", (int64_t[]){BATCH, width, 0});
    host_output(made, "loss", (int64_t[]){0});
}
