#include "core/tensor.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/arithmetic.h"
#include "core/error.h"

/* Leaves room to turn elements into bytes, and to add two spans, without overflow. */
#define MAX_ELEMENTS ((int64_t)1 << 58)

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [CLPOOL_FLOAT32] = {"float32", 4}, [CLPOOL_FLOAT64] = {"float64", 8},
    [CLPOOL_FLOAT16] = {"float16", 2}, [CLPOOL_BFLOAT16] = {"bfloat16", 2},
    [CLPOOL_UINT8] = {"uint8", 1},     [CLPOOL_INT8] = {"int8", 1},
    [CLPOOL_UINT16] = {"uint16", 2},   [CLPOOL_INT32] = {"int32", 4},
    [CLPOOL_INT64] = {"int64", 8},     [CLPOOL_INT16] = {"int16", 2},
    [CLPOOL_UINT32] = {"uint32", 4},   [CLPOOL_BOOL] = {"bool", 1},
};

size_t clpool_dtype_size(clpool_dtype dtype) {
    return (size_t)dtype < CLP_COUNT(dtypes) ? dtypes[dtype].size : 0;
}

const char *clpool_dtype_name(clpool_dtype dtype) {
    return (size_t)dtype < CLP_COUNT(dtypes) ? dtypes[dtype].name : NULL;
}

bool clp_same_shape(const clpool_tensor *a, const clpool_tensor *b) {
    return a->rank == b->rank &&
           memcmp(a->shape, b->shape, (size_t)a->rank * sizeof *a->shape) == 0;
}

bool clp_is_float(clpool_dtype dtype) {
    return dtype <= CLPOOL_BFLOAT16;
}

bool clp_is_unsigned(clpool_dtype dtype) {
    return dtype == CLPOOL_UINT8 || dtype == CLPOOL_UINT16 || dtype == CLPOOL_UINT32 ||
           dtype == CLPOOL_BOOL;
}

static clp_text join(int count, const int64_t *values, const char *open, const char *between,
                     const char *close) {
    clp_text out;
    size_t used = (size_t)snprintf(out.text, sizeof out.text, "%s", open);
    for (int i = 0; i < count; i++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRId64,
                                 i ? between : "", values[i]);
    snprintf(out.text + used, sizeof out.text - used, "%s", close);
    return out;
}

clp_text clp_shape_text(int rank, const int64_t *shape) {
    return join(rank, shape, rank ? "" : "a scalar", "x", "");
}

clp_text clp_list_text(int rank, const int64_t *values) {
    return join(rank, values, "(", ", ", ")");
}

static bool rank_is_valid(int rank) {
    return rank >= 0 && rank <= CLPOOL_MAX_RANK;
}

/* Overflow wraps here and is reported when the tensor is used. */
static void pack_strides(clpool_tensor *tensor, const int *outermost_first) {
    uint64_t stride = 1;
    for (int i = tensor->rank - 1; i >= 0; i--) {
        int axis = outermost_first[i];
        tensor->strides[axis] = (int64_t)stride;
        stride *= (uint64_t)clp_max(tensor->shape[axis], 1);
    }
}

static int axis_in_layout(clpool_layout layout, int rank, int position) {
    if (layout == CLPOOL_CHANNELS_LAST && rank > 2 && position > 0)
        return position == rank - 1 ? 1 : position + 1;
    if (layout == CLPOOL_COLUMN_MAJOR && position > 1)
        return rank + 1 - position;
    return position;
}

clpool_tensor clpool_tensor_dense(cl_mem buffer, clpool_dtype dtype, clpool_layout layout, int rank,
                                  const int64_t *shape) {
    clpool_tensor tensor = {.buffer = buffer, .dtype = dtype, .rank = rank};
    if ((!shape && rank > 0) || (unsigned)layout > CLPOOL_COLUMN_MAJOR)
        tensor.rank = -1;
    if (!rank_is_valid(tensor.rank))
        return tensor;
    int order[CLPOOL_MAX_RANK] = {0};
    for (int i = 0; i < rank; i++) {
        tensor.shape[i] = shape[i];
        order[i] = axis_in_layout(layout, rank, i);
    }
    pack_strides(&tensor, order);
    return tensor;
}

static uint64_t magnitude(int64_t stride) {
    return stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
}

/* A broadcast axis says nothing about order, and stays where it is. Where strides are equal, as
 * next to an axis of length 1, the longer axis is the outer one. */
static bool lies_outside(const clpool_tensor *tensor, int a, int b) {
    uint64_t stride_a = magnitude(tensor->strides[a]), stride_b = magnitude(tensor->strides[b]);
    return stride_a != stride_b ? stride_a > stride_b : tensor->shape[a] > tensor->shape[b];
}

void clp_axes_by_stride(const clpool_tensor *tensor, int *axes) {
    for (int i = 0; i < tensor->rank; i++)
        axes[i] = i;
    for (int i = 0; i < tensor->rank; i++)
        for (int j = i + 1; j < tensor->rank; j++) {
            int outer = axes[i], inner = axes[j];
            if (tensor->strides[outer] && tensor->strides[inner] &&
                lies_outside(tensor, inner, outer)) {
                axes[i] = inner;
                axes[j] = outer;
            }
        }
}

