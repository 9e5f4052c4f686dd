"""Making, viewing, resizing and copying tensors."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ... import _structs as c
from .._internals import cpu_kernel, is_zero_tensor, swap_memory
from .._tensors import is_channels_last
from . import memory
from .dispatch import KEY, library, native, overload, register, require
from .elementwise import apply, check_writable
from .host import check_device, report
from .memory import holds, new, new_storage, over, point, run
from .strides import formatted, is_dense, span, suggested

_BITS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}

for _name in (
    "as_strided",
    "view",
    "_reshape_alias",
    "unfold",
    "view_as_real",
    "view_as_complex",
    "is_set_to",
):
    library("aten").impl(_name, cpu_kernel(overload(_name)), KEY)


def empty_strided(
    size: Sequence[int],
    stride: Sequence[int],
    *,
    dtype: torch.dtype | None = None,
    device: torch.device | None = None,
    **_: Any,
) -> Tensor:
    check_device(device)
    if len(size) != len(stride) or min((0, *size, *stride)) < 0:
        raise RuntimeError(f"cannot make a tensor of the shape {size} with the strides {stride}")
    return new(size, dtype or torch.get_default_dtype(), stride)


def empty(size: Sequence[int], *, memory_format: Any = None, **settings: Any) -> Tensor:
    return empty_strided(size, formatted(size, memory_format), **settings)


def as_bytes(storage: Any) -> Tensor:
    return over(storage, (storage.nbytes(),), (1,), torch.uint8)


def resized(storage: Any, size: int) -> Any:
    """The storage itself where PyTorch lets it change, and else a new one."""
    other, kept = new_storage(size), min(size, storage.nbytes())
    copy(as_bytes(other)[:kept], as_bytes(storage)[:kept])
    if not swap_memory(storage, other):
        return other
    storage.loan = other.loan
    return storage


def set_storage(
    tensor: Tensor, storage: Any, offset: int, size: Sequence[int], stride: Sequence[int] = ()
) -> Tensor:
    if storage.device != tensor.device:
        raise RuntimeError(f"a tensor on {tensor.device} cannot take memory on {storage.device}")
    stride = stride or formatted(size, None)
    if len(size) != len(stride) or min((offset, *size, *stride)) < 0:
        raise RuntimeError(f"cannot view {size} with the strides {stride} at the offset {offset}")
    needed = (offset + span(size, stride)) * tensor.itemsize if math.prod(size) else 0
    if needed > storage.nbytes():
        storage = resized(storage, needed)
    result: Tensor = point(tensor, storage, offset, size, stride)
    return result


def set_tensor(tensor: Tensor, source: Tensor) -> Tensor:
    place = int(source.storage_offset()), source.shape, source.stride()
    return set_storage(tensor, source.untyped_storage(), *place)


def resize(tensor: Tensor, size: Sequence[int], *, memory_format: Any = None) -> Tensor:
    if tuple(size) == tensor.shape and memory_format is None:
        return tensor
    place = int(tensor.storage_offset()), size, formatted(size, memory_format)
    return set_storage(tensor, tensor.untyped_storage(), *place)


register("empty_strided", empty_strided)
register("empty.memory_format", empty)
register("_efficientzerotensor", lambda size, **settings: empty(size, **settings).zero_())
register("resize_", resize)
register("set_", lambda tensor: set_storage(tensor, new_storage(0), 0, [0]))
register("set_.source_Tensor", set_tensor)
register("set_.source_Storage", lambda t, s: set_storage(t, s, 0, [s.nbytes() // t.itemsize]))
register("set_.source_Storage_storage_offset", set_storage)


def _is_lazy(tensor: Tensor) -> bool:
    return tensor.is_conj() or tensor.is_neg()


def _raw(tensor: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """The same memory without pending conjugation or negation. A narrower type adds an axis."""
    dtype = dtype or tensor.dtype
    parts = tensor.itemsize // dtype.itemsize
    shape, strides = [*tensor.shape], [step * parts for step in tensor.stride()]
    if parts > 1:
        shape, strides = [*shape, parts], [*strides, 1]
    storage = tensor.untyped_storage()
    blank = over(storage, (0,), (1,), dtype)
    return set_storage(blank, storage, int(tensor.storage_offset()) * parts, shape, strides)


def _lazy_as(model: Tensor, tensor: Tensor) -> Tensor:
    tensor = tensor.conj() if model.is_conj() else tensor
    return torch.ops.aten._neg_view(tensor) if model.is_neg() else tensor


def _copy_bits(target: Tensor, source: Tensor) -> None:
    """Between device tensors of one type and shape, whatever those are."""
    if not holds(target.dtype) or _is_lazy(target) or _is_lazy(source):
        dtype = _BITS[min(target.itemsize, 8)]
        target, source = _raw(target, dtype), _raw(source, dtype)
    if target.dim() <= c.MAX_RANK:
        apply("COPY", [source], target)
        return
    axis = target.shape.index(min(target.shape))
    for pair in zip(target.unbind(axis), source.unbind(axis), strict=True):
        _copy_bits(*pair)


def _mirror(tensor: Tensor) -> Tensor:
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="cpu")


def _lie_alike(a: Tensor, b: Tensor) -> bool:
    is_same = (a.dtype, a.shape, a.stride()) == (b.dtype, b.shape, b.stride())
    return is_same and not (_is_lazy(a) or _is_lazy(b))


def _download(target: Tensor, source: Tensor) -> None:
    dense = source
    if not is_dense(source):
        _copy_bits(dense := new(source.shape, source.dtype), source)
    if target.is_cpu and _lie_alike(target, dense) and not _is_lazy(source):
        memory.download(dense, target)
    else:
        memory.download(dense, host := _mirror(dense))
        target.copy_(_lazy_as(source, host))


def _upload(target: Tensor, source: Tensor) -> None:
    dense = target if is_dense(target) else new(target.shape, target.dtype)
    if not (source.is_cpu and _lie_alike(dense, source)) or _is_lazy(target):
        _lazy_as(target, host := _mirror(dense)).copy_(source)
        source = host
    memory.upload(dense, source)
    if dense is not target:
        _copy_bits(target, dense)


def copy(target: Tensor, source: Any, non_blocking: bool = False) -> Tensor:
    if not isinstance(source, Tensor):
        return target.fill_(source)
    if isinstance(source, torch.nn.UninitializedParameter | torch.nn.UninitializedBuffer):
        return target  # it has no elements, and hides its shape
    if is_zero_tensor(source):
        return target.zero_()
    if target.device != memory.device():
        _download(target, source)
        return target
    check_writable(target)
    if source.device != target.device:
        _upload(target, source)
        return target
    if source.shape != target.shape:
        source = source.expand(target.shape)
    is_alike = (source.is_conj(), source.is_neg()) == (target.is_conj(), target.is_neg())
    if is_alike and source.dtype == target.dtype:
        _copy_bits(target, source)
    elif holds(source.dtype) and holds(target.dtype) and target.dim() <= c.MAX_RANK:
        apply("COPY" if is_alike else "NEGATE", [source], target)
    else:
        report("aten::copy_", [target, source])
        _download(host := torch.empty(source.shape, dtype=source.dtype, device="cpu"), source)
        _upload(target, host)
    return target


library("aten").impl("copy_", copy, KEY)
_convert = cpu_kernel(overload("_to_copy"))


def to_copy(tensor: Tensor, **settings: Any) -> Any:
    """Not waiting would take pinned memory, which a device written in Python cannot provide."""
    return _convert(tensor, **{**settings, "non_blocking": False, "pin_memory": False})


register("_to_copy", to_copy)


@native("_local_scalar_dense")
def item(tensor: Tensor) -> Any:
    return tensor.cpu().item()


@native("fill_.Scalar", "fill_.Tensor")
def fill(target: Tensor, value: Any) -> Tensor:
    require(not isinstance(value, Tensor) or value.dim() == 0)
    if holds(target.dtype) and target.dim() <= c.MAX_RANK and not target.is_neg():
        # Filling may write a repeated element many times over.
        once = target
        if 0 in target.stride():
            lengths = [
                n if s else min(n, 1) for n, s in zip(target.shape, target.stride(), strict=True)
            ]
            once = target.as_strided(lengths, target.stride())
        apply("COPY", [value], once)
        return target
    one = new((), target.dtype)
    _upload(one, torch.empty((), dtype=target.dtype, device="cpu").fill_(value))
    return copy(target, one)


@native("zero_")
def zero(target: Tensor) -> Tensor:
    return fill(target, 0)


@native("arange.start_out")
def arange(start: Any, end: Any, step: Any = 1, *, out: Tensor) -> Tensor:
    numbers = start, end, step
    require(all(isinstance(n, int | float) and math.isfinite(n) for n in numbers))
    require(step and (end - start) * step >= 0 and out.dtype != torch.bool)
    is_whole = all(n == int(n) for n in numbers)
    require(is_whole or out.is_floating_point())
    count = -((int(start) - int(end)) // int(step)) if is_whole else math.ceil((end - start) / step)
    return apply("RANGE", [start, step], out if out.numel() == count else resize(out, [count]))


@native("eye.m_out")
def eye(rows: int, columns: int, *, out: Tensor) -> Tensor:
    require(min(rows, columns) >= 0)
    fill(resize(out, [rows, columns]).zero_().diagonal(), 1)
    return out


native("eye.out")(lambda size, *, out: eye(size, size, out=out))


@native("linspace.out")
def linspace(start: Any, end: Any, steps: int, *, out: Tensor) -> Tensor:
    require(steps > 1 and out.is_floating_point() and out.numel() == steps)
    apply("RANGE", [start, (end - start) / (steps - 1)], out)
    fill(out[(-1,) * out.dim()], end)
    return out


@native("flip")
def flip(x: Tensor, dims: Sequence[int]) -> Tensor:
    rank = max(x.dim(), 1)
    require(all(-rank <= dim < rank for dim in dims))
    axes = {dim % rank for dim in dims}
    require(len(axes) == len(dims))
    backwards = c.Tensor.from_buffer_copy(memory.describe(x))
    for axis in axes if x.dim() and x.numel() else ():
        backwards.offset += (x.shape[axis] - 1) * x.stride(axis)
        backwards.strides[axis] *= -1
    return apply("COPY", [backwards], torch.empty_like(x))


@native("cat")
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    require(tensors)
    dtype = tensors[0].dtype
    for tensor in tensors:
        dtype = torch.promote_types(dtype, tensor.dtype)
    # PyTorch lets a tensor of the shape (0,) stand for an empty part of any shape.
    parts = [tensor.to(dtype) for tensor in tensors if tensor.shape != (0,)]
    if not parts:
        return new((0,), dtype)
    shape = list(parts[0].shape)
    require(-len(shape) <= dim < len(shape) and all(part.dim() == len(shape) for part in parts))
    shape[dim] = sum(part.shape[dim] for part in parts)
    y = new(shape, dtype, suggested(shape, *parts[: all(map(is_channels_last, parts))]))
    start = 0
    for first in range(0, len(parts), c.MAX_PARTS):
        batch = parts[first : first + c.MAX_PARTS]
        length = sum(part.shape[dim] for part in batch)
        whole = y if len(batch) == len(parts) else y.narrow(dim, start, length)
        described = (c.Tensor * len(batch))(*map(memory.describe, batch))
        run("concat", c.Partition(dim, len(batch)), described, whole)
        start += length
    return y
