/* The layers between the pools, with any of their settings. */
#include "attempt.h"

enum {
    MOST_PARAMETERS = 9, /* have more tensors than the checks keep on the stack */
    MOST_OPERANDS = 5
};

static clpool_tensor draw_any(attempt *t, int least_rank, int most_rank) {
    return draw_tensor(&t->from, least_rank + draw_choice(&t->from, most_rank - least_rank + 1));
}

/* Mostly of this type, in any layout. */
static clpool_tensor shaped(attempt *t, clpool_dtype dtype, int rank, const int64_t *shape) {
    dtype = draw_rarely(&t->from) ? (clpool_dtype)draw_below(&t->from, CLPOOL_BOOL + 1) : dtype;
    return clpool_tensor_dense(NULL, dtype, draw_below(&t->from, CLPOOL_COLUMN_MAJOR + 1), rank,
                               shape);
}

static clpool_tensor like(attempt *t, const clpool_tensor *model) {
    return draw_rarely(&t->from) ? shaped(t, model->dtype, model->rank, model->shape)
                                 : clpool_tensor_like(model, model->dtype, NULL);
}

/* The model's shape, in which these axes have one element, or are left out. */
static clpool_tensor without(attempt *t, const clpool_tensor *model, clpool_dtype dtype,
                             unsigned axes, bool keeps_ones) {
    int64_t shape[CLPOOL_MAX_RANK] = {0};
    int rank = 0;
    for (int axis = 0; axis < model->rank && axis < CLPOOL_MAX_RANK; axis++)
        if (keeps_ones || !(axes >> axis & 1))
            shape[rank++] = axes >> axis & 1 ? 1 : model->shape[axis];
    return shaped(t, dtype, rank, shape);
}

static clpool_tensor broadcast(attempt *t, const clpool_tensor *model) {
    unsigned axes = (unsigned)draw_below(&t->from, 256);
    return without(t, model, model->dtype, axes, axes & (axes + 1)); /* leading ones are left out */
}

static clpool_dtype draw_index_type(attempt *t) {
    return draw_below(&t->from, 2) ? CLPOOL_INT32 : CLPOOL_INT64;
}

static int draw_axis(attempt *t) {
    return draw_rarely(&t->from) ? (int)draw_number(&t->from) : (draw_below(&t->from, 16) ^ 8) - 8;
}

void try_elementwise(attempt *t) {
    int functions = 0;
    while (clpool_function_name(functions))
        functions++;
    clpool_function function = draw_choice(&t->from, functions);
    clpool_tensor y = draw_any(t, 0, CLPOOL_MAX_RANK);
    clpool_operand operands[MOST_OPERANDS] = {0};
    int count = clpool_function_operands(function) + draw_choice(&t->from, 1);
    for (int i = 0; i < count; i++)
        if (!(operands[i].tensor = maybe_give(t, broadcast(t, &y)))) {
            operands[i].number = draw_real(&t->from);
            operands[i].integer = draw_number(&t->from);
        }
    CALL(elementwise, function, draw_choice(&t->from, 1) ? NULL : operands, count, give(t, y));
}

void try_reduction(attempt *t) {
    clpool_reduction reduction = {.kind = draw_choice(&t->from, CLPOOL_REDUCE_ALL + 1)};
    reduction.axes = draw_rarely(&t->from) ? ~0u : (uint32_t)draw_below(&t->from, 256);
    reduction.p = draw_real(&t->from);
    reduction.correction = draw_real(&t->from);
    clpool_tensor x = draw_any(t, 0, CLPOOL_MAX_RANK);
    clpool_tensor y = without(t, &x, x.dtype, reduction.axes, draw_below(&t->from, 2));
    bool has_indices = reduction.kind == CLPOOL_REDUCE_MIN || reduction.kind == CLPOOL_REDUCE_MAX;
    CALL(reduce, SETTINGS(reduction), give(t, x), maybe_give(t, y),
         has_indices || draw_rarely(&t->from)
             ? maybe_give(t, shaped(t, draw_index_type(t), y.rank, y.shape))
             : NULL);
}

