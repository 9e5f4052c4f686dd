/* A call of a matrix product's layer, as the product that it is. */
#ifndef CASES_MATMUL_H
#define CASES_MATMUL_H

#include "cases.h"

/* Gives a, b, the bias, c and the residual, and returns the activation. */
clpool_epilogue pose_product(const case_call *call, ref_tensor t[5]);

#endif
