"""One configuration to compare, in terms that clpool and every framework can be given."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Results = dict[str, Array]
Sizes = tuple[int, ...]

# In the order of the C enumerations.
PRESETS = ("pytorch", "torch7", "theano", "mindspore", "tensorflow", "chainer", "onnx")
KINDS = ("max", "avg", "sum", "lp")
PLACEMENTS = ("sliding", "adaptive", "global")
PADDINGS = ("explicit", "valid", "same", "same-lower")


@dataclass
class Case:
    """A setting of None is left to the default, both in the preset and in the framework."""

    preset: str
    kind: str
    shape: Sizes
    rank: int
    seed: int
    dtype: str = "float32"
    values: str = "spread"
    channels_last: bool = False

    placement: str = "sliding"
    size: Sizes = ()
    stride: Sizes | None = None
    dilation: Sizes = ()
    padding: str = "explicit"
    pad_low: Sizes = ()
    pad_high: Sizes = ()
    adaptive_output: Sizes = ()
    round_up: bool | None = None
    count_padding: bool | None = None
    divisor: int | None = None
    power: float | None = None
    index_format: str | None = None

    with_indices: bool = False
    from_values: bool = False  # clpool's gradients use x and y instead of the indices
    unpool: bool = False  # the maxima's indices are unpooled
    unpooled_size: Sizes | None = None
    via_pytorch: bool = False  # the framework gets what clpool_pytorch_equivalent() finds

    @property
    def plane(self) -> Sizes:
        return self.shape[-self.rank :]

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype

    @property
    def is_padded(self) -> bool:
        return any(self.pad_low + self.pad_high)

    @property
    def is_dilated(self) -> bool:
        return any(step > 1 for step in self.dilation)

    def overshoots(self) -> list[int]:
        """How far one sliding window passes the explicitly padded input, on each axis."""
        axes = zip(self.size, self.dilation, self.pad_low, self.pad_high, self.plane, strict=False)
        return [(size - 1) * step + 1 - low - high - n for size, step, low, high, n in axes]

    def input(self) -> Array:
        """Every type holds these values exactly. bfloat16 travels as float32."""
        source = np.random.default_rng(self.seed)
        choices = {
            "spread": list(range(-100, 101)),
            "positive": list(range(1, 9)),
            "ties": [-1.0, -0.0, 0.0, 1.0],
            "nan": [np.nan, np.nan, np.inf, -np.inf, *range(-4, 5)],
            "lowest": [-np.inf] * 8 + [np.nan, -1.0],
        }[self.values]
        values = source.choice(np.array(choices, np.float64), self.shape)
        return self._typed(np.abs(values) if self.dtype == "uint8" else values)

    def small_integers(self, stream: int, shape: Sizes) -> Array:
        """Nonzero values whose sums are exact, in any order."""
        return self._typed(np.random.default_rng([self.seed, stream]).choice([-2, 1, 2, 3], shape))

    def _typed(self, values: Array) -> Array:
        return values.astype("float32" if self.dtype == "bfloat16" else self.dtype)


@dataclass
class Windows:
    """What each output's window holds, as masks in the output's shape."""

    empty: Array
    has_nan: Array
    nothing_above_lowest: Array  # only -inf and NaN, or no cell at all
    infinite: Array  # the maximum is +inf
    tied: Array  # the maximum is in more than one cell

    @property
    def special(self) -> Array:
        mask: Array = self.has_nan | self.nothing_above_lowest
        return mask


@dataclass
class Offers:
    """What a framework's function has arguments for."""

    ranks: Sequence[int] = (1, 2, 3)
    dtypes: Sequence[str] = ("float32",)
    paddings: Sequence[str] = ("explicit",)
    pads: str = "none"  # or "even" or "uneven"
    dilation: bool = False
    round_up: bool = False
    other_placements: Sequence[str] = field(default_factory=tuple)


def draw_case(source: Random, preset: str, kind: str, offers: Offers) -> Case:
    """Small shapes, on which edges matter. Some windows are too large or too padded on purpose."""
    rank = source.choice(offers.ranks)
    plane = [source.randint(1, (20, 12, 8)[rank - 1]) for _ in range(rank)]
    shape = (source.randint(1, 2), source.randint(1, 3), *plane)
    case = Case(preset, kind, shape, rank, source.getrandbits(32))
    case.dtype = source.choice(["float32"] * len(offers.dtypes) + list(offers.dtypes))
    case.channels_last = source.random() < 0.3
    case.values = source.choice(["spread", "ties"])
    if kind == "lp":
        case.values = "positive"
    elif case.is_float and source.random() < (0.4 if kind == "max" else 0.1):
        case.values = source.choice(["nan", "lowest"])

    if offers.other_placements and source.random() < 0.2:
        case.placement = source.choice(offers.other_placements)
        if case.placement == "adaptive":
            case.adaptive_output = tuple(source.randint(1, length + 3) for length in plane)
    else:
        draw_sliding(source, case, offers)
    return case


def draw_sliding(source: Random, case: Case, offers: Offers) -> None:
    def each(low: int, high: int) -> Sizes:
        return tuple(source.randint(low, high) for _ in range(case.rank))

    def pads() -> Sizes:
        reach = source.choice([0.5, 0.5, 0.5, 0.9, 1.3])
        return tuple(source.randint(0, int(size * reach)) for size in case.size)

    case.size = each(1, 7 - case.rank)
    case.stride = each(1, 4) if source.random() < 0.8 else None
    case.dilation = each(1, 3 if offers.dilation and source.random() < 0.3 else 1)
    case.padding = source.choice(offers.paddings)
    case.pad_low = case.pad_high = each(0, 0)
    if case.padding == "explicit" and offers.pads != "none" and source.random() < 0.6:
        case.pad_low = pads()
        case.pad_high = pads() if offers.pads == "uneven" else case.pad_low
    if offers.round_up:
        case.round_up = source.choice([None, False, True, True])


def given(**settings: object) -> dict[str, Any]:
    """The keyword arguments that are not None, so that the others keep their defaults."""
    return {name: value for name, value in settings.items() if value is not None}
