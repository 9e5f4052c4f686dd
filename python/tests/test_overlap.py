"""No two buffers wrap the same host memory: OpenCL leaves the results of that undefined."""

import threading
from concurrent.futures import ThreadPoolExecutor

import clpool
import numpy as np
import pytest
from clpool import _runtime
from clpool._library import lib
from numpy.testing import assert_array_equal


@pytest.fixture(autouse=True)
def wraps(monkeypatch):
    """Refuses to wrap what a buffer that is not yet released has."""
    if not _runtime.current_runtime().works_in_place:
        pytest.skip("this device gets copies")
    wrap, made, lock = lib.clpool_wrap, [], threading.Lock()

    def checked(runtime, tensor, start):
        end = start + lib.clpool_tensor_bytes(tensor)
        with lock:
            made[:] = [each for each in made if each[0].buffer]
            assert not any(first < end and start < last for _, first, last in made)
            wrap(runtime, tensor, start)
            made.append((tensor, start, end))

    monkeypatch.setattr(lib, "clpool_wrap", checked)
    yield
    assert not any(tensor.buffer for tensor, _, _ in made)


@pytest.fixture
def x(rng):
    return rng.integers(-9, 9, (4, 3, 5)).astype(np.float32)


VIEWS = {
    "same": lambda x: [x, x],
    "nested": lambda x: [x[1:2], x, x[2:3]],
    "chained": lambda x: [x[2:], x[:2], x[1:3]],
    "interleaved": lambda x: [x[:, :, 1::2], x[:, :, :4:2]],
    "reversed": lambda x: [x[::-1, :, ::-1], x[1:]],
    "adjacent": lambda x: [x[1:2], x[:1], x[2:]],
    "many": lambda x: [x[:, i % 3] for i in range(20)],
}


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("views", VIEWS)
def test_views_in_one_call_are_read_in_place(monkeypatch, x, views, dtype):
    monkeypatch.setattr(lib, "clpool_upload", None)
    parts = VIEWS[views](x.astype(int).astype(dtype))
    assert_array_equal(clpool.cat(parts), np.concatenate(parts))


def test_views_of_different_types_share_a_buffer():
    records = np.zeros((1, 1, 2), [("gap", "f4"), ("value", "f4"), ("index", "i8")])
    records["value"], records["index"] = [5, 7], [1, 2]
    y = clpool.max_unpool1d(records["value"], records["index"], 2)
    assert y.tolist() == [[[0, 5, 7, 0]]]


def test_views_that_together_pass_the_largest_buffer_still_work(monkeypatch, x):
    monkeypatch.setattr(_runtime.current_runtime(), "largest_buffer", x[:3].nbytes)
    sizes, wrap = [], lib.clpool_wrap
    monkeypatch.setattr(lib, "clpool_wrap", lambda *a: (sizes.append(a[1].shape[0]), wrap(*a)))
    parts = [x[:3, :, :1], x[2:, :, :1]]
    assert_array_equal(clpool.cat(parts), np.concatenate(parts))
    assert max(sizes) <= x[:3].nbytes


@pytest.mark.parametrize(
    ("mine", "copies"), [(np.s_[:3], 0), (np.s_[1:2], 0), (np.s_[2:], 1), (np.s_[:], 1)]
)
def test_memory_that_another_thread_has_wrapped_is_shared_or_copied(monkeypatch, x, mine, copies):
    concat, upload, uploads = lib.clpool_concat, lib.clpool_upload, []

    def with_another_call_meanwhile(*arguments):
        monkeypatch.setattr(lib, "clpool_concat", concat)
        with ThreadPoolExecutor() as thread:
            assert_array_equal(thread.submit(clpool.cat, [x[mine]]).result(), x[mine])
        concat(*arguments)

    monkeypatch.setattr(lib, "clpool_concat", with_another_call_meanwhile)
    monkeypatch.setattr(lib, "clpool_upload", lambda *a: uploads.append(upload(*a)))
    assert_array_equal(clpool.cat([x[:3]]), x[:3])
    assert len(uploads) == copies


def test_many_threads_read_one_array(x):
    def is_right(number):
        part = x[number % 3 : 3 + number % 2]
        return np.array_equal(clpool.cat([part, part]), np.concatenate([part, part]))

    with ThreadPoolExecutor(8) as threads:
        assert all(threads.map(is_right, range(600)))
