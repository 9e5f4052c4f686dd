/* Reading and writing the elements of strided tensors in host memory, in every type. */
#ifndef REFERENCE_ELEMENTS_H
#define REFERENCE_ELEMENTS_H

#include <clpool/tensor.h>

/* Floating-point types use `real` and leave `integer` at 0. Integer types keep the exact value in
 * `integer`, since a double loses int64 values above 2^53. */
typedef struct ref_value {
    double real;
    int64_t integer;
} ref_value;

/* `data` stands for the start of the buffer: view.offset and view.strides apply to it. */
typedef struct ref_tensor {
    clpool_tensor view;
    void *data;
} ref_tensor;

ref_value ref_real(double real);
ref_value ref_integer(int64_t integer);

bool ref_is_float(clpool_dtype dtype);
size_t ref_dtype_size(clpool_dtype dtype);

/* The infinities, or an integer type's limits. */
ref_value ref_lowest(clpool_dtype dtype);
ref_value ref_highest(clpool_dtype dtype);

/* Conversions round once, to the nearest and to even on a tie. */
uint16_t ref_to_float16(double value);
uint16_t ref_to_bfloat16(double value);
double ref_from_float16(uint16_t bits);
double ref_from_bfloat16(uint16_t bits);

/* Element number `position` of an array. Storing rounds reals, and wraps integers around. */
ref_value ref_load(clpool_dtype dtype, const void *data, int64_t position);
void ref_store(clpool_dtype dtype, void *data, int64_t position, ref_value value);

/* What storing and loading again gives. */
ref_value ref_round(clpool_dtype dtype, ref_value value);

int64_t ref_element_count(const clpool_tensor *view);

/* Where in its buffer the element lies that is number `element` in row-major order. */
int64_t ref_position(const clpool_tensor *view, int64_t element);

ref_value ref_get(const ref_tensor *tensor, int64_t element);
void ref_set(const ref_tensor *tensor, int64_t element, ref_value value);

#endif
