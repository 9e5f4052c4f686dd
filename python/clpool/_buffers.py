"""Buffers for host memory. OpenCL leaves it undefined what two over the same bytes do.

So arrays of one call that overlap share a buffer. Memory that another thread's call has wrapped is
reached through that buffer if it covers enough, and is otherwise copied. No lock is taken, and C
alone releases a buffer, so an interrupt can leave nothing behind.
"""

import bisect
from collections.abc import Sequence
from ctypes import byref
from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

from . import _structs as c
from ._library import DTYPES, lib
from ._runtime import Releaser, Runtime

_BYTE = DTYPES.index("uint8")
_WIDEST_ELEMENT = 8


class Span(NamedTuple):
    """The addresses that a tensor reaches. `owner` keeps them valid."""

    start: int
    end: int
    element_size: int
    is_read: bool
    tensor: c.Tensor
    owner: object


@dataclass(eq=False)
class Buffer:
    """Covers its spans, and is released with this object."""

    runtime: Runtime
    start: int
    end: int
    spans: list[Span]
    may_wrap: bool
    whole: c.Tensor


class _Claim(Releaser[Buffer]):
    """Tells other threads of a buffer's wrapped addresses, and outlives it to release it."""

    __slots__ = ("end", "start", "whole")
    start: int
    end: int
    whole: c.Tensor


_claims: set[_Claim] = set()


def _claim(buffer: Buffer) -> _Claim:
    claim = _Claim(buffer, lib.clpool_release)
    claim._as_parameter_, claim.whole = byref(buffer.whole), buffer.whole
    claim.start, claim.end = (buffer.start, buffer.end) if buffer.may_wrap else (0, 0)
    _claims.add(claim)
    return claim


def _cover(runtime: Runtime, spans: Sequence[Span]) -> list[Buffer]:
    """Buffers that are still to be made. Those that may wrap are apart, and in rising order."""
    buffers: list[Buffer] = []
    last: Buffer | None = None
    for span in sorted(spans, key=attrgetter("start")):
        # From such a start, elements of any type are a whole number away.
        start = span.start - span.start % _WIDEST_ELEMENT
        joined = last if last and start < last.end else None
        too_large = joined and span.end - joined.start > runtime.largest_buffer
        if too_large or span.start % span.element_size:
            buffers.append(Buffer(runtime, span.start, span.end, [span], False, c.Tensor()))
        elif joined:
            joined.end = max(joined.end, span.end)
            joined.spans.append(span)
        else:
            last = Buffer(runtime, start, span.end, [span], runtime.works_in_place, c.Tensor())
            buffers.append(last)
    return buffers


def _give_way(claims: dict[_Claim, Buffer]) -> dict[Buffer, Buffer]:
    """Withdraws the claims that meet another call's, and returns the buffers to use for some.

    Each call claims before it looks, so of two that overlap, at least one sees the other.
    """
    wanted = [(claim, buffer) for claim, buffer in claims.items() if buffer.may_wrap]
    shared = {}
    for other in _claims.copy().difference(claims):
        theirs = other()
        if theirs is None and not other.whole.buffer:
            _claims.discard(other)
            continue
        start, end = other.start, other.end
        position = bisect.bisect_right(wanted, start, key=lambda pair: pair[1].end)
        while position < len(wanted) and wanted[position][1].start < end:
            claim, mine = wanted[position]
            position += 1
            mine.may_wrap, claim.end = False, 0
            # Once it is made, `may_wrap` says whether it is a copy.
            is_made = theirs and theirs.whole.buffer and theirs.runtime is mine.runtime
            if theirs and is_made and theirs.may_wrap and start <= mine.start <= mine.end <= end:
                shared[mine] = theirs
    return shared


def _create(buffer: Buffer) -> None:
    whole, runtime = buffer.whole, buffer.runtime.handle
    whole.dtype, whole.rank = _BYTE, 1
    whole.shape[0], whole.strides[0] = buffer.end - buffer.start, 1
    if buffer.may_wrap:
        lib.clpool_wrap(runtime, whole, buffer.start)
        return
    lib.clpool_allocate(runtime, whole)
    if any(map(attrgetter("is_read"), buffer.spans)):
        lib.clpool_upload(runtime, whole, buffer.start, None)


def bind(runtime: Runtime, spans: Sequence[Span]) -> list[Buffer]:
    """Points each span's tensor into a buffer. They are valid while the result is kept."""
    buffers = _cover(runtime, spans)
    shared = _give_way({_claim(buffer): buffer for buffer in buffers})
    for buffer in buffers:
        if buffer not in shared:
            _create(buffer)
        used = shared.get(buffer, buffer)
        for span in buffer.spans:
            span.tensor.buffer = used.whole.buffer
            span.tensor.offset += (span.start - used.start) // span.element_size
    return [*buffers, *shared.values()]
