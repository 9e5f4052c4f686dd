"""Reading and writing by indices, all from gathering, its gradient and unpooling."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ... import _structs as c
from .dispatch import native, register, require
from .memory import device, new, run

Indices = Sequence[Tensor | None]
_INTEGERS = torch.int32, torch.int64


def _axis(dim: int, x: Tensor) -> int:
    require(-max(x.dim(), 1) <= dim < max(x.dim(), 1))
    return dim % max(x.dim(), 1)


def _line(x: Tensor) -> Tensor:
    return x if x.dim() else x.view(1)


def _gather(x: Tensor, axis: int, indices: Tensor, shape: Sequence[int]) -> Tensor:
    run("gather", axis, x, indices, y := new(shape, x.dtype))
    return y


def spread(values: Tensor, axis: int, indices: Tensor, shape: Sequence[int]) -> Tensor:
    """Zeros, with each value added where its index says."""
    run("gather_backward", axis, values, indices, sums := new(shape, values.dtype))
    return sums


def _replace(x: Tensor, axis: int, indices: Tensor, values: Tensor) -> Tensor:
    """Of values with one index the last wins. The tensors differ only in length on the axis."""
    if not indices.numel():
        return x.clone()
    require(x.numel())
    count, moved = indices.shape[axis], x.movedim(axis, -1)
    lines = indices.movedim(axis, -1).reshape(-1, 1, count)
    positions = torch.arange(1, count + 1, device=device()).expand(lines.shape)
    winners = new((len(lines), 1, x.shape[axis]), torch.int64)
    window = c.Window(1, c.ADAPTIVE, adaptive_output=(count,))
    run("max_unpool", window, positions, lines, winners)
    winners = winners.view(moved.shape).movedim(-1, axis)
    return torch.where(winners > 0, _gather(values, axis, winners - 1, x.shape), x)


@native("gather")
def gather(x: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor:
    if not index.numel():
        return new(index.shape, x.dtype)
    require(_line(index).dim() == _line(x).dim())
    return _gather(_line(x), _axis(dim, x), _line(index), _line(index).shape).view(index.shape)


@native("index_select")
def index_select(x: Tensor, dim: int, index: Tensor) -> Tensor:
    require(index.dim() <= 1 and (x.dim() or index.numel() == 1))
    axis, shape = _axis(dim, x), list(_line(x).shape)
    shape[axis] = index.numel()
    y = _gather(_line(x), axis, _line(index), shape)
    return y if x.dim() else y.view(())


def _scattered(x: Tensor, dim: int, index: Tensor, source: Any) -> tuple[int, Tensor, Tensor]:
    """The axis, and the indices and values with one shape."""
    index = _line(index)
    require(index.dtype in _INTEGERS and index.dim() == _line(x).dim())
    if not isinstance(source, Tensor):
        return _axis(dim, x), index, x.new_full((), source).expand(index.shape)
    values = _line(source)
    require(source.dtype == x.dtype and values.dim() == index.dim())
    require(all(n <= m for n, m in zip(index.shape, values.shape, strict=True)))
    return _axis(dim, x), index, values.as_strided(index.shape, values.stride())


@native("scatter_add")
def scatter_add(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    if not index.numel():
        return x.clone()
    axis, index, values = _scattered(x, dim, index, source)
    return x + spread(values, axis, index, _line(x).shape).view(x.shape)


@native("scatter.src", "scatter.value")
def scatter(x: Tensor, dim: int, index: Tensor, source: Any) -> Tensor:
    y = x.clone()
    if index.numel():
        axis, index, values = _scattered(x, dim, index, source)
        part = [*index.shape[:axis], _line(x).shape[axis], *index.shape[axis + 1 :]]
        require(all(n <= m for n, m in zip(part, _line(x).shape, strict=True)))
        reached = _line(y).as_strided(part, _line(y).stride())
        reached.copy_(_replace(reached, axis, index, values))
    return y


@native("index_add")
def index_add(x: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    axis, shape = _axis(dim, x), list(_line(x).shape)
    shape[axis] = index.numel()
    require(index.dim() <= 1 and source.dtype == x.dtype and list(_line(source).shape) == shape)
    sums = spread(_line(source), axis, _line(index), _line(x).shape)
    return torch.add(x, sums.view(x.shape), alpha=alpha)


class _Selection:
    """Advanced indexing, as a choice of rows from x with its indexed axes joined in front."""

    def __init__(self, x: Tensor, indices: Indices) -> None:
        chosen = {axis: index for axis, index in enumerate(indices) if index is not None}
        # A mask's count of elements would have to be read, so that goes through the host.
        require(chosen and all(index.dtype in _INTEGERS for index in chosen.values()))
        require(len(indices) <= x.dim() and x.numel())
        axes = list(chosen)
        others = [axis for axis in range(x.dim()) if axis not in chosen]
        self.view = x.permute(*axes, *others)
        self.rest = self.view.shape[len(axes) :]
        rows: Any = None
        for axis, index in chosen.items():
            length = x.shape[axis]
            if index.is_cpu and index.numel():
                require(-length <= int(index.min()) and int(index.max()) < length)
            index = index.to(device(), torch.int64)
            index = torch.where(index < 0, index + length, index)
            if rows is not None:
                # An index outside its axis must not name another row.
                index = torch.where((index < 0) | (index >= length), -1, rows * length + index)
            rows = index
        self.rows: Tensor = rows.reshape(-1)
        self.shape = (*rows.shape, *self.rest)
        # Adjacent indices leave their axes where they were.
        first = axes[0] if axes[-1] - axes[0] < len(axes) else 0
        self.front = list(range(rows.dim()))
        self.place = [first + axis for axis in self.front]

    def table(self) -> Tensor:
        return self.view.reshape(-1, math.prod(self.rest))


@native("index.Tensor")
def index(x: Tensor, indices: Indices) -> Tensor:
    found = _Selection(x, indices)
    y = index_select(found.table(), 0, found.rows).view(found.shape)
    return y.movedim(found.front, found.place).contiguous()


def index_put(
    x: Tensor, indices: Indices, values: Tensor, accumulate: bool = False, unsafe: bool = False
) -> Tensor:
    require(values.dtype == x.dtype)
    values = values.to(device())
    mask = indices[0] if len(indices) == 1 else None
    if mask is not None and mask.dtype == torch.bool and values.numel() == 1 and not accumulate:
        require(mask.shape == x.shape[: mask.dim()])
        mask = mask.to(device()).view(*mask.shape, *[1] * (x.dim() - mask.dim()))
        return x.masked_fill_(mask, values.view(()))
    found = _Selection(x, indices)
    table = found.table()
    outline = torch.empty(found.shape, device="meta").movedim(found.front, found.place)
    require(values.dim() <= outline.dim())
    values = values.expand(outline.shape).movedim(found.place, found.front)
    values = values.reshape(len(found.rows), table.shape[1])
    if accumulate:
        found.view.add_(spread(values, 0, found.rows, table.shape).view(found.view.shape))
    else:
        rows = found.rows[:, None].expand(values.shape)
        found.view.copy_(_replace(table, 0, rows, values).reshape(found.view.shape))
    return x


register("_index_put_impl_", index_put)
