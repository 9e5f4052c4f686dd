"""Runs an operation on real tensors, by the kind of call that suits them.

On the CPU, describing and wrapping tensors costs many times a small kernel. So small ones go
through one buffer that is kept, and a call like an earlier one uses its descriptions again.
"""

import ctypes
import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _structs as c
from .._calls import describe
from .._library import lib
from .._operation import Operation, each, present
from .._runtime import Runtime, current_runtime, finishers, uses_driver
from .._tuning import may_be_tuning
from ._kernels import TensorCall, TorchCall
from ._tensors import Order

# The kinds of call for tensors that are not on the CPU, by their device's type.
DEVICE_CALLS: dict[str, type[TensorCall]] = {}

_STAGE_BYTES, _ALIGNMENT, _MOST_CALLS = 32 << 10, 64, 256


class _NoRoom(Exception):
    pass


class _Stage:
    """A buffer, its mirror on the host, and the calls that have been described in it."""

    __slots__ = ("__del__", "calls", "mirror", "runtime", "whole")
    __del__: Any  # no Python, in which an interrupt would be lost

    @uses_driver
    def __init__(self, runtime: Runtime) -> None:
        self.whole = describe("uint8", [_STAGE_BYTES], [1])
        self.__del__ = functools.partial(lib.clpool_release, self.whole)
        self.runtime, self.mirror = runtime, ctypes.create_string_buffer(_STAGE_BYTES)
        self.calls: dict[Any, _StagedCall | None] = {}
        lib.clpool_allocate(runtime.handle, self.whole)


# A thread takes one out while it uses it.
_stages: list[_Stage] = []
finishers.append(_stages.clear)


class _StagedCall(TensorCall):
    """Running an operation with it only records what repeat() then does."""

    def __init__(self, stage: _Stage) -> None:
        super().__init__([])
        self.runtime, self._mirror, self._buffer = stage.runtime, stage.mirror, stage.whole.buffer
        self._places: list[tuple[int, int]] = []  # addresses and sizes: inputs, then results
        self._used = self._input_bytes = 0
        self._is_pending = False
        self.results: Any = None

    def write(self, array: Tensor) -> c.Tensor:
        tensor = describe(self.name(array), array.shape, array.stride())
        size = lib.clpool_tensor_bytes(tensor)
        if size <= 0 or self._used + size > _STAGE_BYTES:
            raise _NoRoom
        tensor.buffer, tensor.offset = self._buffer, self._used // array.itemsize
        self._places.append((ctypes.addressof(self._mirror) + self._used, size))
        self._used += size + -size % _ALIGNMENT
        return tensor

    def read(self, array: Tensor) -> c.Tensor:
        tensor = self.write(array)
        self._input_bytes = self._used
        return tensor

    def record(self, operation: Operation, arguments: Sequence[Any]) -> None:
        self.results, self._arguments = operation.bind(self, self.prepare(operation, arguments))
        self._name = operation.name
        self._inputs, self._outputs = (
            c.Tensor(self._buffer, describe("uint8", [], []).dtype, 1, start, (end - start,), (1,))
            for start, end in ((0, self._input_bytes), (self._input_bytes, self._used))
        )
        self._event = ctypes.c_void_p()
        self._without_waiting = c.Launch(event=ctypes.pointer(self._event))

    def repeat(self, tensors: list[Tensor]) -> Any:
        """Gives None for tensors whose memory does not simply hold their values."""
        for tensor, (address, size) in zip(tensors, self._places, strict=False):
            start = tensor.data_ptr()
            if not start or tensor.is_neg():
                return None
            storage = tensor.untyped_storage()
            if not storage.nbytes() or start + size > storage.data_ptr() + storage.nbytes():
                return None
            ctypes.memmove(address, start, size)
        self.run(self._name, *self._arguments)
        places = iter(self._places[len(tensors) :])

        def fetch(model: Tensor) -> Tensor:
            result = torch.empty_like(model)
            ctypes.memmove(result.data_ptr(), *next(places))
            return result

        return each(fetch, self.results)

    def execute(self, function: Any, arguments: Sequence[object]) -> None:
        runtime, mirror = self.runtime.handle, ctypes.addressof(self._mirror)
        self._is_pending = True
        lib.clpool_upload(runtime, self._inputs, mirror, self._without_waiting)
        lib.clReleaseEvent(self._event)
        function(runtime, *arguments, self.launch)
        lib.clpool_download(runtime, self._outputs, mirror + self._input_bytes, None)
        self._is_pending = False

    def settle(self) -> None:
        if self._is_pending:
            lib.clpool_finish(self.runtime.handle)
        self._is_pending = False


def _key(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.dtype, value.shape, value.stride(), value.is_cpu
    if isinstance(value, list | tuple):
        return tuple(map(_key, value))
    if isinstance(value, ctypes.Structure):
        return bytes(value)
    return value.hex() if isinstance(value, float) else value  # -0.0 is not 0.0


def _staged(operation: Operation, arguments: Sequence[Any], order: Any, tensors: Any) -> Any:
    """Gives None if the call is not for a stage."""
    runtime = current_runtime()
    try:
        stage = _stages.pop()
    except IndexError:
        stage = _Stage(runtime)
    stage = stage if stage.runtime is runtime else _Stage(runtime)
    key = operation, _key(order), *map(_key, arguments)
    if key not in stage.calls:
        if len(stage.calls) >= _MOST_CALLS:
            stage.calls.clear()
        new = _StagedCall(stage)
        new.order = order
        try:
            new.record(operation, arguments)
            stage.calls[key] = new if all(tensor.is_cpu for tensor in tensors) else None
        except _NoRoom:
            stage.calls[key] = None
    call = stage.calls[key]
    results = call and call.repeat(tensors)
    _stages.append(stage)
    return results


def compute(operation: Operation, arguments: Sequence[Any], order: Order | None) -> Any:
    tensors = present(operation.inputs(arguments))
    first = tensors[0]
    is_small = first.is_cpu and first.nbytes < _STAGE_BYTES and operation.output_count
    if is_small and not operation.host_check and not may_be_tuning():
        results = _staged(operation, arguments, order, tensors)
        if results is not None:
            return results
    call = (TorchCall if first.is_cpu else DEVICE_CALLS[first.device.type])([])
    call.order = order
    return operation.run(call, call.prepare(operation, arguments))
