"""Calls on PyOpenCL arrays, which stay on their device and queue."""

import contextlib
import functools
from collections import deque
from collections.abc import Sequence
from ctypes import c_void_p, pointer
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array

from . import _runtime
from . import _structs as c
from ._calls import Call, Shape, describe, packed
from ._runtime import Runtime, finishers, uses_driver

_pending: deque[Any] = deque()


# A runtime keeps its context alive, so those of contexts that are no longer used must go.
@functools.lru_cache(maxsize=16)
def _runtime_for(context: Any, device: Any, _settings: object) -> Runtime:
    queue = cl.CommandQueue(context, device)
    return Runtime(queue=queue.int_ptr)


def _is_pending(event: Any) -> bool:
    return bool(event.command_execution_status > cl.command_execution_status.COMPLETE)


def _forget_ended_events() -> None:
    # There may be none left, or another thread may have removed the same one.
    with contextlib.suppress(IndexError, ValueError):
        while not _is_pending(oldest := _pending[0]):
            _pending.remove(oldest)


def _wait_for_events() -> None:
    for event in filter(_is_pending, _pending):
        event.wait()


finishers.append(_wait_for_events)


def _describe(array: Any) -> c.Tensor:
    size = array.dtype.itemsize
    if not array.dtype.isnative or any(step % size for step in (array.offset, *array.strides)):
        raise ValueError("a PyOpenCL array must be in native byte order, and aligned to its type")
    tensor = describe(array.dtype.name, array.shape, [stride // size for stride in array.strides])
    tensor.offset = array.offset // size
    return tensor


class PyOpenCLCall(Call):
    """Enqueues after the arrays' events, on the first array's queue, and does not wait."""

    @uses_driver
    def __init__(self, arrays: Sequence[Any]) -> None:
        super().__init__(arrays)
        queued = [array for array in arrays if array.queue is not None]
        if not queued:
            raise ValueError("none of the PyOpenCL arrays has a queue; see Array.with_queue")
        self._queue = queued[0].queue
        self._allocator = queued[0].allocator
        self.runtime = _runtime_for(
            self._queue.context,
            self._queue.device,
            (_runtime.tuning_file, *_runtime.settings.items()),
        )
        self._results: list[Any] = []
        self._awaited = [event for array in arrays for event in array.events]
        self._event = c_void_p()
        self._owned: list[Any] = []
        self.launch.queue = self._queue.int_ptr
        self.launch.event = pointer(self._event)
        if self._awaited:
            handles = [event.int_ptr for event in self._awaited]
            self.launch.wait_list = (c_void_p * len(handles))(*handles)
            self.launch.wait_count = len(handles)

    @classmethod
    def layout(cls, array: Any) -> c.Tensor:
        return packed(_describe(array))

    def read(self, array: Any) -> c.Tensor:
        tensor = _describe(array)
        if array.size:
            if not isinstance(array.base_data, cl.MemoryObjectHolder):
                raise TypeError("a PyOpenCL array must be in a buffer, not shared virtual memory")
            tensor.buffer = array.base_data.int_ptr
        return tensor

    def write(self, array: Any) -> c.Tensor:
        self._results.append(array)
        return self.read(array)

    @uses_driver
    def empty(self, dtype: str, shape: Shape, strides: Shape) -> Any:
        in_bytes = tuple(stride * np.dtype(dtype).itemsize for stride in strides)
        return pyopencl.array.Array(
            self._queue, shape, np.dtype(dtype), allocator=self._allocator, strides=in_bytes
        )

    def execute(self, function: Any, arguments: Sequence[object]) -> None:
        function(self.runtime.handle, *arguments, self.launch)

    def settle(self) -> None:
        """The buffers are PyOpenCL's, and enqueued work keeps them alive."""
        if self._event.value is None:
            return
        if not self._owned:
            # In one step, so that no interrupt can have the event released twice.
            self._owned.extend(map(cl.Event.from_int_ptr, [self._event.value], [False]))
        event = self._owned[0]
        for array in self._results:
            array.add_event(event)
        # Lets another queue wait for the event.
        self._queue.flush()
        _forget_ended_events()
        _pending.append(event)
