"""Split, concat and their gradients, with the arguments of torch.split and torch.cat."""

from collections.abc import Sequence
from typing import Any

from . import _split_operations as ops
from ._calls import Array, layout, shape_of
from ._library import Error
from ._structs import MAX_PARTS
from ._windows import Sizes, integer, is_sequence


def _length(array: Array, dim: int) -> int:
    shape = shape_of(layout(array))
    if not -len(shape) <= integer("dim", dim) < len(shape):
        raise ValueError(f"dim is {dim}, but the array has the shape {shape}")
    return shape[dim]


def _few(parts: Any) -> Any:
    """The library refuses too, but only after every part has been described."""
    if len(parts) > MAX_PARTS:
        message = f"the count of parts is {len(parts)}; it must be 1 to {MAX_PARTS}"
        raise Error(message, "CLPOOL_TOO_LARGE")
    return parts


def _sections(array: Array, size_or_sections: Any, dim: int) -> list[int]:
    if is_sequence(size_or_sections):
        return list(_few(size_or_sections))
    length = _length(array, dim)
    size = integer("the split size", size_or_sections, least=min(length, 1))
    return [min(size, length - start) for start in _few(range(0, length, size or 1))] or [0]


def split(tensor: Array, split_size_or_sections: Sizes, dim: int = 0) -> tuple[Array, ...]:
    """Copies the parts of `tensor` into new arrays."""
    return tuple(ops.split(dim, tensor, _sections(tensor, split_size_or_sections, dim), None))


def split_backward(
    grads: Sequence[Array | None], tensor: Array, split_size_or_sections: Sizes, dim: int = 0
) -> Array:
    """The gradient for `tensor`. None stands for zeros. Its own gradient is split()."""
    return ops.split_backward(dim, grads, _sections(tensor, split_size_or_sections, dim), tensor)


def cat(tensors: Sequence[Array], dim: int = 0) -> Array:
    """Joins arrays of one type."""
    if len(tensors) == 0:
        raise ValueError("there are no arrays to join")
    return ops.concat(dim, tensors)


def cat_backward(grad: Array, tensors: Sequence[Array], dim: int = 0) -> tuple[Array, ...]:
    """The gradients for `tensors`. Their own gradient is cat()."""
    return tuple(ops.concat_backward(dim, grad, [_length(part, dim) for part in tensors]))
