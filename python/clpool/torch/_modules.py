"""Subclasses of torch.nn's layers that compute with clpool.

They add no state, so a layer is converted by changing its class and nothing else.
"""

from collections.abc import Sequence
from typing import Any, NoReturn

from torch import Tensor, nn

from . import _conv, _pool

# PyTorch's class to clpool's.
REPLACEMENTS: dict[type, type] = {}


class _Layer(nn.Module):
    """The first base of each layer; the second is the class of torch.nn that it replaces."""

    _rank: int

    def __init_subclass__(cls, rank: int | None = None, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        if rank:
            cls._rank = rank
            REPLACEMENTS[cls.__bases__[1]] = cls
            # Pickled models name their classes, and only the public path is permanent.
            cls.__module__ = __package__

    def __prepare_scriptable__(self) -> NoReturn:
        raise RuntimeError(
            "torch.jit.script cannot read clpool's layers: "
            "use torch.jit.trace, or clpool.torch.revert() the model first"
        )

    def _get_name(self) -> str:
        name = type(self).__name__
        return f"clpool.{name}" if type(self).__module__ == __package__ else name


class _MaxPool(_Layer):
    def forward(self: Any, input: Tensor) -> Any:
        window = self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode
        return _pool.max_pool(self._rank, input, *window, self.return_indices)


class _AvgPool(_Layer):
    def forward(self: Any, input: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.padding, self.ceil_mode
        divisor = getattr(self, "divisor_override", None)  # the 1-D layer has none
        return _pool.avg_pool(self._rank, input, *window, self.count_include_pad, divisor)


class _LPPool(_Layer):
    def forward(self: Any, input: Tensor) -> Tensor:
        window = self.kernel_size, self.stride, self.ceil_mode
        return _pool.lp_pool(self._rank, input, self.norm_type, *window)


class _AdaptiveMaxPool(_Layer):
    def forward(self: Any, input: Tensor) -> Any:
        return _pool.adaptive_max_pool(self._rank, input, self.output_size, self.return_indices)


class _AdaptiveAvgPool(_Layer):
    def forward(self: Any, input: Tensor) -> Tensor:
        return _pool.adaptive_avg_pool(self._rank, input, self.output_size)


class _FractionalMaxPool(_Layer):
    def forward(self: Any, input: Tensor) -> Any:
        window = self.kernel_size, self.output_size, self.output_ratio
        return _pool.fractional_max_pool(
            self._rank, input, *window, self.return_indices, self._random_samples
        )


class _MaxUnpool(_Layer):
    def forward(
        self: Any, input: Tensor, indices: Tensor, output_size: Sequence[int] | None = None
    ) -> Tensor:
        window = self.kernel_size, self.stride, self.padding
        return _pool.max_unpool(self._rank, input, indices, *window, output_size)


class _Conv(_Layer):
    def _conv_forward(self: Any, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding = self.padding
        if self.padding_mode != "zeros":
            pads = self._reversed_padding_repeated_twice
            input, padding = nn.functional.pad(input, pads, self.padding_mode), 0
        window = self.stride, padding, self.dilation, self.groups
        return _conv.conv(self._rank, input, weight, bias, *window)


class _ConvTranspose(_Layer):
    def forward(self: Any, input: Tensor, output_size: Sequence[int] | None = None) -> Tensor:
        extra = self._output_padding(
            input,
            output_size,
            self.stride,
            self.padding,
            self.kernel_size,
            self._rank,
            self.dilation,
        )
        window = self.stride, self.padding, extra, self.groups, self.dilation
        return _conv.conv_transpose(self._rank, input, self.weight, self.bias, *window)


class MaxPool1d(_MaxPool, nn.MaxPool1d, rank=1): ...


class MaxPool2d(_MaxPool, nn.MaxPool2d, rank=2): ...


class MaxPool3d(_MaxPool, nn.MaxPool3d, rank=3): ...


class AvgPool1d(_AvgPool, nn.AvgPool1d, rank=1): ...


class AvgPool2d(_AvgPool, nn.AvgPool2d, rank=2): ...


class AvgPool3d(_AvgPool, nn.AvgPool3d, rank=3): ...


class LPPool1d(_LPPool, nn.LPPool1d, rank=1): ...


class LPPool2d(_LPPool, nn.LPPool2d, rank=2): ...


class LPPool3d(_LPPool, nn.LPPool3d, rank=3): ...


class AdaptiveMaxPool1d(_AdaptiveMaxPool, nn.AdaptiveMaxPool1d, rank=1): ...


class AdaptiveMaxPool2d(_AdaptiveMaxPool, nn.AdaptiveMaxPool2d, rank=2): ...


class AdaptiveMaxPool3d(_AdaptiveMaxPool, nn.AdaptiveMaxPool3d, rank=3): ...


class AdaptiveAvgPool1d(_AdaptiveAvgPool, nn.AdaptiveAvgPool1d, rank=1): ...


class AdaptiveAvgPool2d(_AdaptiveAvgPool, nn.AdaptiveAvgPool2d, rank=2): ...


class AdaptiveAvgPool3d(_AdaptiveAvgPool, nn.AdaptiveAvgPool3d, rank=3): ...


class FractionalMaxPool2d(_FractionalMaxPool, nn.FractionalMaxPool2d, rank=2): ...


class FractionalMaxPool3d(_FractionalMaxPool, nn.FractionalMaxPool3d, rank=3): ...


class MaxUnpool1d(_MaxUnpool, nn.MaxUnpool1d, rank=1): ...


class MaxUnpool2d(_MaxUnpool, nn.MaxUnpool2d, rank=2): ...


class MaxUnpool3d(_MaxUnpool, nn.MaxUnpool3d, rank=3): ...


class Conv1d(_Conv, nn.Conv1d, rank=1): ...


class Conv2d(_Conv, nn.Conv2d, rank=2): ...


class Conv3d(_Conv, nn.Conv3d, rank=3): ...


class ConvTranspose1d(_ConvTranspose, nn.ConvTranspose1d, rank=1): ...


class ConvTranspose2d(_ConvTranspose, nn.ConvTranspose2d, rank=2): ...


class ConvTranspose3d(_ConvTranspose, nn.ConvTranspose3d, rank=3): ...
