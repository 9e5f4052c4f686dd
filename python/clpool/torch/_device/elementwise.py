"""Operators that are one of the library's functions of each element."""

import functools
import math
from collections.abc import Callable, Sequence
from ctypes import pointer
from typing import Any

import torch
from torch import Tensor

from ... import _structs as c
from ..._library import FUNCTIONS, Error
from .._internals import Overload, decomposition
from .dispatch import native, overload, require
from .host import taking
from .memory import Declined, describe, new, new_storage, over, run
from .probe import example
from .strides import Shape, broadcast, span

# Takes an operator's arguments, and gives the name of a function and then its operands.
Formula = Callable[..., Sequence[Any] | None]

_CODES = {name: code for code, name in enumerate(FUNCTIONS)}
_OPERANDS = [c.Operand * count for count in range(5)]
# The library converts operands to these itself.
_COMPUTED = torch.float32, torch.float64, torch.int64
_COMPARISONS = {
    "eq": "EQUAL",
    "ne": "NOT_EQUAL",
    "lt": "LESS",
    "le": "LESS_EQUAL",
    "gt": "GREATER",
    "ge": "GREATER_EQUAL",
}
# Rounding a number to a narrow tensor's type first changes these by more than that rounding.
_DISCONTINUOUS = {*_COMPARISONS.values(), "REMAINDER", "FMOD"}


def check_writable(y: Tensor) -> None:
    axes = zip(y.shape, y.stride(), strict=True)
    if 0 in y.stride() and y.numel() and any(length > 1 and not step for length, step in axes):
        raise RuntimeError(
            "unsupported operation: more than one element of the written-to tensor refers to a "
            "single memory location. Please clone() the tensor before performing the operation."
        )


def apply(function: str, operands: Sequence[Any], y: Tensor) -> Tensor:
    """Operands are tensors, their descriptions, or numbers."""
    described = _OPERANDS[len(operands)]()
    for slot, operand in zip(described, operands, strict=True):
        if isinstance(operand, Tensor):
            if not operand.is_cpu or operand.dim():
                slot.tensor = pointer(describe(operand))
                continue
            operand = operand.item()
        if isinstance(operand, int) and -(2**63) <= operand < 2**63:
            slot.integer = operand
        elif isinstance(operand, float):
            slot.number = operand
        else:
            require(isinstance(operand, c.Tensor))
            slot.tensor = pointer(operand)
    try:
        run("elementwise", _CODES[function], described, len(operands), y)
    except Error as error:
        if error.status != "CLPOOL_OVERLAP":
            raise
        check_writable(y)
        apart = apply(function, operands, new(y.shape, y.dtype))
        run("elementwise", _CODES["COPY"], c.Operand(pointer(describe(apart))), 1, y)
    return y


