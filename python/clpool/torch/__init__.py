"""clpool for PyTorch: see docs/pytorch.md and docs/pytorch-functions.md."""

from . import _gradients, _pool  # noqa: F401  (the first registers gradients)
from ._conv import conv1d, conv2d, conv3d, conv_transpose1d, conv_transpose2d, conv_transpose3d
from ._conversion import convert, revert, unconverted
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
    Conv3d,
    ConvTranspose1d,
    ConvTranspose2d,
    ConvTranspose3d,
    FractionalMaxPool2d,
    FractionalMaxPool3d,
    LPPool1d,
    LPPool2d,
    LPPool3d,
    MaxPool1d,
    MaxPool2d,
    MaxPool3d,
    MaxUnpool1d,
    MaxUnpool2d,
    MaxUnpool3d,
)
from ._roi import roi_align, roi_pool
from ._split import cat, split


def register() -> None:
    """Adds the device "opencl" to PyTorch 2.10 or later, with the module torch.opencl."""
    from . import _device  # noqa: F401


def __getattr__(name: str) -> type:
    if name not in ("RoIAlign", "RoIPool"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import _vision

    layer: type = getattr(_vision, name)
    return layer


max_pool1d = _pool.MaxPool(1)
max_pool2d = _pool.MaxPool(2)
max_pool3d = _pool.MaxPool(3)
avg_pool1d = _pool.AvgPool(1)
avg_pool2d = _pool.AvgPool(2)
avg_pool3d = _pool.AvgPool(3)
lp_pool1d = _pool.LpPool(1)
lp_pool2d = _pool.LpPool(2)
lp_pool3d = _pool.LpPool(3)
adaptive_max_pool1d = _pool.AdaptiveMaxPool(1)
adaptive_max_pool2d = _pool.AdaptiveMaxPool(2)
adaptive_max_pool3d = _pool.AdaptiveMaxPool(3)
adaptive_avg_pool1d = _pool.AdaptiveAvgPool(1)
adaptive_avg_pool2d = _pool.AdaptiveAvgPool(2)
adaptive_avg_pool3d = _pool.AdaptiveAvgPool(3)
fractional_max_pool2d = _pool.FractionalMaxPool(2)
fractional_max_pool3d = _pool.FractionalMaxPool(3)
max_unpool1d = _pool.MaxUnpool(1)
max_unpool2d = _pool.MaxUnpool(2)
max_unpool3d = _pool.MaxUnpool(3)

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
    "Conv3d",
    "ConvTranspose1d",
    "ConvTranspose2d",
    "ConvTranspose3d",
    "FractionalMaxPool2d",
    "FractionalMaxPool3d",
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
    "conv3d",
    "conv_transpose1d",
    "conv_transpose2d",
    "conv_transpose3d",
    "convert",
    "fractional_max_pool2d",
    "fractional_max_pool3d",
    "lp_pool1d",
    "lp_pool2d",
    "lp_pool3d",
    "max_pool1d",
    "max_pool2d",
    "max_pool3d",
    "max_unpool1d",
    "max_unpool2d",
    "max_unpool3d",
    "register",
    "revert",
    "roi_align",
    "roi_pool",
    "split",
    "unconverted",
]
