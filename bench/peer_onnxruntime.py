"""ROI pooling and quantised averages in ONNX Runtime, where that is installed."""

from collections.abc import Sequence
from typing import Any

import torch
from peer_case import Case, Unsuited
from peer_regions import boxes_of, ratio_of
from peer_torch import QUANTIZED_SCALE, Layer, Run
from torch import Tensor


def run_node(op: str, x: Tensor, constants: Sequence[Tensor], **attributes: Any) -> Run:
    """It takes dense arrays, so any other `x` is converted at each call."""
    import onnxruntime
    from onnx import helper, numpy_helper

    given = [numpy_helper.from_array(c.numpy(), f"c{i}") for i, c in enumerate(constants)]
    node = helper.make_node(op, ["x", *(c.name for c in given)], ["y"], **attributes)
    dtype = helper.np_dtype_to_tensor_dtype(x.numpy().dtype)
    ins, outs = [[helper.make_tensor_value_info(name, dtype, None)] for name in "xy"]
    opsets = [helper.make_opsetid("", 16), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph([node], op, ins, outs, given)
    model = helper.make_model(graph, opset_imports=opsets, ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return lambda: [torch.from_numpy(session.run(None, {"x": x.contiguous().numpy()})[0])]


def regions(case: Case, x: Tensor) -> Run:
    if case.dtype != torch.float32:
        raise Unsuited("it is compared only in float32")
    boxes = boxes_of(case)
    if case.op == "roi_pool":
        return run_node("MaxRoiPool", x, [boxes], pooled_shape=case.kernel)
    return run_node(
        "RoiAlign",
        x,
        [boxes[:, 1:], boxes[:, 0].long()],
        output_height=case.kernel[0],
        output_width=case.kernel[1],
        sampling_ratio=ratio_of(case),
        coordinate_transformation_mode="half_pixel" if case.has("aligned") else "output_half_pixel",
    )


def quantized_average(case: Case, x: Tensor) -> Run:
    op, window = "QLinearGlobalAveragePool", {}
    if not case.op.startswith("adaptive"):
        op = "QLinearAveragePool"
        window = {
            "kernel_shape": case.kernel,
            "strides": case.stride,
            "pads": case.pad * 2,
            "ceil_mode": int(case.has("ceil")),
            "count_include_pad": int(not case.has("exclude_pad")),
        }
    elif max(case.kernel) > 1:
        raise Unsuited("it has no adaptive windows")
    scales = [torch.tensor(QUANTIZED_SCALE), torch.tensor(0, dtype=x.dtype)] * 2
    last = case.channels_last
    run = run_node(
        op,
        x.movedim(1, -1) if last else x,
        scales,
        domain="com.microsoft",
        channels_last=int(last),
        **window,
    )
    return (lambda: [run()[0].movedim(-1, 1)]) if last else run


def onnxruntime_ways(case: Case, layer: Layer) -> Sequence[Run]:
    """It has no gradients."""
    if "quantized" in case.op:
        return [quantized_average(case, *layer.inputs)]
    if case.op.startswith("roi_") and case.pass_name == "forward":
        return [regions(case, *layer.inputs)]
    return []
