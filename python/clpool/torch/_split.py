"""cat and split, each of which is the other's gradient."""

import functools
import operator
from collections.abc import Sequence
from ctypes import c_bool
from typing import Any, NamedTuple, SupportsIndex

import torch
from torch import Tensor
from torch.autograd import Function

from .. import _calls, _structs
from .._descriptions import c_sizes
from .._library import lib
from ._core import Layout, memory_format

_MAX_PARTS = 4096  # CLPOOL_MAX_PARTS
_BITS = {1: torch.uint8, 2: torch.float16, 4: torch.int32, 8: torch.int64}


class _Cut(NamedTuple):
    whole: Layout
    dtype: torch.dtype
    axis: int
    sizes: Sequence[int]

    def part(self, size: int) -> Layout:
        shape = self.whole.shape
        return Layout((*shape[: self.axis], size, *shape[self.axis + 1 :]), self.whole.format)

    def copy(self, whole: Tensor, parts: Sequence[Tensor | None], joining: bool) -> None:
        """A part that is None is dropped: it is not written, or it stands for zeros."""
        start = 0
        for first in range(0, len(parts), _MAX_PARTS):
            batch = slice(first, first + _MAX_PARTS)
            sizes = self.sizes[batch]
            span = _bits(whole).narrow(self.axis, start, sum(sizes))
            _copy(span, self.axis, sizes, parts[batch], joining)
            start += sum(sizes)


def _copy(
    whole: Tensor, axis: int, sizes: Sequence[int], parts: Sequence[Tensor | None], joining: bool
) -> None:
    dropped = (c_bool * len(parts))(*(part is None for part in parts))
    partition = _structs.Partition(axis, len(parts), dropped)
    described = (_structs.Tensor * len(parts))()
    lib.clpool_describe_parts(partition, _calls.layout(whole), c_sizes(sizes), described)
    call = _calls.call_for(whole, *parts)
    for i, part in enumerate(parts):
        if part is not None:
            described[i] = (call.read if joining else call.write)(_bits(part))
    if joining:
        call.run("concat", partition, described, call.write(whole))
    else:
        call.run("split", partition, call.read(whole), described)


def _bits(tensor: Tensor) -> Tensor:
    """The same memory in a type that the library has: copying does not read the values."""
    tensor = tensor.resolve_conj().resolve_neg()
    real = torch.view_as_real(tensor) if tensor.is_complex() else tensor
    return real.view(_BITS[real.element_size()])


class _Cat(Function):
    @staticmethod
    def forward(ctx: Any, cut: _Cut, *parts: Tensor | None) -> Tensor:
        whole = cut.whole.empty(cut.dtype)
        cut.copy(whole, parts, joining=True)
        ctx.cut = cut
        return whole

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        return None, *_Split.apply(ctx.cut, ctx.needs_input_grad[1:], gradient)


class _Split(Function):
    @staticmethod
    def forward(ctx: Any, cut: _Cut, wanted: Sequence[bool], whole: Tensor) -> Any:
        parts = [
            cut.part(size).empty(cut.dtype) if keep else None
            for size, keep in zip(cut.sizes, wanted, strict=True)
        ]
        cut.copy(whole, parts, joining=False)
        ctx.cut = cut
        ctx.set_materialize_grads(False)
        return tuple(parts)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> Any:
        return None, None, _Cat.apply(ctx.cut, *gradients)


def _axis(dim: SupportsIndex, tensor: Tensor) -> int:
    dim = operator.index(dim)
    if not -tensor.dim() <= dim < tensor.dim():
        raise IndexError(f"a tensor of the shape {tuple(tensor.shape)} has no dimension {dim}")
    return dim % len(tensor.shape)


def cat(
    tensors: Sequence[Tensor],
    dim: SupportsIndex = 0,
    *,
    axis: SupportsIndex | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """As torch.cat."""
    if len(tensors) == 0:
        raise ValueError("cat needs at least one tensor")
    dtype = functools.reduce(torch.promote_types, (tensor.dtype for tensor in tensors))
    # PyTorch lets a tensor of the shape (0,) stand for an empty part of any shape.
    shaped = [tensor for tensor in tensors if tensor.shape != (0,)]
    model = (shaped or tensors)[0]
    along = _axis(dim if axis is None else axis, model) if shaped else 0
    before, after = model.shape[:along], model.shape[along + 1 :]
    parts = [t.reshape(*before, 0, *after) if t.shape == (0,) else t for t in tensors]
    for part in parts:
        others = part.shape[:along] + part.shape[along + 1 :]
        if part.dim() != model.dim() or others != before + after:
            raise ValueError(
                f"cannot join {tuple(model.shape)} and {tuple(part.shape)} on dimension {along}"
            )
    sizes = [part.shape[along] for part in parts]
    orders = {memory_format(tensor) for tensor in tensors}
    order = orders.pop() if len(orders) == 1 else torch.contiguous_format
    cut = _Cut(Layout((*before, sum(sizes), *after), order), dtype, along, sizes)
    whole: Tensor = _Cat.apply(cut, *(part.to(dtype) for part in parts))
    if out is None:
        return whole
    if not torch.can_cast(dtype, out.dtype):
        raise TypeError(f"the result is {dtype}, which does not fit an out of {out.dtype}")
    return out.resize_(whole.shape).copy_(whole)


def split(
    tensor: Tensor,
    split_size_or_sections: SupportsIndex | Sequence[SupportsIndex],
    dim: SupportsIndex = 0,
) -> tuple[Tensor, ...]:
    """As torch.split, except that the parts are copies and not views."""
    along = _axis(dim, tensor)
    length = tensor.shape[along]
    if isinstance(split_size_or_sections, Sequence):
        sizes = list(map(operator.index, split_size_or_sections))
    else:
        step = operator.index(split_size_or_sections)
        if step < min(length, 1):
            raise ValueError(f"cannot split a length of {length} into parts of {step}")
        sizes = [min(step, length - at) for at in range(0, length, step)] if length else [0]
    if sum(sizes) != length or any(size < 0 for size in sizes):
        raise ValueError(f"cannot split a length of {length} into parts of {sizes}")
    cut = _Cut(Layout.of(tensor), tensor.dtype, along, sizes)
    return tuple(_Split.apply(cut, [True] * len(sizes), tensor))
