"""Pooling over regions of interest, and its gradients."""

from collections.abc import Sequence
from typing import Any, cast

import torch
from torch import Tensor

from .. import _roi_operations as ops
from .._operation import Operation
from .._roi import check_list
from .._windows import Sizes
from ._internals import is_tracing
from ._operators import GRADIENTS, Gradient, Saved, call
from ._tensors import autocast, check
from ._tracing import traceable

Boxes = Tensor | Sequence[Tensor]

# As torchvision's are, whatever the input's order.
_CONTIGUOUS = [0, 1, 2, 3]


def _located(x: Tensor, boxes: Boxes) -> tuple[Tensor, Tensor | None]:
    check(x, *(boxes if isinstance(boxes, Sequence) else [boxes]))
    batch_indices = None
    if isinstance(boxes, Tensor):
        if boxes.dim() != 2 or boxes.shape[1] != 5:
            raise ValueError(f"boxes must be K x 5 or a list of K x 4, not {tuple(boxes.shape)}")
    else:
        check_list(boxes, x.shape[0])
        images = [
            each.new_full(each.shape[:1], i, dtype=torch.int64) for i, each in enumerate(boxes)
        ]
        boxes, batch_indices = torch.cat(list(boxes)), torch.cat(images)
    return boxes.detach() if boxes.dtype == x.dtype else autocast(
        boxes.detach(), torch.float32
    ), batch_indices


@traceable
def roi_align(
    input: Tensor,
    boxes: Boxes,
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Tensor:
    """As torchvision.ops.roi_align."""
    located = _located(input, boxes)
    settings = output_size, spatial_scale, sampling_ratio, aligned, 0
    return cast(Tensor, call(ops.roi_align, *settings, input, *located, order=_CONTIGUOUS))


@traceable
def roi_pool(input: Tensor, boxes: Boxes, output_size: Sizes, spatial_scale: float = 1.0) -> Tensor:
    """As torchvision.ops.roi_pool."""
    located = _located(input, boxes)
    trains = (input.requires_grad and torch.is_grad_enabled()) or is_tracing()
    y, _ = call(
        ops.roi_pool, output_size, spatial_scale, input, *located, trains, order=_CONTIGUOUS
    )
    return cast(Tensor, y)


def _linear(operation: Operation, transpose: Operation) -> None:
    """Each is linear in its first input, and the rest are constants."""
    source = next(name for name, role in operation.roles.items() if role.is_read)

    def inputs(s: Saved, gradient: Tensor, *_: None) -> dict[str, Any]:
        if getattr(s, "mode", 0):
            raise NotImplementedError('roi_align has no gradient with mode="onnx_max"')
        known: dict[str, Any] = vars(s) | {"mode": 0}
        if operation is ops.roi_pool and not s.with_indices:
            known["indices"] = s.call(
                operation, *(known[name] for name in list(operation.roles)[:-1]), True
            )[1]
        known["x"] = known[source].shape if isinstance(known[source], Tensor) else known[source]
        known[next(name for name, role in transpose.roles.items() if role.is_read)] = gradient
        return {source: s.call(transpose, *map(known.get, transpose.roles))}

    def keep(s: Saved, results: Any) -> dict[str, Tensor]:
        kept = {name: getattr(s, name, None) for name in ("boxes", "batch_indices", "indices")}
        if operation is ops.roi_pool:
            kept |= {"indices": results[1]} if s.with_indices else {"x": s.x}
        return {name: tensor for name, tensor in kept.items() if tensor is not None}

    GRADIENTS[operation] = Gradient(inputs, keep)


_linear(ops.roi_align, ops.roi_align_backward)
_linear(ops.roi_align_backward, ops.roi_align)
_linear(ops.roi_pool, ops.roi_pool_backward)
_linear(ops.roi_pool_backward, ops.roi_pool_double_backward)
_linear(ops.roi_pool_double_backward, ops.roi_pool_backward)
