"""The fused optimisers, and GradScaler's two operators."""

import functools
import itertools
from collections.abc import Sequence
from ctypes import pointer
from typing import Any

import torch
from torch import Tensor

from ... import _structs as c
from .._internals import cpu_kernel
from .dispatch import native, overload, register
from .elementwise import apply
from .memory import describe, recall, remember, run
from .reductions import reduce

Tensors = Sequence[Tensor]
_EXACT_IN_FLOAT32 = 2**24
_add_to_each = cpu_kernel(overload("_foreach_add_.Scalar"))


def _count_on(tensors: Tensors, number: Any) -> None:
    """Fused Adam counts its steps on the device. The host counts along, and need not wait."""
    counts = [recall(tensor) if tensor.numel() == 1 else None for tensor in tensors]
    _add_to_each(tensors, number)
    if number == 1 and len({tensor.data_ptr() for tensor in tensors}) == len(tensors):
        for tensor, count in zip(tensors, counts, strict=True):
            if count is not None and count < _EXACT_IN_FLOAT32 and tensor.dtype == torch.float32:
                remember(tensor, count + 1)


register("_foreach_add_.Scalar", _count_on)


def _count(step: Tensor) -> int:
    count = recall(step)
    if count is None:
        remember(step, count := step.item())
    return int(count)


def _proceeds(gradients: Tensors, grad_scale: Tensor | None, found_inf: Tensor | None) -> bool:
    if found_inf is not None and found_inf.item():
        return False
    if grad_scale is not None:
        for gradient in gradients:
            gradient.div_(grad_scale.view(()))
    return True


def _step(operation: str, settings: c.Optimizer, rows: Sequence[Sequence[Tensor]]) -> None:
    """A row has a parameter, its gradient and its state."""
    for first in range(0, len(rows), c.MAX_PARAMETERS):
        batch = rows[first : first + c.MAX_PARAMETERS]
        parameters = [c.Parameter(*(pointer(describe(each)) for each in row)) for row in batch]
        run(operation, settings, (c.Parameter * len(batch))(*parameters), len(batch))


def _adam(
    is_decoupled: bool,
    *lists: Tensors,
    lr: Any,
    amsgrad: bool,
    grad_scale: Tensor | None = None,
    found_inf: Tensor | None = None,
    **settings: Any,
) -> None:
    if _proceeds(lists[1], grad_scale, found_inf):
        rows = zip(map(_count, lists[5]), *lists[: 4 + amsgrad], strict=True)
        for step, group in itertools.groupby(rows, lambda row: row[0]):
            adam = c.Optimizer(
                float(lr), step=step, decoupled_weight_decay=is_decoupled, **settings
            )
            _step("adam", adam, [row[1:] for row in group])


native("_fused_adam_", "_fused_adam_.tensor_lr")(functools.partial(_adam, False))
native("_fused_adamw_", "_fused_adamw_.tensor_lr")(functools.partial(_adam, True))


@native("_fused_sgd_", "_fused_sgd_.tensor_lr")
def _sgd(
    *lists: Tensors,
    lr: Any,
    is_first_step: bool,
    grad_scale: Tensor | None = None,
    found_inf: Tensor | None = None,
    **settings: Any,
) -> None:
    if _proceeds(lists[1], grad_scale, found_inf):
        sgd = c.Optimizer(float(lr), step=1 if is_first_step else 2, **settings)
        _step("sgd", sgd, list(zip(*filter(None, lists), strict=True)))
    elif is_first_step:
        # PyTorch has left these unset, and the next step will not be told that it is the first.
        for momentum in lists[2]:
            momentum.zero_()


@native("_fused_adagrad_", "_fused_adagrad_.tensor_lr")
def _adagrad(
    *lists: Tensors,
    lr: Any,
    lr_decay: float,
    weight_decay: float,
    eps: float,
    maximize: bool,
    grad_scale: Tensor | None = None,
    found_inf: Tensor | None = None,
) -> None:
    if _proceeds(lists[1], grad_scale, found_inf):
        for value, given, squares, step in zip(*lists, strict=True):
            gradient = (-given if maximize else given).add(value, alpha=weight_decay)
            root = squares.addcmul_(gradient, gradient).sqrt().add_(eps)
            value.addcdiv_(gradient, root, value=-float(lr) / (1 + (_count(step) - 1) * lr_decay))


@native("_amp_foreach_non_finite_check_and_unscale_")
def _unscale(gradients: Tensors, found_inf: Tensor, inverse_scale: Tensor) -> None:
    for gradient in gradients:
        is_finite = apply("IS_FINITE", [gradient], torch.empty_like(gradient, dtype=torch.bool))
        all_are = reduce(c.REDUCE_ALL, is_finite, None, False, torch.bool)
        apply("WHERE", [all_are, found_inf, 1], found_inf)
        gradient.mul_(inverse_scale.view(()))


@native("_amp_update_scale_")
def _update_scale(
    scale: Tensor, streak: Tensor, found_inf: Tensor, growth: float, backoff: float, interval: int
) -> Tensor:
    failed = (found_inf != 0).view(scale.shape)
    streak.add_(1).masked_fill_(failed, 0)
    is_due, grown = streak == interval, scale * growth
    streak.masked_fill_(is_due, 0)
    kept = torch.where(is_due & grown.isfinite(), grown, scale)
    return scale.copy_(torch.where(failed, scale * backoff, kept))
