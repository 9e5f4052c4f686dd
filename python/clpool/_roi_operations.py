"""Describes the operations of roi.h."""

from collections.abc import Sequence
from ctypes import POINTER
from typing import Annotated, Any

from ._calls import packed
from ._library import DTYPES
from ._operation import Flag, Input, Like, Operation, OptionalInput, Role, Scale, described
from ._structs import Roi, Tensor
from ._windows import integer, sizes

# C takes the bins, and the settings that follow them, as one struct.
Bins = Annotated[Sequence[int], Role(POINTER(Roi), "int[]", lambda n, v: list(sizes(n, v, 2)))]
Ratio = Annotated[int, Role(None, "int", lambda name, n: max(integer(name, n), 0))]

Mode = Annotated[int, Role(None, "int")]


def _regions(output_size: Bins, x: Tensor, boxes: Tensor) -> Tensor:
    return described("roi", Roi(tuple(output_size)), x, boxes)


@Operation
def roi_align(
    output_size: Bins,
    spatial_scale: Scale,
    sampling_ratio: Ratio,
    aligned: Flag,
    mode: Mode,
    x: Input,
    boxes: Input,
    batch_indices: OptionalInput,
) -> Tensor:
    return _regions(output_size, x, boxes)


@Operation
def roi_align_backward(
    output_size: Bins,
    spatial_scale: Scale,
    sampling_ratio: Ratio,
    aligned: Flag,
    gy: Input,
    boxes: Input,
    batch_indices: OptionalInput,
    x: Like,
) -> Tensor:
    return packed(x)


@Operation
def roi_pool(
    output_size: Bins,
    spatial_scale: Scale,
    x: Input,
    boxes: Input,
    batch_indices: OptionalInput,
    with_indices: Flag,
) -> tuple[Tensor, Tensor | None]:
    y = _regions(output_size, x, boxes)
    index_type = DTYPES.index("int32" if x.shape[2] * x.shape[3] < 2**31 else "int64")
    return y, packed(y, index_type) if with_indices else None


@Operation
def roi_pool_backward(
    output_size: Bins,
    spatial_scale: Scale,
    gy: Input,
    boxes: Input,
    batch_indices: OptionalInput,
    indices: Input,
    x: Like,
) -> Tensor:
    return packed(x)


@Operation
def roi_pool_double_backward(
    output_size: Bins,
    spatial_scale: Scale,
    ggx: Input,
    boxes: Input,
    batch_indices: OptionalInput,
    indices: Input,
) -> Tensor:
    return _regions(output_size, ggx, boxes)


def _with_struct(named: dict[str, Any], bins: Bins, *tensors: Any) -> Sequence[object]:
    settings = {field[0]: named[field[0]] for field in Roi._fields_ if field[0] in named}
    return Roi(tuple(bins), **settings), *tensors


def _result_shape(named: dict[str, Any]) -> Sequence[Any]:
    """A detector's images and its number of boxes change from step to step."""
    if "gy" in named:
        return list(named["x"])
    full = named["x"] if "x" in named else named["ggx"]
    return [named["boxes"].shape[0], full.shape[1], *named["output_size"]]


for _operation in (
    roi_align,
    roi_align_backward,
    roi_pool,
    roi_pool_backward,
    roi_pool_double_backward,
):
    _operation.marshal = _with_struct
    _operation.result_shape = _result_shape
