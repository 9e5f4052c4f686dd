/* Numbers in an argument block that may change from call to call. The host compiles this too. */
#ifndef CLP_KERNELS_SCALARS_H
#define CLP_KERNELS_SCALARS_H

#include "words.h"

/* In both precisions, since a device may lack float64. */
typedef struct clp_real {
    clp_word double_bits;
    float single, padding;
} clp_real;

#ifdef __OPENCL_C_VERSION__
#if DTYPE == TYPE_FLOAT64
#define REAL(number) as_double((number).double_bits)
#else
#define REAL(number) ((number).single)
#endif
#else
#include <string.h>

static inline clp_real clp_real_of(double number) {
    clp_real real = {.single = (float)number};
    memcpy(&real.double_bits, &number, sizeof number);
    return real;
}
#endif

/* The values of clpool_activation. */
#define ACTIVATION_NONE 0
#define ACTIVATION_RELU 1
#define ACTIVATION_CLAMP 2
#define ACTIVATION_LEAKY_RELU 3
#define ACTIVATION_SILU 4
#define ACTIVATION_SIGMOID 5
#define ACTIVATION_TANH 6
#define ACTIVATION_GELU 7
#define ACTIVATION_GELU_TANH 8
#define ACTIVATION_ELU 9
#define ACTIVATION_HARDSWISH 10
#define ACTIVATION_HARDSIGMOID 11

typedef struct clp_epilogue_arguments {
    clp_real alpha, beta;
} clp_epilogue_arguments;

#endif
