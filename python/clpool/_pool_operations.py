"""Describes the operations of pool.h and indices.h. `size` is x's, on the window's axes."""

from collections.abc import Sequence
from ctypes import POINTER
from typing import Annotated, Any

from ._calls import Array, layout, packed
from ._library import DTYPES, INDEX_FORMATS
from ._operation import (
    Activation,
    Enum,
    Flag,
    Input,
    Like,
    Operation,
    OptionalType,
    Outline,
    Real,
    Role,
    Scale,
    Size,
    Window,
    c_plane,
    described,
    scale_of,
)
from ._structs import Quantization, Tensor
from ._windows import integer

# C takes the first scale, and the three settings that follow it, as one struct.
FirstScale = Annotated[float, Role(POINTER(Quantization), "float", scale_of)]
ZeroPoint = Annotated[int, Role(None, "int", lambda name, n: integer(name, n, -(2**31), bits=32))]


def unpooled(window: Window, y: Array, size: Size) -> Tensor:
    return described("unpooled", window, layout(y), c_plane(window, size))


@Operation
def max_pool(
    window: Window, x: Input, with_indices: Flag, activation: Activation = None
) -> tuple[Tensor, Tensor | None]:
    return described("pooled", window, x), described("indices", window, x) if with_indices else None


@Operation
def fractional_max_pool(
    window: Window, x: Input, samples: Input, with_indices: Flag, activation: Activation = None
) -> tuple[Tensor, Tensor | None]:
    return described("pooled", window, x), described("indices", window, x) if with_indices else None


@Operation
def max_pool_backward(window: Window, gy: Input, indices: Input, x: Like) -> Tensor:
    return packed(x, gy.dtype)


@Operation
def max_pool_double_backward(window: Window, ggx: Input, indices: Input) -> Tensor:
    return packed(indices, ggx.dtype)


@Operation
def max_pool_backward_from_values(window: Window, x: Input, y: Input, gy: Input) -> Tensor:
    return packed(x)


@Operation
def max_pool_double_backward_from_values(window: Window, x: Input, y: Input, ggx: Input) -> Tensor:
    return described("pooled", window, x)


@Operation
def avg_pool(window: Window, x: Input, activation: Activation = None) -> Tensor:
    return described("pooled", window, x)


@Operation
def quantized_avg_pool(
    window: Window,
    scale: FirstScale,
    output_scale: Scale,
    zero_point: ZeroPoint,
    output_zero_point: ZeroPoint,
    x: Input,
) -> Tensor:
    return described("pooled", window, x)


@Operation
def avg_pool_backward(window: Window, gy: Input, x: Like) -> Tensor:
    """The gradient for the input."""
    return packed(x, gy.dtype)


@Operation
def avg_pool_double_backward(window: Window, ggx: Input) -> Tensor:
    """Given a gradient for the backward's result, the one for its gradient."""
    return described("pooled", window, ggx)


@Operation
def sum_pool(
    window: Window, x: Input, dtype: OptionalType = None, activation: Activation = None
) -> Tensor:
    return packed(described("pooled", window, x), dtype)


@Operation
def sum_pool_backward(window: Window, gy: Input, x: Like) -> Tensor:
    """The gradient for the input."""
    return packed(x, gy.dtype)


@Operation
def sum_pool_double_backward(window: Window, ggx: Input) -> Tensor:
    """Given a gradient for the backward's result, the one for its gradient."""
    return described("pooled", window, ggx)


@Operation
def lp_pool(window: Window, p: Real, x: Input, activation: Activation = None) -> Tensor:
    return described("pooled", window, x)


@Operation
def lp_pool_backward(window: Window, p: Real, x: Input, y: Input, gy: Input) -> Tensor:
    return packed(x)


@Operation
def lp_pool_double_backward(
    window: Window, p: Real, x: Input, y: Input, gy: Input, ggx: Input
) -> tuple[Tensor, Tensor]:
    return packed(y), packed(x)


@Operation
def max_unpool(window: Window, y: Input, indices: Input, size: Size) -> Tensor:
    """Puts each value in the cell that its index names, and zeros in the others."""
    return unpooled(window, y, size)


@Operation
def max_unpool_backward(window: Window, gx: Input, indices: Input) -> Tensor:
    return packed(indices, gx.dtype)


@Operation
def max_unpool_double_backward(window: Window, ggy: Input, indices: Input, size: Size) -> Tensor:
    """The gradient of the backward: as unpooling, but values with the same index add up."""
    return unpooled(window, ggy, size)


@Operation
def check_indices(window: Window, x: Outline, indices: Input) -> None:
    return None


@Operation
def convert_indices(window: Window, x: Outline, indices: Input, to: Enum) -> Tensor:
    return packed(indices, DTYPES.index("int32" if INDEX_FORMATS[to] == "window" else "int64"))


def _with_quantization(
    named: dict[str, Any], window: Window, _: float, *tensors: Tensor
) -> Sequence[object]:
    return window, Quantization(*(named[field[0]] for field in Quantization._fields_[:4])), *tensors


quantized_avg_pool.marshal = _with_quantization
max_unpool.host_check = lambda window, _, indices, size: check_indices(
    window, unpooled(window, indices, size), indices
)
