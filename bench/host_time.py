"""Times what one operator costs the host, on tensors too small for their kernels to count."""

import timeit
from collections.abc import Callable
from typing import Any

import clpool.torch
import torch
from torch.nn import functional

CALLS, ROUNDS = 200, 15


def microseconds(function: Callable[[], Any]) -> float:
    """The best round's. A round starts with an empty queue, and does not wait at its end."""
    rounds = timeit.repeat(function, torch.accelerator.synchronize, number=CALLS, repeat=ROUNDS)
    return 1e6 * min(rounds) / CALLS


def main() -> None:
    clpool.torch.register()
    x, w = torch.ones(2, 4, 6, 6, device="opencl"), torch.ones(4, 4, 3, 3, device="opencl")
    y, (mean, variance, weight, bias) = x.clone(), (x.new_ones(4) for _ in range(4))
    operators: dict[str, Callable[[], Any]] = {
        "view": lambda: x.view(-1),
        "empty_like": lambda: torch.empty_like(x),
        "add_": lambda: y.add_(x),
        "add": lambda: x + y,
        "relu": x.relu,
        "sum": x.sum,
        "conv2d": lambda: functional.conv2d(x, w),
        "batch_norm": lambda: functional.batch_norm(x, mean, variance, weight, bias, True),
        "max_pool2d": lambda: functional.max_pool2d(x, 2),
    }
    for name, operator in operators.items():
        print(f'{name} on "opencl": {microseconds(operator):.1f} us')

    small = torch.rand(1, 4, 8, 8, requires_grad=True)
    gy = torch.ones(1, 4, 4, 4)

    def both_passes(pool: Callable[..., Any]) -> float:
        return microseconds(lambda: torch.autograd.grad(pool(small, 2), small, gy))

    ours, theirs = both_passes(clpool.torch.max_pool2d), both_passes(functional.max_pool2d)
    print(
        f"max_pool2d and its gradient on CPU tensors: {ours:.0f} us, {ours / theirs:.1f}x PyTorch's"
    )


if __name__ == "__main__":
    main()
