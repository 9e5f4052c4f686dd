"""Runs an operator that has no native form on the CPU, and says so."""

import os
import warnings
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .._internals import Overload, schema, tree_map, without_autocast
from .._tensors import DEVICE_TYPE
from .memory import device, holds

_MODES = "warn", "error", "quiet"
# Batch normalisation writes these, though its schema does not say so.
_STATISTICS = "running_mean", "running_var"
_reported: set[str] = set()


class FallbackWarning(UserWarning):
    __module__ = f"torch.{DEVICE_TYPE}"


def mode() -> str:
    found = os.environ.get("CLPOOL_TORCH_FALLBACK") or "warn"
    if found not in _MODES:
        raise ValueError(f"CLPOOL_TORCH_FALLBACK is {found!r}; it must be {', '.join(_MODES)}")
    return found


def report(name: str, tensors: list[Tensor]) -> None:
    # GradScaler takes a reciprocal in float64, which many devices lack, and then waits anyway.
    is_scalar = all(tensor.numel() == 1 for tensor in tensors)
    if is_scalar and not holds(torch.float64) and torch.float64 in [t.dtype for t in tensors]:
        return
    if tensors and not tensors[0].numel():
        return  # an empty batch is not worth a warning
    types = ", ".join(sorted({str(tensor.dtype).removeprefix("torch.") for tensor in tensors}))
    message = f'{name} of {types} has no kernel on "{DEVICE_TYPE}" for these arguments'
    if mode() == "error":
        raise NotImplementedError(f"{message}, and CLPOOL_TORCH_FALLBACK is error")
    if mode() == "warn" and name not in _reported:
        _reported.add(name)
        warnings.warn(f"{message}, so it runs on the CPU", FallbackWarning, stacklevel=4)


def check_device(place: torch.device | None) -> None:
    if place is not None and place.type == DEVICE_TYPE and place.index:
        raise RuntimeError(
            f"there is no device {place}: a process has only {device()}. "
            "Choose which OpenCL device that is with CLPOOL_DEVICE or clpool.set_device()"
        )


def store(target: Tensor, result: Tensor) -> Tensor:
    """Puts a result in an operator's `out`."""
    if not torch.can_cast(result.dtype, target.dtype):
        raise RuntimeError(
            f"result type {result.dtype} can't be cast to the desired output type {target.dtype}"
        )
    return (target if target.shape == result.shape else target.resize_(result.shape)).copy_(result)


class Copies:
    """A call's tensors on the host."""

    def __init__(self) -> None:
        self.pairs: dict[int, tuple[Tensor, Tensor]] = {}

    def down(self, value: Any) -> Any:
        if isinstance(value, torch.device) and value.type == DEVICE_TYPE:
            check_device(value)
            return torch.device("cpu")
        if not isinstance(value, Tensor) or value.device.type != DEVICE_TYPE:
            return value
        if id(value) not in self.pairs:
            self.pairs[id(value)] = value, value.detach().cpu()
        return self.pairs[id(value)][1]

    def write_back(self, value: Any) -> None:
        if id(value) in self.pairs:
            store(*self.pairs[id(value)])


def taking(op: Overload, args: Sequence[Any]) -> Any:
    """A kernel may be given a number for a tensor, which only another overload takes back."""
    for argument, value in zip(schema(op).arguments, args, strict=False):
        if str(argument.type) == "Tensor" and isinstance(value, int | float | complex):
            return op.overloadpacket
    return op


def through_host(op: Overload, /, *args: Any, **kwargs: Any) -> Any:
    signature, copies = schema(op), Copies()
    if any(r.alias_info and not r.alias_info.is_write for r in signature.returns):
        raise NotImplementedError(f'{signature.name} makes a view that "{DEVICE_TYPE}" lacks')
    # First, so that bad arguments get PyTorch's own error.
    with without_autocast():
        results = taking(op, args)(*tree_map(copies.down, args), **tree_map(copies.down, kwargs))
    tensors = [copy for _, copy in copies.pairs.values()]
    tree_map(lambda result: tensors.append(result) if isinstance(result, Tensor) else None, results)
    if any(t.layout != torch.strided or t.is_quantized or t.is_nested for t in tensors):
        raise NotImplementedError(
            f'{signature.name} makes a sparse, nested or quantised tensor on "{DEVICE_TYPE}"'
        )
    report(signature.name, tensors)
    given = dict(zip((argument.name for argument in signature.arguments), args, strict=False))
    for argument in signature.arguments:
        if argument.name in _STATISTICS or (argument.alias_info and argument.alias_info.is_write):
            tree_map(copies.write_back, given.get(argument.name, kwargs.get(argument.name)))
    originals = {id(copy): original for original, copy in copies.pairs.values()}
    writes = any(returned.alias_info for returned in signature.returns)

    def up(result: Any) -> Any:
        if not isinstance(result, Tensor):
            return result
        return originals[id(result)] if writes and id(result) in originals else result.to(device())

    return tree_map(up, results)
