"""An epilogue as PyTorch's own operators, for a call whose gradient needs what came before it."""

from collections.abc import Callable, Sequence

from torch import Tensor
from torch.nn import functional

from .._library import ACTIVATIONS

_SPECIAL: dict[str, Callable[[Tensor, float, float], Tensor]] = {
    "clamp": lambda x, low, high: x.clamp(low, high),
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
    code, alpha, beta = activation
    name = ACTIVATIONS[int(code)]
    return _SPECIAL[name](y, alpha, beta) if name in _SPECIAL else getattr(functional, name)(y)
