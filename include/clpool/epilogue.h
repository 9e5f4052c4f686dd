/* What an operation does to each result before it rounds and stores it, in the same pass:
 *
 *   y = activation(result + residual)
 *
 * Point launch.epilogue at one. Max, fractional max, average, sum and Lp pooling take an
 * activation. clpool_conv(), clpool_conv_input_backward(), clpool_matmul() and normalisation take a
 * residual too. Results must be floating-point, and launch.accumulate unset. The activations are
 * PyTorch's, and keep NaN.
 *
 * With CLPOOL_RELU, max pooling gives the index "none" to each window whose maximum is 0 or less.
 * clpool_max_pool_backward() is then the gradient of both steps, in one pass. */
#ifndef CLPOOL_EPILOGUE_H
#define CLPOOL_EPILOGUE_H

#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

typedef enum clpool_activation {
    CLPOOL_NO_ACTIVATION = 0,
    CLPOOL_RELU = 1,
    CLPOOL_CLAMP = 2,      /* between alpha and beta, either of which may be infinite */
    CLPOOL_LEAKY_RELU = 3, /* alpha * x below 0 */
    CLPOOL_SILU = 4,
    CLPOOL_SIGMOID = 5,
    CLPOOL_TANH = 6,
    CLPOOL_GELU = 7,
    CLPOOL_GELU_TANH = 8, /* GELU's approximation by tanh */
    CLPOOL_ELU = 9,       /* alpha * (exp(x) - 1) below 0 */
    CLPOOL_HARDSWISH = 10,
    CLPOOL_HARDSIGMOID = 11,
} clpool_activation;

typedef struct clpool_epilogue {
    clpool_activation activation;
    bool reserved_flags[4];
    double alpha, beta; /* 0 is taken as 0. New values compile and plan nothing */
    /* NULL, or a tensor of the result's type and shape. It may be the result's very own view. */
    const clpool_tensor *residual;
    int64_t reserved[8];
} clpool_epilogue;

/* An activation's name ("none", "relu", "clamp", "leaky_relu", ..), or NULL past the last. */
CLPOOL_API const char *clpool_activation_name(clpool_activation activation);

CLPOOL_END_DECLS

#endif
