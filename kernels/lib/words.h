/* What the host and every kernel agree on. The host compiles this file too. */
#ifndef CLP_KERNELS_WORDS_H
#define CLP_KERNELS_WORDS_H

/* A member of an argument block. */
#ifdef __OPENCL_C_VERSION__
typedef long clp_word;
#else
#include <stdint.h>
typedef int64_t clp_word;
#endif

/* The values of clpool_dtype. */
#define TYPE_NONE (-1)
#define TYPE_FLOAT32 0
#define TYPE_FLOAT64 1
#define TYPE_FLOAT16 2
#define TYPE_BFLOAT16 3
#define TYPE_UINT8 4
#define TYPE_INT8 5
#define TYPE_UINT16 6
#define TYPE_INT32 7
#define TYPE_INT64 8
#define TYPE_INT16 9
#define TYPE_UINT32 10

#endif
