"""The C pooling operations, for any rank and kind of array. Each returns new arrays.

Names and arguments follow the headers. `size` is the full-size tensor's on the window's axes. An
argument named *_like gives only a shape and a memory order: it is an array, or its layout().
"""

from collections.abc import Sequence
from typing import Any

from ._calls import Array, call_for, layout, packed
from ._descriptions import c_plane, describe_result
from ._library import DTYPES, INDEX_FORMATS
from ._structs import Tensor, Window
from ._windows import position


def _reduce(
    operation: str, window: Window, x: Array, *others: Array, p: float | None = None
) -> Any:
    """Runs an operation whose one result is what pooling x gives."""
    call = call_for(x, *others)
    inputs = [call.read(array) for array in (x, *others)]
    y, result = call.new(describe_result("pooled", window, inputs[0]))
    call.run(operation, window, *(() if p is None else (p,)), *inputs, result)
    return y


def _run(operation: str, settings: Sequence[object], inputs: Sequence[Array], like: Array) -> Any:
    """Runs an operation whose one result is laid out as `like`, and has the first input's type."""
    call = call_for(*inputs)
    tensors = [call.read(array) for array in inputs]
    array, result = call.new(packed(layout(like), tensors[0].dtype))
    call.run(operation, *settings, *tensors, result)
    return array


def max_pool(window: Window, x: Array, with_indices: bool) -> tuple[Array, Array | None]:
    call = call_for(x)
    source = call.read(x)
    y, result = call.new(describe_result("pooled", window, source))
    indices, where = (
        call.new(describe_result("indices", window, source)) if with_indices else (None, None)
    )
    call.run("max_pool", window, source, result, where)
    return y, indices


def max_pool_backward(window: Window, gy: Array, indices: Array, x_like: Array) -> Array:
    return _run("max_pool_backward", [window], [gy, indices], x_like)


def max_pool_double_backward(window: Window, ggx: Array, indices: Array) -> Array:
    return _run("max_pool_double_backward", [window], [ggx, indices], indices)


def max_pool_backward_from_values(window: Window, x: Array, y: Array, gy: Array) -> Array:
    return _run("max_pool_backward_from_values", [window], [x, y, gy], x)


def max_pool_double_backward_from_values(window: Window, x: Array, y: Array, ggx: Array) -> Array:
    return _reduce("max_pool_double_backward_from_values", window, x, y, ggx)


def avg_pool(window: Window, x: Array) -> Array:
    """Each window's average."""
    return _reduce("avg_pool", window, x)


def avg_pool_backward(window: Window, gy: Array, x_like: Array) -> Array:
    """The gradient for the input."""
    return _run("avg_pool_backward", [window], [gy], x_like)


def avg_pool_double_backward(window: Window, ggx: Array) -> Array:
    """Given a gradient for the backward's result, the one for its gradient."""
    return _reduce("avg_pool_double_backward", window, ggx)


def sum_pool(window: Window, x: Array) -> Array:
    """Each window's sum."""
    return _reduce("sum_pool", window, x)


def sum_pool_backward(window: Window, gy: Array, x_like: Array) -> Array:
    """The gradient for the input."""
    return _run("sum_pool_backward", [window], [gy], x_like)


def sum_pool_double_backward(window: Window, ggx: Array) -> Array:
    """Given a gradient for the backward's result, the one for its gradient."""
    return _reduce("sum_pool_double_backward", window, ggx)


def lp_pool(window: Window, p: float, x: Array) -> Array:
    return _reduce("lp_pool", window, x, p=float(p))


def lp_pool_backward(window: Window, p: float, x: Array, y: Array, gy: Array) -> Array:
    return _run("lp_pool_backward", [window, float(p)], [x, y, gy], x)


def lp_pool_double_backward(
    window: Window, p: float, x: Array, y: Array, gy: Array, ggx: Array
) -> tuple[Array, Array]:
    call = call_for(x, y, gy, ggx)
    inputs = [call.read(array) for array in (x, y, gy, ggx)]
    ggy, for_gy = call.new(packed(inputs[1]))
    gx, for_x = call.new(packed(inputs[0]))
    call.run("lp_pool_double_backward", window, float(p), *inputs, for_gy, for_x)
    return ggy, gx


def _unpooled(window: Window, pooled: Array, size: Sequence[int] | None) -> Tensor:
    return describe_result("unpooled", window, layout(pooled), c_plane(window, size))


def max_unpool(window: Window, y: Array, indices: Array, size: Sequence[int] | None) -> Array:
    return _run("max_unpool", [window], [y, indices], _unpooled(window, y, size))


def max_unpool_backward(window: Window, gx: Array, indices: Array) -> Array:
    return _run("max_unpool_backward", [window], [gx, indices], indices)


def max_unpool_double_backward(
    window: Window, ggy: Array, indices: Array, size: Sequence[int] | None
) -> Array:
    ggx_like = _unpooled(window, ggy, size)
    return _run("max_unpool_double_backward", [window], [ggy, indices], ggx_like)


def check_indices(window: Window, indices: Array, size: Sequence[int] | None) -> None:
    call = call_for(indices)
    call.run("check_indices", window, _unpooled(window, indices, size), call.read(indices))


def convert_indices(
    window: Window, indices: Array, size: Sequence[int] | None, index_format: str
) -> Array:
    """The result is int64, or int32 if it is window-local."""
    target = position("the new format", index_format, INDEX_FORMATS)
    dtype = DTYPES.index("int32" if index_format == "window" else "int64")
    call = call_for(indices)
    source = call.read(indices)
    converted, result = call.new(packed(source, dtype))
    call.run("convert_indices", window, _unpooled(window, source, size), source, target, result)
    return converted
