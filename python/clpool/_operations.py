"""The C operations, for any rank and kind of array. Each allocates its results and returns them.

Names and arguments follow the headers. `size` is the full-size tensor's on the window's axes. An
argument named *_like gives only a shape and a memory order: it is an array, or its layout().
"""

from collections.abc import Sequence
from ctypes import c_bool, c_int64
from typing import Any

from . import _structs as c
from ._calls import Call, Shape, calling, layout, packed, shape_of
from ._library import DTYPES, INDEX_FORMATS, lib
from ._structs import Tensor, Window
from ._windows import Sizes, integer, position, sizes

Array = Any


def _described(result: str, *arguments: object) -> Tensor:
    tensor = Tensor()
    getattr(lib, f"clpool_describe_{result}")(*arguments, tensor)
    return tensor


def _c_sizes(size: Sequence[int] | None) -> Any:
    return None if size is None else (c_int64 * len(size))(*(integer("a size", n, 0) for n in size))


def _plane(window: Window, size: Sequence[int] | None) -> Any:
    if size is not None and len(size) != window.rank:
        raise ValueError(f"the size {tuple(size)} needs {window.rank} entries")
    return _c_sizes(size)


def _optional(call: Call, array: Array | None) -> Tensor | None:
    return None if array is None else call.read(array)


def _reduce(
    operation: str, window: Window, x: Array, *others: Array, p: float | None = None
) -> Any:
    """Runs an operation whose one result is what pooling x gives."""
    with calling(x, *others) as call:
        inputs = [call.read(array) for array in (x, *others)]
        y, result = call.new(_described("pooled", window, inputs[0]))
        call.run(operation, window, *(() if p is None else (p,)), *inputs, result)
    return y


def _run(operation: str, settings: Sequence[object], inputs: Sequence[Array], like: Array) -> Any:
    """Runs an operation whose one result is laid out as `like`, and has the first input's type."""
    with calling(*inputs) as call:
        tensors = [call.read(array) for array in inputs]
        array, result = call.new(packed(layout(like), tensors[0].dtype))
        call.run(operation, *settings, *tensors, result)
    return array


