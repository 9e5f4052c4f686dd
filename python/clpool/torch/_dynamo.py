"""Two ways to keep torch.compile from reading a function: as one node of its graph, or none."""

from typing import Any

import torch

from ._tracing import FUNCTIONS


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def as_one_node(name: str, *args: Any, **kwargs: Any) -> Any:
    return FUNCTIONS[name](*args, **kwargs)


@torch.compiler.disable  # type: ignore[untyped-decorator]
def outside_graph(function: Any, *args: Any) -> Any:
    return function(*args)
