"""Registers kernels. One function also serves an operator's in-place and `out` forms."""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor

from ..._library import Error
from .._internals import Overload, is_composite, schema
from .host import store, through_host
from .memory import Declined

Kernel = Callable[..., Any]
_K = TypeVar("_K", bound=Kernel)

KEY = "PrivateUse1"
_REFUSALS = {
    f"CLPOOL_{status}"
    for status in (
        "INVALID_ARGUMENT",
        "SHAPE_MISMATCH",
        "TYPE_MISMATCH",
        "OVERLAP",
        "TOO_LARGE",
        "UNSUPPORTED",
    )
}


@functools.cache
def library(namespace: str) -> torch.library.Library:
    """It is kept, since its kernels go with it."""
    return torch.library.Library(namespace, "IMPL")


def overload(name: str) -> Overload:
    """`name` is "add.Tensor", "relu" or "torchvision::roi_align"."""
    namespace, _, name = name.rpartition("::")
    packet, _, form = name.partition(".")
    return getattr(getattr(getattr(torch.ops, namespace or "aten"), packet), form or "default")


def implement(name: str, kernel: Kernel, key: str = KEY) -> None:
    namespace, _, short = name.rpartition("::")
    library(namespace or "aten").impl(short, kernel, key)


def require(condition: object) -> None:
    if not condition:
        raise Declined


def register(name: str, function: Kernel) -> None:
    """For one overload. What the function declines, or the library refuses, goes to the host."""

    def kernel(*args: Any, **kwargs: Any) -> Any:
        try:
            return function(*args, **kwargs)
        except Declined:
            pass
        except Error as error:
            if error.status not in _REFUSALS:
                raise
        return through_host(overload(name), *args, **kwargs)

    implement(name, kernel)


def _inputs(op: Overload) -> list[str]:
    return [str(argument.type) for argument in schema(op).arguments if not argument.is_out]


def _forms(op: Overload, suffix: str) -> Iterator[tuple[str, list[str]]]:
    """The other overloads that take the same inputs, each with the names of its outputs."""
    name = schema(op).name.removeprefix("aten::") + suffix
    packet: Any = getattr(torch.ops.aten, name, None)
    for form in packet.overloads() if packet else ():
        other = getattr(packet, form)
        if other is not op and _inputs(other) == _inputs(op) and not is_composite(other):
            outputs = [argument.name for argument in schema(other).arguments if argument.is_out]
            yield f"{name}.{form}".removesuffix(".default"), outputs


def _in_place(function: Kernel, takes_out: bool) -> Kernel:
    def kernel(target: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        if takes_out:
            kwargs["out"] = target
        result = function(target, *args, **kwargs)
        if result is not target:
            require(result.shape == target.shape)
            store(target, result)
        return target

    return kernel


def _with_outputs(function: Kernel, names: Sequence[str], takes_out: bool) -> Kernel:
    def kernel(*args: Any, **kwargs: Any) -> Any:
        targets = [kwargs.pop(name) for name in names]
        if takes_out:
            kwargs["out"] = targets[0]
        results = function(*args, **kwargs)
        if len(targets) == 1:
            return results if results is targets[0] else store(targets[0], results)
        require(not any(result is None for result in results))
        return tuple(map(store, targets, results))

    return kernel


def native(*names: str, takes_out: bool = False) -> Callable[[_K], _K]:
    """Decorates the kernel of these operators. With `takes_out`, it may write to a given `out`."""

    def decorate(function: _K) -> _K:
        for name in names:
            op = overload(name)
            register(name, function)
            if schema(op).is_mutable:
                continue
            for other, outputs in _forms(op, ""):
                if outputs:
                    register(other, _with_outputs(function, outputs, takes_out))
            for other, _ in _forms(op, "_"):
                register(other, _in_place(function, takes_out))
        return function

    return decorate


library("_").fallback(through_host, KEY)
# Their kernels for all devices refuse those that they do not know.
for _name in "mode.values", "conj_physical_":
    library("aten").impl(_name, functools.partial(through_host, overload(_name)), KEY)
