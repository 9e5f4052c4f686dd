"""Runs examples/segnet.py as a user would."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
from skimage.io import imread

EXAMPLE = Path(__file__).parents[3] / "examples" / "segnet.py"

# Sums run in another order, and training amplifies the rounding: to about 2e-5 in 40 steps.
DRIFT = 1e-3


def train(folder, *options, launcher=(), **environment):
    """Returns the losses, and what the example printed."""
    losses = folder / "losses.json"
    done = subprocess.run(
        [sys.executable, *launcher, EXAMPLE, f"--losses={losses}", *options],
        env={**os.environ, **environment},
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout
    return np.array(json.loads(losses.read_text())), done.stdout


def test_loss_falls_and_follows_pytorch_from_the_same_seed(tmp_path):
    losses, printed = train(tmp_path, "--steps=40", CLPOOL_VERBOSE="1")
    assert losses[-5:].mean() < 0.75 * losses[0]
    assert "40/40" in printed
    for operation in "conv_weights_backward", "max_pool_backward", "max_unpool", "concat":
        assert operation in printed
    assert imread(tmp_path / "segnet.png").shape == (804, 498, 3)

    pytorch, printed = train(tmp_path, "--steps=40", "--backend=pytorch", CLPOOL_VERBOSE="1")
    assert "clpool:" not in printed
    np.testing.assert_allclose(losses, pytorch, rtol=DRIFT)


def test_two_ranks_match_one_with_a_device_each_and_one_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("CLPOOL_DEVICE", raising=False)  # it would give both ranks the same one
    # The ranks meet through files and talk on loopback: a TCP store would listen on every address.
    torchrun = [
        *("-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"),
        *("--rdzv-backend=c10d", "--rdzv-conf=store_type=file"),
        f"--rdzv-endpoint={tmp_path / 'agents'}",
    ]
    environment = {
        "GLOO_SOCKET_IFNAME": "lo",
        "TORCH_DISABLE_SHARE_RDZV_TCP_STORE": "1",
        "OCL_ICD_VENDORS": "pocl.icd",
        "POCL_DEVICES": "pthread basic",
        "CLPOOL_CACHE_DIR": str(tmp_path / "cache"),
        "CLPOOL_VERBOSE": "1",
    }
    meeting = f"--init-method={(tmp_path / 'ranks').as_uri()}"
    two, printed = train(tmp_path, "--steps=8", meeting, launcher=torchrun, **environment)
    assert len(set(re.findall(r"rank \d uses (.*)", printed))) == 2
    assert "compiled" in printed
    one, printed = train(tmp_path, "--steps=8", **environment)
    np.testing.assert_allclose(two, one, rtol=DRIFT / 10)
    assert "compiled" not in printed