def max_pool(window: Window, x: Array, with_indices: bool) -> tuple[Array, Array | None]:
    with calling(x) as call:
        source = call.read(x)
        y, result = call.new(_described("pooled", window, source))
        indices, where = (
            call.new(_described("indices", window, source)) if with_indices else (None, None)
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
    with calling(x, y, gy, ggx) as call:
        inputs = [call.read(array) for array in (x, y, gy, ggx)]
        ggy, for_gy = call.new(packed(inputs[1]))
        gx, for_x = call.new(packed(inputs[0]))
        call.run("lp_pool_double_backward", window, float(p), *inputs, for_gy, for_x)
    return ggy, gx


def _unpooled(window: Window, pooled: Array, size: Sequence[int] | None) -> Tensor:
    return _described("unpooled", window, layout(pooled), _plane(window, size))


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
    with calling(indices) as call:
        call.run("check_indices", window, _unpooled(window, indices, size), call.read(indices))


def convert_indices(
    window: Window, indices: Array, size: Sequence[int] | None, index_format: str
) -> Array:
    """The result is int64, or int32 if it is window-local."""
    target = position("the new format", index_format, INDEX_FORMATS)
    dtype = DTYPES.index("int32" if index_format == "window" else "int64")
    with calling(indices) as call:
        source = call.read(indices)
        converted, result = call.new(packed(source, dtype))
        call.run("convert_indices", window, _unpooled(window, source, size), source, target, result)
    return converted


def conv(
    window: Window, groups: int, x: Array, w: Array, bias: Array | None, add_to: Array | None = None
) -> Array:
    groups = integer("groups", groups, 1)
    with calling(x, w, bias, add_to) as call:
        inputs = call.read(x), call.read(w)
        described = _described("convolved", window, groups, *inputs)
        y, result = call.new(described) if add_to is None else call.add_into(add_to)
        call.run("conv", window, groups, *inputs, _optional(call, bias), result)
    return y


def describe_conv_transposed(
    window: Window, groups: int, y: Array, w: Array, size: Sequence[int] | None
) -> Tensor:
    groups = integer("groups", groups, 1)
    return _described("conv_transposed", window, groups, layout(y), layout(w), _plane(window, size))


def conv_input_backward(
    window: Window,
    groups: int,
    gy: Array,
    w: Array,
    bias: Array | None,
    size: Sequence[int] | None,
    add_to: Array | None = None,
) -> Array:
    with calling(gy, w, bias, add_to) as call:
        inputs = call.read(gy), call.read(w)
        described = describe_conv_transposed(window, groups, *inputs, size)
        gx, result = call.new(described) if add_to is None else call.add_into(add_to)
        call.run("conv_input_backward", window, groups, *inputs, _optional(call, bias), result)
    return gx


def conv_weights_backward(window: Window, groups: int, x: Array, gy: Array, w_like: Array) -> Array:
    groups = integer("groups", groups, 1)
    with calling(x, gy) as call:
        gw, result = call.new(layout(w_like))
        call.run("conv_weights_backward", window, groups, call.read(x), call.read(gy), result)
    return gw


def conv_bias_backward(window: Window, gy: Array, dtype: str | None = None) -> Array:
    with calling(gy) as call:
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
    with calling(x, gy, ggw) as call:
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


def _partition(axis: int, dropped: Sequence[bool]) -> c.Partition:
    flags = (c_bool * len(dropped))(*dropped)
    return c.Partition(integer("dim", axis, -(2**31), bits=32), len(dropped), flags)


def _parts(partition: c.Partition, whole: Tensor, lengths: Sequence[int]) -> Any:
    parts = (Tensor * len(lengths))()
    lib.clpool_describe_parts(partition, whole, _c_sizes(lengths), parts)
    return parts


def split(
    x: Array,
    lengths: Sequence[int],
    axis: int,
    dropped: Sequence[bool] | None = None,
    operation: str = "split",
) -> list[Array]:
    """Dropped parts are None."""
    dropped = dropped or [False] * len(lengths)
    partition = _partition(axis, dropped)
    arrays: list[Array] = [None] * len(lengths)
    with calling(x) as call:
        whole = call.read(x)
        parts = _parts(partition, whole, lengths)
        for i, is_dropped in enumerate(dropped):
            if not is_dropped:
                arrays[i], parts[i] = call.new(parts[i])
        call.run(operation, partition, whole, parts)
    return arrays


def concat_backward(gy: Array, lengths: Sequence[int], axis: int) -> list[Array]:
    return split(gy, lengths, axis, operation="concat_backward")


def concat(arrays: Sequence[Array], axis: int) -> Array:
    if len(arrays) == 0:
        raise ValueError("there are no arrays to join")
    partition = _partition(axis, [False] * len(arrays))
    with calling(*arrays) as call:
        parts = (Tensor * len(arrays))(*map(call.read, arrays))
        y, result = call.new(_described("joined", partition, parts))
        call.run("concat", partition, parts, result)
    return y


def split_backward(
    gparts: Sequence[Array | None], lengths: Sequence[int], axis: int, x_like: Array
) -> Array:
    """A gradient that is None stands for zeros."""
    if len(gparts) != len(lengths):
        raise ValueError(f"there are {len(gparts)} gradients for {len(lengths)} parts")
    partition = _partition(axis, [part is None for part in gparts])
    model = [] if isinstance(x_like, Tensor) else [x_like]
    with calling(*gparts, *model) as call:
        gx, result = call.new(layout(x_like))
        parts = _parts(partition, result, lengths)
        for i, part in enumerate(gparts):
            if part is not None:
                parts[i] = call.read(part)
        call.run("split_backward", partition, parts, result)
    return gx
