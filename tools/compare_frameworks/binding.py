"""A kind of array for the package: it has bfloat16 with any NumPy, and chooses the variant."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, c_char_p, c_void_p
from dataclasses import dataclass
from typing import Any

import numpy as np
from clpool._calls import Memory, NumPyCall, Shape, register
from clpool._runtime import Runtime

from case import Array

# A clpool_profile starts with the operation's name and the variant's.
ProfileCallback = ctypes.CFUNCTYPE(None, POINTER(c_char_p), c_void_p)


class Library:
    """One runtime. `variant` is forced unless it is None."""

    def __init__(self, variant: str | None) -> None:
        self.variant = variant.encode() if variant else None
        self.variants_run: set[str] = set()
        self._on_profile = ProfileCallback(lambda p, _: self.variants_run.add(p[1].decode()))
        self.runtime = Runtime(on_profile=None if variant else self._on_profile)


@dataclass(frozen=True)
class Operand:
    library: Library
    dtype: str
    stored: Array

    @classmethod
    def of(cls, library: Library, dtype: str, values: Array, channels_last: bool) -> "Operand":
        if dtype == "bfloat16":
            stored = (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
        else:
            stored = values.astype(dtype)
        axis = -1 if channels_last else 1
        return cls(library, dtype, np.moveaxis(np.moveaxis(stored, 1, axis).copy(), axis, 1))

    def values(self) -> Array:
        if self.dtype == "bfloat16":
            return (self.stored.astype(np.uint32) << 16).view(np.float32)
        return self.stored


class _OperandCall(NumPyCall):
    def __init__(self, arrays: Sequence[Operand]) -> None:
        super().__init__(arrays)
        self._library = arrays[0].library
        self.runtime, self.launch.variant = self._library.runtime, self._library.variant

    def locate(self, array: Operand) -> Memory:
        return super().locate(array.stored)._replace(dtype=array.dtype)

    def empty(self, dtype: str, shape: Shape, strides: Shape) -> Any:
        stored = super().empty("uint16" if dtype == "bfloat16" else dtype, shape, strides)
        return Operand(self._library, dtype, stored)


register(Operand, _OperandCall)
