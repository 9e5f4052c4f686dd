"""ROI pooling in torchvision, where that is installed."""

import importlib.util
from collections.abc import Sequence

import torch
from peer_case import Case
from peer_torch import Layer
from torch import Tensor


def boxes_of(case: Case) -> Tensor:
    """The same as in cases/roi.c."""
    (each,), longest = case.setting("boxes"), case.setting("side")
    number = torch.arange(1, each * case.batch + 1, dtype=torch.float64)
    starts, ends = [], []
    for axis, cells in enumerate(reversed(case.size)):
        side = min([*longest, cells]) * (0.25 + 0.75 * (number * (2 + axis) ** 0.5 % 1))
        starts.append((cells + 2 - side) * (number * (5 + 2 * axis) ** 0.5 % 1) - 1)
        ends.append(starts[-1] + side)
    return torch.stack([(number - 1) // each, *starts, *ends], 1).to(case.device, case.dtype)


def ratio_of(case: Case) -> int:
    return (case.setting("ratio") or [0])[0]


def regions(case: Case) -> Layer:
    if not importlib.util.find_spec("torchvision"):
        raise RuntimeError("torchvision is not installed")
    importlib.import_module("torchvision")  # which registers its operators
    operators = torch.ops.torchvision
    x, boxes = case.noise(case.shape(case.channels)), boxes_of(case)
    aligns = case.op == "roi_align"
    settings = [boxes, 1.0, *case.kernel]
    sampling = [ratio_of(case), case.has("aligned")]

    def forward(x: Tensor = x) -> Sequence[Tensor]:
        if aligns:
            return [operators.roi_align(x, *settings, *sampling)]
        return [operators.roi_pool(x, *settings)[0]]

    if case.pass_name == "forward":
        return Layer(forward, [x], [], [forward])
    gy = case.noise([len(boxes), case.channels, *case.kernel])
    indices = None if aligns else operators.roi_pool(x, *settings)[1]

    def backward() -> Sequence[Tensor]:
        if aligns:
            return [operators._roi_align_backward(gy, *settings, *x.shape, *sampling)]
        return [operators._roi_pool_backward(gy, boxes, indices, *settings[1:], *x.shape)]

    return Layer(forward, [x], [gy], [backward])
