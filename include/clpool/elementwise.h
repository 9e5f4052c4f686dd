/* Functions of each element: arithmetic, comparisons, casts, activations and their gradients.
 *
 * Operands broadcast to y's shape, as in NumPy, and may each have any type and strides. y may be
 * the very same view as any of them. A function computes in one type, and its result is converted
 * to y's:
 *
 *   float64  if y or any operand is float64
 *   float32  else if any is floating-point, or is a number with a fraction
 *   int64    else. Narrower results wrap around
 *
 * Division, LERP and the functions from SQRT on, but for RELU, need a floating-point y. A
 * conversion to an integer truncates, and takes NaN and what no int64 holds for INT64_MIN.
 * One to bool gives whether the value differs from 0. NaN and infinities give what they do in
 * PyTorch. */
#ifndef CLPOOL_ELEMENTWISE_H
#define CLPOOL_ELEMENTWISE_H

#include <clpool/runtime.h>
#include <clpool/tensor.h>

CLPOOL_BEGIN_DECLS

/* The operands are a, b, c and d, in order. */
typedef enum clpool_function {
    CLPOOL_FN_COPY = 0,  /* a, converted to y's type; with a number, a fill */
    CLPOOL_FN_RANGE = 1, /* a + b * i, for y's element i in row-major order */
    CLPOOL_FN_NEGATE = 2,
    CLPOOL_FN_ABS = 3,
    CLPOOL_FN_SIGN = 4, /* 0 for NaN */
    CLPOOL_FN_ADD = 5,
    CLPOOL_FN_SUBTRACT = 6,
    CLPOOL_FN_MULTIPLY = 7,
    CLPOOL_FN_DIVIDE = 8,
    CLPOOL_FN_FLOOR_DIVIDE = 9,  /* rounds down. Dividing an integer by 0 gives 0 */
    CLPOOL_FN_TRUNC_DIVIDE = 10, /* rounds towards 0 */
    CLPOOL_FN_REMAINDER = 11,    /* has b's sign */
    CLPOOL_FN_FMOD = 12,         /* has a's sign */
    CLPOOL_FN_POWER = 13,
    CLPOOL_FN_MINIMUM = 14, /* NaN wins, here and in the next two */
    CLPOOL_FN_MAXIMUM = 15,
    CLPOOL_FN_CLAMP = 16,        /* a between b and c; also hardtanh */
    CLPOOL_FN_WHERE = 17,        /* a ? b : c */
    CLPOOL_FN_MULTIPLY_ADD = 18, /* a + b * c */
    CLPOOL_FN_ADDCMUL = 19,      /* a + d * b * c */
    CLPOOL_FN_ADDCDIV = 20,      /* a + d * b / c */
    CLPOOL_FN_LERP = 21,         /* a + c * (b - a) */
    CLPOOL_FN_EQUAL = 22,        /* from here to XOR, 1 or 0 */
    CLPOOL_FN_NOT_EQUAL = 23,
    CLPOOL_FN_LESS = 24,
    CLPOOL_FN_LESS_EQUAL = 25,
    CLPOOL_FN_GREATER = 26,
    CLPOOL_FN_GREATER_EQUAL = 27,
    CLPOOL_FN_IS_NAN = 28,
    CLPOOL_FN_IS_INF = 29,
    CLPOOL_FN_IS_FINITE = 30,
    CLPOOL_FN_NOT = 31,
    CLPOOL_FN_AND = 32,
    CLPOOL_FN_OR = 33,
    CLPOOL_FN_XOR = 34,
    CLPOOL_FN_BIT_NOT = 35, /* these four take only integers and bool */
    CLPOOL_FN_BIT_AND = 36,
    CLPOOL_FN_BIT_OR = 37,
    CLPOOL_FN_BIT_XOR = 38,
    CLPOOL_FN_FLOOR = 39,
    CLPOOL_FN_CEIL = 40,
    CLPOOL_FN_TRUNC = 41,
    CLPOOL_FN_ROUND = 42, /* ties to even */
    CLPOOL_FN_SQRT = 43,
    CLPOOL_FN_RSQRT = 44,
    CLPOOL_FN_EXP = 45,
    CLPOOL_FN_EXPM1 = 46,
    CLPOOL_FN_LOG = 47,
    CLPOOL_FN_LOG1P = 48,
    CLPOOL_FN_LOG2 = 49,
    CLPOOL_FN_LOG10 = 50,
    CLPOOL_FN_SIN = 51,
    CLPOOL_FN_COS = 52,
    CLPOOL_FN_TAN = 53,
    CLPOOL_FN_ASIN = 54,
    CLPOOL_FN_ACOS = 55,
    CLPOOL_FN_ATAN = 56,
    CLPOOL_FN_ATAN2 = 57,
    CLPOOL_FN_SINH = 58,
    CLPOOL_FN_COSH = 59,
    CLPOOL_FN_ERF = 60,
    CLPOOL_FN_RELU = 61,
    CLPOOL_FN_LEAKY_RELU = 62, /* b is the slope */
    CLPOOL_FN_ELU = 63,        /* b is alpha */
    CLPOOL_FN_SIGMOID = 64,
    CLPOOL_FN_TANH = 65,
    CLPOOL_FN_SILU = 66,
    CLPOOL_FN_GELU = 67,
    CLPOOL_FN_GELU_TANH = 68,
    CLPOOL_FN_HARDSWISH = 69,
    CLPOOL_FN_HARDSIGMOID = 70,
    CLPOOL_FN_RELU_BACKWARD = 71,       /* a is gy and b is x, or here y too */
    CLPOOL_FN_LEAKY_RELU_BACKWARD = 72, /* c is the slope */
    CLPOOL_FN_HARDTANH_BACKWARD = 73,   /* c and d are the bounds */
    CLPOOL_FN_ELU_BACKWARD = 74,        /* c is alpha */
    CLPOOL_FN_SIGMOID_BACKWARD = 75,    /* b is y */
    CLPOOL_FN_TANH_BACKWARD = 76,       /* b is y */
    CLPOOL_FN_SILU_BACKWARD = 77,
    CLPOOL_FN_GELU_BACKWARD = 78,
    CLPOOL_FN_GELU_TANH_BACKWARD = 79,
    CLPOOL_FN_HARDSWISH_BACKWARD = 80,
    CLPOOL_FN_HARDSIGMOID_BACKWARD = 81,
} clpool_function;

/* A tensor, or if that is NULL the value `number` + `integer`: set the one that suits. A new value
 * compiles and plans nothing, unless its fraction changes the type that is computed in. */
typedef struct clpool_operand {
    const clpool_tensor *tensor;
    double number;
    int64_t integer;
} clpool_operand;

/* `count` must be the function's. */
CLPOOL_API clpool_status clpool_elementwise(clpool_runtime *runtime, clpool_function function,
                                            const clpool_operand *operands, int count,
                                            const clpool_tensor *y, const clpool_launch *launch);

/* A function's name without its prefix, such as "FLOOR_DIVIDE", and how many operands it takes.
 * NULL and 0 past the last. */
CLPOOL_API const char *clpool_function_name(clpool_function function);
CLPOOL_API int clpool_function_operands(clpool_function function);

CLPOOL_END_DECLS

#endif
