"""Each subcommand and window flag reaches the library. Its own tests cover the arithmetic."""

import numpy as np
import pytest
from arrays import assert_same, blocks, row, shuffled

NAN, INF = np.nan, np.inf


@pytest.mark.parametrize(
    ("line", "reduce"),
    [
        ("avg-pool --kernel 2", lambda x: blocks(x, 2).mean(-1)),
        ("sum-pool --kernel 4", lambda x: blocks(x, 4).sum(-1)),
        ("max-pool --kernel 1x8", lambda x: x.max(-1, keepdims=True)),
        ("max-pool --kernel 2x1x1", lambda x: x.max(1, keepdims=True)),
        ("adaptive-max-pool --size 1x2", lambda x: blocks(x, 4).max(-1)),
        ("adaptive-avg-pool --size 2x4", lambda x: blocks(x, 2).mean(-1)),
        ("global-max-pool", lambda x: x.max((2, 3), keepdims=True)),
        ("global-avg-pool", lambda x: x.mean((2, 3), keepdims=True)),
        ("global-avg-pool --dims 3", lambda x: x.mean((1, 2, 3), keepdims=True)),
    ],
)
def test_each_pooling_matches_numpy(clpool, line, reduce):
    x = shuffled(3, 2, 4, 8)
    assert_same(clpool.apply(line, x), reduce(x))


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("max-pool --kernel 3 --stride 2", [3]),
        ("max-pool --kernel 3 --stride 2 --ceil", [3, 4]),
        ("max-pool --kernel 3 --stride 2 --pad 1", [2, 4]),
        ("max-pool --kernel 3 --stride 2 --pad same", [3, 4]),
        ("max-pool --kernel 3 --stride 2 --pad same-lower", [2, 4]),
        ("max-pool --kernel 3 --stride 2 --pad valid --like chainer", [3]),
        ("max-pool --kernel 2 --stride 1 --dilation 2", [3, 4]),
        ("max-pool --kernel 2 --pad-low 1", [1, 3]),
        ("max-pool --kernel 3 --pad-high 2", [3, 4]),
        ("max-pool --kernel 2 --pad-high 0 --pad 1", [1, 3]),
        ("max-pool --kernel 1 --stride 2 --ceil --ceil-rule keep", [1, 3, -INF]),
        ("max-pool --kernel 5 --empty-rule allow", []),
        ("max-pool --kernel 2 --like onnx", [2, 3, 4]),
        ("max-pool --kernel 3 --like chainer", [3, 4]),
        ("max-pool --kernel 3 --like chainer --floor", [3]),
        ("max-pool --floor --kernel 3 --like chainer", [3]),
        ("avg-pool --kernel 2 --pad 1", [0.5, 2.5, 2]),
        ("avg-pool --kernel 2 --pad 1 --exclude-pad", [1, 2.5, 4]),
        ("avg-pool --kernel 2 --pad 1 --stride 2 --like onnx", [1, 2.5, 4]),
        ("avg-pool --include-pad --kernel 2 --pad 1 --stride 2 --like onnx", [0.5, 2.5, 2]),
        ("avg-pool --kernel 8 --stride 8 --ceil --whole-window", [1.25]),
        ("avg-pool --kernel 2 --divisor -4", [-0.75, -1.75]),
    ],
)
def test_window_flags_override_the_preset_in_any_order(clpool, line, wanted):
    assert_same(clpool.apply(f"{line} --dims 1 --variant general", row(1, 2, 3, 4)), row(*wanted))


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [("--power 2", 5), ("--power 1", -1), ("--power 1 --lp-rule norm", 7)],
)
def test_lp_pooling_takes_a_power_and_a_rule(clpool, flags, wanted):
    y = clpool.apply(f"lp-pool --kernel 2 --dims 1 {flags}", row(3, -4))
    np.testing.assert_allclose(y, [wanted], rtol=1e-6)


@pytest.mark.parametrize(
    ("rule", "index"), [("last", 3), ("first", 1), ("skip", 2), ("first-cell", 2)]
)
def test_the_nan_rule_chooses_the_index(clpool, rule, index):
    clpool.apply(
        f"max-pool --kernel 5 --dims 1 --nan-rule {rule} --indices i.npy", row(1, NAN, 9, NAN, 2)
    )
    assert np.load("i.npy").tolist() == [index]


def test_a_window_that_the_framework_refuses_is_pooled_with_a_note(clpool):
    np.save("x.npy", row(1, 2))
    done = clpool("max-pool x.npy -o y.npy --dims 1 --kernel 3 --pad 2 --like pytorch")
    assert done.stderr.startswith("clpool: note: PyTorch")
    assert_same(np.load("y.npy"), row(1, 2))


@pytest.mark.parametrize(
    ("shape", "flags", "cause"),
    [
        ((8,), "--kernel 2", "--dims"),
        ((1, 1, 2, 2, 2), "--kernel 2", "--dims"),
        ((4, 4), "--kernel 17", "17"),
        ((4, 4), "--kernel 2 --variant fastest", "fastest"),
        ((4, 4), "--kernel 2 --device abacus", "abacus"),
    ],
)
def test_what_cannot_be_pooled_fails_with_the_cause(clpool, shape, flags, cause):
    np.save("x.npy", shuffled(*shape))
    assert cause in clpool.fails(f"max-pool x.npy -o y.npy {flags}")
