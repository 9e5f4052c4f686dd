"""The split and concat commands."""

import os

import numpy as np
import pytest
from arrays import assert_same, shuffled
from PIL import Image


def test_uneven_and_empty_parts_join_to_the_input(clpool):
    x = shuffled(4, 30, 5)
    np.save("x.npy", np.asfortranarray(x))
    clpool("split x.npy -o p%d.npy --axis -2 --sizes 19,0,11")
    for number, part in enumerate(np.split(x, [19, 19], axis=1)):
        assert_same(np.load(f"p{number}.npy"), part)
    clpool("concat p0.npy p1.npy p2.npy -o y.npy --axis 1")
    assert_same(np.load("y.npy"), x)


def test_even_parts_have_the_larger_first_and_only_one_mark_is_replaced(clpool):
    x = shuffled(43, dtype="uint8")
    np.save("x.npy", x)
    clpool("split x.npy -o %s%d%d.npy --axis 0 --parts 10")
    for number, part in enumerate(np.array_split(x, 10)):
        assert_same(np.load(f"%s{number}%d.npy"), part)


def test_kept_channels_join_around_a_zero_channel(clpool):
    pixels = shuffled(20, 30, 3, dtype="uint8")
    Image.fromarray(pixels).save("in.png")
    clpool("split in.png -o c%d.png --axis 0 --keep 0,2")
    assert sorted(os.listdir()) == ["c0.png", "c2.png", "in.png"]
    assert_same(np.asarray(Image.open("c2.png")), pixels[..., 2])
    clpool("concat c0.png zeros=1 c2.png -o out.png --axis 0")
    pixels[..., 1] = 0
    assert_same(np.asarray(Image.open("out.png")), pixels)


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("split x.npy -o p%d.npy", 2, "--axis is required"),
        ("split x.npy -o p.npy --axis 0", 2, "needs %d"),
        ("split x.npy -o p%d.npy --axis 0 --sizes 1,,3", 2, "must be a list"),
        ("split x.npy -o p%d.npy --axis 0 --sizes 4 --parts 1", 2, "cannot be used together"),
        ("split x.npy -o p%d.npy --axis 0 --parts 0", 2, "0 parts"),
        ("split x.npy -o p%d.npy --axis 0 --keep 4", 2, "parts are 0 to 3"),
        ("split x.npy -o p%d.npy --axis 2", 1, "no axis 2"),
        ("split x.npy -o p%d.npy --axis 1 --sizes 2,5", 1, "add up to 7 on axis 1"),
        ("split x.npy -o folder%d/p.npy --axis 0 --parts 2", 1, "folder0/p.npy"),
        ("concat x.npy wide.npy -o y.npy --axis 0", 1, "wide.npy: "),
        ("concat zeros=1 -o y.npy --axis 0", 2, "must be a file"),
        ("concat 8.png 16.png -o y.npy --axis 0", 1, "16.png has 16-bit samples"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(clpool, line, status, cause):
    np.save("x.npy", shuffled(4, 6))
    np.save("wide.npy", shuffled(4, 7))
    for bits in (8, 16):
        Image.fromarray(shuffled(4, 6, dtype=f"uint{bits}")).save(f"{bits}.png")
    before = sorted(os.listdir())
    assert cause in clpool.fails(line, status=status)
    assert sorted(os.listdir()) == before
