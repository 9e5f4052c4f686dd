"""roi_align and roi_pool against torchvision's, and in mode "max" against ONNX's reference."""

import random

import clpool
import clpool.torch as ct
import pytest
import torch
from onnx import helper
from onnx.reference import ReferenceEvaluator
from torchvision import ops


def draw(seed, dtype):
    """Corners on whole and half cells put samples and bins' ends exactly on edges."""
    source = random.Random(seed)
    torch.manual_seed(seed)
    shape = 2, source.choice([1, 5, 16, 37]), source.randint(1, 30), source.randint(1, 30)
    scale = source.choice([1, 0.25, 1 / 16, 0.3])
    corners = (torch.rand(30, 4, dtype=dtype) * 1.4 - 0.2) * max(shape[2:])
    corners[::2] = (2 * corners[::2]).round() / 2
    ratio, aligned = source.choice([-1, 0, 1, 2, 3]), source.random() < 0.5
    inverted = 0 if aligned and ratio <= 0 else 8  # torchvision then fails on an inverted box
    corners[inverted:] = corners[inverted:].view(-1, 2, 2).sort(1).values.view(-1, 4)
    boxes = torch.cat([torch.randint(2, (30, 1)), corners / scale], 1)
    x = torch.randn(shape, dtype=dtype)
    x = x.contiguous(memory_format=torch.channels_last) if seed % 3 == 0 else x
    bins = source.randint(1, 8), source.randint(1, 8)
    return x, boxes, bins, scale, ratio, aligned


def both_passes(function, x, *arguments):
    x = x.detach().requires_grad_()
    y = function(x, *arguments)
    assert y.is_contiguous()
    return y, torch.autograd.grad(y, x, torch.arange(y.numel()).view_as(y).to(y) % 7 - 3)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_both_passes_match_torchvision(dtype):
    tolerance = 400 * torch.finfo(dtype).eps
    for seed in range(150):
        arguments = draw(seed, dtype)
        found, expected = (both_passes(f, *arguments) for f in (ct.roi_align, ops.roi_align))
        torch.testing.assert_close(found, expected, rtol=tolerance, atol=tolerance)
        found, expected = (both_passes(f, *arguments[:4]) for f in (ct.roi_pool, ops.roi_pool))
        torch.testing.assert_close(found, expected, rtol=0, atol=0)


def test_maxima_of_nan_and_minus_infinity_match_torchvision():
    x, boxes, *_ = draw(1, torch.float32)
    x[x < -0.3], x[x > 0.8] = -torch.inf, torch.nan
    found, expected = (both_passes(f, x, boxes, 7) for f in (ct.roi_pool, ops.roi_pool))
    torch.testing.assert_close(found, expected, rtol=0, atol=0)


@pytest.mark.parametrize("seed", range(4))
def test_mode_max_matches_onnx(seed):
    x, boxes, bins, scale, ratio, aligned = draw(seed, torch.float64)
    x, boxes = x[:, :1], boxes[9:20:2]
    node = helper.make_node(
        "RoiAlign",
        ["x", "boxes", "images"],
        ["y"],
        mode="max",
        output_height=bins[0],
        output_width=bins[1],
        sampling_ratio=max(ratio, 0),
        coordinate_transformation_mode="half_pixel" if aligned else "output_half_pixel",
    )
    boxes[:, 1:] *= scale
    inputs = {"x": x.numpy(), "boxes": boxes[:, 1:].numpy(), "images": boxes[:, 0].long().numpy()}
    (expected,) = ReferenceEvaluator(node).run(None, inputs)
    found = clpool.roi_align(x, boxes, bins, 1, ratio, aligned, mode="onnx_max")
    torch.testing.assert_close(found, torch.from_numpy(expected), rtol=1e-5, atol=1e-5)
    with pytest.raises(NotImplementedError, match="no gradient"):
        clpool.roi_align(x.requires_grad_(), boxes, bins, mode="onnx_max").sum().backward()


@pytest.mark.parametrize("function", [ct.roi_align, ct.roi_pool, clpool.roi_pool])
def test_gradients_hold_to_second_order(function):
    x = torch.randn(2, 2, 5, 6, dtype=torch.float64, requires_grad=True)
    boxes = torch.tensor([[1, 0.3, -1, 4.2, 3], [0, 2, 1, 7, 5], [1, 1, 1, 2, 4]]).double()
    assert torch.autograd.gradcheck(lambda x: function(x, boxes, (2, 3)), x)
    assert torch.autograd.gradgradcheck(lambda x: function(x, boxes, (2, 3)) ** 2, x)


@pytest.mark.parametrize("name", ["roi_align", "roi_pool"])
def test_lists_of_boxes_match_torchvision_and_autocast_keeps_the_type(name):
    x, boxes, *_ = draw(2, torch.float32)
    lists = [boxes[:9, 1:], boxes[:0, 1:]]
    for given in x, x.bfloat16():
        with torch.autocast("cpu"):
            found = getattr(ct, name)(given, lists, 3)
        torch.testing.assert_close(found, getattr(ops, name)(given.float(), lists, 3).to(given))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["roi_align", "roi_pool"])
def test_one_compiled_graph_serves_any_images_and_number_of_boxes(name):
    torch.compiler.reset()
    _, boxes, *_ = draw(1, torch.float64)
    function = torch.compile(getattr(ct, name), backend="aot_eager", fullgraph=True)
    for count in 30, 20, 11, 7:
        x = torch.randn(count + 1, 3, count + 2, count + 3, dtype=torch.float64)
        with torch.compiler.set_stance("fail_on_recompile" if count < 20 else "default"):
            found = both_passes(function, x, boxes[:count].clone(), 3)
        torch.testing.assert_close(found, both_passes(getattr(ops, name), x, boxes[:count], 3))
