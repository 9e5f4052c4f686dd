"""Normalisation, softmax, losses on labels, matrix products, resizing and padding."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ... import _structs as c
from .dispatch import native, overload, require
from .indexing import gather, index_select, spread
from .memory import new, run
from .probe import result_type
from .strides import suggested

Optional = Tensor | None
Sizes = Sequence[int]
_MEAN, _SUM = 1, 2  # PyTorch's codes for a loss's reduction


def _like(x: Tensor, shape: Sizes | None = None) -> Tensor:
    shape = x.shape if shape is None else shape
    return new(shape, x.dtype, suggested(shape, x))


def _sum_type(x: Tensor, *parameters: Optional) -> torch.dtype:
    """The type of statistics. Parameters have x's type, or float32 if that has 16 bits."""
    wide = torch.promote_types(x.dtype, torch.float32)
    require(all(each is None or each.dtype in (x.dtype, wide) for each in parameters))
    return wide


def _saved(x: Tensor, weight: Optional, *statistics: Tensor) -> list[Tensor]:
    return [each.to(_sum_type(x, weight)) for each in statistics]


def _gradients(x: Tensor, weight: Optional, wanted: Sequence[bool]) -> list[Optional]:
    dtype = x.dtype if weight is None else weight.dtype
    parameters = [new(x.shape[1:2], dtype) if is_wanted else None for is_wanted in wanted[1:]]
    return [_like(x) if wanted[0] else None, *parameters]


@native("native_batch_norm", "_native_batch_norm_legit")
def batch_norm(
    x: Tensor,
    weight: Optional,
    bias: Optional,
    running_mean: Optional,
    running_variance: Optional,
    training: bool,
    momentum: float,
    eps: float,
) -> tuple[Tensor, ...]:
    require(x.dim() > 1 and x.numel())
    tensors = x, weight, bias, running_mean, running_variance
    dtype, y = _sum_type(*tensors), _like(x)
    saved = [new((x.shape[1] if training else 0,), dtype) for _ in range(2)]
    settings = c.Norm(eps, momentum, training=training)
    run("batch_norm", settings, *tensors, y, *(saved if training else [None, None]))
    return y, *saved


@native("_native_batch_norm_legit.no_stats")
def _batch_norm_alone(x: Tensor, weight: Optional, bias: Optional, *settings: Any) -> Any:
    return batch_norm(x, weight, bias, None, None, *settings)


@native("native_batch_norm_backward")
def _batch_norm_backward(
    gy: Tensor,
    x: Tensor,
    weight: Optional,
    running_mean: Any,
    running_variance: Any,
    mean: Any,
    rstd: Any,
    training: bool,
    eps: float,
    wanted: Sequence[bool],
) -> tuple[Optional, ...]:
    if not training:
        mean, variance = _saved(x, weight, running_mean, running_variance)
        rstd = (variance + eps).rsqrt_()
    results = _gradients(x, weight, wanted)
    run("batch_norm_backward", c.Norm(eps, training=training), x, weight, mean, rstd, gy, *results)
    return tuple(results)


def _group_norm(x: Tensor, weight: Optional, bias: Optional, groups: int, eps: float) -> Any:
    require(x.dim() > 1 and x.numel())
    saved = [new((len(x), groups), _sum_type(x, weight, bias)) for _ in range(2)]
    run("group_norm", c.Norm(eps, groups=groups), x, weight, bias, y := _like(x), *saved)
    return y, *saved


def _group_norm_backward(
    gy: Tensor, x: Tensor, mean: Tensor, rstd: Tensor, weight: Optional, groups: int, wanted: Any
) -> tuple[Optional, ...]:
    results, saved = _gradients(x, weight, wanted), _saved(x, weight, mean, rstd)
    run("group_norm_backward", c.Norm(groups=groups), x, weight, *saved, gy, *results)
    return tuple(results)


# Both also take N, C and the cells of a plane, which the tensors tell.
native("native_group_norm")(lambda *a: _group_norm(*a[:3], *a[6:]))
native("native_group_norm_backward")(lambda *a: _group_norm_backward(*a[:5], *a[8:]))


def _rows(x: Tensor, shape: Sizes, *parameters: Optional) -> list[Any]:
    """x with all that is normalised as its channels, and the parameters with that one axis."""
    require(shape and x.numel() and list(x.shape[-len(shape) :]) == list(shape))
    require(all(each is None or list(each.shape) == list(shape) for each in parameters))
    flat = [None if each is None else each.reshape(-1) for each in parameters]
    return [x.reshape(-1, math.prod(shape)), *flat]


