"""A case as clpool computes it."""

from dataclasses import replace
from typing import Any

import numpy as np
from clpool import _pool_operations as ops
from clpool._library import INDEX_FORMATS, lib
from clpool._operation import c_sizes
from clpool._structs import DIVIDE_PADDED, DIVIDE_REAL, Window

from binding import Library, Operand
from case import KINDS, PADDINGS, PLACEMENTS, PRESETS, Array, Case, Results, Windows

TIE_ALL = 1
AXIS_SETTINGS = ("size", "stride", "dilation", "pad_low", "pad_high", "adaptive_output")


def make_window(case: Case) -> Window:
    window = Window(
        rank=case.rank,
        placement=PLACEMENTS.index(case.placement),
        padding=PADDINGS.index(case.padding),
        divisor=case.divisor or 0,
        **{name: tuple(getattr(case, name) or ()) for name in AXIS_SETTINGS},
    )
    lib.clpool_window_like(window, PRESETS.index(case.preset), KINDS.index(case.kind))
    if case.round_up is not None:
        window.rounding = case.round_up
    if case.count_padding is not None:
        window.divisor_rule = DIVIDE_PADDED if case.count_padding else DIVIDE_REAL
    if case.index_format is not None:
        window.index_format = INDEX_FORMATS.index(case.index_format)
    return window


class Pooling:
    """The methods raise clpool.Error where clpool, or its idea of the framework, refuses."""

    def __init__(self, library: Library, case: Case) -> None:
        self.library, self.case = library, case
        self.window = make_window(case)
        self.x = self._input(case.input())

    def check_accepted(self) -> None:
        case = self.case
        preset, kind = PRESETS.index(case.preset), KINDS.index(case.kind)
        lib.clpool_framework_accepts(preset, kind, self.window, c_sizes(case.plane))

    def in_pytorch_terms(self) -> Case:
        case, found = self.case, Window()
        lib.clpool_pytorch_equivalent(
            KINDS.index(case.kind), self.window, c_sizes(case.plane), found
        )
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

        def operand(array: Array) -> Operand:
            return Operand.of(self.library, "float32", array, False)

        def count(cells: Array) -> Any:
            return ops.sum_pool(window, operand(cells)).values()

        x, ones = operand(values), np.ones(values.shape)
        maxima, _ = ops.max_pool(window, x, False)
        ties = ops.max_pool_double_backward_from_values(window, x, maxima, operand(ones))
        return Windows(
            empty=count(ones) == 0,
            has_nan=count(np.isnan(values)) > 0,
            nothing_above_lowest=count(values > -np.inf) == 0,
            infinite=maxima.values() == np.inf,
            tied=ties.values() > 1,
        )

    def forward(self) -> Results:
        case = self.case
        if case.kind != "max":
            return {"y": self._run("", self.x).values()}
        with_indices = not case.from_values or case.with_indices or case.unpool
        y, indices = self._run("", self.x, with_indices)
        return {"y": y.values(), **({"indices": indices.values()} if with_indices else {})}

    def gradients(self, pooled: Results, gy: Array, ggx: Array) -> Results:
        """gx from gy; then, from ggx, ggy and for Lp pooling x's second gradient."""
        x, y = self.x, self._input(pooled["y"])
        first, second = self._input(gy), self._input(ggx)
        if self.case.kind == "lp":
            gx = self._run("_backward", x, y, first)
            ggy, again = self._run("_double_backward", x, y, first, second)
            return {"gx": gx.values(), "ggy": ggy.values(), "second gx": again.values()}
        if self.case.from_values:
            gx = self._run("_backward_from_values", x, y, first)
            ggy = self._run("_double_backward_from_values", x, y, second)
        else:
            indices = [self._indices(pooled["indices"])] if self.case.kind == "max" else []
            gx = self._run("_backward", first, *indices, x)
            ggy = self._run("_double_backward", second, *indices)
        return {"gx": gx.values(), "ggy": ggy.values()}

    def unpool(self, y: Array, indices: Array, adding: bool) -> Array:
        """With `adding`, duplicates add up, as the second-order call makes them."""
        where, size = self._indices(indices), self.case.unpooled_size or None
        ops.check_indices(self.window, ops.unpooled(self.window, where, size), where)
        operation = ops.max_unpool_double_backward if adding else ops.max_unpool
        x: Operand = operation(self.window, self._input(y), where, size)
        return x.values()

    def unpool_gradients(self, indices: Array, gx: Array, ggy: Array) -> Results:
        gy = ops.max_unpool_backward(self.window, self._input(gx), self._indices(indices))
        return {"gy": gy.values(), "ggx": self.unpool(ggy, indices, adding=True)}

    def _input(self, values: Array) -> Operand:
        return Operand.of(self.library, self.case.dtype, values, self.case.channels_last)

    def _indices(self, indices: Array) -> Operand:
        return Operand.of(self.library, indices.dtype.name, indices, self.case.channels_last)

    def _run(self, suffix: str, *arguments: object) -> Any:
        """Runs an operation of the case's kind of pooling."""
        power = [self.case.power] if self.case.kind == "lp" else []
        return getattr(ops, f"{self.case.kind}_pool{suffix}")(self.window, *power, *arguments)
