"""Ten networks of different kinds, each with a batch and its loss."""

import copy

import torch
from torch import nn
from torch.nn import functional


def block(inputs, outputs, conv=nn.Conv2d, norm=nn.BatchNorm2d, activation=nn.ReLU, size=3):
    convolution = conv(inputs, outputs, size, padding=size // 2, bias=False)
    return nn.Sequential(convolution, norm(outputs), activation(inplace=True))


class Network(nn.Module):
    """Its forward() takes a batch and gives the loss."""

    shape, classes, per_pixel = (4, 3, 64, 64), 5, False

    def batch(self):
        labels = self.shape[:1] + self.shape[2:] if self.per_pixel else self.shape[:1]
        return torch.randn(self.shape), torch.randint(self.classes, labels)

    def forward(self, x, labels):
        return functional.cross_entropy(self.predict(x), labels)


class SegNet(Network):
    shape, per_pixel = (2, 3, 31, 39), True

    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList([block(3, 16), block(16, 32)])
        self.up = nn.ModuleList([block(32, 16), nn.Conv2d(16, self.classes, 3, padding=1)])

    def predict(self, x):
        places = []
        for layer in self.down:
            size = x.shape[2:]
            x, indices = functional.max_pool2d(layer(x), 2, return_indices=True)
            places.append((indices, size))
        for layer, (indices, size) in zip(self.up, reversed(places), strict=True):
            x = layer(functional.max_unpool2d(x, indices, 2, output_size=size))
        return x


class UNet(Network):
    shape, per_pixel = (2, 3, 32, 40), True

    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList([block(3, 16), block(16, 32), block(32, 32)])
        self.widen = nn.ConvTranspose2d(32, 32, 2, 2)
        self.up = nn.ModuleList([block(64, 16), block(32, 16), nn.Conv2d(16, self.classes, 1)])

    def predict(self, x):
        top = self.down[0](x)
        middle = self.down[1](functional.max_pool2d(top, 2))
        x = self.down[2](functional.max_pool2d(middle, 2))
        x = self.up[0](torch.cat([self.widen(x), middle], 1))
        x = functional.interpolate(x, scale_factor=2, mode="bilinear")
        return self.up[2](self.up[1](torch.cat([x, top], 1)))


class UNet3d(Network):
    shape, per_pixel = (2, 1, 8, 12, 16), True

    def __init__(self):
        super().__init__()
        kind = nn.Conv3d, lambda channels: nn.GroupNorm(4, channels), nn.LeakyReLU
        self.layers = nn.ModuleList(block(*pair, *kind) for pair in [(1, 8), (8, 16), (16, 8)])
        self.widen, self.head = nn.ConvTranspose3d(16, 8, 2, 2), nn.Conv3d(8, self.classes, 1)

    def predict(self, x):
        top = self.layers[0](x)
        x = self.widen(self.layers[1](functional.max_pool3d(top, 2)))
        return self.head(self.layers[2](torch.cat([x, top], 1)))


class Sppf(Network):
    shape = 2, 32, 10, 10

    def __init__(self):
        super().__init__()
        self.narrow = block(32, 16, activation=nn.SiLU, size=1)
        self.join = block(64, 32, activation=nn.SiLU, size=1)

    def batch(self):
        return torch.randn(self.shape), torch.rand(2, 32, 20, 20)

    def forward(self, x, targets):
        parts = [self.narrow(x)]
        for _ in range(3):
            parts.append(functional.max_pool2d(parts[-1], 5, 1, 2))
        y = functional.interpolate(self.join(torch.cat(parts, 1)), scale_factor=2)
        return functional.binary_cross_entropy_with_logits(y, targets)


class Critic(Network):
    """WGAN-GP's, whose loss has a gradient in it."""

    shape = 4, 3, 32, 32

    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(
            *(nn.Conv2d(3, 16, 4, 2, 1), nn.LeakyReLU(0.2), nn.MaxPool2d(2)),
            *(nn.Conv2d(16, 32, 3, 1, 1, bias=False), nn.InstanceNorm2d(32, affine=True)),
            *(nn.LeakyReLU(0.2), nn.AvgPool2d(2), nn.Flatten(), nn.Linear(512, 1, bias=False)),
        )

    def batch(self):
        return torch.randn(self.shape), torch.randn(self.shape), torch.rand(4, 1, 1, 1)

    def forward(self, real, fake, share):
        mixed = torch.lerp(real, fake, share).requires_grad_()
        (slope,) = torch.autograd.grad(self.layers(mixed).sum(), mixed, create_graph=True)
        penalty = (slope.flatten(1).norm(dim=1) - 1).pow(2).mean()
        return self.layers(fake).mean() - self.layers(real).mean() + 10 * penalty


class RoiHead(Network):
    shape = 2, 3, 24, 32

    def __init__(self):
        super().__init__()
        self.features = block(3, 16)
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(288, 32), nn.ReLU(), nn.Linear(32, 9))

    def batch(self):
        corners, images = torch.rand(6, 2) * 30, torch.arange(6.0)[:, None] % 2
        boxes = torch.cat([images, corners, corners + 4 + torch.rand(6, 2) * 14], 1)
        return torch.randn(self.shape), boxes, torch.randint(5, (6,)), torch.randn(6, 4)

    def forward(self, x, boxes, labels, shifts):
        from torchvision import ops

        x = self.features(x)
        pooled = [ops.roi_align(x, boxes, 3, 0.5, 2, True), ops.roi_pool(x, boxes, 3, 0.5)]
        logits, moves = self.head(torch.cat(pooled, 1)).split([5, 4], 1)
        return functional.cross_entropy(logits, labels) + functional.smooth_l1_loss(moves, shifts)


