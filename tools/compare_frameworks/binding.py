"""The part of libclpool's C API that the comparison needs, over NumPy arrays."""

import ctypes
from collections.abc import Sequence
from ctypes import POINTER, byref, c_char_p, c_int64, c_void_p
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from case import DTYPES, Array
from structs import Launch, Options, Tensor, Window

# A clpool_profile starts with the operation's name and the variant's.
ProfileCallback = ctypes.CFUNCTYPE(None, POINTER(c_char_p), c_void_p)


class ClpoolError(Exception):
    """A call returned a status other than CLPOOL_OK."""


@dataclass(frozen=True)
class Operand:
    """An input with its values, or an output that is yet to be computed."""

    dtype: str
    shape: tuple[int, ...]
    values: Array | None = None


def sizes(values: Sequence[int]) -> ctypes.Array[c_int64]:
    return (c_int64 * len(values))(*values)


def encode(values: Array, dtype: str) -> Array:
    if dtype == "bfloat16":
        return (values.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    return values.astype(dtype)


def decode(stored: Array, dtype: str) -> Array:
    if dtype == "bfloat16":
        return (stored.astype(np.uint32) << 16).view(np.float32)
    return stored


class Library:
    """A loaded libclpool with one runtime. `variant` is forced unless it is None."""

    def __init__(self, path: Path, variant: str | None) -> None:
        self._c = ctypes.CDLL(str(path.resolve()))
        self._c.clpool_last_error.restype = c_char_p
        self._c.clpool_tensor_dense.restype = Tensor
        self._launch = Launch(variant=variant.encode() if variant else None)
        self.variants_run: set[str] = set()
        self._on_profile = ProfileCallback(self._note_variant)
        options = Options(on_profile=None if variant else ctypes.cast(self._on_profile, c_void_p))
        self._runtime = c_void_p()
        self.call("runtime_create", byref(options), byref(self._runtime))

    def _note_variant(self, profile: Any, _user_data: int | None) -> None:
        self.variants_run.add(profile[1].decode())

    def close(self) -> None:
        self._c.clpool_runtime_destroy(self._runtime)

    def call(self, function: str, *arguments: object) -> None:
        if getattr(self._c, f"clpool_{function}")(*arguments) != 0:
            raise ClpoolError(self._c.clpool_last_error().decode())

    def tensor(self, dtype: str, shape: Sequence[int], channels_last: bool = False) -> Tensor:
        dense: Tensor = self._c.clpool_tensor_dense(
            None, DTYPES.index(dtype), int(channels_last), len(shape), sizes(shape)
        )
        return dense

    def describe(
        self, what: str, window: Window, given: Operand, *more: object
    ) -> tuple[str, tuple[int, ...]]:
        """The type and shape from clpool_describe_pooled, _indices or _unpooled."""
        result = Tensor()
        tensor = self.tensor(given.dtype, given.shape)
        self.call(f"describe_{what}", byref(window), byref(tensor), *more, byref(result))
        return DTYPES[result.dtype], tuple(result.shape[: result.rank])

    def run(
        self,
        operation: str,
        window: Window,
        arguments: Sequence[Operand | None],
        channels_last: bool = False,
        power: float | None = None,
    ) -> list[Array]:
        """Calls an operation with its tensors in order, and returns those that had no values.
        Only the last ones may be None."""
        operands = [each for each in arguments if each]
        tensors = [self.tensor(each.dtype, each.shape, channels_last) for each in operands]
        channel_axis = -1 if channels_last else 1
        try:
            for operand, tensor in zip(operands, tensors, strict=True):
                self.call("allocate", self._runtime, byref(tensor))
                if operand.values is not None:
                    stored = np.moveaxis(encode(operand.values, operand.dtype), 1, channel_axis)
                    self._copy("upload", tensor, np.ascontiguousarray(stored))
            self.call(
                operation,
                self._runtime,
                byref(window),
                *([] if power is None else [ctypes.c_double(power)]),
                *map(byref, tensors),
                *arguments[len(operands) :],
                byref(self._launch),
            )
            results = []
            for operand, tensor in zip(operands, tensors, strict=True):
                if operand.values is None:
                    blank = encode(np.zeros(operand.shape), operand.dtype)
                    stored = np.ascontiguousarray(np.moveaxis(blank, 1, channel_axis))
                    self._copy("download", tensor, stored)
                    results.append(decode(np.moveaxis(stored, channel_axis, 1), operand.dtype))
            return results
        finally:
            for tensor in tensors:
                self._c.clpool_release(byref(tensor))

    def _copy(self, direction: str, tensor: Tensor, host: Array) -> None:
        self.call(direction, self._runtime, byref(tensor), c_void_p(host.ctypes.data), None)
