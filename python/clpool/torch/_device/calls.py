"""Lets the functions and layers of clpool.torch, and clpool's own, take tensors on the device."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from ... import _structs as c
from ..._calls import describe
from .._computing import DEVICE_CALLS
from .._kernels import TensorCall
from .._tensors import DEVICE_TYPE
from . import memory


class DeviceCall(TensorCall):
    """Enqueues, and does not wait."""

    device = memory.device()

    def __init__(self, arrays: Sequence[Any]) -> None:
        super().__init__(arrays)
        self.runtime = memory.runtime()
        self._tensors: list[Tensor] = []

    def read(self, array: Tensor) -> c.Tensor:
        self._tensors.append(array := self.resolved(array))
        tensor = describe(self.name(array), array.shape, array.stride())
        tensor.buffer, tensor.offset = memory.locate(array.data_ptr(), array.itemsize)
        return tensor

    write = read

    def execute(self, function: Any, arguments: Sequence[object]) -> None:
        memory.call(function.__name__.removeprefix("clpool_"), *arguments, self.launch)

    def settle(self) -> None:
        self._tensors.clear()


DEVICE_CALLS[DEVICE_TYPE] = DeviceCall
