"""PyTorch's rules for how a new tensor lies in memory."""

import functools
from collections.abc import Sequence

import torch
from torch import Tensor

from .._tensors import is_channels_last

Shape = tuple[int, ...]


def in_order(shape: Sequence[int], inner_first: Sequence[int]) -> Shape:
    strides, step = [0] * len(shape), 1
    for axis in inner_first:
        strides[axis] = step
        step *= max(shape[axis], 1)
    return tuple(strides)


@functools.lru_cache(maxsize=4096)
def contiguous(shape: Shape) -> Shape:
    return in_order(shape, range(len(shape) - 1, -1, -1))


@functools.lru_cache(maxsize=4096)
def channels_last(shape: Shape) -> Shape:
    return in_order(shape, [1, *range(len(shape) - 1, 1, -1), 0])


def formatted(shape: Sequence[int], memory_format: torch.memory_format | None) -> Shape:
    if memory_format in (None, torch.contiguous_format):
        return contiguous(tuple(shape))
    rank = {torch.channels_last: 4, torch.channels_last_3d: 5}.get(memory_format)
    if rank != len(shape):
        raise RuntimeError(f"a tensor of rank {len(shape)} cannot have {memory_format}")
    return channels_last(tuple(shape))


def suggested(shape: Sequence[int], *models: Tensor) -> Shape:
    """Channels-last if any of the models is."""
    return (channels_last if any(map(is_channels_last, models)) else contiguous)(tuple(shape))


def span(shape: Sequence[int], strides: Sequence[int]) -> int:
    """The elements from the first to the last."""
    last = 0
    for length, step in zip(shape, strides, strict=True):
        if not length:
            return 0
        last += (length - 1) * step
    return last + 1


def is_dense(tensor: Tensor) -> bool:
    """Whether it has no gaps or repeats."""
    if tensor.is_contiguous():
        return True
    step = 1
    for stride, length in sorted(zip(tensor.stride(), tensor.shape, strict=True)):
        if length > 1 and stride != step:
            return False
        step *= length
    return True


def broadcast(layouts: Sequence[tuple[Shape, Shape]]) -> tuple[Shape, Shape] | None:
    """The shape and strides of an elementwise result, or None if the shapes do not agree."""
    rank = max(len(shape) for shape, _ in layouts)
    shape = [1] * rank
    for lengths, _ in layouts:
        for axis, length in enumerate(lengths, rank - len(lengths)):
            if length != 1 and shape[axis] not in (1, length):
                return None
            shape[axis] = shape[axis] if length == 1 else length
    steps = [
        [0] * (rank - len(lengths))
        + [
            step if length == shape[axis] else 0
            for axis, (length, step) in enumerate(
                zip(lengths, strides, strict=True), rank - len(lengths)
            )
        ]
        for lengths, strides in layouts
    ]

    def compare(a: int, b: int) -> int:
        """The first operand that tells two axes apart decides which is outermost."""
        for step in steps:
            if step[a] and step[b] and (step[a] != step[b] or shape[a] > shape[b]):
                return -1 if step[a] < step[b] else 1
        return 0

    # The order is partial, so only the same insertion sort gives the same result.
    order = list(range(rank - 1, -1, -1))
    for moved in range(1, rank):
        for other in range(moved - 1, -1, -1):
            if (verdict := compare(order[other], order[moved])) < 0:
                break
            if verdict:
                order[other], order[moved], moved = order[moved], order[other], other
    return tuple(shape), in_order(shape, order)
