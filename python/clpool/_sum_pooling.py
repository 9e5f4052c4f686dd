"""Average, sum and Lp pooling and their gradients.

A layer and its gradients take the same settings after their arrays, so those are declared once, by
the function that turns them into a window.
"""

from . import _pool_operations as ops
from ._calls import Array
from ._ranks import by_rank, on_one, on_three, on_two
from ._structs import Window
from ._windows import OutputSize, Padding, Sizes, adaptive, sliding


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


def _lp_pool(settings: tuple[Window, float], x: Array) -> Array:
    """Each window's power average, of order `norm_type`."""
    return ops.lp_pool(*settings, x)


def _lp_backward(settings: tuple[Window, float], gy: Array, x: Array) -> Array:
    """The gradient for `input`."""
    return ops.lp_pool_backward(*settings, x, _lp_pool(settings, x), gy)


def _lp_double_backward(
    settings: tuple[Window, float], ggx: Array, gy: Array, x: Array
) -> tuple[Array, Array]:
    """What `grad_grad`, a gradient for the backward's result, gives `grad` and `input`."""
    ggy, gx = ops.lp_pool_double_backward(*settings, x, _lp_pool(settings, x), gy, ggx)
    return ggy, gx


avg_pool1d, avg_pool2d, avg_pool3d = by_rank(on_one(_avg, ops.avg_pool), "avg_pool{}d")
avg_pool1d_backward, avg_pool2d_backward, avg_pool3d_backward = by_rank(
    on_two(_avg, ops.avg_pool_backward), "avg_pool{}d_backward"
)
avg_pool1d_double_backward, avg_pool2d_double_backward, avg_pool3d_double_backward = by_rank(
    on_one(_avg, ops.avg_pool_double_backward), "avg_pool{}d_double_backward"
)
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = by_rank(
    on_one(_adaptive_avg, ops.avg_pool), "adaptive_avg_pool{}d"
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
sum_pool1d, sum_pool2d, sum_pool3d = by_rank(on_one(_sum, ops.sum_pool), "sum_pool{}d")
sum_pool1d_backward, sum_pool2d_backward, sum_pool3d_backward = by_rank(
    on_two(_sum, ops.sum_pool_backward), "sum_pool{}d_backward"
)
sum_pool1d_double_backward, sum_pool2d_double_backward, sum_pool3d_double_backward = by_rank(
    on_one(_sum, ops.sum_pool_double_backward), "sum_pool{}d_double_backward"
)
lp_pool1d, lp_pool2d, lp_pool3d = by_rank(on_one(_lp, _lp_pool), "lp_pool{}d")
lp_pool1d_backward, lp_pool2d_backward, lp_pool3d_backward = by_rank(
    on_two(_lp, _lp_backward), "lp_pool{}d_backward"
)
lp_pool1d_double_backward, lp_pool2d_double_backward, lp_pool3d_double_backward = by_rank(
    on_three(_lp, _lp_double_backward), "lp_pool{}d_double_backward"
)
