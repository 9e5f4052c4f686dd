"""ROI pooling in torchvision and in ONNX Runtime, where they are installed."""

import importlib.util
from collections.abc import Sequence
from typing import Any

import torch
from peer_case import Case, Unsuited
from peer_torch import Layer, Run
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


def onnxruntime_ways(case: Case, layer: Layer) -> Sequence[Run]:
    """It has no gradients, and like torchvision it converts NHWC first."""
    if not case.op.startswith("roi_") or case.pass_name != "forward":
        return []
    if case.dtype != torch.float32:
        raise Unsuited("it is compared only in float32")
    import onnxruntime
    from onnx import TensorProto, helper

    boxes = boxes_of(case).numpy()
    if case.op == "roi_align":
        inputs = {"boxes": boxes[:, 1:].copy(), "images": boxes[:, 0].astype("int64")}
        mode = "half_pixel" if case.has("aligned") else "output_half_pixel"
        attributes: dict[str, Any] = {
            "output_height": case.kernel[0],
            "output_width": case.kernel[1],
        }
        attributes |= {"sampling_ratio": ratio_of(case), "coordinate_transformation_mode": mode}
        node = helper.make_node("RoiAlign", ["x", *inputs], ["y"], **attributes)
    else:
        inputs = {"boxes": boxes}
        node = helper.make_node("MaxRoiPool", ["x", *inputs], ["y"], pooled_shape=case.kernel)
    values = [
        helper.make_tensor_value_info(
            name, TensorProto.INT64 if name == "images" else TensorProto.FLOAT, None
        )
        for name in ["y", "x", *inputs]
    ]
    graph = helper.make_graph([node], case.op, values[1:], values[:1])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 16)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    (x,) = layer.inputs
    return [
        lambda: [torch.from_numpy(session.run(None, {"x": x.contiguous().numpy(), **inputs})[0])]
    ]
