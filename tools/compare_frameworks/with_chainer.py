"""Chainer on NumPy."""

from random import Random
from typing import Any

import chainer
import numpy as np

from case import Array, Case, Offers, Results, Windows, draw_case, given
from framework import Framework

FLOATS = ("float32", "float64")


def settings(case: Case) -> dict[str, Any]:
    return given(ksize=case.size, stride=case.stride, pad=case.pad_low, cover_all=case.round_up)


def pool(case: Case, x: Any) -> tuple[Any, ...]:
    if case.kind == "max":
        function = getattr(chainer.functions, f"max_pooling_{case.rank}d")
        return tuple(function(x, return_indices=True, **settings(case)))
    if case.count_padding is False:
        return (chainer.functions.average_pooling_nd(x, pad_value=None, **settings(case)),)
    return (getattr(chainer.functions, f"average_pooling_{case.rank}d")(x, **settings(case)),)


def upsample(case: Case, y: Any, indices: Array) -> Any:
    return chainer.functions.upsampling_2d(
        y, indices.astype(np.int32), outsize=case.unpooled_size, **settings(case)
    )


def two_gradients(result: Any, source: Any, first: Array, second: Array) -> tuple[Array, Array]:
    # Some of Chainer's gradients divide their argument in place.
    weights = chainer.Variable(first.copy())
    (gradient,) = chainer.grad([result], [source], [weights], enable_double_backprop=True)
    (again,) = chainer.grad([gradient], [weights], [chainer.Variable(second.copy())])
    return gradient.array, again.array


class Chainer(Framework):
    version = f"Chainer {chainer.__version__}"
    unpooling_adds = True
    keeps_sign_of_zero = False  # numpy.max() returns either zero

    def draw(self, source: Random) -> Case:
        if source.random() < 0.4:
            case = draw_case(source, "chainer", "avg", Offers(dtypes=FLOATS, pads="even"))
            case.count_padding = source.choice([None, None, False])
            return case
        offers = Offers(dtypes=(*FLOATS, "float16"), pads="even", round_up=True)
        case = draw_case(source, "chainer", "max", offers)
        case.with_indices = True
        if case.rank == 2 and source.random() < 0.4:
            case.unpool, case.unpooled_size, case.values = True, case.plane, "spread"
        return case

    def forward(self, case: Case, x: Array) -> Results:
        y, *indices = pool(case, x)
        return {"y": y.array} | ({"indices": indices[0]} if indices else {})

    def gradients(self, case: Case, x: Array, gy: Array, ggx: Array, windows: Windows) -> Results:
        source = chainer.Variable(x)
        gx, ggy = two_gradients(pool(case, source)[0], source, gy, ggx)
        return {"gx": gx, "ggy": ggy}

    def unpool(self, case: Case, y: Array, indices: Array) -> Array:
        unpooled: Array = upsample(case, y, indices).array
        return unpooled

    def unpool_gradients(self, case: Case, indices: Array, gx: Array, ggy: Array) -> Results:
        source = chainer.Variable(ggy)
        gy, ggx = two_gradients(upsample(case, source, indices), source, gx, ggy)
        return {"gy": gy, "ggx": ggx}

    def deliberate_windows(self, case: Case, windows: Windows) -> dict[str, Array]:
        if case.kind == "avg":
            return {"the average of no real cells is 0/0": windows.empty}
        lost = windows.nothing_above_lowest & ~windows.has_nan
        return {"padding wins a window with nothing above -inf, and takes its gradient": lost}


FRAMEWORK = Chainer()
