"""Max pooling and its gradients. After the rank, arguments are torch.nn.functional's."""

from collections.abc import Callable
from typing import Any

from . import _pool_operations as ops
from ._activations import Activation
from ._calls import Array
from ._ranks import bind, by_rank
from ._structs import Window
from ._windows import OutputSize, Padding, Sizes, adaptive, sliding


def _maxima(
    window: Window, x: Array, return_indices: bool = False, activation: Activation = None
) -> Any:
    y, indices = ops.max_pool(window, x, return_indices, activation)
    return (y, indices) if return_indices else y


def _max_backward(window: Window, gy: Array, x: Array, indices: Array | None) -> Array:
    """The gradient for `input`. Without `indices` it pools again, and follows the tie rule."""
    if indices is None:
        return ops.max_pool_backward_from_values(window, x, _maxima(window, x), gy)
    return ops.max_pool_backward(window, gy, indices, x)


def _max_double_backward(window: Window, ggx: Array, x: Array, indices: Array | None) -> Array:
    """What `grad`, a gradient for the backward's result, gives the backward's own `grad`."""
    if indices is None:
        return ops.max_pool_double_backward_from_values(window, x, _maxima(window, x), ggx)
    return ops.max_pool_double_backward(window, ggx, indices)


_MaxGradient = Callable[[Window, Array, Array, Array | None], Array]


def _max_pool(
    rank: int,
    input: Array,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool | None = None,
    return_indices: bool = False,
    *,
    like: str = "pytorch",
    index_format: str | None = None,
    activation: Activation = None,
) -> Any:
    """Each window's maximum, or the maxima and their indices."""
    geometry = kernel_size, stride, padding, dilation, ceil_mode
    window = sliding(rank, "max", *geometry, like=like, index_format=index_format)
    return _maxima(window, input, return_indices, activation)


def _max_pool_gradient(
    operation: _MaxGradient,
    rank: int,
    grad: Array,
    input: Array,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool | None = None,
    *,
    indices: Array | None = None,
    like: str = "pytorch",
    index_format: str | None = None,
) -> Array:
    geometry = kernel_size, stride, padding, dilation, ceil_mode
    window = sliding(rank, "max", *geometry, like=like, index_format=index_format)
    return operation(window, grad, input, indices)


def _adaptive_max_pool(
    rank: int,
    input: Array,
    output_size: OutputSize,
    return_indices: bool = False,
    *,
    like: str = "pytorch",
    index_format: str | None = None,
    activation: Activation = None,
) -> Any:
    """Maxima over windows that give `output_size`, or the maxima and their indices."""
    return _maxima(
        adaptive(rank, output_size, index_format, like), input, return_indices, activation
    )


def _adaptive_max_pool_gradient(
    operation: _MaxGradient,
    rank: int,
    grad: Array,
    input: Array,
    output_size: OutputSize,
    *,
    indices: Array | None = None,
    like: str = "pytorch",
    index_format: str | None = None,
) -> Array:
    return operation(adaptive(rank, output_size, index_format, like), grad, input, indices)


max_pool1d, max_pool2d, max_pool3d = by_rank(_max_pool, "max_pool{}d")
max_pool1d_backward, max_pool2d_backward, max_pool3d_backward = by_rank(
    bind(_max_pool_gradient, _max_backward), "max_pool{}d_backward"
)
max_pool1d_double_backward, max_pool2d_double_backward, max_pool3d_double_backward = by_rank(
    bind(_max_pool_gradient, _max_double_backward), "max_pool{}d_double_backward"
)
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = by_rank(
    _adaptive_max_pool, "adaptive_max_pool{}d"
)
adaptive_max_pool1d_backward, adaptive_max_pool2d_backward, adaptive_max_pool3d_backward = by_rank(
    bind(_adaptive_max_pool_gradient, _max_backward), "adaptive_max_pool{}d_backward"
)
(
    adaptive_max_pool1d_double_backward,
    adaptive_max_pool2d_double_backward,
    adaptive_max_pool3d_double_backward,
) = by_rank(
    bind(_adaptive_max_pool_gradient, _max_double_backward), "adaptive_max_pool{}d_double_backward"
)
