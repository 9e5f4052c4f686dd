"""Collectives on gloo, which knows only the host's memory: download, communicate, upload."""

import functools
import warnings
from typing import Any

import torch

from .._internals import TorchDispatchMode, around_reducer, finished_work, tree_map, wait_for
from .._tensors import DEVICE_TYPE
from .dispatch import KEY, library, overload
from .host import Copies

# Each writes its first argument, but for send.
_COLLECTIVES = """
    allreduce_ allreduce_coalesced_ broadcast_ allgather_ _allgather_base_ reduce_ gather_ scatter_
    reduce_scatter_ _reduce_scatter_base_ alltoall_ alltoall_base_ send recv_ recv_any_source_
    barrier
"""


def _staged(name: str, *args: Any, **kwargs: Any) -> Any:
    copies = Copies()
    results = overload(f"c10d::{name}")(*tree_map(copies.down, args), **kwargs)
    has_tensors = isinstance(results, tuple)
    wait_for(results[1] if has_tensors else results)
    if name.endswith("_"):
        tree_map(copies.write_back, args[0])
    work = finished_work(args[0])
    return (args[0], work) if has_tensors else work


class _UsageOnHost(TorchDispatchMode):
    """Keeps the map of used parameters on the host. To copy it here would take pinned memory."""

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        place = (kwargs or {}).get("device")
        is_here = place is not None and place.type == DEVICE_TYPE
        if is_here and op is overload("empty.memory_format") and kwargs["dtype"] == torch.int32:
            kwargs = {**kwargs, "device": torch.device("cpu")}
        return op(*args, **kwargs or {})


if torch.distributed.is_available():
    with warnings.catch_warnings():
        # PyTorch's own kernels look for a backend that takes the device's tensors.
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        for _name in _COLLECTIVES.split():
            library("c10d").impl(_name, functools.partial(_staged, _name), KEY)
    around_reducer(_UsageOnHost)
