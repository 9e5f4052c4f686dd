"""Raises KeyboardInterrupt at each step of the package's code in turn. Needs its own process."""

import contextlib
import sys
import threading
import weakref
from pathlib import Path

import clpool
import numpy as np
from clpool._library import lib

TRACED = (str(Path(clpool.__file__).parent), contextlib.__file__)
X = np.float32([[[1, 4, 3, 2]]])


def traced(work, at_step):
    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(TRACED):
            return None
        frame.f_trace_opcodes = True
        # No signal is raised as a frame is left.
        if event not in ("return", "exception"):
            at_step((frame.f_code, frame.f_lasti, event))
        return trace

    sys.settrace(trace)
    try:
        work()
    finally:
        sys.settrace(None)


def interrupts(work):
    """Yields after each interrupted run of `work`. A step that repeats is tried the first time."""
    work()
    steps = {}
    traced(work, steps.setdefault)
    count = 0
    for chosen in steps:
        struck = []

        def strike(step, chosen=chosen, struck=struck):
            if step == chosen:
                struck.append(step)
                raise KeyboardInterrupt

        try:
            traced(work, strike)
        except KeyboardInterrupt:
            count += 1
        else:
            assert not struck, f"the interrupt at {chosen} was lost"
        yield
    assert count > len(steps) / 2 > 10


def is_usable():
    """Another thread would hang on a lock that this one had kept."""
    results = []
    other = threading.Thread(target=lambda: results.append(clpool.max_pool1d(X, 2)), daemon=True)
    other.start()
    other.join()
    return results[0].tolist() == clpool.max_pool1d(X, 2).tolist() == [[[4, 3]]]


def after_each(name, note):
    """Calls `note` with the arguments of each call of a C function that succeeds."""
    function = getattr(lib, name)
    setattr(lib, name, lambda *arguments: (function(*arguments), note(*arguments))[0])


def interrupt_host_calls(make, pool):
    """`pool` pools what `make` makes of an array, which must outlive the kernel."""
    running, freed_early, wrapped = [], [], []
    after_each("clpool_max_pool", lambda *_: running.append(True))
    after_each("clpool_download", lambda *_: running.clear())
    after_each("clpool_finish", lambda *_: running.clear())
    after_each("clpool_wrap", lambda _, tensor, __: wrapped.append(tensor))

    def work():
        x = X.copy()
        weakref.finalize(x, lambda: freed_early.extend(running))
        pool(make(x))

    for _ in interrupts(work):
        assert not running
        assert not freed_early
        assert is_usable()
    assert not any(tensor.buffer for tensor in wrapped)
