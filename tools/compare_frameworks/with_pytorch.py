"""PyTorch on the CPU, through torch.nn.functional."""

from random import Random
from typing import Any

import torch

from case import PRESETS, Array, Case, Offers, Results, Windows, draw_case, given
from framework import Framework

FLOATS = ("float32", "float64")
HALVES = ("float16", "bfloat16")
WHOLE_PLANE = ("adaptive", "global")
INTEGERS = ("uint8", "int8", "int32", "int64")
OFFERS = {
    "max": Offers(
        dtypes=FLOATS + HALVES + INTEGERS,
        pads="even",
        dilation=True,
        round_up=True,
        other_placements=WHOLE_PLANE,
    ),
    "avg": Offers(
        dtypes=(*FLOATS, *HALVES, "int64"), pads="even", round_up=True, other_placements=WHOLE_PLANE
    ),
    "sum": Offers(ranks=(2, 3), dtypes=(*FLOATS, "int64"), pads="even", round_up=True),
    "lp": Offers(dtypes=FLOATS, round_up=True),
}
FOREIGN = Offers(
    paddings=("explicit", "same", "same-lower"),
    pads="uneven",
    round_up=True,
    other_placements=WHOLE_PLANE,
)


def to_torch(case: Case, values: Array) -> Any:
    tensor = torch.from_numpy(values).to(getattr(torch, case.dtype))
    if case.channels_last and case.rank == 2:
        return tensor.contiguous(memory_format=torch.channels_last)
    return tensor


def to_numpy(tensor: Any) -> Array:
    values: Array = (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).detach().numpy()
    return values


def pool(case: Case, x: Any) -> tuple[Any, ...]:
    name = f"{'avg' if case.kind == 'sum' else case.kind}_pool{case.rank}d"
    settings = given(return_indices=case.with_indices or None)
    if case.placement != "sliding":
        result = getattr(torch.nn.functional, f"adaptive_{name}")(
            x, case.adaptive_output or 1, **settings
        )
    else:
        settings |= given(
            norm_type=case.power,
            kernel_size=case.size[0] if case.rank == 1 else case.size,
            stride=case.stride,
            padding=case.pad_low if case.is_padded else None,
            dilation=case.dilation if case.is_dilated else None,
            ceil_mode=case.round_up,
            count_include_pad=case.count_padding if case.kind == "avg" else None,
            divisor_override=1 if case.kind == "sum" else case.divisor,
        )
        result = getattr(torch.nn.functional, name)(x, **settings)
    return result if case.with_indices else (result,)


def unpool(case: Case, y: Any, indices: Array) -> Any:
    return getattr(torch.nn.functional, f"max_unpool{case.rank}d")(
        y, torch.from_numpy(indices), case.size, case.stride, case.pad_low, case.unpooled_size
    )


class PyTorch(Framework):
    version = f"PyTorch {torch.__version__}"

    def draw(self, source: Random) -> Case:
        kind = source.choice(["max", "max", "max", "avg", "avg", "sum", "lp"])
        if kind != "lp" and source.random() < 0.15:
            case = draw_case(source, source.choice(PRESETS), kind, FOREIGN)
            case.values, case.via_pytorch = "spread", True
            return case
        case = draw_case(source, "pytorch", kind, OFFERS[kind])
        sliding = case.placement == "sliding"
        # PyTorch lacks these combinations of type and layer.
        if (not case.is_float and (not sliding or (kind, case.rank) == ("max", 1))) or (
            case.dtype in HALVES and (kind, case.rank) == ("avg", 3)
        ):
            case.dtype = "float32"
        if source.random() < 0.15:
            case.shape, case.channels_last = case.shape[1:], False
        elif source.random() < 0.02:
            case.shape = (0, *case.shape[1:])
        if kind == "max":
            case.with_indices = source.random() < 0.8
            case.from_values = source.random() < 0.3
            if sliding and case.is_float and not case.is_dilated and source.random() < 0.3:
                case.unpool, case.values = True, "spread"
                other = tuple(max(1, length + source.randint(-1, 2)) for length in case.plane)
                case.unpooled_size = source.choice([None, case.plane, case.plane, other])
        elif kind == "avg" and sliding:
            case.count_padding = source.choice([None, False, True])
            if case.rank > 1 and source.random() < 0.2:
                case.divisor = source.choice([-3, 1, 2, 7])
        elif kind == "lp":
            case.power = source.choice([0.5, 1.0, 1.5, 2.0, 3.0, 4.0])
            if case.power in (1, 2, 3):
                case.values = source.choice(["positive", "ties"])
        return case

    def forward(self, case: Case, x: Array) -> Results:
        results = map(to_numpy, pool(case, to_torch(case, x)))
        return dict(zip(("y", "indices"), results, strict=False))

    def gradients(self, case: Case, x: Array, gy: Array, ggx: Array, windows: Windows) -> Results:
        # An empty window's index lies outside the plane, and the backward would write there.
        # Averages of 16-bit types add their gradients in 16 bits.
        if windows.empty.any() or (case.kind == "avg" and case.dtype in HALVES):
            return {}
        source, weights = (to_torch(case, each).requires_grad_() for each in (x, gy))
        y = pool(case, source)[0]
        (gx,) = torch.autograd.grad(y, source, weights, create_graph=True)
        if case.kind == "lp" and (y == 0).any():
            return {"gx": to_numpy(gx)}  # there its second order is NaN, and clpool's is 0
        ggy, again = torch.autograd.grad(
            gx, (weights, source), to_torch(case, ggx), materialize_grads=True
        )
        results = {"gx": to_numpy(gx), "ggy": to_numpy(ggy)}
        return results | ({"second gx": to_numpy(again)} if case.kind == "lp" else {})

    def unpool(self, case: Case, y: Array, indices: Array) -> Array:
        return to_numpy(unpool(case, to_torch(case, y), indices))

    def unpool_gradients(self, case: Case, indices: Array, gx: Array, ggy: Array) -> Results:
        source, weights = (to_torch(case, each).requires_grad_() for each in (ggy, gx))
        (gy,) = torch.autograd.grad(
            unpool(case, source, indices), source, weights, create_graph=True
        )
        (ggx,) = torch.autograd.grad(gy, weights, to_torch(case, ggy))
        return {"gy": to_numpy(gy), "ggx": to_numpy(ggx)}

    def deliberate_windows(self, case: Case, windows: Windows) -> dict[str, Array]:
        return {"a window with no real cell gets an index outside the plane": windows.empty}

    def deliberate_case(self, case: Case) -> str | None:
        if case.unpool and not case.unpooled_size:
            axes = zip(case.plane, case.size, case.stride or case.size, case.pad_low, strict=True)
            if any(length < stride and size == 2 * pad for length, size, stride, pad in axes):
                return "unpooling to a default size of 0 drops every value"
        return None


# With more threads, which duplicate wins in unpooling is a race.
torch.set_num_threads(1)
FRAMEWORK = PyTorch()
