"""Unpooling and its gradients, and checking and converting indices."""

from collections.abc import Callable, Sequence
from typing import Any

from . import _pool_operations as ops
from ._calls import Array, layout, shape_of
from ._library import INDEX_FORMATS
from ._ranks import bind, by_rank
from ._structs import Window
from ._windows import Padding, Sizes, adaptive, position, sliding


def _backward(window: Window, gx: Array, indices: Array, size: Sequence[int] | None) -> Array:
    """Given a gradient for the unpooled array as `input`, the gradient for the pooled one."""
    if size is not None and tuple(size) != shape_of(layout(gx))[-window.rank :]:
        raise ValueError(f"the gradient has the shape {shape_of(layout(gx))}, not the size {size}")
    return ops.max_unpool_backward(window, gx, indices)


def _max_unpool(
    operation: Callable[[Window, Array, Array, Sequence[int] | None], Array],
    rank: int,
    input: Array,
    indices: Array,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    output_size: Sequence[int] | None = None,
    *,
    dilation: Sizes = 1,
    ceil_mode: bool | None = None,
    like: str = "pytorch",
    index_format: str | None = None,
) -> Array:
    geometry = kernel_size, stride, padding, dilation, ceil_mode
    window = sliding(rank, "max", *geometry, like=like, index_format=index_format)
    if output_size is not None and len(output_size) in (rank + 1, rank + 2):
        output_size = output_size[-rank:]
    return operation(window, input, indices, output_size)


def _window_of(
    indices: Array,
    size: Sequence[int],
    geometry: Sequence[Any],
    like: str,
    index_format: str | None,
) -> Window:
    rank = len(size)
    if not 1 <= rank <= 3:
        raise ValueError(f"input_size is {size}; give only the 1 to 3 pooled axes")
    kernel_size, *others = geometry
    if kernel_size is None:
        return adaptive(rank, shape_of(layout(indices))[-rank:], index_format, like)
    return sliding(rank, "max", kernel_size, *others, like=like, index_format=index_format)


def check_indices(
    indices: Array,
    input_size: Sequence[int],
    kernel_size: Sizes | None = None,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool | None = None,
    *,
    like: str = "pytorch",
    index_format: str | None = None,
) -> None:
    """Raises an Error that quotes the first index that names no cell of its plane.

    `input_size` has the pooled axes only. No `kernel_size` means adaptive windows.
    """
    geometry = kernel_size, stride, padding, dilation, ceil_mode
    window = _window_of(indices, input_size, geometry, like, index_format)
    ops.check_indices(window, ops.unpooled(window, indices, input_size), indices)


def convert_indices(
    indices: Array,
    input_size: Sequence[int],
    kernel_size: Sizes | None = None,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool | None = None,
    *,
    to: str,
    like: str = "pytorch",
    index_format: str | None = None,
) -> Array:
    """The indices in the format `to`. The other arguments are as for check_indices."""
    geometry = kernel_size, stride, padding, dilation, ceil_mode
    window = _window_of(indices, input_size, geometry, like, index_format)
    target = position("the new format", to, INDEX_FORMATS)
    return ops.convert_indices(window, ops.unpooled(window, indices, input_size), indices, target)


max_unpool1d, max_unpool2d, max_unpool3d = by_rank(
    bind(_max_unpool, ops.max_unpool), "max_unpool{}d"
)
max_unpool1d_backward, max_unpool2d_backward, max_unpool3d_backward = by_rank(
    bind(_max_unpool, _backward), "max_unpool{}d_backward"
)
max_unpool1d_double_backward, max_unpool2d_double_backward, max_unpool3d_double_backward = by_rank(
    bind(_max_unpool, ops.max_unpool_double_backward), "max_unpool{}d_double_backward"
)
