"""The layers between the pools in PyTorch, with the settings that cases/ gives them."""

import functools
from collections.abc import Callable, Sequence

import torch
from peer_case import Case
from peer_torch import Layer, Run, through_autograd
from torch import Tensor
from torch.nn import functional

EPS = 1e-5


def layer_of(case: Case, function: Callable[..., Tensor], *others: Tensor) -> Layer:
    """A gradient is one operator, beside which autograd's own time is nothing."""
    inputs = [case.noise(case.shape(case.channels)), *others]

    def forward(*given: Tensor) -> Sequence[Tensor]:
        return [function(*given)]

    if case.pass_name == "forward":
        return Layer(forward, inputs, [], [lambda: forward(*inputs)])
    gradients = [case.noise(function(*inputs).shape)]
    backward = through_autograd(Layer(forward, inputs, gradients, []), forward)
    return Layer(forward, inputs, gradients, [backward])


def reduction(function: Callable[..., Tensor], case: Case) -> Layer:
    (bits,) = case.setting("axes") or [~2]
    axes = [axis for axis in range(2 + case.rank) if bits >> axis & 1]
    return layer_of(case, lambda x: function(x, axes))


def norm(case: Case) -> Layer:
    (groups,) = case.setting("groups") or [1]

    def normalize(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        if case.op == "group_norm":
            return functional.group_norm(x, groups, weight, bias, EPS)
        return functional.batch_norm(x, None, None, weight, bias, True, eps=EPS)

    return layer_of(case, normalize, *torch.rand(2, case.channels).to(case.device, case.dtype))


def softmax(case: Case) -> Layer:
    function = getattr(torch, case.op)
    if case.has("last") or not case.channels_last:
        return layer_of(case, lambda x: function(x, -1 if case.has("last") else 1))
    # PyTorch would first copy a channels-last tensor.
    return layer_of(case, lambda x: function(x.movedim(1, -1), -1).movedim(-1, 1))


def resize(case: Case) -> Layer:
    (percent,) = case.setting("percent") or [200]
    size = [max(length * percent // 100, 1) for length in case.size]
    size[0] = 1 if case.size[0] == 1 else size[0]
    if case.has("nearest") or case.has("exact"):
        mode, aligned = "nearest-exact" if case.has("exact") else "nearest", None
    else:
        mode, aligned = "bilinear" if case.rank == 2 else "trilinear", case.has("aligned")
    return layer_of(case, lambda x: functional.interpolate(x, size, None, mode, aligned))


def pad(case: Case) -> Layer:
    borders = (case.setting("border") or [2]) * 2 * sum(length > 1 for length in case.size)
    mode = next(filter(case.has, ["reflect", "replicate", "circular"]), "constant")
    return layer_of(case, lambda x: functional.pad(x, borders, mode))


def matmul(case: Case) -> Layer:
    (columns,), terms = case.setting("out"), case.size[-1]
    shapes = (case.channels, terms), (terms, columns), (case.channels, columns)
    a, b, c = (torch.rand(case.batch, *shape).to(case.device, case.dtype) for shape in shapes)
    b = b.mT.contiguous().mT if case.channels_last else b
    turned = (c.mT, a) if case.channels_last else (a.mT, c)
    factors = {"forward": (a, b), "input": (c, b.mT), "weights": turned}[case.pass_name]
    factors = factors if case.batch > 1 else (factors[0][0], factors[1][0])
    return Layer(
        lambda *given: [torch.matmul(*given)], factors, [], [lambda: [torch.matmul(*factors)]]
    )


def optimizer(kind: Callable[..., torch.optim.Optimizer], case: Case) -> Layer:
    value = case.noise(case.shape(case.channels)).requires_grad_()
    value.grad = case.noise(value.shape)
    stepper = kind([value], lr=1e-3, weight_decay=0.01, fused=True)

    def step(*_: Tensor) -> Sequence[Tensor]:
        stepper.step()
        return [value]

    ways: list[Run] = [step]
    return Layer(step, [], [], ways)


LAYERS: dict[str, Callable[[Case], Layer]] = {
    "add": lambda case: layer_of(case, torch.add, case.noise(case.shape(case.channels))),
    "relu": lambda case: layer_of(case, torch.relu),
    "silu": lambda case: layer_of(case, functional.silu),
    "reduce_sum": functools.partial(reduction, torch.sum),
    "reduce_variance": functools.partial(reduction, functools.partial(torch.var, correction=0)),
    "batch_norm": norm,
    "group_norm": norm,
    "softmax": softmax,
    "log_softmax": softmax,
    "resize": resize,
    "pad": pad,
    "matmul": matmul,
    "sgd": functools.partial(optimizer, functools.partial(torch.optim.SGD, momentum=0.9)),
    "adam": functools.partial(optimizer, torch.optim.Adam),
}