void try_norm(attempt *t) {
    int which = draw_below(&t->from, 4);
    clpool_norm norm = {.groups = draw_number(&t->from)};
    norm.training = draw_below(&t->from, 2);
    norm.eps = draw_real(&t->from);
    norm.momentum = draw_real(&t->from);
    clpool_tensor x = draw_any(t, 2, CLPOOL_MAX_RANK - 1);
    int64_t groups = norm.groups ? norm.groups : 1;
    if (which >= 2 && !draw_rarely(&t->from)) {
        x.shape[1] = (int64_t)((uint64_t)x.shape[1] * (uint64_t)groups);
        x = like(t, &x);
    }
    clpool_tensor channels = shaped(t, x.dtype, 1, &x.shape[1]);
    clpool_dtype sums = x.dtype == CLPOOL_FLOAT64 ? CLPOOL_FLOAT64 : CLPOOL_FLOAT32;
    clpool_tensor statistics = which < 2 ? shaped(t, sums, 1, &x.shape[1])
                                         : shaped(t, sums, 2, (int64_t[]){x.shape[0], groups});
    const clpool_tensor *given = give(t, x), *weight = maybe_give(t, channels),
                        *mean = maybe_give(t, statistics),
                        *rstd = mean ? give(t, statistics) : NULL, *y = give(t, like(t, &x)),
                        *first = maybe_give(t, channels);
    t->epilogue.residual = draw_rarely(&t->from) ? give(t, like(t, &x)) : NULL;
    if (which == 0)
        CALL(batch_norm, SETTINGS(norm), given, weight, maybe_give(t, channels), first,
             first ? give(t, channels) : NULL, y, mean, rstd);
    else if (which == 1)
        CALL(batch_norm_backward, SETTINGS(norm), given, weight, mean, rstd, y,
             maybe_give(t, like(t, &x)), first, maybe_give(t, channels));
    else if (which == 2)
        CALL(group_norm, SETTINGS(norm), given, weight, first, y, mean, rstd);
    else
        CALL(group_norm_backward, SETTINGS(norm), given, weight, mean, rstd, y,
             maybe_give(t, like(t, &x)), first, maybe_give(t, channels));
}

void try_softmax(attempt *t) {
    int which = draw_below(&t->from, 4), axis = draw_axis(t);
    clpool_tensor x = draw_any(t, 1, CLPOOL_MAX_RANK);
    const clpool_tensor *first = give(t, x), *second = give(t, like(t, &x));
    if (which == 0)
        CALL(softmax, axis, first, second);
    else if (which == 1)
        CALL(log_softmax, axis, first, second);
    else if (which == 2)
        CALL(softmax_backward, axis, first, second, give(t, like(t, &x)));
    else
        CALL(log_softmax_backward, axis, first, second, give(t, like(t, &x)));
}

void try_loss(attempt *t) {
    clpool_loss settings = {.reduction = draw_choice(&t->from, CLPOOL_LOSS_EACH + 1)};
    settings.has_ignored_label = draw_below(&t->from, 2);
    settings.ignored_label = draw_number(&t->from);
    clpool_tensor x = draw_any(t, 2, CLPOOL_MAX_RANK);
    clpool_tensor loss = without(t, &x, x.dtype, settings.reduction == CLPOOL_LOSS_EACH ? 2 : ~0u,
                                 settings.reduction == CLPOOL_LOSS_SUM);
    const clpool_tensor *target =
        give(t, draw_below(&t->from, 2) ? like(t, &x) : without(t, &x, CLPOOL_INT64, 2, false));
    const clpool_tensor *weights = maybe_give(t, shaped(t, x.dtype, 1, &x.shape[1]));
    if (draw_below(&t->from, 2))
        CALL(cross_entropy_backward, SETTINGS(settings), give(t, x), target, weights,
             maybe_give(t, loss), give(t, like(t, &x)));
    else
        CALL(cross_entropy, SETTINGS(settings), give(t, x), target, weights, give(t, loss),
             maybe_give(t, shaped(t, draw_index_type(t), 0, NULL)));
}

void try_gather(attempt *t) {
    int axis = draw_axis(t);
    clpool_tensor x = draw_any(t, 1, CLPOOL_MAX_RANK), y = x;
    unsigned along = (axis < 0 ? (unsigned)axis + (unsigned)x.rank : (unsigned)axis) % 8;
    y.shape[draw_below(&t->from, CLPOOL_MAX_RANK)] /= 1 + draw_below(&t->from, 3);
    y.shape[along] = draw_length(&t->from);
    y = like(t, &y);
    clpool_tensor indices = draw_below(&t->from, 2)
                                ? shaped(t, draw_index_type(t), 1, &y.shape[along])
                                : shaped(t, draw_index_type(t), y.rank, y.shape);
    if (draw_below(&t->from, 2))
        CALL(gather_backward, axis, give(t, y), give(t, indices), give(t, x));
    else
        CALL(gather, axis, give(t, x), give(t, indices), give(t, y));
}

