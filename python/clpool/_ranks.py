"""Makes the 1-D, 2-D and 3-D forms of a function."""

import inspect
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")
T = TypeVar("T")


def bind(function: Callable[Concatenate[T, P], R], first: T) -> Callable[P, R]:
    """As functools.partial, but gives a real function, which help() and type checkers can read."""

    def bound(*args: P.args, **kwargs: P.kwargs) -> R:
        return function(first, *args, **kwargs)

    signature = inspect.signature(function)
    result: Any = bound
    result.__signature__ = signature.replace(parameters=list(signature.parameters.values())[1:])
    result.__doc__ = function.__doc__ or first.__doc__
    return bound


def by_rank(
    function: Callable[Concatenate[int, P], R], name: str, first: int = 1, module: str = "clpool"
) -> list[Callable[P, R]]:
    """Binds the first argument to each rank up to 3, which also fills the braces in `name`."""
    forms = [bind(function, rank) for rank in range(first, 4)]
    for rank, form in enumerate(forms, first):
        form.__name__ = form.__qualname__ = name.format(rank)
        form.__module__ = module
    return forms


def _layer(
    settings: Callable[..., Any],
    operation: Callable[..., R],
    *arrays: str,
    has_options: bool = False,
) -> Callable[..., R]:
    rank, *others = inspect.signature(settings).parameters.values()
    leading = [rank.replace(name=name, annotation="Array") for name in arrays]
    parameters = inspect.signature(operation).parameters.values() if has_options else []
    own = [p for p in parameters if p.kind == p.KEYWORD_ONLY]
    signature = inspect.Signature([rank, *leading, *others, *own])

    def layer(*args: Any, **kwargs: Any) -> R:
        given = signature.bind(*args, **kwargs).arguments
        operands = [given.pop(name) for name in arrays]
        options = {p.name: given.pop(p.name) for p in own if p.name in given}
        return operation(settings(**given), *operands, **options)

    result: Any = layer
    result.__signature__ = signature
    result.__doc__ = operation.__doc__
    return layer


# These join an operation to the function that makes its settings from the rank and P. The result
# takes the rank, the operation's arrays, and then P.


def on_one(
    settings: Callable[Concatenate[int, P], T], operation: Callable[[T, Any], R]
) -> Callable[Concatenate[int, Any, P], R]:
    return _layer(settings, operation, "input")


def with_options(settings: Callable[..., Any], operation: Callable[..., R]) -> Callable[..., R]:
    """As on_one, and then takes the operation's own keywords."""
    return _layer(settings, operation, "input", has_options=True)


def on_two(
    settings: Callable[Concatenate[int, P], T], operation: Callable[[T, Any, Any], R]
) -> Callable[Concatenate[int, Any, Any, P], R]:
    return _layer(settings, operation, "grad", "input")


def on_three(
    settings: Callable[Concatenate[int, P], T], operation: Callable[[T, Any, Any, Any], R]
) -> Callable[Concatenate[int, Any, Any, Any, P], R]:
    return _layer(settings, operation, "grad_grad", "grad", "input")
