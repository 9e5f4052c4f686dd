/* What makes a partition valid, and the shapes that it gives. */
#include <inttypes.h>
#include <stdio.h>

#include "core/error.h"
#include "core/overlap.h"
#include "core/tensor.h"
#include "ops/split/family.h"

#include "core/arithmetic.h"
static clp_text name_part(const char *parts_name, int part) {
    clp_text name;
    snprintf(name.text, sizeof name.text, "%s[%d]", parts_name, part);
    return name;
}

static int cut_axis(const clpool_partition *partition, int rank) {
    return partition->axis < 0 ? partition->axis + rank : partition->axis;
}

clpool_status clp_check_partition(const clpool_partition *partition, const char *parts_name,
                                  const clpool_tensor *parts) {
    if (!partition)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "partition is NULL");
    CLP_TRY(clp_check_reserved("partition", partition->reserved, sizeof partition->reserved));
    if (partition->count < 1 || partition->count > CLPOOL_MAX_PARTS)
        return CLP_FAIL(partition->count < 1 ? CLPOOL_INVALID_ARGUMENT : CLPOOL_TOO_LARGE,
                        "the count of parts is %d; it must be 1 to %d", partition->count,
                        CLPOOL_MAX_PARTS);
    return parts ? CLPOOL_OK : CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s is NULL", parts_name);
}

static clpool_status check_axis(const clpool_partition *partition, const char *name,
                                const clpool_tensor *model) {
    CLP_TRY(clp_check_shape(name, model));
    if (model->rank == 0)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s is a scalar, which has no axis %d", name,
                        partition->axis);
    if (partition->axis < -model->rank || partition->axis >= model->rank)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                        "the axis is %d, but %s is %s, whose axes are %d to %d", partition->axis,
                        name, clp_shape_text(model->rank, model->shape).text, -model->rank,
                        model->rank - 1);
    return CLPOOL_OK;
}

static clpool_status check_fit(const char *name, const clpool_tensor *part, const char *model_name,
                               const clpool_tensor *model, int axis) {
    CLP_TRY(clp_check_shape(name, part));
    if (part->dtype != model->dtype)
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is %s, but %s is %s", name,
                        clpool_dtype_name(part->dtype), model_name,
                        clpool_dtype_name(model->dtype));
    if (part->rank != model->rank)
        return CLP_FAIL(CLPOOL_SHAPE_MISMATCH, "%s has rank %d, but %s has rank %d", name,
                        part->rank, model_name, model->rank);
    for (int i = 0; i < model->rank; i++)
        if (i != axis && part->shape[i] != model->shape[i])
            return CLP_FAIL(
                CLPOOL_SHAPE_MISMATCH,
                "%s is %s and %s is %s: they differ on axis %d, and may only on axis %d", name,
                clp_shape_text(part->rank, part->shape).text, model_name,
                clp_shape_text(model->rank, model->shape).text, i, axis);
    return CLPOOL_OK;
}

/* Checks that the parts are like the model off the axis, and adds up their sizes on it. */
static clpool_status measure_parts(const clpool_partition *partition, const char *parts_name,
                                   const clpool_tensor *parts, const char *model_name,
                                   const clpool_tensor *model, int64_t *total) {
    CLP_TRY(check_axis(partition, model_name, model));
    int axis = cut_axis(partition, model->rank);
    *total = 0;
    for (int i = 0; i < partition->count; i++) {
        CLP_TRY(check_fit(name_part(parts_name, i).text, &parts[i], model_name, model, axis));
        if (clp_add_overflows(*total, parts[i].shape[axis], total))
            return CLP_FAIL(CLPOOL_TOO_LARGE, "the sizes on axis %d overflow at %s[%d]", axis,
                            parts_name, i);
    }
    return CLPOOL_OK;
}

