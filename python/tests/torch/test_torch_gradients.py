"""Gradients against finite differences, and how they sit in autograd's graph."""

import math

import clpool.torch as ct
import pytest
import torch
from torch.autograd import grad, gradcheck, gradgradcheck


def distinct(*shape):
    """Positive, and far enough apart that a small step changes no maximum."""
    count = math.prod(shape)
    return (1 + torch.randperm(count).double() / count).reshape(shape).requires_grad_()


def check(function, *inputs):
    assert gradcheck(function, inputs)
    assert gradgradcheck(function, inputs)


SHAPES = {1: (2, 2, 5), 2: (1, 2, 4, 3), 3: (1, 3, 2, 3)}


@pytest.mark.parametrize("rank", SHAPES)
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("max_pool", (2, 1, 1)),
        ("max_pool", (2, 2, 0, 1, True, True)),
        ("avg_pool", (2, 2, 1, True, False)),
        ("lp_pool", (2.5, 2, 1)),
        ("adaptive_max_pool", (2,)),
        ("adaptive_avg_pool", (2,)),
    ],
    ids=str,
)
def test_pooling_gradients_are_derivatives(name, arguments, rank):
    check(lambda x: getattr(ct, f"{name}{rank}d")(x, *arguments), distinct(*SHAPES[rank]))


@pytest.mark.parametrize("rank", SHAPES)
def test_unpooling_gradients_are_derivatives(rank):
    x = distinct(*SHAPES[rank])
    y, indices = getattr(ct, f"max_pool{rank}d")(x, 2, return_indices=True)
    unpool = getattr(ct, f"max_unpool{rank}d")
    check(lambda y: unpool(y, indices, 2, output_size=x.shape[-rank:]), y.detach().requires_grad_())


@pytest.mark.parametrize(
    ("name", "x", "w", "settings"),
    [
        ("conv1d", (2, 2, 5), (2, 2, 2), {"padding": "same"}),
        ("conv2d", (1, 2, 4, 3), (2, 1, 2, 2), {"stride": 2, "padding": 1, "groups": 2}),
        ("conv_transpose2d", (2, 2, 2), (2, 2, 2, 1), {"stride": 2, "output_padding": 1}),
        ("conv_transpose2d", (1, 1, 2, 2), (1, 2, 2, 2), {"dilation": 2, "output_padding": 1}),
    ],
)
def test_convolution_gradients_are_derivatives(name, x, w, settings):
    function = getattr(ct, name)
    check(lambda *tensors: function(*tensors, **settings), distinct(*x), distinct(*w), distinct(2))


def test_cat_and_split_gradients_are_derivatives_with_constant_and_unused_parts():
    constant = torch.ones(1, 2).double()
    check(lambda a, b: ct.cat([a, constant, b, a]), distinct(2, 2), distinct(3, 2))
    check(lambda x: ct.split(x, [1, 2, 0, 2])[1:], distinct(5, 2))


def test_max_pool_keeps_only_one_byte_a_result_for_backward():
    y = ct.max_pool2d(distinct(1, 2, 4, 4), 2)
    assert [(t.dtype, t.shape) for t in y.grad_fn.saved_tensors] == [(torch.uint8, y.shape)]


def test_results_may_be_changed_in_place():
    x = distinct(1, 1, 2, 2)
    y = ct.max_pool2d(ct.conv2d(x, torch.ones(1, 1, 1, 1).double()).relu_(), 2).mul_(3)
    assert torch.equal(grad(y.sum(), x)[0], 3.0 * (x == x.max()))


def test_changing_a_saved_tensor_is_noticed():
    y, indices = ct.max_pool1d(distinct(1, 4), 2, return_indices=True)
    indices.zero_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_third_order_of_lp_pool_is_refused():
    x = distinct(1, 4)
    y = ct.lp_pool1d(x, 3, 2)
    for _ in range(2):
        (y,) = grad(y.sum(), x, create_graph=True)
    with pytest.raises(NotImplementedError, match="second order"):
        grad(y.sum(), x)


def test_window_without_real_cells_passes_no_gradient():
    x = distinct(1, 1, 1, 3)
    y, indices = ct.max_pool2d(x, 2, 1, 1, 2, return_indices=True)
    assert (y == -math.inf).all()
    assert (indices == -1).all()
    assert not grad(y.sum(), x)[0].any()
