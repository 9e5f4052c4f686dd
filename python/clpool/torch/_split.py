"""cat and split, for any type and any number of parts."""

import functools
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex, cast

import torch
from torch import Tensor

from .. import _split_operations as ops
from .._structs import MAX_PARTS
from ._operators import call
from ._tensors import Order, check, is_channels_last, is_list, order_for
from ._tracing import traceable


def _batches(parts: list[Any]) -> list[list[Any]]:
    return [parts[first : first + MAX_PARTS] for first in range(0, len(parts), MAX_PARTS)]


def _real(tensor: Tensor) -> Tensor:
    return torch.view_as_real(tensor.resolve_conj())


def _join(parts: list[Tensor], axis: int, order: Order) -> Tensor:
    if parts[0].is_complex():
        return torch.view_as_complex(_join(list(map(_real, parts)), axis, [*order, len(order)]))
    if len(parts) > MAX_PARTS:
        return _join([_join(batch, axis, order) for batch in _batches(parts)], axis, order)
    return cast(Tensor, call(ops.concat, axis, parts, order=order))


def _cut(whole: Tensor, sizes: list[int], axis: int, order: Order) -> list[Tensor]:
    if whole.is_complex():
        parts = _cut(_real(whole), sizes, axis, [*order, len(order)])
        return list(map(torch.view_as_complex, parts))
    if len(sizes) > MAX_PARTS:
        batches = _batches(sizes)
        spans = zip(_cut(whole, list(map(sum, batches)), axis, order), batches, strict=True)
        return [part for span, batch in spans for part in _cut(span, batch, axis, order)]
    return list(call(ops.split, axis, whole, sizes, None, order=order))


def _axis(dim: SupportsIndex, tensor: Tensor) -> int:
    dim = operator.index(dim)
    if not -tensor.dim() <= dim < tensor.dim():
        raise IndexError(f"a tensor of the shape {tuple(tensor.shape)} has no dimension {dim}")
    return dim % len(tensor.shape)


@traceable
def _cat(tensors: Sequence[Tensor], dim: SupportsIndex) -> Tensor:
    if len(tensors) == 0:
        raise ValueError("cat needs at least one tensor")
    check(*tensors)
    dtype = functools.reduce(torch.promote_types, (tensor.dtype for tensor in tensors))
    # PyTorch lets a tensor of the shape (0,) stand for an empty part of any shape.
    is_void = [tensor.dim() == 1 and len(tensor) == 0 for tensor in tensors]
    model = tensors[0 if all(is_void) else is_void.index(False)]
    along = 0 if all(is_void) else _axis(dim, model)
    before, after = model.shape[:along], model.shape[along + 1 :]
    parts = [
        tensor.reshape(*before, 0, *after) if void and model.dim() > 1 else tensor
        for tensor, void in zip(tensors, is_void, strict=True)
    ]
    for part in parts:
        others = part.shape[:along] + part.shape[along + 1 :]
        if part.dim() != model.dim() or others != before + after:
            raise ValueError(
                f"cannot join {tuple(model.shape)} and {tuple(part.shape)} on dimension {along}"
            )
    order = order_for(model, all(map(is_channels_last, tensors)))
    return _join([part.to(dtype) for part in parts], along, order)


def cat(
    tensors: Sequence[Tensor],
    dim: SupportsIndex = 0,
    *,
    axis: SupportsIndex | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """As torch.cat."""
    whole = _cat(tensors, dim if axis is None else axis)
    if out is None:
        return whole
    if not isinstance(out, Tensor):
        raise TypeError(f"out must be a tensor, not {type(out).__name__}")
    if out.dtype != whole.dtype and not torch.can_cast(whole.dtype, out.dtype):
        raise TypeError(f"the result is {whole.dtype}, which does not fit an out of {out.dtype}")
    return (out if out.shape == whole.shape else out.resize_(whole.shape)).copy_(whole)


@traceable
def split(
    tensor: Tensor,
    split_size_or_sections: SupportsIndex | Sequence[SupportsIndex],
    dim: SupportsIndex = 0,
) -> tuple[Tensor, ...]:
    """As torch.split, except that the parts are copies and not views."""
    check(tensor)
    along = _axis(dim, tensor)
    length = operator.index(tensor.shape[along])
    given: Any = split_size_or_sections
    if is_list(given):
        sizes = list(map(operator.index, given))
    else:
        step = operator.index(given)
        if step < min(length, 1):
            raise ValueError(f"cannot split a length of {length} into parts of {step}")
        sizes = [min(step, length - at) for at in range(0, length, step)] if length else [0]
    if sum(sizes) != length or any(size < 0 for size in sizes):
        raise ValueError(f"cannot split a length of {length} into parts of {sizes}")
    return tuple(_cut(tensor, sizes, along, order_for(tensor))) if sizes else ()
