"""Arrays of integers and bool, against Python's exact arithmetic."""

import os

import numpy as np
import pytest
from arrays import assert_same, blocks, shuffled
from PIL import Image

INTEGERS = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
WINDOW = "--kernel 2 --variant general"


def whole_range(dtype):
    """Random values, and a window of each extreme, in the other byte order."""
    low, high = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    x = np.random.default_rng(1).integers(low, high, (2, 4, 6), dtype, endpoint=True)
    x[0, :2, :2], x[1, :2, :2] = low, high
    return x.astype(x.dtype.newbyteorder())


def exact_sums(x):
    return blocks(x.astype(object), 2).sum(-1)


@pytest.mark.parametrize("dtype", [*INTEGERS, "bool"])
def test_maxima_go_back_to_their_cells(clpool, dtype):
    x = whole_range(dtype)
    y = clpool.apply(f"max-pool {WINDOW} --indices i.npy", x)
    assert_same(y, blocks(x, 2).max(-1).astype(dtype))
    where = np.load("i.npy").reshape(2, -1)
    assert_same(np.take_along_axis(x.reshape(2, -1), where, 1).astype(dtype), y.reshape(2, -1))

    wanted = np.zeros((2, 24), dtype)
    np.put_along_axis(wanted, where, y.reshape(2, -1), 1)
    assert_same(clpool.apply(f"max-unpool {WINDOW} --indices i.npy", y), wanted.reshape(x.shape))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_averages_truncate_and_sums_wrap_around(clpool, dtype):
    x = whole_range(dtype)
    wrapped = (exact_sums(x) % 2**64).astype("uint64").astype(dtype)
    assert_same(clpool.apply(f"sum-pool {WINDOW}", x), wrapped)
    if x.itemsize == 8:
        x //= 8
    sums = exact_sums(x)
    truncated = np.where(sums < 0, -(-sums // 4), sums // 4).astype(dtype)
    assert_same(clpool.apply(f"avg-pool {WINDOW}", x), truncated)


@pytest.mark.parametrize(
    ("dtype", "flag", "wide"),
    [
        ("bool", "", "int64"),
        ("int16", "--dtype int32", "int32"),
        ("uint32", "--dtype int64", "int64"),
    ],
)
def test_sums_in_a_wider_type_are_exact(clpool, dtype, flag, wide):
    x = whole_range(dtype)
    assert_same(clpool.apply(f"sum-pool {WINDOW} {flag}", x), exact_sums(x).astype(wide))


@pytest.mark.parametrize("dtype", ["bool", "int16", "uint32", "uint64"])
def test_parts_keep_every_bit(clpool, dtype):
    x = whole_range(dtype)
    np.save("x.npy", x)
    clpool("split x.npy -o p%d.npy --axis 0")
    assert_same(np.load("p1.npy"), x[1:].astype(dtype))
    clpool("concat zeros=1 p1.npy -o y.npy --axis 0")
    x[0] = 0
    assert_same(np.load("y.npy"), x.astype(dtype))


def test_a_huge_uint64_is_white_in_a_picture(clpool):
    np.save("x.npy", np.array([[7, 2**64 - 1]], "uint64"))
    clpool("max-pool x.npy -o y.png --kernel 1 --variant general")
    assert np.asarray(Image.open("y.png")).tolist() == [[7, 255]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("avg-pool uint64.npy --kernel 2", "may overflow int64"),
        ("adaptive-avg-pool uint64.npy --size 2x3", "may overflow int64"),
        ("global-avg-pool uint64.npy", "may overflow int64"),
        ("sum-pool uint64.npy --kernel 2 --dtype int64", "no wider than uint64"),
        ("sum-pool int64.npy --kernel 2 --dtype int32", "int32"),
        ("sum-pool uint32.npy --kernel 2 --dtype int32", "no wider than uint32"),
        ("avg-pool bool.npy --kernel 2", "convert bool.npy to float32"),
        ("lp-pool uint64.npy --kernel 2 --power 2", "convert uint64.npy to float32"),
        ("concat int64.npy uint64.npy --axis 0", "is uint64, but that of int64.npy is int64"),
    ],
)
def test_what_cannot_be_exact_is_refused(clpool, line, cause):
    for dtype in ("bool", "uint32", "int64", "uint64"):
        np.save(f"{dtype}.npy", np.full((4, 6), 2**62).astype(dtype))
    assert cause in clpool.fails(f"{line} -o y.npy")
    assert not os.path.exists("y.npy")


def test_an_int64_average_that_may_overflow_gets_a_note(clpool):
    x = shuffled(4, 6, dtype="int64")
    for corner, noted in [(-(2**60), False), (-(2**62), True)]:
        x[0, 0] = corner
        np.save("x.npy", x)
        assert ("may overflow" in clpool(f"avg-pool x.npy -o y.npy {WINDOW}").stderr) == noted
