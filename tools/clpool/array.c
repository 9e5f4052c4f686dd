#include "array.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

clpool_tensor c_order(clpool_dtype dtype, int rank, const int64_t *shape) {
    return clpool_tensor_dense(NULL, dtype, CLPOOL_CHANNELS_FIRST, rank, shape);
}

bool array_create(array *created, clpool_tensor description) {
    int64_t bytes = clpool_tensor_bytes(&description);
    created->tensor = description;
    created->data = bytes < 0 || (uint64_t)bytes >= SIZE_MAX ? NULL : calloc((size_t)bytes + 1, 1);
    return created->data ||
           FAIL("there is not enough memory for %s of %s",
                SIZES(description.shape, description.rank), clpool_dtype_name(description.dtype));
}

/* Copies the part of `view` from `axis` inwards, and returns the end of what it wrote. */
static char *gather_from(const clpool_tensor *view, int axis, const char *from, char *to) {
    int64_t size = (int64_t)clpool_dtype_size(view->dtype);
    int64_t length = view->shape[axis], step = view->strides[axis] * size;
    bool innermost = axis == view->rank - 1;
    if (innermost && step == size)
        return (char *)memcpy(to, from, (size_t)(length * size)) + length * size;
    for (int64_t i = 0; i < length; i++)
        to = innermost ? (char *)memcpy(to, from + i * step, (size_t)size) + size
                       : gather_from(view, axis + 1, from + i * step, to);
    return to;
}

bool array_gather(array *gathered, const clpool_tensor *view, const void *data) {
    if (!array_create(gathered, c_order(view->dtype, view->rank, view->shape)))
        return false;
    if (clpool_tensor_elements(&gathered->tensor) > 0)
        gather_from(view, 0,
                    (const char *)data + view->offset * (int64_t)clpool_dtype_size(view->dtype),
                    gathered->data);
    return true;
}

void array_free(array *freed) {
    clpool_release(&freed->tensor);
    free(freed->data);
    *freed = (array){0};
}

const char *array_type_name(const array *values) {
    return values->is_uint64 ? "uint64" : clpool_dtype_name(values->tensor.dtype);
}

static double half_value(uint16_t bits) {
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    double magnitude = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexp(fraction, -24)
                                       : ldexp(fraction + 1024, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}

double array_value(const array *values, int64_t position) {
    switch (values->tensor.dtype) {
    case CLPOOL_FLOAT32:
        return ((const float *)values->data)[position];
    case CLPOOL_FLOAT64:
        return ((const double *)values->data)[position];
    case CLPOOL_FLOAT16:
        return half_value(((const uint16_t *)values->data)[position]);
    case CLPOOL_UINT8:
    case CLPOOL_BOOL:
        return ((const uint8_t *)values->data)[position];
    case CLPOOL_INT8:
        return ((const int8_t *)values->data)[position];
    case CLPOOL_UINT16:
        return ((const uint16_t *)values->data)[position];
    case CLPOOL_INT16:
        return ((const int16_t *)values->data)[position];
    case CLPOOL_UINT32:
        return ((const uint32_t *)values->data)[position];
    case CLPOOL_INT32:
        return ((const int32_t *)values->data)[position];
    case CLPOOL_INT64:
        return values->is_uint64 ? (double)((const uint64_t *)values->data)[position]
                                 : (double)((const int64_t *)values->data)[position];
    default: /* no file holds bfloat16 */
        return NAN;
    }
}

void move_entry(int64_t *entries, int from, int to) {
    int64_t moved = entries[from];
    for (int step = from < to ? 1 : -1; from != to; from += step)
        entries[from] = entries[from + step];
    entries[to] = moved;
}

void move_axis(clpool_tensor *tensor, int from, int to) {
    move_entry(tensor->shape, from, to);
    move_entry(tensor->strides, from, to);
}

void add_first_axis(clpool_tensor *tensor) {
    int64_t elements = clpool_tensor_elements(tensor);
    tensor->shape[tensor->rank] = 1;
    tensor->strides[tensor->rank] = elements > 0 ? elements : 1;
    move_axis(tensor, tensor->rank++, 0);
}

void drop_first_axis(clpool_tensor *tensor) {
    move_axis(tensor, 0, --tensor->rank);
}
