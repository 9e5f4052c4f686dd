"""How arrays become the tensors of one C call, and how its results become arrays."""

import abc
import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _structs as c
from ._library import DTYPES, lib
from ._runtime import Runtime, current_runtime, using_driver
from ._tuning import tuned_if_asked

Array = Any
Shape = tuple[int, ...]

_CACHE_LINE = 64


def describe(dtype: str, shape: Sequence[int], strides: Sequence[int]) -> c.Tensor:
    """A tensor without a buffer. Strides count elements."""
    if dtype not in DTYPES:
        raise TypeError(f"clpool has no type {dtype}; it has {', '.join(DTYPES)}")
    if len(shape) > c.MAX_RANK:
        raise ValueError(f"an array has {len(shape)} axes; clpool takes at most {c.MAX_RANK}")
    return c.Tensor(None, DTYPES.index(dtype), len(shape), 0, tuple(shape), tuple(strides))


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
    def complete(self) -> None:
        """Hands the results over, once the operation is enqueued."""

    @abc.abstractmethod
    def close(self) -> None: ...

    def new(self, description: c.Tensor) -> tuple[Any, c.Tensor]:
        strides = tuple(description.strides[: description.rank])
        array = self.empty(DTYPES[description.dtype], shape_of(description), strides)
        return array, self.write(array)

    def add_into(self, array: Any) -> tuple[Any, c.Tensor]:
        self.launch.accumulate = True
        return array, self.write(array)

    def run(self, operation: str, *arguments: object) -> None:
        with tuned_if_asked(self.runtime, operation, self.launch):
            getattr(lib, f"clpool_{operation}")(self.runtime.handle, *arguments, self.launch)
            self.complete()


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
        self._buffers: list[tuple[c.Tensor, Memory]] = []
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
        return self._bind(self.locate(array), upload=True)

    def write(self, array: Any) -> c.Tensor:
        memory = self.locate(array)
        tensor = self._bind(memory, upload=self.launch.accumulate)
        self._results.append((tensor, memory.address))
        return tensor

    def _bind(self, memory: Memory, upload: bool) -> c.Tensor:
        tensor = describe(memory.dtype, memory.shape, memory.strides)
        if 0 in memory.shape:
            return tensor
        reaches = [(n - 1) * step for n, step in zip(memory.shape, memory.strides, strict=True)]
        tensor.offset = -sum(reach for reach in reaches if reach < 0)
        start = memory.address - tensor.offset * lib.clpool_dtype_size(tensor.dtype)
        self._buffers.append((tensor, memory))
        if self.runtime.works_in_place:
            lib.clpool_wrap(self.runtime.handle, tensor, start)
            return tensor
        lib.clpool_allocate(self.runtime.handle, tensor)
        if upload:
            span = describe(memory.dtype, [sum(map(abs, reaches)) + 1], [1])
            span.buffer = tensor.buffer
            lib.clpool_upload(self.runtime.handle, span, start, None)
        return tensor

    def complete(self) -> None:
        for tensor, address in self._results:
            lib.clpool_download(self.runtime.handle, tensor, address, None)
        self._is_complete = any(tensor.buffer for tensor, _ in self._results)

    def close(self) -> None:
        try:
            # After an interrupt, a kernel may still be using memory that is about to be freed.
            if not self._is_complete:
                lib.clpool_finish(self.runtime.handle)
        finally:
            for tensor, _ in self._buffers:
                lib.clpool_release(tensor)


def aligned_empty(dtype: str, shape: Shape, strides: Shape) -> Any:
    size = np.dtype(dtype).itemsize
    needed = lib.clpool_tensor_bytes(describe(dtype, shape, strides))
    # Rows that start on a cache line are written fastest.
    block = np.empty(needed + _CACHE_LINE, np.uint8)
    offset = -block.ctypes.data % _CACHE_LINE
    return np.ndarray(shape, dtype, block, offset, [stride * size for stride in strides])


class NumPyCall(HostCall):
    def locate(self, array: Any) -> Memory:
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError("clpool would ignore this array's mask; pass array.filled(value)")
        array = np.asarray(array)
        size = array.itemsize or 1
        address = array.ctypes.data
        if not array.dtype.isnative or any(step % size for step in (address, *array.strides)):
            array = array.astype(array.dtype.newbyteorder("="), order="K")
        strides = [stride // size for stride in array.strides]
        return Memory(array.dtype.name, array.shape, strides, array.ctypes.data, array)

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


def is_on_host(array: Any) -> bool:
    return issubclass(_kind_of(array), HostCall)


def layout(array: Any) -> c.Tensor:
    """An array's type, shape and memory order, without its data. A layout is its own layout."""
    return packed(array) if isinstance(array, c.Tensor) else _kind_of(array).layout(array)


@contextlib.contextmanager
def calling(*arrays: Any) -> Iterator[Call]:
    """A call of the kind that suits the arrays. Any of them but one may be None."""
    given = [array for array in arrays if array is not None]
    kinds = set(map(_kind_of, given))
    if len(kinds) != 1:
        types = {f"{type(array).__module__}.{type(array).__name__}" for array in given or arrays}
        raise TypeError(f"a call needs arrays of one kind, but got {' and '.join(sorted(types))}")
    with using_driver(), contextlib.closing(kinds.pop()(given)) as call:
        yield call
