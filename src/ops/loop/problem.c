#include "ops/loop/problem.h"

#include "core/arithmetic.h"

#define SMALL ((int64_t)1 << 30)

static bool continues(const clp_loop_arguments *a, int inner, const clp_loop *loop, int axis) {
    for (int s = 0; s < SLOTS; s++) {
        int64_t next;
        if (clp_mul_overflows(a->views[s].strides[inner], a->shape[inner], &next) ||
            next != loop->slots[s].strides[axis])
            return false;
    }
    return true;
}

static void add_axis(clp_loop_arguments *a, const clp_loop *loop, int axis) {
    bool reduced = loop->reduced & CLP_AXIS(axis);
    int count = reduced ? a->reduced : a->kept, inner = reduced ? AXES - count : count - 1;
    if (count > 0 && continues(a, inner, loop, axis)) {
        a->shape[inner] *= loop->shape.lengths[axis];
        return;
    }
    int place = reduced ? INNER_REDUCED - a->reduced++ : a->kept++;
    a->shape[place] = loop->shape.lengths[axis];
    for (int s = 0; s < SLOTS; s++)
        a->views[s].strides[place] = loop->slots[s].strides[axis];
}

static bool has_small_offsets(const clp_loop_arguments *a) {
    for (int s = 0; s < SLOTS; s++) {
        double end =
            (double)a->views[s].offset + (double)clp_abs(a->index_stride) * (double)a->parameter;
        for (int axis = 0; axis < AXES; axis++)
            end += (double)clp_abs(a->views[s].strides[axis]) * (double)a->shape[axis];
        if (end >= SMALL)
            return false;
    }
    return a->results < SMALL && a->terms < SMALL;
}

clp_problem clp_pose_loop(const clp_loop *loop, clpool_dtype dtype, clp_setup setup) {
    clp_problem problem = {dtype,
                           .arguments = {.results = clp_count_indices(&loop->shape, ~loop->reduced),
                                         .terms = clp_count_indices(&loop->shape, loop->reduced),
                                         .parameter = loop->parameter,
                                         .index_stride = loop->index_stride,
                                         .parts = 1,
                                         .function = (short)loop->function,
                                         .outputs = (short)loop->outputs}};
    clp_loop_arguments *a = &problem.arguments;
    for (int s = 0; s < SLOTS; s++) {
        a->views[s].offset = loop->slots[s].offset;
        a->types |= (int64_t)loop->slots[s].type << 4 * s;
    }
    for (int axis = 0; axis < AXES; axis++)
        a->shape[axis] = 1;
    int order[AXES];
    clp_order_axes(&loop->shape, &loop->slots[loop->function < FIRST_REDUCTION ? OUT(0) : 0],
                   order);
    for (int i = 0; i < loop->shape.rank; i++) {
        if (loop->shape.lengths[order[i]] == 1)
            continue;
        problem.inner_is_reduced |= a->kept == 0 && loop->reduced & CLP_AXIS(order[i]);
        add_axis(a, loop, order[i]);
    }
    problem.small_offsets = !setup.wide && has_small_offsets(a);
    return problem;
}
