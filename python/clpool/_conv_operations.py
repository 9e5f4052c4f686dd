"""The C convolution operations, in the manner of _pool_operations."""

from collections.abc import Sequence

from . import _structs as c
from ._calls import Array, Call, Shape, call_for, layout, packed, shape_of
from ._descriptions import c_plane, describe_result
from ._library import DTYPES
from ._structs import Tensor, Window
from ._windows import Sizes, integer, position, sizes


def _optional(call: Call, array: Array | None) -> Tensor | None:
    return None if array is None else call.read(array)


def conv(
    window: Window, groups: int, x: Array, w: Array, bias: Array | None, add_to: Array | None = None
) -> Array:
    groups = integer("groups", groups, 1)
    call = call_for(x, w, bias, add_to)
    inputs = call.read(x), call.read(w)
    described = describe_result("convolved", window, groups, *inputs)
    y, result = call.new(described) if add_to is None else call.add_into(add_to)
    call.run("conv", window, groups, *inputs, _optional(call, bias), result)
    return y


def describe_conv_transposed(
    window: Window, groups: int, y: Array, w: Array, size: Sequence[int] | None
) -> Tensor:
    groups = integer("groups", groups, 1)
    return describe_result(
        "conv_transposed", window, groups, layout(y), layout(w), c_plane(window, size)
    )


def conv_input_backward(
    window: Window,
    groups: int,
    gy: Array,
    w: Array,
    bias: Array | None,
    size: Sequence[int] | None,
    add_to: Array | None = None,
) -> Array:
    call = call_for(gy, w, bias, add_to)
    inputs = call.read(gy), call.read(w)
    described = describe_conv_transposed(window, groups, *inputs, size)
    gx, result = call.new(described) if add_to is None else call.add_into(add_to)
    call.run("conv_input_backward", window, groups, *inputs, _optional(call, bias), result)
    return gx


def conv_weights_backward(window: Window, groups: int, x: Array, gy: Array, w_like: Array) -> Array:
    groups = integer("groups", groups, 1)
    call = call_for(x, gy)
    gw, result = call.new(layout(w_like))
    call.run("conv_weights_backward", window, groups, call.read(x), call.read(gy), result)
    return gw


def conv_bias_backward(window: Window, gy: Array, dtype: str | None = None) -> Array:
    call = call_for(gy)
    source = call.read(gy)
    channels = source.shape[max(source.rank - window.rank - 1, 0)]
    code = source.dtype if dtype is None else position("dtype", dtype, DTYPES)
    gb, result = call.new(Tensor(None, code, 1, 0, (channels,), (1,)))
    call.run("conv_bias_backward", window, source, result)
    return gb


def conv_weights_double_backward(
    window: Window, groups: int, x: Array, gy: Array, ggw: Array
) -> tuple[Array, Array]:
    groups = integer("groups", groups, 1)
    call = call_for(x, gy, ggw)
    inputs = [call.read(array) for array in (x, gy, ggw)]
    ggy, for_gy = call.new(packed(inputs[1]))
    gx, for_x = call.new(packed(inputs[0]))
    call.run("conv_weights_double_backward", window, groups, *inputs, for_gy, for_x)
    return ggy, gx


def transposed_size(window: Window, y: Array, w: Array, output_padding: Sizes) -> Shape | None:
    """The size of a transposed convolution, or None for the default."""
    extra = sizes("output_padding", output_padding, window.rank, least=0)
    plane, kernel = (shape_of(layout(array))[-window.rank :] for array in (y, w))
    if not any(extra) or min(len(plane), len(kernel)) < window.rank:
        return None
    if window.padding in (c.PAD_SAME, c.PAD_SAME_LOWER):
        raise ValueError('padding="same" sets the size, so output_padding must be 0')
    # Not the library's default plus the extra: that default may be empty where this is not.
    return tuple(
        (plane[i] - 1) * window.stride[i]
        + (kernel[i] - 1) * window.dilation[i]
        + (1 + extra[i] - window.pad_low[i] - window.pad_high[i])
        for i in range(window.rank)
    )
