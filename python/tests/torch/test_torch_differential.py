"""Seeded random calls: values, indices and two orders of gradient against PyTorch's."""

import math

import clpool.torch
import pytest
import torch
from torch.nn import functional
from torch_comparison import assert_same, stored_somehow, to_second_order, whole_numbers

CASES = 40
# A few roundings in float64. Calls that only add whole numbers are compared exactly.
ROUNDING = 1e-12

every_rank = pytest.mark.parametrize("rank", [1, 2, 3])


def draw(random, rank, low, high):
    return [random.randint(low, high) for _ in range(rank)]


def draw_input(random, least_size, channels=None):
    batch = random.choice([[], [1], [2]])
    size = [n + random.randint(0, 4) for n in least_size]
    x = whole_numbers(*batch, channels or random.randint(1, 3), *size)
    return stored_somehow(random, x, len(size))


def draw_window(random, rank):
    size = draw(random, rank, 1, 3)
    padding = [random.randint(0, k // 2) for k in size]
    return size, draw(random, rank, 1, 3), padding


def spans(size, dilation):
    return [(k - 1) * d + 1 for k, d in zip(size, dilation, strict=True)]


def coin(random):
    return random.random() < 0.5


@every_rank
@pytest.mark.parametrize("return_indices", [False, True])
def test_max_pool_matches_with_ties_and_nan(random, rank, return_indices):
    for _ in range(CASES):
        size, stride, padding = draw_window(random, rank)
        dilation = draw(random, rank, 1, 2)
        # An input as long as the dilated window leaves no window without a real cell, whose
        # index would send PyTorch's backward out of bounds.
        x = draw_input(random, spans(size, dilation))
        x[x == 4] = math.nan
        # PyTorch's channels-last 3-D kernel indexes a window of -inf as if it began at depth 0.
        if rank < 3 or x.stride(1) != 1:
            x[x == -4] = -math.inf
        arguments = size, stride, padding, dilation, coin(random), return_indices
        assert_same(f"max_pool{rank}d", [x], *arguments)


@every_rank
def test_avg_pool_matches(random, rank):
    for _ in range(CASES):
        window = draw_window(random, rank)
        divisor = [random.choice([None, None, 3, -2])] if rank > 1 else []
        arguments = *window, coin(random), coin(random), *divisor
        x = draw_input(random, window[0])
        assert_same(f"avg_pool{rank}d", [x], *arguments, tolerance=ROUNDING)


@every_rank
def test_lp_pool_matches(random, rank):
    for _ in range(CASES):
        size, stride, _ = draw_window(random, rank)
        p = random.choice([1, 2, 3, 1.5, -2, math.inf, -math.inf])
        x = draw_input(random, size).uniform_(0.5, 2)
        if p in (2, math.inf, -math.inf):
            x[..., ::2] *= -1
        arguments = p, size[0] if rank == 1 else size, stride, coin(random)
        assert_same(f"lp_pool{rank}d", [x], *arguments, tolerance=ROUNDING)


@every_rank
def test_adaptive_pools_match(random, rank):
    for _ in range(CASES):
        x, size = draw_input(random, draw(random, rank, 1, 4)), draw(random, rank, 1, 6)
        assert_same(f"adaptive_max_pool{rank}d", [x], size, coin(random))
        assert_same(f"adaptive_avg_pool{rank}d", [x], size, tolerance=ROUNDING)


@every_rank
def test_max_unpool_matches_with_overlapping_windows(random, rank):
    for _ in range(CASES):
        window = draw_window(random, rank)
        x = draw_input(random, window[0])
        y, indices = getattr(functional, f"max_pool{rank}d")(x, *window, return_indices=True)
        inputs = [stored_somehow(random, y, rank), stored_somehow(random, indices, rank)]
        assert_same(f"max_unpool{rank}d", inputs, *window, list(x.shape[-rank:]))


@pytest.mark.parametrize("rank", [2, 3])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16], ids=str)
def test_fractional_max_pool_matches_with_ties_and_nan(random, rank, dtype):
    for _ in range(CASES):
        size, outputs = draw(random, rank, 1, 3), draw(random, rank, 1, 60 if rank == 2 else 6)
        least = [k + int(n * random.uniform(1, 2)) for k, n in zip(size, outputs, strict=True)]
        x = draw_input(random, least).to(dtype)
        x[x == 4] = math.nan
        samples = torch.rand(len(x) if x.dim() == rank + 2 else 1, x.shape[-rank - 1], rank)
        settings = {"return_indices": coin(random), "_random_samples": (samples * 0.99).to(dtype)}
        assert_same(f"fractional_max_pool{rank}d", [x], size, outputs, **settings)


