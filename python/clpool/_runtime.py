"""Devices and runtimes, and their life across threads, fork and exit.

KeyboardInterrupt can strike between any two steps, so there is no lock or count here to put right.
"""

import atexit
import ctypes
import functools
import operator
import os
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Callable
from ctypes import c_size_t, c_void_p
from dataclasses import dataclass
from typing import Any, Literal, ParamSpec, TypeVar

from . import _structs as c
from ._library import Error, lib

_KINDS = {c.DEVICE_CPU: "cpu", c.DEVICE_GPU: "gpu", c.DEVICE_OTHER: "other"}
_P = ParamSpec("_P")
_R = TypeVar("_R")


@dataclass(frozen=True)
class Device:
    """An OpenCL device. `kind` is "gpu", "cpu" or "other"."""

    name: str
    platform: str
    driver_version: str
    kind: str
    compute_units: int
    memory_bytes: int
    has_float64: bool
    shares_host_memory: bool


def _device(found: c.Device) -> Device:
    return Device(
        found.name.decode(errors="replace"),
        found.platform.decode(errors="replace"),
        found.driver_version.decode(errors="replace"),
        _KINDS[found.kind],
        found.compute_units,
        found.memory_bytes,
        found.has_float64,
        found.shares_host_memory,
    )


_driver_process: int | None = None
_exiting_thread: int | None = None


def _is_forked() -> bool:
    return _driver_process not in (None, os.getpid())


def uses_driver(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """For every function that calls OpenCL. Exit waits until no other thread is inside one."""

    @functools.wraps(function)
    def in_driver(*arguments: _P.args, **keywords: _P.kwargs) -> _R:
        global _driver_process
        if _is_forked():
            raise Error(
                "OpenCL does not survive fork, and clpool was used before this process was forked. "
                'Start workers with the "spawn" method, or fork before the first call',
                "CLPOOL_UNSUPPORTED",
            )
        _driver_process = _driver_process or os.getpid()
        if _exiting_thread not in (None, threading.get_ident()):
            raise SystemExit  # ends a daemon thread quietly
        return function(*arguments, **keywords)

    return in_driver


def _others_use_driver() -> bool:
    in_driver = uses_driver(print).__code__
    return any(
        frame.f_code is in_driver
        for thread, innermost in sys._current_frames().items()
        if thread != threading.get_ident()
        for frame, _ in traceback.walk_stack(innermost)
    )


class Releaser(weakref.ref[_R]):
    """Is passed to a C function when its object goes, provided that it is still alive itself.

    An interrupt would be lost in a finalizer that is written in Python.
    """

    __slots__ = ("_as_parameter_",)
    _as_parameter_: object  # what ctypes passes in its place


class Runtime:
    """A clpool_runtime, destroyed with this object."""

    @uses_driver
    def __init__(
        self, device: bytes | None = None, queue: int | None = None, on_profile: Any = None
    ) -> None:
        self.request = device
        options = c.Options(
            device=device,
            queue=queue,
            on_profile=ctypes.cast(on_profile, c_void_p),
            tuning_file=tuning_file or None,
            no_tuning_file=tuning_file is False,
            **settings,
        )
        self.handle = c_void_p()
        destroyer = Releaser(self, lib.clpool_runtime_destroy)
        destroyer._as_parameter_ = self.handle
        _runtimes.difference_update([each for each in _runtimes.copy() if each() is None])
        _runtimes.add(destroyer)
        lib.clpool_runtime_create(options, self.handle)
        found = lib.clpool_runtime_device(self.handle).contents
        self.device = _device(found)
        self.largest_buffer: int = found.max_allocation_bytes
        # Other drivers may pin, shadow or write back wrapped memory, which read-only pages do not
        # survive.
        self.works_in_place = self.device.kind == "cpu" and self.device.shares_host_memory


_runtimes: set[Releaser[Runtime]] = set()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_runtimes.clear)
# Each waits for work that is not on a runtime's own queue.
finishers: list[Callable[[], None]] = []
# The first is the runtime for host memory. A new choice is a new list.
_current: list[Runtime] = []
tuning_file: bytes | Literal[False] | None = None
settings: dict[str, int] = {}


@atexit.register
def _wait_for_work() -> None:
    """Drivers can crash if the process ends while they compile or run a kernel."""
    global _exiting_thread
    if _is_forked():
        return
    _exiting_thread = threading.get_ident()
    while _others_use_driver():
        time.sleep(0.001)
    for finish in finishers:
        finish()
    runtimes = [each() for each in _runtimes.copy()]
    _runtimes.clear()  # the driver may be gone by the time that they are
    for runtime in runtimes:
        if runtime and runtime.handle:
            lib.clpool_finish(runtime.handle)


def current_runtime() -> Runtime:
    """The runtime for arrays in host memory."""
    runtimes = _current
    if not runtimes:
        # Of threads that come here together, the first to finish wins.
        runtimes.append(Runtime())
        del runtimes[1:]
    return runtimes[0]


@uses_driver
def devices() -> list[Device]:
    """The devices of all platforms, best first. With none, the Error says what to install."""
    count = c_size_t()
    lib.clpool_list_devices(None, 0, count)
    found = (c.Device * count.value)()
    lib.clpool_list_devices(found, len(found), count)
    return [_device(device) for device in found]


@uses_driver
def current_device() -> Device:
    """The device that works on NumPy arrays."""
    return current_runtime().device


def set_device(device: int | str | None) -> None:
    """Chooses the device for NumPy arrays, in all threads.

    `device` is a position in devices(), "gpu", "cpu", or part of a name. None restores the
    default: CLPOOL_DEVICE, else the best device.
    """
    global _current
    _current = [Runtime(None if device is None else str(device).encode())]


def set_tuning_file(path: str | os.PathLike[str] | Literal[False] | None) -> None:
    """Chooses the file that tuning is read from and saved in, in all threads.

    False means none. None restores the default: CLPOOL_TUNING_FILE, else the user's own.
    """
    global tuning_file
    tuning_file = path if path is None or path is False else os.fsencode(os.path.abspath(path))
    _restart()


def set_workspace_limit(size: int | None) -> None:
    """Sets the most bytes of scratch memory that convolutions use. None restores 256 MiB."""
    if size is not None and not 0 < operator.index(size) < 2**63:
        raise ValueError(f"the workspace's limit is {size}; it must be a number of bytes above 0")
    _restart(workspace_limit_bytes=size or 0)


def allow_winograd(allowed: bool = True) -> None:
    """Lets a CPU convolve 3x3 windows by Winograd's method: faster, with other rounding."""
    _restart(allow_winograd=bool(allowed))


def _restart(**changes: int) -> None:
    global _current
    settings.update(changes)
    _current = [Runtime(runtime.request) for runtime in _current[:1]]
