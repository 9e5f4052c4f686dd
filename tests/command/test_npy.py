import io
import struct
from pathlib import Path

import numpy as np
import pytest
from arrays import assert_same, blocks, shuffled


def saved(x, **options):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, x, **options)
    return stream.getvalue()


def with_header(text, data=b""):
    """A version 1 file, aligned to 16 bytes as NumPy did before 1.14."""
    text += " " * (-(len(text) + 11) % 16) + "\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text.encode() + data


def with_shape(shape):
    return with_header(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}", bytes(64))


@pytest.mark.parametrize(
    ("version", "order", "dtype"),
    [(1, "F", "<f4"), (2, "C", ">f4"), (3, "F", ">f8"), (1, "C", ">f2"), (1, "F", ">i8")],
)
def test_every_version_order_and_byte_order_reads_alike(clpool, version, order, dtype):
    clpool.skip_if_device_lacks(dtype)
    x = shuffled(2, 3, 4, 5, dtype=dtype)
    Path("x.npy").write_bytes(saved(np.asarray(x, order=order), version=(version, 0)))
    assert_same(clpool.read("x.npy"), x.astype(x.dtype.name))


@pytest.mark.parametrize(
    "dtype",
    [
        "float16",
        "float32",
        "float64",
        "bool",
        "uint8",
        "int8",
        "uint16",
        "int16",
        "uint32",
        "int32",
        "int64",
    ],
)
def test_the_result_keeps_the_type_and_is_what_numpy_would_write(clpool, dtype):
    clpool.skip_if_device_lacks(dtype)
    x = (shuffled(3, 6, 8, dtype="int64") - 70).astype(dtype)
    clpool.apply("max-pool --kernel 2 --variant general", x)
    assert Path("y.npy").read_bytes() == saved(blocks(x, 2).max(-1))


@pytest.mark.parametrize("shape", [(4, 6), (3, 4, 6), (1, 1, 4, 6), (0, 3, 4, 6)])
def test_the_result_keeps_the_rank(clpool, shape):
    x = shuffled(*shape)
    assert_same(clpool.apply("max-pool --kernel 2", x), blocks(x, 2).max(-1))


@pytest.mark.parametrize("shape", [(3, 4, 6), (2, 3, 4, 6), (2, 1, 4, 6)])
def test_channels_last_arrays_stay_channels_last(clpool, shape):
    x = shuffled(*shape)
    line = "max-pool --kernel 2 --channels-last --indices i.npy --index-format window"
    y = clpool.apply(line, np.moveaxis(x, -3, -1))
    assert_same(np.moveaxis(y, -1, -3), blocks(x, 2).max(-1))
    assert_same(np.moveaxis(np.load("i.npy"), -1, -3), blocks(x, 2).argmax(-1))


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<f4', 'fortran_order': False, 'shape': (2L, 3L), }",
        '{"shape":(2,3,),"fortran_order":False,u"descr":u"<f4"}',
    ],
)
def test_headers_from_python_2_and_other_writers_are_read(clpool, header):
    x = shuffled(2, 3)
    Path("x.npy").write_bytes(with_header(header, x.tobytes()))
    assert_same(clpool.read("x.npy"), x)


def test_a_large_array_is_read_from_a_pipe(clpool):
    x = shuffled(300, 300)
    line = "max-pool /dev/stdin -o y.npy --kernel 1 --variant general"
    clpool(line, input=saved(x).decode("latin-1"), encoding="latin-1")
    assert_same(np.load("y.npy"), x)


@pytest.mark.parametrize(
    ("dtype", "name"),
    [
        *[(name, name) for name in ("complex64", "object")],
        ("U3", "str"),
        ("V2", "void"),
        ("M8[s]", "datetime64"),
        ("f4,i4", "structured"),
    ],
)
def test_other_types_are_refused_by_name(clpool, dtype, name):
    assert f" {name} " in clpool.refusal(saved(np.zeros((2, 2), dtype)))


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "empty"),
        (b"1,2\n3,4\n", "not a .npy, PNG or JPEG"),
        (b"PK\3\4", ".npz"),
        (b"\x93NUMPY\4\0\0\0\0\0", "version 4"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff{", "limit"),
        (with_shape((100000, 100000, 100)), "needs 4000000000000 bytes, but it holds 64"),
        (with_shape((2**40, 2**40)), "too large"),
        (with_shape((2**70, 1)), "shape cannot be read"),
        (with_shape((-1, 4)), "shape cannot be read"),
        (with_shape("(2 2)"), "shape cannot be read"),
        (with_shape((1,) * 9), "more than 8 axes"),
        (with_shape(()), "no axes"),
        (with_header("{'descr': '<f4', 'shape': (1, 1)}"), "no 'fortran_order'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_cause(clpool, contents, cause):
    assert cause in clpool.refusal(contents)


@pytest.mark.parametrize("length", [6, 9, 40, 127, 128, -1])
def test_a_file_cut_short_is_refused(clpool, length):
    assert "cut short" in clpool.refusal(saved(shuffled(4, 4))[:length])
