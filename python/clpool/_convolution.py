"""Convolution, its transpose and their gradients, with torch.nn.functional's arguments."""

from dataclasses import dataclass

from . import _conv_operations as ops
from ._activations import Activation
from ._calls import Array, layout, shape_of
from ._operation import c_plane, described
from ._ranks import bind, by_rank
from ._structs import Window
from ._windows import Padding, Sizes, convolution, integer, sizes

_Mask = tuple[bool, bool, bool]
_Gradients = tuple[Array, Array, Array]


@dataclass(frozen=True)
class _Layer:
    """A convolution or its transpose. Each is the other's gradient for the input."""

    window: Window
    groups: int
    is_transposed: bool

    def _size(self, array: Array) -> tuple[int, ...]:
        return shape_of(layout(array))[-self.window.rank :]

    def _apply(
        self, transposed: bool, x: Array, w: Array, bias: Array, like: Array, add_to: Array = None
    ) -> Array:
        settings = self.window, self.groups
        size = self._size(like)
        if transposed:
            return ops.conv_input_backward(*settings, x, w, bias, size, None, add_to=add_to)
        y = ops.conv(*settings, x, w, bias, add_to=add_to)
        if not self.is_transposed or self._size(y) == size:
            return y
        # An output_padding of a stride or more makes room for windows that were never there.
        return y[(..., *map(slice, size))]

    def _for_input(self, gy: Array, x: Array, w: Array) -> Array:
        if self.is_transposed:
            # Before the result is cropped, which would hide a wrong size.
            groups, size = integer("groups", self.groups, 1), c_plane(self.window, self._size(gy))
            described("conv_transposed", self.window, groups, layout(x), layout(w), size)
        return self._apply(not self.is_transposed, gy, w, None, x)

    def _for_weight(self, gy: Array, x: Array, w: Array) -> Array:
        full, convolved = (gy, x) if self.is_transposed else (x, gy)
        return ops.conv_weights_backward(
            self.window, self.groups, full, convolved, w, layout(w).dtype
        )

    def backward(self, gy: Array, x: Array, w: Array, mask: _Mask) -> _Gradients:
        for_input, for_weight, for_bias = mask
        return (
            self._for_input(gy, x, w) if for_input else None,
            self._for_weight(gy, x, w) if for_weight else None,
            ops.conv_bias_backward(self.window, gy, layout(w).dtype) if for_bias else None,
        )

    def double_backward(self, given: _Gradients, gy: Array, x: Array, w: Array) -> _Gradients:
        ggx, ggw, ggb = given
        if self.is_transposed:
            ggy, gx = self._apply(True, x, ggw, None, gy), self._for_input(gy, x, ggw)
        else:
            ggy, gx = ops.conv_weights_double_backward(self.window, self.groups, x, gy, ggw)
        ggy = self._apply(self.is_transposed, ggx, w, ggb, gy, add_to=ggy)
        return ggy, gx, self._for_weight(gy, ggx, w)


def _conv(
    rank: int,
    input: Array,
    weight: Array,
    bias: Array | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    *,
    activation: Activation = None,
    residual: Array | None = None,
) -> Array:
    """The convolution of `input` with `weight`, not flipped, plus `residual`, then `activation`."""
    window = convolution(rank, stride, padding, dilation)
    return ops.conv(window, groups, input, weight, bias, activation, residual)


def _conv_transpose(
    rank: int,
    input: Array,
    weight: Array,
    bias: Array | None = None,
    stride: Sizes = 1,
    padding: Padding = 0,
    output_padding: Sizes = 0,
    groups: int = 1,
    dilation: Sizes = 1,
    *,
    activation: Activation = None,
    residual: Array | None = None,
) -> Array:
    """The transposed convolution of `input` with `weight`, plus `residual`, then `activation`."""
    window = convolution(rank, stride, padding, dilation)
    extra = sizes("output_padding", output_padding, rank, least=0)
    return ops.conv_input_backward(
        window, groups, input, weight, bias, None, extra, activation, residual
    )


def _backward(
    is_transposed: bool,
    rank: int,
    grad: Array,
    input: Array,
    weight: Array,
    *,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
    output_mask: _Mask = (True, True, True),
) -> _Gradients:
    """The gradients for `input`, `weight` and the bias; None where `output_mask` is False."""
    layer = _Layer(convolution(rank, stride, padding, dilation), groups, is_transposed)
    return layer.backward(grad, input, weight, output_mask)


def _double_backward(
    is_transposed: bool,
    rank: int,
    grad_grads: _Gradients,
    grad: Array,
    input: Array,
    weight: Array,
    *,
    stride: Sizes = 1,
    padding: Padding = 0,
    dilation: Sizes = 1,
    groups: int = 1,
) -> _Gradients:
    """What gradients for the backward's three results give `grad`, `input` and `weight`.

    The last of `grad_grads`, which is for the bias's gradient, may be None.
    """
    layer = _Layer(convolution(rank, stride, padding, dilation), groups, is_transposed)
    return layer.double_backward(grad_grads, grad, input, weight)


conv1d, conv2d, conv3d = by_rank(_conv, "conv{}d")
conv1d_backward, conv2d_backward, conv3d_backward = by_rank(
    bind(_backward, False), "conv{}d_backward"
)
conv1d_double_backward, conv2d_double_backward, conv3d_double_backward = by_rank(
    bind(_double_backward, False), "conv{}d_double_backward"
)
conv_transpose1d, conv_transpose2d, conv_transpose3d = by_rank(_conv_transpose, "conv_transpose{}d")
conv_transpose1d_backward, conv_transpose2d_backward, conv_transpose3d_backward = by_rank(
    bind(_backward, True), "conv_transpose{}d_backward"
)
(
    conv_transpose1d_double_backward,
    conv_transpose2d_double_backward,
    conv_transpose3d_double_backward,
) = by_rank(bind(_double_backward, True), "conv_transpose{}d_double_backward")
