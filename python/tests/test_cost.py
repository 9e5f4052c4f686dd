"""What keeps awkward calls cheap: which kernels they get, and how many programs."""

import os
import pty
import re
import subprocess
import sys

import clpool
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

CONVOLVE = "clpool.conv2d(np.ones((1, 64, 12, 12), 'f'), np.ones((64, 64, 3, 3), 'f')).max()"


def variants(result):
    assert result.returncode == 0, result.stderr
    return re.findall(r"^clpool: \w+ \[(\w+)\]", result.stderr, re.MULTILINE)


def along_both(reduce, x, size):
    for axis in -1, -2:
        x = reduce(sliding_window_view(x, size, axis=axis), axis=-1)
    return x


def test_a_huge_window_gives_what_two_passes_do(rng):
    x = rng.permutation(420 * 400).reshape(1, 420, 400).astype(np.float32)
    maxima, indices = clpool.max_pool2d(x, 301, 1, return_indices=True)
    assert np.array_equal(maxima, along_both(np.max, x, 301))
    assert np.array_equal(x.ravel()[indices], maxima)
    gx = clpool.max_pool2d_backward(np.ones_like(maxima), x, 301, 1, indices=indices)
    assert np.array_equal(gx.ravel(), np.bincount(indices.ravel(), minlength=x.size))
    means = clpool.avg_pool2d(x, 301, 1)
    np.testing.assert_allclose(means, along_both(np.mean, x.astype(float), 301), rtol=1e-5)


def test_a_huge_window_goes_by_axes_and_is_proved_on_a_small_one(run_python):
    script = "print(clpool.avg_pool2d(np.ones((1, 4000, 4000), 'f'), 2001, 1, 1000)[0, 2000, 0])"
    result = run_python(script, CLPOOL_VERBOSE="1", CLPOOL_PROOF="on")
    assert set(variants(result)) == {"cpu_axes"}
    assert float(result.stdout) == pytest.approx(1001 / 2001)


def test_a_huge_quantised_window_is_proved_on_a_small_one(run_python):
    script = """x = np.full((1, 1, 450, 450), 77, np.uint8)
print(clpool.quantized_avg_pool2d(x, 182, scale=0.5, zero_point=3).max())"""
    result = run_python(script, CLPOOL_PROOF="on")
    assert result.stdout.split() == ["77"], result.stderr


def test_adaptive_windows_of_many_sizes_share_their_programs(run_python):
    result = run_python(
        """
        for side in range(7, 43):
            clpool.adaptive_avg_pool2d(np.ones((2, side, side, 64), "f").transpose(0, 3, 1, 2), 7)
        """,
        CLPOOL_VERBOSE="1",
    )
    assert len(variants(result)) == 36
    assert len(re.findall("(compiled|loaded) in", result.stderr)) == 2


def test_winograd_and_the_workspaces_limit_can_be_set_and_restored(run_python):
    result = run_python(
        f"""
        for change in (
            clpool.allow_winograd,
            lambda: clpool.allow_winograd(False),
            lambda: clpool.set_workspace_limit(64),
            lambda: clpool.set_workspace_limit(None),
        ):
            change()
            assert {CONVOLVE} == 576
        """,
        CLPOOL_VERBOSE="1",
    )
    assert variants(result) == ["cpu_winograd", "cpu_tiles", "general", "cpu_tiles"]


@pytest.mark.parametrize("size", [0, -1, 2**63])
def test_a_wrong_limit_is_refused(size):
    with pytest.raises(ValueError, match="workspace's limit"):
        clpool.set_workspace_limit(size)


@pytest.mark.parametrize("on_terminal", [True, False])
def test_a_long_compile_is_explained_once_and_only_on_a_terminal(tmp_path, on_terminal):
    script = """import clpool, numpy as np
for dtype in "fdeb":
    for size in 2, 3:
        clpool.max_pool2d(np.ones((1, 4, 64, 64), dtype), size)"""
    reader, writer = pty.openpty() if on_terminal else os.pipe()
    caches = {"CLPOOL_CACHE_DIR": str(tmp_path / "own"), "POCL_CACHE_DIR": str(tmp_path)}
    subprocess.run(
        [sys.executable, "-c", script + "\nimport sys; print('end', file=sys.stderr)"],
        env=os.environ | caches,
        stderr=writer,
        check=True,
    )
    lines = os.read(reader, 4096).decode().splitlines()
    os.close(reader)
    os.close(writer)
    assert [line[:25] for line in lines] == ["clpool: compiling kernels"] * on_terminal + ["end"]
