"""PyTorch's own function for each of clpool's, for the tools that know only PyTorch's operators."""

import sys
from typing import Any

import torch
from torch.nn import functional

from .._activations import numbers_of
from ._epilogues import apply_epilogue
from ._internals import has_forward_mode, has_transforms, is_tracing

_AVG_POOL1D_ARGUMENTS = 6


def is_needed() -> bool:
    """Under torch.func, forward-mode gradients, and export to ONNX."""
    if has_transforms() or has_forward_mode():
        return True
    is_recording = "torch.onnx" in sys.modules and (is_tracing() or torch.compiler.is_compiling())
    return is_recording and torch.onnx.is_in_onnx_export()


def run(name: str, *args: Any, activation: Any = None, residual: Any = None, **kwargs: Any) -> Any:
    """`name` and the arguments are those of a traceable function."""
    if name == "_cat":
        return torch.cat(list(args[0]), args[1])
    if name == "split":
        return tuple(part.clone() for part in torch.split(*args, **kwargs))
    if name.startswith("roi"):
        import torchvision

        return getattr(torchvision.ops, name)(*args, **kwargs)
    name, given = f"{name}{args[0]}d", args[1:]
    if name == "avg_pool1d" and given[_AVG_POOL1D_ARGUMENTS:] == (None,):
        given = given[:-1]
    results = getattr(functional, name)(*given, **kwargs)
    epilogue = numbers_of("activation", activation), residual
    if isinstance(results, tuple):
        return apply_epilogue(results[0], *epilogue), *results[1:]
    return apply_epilogue(results, *epilogue)
