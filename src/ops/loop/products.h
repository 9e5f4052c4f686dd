/* Batches of small matrix products. */
#ifndef CLP_OPS_LOOP_PRODUCTS_H
#define CLP_OPS_LOOP_PRODUCTS_H

#include <clpool/epilogue.h>
#include <clpool/runtime.h>

/* The tensors fit, and all but the bias have three axes. It and the residual may be NULL. */
clpool_status clp_loop_products(clpool_runtime *runtime, const clpool_tensor *a,
                                const clpool_tensor *b, const clpool_tensor *bias,
                                const clpool_tensor *residual, const clpool_tensor *c,
                                const clpool_epilogue *activation, const clpool_launch *launch);

#endif
