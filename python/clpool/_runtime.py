"""Devices and runtimes, and their life across threads, fork and exit."""

import atexit
import contextlib
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from ctypes import c_size_t, c_void_p
from dataclasses import dataclass
from typing import Literal

from . import _structs as c
from ._library import Error, lib

_KINDS = {c.DEVICE_CPU: "cpu", c.DEVICE_GPU: "gpu", c.DEVICE_OTHER: "other"}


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


class Runtime:
    """A clpool_runtime, destroyed with this object."""

    def __init__(self, device: bytes | None = None, queue: int | None = None) -> None:
        self.request = device
        options = c.Options(
            device=device,
            queue=queue,
            tuning_file=tuning_file or None,
            no_tuning_file=tuning_file is False,
        )
        self.handle = c_void_p()
        lib.clpool_runtime_create(options, self.handle)
        weakref.finalize(self, _destroy, self.handle).atexit = False
        self.device = _device(lib.clpool_runtime_device(self.handle).contents)
        # Other drivers may pin, shadow or write back wrapped memory, which read-only pages and
        # overlapping views do not survive.
        self.works_in_place = self.device.kind == "cpu" and self.device.shares_host_memory
        _runtimes.add(self)


_runtimes: weakref.WeakSet[Runtime] = weakref.WeakSet()
# Each waits for work that is not on a runtime's own queue.
finishers: list[Callable[[], None]] = []
_current: Runtime | None = None
_choosing = threading.Lock()
tuning_file: bytes | Literal[False] | None = None

_driver_process: int | None = None
_exiting_thread: int | None = None
_users = 0
_users_changed = threading.Condition()


def is_forked() -> bool:
    return _driver_process not in (None, os.getpid())


def _destroy(handle: c_void_p) -> None:
    if not is_forked():
        lib.clpool_runtime_destroy(handle)


@contextlib.contextmanager
def using_driver() -> Iterator[None]:
    """Surrounds every use of OpenCL."""
    global _driver_process, _users
    # Before any lock: a child inherits locks, but neither their holders nor the driver's threads.
    if is_forked():
        raise Error(
            "OpenCL does not survive fork, and clpool was used before this process was forked. "
            'Start workers with the "spawn" method, or fork before the first call',
            "CLPOOL_UNSUPPORTED",
        )
    _driver_process = os.getpid()
    with _users_changed:
        if _exiting_thread not in (None, threading.get_ident()):
            raise SystemExit  # ends a daemon thread quietly
        _users += 1
    try:
        yield
    finally:
        with _users_changed:
            _users -= 1
            _users_changed.notify_all()


@atexit.register
def _wait_for_work() -> None:
    """Drivers can crash if the process ends while they compile or run a kernel."""
    global _exiting_thread
    if is_forked():
        return
    with _users_changed:
        _exiting_thread = threading.get_ident()
        _users_changed.wait_for(lambda: _users == 0)
    for finish in finishers:
        finish()
    for runtime in list(_runtimes):
        lib.clpool_finish(runtime.handle)


def current_runtime() -> Runtime:
    """The runtime for arrays in host memory. Call it while using_driver()."""
    global _current
    with _choosing:
        _current = _current or Runtime()
        return _current


def devices() -> list[Device]:
    """The devices of all platforms, best first. With none, the Error says what to install."""
    with using_driver():
        count = c_size_t()
        lib.clpool_list_devices(None, 0, count)
        found = (c.Device * count.value)()
        lib.clpool_list_devices(found, len(found), count)
    return [_device(device) for device in found]


def current_device() -> Device:
    """The device that works on NumPy arrays."""
    with using_driver():
        return current_runtime().device


def set_device(device: int | str | None) -> None:
    """Chooses the device for NumPy arrays, in all threads.

    `device` is a position in devices(), "gpu", "cpu", or part of a name. None restores the
    default: CLPOOL_DEVICE, else the best device.
    """
    global _current
    with using_driver(), _choosing:
        _current = Runtime(None if device is None else str(device).encode())


def set_tuning_file(path: str | os.PathLike[str] | Literal[False] | None) -> None:
    """Chooses the file that tuning is read from and saved in, in all threads.

    False means none. None restores the default: CLPOOL_TUNING_FILE, else the user's own.
    """
    global _current, tuning_file
    with _choosing:
        tuning_file = path if path is None or path is False else os.fsencode(os.path.abspath(path))
        if _current:
            with using_driver():
                _current = Runtime(_current.request)
