"""Which tensors the library can take, and PyTorch's rules for the order and type of results."""

import itertools
from typing import Any

import torch
from torch import Tensor

from .._windows import is_sequence

# Axes from the outermost in memory to the innermost.
Order = list[int]

DEVICE_TYPE = "opencl"


def check(*tensors: Any) -> None:
    """Refuses all but dense tensors on the CPU or the OpenCL device."""
    for tensor in tensors:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"clpool.torch takes tensors, not {type(tensor).__name__}")
        if not tensor.is_cpu and tensor.device.type != DEVICE_TYPE:
            raise ValueError(
                f"a tensor is on {tensor.device}, but clpool.torch takes CPU tensors, "
                f'or those on "{DEVICE_TYPE}"; move it with .cpu()'
            )
        if tensor.is_nested:
            raise TypeError("a tensor is nested; take it apart with .unbind()")
        if tensor.layout != torch.strided:
            raise TypeError(f"a tensor is {tensor.layout}; make it dense with .to_dense()")
        if tensor.is_quantized:
            raise TypeError(f"a tensor is {tensor.dtype}; convert it with .dequantize()")


def check_rank(x: Tensor, rank: int) -> None:
    check(x)
    if x.dim() not in (rank + 1, rank + 2):
        raise ValueError(
            f"a {rank}-D operation takes {rank + 1} or {rank + 2} axes, "
            f"but the input has the shape {tuple(x.shape)}"
        )


def is_list(value: Any) -> bool:
    """Whether an argument has several numbers. PyTorch reads a tensor of one as that number."""
    return is_sequence(value) and not (isinstance(value, Tensor) and value.numel() == 1)


def is_channels_last(tensor: Tensor) -> bool:
    """Whether the strides rise in that order, as those of a crop do too."""
    strides = tensor.stride()
    if len(strides) not in (4, 5) or not 0 < strides[1] <= strides[-1]:
        return False
    shape, axes = tensor.shape, [1, *range(len(strides) - 1, 1, -1), 0]
    rises = [strides[b] >= strides[a] * shape[a] for a, b in itertools.pairwise(axes)]
    return all(rises) and bool(strides[1] < strides[2] * shape[2])


def order_for(x: Tensor, channels_last: bool | None = None) -> Order:
    """One of PyTorch's two memory formats for as many axes as x has: by default, x's own."""
    if is_channels_last(x) if channels_last is None else channels_last:
        return [0, *range(2, x.dim()), 1]
    return list(range(x.dim()))


def autocast(tensor: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """Under autocast, converts what that converts: to `dtype`, else to its own type."""
    is_eligible = tensor.is_floating_point() and tensor.dtype != torch.float64
    place = "cpu" if tensor.is_cpu else tensor.device.type
    if is_eligible and torch.is_autocast_enabled(place):
        return tensor.to(dtype or torch.get_autocast_dtype(place))
    return tensor
