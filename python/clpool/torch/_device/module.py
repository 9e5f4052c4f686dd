"""torch.opencl: for the OpenCL device, what torch.cuda is for CUDA's."""

import contextlib
import struct
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from ..._library import Error
from ..._runtime import Device, devices
from .._tensors import DEVICE_TYPE
from . import generator, memory
from .host import FallbackWarning as FallbackWarning
from .host import check_device

_STATE = struct.Struct("<QQ")


def _check(device: Any) -> None:
    if isinstance(device, int):
        device = None if device < 0 else torch.device(DEVICE_TYPE, device)
    if device is not None:
        if torch.device(device).type != DEVICE_TYPE:
            raise ValueError(f"the device is {device}, not {DEVICE_TYPE}")
        check_device(torch.device(device))


def is_available() -> bool:
    """Whether there is an OpenCL device."""
    try:
        return memory.is_started() or bool(devices())
    except Error:
        return False


def is_initialized() -> bool:
    return memory.is_started()


def device_count() -> int:
    """A process has one device. clpool.devices() lists those that it may choose from."""
    return int(is_available())


def current_device() -> int:
    return 0


def set_device(device: Any) -> None:
    _check(device)


@contextlib.contextmanager
def device(device: Any) -> Iterator[None]:
    _check(device)
    yield


def get_device_properties(device: Any = None) -> Device:
    _check(device)
    return memory.runtime().device


def get_device_name(device: Any = None) -> str:
    return get_device_properties(device).name


def synchronize(device: Any = None) -> None:
    """Waits for all work on the device."""
    _check(device)
    memory.synchronize()


def memory_stats(device: Any = None) -> dict[str, int]:
    """With torch.cuda's names. Reserved memory also has idle buffers and scratch."""
    _check(device)
    usage = memory.usage()
    return {
        "allocation.all.current": usage.borrowed_buffers,
        "allocated_bytes.all.current": usage.borrowed_bytes,
        "allocated_bytes.all.peak": usage.peak_borrowed_bytes,
        "reserved_bytes.all.current": usage.held_bytes,
        "reserved_bytes.all.peak": usage.peak_held_bytes,
        "num_device_alloc": usage.buffers_created,
        "num_alloc_retries": usage.retries,
        "num_ooms": usage.failures,
    }


def memory_allocated(device: Any = None) -> int:
    return memory_stats(device)["allocated_bytes.all.current"]


def max_memory_allocated(device: Any = None) -> int:
    return memory_stats(device)["allocated_bytes.all.peak"]


def memory_reserved(device: Any = None) -> int:
    return memory_stats(device)["reserved_bytes.all.current"]


def max_memory_reserved(device: Any = None) -> int:
    return memory_stats(device)["reserved_bytes.all.peak"]


def mem_get_info(device: Any = None) -> tuple[int, int]:
    """The bytes that this process has left free, and all. OpenCL does not tell of others'."""
    total = get_device_properties(device).memory_bytes
    return max(total - memory_reserved(), 0), total


def reset_peak_memory_stats(device: Any = None) -> None:
    _check(device)
    memory.call("memory_reset_peaks")


def empty_cache() -> None:
    """Gives idle buffers back to the driver."""
    memory.call("memory_trim")


def manual_seed(seed: int) -> None:
    generator.state.seed, generator.state.offset = int(seed), 0


manual_seed_all = manual_seed


def initial_seed() -> int:
    return int(generator.state.seed)


def get_rng_state(device: Any = None) -> Tensor:
    _check(device)
    state = _STATE.pack(generator.state.seed, generator.state.offset)
    return torch.tensor(list(state), dtype=torch.uint8, device="cpu")


def set_rng_state(new_state: Tensor, device: Any = None) -> None:
    _check(device)
    if new_state.dtype != torch.uint8 or new_state.shape != (_STATE.size,):
        raise ValueError(f"the state must be the {_STATE.size} bytes that get_rng_state() gave")
    generator.state.seed, generator.state.offset = _STATE.unpack(bytes(new_state.tolist()))


def get_amp_supported_dtype() -> list[torch.dtype]:
    return [torch.float16, torch.bfloat16]