@native("native_layer_norm")
def _layer_norm(x: Tensor, shape: Sizes, weight: Optional, bias: Optional, eps: float) -> Any:
    rows, weight, bias = _rows(x, shape, weight, bias)
    y, *saved = _group_norm(rows, weight, bias, 1, eps)
    kept = *x.shape[: -len(shape)], *[1] * len(shape)
    return y.view(x.shape), *(each.view(kept) for each in saved)


@native("native_layer_norm_backward")
def _layer_norm_backward(
    gy: Tensor,
    x: Tensor,
    shape: Sizes,
    mean: Tensor,
    rstd: Tensor,
    weight: Optional,
    bias: Optional,
    wanted: Sequence[bool],
) -> tuple[Optional, ...]:
    rows, weight = _rows(x, shape, weight)
    saved = mean.reshape(-1, 1), rstd.reshape(-1, 1)
    results = _group_norm_backward(gy.reshape(rows.shape), rows, *saved, weight, 1, wanted)
    shapes = x.shape, shape, shape
    return tuple(r if r is None else r.view(s) for r, s in zip(results, shapes, strict=True))


def _along(operation: str, dim: int, dtype: torch.dtype, *tensors: Tensor) -> Tensor:
    y = new(tensors[0].shape, dtype)
    run(operation, dim, *(each if each.dim() else each.view(1) for each in (*tensors, y)))
    return y


def _softmax(operation: str, x: Tensor, dim: int, widens: bool) -> Tensor:
    dtype = result_type(overload("_softmax"), x, dim, False)
    return _along(operation, dim, torch.float32 if widens else dtype, x)


def _softmax_backward(operation: str, gy: Tensor, y: Tensor, dim: int, dtype: Any) -> Tensor:
    return _along(f"{operation}_backward", dim, dtype, y, gy)


for _name in "softmax", "log_softmax":
    native(f"_{_name}")(functools.partial(_softmax, _name))
    native(f"_{_name}_backward_data")(functools.partial(_softmax_backward, _name))


def _labelled(x: Tensor, labels: Tensor, weights: Optional, ignored: int) -> tuple[Any, ...]:
    """The axis of classes, the labels with that axis, which of them count, and their weights."""
    axis = min(x.dim() - 1, 1)
    require(x.is_floating_point() and x.numel() and x.dim() and labels.dtype == torch.int64)
    require(labels.shape == x.shape[:axis] + x.shape[axis + 1 :])
    labels = labels.unsqueeze(axis)
    counts = labels != ignored
    if weights is None:
        return axis, labels, counts, counts
    require(weights.shape == (x.shape[axis],) and weights.dtype == x.dtype)
    chosen = index_select(weights, 0, labels.reshape(-1)).view(labels.shape)
    return axis, labels, counts, torch.where(counts, chosen, 0)


@native("nll_loss_forward", "nll_loss2d_forward")
def _nll_loss(x: Tensor, labels: Tensor, weights: Optional, reduction: int, ignored: int) -> Any:
    axis, labels, counts, weights = _labelled(x, labels, weights, ignored)
    losses = torch.where(counts, gather(x, axis, labels), 0).mul_(weights).neg_()
    if reduction not in (_MEAN, _SUM) and x.dim() > 1:
        return losses.squeeze(axis), x.new_zeros(())
    wide = _sum_type(x)
    loss, total = losses.sum(dtype=wide), weights.sum(dtype=wide)
    # The total stays wide, since a picture has more labels than float16 can count.
    return (loss / total if reduction == _MEAN else loss).to(x.dtype), total


@native("nll_loss_backward", "nll_loss2d_backward")
def _nll_loss_backward(
    gy: Tensor,
    x: Tensor,
    labels: Tensor,
    weights: Optional,
    reduction: int,
    ignored: int,
    total: Tensor,
) -> Tensor:
    axis, labels, counts, weights = _labelled(x, labels, weights, ignored)
    gy = gy / total if reduction == _MEAN else gy.unsqueeze(axis) if gy.dim() else gy
    return spread(torch.where(counts, gy.neg() * weights, 0).to(x.dtype), axis, labels, x.shape)


