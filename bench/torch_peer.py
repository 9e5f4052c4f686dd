"""Adds PyTorch's times on the CPU to the peer columns of clpool-bench's CSV, in place.

    build/clpool-bench --csv results.csv && python bench/torch_peer.py results.csv

Rows that have a peer already keep the faster one. Run both on an idle machine.
"""

import argparse
import csv
import functools
import os
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch.nn import functional
from torch_conv import convolution

Row = dict[str, str]
Tensors = Sequence[torch.Tensor]
# The inputs that get gradients, and the forward pass.
Layer = tuple[Tensors, Callable[[], Tensors]]

# PyTorch allocates its outputs. Unless freed memory is kept, page faults are most of its time.
KEEP_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(16 << 30)}


def numbers(text: str, separator: str = "x") -> list[int]:
    return [int(number) for number in text.split(separator)]


def noise(workload: Row, result: Row, channels: int, turned: bool = False) -> torch.Tensor:
    batch, size = int(workload["batch_cpu"]), numbers(workload["size"])
    dtype = getattr(torch, result["dtype"])
    if (result["layout"] == "nhwc") != turned:
        return torch.rand(batch, *size, channels, dtype=dtype).movedim(-1, 1).requires_grad_()
    return torch.rand(batch, channels, *size, dtype=dtype).requires_grad_()


def pooling(workload: Row, result: Row) -> Layer:
    op, extra, kernel = workload["op"], workload["extra"], int(workload["kernel"])
    x = noise(workload, result, int(workload["channels"]))
    dims = f"{x.dim() - 2}d"
    if op.startswith("adaptive"):
        return [x], lambda: [getattr(functional, f"{op}_pool{dims}")(x, kernel)]
    window = kernel, int(workload["stride"]), int(workload["pad"])
    if op == "unpool":
        y, indices = getattr(functional, f"max_pool{dims}")(
            x.detach(), *window, return_indices=True
        )
        y.requires_grad_()
        return [y], lambda: [getattr(functional, f"max_unpool{dims}")(y, indices, *window)]
    settings = {"ceil": {"ceil_mode": True}, "exclude_pad": {"count_include_pad": False}, "": {}}
    return [x], lambda: [getattr(functional, f"{op}_pool{dims}")(x, *window, **settings[extra])]


def concat(workload: Row, result: Row) -> Layer:
    sizes, _, turned = workload["extra"].removeprefix("parts=").partition(",")
    parts = [noise(workload, result, size, bool(turned)) for size in numbers(sizes, "+")]
    y = noise(workload, result, sum(numbers(sizes, "+"))).detach()
    if result["pass"] == "forward":
        return [], lambda: [torch.cat([part.detach() for part in parts], 1, out=y)]
    # PyTorch's gradients are views of gy, so its time is that of copying them out.
    pairs = list(zip(parts, y.split(numbers(sizes, "+"), 1), strict=True))
    return [], lambda: [part.detach().copy_(view) for part, view in pairs]


def split(workload: Row, result: Row) -> Layer:
    x = noise(workload, result, int(workload["channels"])).detach()
    kept = numbers(workload["extra"].removeprefix("keep="), ",")
    parts = {channel: torch.rand_like(x[:, :1]) for channel in kept}
    if result["pass"] == "forward":
        return [], lambda: [part.copy_(x[:, c : c + 1]) for c, part in parts.items()]
    zeros = torch.zeros_like(x[:, :1])
    return [], lambda: [torch.cat([parts.get(c, zeros) for c in range(x.shape[1])], 1, out=x)]


# A layer with no inputs to differentiate gives the row's own pass as its forward.
LAYERS: dict[str, Callable[[Row, Row], Layer]] = {
    **dict.fromkeys(["max", "avg", "unpool", "adaptive_max", "adaptive_avg"], pooling),
    "concat": concat,
    "split": split,
    "conv": lambda row, result: (
        [],
        convolution(row, result, noise(row, result, int(row["channels"]))),
    ),
}


def prepare(workload: Row, result: Row) -> Callable[[], object]:
    inputs, forward = LAYERS[workload["op"]](workload, result)
    if not inputs or result["pass"] == "forward":
        return forward
    outputs = forward()
    gradients = [torch.rand_like(output) for output in outputs]
    return functools.partial(torch.autograd.grad, outputs, inputs, gradients, retain_graph=True)


def median_ms(run: Callable[[], object], rounds: int) -> float:
    samples = []
    for _ in range(rounds + 2):
        start = time.perf_counter()
        run()
        samples.append(1e3 * (time.perf_counter() - start))
    return statistics.median(samples[2:])


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("csv", type=Path, help="written by clpool-bench on a CPU device")
    parser.add_argument("--rounds", type=int, default=15, help="samples behind each median")
    args = parser.parse_args()
    if args.rounds < 1:
        parser.error("--rounds must be at least 1")
    if not KEEP_MEMORY.items() <= os.environ.items():
        os.execve(sys.executable, [sys.executable, *sys.argv], {**os.environ, **KEEP_MEMORY})

    table = Path(__file__).with_name("workloads.tsv").read_text().splitlines()
    workloads = {row["name"]: row for row in csv.DictReader(table, delimiter="\t", restval="")}
    results = list(csv.DictReader(args.csv.read_text(encoding="utf-8-sig").splitlines()))
    if not results or any(row.get("workload") not in workloads for row in results):
        parser.error(f"{args.csv} does not hold this benchmark's results")
    for result in results:
        workload = workloads[result["workload"]]
        if workload["op"] not in LAYERS:
            continue
        ms = median_ms(prepare(workload, result), args.rounds)
        print(
            "{workload:18} {pass:8} {layout:6}".format_map(result),
            f"{ms:9.3f} ms; clpool is {ms / float(result['ms']):.2f}x as fast",
            flush=True,
        )
        if result["peer"] in ("", "pytorch") or ms < float(result["peer_ms"]):
            result.update(peer="pytorch", peer_ms=f"{ms:.4f}")
    with args.csv.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(results[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(results)


if __name__ == "__main__":
    main()
