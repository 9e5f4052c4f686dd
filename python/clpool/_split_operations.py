"""The C operations of split and concat, in the manner of _pool_operations."""

from collections.abc import Sequence
from ctypes import c_bool
from typing import Any

from . import _structs as c
from ._calls import Array, call_for, layout
from ._descriptions import c_sizes, describe_result
from ._library import lib
from ._structs import Tensor
from ._windows import integer


def _partition(axis: int, dropped: Sequence[bool]) -> c.Partition:
    flags = (c_bool * len(dropped))(*dropped)
    return c.Partition(integer("dim", axis, -(2**31), bits=32), len(dropped), flags)


def _parts(partition: c.Partition, whole: Tensor, lengths: Sequence[int]) -> Any:
    parts = (Tensor * len(lengths))()
    lib.clpool_describe_parts(partition, whole, c_sizes(lengths), parts)
    return parts


def split(
    x: Array,
    lengths: Sequence[int],
    axis: int,
    dropped: Sequence[bool] | None = None,
    operation: str = "split",
) -> list[Array]:
    """Dropped parts are None."""
    dropped = dropped or [False] * len(lengths)
    partition = _partition(axis, dropped)
    arrays: list[Array] = [None] * len(lengths)
    call = call_for(x)
    whole = call.read(x)
    parts = _parts(partition, whole, lengths)
    for i, is_dropped in enumerate(dropped):
        if not is_dropped:
            arrays[i], parts[i] = call.new(parts[i])
    call.run(operation, partition, whole, parts)
    return arrays


def concat_backward(gy: Array, lengths: Sequence[int], axis: int) -> list[Array]:
    return split(gy, lengths, axis, operation="concat_backward")


def concat(arrays: Sequence[Array], axis: int) -> Array:
    if len(arrays) == 0:
        raise ValueError("there are no arrays to join")
    partition = _partition(axis, [False] * len(arrays))
    call = call_for(*arrays)
    parts = (Tensor * len(arrays))(*map(call.read, arrays))
    y, result = call.new(describe_result("joined", partition, parts))
    call.run("concat", partition, parts, result)
    return y


def split_backward(
    gparts: Sequence[Array | None], lengths: Sequence[int], axis: int, x_like: Array
) -> Array:
    """A gradient that is None stands for zeros."""
    if len(gparts) != len(lengths):
        raise ValueError(f"there are {len(gparts)} gradients for {len(lengths)} parts")
    partition = _partition(axis, [part is None for part in gparts])
    model = [] if isinstance(x_like, Tensor) else [x_like]
    call = call_for(*gparts, *model)
    gx, result = call.new(layout(x_like))
    parts = _parts(partition, result, lengths)
    for i, part in enumerate(gparts):
        if part is not None:
            parts[i] = call.read(part)
    call.run("split_backward", partition, parts, result)
    return gx