def _key(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.dtype, value.shape, value.stride()
    return value if value is None or isinstance(value, str) else type(value)


@functools.lru_cache(maxsize=4096)
def _plan(
    op: Overload, args: tuple[Any, ...], kwargs: tuple[Any, ...], _default: torch.dtype
) -> tuple[torch.dtype, torch.dtype | None, Shape, Shape, int]:
    """The result's type, shape, strides and bytes. Second is the type to convert operands to."""
    tensors = [key for key in args if type(key) is tuple]
    found = broadcast([key[1:] for key in tensors])
    if found is None:
        raise Declined
    examples = list(map(example, args))
    dtype = common = taking(op, examples)(
        *examples, **{name: example(key) for name, key in kwargs}
    ).dtype
    converted = [key[0] for key in tensors if key[0] != torch.bool]
    if op.overloadpacket.__name__ in _COMPARISONS:
        common = torch.result_type(*examples)
    elif dtype == torch.bool:
        converted = []
    is_direct = common == dtype in _COMPUTED and torch.float64 not in converted
    is_direct = is_direct or all(each == common for each in converted)
    return dtype, None if is_direct else common, *found, span(*found) * dtype.itemsize


def _converted(operand: Any, dtype: torch.dtype, function: str) -> Any:
    """A lone number keeps its range, as a loss scale must beside float16."""
    if not isinstance(operand, Tensor) or operand.dtype == torch.bool:
        return operand
    is_kept = not operand.dim() and dtype.is_floating_point and function not in _DISCONTINUOUS
    return operand if is_kept else operand.to(dtype)


def _rounded(operand: Any, dtype: torch.dtype) -> Any:
    if isinstance(operand, Tensor) or dtype in _COMPUTED:
        return operand
    exact = torch.float64 if isinstance(operand, float) else None
    return torch.tensor(operand, dtype=exact, device="cpu").to(dtype)


def pointwise(name: str, formula: Formula) -> None:
    """Where the formula gives None, PyTorch's decomposition serves."""
    op = overload(name)

    @native(name, takes_out=True)
    def kernel(*args: Any, out: Tensor | None = None, **kwargs: Any) -> Any:
        settings = tuple([(key, _key(value)) for key, value in kwargs.items()]) if kwargs else ()
        keys = tuple(map(_key, args)), settings, torch.get_default_dtype()
        dtype, common, shape, strides, size = _plan(op, *keys)
        found = formula(*args, **kwargs)
        if found is None:
            return decomposition(op)(*args, **kwargs)
        function, *operands = found
        if function in _DISCONTINUOUS:
            operands = [_rounded(operand, torch.result_type(*operands)) for operand in operands]
        if common:
            operands = [_converted(operand, common, function) for operand in operands]
        if out is None or out.dtype != dtype or out.shape != shape:
            out = over(new_storage(size), shape, strides, dtype)
        return apply(function, operands, out)


def _plain(function: str, *names: str) -> None:
    for name in names:
        pointwise(name, lambda *operands: (function, *operands))


for _name in (
    *("abs", "sign", "floor", "ceil", "trunc", "round", "sqrt", "rsqrt", "exp", "expm1", "log"),
    *("log1p", "log2", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh"),
    *("cosh", "erf", "minimum", "maximum", "relu", "sigmoid", "tanh", "silu", "hardswish"),
    *("hardsigmoid", "sigmoid_backward", "tanh_backward", "silu_backward", "hardswish_backward"),
    "hardsigmoid_backward",
):
    _plain(_name.upper(), _name)
for _name, _function in _COMPARISONS.items():
    _plain(_function, f"{_name}.Tensor", f"{_name}.Scalar")
for _name in "and", "or", "xor":
    _plain(_name.upper(), f"logical_{_name}")
    _plain(f"BIT_{_name.upper()}", f"bitwise_{_name}.Tensor")
_plain("NOT", "logical_not")
_plain("BIT_NOT", "bitwise_not")
_plain("NEGATE", "neg")
_plain("SIGN", "sgn")
_plain("MULTIPLY", "mul.Tensor")
_plain("DIVIDE", "div.Tensor")
_plain("FLOOR_DIVIDE", "floor_divide")
_plain("REMAINDER", "remainder.Tensor", "remainder.Scalar_Tensor")
_plain("FMOD", "fmod.Tensor")
_plain("POWER", "pow.Tensor_Tensor", "pow.Scalar")
_plain("MAXIMUM", "clamp_min", "clamp_min.Tensor")
_plain("MINIMUM", "clamp_max", "clamp_max.Tensor")
_plain("LERP", "lerp.Scalar", "lerp.Tensor")
_plain("WHERE", "where.self")
_plain("IS_NAN", "isnan")
_plain("IS_INF", "isinf")


def _add(a: Any, b: Any, *, alpha: Any = 1) -> Sequence[Any]:
    return ("ADD", a, b) if alpha == 1 else ("MULTIPLY_ADD", a, b, alpha)


def _subtract(a: Any, b: Any, *, alpha: Any = 1) -> Sequence[Any]:
    return ("SUBTRACT", a, b) if alpha == 1 else ("MULTIPLY_ADD", a, b, -alpha)


def _divide(a: Any, b: Any, *, rounding_mode: str | None) -> Sequence[Any]:
    return f"{rounding_mode.upper()}_DIVIDE" if rounding_mode else "DIVIDE", a, b


def _power(x: Tensor, exponent: Any) -> Sequence[Any]:
    require(x.is_floating_point() or not (isinstance(exponent, int) and exponent < 0))
    cheaper = {
        1: ("COPY", x),
        2: ("MULTIPLY", x, x),
        3: ("ADDCMUL", -0.0, x, x, x),
        0.5: ("SQRT", x),
        -0.5: ("RSQRT", x),
        -1: ("DIVIDE", 1, x),
    }
    return cheaper.get(exponent, ("POWER", x, exponent))


def _clamp(x: Tensor, low: Any = None, high: Any = None) -> Sequence[Any]:
    if low is None or high is None:
        return ("MAXIMUM", x, low) if high is None else ("MINIMUM", x, high)
    return "CLAMP", x, low, high


def _hardtanh(x: Tensor, low: Any = -1, high: Any = 1) -> Sequence[Any]:
    require(x.is_floating_point())
    return "CLAMP", x, low, high


def _leaky_relu_backward(gy: Tensor, x: Tensor, slope: float, is_result: bool) -> Sequence[Any]:
    require(slope >= 0 or not is_result)
    return "LEAKY_RELU_BACKWARD", gy, x, slope


def _elu(x: Tensor, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Any:
    return ("ELU", x, alpha) if scale == input_scale == 1 else None


def _elu_backward(
    gy: Tensor, alpha: float, scale: float, input_scale: float, is_result: bool, x: Tensor
) -> Any:
    return ("ELU_BACKWARD", gy, x, alpha) if scale == input_scale == 1 and not is_result else None


def _gelu(suffix: str, *operands: Tensor, approximate: str = "none") -> Sequence[Any]:
    return ("GELU_TANH" if approximate == "tanh" else "GELU") + suffix, *operands


pointwise("add.Tensor", _add)
pointwise("sub.Tensor", _subtract)
pointwise("rsub.Tensor", lambda a, b, **alpha: _subtract(b, a, **alpha))
pointwise("div.Tensor_mode", _divide)
pointwise("reciprocal", lambda x: ("DIVIDE", 1, x))
pointwise("pow.Tensor_Scalar", _power)
pointwise("addcmul", lambda a, b, c, *, value=1: ("ADDCMUL", a, b, c, value))
pointwise("addcdiv", lambda a, b, c, *, value=1: ("ADDCDIV", a, b, c, value))
pointwise("clamp", _clamp)
pointwise("clamp.Tensor", _clamp)
pointwise("isposinf", lambda x: ("EQUAL", x, math.inf))
pointwise("isneginf", lambda x: ("EQUAL", x, -math.inf))
pointwise("masked_fill.Scalar", lambda x, mask, value: ("WHERE", mask, value, x))
pointwise("masked_fill.Tensor", lambda x, mask, value: ("WHERE", mask, value, x))
pointwise("hardtanh", _hardtanh)
pointwise("hardtanh_backward", lambda *operands: ("HARDTANH_BACKWARD", *operands))
pointwise("threshold_backward", lambda gy, x, at: None if at else ("RELU_BACKWARD", gy, x))
pointwise("leaky_relu", lambda x, slope=0.01: ("LEAKY_RELU", x, slope))
pointwise("leaky_relu_backward", _leaky_relu_backward)
for _name in "hardshrink_backward", "softshrink_backward":
    pointwise(_name, lambda gy, x, edge: ("WHERE", x.abs() <= edge, 0, gy))
pointwise("elu", _elu)
pointwise("elu_backward", _elu_backward)
pointwise("gelu", functools.partial(_gelu, ""))
pointwise("gelu_backward", functools.partial(_gelu, "_BACKWARD"))
pointwise("native_dropout_backward", lambda gy, mask, scale: ("ADDCMUL", -0.0, gy, mask, scale))
