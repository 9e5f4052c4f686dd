#include "ops/loop/products.h"

#include "ops/loop/loop.h"

enum {
    A,
    B,
    C,
    BIAS,
    RESIDUAL
};

enum {
    BATCH = CLP_AXIS(0),
    ROWS = CLP_AXIS(1),
    TERMS = CLP_AXIS(2),
    COLUMNS = CLP_AXIS(3),
    RESULTS = BATCH | ROWS | COLUMNS
};

static clpool_status describe(const clp_call *call, clp_loops *loops) {
    const int64_t *a = call->tensors[A]->shape;
    clp_shape shape = {4, {a[0], a[1], a[2], call->tensors[C]->shape[2]}};
    clp_add_loop(loops, OF_PRODUCTS, shape, TERMS,
                 CLP_SLOTS(clp_tensor_slot(call, B, BATCH | TERMS | COLUMNS, A_ZERO),
                           clp_tensor_slot(call, A, BATCH | ROWS | TERMS, A_ZERO),
                           clp_tensor_slot(call, BIAS, COLUMNS, A_ZERO),
                           clp_tensor_slot(call, RESIDUAL, RESULTS, A_ZERO)),
                 CLP_SLOTS(clp_tensor_slot(call, C, RESULTS, A_ZERO)))
        ->activated = true;
    return CLPOOL_OK;
}

/* Not listed, since convolution's has its name. */
static const clp_loop_op products = {
    CLP_LOOP_OP("matmul", (CLP_ARG(RESIDUAL + 1) - 1) & ~CLP_ARG(C), CLP_ARG(C), "a", "b", "c",
                "bias", "residual"),
    .op.activated = CLP_ARG(C), .op.in_place[C] = CLP_ARG(RESIDUAL), .describe = describe,
    .optional = CLP_ARG(BIAS) | CLP_ARG(RESIDUAL)};

clpool_status clp_loop_products(clpool_runtime *runtime, const clpool_tensor *a,
                                const clpool_tensor *b, const clpool_tensor *bias,
                                const clpool_tensor *residual, const clpool_tensor *c,
                                const clpool_epilogue *activation, const clpool_launch *launch) {
    clp_call call = {&products.op,
                     &(clp_attrs){0},
                     {a, b, c, bias, residual},
                     .scalars = &(clp_scalars){.wholes = {0}},
                     .epilogue = *activation};
    return clp_execute(runtime, &call, 1, launch);
}
