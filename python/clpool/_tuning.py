"""Tuning the calls that a block of code makes."""

import contextlib
import weakref
from collections.abc import Iterator
from contextvars import ContextVar
from ctypes import pointer
from dataclasses import dataclass

from . import _structs as c
from ._library import lib
from ._runtime import Runtime


@dataclass(frozen=True)
class TunedCall:
    """What tuning one call found. `winner` is "" if the default stays."""

    operation: str
    default_variant: str
    default_ms: float
    winner: str
    tuned_ms: float
    candidates: int
    rejected: int
    timed_out: bool


@dataclass
class _Request:
    time_limit: float
    save: bool
    calls: list[TunedCall]


# Weak, so that a block ends with its generator even if an interrupt skips the reset.
_request: ContextVar[weakref.ref[_Request] | None] = ContextVar("request", default=None)


@contextlib.contextmanager
def tuning(*, time_limit: float | None = None, save: bool = True) -> Iterator[list[TunedCall]]:
    """Tunes each call that this thread makes in the block, and lists them in what it yields.

    `time_limit` is in seconds for each call. Without `save`, the winners last until the process
    ends, or until the device or the tuning file is set.
    """
    if time_limit is not None and not time_limit > 0:
        raise ValueError(f"time_limit is {time_limit}; it must be above 0, or None")
    request = _Request(time_limit or 0, save, [])
    token = _request.set(weakref.ref(request))
    try:
        yield request.calls
    finally:
        _request.reset(token)


# False at little cost, where nothing has been asked.
may_be_tuning = _request.get


@contextlib.contextmanager
def tuned_if_asked(runtime: Runtime, operation: str, launch: c.Launch) -> Iterator[None]:
    """Surrounds the C call that takes `launch`."""
    reference = _request.get()
    request = reference() if reference else None
    if request is None:
        yield
        return
    if request.save:
        # Shows that the file can be written, before any time is spent.
        lib.clpool_tuning_save(runtime.handle)
    found = c.Tuning(request.time_limit)
    launch.tuning = pointer(found)
    yield
    if not found.candidates:
        return
    request.calls.append(
        TunedCall(
            operation,
            found.default_variant.decode(),
            found.default_ms,
            found.winner.decode(),
            found.tuned_ms,
            found.candidates,
            found.rejected,
            found.timed_out,
        )
    )
    if request.save:
        lib.clpool_tuning_save(runtime.handle)
