"""Networks of different kinds, each with a batch and its loss, for the benchmark and the tests.

`width` multiplies the channels. The shapes are small ones for tests, which a caller may replace.
"""

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Batch = tuple[Tensor, ...]
Shape = tuple[int, ...]


def block(
    inputs: int,
    outputs: int,
    conv: Any = nn.Conv2d,
    norm: Any = nn.BatchNorm2d,
    activation: Any = nn.ReLU,
    size: int = 3,
) -> nn.Module:
    convolution = conv(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(convolution, norm(outputs), activation(inplace=True))


class Network(nn.Module):
    """Its forward() takes a batch and gives the loss."""

    shape: Shape = 4, 3, 64, 64
    classes, per_pixel = 5, False
    predict: Callable[..., Tensor]

    def batch(self) -> Batch:
        labels = self.shape[:1] + self.shape[2:] if self.per_pixel else self.shape[:1]
        return torch.randn(self.shape), torch.randint(self.classes, labels)

    def forward(self, x: Tensor, *targets: Tensor) -> Tensor:
        return functional.cross_entropy(self.predict(x), targets[0])


class SegNet(Network):
    shape, per_pixel = (2, 3, 31, 39), True

    def __init__(self, width: int = 1) -> None:
        super().__init__()
        n = 16 * width
        self.down = nn.ModuleList([block(3, n), block(n, 2 * n)])
        self.up = nn.ModuleList([block(2 * n, n), nn.Conv2d(n, self.classes, 3, padding=1)])

    def predict(self, x: Tensor) -> Tensor:
        places = []
        for layer in self.down:
            size = list(x.shape[2:])
            x, indices = functional.max_pool2d(layer(x), 2, return_indices=True)
            places.append((indices, size))
        for layer, (indices, size) in zip(self.up, reversed(places), strict=True):
            x = layer(functional.max_unpool2d(x, indices, [2, 2], output_size=size))
        return x


class UNet(Network):
    shape, per_pixel = (2, 3, 32, 40), True

    def __init__(self, width: int = 1) -> None:
        super().__init__()
        n = 16 * width
        self.down = nn.ModuleList([block(3, n), block(n, 2 * n), block(2 * n, 2 * n)])
        self.widen = nn.ConvTranspose2d(2 * n, 2 * n, 2, 2)
        self.up = nn.ModuleList([block(4 * n, n), block(2 * n, n), nn.Conv2d(n, self.classes, 1)])

    def predict(self, x: Tensor) -> Any:
        top = self.down[0](x)
        middle = self.down[1](functional.max_pool2d(top, 2))
        x = self.down[2](functional.max_pool2d(middle, 2))
        x = self.up[0](torch.cat([self.widen(x), middle], 1))
        x = functional.interpolate(x, scale_factor=2, mode="bilinear")
        return self.up[2](self.up[1](torch.cat([x, top], 1)))


class UNet3d(Network):
    shape, per_pixel = (2, 1, 8, 12, 16), True

    def __init__(self, width: int = 1) -> None:
        super().__init__()
        n, kind = 8 * width, (nn.Conv3d, functools.partial(nn.GroupNorm, 4), nn.LeakyReLU)
        pairs = (1, n), (n, 2 * n), (2 * n, n)
        self.layers = nn.ModuleList(block(*pair, *kind) for pair in pairs)
        self.widen, self.head = nn.ConvTranspose3d(2 * n, n, 2, 2), nn.Conv3d(n, self.classes, 1)

    def predict(self, x: Tensor) -> Any:
        top = self.layers[0](x)
        x = self.widen(self.layers[1](functional.max_pool3d(top, 2)))
        return self.head(self.layers[2](torch.cat([x, top], 1)))


class Sppf(Network):
    shape = 2, 32, 10, 10

    def __init__(self, width: int = 1) -> None:
        super().__init__()
        self.narrow = block(32 * width, 16 * width, activation=nn.SiLU, size=1)
        self.join = block(64 * width, 32 * width, activation=nn.SiLU, size=1)

    def batch(self) -> Batch:
        return torch.randn(self.shape), torch.rand(
            *self.shape[:2], *(2 * n for n in self.shape[2:])
        )

    def forward(self, x: Tensor, *targets: Tensor) -> Tensor:
        parts = [self.narrow(x)]
        for _ in range(3):
            parts.append(functional.max_pool2d(parts[-1], 5, 1, 2))
        y = functional.interpolate(self.join(torch.cat(parts, 1)), scale_factor=2)
        return functional.binary_cross_entropy_with_logits(y, targets[0])


class Critic(Network):
    """WGAN-GP's, whose loss has a gradient in it."""

    shape = 4, 3, 32, 32

    def __init__(self, width: int = 1) -> None:
        super().__init__()
        n = 16 * width
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, n, 4, 2, 1), nn.LeakyReLU(0.2), nn.MaxPool2d(2)),
            *(nn.Conv2d(n, 2 * n, 3, 1, 1, bias=False), nn.InstanceNorm2d(2 * n, affine=True)),
            *(nn.LeakyReLU(0.2), nn.AvgPool2d(2), nn.Flatten(), nn.Linear(32 * n, 1, bias=False)),
        )

    def batch(self) -> Batch:
        return torch.randn(self.shape), torch.randn(self.shape), torch.rand(self.shape[0], 1, 1, 1)

    def forward(self, x: Tensor, *targets: Tensor) -> Any:
        fake, share = targets
        mixed = torch.lerp(x, fake, share).requires_grad_()
        (slope,) = torch.autograd.grad(self.layers(mixed).sum(), mixed, create_graph=True)
        penalty = (slope.flatten(1).norm(dim=1) - 1).pow(2).mean()
        return self.layers(fake).mean() - self.layers(x).mean() + 10 * penalty


