"""Subclasses of torchvision's layers. Only a program that has torchvision imports this."""

from typing import Any

from torch import Tensor
from torchvision import ops

from ._modules import _Layer
from ._roi import Boxes, roi_align, roi_pool


class RoIAlign(_Layer, ops.RoIAlign, rank=2):  # type: ignore[misc]
    def forward(self: Any, input: Tensor, rois: Boxes) -> Tensor:
        settings = self.output_size, self.spatial_scale, self.sampling_ratio, self.aligned
        return roi_align(input, rois, *settings)


class RoIPool(_Layer, ops.RoIPool, rank=2):  # type: ignore[misc]
    def forward(self: Any, input: Tensor, rois: Boxes) -> Tensor:
        return roi_pool(input, rois, self.output_size, self.spatial_scale)
