/* Tensors: plain descriptions of elements in a cl_mem. Nothing here needs a device. */
#ifndef CLPOOL_TENSOR_H
#define CLPOOL_TENSOR_H

#include <clpool/base.h>

CLPOOL_BEGIN_DECLS

#define CLPOOL_MAX_RANK 8

typedef enum clpool_dtype {
    CLPOOL_FLOAT32 = 0,
    CLPOOL_FLOAT64 = 1,  /* where the device has it */
    CLPOOL_FLOAT16 = 2,  /* storage only: sums are float32. Needs no cl_khr_fp16 */
    CLPOOL_BFLOAT16 = 3, /* storage only, likewise */
    CLPOOL_UINT8 = 4,
    CLPOOL_INT8 = 5,
    CLPOOL_UINT16 = 6,
    CLPOOL_INT32 = 7,
    CLPOOL_INT64 = 8,
    CLPOOL_INT16 = 9,
    CLPOOL_UINT32 = 10,
    CLPOOL_BOOL = 11, /* a byte that is 0 or 1 */
} clpool_dtype;

/* Memory orders for clpool_tensor_dense(). The axes are always N, C, spatial; only strides vary. */
typedef enum clpool_layout {
    CLPOOL_CHANNELS_FIRST = 0, /* NCHW: C order, the last axis is contiguous */
    CLPOOL_CHANNELS_LAST = 1,  /* NHWC: axis 1 is contiguous, the others follow in C order */
    CLPOOL_COLUMN_MAJOR = 2,   /* MATLAB's H,W,C,N: axis 2 is contiguous, then 3.., then 1 and 0 */
} clpool_layout;

/* Element (i0, i1, ..) is number offset + i0 * strides[0] + i1 * strides[1] + .. of the buffer.
 * Offset and strides count elements. A stride may be negative; zero broadcasts, on inputs only.
 * A tensor with no elements needs no buffer. */
typedef struct clpool_tensor {
    cl_mem buffer;
    clpool_dtype dtype;
    int rank;
    int64_t offset;
    int64_t shape[CLPOOL_MAX_RANK];
    int64_t strides[CLPOOL_MAX_RANK];
    int64_t reserved[4];
} clpool_tensor;

/* Describes a tensor without gaps at the start of `buffer`, which may be NULL until
 * clpool_allocate(). A bad rank or an overflowing shape is reported by the call that uses it. */
CLPOOL_API clpool_tensor clpool_tensor_dense(cl_mem buffer, clpool_dtype dtype,
                                             clpool_layout layout, int rank, const int64_t *shape);

/* Describes a tensor without gaps or buffer whose axes lie in memory in the order of `model`'s.
 * `shape` has the model's rank; NULL means the model's shape. */
CLPOOL_API clpool_tensor clpool_tensor_like(const clpool_tensor *model, clpool_dtype dtype,
                                            const int64_t *shape);

/* The product of the shape, or -1 if the description is not valid. */
CLPOOL_API int64_t clpool_tensor_elements(const clpool_tensor *tensor);

/* The size of the smallest buffer that holds the tensor at its offset, or -1 likewise. */
CLPOOL_API int64_t clpool_tensor_bytes(const clpool_tensor *tensor);

/* Bytes per element and NumPy's name ("float32"); 0 and NULL past the last type. */
CLPOOL_API size_t clpool_dtype_size(clpool_dtype dtype);
CLPOOL_API const char *clpool_dtype_name(clpool_dtype dtype);

CLPOOL_END_DECLS

#endif
