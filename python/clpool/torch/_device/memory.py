"""Tensors in device buffers, and calls of the library on them.

PyTorch wants an address for a storage. Each cl_mem gets one that no process can reach, whose high
bits name the buffer. So a tensor is described by its address alone, whatever made it.
"""

import functools
import itertools
import os
import sys
from collections.abc import Sequence
from ctypes import c_void_p, pointer
from typing import Any

import torch
from torch import Tensor

from ... import _structs as c
from ..._library import DTYPES, SIGNATURES, Error, lib
from ..._runtime import Runtime, current_runtime, uses_driver
from ..._tuning import may_be_tuning, tuned_if_asked
from .. import _internals
from .._tensors import DEVICE_TYPE
from .strides import contiguous, span

_OFFSET_BITS = 40
_OFFSET_MASK = (1 << _OFFSET_BITS) - 1
_slots = itertools.count(1 << (58 - _OFFSET_BITS))
_addresses: dict[int | None, int] = {None: 0}  # by cl_mem
_buffers: dict[int, int | None] = {0: None}  # by slot

# Uploads that do not wait keep a copy of their data, up to this much in all.
_STAGING_BYTES, _STAGING_COPIES = 64 << 20, 256
_staged: dict[int, Tensor] = {}

# By slot, the address and value of a number that the host knows. Any use of the buffer forgets it.
_known: dict[int, tuple[int, Any]] = {}

CODES = {getattr(torch, name): code for code, name in enumerate(DTYPES)}
_FUNCTIONS = {name: getattr(lib, f"clpool_{name}") for name in SIGNATURES}
_storage_at, _blank_tensor = _internals.storage_at(), _internals.blank_tensor()
point = _internals.cpu_kernel(torch.ops.aten.set_.source_Storage_storage_offset)


class Declined(Exception):
    """These arguments have no native form. The host has the answer, or PyTorch's own error."""


@functools.cache
def device() -> torch.device:
    return torch.device(DEVICE_TYPE, 0)


_runtimes: list[Runtime] = []
_handle = c_void_p()
# Without it, a buffer that a forked process frees does not reach the driver.
if sys.platform != "win32":
    os.register_at_fork(after_in_child=lambda: setattr(_handle, "value", None))


@uses_driver
def runtime() -> Runtime:
    """The one that clpool had when the device was first used."""
    if not _handle:
        _runtimes.append(current_runtime())
        _handle.value = _runtimes[0].handle.value
    return _runtimes[0]


def is_started() -> bool:
    return bool(_handle)


def holds(dtype: torch.dtype) -> bool:
    """Whether kernels can compute with the type."""
    return dtype in CODES and (dtype != torch.float64 or runtime().device.has_float64)


@uses_driver
def call(name: str, *arguments: Any) -> None:
    """Calls clpool_NAME with the runtime first."""
    try:
        _FUNCTIONS[name](_handle or runtime().handle, *arguments)
    except Error as error:
        is_too_large = name == "borrow" and error.status == "CLPOOL_TOO_LARGE"
        if is_too_large or error.status == "CLPOOL_OUT_OF_MEMORY":
            raise torch.OutOfMemoryError(f"OpenCL is out of memory: {error}") from None
        raise


def locate(address: int, element_size: int) -> tuple[int | None, int]:
    """The cl_mem and the offset."""
    _known.pop(slot := address >> _OFFSET_BITS, None)
    if slot not in _buffers:
        raise RuntimeError(
            "Expected all tensors to be on the same device, "
            f"but found at least two devices, {device()} and cpu!"
        )
    return _buffers[slot], (address & _OFFSET_MASK) // element_size


@functools.lru_cache(maxsize=16384)
def _description(address: int, dtype: torch.dtype, shape: Any, strides: Any) -> c.Tensor:
    if not holds(dtype) or len(shape) > c.MAX_RANK:
        raise Declined
    buffer, offset = locate(address, dtype.itemsize)
    return c.Tensor(buffer, CODES[dtype], len(shape), offset, shape, strides)


