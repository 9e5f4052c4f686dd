"""Drop-in pooling, convolution, cat and split for PyTorch, with autograd. See docs/pytorch.md."""

from .._ranks import by_rank as _by_rank
from . import _gradients, _pool  # noqa: F401  (the first registers gradients)
from ._conv import conv1d, conv2d, conv_transpose2d
from ._modules import (
    AdaptiveAvgPool1d,
    AdaptiveAvgPool2d,
    AdaptiveAvgPool3d,
    AdaptiveMaxPool1d,
    AdaptiveMaxPool2d,
    AdaptiveMaxPool3d,
    AvgPool1d,
    AvgPool2d,
    AvgPool3d,
    Conv1d,
    Conv2d,
    ConvTranspose2d,
    LPPool1d,
    LPPool2d,
    LPPool3d,
    MaxPool1d,
    MaxPool2d,
    MaxPool3d,
    MaxUnpool1d,
    MaxUnpool2d,
    MaxUnpool3d,
    convert,
)
from ._split import cat, split

max_pool1d, max_pool2d, max_pool3d = _by_rank(_pool.max_pool, "max_pool{}d", module=__name__)
avg_pool1d, avg_pool2d, avg_pool3d = _by_rank(_pool.avg_pool, "avg_pool{}d", module=__name__)
lp_pool1d, lp_pool2d, lp_pool3d = _by_rank(_pool.lp_pool, "lp_pool{}d", module=__name__)
adaptive_max_pool1d, adaptive_max_pool2d, adaptive_max_pool3d = _by_rank(
    _pool.adaptive_max_pool, "adaptive_max_pool{}d", module=__name__
)
adaptive_avg_pool1d, adaptive_avg_pool2d, adaptive_avg_pool3d = _by_rank(
    _pool.adaptive_avg_pool, "adaptive_avg_pool{}d", module=__name__
)
max_unpool1d, max_unpool2d, max_unpool3d = _by_rank(
    _pool.max_unpool, "max_unpool{}d", module=__name__
)

__all__ = [
    "AdaptiveAvgPool1d",
    "AdaptiveAvgPool2d",
    "AdaptiveAvgPool3d",
    "AdaptiveMaxPool1d",
    "AdaptiveMaxPool2d",
    "AdaptiveMaxPool3d",
    "AvgPool1d",
    "AvgPool2d",
    "AvgPool3d",
    "Conv1d",
    "Conv2d",
    "ConvTranspose2d",
    "LPPool1d",
    "LPPool2d",
    "LPPool3d",
    "MaxPool1d",
    "MaxPool2d",
    "MaxPool3d",
    "MaxUnpool1d",
    "MaxUnpool2d",
    "MaxUnpool3d",
    "adaptive_avg_pool1d",
    "adaptive_avg_pool2d",
    "adaptive_avg_pool3d",
    "adaptive_max_pool1d",
    "adaptive_max_pool2d",
    "adaptive_max_pool3d",
    "avg_pool1d",
    "avg_pool2d",
    "avg_pool3d",
    "cat",
    "conv1d",
    "conv2d",
    "conv_transpose2d",
    "convert",
    "lp_pool1d",
    "lp_pool2d",
    "lp_pool3d",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
    "max_unpool1d",
    "max_unpool2d",
    "max_unpool3d",
    "split",
]
