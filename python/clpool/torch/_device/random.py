"""Random numbers and dropout."""

from typing import Any

import torch
from torch import Tensor

from .dispatch import native, require
from .generator import take
from .memory import run

_UNIFORM_BITS = 24


@native("uniform_")
def _uniform(y: Tensor, low: float = 0, high: float = 1, *, generator: Any = None) -> Tensor:
    require(low <= high)
    run("uniform", take(y.numel(), generator), low, high, y)
    return y


@native("normal_")
def _normal(y: Tensor, mean: float = 0, deviation: float = 1, *, generator: Any = None) -> Tensor:
    require(deviation >= 0)
    run("normal", take(y.numel(), generator), mean, deviation, y)
    return y


@native("normal.Tensor_float", "normal.float_Tensor", "normal.Tensor_Tensor")
def _normal_of(mean: Any, deviation: Any = 1.0, *, generator: Any = None) -> Any:
    require(isinstance(deviation, Tensor) or deviation >= 0)
    noise = _normal(torch.empty_like(mean + deviation), generator=generator)
    return noise.mul_(deviation).add_(mean)


@native("bernoulli_.float", "bernoulli_.Tensor")
def _bernoulli(y: Tensor, p: Any = 0.5, *, generator: Any = None) -> Tensor:
    chances = (0, p.to(y.device)) if isinstance(p, Tensor) else (p, None)
    run("bernoulli", take(y.numel(), generator), *chances, y)
    return y


@native("bernoulli.out")
def _bernoulli_out(p: Tensor, *, generator: Any = None, out: Tensor) -> Tensor:
    return _bernoulli(out.resize_(p.shape), p, generator=generator)


@native("random_.from")
def _integers(y: Tensor, low: int, high: int | None, *, generator: Any = None) -> Tensor:
    """The remainder of 48 bits, which is even enough for ranges of up to 2^32."""
    require(not y.is_floating_point() and y.dtype != torch.bool and high is not None)
    assert high is not None
    limits = torch.iinfo(y.dtype)
    require(limits.min <= low < high <= min(limits.max + 1, low + 2**32))
    halves = y.new_empty((2, *y.shape), dtype=torch.float32)
    upper, lower = _uniform(halves, 0, 2**_UNIFORM_BITS, generator=generator).long()
    return y.copy_(lower.add(upper, alpha=2**_UNIFORM_BITS) % (high - low) + low)


@native("native_dropout")
def _dropout(x: Tensor, p: float, train: bool | None) -> tuple[Tensor, Tensor]:
    y, mask = torch.empty_like(x), torch.empty_like(x, dtype=torch.bool)
    run("dropout", take(x.numel(), None), 0 if train is False else p, x, y, mask)
    return y, mask
