"""ONNX Runtime's CPU provider, on one-node models. It has no gradients."""

from random import Random
from typing import Any

import numpy as np
import onnx
import onnxruntime

from case import Array, Case, Offers, Results, Windows, draw_case, given
from framework import UNSTABLE_SPECIALS, Framework

OPSET, IR_VERSION = 22, 10
OLDER_OPSETS = {"GlobalLpPool": 21}  # ONNX Runtime lacks the newer version
OPERATORS = {"max": "MaxPool", "avg": "AveragePool", "lp": "LpPool"}
AUTO_PAD = {"valid": "VALID", "same": "SAME_UPPER", "same-lower": "SAME_LOWER"}
DTYPES = {"max": ("float32", "float64", "float16", "int8", "uint8"), "avg": ("float32", "float16")}


def evaluate(operator: str, inputs: Results, outputs: list[str], **attributes: Any) -> Results:
    helper = onnx.helper
    graph = helper.make_graph(
        [helper.make_node(operator, list(inputs), outputs, **attributes)],
        operator,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(each.dtype), None)
            for name, each in inputs.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
    )
    opset = helper.make_opsetid("", OLDER_OPSETS.get(operator, OPSET))
    model = helper.make_model(graph, opset_imports=[opset], ir_version=IR_VERSION)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    return dict(zip(outputs, session.run(outputs, inputs), strict=True))


def geometry(case: Case) -> dict[str, Any]:
    return given(
        kernel_shape=case.size,
        strides=case.stride,
        pads=case.pad_low + case.pad_high if case.is_padded else None,
    )


class Onnx(Framework):
    version = f"ONNX Runtime {onnxruntime.__version__} (opset {OPSET})"

    def draw(self, source: Random) -> Case:
        kind = source.choice(["max", "max", "avg", "avg", "lp"])
        if kind == "max" and source.random() < 0.2:
            case = draw_case(source, "onnx", kind, Offers(pads="uneven"))
            case.unpool, case.values = True, "spread"
            case.unpooled_size = source.choice([None, case.plane])
            return case
        offers = Offers(
            dtypes=DTYPES.get(kind, ("float32",)),
            paddings=("explicit", "explicit", "explicit", *AUTO_PAD),
            pads="uneven",
            dilation=True,
            round_up=True,
            other_placements=("global",),
        )
        case = draw_case(source, "onnx", kind, offers)
        if kind == "lp":
            case.power, case.values = source.randint(1, 4), "spread"
        if case.placement == "global":
            case.dtype = "float32"
        elif kind == "max" and source.random() < 0.7:
            case.with_indices = True
            case.index_format = source.choice([None, "tensor-column-major"])
        elif kind == "avg":
            case.count_padding = source.choice([None, False, True])
        return case

    def forward(self, case: Case, x: Array) -> Results:
        attributes = given(p=case.power)
        if case.placement == "global":
            return evaluate(f"Global{OPERATORS[case.kind]}", {"x": x}, ["y"], **attributes)
        attributes |= geometry(case) | given(
            dilations=case.dilation if case.is_dilated else None,
            auto_pad=AUTO_PAD.get(case.padding),
            ceil_mode=case.round_up,
            count_include_pad=case.count_padding,
            storage_order=case.index_format and 1,
        )
        outputs = ["y", "indices"] if case.with_indices else ["y"]
        return evaluate(OPERATORS[case.kind], {"x": x}, outputs, **attributes)

    def unpool(self, case: Case, y: Array, indices: Array) -> Array:
        inputs = {"y": y, "indices": indices}
        if case.unpooled_size:
            inputs["shape"] = np.array(y.shape[:2] + case.unpooled_size, np.int64)
        return evaluate("MaxUnpool", inputs, ["x"], **geometry(case))["x"]

    def deliberate_windows(self, case: Case, windows: Windows) -> dict[str, Array]:
        if case.kind != "max":
            return {}
        reasons = {"a window with no real cell gives the lowest finite value": windows.empty}
        return reasons if case.with_indices else reasons | {UNSTABLE_SPECIALS: windows.special}

    def deliberate_case(self, case: Case) -> str | None:
        strides = case.stride or (1,) * len(case.size)
        overshoots = list(zip(case.overshoots(), strides, strict=True))
        if case.unpool:
            lost = [-over % stride for over, stride in overshoots]
            if any(lost) and not case.unpooled_size:
                return "unpooling to a smaller size moves values into other planes"
            if any(cells >= length for cells, length in zip(lost, case.plane, strict=True)):
                return "unpooling refuses a given size if the default one is not positive"
        elif case.padding in ("same", "same-lower"):
            if case.is_dilated:
                return "same padding ignores dilation, against the specification"
            axes = zip(case.plane, case.size, strides, strict=True)
            if any((length - 1) % stride >= size for length, size, stride in axes):
                return "same padding turns negative where the stride passes the window"
        elif case.padding == "valid" and case.round_up:
            return "valid padding obeys ceil_mode, against the specification"
        elif not case.round_up and any(over > 0 and over % stride for over, stride in overshoots):
            return "an input shorter than the window has its output size rounded up"
        return None


FRAMEWORK = Onnx()