@every_rank
@pytest.mark.parametrize("kind", ["conv", "conv_transpose"])
def test_convolution_matches(random, kind, rank):
    name = f"{kind}{rank}d"
    for _ in range(CASES):
        groups, inputs, outputs = draw(random, 3, 1, 3)
        size, stride, padding = draw_window(random, rank)
        dilation = draw(random, rank, 1, 2)
        x = draw_input(random, spans(size, dilation), groups * inputs)
        settings = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
        if kind == "conv_transpose":
            w = whole_numbers(groups * inputs, outputs, *size)
            # PyTorch's own second order fails where output_padding reaches the stride.
            settings["output_padding"] = [random.randrange(s) for s in stride]
        else:
            w = whole_numbers(groups * outputs, inputs, *size)
        bias = [whole_numbers(groups * outputs)] if coin(random) else []
        assert_same(name, [x, stored_somehow(random, w), *bias], **settings)


def test_cat_and_split_match(random):
    for _ in range(CASES):
        rank = random.randint(1, 5)
        shape, dim = draw(random, rank, 1, 3), random.randrange(-rank, rank)
        sizes = draw(random, random.randint(1, 10), 0, 3)
        # A short axis may compile a program for each list of sizes.
        sizes.insert(random.randint(0, len(sizes)), 20)
        shape[dim] = sum(sizes)
        x = stored_somehow(random, whole_numbers(*shape))
        assert_same("split", [x], sizes, dim)
        assert_same("split", [x], random.randint(17, 30), dim)
        assert_same("cat", [stored_somehow(random, part) for part in x.split(sizes, dim)], dim)


def every_layer(layers, cat, split):
    """On small whole numbers, everything here is exact in every floating-point type."""

    def run(x, w):
        y, indices = layers.max_pool2d(x, 2, return_indices=True)
        return (
            layers.max_unpool2d(y, indices, 2, output_size=x.shape),
            layers.max_pool2d(x, 3, 2, 1),
            layers.avg_pool2d(x, 2),
            layers.conv2d(x, w, padding=1),
            cat(split(x, 3, 1)[::-1], 1),
        )

    return run


OURS = every_layer(clpool.torch, clpool.torch.cat, clpool.torch.split)
THEIRS = every_layer(functional, torch.cat, torch.split)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_sixteen_bit_types_give_float64s_answer(dtype):
    inputs = [whole_numbers(1, 4, 3, 5).sign(), whole_numbers(2, 4, 2, 2).sign()]
    actual = to_second_order(OURS, [x.to(dtype) for x in inputs])
    expected = [y.to(dtype) for y in to_second_order(THEIRS, inputs)]
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@pytest.mark.parametrize("order", [torch.contiguous_format, torch.channels_last], ids=str)
def test_tensors_large_enough_for_the_tuned_kernels_match_and_keep_their_order(order):
    inputs = [whole_numbers(2, 16, 33, 35), whole_numbers(16, 16, 3, 3)]
    inputs = [x.to(torch.float32, memory_format=order) for x in inputs]
    actual = to_second_order(OURS, inputs)
    torch.testing.assert_close(actual, to_second_order(THEIRS, inputs), rtol=0, atol=0)
    results_and_gradients = actual[:7]
    assert all(y.is_contiguous(memory_format=order) for y in results_and_gradients)
