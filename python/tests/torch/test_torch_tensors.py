"""Unusual tensors give the right value and gradient, or a refusal."""

from concurrent.futures import ThreadPoolExecutor

import clpool
import clpool.torch as ct
import numpy as np
import pytest
import torch
from torch.autograd import forward_ad, grad, gradcheck, gradgradcheck
from torch.nn import functional
from torch_comparison import original, whole_numbers

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


def row(*values):
    return torch.tensor([[values]], dtype=torch.float32, requires_grad=True)


# Each takes any tensor of the shape (1, 1, 2).
CALLS = {
    "max_pool": lambda x: ct.max_pool1d(x, 2),
    "avg_pool": lambda x: ct.avg_pool1d(x, 2),
    "lp_pool": lambda x: ct.lp_pool1d(x, 2, 2),
    "adaptive_max_pool": lambda x: ct.adaptive_max_pool1d(x, 1),
    "adaptive_avg_pool": lambda x: ct.adaptive_avg_pool1d(x, 1),
    "max_unpool": lambda x: ct.max_unpool1d(x, torch.tensor([[[0, 2]]]), 2),
    "conv": lambda x: ct.conv1d(x, row(2)),
    "weight": lambda x: ct.conv1d(row(1, 2), x),
    "cat": lambda x: ct.cat([row(1, 2), x]),
    "split": lambda x: ct.split(x, 1, 2)[0],
}


def test_second_order_through_abs_meets_a_tensor_without_memory():
    x, w = row(3), row(2)
    (gx,) = grad(ct.conv1d(x, w).abs().sum(), x, create_graph=True)
    gx.square().sum().backward()
    assert w.grad.item() == 4


@pytest.mark.parametrize("name", CALLS)
def test_tensor_without_memory_is_zeros_as_an_input_and_as_a_gradient(name):
    zeros = torch._efficientzerotensor((1, 1, 2))
    assert torch.equal(CALLS[name](zeros), CALLS[name](torch.zeros(1, 1, 2)))
    x = row(1, 2)
    y = CALLS[name](x)
    assert grad(y, x, torch._efficientzerotensor(y.shape))[0].tolist() == [[[0, 0]]]


def without_storage():
    x = torch.ones(2, 1, 2)[1:]
    x.untyped_storage().resize_(0)
    return x


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: torch.quantize_per_tensor(row(1, 2), 1, 0, torch.qint32), TypeError, "qint32"),
        (lambda: row(1, 2).to_sparse(), TypeError, "to_dense"),
        (lambda: torch.nested.nested_tensor([torch.ones(1, 2)]), TypeError, "nested"),
        (lambda: np.ones((1, 1, 2), np.float32), TypeError, "ndarray"),
        (without_storage, ValueError, "storage"),
    ],
)
def test_other_kinds_of_tensor_are_refused(make, error, cause):
    for call in CALLS.values():
        with pytest.raises(error, match=cause):
            call(make())


@pytest.mark.parametrize("power", [2, -2, float("inf")])
def test_lp_pools_result_may_be_changed_in_place(power):
    x = row(3, 4)
    ct.lp_pool1d(x, power, 2).relu_().backward()
    expected = {2: (0.6, 0.8), -2: (0.512, 0.216)}.get(power, (0, 1))
    torch.testing.assert_close(x.grad, row(*expected))


@pytest.mark.parametrize("name", CALLS)
def test_any_result_may_be_changed_in_place(name):
    x = row(3, 4)
    expected = grad(CALLS[name](x).mul(2).sum(), x)
    torch.testing.assert_close(grad(CALLS[name](x).mul_(2).sum(), x), expected, rtol=0, atol=0)


def test_clpools_own_functions_follow_their_convention_in_gradients():
    x = row(1, 2, 2, 4)
    y = clpool.avg_pool1d(x, 3, 2, "same", like="tensorflow")
    torch.testing.assert_close(grad(y.sum(), x)[0], row(1 / 3, 1 / 3, 5 / 6, 1 / 2))
    y = clpool.max_pool1d(x, 3, ceil_mode=False, like="theano")
    assert grad(y.sum(), x)[0].tolist() == [[[0, 1, 1, 0]]]


@pytest.mark.parametrize(
    "function",
    [
        lambda x: clpool.max_pool1d(x, 2),
        lambda x: clpool.sum_pool1d(x, 2),
        lambda x: clpool.conv1d(x, x[..., :2], x[0, 0, :1]),
        lambda x: clpool.cat(clpool.split(x, 3, 2)[::-1], 2),
        lambda x: clpool.cat_backward(x, [x[..., :1], x[..., 1:]], 2),
        lambda x: clpool.split_backward([None, x[..., :2]], x, 2, 2),
    ],
)
def test_clpools_own_functions_have_gradients(function):
    x = row(1, 4, 3, 2).double()
    assert gradcheck(function, x)
    assert gradgradcheck(function, x)


