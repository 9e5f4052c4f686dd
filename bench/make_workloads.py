"""Prints a table of workloads for clpool-bench: real networks' layers, or layers drawn at random.

Each layer has a row at batch 1 and one at a training batch.
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from networks import at_full_size
from torch.overrides import TorchFunctionMode

# op, channels, size, kernel, stride, pad, extra
Layer = tuple[str, int, str, str, str, str, str]
REAL = """
    resnet18 resnext50_32x4d mobilenet_v2 efficientnet_b0 regnet_y_400mf convnext_tiny densenet121
    googlenet inception_v3 squeezenet1_1 deeplabv3_mobilenet_v3_large vgg11 alexnet UNet Sppf
"""
CPU_BATCH, GPU_BATCH = 8, 64


def axes(value: Any) -> str:
    numbers = list(value) if isinstance(value, list | tuple) else [value]
    return "x".join(map(str, numbers if len(set(numbers)) > 1 else numbers[:1]))


def conv_extra(outputs: int, groups: int, dilation: int) -> str:
    settings = {"groups": groups, "dilation": dilation}
    return ",".join([f"out={outputs}", *(f"{key}={n}" for key, n in settings.items() if n > 1)])


class Recorder(TorchFunctionMode):
    def __init__(self) -> None:
        self.layers: list[Layer] = []

    def __torch_function__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        if describe := getattr(self, function.__name__, None):
            op, kernel, stride, pad, extra = describe(*args[1:], **kwargs or {})
            _, channels, height, width = args[0].shape
            geometry = axes(kernel), axes(stride or kernel), axes(pad)
            self.layers.append((op, channels, f"{height}x{width}", *geometry, extra))
        return function(*args, **kwargs or {})

    def conv2d(self, w: Any, _: Any, stride: Any, pad: Any, dilation: Any, groups: int) -> Any:
        return "conv", w.shape[2:], stride, pad, conv_extra(len(w), groups, dilation[0])

    def max_pool2d(self, kernel: Any, stride: Any = None, padding: Any = 0, **rest: Any) -> Any:
        return "max", kernel, stride, padding, "ceil" if rest.get("ceil_mode") else ""

    def avg_pool2d(self, kernel_size: Any, stride: Any = None, padding: Any = 0, *_: Any) -> Any:
        return "avg", kernel_size, stride, padding, ""

    def adaptive_avg_pool2d(self, size: Any) -> Any:
        return "adaptive_avg", size, "-", 0, ""


def kind_of(layer: Layer) -> tuple[Any, ...]:
    op, channels, _, kernel, stride, _, extra = layer
    grouping = "groups" in extra, f"groups={channels}" in extra
    return op, kernel == "1", kernel != "1" and stride == "1", grouping, "dilation" in extra


def real(names: Sequence[str], most: int) -> Iterator[tuple[str, Layer]]:
    """Of each network's distinct layers of each kind, up to `most`, evenly from first to last."""
    seen: set[Layer] = set()
    for name in names:
        network = at_full_size(name).to("meta")
        with torch.device("meta"), Recorder() as recorder:
            network(*network.batch())
        fresh = [layer for layer in dict.fromkeys(recorder.layers) if layer not in seen]
        for key in dict.fromkeys(map(kind_of, fresh)):
            kind = [layer for layer in fresh if kind_of(layer) == key]
            count = min(most or len(kind), len(kind))
            for place in ((2 * i + 1) * len(kind) // (2 * count) for i in range(count)):
                seen.add(kind[place])
                yield f"{name}-{key[0]}{fresh.index(kind[place])}", kind[place]


def drawn(seed: int, count: int) -> Iterator[tuple[str, Layer]]:
    source = random.Random(seed)
    for number in range(count):
        side = round(7 * 16 ** source.random())
        size = f"{side}x{round(side * source.uniform(1, 1.5))}"
        channels, outputs = (
            max(round(3000 / side * 6 ** source.uniform(-1, 0.5)), 2) for _ in "io"
        )
        stride, op = source.choice([1, 1, 2]), source.choice(["conv", "conv", "max", "avg"])
        if op == "conv":
            kernel, width = source.choice([1, 1, 3, 3, 5]), source.choice([0, 0, 0, 1, 4, 8, 24])
            groups = -(-channels // width) if width and kernel > 1 else 1
            channels, outputs = (groups * width,) * 2 if groups > 1 else (channels, outputs)
            dilation = source.choice([1, 1, 1, 2, 6]) if kernel > 1 else 1
            pad, extra = kernel // 2 * dilation, conv_extra(outputs, groups, dilation)
        else:
            kernel = source.choice([2, 3, 3, 4, 5, 7])
            stride, pad, extra = source.choice([stride, kernel]), (kernel - 1) // 2, ""
        yield f"{op}{number}", (op, channels, size, str(kernel), str(stride), str(pad), extra)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=REAL.split(), metavar="NETWORK")
    parser.add_argument("--most", type=int, default=0, help="of each kind in a network")
    parser.add_argument("--random", type=int, metavar="SEED", help="draw 40 layers instead")
    options = parser.parse_args()
    is_real = options.random is None
    print("name,op,channels,size,kernel,stride,pad,extra,batch_cpu,batch_gpu".replace(",", "\t"))
    for name, layer in (
        real(options.networks, options.most) if is_real else drawn(options.random, 40)
    ):
        print(f"{name}-single", *layer, 1, 1, sep="\t")
        print(f"{name}-batch", *layer, CPU_BATCH, GPU_BATCH, sep="\t")


if __name__ == "__main__":
    main()
