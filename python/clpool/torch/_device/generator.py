"""The device's one stream of random numbers: a seed, and how much of it has been used."""

import threading

import torch

from ... import _structs as c

state = c.Random(torch.initial_seed())
_lock = threading.Lock()


def take(count: int, generator: torch.Generator | None) -> c.Random:
    """The place of the next `count` numbers. A CPU generator gives a seed of its own instead."""
    if generator is not None:
        return c.Random(int(torch.randint(2**62, (), generator=generator, device="cpu")))
    with _lock:
        taken = c.Random(state.seed, state.offset)
        state.offset += count
    return taken
