#include "ops/split/problem.h"

#include <string.h>

#include "core/arithmetic.h"
#include "core/tensor.h"

_Static_assert(CLP_SPLIT_AXES == CLPOOL_MAX_RANK, "kernels take any rank");

/* Half of int's range, which leaves room to round up to tiles. */
static const int64_t small_offset = INT64_C(1) << 30;

static void swap(clp_word *words, int one, int other) {
    clp_word kept = words[one];
    words[one] = words[other];
    words[other] = kept;
}

void clp_swap_split_axes(clp_split_arguments *a, int one, int other) {
    swap(a->shape, one, other);
    swap(a->whole_strides, one, other);
    for (int k = 0; k < a->count; k++)
        swap(a->pieces[k].strides, one, other);
    a->axis = a->axis == one ? other : a->axis == other ? one : a->axis;
}

/* Leaves the pieces' strides in the caller's order of axes. */
static void take_pieces(const clp_call *call, int axis, clp_split_cursor *cursor,
                        clp_problem *problem) {
    clp_split_arguments *a = &problem->arguments;
    const clpool_tensor *whole = call->tensors[CLP_WHOLE];
    for (; cursor->part < call->list_count;
         cursor->position += call->list[cursor->part++].shape[axis]) {
        const clpool_tensor *part = &call->list[cursor->part];
        bool dropped = clp_is_dropped(call, cursor->part);
        if (part->shape[axis] == 0 || (dropped && (!a->joins || problem->adds)))
            continue;
        if (a->count == CLP_SPLIT_PIECES)
            return;
        problem->parts[a->count] = dropped ? CLP_ZEROS : (int)cursor->part;
        problem->positions[a->count] = cursor->position;
        problem->bytes += (dropped ? 1 : 2) * clpool_tensor_elements(part) *
                          (int64_t)clpool_dtype_size(part->dtype);
        clp_piece *piece = &a->pieces[a->count++];
        piece->size = part->shape[axis];
        piece->whole_offset = whole->offset + cursor->position * whole->strides[axis];
        if (dropped)
            continue;
        piece->offset = part->offset;
        memcpy(piece->strides, part->strides, (size_t)part->rank * sizeof *part->strides);
        problem->small_offsets &= clp_tensor_span(part).end < small_offset;
    }
}

/* Whether the caller's axis `outer` carries on, in every tensor, where the axes so far end. A piece
 * of size 1 never steps along the cut axis, so any stride will do there. */
static bool continues(const clp_problem *problem, const clp_split_arguments *given, int outer) {
    const clp_split_arguments *a = &problem->arguments;
    int inner = a->rank - 1;
    if (inner < 0 || inner == a->axis)
        return false;
    if (given->shape[outer] > 1 &&
        given->whole_strides[outer] != a->whole_strides[inner] * a->shape[inner])
        return false;
    for (int k = 0; k < a->count; k++)
        if ((outer != given->axis || given->pieces[k].size > 1) &&
            given->pieces[k].strides[outer] != a->pieces[k].strides[inner] * a->shape[inner])
            return false;
    return true;
}

static void add_axis(clp_problem *problem, const clp_split_arguments *given, int axis) {
    clp_split_arguments *a = &problem->arguments;
    bool cut = axis == given->axis;
    if (!continues(problem, given, axis)) {
        a->shape[a->rank] = 1;
        a->whole_strides[a->rank] = given->shape[axis] > 1 ? given->whole_strides[axis] : 1;
        for (int k = 0; k < a->count; k++)
            a->pieces[k].strides[a->rank] =
                cut && given->pieces[k].size == 1 && problem->parts[k] != CLP_ZEROS
                    ? 1
                    : given->pieces[k].strides[axis];
        a->rank++;
    }
    int64_t *length = &a->shape[a->rank - 1];
    for (int k = 0; cut && k < a->count; k++) {
        a->pieces[k].size *= *length;
        problem->positions[k] *= *length;
    }
    *length *= given->shape[axis];
    if (cut)
        a->axis = a->rank - 1;
}

/* Orders the axes as the whole's memory does, drops those of length 1 and merges neighbours. */
static void canonicalise(const clpool_tensor *whole, int axis, clp_problem *problem) {
    clp_split_arguments *a = &problem->arguments, given = *a;
    given.axis = axis;
    memcpy(given.shape, whole->shape, sizeof given.shape);
    memcpy(given.whole_strides, whole->strides, sizeof given.whole_strides);
    for (int k = 0; k < a->count; k++)
        memset(a->pieces[k].strides, 0, sizeof a->pieces[k].strides);
    int order[CLPOOL_MAX_RANK] = {0};
    clp_axes_by_stride(whole, order);
    a->axis = -1;
    for (int i = whole->rank - 1; i >= 0; i--)
        if (whole->shape[order[i]] > 1)
            add_axis(problem, &given, order[i]);
    if (whole->shape[axis] == 1)
        add_axis(problem, &given, axis);
    if (a->rank == 1)
        a->shape[a->rank++] = 1;
    problem->length = a->shape[a->axis];
}

bool clp_pose_split(const clp_call *call, int axis, clp_setup setup, clp_split_cursor *cursor,
                    clp_problem *problem) {
    const clpool_tensor *whole = call->tensors[CLP_WHOLE];
    int64_t elements = clpool_tensor_elements(whole);
    *problem = (clp_problem){.arguments = {.joins = clp_joins(call)},
                             .dtype = whole->dtype,
                             .adds = setup.accumulate,
                             .small_offsets = !setup.wide && clp_max(clp_tensor_span(whole).end,
                                                                     elements) < small_offset,
                             .cuts_batch = axis == 0};
    if (elements > 0)
        take_pieces(call, axis, cursor, problem);
    if (problem->arguments.count == 0)
        return false;
    canonicalise(whole, axis, problem);
    return true;
}
