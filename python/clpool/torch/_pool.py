"""The pooling functions. Each class is one function, and is made once for each rank."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast, overload

import torch
from torch import Tensor

from .. import _pool_operations, _windows
from .._calls import shape_of
from .._descriptions import c_sizes
from .._library import INDEX_FORMATS
from .._structs import Window
from .._windows import OutputSize, Sizes
from ._core import Layout, describe, spatial_size
from ._pool_autograd import Linear, Lp, Max, Step


@dataclass(frozen=True)
class _Pooling:
    rank: int


def _step(operation: str, window: Window, x: Tensor) -> Step:
    spatial_size(x, window.rank)
    shape = shape_of(describe("pooled", window, x))
    source = Layout.of(x)
    return Step(operation, window, source, Layout(shape, source.format))


def _max(window: Window, x: Tensor, return_indices: bool) -> Any:
    if return_indices:
        return Max.apply(_step("max_pool", window, x), x, True)
    window.index_format = INDEX_FORMATS.index("window")
    needs_gradient = torch.is_grad_enabled() and x.requires_grad
    return Max.apply(_step("max_pool", window, x), x, needs_gradient)[0]


def _adaptive_size(rank: int, x: Tensor, output_size: OutputSize) -> tuple[int, ...]:
    size = spatial_size(x, rank)
    wanted: Any = output_size if isinstance(output_size, Sequence) else [output_size] * rank
    if len(wanted) != rank:
        raise ValueError(f"output_size is {output_size!r}, but needs {rank} entries")
    filled = [n if o is None else o for n, o in zip(size, wanted, strict=True)]
    return _windows.sizes("output_size", filled, rank, least=0)


def _nothing(x: Tensor, size: tuple[int, ...]) -> Tensor:
    """The result of asking for no outputs. It stays in the graph, and gives x zeros."""
    return x[..., :0].reshape(*x.shape[: -len(size)], *size).clone()


class MaxPool(_Pooling):
    """As torch.nn.functional.max_pool1d, max_pool2d and max_pool3d."""

    @overload
    def __call__(
        self,
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: Literal[False] = False,
    ) -> Tensor: ...

    @overload
    def __call__(
        self, input: Tensor, *args: Any, return_indices: Literal[True], **kwargs: Any
    ) -> tuple[Tensor, Tensor]: ...

    @overload
    def __call__(self, input: Tensor, *args: Any, **kwargs: Any) -> Any: ...

    def __call__(  # type: ignore[misc]
        self,
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        window = _windows.sliding(
            self.rank, "max", kernel_size, stride, padding, dilation, ceil_mode
        )
        return _max(window, input, return_indices)


class AvgPool(_Pooling):
    """As torch.nn.functional.avg_pool1d, avg_pool2d and avg_pool3d."""

    def __call__(
        self,
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        window = _windows.sliding(
            self.rank,
            "avg",
            kernel_size,
            stride,
            padding,
            ceil_mode=ceil_mode,
            count_include_pad=count_include_pad,
            divisor_override=divisor_override,
        )
        return cast(Tensor, Linear.apply(_step("avg_pool", window, input), input))


class LpPool(_Pooling):
    """As torch.nn.functional.lp_pool1d, lp_pool2d and lp_pool3d."""

    def __call__(
        self,
        input: Tensor,
        norm_type: float,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        ceil_mode: bool = False,
    ) -> Tensor:
        p = float(norm_type)
        window = _windows.sliding(self.rank, "lp", kernel_size, stride, ceil_mode=ceil_mode)
        # The library's power is finite and positive. The others reduce to that, or to a maximum.
        if math.isinf(p):
            x = input.abs() if p > 0 else -input.abs()
            y: Tensor = _max(window, x, False)
            return y if p > 0 else -y
        x = input if input.is_floating_point() else input.to(torch.get_default_dtype())
        step = _step("lp_pool", window, x)
        return cast(
            Tensor,
            Lp.apply(step, -p, x.reciprocal()).reciprocal() if p < 0 else Lp.apply(step, p, x),
        )


class AdaptiveMaxPool(_Pooling):
    """As torch.nn.functional.adaptive_max_pool1d, adaptive_max_pool2d and adaptive_max_pool3d."""

    @overload
    def __call__(
        self, input: Tensor, output_size: OutputSize, return_indices: Literal[False] = False
    ) -> Tensor: ...

    @overload
    def __call__(
        self, input: Tensor, output_size: OutputSize, return_indices: Literal[True]
    ) -> tuple[Tensor, Tensor]: ...

    @overload
    def __call__(self, input: Tensor, output_size: OutputSize, return_indices: bool) -> Any: ...

    def __call__(self, input: Tensor, output_size: OutputSize, return_indices: bool = False) -> Any:
        size = _adaptive_size(self.rank, input, output_size)
        if 0 in size:
            y = _nothing(input, size)
            return (y, torch.empty_like(y, dtype=torch.int64)) if return_indices else y
        return _max(_windows.adaptive(self.rank, size), input, return_indices)


class AdaptiveAvgPool(_Pooling):
    """As torch.nn.functional.adaptive_avg_pool1d, adaptive_avg_pool2d and adaptive_avg_pool3d."""

    def __call__(self, input: Tensor, output_size: OutputSize) -> Tensor:
        size = _adaptive_size(self.rank, input, output_size)
        if 0 in size:
            return _nothing(input, size)
        return cast(
            Tensor,
            Linear.apply(_step("avg_pool", _windows.adaptive(self.rank, size), input), input),
        )


class MaxUnpool(_Pooling):
    """As torch.nn.functional.max_unpool1d, max_unpool2d and max_unpool3d."""

    def __call__(
        self,
        input: Tensor,
        indices: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Sizes = 0,
        output_size: Sequence[int] | None = None,
    ) -> Tensor:
        window = _windows.sliding(self.rank, "max", kernel_size, stride, padding)
        spatial_size(input, self.rank)
        size = None
        if output_size is not None:
            if len(output_size) not in (self.rank, input.dim(), self.rank + 2):
                raise ValueError(
                    f"output_size is {output_size!r}, "
                    f"but must have {self.rank} or {self.rank + 2} entries"
                )
            size = _windows.sizes("output_size", output_size[-self.rank :], self.rank)
        shape = shape_of(describe("unpooled", window, input, c_sizes(size)))
        if indices.shape != input.shape:
            raise ValueError(
                f"the indices have the shape {tuple(indices.shape)}, "
                f"but the input has {tuple(input.shape)}"
            )
        _pool_operations.check_indices(window, indices, size)
        source = Layout.of(input)
        result = Layout(shape, source.format)
        return cast(
            Tensor, Linear.apply(Step("max_unpool", window, source, result), input, indices)
        )
