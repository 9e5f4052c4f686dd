/* Elementwise layers, each hard on central differences in its own way. */
#include "check/layers.h"

#include <math.h>

static double relu(int order, double x) {
    return order == 0 ? fmax(x, 0) : order == 1 && x > 0;
}

static double hyperbolic_tangent(int order, double x) {
    double y = tanh(x);
    return order == 0 ? y : (1 - y * y) * (order == 1 ? 1 : -2 * y);
}

static double exponential(int order, double x) {
    (void)order;
    return exp(x);
}

static double logarithm(int order, double x) {
    return order == 0 ? log(x) : 1 / (order == 1 ? x : -x * x);
}

static double fast_sine(int order, double x) {
    return order == 1 ? 200 * cos(200 * x) : (order == 0 ? 1 : -200 * 200) * sin(200 * x);
}

/* Flat but for a short stretch, on which few elements lie. */
static double narrow_clamp(int order, double x) {
    return order == 0 ? fmax(-1e-3, fmin(x, 1e-3)) : order == 1 && fabs(x) < 1e-3;
}

/* Only half of float32's digits survive. */
static double cancelling(int order, double x) {
    return order == 0 ? (double)(float)(x + 1000) - 1000 : order == 1;
}

static const curve curves[CURVE_COUNT] = {
    [RELU] = {"relu", relu, -1, 1},
    [TANH] = {"tanh", hyperbolic_tangent, -2, 2},
    [EXP] = {"exp", exponential, -8, 8},
    [LOG] = {"log", logarithm, 1e-3, 1},
    [FAST_SINE] = {"fast sine", fast_sine, -1, 1},
    [NARROW_CLAMP] = {"narrow clamp", narrow_clamp, -0.04, 0.04},
    [CANCELLING] = {"cancelling", cancelling, -1, 1},
    [SATURATED] = {"saturated tanh", hyperbolic_tangent, -30, 30},
};

static double derivative(const host_call *call, int order, int64_t i) {
    return host_round(call, call->layer->curve->derivative(order, call->x[0][i]));
}

static void forward(const host_call *call) {
    for (int64_t i = 0; i < call->count; i++)
        call->y[0][i] = derivative(call, 0, i);
}

static void backward(const host_call *call) {
    const host_layer *layer = call->layer;
    for (int64_t i = 0; i < call->count; i++) {
        bool leaks = layer->fault == WRONG_SLOPE_BELOW_ZERO && call->x[0][i] < 0;
        call->gx[0][i] = call->gy[0][i] * (leaks ? 0.01 : derivative(call, 1, i));
        if (layer->fault == SCALED_GRADIENT)
            call->gx[0][i] *= 1 + layer->wrong_by;
    }
}

static void double_backward(const host_call *call) {
    fault how = call->layer->fault;
    for (int64_t i = 0; i < call->count; i++) {
        double ggx = call->ggx[0][i];
        call->ggy[0][i] = ggx * (how == WRONG_GGY ? 1 : derivative(call, 1, i));
        call->hx[0][i] = how == NO_CURVATURE ? 0 : ggx * call->gy[0][i] * derivative(call, 2, i);
    }
}

void make_elementwise(host_layer *made, clpool_dtype dtype, curve_name which, int64_t width) {
    host_start(made, dtype, (host_pass *[]){forward, backward, double_backward, NULL});
    made->curve = &curves[which];
    clpool_layer_tensor *x = host_input(made, "x", (int64_t[]){3, width, 0});
    x->low = made->curve->low;
    x->high = made->curve->high;
    host_output(made, "y", (int64_t[]){3, width, 0});
}
