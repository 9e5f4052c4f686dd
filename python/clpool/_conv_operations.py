"""Describes the operations of conv.h."""

from . import _structs as c
from ._calls import packed, shape_of
from ._operation import (
    Activation,
    Count,
    Input,
    Like,
    Operation,
    OptionalInput,
    Residual,
    Size,
    Type,
    Window,
    c_plane,
    described,
)
from ._structs import Tensor


def padded_size(window: Window, y: Tensor, w: Tensor, extra: Size) -> Size:
    """The size of a transposed convolution with this output_padding, or None for the default."""
    plane, kernel = (shape_of(tensor)[-window.rank :] for tensor in (y, w))
    if not extra or not any(extra) or min(len(plane), len(kernel)) < window.rank:
        return None
    if window.padding in (c.PAD_SAME, c.PAD_SAME_LOWER):
        raise ValueError('padding="same" sets the size, so output_padding must be 0')
    # Not the library's default plus the extra: that default may be empty where this is not.
    return tuple(
        (plane[i] - 1) * window.stride[i]
        + (kernel[i] - 1) * window.dilation[i]
        + (1 + extra[i] - window.pad_low[i] - window.pad_high[i])
        for i in range(window.rank)
    )


@Operation
def conv(
    window: Window,
    groups: Count,
    x: Input,
    w: Input,
    bias: OptionalInput,
    activation: Activation = None,
    residual: Residual = None,
) -> Tensor:
    return described("convolved", window, groups, x, w)


@Operation
def conv_input_backward(
    window: Window,
    groups: Count,
    gy: Input,
    w: Input,
    bias: OptionalInput,
    size: Size,
    output_padding: Size,
    activation: Activation = None,
    residual: Residual = None,
) -> Tensor:
    size = size or padded_size(window, gy, w, output_padding)
    return described("conv_transposed", window, groups, gy, w, c_plane(window, size))


@Operation
def conv_weights_backward(
    window: Window, groups: Count, x: Input, gy: Input, w: Like, dtype: Type
) -> Tensor:
    return packed(w, dtype)


@Operation
def conv_bias_backward(window: Window, gy: Input, dtype: Type) -> Tensor:
    return Tensor(None, dtype, 1, 0, (gy.shape[max(gy.rank - window.rank - 1, 0)],), (1,))


@Operation
def conv_weights_double_backward(
    window: Window, groups: Count, x: Input, gy: Input, ggw: Input
) -> tuple[Tensor, Tensor]:
    return packed(gy), packed(x)
