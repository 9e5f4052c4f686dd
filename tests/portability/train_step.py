"""An installed clpool takes a training step on its device, and ends with the CPU's weights."""

import copy

import clpool.torch
import torch
from torch import nn

clpool.torch.register()
torch.manual_seed(0)
start = nn.Sequential(
    nn.Conv2d(3, 8, 3),
    nn.BatchNorm2d(8),
    nn.ReLU(),
    nn.MaxPool2d(2),
    nn.Flatten(),
    nn.Linear(392, 4),
)
x, labels = torch.randn(6, 3, 16, 16), torch.randint(4, (6,))


def weights_after_step(device):
    model = copy.deepcopy(start).to(device)
    nn.functional.cross_entropy(model(x.to(device)), labels.to(device)).backward()
    torch.optim.SGD(model.parameters(), lr=0.1).step()
    return [weight.detach().cpu() for weight in model.parameters()]


trained = weights_after_step("opencl")
torch.testing.assert_close(trained, weights_after_step("cpu"))
assert not torch.equal(trained[0], start[0].weight)
print(f"PyTorch {torch.__version__} trained a step on {torch.opencl.get_device_name()}")
