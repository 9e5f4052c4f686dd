/* The elementwise functions, as formulas of the operands a, b, c and d. A row has the function's
 * number in clpool_function, its name and its count of operands. EXACT rows take integers and
 * floating point, REAL rows compute in floating point, and BITS rows only in integers. */
#ifndef CLP_KERNELS_LOOP_FUNCTIONS_H
#define CLP_KERNELS_LOOP_FUNCTIONS_H

#define ZERO VALUES(0)
#define ONE VALUES(1)
#define TRUTH(condition) ((condition) ? ONE : ZERO)
#define AS(kind, alpha) activate_as(ACTIVATION_##kind, a, alpha, ZERO)

// clang-format off
#define EACH_FUNCTION(EXACT, REAL, BITS) \
    EXACT(0,  COPY,          1, a) \
    EXACT(1,  RANGE,         2, a + b * d) /* the host makes d the position */ \
    EXACT(2,  NEGATE,        1, -a) \
    EXACT(3,  ABS,           1, size_of(a)) \
    EXACT(4,  SIGN,          1, TRUTH(a > 0) - TRUTH(a < 0)) \
    EXACT(5,  ADD,           2, a + b) \
    EXACT(6,  SUBTRACT,      2, a - b) \
    EXACT(7,  MULTIPLY,      2, a * b) \
    REAL(8,   DIVIDE,        2, a / b) \
    EXACT(9,  FLOOR_DIVIDE,  2, floored_quotient(a, b)) \
    EXACT(10, TRUNC_DIVIDE,  2, truncated_quotient(a, b)) \
    EXACT(11, REMAINDER,     2, floored_remainder(a, b)) \
    EXACT(12, FMOD,          2, truncated_remainder(a, b)) \
    EXACT(13, POWER,         2, raised(a, b)) \
    EXACT(14, MINIMUM,       2, (ABOVE(a, b) | (b != b)) ? b : a) \
    EXACT(15, MAXIMUM,       2, (ABOVE(b, a) | (b != b)) ? b : a) \
    EXACT(16, CLAMP,         3, ((b != b) | (c != c)) ? b + c : clamped(a, b, c)) \
    EXACT(17, WHERE,         3, a != 0 ? b : c) \
    EXACT(18, MULTIPLY_ADD,  3, a + b * c) \
    EXACT(19, ADDCMUL,       4, a + d * b * c) \
    REAL(20,  ADDCDIV,       4, a + d * b / c) \
    REAL(21,  LERP,          3, size_of(c) < CONSTANT(0.5) ? a + c * (b - a) : b - (b - a) * (1 - c)) \
    EXACT(22, EQUAL,         2, TRUTH(EQUAL(a, b))) \
    EXACT(23, NOT_EQUAL,     2, TRUTH(!EQUAL(a, b))) \
    EXACT(24, LESS,          2, TRUTH(ABOVE(b, a))) \
    EXACT(25, LESS_EQUAL,    2, TRUTH(AT_LEAST(b, a))) \
    EXACT(26, GREATER,       2, TRUTH(ABOVE(a, b))) \
    EXACT(27, GREATER_EQUAL, 2, TRUTH(AT_LEAST(a, b))) \
    EXACT(28, IS_NAN,        1, TRUTH(a != a)) \
    EXACT(29, IS_INF,        1, TRUTH((a == a) & (a - a != 0))) \
    EXACT(30, IS_FINITE,     1, TRUTH(a - a == 0)) \
    EXACT(31, NOT,           1, TRUTH(a == 0)) \
    EXACT(32, AND,           2, TRUTH((a != 0) & (b != 0))) \
    EXACT(33, OR,            2, TRUTH((a != 0) | (b != 0))) \
    EXACT(34, XOR,           2, TRUTH((a != 0) != (b != 0))) \
    BITS(35,  BIT_NOT,       1, ~AS_WHOLE(a)) \
    BITS(36,  BIT_AND,       2, AS_WHOLE(a) & AS_WHOLE(b)) \
    BITS(37,  BIT_OR,        2, AS_WHOLE(a) | AS_WHOLE(b)) \
    BITS(38,  BIT_XOR,       2, AS_WHOLE(a) ^ AS_WHOLE(b)) \
    EXACT(39, FLOOR,         1, ROUNDED(floor, a)) \
    EXACT(40, CEIL,          1, ROUNDED(ceil, a)) \
    EXACT(41, TRUNC,         1, ROUNDED(trunc, a)) \
    EXACT(42, ROUND,         1, ROUNDED(rint, a)) \
    REAL(43,  SQRT,          1, sqrt(a)) \
    REAL(44,  RSQRT,         1, 1 / sqrt(a)) \
    REAL(45,  EXP,           1, exponential(a)) \
    REAL(46,  EXPM1,         1, exponential_less_one(a)) \
    REAL(47,  LOG,           1, log(a)) \
    REAL(48,  LOG1P,         1, log1p(a)) \
    REAL(49,  LOG2,          1, log2(a)) \
    REAL(50,  LOG10,         1, log10(a)) \
    REAL(51,  SIN,           1, PERIODIC(sin, a)) \
    REAL(52,  COS,           1, PERIODIC(cos, a)) \
    REAL(53,  TAN,           1, PERIODIC(tan, a)) \
    REAL(54,  ASIN,          1, asin(a)) \
    REAL(55,  ACOS,          1, acos(a)) \
    REAL(56,  ATAN,          1, atan(a)) \
    REAL(57,  ATAN2,         2, atan2(a, b)) \
    REAL(58,  SINH,          1, sinh(a)) \
    REAL(59,  COSH,          1, cosh(a)) \
    REAL(60,  ERF,           1, erf(a)) \
    EXACT(61, RELU,          1, AS(RELU, ZERO)) \
    REAL(62,  LEAKY_RELU,    2, AS(LEAKY_RELU, b)) \
    REAL(63,  ELU,           2, AS(ELU, b)) \
    REAL(64,  SIGMOID,       1, AS(SIGMOID, ZERO)) \
    REAL(65,  TANH,          1, AS(TANH, ZERO)) \
    REAL(66,  SILU,          1, AS(SILU, ZERO)) \
    REAL(67,  GELU,          1, AS(GELU, ZERO)) \
    REAL(68,  GELU_TANH,     1, AS(GELU_TANH, ZERO)) \
    REAL(69,  HARDSWISH,     1, AS(HARDSWISH, ZERO)) \
    REAL(70,  HARDSIGMOID,   1, AS(HARDSIGMOID, ZERO)) \
    REAL(71,  RELU_BACKWARD,        2, AT_LEAST(ZERO, b) ? ZERO : a) \
    REAL(72,  LEAKY_RELU_BACKWARD,  3, b > 0 ? a : a * c) \
    REAL(73,  HARDTANH_BACKWARD,    4, ((b > c) & (b < d)) ? a : ZERO) \
    REAL(74,  ELU_BACKWARD,         3, b > 0 ? a : a * c * exponential(b)) \
    REAL(75,  SIGMOID_BACKWARD,     2, a * (1 - b) * b) \
    REAL(76,  TANH_BACKWARD,        2, a * (1 - b * b)) \
    REAL(77,  SILU_BACKWARD,        2, a * gated_slope(b, b, ONE)) \
    REAL(78,  GELU_BACKWARD,        2, a * (normal_cdf(b) + b * CONSTANT(0.3989422804014327) * exponential(b * b / -2))) \
    REAL(79,  GELU_TANH_BACKWARD,   2, a * gated_slope(b, CONSTANT(1.5957691216057308) * (b + CONSTANT(0.044715) * b * b * b), \
                                                       CONSTANT(1.5957691216057308) * (1 + CONSTANT(0.134145) * b * b))) \
    REAL(80,  HARDSWISH_BACKWARD,   2, b <= -3 ? ZERO : b >= 3 ? a : a * (b / 3 + CONSTANT(0.5))) \
    REAL(81,  HARDSIGMOID_BACKWARD, 2, ((b > -3) & (b < 3)) ? a / 6 : ZERO)
// clang-format on

#endif
