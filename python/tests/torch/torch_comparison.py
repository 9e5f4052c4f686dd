"""Runs one call in PyTorch and in clpool.torch, and compares results and gradients."""

import clpool.torch
import torch
from torch.nn import functional

CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}


def original(name):
    return getattr(torch if name in ("cat", "split") else functional, name)


def whole_numbers(*shape, dtype=torch.float64):
    """Sums of these are exact, and maxima tie often."""
    return torch.randint(-4, 5, shape).to(dtype)


def stored_somehow(random, x, rank=2):
    """The same values: contiguous, channels-last, or as a view with gaps and an offset."""
    choice = random.randrange(3)
    # PyTorch's 3-D layers refuse a sample whose four axes are in 2-D's channels-last order.
    if choice == 0 and x.dim() in CHANNELS_LAST and x.dim() >= rank + 2:
        return x.contiguous(memory_format=CHANNELS_LAST[x.dim()])
    if choice == 1:
        return torch.stack([torch.full_like(x, 99), x], -1)[..., 1]
    return x


def to_second_order(function, inputs):
    """Results, then gradients of the inputs, then gradients of those for inputs and seeds."""
    inputs = [x.detach().requires_grad_(x.is_floating_point()) for x in inputs]
    results = function(*inputs)
    found = [results] if isinstance(results, torch.Tensor) else list(results)
    leaves = [x for x in inputs if x.requires_grad]
    generator = torch.Generator().manual_seed(1)
    outputs = found
    for _ in range(2 if leaves else 0):
        outputs = [y for y in outputs if y.requires_grad]
        seeds = [torch.randint(-3, 4, y.shape, generator=generator).to(y.dtype) for y in outputs]
        seeds = [seed.requires_grad_() for seed in seeds]
        outputs = torch.autograd.grad(
            outputs, leaves, seeds, create_graph=True, materialize_grads=True
        )
        found, leaves = [*found, *outputs], [*leaves, *seeds]
    return found


def assert_same(name, inputs, *args, tolerance=0.0, **kwargs):
    def run(function):
        if name == "cat":
            return to_second_order(lambda *parts: function(parts, *args, **kwargs), inputs)
        return to_second_order(lambda *tensors: function(*tensors, *args, **kwargs), inputs)

    call = f"{name} of {[(tuple(x.shape), x.stride()) for x in inputs]}, {args}, {kwargs}"
    torch.testing.assert_close(
        run(getattr(clpool.torch, name)),
        run(original(name)),
        rtol=tolerance,
        atol=tolerance,
        equal_nan=True,
        msg=lambda difference: f"{call}\n{difference}",
    )
