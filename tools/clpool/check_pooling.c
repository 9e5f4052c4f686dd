/* Pooling and unpooling as layers. */
#include "check_layers.h"

/* Defines a callback `name` that runs clpool_`name` on these tensors of the call `c`. */
#define POOLING_PASS(name, ...)                                                                    \
    static clpool_status name(const clpool_layer_call *c) {                                        \
        return clpool_##name(c->runtime, window_of(c), __VA_ARGS__, launch_of(c));                 \
    }

POOLING_PASS(max_pool, c->x, c->y, &c->y[1])
POOLING_PASS(max_pool_backward, c->gy, &c->y[1], c->gx)
POOLING_PASS(max_pool_double_backward, c->ggx, &c->y[1], c->ggy)
POOLING_PASS(max_pool_backward_from_values, c->x, c->y, c->gy, c->gx)
POOLING_PASS(max_pool_double_backward_from_values, c->x, c->y, c->ggx, c->ggy)
POOLING_PASS(avg_pool, c->x, c->y)
POOLING_PASS(avg_pool_backward, c->gy, c->gx)
POOLING_PASS(avg_pool_double_backward, c->ggx, c->ggy)
POOLING_PASS(sum_pool, c->x, c->y)
POOLING_PASS(sum_pool_backward, c->gy, c->gx)
POOLING_PASS(sum_pool_double_backward, c->ggx, c->ggy)
POOLING_PASS(lp_pool, row_of(c)->power, c->x, c->y)
POOLING_PASS(lp_pool_backward, row_of(c)->power, c->x, c->y, c->gy, c->gx)
POOLING_PASS(lp_pool_double_backward, row_of(c)->power, c->x, c->y, c->gy, c->ggx, c->ggy, c->hx)
POOLING_PASS(max_unpool, c->x, &c->x[1], c->y)
POOLING_PASS(max_unpool_backward, c->gy, &c->x[1], c->gx)
POOLING_PASS(max_unpool_double_backward, c->ggx, &c->x[1], c->ggy)

static clpool_status max_pool_without_indices(const clpool_layer_call *c) {
    return clpool_max_pool(c->runtime, window_of(c), c->x, c->y, NULL, launch_of(c));
}

static clpool_status convert_indices(const clpool_layer_call *c) {
    clpool_tensor full;
    clpool_status status = clpool_describe_unpooled(window_of(c), c->x, NULL, &full);
    return status ? status
                  : clpool_convert_indices(c->runtime, window_of(c), &full, c->x,
                                           CLPOOL_INDEX_PLANE, c->y, launch_of(c));
}

static void set_passes(builtin_layer *made, clpool_layer_callback forward,
                       clpool_layer_callback backward, clpool_layer_callback double_backward) {
    made->layer.forward = forward;
    made->layer.backward = backward;
    made->layer.double_backward = double_backward;
    made->layer.piecewise_linear = made->row->power == 0;
}

static clpool_status add_pooled(builtin_layer *made) {
    return clpool_describe_pooled(&made->row->window, &made->inputs->description,
                                  &add_output(made, "y")->description);
}

static clpool_status describe_max(builtin_layer *made) {
    set_passes(made, max_pool, max_pool_backward, max_pool_double_backward);
    made->layer.inference = max_pool_without_indices;
    clpool_status status = add_pooled(made);
    clpool_layer_tensor *indices = add_output(made, "indices");
    indices->training_only = true;
    return status ? status
                  : clpool_describe_indices(&made->row->window, &made->inputs->description,
                                            &indices->description);
}

static clpool_status describe_max_from_values(builtin_layer *made) {
    set_passes(made, max_pool_without_indices, max_pool_backward_from_values,
               max_pool_double_backward_from_values);
    return add_pooled(made);
}

static clpool_status describe_avg(builtin_layer *made) {
    set_passes(made, avg_pool, avg_pool_backward, avg_pool_double_backward);
    return add_pooled(made);
}

