"""The convolution functions."""

from typing import Any, cast

from torch import Tensor

from .. import _conv_operations as ops
from .._operation import Operation
from .._ranks import by_rank
from .._structs import Window
from .._windows import Sizes, convolution, sizes
from ._operators import call
from ._tensors import autocast, check, check_rank, is_channels_last, order_for
from ._tracing import traceable


def _convolve(
    operation: Operation,
    window: Window,
    groups: int,
    x: Tensor,
    w: Tensor,
    bias: Tensor | None,
    *others: Any,
) -> Tensor:
    check_rank(x, window.rank)
    check(w, *([] if bias is None else [bias]))
    x, w, bias = autocast(x), autocast(w), None if bias is None else autocast(bias)
    for name, tensor in ("weight", w), ("bias", bias):
        if tensor is not None and tensor.dtype != x.dtype:
            raise TypeError(f"the input is {x.dtype}, but the {name} is {tensor.dtype}")
    if x.dim() == window.rank + 1:
        return _convolve(operation, window, groups, x[None], w, bias, *others)[0]
    order = order_for(x, is_channels_last(x) or is_channels_last(w))
    return cast(Tensor, call(operation, window, groups, x, w, bias, *others, order=order))


@traceable
def conv(
    rank: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes | str = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> Tensor:
    """As the function of this name in torch.nn.functional."""
    window = convolution(rank, stride, padding, dilation)
    return _convolve(ops.conv, window, groups, input, weight, bias)


@traceable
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
    extra = sizes("output_padding", output_padding, 2, least=0)
    return _convolve(ops.conv_input_backward, window, groups, input, weight, bias, None, extra)


conv1d, conv2d = by_rank(conv, "conv{}d", ranks=2, module=__package__)
