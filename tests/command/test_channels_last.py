"""--channels-last in the commands that do not pool."""

import re
from pathlib import Path

import numpy as np
import pytest
from arrays import assert_same, shuffled
from PIL import Image


def test_every_command_that_takes_an_array_or_a_shape_has_the_flag(clpool):
    commands = clpool("--help").stdout.split("Commands:")[1].split("Flags:")[0]
    helps = [clpool(f"{name} -h").stdout for name in re.findall(r"^  ([a-z-]+) ", commands, re.M)]
    takers = [text for text in helps if re.search(r"\b(IN|SHAPE)\b", text.splitlines()[0])]
    assert len(takers) >= 14
    for text in takers:
        assert "\n  --channels-last " in text, text


@pytest.mark.parametrize(
    ("shape", "output"),
    [
        ("1x112x112x64", "1x56x56x64"),
        ("112x50x3", "56x25x3"),
        ("112x50", "56x25"),
        ("2x9x4 --dims 1", "2x5x4"),
        ("2x8x10x12x3 --dims 3", "2x4x5x6x3"),
    ],
)
def test_shape_keeps_the_channels_at_the_end(clpool, shape, output):
    line = f"shape {shape} --kernel 3 --stride 2 --pad same --like tensorflow --channels-last"
    assert clpool(line).stdout.splitlines()[1].split()[:2] == ["tensorflow", output]


def test_split_and_concat_give_a_picture_the_axes_of_the_arrays(clpool):
    pixels = shuffled(4, 6, 3, dtype="uint8")
    Image.fromarray(pixels).save("in.png")
    clpool("split in.png -o p%d.npy --axis 1 --sizes 2,4 --channels-last")
    assert_same(np.load("p1.npy"), pixels[:, 2:].astype("float32"))
    clpool("split p1.npy -o c%d.png --axis -1 --channels-last")
    assert_same(np.asarray(Image.open("c2.png")), pixels[:, 2:, 2])
    clpool("concat p0.npy in.png -o out.png --axis 1 --channels-last")
    assert_same(np.asarray(Image.open("out.png")), np.hstack([pixels[:, :2], pixels]))


def test_tune_stores_the_entries_of_the_same_layer_in_nhwc(clpool):
    def keys(layer):
        clpool(f"tune avg-pool {layer} --kernel 2 --tuning-file t.txt")
        lines = Path("t.txt").read_text().splitlines()[2:]
        Path("t.txt").unlink()
        return [line.split(" | ")[:3] for line in lines]

    wanted = keys("2x3x8x16 --layout nhwc")
    assert len(wanted) == 2
    assert keys("2x8x16x3 --channels-last") == wanted
