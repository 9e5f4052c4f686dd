"""A small stack gives a result or a refusal, and never a crash."""

import os
import subprocess
import sys

import pytest

# A layer for each variant that keeps large arrays, and for each other family. Values are small
# integers, so that every variant's sums are exact.
LAYERS = """
import sys, threading, zlib
import clpool, numpy as np

def values(*shape, dtype="f4"):
    return np.random.default_rng(0).integers(0, 9, shape).astype(dtype)

def layers():
    x = values(1, 8, 32, 32)
    yield clpool.avg_pool2d(x, 3, 1, 1, divisor_override=1)
    yield clpool.avg_pool2d_backward(x, x, 3, 1, 1, divisor_override=1)
    wide = values(1, 16, 70, 70, dtype="f8").transpose(0, 2, 3, 1).copy().transpose(0, 3, 1, 2)
    y, where = clpool.max_pool2d(wide, 61, 1, return_indices=True, index_format="window")
    yield y
    yield clpool.max_pool2d_backward(y, wide, 61, 1, indices=where, index_format="window")
    yield clpool.adaptive_max_pool2d(values(1, 64, 9, 9), 4, return_indices=True)[1]
    yield clpool.adaptive_max_pool2d(wide, 9, return_indices=True)[1]
    yield clpool.conv2d(x, values(8, 8, 3, 3))
    yield clpool.cat([x, x], 3)
    yield clpool.check_indices(np.zeros((1, 1, 1), "i8"), [2], 2) or x

def report():
    try:
        print([zlib.crc32(result.tobytes()) for result in layers()])
        clpool.max_pool1d(values(1, 1, 4), 5)
    except clpool.Error as error:
        print(error)

if thread_kib := int(sys.argv[1]):
    threading.stack_size(thread_kib << 10)
    threading.Thread(target=report).start()
else:
    report()
"""


def run(limit, thread_kib=0, script=LAYERS, **environment):
    command = [sys.executable, "-c", script, str(thread_kib)]
    done = subprocess.run(
        ["sh", "-c", f'ulimit -s {limit} || exit 77; exec "$@"', "sh", *command],
        env={**os.environ, "CLPOOL_DEVICE": "cpu", "OPENBLAS_NUM_THREADS": "1", **environment},
        capture_output=True,
        text=True,
        timeout=300,
    )
    if done.returncode == 77:
        pytest.skip("the hard limit is lower")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def usual():
    output = run(8192)
    assert output.startswith("[")
    return output


@pytest.mark.parametrize("limit", ["unlimited", 1024, 512, 256, 128])
def test_a_small_limit_gives_the_same_results(usual, limit):
    assert run(limit) == usual


def test_a_limit_too_small_for_the_driver_is_refused():
    assert "raise ulimit -s" in run(96)


@pytest.mark.parametrize(("kib", "device"), [(32, "pthread"), (128, "pthread"), (512, "basic")])
def test_a_small_thread_gets_the_same_results_and_errors(usual, kib, device):
    """PoCL's basic device runs kernels on the calling thread."""
    assert run(8192, kib, POCL_DEVICES=device) == usual


def test_the_checker_refuses_a_thread_that_is_too_small():
    script = LAYERS.replace("clpool.max_pool1d(values(1, 1, 4), 5)", "clpool.check_layer(abs, 1.)")
    assert "48 KiB of stack" in run(8192, 32, script)
