"""Any NumPy array gives what its plain copy gives."""

import tracemalloc

import clpool
import numpy as np
import pytest
from clpool import _runtime
from numpy.testing import assert_array_equal


def channels_last(x):
    return np.ascontiguousarray(x.transpose(0, 2, 3, 1)).transpose(0, 3, 1, 2)


def unaligned(x):
    return np.frombuffer(b"." + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


def packed_field(x):
    records = np.zeros(x.shape, [("value", x.dtype), ("flag", "u1")])
    records["value"] = x
    return records["value"]


IN_PLACE = {
    "plain": lambda x: x,
    "fortran": np.asfortranarray,
    "channels_last": channels_last,
    "sliced": lambda x: x[1:, ::2, 1:, 1::2],
    "reversed": lambda x: x[::-1, :, ::-1, ::-1],
    "broadcast": lambda x: np.broadcast_to(x[:1, :, :1], x.shape),
    "read_only": lambda x: np.frombuffer(x.tobytes(), x.dtype).reshape(x.shape),
}
COPIED = {
    "unaligned": unaligned,
    "packed_field": packed_field,
    "byte_swapped": lambda x: x.astype(x.dtype.newbyteorder()),
}
VIEWS = IN_PLACE | COPIED


@pytest.fixture(params=["as_found", "own_memory"])
def device(request, monkeypatch):
    """Also takes the route of a device with its own memory, whatever the device is."""
    clpool.current_device()
    if request.param == "own_memory":
        monkeypatch.setattr(_runtime.current_runtime(), "works_in_place", False)


@pytest.fixture
def x(rng):
    return rng.integers(-99, 99, (2, 3, 7, 8)).astype(np.float32)


def maxima(x):
    return np.lib.stride_tricks.sliding_window_view(x, (2, 2), (2, 3)).max((4, 5))


@pytest.mark.parametrize("view", VIEWS)
def test_views_give_the_right_values(device, x, view):
    x = VIEWS[view](x)
    assert_array_equal(clpool.max_pool2d(x, 2, 1), maxima(x))
    assert_array_equal(clpool.cat([x, x], 1), np.concatenate([x, x], 1))


def test_adding_into_a_result_keeps_what_it_held(device, x):
    w = np.ones((3, 3, 1, 1), np.float32)
    ggy, _, _ = clpool.conv2d_double_backward((x, 2 * w, None), x, x, w)
    assert_array_equal(ggy, np.broadcast_to(3 * x.sum(1, keepdims=True), x.shape))


def test_a_read_only_mapped_file_works(device, x, tmp_path):
    np.save(tmp_path / "x.npy", x)
    mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
    assert_array_equal(clpool.max_pool2d(mapped, 2, 1), maxima(x))


@pytest.mark.parametrize("view", ["plain", "fortran", "channels_last"])
def test_results_keep_the_memory_order(x, view):
    x = VIEWS[view](x)
    y, indices = clpool.max_pool2d(x, 2, return_indices=True)
    gx = clpool.max_pool2d_backward(np.ascontiguousarray(y), x, 2, indices=indices)
    convolved = clpool.conv2d(x, np.ones((2, 3, 2, 2), np.float32))
    for result in (y, indices, gx, convolved, clpool.cat([x, x], 1), *clpool.split(x, 4, 3)):
        assert_array_equal(np.argsort(result.strides), np.argsort(x.strides))
        assert result.flags.writeable


@pytest.mark.parametrize("view", IN_PLACE)
def test_a_cpu_reads_views_in_place(monkeypatch, view):
    if clpool.current_device().kind != "cpu":
        pytest.skip("other devices need a copy")
    x = IN_PLACE[view](np.ones((2, 4, 256, 256), np.float32))
    for copying in ("clpool_allocate", "clpool_upload"):
        monkeypatch.setattr(_runtime.lib, copying, None)
    tracemalloc.start()
    y = clpool.adaptive_avg_pool2d(x, 1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (y == 1).all()
    assert peak < x.nbytes / 4
