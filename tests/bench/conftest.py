"""Each test runs the benchmark, named by CLPOOL_BENCH, in an empty folder of its own."""

import csv
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

HEADING = "name op batch_cpu batch_gpu channels size kernel stride pad extra"


class Bench:
    def __init__(self):
        self.path = Path(os.environ["CLPOOL_BENCH"]).absolute()

    def run(self, line, env=None):
        return subprocess.run(
            [self.path, *shlex.split(line)],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
            env=os.environ | (env or {}),
        )

    def __call__(self, line):
        """Runs a line that must succeed."""
        done = self.run(line)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def fails(self, line, env=None):
        """Runs a line that must fail without a crash, and returns its message."""
        done = self.run(line, env)
        assert done.returncode in (1, 2), done.stdout + done.stderr
        return done.stderr

    def results(self, line):
        """The rows of the CSV that a line writes to out.csv."""
        self(f"{line} --rounds 1 --csv out.csv")
        with open("out.csv", encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def plot(self, table):
        """Draws into plots/."""
        script = self.path.parent / "bench/plot.py"
        line = [sys.executable, "-B", script, table, "--out", "plots"]
        return subprocess.run(line, capture_output=True, text=True)


@pytest.fixture
def bench(tmp_path, monkeypatch):
    made = Bench()
    monkeypatch.chdir(tmp_path)
    return made


@pytest.fixture
def workloads(tmp_path):
    """Writes rows, given as lists or with spaces between their cells. Returns the file's path."""

    def write(*rows):
        path = tmp_path / "rows.tsv"
        cells = [row.split() if isinstance(row, str) else row for row in [HEADING, *rows]]
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="\t", lineterminator="\n").writerows(cells)
        return path

    return write


@pytest.fixture
def idle_driver():
    """An environment in which kernels report success and never run."""
    return {
        "LD_PRELOAD": os.environ["CLPOOL_IDLE_DRIVER"],
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }
