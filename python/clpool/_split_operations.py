"""Describes the operations of split.h. A part that is None is dropped."""

from collections.abc import Sequence
from ctypes import c_bool
from typing import Any

from ._calls import packed
from ._library import lib
from ._operation import (
    Axis,
    Input,
    Inputs,
    Like,
    Operation,
    OptionalInputs,
    Size,
    c_sizes,
    described,
)
from ._structs import Partition, Tensor


def _parts(dim: int, whole: Tensor, sizes: Size) -> Any:
    parts = (Tensor * len(sizes or ()))()
    lib.clpool_describe_parts(Partition(dim, len(parts)), whole, c_sizes(sizes), parts)
    return parts


@Operation
def split(dim: Axis, x: Input, sizes: Size, dropped: Size) -> list[Tensor | None]:
    """`dropped` has the positions of the parts that are not wanted."""
    parts = list(_parts(dim, x, sizes))
    for position in dropped or ():
        parts[position] = None
    return parts


@Operation
def split_backward(dim: Axis, parts: OptionalInputs, sizes: Size, x: Like) -> Tensor:
    if len(parts) != len(sizes or ()):
        raise ValueError(f"there are {len(parts)} gradients for {len(sizes or ())} parts")
    return packed(x)


@Operation
def concat(dim: Axis, parts: Inputs) -> Tensor:
    return described("joined", Partition(dim, len(parts)), (Tensor * len(parts))(*parts))


@Operation
def concat_backward(dim: Axis, gy: Input, sizes: Size) -> list[Tensor]:
    return list(_parts(dim, gy, sizes))


def _partitioned(named: dict[str, Any], dim: int, first: Any, second: Any) -> Sequence[object]:
    """C takes the parts as an array, in which a dropped one is still described."""
    is_joining = isinstance(first, list)
    parts, whole = (first, second) if is_joining else (second, first)
    dropped = [part is None for part in parts]
    array = _parts(dim, whole, named["sizes"]) if any(dropped) else (Tensor * len(parts))()
    for i, part in enumerate(parts):
        if part is not None:
            array[i] = part
    partition = Partition(dim, len(parts), (c_bool * len(parts))(*dropped))
    return (partition, array, whole) if is_joining else (partition, whole, array)


COPIES = split, split_backward, concat, concat_backward
for _operation in COPIES:
    _operation.marshal = _partitioned
