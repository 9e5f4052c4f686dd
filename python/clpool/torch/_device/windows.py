"""Convolution, pooling, and torchvision's pooling over regions."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from ... import _structs as c
from ... import _windows
from ..._calls import shape_of
from ..._conv_operations import padded_size
from ..._operation import c_sizes, described
from .. import _pool
from .._internals import has_forward_mode, is_ordinary
from .dispatch import KEY, library, native, overload, register, require
from .memory import Declined, describe, holds, new, run
from .strides import suggested

Sizes = Sequence[int]


@functools.lru_cache(maxsize=1024)
def _window(make: Any, *settings: Any, **keywords: Any) -> c.Window:
    try:
        window: c.Window = make(*settings, **keywords)
    except ValueError:
        raise Declined from None
    return window


def _new(shape: Sizes, dtype: torch.dtype, rank: int, *models: Tensor) -> Tensor:
    return new(shape, dtype, suggested(shape, *models) if len(shape) == rank + 2 else None)


def _convolving(x: Tensor, w: Tensor, stride: Sizes, padding: Sizes, dilation: Sizes) -> c.Window:
    require(x.dim() == w.dim() > 2 and x.dtype == w.dtype and w.numel() and all(x.shape[1:]))
    return _window(_windows.convolution, w.dim() - 2, *map(tuple, (stride, padding, dilation)))


@native("convolution", "convolution_overrideable")
def _convolution(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
) -> Tensor:
    window = _convolving(x, w, stride, padding, dilation)
    require(groups > 0 and (bias is None or bias.dtype == x.dtype))
    given = window, groups, describe(x), describe(w)
    if transposed:
        require(min(output_padding) >= 0 and len(output_padding) in (1, window.rank))
        extra = list(output_padding) * (window.rank // len(output_padding))
        size = padded_size(window, given[2], given[3], extra)
        require(min(size or [1]) > 0)
        shape = shape_of(described("conv_transposed", *given, c_sizes(size)))
    else:
        shape = shape_of(described("convolved", *given))
    y = _new(shape, x.dtype, window.rank, x, w)
    run("conv_input_backward" if transposed else "conv", *given, bias, y)
    return y


@native("convolution_backward")
def _convolution_backward(
    gy: Tensor,
    x: Tensor,
    w: Tensor,
    bias_shape: Any,
    stride: Sizes,
    padding: Sizes,
    dilation: Sizes,
    transposed: bool,
    output_padding: Sizes,
    groups: int,
    wanted: Sequence[bool],
) -> tuple[Tensor | None, ...]:
    window = _convolving(x, w, stride, padding, dilation)
    gx = gw = gb = None
    if wanted[0] and transposed:
        # An output_padding of a stride or more makes room for windows that were never there.
        shape = shape_of(described("convolved", window, groups, describe(gy), describe(w)))
        run("conv", window, groups, gy, w, None, gx := _new(shape, x.dtype, window.rank, x, w))
        gx = gx if shape == x.shape else gx[tuple(map(slice, x.shape))].clone()
    elif wanted[0]:
        gx = _new(x.shape, x.dtype, window.rank, x, w)
        run("conv_input_backward", window, groups, gy, w, None, gx)
    if wanted[1]:
        gw = torch.empty_like(w)
        run("conv_weights_backward", window, groups, *((gy, x) if transposed else (x, gy)), gw)
    if wanted[2]:
        run("conv_bias_backward", window, gy, gb := new(gy.shape[1:2], w.dtype))
    return gx, gw, gb


def _sliding(
    rank: int,
    kind: str,
    size: Sizes,
    stride: Sizes = (),
    padding: Sizes = (0,),
    dilation: Sizes = (1,),
    ceil_mode: bool = False,
    **rules: Any,
) -> c.Window:
    geometry = map(tuple, (size, stride, padding, dilation))
    window = _window(_windows.sliding, rank, kind, *geometry, ceil_mode, **rules)
    require(all(2 * window.pad_low[i] <= window.size[i] for i in range(rank)))
    return window


def _maxima(rank: int, *settings: Any) -> c.Window:
    return _sliding(rank, "max", *settings)


def _averages(
    rank: int,
    size: Sizes,
    stride: Sizes = (),
    padding: Sizes = (0,),
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor: int | None = None,
) -> c.Window:
    rules = {"count_include_pad": count_include_pad, "divisor_override": divisor}
    return _sliding(rank, "avg", size, stride, padding, (1,), ceil_mode, **rules)


def _adaptive(rank: int, size: Sizes) -> c.Window:
    return _window(_windows.adaptive, rank, tuple(size[-rank:]))


def _fractional(rank: int, kernel: Sizes, size: Sizes) -> c.Window:
    require(len(size) == rank)
    return _window(_windows.fractional, tuple(kernel), tuple(size))


def _pooled(operation: str, window: c.Window, x: Tensor, *inputs: Tensor) -> Any:
    require(all(x.shape[-window.rank - 1 :]))
    shape = shape_of(described("pooled", window, describe(x)))
    types = (x.dtype, torch.int64) if "max" in operation else (x.dtype,)
    results = tuple(_new(shape, dtype, window.rank, x) for dtype in types)
    run(operation, window, x, *inputs, *results)
    return results if len(results) > 1 else results[0]


def _gradient(operation: str, window: c.Window, x: Tensor, *inputs: Tensor) -> Tensor:
    run(f"{operation}_backward", window, *inputs, gx := _new(x.shape, x.dtype, window.rank, x))
    return gx


def _unpooled(rank: int, y: Tensor, indices: Tensor, size: Sizes, *_: Any) -> Tensor:
    require(len(size) == rank and y.dim() in (rank + 1, rank + 2) and min(size) > 0)
    require(indices.dtype == torch.int64)
    x = _new((*y.shape[:-rank], *size), y.dtype, rank, y)
    run("max_unpool", _adaptive(rank, y.shape), y, indices, x)
    return x


def _register_pooling(rank: int) -> None:
    kernels: dict[str, Callable[..., Any]] = {
        "max_pool{}_with_indices": lambda x, *s: _pooled("max_pool", _maxima(rank, *s), x),
        "max_pool{}_with_indices_backward": lambda gy, x, *s: _gradient(
            "max_pool", _maxima(rank, *s[:-1]), x, gy, s[-1]
        ),
        "avg_pool{}": lambda x, *s: _pooled("avg_pool", _averages(rank, *s), x),
        "avg_pool{}_backward": lambda gy, x, *s: _gradient("avg_pool", _averages(rank, *s), x, gy),
        "adaptive_max_pool{}": lambda x, size: _pooled("max_pool", _adaptive(rank, size), x),
        "adaptive_max_pool{}_backward": lambda gy, x, indices: _gradient(
            "max_pool", _adaptive(rank, gy.shape), x, gy, indices
        ),
        "_adaptive_avg_pool{}": lambda x, size: _pooled("avg_pool", _adaptive(rank, size), x),
        "_adaptive_avg_pool{}_backward": lambda gy, x: _gradient(
            "avg_pool", _adaptive(rank, gy.shape), x, gy
        ),
        "fractional_max_pool{}": lambda x, kernel, size, samples: _pooled(
            "fractional_max_pool", _fractional(rank, kernel, size), x, samples
        ),
        "fractional_max_pool{}_backward": lambda gy, x, kernel, size, indices: _gradient(
            "max_pool", _fractional(rank, kernel, size), x, gy, indices
        ),
        "max_unpool{}": functools.partial(_unpooled, rank),
    }
    for name, kernel in kernels.items():
        native(name.format(f"{rank}d"))(kernel)


_register_pooling(2)
_register_pooling(3)


def _max_pool(rank: int, x: Tensor, *settings: Any) -> Any:
    """Nobody sees these indices, so they take a byte each, and x is not kept for the gradient."""
    if is_ordinary([x]) and not has_forward_mode() and holds(x.dtype) and x.numel():
        try:
            return _pool.maxima(c.Window.from_buffer_copy(_maxima(rank, *settings)), x, False)
        except Declined:
            pass
    return overload(f"max_pool{rank}d_with_indices")(x, *settings)[0]


for _rank in 1, 2, 3:
    for _key in KEY, f"Autograd{KEY}":
        library("aten").impl(f"max_pool{_rank}d", functools.partial(_max_pool, _rank), _key)


def _bins(scale: float, height: int, width: int, ratio: int = 0, aligned: bool = False) -> c.Roi:
    require(scale)
    return c.Roi((height, width), scale, max(ratio, 0), aligned=aligned)


def _roi_align(x: Tensor, boxes: Tensor, *settings: Any) -> Tensor:
    y = new((len(boxes), x.shape[1], *settings[1:3]), x.dtype)
    run("roi_align", _bins(*settings), x, boxes, None, y)
    return y


def _roi_align_backward(gy: Tensor, boxes: Tensor, *settings: Any) -> Tensor:
    gx = new(settings[3:7], gy.dtype)
    run("roi_align_backward", _bins(*settings[:3], *settings[7:]), gy, boxes, None, gx)
    return gx


def _roi_pool(x: Tensor, boxes: Tensor, *settings: Any) -> tuple[Tensor, Tensor]:
    shape = len(boxes), x.shape[1], *settings[1:]
    results = new(shape, x.dtype), new(shape, torch.int32)
    run("roi_pool", _bins(*settings), x, boxes, None, *results)
    return results


def _roi_pool_backward(gy: Tensor, boxes: Tensor, indices: Tensor, *settings: Any) -> Tensor:
    gx = new(settings[3:], gy.dtype)
    run("roi_pool_backward", _bins(*settings[:3]), gy, boxes, None, indices, gx)
    return gx


# A kernel may come before its operator, so torchvision need not be imported, or installed.
register("torchvision::roi_align", _roi_align)
register("torchvision::_roi_align_backward", _roi_align_backward)
register("torchvision::roi_pool", _roi_pool)
register("torchvision::_roi_pool_backward", _roi_pool_backward)
