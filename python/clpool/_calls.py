"""How arrays become the tensors of one C call, and how its results become arrays."""

import abc
import ctypes
import functools
import math
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _structs as c
from ._buffers import Buffer, Span, bind
from ._library import DTYPES, lib
from ._runtime import Runtime, current_runtime, finishers, uses_driver
from ._tuning import tuned_if_asked

Array = Any
Shape = tuple[int, ...]

_CACHE_LINE = 64
_CODES = {name: code for code, name in enumerate(DTYPES)}
_ELEMENT_SIZES = {name: lib.clpool_dtype_size(code) for code, name in enumerate(DTYPES)}


def describe(dtype: str, shape: Sequence[int], strides: Sequence[int]) -> c.Tensor:
    """A tensor without a buffer. Strides count elements."""
    if dtype not in _CODES:
        raise TypeError(f"clpool has no type {dtype}; it has {', '.join(DTYPES)}")
    if len(shape) > c.MAX_RANK:
        raise ValueError(f"an array has {len(shape)} axes; clpool takes at most {c.MAX_RANK}")
    return c.Tensor(None, _CODES[dtype], len(shape), 0, tuple(shape), tuple(strides))


def shape_of(tensor: c.Tensor) -> Shape:
    return tuple(tensor.shape[: tensor.rank])


def packed(model: c.Tensor, dtype: int | None = None) -> c.Tensor:
    """A description without gaps, with the shape and memory order of `model`."""
    tensor: c.Tensor = lib.clpool_tensor_like(model, model.dtype if dtype is None else dtype, None)
    return tensor


class Call(abc.ABC):
    """Gathers the tensors of one C call. There is a subclass for each kind of array."""

    runtime: Runtime

    def __init__(self, arrays: Sequence[Any]) -> None:
        self.launch = c.Launch()

    @classmethod
    def perform(cls, operation: Any, arguments: list[Any], arrays: list[Any], add_to: Any) -> Any:
        """Runs an Operation. A framework may send it through its own machinery first."""
        return operation.run(cls(arrays), arguments, add_to)

    @classmethod
    @abc.abstractmethod
    def layout(cls, array: Any) -> c.Tensor:
        """The array's type, shape and memory order."""

    @abc.abstractmethod
    def read(self, array: Any) -> c.Tensor: ...

    @abc.abstractmethod
    def write(self, array: Any) -> c.Tensor:
        """For an array that empty() made."""

    @abc.abstractmethod
    def empty(self, dtype: str, shape: Shape, strides: Shape) -> Any:
        """A new array with these strides, which count elements and leave no gaps."""

    @abc.abstractmethod
    def execute(self, function: Any, arguments: Sequence[object]) -> None:
        """Calls the C function."""

    @abc.abstractmethod
    def settle(self) -> None:
        """Makes it safe to drop this call, wherever execute() ended. It may be repeated."""

    def new(self, description: c.Tensor, shape: Any = None) -> Any:
        strides = tuple(description.strides[: description.rank])
        return self.empty(DTYPES[description.dtype], shape or shape_of(description), strides)

    @uses_driver
    def run(self, operation: str, *arguments: object) -> None:
        with tuned_if_asked(self.runtime, operation, self.launch):
            try:
                _unsettled.add(self)
                self.execute(getattr(lib, f"clpool_{operation}"), arguments)
                _settle(self)
            except BaseException:
                _settle(self)
                raise


# Keeps a call's memory alive until it is settled: at exit, if interrupts cut every attempt short.
_unsettled: set[Call] = set()


def _settle(call: Call) -> None:
    call.settle()
    _unsettled.discard(call)


def _settle_all() -> None:
    for call in _unsettled.copy():
        _settle(call)


finishers.append(_settle_all)


class Memory(NamedTuple):
    """Where an array lies on the host. Strides count elements; `owner` keeps the memory alive."""

    dtype: str
    shape: Sequence[int]
    strides: Sequence[int]
    address: int
    owner: object


