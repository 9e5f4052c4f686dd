"""Trains a small SegNet through clpool to tell brick, grass and gravel apart, pixel by pixel.

The inputs are random mosaics of the three photographs that scikit-image ships. Nobody labelled
them: a pixel's target is the photograph that it was cut from. The saved picture shows mosaics of
strips that training never saw, as input | target | prediction.

    pip install torch scikit-image tqdm
    python examples/segnet.py
    torchrun --standalone --nproc-per-node 2 examples/segnet.py
"""

import argparse
import json
import os
from collections.abc import Callable
from pathlib import Path

import clpool
import clpool.torch
import numpy as np
import skimage
import torch
from torch import Tensor, distributed, nn
from tqdm import trange

# Pooling twice meets an odd length both times, which unpooling has to restore.
HEIGHT, WIDTH = 63, 79
HELD_OUT_COLUMNS = 128
TILES = 4
COLOURS = torch.tensor([[200, 80, 60], [70, 160, 70], [90, 110, 190]], dtype=torch.uint8)


def block(inputs: int, outputs: int) -> nn.Module:
    # Group norm treats each sample alone, so sharing a batch between ranks changes nothing.
    convolution = nn.Conv2d(inputs, outputs, 3, padding="same", bias=False)
    return nn.Sequential(convolution, nn.GroupNorm(4, outputs), nn.ReLU())


class SegNet(nn.Module):
    """Plain PyTorch. `cat` is passed in because convert() changes layers, not function calls."""

    def __init__(self, cat: Callable[[list[Tensor], int], Tensor], width: int = 16) -> None:
        super().__init__()
        self.cat = cat
        self.pool = nn.MaxPool2d(2, return_indices=True)
        self.unpool = nn.MaxUnpool2d(2)
        self.encode_fine = block(1, width)
        self.encode_coarse = block(width, width)
        self.middle = nn.Sequential(block(width, width), block(width, width))
        self.decode_coarse = block(width, width)
        self.decode_fine = block(2 * width, width)
        self.classify = nn.Conv2d(width, len(COLOURS), 1)

    def forward(self, pictures: Tensor) -> Tensor:
        fine = self.encode_fine(pictures)
        x, fine_indices = self.pool(fine)
        coarse = self.encode_coarse(x)
        x, coarse_indices = self.pool(coarse)
        x = self.decode_coarse(self.unpool(self.middle(x), coarse_indices, coarse.shape))
        x = self.unpool(x, fine_indices, fine.shape)
        scores: Tensor = self.classify(self.decode_fine(self.cat([x, fine], 1)))
        return scores


def load_photographs() -> Tensor:
    """With equal brightness and contrast so that only texture tells them apart."""
    originals = [skimage.data.brick(), skimage.data.grass(), skimage.data.gravel()]
    photographs = torch.from_numpy(np.stack(originals)).float()
    deviation, mean = torch.std_mean(photographs, (1, 2), keepdim=True)
    return (photographs - mean) / deviation


