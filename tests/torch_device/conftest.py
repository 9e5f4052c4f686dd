"""These tests add the device to PyTorch, so they have a process of their own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import clpool.torch
import pytest
import torch

os.environ["CLPOOL_TUNING_FILE"] = "off"
clpool.torch.register()


@pytest.fixture(autouse=True)
def stays_on_the_device(monkeypatch):
    monkeypatch.setenv("CLPOOL_TORCH_FALLBACK", "error")
    torch.manual_seed(0)


@pytest.fixture
def run_python():
    """Runs a script that may import from this folder, and gives what it printed."""

    def run(script, *launcher, register=True, **environment):
        start = "import torch, clpool.torch; clpool.torch.register()\n" if register else ""
        done = subprocess.run(
            [*launcher, sys.executable, "-c", start + textwrap.dedent(script)],
            env={**os.environ, **environment},
            cwd=Path(__file__).parent,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
