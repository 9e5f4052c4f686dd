"""Fractional max pooling, its gradients and its unpooling."""

from collections.abc import Sequence
from typing import Any

from . import _pool_operations as ops
from ._activations import Activation
from ._calls import Array, layout, shape_of
from ._ranks import by_rank
from ._structs import Window
from ._windows import Ratios, Sizes, fractional, fractional_output, is_sequence, sizes


def _plane(rank: int, array: Array) -> Sequence[int]:
    shape = shape_of(layout(array))
    if len(shape) <= rank:
        raise ValueError(f"{rank}-D pooling takes {rank + 1} or {rank + 2} axes, not {shape}")
    return shape[-rank:]


def _pool(
    rank: int,
    input: Array,
    kernel_size: Sizes,
    output_size: Sizes | None = None,
    output_ratio: Ratios | None = None,
    return_indices: bool = False,
    *,
    samples: Array,
    index_format: str | None = None,
    activation: Activation = None,
) -> Any:
    """Maxima over windows that `samples` place, or the maxima and their indices.

    `samples` is PyTorch's _random_samples: N x C x rank, from 0 up to 1.
    """
    size = fractional_output(_plane(rank, input), output_size, output_ratio)
    window = fractional(kernel_size, size, index_format)
    y, indices = ops.fractional_max_pool(window, input, samples, return_indices, activation)
    return (y, indices) if return_indices else y


def _window_of(rank: int, indices: Array, index_format: str | None) -> Window:
    """An index may name any cell of its plane, so the windows' size does not matter."""
    return fractional(1, _plane(rank, indices), index_format)


def _backward(
    rank: int, grad: Array, input: Array, indices: Array, *, index_format: str | None = None
) -> Array:
    """The gradient for `input`."""
    return ops.max_pool_backward(_window_of(rank, indices, index_format), grad, indices, input)


def _double_backward(
    rank: int, grad: Array, indices: Array, *, index_format: str | None = None
) -> Array:
    """What `grad`, a gradient for the backward's result, gives the backward's own `grad`."""
    return ops.max_pool_double_backward(_window_of(rank, indices, index_format), grad, indices)


def _unpool(
    rank: int,
    input: Array,
    indices: Array,
    output_size: Sizes,
    *,
    index_format: str | None = None,
) -> Array:
    """Puts each value in the cell that its index names. `output_size` may be a whole shape."""
    plane: Any = output_size
    size = sizes("output_size", plane[-rank:] if is_sequence(plane) else plane, rank)
    return ops.max_unpool(_window_of(rank, indices, index_format), input, indices, size)


fractional_max_pool2d, fractional_max_pool3d = by_rank(_pool, "fractional_max_pool{}d", 2)
fractional_max_pool2d_backward, fractional_max_pool3d_backward = by_rank(
    _backward, "fractional_max_pool{}d_backward", 2
)
fractional_max_pool2d_double_backward, fractional_max_pool3d_double_backward = by_rank(
    _double_backward, "fractional_max_pool{}d_double_backward", 2
)
fractional_max_unpool2d, fractional_max_unpool3d = by_rank(_unpool, "fractional_max_unpool{}d", 2)
