"""The benchmark's networks, and what it takes to compare their training."""

import copy
import sys
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).parents[2] / "bench"))
from networks import NETWORKS, Network, Published, Trainer, from_torchvision  # noqa: F401


def without_chance(network):
    """The device's generator is not the CPU's, so only this can be compared."""
    network = copy.deepcopy(network)
    for layer in network.modules():
        for name in "p", "drop_prob":
            if isinstance(getattr(layer, name, None), float):
                setattr(layer, name, 0.0)
    return network


def gradient(trainer):
    return torch.cat([each.grad.cpu().double().flatten() for each in trainer.network.parameters()])
