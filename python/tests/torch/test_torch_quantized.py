"""Quantised averages against exact arithmetic, PyTorch and ONNX Runtime."""

import clpool
import clpool.torch as ct
import onnxruntime
import pytest
import torch
from onnx import TensorProto, helper
from torch.nn import functional

pytestmark = pytest.mark.filterwarnings("ignore:.*deprecated")

TYPES = {torch.uint8: TensorProto.UINT8, torch.int8: TensorProto.INT8}
every_type = pytest.mark.parametrize("dtype", TYPES, ids=str)


def levels(dtype, *shape):
    return torch.randint(torch.iinfo(dtype).min, torch.iinfo(dtype).max + 1, shape).to(dtype)


def quantized(x, scale, zero_point):
    return torch._make_per_tensor_quantized_tensor(x, scale, zero_point)


def onnxruntime_average(x, scales, zero_points, size, stride, pad, ceil_mode, counts_padding):
    given = [
        helper.make_tensor(f"{kind}{i}", element, [], [value])
        for i, pair in enumerate(zip(scales, zero_points, strict=True))
        for kind, element, value in zip(
            "sz", (TensorProto.FLOAT, TYPES[x.dtype]), pair, strict=True
        )
    ]
    node = helper.make_node(
        "QLinearAveragePool",
        ["x", *(tensor.name for tensor in given)],
        ["y"],
        domain="com.microsoft",
        kernel_shape=[size] * 2,
        strides=[stride] * 2,
        pads=[pad] * 4,
        ceil_mode=int(ceil_mode),
        count_include_pad=int(counts_padding),
    )
    ends = [[helper.make_tensor_value_info(name, TYPES[x.dtype], None)] for name in "xy"]
    model = helper.make_model(
        helper.make_graph([node], "pool", *ends, given),
        opset_imports=[helper.make_opsetid("", 16), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return torch.from_numpy(session.run(None, {"x": x.numpy()})[0])


def assert_same_but_for_ties(ours, theirs, exact):
    """`exact` is the mean in steps of the output, before rounding."""
    is_tie = ((exact % 1) - 0.5).abs() < 1e-4
    assert ((ours.int() - theirs.int()).abs() <= is_tie).all()


def draw_window(random):
    size = random.randint(1, 5)
    return size, random.randint(1, 3), random.randint(0, size // 2), False, random.random() < 0.5


@every_type
def test_pytorchs_quantised_tensors_are_pooled_alike_but_for_ties(random, dtype):
    for _ in range(30):
        x, zero, window = levels(dtype, 2, 20, 9, 11), random.randint(0, 127), draw_window(random)
        x = x.contiguous(
            memory_format=random.choice([torch.channels_last, torch.contiguous_format])
        )
        for name, settings in ("avg_pool2d", window), ("adaptive_avg_pool2d", window[:1]):
            exact = getattr(functional, name)(x.double() - zero, *settings)
            ours, theirs = (
                getattr(f, name)(quantized(x, 0.1, zero), *settings) for f in (ct, functional)
            )
            assert (ours.dtype, ours.q_scale(), ours.q_zero_point()) == (theirs.dtype, 0.1, zero)
            assert_same_but_for_ties(ours.int_repr(), theirs.int_repr(), exact)
            assert torch.equal(
                ours.int_repr().double(), (exact * 2**20).round().div(2**20).round() + zero
            )


@every_type
def test_onnx_runtime_rescales_alike_but_for_ties(random, dtype):
    for _ in range(30):
        x, window = levels(dtype, 2, 3, 9, 11), draw_window(random)
        scales = [random.choice([0.5, 0.125, 0.3125]) for _ in range(2)]
        zeros = [random.randint(0, 127) for _ in range(2)]
        names = "scale", "output_scale", "zero_point", "output_zero_point"
        ours = clpool.quantized_avg_pool2d(
            x, *window, **dict(zip(names, scales + zeros, strict=True))
        )
        exact = functional.avg_pool2d(x.double() - zeros[0], *window) * scales[0] / scales[1]
        assert_same_but_for_ties(ours, onnxruntime_average(x, scales, zeros, *window), exact)


def three_answers(x, zero, *window):
    return [
        y.flatten().tolist()[-1]
        for y in (
            clpool.quantized_avg_pool2d(x, *window, scale=1, zero_point=zero),
            functional.avg_pool2d(quantized(x, 1.0, zero), *window).int_repr(),
            onnxruntime_average(x, [1, 1], [zero] * 2, *window),
        )
    ]


def test_the_three_differ_as_the_manual_says():
    tie = torch.tensor([[[[10, 11], [10, 11]]]], dtype=torch.uint8)
    assert three_answers(tie, 0, 2, 2, 0, False, True) == [10, 10, 10]
    assert three_answers(tie, 1, 2, 2, 0, False, True) == [11, 10, 11]
    flat = torch.full((1, 1, 3, 3), 100, dtype=torch.uint8)
    assert three_answers(flat, 0, 2, 2, 0, True, True) == [100, 100, 25]


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
def test_a_trace_refuses_another_scale():
    x = levels(torch.uint8, 1, 2, 4, 4)
    trace = torch.jit.trace(ct.AvgPool2d(2), quantized(x, 0.1, 10))
    same = quantized(x.flip(2), 0.1, 10)
    assert torch.equal(trace(same), ct.avg_pool2d(same, 2))
    for other in quantized(x, 0.03, 10), quantized(x, 0.1, 11):
        with pytest.raises(torch.jit.Error, match="another scale or zero point"):
            trace(other)


def test_an_empty_result_is_quantised_too():
    x = quantized(levels(torch.uint8, 1, 2, 4, 4), 0.1, 10)
    assert ct.adaptive_avg_pool2d(x, 0).dtype == torch.quint8
