"""The command's rows of docs/limits.md, each at its edge and one past it."""

import os
import re
import resource
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from arrays import assert_same, shuffled
from PIL import Image

MIB = 1 << 20
SANITIZED = "ASAN_OPTIONS" in os.environ  # the sanitizer itself reserves terabytes


def within(limit):
    """Options that start the command as after ulimit -v."""
    if SANITIZED:
        return {}
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit))}


def npy(shape, header_size=0, data=b""):
    text = f"{{'descr':'<f4','fortran_order':False,'shape':{shape}}}".ljust(header_size)
    return b"\x93NUMPY\2\0" + struct.pack("<I", len(text)) + text.encode() + data


def chunk(name, data):
    return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))


def png(height, width, data=b"", bits=1, colour=0, before_data=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, colour, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + before_data + chunk(b"IDAT", data) + chunk(b"IEND", b"")


def jpeg(height, width, kind=0xC0):
    """Only the headers of a frame and a scan."""
    frame = struct.pack(">BBHBHHB", 0xFF, kind, 11, 8, height, width, 1) + b"\1\x11\0"
    return b"\xff\xd8" + frame + b"\xff\xda\0\x08\1\1\0\0\x3f\0"


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (npy((500000, 500000)), "needs 1000000000000 bytes"),
        (png(10**6, 10**6, bits=16, colour=6), "too short"),
        (png(1, 2**31 - 1, bits=16, colour=6), "too short"),
        (png(1, 1, before_data=b"\x7f\xff\xff\xfftEXt"), "damaged PNG"),
        (jpeg(65500, 65500), "too short"),
        (jpeg(65500, 65500, kind=0xC2), "too short"),
        (jpeg(65500, 65500, kind=0xC9), "268435456 pixels"),
    ],
    ids=["npy", "png", "png row", "png chunk", "jpeg", "progressive", "arithmetic"],
)
def test_100_bytes_that_claim_far_more_allocate_nothing(clpool, contents, cause):
    assert len(contents) <= 100
    Path("input").write_bytes(contents.ljust(100, b"\0"))
    assert cause in clpool.fails("max-pool input -o y.npy --kernel 1", **within(64 * MIB))


def test_a_npy_header_has_one_mebibyte(clpool):
    x = shuffled(2, 3)
    Path("x.npy").write_bytes(npy(x.shape, MIB, x.tobytes()))
    assert_same(clpool.read("x.npy"), x)
    assert "the limit is 1048576" in clpool.refusal(npy(x.shape, MIB + 1, x.tobytes()))


def test_an_array_has_eight_axes(clpool):
    x = shuffled(*[2] * 8)
    np.save("x.npy", x)
    clpool("concat x.npy x.npy -o y.npy --axis 7")
    assert_same(np.load("y.npy"), np.concatenate([x, x], 7))
    assert "more than 8 axes" in clpool.refusal(npy((1,) * 9, data=bytes(4)))


def test_a_picture_has_2_to_the_28_pixels(clpool):
    """Reading the largest takes a gigabyte, so it is enough that its bad data is reached."""
    junk = bytes(1 << 16)
    assert "IDAT" in clpool.refusal(png(1 << 14, 1 << 14, junk))
    assert "268435456 pixels" in clpool.refusal(png(1, (1 << 28) + 1, junk))


def test_a_png_may_have_sides_of_over_a_million(clpool):
    Image.new("L", (1_000_001, 1), 7).save("x.png")
    clpool("max-pool x.png -o y.png --kernel 1 --variant general")
    assert Image.open("y.png").getcolors() == [(1_000_001, 7)]


def test_a_jpeg_has_sides_of_65500(clpool):
    line = "max-pool x.npy -o y.jpg --kernel 1 --variant general"
    np.save("x.npy", np.zeros((1, 65500), "float32"))
    clpool(line)
    assert clpool.read("y.jpg").shape == (1, 1, 65500)
    np.save("x.npy", np.zeros((1, 65501), "float32"))
    assert "65500 pixels" in clpool.fails(line)
    assert "65500 pixels" in clpool.refusal(jpeg(1, 65501))


@pytest.mark.skipif(SANITIZED, reason="needs ulimit -v")
@pytest.mark.parametrize("side", [24_000, 33_000, 1_000_000])
def test_a_result_that_does_not_fit_is_refused(clpool, side):
    """The first fits once but not twice. The driver's own needs grow with its threads."""
    np.save("x.npy", np.ones((1, 1), "float32"))
    np.save("i.npy", np.zeros((1, 1), "int64"))
    line = f"max-unpool x.npy --indices i.npy -o y.npy --kernel {side}"
    message = clpool.fails(line, env={"POCL_MAX_PTHREAD_COUNT": "2"}, **within(4096 * MIB))
    assert re.search("not enough memory|no buffer of|largest allocation", message)
    assert not Path("y.npy").exists()
