/* Checks and measures of tensor descriptions. */
#ifndef CLP_CORE_TENSOR_H
#define CLP_CORE_TENSOR_H

#include <clpool/tensor.h>

/* The elements [first, end) of its buffer that a tensor reaches; both 0 if it is empty. */
typedef struct clp_span {
    int64_t first, end;
} clp_span;

/* Text that can be made inside a printf argument list: clp_shape_text(..).text. */
typedef struct clp_text {
    char text[192];
} clp_text;

clp_text clp_shape_text(int rank, const int64_t *shape); /* "2x3x4" */
clp_text clp_list_text(int rank, const int64_t *values); /* "(12, 4, 1)" */

/* Checks for NULL, type, rank, negative sizes and overflow. `name` is for the message. */
clpool_status clp_check_shape(const char *name, const clpool_tensor *tensor);

/* Also checks offset and strides. The functions below need a tensor that has passed this. */
clpool_status clp_check_tensor(const char *name, const clpool_tensor *tensor);

clp_span clp_tensor_span(const clpool_tensor *tensor);

/* Whether the tensor fills its span exactly once. */
bool clp_is_dense(const clpool_tensor *tensor);

bool clp_same_shape(const clpool_tensor *a, const clpool_tensor *b);

bool clp_is_float(clpool_dtype dtype);
bool clp_is_unsigned(clpool_dtype dtype);

/* Lists the axes from the largest stride to the smallest. */
void clp_axes_by_stride(const clpool_tensor *tensor, int *axes);

#endif
