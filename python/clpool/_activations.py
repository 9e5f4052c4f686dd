"""Turns the `activation` argument into the numbers of an epilogue."""

import math
from collections.abc import Sequence
from typing import Any

from ._library import ACTIVATIONS
from ._windows import position

# A name, or a tuple such as ("leaky_relu", 0.2) or ("clamp", 0, None).
Activation = str | Sequence[Any] | None

_DEFAULTS: dict[str, tuple[float, ...]] = {
    "clamp": (-math.inf, math.inf),
    "leaky_relu": (0.01,),
    "elu": (1.0,),
}


def numbers_of(name: str, activation: Activation) -> list[float] | None:
    """The activation's position among ACTIVATIONS, alpha and beta."""
    if activation is None:
        return None
    if not isinstance(activation, str | tuple | list) or not activation:
        raise TypeError(f'{name} must be a name such as "relu", or a tuple, not {activation!r}')
    kind, *given = [activation] if isinstance(activation, str) else activation
    position(name, kind, [*ACTIVATIONS, "relu6"])
    values = list(_DEFAULTS.get(kind, ()))
    if len(given) > len(values) or (kind == "clamp" and len(given) != 2):
        raise ValueError(f"{name} is {activation!r}, but {kind} takes {len(values)} numbers")
    for i, value in enumerate(given):
        values[i] = values[i] if value is None else float(value)
    if kind == "relu6":
        kind, values = "clamp", [0.0, 6.0]
    # The library checks these too, but does not see an activation that PyTorch applies.
    if kind == "clamp" and not values[0] <= values[1]:
        raise ValueError(f"{name} is {activation!r}, but the low bound must be at most the high")
    if kind != "clamp" and not all(map(math.isfinite, values)):
        raise ValueError(f"{name} is {activation!r}, but its number must be finite")
    code = ACTIVATIONS.index(kind)
    return [float(code), *values, 0.0, 0.0][:3] if code else None
