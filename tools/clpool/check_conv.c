/* Convolution and transposed convolution as layers, with weights and a bias. */
#include "check_layers.h"

enum {
    DATA,
    WEIGHTS,
    BIAS,
};

enum {
    OUTPUT_CHANNELS = 4
};

/* clpool_conv and clpool_conv_input_backward. Each is the other's gradient for the data. */
typedef clpool_status convolution(clpool_runtime *runtime, const clpool_window *window,
                                  int64_t groups, const clpool_tensor *in, const clpool_tensor *w,
                                  const clpool_tensor *bias, const clpool_tensor *out,
                                  const clpool_launch *launch);

static clpool_status describe_transposed(builtin_layer *made);

static bool is_transposed(const clpool_layer_call *c) {
    return row_of(c)->describe == describe_transposed;
}

static convolution *direction(bool transposed) {
    return transposed ? clpool_conv_input_backward : clpool_conv;
}

static clpool_status weights_gradient(const clpool_layer_call *c, const clpool_tensor *data,
                                      const clpool_tensor *gw) {
    bool transposed = is_transposed(c);
    return clpool_conv_weights_backward(c->runtime, window_of(c), row_of(c)->groups,
                                        transposed ? c->gy : data, transposed ? data : c->gy, gw,
                                        launch_of(c));
}

static clpool_status forward(const clpool_layer_call *c) {
    return direction(is_transposed(c))(c->runtime, window_of(c), row_of(c)->groups, &c->x[DATA],
                                       &c->x[WEIGHTS], &c->x[BIAS], c->y, launch_of(c));
}

static clpool_status backward(const clpool_layer_call *c) {
    clpool_status status =
        direction(!is_transposed(c))(c->runtime, window_of(c), row_of(c)->groups, c->gy,
                                     &c->x[WEIGHTS], NULL, &c->gx[DATA], launch_of(c));
    if (status == CLPOOL_OK)
        status = weights_gradient(c, &c->x[DATA], &c->gx[WEIGHTS]);
    if (status == CLPOOL_OK)
        status =
            clpool_conv_bias_backward(c->runtime, window_of(c), c->gy, &c->gx[BIAS], launch_of(c));
    return status;
}

static clpool_status double_backward(const clpool_layer_call *c) {
    static const double zeros[OUTPUT_CHANNELS];
    bool transposed = is_transposed(c);
    const clpool_tensor *data = &c->x[DATA], *h_data = &c->hx[DATA];
    clpool_launch adding = *launch_of(c);
    adding.accumulate = true;
    clpool_status status = clpool_conv_weights_double_backward(
        c->runtime, window_of(c), row_of(c)->groups, transposed ? c->gy : data,
        transposed ? data : c->gy, &c->ggx[WEIGHTS], transposed ? h_data : c->ggy,
        transposed ? c->ggy : h_data, launch_of(c));
    if (status == CLPOOL_OK)
        status = direction(transposed)(c->runtime, window_of(c), row_of(c)->groups, &c->ggx[DATA],
                                       &c->x[WEIGHTS], &c->ggx[BIAS], c->ggy, &adding);
    if (status == CLPOOL_OK)
        status = weights_gradient(c, &c->ggx[DATA], &c->hx[WEIGHTS]);
    /* No gradient depends on the bias. */
    return status ? status : clpool_upload(c->runtime, &c->hx[BIAS], zeros, NULL);
}

/* Returns the weights, whose first two axes have these lengths. */
static const clpool_tensor *add_parameters(builtin_layer *made, int64_t first, int64_t second) {
    const clpool_tensor *x = &made->inputs[DATA].description;
    const clpool_window *window = &made->row->window;
    int64_t shape[] = {first, second / made->row->groups, window->size[0], window->size[1]};
    clpool_layer_tensor *weights = add_input(made, "w"), *bias = add_input(made, "bias");
    weights->description = clpool_tensor_like(x, x->dtype, shape);
    bias->description =
        clpool_tensor_dense(NULL, x->dtype, CLPOOL_CHANNELS_FIRST, 1, (int64_t[]){OUTPUT_CHANNELS});
    weights->is_parameter = bias->is_parameter = true;
    made->layer.forward = forward;
    made->layer.backward = backward;
    made->layer.double_backward = double_backward;
    return &weights->description;
}

static clpool_status describe_conv(builtin_layer *made) {
    const clpool_tensor *x = &made->inputs[DATA].description;
    return clpool_describe_convolved(&made->row->window, made->row->groups, x,
                                     add_parameters(made, OUTPUT_CHANNELS, x->shape[1]),
                                     &add_output(made, "y")->description);
}

static clpool_status describe_transposed(builtin_layer *made) {
    const clpool_tensor *x = &made->inputs[DATA].description;
    return clpool_describe_conv_transposed(&made->row->window, made->row->groups, x,
                                           add_parameters(made, x->shape[1], OUTPUT_CHANNELS), NULL,
                                           &add_output(made, "y")->description);
}

#define STRIDED .rank = 2, .size = {3, 2}, .stride = {2, 2}, .pad_low = {1, 0}, .pad_high = {1, 1}

const builtin conv_layers[] = {
    {"conv", describe_conv, {3, 7, 8}, .window = {STRIDED}, .groups = 1},
    {"conv/1d",
     describe_conv,
     {6, 17},
     .window = {.rank = 1, .size = {3}, .dilation = {2}},
     .groups = 2},
    {"conv/depthwise",
     describe_conv,
     {OUTPUT_CHANNELS, 7, 8},
     .window = {STRIDED},
     .groups = OUTPUT_CHANNELS},
    {"conv/transposed", describe_transposed, {6, 4, 5}, .window = {STRIDED}, .groups = 2},
    {0},
};
