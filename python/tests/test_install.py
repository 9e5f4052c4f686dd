"""Each way to install works in a clean environment, after its source is gone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import clpool
import pytest

ROOT = Path(__file__).parents[2]
USE = """
import importlib.metadata, pathlib, sys
import clpool, numpy
folder = pathlib.Path(clpool.__file__).parent
assert folder.is_relative_to(sys.prefix) and (folder / "py.typed").exists()
assert importlib.metadata.version("clpool") == clpool.__version__
print(clpool.__version__, clpool.max_pool1d(numpy.float32([[1, 3, 4, 2]]), 2))
"""


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    # Three optimised builds would take minutes. The other tests run on one.
    environment["SKBUILD_CMAKE_BUILD_TYPE"] = "None"
    output = subprocess.check_output(command, cwd=cwd, env=environment, text=True)
    return output.strip()


@pytest.fixture
def source(tmp_path):
    """A repository with the working tree's files."""
    copy = tmp_path / "source"
    listed = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run("git", "init", "--quiet", cwd=copy)
    run("git", "add", "--all", cwd=copy)
    run("git", *identity, "commit", "--no-gpg-sign", "--message=Copy", cwd=copy)
    return copy


@pytest.mark.parametrize(
    "route", ["sdist", *(["folder", "git"] if os.getenv("CLPOOL_TEST_ALL") else [])]
)
def test_install(tmp_path, source, route):
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    pip = [sys.executable, "-m", "pip", "--python", python, "--disable-pip-version-check"]
    target = {"folder": ".", "git": f"git+{source.as_uri()}"}.get(route)
    if route == "sdist":
        run(sys.executable, "-m", "build", "--sdist", "--outdir", tmp_path, cwd=source)
        (target,) = tmp_path.glob("clpool-*.tar.gz")
    run(*pip, "install", "--no-compile", target, cwd=source if route == "folder" else tmp_path)
    shutil.rmtree(source)

    installed = run(*pip, "list", "--format=freeze", cwd=tmp_path).split()
    assert [line.split("==")[0] for line in installed] == ["clpool", "numpy"]
    assert run(python, "-c", USE, cwd=tmp_path) == f"{clpool.__version__} [[3. 4.]]"
    command = tmp_path / "venv/bin/clpool"
    assert clpool.devices()[0].name in run(command, "devices", cwd=tmp_path)
    assert "All 1 passed" in run(command, "selftest", "--filter=sum_pool/general", cwd=tmp_path)
