"""Lets torch.compile and torch.jit.trace pass through the functions of clpool.torch."""

import functools
from collections.abc import Callable, Iterable
from typing import Any, ParamSpec, TypeVar, cast

import torch

_P = ParamSpec("_P")
_R = TypeVar("_R")

is_tracing: Callable[[], bool] = torch._C._is_tracing
FUNCTIONS: dict[str, Callable[..., Any]] = {}


@torch.jit.script_if_tracing  # type: ignore[untyped-decorator]
def _require(size: torch.Tensor, traced: int) -> torch.Tensor:
    if int(size) != traced:
        raise RuntimeError(f"a setting of clpool was traced with {traced}, but is now {int(size)}")
    return size


@torch.jit.script_if_tracing  # type: ignore[untyped-decorator]
def require_quantization(x: torch.Tensor, scale: float, zero_point: int) -> torch.Tensor:
    """A trace holds both numbers as constants."""
    if x.q_scale() != scale or x.q_zero_point() != zero_point:
        raise RuntimeError("clpool was traced with another scale or zero point than this input's")
    return x


def pin(arguments: Iterable[Any]) -> None:
    """Makes a trace check each setting that came from a shape, since it holds it as a constant."""
    for value in arguments if is_tracing() else ():
        if isinstance(value, list | tuple):
            pin(value)
        elif isinstance(value, torch.Tensor) and value.dim() == 0 and value.dtype == torch.int64:
            _require(value, int(value))


def traceable(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Dynamo cannot read ctypes, so it is to run the function, and see only its operators."""
    name = function.__name__
    FUNCTIONS[name] = function

    @functools.wraps(function)
    def entry(*args: _P.args, **kwargs: _P.kwargs) -> _R:
        if torch.compiler.is_dynamo_compiling():
            # Dynamo takes seconds to import, so only it imports this.
            from ._dynamo import run

            return cast(_R, run(name, *args, **kwargs))
        pin([*args, *kwargs.values()])
        return function(*args, **kwargs)

    return entry
