"""Calls on tensors, and an operator's fake kernel, which only describes its results.

That takes an operation's arguments, among which a layout may be a shape, and the results' order.
"""

import contextlib
import functools
import json
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _structs as c
from .._calls import Call, HostCall, Memory, Shape, describe, layout, packed, shape_of
from .._library import DTYPES, Error
from .._operation import Operation, each, present
from .._split_operations import COPIES
from ._internals import is_zero_tensor
from ._tensors import Order, check
from ._tracing import pin

_NAMES = {getattr(torch, name): name for name in DTYPES}
_BITS = {1: "uint8", 2: "float16", 4: "int32", 8: "int64"}
_TRIALS = 2, 3


@functools.lru_cache(maxsize=1024)
def _window_text(window: bytes) -> str:
    """A window's members that are set. Graphs hold it, and may outlive the struct's layout."""
    struct = c.Window.from_buffer_copy(window)
    members = {field[0]: getattr(struct, field[0]) for field in struct._fields_}
    lists = {name: [n] if isinstance(n, int) else list(n) for name, n in members.items()}
    return json.dumps({name: values for name, values in lists.items() if any(values)})


@functools.lru_cache(maxsize=1024)
def _window_of(text: str) -> c.Window:
    members = json.loads(text).items()
    return c.Window(**{name: tuple(n) if len(n) > 1 else n[0] for name, n in members})


def _shape(model: Any) -> Sequence[int]:
    if not isinstance(model, Tensor | Sequence):
        return shape_of(layout(model))
    # Under torch.jit.trace, sizes are tensors.
    sizes = model.shape if isinstance(model, Tensor) else model
    return [int(n) if isinstance(n, Tensor) else n for n in sizes]


def to_schema(operation: Operation, arguments: Sequence[Any]) -> list[Any]:
    converted = [_window_text(bytes(a)) if isinstance(a, c.Window) else a for a in arguments]
    for i in operation.layouts:
        converted[i] = _shape(arguments[i])
    return converted


def from_schema(arguments: Sequence[Any]) -> list[Any]:
    return [_window_of(value) if isinstance(value, str) else value for value in arguments]


def type_name(tensor: Tensor) -> str:
    return _NAMES.get(tensor.dtype) or str(tensor.dtype).removeprefix("torch.")


def order_of(strides: Sequence[int]) -> Order:
    return sorted(range(len(strides)), key=strides.__getitem__, reverse=True)


class TensorCall(Call):
    """Results have the given order, or else the one that the library describes."""

    order: Order | None = None
    device = torch.device("cpu")
    # A copy does not read its values, so any type may pass for one of its size.
    copied: torch.dtype | None = None

    def name(self, tensor: Tensor) -> str:
        return _BITS[tensor.element_size()] if self.copied else type_name(tensor)

    @classmethod
    def layout(cls, array: Tensor) -> c.Tensor:
        check(array)
        pin(array.shape)
        return packed(describe(type_name(array), array.shape, array.stride()))

    def resolved(self, array: Tensor) -> Tensor:
        """PyTorch resolves these two itself, except in a list that may hold None."""
        if array.device != self.device:
            raise RuntimeError(f"a call has tensors on both {self.device} and {array.device}")
        if is_zero_tensor(array):
            return torch.zeros(array.shape, dtype=array.dtype, device=self.device)
        return array.resolve_neg()

    def empty(self, dtype: str, shape: Shape, strides: Shape) -> Tensor:
        kind = self.copied or getattr(torch, dtype)
        order = self.order if self.order and len(self.order) == len(shape) else order_of(strides)
        return torch.empty_permuted(shape, order, dtype=kind, device=self.device)

    def prepare(
        self, operation: Operation, given: Sequence[Any], known: Callable[[Any], Any] = list
    ) -> list[Any]:
        """Gives the arguments as the operation takes them. `known` makes integers of a shape."""
        arguments = list(given)
        if operation.layouts or operation in COPIES:
            tensors = present(operation.inputs(given))
            if operation in COPIES and len({tensor.dtype for tensor in tensors}) == 1:
                self.copied = tensors[0].dtype if tensors[0].element_size() in _BITS else None
            for i in operation.layouts:
                shape = known(_shape(given[i]))
                arguments[i] = describe(self.name(tensors[0]), shape, [0] * len(shape))
        return arguments


class TorchCall(TensorCall, HostCall):
    def locate(self, array: Tensor) -> Memory:
        return Memory(self.name(array), array.shape, array.stride(), array.data_ptr(), array)

    def read(self, array: Tensor) -> c.Tensor:
        tensor = super().read(array := self.resolved(array))
        storage = array.untyped_storage()
        start = storage.data_ptr()
        if tensor.buffer and (not start or self._spans[-1].end > start + storage.nbytes()):
            raise ValueError(f"a tensor of the shape {tuple(array.shape)} has lost its storage")
        return tensor


def _fake_of_shape(call: TorchCall, operation: Any, given: Sequence[Any]) -> Any:
    """The library gives only the types, with a stand-in for each size that is left open."""

    def known(shape: Sequence[Any]) -> list[int]:
        is_table = len(shape) == 2  # whose columns have a meaning each
        return [
            int(n) if isinstance(n, int) or (is_table and i) else 2 for i, n in enumerate(shape)
        ]

    def read(tensor: Tensor) -> c.Tensor:
        return describe(call.name(tensor), known(tensor.shape), [0] * tensor.dim())

    results = operation.describe(*operation.tensors(call.prepare(operation, given, known), read))
    shape = operation.result_shape(dict(zip(operation.roles, given, strict=True)))
    return each(lambda result: call.new(result, shape), results)


def fake(operation: Operation, given: Sequence[Any], order: Order | None) -> Any:
    """The library describes only known sizes, so a symbolic one is fixed at its present value.

    The batch stays symbolic if two trials show that the results only repeat it.
    """
    call = TorchCall.__new__(TorchCall)  # needs no device
    first = present(operation.inputs(given))[0]
    call.order, call.device = order, first.device
    if operation.result_shape and order:
        return _fake_of_shape(call, operation, given)
    batch = first.shape[:1]

    def layouts(trial: int | None) -> Any:
        def known(shape: Sequence[int]) -> list[int]:
            has_batch = trial and shape and str(shape[0]) == str(batch[0])
            return [trial, *map(int, shape[1:])] if trial and has_batch else list(map(int, shape))

        def read(tensor: Tensor) -> c.Tensor:
            return describe(call.name(tensor), known(tensor.shape), list(map(int, tensor.stride())))

        arguments = call.prepare(operation, given, known)
        return operation.describe(*operation.tensors(arguments, read))

    def listed(results: Any) -> list[c.Tensor]:
        return present(results if isinstance(results, list | tuple) else [results])

    def symbolic(result: c.Tensor, other: c.Tensor) -> list[Any] | None:
        pairs = list(zip(shape_of(result), shape_of(other), strict=True))
        if {(a, b) for a, b in pairs if a != b} - {_TRIALS}:
            return None
        return [a if a == b else batch[0] for a, b in pairs]

    if batch and isinstance(batch[0], torch.SymInt):
        with contextlib.suppress(Error, ValueError):
            results, others = map(layouts, _TRIALS)
            shapes = list(map(symbolic, listed(results), listed(others)))
            if None not in shapes:
                return each(lambda r: call.new(r, shapes.pop(0)), results)
    return each(call.new, layouts(None))
