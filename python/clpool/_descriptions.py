"""Asks the library for the type, shape and memory order of a result."""

from collections.abc import Sequence
from ctypes import c_int64
from typing import Any

from ._library import lib
from ._structs import Tensor, Window
from ._windows import integer


def describe_result(result: str, *arguments: object) -> Tensor:
    """Calls clpool_describe_<result>."""
    tensor = Tensor()
    getattr(lib, f"clpool_describe_{result}")(*arguments, tensor)
    return tensor


def c_sizes(size: Sequence[int] | None) -> Any:
    return None if size is None else (c_int64 * len(size))(*(integer("a size", n, 0) for n in size))


def c_plane(window: Window, size: Sequence[int] | None) -> Any:
    if size is not None and len(size) != window.rank:
        raise ValueError(f"the size {tuple(size)} needs {window.rank} entries")
    return c_sizes(size)
