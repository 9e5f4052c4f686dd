"""A fused call gives what PyTorch's separate steps give."""

import math

import clpool.torch as ct
import pytest
import torch
from torch.nn import functional
from torch_comparison import to_second_order, whole_numbers

ACTIVATIONS = {
    **{
        name: getattr(functional, name)
        for name in ["relu", "relu6", "leaky_relu", "elu", "silu", "gelu"]
    },
    **{name: getattr(functional, name) for name in ["sigmoid", "tanh", "hardswish", "hardsigmoid"]},
    "gelu_tanh": lambda x: functional.gelu(x, approximate="tanh"),
    ("leaky_relu", 0.2): lambda x: functional.leaky_relu(x, 0.2),
    ("elu", 3): lambda x: functional.elu(x, 3),
    ("clamp", -1, None): lambda x: x.clamp(min=-1),
}


@pytest.mark.parametrize("activation", ACTIVATIONS, ids=str)
@pytest.mark.parametrize("trains", [False, True])
def test_each_activation_is_pytorchs_over_the_whole_range(activation, trains):
    sizes = torch.cat([torch.logspace(-30, 30, 241), torch.linspace(0, 12, 999)])
    x = torch.cat([sizes, -sizes, torch.tensor([math.nan])])[None].requires_grad_(trains)
    expected = ACTIVATIONS[activation](x.double()).float()
    # 1 + erf(x) and its like cancel in float32, in PyTorch too.
    floor = 1e-6 if activation in ("gelu", "gelu_tanh", "hardswish", "hardsigmoid") else 1e-35
    actual = ct.max_pool1d(x, 1, activation=activation)
    torch.testing.assert_close(actual, expected, rtol=1e-6, atol=floor, equal_nan=True)


@pytest.mark.parametrize("activation", ["relu", "relu6", "silu"])
def test_gradients_match_to_second_order(activation):
    def separate(x, w, residual):
        then = ACTIVATIONS[activation]
        return (
            then(functional.conv2d(x, w, padding=1) + residual),
            then(functional.conv_transpose2d(x[0], w, padding=1) + residual[0]),
            then(functional.max_pool2d(x - 3, 3, 2)),
            then(functional.avg_pool2d(x, 2)),
            then(functional.lp_pool2d(x, math.inf, 2)),
        )

    def fused(x, w, residual):
        then = {"activation": activation}
        return (
            ct.conv2d(x, w, padding=1, residual=residual, **then),
            ct.conv_transpose2d(x[0], w, padding=1, residual=residual[0], **then),
            ct.max_pool2d(x - 3, 3, 2, **then),
            ct.avg_pool2d(x, 2, **then),
            ct.lp_pool2d(x, math.inf, 2, **then),
        )

    inputs = whole_numbers(2, 3, 6, 7), whole_numbers(3, 3, 3, 3), whole_numbers(2, 3, 6, 7)
    torch.testing.assert_close(fused(*inputs), separate(*inputs))
    torch.testing.assert_close(to_second_order(fused, inputs), to_second_order(separate, inputs))


@pytest.mark.parametrize("trains", [False, True])
def test_numbers_are_judged_alike_with_and_without_a_gradient(trains):
    x = whole_numbers(1, 1, 8).half().requires_grad_(trains)
    assert torch.equal(ct.avg_pool1d(x, 1, activation=("clamp", 0, 1e6)), x.relu())
    for bad in ("clamp", 3, 1), ("clamp", math.nan, 1), ("elu", math.inf), ("relu6", 1), "ReLU":
        with pytest.raises(ValueError, match="activation is"):
            ct.avg_pool1d(x, 1, activation=bad)


def test_max_pooling_with_relu_is_one_step_for_autograd():
    x = whole_numbers(1, 2, 8).requires_grad_()
    ((source, _),) = ct.max_pool1d(x, 2, activation="relu").grad_fn.next_functions
    assert source.variable is x


def test_a_residual_is_not_broadcast_in_training_either():
    x = whole_numbers(2, 1, 4).requires_grad_()
    with pytest.raises(ValueError, match="residual"):
        ct.conv1d(x, whole_numbers(1, 1, 1), residual=x[:1])
