"""Lets tracers, transforms and subclasses of Tensor pass through the functions of clpool.torch."""

import functools
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, ParamSpec, TypeVar

import torch
from torch.overrides import handle_torch_function, has_torch_function

from . import _equivalents
from ._internals import is_tracing

_P = ParamSpec("_P")
_R = TypeVar("_R")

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


def _leave_to_convention(parameters: Sequence[str], kwargs: dict[str, Any]) -> None:
    """PyTorch's defaults for these are not another framework's."""
    for name in "ceil_mode", "count_include_pad":
        if name in parameters:
            kwargs.setdefault(name, None)


def traceable(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Gives a function what PyTorch's own have: each tool either sees it, or sees through it."""
    name, parameters = function.__name__, list(inspect.signature(function).parameters)

    def run(*args: Any, **kwargs: Any) -> Any:
        if (like := kwargs.pop("like", "pytorch")) != "pytorch":
            _leave_to_convention(parameters[len(args) :], kwargs)
            kwargs["like"] = like
        elif _equivalents.is_needed():
            return _equivalents.run(name, *args, **kwargs)
        if is_tracing():
            pin([*args, *kwargs.values()])
        return function(*args, **kwargs)

    FUNCTIONS[name] = run

    @functools.wraps(function)
    def entry(*args: _P.args, **kwargs: _P.kwargs) -> Any:
        if torch.compiler.is_dynamo_compiling():
            # Dynamo cannot read ctypes. It takes seconds to import, so only it imports this.
            from ._dynamo import as_one_node

            return as_one_node(name, *args, **kwargs)
        operands = [*args, *kwargs.values()]
        for value in args:
            operands += value if type(value) in (list, tuple) else ()  # type: ignore[arg-type]
        if has_torch_function(operands):
            return handle_torch_function(entry, operands, *args, **kwargs)
        return run(*args, **kwargs)

    return entry
