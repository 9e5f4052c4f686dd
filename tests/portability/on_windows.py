"""The command and the Python package on Windows. windows.sh runs this under Wine."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import clpool
import numpy as np
import pytest

X = np.random.default_rng(1).random((2, 3, 8, 8), np.float32)
POOLED = X.reshape(2, 3, 4, 2, 4, 2).max((3, 5))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Its name fits no one code page."""
    made = tmp_path / "данные 測試 é"
    made.mkdir()
    monkeypatch.chdir(made)
    np.save("вход.npy", X)
    return made


def command(*words, status=0, **variables):
    start = [sys.executable, "-c", "import _clpool_command; _clpool_command.main()"]
    done = subprocess.run(
        [*start, *words], capture_output=True, encoding="utf-8", env=os.environ | variables
    )
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def test_the_package_pools_and_convolves():
    assert sys.platform == "win32"
    assert np.array_equal(clpool.max_pool2d(X, 2), POOLED)
    summed = clpool.conv2d(X, np.ones((1, 3, 1, 1), np.float32))
    np.testing.assert_allclose(summed, X.sum(1, keepdims=True), rtol=1e-6)


def test_the_command_replaces_a_file_and_leaves_nothing_else(folder):
    output = folder / "出力.npy"
    output.write_bytes(b"old")
    command("max-pool", "вход.npy", "-o", str(output), "--kernel", "2")
    assert np.array_equal(np.load(output), POOLED)
    assert sorted(os.listdir()) == ["вход.npy", "出力.npy"]


def test_a_failure_names_the_file_and_replaces_none(folder):
    Path("y.npy").write_bytes(b"old")
    line = ["max-pool", "вход.npy", "-o", "y.npy", "--kernel", "2"]
    assert "нет\\i.npy: No such file" in command(*line, "--indices", "нет\\i.npy", status=1)
    os.chmod("y.npy", stat.S_IREAD)
    assert "Permission denied" in command(*line, status=1)
    assert Path("y.npy").read_bytes() == b"old"
    assert sorted(os.listdir()) == ["y.npy", "вход.npy"]


def test_two_spellings_of_one_output_are_refused(folder):
    line = ["max-pool", "вход.npy", "-o", "y.npy", "--kernel", "2", "--indices"]
    assert "same file" in command(*line, str(folder / "Y.NPY"), status=2)


def test_the_cache_and_the_tuning_file_are_in_the_usual_folders(folder):
    variables = {"CLPOOL_CACHE_DIR": "", "CLPOOL_TUNING_FILE": ""}
    variables |= {"LOCALAPPDATA": str(folder / "local"), "APPDATA": str(folder / "roaming")}
    command("tune", "max-pool", "1x2x8x8", "--kernel", "2", "--layout", "nchw", **variables)
    assert list(folder.glob("local/clpool/*.clpool"))
    assert (folder / "roaming/clpool/tuning.txt").read_text().count("max_pool") > 0
    assert str(folder / "local" / "clpool") in command("cache", **variables)


def test_the_report_names_the_system(folder):
    command("selftest", "--filter", "max_pool/general", "--report", "отчёт.txt")
    report = Path("отчёт.txt").read_text()
    assert "without CLBlast, on Windows" in report
    assert "of the copy rate" in report
