"""Devices, threads, fork, exit, and what is missing on a machine."""

from concurrent.futures import ThreadPoolExecutor

import clpool
import numpy as np
import pytest

POOL = "clpool.max_pool1d(np.ones((1, 1, 4), 'f'), 2)"


def test_threads_get_their_own_results_and_errors():
    def work(number):
        x = np.full((1, 1, 2 * number), number, np.float32)
        with pytest.raises(clpool.Error, match=f"input of {2 * number} is"):
            clpool.max_pool1d(x, 1000)
        return clpool.max_pool1d(x, 2).tolist() == [[[number] * number]]

    with ThreadPoolExecutor(16) as threads:
        assert all(threads.map(work, range(1, 400)))


@pytest.mark.parametrize("call", ["clpool.devices()[0].name", POOL])
def test_threads_make_the_first_call_together(run_python, call):
    result = run_python(f"""
        import threading
        start, answers = threading.Barrier(8), []
        def first():
            start.wait()
            answers.append(str({call}))
        threads = [threading.Thread(target=first) for _ in range(8)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        assert answers == [str({call})] * 8
    """)
    assert (result.returncode, result.stderr) == (0, "")


def test_other_threads_run_while_a_call_waits(run_python):
    """The check waits in C for a gate that only another Python thread opens."""
    result = run_python("""
        import threading, pyopencl as cl, pyopencl.array as cla
        queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
        indices = cla.to_device(queue, np.array([[0, 2]]))
        clpool.check_indices(indices, [4], 2)
        gate = cl.UserEvent(queue.context)
        indices.add_event(gate)
        threading.Timer(0.5, gate.set_status, [0]).start()
        clpool.check_indices(indices, [4], 2)
        assert gate.command_execution_status == 0
    """)
    assert result.returncode == 0, result.stderr


def test_fork_works_before_the_first_call_and_raises_after_it(run_python):
    result = run_python(f"""
        import os, sys
        for _ in range(2):
            if os.fork() == 0:
                try:
                    print({POOL})
                except clpool.Error as error:
                    print(error)
                sys.exit()
            assert os.wait()[1] == 0
            {POOL}
    """)
    assert result.returncode == 0, result.stderr
    before, after = result.stdout.splitlines()
    assert before == "[[[1. 1.]]]"
    assert "spawn" in after


def test_exit_is_clean_with_busy_daemon_threads(run_python):
    result = run_python(f"""
        import threading
        started = threading.Event()
        def work():
            while True:
                {POOL}
                started.set()
        for _ in range(4):
            threading.Thread(target=work, daemon=True).start()
        started.wait()
    """)
    assert (result.returncode, result.stderr) == (0, "")


def test_exit_waits_for_work_on_a_caller_s_queue(run_python):
    result = run_python("""
        import threading, pyopencl as cl, pyopencl.array as cla
        queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
        x = cla.to_device(queue, np.ones((1, 1, 4), 'f'))
        gate = cl.UserEvent(queue.context)
        x.add_event(gate)
        y = clpool.max_pool1d(x, 2)
        opener = threading.Timer(0.5, lambda: (print("opened", flush=True), gate.set_status(0)))
        opener.daemon = True
        opener.start()
    """)
    assert (result.returncode, result.stdout, result.stderr) == (0, "opened\n", "")


def test_a_process_picks_its_device(run_python):
    """PoCL can offer two devices."""
    result = run_python(
        f"""
        names = [device.name for device in clpool.devices()]
        assert clpool.current_device().name.startswith("pthread")
        for position in (i for i, name in enumerate(names) if name.startswith("basic")):
            clpool.set_device(position)
            print(clpool.current_device().name[:5], {POOL})
        clpool.set_device(None)
        assert clpool.current_device().name.startswith("pthread")
        """,
        POCL_DEVICES="basic pthread",
        CLPOOL_DEVICE="pthread",
    )
    assert result.stdout == "basic [[[1. 1.]]]\n", result.stderr
    assert result.returncode == 0, result.stderr


def test_an_unknown_device_is_refused_and_the_current_one_stays():
    before = clpool.current_device()
    with pytest.raises(clpool.Error, match="abacus"):
        clpool.set_device("abacus")
    assert clpool.current_device() == before


def test_without_a_driver_the_error_says_what_to_install(run_python, tmp_path):
    result = run_python(POOL, OCL_ICD_VENDORS=str(tmp_path))
    assert "clpool.Error" in result.stderr
    assert "pocl-opencl-icd" in result.stderr


@pytest.mark.parametrize(
    ("library", "package"),
    [("libOpenCL.so.1", "ocl-icd-libopencl1"), ("libclblast.so.1", "libclblast1")],
)
def test_without_a_system_library_the_error_says_what_to_install(
    run_python, tmp_path, library, package
):
    (tmp_path / library).touch()
    result = run_python("", LD_LIBRARY_PATH=str(tmp_path))
    assert "ImportError" in result.stderr
    assert f"apt-get install {package}" in result.stderr