static clpool_status describe_sum(builtin_layer *made) {
    set_passes(made, sum_pool, sum_pool_backward, sum_pool_double_backward);
    return add_pooled(made);
}

static clpool_status describe_lp(builtin_layer *made) {
    set_passes(made, lp_pool, lp_pool_backward, lp_pool_double_backward);
    if (made->row->window.lp_rule == CLPOOL_LP_SCALED_MEAN) {
        /* That rule takes the power of x itself, which is NaN below 0. */
        made->inputs->low = 1;
        made->inputs->high = 3;
    }
    return add_pooled(made);
}

/* Any slots of 2x2 windows that do not overlap are free of duplicates, which have no derivative. */
static void make_indices(clpool_layer_tensor *indices, const clpool_tensor *pooled) {
    indices->description = clpool_tensor_like(pooled, CLPOOL_UINT8, NULL);
    indices->high = 3;
}

static clpool_status describe_unpool(builtin_layer *made) {
    set_passes(made, max_unpool, max_unpool_backward, max_unpool_double_backward);
    make_indices(add_input(made, "indices"), &made->inputs->description);
    return clpool_describe_unpooled(&made->row->window, &made->inputs->description,
                                    (int64_t[]){9, 11}, &add_output(made, "y")->description);
}

static clpool_status describe_conversion(builtin_layer *made) {
    made->layer.forward = convert_indices;
    make_indices(made->inputs, &made->inputs->description);
    add_output(made, "y")->description =
        clpool_tensor_like(&made->inputs->description, CLPOOL_INT64, NULL);
    return CLPOOL_OK;
}

#define OVERLAPPING                                                                                \
    .rank = 2, .size = {3, 3}, .stride = {2, 2}, .pad_low = {1, 1}, .pad_high = {1, 1}
#define TILING .rank = 2, .size = {2, 2}, .index_format = CLPOOL_INDEX_WINDOW
#define ADAPTIVE .rank = 2, .placement = CLPOOL_ADAPTIVE, .adaptive_output = {4, 3}
#define GLOBAL .rank = 2, .placement = CLPOOL_GLOBAL

const builtin pooling_layers[] = {
    {"max_pool", describe_max, {4, 9, 11}, .window = {OVERLAPPING}},
    {"max_pool/window-indices", describe_max, {4, 9, 11}, .window = {TILING}},
    {"max_pool/from-values", describe_max_from_values, {4, 9, 11}, .window = {OVERLAPPING}},
    {"max_pool/1d", describe_max, {4, 23}, .window = {.rank = 1, .size = {3}, .dilation = {2}}},
    {"max_pool/3d", describe_max, {2, 4, 5, 6}, .window = {.rank = 3, .size = {2, 2, 3}}},
    {"max_pool/adaptive", describe_max, {4, 9, 11}, .window = {ADAPTIVE}},
    {"max_pool/global", describe_max, {4, 5, 6}, .window = {GLOBAL}},
    {"avg_pool", describe_avg, {4, 9, 11}, .window = {OVERLAPPING}},
    {"avg_pool/3d",
     describe_avg,
     {2, 4, 5, 6},
     .window = {.rank = 3, .size = {2, 2, 3}, .rounding = CLPOOL_ROUND_UP}},
    {"avg_pool/adaptive", describe_avg, {4, 9, 11}, .window = {ADAPTIVE}},
    {"avg_pool/global", describe_avg, {4, 9, 11}, .window = {GLOBAL}},
    {"sum_pool", describe_sum, {4, 9, 11}, .window = {OVERLAPPING}},
    {"lp_pool", describe_lp, {4, 9, 11}, .window = {OVERLAPPING}, .power = 2.5},
    {"lp_pool/norm",
     describe_lp,
     {4, 9, 11},
     .window = {OVERLAPPING, .lp_rule = CLPOOL_LP_NORM},
     .power = 2},
    {"max_unpool", describe_unpool, {4, 4, 5}, .window = {TILING}},
    {"convert_indices", describe_conversion, {4, 4, 5}, .window = {TILING}},
    {0},
};
