"""Converts a pretrained ResNet-18, and fails unless its logits are within 1e-4 of PyTorch's.

timm downloads the weights (47 MB) from the Hugging Face Hub. The pictures come with scikit-image.

    pip install torch timm scikit-image
    python examples/resnet.py
"""

import copy
import sys

import clpool.torch
import skimage
import timm
import torch
from PIL import Image

TOLERANCE = 1e-4
PICTURES = "chelsea", "coffee", "rocket", "astronaut"


def main() -> None:
    torch.set_grad_enabled(False)
    model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
    converted = clpool.torch.convert(copy.deepcopy(model))
    layers = sum(type(layer).__module__ == "clpool.torch" for layer in converted.modules())
    print(f"{layers} layers run on {clpool.current_device().name}")

    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    pictures = [Image.fromarray(getattr(skimage.data, name)()) for name in PICTURES]
    batch = torch.stack([prepare(picture) for picture in pictures])
    expected = model(batch)
    for order in torch.contiguous_format, torch.channels_last:
        logits = converted.to(memory_format=order)(batch.to(memory_format=order))
        difference = (logits - expected).abs().max()
        print(f"{order}: the logits differ by at most {difference:.1e}")
        if not difference <= TOLERANCE:
            sys.exit(f"that is more than {TOLERANCE}")

    classes = timm.data.ImageNetInfo()
    for name, best in zip(PICTURES, logits.argmax(1).tolist(), strict=True):
        print(f"{name}: {classes.index_to_description(best)}")


if __name__ == "__main__":
    main()
