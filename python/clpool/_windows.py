"""Turns the arguments of torch.nn.functional into windows."""

import functools
import math
import numbers
import operator
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec

from . import _structs as c
from ._library import FRAMEWORKS, INDEX_FORMATS, lib

Sizes = int | Sequence[int]
Ratios = float | Sequence[float]
OutputSize = int | Sequence[int | None] | None
Padding = int | str | Sequence[int | Sequence[int]]

_KINDS = {"max": c.POOL_MAX, "avg": c.POOL_AVG, "sum": c.POOL_SUM, "lp": c.POOL_LP}
_PADDINGS = {"valid": c.PAD_VALID, "same": c.PAD_SAME, "same_lower": c.PAD_SAME_LOWER}
_SCALARS = {int, bool, str, type(None)}
_P = ParamSpec("_P")


def integer(name: str, value: Any, least: int = -(2**63), bits: int = 64) -> int:
    """ctypes wraps what is too large, and the library reads 0 as "the default"."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None
    if not least <= number < 2 ** (bits - 1):
        raise ValueError(f"{name} is {number}; it must be at least {least} and below 2**{bits - 1}")
    return number


def is_sequence(value: Any) -> bool:
    return isinstance(value, Sequence) or getattr(value, "ndim", 0) > 0


def _per_axis(name: str, value: Any, rank: int) -> list[Any]:
    values = list(value) if is_sequence(value) else [value]
    if len(values) not in (1, rank):
        raise ValueError(f"{name} is {value!r}, but needs one entry or {rank}")
    return values * (rank // len(values))


def sizes(name: str, value: Sizes, rank: int, least: int = 1) -> tuple[int, ...]:
    return tuple(integer(name, entry, least) for entry in _per_axis(name, value, rank))


def position(name: str, value: str, choices: Sequence[str]) -> int:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(choices)}")
    return choices.index(value)


def _pad(window: c.Window, padding: Padding) -> None:
    if isinstance(padding, str):
        position("padding", padding.lower(), list(_PADDINGS))
        window.padding = _PADDINGS[padding.lower()]
        return
    for axis, entry in enumerate(_per_axis("padding", padding, window.rank)):
        window.pad_low[axis], window.pad_high[axis] = sizes("padding", entry, 2, least=0)


def _start(rank: int, kind: str, like: str, index_format: str | None) -> c.Window:
    window = c.Window(rank)
    lib.clpool_window_like(window, position("like", like, FRAMEWORKS), _KINDS[kind])
    if index_format is not None:
        window.index_format = position("index_format", index_format, INDEX_FORMATS)
    return window


def _remembered(make: Callable[_P, c.Window]) -> Callable[_P, c.Window]:
    """Only for scalars: a cache would take (2.0,) for (2,), and a tensor may change."""
    cached: Any = functools.lru_cache(maxsize=256, typed=True)(make)

    @functools.wraps(make)
    def window(*args: _P.args, **kwargs: _P.kwargs) -> c.Window:
        if _SCALARS.issuperset(map(type, (*args, *kwargs.values()))):
            return c.Window.from_buffer_copy(cached(*args, **kwargs))
        return make(*args, **kwargs)

    return window


@_remembered
def sliding(
    rank: int,
    kind: str,
    kernel_size: Sizes,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool | None = None,
    *,
    count_include_pad: bool | None = None,
    divisor_override: int | None = None,
    like: str = "pytorch",
    index_format: str | None = None,
) -> c.Window:
    """Settings that are None keep the default of the framework `like`."""
    window = _start(rank, kind, like, index_format)
    window.size = sizes("kernel_size", kernel_size, rank)
    window.dilation = sizes("dilation", dilation, rank)
    # PyTorch's own default is an empty list.
    if stride is not None and not (isinstance(stride, Sequence) and len(stride) == 0):
        window.stride = sizes("stride", stride, rank)
    _pad(window, padding)
    if ceil_mode is not None:
        window.rounding = bool(ceil_mode)
    if count_include_pad is not None:
        if not count_include_pad:
            window.divisor_rule = c.DIVIDE_REAL
        elif window.divisor_rule == c.DIVIDE_REAL:
            window.divisor_rule = c.DIVIDE_PADDED
    if divisor_override is not None:
        window.divisor = integer("divisor_override", divisor_override)
        if window.divisor == 0:
            raise ValueError("divisor_override must not be zero")
    return window


def adaptive(
    rank: int, output_size: OutputSize, index_format: str | None = None, like: str = "pytorch"
) -> c.Window:
    window = _start(rank, "max", like, index_format)
    window.placement = c.ADAPTIVE
    window.rounding = 0
    for axis, size in enumerate(_per_axis("output_size", output_size, rank)):
        window.adaptive_output[axis] = 0 if size is None else integer("output_size", size, 1)
    return window


def fractional(
    kernel_size: Sizes, output_size: Sequence[int], index_format: str | None = None
) -> c.Window:
    window = _start(len(output_size), "max", "pytorch", index_format)
    window.placement = c.FRACTIONAL
    window.size = sizes("kernel_size", kernel_size, window.rank)
    window.adaptive_output = sizes("output_size", output_size, window.rank)
    return window


def fractional_output(
    plane: Sequence[int], size: Sizes | None, ratio: Ratios | None
) -> Sequence[int]:
    """The size if it is given, as in PyTorch, and else the plane's times the ratio."""
    if size is not None:
        return sizes("output_size", size, len(plane))
    if ratio is None:
        raise ValueError("fractional pooling needs an output_size or an output_ratio")
    ratios = _per_axis("output_ratio", ratio, len(plane))
    if not all(isinstance(share, numbers.Real) for share in ratios):
        raise TypeError(f"output_ratio must be a number, or one for each axis, not {ratio!r}")
    lengths = [int(cells) * share for cells, share in zip(plane, ratios, strict=True)]
    if not all(1 <= length < math.inf for length in lengths):
        raise ValueError(f"output_ratio is {ratio!r}, which gives no output for {tuple(plane)}")
    return [int(length) for length in lengths]


def convolution(rank: int, stride: Sizes, padding: Padding, dilation: Sizes) -> c.Window:
    window = c.Window(rank)
    window.stride = sizes("stride", stride, rank)
    window.dilation = sizes("dilation", dilation, rank)
    _pad(window, padding)
    return window
