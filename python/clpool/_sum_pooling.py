"""Average, sum and Lp pooling and their gradients.

A layer and its gradients take the same settings after their arrays, so those are declared once, by
the function that turns them into a window.
"""

from typing import Any

import numpy as np

from . import _pool_operations as ops
from ._activations import Activation
from ._calls import Array
from ._library import DTYPES
from ._ranks import by_rank, on_one, on_three, on_two, with_options
from ._structs import Window
from ._windows import OutputSize, Padding, Sizes, adaptive, position, sliding


def _avg(
    rank: int,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool | None = None,
    count_include_pad: bool | None = None,
    divisor_override: int | None = None,
    *,
    dilation: Sizes = 1,
    like: str = "pytorch",
) -> Window:
    geometry = kernel_size, stride, padding, dilation, ceil_mode
    return sliding(
        rank,
        "avg",
        *geometry,
        count_include_pad=count_include_pad,
        divisor_override=divisor_override,
        like=like,
    )


def _adaptive_avg(rank: int, output_size: OutputSize) -> Window:
    return adaptive(rank, output_size)


def _sum(
    rank: int,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool | None = None,
    *,
    dilation: Sizes = 1,
    like: str = "pytorch",
) -> Window:
    return sliding(rank, "sum", kernel_size, stride, padding, dilation, ceil_mode, like=like)


def _lp(
    rank: int,
    norm_type: float,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    ceil_mode: bool | None = None,
    *,
    padding: Padding = 0,
    dilation: Sizes = 1,
    like: str = "pytorch",
) -> tuple[Window, float]:
    window = sliding(rank, "lp", kernel_size, stride, padding, dilation, ceil_mode, like=like)
    return window, norm_type


def _avg_pool(window: Window, x: Array, *, activation: Activation = None) -> Array:
    """Each window's average."""
    return ops.avg_pool(window, x, activation)


def _quantized_avg_pool(
    window: Window,
    x: Array,
    *,
    scale: float,
    zero_point: int,
    output_scale: float | None = None,
    output_zero_point: int | None = None,
) -> Array:
    """Averages int8 or uint8 values q that stand for (q - zero_point) * scale.

    Padding stands for zero, ties go to even, and results saturate. The output's scale and zero
    point are the input's by default.
    """
    output_scale = scale if output_scale is None else output_scale
    output_zero_point = zero_point if output_zero_point is None else output_zero_point
    return ops.quantized_avg_pool(window, scale, output_scale, zero_point, output_zero_point, x)


def _type_code(dtype: Any) -> int:
    """For a type of NumPy's or of PyTorch's."""
    name = str(dtype).removeprefix("torch.")
    return position("dtype", name if name != str(dtype) else np.dtype(dtype).name, DTYPES)


def _sum_pool(
    window: Window, x: Array, *, dtype: Any = None, activation: Activation = None
) -> Array:
    """Each window's sum. For a narrower integer type or bool, `dtype` may be int32 or int64."""
    return ops.sum_pool(window, x, None if dtype is None else _type_code(dtype), activation)


def _lp_pool(settings: tuple[Window, float], x: Array, *, activation: Activation = None) -> Array:
    """Each window's power average, of order `norm_type`."""
    return ops.lp_pool(*settings, x, activation)


def _lp_backward(settings: tuple[Window, float], gy: Array, x: Array) -> Array:
    """The gradient for `input`."""
    return ops.lp_pool_backward(*settings, x, _lp_pool(settings, x), gy)


def _lp_double_backward(
    settings: tuple[Window, float], ggx: Array, gy: Array, x: Array
) -> tuple[Array, Array]:
    """What `grad_grad`, a gradient for the backward's result, gives `grad` and `input`."""
    ggy, gx = ops.lp_pool_double_backward(*settings, x, _lp_pool(settings, x), gy, ggx)
    return ggy, gx


avg_pool1d, avg_pool2d, avg_pool3d = by_rank(with_options(_avg, _avg_pool), "avg_pool{}d")
avg_pool1d_backward, avg_pool2d_backward, avg_pool3d_backward = by_rank(
    on_two(_avg, ops.avg_pool_backward), "avg_pool{}d_backward"
)
avg_pool1d_double_backward, avg_pool2d_double_backward, avg_pool3d_double_backward = by_rank(
    on_one(_avg, ops.avg_pool_double_backward), "avg_pool{}d_double_backward"
)
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = by_rank(
    with_options(_adaptive_avg, _avg_pool), "adaptive_avg_pool{}d"
)
adaptive_avg_pool1d_backward, adaptive_avg_pool2d_backward, adaptive_avg_pool3d_backward = by_rank(
    on_two(_adaptive_avg, ops.avg_pool_backward), "adaptive_avg_pool{}d_backward"
)
(
    adaptive_avg_pool1d_double_backward,
    adaptive_avg_pool2d_double_backward,
    adaptive_avg_pool3d_double_backward,
) = by_rank(
    on_one(_adaptive_avg, ops.avg_pool_double_backward), "adaptive_avg_pool{}d_double_backward"
)
quantized_avg_pool1d, quantized_avg_pool2d, quantized_avg_pool3d = by_rank(
    with_options(_avg, _quantized_avg_pool), "quantized_avg_pool{}d"
)
quantized_adaptive_avg_pool1d, quantized_adaptive_avg_pool2d, quantized_adaptive_avg_pool3d = (
    by_rank(with_options(_adaptive_avg, _quantized_avg_pool), "quantized_adaptive_avg_pool{}d")
)
sum_pool1d, sum_pool2d, sum_pool3d = by_rank(with_options(_sum, _sum_pool), "sum_pool{}d")
sum_pool1d_backward, sum_pool2d_backward, sum_pool3d_backward = by_rank(
    on_two(_sum, ops.sum_pool_backward), "sum_pool{}d_backward"
)
sum_pool1d_double_backward, sum_pool2d_double_backward, sum_pool3d_double_backward = by_rank(
    on_one(_sum, ops.sum_pool_double_backward), "sum_pool{}d_double_backward"
)
lp_pool1d, lp_pool2d, lp_pool3d = by_rank(with_options(_lp, _lp_pool), "lp_pool{}d")
lp_pool1d_backward, lp_pool2d_backward, lp_pool3d_backward = by_rank(
    on_two(_lp, _lp_backward), "lp_pool{}d_backward"
)
lp_pool1d_double_backward, lp_pool2d_double_backward, lp_pool3d_double_backward = by_rank(
    on_three(_lp, _lp_double_backward), "lp_pool{}d_double_backward"
)
