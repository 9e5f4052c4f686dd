"""The convolution functions."""

from collections.abc import Sequence
from typing import Any, cast

from torch import Tensor

from .. import _conv_operations as ops
from .._activations import Activation
from .._operation import Operation, each, present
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
    tensors: Sequence[Any],
    *settings: Any,
) -> Tensor:
    """`tensors` are the input, the weight, the bias and the residual."""
    check_rank(tensors[0], window.rank)
    check(tensors[1], *present(tensors[2:]))
    x, w, bias, residual = each(autocast, tensors)
    for name, tensor in ("weight", w), ("bias", bias):
        if tensor is not None and tensor.dtype != x.dtype:
            raise TypeError(f"the input is {x.dtype}, but the {name} is {tensor.dtype}")
    if x.dim() == window.rank + 1:
        batched = x[None], w, bias, None if residual is None else residual[None]
        return _convolve(operation, window, groups, batched, *settings)[0]
    order = order_for(x, is_channels_last(x) or is_channels_last(w))
    arguments = window, groups, x, w, bias, *settings, residual
    return cast(Tensor, call(operation, *arguments, order=order))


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
    *,
    activation: Activation = None,
    residual: Tensor | None = None,
) -> Tensor:
    """As the function of this name in torch.nn.functional, plus `residual`, then `activation`."""
    window = convolution(rank, stride, padding, dilation)
    return _convolve(ops.conv, window, groups, (input, weight, bias, residual), activation)


@traceable
def conv_transpose(
    rank: int,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Sizes = 1,
    padding: Sizes = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
    *,
    activation: Activation = None,
    residual: Tensor | None = None,
) -> Tensor:
    """As the function of this name in torch.nn.functional, plus `residual`, then `activation`."""
    window = convolution(rank, stride, padding, dilation)
    extra = sizes("output_padding", output_padding, rank, least=0)
    tensors = input, weight, bias, residual
    return _convolve(ops.conv_input_backward, window, groups, tensors, None, extra, activation)


conv1d, conv2d, conv3d = by_rank(conv, "conv{}d", module=__package__)
conv_transpose1d, conv_transpose2d, conv_transpose3d = by_rank(
    conv_transpose, "conv_transpose{}d", module=__package__
)
