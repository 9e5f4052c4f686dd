"""Fine-tunes a pretrained ResNet-18 on an OpenCL device. Only register() and "opencl" are clpool's.

    pip install torch timm scikit-image tqdm
    python examples/finetune.py [FOLDER]

FOLDER has a folder of pictures for each class. Without it, the classes are three photographs of
scikit-image's, cut into tiles. timm downloads the weights (47 MB) from the Hugging Face Hub.
"""

import argparse
from typing import Any

import clpool.torch
import skimage
import timm
import torch
from PIL import Image
from torch.utils.data import DataLoader, random_split
from torchvision import datasets
from tqdm import tqdm

TEXTURES = "brick", "grass", "gravel"
TILE = 64


def tiles(prepare: Any) -> list[tuple[torch.Tensor, int]]:
    found = []
    for label, name in enumerate(TEXTURES):
        photo = Image.fromarray(getattr(skimage.data, name)()).convert("RGB")
        for top in range(0, photo.height, TILE):
            for left in range(0, photo.width, TILE):
                found.append((prepare(photo.crop((left, top, left + TILE, top + TILE))), label))
    return found


@torch.no_grad()
def accuracy(model: torch.nn.Module, pictures: Any, device: str) -> float:
    model.eval()
    batches = DataLoader(pictures, 16)
    right = sum(int((model(x.to(device)).argmax(1) == y.to(device)).sum()) for x, y in batches)
    return right / len(pictures)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?")
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--device", default="opencl", help="cpu, to compare (default: opencl)")
    parser.add_argument("--save", metavar="FILE", help="where to write the weights")
    options = parser.parse_args()

    clpool.torch.register()
    torch.manual_seed(0)
    prepare = timm.data.create_transform(224 if options.folder else TILE)
    pictures = datasets.ImageFolder(options.folder, prepare) if options.folder else tiles(prepare)
    classes = getattr(pictures, "classes", TEXTURES)
    training, held_out = random_split(pictures, [0.8, 0.2])  # type: ignore[arg-type]

    model = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=len(classes))
    model.to(options.device, memory_format=torch.channels_last)
    optimizer = torch.optim.AdamW(model.parameters(), 1e-3, fused=True)
    batches = DataLoader(training, min(16, len(training)), shuffle=True, drop_last=True)
    if options.device == "opencl":
        print(f"Training on {clpool.current_device().name}. A first run compiles its kernels.")

    for epoch in range(1, options.epochs + 1):
        model.train()
        for x, labels in (bar := tqdm(batches, f"Epoch {epoch}")):
            logits = model(x.to(options.device))
            loss = torch.nn.functional.cross_entropy(logits, labels.to(options.device))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            bar.set_postfix(loss=f"{loss.item():.3f}")
        print(f"{accuracy(model, held_out, options.device):.0%} of held-out pictures are right")
    if options.save:
        torch.save(model.state_dict(), options.save)


if __name__ == "__main__":
    main()
