"""Hands tensors to the library. Results are made here, to follow PyTorch's memory formats."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from .. import _calls, _structs
from .._descriptions import describe_result


class _TorchCall(_calls.HostCall):
    def locate(self, array: Tensor) -> _calls.Memory:
        if array.device.type != "cpu":
            raise ValueError(
                f"a tensor is on {array.device}, but clpool.torch takes CPU tensors; "
                "move it with .cpu(), and choose the OpenCL device with clpool.set_device()"
            )
        if array.layout != torch.strided:
            raise TypeError(f"a tensor is {array.layout}; make it dense with .to_dense()")
        # Such a view's memory holds the opposite of its values.
        array = array.resolve_neg()
        dtype = str(array.dtype).removeprefix("torch.")
        return _calls.Memory(dtype, array.shape, array.stride(), array.data_ptr(), array)

    def empty(self, dtype: str, shape: _calls.Shape, strides: _calls.Shape) -> Tensor:
        return torch.empty_strided(shape, strides, dtype=getattr(torch, dtype), device="cpu")


_calls.register(Tensor, _TorchCall)


def run(
    operation: str,
    settings: Sequence[object],
    inputs: Sequence[Tensor | None],
    outputs: Sequence[Tensor | None],
) -> None:
    """Calls the C function of that name, with arguments in this order."""
    call = _calls.call_for(*inputs, *outputs)
    read = [None if tensor is None else call.read(tensor) for tensor in inputs]
    written = [None if tensor is None else call.write(tensor) for tensor in outputs]
    call.run(operation, *settings, *read, *written)


def describe(result: str, *arguments: object) -> _structs.Tensor:
    """As describe_result, with PyTorch's tensors for descriptions."""
    return describe_result(
        result, *(_calls.layout(a) if isinstance(a, Tensor) else a for a in arguments)
    )


def spatial_size(x: Tensor, rank: int) -> tuple[int, ...]:
    if x.dim() not in (rank + 1, rank + 2):
        raise ValueError(
            f"a {rank}-D operation takes {rank + 1} or {rank + 2} axes, "
            f"but the input has the shape {tuple(x.shape)}"
        )
    return tuple(x.shape[-rank:])


def memory_format(*tensors: Tensor) -> torch.memory_format:
    """Channels-last if the strides of any tensor rise in that order, as those of a crop do too."""
    for tensor in tensors:
        if tensor.dim() in (4, 5):
            shape, strides = tensor.shape, tensor.stride()
            order = [1, *range(tensor.dim() - 1, 1, -1), 0]
            rising = all(strides[b] >= strides[a] * shape[a] for a, b in itertools.pairwise(order))
            if rising and 0 < strides[1] < strides[2] * shape[2]:
                return torch.channels_last if tensor.dim() == 4 else torch.channels_last_3d
    return torch.contiguous_format


class Layout(NamedTuple):
    """What it takes to make a result, or the gradient of a tensor that was not kept."""

    shape: tuple[int, ...]
    format: torch.memory_format

    @classmethod
    def of(cls, tensor: Tensor) -> "Layout":
        return cls(tuple(tensor.shape), memory_format(tensor))

    def empty(self, dtype: torch.dtype) -> Tensor:
        return torch.empty(self.shape, dtype=dtype, device="cpu", memory_format=self.format)
