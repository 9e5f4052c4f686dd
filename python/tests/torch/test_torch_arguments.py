"""The forms of argument that PyTorch takes, and the errors for the others."""

import clpool
import clpool.torch as ct
import numpy as np
import pytest
import torch
from torch.nn import functional
from torch_comparison import CHANNELS_LAST, assert_same, whole_numbers

X, W = (2, 3, 6, 8), (3, 3, 2, 3)


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize(
    ("name", "shapes", "arguments"),
    [
        ("max_pool2d", [X], {"kernel_size": 2}),
        ("max_pool2d", [X], {"kernel_size": [2], "stride": [], "padding": [1], "dilation": (1,)}),
        ("max_pool2d", [X], {"kernel_size": torch.Size([2, 3]), "stride": ()}),
        ("max_pool2d", [X], {"kernel_size": np.int64(2), "stride": torch.tensor(1)}),
        ("max_pool2d", [(0, 3, 6, 8)], {"kernel_size": 2, "return_indices": True}),
        ("max_pool2d", [(1, 17, 17)], {"kernel_size": 17}),
        ("avg_pool1d", [(0, 3, 6)], {"kernel_size": (2,), "stride": []}),
        ("avg_pool3d", [X], {"kernel_size": 2, "stride": None, "divisor_override": 1}),
        ("adaptive_avg_pool2d", [X], {"output_size": 1}),
        ("adaptive_avg_pool2d", [X], {"output_size": (None, 4)}),
        ("adaptive_avg_pool2d", [(0, 3, 6, 8)], {"output_size": 2}),
        ("adaptive_max_pool3d", [X], {"output_size": [2, None, None], "return_indices": True}),
        ("conv1d", [(3, 6), (2, 3, 4)], {"padding": "same", "dilation": 3}),
        ("conv2d", [X, W], {"padding": "same"}),
        ("conv2d", [X, W], {"padding": "valid", "stride": [2]}),
        ("conv2d", [X, W], {"padding": 4, "bias": None}),
        ("conv2d", [(0, 3, 6, 8), W, (3,)], {}),
        ("conv_transpose2d", [(0, 3, 6, 8), W, (3,)], {"stride": 2}),
        ("conv_transpose2d", [X, W], {"stride": 2, "padding": 3, "output_padding": 1}),
        ("cat", [X, (0,), X], {"dim": -2}),
        ("cat", [X, X], {"axis": 1}),
        ("cat", [(0,), (0,)], {"dim": 0}),
        ("cat", [(0, 2), (0, 3)], {"dim": 1}),
        ("split", [(0, 3)], {"split_size_or_sections": 0}),
        ("split", [X], {"split_size_or_sections": 100}),
    ],
    ids=str,
)
def test_form_is_taken_as_pytorch_takes_it(name, shapes, arguments):
    inputs = [whole_numbers(*shape) for shape in shapes]
    assert_same(name, inputs, **arguments, tolerance=1e-12 if "avg" in name else 0)


@pytest.mark.parametrize("batch", [2, 0])
@pytest.mark.parametrize("output_size", [None, (6, 8), [7, 9], torch.Size([2, 3, 7, 8])], ids=str)
def test_unpooling_takes_each_form_of_output_size(batch, output_size):
    inputs = functional.max_pool2d(whole_numbers(batch, 3, 6, 8), 2, return_indices=True)
    assert_same("max_unpool2d", inputs, 2, output_size=output_size)


def test_output_padding_may_pass_the_stride_if_below_the_dilation():
    x, w = whole_numbers(*X), whole_numbers(*W)
    settings = {"output_padding": 2, "dilation": 3}
    expected = functional.conv_transpose2d(x, w, **settings)
    assert torch.equal(ct.conv_transpose2d(x, w, **settings), expected)


def test_adaptive_size_of_zero_gives_nothing_and_a_zero_gradient():
    x = whole_numbers(*X).requires_grad_()
    y, indices = ct.adaptive_max_pool2d(x, (0, 2), return_indices=True)
    assert y.shape == indices.shape == (2, 3, 0, 2)
    ct.adaptive_avg_pool2d(x, 0).sum().backward()
    assert torch.equal(x.grad, torch.zeros_like(x))


def test_integers_are_pooled():
    assert_same("max_pool2d", [whole_numbers(*X, dtype=torch.int8)], 2)
    assert_same("avg_pool2d", [whole_numbers(*X, dtype=torch.int64)], 2)


def test_broadcast_and_lazily_negated_views_are_read_as_their_values():
    assert_same("max_pool2d", [whole_numbers(1, 1, 6, 1).expand(X)], 2)
    assert_same("max_pool2d", [torch.randn(X, dtype=torch.complex128).conj().imag], 2)


@pytest.mark.parametrize("dtype", [torch.bool, torch.int16, torch.complex128], ids=str)
def test_cat_and_split_copy_any_type(dtype):
    x = torch.randn(X, dtype=dtype).conj() if dtype.is_complex else whole_numbers(*X, dtype=dtype)
    assert_same("cat", [x, x], -1)
    assert_same("split", [x], 3, -1)


