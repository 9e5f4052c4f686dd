"""Pooling over regions of interest, with torchvision.ops' arguments."""

from collections.abc import Sequence

import numpy as np

from . import _roi_operations as ops
from ._calls import Array, NumPyCall, kind_for, layout, shape_of
from ._library import DTYPES
from ._windows import Sizes, position


def check_list(boxes: Sequence[Array], images: int) -> None:
    """For boxes that are given as one array for each image."""
    if len(boxes) > images:
        raise ValueError(f"there are boxes for {len(boxes)} images, but the input has {images}")
    for each in boxes:
        if each.ndim != 2 or each.shape[1] != 4:
            raise ValueError(f"an image's boxes must be K x 4, not {tuple(each.shape)}")


def _boxes(boxes: Array, batch_indices: Array, x: Array) -> tuple[Array, Array]:
    """For NumPy, boxes may be of any type, and may be a list with an array for each image."""
    if kind_for([x]) is not NumPyCall:
        return boxes, batch_indices
    if isinstance(boxes, list | tuple) and not any(np.ndim(e) == 1 and len(e) for e in boxes):
        if batch_indices is not None:
            raise ValueError("a list of boxes gives their images, so batch_indices must be None")
        arrays = [np.asarray(each) if len(each) else np.empty((0, 4)) for each in boxes]
        check_list(arrays, layout(x).shape[0])
        batch_indices = np.repeat(np.arange(len(arrays)), [len(each) for each in arrays])
        boxes = np.concatenate([np.empty((0, 4)), *arrays])
    if isinstance(boxes, np.ndarray | list | tuple):
        is_double = DTYPES[layout(x).dtype] == "float64"
        boxes = np.asanyarray(boxes, np.float64 if is_double else np.float32)
    return boxes, batch_indices


def _bins(name: str, array: Array) -> tuple[int, ...]:
    shape = () if array is None else shape_of(layout(array))
    if len(shape) != 4:
        raise ValueError(f"{name} must be K x C x height x width, not {shape}")
    return shape[2:]


def roi_align(
    input: Array,
    boxes: Array,
    output_size: Sizes,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
    *,
    batch_indices: Array | None = None,
    mode: str = "avg",
) -> Array:
    """The means of bilinear samples in each box's bins. `mode="onnx_max"` is ONNX's "max"."""
    number = position("mode", mode, ("avg", "onnx_max"))
    settings = output_size, spatial_scale, sampling_ratio, aligned, number
    return ops.roi_align(*settings, input, *_boxes(boxes, batch_indices, input))


def roi_align_backward(
    grad: Array,
    input: Array,
    boxes: Array,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
    *,
    batch_indices: Array | None = None,
) -> Array:
    """The gradient for `input`, of which only the layout is read. Its own gradient is roi_align."""
    settings = _bins("grad", grad), spatial_scale, sampling_ratio, aligned
    return ops.roi_align_backward(*settings, grad, *_boxes(boxes, batch_indices, input), input)


def roi_pool(
    input: Array,
    boxes: Array,
    output_size: Sizes,
    spatial_scale: float = 1.0,
    *,
    batch_indices: Array | None = None,
    return_indices: bool = False,
) -> Array:
    """The maxima of each box's bins, and if asked, their cells in the plane."""
    located = _boxes(boxes, batch_indices, input)
    results = ops.roi_pool(output_size, spatial_scale, input, *located, return_indices)
    return results if return_indices else results[0]


def roi_pool_backward(
    grad: Array,
    input: Array,
    boxes: Array,
    spatial_scale: float = 1.0,
    *,
    batch_indices: Array | None = None,
    indices: Array | None = None,
) -> Array:
    """The gradient for `input`, which is pooled again unless `indices` are given."""
    located = _boxes(boxes, batch_indices, input)
    if indices is None:
        _, indices = ops.roi_pool(_bins("grad", grad), spatial_scale, input, *located, True)
    return ops.roi_pool_backward(_bins("grad", grad), spatial_scale, grad, *located, indices, input)


def roi_pool_double_backward(
    grad: Array,
    boxes: Array,
    indices: Array,
    spatial_scale: float = 1.0,
    *,
    batch_indices: Array | None = None,
) -> Array:
    """What `grad`, a gradient for roi_pool_backward's result, gives that function's `grad`."""
    located = _boxes(boxes, batch_indices, grad)
    return ops.roi_pool_double_backward(
        _bins("indices", indices), spatial_scale, grad, *located, indices
    )
