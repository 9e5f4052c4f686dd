"""A device that cannot run the kernels is passed over, and the command says why."""

import os

import numpy as np
import pytest

REASONS = {
    "embedded": "no 64-bit integers",
    "embedded with long, finite": "no infinity",
    "few arguments": "allows 256 bytes of kernel arguments",
    "big-endian": "big-endian",
    "no compiler": "no compiler",
    "unavailable": "not available",
    "old language": "OpenCL C 1.1",
    "ancient": "OpenCL 1.0",
}
POOL = "max-pool x.npy -o y.npy --kernel 2"


@pytest.fixture(autouse=True)
def x(clpool):
    np.save("x.npy", np.float32([[[[1, 4], [3, 2]]]]))


def with_gpu(flaw, **more):
    driver = os.environ["CLPOOL_UNFIT_DRIVER"]
    return {"LD_PRELOAD": driver, "CLPOOL_TEST_FLAW": flaw, "CLPOOL_DEVICE": "", **more}


@pytest.mark.parametrize("flaw", REASONS)
def test_it_has_no_position_and_is_listed_with_its_reason(clpool, flaw):
    fit, unfit = clpool("devices", env=with_gpu(flaw)).stdout.split("passed over: Phone\n")[:2]
    assert fit == clpool("devices").stdout.split("passed over")[0]
    assert REASONS[flaw] in unfit


def test_an_embedded_gpu_with_all_that_it_takes_is_preferred(clpool):
    listing = clpool("devices", env=with_gpu("embedded with long")).stdout
    assert ": Phone\n" in listing
    assert "passed over: Phone" not in listing


def test_the_next_device_does_the_work(clpool):
    said = clpool(POOL, env=with_gpu("embedded", CLPOOL_VERBOSE="1")).stderr
    assert np.load("y.npy").item() == 4
    assert "passed over Phone" in said
    assert REASONS["embedded"] in said


@pytest.mark.parametrize("request_", ["phone", "abacus"])
def test_asking_for_it_gives_the_reason(clpool, request_):
    message = clpool.fails(f"{POOL} --device {request_}", env=with_gpu("few arguments"))
    assert REASONS["few arguments"] in message
    assert ("cannot run clpool's kernels" in message) == (request_ == "phone")


@pytest.mark.parametrize("line", ["devices", POOL, f"{POOL} --device gpu"])
def test_with_no_other_device_the_error_gives_the_reason(clpool, line):
    message = clpool.fails(line, env=with_gpu("embedded", CLPOOL_TEST_ALL_FLAWED="1"))
    assert REASONS["embedded"] in message