class HostCall(Call):
    """A call on arrays in host memory. It returns when the results are there."""

    def __init__(self, arrays: Sequence[Any]) -> None:
        super().__init__(arrays)
        self.runtime = current_runtime()
        self._spans: list[Span] = []
        self._buffers: list[Buffer] = []
        self._results: list[tuple[c.Tensor, int]] = []
        self._is_complete = False

    @abc.abstractmethod
    def locate(self, array: Any) -> Memory:
        """Must not use the call's state: layout() has none."""

    @classmethod
    def layout(cls, array: Any) -> c.Tensor:
        memory = cls.__new__(cls).locate(array)
        return packed(describe(memory.dtype, memory.shape, memory.strides))

    def read(self, array: Any) -> c.Tensor:
        return self._note(self.locate(array), is_read=True)

    def write(self, array: Any) -> c.Tensor:
        memory = self.locate(array)
        tensor = self._note(memory, is_read=self.launch.accumulate)
        if tensor.buffer:
            self._results.append((tensor, memory.address))
        return tensor

    def _note(self, memory: Memory, is_read: bool) -> c.Tensor:
        """Buffers depend on all of the call's arrays. Until then, a number stands in."""
        tensor = describe(memory.dtype, memory.shape, memory.strides)
        if 0 in memory.shape:
            return tensor
        size = _ELEMENT_SIZES[memory.dtype]
        start, end = memory.address, memory.address + size
        for length, step in zip(memory.shape, memory.strides, strict=True):
            if step < 0:
                start += (length - 1) * step * size
            else:
                end += (length - 1) * step * size
        tensor.offset = (memory.address - start) // size
        self._spans.append(Span(start, end, size, is_read, tensor, memory.owner))
        tensor.buffer = len(self._spans)
        return tensor

    def execute(self, function: Any, arguments: Sequence[object]) -> None:
        self._buffers = bind(self.runtime, self._spans)
        # C arrays hold copies of the tensors.
        for parts in arguments:
            if isinstance(parts, ctypes.Array):
                for i, part in enumerate(parts):
                    if part.buffer:
                        parts[i] = self._spans[part.buffer - 1].tensor
        function(self.runtime.handle, *arguments, self.launch)
        for tensor, address in self._results:
            lib.clpool_download(self.runtime.handle, tensor, address, None)
        self._is_complete = bool(self._results)

    def settle(self) -> None:
        if self._buffers and not self._is_complete:
            lib.clpool_finish(self.runtime.handle)
        self._buffers = []


def aligned_empty(dtype: str, shape: Shape, strides: Shape) -> Any:
    size = np.dtype(dtype).itemsize
    needed = lib.clpool_tensor_bytes(describe(dtype, shape, strides))
    # Rows that start on a cache line are written fastest.
    block = np.empty(needed + _CACHE_LINE, np.uint8)
    offset = -block.ctypes.data % _CACHE_LINE
    return np.ndarray(shape, dtype, block, offset, [stride * size for stride in strides])


# NumPy takes microseconds to spell a name.
@functools.lru_cache(maxsize=32)
def _name_of(dtype: Any) -> str:
    return str(dtype.name)


class NumPyCall(HostCall):
    def locate(self, array: Any) -> Memory:
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError("clpool would ignore this array's mask; pass array.filled(value)")
        array = np.asarray(array)
        size = array.itemsize or 1
        address = array.ctypes.data
        if not array.dtype.isnative or math.gcd(address, *array.strides) % size:
            array = array.astype(array.dtype.newbyteorder("="), order="K")
            address = array.ctypes.data
        strides = [stride // size for stride in array.strides]
        return Memory(_name_of(array.dtype), array.shape, strides, address, array)

    def empty(self, dtype: str, shape: Shape, strides: Shape) -> Any:
        return aligned_empty(dtype, shape, strides)


_kinds: dict[type, type[Call]] = {}


def register(array_type: type, kind: type[Call]) -> None:
    """Lets every operation take, and return, another library's arrays."""
    _kinds[array_type] = kind


def _kind_of(array: Any) -> type[Call]:
    for array_type, kind in _kinds.items():
        if isinstance(array, array_type):
            return kind
    opencl = sys.modules.get("pyopencl.array")
    if opencl and isinstance(array, opencl.Array):
        from ._pyopencl import PyOpenCLCall

        return PyOpenCLCall
    return NumPyCall


def layout(array: Any) -> c.Tensor:
    """An array's type, shape and memory order, without its data. A layout is its own layout."""
    return packed(array) if isinstance(array, c.Tensor) else _kind_of(array).layout(array)


def kind_for(arrays: Sequence[Any]) -> type[Call]:
    kinds = set(map(_kind_of, arrays))
    if len(kinds) != 1:
        types = {f"{type(array).__module__}.{type(array).__name__}" for array in arrays or [None]}
        raise TypeError(f"a call needs arrays of one kind, but got {' and '.join(sorted(types))}")
    return kinds.pop()
