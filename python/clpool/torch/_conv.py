"""Convolution. Its three calls give each other's gradients, so there is no highest order."""

from typing import Any, NamedTuple, cast

import torch
from torch import Tensor
from torch.autograd import Function

from .._calls import layout, shape_of
from .._conv_operations import transposed_size
from .._descriptions import c_sizes
from .._structs import Window
from .._windows import Sizes, convolution, integer
from ._core import Layout, describe, memory_format, run, spatial_size


class _Plan(NamedTuple):
    """A convolution from x to y. A transposed one runs from y to x."""

    window: Window
    groups: int
    x: Layout
    w: Layout
    y: Layout
    # What convolving x gives: more than y, where an output_padding reaches the stride.
    convolved: Layout


class _Conv(Function):
    @staticmethod
    def forward(
        ctx: Any, plan: _Plan, transposed: bool, source: Tensor, w: Tensor, bias: Tensor | None
    ) -> Tensor:
        result = (plan.x if transposed else plan.convolved).empty(source.dtype)
        name = "conv_input_backward" if transposed else "conv"
        run(name, [plan.window, plan.groups], [source, w, bias], [result])
        if not transposed and plan.convolved != plan.y:
            result = plan.y.empty(source.dtype).copy_(result[tuple(map(slice, plan.y.shape))])
        ctx.plan, ctx.transposed = plan, transposed
        ctx.save_for_backward(source, w)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        source, w = ctx.saved_tensors
        _, _, for_source, for_w, for_bias = ctx.needs_input_grad
        x, y = (gradient, source) if ctx.transposed else (source, gradient)
        return (
            None,
            None,
            _Conv.apply(ctx.plan, not ctx.transposed, gradient, w, None) if for_source else None,
            _WeightsBackward.apply(ctx.plan, x, y) if for_w else None,
            _BiasBackward.apply(ctx.plan.window, gradient) if for_bias else None,
        )


class _WeightsBackward(Function):
    @staticmethod
    def forward(ctx: Any, plan: _Plan, x: Tensor, gy: Tensor) -> Tensor:
        gw = plan.w.empty(x.dtype)
        run("conv_weights_backward", [plan.window, plan.groups], [x, gy], [gw])
        ctx.plan = plan
        ctx.save_for_backward(x, gy)
        return gw

    @staticmethod
    def backward(ctx: Any, ggw: Tensor) -> Any:
        x, gy = ctx.saved_tensors
        _, for_x, for_gy = ctx.needs_input_grad
        return (
            None,
            _Conv.apply(ctx.plan, True, gy, ggw, None) if for_x else None,
            _Conv.apply(ctx.plan, False, x, ggw, None) if for_gy else None,
        )


class _BiasBackward(Function):
    @staticmethod
    def forward(ctx: Any, window: Window, gy: Tensor) -> Tensor:
        gb = gy.new_empty(gy.shape[-window.rank - 1])
        run("conv_bias_backward", [window], [gy], [gb])
        ctx.rank, ctx.shape = window.rank, gy.shape
        return gb

    @staticmethod
    def backward(ctx: Any, ggb: Tensor) -> Any:
        return None, ggb.reshape(-1, *[1] * ctx.rank).expand(ctx.shape)


def _autocast(tensor: Tensor) -> Tensor:
    if torch.is_autocast_enabled("cpu") and tensor.dtype != torch.float64:
        return tensor.to(torch.get_autocast_dtype("cpu"))
    return tensor


def _convolve(
    window: Window,
    groups: int,
    source: Tensor,
    w: Tensor,
    bias: Tensor | None,
    output_padding: Sizes | None = None,
) -> Tensor:
    """The transposed convolution if there is an `output_padding`, else the plain one."""
    spatial_size(source, window.rank)
    groups = integer("groups", groups, 1)
    source, w, bias = _autocast(source), _autocast(w), None if bias is None else _autocast(bias)
    for name, tensor in ("weight", w), ("bias", bias):
        if tensor is not None and tensor.dtype != source.dtype:
            raise TypeError(f"the input is {source.dtype}, but the {name} is {tensor.dtype}")
    if source.dim() == window.rank + 1:
        return _convolve(window, groups, source[None], w, bias, output_padding)[0]

    order = memory_format(source, w)
    x: Any = source
    if output_padding is not None:
        size = c_sizes(transposed_size(window, source, w, output_padding))
        x = describe("conv_transposed", window, groups, source, w, size)
    convolved = Layout(shape_of(describe("convolved", window, groups, x, w)), order)
    y = convolved if output_padding is None else Layout(tuple(source.shape), order)
    plan = _Plan(window, groups, Layout(shape_of(layout(x)), order), Layout.of(w), y, convolved)
    return cast(Tensor, _Conv.apply(plan, output_padding is not None, source, w, bias))


def conv1d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """As torch.nn.functional.conv1d."""
    return _convolve(convolution(1, stride, padding, dilation), groups, input, weight, bias)


def conv2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """As torch.nn.functional.conv2d."""
    return _convolve(convolution(2, stride, padding, dilation), groups, input, weight, bias)


def conv_transpose2d(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
) -> Tensor:
    """As torch.nn.functional.conv_transpose2d."""
    window = convolution(2, stride, padding, dilation)
    return _convolve(window, groups, input, weight, bias, output_padding)