class Published(Network):
    """A model of torchvision's or timm's. The losses of its heads add up."""

    def __init__(self, model, shape=Network.shape, per_pixel=False):
        super().__init__()
        self.model, self.shape, self.per_pixel = model, shape, per_pixel

    def forward(self, x, labels):
        heads = torch.utils._pytree.tree_leaves(self.model(x))
        return sum(functional.cross_entropy(logits, labels) for logits in heads)


def from_torchvision(name, **settings):
    import torchvision

    is_segmenter = name in torchvision.models.list_models(torchvision.models.segmentation)
    settings |= {"weights_backbone": None} if is_segmenter else {}
    settings |= {"init_weights": False} if name in ("googlenet", "inception_v3") else {}
    model = torchvision.models.get_model(name, num_classes=Network.classes, **settings)
    return Published(
        model, (2, 3, 299, 299) if "inception" in name else Network.shape, is_segmenter
    )


NETWORKS = {kind.__name__: kind for kind in (SegNet, UNet, UNet3d, Sppf, Critic, RoiHead)}
for _name in "resnet18", "mobilenet_v2", "densenet121", "googlenet":
    NETWORKS[_name] = lambda name=_name: from_torchvision(name)


def without_chance(network):
    """The device's generator is not the CPU's, so only this can be compared."""
    network = copy.deepcopy(network)
    for layer in network.modules():
        for name in "p", "drop_prob":
            if isinstance(getattr(layer, name, None), float):
                setattr(layer, name, 0.0)
    return network


class Trainer:
    def __init__(self, network, device, dtype, order=torch.contiguous_format, **settings):
        self.device, self.dtype = device, dtype
        self.network = copy.deepcopy(network).to(device, dtype)
        if len(network.shape) == 4:
            self.network.to(memory_format=order)
        # With the usual eps, Adam would blow up the rounding in gradients that should be 0.
        self.optimizer = torch.optim.Adam(self.network.parameters(), 1e-4, eps=1e-4, **settings)

    def step(self, batch):
        moved = [t.to(self.device, self.dtype if t.is_floating_point() else None) for t in batch]
        self.optimizer.zero_grad()
        loss = self.network(*moved)
        loss.backward()
        nn.utils.clip_grad_norm_(self.network.parameters(), 100)
        self.optimizer.step()
        return loss.item()

    def gradient(self):
        return torch.cat([each.grad.cpu().double().flatten() for each in self.network.parameters()])
