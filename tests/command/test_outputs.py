import io
import os
import resource
import stat
from pathlib import Path

import numpy as np
import pytest
from arrays import assert_same, blocks, shuffled

X = shuffled(4, 6)
POOLED = blocks(X, 2).max(-1)
POOL = "max-pool x.npy --kernel 2"


@pytest.fixture(autouse=True)
def _files(clpool):
    np.save("x.npy", X)
    Path("y.npy").write_text("old values")
    Path("i.npy").write_text("old indices")


def folder():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("max-pool missing.npy --kernel 2 -o y.npy", 1, "missing.npy: No such file"),
        ("max-pool . --kernel 2 -o y.npy", 1, "Is a directory"),
        (f"{POOL} -o y.npy --indices missing/i.npy", 1, "missing/i.npy: No such file"),
        (f"{POOL} -o missing/y.npy --indices i.npy", 1, "missing/y.npy: No such file"),
        (f"{POOL} -o y.npy --indices ../", 1, "Is a directory"),
        (f"{POOL} -o y.npy --indices ./y.npy", 2, "same file"),
        (f"{POOL} -o new.npy --indices ./new.npy", 2, "same file"),
        (f"{POOL} -o y.npy --indices x.npy", 2, "same file"),
        (f"{POOL} -o y.npy --indices i.png", 2, "only be saved as .npy"),
        (f"{POOL} -o -", 2, "/dev/stdout"),
        (f"{POOL} -o y.tiff", 2, "not .tiff"),
        ("max-unpool x.npy --kernel 2 -o i.npy --indices i.npy", 2, "same file"),
    ],
)
def test_a_failure_changes_no_file(clpool, line, status, cause):
    before = folder()
    assert cause in clpool.fails(line, status)
    assert folder() == before


def test_running_out_of_room_for_the_indices_keeps_both_old_files(clpool):
    np.save("x.npy", np.zeros((1024, 1024), "float32"))
    line = "max-pool x.npy --kernel 1 --variant general"
    clpool(f"{line} -o warm.npy --indices warm-indices.npy")
    before = folder()
    room = 6 << 20  # the values take 4 MiB and the indices 8
    message = clpool.fails(
        f"{line} -o y.npy --indices i.npy",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert "i.npy: File too large" in message
    assert folder() == before


def test_the_output_may_be_the_input(clpool):
    clpool(f"{POOL} -o x.npy")
    assert_same(np.load("x.npy"), POOLED)


def test_a_replaced_file_keeps_its_mode_and_links_and_a_new_one_obeys_the_umask(clpool):
    os.chmod("y.npy", 0o604)
    os.symlink("y.npy", "link.npy")
    clpool(f"{POOL} -o link.npy --indices 'new é.npy'", umask=0o027)
    assert_same(np.load("y.npy"), POOLED)
    assert os.path.islink("link.npy")
    assert stat.S_IMODE(os.stat("y.npy").st_mode) == 0o604
    assert stat.S_IMODE(os.stat("new é.npy").st_mode) == 0o640


def test_a_pipe_is_written_to_and_not_replaced(clpool):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        clpool(f"{POOL} -o pipe")
        assert_same(np.load(io.BytesIO(pipe.read())), POOLED)
