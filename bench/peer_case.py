"""One pass of one workload, as clpool-bench describes it, and the tensors for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch

Sizes = list[int]

# The float16 values that rise with their bits, from the smallest normal one to just under 4.
FIRST_HALF, HALF_COUNT = 0x400, 0x4000
NOISE_PERIOD = 999_983


class Unsuited(Exception):
    """A peer cannot run this case. The message says why."""


@dataclass(frozen=True)
class Case:
    op: str
    pass_name: str
    channels_last: bool
    dtype: torch.dtype
    device: torch.device
    batch: int
    channels: int
    size: Sizes
    kernel: Sizes
    stride: Sizes
    pad: Sizes
    offset: int
    extra: str

    @staticmethod
    def parse(fields: dict[str, str], device: torch.device) -> "Case":
        def sizes(key: str, height: int) -> Sizes:
            # PyTorch and cuDNN both treat a line as a plane of one row.
            given = [int(number) for number in fields[key].split("x")]
            return given if len(given) > 1 else [height, *given]

        return Case(
            op=fields["op"],
            pass_name=fields["pass"],
            channels_last=fields["layout"] == "nhwc",
            dtype=getattr(torch, fields["dtype"]),
            device=device,
            batch=int(fields["batch"]),
            channels=int(fields["channels"]),
            size=sizes("size", 1),
            kernel=sizes("kernel", 1),
            stride=sizes("stride", 1),
            pad=sizes("pad", 0),
            offset=int(fields["offset"]),
            extra=fields["extra"],
        )

    @property
    def rank(self) -> int:
        return len(self.size)

    def shape(self, channels: int) -> Sizes:
        return [self.batch, channels, *self.size]

    def has(self, flag: str) -> bool:
        return flag in self.extra.split(",")

    def setting(self, key: str) -> Sizes:
        """The numbers after `key=` in the extra, such as parts=64+64 or keep=0,2."""
        words = self.extra.partition(f"{key}=")[2].replace("+", ",").split(",")
        count = next((i for i, word in enumerate(words) if not word.isdigit()), len(words))
        return [int(word) for word in words[:count]]

    def empty(self, shape: Sequence[int], turned: bool = False) -> torch.Tensor:
        """In the case's layout, or the other one, and at its offset."""
        memory = torch.empty(self.offset + math.prod(shape), dtype=self.dtype, device=self.device)
        elements = memory[self.offset :]
        if self.channels_last == turned:
            return elements.view(*shape).detach()
        return elements.view(shape[0], *shape[2:], shape[1]).movedim(-1, 1).detach()

    def noise(self, shape: Sequence[int], turned: bool = False) -> torch.Tensor:
        tensor = self.empty(shape, turned)
        # Copying is many times quicker than drawing.
        first, *rest = tensor.as_strided([tensor.numel()], [1]).split(NOISE_PERIOD)
        first.uniform_(-1, 1) if self.dtype.is_floating_point else first.random_(0, 256)
        for block in rest:
            block.copy_(first[: len(block)])
        return tensor

    def noise_without_ties(self) -> torch.Tensor:
        """An input whose windows each have one maximum, since cuDNN may break ties otherwise."""
        shape, cells = self.shape(self.channels), math.prod(self.kernel)
        if cells > HALF_COUNT:
            return self.noise(shape)
        bits = torch.randint(HALF_COUNT // cells, shape, dtype=torch.int16, device=self.device)
        for axis, (size, kernel) in enumerate(zip(self.size, self.kernel, strict=True)):
            phase = (torch.arange(size, device=self.device) % kernel).short()
            bits.mul_(kernel).add_(phase.view(size, *[1] * (self.rank - 1 - axis)))
        bits += FIRST_HALF
        return self.empty(shape).copy_(
            bits.view(torch.bfloat16 if self.dtype == torch.bfloat16 else torch.float16)
        )