def test_clpools_own_functions_keep_any_memory_order():
    x = whole_numbers(4, 3, 2).permute(2, 1, 0)
    y = clpool.avg_pool1d(x, 2)
    assert y.stride() == clpool.avg_pool1d_backward(y.contiguous(), x, 2).stride() == (1, 2, 6)


@pytest.mark.parametrize("pool", [ct.avg_pool1d, clpool.avg_pool1d])
def test_forward_mode_gradient_of_another_convention_is_refused_and_not_dropped(pool):
    with forward_ad.dual_level(), pytest.raises(NotImplementedError, match="jvp"):
        pool(forward_ad.make_dual(torch.ones(1, 2), torch.ones(1, 2)), 2, like="tensorflow")


def test_autocast_leaves_integers_to_be_refused():
    x, w = torch.full((1, 1, 1, 1), 1001), torch.ones(1, 1, 1, 1, dtype=torch.int64)
    with torch.autocast("cpu"), pytest.raises(clpool.Error, match="int64"):
        ct.conv2d(x, w)


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("max_pool", (2,)),
        ("max_pool", (2, 2, 0, 1, False, True)),
        ("avg_pool", (2,)),
        ("lp_pool", (2, 2)),
        ("adaptive_max_pool", (1,)),
        ("adaptive_avg_pool", (1,)),
        ("max_unpool", (2,)),
    ],
    ids=str,
)
def test_autocast_gives_pytorchs_type(name, arguments, rank):
    # The types do not depend on the batch, and an empty one compiles nothing.
    x = torch.ones(0, 1, *[2] * rank, dtype=torch.bfloat16)
    inputs = (x, x.long()) if name == "max_unpool" else (x,)
    with torch.autocast("cpu"):
        actual = getattr(ct, f"{name}{rank}d")(*inputs, *arguments)
        torch.testing.assert_close(actual, original(f"{name}{rank}d")(*inputs, *arguments))


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64], ids=str)
def test_more_parts_than_one_call_takes_on_an_inner_axis(dtype):
    x = whole_numbers(2, 4097, dtype=dtype).requires_grad_()
    assert torch.equal(torch.cat(ct.split(x, 1, 1), 1), x)
    y = ct.cat(x.split(1, 1), 1)
    assert torch.equal(y, x)
    assert torch.equal(grad(y, x, x)[0], x)


@pytest.mark.parametrize("form", [np.array, torch.tensor])
def test_sizes_may_be_arrays(form):
    x = whole_numbers(2, 3, 6, 8)
    for name in "adaptive_avg_pool2d", "adaptive_max_pool2d", "max_pool2d":
        torch.testing.assert_close(getattr(ct, name)(x, form([2, 1])), original(name)(x, (2, 1)))
    torch.testing.assert_close(ct.split(x, form([2, 1]), 1), x.split([2, 1], 1))
    pooled = functional.max_pool2d(x, 2, return_indices=True)
    expected = functional.max_unpool2d(*pooled, 2, output_size=(7, 8))
    assert torch.equal(ct.max_unpool2d(*pooled, 2, output_size=form([7, 8])), expected)


def test_a_16_bit_double_backward_is_rounded_once():
    # 257 is not a bfloat16, but 257 - 256 is.
    x, ggx, w, ggw, gy = (row(*v).bfloat16() for v in ([-256, 0], [256, 1], [1, 1], [1, 1], [1]))
    ggy = clpool.conv1d_double_backward((ggx, ggw, None), gy, x, w)[0]
    assert (ggy.dtype, ggy.item(), ggy.requires_grad) == (torch.bfloat16, 1, True)


def test_gradient_is_contiguous_when_output_padding_reaches_the_stride():
    x = torch.ones(1, 1, 2, 2, requires_grad=True)
    y = ct.conv_transpose2d(x, torch.ones(1, 1, 2, 2), output_padding=1, dilation=2)
    assert grad(y.sum(), x)[0].is_contiguous()


def test_small_calls_that_are_alike_keep_their_own_values_and_results():
    inputs = [torch.randn(2, 3, 9, 12)[..., ::2] for _ in range(3)]
    results = [ct.max_pool2d(x, 2, return_indices=True) for x in inputs]
    for x, found in zip(inputs, results, strict=True):
        assert all(map(torch.equal, found, functional.max_pool2d(x, 2, return_indices=True)))


def test_a_small_call_with_a_large_result_is_right():
    y, indices = torch.tensor([[[5.0, 7.0]]]), torch.tensor([[[3, 99_999]]])
    arguments = y, indices, 50_000
    assert torch.equal(ct.max_unpool1d(*arguments), functional.max_unpool1d(*arguments))


def test_small_calls_on_threads_do_not_mix():
    def work(number):
        x = torch.full((1, 2, 4), float(number))
        return all(bool((ct.avg_pool1d(x, 2) == number).all()) for _ in range(200))

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(8)))
