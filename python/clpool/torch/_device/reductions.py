"""Operators that are one of the library's reductions."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ... import _structs as c
from .dispatch import native, overload, require
from .memory import new, run
from .probe import result_type

Dims = int | Sequence[int] | None


def _over(x: Tensor, dims: Dims, keepdim: bool) -> tuple[int, list[int]]:
    """The reduced axes as bits, and the result's shape. No axes stand for all."""
    listed = [dims] if isinstance(dims, int) else dims or range(x.dim())
    axes = {dim % x.dim() for dim in listed} if x.dim() else set()
    kept = [1 if i in axes else n for i, n in enumerate(x.shape) if keepdim or i not in axes]
    return sum(1 << axis for axis in axes), kept


def reduce(
    kind: int, x: Tensor, dims: Dims, keepdim: bool, dtype: torch.dtype, **settings: float
) -> Tensor:
    axes, shape = _over(x, dims, keepdim)
    run("reduce", c.Reduction(kind, axes, **settings), x, y := new(shape, dtype), None)
    return y


def _as(x: Tensor, dtype: torch.dtype | None) -> Tensor:
    """Converts where the library's own widening would give another value."""
    is_wider = dtype is None or torch.promote_types(x.dtype, dtype) == dtype
    is_rounded = dtype in (torch.float16, torch.bfloat16)
    return x if is_wider and not is_rounded else x.to(dtype)


def _plain(kind: int, name: str) -> None:
    op = overload(name)

    @native(name)
    def kernel(x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        dtype = result_type(op, x, *args, **kwargs)
        dims, keepdim = args[0] if args else None, len(args) > 1 and args[1]
        if dims == [] and name.endswith(".dims"):
            return (x != 0).to(dtype)
        return reduce(kind, _as(x, kwargs.get("dtype")), dims, keepdim, dtype)


_plain(c.REDUCE_SUM, "sum.dim_IntList")
_plain(c.REDUCE_MEAN, "mean.dim")
for _name in "min", "amin":
    _plain(c.REDUCE_MIN, _name)
for _name in "max", "amax":
    _plain(c.REDUCE_MAX, _name)
for _form in "", ".dim", ".dims":
    _plain(c.REDUCE_ANY, "any" + _form)
    _plain(c.REDUCE_ALL, "all" + _form)


def _extreme(kind: int, name: str, x: Tensor, dim: Dims = None, keepdim: bool = False) -> Any:
    result_type(overload(name), x, dim, keepdim)
    axes, shape = _over(x, dim, keepdim)
    y, indices = new(shape, x.dtype) if name.endswith(".dim") else None, new(shape, torch.int64)
    run("reduce", c.Reduction(kind, axes), x, y, indices)
    return indices if y is None else (y, indices)


for _kind, _word in (c.REDUCE_MIN, "min"), (c.REDUCE_MAX, "max"):
    for _name in f"{_word}.dim", f"arg{_word}":
        native(_name)(functools.partial(_extreme, _kind, _name))


def _spread(
    kind: int,
    name: str,
    x: Tensor,
    dim: Dims = None,
    *,
    correction: Any = None,
    keepdim: bool = False,
) -> Any:
    dtype = result_type(overload(name), x, dim, correction=0)
    y = reduce(kind, x, dim, keepdim, dtype, correction=1 if correction is None else correction)
    return (y, reduce(c.REDUCE_MEAN, x, dim, keepdim, dtype)) if "mean" in name else y


for _kind, _word in (c.REDUCE_VARIANCE, "var"), (c.REDUCE_DEVIATION, "std"):
    for _name in f"{_word}.correction", f"{_word}_mean.correction":
        native(_name)(functools.partial(_spread, _kind, _name))


@native("linalg_vector_norm", "norm.ScalarOpt_dim")
def vector_norm(
    x: Tensor, p: Any = 2, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    p = 2 if p is None else p
    require(x.numel())
    dtype = result_type(overload("linalg_vector_norm"), x, p, dim, dtype=dtype)
    return reduce(c.REDUCE_NORM, x, dim, keepdim, dtype, p=p)


@native("norm.ScalarOpt_dim_dtype")
def _norm(x: Tensor, p: Any, dim: Dims, keepdim: bool, *, dtype: torch.dtype) -> Tensor:
    return vector_norm(x.to(dtype), p, dim, keepdim)


@native("equal")
def _equal(a: Tensor, b: Tensor) -> bool:
    return a.shape == b.shape and bool((a == b).all())
