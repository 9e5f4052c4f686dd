"""An epilogue as PyTorch's own operators, for a call whose gradient needs what came before it."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from .._library import ACTIVATIONS


def _clamp(x: Tensor, *bounds: float) -> Tensor:
    """hardtanh, like relu6, passes no gradient at a bound. It refuses one that x cannot hold."""
    most = torch.finfo(x.dtype).max
    low, high = (b if abs(b) <= most else b * math.inf for b in bounds)
    return functional.hardtanh(x, low, high)


_SPECIAL: dict[str, Callable[[Tensor, float, float], Tensor]] = {
    "clamp": _clamp,
    "leaky_relu": lambda x, slope, _: functional.leaky_relu(x, slope),
    "elu": lambda x, alpha, _: functional.elu(x, alpha),
    "gelu_tanh": lambda x, *_: functional.gelu(x, approximate="tanh"),
}


def is_relu(activation: Sequence[float] | None) -> bool:
    return activation is not None and ACTIVATIONS[int(activation[0])] == "relu"


def apply_epilogue(
    y: Tensor, activation: Sequence[float] | None, residual: Tensor | None = None
) -> Tensor:
    if residual is not None:
        if (residual.shape, residual.dtype) != (y.shape, y.dtype):
            raise ValueError(
                f"residual is {residual.dtype} of the shape {tuple(residual.shape)}, "
                f"but the result is {y.dtype} of {tuple(y.shape)}"
            )
        y = y + residual
    if activation is None:
        return y
    if not y.is_floating_point():
        raise TypeError(f"the result is {y.dtype}, but an activation needs floating point")
    code, alpha, beta = activation
    name = ACTIVATIONS[int(code)]
    return _SPECIAL[name](y, alpha, beta) if name in _SPECIAL else getattr(functional, name)(y)
