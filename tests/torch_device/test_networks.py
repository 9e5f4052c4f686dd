"""Whole networks train with no fallback, as they do on the CPU. CI takes a few of them."""

import json
import os
import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch
from trainers import NETWORKS, Trainer, gradient, without_chance

HERE = Path(__file__).parent
IS_THOROUGH = bool(os.environ.get("CLPOOL_TEST_ALL"))
ORDERS = [torch.contiguous_format, torch.channels_last]


def some(*names):
    """conda-forge has no torchvision for its newest PyTorch."""
    possible = list(NETWORKS) if find_spec("torchvision") else list(NETWORKS)[:5]
    return [name for name in possible if IS_THOROUGH or name in names]


def distance(a, b):
    """Between two trainers' gradients."""
    return float((gradient(a) - gradient(b)).norm() / gradient(b).norm())


@pytest.mark.parametrize("name", some("Critic", "RoiHead"))
def test_training_follows_the_cpu_in_float64(name):
    network = without_chance(NETWORKS[name]())
    ours, theirs = (Trainer(network, device, torch.float64) for device in ("opencl", "cpu"))
    for _ in range(3):
        batch = network.batch()
        assert ours.step(batch) == pytest.approx(theirs.step(batch), rel=1e-9)
        assert distance(ours, theirs) < 1e-8
    torch.testing.assert_close(
        ours.network.cpu().state_dict(), theirs.network.state_dict(), rtol=1e-8, atol=1e-10
    )


def assert_within_float32_noise(name, order):
    """The measure of noise is how far the CPU's float32 is from float64, on the worst batch."""
    network = without_chance(NETWORKS[name]())
    kinds = ("opencl", torch.float32), ("cpu", torch.float32), ("cpu", torch.float64)
    errors = []
    for _ in range(3):
        batch, trainers = network.batch(), [Trainer(network, *kind, order) for kind in kinds]
        losses = [trainer.step(batch) for trainer in trainers]
        # A loss with a gradient in it jumps where a ReLU flips, between the CPU's two as well.
        assert losses[0] in [pytest.approx(loss, rel=1e-4) for loss in losses[1:]]
        errors.append([distance(each, trainers[2]) for each in trainers[:2]])
    ours, theirs = torch.tensor(errors).T
    # One ReLU that flips on either side moves a gradient far more than rounding does.
    assert ours.min() < 3 * theirs.max() and ours.max() < 0.05, errors


@pytest.mark.parametrize("order", ORDERS if IS_THOROUGH else ORDERS[1:], ids=str)
@pytest.mark.parametrize("name", some("SegNet"))
def test_training_follows_the_cpu_within_float32s_noise(name, order):
    assert_within_float32_noise(name, order)


STEADY_STEPS = """
    import ctypes, json, os
    from trainers import NETWORKS, Trainer
    counter = ctypes.CDLL(os.environ["LD_PRELOAD"])
    names = "bytes_written", "bytes_read", "waits", "buffers_created", "programs_built"
    counts = {name: ctypes.c_size_t.in_dll(counter, name) for name in names}
    for name, fused in json.loads(os.environ["RUNS"]):
        network = NETWORKS[name]()
        trainer = Trainer(network, "opencl", torch.float32, torch.channels_last, fused=fused)
        for step in range(4):
            batch, before = network.batch(), {key: n.value for key, n in counts.items()}
            trainer.step(batch)
        step = {key: n.value - before[key] for key, n in counts.items()}
        print(json.dumps([sum(each.nbytes for each in batch), step, before]))
"""


def test_steady_step_moves_only_the_batch_and_the_loss(run_python, tmp_path):
    counter = tmp_path / "count_calls.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-o", counter, HERE / "count_calls.c"], check=True)
    runs = [*((name, None) for name in some("SegNet")), ("SegNet", True)]
    lines = run_python(STEADY_STEPS, LD_PRELOAD=str(counter), RUNS=json.dumps(runs)).splitlines()
    for run, line in zip(runs, lines, strict=True):
        batch_bytes, step, earlier = json.loads(line)
        assert all(earlier.values())
        moved = {"bytes_written": batch_bytes, "bytes_read": 4, "waits": 1}
        assert step == moved | {"buffers_created": 0, "programs_built": 0}, run


@pytest.mark.skipif(not IS_THOROUGH, reason="Mesa compiles for minutes")
def test_training_on_mesa_as_a_gpu_without_float64(run_python):
    script = """
        import pytest, test_networks
        device = torch.opencl.get_device_properties()
        assert device.kind == "gpu" and not device.has_float64
        for name in "SegNet", "resnet18":
            test_networks.assert_within_float32_noise(name, torch.contiguous_format)
        raise SystemExit(pytest.main(["-q", "test_training.py", "test_tensors.py"]))
    """
    run_python(script, HERE.parent / "portability" / "mesa.sh", "gpu")
