"""Each kind of workload in PyTorch: as a model would write it, and as its quickest operators."""

import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from peer_case import Case, Sizes, Unsuited
from torch import Tensor
from torch.nn import functional

Run = Callable[[], Sequence[Tensor]]
QUANTIZED_SCALE = 0.05


@dataclass(frozen=True)
class Layer:
    """`gradients` belong to the outputs, and `ways` each compute the case's pass without autograd.

    `inputs` are those whose gradients the pass gives, or for a forward pass those that train.
    """

    forward: Callable[..., Sequence[Tensor]]
    inputs: Sequence[Tensor]
    gradients: Sequence[Tensor]
    ways: Sequence[Run]


def aten(name: str, case: Case) -> Any:
    return getattr(torch.ops.aten, name.format(f"{case.rank}d"))


def pooled_shape(forward: Callable[[Tensor], Sequence[Tensor]], x: Tensor) -> Sizes:
    """Found from no samples, since a large window takes seconds."""
    return [len(x), *forward(x[:0])[0].shape[1:]]


def pooling_layer(
    case: Case,
    x: Tensor,
    forward: Callable[[Tensor], Sequence[Tensor]],
    backward_ways: Callable[[Tensor], Sequence[Run]],
) -> Layer:
    if case.pass_name == "forward":
        return Layer(forward, [x], [], [lambda: forward(x)])
    gy = case.noise(pooled_shape(forward, x))
    return Layer(forward, [x], [gy], backward_ways(gy))


def max_pool(case: Case) -> Layer:
    window = case.kernel, case.stride, case.pad, [1] * case.rank, case.has("ceil")
    pool = getattr(functional, f"max_pool{case.rank}d")
    with_indices = aten("max_pool{}_with_indices", case)
    backward = aten("max_pool{}_with_indices_backward", case)
    # The pattern in that noise would cost a CPU more wrong branches than plain noise does.
    on_cpu = case.device.type == "cpu"
    x = case.noise(case.shape(case.channels)) if on_cpu else case.noise_without_ties()

    def backward_ways(gy: Tensor) -> Sequence[Run]:
        indices = with_indices(x, *window)[1]
        return [lambda: [backward(gy, x, *window, indices)]]

    # Even where no gradient is wanted, this finds the indices that training needs.
    return pooling_layer(case, x, lambda x: [pool(x, *window)], backward_ways)


def avg_pool(case: Case) -> Layer:
    window = case.kernel, case.stride, case.pad, case.has("ceil"), not case.has("exclude_pad"), None
    pool, backward = aten("avg_pool{}", case), aten("avg_pool{}_backward", case)
    x = case.noise(case.shape(case.channels))
    return pooling_layer(
        case, x, lambda x: [pool(x, *window)], lambda gy: [lambda: [backward(gy, x, *window)]]
    )


def adaptive_max_pool(case: Case) -> Layer:
    pool, backward = aten("adaptive_max_pool{}", case), aten("adaptive_max_pool{}_backward", case)
    x = case.noise(case.shape(case.channels))

    def backward_ways(gy: Tensor) -> Sequence[Run]:
        indices = pool(x, case.kernel)[1]
        return [lambda: [backward(gy, x, indices)]]

    return pooling_layer(case, x, lambda x: pool(x, case.kernel)[:1], backward_ways)


def adaptive_avg_pool(case: Case) -> Layer:
    pool, backward = aten("adaptive_avg_pool{}", case), aten("_adaptive_avg_pool{}_backward", case)
    x = case.noise(case.shape(case.channels))

    def backward_ways(gy: Tensor) -> Sequence[Run]:
        ways: list[Run] = [lambda: [backward(gy, x)]]
        if math.prod(case.kernel) == 1:
            gx = case.empty(x.shape)
            ways.append(lambda: [gx.copy_(gy / math.prod(case.size))])
        return ways

    return pooling_layer(case, x, lambda x: [pool(x, case.kernel)], backward_ways)


