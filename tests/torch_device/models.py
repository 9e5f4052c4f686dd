"""Trains torchvision's convolutional classifiers and segmenters, and some of timm's, for two steps.

    python tests/torch_device/models.py [PATTERN]

A fallback fails a model. So does a first loss, without dropout, that is not the CPU's.
"""

import math
import os
import re
import sys
import time

import clpool.torch
import timm
import torch
import torchvision
from trainers import Network, Published, Trainer, from_torchvision, without_chance

# Attention is out of scope, and the last has 645 million weights.
LEFT_OUT = "vit|swin|regnet_y_128gf"
TIMM = """
    tf_efficientnet_b0 resnetv2_50x1_bit nfnet_l0 convnextv2_atto seresnext26d_32x4d resnest14d
    resnetblur18 ecaresnet26t res2net50_26w_4s skresnet18 ghostnet_100 mixnet_s repvgg_a0 dla34
    cspdarknet53 hrnet_w18_small legacy_xception rexnet_100 mobilenetv4_conv_small dpn68
"""


def models():
    for module in torchvision.models, torchvision.models.segmentation:
        for name in torchvision.models.list_models(module):
            if not re.search(LEFT_OUT, name):
                yield name, lambda name=name: from_torchvision(name)
    for name in TIMM.split():
        yield (
            f"timm {name}",
            lambda name=name: Published(timm.create_model(name, num_classes=Network.classes)),
        )


def train(network):
    batch = network.batch()
    plain = without_chance(network)
    with torch.no_grad():
        expected = float(plain(*batch))
        found = float(plain.to("opencl")(*(each.to("opencl") for each in batch)))
    assert math.isclose(found, expected, rel_tol=1e-3), f"the loss is {found}, not {expected}"
    trainer = Trainer(network, "opencl", torch.float32)
    assert all(math.isfinite(trainer.step(batch)) for _ in range(2))


def main():
    os.environ["CLPOOL_TORCH_FALLBACK"] = "error"
    clpool.torch.register()
    passed = failed = 0
    for name, make in models():
        if re.search("".join(sys.argv[1:]), name):
            torch.manual_seed(0)
            start = time.monotonic()
            try:
                train(make())
                passed += 1
                print(f"{name}: {time.monotonic() - start:.0f} s", flush=True)
            except Exception as error:
                failed += 1
                print(f"{name} FAILED: {error!r}", flush=True)
            torch.opencl.empty_cache()
    print(f"{passed} trained, {failed} failed")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
