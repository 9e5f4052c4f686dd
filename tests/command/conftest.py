"""Each test runs the built command, named by CLPOOL_COMMAND, in an empty folder of its own."""

import os
import shlex
import subprocess

import numpy as np
import pytest


class Command:
    def __init__(self):
        self.path = os.path.abspath(os.environ["CLPOOL_COMMAND"])

    def run(self, line, env=None, **options):
        return subprocess.run(
            [self.path, *shlex.split(line)],
            capture_output=True,
            text=True,
            env={**os.environ, **(env or {})},
            check=False,
            **options,
        )

    def __call__(self, line, **options):
        """Runs a line that must succeed."""
        done = self.run(line, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def fails(self, line, status=1, **options):
        """Runs a line that must fail, and returns its message."""
        done = self.run(line, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr

    def skip_if_device_lacks(self, dtype):
        if np.dtype(dtype).name == "float64" and "without float64" in self("devices").stdout:
            pytest.skip("the device has no float64")

    def apply(self, line, x):
        """Runs a subcommand on x, and returns the result."""
        np.save("x.npy", x)
        self(f"{line} x.npy -o y.npy")
        return np.load("y.npy")

    def read(self, path):
        """What the command makes of a file."""
        self(f"max-pool {path} -o read.npy --kernel 1 --variant general")
        return np.load("read.npy")

    def refusal(self, contents):
        """Why the command does not take a file of these bytes."""
        with open("input", "wb") as file:
            file.write(contents)
        message = self.fails("max-pool input -o out.npy --kernel 1")
        assert message.startswith("clpool: input: ")
        assert not os.path.exists("out.npy")
        return message


@pytest.fixture
def clpool(tmp_path, monkeypatch):
    command = Command()
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("CLPOOL_VERBOSE", raising=False)
    monkeypatch.setenv("CLPOOL_TUNING_FILE", "off")
    return command


@pytest.fixture
def no_driver(tmp_path):
    """An environment in which the OpenCL loader finds no driver."""
    (tmp_path / "vendors").mkdir()
    return {"OCL_ICD_VENDORS": str(tmp_path / "vendors"), "OCL_ICD_FILENAMES": ""}
