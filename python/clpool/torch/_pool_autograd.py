"""Pooling as autograd functions. x is the full-size tensor and y the pooled one, as in pool.h."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.autograd import Function

from .._library import DTYPES
from .._structs import Window
from ._core import Layout, describe, run


class Step(NamedTuple):
    """A call that is linear in its first tensor: an operation, or one of its two gradients."""

    operation: str
    window: Window
    source: Layout
    result: Layout
    direction: str = ""

    def gradient(self) -> "Step":
        # Each of the two gradients is the other's, so there is no highest order.
        direction = "_double_backward" if self.direction == "_backward" else "_backward"
        return Step(self.operation, self.window, self.result, self.source, direction)


class Linear(Function):
    @staticmethod
    def forward(ctx: Any, step: Step, source: Tensor, *indices: Tensor) -> Tensor:
        result = step.result.empty(source.dtype)
        run(step.operation + step.direction, [step.window], [source, *indices], [result])
        ctx.step = step
        ctx.save_for_backward(*indices)
        return result

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Any:
        indices = ctx.saved_tensors
        return None, Linear.apply(ctx.step.gradient(), gradient, *indices), *[None] * len(indices)


class Max(Function):
    @staticmethod
    def forward(ctx: Any, step: Step, x: Tensor, with_indices: bool) -> Any:
        y = step.result.empty(x.dtype)
        indices = None
        if with_indices:
            dtype = DTYPES[describe("indices", step.window, x).dtype]
            indices = step.result.empty(getattr(torch, dtype))
        run("max_pool", [step.window], [x], [y, indices])
        ctx.step = step
        ctx.save_for_backward(indices)
        # Or autograd would fill a tensor of zeros as the indices' gradient.
        ctx.set_materialize_grads(False)
        return y, indices

    @staticmethod
    def backward(ctx: Any, gy: Tensor | None, _: None) -> Any:
        gx = None if gy is None else Linear.apply(ctx.step.gradient(), gy, *ctx.saved_tensors)
        return None, gx, None


class Lp(Function):
    @staticmethod
    def forward(ctx: Any, step: Step, p: float, x: Tensor) -> Tensor:
        y = step.result.empty(x.dtype)
        run("lp_pool", [step.window, p], [x], [y])
        ctx.step, ctx.p = step, p
        ctx.save_for_backward(x, y)
        return y

    @staticmethod
    def backward(ctx: Any, gy: Tensor) -> Any:
        x, y = ctx.saved_tensors
        # The library's second-order call already counts x's effect through y.
        return None, None, _LpBackward.apply(ctx.step, ctx.p, x, y.detach(), gy)


class _LpBackward(Function):
    @staticmethod
    def forward(ctx: Any, step: Step, p: float, x: Tensor, y: Tensor, gy: Tensor) -> Tensor:
        gx = step.source.empty(x.dtype)
        run("lp_pool_backward", [step.window, p], [x, y, gy], [gx])
        ctx.step, ctx.p = step, p
        ctx.save_for_backward(x, y, gy)
        return gx

    @staticmethod
    def backward(ctx: Any, ggx: Tensor) -> Any:
        return None, None, *_LpDoubleBackward.apply(ctx.step, ctx.p, *ctx.saved_tensors, ggx)


class _LpDoubleBackward(Function):
    @staticmethod
    def forward(ctx: Any, step: Step, p: float, *tensors: Tensor) -> Any:
        dtype = tensors[0].dtype
        ggy, gx = step.result.empty(dtype), step.source.empty(dtype)
        run("lp_pool_double_backward", [step.window, p], tensors, [ggy, gx])
        return gx, None, ggy

    @staticmethod
    def backward(ctx: Any, *_: Tensor) -> Any:
        raise NotImplementedError("lp_pool has gradients to second order only")
