"""The pooling functions. After the rank, arguments are torch.nn.functional's."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Concatenate, Literal, ParamSpec, Protocol, TypeVar, cast, overload

import torch
from torch import Tensor

from .. import _pool_operations as ops
from .._activations import Activation, numbers_of
from .._library import INDEX_FORMATS
from .._structs import TIE_FIRST, Window
from .._windows import (
    OutputSize,
    Padding,
    Ratios,
    Sizes,
    adaptive,
    fractional,
    fractional_output,
    sizes,
    sliding,
)
from ._epilogues import apply_epilogue
from ._internals import is_tracing, quantized_tensor
from ._operators import call
from ._tensors import autocast, check, check_rank, is_list, order_for
from ._tracing import pin, require_quantization, traceable

_P = ParamSpec("_P")
_R = TypeVar("_R")


def _checked(rank: int, x: Tensor, needs_float32: bool) -> Tensor:
    """`needs_float32` says whether PyTorch's function is on autocast's list for that."""
    check_rank(x, rank)
    return autocast(x, torch.float32) if needs_float32 else x


def _needs_indices(x: Tensor) -> bool:
    """A trace must not depend on whether its example needs a gradient."""
    return (x.requires_grad and torch.is_grad_enabled()) or is_tracing()


def maxima(window: Window, x: Tensor, return_indices: bool, activation: Activation = None) -> Any:
    if return_indices:
        return call(ops.max_pool, window, x, True, activation, order=order_for(x))
    window.index_format = INDEX_FORMATS.index("window")
    # An index names one cell, so a gradient for all tied cells is found from the values.
    with_indices = window.tie_rule == TIE_FIRST and _needs_indices(x)
    return call(ops.max_pool, window, x, with_indices, activation, order=order_for(x))[0]


def _levels(x: Any) -> Any:
    """The integers of a tensor with one scale and 8 bits. Any other is left as it is."""
    is_plain = (
        isinstance(x, Tensor)
        and x.dtype in (torch.quint8, torch.qint8)
        and x.qscheme() == torch.per_tensor_affine
    )
    return x.int_repr() if is_plain else x


def _quantized_as(model: Tensor, levels: Tensor) -> Tensor:
    scale, zero = model.q_scale(), model.q_zero_point()
    require_quantization(model, scale, zero)
    return quantized_tensor(levels, scale, zero)


def _average(window: Window, x: Tensor, given: Tensor, activation: Activation) -> Tensor:
    """`x` is what _levels() and autocast made of `given`."""
    if not given.is_quantized:
        return cast(Tensor, call(ops.avg_pool, window, x, activation, order=order_for(x)))
    if activation is not None:
        raise TypeError(f"the input is {given.dtype}, but an activation needs floating point")
    scale, zero = given.q_scale(), given.q_zero_point()
    y = call(ops.quantized_avg_pool, window, scale, scale, zero, zero, x, order=order_for(x))
    return _quantized_as(given, y)


def _adaptive(rank: int, x: Tensor, output_size: OutputSize) -> Window | Tensor:
    """The window. If no outputs are asked for it is the result, which gives x zeros."""
    wanted: Any = output_size if is_list(output_size) else [output_size] * rank
    if len(wanted) != rank:
        raise ValueError(f"output_size is {output_size!r}, but needs {rank} entries")
    filled = [n if o is None else o for n, o in zip(x.shape[-rank:], wanted, strict=True)]
    size = sizes("output_size", filled, rank, least=0)
    if 0 in size:
        return x[..., :0].reshape(*x.shape[:-rank], *size).clone()
    return adaptive(rank, wanted)


@traceable
def max_pool(
    rank: int,
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
    *,
    activation: Activation = None,
    like: str = "pytorch",
) -> Any:
    window = sliding(rank, "max", kernel_size, stride, padding, dilation, ceil_mode, like=like)
    return maxima(
        window, _checked(rank, input, rank == 3 and not return_indices), return_indices, activation
    )


@traceable
def avg_pool(
    rank: int,
    input: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
    *,
    activation: Activation = None,
    like: str = "pytorch",
) -> Tensor:
    window = sliding(
        rank,
        "avg",
        kernel_size,
        stride,
        padding,
        ceil_mode=ceil_mode,
        count_include_pad=count_include_pad,
        divisor_override=divisor_override,
        like=like,
    )
    return _average(window, _checked(rank, _levels(input), rank == 3), input, activation)


@traceable
def lp_pool(
    rank: int,
    input: Tensor,
    norm_type: float,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    ceil_mode: bool = False,
    *,
    activation: Activation = None,
    like: str = "pytorch",
) -> Tensor:
    p = float(norm_type)
    window = sliding(rank, "lp", kernel_size, stride, ceil_mode=ceil_mode, like=like)
    x = _checked(rank, input, rank == 3)
    # The library's power is finite and positive. The others reduce to that, or to a maximum.
    if math.isinf(p):
        y: Tensor = maxima(window, x.abs() if p > 0 else -x.abs(), False)
        return apply_epilogue(y if p > 0 else -y, numbers_of("activation", activation))
    x = x if x.is_floating_point() else x.to(torch.get_default_dtype())
    if not p < 0:
        return cast(Tensor, call(ops.lp_pool, window, p, x, activation, order=order_for(x)))
    y = call(ops.lp_pool, window, -p, x.reciprocal(), order=order_for(x))
    # reciprocal() keeps its result, which the caller may change in place.
    return apply_epilogue(y.reciprocal().clone(), numbers_of("activation", activation))


@traceable
def adaptive_max_pool(
    rank: int,
    input: Tensor,
    output_size: OutputSize,
    return_indices: bool = False,
    *,
    activation: Activation = None,
) -> Any:
    x = _checked(rank, input, rank == 3)
    found = _adaptive(rank, x, output_size)
    if isinstance(found, Tensor):
        return (found, torch.empty_like(found, dtype=torch.int64)) if return_indices else found
    return maxima(found, x, return_indices, activation)


@traceable
def adaptive_avg_pool(
    rank: int, input: Tensor, output_size: OutputSize, *, activation: Activation = None
) -> Tensor:
    x = _checked(rank, _levels(input), rank == 3)
    found = _adaptive(rank, x, output_size)
    if isinstance(found, Tensor):
        return _quantized_as(input, found) if input.is_quantized else found
    return _average(found, x, input, activation)


@traceable
def fractional_max_pool(
    rank: int,
    input: Tensor,
    kernel_size: Sizes,
    output_size: Sizes | None = None,
    output_ratio: Ratios | None = None,
    return_indices: bool = False,
    _random_samples: Tensor | None = None,
    *,
    activation: Activation = None,
) -> Any:
    x = _checked(rank, input, True)
    if output_size is None:
        pin(x.shape[-rank:])
    window = fractional(kernel_size, fractional_output(x.shape[-rank:], output_size, output_ratio))
    batch, samples = x.shape[0] if x.dim() == rank + 2 else 1, _random_samples
    if samples is None:
        dtype = input.dtype if input.is_floating_point() else torch.float32
        samples = torch.rand(batch, x.shape[-rank - 1], rank, dtype=dtype, device=x.device)
    check(samples)
    # A layer's samples may be for a larger batch.
    samples = autocast(samples[:batch], torch.float32)
    with_indices = return_indices or _needs_indices(x)
    results = call(
        ops.fractional_max_pool, window, x, samples, with_indices, activation, order=order_for(x)
    )
    return results if return_indices else results[0]


@traceable
def max_unpool(
    rank: int,
    input: Tensor,
    indices: Tensor,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Sizes = 0,
    output_size: Sequence[int] | None = None,
    *,
    like: str = "pytorch",
) -> Tensor:
    window = sliding(rank, "max", kernel_size, stride, padding, like=like)
    y = _checked(rank, input, True)
    check(indices)
    size = None
    if output_size is not None:
        if len(output_size) not in (rank, y.dim(), rank + 2):
            raise ValueError(
                f"output_size is {output_size!r}, but must have {rank} or {rank + 2} entries"
            )
        size = sizes("output_size", output_size[-rank:], rank)
    if indices.shape != y.shape:
        raise ValueError(
            f"the indices have the shape {tuple(indices.shape)}, but the input has {tuple(y.shape)}"
        )
    return cast(Tensor, call(ops.max_unpool, window, y, indices, size, order=order_for(y)))


@dataclass(frozen=True)
class _Pooling:
    """A function at one rank. A class that holds one does not make a method of it.

    Pickles name the subclasses, this module and `rank`, so those names are permanent.
    """

    rank: int


def _method(function: Callable[Concatenate[int, _P], _R]) -> Callable[Concatenate[Any, _P], _R]:
    @functools.wraps(function)
    def method(self: _Pooling, /, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        return function(self.rank, *args, **kwargs)

    return method


class _MaxPoolCall(Protocol):
    @overload
    def __call__(
        self,
        input: Tensor,
        kernel_size: Sizes,
        stride: Sizes | None = None,
        padding: Padding = 0,
        dilation: Sizes = 1,
        ceil_mode: bool = False,
        return_indices: Literal[False] = False,
        *,
        activation: Activation = None,
        like: str = "pytorch",
    ) -> Tensor: ...

    @overload
    def __call__(
        self, input: Tensor, *args: Any, return_indices: Literal[True], **kwargs: Any
    ) -> tuple[Tensor, Tensor]: ...

    @overload
    def __call__(self, input: Tensor, *args: Any, **kwargs: Any) -> Any: ...


class _AdaptiveMaxPoolCall(Protocol):
    @overload
    def __call__(
        self,
        input: Tensor,
        output_size: OutputSize,
        return_indices: Literal[False] = False,
        *,
        activation: Activation = None,
    ) -> Tensor: ...

    @overload
    def __call__(
        self,
        input: Tensor,
        output_size: OutputSize,
        return_indices: Literal[True],
        *,
        activation: Activation = None,
    ) -> tuple[Tensor, Tensor]: ...

    @overload
    def __call__(
        self,
        input: Tensor,
        output_size: OutputSize,
        return_indices: bool,
        *,
        activation: Activation = None,
    ) -> Any: ...


class MaxPool(_Pooling):
    """As torch.nn.functional.max_pool1d, max_pool2d and max_pool3d."""

    __call__ = cast(_MaxPoolCall, _method(max_pool))


class AvgPool(_Pooling):
    """As torch.nn.functional.avg_pool1d, avg_pool2d and avg_pool3d."""

    __call__ = _method(avg_pool)


class LpPool(_Pooling):
    """As torch.nn.functional.lp_pool1d, lp_pool2d and lp_pool3d."""

    __call__ = _method(lp_pool)


class AdaptiveMaxPool(_Pooling):
    """As torch.nn.functional.adaptive_max_pool1d, adaptive_max_pool2d and adaptive_max_pool3d."""

    __call__ = cast(_AdaptiveMaxPoolCall, _method(adaptive_max_pool))


class AdaptiveAvgPool(_Pooling):
    """As torch.nn.functional.adaptive_avg_pool1d, adaptive_avg_pool2d and adaptive_avg_pool3d."""

    __call__ = _method(adaptive_avg_pool)


class FractionalMaxPool(_Pooling):
    """As torch.nn.functional.fractional_max_pool2d and fractional_max_pool3d."""

    __call__ = _method(fractional_max_pool)


class MaxUnpool(_Pooling):
    """As torch.nn.functional.max_unpool1d, max_unpool2d and max_unpool3d."""

    __call__ = _method(max_unpool)
