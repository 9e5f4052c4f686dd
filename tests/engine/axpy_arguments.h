/* The argument block of axpy.cl. The host compiles this file too. */
#ifndef TESTS_AXPY_ARGUMENTS_H
#define TESTS_AXPY_ARGUMENTS_H

#include "../../kernels/lib/scalars.h"

struct clp_scalars {
    clp_real a;
};

typedef struct axpy_arguments {
    clp_word length, offsets[3], strides[3];
    struct clp_scalars scalars;
    clp_epilogue_arguments epilogue;
} axpy_arguments;

#endif
