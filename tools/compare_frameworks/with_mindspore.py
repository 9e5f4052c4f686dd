"""MindSpore on the CPU, through mindspore.nn and MaxPoolWithArgmax."""

from random import Random
from typing import Any

import mindspore

from case import Array, Case, Offers, Results, Windows, draw_case, given
from framework import UNSTABLE_SPECIALS, Framework

LAYERS = {"max": "MaxPool", "avg": "AvgPool", "lp": "LPPool"}
MODES = ("valid", "same", "same")


def make_layer(case: Case) -> Any:
    def sized(sizes: tuple[int, ...] | None) -> object:
        return sizes[0] if sizes and case.rank == 1 else sizes

    mode = "pad" if case.padding == "explicit" else case.padding
    if case.with_indices and mode != "pad":
        return mindspore.ops.MaxPoolWithArgmax(
            case.size, pad_mode=mode, **given(strides=case.stride)
        )
    settings = given(
        norm_type=case.power,
        kernel_size=sized(case.size),
        stride=sized(case.stride),
        pad_mode=None if case.kind == "lp" else mode,
        padding=sized(case.pad_low) if case.is_padded else None,
        dilation=sized(case.dilation) if case.is_dilated else None,
        ceil_mode=case.round_up,
        return_indices=case.with_indices or None,
    )
    return getattr(mindspore.nn, f"{LAYERS[case.kind]}{case.rank}d")(**settings)


def pool(case: Case, x: Any) -> tuple[Any, ...]:
    result = make_layer(case)(x)
    return tuple(result) if case.with_indices else (result,)


class MindSpore(Framework):
    version = f"MindSpore {mindspore.__version__}"

    def draw(self, source: Random) -> Case:
        kind = source.choice(["max", "max", "max", "avg", "avg", "lp"])
        if kind == "lp":
            case = draw_case(source, "mindspore", kind, Offers(ranks=(1, 2), round_up=True))
            case.power = source.choice([1.0, 1.5, 2.0, 3.0])
        elif source.random() < 0.2:
            # pad_mode="pad" follows PyTorch, but for its default stride.
            offers = Offers(ranks=(2,), pads="even", dilation=kind == "max", round_up=True)
            case = draw_case(source, "pytorch", kind, offers)
            case.stride = case.stride or case.size
            case.with_indices = kind == "max"
        elif kind == "max" and source.random() < 0.5:
            case = draw_case(source, "mindspore", kind, Offers(ranks=(2,), paddings=MODES))
            case.with_indices = True
        else:
            case = draw_case(source, "mindspore", kind, Offers(paddings=MODES))
        return case

    def forward(self, case: Case, x: Array) -> Results:
        results = (each.asnumpy() for each in pool(case, mindspore.Tensor(x)))
        return dict(zip(("y", "indices"), results, strict=False))

    def gradients(self, case: Case, x: Array, gy: Array, ggx: Array, windows: Windows) -> Results:
        # As in PyTorch, an empty window's index is not safe to hand to the backward.
        if windows.empty.any():
            return {}
        weights = mindspore.Tensor(gy)
        backward = mindspore.grad(lambda source: (pool(case, source)[0] * weights).sum())
        return {"gx": backward(mindspore.Tensor(x)).asnumpy()}

    def deliberate_windows(self, case: Case, windows: Windows) -> dict[str, Array]:
        if case.kind == "max" and not case.with_indices:
            return {UNSTABLE_SPECIALS: windows.special}
        return {}

    def deliberate_case(self, case: Case) -> str | None:
        strides = case.stride or (1,) * case.rank
        uneven = any(length % stride for length, stride in zip(case.plane, strides, strict=True))
        if case.with_indices and case.padding == "same" and uneven:
            return "MaxPoolWithArgmax misplaces same padding unless the stride divides the input"
        if case.padding != "same" and max(case.overshoots()) > 0:
            return "an input shorter than the window is refused by some layers and not by others"
        one_row = (case.kind, case.rank, case.padding) == ("avg", 1, "same")
        if one_row and case.overshoots()[0] > -strides[0]:
            return "AvgPool1d ignores same padding unless two whole windows fit"
        return None


mindspore.set_device("CPU")
FRAMEWORK = MindSpore()
