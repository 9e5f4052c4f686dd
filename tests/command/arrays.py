"""Arrays for the tests, and comparisons of them."""

import numpy as np


def shuffled(*shape, dtype="float32"):
    """Distinct small integers in a seeded order, so that no window has a tie."""
    return np.random.default_rng(1).permutation(np.prod(shape)).reshape(shape).astype(dtype)


def row(*values):
    return np.array(values, "float32")


def blocks(x, size):
    """Adds a last axis that holds the cells of each whole size x size block."""
    windows = np.lib.stride_tricks.sliding_window_view(x, (size, size), axis=(-2, -1))
    windows = windows[..., ::size, ::size, :, :]
    return windows.reshape(*windows.shape[:-2], size * size)


def assert_same(got, wanted):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    np.testing.assert_array_equal(got, wanted)