def fractional_max_pool(case: Case) -> Layer:
    pool, backward = (
        aten("fractional_max_pool{}", case),
        aten("fractional_max_pool{}_backward", case),
    )
    (percent,) = case.setting("percent") or [71]
    sides = zip(case.size, case.kernel, strict=True)
    window = case.kernel, [min(size * percent // 100, size - kernel + 1) for size, kernel in sides]
    x = case.noise(case.shape(case.channels))
    samples = torch.rand(case.batch, case.channels, case.rank, dtype=x.dtype, device=x.device)

    def forward(x: Tensor = x) -> Sequence[Tensor]:
        return [pool(x, *window, samples)[0]]

    if case.pass_name == "forward":
        return Layer(forward, [x], [], [forward])
    y, indices = pool(x, *window, samples)
    gy = case.noise(y.shape)
    return Layer(forward, [x], [gy], [lambda: [backward(gy, x, *window, indices)]])


def quantized_avg_pool(case: Case) -> Layer:
    if case.device.type != "cpu":
        raise RuntimeError("its quantised pooling is for CPUs")
    x = case.noise(case.shape(case.channels))
    quantized = torch._make_per_tensor_quantized_tensor(x, QUANTIZED_SCALE, 0)

    def forward() -> Sequence[Tensor]:
        if case.op.startswith("adaptive"):
            return [aten("adaptive_avg_pool{}", case)(quantized, case.kernel)]
        window = case.kernel, case.stride, case.pad, case.has("ceil"), not case.has("exclude_pad")
        return [aten("avg_pool{}", case)(quantized, *window)]

    return Layer(forward, [x], [], [forward])


def max_unpool(case: Case) -> Layer:
    window = case.kernel, case.stride, case.pad
    full = case.noise(case.shape(case.channels))
    maxima, indices = aten("max_pool{}_with_indices", case)(
        full, *window, [1] * case.rank, case.has("ceil")
    )
    y = case.empty(maxima.shape).copy_(maxima)
    unpool = aten("max_unpool{}", case)
    geometry = [case.size] if case.rank == 2 else [case.size, case.stride, case.pad]

    def forward(y: Tensor) -> Sequence[Tensor]:
        return [unpool(y, indices, *geometry)]

    # Each plane as one axis, in the order of memory.
    axis = 1 if case.channels_last else 2
    lines, values, places = (t.flatten(2).movedim(2, axis) for t in (full, y, indices))

    def scatter() -> Sequence[Tensor]:
        lines.zero_().scatter_(axis, places, values)
        return [full]

    def gather() -> Sequence[Tensor]:
        return [lines.gather(axis, places).movedim(axis, 2).view(y.shape)]

    if case.pass_name == "forward":
        return Layer(forward, [y], [], [lambda: forward(y), scatter])
    return Layer(forward, [y], [full], [gather])


def partition(case: Case) -> Layer:
    """Split and concat. PyTorch's pieces are views, so cutting is copying them out."""
    sizes = case.setting("parts") or [1] * case.channels
    kept = sorted(set(case.setting("keep") or range(len(sizes))))
    whole = case.noise(case.shape(sum(sizes)))
    parts = [case.noise(case.shape(sizes[i]), case.has("turned")) for i in kept]
    zeros = case.empty(case.shape(1)).zero_()

    def pieces(whole: Tensor) -> list[Tensor]:
        views = whole.split_with_sizes(sizes, 1)
        return [views[i] for i in kept]

    def padded(parts: Sequence[Tensor]) -> list[Tensor]:
        return [parts[kept.index(i)] if i in kept else zeros for i in range(len(sizes))]

    def copy(targets: Sequence[Tensor], sources: Sequence[Tensor]) -> Sequence[Tensor]:
        return [target.copy_(source) for target, source in zip(targets, sources, strict=True)]

    def cut(whole: Tensor) -> Sequence[Tensor]:
        return copy([torch.empty_like(part) for part in parts], pieces(whole))

    def join(*parts: Tensor) -> Sequence[Tensor]:
        return copy([torch.empty_like(whole)], [torch.cat(padded(parts), 1)])

    def join_by_copies() -> Sequence[Tensor]:
        copy(whole.split_with_sizes(sizes, 1), padded(parts))
        return [whole]

    # Each is the other's gradient, so both are forward passes here.
    if (case.op == "concat") != (case.pass_name == "forward"):
        return Layer(cut, [whole], [], [lambda: copy(parts, pieces(whole))])
    return Layer(
        join, parts, [], [lambda: [torch.cat(padded(parts), 1, out=whole)], join_by_copies]
    )


def convolution(case: Case) -> Layer:
    (outputs,), (groups,) = case.setting("out"), case.setting("groups") or [1]
    dilation = (case.setting("dilation") or [1]) * case.rank
    geometry = case.stride, case.pad, dilation, False, [0] * case.rank, groups
    x = case.noise(case.shape(case.channels))
    w = case.noise([outputs, case.channels // groups, *case.kernel])

    def forward(x: Tensor = x, w: Tensor = w) -> Sequence[Tensor]:
        return [torch.ops.aten.convolution(x, w, None, *geometry)]

    if case.pass_name == "forward":
        return Layer(forward, [x, w], [], [forward])
    gy = case.noise(pooled_shape(forward, x))
    which = ["input", "weights"].index(case.pass_name)
    wanted = [which == 0, which == 1, False]

    def backward() -> Sequence[Tensor]:
        return [torch.ops.aten.convolution_backward(gy, x, w, None, *geometry, wanted)[which]]

    if case.pass_name == "input":
        return Layer(forward, [x], [gy], [backward])
    return Layer(functools.partial(forward, x), [w], [gy], [backward])


LAYERS: dict[str, Callable[[Case], Layer]] = {
    "max": max_pool,
    "avg": avg_pool,
    "adaptive_max": adaptive_max_pool,
    "adaptive_avg": adaptive_avg_pool,
    "fractional": fractional_max_pool,
    "quantized_avg": quantized_avg_pool,
    "adaptive_quantized_avg": quantized_avg_pool,
    "unpool": max_unpool,
    "concat": partition,
    "split": partition,
    "conv": convolution,
}


def through_autograd(layer: Layer, forward: Callable[..., Sequence[Tensor]]) -> Run:
    """The pass as a training step runs it: a forward pass also saves what its gradient needs."""
    inputs = [tensor.detach().requires_grad_() for tensor in layer.inputs]
    if not layer.gradients:
        return lambda: forward(*inputs)
    outputs = forward(*inputs)
    return lambda: torch.autograd.grad(outputs, inputs, layer.gradients, retain_graph=True)


def compiled_ways(case: Case, layer: Layer) -> Sequence[Run]:
    if case.op in ("conv", "matmul", "sgd", "adam"):
        raise Unsuited("it calls the same kernels as PyTorch")
    # These take a second to import.
    from torch._dynamo import config as dynamo
    from torch._functorch import config as autograd

    # Every case is a new shape for one of a few functions, and a backward pass runs many times.
    dynamo.recompile_limit = dynamo.accumulated_recompile_limit = 1 << 20
    autograd.donated_buffer = False
    return [through_autograd(layer, torch.compile(layer.forward, dynamic=False, fullgraph=True))]
