"""Every gradient agrees with central differences, to second order."""

import clpool
import numpy as np
import pytest


def family(name):
    return [getattr(clpool, name + suffix) for suffix in ("", "_backward", "_double_backward")]


def assert_passes(report):
    assert report, str(report)
    assert report.results["gradient"].verdict == "passed"
    assert report.results["second-order"].verdict == "passed"


def distinct(rng, rank):
    shape = (2, 2, *(5, 4, 3)[:rank])
    return 1 + rng.permutation(np.prod(shape)).reshape(shape) / 16


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("name", ["avg_pool", "sum_pool", "adaptive_avg_pool"])
def test_linear_pooling(rng, name, rank):
    forward, backward, double_backward = family(f"{name}{rank}d")
    settings = (2,) if "adaptive" in name else (3, 2, 1)
    report = clpool.check_layer(
        lambda x: forward(x, *settings),
        distinct(rng, rank),
        lambda gy, x: backward(gy, x, *settings),
        lambda ggx, gy, x: double_backward(ggx, *settings),
        piecewise_linear=True,
    )
    assert_passes(report)


@pytest.mark.parametrize("stores_indices", [True, False])
@pytest.mark.parametrize(("name", "rank"), [("max_pool", 2), ("adaptive_max_pool", 1)])
def test_max_pooling(rng, name, rank, stores_indices):
    forward, backward, double_backward = family(f"{name}{rank}d")

    def indices(x):
        return forward(x, 2, return_indices=True)[1] if stores_indices else None

    report = clpool.check_layer(
        lambda x: forward(x, 2),
        distinct(rng, rank),
        lambda gy, x: backward(gy, x, 2, indices=indices(x)),
        lambda ggx, gy, x: double_backward(ggx, x, 2, indices=indices(x)),
        piecewise_linear=True,
    )
    assert_passes(report)


@pytest.mark.parametrize("activation", [None, "relu"])
def test_fractional_pooling(rng, activation):
    forward, backward, double_backward = family("fractional_max_pool2d")
    samples = rng.random((1, 2, 2))

    def pool(x):
        settings = {"samples": samples.repeat(len(x), 0).astype(x.dtype), "activation": activation}
        return forward(x, 2, 3, None, True, **settings)

    report = clpool.check_layer(
        lambda x: pool(x)[0],
        distinct(rng, 2) - 4.97,
        lambda gy, x: backward(gy, x, pool(x)[1]),
        lambda ggx, gy, x: double_backward(ggx, pool(x)[1]),
        piecewise_linear=True,
    )
    assert_passes(report)


def test_lp_pooling(rng):
    forward, backward, double_backward = family("lp_pool2d")
    report = clpool.check_layer(
        lambda x: forward(x, 3, 2, 1),
        distinct(rng, 2),
        lambda gy, x: backward(gy, x, 3, 2, 1),
        lambda ggx, gy, x: double_backward(ggx, gy, x, 3, 2, 1),
    )
    assert_passes(report)


def test_unpooling(rng):
    forward, backward, double_backward = family("max_unpool2d")
    settings = {"kernel_size": 2, "output_size": (5, 4)}
    report = clpool.check_layer(
        lambda y, i: forward(y, i, **settings),
        clpool.max_pool2d(distinct(rng, 2), 2, return_indices=True),
        lambda gx, y, i: (backward(gx, i, **settings), None),
        lambda ggy, _, gx, y, i: double_backward(ggy, i, **settings),
        piecewise_linear=True,
    )
    assert_passes(report)


@pytest.mark.parametrize(
    ("name", "settings", "extra"),
    [
        ("conv1d", {"padding": "same", "dilation": 2}, {}),
        ("conv2d", {"stride": 2, "padding": (1, 0), "groups": 2}, {}),
        ("conv_transpose2d", {"stride": 2, "padding": 1, "groups": 2}, {"output_padding": 1}),
        ("conv3d", {"stride": (1, 2, 1), "padding": 1, "dilation": (2, 1, 1)}, {}),
        ("conv_transpose3d", {"stride": 2, "groups": 2}, {"output_padding": (1, 0, 1)}),
        ("conv_transpose1d", {"dilation": 3}, {"output_padding": 2}),
    ],
)
def test_convolution(rng, name, settings, extra):
    forward, backward, double_backward = family(name)
    rank = int(name[-2])
    w = rng.normal(size=(2, 2 // settings.get("groups", 1), *(3, 2, 2)[:rank]))
    report = clpool.check_layer(
        lambda x, w, b: forward(x, w, b, **settings, **extra),
        (distinct(rng, rank), w, rng.normal(size=2)),
        lambda gy, x, w, b: backward(gy, x, w, **settings),
        lambda *given: (*double_backward(given[:3], *given[3:6], **settings), None),
        parameters=[1, 2],
    )
    assert_passes(report)


def test_split_and_cat(rng):
    x = distinct(rng, 1)
    splitting = clpool.check_layer(
        lambda x: clpool.split(x, 3, -1),
        x,
        lambda a, b, x: clpool.split_backward([a, b], x, 3, -1),
        lambda ggx, *_: clpool.split(ggx, 3, -1),
        piecewise_linear=True,
    )
    assert_passes(splitting)
    joining = clpool.check_layer(
        lambda *parts: clpool.cat(parts, 1),
        (x, x[:, :1]),
        lambda gy, *parts: clpool.cat_backward(gy, parts, 1),
        lambda a, b, *_: clpool.cat([a, b], 1),
        piecewise_linear=True,
    )
    assert_passes(joining)
