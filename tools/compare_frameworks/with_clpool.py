"""A case as clpool computes it."""

from ctypes import byref
from dataclasses import replace

import numpy as np

from binding import Library, Operand, sizes
from case import INDEX_FORMATS, KINDS, PADDINGS, PLACEMENTS, PRESETS, Array, Case, Results, Windows
from structs import Window

DIVIDE_PADDED, DIVIDE_REAL = 0, 1
TIE_ALL = 1
AXIS_SETTINGS = ("size", "stride", "dilation", "pad_low", "pad_high", "adaptive_output")


def make_window(library: Library, case: Case) -> Window:
    window = Window(
        rank=case.rank,
        placement=PLACEMENTS.index(case.placement),
        padding=PADDINGS.index(case.padding),
        divisor=case.divisor or 0,
        **{name: tuple(getattr(case, name) or ()) for name in AXIS_SETTINGS},
    )
    library.call("window_like", byref(window), PRESETS.index(case.preset), KINDS.index(case.kind))
    if case.round_up is not None:
        window.rounding = case.round_up
    if case.count_padding is not None:
        window.divisor_rule = DIVIDE_PADDED if case.count_padding else DIVIDE_REAL
    if case.index_format is not None:
        window.index_format = INDEX_FORMATS.index(case.index_format)
    return window


class Pooling:
    """The methods raise ClpoolError where clpool, or its idea of the framework, refuses."""

    def __init__(self, library: Library, case: Case) -> None:
        self.library, self.case = library, case
        self.window = make_window(library, case)
        self.x = self._input(case.input())

    def check_accepted(self) -> None:
        self.library.call(
            "framework_accepts",
            PRESETS.index(self.case.preset),
            KINDS.index(self.case.kind),
            byref(self.window),
            sizes(self.case.plane),
        )

    def in_pytorch_terms(self) -> Case:
        case, found = self.case, Window()
        arguments = KINDS.index(case.kind), byref(self.window), sizes(case.plane), byref(found)
        self.library.call("pytorch_equivalent", *arguments)
        translated = replace(
            case,
            kind="avg" if case.kind == "sum" else case.kind,
            placement=PLACEMENTS[found.placement],
            round_up=bool(found.rounding),
            count_padding=found.divisor_rule == DIVIDE_PADDED,
            divisor=found.divisor or None,
        )
        for name in AXIS_SETTINGS:
            setattr(translated, name, tuple(getattr(found, name)[: case.rank]))
        return translated

    def windows(self) -> Windows:
        window = Window.from_buffer_copy(self.window)
        window.tie_rule = TIE_ALL
        values = self.case.input()
        pooled = Operand("float32", self.library.describe("pooled", window, self.x)[1])

        def pool(operation: str, *inputs: Array, indices: tuple[None, ...] = ()) -> Array:
            operands = [Operand("float32", each.shape, each) for each in inputs]
            return self.library.run(operation, window, [*operands, pooled, *indices])[0]

        ones = np.ones(values.shape)
        maxima = pool("max_pool", values, indices=(None,))
        return Windows(
            empty=pool("sum_pool", ones) == 0,
            has_nan=pool("sum_pool", np.isnan(values)) > 0,
            nothing_above_lowest=pool("sum_pool", values > -np.inf) == 0,
            infinite=maxima == np.inf,
            tied=pool("max_pool_double_backward_from_values", values, maxima, ones) > 1,
        )

    def forward(self) -> Results:
        y = Operand(*self.library.describe("pooled", self.window, self.x))
        if self.case.kind != "max":
            return {"y": self._run(f"{self.case.kind}_pool", self.x, y)[0]}
        if self.case.from_values and not (self.case.with_indices or self.case.unpool):
            return {"y": self._run("max_pool", self.x, y, None)[0]}
        indices = Operand(*self.library.describe("indices", self.window, self.x))
        values, positions = self._run("max_pool", self.x, y, indices)
        return {"y": values, "indices": positions}

    def gradients(self, pooled: Results, gy: Array, ggx: Array) -> Results:
        """gx from gy; then, from ggx, ggy and for Lp pooling x's second gradient."""
        operation = f"{self.case.kind}_pool"
        x, y = self.x, self._input(pooled["y"])
        like_x, like_y = Operand(x.dtype, x.shape), Operand(y.dtype, y.shape)
        first, second = self._input(gy), self._input(ggx)
        if self.case.kind == "lp":
            (gx,) = self._run(f"{operation}_backward", x, y, first, like_x)
            ggy, again = self._run(
                f"{operation}_double_backward", x, y, first, second, like_y, like_x
            )
            return {"gx": gx, "ggy": ggy, "second gx": again}
        before, after, suffix = [], [], ""
        if self.case.from_values:
            before, suffix = [x, y], "_from_values"
        elif self.case.kind == "max":
            after = [self._indices(pooled["indices"])]
        (gx,) = self._run(f"{operation}_backward{suffix}", *before, first, *after, like_x)
        (ggy,) = self._run(f"{operation}_double_backward{suffix}", *before, second, *after, like_y)
        return {"gx": gx, "ggy": ggy}

    def unpool(self, y: Array, indices: Array, adding: bool) -> Array:
        """With `adding`, duplicates add up, as the second-order call makes them."""
        pooled, size = self._input(y), self.case.unpooled_size
        x = Operand(*self.library.describe("unpooled", self.window, pooled, size and sizes(size)))
        # Only the shape of x is read; it has values so that nothing is fetched.
        outline = replace(x, values=np.zeros(x.shape))
        self._run("check_indices", outline, self._indices(indices))
        operation = "max_unpool_double_backward" if adding else "max_unpool"
        return self._run(operation, pooled, self._indices(indices), x)[0]

    def unpool_gradients(self, indices: Array, gx: Array, ggy: Array) -> Results:
        gy = Operand(self.case.dtype, indices.shape)
        return {
            "gy": self._run("max_unpool_backward", self._input(gx), self._indices(indices), gy)[0],
            "ggx": self.unpool(ggy, indices, adding=True),
        }

    def _input(self, values: Array) -> Operand:
        return Operand(self.case.dtype, values.shape, values)

    def _indices(self, indices: Array) -> Operand:
        return Operand(indices.dtype.name, indices.shape, indices)

    def _run(self, operation: str, *operands: Operand | None) -> list[Array]:
        case = self.case
        return self.library.run(operation, self.window, operands, case.channels_last, case.power)
