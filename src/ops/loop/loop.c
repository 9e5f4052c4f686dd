#include "ops/loop/loop.h"

#include "core/arithmetic.h"

#include <inttypes.h>

clp_shape clp_shape_of(const clpool_tensor *tensor) {
    clp_shape shape = {.rank = tensor->rank};
    memcpy(shape.lengths, tensor->shape, (size_t)tensor->rank * sizeof *tensor->shape);
    return shape;
}

unsigned clp_all_axes(const clp_shape *shape) {
    return CLP_AXIS(shape->rank) - 1;
}

int64_t clp_count_indices(const clp_shape *shape, unsigned axes) {
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        count *= axes & CLP_AXIS(axis) ? shape->lengths[axis] : 1;
    return count;
}

clp_shape clp_with_ones(clp_shape shape, unsigned axes) {
    for (int axis = 0; axis < shape.rank; axis++)
        shape.lengths[axis] = axes & CLP_AXIS(axis) ? 1 : shape.lengths[axis];
    return shape;
}

clp_shape clp_only(const clp_shape *shape, unsigned axes) {
    clp_shape kept = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        if (axes & CLP_AXIS(axis))
            kept.lengths[kept.rank++] = shape->lengths[axis];
    return kept;
}

static clp_text text_of(int rank, const int64_t *lengths) {
    return rank ? clp_shape_text(rank, lengths) : (clp_text){"a single number"};
}

clpool_status clp_check_has_shape(const clp_call *call, size_t number, clp_shape wanted) {
    const clpool_tensor *given = call->tensors[number];
    if (!given ||
        (given->rank == wanted.rank &&
         memcmp(given->shape, wanted.lengths, (size_t)wanted.rank * sizeof *given->shape) == 0))
        return CLPOOL_OK;
    return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, but must be %s",
                    clp_arg_name(call->op, number), text_of(given->rank, given->shape).text,
                    text_of(wanted.rank, wanted.lengths).text);
}

clpool_status clp_check_broadcasts(const clp_call *call, size_t number, const clp_shape *to) {
    const clpool_tensor *given = call->tensors[number];
    bool fits = !given || given->rank <= to->rank;
    for (int back = 1; given && fits && back <= given->rank; back++)
        fits = given->shape[given->rank - back] == 1 ||
               given->shape[given->rank - back] == to->lengths[to->rank - back];
    return fits ? CLPOOL_OK
                : CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s is %s, which does not broadcast to %s",
                           clp_arg_name(call->op, number), text_of(given->rank, given->shape).text,
                           text_of(to->rank, to->lengths).text);
}

clpool_status clp_check_index_type(const clp_call *call, size_t number) {
    const clpool_tensor *given = call->tensors[number];
    if (!given || given->dtype == CLPOOL_INT32 || given->dtype == CLPOOL_INT64)
        return CLPOOL_OK;
    return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but must be int32 or int64",
                    clp_arg_name(call->op, number), clpool_dtype_name(given->dtype));
}

clpool_status clp_find_axis(const clp_call *call, size_t number, int64_t axis, int *found) {
    int rank = call->tensors[number]->rank;
    if (axis < -rank || axis >= rank)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "the axis is %" PRId64 ", but %s has %d axes",
                        axis, clp_arg_name(call->op, number), rank);
    *found = (int)(axis < 0 ? axis + rank : axis);
    return CLPOOL_OK;
}

clp_slot clp_constant_slot(int type) {
    return (clp_slot){type, .buffer = CLP_NO_BUFFER};
}

clp_slot clp_tensor_slot(const clp_call *call, size_t number, unsigned axes, int absent) {
    const clpool_tensor *tensor = call->tensors[number];
    if (!tensor || clpool_tensor_elements(tensor) == 0)
        return clp_constant_slot(absent);
    clp_slot slot = {(int)tensor->dtype, (int)number, .offset = tensor->offset};
    for (int axis = AXES - 1, own = tensor->rank - 1; axis >= 0 && own >= 0; axis--)
        if (axes & CLP_AXIS(axis)) {
            slot.strides[axis] = tensor->shape[own] > 1 ? tensor->strides[own] : 0;
            own--;
        }
    return slot;
}

/* Returns how many indices there are. */
static int64_t pack(clp_slot *slot, const clp_shape *shape, unsigned axes, const int *order) {
    int64_t extent = 1;
    for (int i = 0; i < shape->rank; i++)
        if (axes & CLP_AXIS(order[i]) && shape->lengths[order[i]] != 1) {
            slot->strides[order[i]] = extent;
            extent *= shape->lengths[order[i]];
        }
    return extent;
}

clp_slot clp_position_slot(const clp_shape *shape, unsigned axes) {
    clp_slot slot = clp_constant_slot(A_POSITION);
    int order[AXES];
    clp_order_axes(shape, &slot, order);
    pack(&slot, shape, axes, order);
    return slot;
}

/* An axis along which the slot does not move is outermost. */
static uint64_t distance_along(const clp_slot *slot, int axis) {
    return (uint64_t)clp_abs(slot->strides[axis]) - 1;
}

void clp_order_axes(const clp_shape *shape, const clp_slot *slot, int *order) {
    for (int done = 0; done < shape->rank; done++) {
        int axis = shape->rank - 1 - done, at = done;
        for (; at > 0 && distance_along(slot, order[at - 1]) > distance_along(slot, axis); at--)
            order[at] = order[at - 1];
        order[at] = axis;
    }
}

clp_slot clp_scratch_slot(clp_loops *loops, const clp_shape *shape, unsigned axes,
                          const clp_slot *model) {
    clp_slot slot = {(int)loops->dtype, CLP_SCRATCH_BUFFER, .offset = loops->scratch_elements};
    int order[AXES];
    clp_order_axes(shape, model, order);
    int64_t elements = pack(&slot, shape, axes, order);
    loops->scratch_elements += clp_round_up(elements, 16);
    return elements ? slot : clp_constant_slot(A_ZERO);
}

clp_slot clp_tensor_or_scratch(const clp_call *call, size_t number, clp_loops *loops,
                               const clp_shape *shape, unsigned axes, const clp_slot *model) {
    return call->tensors[number] ? clp_tensor_slot(call, number, axes, A_ZERO)
                                 : clp_scratch_slot(loops, shape, axes, model);
}

clp_loop *clp_add_loop(clp_loops *loops, int function, clp_shape shape, unsigned reduced,
                       const clp_slot *inputs, int input_count, const clp_slot *outputs,
                       int output_count) {
    clp_loop *loop = &loops->each[loops->count++];
    *loop = (clp_loop){function,    shape,        reduced & clp_all_axes(&shape),
                       input_count, output_count, .skipped = true};
    for (int i = 0; i < SLOTS; i++)
        loop->slots[i] = i < input_count ? inputs[i] : clp_constant_slot(A_ZERO);
    for (int i = 0; i < output_count; i++) {
        loop->slots[OUT(i)] = outputs[i];
        loop->skipped &= outputs[i].type == A_ZERO;
    }
    loop->skipped |= clp_count_indices(&shape, ~reduced) == 0;
    return loop;
}
