"""Times whole training steps on "opencl", in turns with PyTorch on the same CPU, or with CUDA.

A step uploads a batch, runs both passes in float32, clips the gradients, updates with Adam and
reads the loss. A NETWORK is one of networks.py's, or a classifier or segmenter of torchvision's.
"""

import argparse
import collections
import csv
import ctypes
import statistics
import time
from importlib.util import find_spec
from typing import Any

import clpool.torch
import torch
from clpool import _runtime, _structs
from networks import NETWORKS, Trainer, at_full_size
from peer_race import choose_gpu
from peers import restart_in_environment

LAYOUTS = {"nchw": torch.contiguous_format, "nhwc": torch.channels_last}
COLUMNS = "network", "layout", "batch", "first_s", "ms", "peer_ms", "lead"
SPIN_SECONDS = 0.05  # a peer's threads go on spinning for less than this


class Breakdown:
    """The kernels' time by operation. Recording it slows the host, so leads are then too low."""

    def __init__(self) -> None:
        self.ms: collections.Counter[str] = collections.Counter()
        self.launches: collections.Counter[str] = collections.Counter()
        self.callback = ctypes.CFUNCTYPE(None, ctypes.POINTER(_structs.Profile), ctypes.c_void_p)(
            self.record
        )
        _runtime._current[:] = [_runtime.Runtime(on_profile=self.callback)]

    def record(self, profile: Any, _: Any) -> None:
        name = f"{profile[0].operation.decode()} [{profile[0].variant.decode()}]"
        self.ms[name] += profile[0].kernel_ms
        self.launches[name] += 1

    def show(self, trainer: Trainer, batch: Any) -> None:
        self.ms.clear()
        self.launches.clear()
        trainer.step(batch)
        torch.accelerator.synchronize()
        for name, ms in [*self.ms.most_common(16), ("all kernels", self.ms.total())]:
            print(f"{ms:12.1f} ms {self.launches[name] or self.launches.total():6}  {name}")


def seconds(trainer: Trainer, batch: Any) -> float:
    time.sleep(SPIN_SECONDS)
    start = time.perf_counter()
    trainer.step(batch)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", metavar="NETWORK")
    parser.add_argument("--layout", choices=list(LAYOUTS))
    parser.add_argument("--batch", type=int, help="default: each network's own")
    parser.add_argument("--rounds", type=int, default=5, help="the median counts (default: 5)")
    parser.add_argument("--fused", action="store_true", help="fused Adam, for both")
    parser.add_argument("--breakdown", action="store_true", help="list the kernels' time too")
    parser.add_argument("--csv", metavar="FILE")
    options = parser.parse_args()
    restart_in_environment()
    clpool.torch.register()
    breakdown = Breakdown() if options.breakdown else None
    device = clpool.current_device()
    peer = "cuda" if choose_gpu(device.name) else "cpu"
    torch.backends.cudnn.allow_tf32, torch.backends.cudnn.benchmark = False, True
    print(f"{device.name}, against PyTorch {torch.__version__} on {peer}")
    print(*(f"{column:>14}" for column in COLUMNS), sep="")

    rows = []
    for name in options.networks or list(NETWORKS)[: None if find_spec("torchvision") else 5]:
        torch.manual_seed(0)
        network = at_full_size(name)
        network.shape = options.batch or network.shape[0], *network.shape[1:]
        batch = network.batch()
        for layout in [options.layout] if options.layout else LAYOUTS:
            pair = [
                Trainer(network, place, torch.float32, LAYOUTS[layout], fused=options.fused or None)
                for place in ("opencl", peer)
            ]
            first, *rest = [[seconds(t, batch) for t in pair] for _ in range(options.rounds + 2)]
            ours, theirs = (1e3 * statistics.median(each) for each in zip(*rest[1:], strict=True))
            figures = [round(n, 2) for n in (first[0], ours, theirs, theirs / ours)]
            rows.append([name, layout, network.shape[0], *figures])
            print(*(f"{cell:>14}" for cell in rows[-1]), sep="", flush=True)
            if breakdown:
                breakdown.show(pair[0], batch)
    for layout in LAYOUTS:
        if leads := [float(str(row[-1])) for row in rows if row[1] == layout]:
            mean = statistics.geometric_mean(leads)
            print(f"{layout}: {mean:.2f}x the peer's speed, and {min(leads)}x at the lowest")
    if options.csv:
        with open(options.csv, "w", newline="") as file:
            csv.writer(file).writerows([COLUMNS, *rows])


if __name__ == "__main__":
    main()