def mosaics(photographs: Tensor, count: int, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    """Pictures and targets. Each pixel shows the photograph of the nearest of a few points."""
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    points = random.integers((HEIGHT, WIDTH), size=(count, TILES, 1, 1, 2))
    nearest = np.hypot(rows - points[..., 0], columns - points[..., 1]).argmin(1)
    sample = np.arange(count)[:, None, None]
    targets = random.integers(len(photographs), size=(count, TILES))[sample, nearest]
    room = np.subtract(photographs.shape[1:], (HEIGHT, WIDTH))
    corners = random.integers(room, size=(count, TILES, 2))[sample, nearest]
    pictures = photographs.numpy()[targets, rows + corners[..., 0], columns + corners[..., 1]]
    return torch.from_numpy(pictures).unsqueeze(1), torch.from_numpy(targets)


def save_predictions(path: Path, pictures: Tensor, targets: Tensor, predictions: Tensor) -> None:
    grey = (128 + 48 * pictures).clamp(0, 255).byte().permute(0, 2, 3, 1).expand(-1, -1, -1, 3)
    panels = [grey, COLOURS[targets], COLOURS[predictions]]
    framed = [nn.functional.pad(panel, (0, 0, 2, 2, 2, 2), value=255) for panel in panels]
    sheet = torch.cat(framed, 2).flatten(0, 1)
    skimage.io.imsave(path, sheet.repeat_interleave(2, 0).repeat_interleave(2, 1).numpy())


def pick_device() -> None:
    """Deals the devices of the best kind out to this machine's ranks, unless the user chose one."""
    devices = clpool.devices()
    peers = sum(device.kind == devices[0].kind for device in devices)
    if "CLPOOL_DEVICE" not in os.environ:
        clpool.set_device(int(os.environ["LOCAL_RANK"]) % peers)
    name = clpool.current_device().name
    print(f"rank {distributed.get_rank()} uses {name}\n", end="", flush=True)


def train(model: nn.Module, photographs: Tensor, options: argparse.Namespace) -> list[float]:
    """Returns each step's loss. Every rank draws the same batch and keeps its own share."""
    rank, ranks = 0, 1
    if distributed.is_initialized():
        rank, ranks = distributed.get_rank(), distributed.get_world_size()
        model = nn.parallel.DistributedDataParallel(model)
    random = np.random.default_rng(options.seed)
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, options.steps)
    losses = []
    progress = trange(options.steps, disable=rank != 0, unit="step")
    for _ in progress:
        pictures, targets = mosaics(photographs, options.batch, random)
        logits = model(pictures[rank::ranks])
        loss = nn.functional.cross_entropy(logits, targets[rank::ranks])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        total = loss.detach().clone()
        if ranks > 1:
            distributed.all_reduce(total)
        losses.append(total.item() / ranks)
        progress.set_postfix(loss=f"{losses[-1]:.3f}", refresh=False)
    return losses


def report(model: nn.Module, held_out: Tensor, options: argparse.Namespace) -> None:
    pictures, targets = mosaics(held_out, 32, np.random.default_rng(options.seed))
    with torch.no_grad():
        predictions = model(pictures).argmax(1)
    save_predictions(options.output, pictures[:6], targets[:6], predictions[:6])
    accuracy = (predictions == targets).float().mean()
    print(f"{accuracy:.1%} of held-out pixels are right; see {options.output}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--backend", choices=["clpool", "pytorch"], default="clpool")
    add("--steps", type=int, default=300)
    add("--batch", type=int, default=8, help="pictures a step, over all ranks")
    add("--seed", type=int, default=0)
    add("--output", type=Path, default=Path("segnet.png"), help="the picture of predictions")
    add("--losses", type=Path, help="also save each step's loss, as JSON")
    add("--init-method", default="env://", help="how the ranks under torchrun find each other")
    options = parser.parse_args()
    if options.steps < 1:
        parser.error("--steps must be at least 1")
    if options.batch < 1 or options.batch % int(os.environ.get("WORLD_SIZE", "1")):
        parser.error("--batch must be a positive multiple of the number of ranks")
    return options


def main() -> None:
    options = parse_options()
    rank = int(os.environ.get("RANK", "0"))
    if distributed.is_torchelastic_launched():
        ranks = int(os.environ["WORLD_SIZE"])
        distributed.init_process_group("gloo", options.init_method, rank=rank, world_size=ranks)
        if options.backend == "clpool":
            pick_device()

    torch.manual_seed(options.seed)
    if options.backend == "clpool":
        model = clpool.torch.convert(SegNet(clpool.torch.cat))
    else:
        model = SegNet(torch.cat)
    photographs = load_photographs()
    losses = train(model, photographs[..., :-HELD_OUT_COLUMNS], options)

    if rank == 0:
        report(model, photographs[..., -HELD_OUT_COLUMNS:], options)
        if options.losses:
            options.losses.write_text(json.dumps(losses))
    if distributed.is_initialized():
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