void try_random(attempt *t) {
    int which = draw_below(&t->from, 4);
    clpool_random stream = {.offset = (uint64_t)draw_number(&t->from)};
    double first = draw_real(&t->from), second = draw_real(&t->from);
    clpool_tensor y = draw_any(t, 0, CLPOOL_MAX_RANK);
    if (which == 0)
        CALL(uniform, SETTINGS(stream), first, second, give(t, y));
    else if (which == 1)
        CALL(normal, SETTINGS(stream), first, second, give(t, y));
    else if (which == 2)
        CALL(bernoulli, SETTINGS(stream), first, maybe_give(t, broadcast(t, &y)), give(t, y));
    else
        CALL(dropout, SETTINGS(stream), first, give(t, like(t, &y)), give(t, y),
             maybe_give(t, shaped(t, CLPOOL_BOOL, y.rank, y.shape)));
}

static clpool_parameter draw_parameter(attempt *t, const clpool_tensor *model) {
    clpool_parameter made = {.value = give(t, like(t, model))};
    made.gradient = give(t, like(t, model));
    made.mean = give(t, like(t, model));
    made.square = give(t, like(t, model));
    made.largest_square = maybe_give(t, like(t, model));
    return made;
}

void try_optimizer(attempt *t) {
    clpool_optimizer o = {.step = draw_length(&t->from)};
    double *numbers[] = {&o.learning_rate, &o.weight_decay, &o.momentum, &o.dampening,
                         &o.beta1,         &o.beta2,        &o.eps};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        *numbers[i] = draw_real(&t->from);
    int flags = draw_below(&t->from, 16), count = 1 + draw_choice(&t->from, MOST_PARAMETERS);
    o.nesterov = flags & 1, o.decoupled_weight_decay = flags & 2, o.maximize = flags & 4;
    clpool_parameter parameters[MOST_PARAMETERS + 1], updates[MOST_PARAMETERS + 1];
    for (int i = 0; i < count; i++) {
        clpool_tensor value = draw_any(t, 0, CLPOOL_MAX_RANK);
        parameters[i] = draw_parameter(t, &value);
        if (draw_rarely(&t->from)) {
            updates[i] = draw_parameter(t, &value);
            parameters[i].updated = SETTINGS(updates[i]);
        }
    }
    count = draw_rarely(&t->from) ? -count : count;
    if (flags & 8)
        CALL(adam, SETTINGS(o), SETTINGS(*parameters), count);
    else
        CALL(sgd, SETTINGS(o), SETTINGS(*parameters), count);
}

void try_resampling(attempt *t) {
    int which = draw_below(&t->from, 4);
    clpool_resizing resizing = {.mode = draw_choice(&t->from, CLPOOL_LINEAR + 1)};
    resizing.align_corners = draw_below(&t->from, 4) == 3;
    clpool_border border = {.mode = draw_choice(&t->from, CLPOOL_BORDER_CIRCULAR + 1)};
    border.value = draw_real(&t->from);
    clpool_tensor x = draw_any(t, 3, 5), y = x;
    for (int i = 0; i < 3; i++) {
        resizing.factors[i] = draw_rarely(&t->from) ? draw_real(&t->from) : 0;
        border.low[i] = draw_number(&t->from);
        y.shape[2 + i] = draw_length(&t->from);
        if (which >= 2 && !draw_rarely(&t->from))
            y.shape[2 + i] = (int64_t)((uint64_t)y.shape[2 + i] - 1 + (uint64_t)x.shape[2 + i] +
                                       (uint64_t)border.low[i]);
    }
    y = like(t, &y);
    if (which == 0)
        CALL(resize, SETTINGS(resizing), give(t, x), give(t, y));
    else if (which == 1)
        CALL(resize_backward, SETTINGS(resizing), give(t, y), give(t, x));
    else if (which == 2)
        CALL(pad, SETTINGS(border), give(t, x), give(t, y));
    else
        CALL(pad_backward, SETTINGS(border), give(t, y), give(t, x));
}

static clpool_tensor draw_matrix(attempt *t, const clpool_tensor *c, int64_t rows,
                                 int64_t columns) {
    int form = draw_below(&t->from, 4), rank = form == 1 || c->rank < 3 ? 2 : 3;
    int64_t shape[] = {form == 2 ? 1 : c->shape[0], rows, columns};
    return shaped(t, c->dtype, rank, shape + 3 - rank);
}

void try_product(attempt *t) {
    clpool_tensor c = draw_any(t, 2, 3);
    const int64_t *sides = c.shape + (c.rank == 3), terms = draw_length(&t->from);
    t->epilogue.residual = draw_rarely(&t->from) ? give(t, like(t, &c)) : NULL;
    CALL(matmul, give(t, draw_matrix(t, &c, sides[0], terms)),
         give(t, draw_matrix(t, &c, terms, sides[1])),
         maybe_give(t, shaped(t, c.dtype, 1, &sides[1])), give(t, c));
}
