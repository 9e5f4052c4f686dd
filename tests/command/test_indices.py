import numpy as np
import pytest
from arrays import assert_same, blocks, row, shuffled

UNPOOL = "max-unpool y.npy -o back.npy --indices i.npy"


def cells_of_maxima(x):
    """The window-local index, row and column of each 2x2 window's maximum."""
    local = blocks(x, 2).argmax(-1)
    *_, rows, columns = np.indices(local.shape)
    return local, 2 * rows + local // 2, 2 * columns + local % 2


def only_maxima(x, y):
    return np.where(np.isin(x, y), x, np.float32(0))


def wanted_indices(x):
    local, h, w = cells_of_maxima(x)
    n, c, _, _ = np.indices(local.shape)
    plane = h * x.shape[-1] + w
    return {
        "pytorch": plane,
        "torch7": plane + 1,
        "theano": local,
        "chainer": local,
        "onnx": np.ravel_multi_index((n, c, h, w), x.shape),
        "tensorflow": plane * x.shape[1] + c,
    }


@pytest.mark.parametrize("like", ["pytorch", "torch7", "theano", "chainer", "onnx", "tensorflow"])
def test_a_frameworks_indices_are_int64_and_unpool_and_convert(clpool, like):
    x = shuffled(2, 3, 4, 6)
    window = f"--kernel 2 --stride 2 --like {like}"
    y = clpool.apply(f"max-pool --indices i.npy {window}", x)
    assert_same(np.load("i.npy"), wanted_indices(x)[like])
    assert clpool(f"{UNPOOL} {window}").stderr == ""
    assert_same(np.load("back.npy"), only_maxima(x, y))
    clpool(f"convert-indices i.npy -o i.npy --to onnx --size 4x6 {window}")
    assert_same(np.load("i.npy"), wanted_indices(x)["onnx"])


@pytest.mark.parametrize("dtype", ["u1", "i1", ">u2", "<i2", "<u4", ">i4", ">u8"])
def test_indices_of_any_integer_type_are_read(clpool, dtype):
    np.save("y.npy", row(5, 6, 7))
    np.save("i.npy", np.array([1, -1 if "i" in dtype else 2, 4], dtype))
    clpool(f"{UNPOOL} --kernel 2 --dims 1")
    assert_same(np.load("back.npy"), row(0, 5, 0 if "i" in dtype else 6, 0, 7, 0))


@pytest.mark.parametrize(
    ("flags", "total"),
    [
        ("--kernel 255 --index-format window", 0),
        ("--kernel 256 --index-format window", 9),
        ("--kernel 256", 9),
    ],
)
def test_a_byte_of_255_means_none_only_where_it_names_no_cell(clpool, flags, total):
    np.save("y.npy", row(9))
    np.save("i.npy", np.array([255], "uint8"))
    clpool(f"{UNPOOL} --dims 1 {flags}")
    assert np.load("back.npy")[-1] == total


def test_none_is_saved_as_minus_one_unless_a_narrow_type_is_asked_for(clpool):
    line = "max-pool --kernel 1 --stride 2 --dims 1 --like chainer --indices i.npy"
    clpool.apply(line, row(1, 2))
    assert_same(np.load("i.npy"), np.array([0, -1]))
    clpool.apply(f"{line} --index-type uint8", row(1, 2))
    assert_same(np.load("i.npy"), np.array([0, 255], "uint8"))


def test_an_odd_size_needs_size_and_the_failure_says_so(clpool):
    x = np.arange(25, dtype="float32").reshape(5, 5)
    y = clpool.apply("max-pool --kernel 2 --indices i.npy", x)
    assert "--size" in clpool.fails(f"{UNPOOL} --kernel 2")
    clpool(f"{UNPOOL} --kernel 2 --size 5x5")
    assert_same(np.load("back.npy"), only_maxima(x, y))


def test_indices_that_fit_the_wrong_default_size_get_a_note(clpool):
    clpool.apply("max-pool --kernel 2 --ceil --indices i.npy", shuffled(9, 9))
    assert "--size" in clpool(f"{UNPOOL} --kernel 2 --ceil").stderr


def test_adaptive_pooling_is_unpooled(clpool):
    x = shuffled(2, 7, 10)
    y = clpool.apply("adaptive-max-pool --size 3x4 --indices i.npy", x)
    clpool(f"{UNPOOL} --adaptive --size 7x10")
    assert_same(np.load("back.npy"), only_maxima(x, y))


@pytest.mark.parametrize(
    ("indices", "cause"),
    [
        (np.array([0, 77]), "77"),
        (np.array([-5, 2]), "-5"),
        (np.array([0, 2**64 - 1], "uint64"), str(2**64 - 1)),
        (np.array([0, 2, 3]), "the indices in i.npy are 1x1x3"),
        (row(0, 2), "float32"),
    ],
)
def test_bad_indices_fail_with_the_cause(clpool, indices, cause):
    np.save("y.npy", row(1, 2))
    np.save("i.npy", indices)
    assert cause in clpool.fails(f"{UNPOOL} --kernel 2 --dims 1 --size 4")


def test_conversion_never_drops_an_index_silently(clpool):
    line = "convert-indices i.npy -o local.npy --to window --kernel 2 --dims 1 --size 4"
    np.save("i.npy", [-1, 3])
    clpool(line)
    assert np.load("local.npy").tolist() == [-1, 1]
    np.save("i.npy", [3, 3])
    assert "1 indices lie outside their windows" in clpool.fails(line)
