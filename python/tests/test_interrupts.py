"""After Ctrl-C at any point the package works, no kernel has lost its memory, and exit is clean."""

import textwrap
from pathlib import Path

import pytest

SCRIPTS = {
    "numpy": "interrupt_host_calls(np.asarray, lambda x: clpool.max_pool1d(x, 2))",
    "own_memory": """
        clpool._runtime.current_runtime().works_in_place = False
        interrupt_host_calls(np.asarray, lambda x: clpool.max_pool1d(x, 2))
    """,
    "torch": """
        import torch, clpool.torch as ct
        interrupt_host_calls(
            lambda x: torch.from_numpy(x).requires_grad_(),
            lambda x: ct.max_pool1d(x, 2).sum().backward(),
        )
    """,
    "torch_operator": """
        import torch, clpool.torch as ct
        # A lazily negated view has to go through PyTorch's dispatcher.
        interrupt_host_calls(
            lambda x: torch._neg_view(torch.from_numpy(x)).requires_grad_(),
            lambda x: ct.max_pool1d(x, 2).grad_fn or sys.exit("autograd was left off"),
        )
    """,
    "pyopencl": """
        import pyopencl as cl, pyopencl.array as cla
        from clpool._pyopencl import _pending
        queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
        x, events = cla.to_device(queue, X), []
        after_each("clpool_max_pool", lambda *arguments: events.append(arguments[-1].event[0]))
        for _ in interrupts(lambda: (events.clear(), clpool.max_pool1d(x, 2))):
            awaited_at_exit = [event.int_ptr for event in _pending]
            assert set(events) <= set(awaited_at_exit)
            assert clpool.max_pool1d(x, 2).get().tolist() == [[[4, 3]]]
    """,
    "checker": """
        def check():
            assert clpool.check_layer(np.negative, X[0, 0], lambda gy, x: -gy, directions=1)
        for _ in interrupts(check):
            pass
        check()
    """,
    "tuning": """
        tuned = []
        after_each("clpool_max_pool", lambda *arguments: tuned.append(bool(arguments[-1].tuning)))
        def tune():
            with clpool.tuning(time_limit=1e-6, save=False):
                clpool.max_pool1d(X[:0], 2)
        for _ in interrupts(tune):
            assert is_usable() and not tuned[-1]
        assert any(tuned)
    """,
    "devices": """
        def choose():
            clpool.devices(), clpool.set_device(None), clpool.set_tuning_file(False)
        for _ in interrupts(choose):
            clpool.current_device()
        assert is_usable()
    """,
    "second_interrupt": """
        import gc
        def interrupt(*_):
            raise KeyboardInterrupt
        after_each("clpool_max_pool", interrupt)
        finish, lib.clpool_finish = lib.clpool_finish, interrupt
        x = X.copy()
        memory = weakref.ref(x)
        with contextlib.suppress(KeyboardInterrupt):
            clpool.max_pool1d(x, 2)
        lib.clpool_finish = finish
        del x
        gc.collect()
        assert memory() is not None
    """,
    "signal_in_the_checker": """
        import _thread, functools, operator
        check = lib.clpool_check_layer
        def signalled(*arguments):
            # No bytecode runs between the two, so the first callback meets the signal.
            steps = [_thread.interrupt_main, functools.partial(check, *arguments)]
            list(map(operator.methodcaller("__call__"), steps))
        lib.clpool_check_layer = signalled
        try:
            clpool.check_layer(np.negative, X)
            sys.exit("the interrupt was lost")
        except KeyboardInterrupt:
            assert is_usable()
    """,
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_an_interrupt_does_no_harm(run_python, monkeypatch, name):
    monkeypatch.chdir(Path(__file__).parent)
    result = run_python("from interrupting import *\n" + textwrap.dedent(SCRIPTS[name]))
    assert (result.returncode, result.stderr) == (0, "")
