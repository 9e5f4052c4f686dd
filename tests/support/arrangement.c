#include "support/arrangement.h"

#include "support/random.h"

/* Wider than any vector, and a multiple of every alignment. */
enum {
    GUARD_ELEMENTS = 128
};

static void order_innermost_first(const arrangement *how, int count, int *order) {
    int spatial = count - FIRST_SPATIAL_AXIS;
    for (int i = 0; i < count; i++) {
        if (how->order == ORDER_NHWC && i <= spatial)
            order[i] = i == 0 ? CHANNEL_AXIS : count - i;
        else if (how->order == ORDER_COLUMN_MAJOR && i < spatial)
            order[i] = FIRST_SPATIAL_AXIS + i;
        else
            order[i] = count - 1 - i;
    }
    random_source source = random_from(how->permutation, 0);
    for (int i = 1; how->order == ORDER_PERMUTED && i < count; i++) {
        int64_t other = random_between(&source, 0, i);
        int axis = order[i];
        order[i] = order[other];
        order[other] = axis;
    }
}

int64_t arrange(const arrangement *how, bool has_batch, clpool_tensor *view) {
    int missing = has_batch ? 0 : 1;
    int order[AXIS_LIMIT];
    order_innermost_first(how, view->rank + missing, order);
    int64_t guard = how->unguarded ? 0 : GUARD_ELEMENTS;
    int64_t first = how->unguarded ? 0 : guard + how->offset;
    int64_t pitch = 1;
    int64_t reach = 1;
    view->offset = first;
    for (int i = 0; i < view->rank + missing; i++) {
        int axis = order[i] - missing;
        if (axis < 0)
            continue;
        view->strides[axis] = 0;
        if (how->broadcast >> order[i] & 1)
            continue;
        int64_t length = view->shape[axis] > 0 ? view->shape[axis] : 1;
        int64_t stride = pitch + how->gaps[order[i]];
        bool reversed = how->reversed >> order[i] & 1;
        view->strides[axis] = reversed ? -stride : stride;
        view->offset += reversed ? (length - 1) * stride : 0;
        reach += (length - 1) * stride;
        pitch = length * stride;
    }
    return first + reach + guard;
}