clpool_tensor clpool_tensor_like(const clpool_tensor *model, clpool_dtype dtype,
                                 const int64_t *shape) {
    clpool_tensor tensor = {.dtype = dtype, .rank = model ? model->rank : -1};
    if (!model || !rank_is_valid(tensor.rank))
        return tensor;
    for (int i = 0; i < tensor.rank; i++)
        tensor.shape[i] = shape ? shape[i] : model->shape[i];
    int order[CLPOOL_MAX_RANK] = {0};
    clp_axes_by_stride(model, order);
    pack_strides(&tensor, order);
    return tensor;
}

clpool_status clp_check_shape(const char *name, const clpool_tensor *tensor) {
    if (!tensor)
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s is NULL", name);
    if (!rank_is_valid(tensor->rank))
        return CLP_FAIL(tensor->rank < 0 ? CLPOOL_INVALID_ARGUMENT : CLPOOL_TOO_LARGE,
                        "%s has rank %d; it must be 0 to %d", name, tensor->rank, CLPOOL_MAX_RANK);
    if (!clpool_dtype_size(tensor->dtype))
        return CLP_FAIL(CLPOOL_INVALID_ARGUMENT, "%s has the unknown type %d", name,
                        (int)tensor->dtype);
    CLP_TRY(clp_check_reserved(name, tensor->reserved, sizeof tensor->reserved));
    int64_t elements = 1;
    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->shape[i] < 0)
            return CLP_FAIL(CLPOOL_INVALID_ARGUMENT,
                            "%s has the negative size %" PRId64 " on axis %d", name,
                            tensor->shape[i], i);
        if (clp_mul_overflows(elements, clp_max(tensor->shape[i], 1), &elements) ||
            elements > MAX_ELEMENTS)
            return CLP_FAIL(CLPOOL_TOO_LARGE, "%s is %s, which is more than 2^58 elements", name,
                            clp_shape_text(tensor->rank, tensor->shape).text);
    }
    return CLPOOL_OK;
}

static int64_t count_elements(const clpool_tensor *tensor) {
    int64_t elements = 1;
    for (int i = 0; i < tensor->rank; i++)
        elements *= tensor->shape[i];
    return elements;
}

static bool reach_is_bounded(const clpool_tensor *tensor) {
    uint64_t total = magnitude(tensor->offset);
    for (int i = 0; i < tensor->rank && total <= (uint64_t)MAX_ELEMENTS; i++) {
        uint64_t step = magnitude(tensor->strides[i]), steps = (uint64_t)tensor->shape[i] - 1;
        if (step > 0 && steps > (uint64_t)MAX_ELEMENTS / step)
            return false;
        total += step * steps;
    }
    return total <= (uint64_t)MAX_ELEMENTS;
}

clpool_status clp_check_tensor(const char *name, const clpool_tensor *tensor) {
    CLP_TRY(clp_check_shape(name, tensor));
    if (count_elements(tensor) == 0)
        return CLPOOL_OK;
    if (!reach_is_bounded(tensor))
        return CLP_FAIL(CLPOOL_TOO_LARGE,
                        "%s, with offset %" PRId64 " and strides %s, reaches past 2^58 elements",
                        name, tensor->offset, clp_list_text(tensor->rank, tensor->strides).text);
    int64_t first = clp_tensor_span(tensor).first;
    if (first < 0)
        return CLP_FAIL(CLPOOL_OUT_OF_BOUNDS,
                        "%s, with offset %" PRId64 " and strides %s, reaches element %" PRId64
                        ", before the start of its buffer",
                        name, tensor->offset, clp_list_text(tensor->rank, tensor->strides).text,
                        first);
    return CLPOOL_OK;
}

clp_span clp_tensor_span(const clpool_tensor *tensor) {
    if (count_elements(tensor) == 0)
        return (clp_span){0, 0};
    clp_span span = {tensor->offset, tensor->offset + 1};
    for (int i = 0; i < tensor->rank; i++) {
        int64_t reach = tensor->strides[i] * (tensor->shape[i] - 1);
        *(reach < 0 ? &span.first : &span.end) += reach;
    }
    return span;
}

bool clp_is_dense(const clpool_tensor *tensor) {
    if (count_elements(tensor) == 0)
        return true;
    int order[CLPOOL_MAX_RANK] = {0};
    clp_axes_by_stride(tensor, order);
    uint64_t expected = 1;
    for (int i = tensor->rank - 1; i >= 0; i--) {
        int axis = order[i];
        if (tensor->shape[axis] > 1 && magnitude(tensor->strides[axis]) != expected)
            return false;
        expected *= (uint64_t)tensor->shape[axis];
    }
    return true;
}

int64_t clpool_tensor_elements(const clpool_tensor *tensor) {
    return clp_check_shape("the tensor", tensor) == CLPOOL_OK ? count_elements(tensor) : -1;
}

int64_t clpool_tensor_bytes(const clpool_tensor *tensor) {
    if (clp_check_tensor("the tensor", tensor) != CLPOOL_OK)
        return -1;
    return clp_tensor_span(tensor).end * (int64_t)clpool_dtype_size(tensor->dtype);
}