class RoiHead(Network):
    shape = 2, 3, 24, 32

    def __init__(self, width: int = 1) -> None:
        super().__init__()
        self.features, self.count = block(3, 16 * width), 6 * width**2
        self.head = nn.Sequential(
            nn.Flatten(), nn.Linear(288 * width, 32 * width), nn.ReLU(), nn.Linear(32 * width, 9)
        )

    def batch(self) -> Batch:
        n, side = self.count, self.shape[2]
        corners, images = torch.rand(n, 2) * side * 1.25, torch.arange(n)[:, None] % self.shape[0]
        boxes = torch.cat([images, corners, corners + 4 + torch.rand(n, 2) * side * 0.6], 1)
        return torch.randn(self.shape), boxes, torch.randint(5, (n,)), torch.randn(n, 4)

    def forward(self, x: Tensor, *targets: Tensor) -> Tensor:
        from torchvision import ops

        (boxes, labels, shifts), x = targets, self.features(x)
        pooled = [ops.roi_align(x, boxes, 3, 0.5, 2, True), ops.roi_pool(x, boxes, 3, 0.5)]
        logits, moves = self.head(torch.cat(pooled, 1)).split([5, 4], 1)
        return functional.cross_entropy(logits, labels) + functional.smooth_l1_loss(moves, shifts)


class Published(Network):
    """A model of torchvision's or timm's. The losses of its heads add up."""

    def __init__(self, model: nn.Module, shape: Shape = Network.shape, per_pixel: bool = False):
        super().__init__()
        self.model, self.shape, self.per_pixel = model, shape, per_pixel

    def forward(self, x: Tensor, *targets: Tensor) -> Any:
        heads = self.model(x)
        heads = [heads] if isinstance(heads, Tensor) else heads
        heads = heads.values() if isinstance(heads, dict) else heads
        return sum(functional.cross_entropy(logits, targets[0]) for logits in heads)


def from_torchvision(name: str) -> Network:
    from torchvision import models

    is_segmenter = name in models.list_models(models.segmentation)
    settings: dict[str, Any] = {"weights_backbone": None} if is_segmenter else {}
    settings |= {"init_weights": False} if name in ("googlenet", "inception_v3") else {}
    model = models.get_model(name, num_classes=Network.classes, **settings)
    shape = (2, 3, 299, 299) if "inception" in name else Network.shape
    return Published(model, shape, is_segmenter)


# The width and shape at which each is timed.
OWN: dict[type[Network], tuple[int, Shape]] = {
    SegNet: (4, (4, 3, 120, 160)),
    UNet: (4, (4, 3, 128, 128)),
    UNet3d: (4, (1, 1, 32, 48, 48)),
    Sppf: (16, (8, 512, 20, 20)),
    Critic: (8, (64, 3, 32, 32)),
    RoiHead: (8, (2, 3, 128, 160)),
}
NETWORKS: dict[str, Callable[[], Network]] = {kind.__name__: kind for kind in OWN}
for _name in "resnet18", "mobilenet_v2", "densenet121", "googlenet":
    NETWORKS[_name] = functools.partial(from_torchvision, _name)


def at_full_size(name: str) -> Network:
    """One of NETWORKS, or any classifier or segmenter of torchvision's."""
    for kind, (width, shape) in OWN.items():
        if kind.__name__ == name:
            network = kind(width)
            network.shape = shape
            return network
    network = from_torchvision(name)
    side = max(network.shape[-1], 224)
    network.shape = 2 if network.per_pixel else 8, 3, side, side
    return network


class Trainer:
    def __init__(
        self,
        network: Network,
        device: str,
        dtype: torch.dtype,
        order: torch.memory_format = torch.contiguous_format,
        **settings: Any,
    ) -> None:
        self.device, self.dtype = device, dtype
        self.network: Any = copy.deepcopy(network).to(device, dtype)
        if order == torch.channels_last:
            order = torch.channels_last_3d if network.shape[4:] else order
            self.network.to(memory_format=order)  # type: ignore[call-overload]
        # With the usual eps, Adam would blow up the rounding in gradients that should be 0.
        self.optimizer = torch.optim.Adam(self.network.parameters(), 1e-4, eps=1e-4, **settings)

    def step(self, batch: Sequence[Tensor]) -> float:
        moved = [t.to(self.device, self.dtype if t.is_floating_point() else None) for t in batch]
        self.optimizer.zero_grad()
        loss = self.network(*moved)
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 100)
        self.optimizer.step()
        return float(loss.item())