def test_cat_promotes_types_and_fills_out():
    parts = [whole_numbers(2, dtype=torch.int64), whole_numbers(3, dtype=torch.float32)]
    assert_same("cat", parts)
    out = torch.empty(0)
    assert ct.cat(parts, out=out) is out
    assert torch.equal(out, torch.cat(parts))


def test_more_parts_than_one_call_takes():
    x = torch.arange(4100.0)
    parts = ct.split(x, 1)
    assert [part.item() for part in parts] == x.tolist()
    assert torch.equal(ct.cat(parts), x)


@pytest.mark.parametrize("rank", [2, 3])
@pytest.mark.parametrize("name", ["max_pool", "avg_pool", "adaptive_max_pool", "adaptive_avg_pool"])
def test_channels_last_is_kept_through_a_crop(name, rank):
    order = CHANNELS_LAST[rank + 2]
    x = whole_numbers(2, 3, *[5] * rank).contiguous(memory_format=order)[..., 1:]
    assert getattr(ct, f"{name}{rank}d")(x, 2).is_contiguous(memory_format=order)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("x_order", [torch.contiguous_format, torch.channels_last], ids=str)
@pytest.mark.parametrize("w_order", [torch.contiguous_format, torch.channels_last], ids=str)
def test_mixed_orders_give_pytorchs_order(channels, x_order, w_order):
    x = whole_numbers(2, channels, 5, 5).to(memory_format=x_order)
    w = whole_numbers(2, channels, 3, 3).to(memory_format=w_order)
    assert ct.conv2d(x, w).stride() == functional.conv2d(x, w).stride()
    parts = [x, x.clone(memory_format=w_order)]
    assert ct.cat(parts, 1).stride() == torch.cat(parts, 1).stride()


def test_convolution_follows_autocast():
    x, w = whole_numbers(1, 1, 3, 3).float(), whole_numbers(1, 1, 2, 2).float().requires_grad_()
    with torch.autocast("cpu"):
        torch.testing.assert_close(ct.conv2d(x, w), functional.conv2d(x, w), rtol=0, atol=0)


@pytest.mark.parametrize("index", [4, -2, 2**40])
def test_unpooling_refuses_an_index_outside_the_plane(index):
    with pytest.raises(clpool.Error, match=str(index)):
        ct.max_unpool1d(whole_numbers(1, 2), torch.tensor([[0, index]]), 2)


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda x: ct.max_pool2d(x, 2, 0), ValueError, "stride is 0"),
        (lambda x: ct.max_pool2d(x, (2, 2, 2)), ValueError, "kernel_size .* one entry or 2"),
        (lambda x: ct.max_pool2d(x, 2.0), TypeError, "kernel_size must be an int"),
        (lambda x: ct.max_pool2d(x, 7), clpool.Error, "window"),
        (lambda x: ct.max_pool1d(x, 2), ValueError, r"\(2, 3, 6, 8\)"),
        (lambda x: ct.max_pool2d(x.to("meta"), 2), ValueError, "meta.*CPU"),
        (lambda x: ct.max_pool2d(x.cfloat(), 2), TypeError, "complex64"),
        (lambda x: ct.avg_pool2d(x, 2, divisor_override=0), ValueError, "divisor_override"),
        (lambda x: ct.adaptive_avg_pool2d(x, [2]), ValueError, "output_size"),
        (
            lambda x: ct.max_unpool2d(x, x.abs().long(), 2, output_size=(6, 8)),
            clpool.Error,
            "6 cells to 6",
        ),
        (lambda x: ct.max_unpool2d(x, x[:1].abs().long(), 2), ValueError, "indices"),
        (lambda x: ct.conv2d(x, x.float()), TypeError, "weight is torch.float32"),
        (lambda x: ct.conv2d(x, x[:, :2]), clpool.Error, "channels"),
        (lambda x: ct.conv2d(x, x, padding="full"), ValueError, "'full'"),
        (lambda x: ct.conv_transpose2d(x[:, :2], x, output_padding=1), clpool.Error, "12x16"),
        (lambda x: ct.cat([]), ValueError, "at least one"),
        (lambda x: ct.cat([x, x[:1]], 1), ValueError, "cannot join"),
        (lambda x: ct.cat([x, x.to("meta")]), ValueError, "meta.*CPU"),
        (lambda x: ct.cat([x], 4), IndexError, "no dimension 4"),
        (lambda x: ct.split(x, [1, 2]), ValueError, "length of 2"),
        (lambda x: ct.split(x, 0), ValueError, "parts of 0"),
    ],
)
def test_bad_call_names_its_cause(call, error, cause):
    with pytest.raises(error, match=cause):
        call(whole_numbers(*X))


@pytest.mark.parametrize(
    ("pool", "expected", "gradient"),
    [(ct.avg_pool1d, [3, 6], [1, 1, 2.5, 1.5]), (ct.max_pool1d, [5, 7], [0, 0, 3, 3])],
)
def test_like_gives_another_frameworks_windows_with_a_gradient(pool, expected, gradient):
    x = torch.tensor([[[1.0, 3, 5, 7]]], requires_grad=True)
    y = pool(x, 3, 2, "same", like="tensorflow")
    (3 * y).sum().backward()
    assert (y.flatten().tolist(), x.grad.flatten().tolist()) == (expected, gradient)
