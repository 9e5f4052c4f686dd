"""Stands in for the parts of PyTorch that need a device's allocator, streams or pinned memory.

A device written in Python cannot provide those, and PyTorch would crash, raise or do nothing.
"""

from typing import Any

import torch
from torch import Tensor

from .._internals import print_from_host, tree_map
from .._tensors import DEVICE_TYPE
from . import module
from .dispatch import KEY, library
from .host import check_device
from .memory import new_storage
from .tensors import resized

_Storage: Any = torch.UntypedStorage
_create, _new, _resize = _Storage.__new__, _Storage.new, _Storage.resize_
_swap_bytes = _Storage.byteswap


def _create_storage(cls: type, *args: Any, **kwargs: Any) -> Any:
    place = kwargs.get("device")
    if place is None or (place := torch.device(place)).type != DEVICE_TYPE:
        return _create(cls, *args, **kwargs)
    check_device(place)
    values = _create(cls, *args, device="meta" if args and isinstance(args[0], int) else "cpu")
    storage = new_storage(values.nbytes())
    return storage if values.device.type == "meta" else storage.copy_(values)


def _new_storage(storage: Any) -> Any:
    return new_storage(0) if storage.device.type == DEVICE_TYPE else _new(storage)


def _resize_storage(storage: Any, size: int) -> Any:
    if storage.device.type != DEVICE_TYPE:
        return _resize(storage, size)
    if size != storage.nbytes() and resized(storage, size) is not storage:
        raise RuntimeError(f"PyTorch {torch.__version__} cannot resize a storage on {DEVICE_TYPE}")
    return storage


def _byteswap(storage: Any, dtype: torch.dtype) -> None:
    _swap_bytes(host := storage.cpu() if storage.device.type == DEVICE_TYPE else storage, dtype)
    if host is not storage:
        storage.copy_(host)


_Storage.__new__ = staticmethod(_create_storage)
_Storage.new, _Storage.resize_, _Storage.byteswap = _new_storage, _resize_storage, _byteswap

_Parallel: Any = torch.nn.DataParallel
_scatter = _Parallel.scatter


def _scatter_to_one(parallel: Any, inputs: Any, kwargs: Any, device_ids: Any) -> Any:
    if parallel.src_device_obj.type != DEVICE_TYPE:
        return _scatter(parallel, inputs, kwargs, device_ids)
    moved = tree_map(lambda v: v.to(DEVICE_TYPE) if isinstance(v, Tensor) else v, (inputs, kwargs))
    return moved[:1], moved[1:]


_Parallel.scatter = _scatter_to_one

# There is one queue, so memory is never reused too early.
library("aten").impl("record_stream", lambda tensor, stream: None, KEY)

# Uploads copy their data at once, so ordinary memory serves.
library("aten").impl("_pin_memory", lambda tensor, device=None: tensor.clone(), "CPU")

# Keeps TransformerEncoder off its path through nested tensors.
library("aten").impl("_nested_tensor_from_mask_left_aligned", lambda tensor, mask: False, KEY)

print_from_host(DEVICE_TYPE)


def _may_trade_memory(*tensors: Tensor) -> bool:
    """Lets model.to() keep its Parameter objects, which optimisers and tied layers refer to."""
    places = "cpu", DEVICE_TYPE
    return all(t.layout == torch.strided and t.device.type in places for t in tensors)


for _key in KEY, f"Autograd{KEY}":
    library("aten").impl("_has_compatible_shallow_copy_type", _may_trade_memory, _key)

for _name in (
    "synchronize",
    "empty_cache",
    "memory_allocated",
    "max_memory_allocated",
    "memory_reserved",
    "max_memory_reserved",
    "memory_stats",
    "reset_peak_memory_stats",
):
    setattr(torch.accelerator, _name, getattr(module, _name))
vars(torch.accelerator).update(
    set_device_index=module.set_device, get_memory_info=module.mem_get_info
)