def describe(tensor: Tensor) -> c.Tensor:
    """The result is shared, so it must not be changed."""
    address = tensor.data_ptr()
    if _known:
        _known.pop(address >> _OFFSET_BITS, None)
    return _description(address, tensor.dtype, tensor.shape, tensor.stride())


def run(operation: str, *arguments: Any, launch: c.Launch | None = None) -> None:
    """Enqueues an operation. PyTorch's tensors stand for their descriptions."""
    passed = [describe(a) if isinstance(a, Tensor) else a for a in arguments]
    if may_be_tuning():
        with tuned_if_asked(runtime(), operation, launch := launch or c.Launch()):
            return call(operation, *passed, launch)
    return call(operation, *passed, launch)


class _Loan:
    """Gives a buffer back when its storage goes, with no Python for an interrupt to be lost in."""

    __slots__ = ("__del__",)
    __del__: Any


@functools.lru_cache(maxsize=1024)
def _bytes(count: int) -> c.Tensor:
    if count > _OFFSET_MASK:
        raise torch.OutOfMemoryError(f"OpenCL is out of memory: no buffer has {count} bytes")
    return c.Tensor(None, CODES[torch.uint8], 1, 0, (count,), (1,))


def new_storage(size: int) -> Any:
    whole, loan = c.Tensor.from_buffer_copy(_bytes(size)), _Loan()
    loan.__del__ = functools.partial(lib.clpool_give_back, _handle, whole)
    call("borrow", whole, None)
    address = _addresses.get(buffer := whole.buffer)
    if address is None:
        _buffers[slot := next(_slots)] = buffer
        address = _addresses[buffer] = slot << _OFFSET_BITS
    storage = _storage_at(address, device(), size)
    storage.loan = loan
    return storage


def over(storage: Any, shape: Sequence[int], strides: Sequence[int], dtype: torch.dtype) -> Tensor:
    tensor: Tensor = point(_blank_tensor((0,), dtype), storage, 0, shape, strides)
    return tensor


def new(shape: Sequence[int], dtype: torch.dtype, strides: Sequence[int] | None = None) -> Tensor:
    strides = contiguous(tuple(shape)) if strides is None else strides
    return over(new_storage(span(shape, strides) * dtype.itemsize), shape, strides, dtype)


def _as_bytes(dense: Tensor) -> c.Tensor:
    _known.pop(dense.data_ptr() >> _OFFSET_BITS, None)
    return _description(dense.data_ptr(), torch.uint8, (dense.nbytes,), (1,))


def upload(dense: Tensor, host: Tensor) -> None:
    """The two lie in memory alike, without gaps. It waits only if too much is staged already."""
    if not host.nbytes:
        return
    sizes = [copy.nbytes for copy in _staged.copy().values()]
    if len(sizes) >= _STAGING_COPIES or host.nbytes + sum(sizes) > _STAGING_BYTES:
        _wait("upload", _as_bytes(dense), host.data_ptr(), None)
        return
    copy, event = host.clone(), c_void_p()
    try:
        call("upload", _as_bytes(dense), copy.data_ptr(), c.Launch(event=pointer(event)))
    finally:
        _staged[id(copy)] = copy
    lib.clReleaseEvent(event)


def download(dense: Tensor, host: Tensor) -> None:
    """The two lie in memory alike, without gaps."""
    if host.nbytes:
        _wait("download", _as_bytes(dense), host.data_ptr(), None)


def synchronize() -> None:
    _wait("finish")


def _wait(name: str, *arguments: Any) -> None:
    """Makes a call that returns when the queue is empty."""
    earlier = _staged.copy()
    call(name, *arguments)
    for key in earlier:
        _staged.pop(key, None)


def remember(number: Tensor, value: Any) -> None:
    _known[number.data_ptr() >> _OFFSET_BITS] = number.data_ptr(), value


def recall(number: Tensor) -> Any:
    """What remember() was told, or None if the buffer has been used since."""
    address, value = _known.get(number.data_ptr() >> _OFFSET_BITS, (0, None))
    return value if address == number.data_ptr() else None


def usage() -> c.MemoryUsage:
    found = c.MemoryUsage()
    call("memory_info", found)
    return found