static clpool_status check_cover(const clpool_partition *partition, const char *parts_name,
                                 const clpool_tensor *parts, const char *whole_name,
                                 const clpool_tensor *whole) {
    int64_t total;
    CLP_TRY(measure_parts(partition, parts_name, parts, whole_name, whole, &total));
    int axis = cut_axis(partition, whole->rank), last = 0;
    if (total == whole->shape[axis])
        return CLPOOL_OK;
    int64_t end = parts[0].shape[axis];
    while (end <= whole->shape[axis] && last + 1 < partition->count)
        end += parts[++last].shape[axis];
    return CLP_FAIL(CLPOOL_SHAPE_MISMATCH,
                    "the parts add up to %" PRId64 " on axis %d, but %s is %s, with %" PRId64
                    " there: %s[%d] ends at %" PRId64,
                    total, axis, whole_name, clp_shape_text(whole->rank, whole->shape).text,
                    whole->shape[axis], parts_name, last, end);
}

clpool_status clp_check_split(const clp_call *call, const clpool_device *device,
                              const clpool_launch *launch, clp_geometry *geometry) {
    const char *whole_name = call->op->args[CLP_WHOLE], *parts_name = call->op->args[CLP_LIST];
    const clpool_tensor *whole = call->tensors[CLP_WHOLE];
    clpool_partition partition = {.axis = call->attrs->axis, .count = (int)call->list_count};
    if (launch->accumulate && !((const clp_split_op *)call->op)->accumulates)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "accumulate is set, but only the gradients of "
                                                 "split and concat can add into their output");
    CLP_TRY(clp_check_operand(whole_name, whole, clp_joins(call)));
    CLP_TRY(check_cover(&partition, parts_name, call->list, whole_name, whole));
    for (int i = 0; i < partition.count; i++)
        if (!clp_is_dropped(call, (size_t)i))
            CLP_TRY(
                clp_check_operand(name_part(parts_name, i).text, &call->list[i], !clp_joins(call)));
    if (launch->accumulate && whole->dtype == CLPOOL_FLOAT64 && !device->has_float64)
        return CLP_FAIL(CLPOOL_UNSUPPORTED, "%s is float64, which the device \"%s\" cannot add",
                        whole_name, device->name);
    if (launch->accumulate && whole->dtype == CLPOOL_BOOL)
        return CLP_FAIL(CLPOOL_TYPE_MISMATCH, "%s is bool, which cannot be added", whole_name);
    geometry->axis = cut_axis(&partition, whole->rank);
    return clp_check_variant_name(launch->variant);
}

static clpool_tensor resized(const clpool_tensor *model, int axis, int64_t size) {
    clpool_tensor sized = *model;
    sized.shape[axis] = size;
    return clpool_tensor_like(model, model->dtype, sized.shape);
}

static clpool_status describe_parts(const clpool_partition *partition, const clpool_tensor *x,
                                    const int64_t *sizes, clpool_tensor *parts) {
    CLP_TRY(clp_check_partition(partition, "parts", parts));
    if (!sizes)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "sizes is NULL");
    CLP_TRY(check_axis(partition, "x", x));
    for (int i = 0; i < partition->count; i++)
        parts[i] = resized(x, cut_axis(partition, x->rank), sizes[i]);
    return check_cover(partition, "parts", parts, "x", x);
}

clpool_status clpool_describe_parts(const clpool_partition *partition, const clpool_tensor *x,
                                    const int64_t *sizes, clpool_tensor *parts) {
    return clp_blame("describe_parts", describe_parts(partition, x, sizes, parts));
}

static clpool_status describe_joined(const clpool_partition *partition, const clpool_tensor *parts,
                                     clpool_tensor *y) {
    CLP_TRY(clp_check_partition(partition, "parts", parts));
    if (!y)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "y is NULL");
    int64_t total;
    CLP_TRY(measure_parts(partition, "parts", parts, "parts[0]", parts, &total));
    int axis = cut_axis(partition, parts->rank);
    const clpool_tensor *largest = NULL;
    for (int i = 0; i < partition->count; i++)
        if (!(partition->dropped && partition->dropped[i]) &&
            (!largest || parts[i].shape[axis] > largest->shape[axis]))
            largest = &parts[i];
    clpool_tensor in_c_order =
        clpool_tensor_dense(NULL, parts->dtype, CLPOOL_CHANNELS_FIRST, parts->rank, parts->shape);
    *y = resized(largest ? largest : &in_c_order, axis, total);
    return clp_check_shape("y", y);
}

clpool_status clpool_describe_joined(const clpool_partition *partition, const clpool_tensor *parts,
                                     clpool_tensor *y) {
    return clp_blame("describe_joined", describe_joined(partition, parts, y));
}
