"""Theano's Pool op as compiled C, which differs from its Python fallback. It has no indices."""

from functools import cache
from random import Random
from typing import Any

import theano
from theano.tensor.signal.pool import Pool

from case import Array, Case, Offers, Results, Windows, draw_case, given
from framework import Framework

MODES = {"max": "max", "avg": "average_inc_pad", "sum": "sum"}


def make_op(case: Case) -> Any:
    mode = "average_exc_pad" if case.count_padding is False else MODES[case.kind]
    ignore_border = None if case.round_up is None else not case.round_up
    return Pool(ndim=case.rank, mode=mode, **given(ignore_border=ignore_border))


def symbol(rank: int) -> Any:
    return theano.tensor.TensorType("float32", (False,) * (rank + 2))()


@cache
def compile_op(op: Any, with_gradients: bool) -> Any:
    """The window is an argument, so that one compilation serves all."""
    x, gy, ggx = (symbol(op.ndim) for _ in range(3))
    window = [theano.tensor.lvector() for _ in range(3)]
    y = op(x, *window)
    if not with_gradients:
        return theano.function([x, *window], y)
    gx = theano.grad(None, x, known_grads={y: gy})
    ggy = theano.grad(None, gy, known_grads={gx: ggx})
    return theano.function([x, gy, ggx, *window], [gx, ggy])


def window_arguments(case: Case) -> list[Array]:
    """Applying the op to constants checks them and fills in the default stride."""
    node = make_op(case).make_node(symbol(case.rank), case.size, case.stride, case.pad_low)
    return [constant.data for constant in node.inputs[1:]]


class Theano(Framework):
    version = f"Theano {theano.__version__}"

    def draw(self, source: Random) -> Case:
        kind = source.choice(["max", "max", "avg", "sum"])
        case = draw_case(source, "theano", kind, Offers(pads="even", round_up=True))
        if case.is_padded and source.random() < 0.8:
            case.round_up = False
        case.from_values = kind == "max"
        if kind == "avg":
            case.count_padding = source.choice([None, False])
        return case

    def forward(self, case: Case, x: Array) -> Results:
        return {"y": compile_op(make_op(case), False)(x, *window_arguments(case))}

    def gradients(self, case: Case, x: Array, gy: Array, ggx: Array, windows: Windows) -> Results:
        if case.count_padding is False and case.is_padded:
            return {}  # Theano has no such gradient
        gx, ggy = compile_op(make_op(case), True)(x, gy, ggx, *window_arguments(case))
        return {"gx": gx, "ggy": ggy}


if not theano.config.cxx:
    raise RuntimeError("Theano found no C++ compiler, and would run its Python fallback")
FRAMEWORK = Theano()
