"""Tuning from Python. The tensors are small, and no test depends on which candidate wins."""

import clpool
import numpy as np
import pyopencl
import pyopencl.array
import pytest

X = np.arange(32, dtype=np.float32).reshape(1, 2, 4, 4)


@pytest.fixture
def file(tmp_path):
    clpool.set_tuning_file(tmp_path / "tuning.txt")
    yield tmp_path / "tuning.txt"
    clpool.set_tuning_file(None)


def test_calls_in_the_block_are_tuned_and_saved_and_others_are_not(file):
    with clpool.tuning() as calls:
        parts = clpool.split(X, 1, dim=1)
        clpool.max_pool2d(X[:0], 2)
    clpool.cat(parts, dim=1)
    np.testing.assert_array_equal(parts[1], X[:, 1:])
    assert [call.operation for call in calls] == ["split"]
    assert calls[0].candidates > 1
    assert calls[0].rejected == 0
    assert calls[0].default_ms > 0
    assert file.read_text().count("| split axis=1 ") == 1
    assert "concat" not in file.read_text()


def test_the_time_limit_holds_and_nothing_need_be_saved(file):
    with clpool.tuning(time_limit=1e-9, save=False) as calls:
        clpool.avg_pool2d(X, 2)
    assert calls[0].timed_out
    assert not file.exists()


def test_pyopencl_arrays_follow_a_change_of_file(file):
    context = pyopencl.create_some_context(interactive=False)
    x = pyopencl.array.to_device(pyopencl.CommandQueue(context), X)
    for path in (file, file.with_name("second.txt")):
        clpool.set_tuning_file(path)
        with clpool.tuning(time_limit=1e-9):
            clpool.avg_pool2d(x, 2)
        assert path.read_text().startswith("clpool-tuning")


def test_a_file_that_cannot_be_used_is_explained_before_tuning_and_kept(file):
    file.write_text("my notes")
    with pytest.raises(clpool.Error, match="no tuning file"), clpool.tuning() as calls:
        clpool.avg_pool2d(X, 2)
    assert (calls, file.read_text()) == ([], "my notes")
    clpool.set_tuning_file(False)
    with pytest.raises(clpool.Error, match="turned off"), clpool.tuning():
        clpool.avg_pool2d(X, 2)