def _product(rank: int, a: Tensor, b: Tensor, bias: Optional = None) -> Tensor:
    require(a.dim() == b.dim() == rank and a.shape[:-2] == b.shape[:-2] and a.dtype == b.dtype)
    run("matmul", a, b, bias, y := new((*a.shape[:-1], b.shape[-1]), a.dtype))
    return y


def _added(base: Tensor, product: Tensor, beta: Any, alpha: Any) -> Tensor:
    require(base.dtype == product.dtype and base.dim() <= product.dim())
    product = product if alpha == 1 else product.mul_(alpha)
    return product if beta == 0 else product.add_(base, alpha=beta)


def _add_product(
    rank: int, base: Tensor, a: Tensor, b: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    if beta == alpha == 1 and base.shape == b.shape[-1:] and base.dtype == a.dtype:
        return _product(rank, a, b, base)
    return _added(base, _product(rank, a, b), beta, alpha)


native("mm")(functools.partial(_product, 2))
native("bmm")(functools.partial(_product, 3))
native("addmm")(functools.partial(_add_product, 2))
native("baddbmm")(functools.partial(_add_product, 3))


@native("addmv")
def _addmv(base: Tensor, a: Tensor, b: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    return _added(base, _product(2, a, b.unsqueeze(-1)).squeeze(1), beta, alpha)


@native("dot", "vdot")
def _dot(a: Tensor, b: Tensor) -> Tensor:
    require(a.dim() == 1 and (a.shape, a.dtype) == (b.shape, b.dtype) and a.is_floating_point())
    return (a.to(_sum_type(a)) * b).sum().to(a.dtype)


def _resizing(mode: int, settings: Sequence[Any]) -> c.Resizing:
    aligned, *factors = settings if mode == c.LINEAR else (False, *settings)
    return c.Resizing(mode, aligned, factors=tuple(max(factor or 0, 0) for factor in factors))


def _resize(mode: int, x: Tensor, size: Sizes, *settings: Any) -> Tensor:
    require(x.dim() == len(size) + 2 and min(*x.shape[1:], *size) > 0)
    run("resize", _resizing(mode, settings), x, y := _like(x, (*x.shape[:2], *size)))
    return y


def _resize_backward(mode: int, gy: Tensor, _: Sizes, shape: Sizes, *settings: Any) -> Tensor:
    run("resize_backward", _resizing(mode, settings), gy, gx := _like(gy, shape))
    return gx


def _border(mode: int, rank: int, padding: Sizes) -> c.Border:
    require(len(padding) == 2 * rank)
    return c.Border(mode, low=tuple(padding[-2::-2]))


def _batched(rank: int, x: Tensor) -> Tensor:
    require(x.dim() in (rank + 1, rank + 2) and all(x.shape[-rank - 1 :]))
    return x if x.dim() == rank + 2 else x[None]


def _pad(mode: int, rank: int, x: Tensor, padding: Sizes) -> Tensor:
    border, batched, shape = _border(mode, rank, padding), _batched(rank, x), list(x.shape)
    for i in range(rank):
        shape[-1 - i] += padding[2 * i] + padding[2 * i + 1]
    require(min(shape[-rank:]) > 0)
    y = _like(x, shape) if batched is x else new(shape, x.dtype)
    run("pad", border, batched, _batched(rank, y))
    return y


def _pad_backward(mode: int, rank: int, gy: Tensor, x: Tensor, padding: Sizes) -> Tensor:
    gx = _like(x)
    run("pad_backward", _border(mode, rank, padding), _batched(rank, gy), _batched(rank, gx))
    return gx


for _rank, _linear in enumerate(("linear", "bilinear", "trilinear"), 1):
    for _mode, _name in (
        (c.NEAREST, "upsample_nearest"),
        (c.NEAREST_EXACT, "_upsample_nearest_exact"),
        (c.LINEAR, f"upsample_{_linear}"),
    ):
        native(f"{_name}{_rank}d")(functools.partial(_resize, _mode))
        native(f"{_name}{_rank}d_backward")(functools.partial(_resize_backward, _mode))
    for _mode, _name in (c.BORDER_REFLECT, "reflection"), (c.BORDER_REPLICATE, "replication"):
        native(f"{_name}_pad{_rank}d")(functools.partial(_pad, _mode, _rank))
        native(f"{_name}_pad{_rank}d_backward")(functools.partial(_pad_backward, _mode, _rank))
